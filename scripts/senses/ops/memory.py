"""`Memory`, which every operation takes: an open vault, its index and the caller. Also what operations hand back."""

import functools
import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass, field, fields, is_dataclass
from typing import Any, Concatenate, NamedTuple, ParamSpec, TypeVar, cast

from senses.errors import Busy, SensesError
from senses.index import database, gate
from senses.index import refresh as indexing
from senses.index.refresh import Progress, Refreshed
from senses.language import speaking
from senses.ops import confinement
from senses.ops.draft import Draft
from senses.vault import callers, events, lock, projects
from senses.vault.journal import new_change
from senses.vault.vault import Vault, open_vault

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_BRIEF_WAIT_SECONDS = 1.0  # Long enough for another process to store one batch.


class Caller(NamedTuple):
    actor: str  # As OKF names actors: `human:id`, `producer/version` or `process:id`.
    folder: str  # The working folder, which decides the project.
    session: str = ""
    run: str = ""  # The id of a scheduled job's run, if this is one.
    confined_to: projects.Project | None = None  # The project that the run may not leave. See `confinement.py`.
    # The instructions that the person has agreed to have changed. None if the caller is the person, or if their
    # client has asked them already.
    consented: tuple[str, ...] | None = None

    @property
    def is_person(self) -> bool:
        return self.actor.startswith("human:")

    def needs_consent(self, path: str) -> bool:
        """A job has nobody to ask, and its own limits refuse it."""
        return self.consented is not None and path not in self.consented and not self.run


class Memory:
    def __init__(self, vault: Vault, db: sqlite3.Connection, caller: Caller, *, watched: bool = False) -> None:
        self.vault = vault
        self.db = db
        self.caller = caller
        self.changed = False  # Whether any note was changed through this object.
        self._current = watched  # Whether the index was refreshed since opening, or a watcher keeps it fresh.
        self._in_refreshed = False  # Whether an operation marked `@refreshed` is running.
        self._draft: Draft | None = None

    @functools.cached_property
    def project(self) -> projects.Project | None:
        return projects.identify(self.vault, self.caller.folder)

    @contextmanager
    def seeing(self, vault: Vault) -> Iterator[None]:
        """Work for a while with another reach."""
        outer, self.vault = self.vault, vault
        try:
            yield
        finally:
            self.vault = outer

    def widened(self, all_projects: bool) -> AbstractContextManager[None]:
        """For a lookup whose caller may ask for the notes of every project."""
        return self.seeing(self.vault.whole() if all_projects and not self.caller.confined_to else self.vault)

    def may_open(self, path: str) -> bool:
        """An exact path opens any project's note, except in a run that is kept in one."""
        project = self.caller.confined_to
        return project is None or confinement.may_read(self.vault, self.db, project, path)

    @property
    def view(self) -> Draft:
        """The notes as they stand: inside a change, with its edits so far."""
        return self._draft or Draft(self.vault, self.db, new_change(self.caller.actor, "read"))

    def nearby(self, written: str) -> str:
        """Read a path as relative to the caller's folder, if it names a file there and nothing in the vault."""
        file = os.path.join(self.caller.folder, written)
        is_in_vault = os.path.lexists(self.vault.file(written))
        if not is_in_vault and os.path.isfile(file):
            return file
        return written

    def refresh(self, progress: Progress | None = None, *, wait: bool = True) -> Refreshed:
        """Bring the index up to date with the disk. Without `wait`, give up soon if another process holds it."""
        if not self._draft:
            lock.recover_if_idle(self.vault)
        self._current = True
        with nullcontext() if wait else self._short_busy_timeout():
            return indexing.refresh(self.vault, self.db, progress=progress)

    @contextmanager
    def _short_busy_timeout(self) -> Iterator[None]:
        if not database.is_built(self.db):
            yield  # There is nothing yet to make do with.
            return
        usual = database.set_wait(self.db, _BRIEF_WAIT_SECONDS)
        try:
            yield
        finally:
            database.set_wait(self.db, usual)

    def catch_up(self) -> None:
        """Refresh at most once, and not under a watcher, so that a run of writes does not list the vault for each."""
        if not self._current:
            self.refresh(wait=False)

    def require_every_link(self) -> None:
        """Call first in a change that repairs links: it finds them in the index, which must not be behind."""
        if not self.refresh().complete:
            raise Busy("Another process is still indexing the vault. Nothing was written; try again shortly.")

    @contextmanager
    def change(self, op: str, reason: str = "", *, dry_run: bool = False) -> Iterator[Draft]:
        """One locked, journalled, undoable change. A change opened inside another becomes part of it."""
        if self._draft:
            yield self._draft
            return
        # Imported late: they load the parsers, which would slow the start of `search`.
        from senses.ops import checks, sharing
        from senses.vault import transaction

        reason = checks.checked_reason(reason)
        with lock.locked(self.vault), speaking(self.vault.language):
            change = new_change(self.caller.actor, op, reason, self.caller.run)
            draft = Draft(self.vault, self.db, change)
            self._draft = draft
            try:
                yield draft
            finally:
                self._draft = None
            edits = draft.edits()
            checks.check_edits(self.vault, draft.change, edits)
            if self.caller.confined_to and op != "ingested":  # That only follows a moved source, wherever it is cited.
                confinement.check_edits(self.vault, self.db, self.caller.confined_to, edits)
            if not draft.change.undoes:
                sharing.refuse_new_references(self.vault, edits, draft.named)
            if edits and not dry_run:
                transaction.commit(self.vault, draft.change, edits)
                self._committed(op, [edit.path for edit in edits])
                for step in draft.after_commit:
                    step()

    def _committed(self, op: str, paths: list[str]) -> None:
        self.changed = True
        # The change stands whatever happens here, and the next refresh mends the index.
        with suppress(sqlite3.Error, OSError, SensesError), self._short_busy_timeout():
            indexing.update(self.vault, self.db, paths)
        with suppress(OSError):
            project = self.project.id if self.project else ""
            caller = self.caller
            events.log(self.vault, "write", session=caller.session, project=project, run=caller.run, op=op, paths=paths)


def refreshed(
    operation: Callable[Concatenate[Memory, Arguments], Result],
) -> Callable[Concatenate[Memory, Arguments], Result]:
    """Mark an operation that answers from the index, which is refreshed first. Those that it calls share that refresh.

    Its `progress` keyword, if given, also reports the indexing.
    """

    @functools.wraps(operation)
    def run(memory: Memory, /, *arguments: Arguments.args, **options: Arguments.kwargs) -> Result:
        is_nested = memory._in_refreshed
        if not is_nested:
            memory.refresh(cast(Progress | None, options.get("progress")), wait=False)
        memory._in_refreshed = True
        try:
            return operation(memory, *arguments, **options)
        finally:
            memory._in_refreshed = is_nested

    return run


def whole_vault(
    operation: Callable[Concatenate[Memory, Arguments], Result],
) -> Callable[Concatenate[Memory, Arguments], Result]:
    """Mark upkeep that must take in every project's notes, wherever it is started."""

    @functools.wraps(operation)
    def run(memory: Memory, /, *arguments: Arguments.args, **options: Arguments.kwargs) -> Result:
        with memory.seeing(memory.vault.whole()):
            return operation(memory, *arguments, **options)

    return run


def person(vault: Vault) -> str:
    """The vault's user, as an actor."""
    name = vault.settings.user or os.environ.get("USER") or os.environ.get("LOGNAME") or "owner"
    return "human:" + "-".join(name.removeprefix("human:").split())


@contextmanager
def open_memory(
    *,
    vault: Vault | None = None,
    actor: str = "",
    folder: str = "",
    run: str = "",
    watched: bool = False,
    tool_use: str = "",
    consented: tuple[str, ...] | None = None,
) -> Iterator[Memory]:
    """Open a vault and its index. What is not given comes from the settings and the environment.

    `tool_use` is the client's id for a call of the server. What a hook has said of that call comes first.
    """
    vault = vault or open_vault()
    default_actor = f"{callers.running()}/cli" if callers.running() else person(vault)
    caller = Caller(
        actor=actor or os.environ.get("SENSES_ACTOR") or default_actor,
        folder=folder or os.getcwd(),
        session=os.environ.get("CLAUDE_CODE_SESSION_ID", ""),
        run=run or os.environ.get("SENSES_RUN", ""),
        consented=() if consented is None and callers.unguarded() else consented,
    )
    if tool_use and (origin := callers.take(vault, tool_use)):
        caller = caller._replace(folder=origin.folder, session=origin.session)
        if origin.asked:
            caller = caller._replace(consented=None)
    if caller.run and confinement.VARIABLE in os.environ and not run:
        caller = caller._replace(confined_to=confinement.to(vault, os.environ[confinement.VARIABLE]))
    with database.opened(vault) as db:
        memory = Memory(vault, db, caller, watched=watched)
        if caller.confined_to:
            memory.vault = confinement.seen_in(vault, caller.confined_to)
        else:
            memory.vault = gate.seen_from(vault, memory.project)
        yield memory


@dataclass(frozen=True)
class Written:
    path: str
    version: str
    change: str | None  # None when the note already was as asked.
    changed: list[str] = field(default_factory=list)  # Every file that the change touched.
    similar: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)


def plain(value: Any) -> Any:
    """The value as JSON's own types."""
    if hasattr(value, "as_json"):
        return plain(value.as_json())
    if is_dataclass(value):
        return {each.name: plain(getattr(value, each.name)) for each in fields(value)}
    if hasattr(value, "_asdict"):
        return plain(value._asdict())
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return value
