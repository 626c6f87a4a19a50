"""Showing a model an image: one in the vault's own source folders, of a kind and size that it accepts.

A secret in an image cannot be masked, so no image from a folder of the ledger is ever served.
"""

import os
import re
from typing import NamedTuple

from senses.errors import SensesError
from senses.notes.text import version
from senses.ops import paths
from senses.ops.memory import Memory
from senses.vault import convert, external, layout, marks
from senses.vault.vault import Vault

_MAX_MIB = 5
_SIGNATURE_BYTES = 12
# The first bytes decide, because the API refuses an image whose name gives the wrong kind.
_SIGNATURES = {
    "image/png": rb"\x89PNG\r\n\x1a\n",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"RIFF....WEBP",
}


class Image(NamedTuple):
    path: str
    version: str
    media_type: str
    data: bytes


def look(memory: Memory, source: str, page: int = 0) -> Image:
    """The image, or a page of a PDF. As with a text, the version that was shown is the one to cite and to mark."""
    vault, path = memory.vault, paths.find(memory, source)
    _refuse_outside(vault, path)
    media_type = "image/jpeg" if page else _checked_media_type(vault, path)
    data = external.read_bytes(vault, external.locate(vault, path))
    shown = convert.page_as_jpeg(path, data, page) if page else data
    image = Image(path, version(data), media_type, shown)
    marks.note_reading(vault, path, image.version, marks.Shown(page=page))
    return image


def obstacle(vault: Vault, path: str) -> str:
    """Why the image cannot be shown. Empty if it can."""
    try:
        _refuse_outside(vault, path)
        _checked_media_type(vault, path)
    except SensesError as error:
        return str(error)
    return ""


def _refuse_outside(vault: Vault, path: str) -> None:
    if layout.is_external(path) or not vault.is_source(path):
        raise SensesError(f"{path} is an image outside raw/. Put a copy there, or look at it with the Read tool.")


def _checked_media_type(vault: Vault, path: str) -> str:
    file = vault.file(path)
    if not os.path.isfile(file):  # Opening a pipe would wait for ever.
        raise SensesError(f"{path} is not a regular file.")
    try:
        size = os.path.getsize(file)
        with open(file, "rb") as opened:
            start = opened.read(_SIGNATURE_BYTES)
    except OSError as error:
        raise SensesError(f"{path} cannot be read: {error.strerror}.") from error
    if size > _MAX_MIB * 1024 * 1024:
        raise SensesError(f"{path} is too big to show: the limit for an image is {_MAX_MIB} MiB. Save a smaller copy.")
    for media_type, signature in _SIGNATURES.items():
        if re.match(signature, start, re.DOTALL):
            return media_type
    raise SensesError(f"{path} is not a PNG, JPEG, GIF or WebP image. Save a copy as one of those.")
