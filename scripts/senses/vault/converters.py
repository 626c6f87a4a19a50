"""The program that `convert` starts: a document on stdin, and on stdout its Markdown, a picture or why it failed.

Each library is imported only for its own kind of document.
"""

import io
import resource
import sys
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from senses.errors import SensesError
from senses.language import translatable
from senses.notes.text import MAX_NOTE_BYTES, decode
from senses.vault.convert import SCANNED

_MIB = 1024 * 1024
MAX_MEMORY_BYTES = 1024 * _MIB
MAX_UNPACKED_BYTES = 20 * _MIB
MAX_TAGS = 500_000  # The libraries build trees, which take up to a kilobyte of memory for each tag.
MAX_PDF_PAGES = 1000
_NOT_MARKUP = ("/media/", "/embeddings/", "/fonts/")
_PICTURE_PIXELS = 1568  # On the longer side. The model's API scales a larger image down.
# A scanner's software often stamps its name, or a page number, on a page that is otherwise a picture.
_FEW_CHARACTERS = 40
_TOO_LARGE = "Split it, or leave it out"


def main(extension: str, page: str) -> None:
    with suppress(ValueError, OSError):  # macOS has no such limit, and a lower one may be in force.
        resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))
    data = sys.stdin.buffer.read()
    try:
        result = _picture(data, int(page)) if int(page) else _text(extension, data)
    except MemoryError:
        _fail(f"it needs more than {MAX_MEMORY_BYTES // _MIB} MiB of memory. {_TOO_LARGE}")
    except Exception as error:  # A damaged document can make its parser raise anything.
        _fail(str(error))
    else:
        sys.stdout.buffer.write(result)


def _fail(cause: str) -> None:
    print(cause)
    sys.exit(1)


def _text(extension: str, data: bytes) -> bytes:
    readers = {".pdf": _pdf, ".docx": _docx, ".pptx": _pptx, ".xlsx": _xlsx, ".html": _html, ".htm": _html}
    pieces = []
    size = 0
    for piece in readers[extension](data):
        pieces.append(piece.encode(errors="replace"))
        size += len(pieces[-1])
        if size > MAX_NOTE_BYTES:
            raise SensesError(f"it has more than {MAX_NOTE_BYTES // _MIB} MiB of text. {_TOO_LARGE}")
    return b"\n".join(pieces)


def _opened_pdf(data: bytes) -> Any:
    import pypdfium2

    try:
        document = pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        is_locked = error.err_code == pypdfium2.raw.FPDF_ERR_PASSWORD
        raise SensesError(
            translatable("it needs a password") if is_locked else translatable("it is damaged, or no PDF")
        ) from error
    if len(document) > MAX_PDF_PAGES:
        raise SensesError(f"it has more than {MAX_PDF_PAGES} pages. {_TOO_LARGE}")
    return document


def _pdf(data: bytes) -> Iterator[str]:
    from pypdfium2.raw import FPDF_PAGEOBJ_IMAGE

    for number, page in enumerate(_opened_pdf(data), start=1):
        # pdfium marks a hyphen at the end of a line with U+FFFE.
        text = page.get_textpage().get_text_range().replace("\r\n", "\n").replace("\ufffe", "").strip()
        if len(text) < _FEW_CHARACTERS and any(page.get_objects(filter=[FPDF_PAGEOBJ_IMAGE])):
            text = f"{SCANNED}\n{text}".strip()
        if text:
            yield f"## Page {number}\n\n{text}\n"
        page.close()


def _picture(data: bytes, number: int) -> bytes:
    document = _opened_pdf(data)
    if not 1 <= number <= len(document):
        raise SensesError(f"its pages go from 1 to {len(document)}")
    page = document[number - 1]
    picture = io.BytesIO()
    page.render(scale=_PICTURE_PIXELS / max(page.get_size())).to_pil().convert("RGB").save(picture, "JPEG", quality=85)
    return picture.getvalue()


def _docx(data: bytes) -> Iterator[str]:
    import mammoth

    without_images = mammoth.convert_to_html(_checked_archive(data), convert_image=lambda _: [])
    yield _markdown(without_images.value)


def _pptx(data: bytes) -> Iterator[str]:
    import pptx

    for number, slide in enumerate(pptx.Presentation(_checked_archive(data)).slides, start=1):
        texts = list(_texts_of(slide.shapes))
        if slide.has_notes_slide and slide.notes_slide.notes_text_frame:
            texts.append(slide.notes_slide.notes_text_frame.text)
        if text := "\n\n".join(filter(str.strip, texts)):
            yield f"## Slide {number}\n\n" + text.replace("\v", "\n") + "\n"


def _texts_of(shapes: Iterable[Any]) -> Iterator[str]:
    for shape in shapes:
        if shape.has_text_frame:
            yield shape.text_frame.text
        elif getattr(shape, "has_table", False):
            yield "\n".join(_row(cell.text for cell in row.cells) for row in shape.table.rows)
        else:
            yield from _texts_of(getattr(shape, "shapes", ()))  # A group has shapes of its own.


def _xlsx(data: bytes) -> Iterator[str]:
    import openpyxl

    for sheet in openpyxl.load_workbook(_checked_archive(data), read_only=True, data_only=True).worksheets:
        if sheet.sheet_state != "visible":
            continue
        sheet.reset_dimensions()  # Some programs state a million rows, and others only the first cell.
        yield f"## {sheet.title}\n"
        for values in sheet.iter_rows(values_only=True):
            if any(value is not None for value in values):
                yield _row("" if value is None else str(value) for value in values)
        yield ""


def _row(cells: Iterable[str]) -> str:
    return "| " + " | ".join(" ".join(cell.split()).replace("|", "\\|") for cell in cells) + " |"


def _html(data: bytes) -> Iterator[str]:
    _check_tags(data.count(b"<"))
    import trafilatura

    page = decode(data)[0]
    article = trafilatura.extract(page, output_format="html", favor_recall=True, include_formatting=True)
    yield _markdown(article or page)


def _checked_archive(data: bytes) -> io.BytesIO:
    archive = zipfile.ZipFile(io.BytesIO(data))
    parts = [part for part in archive.infolist() if not any(folder in part.filename for folder in _NOT_MARKUP)]
    if sum(part.file_size for part in parts) > MAX_UNPACKED_BYTES:
        raise SensesError(f"it unpacks to more than {MAX_UNPACKED_BYTES // _MIB} MiB. {_TOO_LARGE}")
    _check_tags(sum(archive.read(part).count(b"<") for part in parts))
    return io.BytesIO(data)


def _check_tags(count: int) -> None:
    if count > MAX_TAGS:
        raise SensesError(f"it has more than {MAX_TAGS:,} tags of markup. {_TOO_LARGE}")


def _markdown(html: str) -> str:
    from markdownify import markdownify

    # An escaped underscore would hide a token from the secret scan.
    return str(markdownify(html, heading_style="ATX", escape_underscores=False)).strip() + "\n"
