"""What an agent still has of its conversation: how many steps it has taken, and which prompts a rewind has left."""

import os
import zlib
from functools import cached_property
from typing import NamedTuple

from senses.hooks import conversation
from senses.hooks.call import Call
from senses.vault import files, places, state

FADING_STEPS = 40  # After so many, what the model was told no longer counts as fresh.


class Moment(NamedTuple):
    """When something was said of a note."""

    version: int  # A checksum of the note as it then was.
    prompt: str
    step: int


class History:
    def __init__(self, call: Call) -> None:
        self._call = call
        self._versions: dict[str, int] = {}

    @cached_property
    def step(self) -> int:
        """How many batches of tool calls the agent has had the results of."""
        try:
            return os.stat(state.path(state.STEPS, self._call.vault, agent_key(self._call))).st_size
        except FileNotFoundError:
            return 0

    @property
    def reply(self) -> str:
        """The same for all the calls of one of the model's messages. Other clients' comes from their dialect.

        A step that the user breaks off is not counted, but the next prompt gives the model its turn.
        """
        return str(self._call.sent.get("reply", f"{self.step} {self._call.text('prompt_id')}"))

    def now(self, note: str) -> Moment:
        return Moment(self.version(note), self._call.text("prompt_id"), self.step)

    def is_current(self, note: str, moment: Moment) -> bool:
        return moment.version == self.version(note)

    def is_rewound(self, moment: Moment) -> bool:
        """Whether its prompt is no ancestor of the current one, or cannot yet be shown to be."""
        current = self._call.text("prompt_id")
        # A prompt's own hook always comes before the transcript has it. Doubting there would repeat every pointer.
        if not current or moment.prompt in ("", current) or self._call.event == "UserPromptSubmit":
            return False
        return moment.prompt not in self._prompts

    def has(self, note: str, moment: Moment) -> bool:
        """Whether the agent still has what it was told of the note. A subagent cannot be rewound."""
        return self.is_current(note, moment) and (bool(self._call.agent) or not self.is_rewound(moment))

    def is_faded(self, moment: Moment) -> bool:
        return self.step - moment.step >= FADING_STEPS

    def version(self, note: str) -> int:
        if note not in self._versions:
            self._versions[note] = zlib.crc32(files.read_bytes(self._call.vault.file(note)) or b"")
        return self._versions[note]

    @cached_property
    def _prompts(self) -> list[str]:
        """Those that lead to the current one. They are saved, so that each part of the transcript is read once."""
        call, key = self._call, conversation.file_key(self._call.session)
        known = list(state.load(state.PROMPTS, call.vault, key).get("prompts", ()))
        if known[-1:] == [call.text("prompt_id")]:
            return known
        from senses.recall import transcript

        prompts = transcript.prompts_up_to(call.text("transcript_path"), call.text("prompt_id"), known)
        if prompts and not call.rehearsal:
            state.save(state.PROMPTS, {"prompts": prompts}, call.vault, key)
        return prompts


def count_step(call: Call) -> None:
    """The count is the length of a file, so that the step which every hook follows takes no lock."""
    if call.session and not call.rehearsal and not places.is_read_only(call.vault.state):
        file = state.path(state.STEPS, call.vault, agent_key(call))
        places.private_dir(os.path.dirname(file))
        with open(file, "ab", buffering=0) as steps:
            steps.write(b".")


def agent_key(call: Call) -> str:
    return conversation.file_key(f"{call.session} {call.agent}")


def lock(call: Call) -> state.Lock:
    """The one lock on what conversations have been told and held for."""
    return state.Lock(places.private_dir(os.path.dirname(state.path(state.TOLD, call.vault))))
