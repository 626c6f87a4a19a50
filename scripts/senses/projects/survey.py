"""What a repository already knows: its decision records, documents and agent files. Only names are looked at."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from senses.errors import SensesError
from senses.notes import routes, rule_file
from senses.notes.decision_record import is_record_path
from senses.notes.secrets import find_secrets
from senses.vault import ledger, ledger_file, ledger_line, projects, renamed_covers
from senses.vault.git_files import top_of
from senses.vault.ledger import Ledger
from senses.vault.places import absolute, shortened

_DECISION_RECORDS = "decision records"
_SHARED_NOTES = "shared notes"
# Where each kind is usually kept, from the top of the repository. Letter case is ignored there.
_USUAL_PLACES = {
    "agent instructions": (
        "CLAUDE.md",
        "CLAUDE.local.md",
        "AGENTS.md",
        "GEMINI.md",
        ".claude/CLAUDE.md",
        ".github/copilot-instructions.md",
        ".cursorrules",
        ".clinerules",
        *(f"{folder}/" for folder in rule_file.FOLDERS),
    ),
    "another tool's memory": ("memory-bank/", ".serena/memories/", ".specify/memory/", ".claude/agent-memory/"),
    "documents": ("README.md", "CONTRIBUTING.md", "ARCHITECTURE.md", "DESIGN.md", "docs/", "doc/", "documentation/"),
}
_NESTED_AGENT_FILES = ("/CLAUDE.md", "/AGENTS.md")
# Prose that is worth telling of even when the ledger's `extensions` leave it out.
_OTHER_PROSE = (".md", ".mdc", ".rst", ".adoc", ".cursorrules", ".clinerules")
# A monorepo can have records and agent files in hundreds of places, and the line must stay fit to read.
_MOST_PLACES_OF_A_KIND = 12
# Queueing a few files costs little, and `--from-now` would also skip what a listed folder has waiting.
_FEW_FILES = 10
_GIT_SECONDS = 5


class Found(NamedTuple):
    kind: str
    path: str  # From the top of the repository. A folder's ends with a slash.
    files: int


class Survey(NamedTuple):
    found: list[Found]
    ledger_line: str  # Empty if there is nothing more to let in.
    left_out: list[str]  # Files in those places that the line does not let in.
    more_places: int  # Beyond the limit.


class Lost(NamedTuple):
    """An `include` of the ledger that has lost its files."""

    folder: str
    pattern: str
    ledger_line: str  # Lets them in where they now are. Empty if git does not know.


def survey(root: str, tracked: Sequence[str]) -> Survey:
    current = ledger.valid()
    if not current.extensions:  # There is no ledger file yet.
        current = current._replace(extensions=tuple(f".{name}" for name in ledger_file.EXTENSIONS))
    named = _named_places(current, root, tracked)
    places = _usual_places(root)
    more_places = 0
    for kind, paths in named.items():
        places = {**dict.fromkeys(paths[:_MOST_PLACES_OF_A_KIND], kind), **places}
        more_places += len(paths[_MOST_PLACES_OF_A_KIND:])

    found = []
    seen: set[str] = set()  # Records come before the docs/ around them, and a file counts once.
    unread: dict[str, list[str]] = {}
    for place, kind in places.items():
        files = [file for file in _prose_in(current, root, place) if file not in seen]
        seen.update(files)
        if files:
            found.append(Found(kind, place, len(files)))
            unread[place] = [file for file in files if ledger.judge(current, f"{root}/{file}").layer]
    line, left_out = _letting_in(current, root, unread)
    return Survey(found, line, left_out, more_places)


def lost_includes(current: Ledger) -> Iterator[Lost]:
    """Those for a folder that is gone, or a file that git has renamed. A bundle may just be on another branch."""
    for written, pattern in ledger_file.includes(ledger_file.read()[0]):
        folder, part = absolute(written), routes.fixed_part(pattern)
        if not part or part.endswith(projects.BUNDLE) or pattern[0] == "!" or ledger.private_folder(current, folder):
            continue
        place = f"{folder}/{part}"
        if os.path.isfile(place) or any(names for _, _, names in os.walk(place)):
            continue
        now = []
        with suppress(SensesError):  # The folder may be no repository.
            now = (
                renamed_covers.followed(folder, [pattern], _GIT_SECONDS).get(pattern, [])
                if top_of(folder) == folder
                else []
            )
        if now:
            parts = [routes.fixed_part(glob) for glob in now]
            parts = [f"{each}/" if os.path.isdir(f"{folder}/{each}") else each for each in parts]
            yield Lost(shortened(folder), pattern, ledger_line.for_parts(current, folder, parts, from_now=True))
        elif not routes.starts_anywhere(pattern) and pattern.lstrip("/") != part:
            yield Lost(shortened(folder), pattern, "")


def _usual_places(root: str) -> dict[str, str]:
    """The kind of each place that exists, tracked or not: other tools' folders are often ignored by git."""
    places = {}
    if os.path.isfile(f"{root}/{projects.BUNDLE}/index.md"):
        places[f"{projects.BUNDLE}/"] = _SHARED_NOTES
    spelling = {name.lower(): name for name in sorted(os.listdir(root))}
    for kind, paths in _USUAL_PLACES.items():
        for path in paths:
            first, slash, rest = path.partition("/")
            if first.lower() in spelling:
                places[spelling[first.lower()] + slash + rest] = kind
    return places


def _named_places(current: Ledger, root: str, tracked: Sequence[str]) -> dict[str, list[str]]:
    """The places that can be anywhere and are told by their names, the nearest to the top first."""
    readable = [file for file in tracked if file.lower().endswith(current.extensions)]
    records = [file for file in readable if is_record_path(file)]
    agent_files = {file for file in readable if file.endswith(_NESTED_AGENT_FILES)}
    agent_files.update(rule_file.folder_of(file) for file in readable if "/." in file and rule_file.folder_of(file))
    files_in = Counter(map(os.path.dirname, readable))
    records_in = Counter(map(os.path.dirname, records))
    record_places = set()
    for file in records:
        folder = os.path.dirname(file)
        is_their_folder = folder and 2 * records_in[folder] >= files_in[folder]
        record_places.add(f"{folder}/" if is_their_folder else file)

    def offered(paths: Iterable[str]) -> list[str]:
        own = [path for path in paths if _may_be_named(current, root, path)]
        return sorted(own, key=lambda path: (path.count("/"), path))

    return {"agent instructions": offered(agent_files), _DECISION_RECORDS: offered(record_places)}


def _may_be_named(current: Ledger, root: str, path: str) -> bool:
    if ledger.private_folder(current, f"{root}/{path}") or not ledger.is_nameable(path):
        return False
    return ledger.DEPENDENCY_FOLDERS.isdisjoint(path.lower().split("/")[:-1])


def _prose_in(current: Ledger, root: str, place: str) -> Iterator[str]:
    """The documents that are on disk in a place. As in the ledger, no symlink is followed."""
    start = f"{root}/{place}".rstrip("/")
    if os.path.realpath(start) != start or not _may_be_named(current, root, place):
        return
    if not place.endswith("/"):
        if os.path.isfile(start):
            yield place
        return
    endings = (*current.extensions, *_OTHER_PROSE)
    is_in_dot_folder = bool(ledger_line.hidden_start(place))
    for folder, inner, names in os.walk(start):
        prefix = folder[len(root) + 1 :] + "/"
        if not is_in_dot_folder:
            inner[:] = [name for name in inner if not _is_passed_over(name)]
            names = [name for name in names if not name.startswith(".")]
        inner[:] = sorted(name for name in inner if not ledger.private_folder(current, f"{folder}/{name}"))
        for name in sorted(names):
            if name.lower().endswith(endings) and not os.path.islink(f"{folder}/{name}"):
                yield prefix + name


def _is_passed_over(folder_name: str) -> bool:
    return folder_name.startswith(".") or folder_name.lower() in ledger.DEPENDENCY_FOLDERS


def _letting_in(current: Ledger, root: str, unread: dict[str, list[str]]) -> tuple[str, list[str]]:
    """The line that lets in the unread files of each place, and those of them that stay out."""
    extensions = current.extensions
    parts = []
    left_out = []
    count = 0
    for place, files in unread.items():
        refused = [
            file for file in files if not file.lower().endswith(extensions) or ledger.is_withheld(current, root, file)
        ]
        left_out += refused
        count += len(files) - len(refused)
        if len(refused) < len(files):
            parts.append(place)
    nameable = [file for file in left_out if ledger.is_nameable(file)]
    shown = [file for file in nameable if not find_secrets(file)]
    if not parts:
        return "", shown
    folders = tuple(part for part in parts if part.endswith("/"))
    outermost = [part for part in parts if not part.rstrip("/").startswith(folders) or ledger_line.hidden_start(part)]
    # Opening a dot-folder lifts every exclusion inside it, so those are put back by name.
    dot_folders = tuple(filter(ledger_line.hidden_start, folders))
    put_back = [file for file in nameable if file.startswith(dot_folders) and file.lower().endswith(extensions)]
    from_now = count > _FEW_FILES or ledger.folder_for(current, root) is None
    return ledger_line.for_parts(current, root, outermost, but=put_back, from_now=from_now), shown
