"""Whole-file reads and atomic replacement, for everything that is not a note.

Here too is what macOS does differently with files: it evicts them to iCloud, and guards some folders from programs.
"""

import errno
import json
import os
import sys
import time
import unicodedata
from collections.abc import Callable
from operator import attrgetter
from typing import Any

from senses.notes.names import fold
from senses.vault import places

IS_MAC = sys.platform == "darwin"
EVICTED = "evicted by iCloud; download it in the Finder"
_SF_DATALESS = 0x40000000  # From <sys/stat.h>. Python names it only from 3.13.
_GUARDED = (
    "~/Documents",
    "~/Desktop",
    "~/Downloads",
    "~/Library/Mobile Documents",
    "~/Library/CloudStorage",
    "/Volumes",
)

_ABANDONED_SECONDS = 60  # No live write holds a temporary file for this long.
# The change time is among them because editors and sync tools can put the modification time back.
# On macOS, the flags show when iCloud has brought a file back.
SIGNS_OF_CHANGE = attrgetter("st_mtime_ns", "st_ctime_ns", "st_size", *(["st_flags"] if IS_MAC else []))


def stamp(status: os.stat_result) -> int:
    """A number that changes when the file does."""
    return hash(SIGNS_OF_CHANGE(status))


def read_bytes(path: str) -> bytes | None:
    """The file's content, or None if there is no such file."""
    try:
        with open(path, "rb") as file:
            return file.read()
    except (FileNotFoundError, NotADirectoryError):
        return None


def age(path: str) -> float:
    """Seconds between now and the file's last change, either way, as a clock can be set back."""
    return abs(time.time() - os.path.getmtime(path))


def remove(path: str) -> None:
    try:
        os.unlink(path)
    except (FileNotFoundError, NotADirectoryError):
        pass


def replace(path: str, data: bytes, mode: int | None = None, *, tidy: bool = True) -> None:
    """Swap in new content at once, through a symlink if there is one, keeping the mode unless one is given."""
    path = os.path.realpath(path)
    folder = os.path.dirname(path)
    os.makedirs(folder, exist_ok=True)
    if mode is None and os.path.exists(path):
        mode = os.stat(path).st_mode & 0o777
    if tidy:
        remove_temporaries(folder)
    temporary = os.path.join(folder, f".senses-{os.urandom(6).hex()}.tmp")
    try:
        write_new(temporary, data, mode)
        os.replace(temporary, path)
    finally:
        remove(temporary)


def remove_temporaries(folder: str, seconds: float = _ABANDONED_SECONDS) -> None:
    """Remove what killed writes left in a folder more than so many `seconds` ago."""
    try:
        for name in os.listdir(folder):
            path = os.path.join(folder, name)
            if name.startswith(".senses-") and name.endswith(".tmp") and age(path) >= seconds:
                remove(path)
    except OSError:
        pass  # Another process came first, or the folder is not ours to tidy.


def write_new(path: str, data: bytes, mode: int | None = None, *, durable: bool = False) -> None:
    """Create a file that does not exist yet."""
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o666 if mode is None else mode)
    with open(descriptor, "wb") as file:
        if mode is not None:
            os.fchmod(file.fileno(), mode)  # The umask may have narrowed it.
        file.write(data)
        if durable:
            file.flush()
            sync(file.fileno())


def sync(descriptor: int) -> None:
    """Return once the data would survive a power cut. On macOS, `fsync` leaves it in the drive's cache."""
    import fcntl

    if full_sync := getattr(fcntl, "F_FULLFSYNC", None):
        try:
            fcntl.fcntl(descriptor, full_sync)
            return
        except OSError:
            pass  # Network shares and some other disks have only the ordinary kind.
    os.fsync(descriptor)


def read_json(path: str) -> dict[str, Any]:
    """A piece of disposable state: empty if it is missing or damaged."""
    try:
        value = json.loads(read_bytes(path) or b"{}")
    except ValueError:
        return {}
    return value if isinstance(value, dict) else {}


def write_json(path: str, value: dict[str, Any], *, tidy: bool = True) -> None:
    replace(path, json.dumps(value).encode(), 0o600, tidy=tidy)


def append_json(path: str, value: dict[str, Any]) -> None:
    """Add one line in one write, so that processes need no lock to share the file."""
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
    with open(descriptor, "wb", buffering=0) as file:
        file.write(json.dumps(value).encode() + b"\n")


def append_if_writable(path: str, value: dict[str, Any]) -> None:
    """Like `append_json`, for the traces that reading leaves. They are dropped where the folder is read-only."""
    if not places.is_read_only(os.path.dirname(path)):
        append_json(path, value)


def read_json_lines(path: str) -> list[dict[str, Any]]:
    """What `append_json` wrote, less any line that a crash cut short."""
    values = []
    for line in (read_bytes(path) or b"").splitlines():
        try:
            values.append(json.loads(line))
        except ValueError:
            continue
    return [value for value in values if isinstance(value, dict)]


def filter_json_lines(path: str, keep: Callable[[dict[str, Any]], bool]) -> None:
    values = read_json_lines(path)
    kept = [value for value in values if keep(value)]
    if len(kept) < len(values):
        replace(path, b"".join(json.dumps(value).encode() + b"\n" for value in kept))


def is_dataless(file: str) -> bool:
    """Whether only the file's name and times are on this disk. Reading it would wait for a download."""
    if not IS_MAC:
        return False
    try:
        return bool(getattr(os.lstat(file), "st_flags", 0) & _SF_DATALESS)
    except OSError:
        return False


def cause_of(error: OSError, file: str = "") -> str:
    """The system's words for an error, with the likely reason where macOS gives none. It has no full stop."""
    words = error.strerror or str(error)
    if not IS_MAC or error.errno != errno.EPERM:
        return words
    refused = file or str(error.filename or "")
    for folder in _GUARDED:
        if places.is_inside(refused.lower(), places.absolute(folder).lower()):
            return (
                f"{words}. macOS keeps programs out of {folder} until you allow it: in System Settings, under "
                "Privacy & Security, give Full Disk Access to your terminal, and for scheduled jobs to "
                f"/usr/sbin/cron or, under launchd, to {os.path.realpath(sys.executable)}"
            )
    return words


class Spelling:
    """The name by which a disk lists a file. macOS, exFAT and most network shares also answer to other spellings.

    Inode numbers cannot tell, as some of those disks give each spelling its own. So each folder is listed, at most
    once: keep an instance only for as long as no name changes.
    """

    def __init__(self) -> None:
        self._listings: dict[str, set[str]] = {}

    def of_name(self, file: str) -> str:
        """The file's own name as its folder lists it. Where there is no such file, the name as it was given."""
        folder, name = os.path.split(file)
        if not _has_other_spellings(folder, name):
            return name
        listed = self._listing(folder)
        if name in listed:
            return name
        # `fold` also joins names that every disk keeps apart, such as full-width letters, so it comes second.
        for key in (_caseless, fold):
            wanted = key(name)
            for other in listed:
                if key(other) == wanted:
                    return other
        return name

    def of_path(self, top: str, path: str) -> str:
        """A path from the folder `top`, with each of its steps as the disk lists it."""
        steps: list[str] = []
        for name in path.split("/"):
            steps.append(self.of_name(os.path.join(top, *steps, name)))
        return "/".join(steps)

    def is_other_case(self, file: str) -> bool:
        """Whether the file answers to this name, but is listed in another letter case."""
        return differ_in_case(self.of_name(file), os.path.basename(file))

    def _listing(self, folder: str) -> set[str]:
        if folder not in self._listings:
            try:
                self._listings[folder] = set(os.listdir(folder))
            except OSError:
                self._listings[folder] = set()
        return self._listings[folder]


def differ_in_case(one: str, other: str) -> bool:
    """Of two spellings of one name. Unicode form does not count, as some disks store only one."""
    return unicodedata.normalize("NFC", one) != unicodedata.normalize("NFC", other)


def is_taken(file: str) -> bool:
    """Whether a file has this name in any spelling. `lexists` alone can remember one that has just been removed."""
    folder, name = os.path.split(file)
    return os.path.lexists(file) and fold(name) in map(fold, os.listdir(folder))


def _has_other_spellings(folder: str, name: str) -> bool:
    """A quick test, which spares a disk that tells all names apart from ever being listed."""
    others = {name.swapcase()}
    if not name.isascii():
        others |= {unicodedata.normalize(form, name) for form in ("NFC", "NFD")}
    others.discard(name)
    is_other_found = any(os.path.lexists(os.path.join(folder, other)) for other in others)
    return is_other_found and os.path.lexists(os.path.join(folder, name))


def _caseless(name: str) -> str:
    return unicodedata.normalize("NFC", name.lower())
