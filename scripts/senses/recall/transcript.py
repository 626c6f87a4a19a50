"""Which tools a conversation and its subagents have used, and on which files. No transcript is mined for facts."""

import json
import os
from collections.abc import Iterator
from typing import Any, NamedTuple

from senses.vault import places
from senses.vault.callers import EDITING_TOOLS

_RECENT_BYTES = 4_000_000
_A_WHOLE_FILE = 1000  # Lines.
_TASK_BYTES = 200_000


class Activity(NamedTuple):
    offsets: dict[str, int]  # Where the next reading starts.
    lines: dict[str, int]  # For each file given to Write, Edit and the like, about how many lines they changed.


def read(transcript: str, offsets: dict[str, int]) -> Activity:
    """The calls made since the reading that gave `offsets`."""
    activity = Activity(dict(offsets), {})
    for path in _transcripts(transcript):
        for line in _new_lines(path, activity.offsets):
            if b'"tool_use"' not in line:  # Most lines need not be parsed.
                continue
            for name, arguments in _tool_calls(line):
                file = arguments.get(EDITING_TOOLS.get(name, ""))
                if isinstance(file, str):
                    activity.lines[file] = activity.lines.get(file, 0) + _lines_changed(name, arguments)
    return activity


def ends(transcript: str) -> dict[str, int]:
    """Offsets that pass over everything so far."""
    return {path: os.path.getsize(path) for path in _transcripts(transcript)}


def recent_files(session: str) -> tuple[list[str], list[str]]:
    """The files that a conversation has lately written, and those that it has read, the latest first."""
    written: list[str] = []
    seen: list[str] = []
    for line in reversed(_last_lines(session)):
        for name, arguments in _tool_calls(line) if b'"tool_use"' in line else ():
            file = arguments.get(EDITING_TOOLS.get(name, "file_path"))
            if isinstance(file, str):
                (written if name in EDITING_TOOLS else seen).append(file)
    return written, seen


def task_of(transcript: str, agent: str) -> str:
    """The text that a subagent was started with, which holds any pointers that we added to it."""
    file = os.path.join(transcript.removesuffix(".jsonl"), "subagents", f"agent-{os.path.basename(agent)}.jsonl")
    try:
        with open(file, "rb") as opened:
            content = json.loads(opened.readline(_TASK_BYTES))["message"]["content"]
    except (OSError, ValueError, LookupError, TypeError):
        return ""
    return content if isinstance(content, str) else ""


def prompts_up_to(transcript: str, prompt: str, known: list[str]) -> list[str]:
    """The ids of the prompts that lead to this one, and then its own. None if the transcript does not have it yet.

    A rewind leaves the old prompts in the file, so the way back is by each entry's parent, until one is `known`.
    """
    found: list[str] = []
    key, wanted = "promptId", prompt
    for line in _lines_backwards(transcript):
        entry = _entry(line) if wanted.encode() in line else {}
        if entry.get(key) != wanted or "parentUuid" not in entry:
            continue
        if (met := entry.get("promptId")) in known:
            return known[: known.index(met) + 1] + found[::-1]
        if met and met not in found:
            found.append(met)
        # The logical parent is the way across a compaction.
        key, wanted = "uuid", entry["parentUuid"] or entry.get("logicalParentUuid") or ""
        if not wanted:
            break
    return found[::-1]


def _lines_backwards(file: str) -> Iterator[bytes]:
    import mmap

    try:
        with open(file, "rb") as opened, mmap.mmap(opened.fileno(), 0, access=mmap.ACCESS_READ) as text:
            end = len(text)
            while end > 0:
                start = text.rfind(b"\n", 0, end - 1) + 1
                yield text[start:end]
                end = start
    except (OSError, ValueError):  # It is missing, or empty.
        return


def _entry(line: bytes) -> dict[str, Any]:
    try:
        return dict(json.loads(line))
    except (ValueError, TypeError):
        return {}


def _lines_changed(tool: str, arguments: dict[str, Any]) -> int:
    """An Edit says what it replaces. Any other tool may have replaced the whole file."""
    if tool != "Edit":
        return _A_WHOLE_FILE
    old = set(str(arguments.get("old_string", "")).splitlines())
    new = set(str(arguments.get("new_string", "")).splitlines())
    return max(len(old - new), len(new - old), 1)


def _last_lines(session: str) -> list[bytes]:
    """The end of a conversation's transcript, in whichever project's folder Claude Code keeps it."""
    from glob import escape, glob

    pattern = os.path.join(escape(places.claude_dir()), "projects", "*", escape(os.path.basename(session)) + ".jsonl")
    for file in glob(pattern) if session else ():
        try:
            with open(file, "rb") as opened:
                opened.seek(max(os.path.getsize(file) - _RECENT_BYTES, 0))
                return opened.read().splitlines()
        except OSError:
            continue
    return []


def _transcripts(transcript: str) -> Iterator[str]:
    if os.path.isfile(transcript):  # There is none before the first reply, nor in Cursor.
        yield transcript
        for folder, _, names in os.walk(os.path.join(transcript.removesuffix(".jsonl"), "subagents")):
            yield from (os.path.join(folder, name) for name in names if name.endswith(".jsonl"))


def _new_lines(path: str, offsets: dict[str, int]) -> Iterator[bytes]:
    """The lines after the file's offset, which is then moved to the end of the last whole line."""
    with open(path, "rb") as file:
        position = offsets.get(path, 0)
        if position and os.pread(file.fileno(), 1, position - 1) != b"\n":
            position = 0  # The file was replaced.
        file.seek(position)
        for line in file:
            yield line
            if line.endswith(b"\n"):  # The client may be halfway through the last line.
                position += len(line)
        offsets[path] = position


def _tool_calls(line: bytes) -> list[tuple[str, dict[str, Any]]]:
    try:
        blocks = json.loads(line)["message"]["content"]
        return [(str(block["name"]), dict(block["input"])) for block in blocks if block["type"] == "tool_use"]
    except (ValueError, LookupError, TypeError):
        return []  # The format is the client's own, and has many other kinds of line.
