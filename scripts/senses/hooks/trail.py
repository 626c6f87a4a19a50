"""A stand-in for Claude Code's transcript, for the clients whose own we cannot read.

Stop learns from it which files a turn wrote, and whether a shell ran. It holds no file's text and no command.
"""

import json
import os
import re
from typing import Any

from senses.hooks import conversation
from senses.hooks.call import Call
from senses.vault import places, state


def path(call: Call) -> str:
    """It lies beside the conversation's state, and is pruned with that."""
    return state.path(state.CONVERSATIONS, call.vault, conversation.file_key(call.session)) + ".trail"


def extend(call: Call) -> None:
    blocks = [_block(each) for each in call.sent["tool_calls"] if each["tool_name"] != "Read"]
    if not blocks:
        return
    places.private_dir(os.path.dirname(path(call)))
    line = json.dumps({"message": {"content": blocks}}) + "\n"
    with open(path(call), "ab", buffering=0) as file:  # One write, as tools may finish at the same moment.
        file.write(line.encode())


def _block(tool_call: dict[str, Any]) -> dict[str, Any]:
    if tool_call["tool_name"] != "Bash":
        return {"type": "tool_use", "name": "Write", "input": tool_call["tool_input"]}
    from senses.hooks.changes import REMOVES

    removal = re.search(REMOVES, tool_call["tool_input"]["command"])
    return {"type": "tool_use", "name": "Bash", "input": {"command": removal[0] if removal else ""}}
