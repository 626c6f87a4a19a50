"""The text of a dream note: proposals with a box to tick, a seal over what each one says, and their outcomes."""

import hashlib
import json
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from senses.language import in_every_language, tr, translatable
from senses.notes import frontmatter, splice
from senses.notes.inline import escape, fence_for, unescape
from senses.notes.text import match_newlines, one_line

FORMAT = 1
FORMAT_KEY = "dream_format"
_SEAL_START = "<!-- seal "
_PREVIEW_LINES = 80
_PREVIEW_WIDTH = 200

_LINE = re.compile(r"[^\r\n]+")
# A task's line, such as `- [x] **3.** Merge the two notes`.
_BOX = re.compile(
    r"\s*(?:[-*+]|\d{1,9}[.)])\s+"
    r"\[(?P<mark>[^\]]?)\]\s+"
    r"(?:\*\*(?P<number>\d{1,2})\.\*\* )?"
    r"(?P<reason>.*)"
)
_BULLET = re.compile(r"^\s*[-*+]\s+")
# What Obsidian and its plugins add to a task's line.
_ADDITION = re.compile(
    r"[✅❌📅⏳🛫➕]\ufe0f? ?\d{4}-\d\d-\d\d"  # A date from Tasks.
    r"|\[\w{1,20}:: ?[\d:T -]{1,25}\]"  # A date from Dataview.
    r"| \^[\w-]{1,40}\s*$"  # The id for a link to the block.
)
_OUTCOME = re.compile(r"\*\*(\w+)\*\* (.*)")
_OUTCOME_WORDS = {
    "applied": translatable("Applied"),
    "refused": translatable("Refused"),
    "declined": translatable("Declined"),
}
_PREVIEWED = re.compile(r"^> --- (.+)\n> \+\+\+ ", re.MULTILINE)
_QUOTED_LINE = re.compile(r"^[ \t]*>(?P<quoted>[^\r\n]*)(?:\r\n?|\n)?", re.MULTILINE)
# The lines of a preview that are no note's text: its title, fences, file names, places and plan.
_PREVIEW_FRAME = re.compile(r' (?:\[!example\]|```|--- |\+\+\+ |@@ |\((?:\d+ more lines|ほか \d+ 行)\)|\{"steps": )')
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
    span: tuple[int, int] = (0, 0)  # From its box to its last line.
    previewed: tuple[str, ...] = ()  # The paths of the notes whose text its preview quotes.

    @property
    def is_ticked(self) -> bool:
        return self.mark in ("x", "X")


def is_dream(meta: Mapping[str, Any], text: str) -> bool:
    """Whether this is one of our dream notes. An adopted vault may keep the person's own in the same folder."""
    return FORMAT_KEY in meta or _SEAL_START in text


def block(number: int, reason: str, steps: Sequence[str], diff: str, plan: Any) -> str:
    """One unticked proposal. `steps` are lines of Markdown; the rest may be any text."""
    preview = [_as_previewed(line) for line in diff.splitlines()]
    if len(preview) > _PREVIEW_LINES:
        preview[_PREVIEW_LINES:] = [tr("({count} more lines)", count=len(preview) - _PREVIEW_LINES)]
    fence = fence_for("\n".join(preview))
    # Every line of other notes' text is quoted, so none can pass for a box, a seal or an outcome.
    folded = [f"[!example]- {tr('Preview')}", f"{fence}diff", *preview, fence, "```json", _json(plan), "```"]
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
    line = f"**{tr(_OUTCOME_WORDS[outcome])}** {escape(one_line(detail))}"
    if carried:
        line += f"{_CARRIED}{_json(carried)} -->"
    gap = "" if proposal.outcome else match_newlines("\n\n", text)
    return recounted(text[:start] + gap + line + text[end:])


def without_outcome(text: str, change: str) -> str | None:
    """The note less the outcome line of that change, and with its proposal unticked. None if it has no such line."""
    for proposal in proposals(text):
        if proposal.outcome == "applied" and change in proposal.detail:
            start, end = proposal.outcome_span
            box = _BOX.match(text, proposal.span[0])
            assert box
            unticked = f"{text[: box.start('mark')]} {text[box.end('mark') : start]}"
            return recounted(unticked.rstrip("\r\n") + text[end:])
    return None


def previewing_only(text: str, proposal: Proposal, note_lines: Iterable[str]) -> str:
    """The note less the lines of this proposal's preview that are not among `note_lines`. It is not sealed again."""
    for line in reversed(_lines_not_among(note_lines, text, proposal)):
        text = text[: line.start()] + text[line.end() :]
    return text


def is_true_to(text: str, proposal: Proposal, note_lines: Iterable[str]) -> bool:
    """Whether `note_lines` has every line of the preview, but for those that the proposal would add, or has removed."""
    excused = " -" if proposal.outcome == "applied" else " +"
    return all(line["quoted"].startswith(excused) for line in _lines_not_among(note_lines, text, proposal))


def without_preview(text: str, proposal: Proposal) -> str:
    """The note with only the plan left in the preview of this proposal, whose seal must be whole, and stays so."""
    start = proposal.span[0]
    seal = text.index(_SEAL_START, [*_QUOTED_LINE.finditer(text, start, proposal.outcome_span[0])][-1].end())
    quoted = list(_QUOTED_LINE.finditer(text, start, seal))
    kept = text[start : quoted[0].end()] + text[quoted[-3].start() : seal]  # The plan and its fences are three lines.
    lines = [line.strip() for line in _LINE.findall(kept) if line.strip()]
    return f"{text[:start]}{kept}{_SEAL_START}{_seal(lines)}{text[text.index(' -->', seal) :]}"


def emptied(text: str, proposal: Proposal, reason: str) -> str:
    """The note with nothing left of this proposal but its box, under another reason, and how it ended."""
    outcome = proposal.outcome or ("declined" if proposal.mark == "-" else "refused")
    # An applied one keeps the id of its change. Any other detail may name a note.
    detail = escape(proposal.detail) if outcome == "applied" else tr("Nothing was changed.")
    left = f"- [{proposal.mark}] **{proposal.number}.** {reason}\n\n**{tr(_OUTCOME_WORDS[outcome])}** {detail}"
    return text[: proposal.span[0]] + match_newlines(left, text) + text[proposal.outcome_span[1] :]


def recounted(text: str) -> str:
    """The note with `open` set to the number of proposals that have no outcome."""
    still_open = [proposal for proposal in proposals(text) if not proposal.outcome]
    return splice.set_keys(text, {"open": len(still_open)})


def _lines_not_among(note_lines: Iterable[str], text: str, proposal: Proposal) -> list[re.Match[str]]:
    previewed = {_as_previewed(f" {line}")[1:].rstrip() for line in note_lines}
    quoted = _QUOTED_LINE.finditer(text, proposal.span[0], proposal.outcome_span[0])
    of_notes = (line for line in quoted if not _PREVIEW_FRAME.match(line["quoted"]))
    return [line for line in of_notes if line["quoted"][len(" +") :].rstrip() not in previewed]


def _as_previewed(line: str) -> str:
    return _LOOKS_LIKE_A_BOX.sub(r"(\1)", line[:_PREVIEW_WIDTH])


def _proposal(found: list[re.Match[str]], place: int) -> Proposal:
    """Read a proposal from its non-blank lines. `place` serves as its number if the box has none."""
    lines = [line[0].strip() for line in found]
    box = _BOX.match(found[0][0])
    assert box
    seal_index = next((index for index, line in enumerate(lines) if line.startswith(_SEAL_START)), None)
    if seal_index is None:
        plan, end = None, found[-1].end()
    else:
        plan, end = _sealed_plan(lines[:seal_index], lines[seal_index]), found[seal_index].end()
    proposal = Proposal(
        number=int(box["number"] or place),
        mark=box["mark"],
        reason=unescape(_ADDITION.sub("", box["reason"]).strip()),
        plan=plan,
        outcome="",
        detail="",
        carried=None,
        outcome_span=(end, end),
        span=(found[0].start(), found[-1].end()),
        previewed=tuple(_PREVIEWED.findall("\n".join(lines))),
    )
    for line in found:
        if (said := _OUTCOME.fullmatch(line[0].strip())) and (outcome := _outcome_of(said[1])):
            detail, _, comment = said[2].partition(_CARRIED)
            carried = _loaded(comment.removesuffix(" -->"))
            return proposal._replace(
                outcome=outcome, detail=unescape(detail), carried=carried, outcome_span=line.span()
            )
    return proposal


def _outcome_of(word: str) -> str:
    if word in _OUTCOME_WORDS.values():
        return word.lower()  # Which spares an English vault the loading of a catalog.
    return next((outcome for outcome, english in _OUTCOME_WORDS.items() if word in in_every_language(english)), "")


def _sealed_plan(lines: Sequence[str], seal_line: str) -> Any:
    """The plan in the lines above a seal, or None if they were changed after sealing."""
    if len(lines) < 3 or seal_line != f"{_SEAL_START}{_seal(lines)} -->":
        return None
    quoted_json = lines[-2]  # The last line is its closing fence.
    return _loaded(quoted_json.lstrip("> "))


def _seal(lines: Sequence[str]) -> str:
    """A hash of what a proposal says and does. The tick, bullets, spacing and Unicode form make no difference."""
    box = _BOX.match(lines[0])
    assert box
    reason = _ADDITION.sub("", box["reason"])
    kept = [f"{box['number']} {reason}"]
    kept += [_BULLET.sub("", line) for line in lines[1:]]
    said = "\n".join(" ".join(line.split()) for line in kept if line.strip())
    return hashlib.sha256(unicodedata.normalize("NFKC", said).encode()).hexdigest()[:20]


def _json(value: Any) -> str:
    """JSON in ASCII, which every editor saves alike, and with nothing that reads as a box or ends a comment."""
    written = _LOOKS_LIKE_A_BOX.sub(r"\\u005b\1]", json.dumps(value))
    return written.replace(">", "\\u003e").replace("  ", " \\u0020")


def _loaded(written: str) -> Any:
    try:
        return json.loads(written)
    except (ValueError, RecursionError):
        return None
