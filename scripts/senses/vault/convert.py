"""A source's bytes as text, or a page of a PDF as a picture. Also the limits on a source's size.

A document is converted by `converters` in a process of its own, since a small file can make a parser take any amount
of memory or time.
"""

import os
import sys
from functools import lru_cache

from senses.errors import SensesError
from senses.language import translatable
from senses.notes.text import MAX_NOTE_BYTES, decode, one_line

_MIB = 1024 * 1024
MAX_DOCUMENT_BYTES = 50 * _MIB
_SECONDS = 120
_ERROR_CHARS = 200
_IMAGES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".heic", ".avif", ".bmp", ".tif", ".tiff", ".svg")
_PACKED_DOCUMENTS = (".pdf", ".docx", ".pptx", ".xlsx")
_DOCUMENTS = (*_PACKED_DOCUMENTS, ".html", ".htm")
_CONVERTER = "import sys; sys.path[:] = sys.argv[3:]; from senses.vault.converters import main; main(*sys.argv[1:3])"

# It stands under the heading of a PDF's page that has a picture and no text.
SCANNED = "(This page is a picture. To see it, `read` the file with this `page`.)"


def is_image(path: str) -> bool:
    return path.lower().endswith(_IMAGES)


def is_document(path: str) -> bool:
    return path.lower().endswith(_DOCUMENTS)


def is_packed(path: str) -> bool:
    """Whether the file is of a kind whose bytes are not text."""
    return path.lower().endswith((*_IMAGES, *_PACKED_DOCUMENTS))


def check_size(path: str, size: int) -> None:
    limit = MAX_DOCUMENT_BYTES if is_packed(path) else MAX_NOTE_BYTES
    if size > limit:
        mebibytes = limit // _MIB
        raise SensesError(
            translatable("{path} is too big: the limit for its kind is {size} MiB. Split it, or leave it out.").format(
                path=path, size=mebibytes
            )
        )


def to_text(path: str, data: bytes) -> str:
    """Markdown for a document, and the text itself for any other file."""
    if is_image(path):
        raise SensesError(f"{path} is an image. In a conversation, look at it with the Read tool and describe it.")
    if not is_document(path):
        return _plain_text(path, data)
    text = _document_text(path, data)
    if not text.strip():
        raise SensesError(translatable("{path} holds no text.").format(path=path))
    return text


def page_as_jpeg(path: str, data: bytes, page: int) -> bytes:
    """Pages count from 1."""
    if _extension(path) != ".pdf":
        raise SensesError(f"{path} is not a PDF, so it has no `page`. Read on with `offset`.")
    return _converted(path, data, page)


def _extension(path: str) -> str:
    return os.path.splitext(path)[1].lower()


def _plain_text(path: str, data: bytes) -> str:
    try:
        return decode(data)[0]
    except SensesError as error:
        if _extension(path) in ("", ".md", ".markdown", ".mdx", ".txt", ".csv"):
            raise SensesError(
                translatable("{path} cannot be read as text: {cause}.").format(path=path, cause=str(error).rstrip("."))
            ) from error
        raise SensesError(
            translatable(
                "{path} is not text, and senses has no reader for {extension} files. Export it as PDF, docx, pptx, "
                "xlsx, HTML or text."
            ).format(path=path, extension=_extension(path))
        ) from error


@lru_cache(maxsize=1)  # A long document is read a page at a time.
def _document_text(path: str, data: bytes) -> str:
    return _converted(path, data, page=0).decode()


def _converted(path: str, data: bytes, page: int) -> bytes:
    import subprocess  # Hooks load this module, and never come here.

    command = [sys.executable, "-I", "-X", "utf8", "-c", _CONVERTER, _extension(path), str(page), *sys.path]
    try:
        done = subprocess.run(command, input=data, capture_output=True, timeout=_SECONDS)
    except subprocess.TimeoutExpired as error:
        raise SensesError(
            translatable("{path} cannot be read: it takes over {seconds} seconds. Split it.").format(
                path=path, seconds=_SECONDS
            )
        ) from error
    if done.returncode:
        # A parser in C that runs out of memory aborts, and says nothing.
        cause = done.stdout.decode(errors="replace") or translatable("it is damaged, or needs too much memory")
        raise SensesError(
            translatable("{path} cannot be read: {cause}.").format(
                path=path, cause=one_line(cause, _ERROR_CHARS).rstrip(".")
            )
        )
    return done.stdout
