"""The vault's language, which a file in the vault keeps for all its devices, and the starter notes in that language."""

import os
import re

from senses import bundle
from senses.language import ENGLISH, NAMES, catalog, of_locale, translatable
from senses.vault import files, layout

FILE = "log/language.md"  # Markdown, since that is all that every sync service carries.

_STARTER_NOTES = (
    layout.INSTRUCTIONS,
    translatable("questions/What do you keep having to repeat.md"),
    translatable("questions/What do you work on.md"),
)


def stored(root: str) -> str:
    """Empty if none has been chosen. English if a later release has chosen one that this one lacks."""
    try:
        return named_in(files.read_bytes(os.path.join(root, FILE)) or b"")
    except OSError:
        return ""


def named_in(data: bytes) -> str:
    # Without YAML, which a search has no time to load. The zeros are those of UTF-16.
    found = re.search(rb"(?m)^language: *[\"']?([A-Za-z]+)", data.replace(b"\0", b""))
    if not found:
        return ""
    language = found[1].decode().lower()
    return language if language in NAMES else ENGLISH


def by_default(root: str) -> str:
    """The locale decides only for a vault that no device has used, so that joining one never changes it."""
    import glob

    is_used = glob.glob("log/reads-*.md", root_dir=root)
    return stored(root) or (ENGLISH if is_used else of_locale())


def save(root: str, language: str) -> None:
    text = f"---\ntype: log\nformat: 1\nlanguage: {language}\n---\n{layout.MARKER}\n"
    files.replace(os.path.join(root, FILE), text.encode())


def give_way(root: str, language: str) -> None:
    """Take the language of a vault that this one joins. That has had its own starter notes, so untouched ones go."""
    for path, data in starter_notes(stored(root) or ENGLISH).items():
        if is_untouched(root, path, data):
            files.remove(os.path.join(root, path))
    save(root, language)


def is_untouched(root: str, path: str, data: bytes) -> bool:
    """Whether a starter note is as it was written, and not behind a symlink."""
    file = os.path.join(root, path)
    return os.path.realpath(file) == file and os.path.isfile(file) and files.read_bytes(file) == data


def starter_notes(language: str) -> dict[str, bytes]:
    """By path, in the same order in every language."""
    translations = os.path.join(os.path.dirname(os.path.dirname(__file__)), "locales", language)
    folder = bundle.path("vault") if language == ENGLISH else translations
    # The files have their English names, which every archive and file system keeps as they are.
    return {
        catalog(language).get(path, path): files.read_bytes(os.path.join(folder, path)) or b""
        for path in _STARTER_NOTES
    }
