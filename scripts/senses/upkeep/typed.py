"""Keeping what a person has typed in a generated page, in a note beside it, before the page is rewritten.

A page carries a checksum, so any device can tell that it is untouched. To tell which lines were typed, this device
keeps a hash of each line that it wrote. It keeps no text, which could be of a note that is later hidden or purged.
"""

import difflib
import posixpath
import re
from itertools import groupby

from senses.errors import naming
from senses.notes import frontmatter
from senses.notes.text import decode, unix_newlines, version
from senses.vault import files, layout, state
from senses.vault.vault import Vault

_CHECKSUM = re.compile(rf"(?<={layout.MARKER}) <!-- ([0-9a-f]+) -->")
_LINK = r"\[(?:[^\[\]\\\n]|\\.)*+\]\((?!https?:)[^()\n]*+\)"
# The lines that change from one writing of a page to the next, for a page that another device or release wrote.
_USUAL_LINE = re.compile(
    rf"\* (?:{_LINK}(?: - .*)?|.*, `c[0-9a-f]+`)"
    rf"|- (?:{_LINK}.*|\*\*.*{_LINK}.*|\*\*.* · .*|… and \d+ more .*|\*\*(?:Job \w+:|Waiting:|Lint,)\*\* .*)"
    r"|\*\*\d{4}-\d\d-\d\d\*\*|## \d{4}-\d\d-\d\d"
    r"|Nothing\.|None\.|Nothing yet\. In Claude .*|None yet\. Tell Claude .*|Nothing that the vault can tell\."
    r"|Figures and charts come with .*|From \[the latest weekly review\].*|No job has run lately\. .*|Jobs have cost .*"
)
_FIGURES = re.compile(r"(?ms)^From \[the latest weekly review\].*?(?=^## )")


def with_checksum(page: str) -> str:
    return page.replace(layout.MARKER, f"{layout.MARKER} <!-- {_hash(page)} -->", 1)


def remember(vault: Vault, path: str, page: str) -> None:
    """Call this on writing a page."""
    checksum, text = _split(page)
    lines = [_line_hash(line) for line in text.splitlines()]
    state.save(state.PAGE_LINES, {"checksum": checksum, "lines": lines}, vault, _hash(path))


def keep(vault: Vault, path: str, found: bytes, fresh: str) -> bool:
    """Add the lines typed in `found`, a version of this page, to a note. Says whether there were any."""
    with naming(path):
        checksum, text = _split(unix_newlines(decode(found)[0]))
    if checksum == _hash(text):
        return False
    written = state.load(state.PAGE_LINES, vault, _hash(path))
    fresh_lines = _split(fresh)[1].splitlines()
    if checksum and checksum == written.get("checksum"):
        passages = _added(written["lines"], text.splitlines())
    else:
        passages = _unusual(text, fresh_lines)
    # The catalog keeps its own frontmatter, so a key typed there is in the fresh page.
    known = {"", *fresh_lines}
    typed = ["\n".join(lines).strip("\n") for lines in passages if not known.issuperset(map(str.rstrip, lines))]
    if typed:
        _append(vault, path, "\n\n".join(typed))
    return bool(typed)


def note_for(path: str) -> str:
    folder, name = posixpath.split(path)
    return posixpath.join(folder, f"Typed in {name}")


def _split(page: str) -> tuple[str, str]:
    found = _CHECKSUM.search(page)
    return (found[1], _CHECKSUM.sub("", page, count=1)) if found else ("", page)


def _added(written: list[str], lines: list[str]) -> list[list[str]]:
    steps = difflib.SequenceMatcher(None, written, [_line_hash(line) for line in lines]).get_opcodes()
    return [lines[start:end] for step, _, _, start, end in steps if step in ("insert", "replace")]


def _unusual(text: str, fresh_lines: list[str]) -> list[list[str]]:
    known = {_line_hash(line) for line in fresh_lines if line.strip()}
    lines = _FIGURES.sub("", text).splitlines()
    # A catalog's heading stands over its first note, and goes when that folder empties.
    headings = set(re.findall(r"(?m)^(#+ .*)\n\n(?=\* \[|## .*\n\n\* \[)", text))

    def is_ours(line: str) -> bool:
        return _line_hash(line) in known or line in headings or bool(_USUAL_LINE.fullmatch(line))

    return [list(run) for ours, run in groupby(lines, key=is_ours) if not ours]


def _append(vault: Vault, page: str, typed: str) -> None:
    path = note_for(page)
    head = {"type": "note", "description": f"What was typed in {posixpath.basename(page)}, which senses rewrites."}
    data = files.read_bytes(vault.file(path))
    text = unix_newlines(decode(data)[0]) if data else frontmatter.compose(head, "")
    if f"\n{typed}\n" not in text:  # An editor that still has the page open saves it again.
        files.replace(vault.file(path), f"{text.rstrip()}\n\n{typed}\n".encode())


def _line_hash(line: str) -> str:
    """Obsidian rewrites the links to a note that is renamed, which is no typing."""
    without_links = re.sub(_LINK, "", line)
    has_words = re.search(r"\w", without_links)
    return _hash((without_links if has_words else re.sub(r"\]\((?!https?:).*", "", line)).rstrip())


def _hash(text: str) -> str:
    return version(text.encode(errors="replace"))[:8]
