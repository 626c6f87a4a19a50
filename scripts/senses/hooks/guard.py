"""PreToolUse: allow our own tools and reads, turn direct writes back, and leave the person's decisions to them.

The wiring narrows which calls arrive, but another client may ignore that, so every answer is earned here.
Saying nothing leaves a call under the client's usual permissions.
"""

import os
import re
from typing import Any

from senses.errors import SensesError
from senses.hooks.call import TOOL_PREFIX, Answer, Call
from senses.hooks.wording import say
from senses.index import gate
from senses.index.scope import Scope
from senses.notes.names import fold, is_conflict_copy
from senses.vault import callers, events, exclusions, layout, places

_READING = frozenset({"search", "read", "catalog", "inspect", "links", "log", "lint", "list", "why"})
_NOTE_ARGUMENTS = ("note", "to", "into")
_QUOTING = r"""\\\n|[\\'"]"""  # A line continuation, a backslash or a quote.
_COMMAND_BREAK = r"[;&|()`\n]"


def answer(call: Call) -> Answer:
    tool, arguments = call.text("tool_name"), call.sent.get("tool_input")
    if not isinstance(arguments, dict):
        return {}
    if tool.startswith(TOOL_PREFIX):
        return _own_tool(call, tool.removeprefix(TOOL_PREFIX), arguments)
    if tool in ("Bash", "Shell"):
        return _shell(call, str(arguments.get("command", "")))
    written = arguments.get("file_path")
    if not isinstance(written, str) or "\0" in written:
        return {}
    file = os.path.join(call.cwd, os.path.expanduser(written))
    if exclusions.is_exclude_file(call.vault.path_of(file) or ""):
        return _decide(call, "deny", "exclude file")
    if tool == "Read":
        return _read(call, file)
    return _write(call, file) if tool in ("Write", "Edit", "MultiEdit") else {}


def _decide(call: Call, decision: str, piece: str, path: str = "") -> Answer:
    return call.decide(decision, say("guard", piece, path=path, tool=TOOL_PREFIX))


def _own_tool(call: Call, tool: str, arguments: dict[str, Any]) -> Answer:
    reads = tool in _READING or (tool == "check" and str(arguments.get("action")) in _READING)
    if not reads and any(_may_be_instructions(call, str(arguments.get(name, ""))) for name in _NOTE_ARGUMENTS):
        return _decide(call, "ask", "instructions")
    return _decide(call, "allow", "allowed")


def _may_be_instructions(call: Call, note: str) -> bool:
    """Whether a tool's argument could name a file of instructions. `wiki/Build instructions.md` is just a note.

    The tools change such a file only when the argument has the word "instructions" in it.
    """
    if "instructions" not in fold(note):
        return False
    file = call.vault.file(note)
    is_other_note = "/" in note and os.path.isfile(file) and not os.path.islink(file)
    return not is_other_note or fold(os.path.basename(file)) == layout.INSTRUCTIONS


def _read(call: Call, file: str) -> Answer:
    real = os.path.realpath(file)
    # The client drops `..` before it follows links, and the system after: both must mean the same file.
    if real != os.path.realpath(os.path.normpath(file)) or not os.path.isfile(real) or not layout.is_note(real):
        return {}
    if any(places.is_inside(real, _real_parent(folder)) for folder in places.skill_references()):
        return _decide(call, "allow", "allowed")
    path = call.vault.path_of(real)
    if path is None or not gate.is_visible(call.vault, path) or is_conflict_copy(path):
        return {}
    try:
        page = _generated_text(real)
    except OSError:
        return {}
    if page and not layout.is_in_projects(path) and _has_other_projects(call):
        return _decide(call, "deny", "every project", path)
    if _may_name_hidden_notes(call, path, page):
        return {}
    if not call.rehearsal:
        events.count_read(call.vault, path, call.session)
    return {} if _may_hold_a_secret(real) else _decide(call, "allow", "allowed")


def _may_hold_a_secret(file: str) -> bool:
    """The client's Read would show it, where our own `read` masks it."""
    from senses.notes.secrets import find_secrets
    from senses.notes.text import MAX_NOTE_BYTES, decode

    try:
        with open(file, "rb") as opened:
            data = opened.read(MAX_NOTE_BYTES + 1)
        return len(data) > MAX_NOTE_BYTES or bool(find_secrets(decode(data)[0]))
    except (OSError, SensesError):
        return True


def _generated_text(file: str) -> str:
    """The text of a page or a table that senses generates. Empty for any other file."""
    with open(file, encoding="utf-8-sig", errors="replace") as opened:
        start = opened.read(layout.MARKER_WINDOW)
        return start + opened.read() if layout.is_generated(start) else ""


def _has_other_projects(call: Call) -> bool:
    """Whether the vault has notes beyond this project's reach. If the index cannot say now, it may."""
    if call.vault.reach is None:
        return False
    from senses.index import no_wait, queries

    of_others = gate.beyond(call.vault, Scope())
    return no_wait.consult(call.vault, lambda db: queries.has_any(db, of_others)) is not False


def _may_name_hidden_notes(call: Call, path: str, page: str) -> bool:
    """Whether senses wrote of other notes in this file. Its own `read` tool leaves out those hidden since."""
    if layout.is_dream(path) or "](log/reports/" in page:  # A job's report names notes without linking to them.
        return True
    return bool(page) and (layout.is_log(path) or not gate.names_only_visible(call.vault, path, page))


def _real_parent(folder: str) -> str:
    """The folder, with links followed above it. If it is a link itself, what that leads to is not ours."""
    return os.path.join(places.absolute(os.path.dirname(folder)), os.path.basename(folder))


def _write(call: Call, file: str) -> Answer:
    path = call.vault.path_of(os.path.normpath(file))
    if path is None:
        return {}
    if layout.is_instructions(path):
        return _decide(call, "ask", "instructions")
    folder = _kept_folder(call, layout.top_folder(path))
    if folder in layout.MODEL_FOLDERS:
        return _decide(call, "deny", "existing note" if os.path.exists(file) else "new note", path)
    return _decide(call, "deny", folder, path) if folder else {}


def _kept_folder(call: Call, folder: str) -> str:
    """Which of the folders that senses keeps this is, if any. `Projects/` counts if the file system ignores case."""
    if folder in layout.KEPT_FOLDERS:
        return folder
    kept = folder.lower()
    return kept if kept in layout.KEPT_FOLDERS and call.vault.path_of(kept) == folder else ""


def _shell(call: Call, command: str) -> Answer:
    """Ask about a shell line that runs one of the person's decisions, or say nothing. It is never allowed from here."""
    unquoted = re.sub(_QUOTING, "", command)  # So that the inside of `sh -c "..."` is seen too.
    if exclusions.STEM in fold(unquoted):
        return _decide(call, "deny", "exclude file")
    for simple in re.split(_COMMAND_BREAK, unquoted):
        if piece := _reason_to_ask(simple):
            return _decide(call, "ask", piece)
    return {}


def _reason_to_ask(command: str) -> str:
    """The decision that one simple command runs, or "instructions" if it may change those. Otherwise empty."""
    words = [word for word in command.split() if not word.startswith("-")]
    programs = [place for place, word in enumerate(words) if os.path.basename(word) == "senses"]
    if not programs:
        return ""
    for place in programs:
        following = words[place + 1 : place + 3]
        for decision in callers.DECISIONS:
            decision_words = decision.split()
            if following[: len(decision_words)] == decision_words:
                return decision
    program, *arguments = words[programs[0] :]
    may_write = bool(arguments) and arguments[0] not in _READING
    after_program = command.partition(program)[2]
    return "instructions" if may_write and "instructions" in fold(after_program) else ""
