"""Taking out of the dream notes on disk what they quote of notes that are hidden, gone or rewritten."""

import glob
import os
from collections.abc import Collection
from contextlib import suppress
from functools import partial

from senses.errors import SensesError
from senses.index import refresh
from senses.notes import dream_note, frontmatter, okf
from senses.notes.text import decode
from senses.ops.memory import Memory
from senses.ops.withholding import WITHHELD, Judge
from senses.vault import files, journal, layout, lock


def forget_hidden(memory: Memory) -> list[str]:
    """Rewrite the dreams that quote such a note, and name them."""
    with lock.locked(memory.vault):
        return _rewrite_files(memory, Judge(memory.vault))


def forget_purged(memory: Memory, purged: Collection[str]) -> list[str]:
    """The same for notes that are about to be erased, and in the journal's copies too. The caller holds the lock."""
    vault = memory.vault
    judge = Judge(vault, purged)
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
    meta = frontmatter.parse(text).meta
    if not dream_note.is_dream(meta, text):
        return data
    dreamt = okf.changed_at(meta) or 0
    for proposal in reversed(dream_note.proposals(text)):
        if not judge.may_show(proposal, dreamt):
            text = dream_note.emptied(text, proposal, WITHHELD)
        elif proposal.plan and not (judge.may_quote(proposal, dreamt) and judge.is_up_to_date(proposal, text, dreamt)):
            text = dream_note.without_preview(text, proposal)
    if text == original:
        return data
    with suppress(SensesError):  # Damaged frontmatter keeps its old count.
        text = dream_note.recounted(text)
    return text.encode()
