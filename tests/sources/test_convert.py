import io
import sys
import zipfile

import openpyxl
import pptx
import pytest
from PIL import Image

from senses.errors import SensesError
from senses.ops import images, reading
from senses.sources import scanning
from senses.vault import convert
from support import senses, senses_json, write


def pdf(text):
    stream = f"BT /F1 12 Tf 20 100 Td ({text}) Tj ET"
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        "<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
        "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 300 200] /Contents 4 0 R /Resources <</Font <</F1 5 0 R>> >> >>",
        f"<< /Length {len(stream)} >>\nstream\n{stream}\nendstream",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
    ]
    file, table = "%PDF-1.4\n", "xref\n0 6\n0000000000 65535 f \n"
    for number, body in enumerate(objects, start=1):
        table += f"{len(file):010} 00000 n \n"
        file += f"{number} 0 obj\n{body}\nendobj\n"
    return f"{file}{table}trailer\n<< /Size 6 /Root 1 0 R >>\nstartxref\n{len(file)}\n%%EOF\n".encode()


def docx(text):
    namespace = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    document = (
        f'<w:document xmlns:w="{namespace}"><w:body><w:p><w:r><w:t>{text}</w:t></w:r></w:p></w:body></w:document>'
    )
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", document)
    return file.getvalue()


def saved(save):
    file = io.BytesIO()
    save(file)
    return file.getvalue()


def slides(text):
    deck = pptx.Presentation()
    slide = deck.slides.add_slide(deck.slide_layouts[6])
    slide.shapes.add_group_shape().shapes.add_textbox(0, 0, 9, 9).text = text
    slide.shapes.add_table(1, 2, 0, 0, 9, 9).table.cell(0, 1).text = "a|b"
    slide.notes_slide.notes_text_frame.text = "Say it slowly."
    return saved(deck.save)


def sheets(text):
    book = openpyxl.Workbook()
    book.active.append([text, None, 612])
    hidden = book.create_sheet("Salaries")
    hidden.sheet_state = "hidden"
    hidden.append(["Not for the reader"])
    return saved(book.save)


def scan(*colours):
    first, *others = [Image.new("RGB", (200, 300), colour) for colour in colours]
    return saved(lambda file: first.save(file, "PDF", save_all=True, append_images=others))


def html(text, codec="utf-8"):
    return f"<html><head><script>track()</script></head><body><p>{text}</p></body></html>".encode(codec)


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
    assert senses_json("catalog")["notes"] == []
    assert "tax" not in senses("lint").stdout

    write(root, "raw/tax.pdf", pdf("The balloon is taxed twice"))
    assert (found("zeppelin"), found("balloon")) == ([], ["raw/tax.pdf"])
