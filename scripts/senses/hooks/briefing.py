"""Loading what a conversation is told when it starts. Only this project's notes and notes of no project are taken."""

import os
import sqlite3
from collections.abc import Sequence
from typing import NamedTuple

from senses.errors import SensesError
from senses.hooks import client_rules
from senses.hooks.call import Call
from senses.index import gate, no_wait, queries, stamps
from senses.index.queries import Entry
from senses.index.scope import Scope
from senses.notes import frontmatter, okf
from senses.notes.gist import substance
from senses.notes.text import MAX_NOTE_BYTES, decode, unix_newlines
from senses.recall import opening
from senses.recall.cues import Recall
from senses.recall.opening import Listed
from senses.vault import errorlog, external, layout, projects
from senses.vault.git_files import branch_of, top_of

# However large the budget, and however short the titles and lines, no more notes than this could fit.
_SHORT_TITLE = 25
_SHORT_LINE = 100
_MOST_ROUNDS = 3  # Of reading changed notes again, which may bring others in their place.


class Instructions(NamedTuple):
    path: str
    text: str


class Catalog(NamedTuple):
    notes: Sequence[Listed] = ()
    labels: dict[str, list[str]] = {}  # noqa: RUF012 - Of the first notes, which may get a full line.
    folders: dict[str, int] = {}  # noqa: RUF012
    steps: Sequence[Entry] = ()  # This project's records with an open step.
    records: tuple[str, int] | None = None  # The folder of this project's decision records, and their number.
    not_offered: int = 0  # How many of the person's own notes are not volunteered here.


def instructions(call: Call, since: float) -> list[Instructions]:
    """In order of precedence: the project's private ones, the user's, the team's."""
    paths = [layout.INSTRUCTIONS]
    if call.project:
        ours = [call.project, *(projects.named(call.vault, key) for key in call.project.upstream[:1])]
        paths[:0] = dict.fromkeys(f"{projects.folder_of(call.vault, each)}/{layout.INSTRUCTIONS}" for each in ours)
        shared = os.path.join(call.project.root, projects.BUNDLE, layout.INSTRUCTIONS)
        paths += [shared] if external.is_shared(call.vault, shared) else []
    return [Instructions(path, text) for path in paths if (text := substance(body(call, path, since)))]


def body(call: Call, path: str, since: float = 0) -> str:
    """A note's body if it has changed since then, found without a YAML parser. One bad note costs only itself."""
    file = call.vault.file(path)
    try:
        status = os.lstat(file)
        is_plain = os.path.isfile(file) and (layout.is_external(path) or call.vault.path_of(path) == path)
        if not is_plain or status.st_mtime <= since or not gate.is_visible(call.vault, path):
            return ""
        if status.st_size > MAX_NOTE_BYTES:
            raise SensesError("The file is too large.")
        with open(file, "rb") as handle:
            text = unix_newlines(decode(handle.read())[0])
    except (FileNotFoundError, NotADirectoryError):
        return ""
    except (OSError, SensesError) as error:
        errorlog.log("start hook", SensesError(f"{path} was left out. {error}"))
        return ""
    return frontmatter.split(text)[1]


def catalog(call: Call, db: sqlite3.Connection, since: float, budget: int) -> Catalog:
    """The notes that have changed since then, the most needed first."""
    chosen, steps = _as_on_disk(call, db, since, budget // _SHORT_TITLE + 1)
    notes = [each for each in chosen if not client_rules.is_always_loaded(call, each.note)]
    pinned = [each.note for each in notes if okf.flag_of(each.note.meta, "pinned")]
    first = [*pinned, *(each.note for each in notes)][: budget // _SHORT_LINE + len(pinned) + 1]
    return Catalog(
        notes,
        no_wait.labels(call.vault, call.project, first),
        _folders(call, db),
        steps,
        records=None if since else _decision_records(call, db),
        not_offered=queries.last_count(db, gate.not_offered(call.vault)) if call.project and not since else 0,
    )


def _as_on_disk(call: Call, db: sqlite3.Connection, since: float, most: int) -> tuple[list[Listed], list[Entry]]:
    """The notes and the open steps to give. The index may be behind, so each file is looked at."""
    branch = branch_of(call.project.root) if call.project else ""
    read_again: set[str] = set()
    for _ in range(_MOST_ROUNDS):
        notes = opening.choose(Recall(call.vault, db, call.project), most, since)
        records = opening.open_steps(call.vault, db, call.project_keys or ("",), branch)
        steps = [record for record in records if record.mtime > since]
        paths = {each.path for each in (*(listed.note for listed in notes), *steps)}
        outdated = stamps.outdated(call.vault, db, paths - read_again)
        if not outdated or not no_wait.update(call.vault, db, outdated):
            break
        read_again |= outdated
    notes = [each for each in notes if each.note.path not in outdated]
    return notes, [record for record in steps if record.path not in outdated]


def _decision_records(call: Call, db: sqlite3.Connection) -> tuple[str, int] | None:
    """The fullest folder stands for them all. The ledger is asked about one of its files, rather than hundreds."""
    by_folder: dict[str, list[str]] = {}
    for path in queries.decision_records(db, call.project_keys):
        by_folder.setdefault(os.path.dirname(path), []).append(path)
    for folder, paths in sorted(by_folder.items(), key=lambda pair: -len(pair[1])):
        if gate.is_visible(call.vault, paths[0]):
            return os.path.relpath(folder, top_of(folder) or folder), len(paths)
    return None


def _folders(call: Call, db: sqlite3.Connection) -> dict[str, int]:
    offered = gate.offered(call.vault, call.project, Scope())
    counts = queries.folder_counts(call.vault, db, [*call.project_keys, ""], offered)
    folders = {folder: count for folder, count in counts.items() if folder not in layout.BOOKKEEPING_FOLDERS}
    folders = {folder: count for folder, count in folders.items() if not (folder and call.vault.aside_as(f"{folder}/"))}
    if queries.entry(call.vault, db, layout.INSTRUCTIONS):
        folders[""] = folders.get("", 1) - 1
    return folders
