"""The hooks' own entry point, and their one error boundary: a deadline, and status 0 whatever happens."""

import _thread
import faulthandler
import json
import os
import sys
import time
from typing import Any, NoReturn

from senses.errors import SensesError
from senses.hooks.call import TOOL_PREFIX, Answer, Call, client, parse
from senses.vault import callers, errorlog, external, state
from senses.vault.vault import open_vault

# For each hook's module: the client's event, the setting that switches it off, and its deadline in seconds.
HOOKS = {
    "start": ("SessionStart", "session_start_hook", 5),
    "subagent": ("SubagentStart", "subagent_start_hook", 3),
    "prompt": ("UserPromptSubmit", "prompt_hook", 3),
    "stop": ("Stop", "stop_hook", 5),
    "guard": ("PreToolUse", "guard_hook", 3),
    "compact": ("PreCompact", "compact_hook", 3),
    "step": ("PostToolBatch", "step_hook", 3),
    "hold": ("PreToolUse", "", 3),  # It has a setting for each kind of hold.
    "task": ("PreToolUse", "subagent_start_hook", 3),
}
_GRACE_SECONDS = 0.5
_SCAN_SECONDS = 2.0  # Of a hold's deadline.
_leaving = _thread.allocate_lock()


def main(name: str) -> NoReturn:
    answer: Answer | str = {}
    try:
        # A thread rather than an alarm, whose handler would have to wait for SQLite to return.
        _, _, seconds = HOOKS[name]
        _thread.start_new_thread(_give_up, (name, seconds))
        # No Python thread runs during a regular expression. This timer is a C thread, and ends the process regardless.
        faulthandler.dump_traceback_later(seconds + _GRACE_SECONDS, exit=True, file=os.open(os.devnull, os.O_WRONLY))
        answer = respond(name, sys.stdin.buffer.read())
    except BaseException as error:
        errorlog.log(f"{name} hook", error)
    finally:
        _leave(answer)


def respond(name: str, data: bytes) -> Answer | str:
    if client() != "claude":
        return _respond_in_dialect(name, parse(data))
    event, _, _ = HOOKS[name]
    return _answer(name, Call(event, parse(data), open_vault()))


def _respond_in_dialect(name: str, sent: dict[str, Any]) -> Answer | str:
    from senses.hooks import dialects

    dialect = dialects.DIALECTS[client()]
    os.environ.setdefault("SENSES_ATTENDED", "1" if dialect.is_attended(sent) else "0")
    event, _, _ = HOOKS[name]
    call = Call(event, dialect.heard(name, sent), open_vault())
    call.sent["transcript_path"] = dialects.trail_path(call)
    if name == "step" and not _is_silenced(call):
        dialects.extend_trail(call)
    if name == "step" and not dialect.hears_after_a_tool:
        return {}
    answer = _answer(name, call)
    return dialect.spoken(name, answer) if answer and isinstance(answer, dict) else answer


def _answer(name: str, call: Call) -> Answer | str:
    _, setting, _ = HOOKS[name]
    answer: Answer | str = {}
    try:
        if _is_silenced(call):
            return {}
        went_ahead = _end_step(call) if name == "step" else ""
        if name == "hold":
            from senses.hooks import missed

            missed.wait_for_scan(call, _SCAN_SECONDS)
        if name in ("start", "prompt", "hold"):
            from senses.hooks import changes

            changes.before(name, call)
        if not setting or getattr(call.vault.settings, setting):
            # Only the one hook is loaded, and without the cost of importlib.
            answer = __import__(f"senses.hooks.{name}", fromlist=["answer"]).answer(call)
        if name == "hold" and not answer:
            answer = changes.hold_commit(call)
        if went_ahead and isinstance(answer, dict):
            answer["systemMessage"] = "\n".join(filter(None, [went_ahead, answer.get("systemMessage")]))
    finally:
        if name == "guard":
            _tell_the_server(call, answer)  # Even a silenced hook does, or a note would go to the wrong project.
    return _masked(answer) if answer else answer


def _end_step(call: Call) -> str:
    """Count the step, and give the user's line on its passes. No setting stops this, or a hold would never end."""
    from senses.hooks import conversation, history

    notes = []
    try:
        if os.path.exists(state.path(state.HOLDS, call.vault, conversation.file_key(call.session))):
            from senses.hooks import passes

            notes = [ground.note for ground in passes.settle(call)]
    finally:
        history.count_step(call)
    if not notes:
        return ""
    from senses.hooks import pointers

    return pointers.went_ahead(list(dict.fromkeys(notes)))


def _masked(said: Any) -> Any:
    """An answer without secrets. A tool's amended input is the model's own text, and has to arrive as it was."""
    from senses.notes.secrets import mask

    if isinstance(said, dict):
        return {key: item if key == "updatedInput" else _masked(item) for key, item in said.items()}
    return mask(said) if isinstance(said, str) else said


def _tell_the_server(call: Call, answer: Answer | str) -> None:
    tool_use = call.text("tool_use_id")
    if tool_use and call.text("tool_name").startswith(TOOL_PREFIX) and not call.rehearsal:
        asked = isinstance(answer, dict) and answer.get("hookSpecificOutput", {}).get("permissionDecision") == "ask"
        callers.announce(call.vault, tool_use, callers.Origin(call.folder, call.session, asked))


def _is_silenced(call: Call) -> bool:
    if callers.is_paused(call.project_keys, call.folder):
        return True
    return any(external.is_private(folder) for folder in {call.start, call.cwd})


def _give_up(name: str, seconds: float) -> None:
    time.sleep(seconds)
    try:
        errorlog.log(f"{name} hook", SensesError(f"It gave up after {seconds} seconds."))
    finally:
        _leave({})


def _leave(answer: Answer | str) -> NoReturn:
    """Print the whole answer or none of it, and spare the user the interpreter's slow shutdown."""
    _leaving.acquire()
    try:
        if answer:
            text = answer if isinstance(answer, str) else json.dumps(answer, ensure_ascii=False)
            sys.stdout.buffer.write(text.encode(errors="replace") + b"\n")
            sys.stdout.buffer.flush()
    finally:
        os._exit(0)
