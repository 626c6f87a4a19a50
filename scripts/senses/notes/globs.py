"""File patterns as people type them, in `covers` and in other tools' rule files. Hooks import this module."""

import re

from senses.notes import okf

WILDCARDS = r"[*?\[\\{]"
_BETWEEN = r"(?:,\s|[\n、，]|;\s)"
# One pattern of several. A comma between braces, or after a backslash, is part of it.
_UP_TO_A_COMMA = r"(?:\{[^{}]*+\}|\\.|[^,;])+"
_WINDOWS_SLASH = r"\\(?=[\w*])"


def under(meta: okf.Meta, key: str) -> list[str]:
    """The patterns under a key, whether it has a list or one text with several."""
    is_list = isinstance(okf.value_of(meta, key), list | tuple)
    found = (_plain(piece) for item in okf.list_of(meta, key) for piece in _pieces(item, is_list))
    return [glob for glob in found if glob]


def fixed_part(glob: str) -> str:
    """The folders or the file that a pattern spells out before its first wildcard, as `billing` in `billing/**`."""
    names = glob.lstrip("!").removeprefix("./").removeprefix("**/").strip("/").split("/")
    ends = (place for place, name in enumerate(names) if re.search(WILDCARDS, name))
    return "/".join(names[: next(ends, len(names))])


def starts_anywhere(glob: str) -> bool:
    """Whether its fixed part may lie at any depth."""
    plain = glob.lstrip("!").removeprefix("./")
    return plain.startswith("**/") or "/" not in plain.rstrip("/")


def _pieces(item: str, is_in_a_list: bool) -> list[str]:
    """A file's name may hold a bare comma or a space, so those divide only what are plainly patterns."""
    if "{" in item:
        item = re.sub(r"\{[^{}]*+\}", lambda braces: re.sub(r"\s*,\s*", ",", braces[0]), item)
    pieces = re.split(_BETWEEN, item)
    if "*" in item or not is_in_a_list:
        pieces = [each for piece in pieces for each in re.findall(_UP_TO_A_COMMA, piece)]
    return [word for piece in pieces for word in (piece.split() if _are_several(piece) else [piece])]


def _are_several(piece: str) -> bool:
    return all("*" in word or word.endswith("/") for word in piece.split())


def _plain(piece: str) -> str:
    """Without the quotes, backticks or backslashes that it was copied with."""
    glob = piece.strip()
    if len(glob) > 1 and glob[0] == glob[-1] and glob[0] in "`\"'":
        glob = glob[1:-1]
    if "\\" in glob and "/" not in glob and re.search(r"\\(?:\w|\*[*.])", glob):
        glob = re.sub(_WINDOWS_SLASH, "/", glob)
    return glob
