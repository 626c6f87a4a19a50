"""File names: comparing them, making them from titles, and knowing what sync services leave behind.

Hooks import this module, so it must stay quick to load.
"""

import re
import unicodedata

from senses.notes.text import line_breaks, one_line

# A name has 255 bytes. This leaves room for " 123.md", and for the suffix of a temporary file or a conflict copy.
_MAX_STEM_BYTES = 180

_FORBIDDEN = str.maketrans(dict.fromkeys('#^[]|*"\\/<>:?', " "))
_OKF_NAMES = {"index", "log"}
# A vault may be synced to Windows, which reserves these names for devices.
_WINDOWS_PORTS = {port + digit for port in ("com", "lpt") for digit in "123456789"}
_RESERVED = _OKF_NAMES | _WINDOWS_PORTS | {"con", "prn", "aux", "nul"}
# Syncthing's suffix, or the remark in parentheses that the other services add.
_CONFLICT_COPY = r"\.sync-conflict-\d|\([^()]*?(?:conflicted copy|競合コピー|case conflict)"
_CONFLICT_SUFFIX = (
    r"(?i)\.sync-conflict-\d[\d-]*[a-z0-9]*"
    r"| ?[(（][^()（）]*?(?:conflicted copy|競合コピー|case conflict)[^()（）]*[)）]"
)
# The three marker lines of a git conflict.
_CONFLICT_START = r"(?<![^\r\n])<{7}(?!\S)"
_CONFLICT_MIDDLE = r"[\r\n]={7}[\r\n]"
_CONFLICT_END = r"[\r\n]>{7}(?!\S)"


def fold(text: str) -> str:
    """The form in which names are compared: case, width and normal form make no difference."""
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold())


def file_stem(title: str) -> str:
    """A file name, without its `.md`, that Obsidian can link to and every file system can hold."""
    whole = title.encode(errors="replace").decode()  # A lone surrogate becomes "?", and so a space.
    allowed = unicodedata.normalize("NFC", whole).translate(_FORBIDDEN)
    while "%%" in allowed:  # Two start a comment in Obsidian, even inside a link.
        allowed = allowed.replace("%%", "%")
    stem = one_line(allowed).lstrip(". ")
    if is_conflict_copy(stem):  # Under this name the note would be hidden.
        stem = one_line(re.sub(r"[().（）．]", " ", stem))
    stem = stem.encode()[:_MAX_STEM_BYTES].decode(errors="ignore").rstrip(". ")
    device, dot, rest = stem.partition(".")
    if dot and fold(device).rstrip() in _RESERVED - _OKF_NAMES:  # To Windows, con.txt is the console too.
        return f"{device.rstrip()} {rest}"
    if fold(stem) in _RESERVED:
        return f"{stem} note"
    return stem or "Untitled"


def is_conflict_copy(path: str) -> bool:
    """Whether Obsidian Sync, Syncthing, Dropbox or Nextcloud made this file, or its folder, to keep a losing edit."""
    folded = fold(path)
    if "conflict" not in folded and "競合" not in folded:  # The usual case, which needs no pattern.
        return False
    return re.search(_CONFLICT_COPY, folded) is not None


def original_of(path: str) -> str | None:
    """The file that this is a conflict copy of. None if it is no copy, or only lies in the copy of a folder."""
    folder, slash, name = path.rpartition("/")
    original = re.sub(_CONFLICT_SUFFIX, "", unicodedata.normalize("NFC", name))
    if is_conflict_copy(folder) or not is_conflict_copy(name) or is_conflict_copy(original):
        return None
    # The name keeps the form that it has on disk.
    is_decomposed = not unicodedata.is_normalized("NFC", name)
    return folder + slash + (unicodedata.normalize("NFD", original) if is_decomposed else original)


def conflict_marker_line(text: str) -> int | None:
    """The line on which an unresolved git conflict starts. An example in a code block is none."""
    if "<<<<<<<" not in text:
        return None
    from senses.notes.blocks import scan

    code = {start for start, _ in scan(text).code}
    openings = (found.start() for found in re.finditer(_CONFLICT_START, text))
    start = next((start for start in openings if start not in code), None)
    if start is None:
        return None
    middle = re.compile(_CONFLICT_MIDDLE).search(text, start)
    if not middle or not re.compile(_CONFLICT_END).search(text, middle.end() - 1):
        return None
    return line_breaks(text, 0, start) + 1


def icloud_stub_of(path: str) -> str | None:
    """The path of the file that iCloud evicted, if this is the `.Name.md.icloud` stub left in its place."""
    folder, slash, name = path.rpartition("/")
    stub = re.fullmatch(r"\.(.+)\.icloud", name)
    return folder + slash + stub[1] if stub else None
