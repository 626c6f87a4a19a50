import io
import sys
import zipfile

import pytest

from senses.errors import SensesError
from senses.ops import reading
from senses.sources import scanning
from senses.vault import convert
from support import write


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


def html(text, codec="utf-8"):
    return f"<html><head><script>track()</script></head><body><p>{text}</p></body></html>".encode(codec)


@pytest.fixture
def converters():
    for module in ("pypdf", "mammoth", "markdownify", "trafilatura"):
        pytest.importorskip(module)


@pytest.mark.parametrize(
    ("name", "data", "text"),
    [
        ("a.pdf", pdf("Tax is rounded once"), "## Page 1\n\nTax is rounded once"),
        ("a.DOCX", docx("端数は切り捨てる"), "端数は切り捨てる"),
        ("a.html", html("端数は切り捨てる"), "端数は切り捨てる"),
        ("a.htm", html("端数は切り捨てる", "cp932"), "端数は切り捨てる"),
    ],
)
def test_a_document_in_raw_is_pending_and_reads_as_text(memory, root, converters, name, data, text):
    write(root, f"raw/{name}", data)
    assert [each.path for each in scanning.scan(memory.vault).pending] == [f"raw/{name}"]
    assert reading.read(memory, f"raw/{name}").body.strip() == text


@pytest.mark.parametrize("make", [pdf, docx, html])
def test_a_secret_in_a_document_is_masked(memory, root, converters, make):
    key = "ghp_" + "aB3dE6gH9jK2" * 3
    write(root, f"raw/a.{make.__name__}", make(f"Use {key} here"))
    body = reading.read(memory, f"raw/a.{make.__name__}").body
    assert "redacted" in body
    assert key[4:] not in body


@pytest.mark.parametrize(
    ("name", "data", "words"),
    [("a.pdf", b"%PDF-1.4 cut", "cannot be read"), ("a.docx", b"PK", "cannot be read"), ("a.pdf", pdf(""), "OCR")],
)
def test_a_damaged_or_empty_document_is_refused_by_name(converters, name, data, words):
    with pytest.raises(SensesError, match=f"{name} .*{words}"):
        convert.to_text(name, data)


def test_a_document_that_would_fill_the_memory_is_refused_unconverted(converters):
    with pytest.raises(SensesError, match="unpacks to more than 20 MiB"):
        convert.to_text("a.docx", docx("a" * 45_000_000))
    with pytest.raises(SensesError, match="more than 500,000 tags"):
        convert.to_text("a.docx", docx("<w:p/>" * 500_000))
    with pytest.raises(SensesError, match="more than 500,000 tags"):
        convert.to_text("a.html", html("<p>a" * 500_000))


def test_the_pictures_in_a_document_do_not_count_towards_its_limit(converters):
    file = io.BytesIO(docx("Minutes"))
    with zipfile.ZipFile(file, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/media/image1.bmp", b"<" * 30_000_000)
    assert convert.to_text("a.docx", file.getvalue()) == "Minutes\n"


def test_without_the_extra_a_document_is_reported(memory, root, monkeypatch):
    monkeypatch.setitem(sys.modules, "pypdf", None)
    write(root, "raw/a.pdf", pdf("text"))
    found = scanning.scan(memory.vault)
    assert found.pending == []
    assert "senses-memory[convert]" in found.problems[0].message
