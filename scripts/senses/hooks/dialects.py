"""Other clients' hook input and output. The hooks know only Claude Code's, so each is translated.

We cannot read these clients' transcripts. The step hook keeps a trail of their edits instead, in the form of
Claude Code's transcript, for Stop to read.
"""

import json
import os
import re
from collections.abc import Mapping
from typing import Any

from senses.hooks import conversation
from senses.hooks.call import Answer, Call
from senses.vault import places, state

_FAILED = "Exit code 1\n"  # How Claude Code begins the output of a command that failed.
_NOT_RUN = "<tool_use_error>"  # And that of a call that it refused.
_PATCHED_FILE = r"(?m)^[ \t]*\*\*\* (Add File|Update File|Delete File|Move to): (.+)$"
_HEADER_BYTES = 100_000
_GEMINI_FILE_TOOLS = {"read_file": "Read", "write_file": "Write", "replace": "Edit"}


class Dialect:
    """By default, a client agrees with Claude Code, except that it is stopped from ending a turn to be reminded."""

    hears_after_a_tool = True
    events: Mapping[str, str] = {}  # The client's name for a hook's event, where it is not Claude Code's.
    # Hooks run for each call, and not after one that was refused. This is in the transcript once after each reply.
    between_replies = b""

    def is_attended(self, sent: dict[str, Any]) -> bool:
        """Whether a person is there. Where the client gives no sign, a script says no with SENSES_ATTENDED=0."""
        return True

    def heard(self, hook: str, sent: dict[str, Any]) -> dict[str, Any]:
        """The input as Claude Code would have sent it."""
        if hook not in ("step", "hold"):
            return sent
        calls = self.tool_calls(sent)
        return {**sent, **next(iter(calls), {}), "tool_calls": calls, **self._reply(sent)}

    def _reply(self, sent: dict[str, Any]) -> dict[str, str]:
        """What the calls of one reply share: where the last one ended. Until one has, they go by the count of steps."""
        import mmap

        try:
            with open(_text(sent, "transcript_path"), "rb") as file:
                place = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ).rfind(self.between_replies)
        except (OSError, ValueError):
            return {"reply": ""}
        return {"reply": str(place)} if place >= 0 else {}

    def tool_calls(self, sent: dict[str, Any]) -> list[dict[str, Any]]:
        """What the client's tool did, as calls of Claude Code's tools."""
        raise NotImplementedError

    def spoken(self, hook: str, answer: Answer) -> Answer:
        """One of our answers, as the client takes it."""
        if hook == "stop":
            for_user = {key: answer[key] for key in answer.keys() & {"systemMessage"}}
            return {"decision": "block", "reason": _context(answer), **for_user} if _context(answer) else for_user
        if hook in self.events and "hookSpecificOutput" in answer:  # An answer that names another event is dropped.
            return {
                **answer,
                "hookSpecificOutput": {**answer["hookSpecificOutput"], "hookEventName": self.events[hook]},
            }
        return answer


class Codex(Dialect):
    events: Mapping[str, str] = {"step": "PostToolUse"}
    between_replies = b'"type":"token_count"'

    def is_attended(self, sent: dict[str, Any]) -> bool:
        """The transcript's first line says whether `codex exec` began the conversation."""
        try:
            with open(_text(sent, "transcript_path"), "rb") as transcript:
                return b'"source":"exec"' not in transcript.readline(_HEADER_BYTES)
        except (OSError, ValueError):
            return False

    def tool_calls(self, sent: dict[str, Any]) -> list[dict[str, Any]]:
        command = _text(sent.get("tool_input"), "command")
        if sent.get("tool_name") == "apply_patch":
            return _patch_calls(command, _text(sent, "workspace_cwd"))
        if sent.get("tool_name") != "Bash":
            return []
        return [_shell_call(command, _text(sent, "tool_response"), failed=False)]  # Codex sends no exit status.


class Gemini(Dialect):
    events: Mapping[str, str] = {"prompt": "BeforeAgent", "step": "AfterTool"}
    between_replies = b'"type":"user"'

    def heard(self, hook: str, sent: dict[str, Any]) -> dict[str, Any]:
        prompt = _text(sent, "prompt")
        if prompt.startswith("<hook_context>"):  # Our own opening, which would point to every note that it lists.
            sent = {**sent, "prompt": prompt.partition("</hook_context>")[2].lstrip()}
        return super().heard(hook, sent)

    def tool_calls(self, sent: dict[str, Any]) -> list[dict[str, Any]]:
        tool, arguments = _text(sent, "tool_name"), sent.get("tool_input")
        if tool in _GEMINI_FILE_TOOLS:
            texts = {key: _text(arguments, key) for key in ("content", "old_string", "new_string")}
            everywhere = isinstance(arguments, dict) and arguments.get("allow_multiple")
            call = _file_call(_GEMINI_FILE_TOOLS[tool], _text(arguments, "file_path"), **texts, replace_all=everywhere)
            response = sent.get("tool_response")
            return [{**call, "tool_response": _NOT_RUN if isinstance(response, dict) and response.get("error") else ""}]
        if tool != "run_shell_command":
            return []
        output = _text(sent.get("tool_response"), "llmContent")
        failed = bool(re.search(r"(?m)^Exit Code: [1-9]", output))
        line = _text(arguments, "command")
        if folder := _text(arguments, "dir_path"):
            import shlex

            line = f"(cd {shlex.quote(os.path.join('.', folder))}\n{line}\n)"
        return [_shell_call(line, output.replace("Output: ", "", 1), failed=failed)]

    def spoken(self, hook: str, answer: Answer) -> Answer:
        if hook == "hold":
            return {"decision": "deny", "reason": answer["hookSpecificOutput"]["permissionDecisionReason"]}
        return super().spoken(hook, answer)


class Cursor(Dialect):
    hears_after_a_tool = False

    def heard(self, hook: str, sent: dict[str, Any]) -> dict[str, Any]:
        # Only sessionStart has a session_id. A turn that the person broke off, or that we asked for, is left to end.
        is_left_alone = bool(sent.get("loop_count")) or sent.get("status", "completed") != "completed"
        session = sent.get("conversation_id") or sent.get("session_id")
        return super().heard(hook, {**sent, "session_id": session, "stop_hook_active": is_left_alone})

    def tool_calls(self, sent: dict[str, Any]) -> list[dict[str, Any]]:
        return [_file_call("Edit", _text(sent, "file_path"))]

    def spoken(self, hook: str, answer: Answer) -> Answer:
        return {"followup_message" if hook == "stop" else "additional_context": _context(answer)}


DIALECTS = {"codex": Codex(), "cursor": Cursor(), "gemini": Gemini()}


def _text(fields: object, key: str) -> str:
    value = fields.get(key) if isinstance(fields, dict) else None
    return value if isinstance(value, str) else ""


def _context(answer: Answer) -> str:
    return _text(answer.get("hookSpecificOutput"), "additionalContext")


def _file_call(tool: str, file: str, **arguments: object) -> dict[str, Any]:
    return {"tool_name": tool, "tool_input": {"file_path": file, **arguments}}


def _patch_calls(patch: str, folder: str) -> list[dict[str, Any]]:
    """A call for each hunk of Codex's `apply_patch`. A file that is moved is judged under its old name."""
    calls = []
    edited = ""
    _, *parts = re.split(_PATCHED_FILE, patch.replace("\r\n", "\n").rpartition("*** End Patch")[0] or patch)
    for action, name, body in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        file = os.path.join(folder, name.strip())
        if action in ("Add File", "Delete File"):
            calls.append(_file_call("Write", file, content=_side_of(body, "+")))
            continue
        edited = file if action == "Update File" else edited
        calls.append(_file_call("Edit", file))
        for hunk in re.split(r"(?m)^@@.*", body):
            if _side_of(hunk, "-") != _side_of(hunk, "+"):
                calls.append(_file_call("Edit", edited, old_string=_side_of(hunk, "-"), new_string=_side_of(hunk, "+")))
    return calls


def _side_of(hunk: str, sign: str) -> str:
    """Its lines that have this sign, and those that stay."""
    return "".join(
        f"{line[1:]}\n" for line in hunk.strip("\n").split("\n") if hunk.strip() and line[:1] in (sign, " ", "")
    )


def _shell_call(command: str, output: str, *, failed: bool) -> dict[str, Any]:
    response = _FAILED + output if failed else output
    return {"tool_name": "Bash", "tool_input": {"command": command}, "tool_response": response}


def trail_path(call: Call) -> str:
    """The trail lies beside the conversation's state, and is pruned with that."""
    return state.path(state.CONVERSATIONS, call.vault, conversation.file_key(call.session)) + ".trail"


def extend_trail(call: Call) -> None:
    edited = [each.arguments["file_path"] for each in call.tool_calls if each.tool in ("Write", "Edit")]
    blocks = [{"type": "tool_use", "name": "Write", "input": {"file_path": file}} for file in edited]
    if not blocks:
        return
    places.private_dir(os.path.dirname(trail_path(call)))
    line = json.dumps({"message": {"content": blocks}}) + "\n"
    with open(trail_path(call), "ab", buffering=0) as file:  # One write, as tools may finish at the same moment.
        file.write(line.encode())
