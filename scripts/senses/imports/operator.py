"""Reading Operator Memory: a project's private and shared partitions, or the user's."""

import os
import re
from collections import defaultdict

from senses.errors import SensesError
from senses.imports.source import Note, Source, beneath, project_at, stem_of
from senses.language import tr
from senses.notes.text import one_line
from senses.vault import places, projects
from senses.vault.vault import Vault

_PRIVATE = ".operator"
_SHARED = ".operator-shared"
_INSTRUCTIONS = "operator.md"
_CATALOG = "catalog.md"
_CODE_INDEX = "index/index.md"

# The lines of catalog.md.
# A heading, which may name a folder, in backticks (group 1) or bare (group 2): ## guides/
_HEADING = re.compile(r"#+ +(?:`([^`]+/)`|(\S+/)\s*$)?")
# A bullet that starts with a link, giving its target: - [Setup](./guides/setup.md)
_LINKED = re.compile(r"\s*[-*+] +\**\[[^\[\]]*+\]\((?:\./)?([^()#]++)")
# A bullet that starts with a file or folder name, bare, bold or in backticks: - `setup.md`: how to start
_ENTRY = re.compile(r"\s*[-*+] +[*\[]*`?([^`\[\]*]+?(?:\.\w+|/))(?:[`\]*]|:? +[-–—] |: |\s*$)")
_BULLET = re.compile(r"\s*[-*+] ")
# A detail of the entry above, giving its key and its text: - **Read if:** you deploy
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
    source = Source(root, project.id)
    home = projects.folder_of(vault, project)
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
    """The `.operator/user` folder that `folder` is or holds. Empty if there is none."""
    suffix = f"/{_PRIVATE}/user"
    for place in (folder, f"{folder}/user", folder + suffix):
        if not place.endswith(suffix) or not os.path.isdir(place) or os.path.realpath(place) != place:
            continue
        # A project's partition may have a folder called `user` as well.
        if not _is_project(place.removesuffix(suffix)):
            return place
    return ""


def _is_project(folder: str) -> bool:
    if folder == places.absolute("~"):
        return False
    return os.path.exists(f"{folder}/.git") or os.path.exists(f"{folder}/{_PRIVATE}/{_CATALOG}")


def _read_partition(source: Source, partition: str, home: str, label: str) -> None:
    prefix = f"{partition}/" if partition else ""
    texts = {file.removeprefix(prefix): text for file, text in source.texts(partition).items()}
    entries = _catalog(texts.get(_CATALOG, ""))
    for file, text in texts.items():
        folder = beneath(home, file)
        title = stem_of(file)
        defaults = {"type": "reference", **_entry_for(file, entries)}
        if file == _INSTRUCTIONS:
            title = tr("{name} Operator rules", name=label)
            defaults |= {"type": "preference", "read_if": tr("starting work")}
            source.notices.append(
                f"{prefix}{file} becomes the ordinary note {title!r}, and is not given to every conversation. "
                "Copy the rules that should be into instructions.md."
            )
        elif file == _CATALOG:  # Its entries move into the notes. It may have prose as well, so it is kept.
            folder = f"archive/{home}"
            title = tr("{name} Operator catalog", name=label)
            defaults = {"type": "reference"}
        elif file == _CODE_INDEX:
            title = tr("{name} code index", name=label)
        name = prefix + file
        source.notes.append(Note(file=name, name=name, text=text, folder=folder, title=title, defaults=defaults))


def _catalog(text: str) -> dict[str, dict[str, str]]:
    """Each entry's description and "read if", by its path: a heading or an outer bullet may give the folder."""
    entries: dict[str, dict[str, str]] = defaultdict(dict)
    # The folders that the current line is under, each with the indent of its bullet. A heading's indent is -1.
    folders: list[tuple[int, str]] = [(-1, "")]
    path = ""  # Of the current entry.
    key = ""  # Of the current detail, which an indented line continues.
    depth_of_entry = -1
    for whole_line in text.splitlines():
        line = whole_line[:_LONGEST_LINE]
        indent = len(line) - len(line.lstrip())
        if heading := _HEADING.match(line):
            path = heading[1] or heading[2] or ""
            key = ""
            folders = [(-1, path)]
            depth_of_entry = -1
        elif detail := _DETAIL.match(line):
            key = detail[1].lower().replace(" ", "_")
            entries[path][key] = one_line(detail[2])
        elif entry := _LINKED.match(line) or _ENTRY.match(line):
            depth_of_entry = indent
            folders = [(depth, name) for depth, name in folders if depth < indent]
            _, parent = folders[-1]
            path = parent + entry[1].removeprefix(parent)
            key = ""
            if path.endswith("/"):
                folders.append((indent, path))
        elif _BULLET.match(line) and indent <= depth_of_entry:  # An entry for something that is no note.
            path = key = ""
        elif key and indent and line.strip():
            entries[path][key] += f" {one_line(line)}"
    return entries


def _entry_for(file: str, entries: dict[str, dict[str, str]]) -> dict[str, str]:
    """A file's own entry in the catalog, or else that of its nearest folder."""
    parts = file.split("/")
    # A subheading may name only the end of the path: for a/b/c.md, try a/b/c.md and b/c.md, then a/b/ and a/.
    endings = ["/".join(parts[start:]) for start in range(max(len(parts) - 1, 1))]
    folders = ["/".join(parts[:end]) + "/" for end in range(len(parts) - 1, 0, -1)]
    for path in [*endings, *folders]:
        if path in entries:
            return entries[path]
    return {}
