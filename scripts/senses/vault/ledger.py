"""Applying the ledger, the user's list of folders outside the vault: which files may be read, and if not, why."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from senses.errors import SensesError
from senses.notes.names import fold
from senses.vault import patterns, places, state
from senses.vault.patterns import Rules, selected

# Matched against one folded name at a time, which is many times quicker than gitignore patterns.
DEPENDENCY_FOLDERS = frozenset(
    {"node_modules", "bower_components", "vendor", "venv", "site-packages", "__pycache__", "pods", "third_party"}
)
# Part of a name that suggests credentials. The lookaheads spare "secretary", "tokenizer" and ".environment".
_CREDENTIAL_NAME = (
    r"secret(?!ar)|credential|passw(?:or)?d|passphrase|(?:api|access|private|ssh)[-_ ]?key|id_(?:rsa|ed25519|ecdsa)"
    r"|(?:recovery|backup)[-_ ]?code|token(?!i[sz])|\.env(?![a-z])|パスワード|認証情報|秘密鍵|暗証番号|トークン|機密"
)

_CONTROL_OR_SURROGATE = "[\x00-\x1f\ud800-\udfff]"

LOST_PRIVATE = (
    "{} is listed as private but does not exist, so the folder around it is not read. "
    "If it was renamed, list the new name as private; then run `senses ledger remove` on the old one."
)

Entry = os.DirEntry[str]


class Folder(NamedTuple):
    path: str  # Real and absolute.
    category: str
    private: bool
    include: Rules
    exclude: Rules  # The ledger's own patterns, then this folder's.
    # For each listed folder around this one: the path from there to here, and its `exclude` rules.
    inherited: Sequence[tuple[str, Rules]] = ()


class Ledger(NamedTuple):
    folders: Sequence[Folder] = ()
    extensions: tuple[str, ...] = ()
    problem: str = ""  # An invalid ledger keeps only the private folders of the last valid one.
    exclude: Rules = ()  # The patterns that every folder gets.


class Verdict(NamedTuple):
    layer: str  # What refuses the file; empty if it is read.
    reason: str


def load() -> Ledger:
    """The ledger, valid or not. One that has a `problem` allows nothing."""
    path = places.ledger_file()
    try:
        stat = os.stat(path)
    except FileNotFoundError:
        return Ledger()
    except OSError as error:
        return Ledger(problem=f"{path} cannot be read: {error.strerror}.")
    return _load(path, (stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns))


def valid() -> Ledger:
    ledger = load()
    if ledger.problem:
        raise SensesError(ledger.problem)
    return ledger


@lru_cache(maxsize=1)
def _load(path: str, _stamp: tuple[int, ...]) -> Ledger:
    parsed = state.cached_parse(path, _parse)
    folders = [Folder(places.absolute(written), *rest) for written, *rest in parsed["folders"]]
    folders = [folder._replace(inherited=_inherited(folder, folders)) for folder in folders]
    return Ledger(folders, tuple(parsed["extensions"]), parsed.get("problem", ""), parsed.get("exclude", ()))


def _inherited(folder: Folder, folders: Sequence[Folder]) -> list[tuple[str, Rules]]:
    """For each listed folder around this one: the path from there to here, and its `exclude` rules that still apply."""
    inherited: list[tuple[str, Rules]] = []
    for outer in folders:
        if outer is folder or outer.private or not places.is_inside(folder.path, outer.path):
            continue
        way = (folder.path + "/")[len(outer.path) :].lstrip("/")
        rules = []
        for rule in outer.exclude:
            _, excludes = rule
            # Listing a folder overrides a pattern that excludes that very folder.
            is_overridden = way and excludes and patterns.matches([rule], way)
            if not is_overridden:
                rules.append(rule)
        if rules:
            inherited.append((way, rules))
    return inherited


def _parse() -> dict[str, Any]:
    from senses.vault import ledger_file

    try:
        parsed = ledger_file.parse(ledger_file.read()[0])
    except SensesError as error:
        last_valid = state.load(state.PRIVATE_FOLDERS)
        return {"folders": last_valid.get("folders", []), "extensions": [], "problem": str(error)}
    state.save(state.PRIVATE_FOLDERS, {"folders": [entry for entry in parsed["folders"] if Folder(*entry).private]})
    return parsed


def private_folder(ledger: Ledger, path: str) -> Folder | None:
    """The private folder around a path, if any. Letter case is ignored, as some file systems ignore it."""
    for folder in ledger.folders:
        if folder.private and places.is_inside(fold(path), fold(folder.path)):
            return folder
    return None


def lost_private(ledger: Ledger, folder: Folder) -> str:
    """The path of a private folder that is listed inside this one but does not exist. Empty if there is none.

    It may have been renamed or misspelt, and its entry would then protect nothing.
    """
    if folder.private:
        return ""
    for inner in ledger.folders:
        if inner.private and places.is_inside(inner.path, folder.path) and not os.path.exists(inner.path):
            return inner.path
    return ""


def folder_for(ledger: Ledger, path: str) -> Folder | None:
    """The innermost listed folder around a real path, whose patterns are the ones that apply."""
    around = [folder for folder in ledger.folders if places.is_inside(path, folder.path)]
    return max(around, key=lambda folder: len(folder.path), default=None)


def judge(ledger: Ledger, path: str) -> Verdict:
    """Whether the file at a real path may be read. Only its name is looked at."""
    if ledger.problem:
        return Verdict("ledger", ledger.problem)
    if private := private_folder(ledger, path):
        return Verdict("category", f"it is in a folder of the category {private.category!r}, which is never read")
    folder = folder_for(ledger, path)
    if folder is None or folder.path == path:
        return Verdict("ledger", "it is in no folder that the ledger lists")
    relative = path[len(folder.path) :].lstrip("/")
    parts = relative.split("/")
    parents = ["/".join(parts[:depth]) + "/" for depth in range(1, len(parts))]
    for step in (*parents, relative):
        if reason := _exclusion(folder, step):
            return Verdict("path", f"{step} {reason}")
    if not path.lower().endswith(ledger.extensions):
        return Verdict("extension", f"only these extensions are read: {', '.join(ledger.extensions)}")
    return Verdict("", f"it is in {places.shortened(folder.path)}, of the category {folder.category!r}")


def is_withheld(ledger: Ledger, root: str, relative: str) -> bool:
    """Whether a file is kept out on purpose, so that senses must not propose to let it in. A dot-path is not."""
    path = f"{root}/{relative}"
    folded = fold(relative)
    folders, _, name = folded.rpartition("/")
    if private_folder(ledger, path) or not is_nameable(relative) or _suggests_credentials(folders):
        return True
    if _suggests_credentials(name) and not _is_decision_record(path):
        return True
    if not DEPENDENCY_FOLDERS.isdisjoint(folded.split("/")[:-1]) or patterns.matches(ledger.exclude, relative):
        return True
    for folder in ledger.folders:
        if places.is_inside(path, folder.path):
            has_own_entry = len(folder.path) > len(root)
            if has_own_entry or patterns.matches(folder.exclude, path[len(folder.path) :].lstrip("/")):
                return True
    return False


def walk(
    ledger: Ledger, folder: Folder, vault_root: str, on_error: Callable[[OSError], None]
) -> Iterator[tuple[str, os.stat_result]]:
    """The files that `judge` allows on behalf of one folder. No symlink is followed, so none can loop or lead out."""
    if private_folder(ledger, folder.path) or places.is_inside(folder.path, vault_root):
        return
    if lost_private(ledger, folder):
        return
    top = folder.path.rstrip("/") + "/"
    not_ours = {vault_root, *(other.path for other in ledger.folders)}
    lists_a_file = any(os.path.isfile(other.path) for other in ledger.folders)
    waiting = [""]
    while waiting:
        prefix = waiting.pop()
        try:
            entries = list(os.scandir(top + prefix))
        except OSError as error:
            on_error(error)
            continue
        found = []
        for entry in entries:
            if entry.is_file(follow_symlinks=False):
                if entry.name.lower().endswith(ledger.extensions):
                    found.append(entry)
            elif entry.is_dir(follow_symlinks=False) and entry.path not in not_ours:
                inner = f"{prefix}{entry.name}/"
                if not (_exclusion(folder, inner) or private_folder(ledger, entry.path)):
                    waiting.append(inner)
        yield from _statuses(_allowed(ledger, folder, prefix, found, lists_a_file), on_error)


def is_nameable(path: str) -> bool:
    """A name in a legacy encoding cannot be stored, and one with control characters cannot be shown."""
    return path.isprintable() or not re.search(_CONTROL_OR_SURROGATE, path)


def _allowed(ledger: Ledger, folder: Folder, prefix: str, found: list[Entry], one_by_one: bool) -> list[Entry]:
    """Of one folder's files, those that `judge` allows.

    Judging each is slow, so the names are first checked as one string, and most folders need no more than that.
    """
    names = "/" + "/".join([entry.name for entry in found])
    if one_by_one or folder.inherited or "/." in names or not is_nameable(names):
        return [entry for entry in found if not judge(ledger, entry.path).layer]
    if _suggests_credentials(fold(names)):
        doubtful = (entry for entry in found if _suggests_credentials(fold(entry.name)))
        refused = {entry for entry in doubtful if judge(ledger, entry.path).layer}
        found = [entry for entry in found if entry not in refused]
    if not (folder.include or folder.exclude):
        return found
    paths = {entry: fold(prefix + entry.name) for entry in found}
    wanted = selected(folder.include, paths.values()) if folder.include else set(paths.values())
    wanted -= selected(folder.exclude, wanted)
    return [entry for entry, path in paths.items() if path in wanted]


def _statuses(entries: list[Entry], on_error: Callable[[OSError], None]) -> list[tuple[str, os.stat_result]]:
    statuses = []
    for entry in entries:
        try:
            statuses.append((entry.path, entry.stat(follow_symlinks=False)))
        except OSError as error:
            on_error(error)
    return statuses


def _suggests_credentials(folded: str) -> bool:
    return re.search(_CREDENTIAL_NAME, folded) is not None


def _is_decision_record(path: str) -> bool:
    """A numbered record's name gives its subject, which is often how tokens or passwords are handled."""
    from senses.notes.decision_record import is_record_path

    return is_record_path(path)


def _exclusion(folder: Folder, relative: str) -> str:
    """Why the last step of a path is left out, if it is. A folder's path ends with a slash."""
    name = fold(relative.rstrip("/").rpartition("/")[2])
    is_folder = relative.endswith("/")
    if not is_nameable(name):
        return "has a name with control characters, or one that is not UTF-8"
    if patterns.matches(folder.exclude, relative):
        return "matches an `exclude` pattern"
    is_inherited = any(patterns.matches(rules, way + relative) for way, rules in folder.inherited)
    if is_inherited and not _is_taken_back(folder, relative):
        return "matches an `exclude` pattern of a folder around it"
    if folder.include and not is_folder and not patterns.matches(folder.include, relative):
        return "matches no `include` pattern"
    reason = ""
    if name.startswith("."):
        reason = "is hidden: its name starts with a dot"
    elif is_folder and name in DEPENDENCY_FOLDERS:
        reason = "is a folder of dependencies"
    elif _suggests_credentials(name) and not _is_decision_record(f"{folder.path}/{relative}"):
        reason = "has a name that suggests credentials"
    if reason and _is_taken_back(folder, relative):
        return ""
    return reason


def _is_taken_back(folder: Folder, relative: str) -> bool:
    """Whether a `!pattern` of the folder lifts a built-in or inherited exclusion, as it would an earlier pattern."""
    exclude_everything = ("", True)
    return not patterns.matches([exclude_everything, *folder.exclude], relative)
