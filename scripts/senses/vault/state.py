"""Every file that senses keeps for itself on this machine: its name, how long it lives, and how it is locked and saved.

What can be worked out again from the notes belongs in the index instead. See `index.database.cached`.
"""

import fcntl
import os
import time
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, Protocol

from senses import __version__
from senses.errors import SensesError
from senses.vault import files, places

DISPOSABLE = "disposable"  # `senses uninstall` removes it.
WITH_SETTINGS = "with settings"  # `senses uninstall --all` removes it.
KEPT = "kept"  # History, and the locks that a running process may hold.

_POLL_SECONDS = 0.005


class Vault(Protocol):
    """All that is needed of a vault here. The real class depends on this module, through the settings."""

    state: str


class StateFile(NamedTuple):
    name: str  # A `*` in it stands for a key, such as a conversation's.
    lifetime: str
    of_machine: bool = False  # Otherwise each vault has its own.
    format: int | str = 1  # JSON of another format reads as empty,
    irreplaceable: bool = False  # unless this is set, which makes it an error.
    saved_by_readers: bool = False  # Reading works without it, so it is not saved where that cannot be done.
    formerly: tuple[str, ...] = ()  # Files of earlier releases, whose values the next save takes over.


DEVICE = StateFile("device", KEPT, of_machine=True)
PAUSED = StateFile("paused.json", DISPOSABLE, of_machine=True)
ERRORS = StateFile("errors.jsonl", DISPOSABLE, of_machine=True)
PRIVATE_FOLDERS = StateFile("private-folders.json", WITH_SETTINGS, of_machine=True, saved_by_readers=True)
CAME_AS_PLUGIN = StateFile("came-as-plugin.json", DISPOSABLE, of_machine=True)
CRON_INSTALLED = StateFile("cron-installed", KEPT, of_machine=True)  # It goes with the crontab's block.

# The index, and the caches that are read before it can be opened.
INDEX = StateFile("index.db*", DISPOSABLE)
HELD_COMMANDS = StateFile("held-commands", DISPOSABLE)  # hooks/hook.sh reads it by this name.
HELD_EDITS = StateFile("held-edits", DISPOSABLE)  # And this, with WITHOUT_RULES.
PARSED_YAML = StateFile("*.yaml.json", DISPOSABLE, of_machine=True, saved_by_readers=True)
FOLDER_OWNERS = StateFile("folder-owners.json", DISPOSABLE, saved_by_readers=True)
DRIFT = StateFile("drift.json", DISPOSABLE, format=__version__, saved_by_readers=True)
LAST_SCAN = StateFile("scan.json", DISPOSABLE, format=__version__, saved_by_readers=True)
SCAN_HASHES = StateFile("scan-hashes.json", DISPOSABLE, format=__version__, saved_by_readers=True)

# What has been said, and what is under way.
CONVERSATIONS = StateFile("conversations/*.json", DISPOSABLE, saved_by_readers=True)
TOLD = StateFile("conversations/*.told.json", DISPOSABLE, saved_by_readers=True)
HOLDS = StateFile("conversations/*.holds.json", DISPOSABLE, saved_by_readers=True)
PROMPTS = StateFile("conversations/*.prompts.json", DISPOSABLE, saved_by_readers=True)
TURN = StateFile("conversations/*.turn.json", DISPOSABLE, saved_by_readers=True)
STEPS = StateFile("conversations/*.steps", DISPOSABLE)
TRACKING = StateFile("conversations/*.changes", DISPOSABLE)  # A folder, which hooks/hook.sh knows by this name.
SNAPSHOTS = StateFile("conversations/*.changes/snapshots.json", DISPOSABLE, saved_by_readers=True)
LINES = StateFile("conversations/*.changes/lines.json", DISPOSABLE, saved_by_readers=True)
WITHOUT_RULES = StateFile("conversations/*.without-rules", DISPOSABLE)
TOOL_USES = StateFile("conversations/*.use.json", DISPOSABLE, saved_by_readers=True)
SAID = StateFile("said.json", DISPOSABLE, saved_by_readers=True, formerly=("asked.json", "introduced.json"))
NOTICES = StateFile("notices.json", DISPOSABLE)
CONFLICTS = StateFile("conflicts.json", DISPOSABLE)
PAGE_LINES = StateFile("pages/*.json", DISPOSABLE)
SOURCE_READINGS = StateFile("source-readings.jsonl", DISPOSABLE)
JOB_FOLDER = StateFile("job", DISPOSABLE)

# History.
JOURNAL = StateFile("journal.db", KEPT)
EVENTS = StateFile("events", KEPT)
RUNS = StateFile("runs", KEPT)
USAGE = StateFile("usage.jsonl", KEPT)
EXTERNAL_MARKS = StateFile("ingested.json", KEPT, irreplaceable=True)
MARK_HISTORY = StateFile("mark-history.jsonl", KEPT)
CHECKOUTS = StateFile("checkouts.json", KEPT)
PLAIN_FOLDERS = StateFile("plain-folders.json", KEPT)
JOBS = StateFile("jobs.json", KEPT, formerly=("tries.json", "reviewed.json", "blindspots.json"))
UNCHECKED = StateFile("unchecked.json", KEPT)
DESCRIBED = StateFile("described/*.json", KEPT, saved_by_readers=True)
EXCLUDED = StateFile("excluded.json", KEPT, saved_by_readers=True)

# Empty files: locks, and signs that say something by being there.
VAULT_LOCK = StateFile("lock", KEPT)
JOBS_LOCK = StateFile("jobs.lock", KEPT)
SYNC_LOCK = StateFile("sync.lock", KEPT)
WATCHER_LOCK = StateFile("watching.lock", KEPT)
CATCH_UP_LOCK = StateFile("catch-up.lock", DISPOSABLE)
SCANS_DUE = StateFile("scans-due/*", DISPOSABLE)  # hooks/hook.sh knows these by name.
WRITING = StateFile("writing", KEPT)
SYNCING = StateFile("syncing", KEPT)
WAS_FILLED = StateFile("filled", KEPT)

# What earlier releases left in a vault's state folder, and nothing reads any more.
_RETIRED = (
    "asked.lock",
    "backlog.json",
    "inbox-hashes.json",
    "inbox-scan.json",
    "index.sqlite*",
    "most-linked.json",
    "most-read.json",
    "wide-covers.json",
)


def path(file: StateFile, vault: Vault | None = None, key: str = "") -> str:
    folder = vault.state if vault else places.state_home()
    return os.path.join(folder, file.name.replace("*", key))


def load(file: StateFile, vault: Vault | None = None, key: str = "") -> dict[str, Any]:
    """The saved values: none if the file is missing, damaged or of another format."""
    values: dict[str, Any] = {}
    for place in (*_former_paths(file, vault), path(file, vault, key)):
        stored = files.read_json(place)
        if stored.pop("format", 1) == file.format:
            values.update(stored)
        elif file.irreplaceable:
            raise SensesError(f"{place} was written by a newer senses. Upgrade senses.")
    return values


def save(file: StateFile, values: dict[str, Any], vault: Vault | None = None, key: str = "") -> None:
    place = path(file, vault, key)
    if file.saved_by_readers and places.is_read_only(os.path.dirname(place)):
        return
    places.private_dir(os.path.dirname(place))
    # These folders are too large to list at every save. Each is tidied when it is pruned.
    is_crowded = file.name.startswith(("conversations/", "described/"))
    files.write_json(place, {"format": file.format, **values}, tidy=not is_crowded)
    for former in _former_paths(file, vault):
        files.remove(former)


def update(file: StateFile, values: dict[str, Any], vault: Vault | None = None) -> None:
    """Save these values, and keep the file's others."""
    save(file, {**load(file, vault), **values}, vault)


def keys(file: StateFile, vault: Vault) -> list[str]:
    """All that the `*` in its name stands for now."""
    import glob

    before, _, after = file.name.partition("*")
    return [name.removeprefix(before).removesuffix(after) for name in glob.glob(file.name, root_dir=vault.state)]


def remove(file: StateFile, vault: Vault | None = None, key: str = "") -> None:
    files.remove(path(file, vault, key))


def forget_notes(vault: Vault, paths: set[str]) -> None:
    """Take these notes out of what conversations have been told, are yet to be told and have been asked."""
    with Lock(places.private_dir(os.path.dirname(path(TOLD, vault)))):
        for file, names in ((TOLD, ("tellings", "waiting", "after_edits")), (HOLDS, ("holds",))):
            for key in keys(file, vault):
                stored = load(file, vault, key)
                kept = {name: [row for row in stored.get(name, ()) if row[0] not in paths] for name in names}
                if "projects" in stored:
                    kept["projects"] = stored["projects"]
                if kept != stored:
                    save(file, kept, vault, key)
    with Lock(vault.state):
        for name in ("asked", "passed"):
            by_note = load(SAID, vault).get(name, {})
            if paths & by_note.keys():
                update(SAID, {name: {note: each for note, each in by_note.items() if note not in paths}}, vault)
    notices = load(NOTICES, vault).get("notices", {})
    if paths & notices.keys():
        update(NOTICES, {"notices": {key: line for key, line in notices.items() if key not in paths}}, vault)


def remove_retired(vault: Vault) -> None:
    import glob

    for pattern in _RETIRED:
        for name in glob.glob(pattern, root_dir=vault.state):
            files.remove(os.path.join(vault.state, name))


def with_lifetime(lifetime: str) -> list[str]:
    """The paths of all that has this lifetime, of the machine and of every vault. Of `folder/file`, the folder's."""
    import glob

    patterns = [f"*/{name}" for name in _RETIRED] if lifetime == DISPOSABLE else []
    for file in globals().values():
        if isinstance(file, StateFile) and file.lifetime == lifetime:
            prefix = "" if file.of_machine else "*/"
            patterns += [prefix + name.partition("/")[0] for name in (file.name, *file.formerly)]
    home = places.state_home()
    found = {name for pattern in patterns for name in glob.glob(pattern, root_dir=home, include_hidden=True)}
    return [os.path.join(home, name) for name in sorted(found)]


def cached_parse(source: str, parse: Callable[[], dict[str, Any]], name: str = "") -> dict[str, Any]:
    """What `parse` makes of the file `source`, parsed again only when that file or senses has changed.

    The copy is JSON, so that hooks and quick commands never import a YAML parser.
    """
    name = name or os.path.basename(source).removesuffix(".yaml")
    found = cached_parses([source], lambda _: parse(), PARSED_YAML, key=name)
    return found[source] if found else parse()


def cached_parses(
    sources: Iterable[str],
    parse: Callable[[str], dict[str, Any]],
    file: StateFile,
    vault: Vault | None = None,
    key: str = "",
) -> dict[str, dict[str, Any]]:
    """The same for those of several files that exist, with their copies in one state file."""
    saved = load(file, vault, key)
    current = {}
    for source in sources:
        try:
            stat = os.stat(source)
        except OSError:
            continue
        stamp = [__version__, stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns]
        match saved.get(source):
            case [saved_stamp, dict()] if saved_stamp == stamp:
                current[source] = saved[source]
            case _:
                current[source] = [stamp, parse(source)]
    if current != saved:
        try:
            save(file, current, vault, key)
        except OSError:
            pass  # They are parsed again next time.
    return {source: value for source, (_, value) in current.items()}


def device_id() -> str:
    """A random id, which keeps this device's files in a synced vault apart from other devices' files."""
    place = path(DEVICE)
    if not os.path.exists(place):
        draft = f"{place}.{os.urandom(4).hex()}"
        files.write_new(draft, os.urandom(4).hex().encode(), durable=True)
        try:
            os.link(draft, place)
        except FileExistsError:
            pass  # Another process chose first.
        finally:
            files.remove(draft)
    return (files.read_bytes(place) or b"").decode().strip()


def _former_paths(file: StateFile, vault: Vault | None) -> list[str]:
    return [path(file._replace(name=name), vault) for name in file.formerly]


class Lock:
    """An exclusive lock on a file or a folder, which ends with its process. It is not re-entrant.

    Entering waits for so many `seconds`, or for ever, and gives whether the lock was had. It is not filelock's, which
    imports asyncio and so takes longer to load than a hook takes to run.
    """

    def __init__(self, place: str, seconds: float | None = None) -> None:
        self._place = place
        self._seconds = seconds
        self.is_handed_over = False  # To a child that inherited `descriptor`, and holds the lock until it ends.

    def __enter__(self) -> bool:
        flags = os.O_RDONLY if os.path.isdir(self._place) else os.O_RDWR | os.O_CREAT
        self.descriptor = os.open(self._place, flags, 0o600)
        try:
            return self._take()
        except BaseException:
            os.close(self.descriptor)
            raise

    def __exit__(self, *_: object) -> None:
        if not self.is_handed_over:
            fcntl.flock(self.descriptor, fcntl.LOCK_UN)  # Closing is not enough while a forked worker lives.
        os.close(self.descriptor)

    def _take(self) -> bool:
        if self._seconds is None:
            fcntl.flock(self.descriptor, fcntl.LOCK_EX)
            return True
        deadline = time.monotonic() + self._seconds
        while True:
            try:
                fcntl.flock(self.descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                return True
            except BlockingIOError:
                if time.monotonic() >= deadline:
                    return False
            time.sleep(_POLL_SECONDS)
