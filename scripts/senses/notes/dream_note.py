"""The text of a dream note: proposals with a box to tick, a seal over what each one says, and their outcomes."""

import hashlib
import json
import re
import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from senses.notes import frontmatter, splice
from senses.notes.inline import escape, unescape
from senses.notes.text import match_newlines, one_line

FORMAT = 1
FORMAT_KEY = "dream_format"
_SEAL_START = "<!-- seal "
_PREVIEW_LINES = 80
_PREVIEW_WIDTH = 200

_LINE = re.compile(r"[^\r\n]+")
_BOX = re.compile(r"\s*(?:[-*+]|\d{1,9}[.)])\s+\[([^\]]?)\]\s+(?:\*\*(\d{1,2})\.\*\* )?(.*)")
# What the Tasks and Dataview plugins, or a link to the block, add to a task's line.
_ADDITION = re.compile(r"[✅❌📅⏳🛫➕]\ufe0f? ?\d{4}-\d\d-\d\d|\[\w{1,20}:: ?[\d:T -]{1,25}\]| \^[\w-]{1,40}\s*$")
_OUTCOME = re.compile(r"\*\*(Applied|Refused|Declined)\*\* (.*)")
_CARRIED = " <!-- carried "
_LOOKS_LIKE_A_BOX = re.compile(r"\[([ xX-])\]")


class Proposal(NamedTuple):
    number: int
    mark: str  # What stands in its box.
    reason: str
    plan: Any  # None if the seal is broken.
    outcome: str  # applied, refused or declined; empty while it is open.
    detail: str
    carried: Any  # How applying it changed the versions that the other proposals pin.
    outcome_span: tuple[int, int]  # Where the outcome line is, or goes.

    @property
    def is_ticked(self) -> bool:
        return self.mark in ("x", "X")


def is_dream(meta: Mapping[str, Any], text: str) -> bool:
    """An adopted vault may keep other dreams in the same folder."""
    return FORMAT_KEY in meta or _SEAL_START in text


def block(number: int, reason: str, steps: Sequence[str], diff: str, plan: Any) -> str:
    """One unticked proposal. `steps` are lines of Markdown; the rest may be any text."""
    preview = [_LOOKS_LIKE_A_BOX.sub(r"(\1)", line[:_PREVIEW_WIDTH]) for line in diff.splitlines()]
    if len(preview) > _PREVIEW_LINES:
        preview[_PREVIEW_LINES:] = [f"({len(preview) - _PREVIEW_LINES} more lines)"]
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", "\n".join(preview))), default=0))
    # Every line of other notes' text is quoted, so none can pass for a box, a seal or an outcome.
    folded = ["[!example]- Preview", f"{fence}diff", *preview, fence, "```json", _json(plan), "```"]
    lines = [f"- [ ] **{number}.** {escape(one_line(reason))}", *(f"    - {step}" for step in steps), ""]
    lines += [f"> {line}" for line in folded]
    return "\n".join([*lines, "", f"{_SEAL_START}{_seal(lines)} -->", ""])


def proposals(text: str) -> list[Proposal]:
    """Every box starts a proposal, so that one which was added or cut off from its plan is refused, not overlooked."""
    blocks: list[list[re.Match[str]]] = []
    for line in _LINE.finditer(text, frontmatter.body_start(text)):
        if _BOX.match(line[0]):
            blocks.append([])
        if blocks and line[0].strip():
            blocks[-1].append(line)
    return [_proposal(lines, place) for place, lines in enumerate(blocks, 1)]


def with_outcome(text: str, proposal: Proposal, outcome: str, detail: str, carried: Any = None) -> str:
    """The note with this proposal's outcome line written, and its count of open proposals brought up to date."""
    start, end = proposal.outcome_span
    line = f"**{outcome.capitalize()}** {escape(one_line(detail))}"
    line += f"{_CARRIED}{_json(carried)} -->" if carried else ""
    gap = "" if proposal.outcome else match_newlines("\n\n", text)
    return recounted(text[:start] + gap + line + text[end:])


def without_outcome(text: str, change: str) -> str | None:
    """The note less the outcome line of that change; None if it has no such line."""
    for proposal in proposals(text):
        if proposal.outcome == "applied" and change in proposal.detail:
            start, end = proposal.outcome_span
            return recounted(text[:start].rstrip("\r\n") + text[end:])
    return None


def recounted(text: str) -> str:
    """The note with `open` set to the number of proposals that have no outcome."""
    return splice.set_keys(text, {"open": sum(not proposal.outcome for proposal in proposals(text))})


def _proposal(found: list[re.Match[str]], place: int) -> Proposal:
    lines = [line[0].strip() for line in found]
    box = _BOX.match(found[0][0])
    assert box
    seal = next((index for index, line in enumerate(lines) if line.startswith(_SEAL_START)), None)
    is_whole = seal is not None and seal > 2 and lines[seal] == f"{_SEAL_START}{_seal(lines[:seal])} -->"
    plan = _loaded(lines[seal - 2].lstrip("> ")) if seal and is_whole else None
    end = found[-1 if seal is None else seal].end()
    reason = unescape(_ADDITION.sub("", box[3]).strip())
    proposal = Proposal(int(box[2] or place), box[1], reason, plan, "", "", None, (end, end))
    for line in found:
        if said := _OUTCOME.fullmatch(line[0].strip()):
            detail, _, comment = said[2].partition(_CARRIED)
            carried = _loaded(comment.removesuffix(" -->"))
            return proposal._replace(
                outcome=said[1].lower(), detail=unescape(detail), carried=carried, outcome_span=line.span()
            )
    return proposal


def _seal(lines: Sequence[str]) -> str:
    """A hash of what a proposal says and does, blind to the tick and to how an editor saves."""
    box = _BOX.match(lines[0])
    assert box
    kept = [f"{box[2]} {_ADDITION.sub('', box[3])}", *(re.sub(r"^\s*[-*+]\s+", "", line) for line in lines[1:])]
    said = "\n".join(filter(None, (" ".join(line.split()) for line in kept)))
    return hashlib.sha256(unicodedata.normalize("NFKC", said).encode()).hexdigest()[:20]


def _json(value: Any) -> str:
    """In ASCII, which every editor saves alike, and with nothing that reads as a box or ends a comment."""
    written = _LOOKS_LIKE_A_BOX.sub(r"\\u005b\1]", json.dumps(value))
    return written.replace(">", "\\u003e").replace("  ", " \\u0020")


def _loaded(written: str) -> Any:
    try:
        return json.loads(written)
    except (ValueError, RecursionError):
        return None
