"""Reading Operator Memory: a project's private and shared partitions, or the user's."""

import os
import re
from collections import defaultdict

from senses.errors import SensesError
from senses.notes.text import one_line
from senses.ops.importing.source import Note, Source, beneath, project_at, stem_of
from senses.sources import projects
from senses.store import places
from senses.store.vault import Vault

_PRIVATE, _SHARED = ".operator", ".operator-shared"
_INSTRUCTIONS, _CATALOG, _CODE_INDEX = "operator.md", "catalog.md", "index/index.md"
_HEADING = re.compile(r"#+ +(?:`([^`]+/)`|(\S+/)\s*$)?")
_LINKED = re.compile(r"\s*[-*+] +\**\[[^\[\]]*+\]\((?:\./)?([^()#]++)")
_ENTRY = re.compile(r"\s*[-*+] +[*\[]*`?([^`\[\]*]+?(?:\.\w+|/))(?:[`\]*]|:? +[-–—] |: |\s*$)")
_BULLET = re.compile(r"\s*[-*+] ")
_DETAIL = re.compile(r"\s*[-*+] +\**(description|read if)\**:\**(.*)", re.IGNORECASE)
_LONGEST_LINE = 2000


def read(vault: Vault, folder: str) -> list[Source]:
    """`folder` is a project, one of its partitions, or the user's partition or a folder above that."""
    user = _user_partition(folder)
    if user:
        source = Source(user)
        _read_partition(source, "", "wiki/operator", "User")
        return [source]
    is_partition = os.path.basename(folder) in (_PRIVATE, _SHARED)
    root = os.path.dirname(folder) if is_partition else folder
    wanted = [os.path.basename(folder)] if is_partition else [_PRIVATE, _SHARED]
    partitions = [name for name in wanted if os.path.isdir(os.path.join(root, name))]
    if not partitions:
        raise SensesError(
            f"{folder} holds no Operator Memory. Give a project with {_PRIVATE}/ or {_SHARED}/, or ~/.operator/user."
        )
    project = project_at(vault, root)
    source, home = Source(root, project.id), projects.folder_of(vault, project)
    for name in partitions:
        if name == _PRIVATE:
            _read_partition(source, name, home, project.name)
        else:
            _read_partition(source, name, f"{home}/shared", f"{project.name} shared")
            source.notices.append(
                f"The notes of {_SHARED}/ are private in the vault. `senses project promote NOTE` shares one again."
            )
    return [source]


def _user_partition(folder: str) -> str:
    for place in (folder, f"{folder}/user", f"{folder}/{_PRIVATE}/user"):
        above = place.removesuffix(f"/{_PRIVATE}/user")
        # A project's partition may have a folder called `user` as well.
        is_project = above != places.absolute("~") and any(
            os.path.exists(f"{above}/{name}") for name in (".git", f"{_PRIVATE}/{_CATALOG}")
        )
        if above != place and os.path.isdir(place) and os.path.realpath(place) == place and not is_project:
            return place
    return ""


def _read_partition(source: Source, partition: str, home: str, label: str) -> None:
    prefix = f"{partition}/" if partition else ""
    texts = {file.removeprefix(prefix): text for file, text in source.texts(partition).items()}
    entries = _catalog(texts.get(_CATALOG, ""))
    for file, text in texts.items():
        folder, title = beneath(home, file), stem_of(file)
        defaults = {"type": "reference", **_entry_for(file, entries)}
        if file == _INSTRUCTIONS:
            title, defaults = f"{label} Operator rules", defaults | {"type": "preference", "read_if": "starting work"}
            source.notices.append(
                f"{prefix}{file} becomes the ordinary note {title!r}, and is not given to every conversation. "
                "Copy the rules that should be into instructions.md."
            )
        elif file == _CATALOG:  # Its entries move into the notes. It may have prose as well, so it is kept.
            folder, title, defaults = f"archive/{home}", f"{label} Operator catalog", {"type": "reference"}
        elif file == _CODE_INDEX:
            title = f"{label} code index"
        source.notes.append(Note(prefix + file, prefix + file, text, folder, title, defaults))


def _catalog(text: str) -> dict[str, dict[str, str]]:
    """Each entry's description and "read if", by its path: a heading or an outer bullet may give the folder."""
    entries: dict[str, dict[str, str]] = defaultdict(dict)
    folders: list[tuple[int, str]] = [(-1, "")]
    path = key = ""
    depth_of_entry = -1
    for line in (line[:_LONGEST_LINE] for line in text.splitlines()):
        indent = len(line) - len(line.lstrip())
        if heading := _HEADING.match(line):
            path, key = heading[1] or heading[2] or "", ""
            folders, depth_of_entry = [(-1, path)], -1
        elif detail := _DETAIL.match(line):
            key = detail[1].lower().replace(" ", "_")
            entries[path][key] = one_line(detail[2])
        elif entry := _LINKED.match(line) or _ENTRY.match(line):
            depth_of_entry = indent
            folders = [(depth, name) for depth, name in folders if depth < indent]
            path, key = folders[-1][1] + entry[1].removeprefix(folders[-1][1]), ""
            folders += [(indent, path)] if path.endswith("/") else []
        elif _BULLET.match(line) and indent <= depth_of_entry:  # An entry for something that is no note.
            path = key = ""
        elif key and indent and line.strip():
            entries[path][key] += f" {one_line(line)}"
    return entries


def _entry_for(file: str, entries: dict[str, dict[str, str]]) -> dict[str, str]:
    """Its own entry, else that of the nearest folder. A subheading may name only the end of the path."""
    parts = file.split("/")
    endings = ["/".join(parts[start:]) for start in range(max(len(parts) - 1, 1))]
    folders = ["/".join(parts[:end]) + "/" for end in range(len(parts) - 1, 0, -1)]
    return next((entries[path] for path in [*endings, *folders] if path in entries), {})
