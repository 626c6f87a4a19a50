"""What a note says about when it matters: the code that it covers, its commands, its patterns and the files it names.

Each of these is a route, by which the note reaches the model unasked. `error_quotes` finds one more kind.
Hooks import this module, so it must stay quick to load.
"""

import re
from functools import lru_cache

from senses.notes import okf

# Notes of these types bind later work, the most binding first.
RULE_TYPES = ("constraint", "preference", "decision")
STANDING_TYPES = ("constraint", "preference")  # These bind without a route too.
CONSTRAINT = "constraint"
RECORD = "artifact"
PATTERN_KEYS = ("when_added", "when_removed")
KEYS = ("covers", "commands", *PATTERN_KEYS)

# A longer note, or one that lists more files, mentions them in passing.
_SHORT_NOTE = 2500
_MOST_NAMED_FILES = 8
_LONGEST_PATH = 300
_SHORTEST_NAME = 3
_LONGEST_NAME = 80
_WORD_WITH_A_DOT = r"(?a)(?<![\w./@+-])[\w/@+-]*+\.[\w./@+-]+"
WILDCARDS = r"[*?\[\\{]"
_BETWEEN_GLOBS = r"(?:,\s|[\n、，]|;\s)"
# One pattern of several. A comma between braces, or after a backslash, is part of it.
_UP_TO_A_COMMA = r"(?:\{[^{}]*+\}|\\.|[^,;])+"
_WINDOWS_SLASH = r"\\(?=[\w*])"


def covers(meta: okf.Meta) -> list[str]:
    return globs_under(meta, "covers")


def commands(meta: okf.Meta) -> list[str]:
    """The starts of the commands that the note is about. A permission rule's `git push:*` means `git push`."""
    parts = (part for item in okf.list_of(meta, "commands") for part in re.split(", |\n", item))
    prefixes = (part.strip().strip("`$ ") for part in parts)
    prefixes = (each if each.endswith("/*") else each.removesuffix("*").rstrip(": ") for each in prefixes)
    return [prefix for prefix in prefixes if prefix]


def when_added(meta: okf.Meta) -> list[str]:
    return _patterns(meta, "when_added")


def when_removed(meta: okf.Meta) -> list[str]:
    return _patterns(meta, "when_removed")


def declared(meta: okf.Meta) -> dict[str, list[str]]:
    """The items under each of `KEYS` that has any."""
    lists = (covers(meta), commands(meta), when_added(meta), when_removed(meta))
    return {key: items for key, items in zip(KEYS, lists, strict=True) if items}


def is_constraint(meta: okf.Meta) -> bool:
    return okf.text_of(meta, "type").lower() == CONSTRAINT


def is_rule(meta: okf.Meta) -> bool:
    """Whether the note is there to be told, so that it does its work without ever being read."""
    type = okf.text_of(meta, "type").lower()
    return type in STANDING_TYPES or (type != RECORD and bool(declared(meta)))


def can_be_outdated(meta: okf.Meta) -> bool:
    """Whether changed code casts doubt on the note. It casts none on a rule, or on a decision that cites its record.

    A change of that record labels the note instead, which a link or a file that senses cannot read never would.
    """
    type, sources = okf.text_of(meta, "type").lower(), okf.value_of(meta, "sources")
    has_record = isinstance(sources, list) and any(isinstance(each, dict) and "version" in each for each in sources)
    binds = type in STANDING_TYPES or (type in RULE_TYPES and has_record)
    return bool(covers(meta)) and not (binds or when_added(meta) or when_removed(meta))


@lru_cache(maxsize=1)  # Indexing asks twice about each note.
def named_files(text: str) -> list[str]:
    """The files that a short note names. The list must not be changed."""
    if len(text) > _SHORT_NOTE:
        return []
    found = paths_in(text)
    return found if len(found) <= _MOST_NAMED_FILES else []


def quoted(text: str) -> list[str]:
    """The short spans in backticks, outside blocks of code. `sleep()` stands for every call, and gives `sleep(`."""
    prose = re.sub(r"(?s)```.*?(?:```|\Z)", "", text)
    spans = (re.sub(r"\((?:\.\.\.|…)?\)\Z", "(", span.strip()) for span in re.findall(r"`([^`\r\n]+)`", prose))
    names = (span.strip("/") for span in spans if re.search(r"[^\W\d]\w", span))  # Slashes would make an expression.
    return [name for name in names if _SHORTEST_NAME <= len(name) <= _LONGEST_NAME]


def paths_in(text: str) -> list[str]:
    """What looks like a file's path: a word with an extension, or anything in backticks that does."""
    quoted = [span for span in re.findall(r"`([^`\s]+)`", text) if not span.isascii()]
    found = []
    for word in (*quoted, *re.findall(_WORD_WITH_A_DOT, text)):
        path = word.rstrip(".").removeprefix("./")
        stem, _, extension = path.rpartition("/")[2].rpartition(".")
        has_extension = extension[:1].isalpha() and extension.isalnum() and len(stem) > 1
        if has_extension and not path.startswith("//") and len(path) < _LONGEST_PATH:
            found.append(path)
    return list(dict.fromkeys(found))


def _patterns(meta: okf.Meta, key: str) -> list[str]:
    """Only what YAML read as text. It would have respelt anything else, such as `True` or `1.10`."""
    value = okf.value_of(meta, key)
    items = value if isinstance(value, list | tuple) else [value]
    return [item.strip() for item in items if isinstance(item, str) and item.strip()]


def globs_under(meta: okf.Meta, key: str) -> list[str]:
    """The patterns under a key, whether it has a list or one text with several."""
    is_list = isinstance(okf.value_of(meta, key), list | tuple)
    found = (_unquoted_glob(piece) for item in okf.list_of(meta, key) for piece in _split_globs(item, is_list))
    return [glob for glob in found if glob]


def exceptions_to(globs: list[str], place: int) -> list[str]:
    """The `!` patterns that narrow the one in this place. As in gitignore, only later ones do."""
    return [later for later in globs[place + 1 :] if later.startswith("!")]


def fixed_part(glob: str) -> str:
    """The folders or the file that a pattern spells out before its first wildcard, as `billing` in `billing/**`."""
    names = glob.lstrip("!").removeprefix("./").removeprefix("**/").strip("/").split("/")
    ends = (place for place, name in enumerate(names) if re.search(WILDCARDS, name))
    return "/".join(names[: next(ends, len(names))])


def starts_anywhere(glob: str) -> bool:
    """Whether its fixed part may lie at any depth."""
    plain = glob.lstrip("!").removeprefix("./")
    return plain.startswith("**/") or "/" not in plain.rstrip("/")


def _split_globs(item: str, is_in_a_list: bool) -> list[str]:
    """A file's name may hold a bare comma or a space, so those divide only what are plainly patterns."""
    if "{" in item:
        item = re.sub(r"\{[^{}]*+\}", lambda braces: re.sub(r"\s*,\s*", ",", braces[0]), item)
    pieces = re.split(_BETWEEN_GLOBS, item)
    if "*" in item or not is_in_a_list:
        pieces = [each for piece in pieces for each in re.findall(_UP_TO_A_COMMA, piece)]
    return [word for piece in pieces for word in (piece.split() if _are_several_globs(piece) else [piece])]


def _are_several_globs(piece: str) -> bool:
    return all("*" in word or word.endswith("/") for word in piece.split())


def _unquoted_glob(piece: str) -> str:
    """Without the quotes, backticks or backslashes that it was copied with."""
    glob = piece.strip()
    if len(glob) > 1 and glob[0] == glob[-1] and glob[0] in "`\"'":
        glob = glob[1:-1]
    if "\\" in glob and "/" not in glob and re.search(r"\\(?:\w|\*[*.])", glob):
        glob = re.sub(_WINDOWS_SLASH, "/", glob)
    return glob
