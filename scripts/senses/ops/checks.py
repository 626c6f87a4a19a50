"""The checks on every change before it is committed: no secrets, no forbidden paths, and limits for scheduled jobs."""

import os
from collections.abc import Sequence

from senses.errors import SensesError
from senses.notes.names import fold
from senses.notes.secrets import MASK_START, find_secrets
from senses.notes.text import decode, loses_embedded_file, one_line
from senses.vault import external, files, journal, layout
from senses.vault.journal import Change, Edit
from senses.vault.vault import Vault

MAX_REASON = 500
SETTLING_MINUTES = 5  # A scheduled job leaves a note alone for this long after someone else has edited it.


def refuse_secrets(text: str, what: str, known: frozenset[str] = frozenset()) -> None:
    """Refuse text that holds a secret other than the `known` ones, naming the line and never the value."""
    for secret in find_secrets(text):
        if text[secret.start : secret.end] not in known:
            raise SensesError(
                f"Line {secret.line} of {what} looks like a secret ({secret.kind}). Nothing was written. "
                "Leave the value out and say where it is kept instead."
            )


def secrets_in(*texts: str) -> frozenset[str]:
    return frozenset(text[secret.start : secret.end] for text in texts for secret in find_secrets(text))


def checked_reason(reason: str) -> str:
    refuse_secrets(reason, "the reason")
    return one_line(reason, MAX_REASON)


def check_edits(vault: Vault, change: Change, edits: Sequence[Edit]) -> None:
    texts_before = [_text(edit.before) for edit in edits]
    # A secret that the person typed in must not block moving the note, or editing the secret out.
    known = secrets_in(*texts_before)
    # But it goes no further: a shared bundle may keep only those that it has.
    shared = secrets_in(*(_text(edit.before) for edit in edits if layout.is_external(edit.path)))
    for edit, before in zip(edits, texts_before, strict=True):
        if edit.before is None and not change.undoes:
            refuse_secrets(edit.path, "the file name")
        if not _may_change(vault, edit.path):
            raise SensesError(f"{edit.path} is outside what senses may change. Nothing was written.")
        if not change.undoes:
            after = _text(edit.after)
            refuse_secrets(after, edit.path, shared if layout.is_external(edit.path) else known)
            _refuse_losing_embedded_files(edit.path, before, after)
            _refuse_writing_a_mask(edit.path, before, after)
        if change.run:
            _check_unattended(vault, edit)


def _refuse_losing_embedded_files(path: str, before: str, after: str) -> None:
    if loses_embedded_file(before, after):
        raise SensesError(
            f"{path} embeds a file whose data `read` leaves out, and this would erase it. Nothing was written. "
            "Change the passages around it, with `old`."
        )


def _refuse_writing_a_mask(path: str, before: str, after: str) -> None:
    """Text that was read and is written back would put the mask in place of what the person typed."""
    if after.count(MASK_START) > before.count(MASK_START) and secrets_in(before) - secrets_in(after):
        raise SensesError(
            f"{path} holds a secret that `read` masks, and this would put the mask in its place. Nothing was "
            "written. Change the passages around it, with `old`; or leave the mask out, to remove the secret."
        )


def _may_change(vault: Vault, path: str) -> bool:
    if layout.is_external(path):
        return external.is_shared(vault, path)
    file = vault.file(path)
    return os.path.realpath(file) == file and not vault.is_hidden(path)


def _check_unattended(vault: Vault, edit: Edit) -> None:
    """The further limits on a scheduled job."""
    is_schema = fold(edit.path) == fold(vault.schema) or os.path.basename(edit.path) in layout.SCHEMA_NAMES
    if layout.is_instructions(edit.path) or is_schema:
        raise SensesError(f"A scheduled job cannot change {edit.path}. File a question for the person instead.")
    if edit.before is not None and (obstacle := obstacle_to_a_job(vault, edit.path, edit.before)):
        raise SensesError(obstacle)


def obstacle_to_a_job(vault: Vault, path: str, data: bytes) -> str:
    """Why a scheduled job must leave alone the note that now holds `data`. Empty if it need not."""
    if journal.without_secrets(data) != data:
        return f"{path} holds a secret, so a change to it could not be undone. Write a new page that links to it."
    is_recent = files.age(vault.file(path)) < SETTLING_MINUTES * 60
    if is_recent and not journal.left_by_a_job(vault, path, data):
        return f"Someone edited {path} in the last {SETTLING_MINUTES} minutes. Leave it for the next run."
    return ""


def _text(data: bytes | None) -> str:
    try:
        return decode(data or b"")[0]
    except SensesError:
        return ""  # An attachment.
