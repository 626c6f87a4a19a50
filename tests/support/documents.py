"""Small documents of each kind, as bytes."""

import io
import zipfile

import openpyxl
import pptx
from PIL import Image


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
