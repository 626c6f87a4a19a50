import io
import sys
import zipfile

import pytest
from PIL import Image

from senses.errors import SensesError
from senses.ops import images, reading
from senses.sources import scanning
from senses.vault import convert
from support import senses, senses_json, write
from support.documents import docx, html, pdf, scan, sheets, slides


@pytest.mark.parametrize(
    ("name", "data", "text"),
    [
        ("a.pdf", pdf("Tax is rounded once"), "## Page 1\n\nTax is rounded once"),
        ("a.DOCX", docx("端数は切り捨てる"), "端数は切り捨てる"),
        ("a.html", html("端数は切り捨てる"), "端数は切り捨てる"),
        ("a.htm", html("端数は切り捨てる", "cp932"), "端数は切り捨てる"),
        ("a.pptx", slides("端数"), "## Slide 1\n\n端数\n\n|  | a\\|b |\n\nSay it slowly."),
        ("a.xlsx", sheets("端数"), "## Sheet\n\n| 端数 |  | 612 |"),
    ],
    ids=["pdf", "docx", "html", "shift-jis html", "pptx", "xlsx"],
)
def test_a_document_in_raw_is_pending_and_reads_as_text(memory, root, name, data, text):
    write(root, f"raw/{name}", data)
    assert [each.path for each in scanning.scan(memory.vault).pending] == [f"raw/{name}"]
    assert reading.read(memory, f"raw/{name}").body.strip() == text


@pytest.mark.parametrize("make", [pdf, docx, html])
def test_a_secret_in_a_document_is_masked(memory, root, make):
    key = "ghp_" + "aB3dE6gH9jK2" * 3
    write(root, f"raw/a.{make.__name__}", make(f"Use {key} here"))
    body = reading.read(memory, f"raw/a.{make.__name__}").body
    assert "redacted" in body
    assert key[4:] not in body


@pytest.mark.parametrize(
    ("name", "data", "words"),
    [
        ("a.pdf", b"%PDF-1.4 cut", "cannot be read"),
        ("a.docx", b"PK", "cannot be read"),
        ("a.pdf", pdf(""), "holds no text"),
    ],
)
def test_a_damaged_or_empty_document_is_refused_by_name(name, data, words):
    with pytest.raises(SensesError, match=f"{name} .*{words}"):
        convert.to_text(name, data)


def test_a_document_that_would_fill_the_memory_is_refused_unconverted():
    with pytest.raises(SensesError, match="unpacks to more than 20 MiB"):
        convert.to_text("a.docx", docx("a" * 45_000_000))
    with pytest.raises(SensesError, match="more than 500,000 tags"):
        convert.to_text("a.docx", docx("<w:p/>" * 500_000))
    with pytest.raises(SensesError, match="more than 500,000 tags"):
        convert.to_text("a.html", html("<p>a" * 500_000))


def test_the_pictures_in_a_document_do_not_count_towards_its_limit():
    file = io.BytesIO(docx("Minutes"))
    with zipfile.ZipFile(file, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/media/image1.bmp", b"<" * 30_000_000)
    assert convert.to_text("a.docx", file.getvalue()) == "Minutes\n"


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has the cap")
def test_a_parser_that_passes_the_cap_on_memory_is_stopped():
    file = io.BytesIO(slides("Fine"))
    with zipfile.ZipFile(file) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    # The picture on the cover is loaded whole, and does not count as markup.
    del parts["docProps/thumbnail.jpeg"]
    parts["_rels/.rels"] = parts["_rels/.rels"].replace(b"docProps/thumbnail", b"ppt/media/cover")
    bomb = io.BytesIO()
    with zipfile.ZipFile(bomb, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, data in parts.items():
            archive.writestr(name, data)
        with archive.open("ppt/media/cover.jpeg", "w") as cover:
            for _ in range(1100):
                cover.write(bytes(1024 * 1024))
    with pytest.raises(SensesError, match="more than 1024 MiB of memory"):
        convert.to_text("a.pptx", bomb.getvalue())


def test_a_scanned_pdf_is_read_as_pictures(memory, root):
    write(root, "raw/scan.pdf", scan("red", "blue"))
    assert reading.read(memory, "raw/scan.pdf").body.count(convert.SCANNED) == 2
    picture = Image.open(io.BytesIO(images.look(memory, "raw/scan.pdf", 2).data))
    red, _, blue = picture.getpixel((50, 50))
    assert picture.format == "JPEG" and blue > 200 > red
    with pytest.raises(SensesError, match="pages go from 1 to 2"):
        images.look(memory, "raw/scan.pdf", 3)


def test_a_kind_that_cannot_be_read_is_named_for_what_it_is(root):
    write(root, "raw/book.epub", docx("A book"))
    [problem] = senses_json("scan")["problems"]
    assert "no reader for .epub files" in problem["message"]


def test_the_documents_among_the_sources_are_searched_and_are_no_notes(root):
    def found(word):
        return [hit["path"] for hit in senses_json("search", word)["results"]]

    write(root, "raw/tax.pdf", pdf("The zeppelin is taxed once"))
    write(root, "Clippings/議事録.docx", docx("端数は切り捨てる"))
    write(root, "Attachments/return.pdf", pdf("My zeppelin income"))
    write(root, "raw/broken.pdf", b"%PDF-1.4 cut")
    assert (found("zeppelin"), found("端数")) == (["raw/tax.pdf"], ["Clippings/議事録.docx"])
    assert {"raw/tax.pdf", "Clippings/議事録.docx"} <= set(found("今週クリップした記事"))
    assert senses_json("catalog")["notes"] == []
    assert "tax" not in senses("lint").stdout

    write(root, "raw/tax.pdf", pdf("The balloon is taxed twice"))
    assert (found("zeppelin"), found("balloon")) == ([], ["raw/tax.pdf"])
