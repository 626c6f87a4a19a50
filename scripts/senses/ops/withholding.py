"""Keeping back text that has since been hidden, or removed from its note, where a dream or a diff would quote it.

The `without_` functions filter what is served. The `forget_` ones take it out of the dream notes on disk.
"""

import glob
import os
from collections.abc import Collection, Iterable
from contextlib import suppress
from functools import partial

from senses.errors import SensesError
from senses.index import gate, refresh
from senses.language import speaking, tr, translatable
from senses.notes import dream_note, frontmatter, okf
from senses.notes.dream_note import Proposal
from senses.notes.text import decode
from senses.ops.memory import Memory
from senses.vault import files, journal, layout, lock, reports
from senses.vault.note_paths import NotePaths
from senses.vault.vault import Vault

WITHHELD = translatable("(It names a note that is hidden or gone.)")


class Judge:
    """Decides how much of a dream's proposal may still be shown."""

    def __init__(self, vault: Vault, purged: Collection[str] = ()) -> None:
        """`purged` are notes that count as gone, though their files are still there."""
        self._vault = vault
        self._purged = purged
        self._whereabouts = NotePaths(vault)

    def may_show(self, proposal: Proposal, dreamt: float) -> bool:
        """Whether its reason and its steps may be shown."""
        pins = _pins(proposal)
        if not pins:  # It was edited, so only its preview says what it is about.
            return self.may_quote(proposal, dreamt)
        for path, pin in pins.items():
            exists_or_did = bool(pin) or proposal.outcome == "applied"
            if not gate.is_open(self._vault, path):
                return False
            if exists_or_did and not self._may_name(path, dreamt):
                return False
        return True

    def may_quote(self, proposal: Proposal, dreamt: float) -> bool:
        """Whether its preview may be shown, which also has lines of the notes whose links it would repair."""
        unwritten = {path for path, pin in _pins(proposal).items() if not pin}
        return all(self._may_name(path, dreamt) for path in proposal.previewed if path not in unwritten)

    def is_up_to_date(self, proposal: Proposal, text: str, dreamt: float) -> bool:
        """Whether its notes still have what its preview quotes. If not, one may be new, in a hidden note's place."""
        return dream_note.is_true_to(text, proposal, self.standing_lines(proposal, dreamt))

    def standing_lines(self, proposal: Proposal, dreamt: float) -> set[str]:
        quoted = [path for path in proposal.previewed if not layout.is_dream(path)]
        return standing_lines(self._vault, self._whereabouts, quoted, dreamt)

    def _may_name(self, path: str, dreamt: float) -> bool:
        places = self._whereabouts
        return places.may_name(path, dreamt) and places.path_now(path, dreamt) not in self._purged


def notes_of(proposal: Proposal) -> list[str]:
    """The notes that a proposal is about. If it was edited, only its preview says."""
    return list(_pins(proposal) or proposal.previewed)


def _pins(proposal: Proposal) -> dict[str, object]:
    """The version of each note that the plan names: empty for a note that it would write."""
    pins = proposal.plan.get("pins") if isinstance(proposal.plan, dict) else None
    return pins if isinstance(pins, dict) else {}


def _proposals_last_first(text: str) -> list[tuple[Proposal, float]]:
    """Each with the time of the dream, in the order that keeps offsets right while editing. Other notes have none."""
    meta = frontmatter.parse(text).meta
    if not dream_note.is_dream(meta, text):
        return []
    return [(proposal, okf.changed_at(meta) or 0) for proposal in reversed(dream_note.proposals(text))]


def without_hidden(vault: Vault, text: str) -> str:
    """A dream note's text, with one line in place of each proposal that is kept back. Any other text is unchanged."""
    judge = Judge(vault)
    for proposal, dreamt in _proposals_last_first(text):
        if not (judge.may_show(proposal, dreamt) and judge.may_quote(proposal, dreamt)):
            start, end = proposal.span
            text = f"{text[:start]}- [{proposal.mark}] **{proposal.number}.** {tr(WITHHELD)}{text[end:]}"
    return text


def without_removed(vault: Vault, text: str) -> str:
    """As `without_hidden`, and with only those lines of each preview that its notes still have."""
    text = without_hidden(vault, text)
    judge = Judge(vault)
    for proposal, dreamt in _proposals_last_first(text):
        text = dream_note.previewing_only(text, proposal, judge.standing_lines(proposal, dreamt))
    return text


def standing_lines(vault: Vault, places: NotePaths, paths: Iterable[str], seen: float) -> set[str]:
    """The lines that can be read today in the notes that were at these paths at the time `seen`."""
    lines = {""}
    for path in {now for then in paths for now in (then, places.path_now(then, seen))}:
        if gate.is_visible(vault, path) and (layout.is_external(path) or vault.path_of(path) == path):
            try:
                text = decode(files.read_bytes(vault.file(path)) or b"")[0]
            except (SensesError, OSError):
                continue
            lines.update((without_removed(vault, text) if layout.is_dream(path) else text).splitlines())
    return lines


def forget_hidden(memory: Memory) -> list[str]:
    """Rewrite the dreams that quote a hidden, gone or rewritten note, and give their paths. Erase such reports."""
    with lock.locked(memory.vault), speaking(memory.vault.language):
        reports.erase_withheld(memory.vault)
        return _rewrite_files(memory, Judge(memory.vault))


def forget_purged(memory: Memory, purged: Collection[str]) -> list[str]:
    """The same for notes that are about to be erased, and in the journal's copies too. The caller holds the lock."""
    vault = memory.vault
    judge = Judge(vault, purged)
    reports.erase_withheld(vault, purged)
    with speaking(vault.language):
        for path in filter(layout.is_dream, journal.paths(vault)):
            journal.rewrite(vault, path, partial(_forgetting, judge))
        return _rewrite_files(memory, judge)


def _rewrite_files(memory: Memory, judge: Judge) -> list[str]:
    """This is no journalled change, since the journal would then keep the text. Conflict copies are rewritten too."""
    vault = memory.vault
    rewritten = []
    for path in sorted(glob.glob("dreams/**/*.md", root_dir=vault.root, recursive=True)):
        file = vault.file(path)
        if os.path.realpath(file) != file or not os.access(file, os.R_OK) or not os.path.isfile(file):
            continue
        data = files.read_bytes(file) or b""
        kept = _forgetting(judge, data)
        if kept != data and files.read_bytes(file) == data:
            files.replace(file, kept)
            rewritten.append(path)
    refresh.update(vault, memory.db, rewritten)
    return rewritten


def _forgetting(judge: Judge, data: bytes) -> bytes:
    try:
        original = text = decode(data)[0]
    except SensesError:
        return data
    for proposal, dreamt in _proposals_last_first(text):
        if not judge.may_show(proposal, dreamt):
            text = dream_note.emptied(text, proposal, tr(WITHHELD))
        elif proposal.plan and not (judge.may_quote(proposal, dreamt) and judge.is_up_to_date(proposal, text, dreamt)):
            text = dream_note.without_preview(text, proposal)
    if text == original:
        return data
    with suppress(SensesError):  # Damaged frontmatter keeps its old count.
        text = dream_note.recounted(text)
    return text.encode()
