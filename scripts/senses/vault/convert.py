"""Converting a source to text: PDF, docx and HTML become Markdown. Also the limits on a source's size."""

import importlib.util
import io
import os
from collections.abc import Callable
from typing import NamedTuple

from senses.errors import SensesError
from senses.notes.text import MAX_NOTE_BYTES, decode, one_line

_MIB = 1024 * 1024
MAX_DOCUMENT_BYTES = 50 * _MIB
MAX_UNPACKED_BYTES = 20 * _MIB
MAX_TAGS = 500_000  # The converters build trees, which take up to a kilobyte of memory for each tag.
MAX_PDF_PAGES = 1000
_ERROR_CHARS = 200
_NEVER_UNPACKED = ("word/media/", "word/embeddings/", "word/fonts/")
_IMAGES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".heic", ".avif", ".bmp", ".tif", ".tiff", ".svg")


def is_image(path: str) -> bool:
    return path.lower().endswith(_IMAGES)


def is_document(path: str) -> bool:
    return _converter(path) is not None


def is_packed(path: str) -> bool:
    """Whether the file is of a kind whose bytes are not text."""
    return is_image(path) or path.lower().endswith((".pdf", ".docx"))


def check_size(path: str, size: int) -> None:
    limit = MAX_DOCUMENT_BYTES if is_packed(path) else MAX_NOTE_BYTES
    if size > limit:
        mebibytes = limit // _MIB
        raise SensesError(f"{path} is too big: the limit for its kind is {mebibytes} MiB. Split it, or leave it out.")


def missing_converter(path: str) -> str:
    """What to install in order to read this file, if anything."""
    converter = _converter(path)
    if converter and not all(importlib.util.find_spec(module) for module in converter.modules):
        return f"{path} needs the converters. Install senses with the extra: senses-memory[convert]."
    return ""


def to_text(path: str, data: bytes) -> str:
    if is_image(path):
        raise SensesError(f"{path} is an image. In a conversation, look at it with the Read tool and describe it.")
    if message := missing_converter(path):
        raise SensesError(message)
    converter = _converter(path)
    try:
        text = converter.run(data) if converter else decode(data)[0]
    except Exception as error:  # A damaged document can make its parser raise anything.
        cause = one_line(str(error), _ERROR_CHARS).rstrip(".")
        raise SensesError(f"{path} cannot be read as text: {cause}.") from error
    if converter and not text.strip():
        raise SensesError(f"{path} holds no text. If it is a scan, run it through OCR first.")
    return text


def _pdf(data: bytes) -> str:
    import logging

    import pypdf

    logging.getLogger("pypdf").setLevel(logging.CRITICAL)
    reader = pypdf.PdfReader(io.BytesIO(data))
    if reader.is_encrypted and not reader.decrypt(""):
        raise SensesError("it needs a password")
    if len(reader.pages) > MAX_PDF_PAGES:
        raise SensesError(f"it has more than {MAX_PDF_PAGES} pages")
    pages = []
    for number, page in enumerate(reader.pages, start=1):
        if text := page.extract_text().strip():
            pages.append(f"## Page {number}\n\n{text}\n")
    return "\n".join(pages)


def _docx(data: bytes) -> str:
    import zipfile

    import mammoth

    archive = zipfile.ZipFile(io.BytesIO(data))
    parts = [member for member in archive.infolist() if not member.filename.startswith(_NEVER_UNPACKED)]
    if sum(part.file_size for part in parts) > MAX_UNPACKED_BYTES:
        raise SensesError(f"it unpacks to more than {MAX_UNPACKED_BYTES // _MIB} MiB. Split it, or leave it out")
    _check_tags(sum(archive.read(part).count(b"<") for part in parts))
    without_images = mammoth.convert_to_html(io.BytesIO(data), convert_image=lambda _: [])
    return _markdown(without_images.value)


def _html(data: bytes) -> str:
    import trafilatura

    _check_tags(data.count(b"<"))
    page = decode(data)[0]
    article = trafilatura.extract(page, output_format="html", favor_recall=True, include_formatting=True)
    return _markdown(article or page)


def _check_tags(count: int) -> None:
    if count > MAX_TAGS:
        raise SensesError(f"it has more than {MAX_TAGS:,} tags of markup. Split it, or leave it out")


def _markdown(html: str) -> str:
    from markdownify import markdownify

    # An escaped underscore would hide a token from the secret scan.
    return str(markdownify(html, heading_style="ATX", escape_underscores=False)).strip() + "\n"


class _Converter(NamedTuple):
    run: Callable[[bytes], str]
    modules: tuple[str, ...]


_HTML = _Converter(_html, ("trafilatura", "markdownify"))
_CONVERTERS = {
    ".pdf": _Converter(_pdf, ("pypdf",)),
    ".docx": _Converter(_docx, ("mammoth", "markdownify")),
    ".html": _HTML,
    ".htm": _HTML,
}


def _converter(path: str) -> _Converter | None:
    return _CONVERTERS.get(os.path.splitext(path)[1].lower())
