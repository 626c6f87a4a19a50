"""`senses-exclude.md`, which carries `exclude` from device to device and from one installation to the next.

It is a visible Markdown file, since Obsidian Sync carries no other kind by default. Each code block in it is a list of
patterns, as is the text between blocks, and a path is hidden if any list hides it.
"""

import os
import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from senses.errors import SensesError
from senses.notes.names import icloud_stub_of
from senses.notes.text import UTF8, Encoding, decode, match_newlines, unix_newlines
from senses.vault import files, patterns, state
from senses.vault.patterns import Rules

STEM = "senses-exclude"
NAME = f"{STEM}.md"

_OPENING = """\
# Hidden from Claude

> senses never reads or shows what these gitignore-style patterns match, on any device. Add your own, one to a line.
> To show something again, remove its pattern here, and from `exclude` in the `config.yaml` of each device.
"""
_FENCE = r"(?:`{3,}|~{3,})\w*"
_BULLET = r"^(?:[-*+]|\d+[.)])\s+(?:\[.\]\s+)?"
_WIKILINK = r"\[\[([^|#\]]+?)(?:\.md)?(?:[|#].*)?\]\]"


def is_one(path: str) -> bool:
    """Whether this is the file, or a conflict copy of it. Every sync service names one by adding to the stem."""
    lowered = path.lower()
    return lowered.startswith(STEM) and lowered.endswith(".md") and "/" not in lowered


def rules(root: str) -> list[Rules]:
    """The lists of the file and its conflict copies. One that cannot be read is an error: it may hide a diary."""
    found = []
    for name in sorted(name for name in os.listdir(root) if STEM in name.lower()):
        file = os.path.join(root, name)
        if is_one(name):
            found += state.cached_parse(file, partial(_compiled, file))["rules"]
        elif is_one(icloud_stub_of(name) or ""):
            raise SensesError(f"iCloud has taken {NAME} off this disk. Download it in {root}, and try again.")
    return found


def add(root: str, wanted: Sequence[str], heading: str) -> None:
    """Append those of these patterns that the file does not apply yet, with the `!` exceptions to them."""
    file = os.path.join(root, NAME)
    text, encoding = _read(file)
    present = [held for listed in _lists(text) for held in _with_exceptions([pattern for _, pattern in listed])]
    as_read = [pattern for listed in _lists(_block(wanted)) for _, pattern in listed]
    missing = {
        pattern
        for pattern, exceptions in _with_exceptions(as_read)
        if not any(pattern == other and theirs <= exceptions for other, theirs in present)
    }
    if missing:
        block = _block([pattern for pattern in as_read if pattern in missing or pattern.startswith("!")])
        addition = match_newlines(f"{'' if text else _OPENING}\n## {heading}\n\n{block}", text)
        # Hooks add to it without the lock, and appending cannot undo what another process has just added.
        with open(file, "ab") as opened:
            opened.write(addition.encode(encoding.codec))


def joined(ours: bytes, theirs: bytes) -> bytes:
    """One file out of two that git could not merge. It hides whatever either did."""
    text = unix_newlines(decode(theirs)[0]).rstrip("\n") + "\n"
    if len(re.findall(rf"(?m)^\s*{_FENCE}\s*$", text)) % 2:
        text += "```\n"
    held = [[pattern for _, pattern in listed] for listed in _lists(text)]
    for listed in _lists(decode(ours)[0]):
        if (own := [pattern for _, pattern in listed]) not in held:
            text += "\n" + _block(own)
    return text.encode()


def literal(path: str) -> str:
    """The pattern that matches this path alone. A folder's ends with a slash."""
    plain = re.sub(r"[\\{}\r\n]|\s$", "?", path)  # These have no escape that `patterns` accepts.
    return "/" + re.sub(r"[*\[\]]", r"\\\g<0>", plain)


def _block(listed: Sequence[str]) -> str:
    return "\n".join(["```", *listed, "```\n"])


def _with_exceptions(listed: Sequence[str]) -> Iterator[tuple[str, set[str]]]:
    """Each pattern that hides, with the `!` patterns that follow it."""
    exceptions: set[str] = set()
    for pattern in reversed(listed):
        if pattern.startswith("!"):
            exceptions = exceptions | {pattern}
        else:
            yield pattern, exceptions


def _compiled(file: str) -> dict[str, Any]:
    compiled = []
    for listed in _lists(_read(file)[0]):
        together: list[Sequence[Any]] = []
        for line, pattern in listed:
            try:
                patterns.refuse_unmatchable(pattern, "the vault")
                together += patterns.compile_rules([pattern])
            except SensesError as error:
                # The model may see this message, so it does not quote the pattern.
                raise SensesError(
                    f"{file}, line {line}: expected a gitignore-style pattern from the top of the vault, "
                    "with forward slashes. Mend it and try again."
                ) from error
        compiled.append(together)
    return {"rules": compiled}


def _lists(text: str) -> list[list[tuple[int, str]]]:
    """The patterns, with their line numbers. Any line but a heading or a quotation is one, so that none is missed."""
    lists: list[list[tuple[int, str]]] = [[]]
    in_block = False
    for number, written in enumerate(unix_newlines(text).split("\n"), 1):
        line = written.replace("\ufeff", "").strip()
        if re.fullmatch(_FENCE, line):
            in_block = not in_block
            lists.append([])
        elif line and not line.startswith("#" if in_block else ("#", ">")):
            lists[-1].append((number, _without_markup(line)))
    return [listed for listed in lists if listed]


def _without_markup(line: str) -> str:
    """The pattern in a line such as "- `Diary/`" or "[[Passwords]]"."""
    item = re.sub(_BULLET, "", line)
    if link := re.fullmatch(_WIKILINK, item):
        return f"{link[1]}.md"
    return item[1:-1] if len(item) > 2 and item[0] == item[-1] and item[0] in "`'\"" else item


def _read(file: str) -> tuple[str, Encoding]:
    try:
        data = files.read_bytes(file)
        text, encoding = decode(data) if data else ("", UTF8)
    except (OSError, SensesError) as error:
        raise SensesError(f"{file} cannot be read: {error}") from error
    if not encoding.codec.startswith("utf"):  # A name that was read in the wrong encoding would match nothing.
        raise SensesError(f"{file} is not in Unicode, so its patterns are uncertain. Save it as UTF-8, and try again.")
    return text, encoding
