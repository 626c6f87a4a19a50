"""The files that senses keeps for itself on this machine, and reading and writing the small JSON ones.

Uninstalling goes by this table. What is not in it (the journal, events, read counts and runs) is history, and stays.
"""

import os
from typing import TYPE_CHECKING, Any, NamedTuple

from senses import __version__
from senses.errors import SensesError
from senses.store import files, places

if TYPE_CHECKING:
    from typing import Protocol

    class Vault(Protocol):
        """All that is needed of a vault here. The real class depends on this module, through the settings."""

        state: str


# How long a file lives.
DISPOSABLE = "disposable"  # `senses uninstall` removes it.
WITH_SETTINGS = "with settings"  # `senses uninstall --all` removes it.
HISTORY = "history"  # It always stays.

_FORMAT_1 = {"format": 1}
_THIS_VERSION = {"senses": __version__}


class StateFile(NamedTuple):
    name: str  # A `*` in it stands for a key, such as a conversation's.
    lifetime: str
    # Keys that are saved with the values to mark their format. A file with another envelope reads as empty,
    envelope: dict[str, Any] = {}  # noqa: RUF012
    irreplaceable: bool = False  # unless this is set, which makes it an error.
    saved_by_readers: bool = (
        False  # Reading works without it, so it is not saved in a folder that is read-only or full.
    )


# One of each for the machine.
PAUSED = StateFile("paused.json", DISPOSABLE, _FORMAT_1)
ERRORS = StateFile("errors.jsonl", DISPOSABLE)
PARSED_YAML = StateFile("*.yaml.json", DISPOSABLE, saved_by_readers=True)
PRIVATE_FOLDERS = StateFile("private-folders.json", WITH_SETTINGS, saved_by_readers=True)
CAME_AS_PLUGIN = StateFile("came-as-plugin.json", DISPOSABLE, _FORMAT_1)
OF_THE_MACHINE = (PAUSED, ERRORS, PARSED_YAML, PRIVATE_FOLDERS, CAME_AS_PLUGIN)

# One of each for every vault.
INDEX = StateFile("index.sqlite*", DISPOSABLE)
CATCH_UP_LOCK = StateFile("catch-up.lock", DISPOSABLE)
CONVERSATIONS = StateFile("conversations/*.json", DISPOSABLE, _FORMAT_1, saved_by_readers=True)
TOLD = StateFile("conversations/*.told.json", DISPOSABLE, _FORMAT_1, saved_by_readers=True)
TOOL_USES = StateFile("conversations/*.use.json", DISPOSABLE, _FORMAT_1, saved_by_readers=True)
HELD_COMMANDS = StateFile("held-commands", DISPOSABLE)  # hooks/hook.sh reads it by this name.
WIDE_COVERS = StateFile("wide-covers.json", DISPOSABLE, _FORMAT_1, saved_by_readers=True)
NOTICES = StateFile("notices.json", DISPOSABLE, _FORMAT_1)
INTRODUCED = StateFile("introduced.json", DISPOSABLE, _FORMAT_1, saved_by_readers=True)
ASKED = StateFile("asked.json", DISPOSABLE, _FORMAT_1, saved_by_readers=True)
ASKED_LOCK = StateFile("asked.lock", DISPOSABLE)
MOST_READ = StateFile("most-read.json", DISPOSABLE, saved_by_readers=True)
MOST_LINKED = StateFile("most-linked.json", DISPOSABLE, _FORMAT_1, saved_by_readers=True)
FOLDER_OWNERS = StateFile("folder-owners.json", DISPOSABLE, _FORMAT_1, saved_by_readers=True)
LAST_SCAN = StateFile("scan.json", DISPOSABLE, _THIS_VERSION, saved_by_readers=True)
SCAN_HASHES = StateFile("scan-hashes.json", DISPOSABLE, _THIS_VERSION, saved_by_readers=True)
LAST_INBOX_SCAN = StateFile("inbox-scan.json", DISPOSABLE, _THIS_VERSION, saved_by_readers=True)
INBOX_HASHES = StateFile("inbox-hashes.json", DISPOSABLE, _THIS_VERSION, saved_by_readers=True)
BACKLOG = StateFile("backlog.json", DISPOSABLE, _FORMAT_1, saved_by_readers=True)
EXTERNAL_MARKS = StateFile("ingested.json", HISTORY, _FORMAT_1, irreplaceable=True)
CHECKOUTS = StateFile("checkouts.json", HISTORY, _FORMAT_1)
PLAIN_FOLDERS = StateFile("plain-folders.json", HISTORY, _FORMAT_1)
TRIES = StateFile("tries.json", HISTORY, _FORMAT_1)
REVIEWED = StateFile("reviewed.json", HISTORY, _FORMAT_1)
BLINDSPOTS = StateFile("blindspots.json", HISTORY, _FORMAT_1)
CONFLICTS = StateFile("conflicts.json", DISPOSABLE, _FORMAT_1)
DESCRIBED = StateFile("described/*.json", HISTORY, _FORMAT_1, saved_by_readers=True)
PAGE_LINES = StateFile("pages/*.json", DISPOSABLE, _FORMAT_1)
EXCLUDED = StateFile("excluded.json", HISTORY, _FORMAT_1, saved_by_readers=True)
OF_A_VAULT = (
    EXCLUDED,
    INDEX,
    CATCH_UP_LOCK,
    CONVERSATIONS,
    TOLD,
    TOOL_USES,
    HELD_COMMANDS,
    WIDE_COVERS,
    NOTICES,
    INTRODUCED,
    ASKED,
    ASKED_LOCK,
    MOST_READ,
    MOST_LINKED,
    FOLDER_OWNERS,
    LAST_SCAN,
    SCAN_HASHES,
    LAST_INBOX_SCAN,
    INBOX_HASHES,
    BACKLOG,
    EXTERNAL_MARKS,
    CHECKOUTS,
    PLAIN_FOLDERS,
    TRIES,
    REVIEWED,
    BLINDSPOTS,
    CONFLICTS,
    DESCRIBED,
    PAGE_LINES,
)


def path(file: StateFile, vault: "Vault | None" = None, key: str = "") -> str:
    folder = vault.state if vault else places.state_home()
    return os.path.join(folder, file.name.replace("*", key))


def load(file: StateFile, vault: "Vault | None" = None, key: str = "") -> dict[str, Any]:
    """The saved values: none if the file is missing, damaged or of another format."""
    stored = files.read_json(path(file, vault, key))
    if not stored:
        return {}
    envelope = {name: stored.pop(name, None) for name in file.envelope}
    if envelope == file.envelope:
        return stored
    if file.irreplaceable:
        raise SensesError(f"{path(file, vault, key)} was written by a newer senses. Upgrade senses.")
    return {}


def save(file: StateFile, values: dict[str, Any], vault: "Vault | None" = None, key: str = "") -> None:
    place = path(file, vault, key)
    if file.saved_by_readers and places.is_read_only(os.path.dirname(place)):
        return
    places.private_dir(os.path.dirname(place))
    files.write_json(place, {**file.envelope, **values})


def remove(file: StateFile, vault: "Vault | None" = None) -> None:
    files.remove(path(file, vault))
