"""Keeping what a person has typed in a generated page, in a note beside it, before the page is rewritten.

A page carries a checksum, so any device can tell that it is untouched. To tell which lines were typed, this device
keeps a hash of each line that it wrote. It keeps no text, which could be of a note that is later hidden or purged.
"""

import difflib
import posixpath
import re
from functools import cache
from itertools import groupby

from senses.errors import naming
from senses.language import NAMES, catalog, in_every_language, speaking, tr, translatable
from senses.notes import frontmatter
from senses.notes.text import decode, unix_newlines, version
from senses.upkeep import home_tables
from senses.vault import files, layout, state
from senses.vault.vault import Vault

_NOTE_NAME = translatable("Typed in {name}")
HOME_DESCRIPTION = translatable("The week in this vault, and what needs you.")
_CHECKSUM = re.compile(rf"(?<={layout.MARKER}) <!-- ([0-9a-f]+) -->")
_LINK = r"\[(?:[^\[\]\\\n]|\\.)*+\]\((?!https?:)[^()\n]*+\)"
# The lines that change from one writing of a page to the next, for a page that another device or release wrote.
_USUAL_LINE = re.compile(
    rf"\* (?:{_LINK}(?: - .*)?|.*, `c[0-9a-f]+`)"
    rf"|- (?:{_LINK}.*|\*\*.*{_LINK}.*|\*\*.* · .*)"
    rf"|{_LINK} · {_LINK}|\*\*\d{{4}}-\d\d-\d\d\*\*|## \d{{4}}-\d\d-\d\d|\d{{4}}-\d\d-\d\d – \d{{4}}-\d\d-\d\d"
)
# In the catalogs, the messages that start so are whole lines of a page.
_LINE_STARTS = (
    "#",
    "**",
    "…",
    "Jobs have",
    "No job has run l",
    "Nothing yet",
    "Figures from",
    "To clear",
    "Trends appear",
    "To take o",
)
# What Home had up to release 0.2.
_FORMER_LINE = re.compile(
    r"## (?:What changed|May be outdated)|- (?:… and \d+ more .*|\*\*(?:Job \w+:|Waiting:|Lint,)\*\* .*)"
    r"|Nothing\.|None\.|None yet\. Tell Claude .*|Nothing that the vault can tell\.|Figures and charts come with .*"
    r"|`senses lint` also compares .*| +displayName: Checked|description: What needs you, what changed, .*"
)
_FIGURES = re.compile(r"(?m)^[^|\n]*\]\(reviews/.*\n\n(?:\|.*\n)+(?:\n```mermaid\n(?:[% x].*\n)+```\n)*")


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


def notes_for(page: str) -> list[str]:
    """Where what was typed in a page at the top of the vault is kept, and was while the vault was English."""
    return sorted({_NOTE_NAME.format(name=page), tr(_NOTE_NAME, name=page)})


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

    worded = _worded_lines()

    def is_ours(line: str) -> bool:
        is_usual = _USUAL_LINE.fullmatch(line) or _FORMER_LINE.fullmatch(line) or worded.fullmatch(line)
        return _line_hash(line) in known or line in headings or bool(is_usual)

    return [list(run) for ours, run in groupby(lines, key=is_ours) if not ours]


@cache
def _worded_lines() -> re.Pattern[str]:
    """Matches the lines that come and go with Home's sections, in every language."""
    messages = {message for name in NAMES for message in catalog(name) if message.startswith(_LINE_STARTS)}
    forms = {form for message in messages for form in in_every_language(message)}
    forms.update(f"description: {form}" for form in in_every_language(HOME_DESCRIPTION))
    patterns = [".*".join(map(re.escape, re.split(r"\{\w+\}", form))) for form in forms]
    for name in NAMES:
        with speaking(name):
            patterns += [re.escape(line) for each in home_tables.ALL for line in home_tables.block(each).splitlines()]
    return re.compile(f"(?:- )?(?:{'|'.join(patterns)})")


def _append(vault: Vault, page: str, typed: str) -> None:
    folder, name = posixpath.split(page)
    path = posixpath.join(folder, tr(_NOTE_NAME, name=name))
    description = tr("What was typed in {page}, which senses rewrites.", page=name)
    head = {"type": "note", "description": description}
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
