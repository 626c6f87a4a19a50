"""Which project a folder or a note belongs to, for hooks, the server and commands alike. No program is started.

A project is a repository, or a plain folder that is more than a holder of other projects. Its private notes are in a
folder under projects/, whose owner is named in the frontmatter of that folder's instructions.
"""

import os
import zlib
from collections.abc import Mapping
from typing import Any, NamedTuple

from senses.errors import SensesError
from senses.notes.names import file_stem, fold
from senses.notes.text import MAX_NOTE_BYTES, decode
from senses.vault import checkouts, git_files, layout, places, state
from senses.vault.git_files import top_of
from senses.vault.vault import Vault

LINKED = "linked_projects"  # Beside `project`: further ids of the same project.

BUNDLE = "knowledge"
_CLONES_FOLLOWED = 3

# Anything may be put in these, so what lies under them is no part of them.
_CATCH_ALL = ("~/Desktop", "~/Documents", "~/Downloads", "/tmp", "/private/tmp", "/var/tmp")
_MOST_LOOKED_AT = 500
_LEVELS_LOOKED_AT = 2  # As in ~/code/acme/api.


class Owners:
    """Which project owns each folder under projects/."""

    def __init__(self, vault: Vault) -> None:
        self._names = folder_names(vault)
        # By folded folder name: the owner's id, which may be empty, and then the linked ones.
        self._ids = _declared_owners(vault, self._names)

    def spelling(self, name: str) -> str:
        return self._names.get(fold(name), name)

    def of(self, name: str) -> str:
        """The id of the folder's owner. Empty if it has none."""
        owner = self._ids.get(fold(name), [""])[0]
        return "" if owner == fold(name) else owner

    def folders_of(self, ids: list[str]) -> list[str]:
        return [name for name in self._ids if self.of(name) in ids]

    def linked(self, ids: list[str]) -> list[str]:
        """These ids, and all that a person has linked to them, directly or through others."""
        found = list(ids)
        for each in found:  # The list grows as it is gone through.
            for group in self._ids.values():
                if len(group) > 1 and each in group:
                    found += [other for other in group if other and other not in found]
        return found


class Project(NamedTuple):
    id: str  # The remote, as "github.com/acme/api", else the main checkout or plain folder, as "~/code/api".
    name: str
    root: str  # The top of this worktree.
    keys: tuple[str, ...]  # Every folded spelling that means this project.
    related: tuple[str, ...] = ()  # The keys of projects whose notes also hold here, such as a submodule's parent.
    # A fork has the notes of its `upstream`. It keeps its own apart, since two clients may each fork the same code.
    upstream: tuple[str, ...] = ()

    @property
    def of_this_code(self) -> tuple[str, ...]:
        """The keys of the notes whose paths start from this project's top."""
        return (*self.keys, *self.upstream)

    @property
    def offered(self) -> tuple[str, ...]:
        """The keys of the notes that are offered during work here, besides those of no project."""
        return (*self.of_this_code, *self.related)


def work_folder(vault: Vault, start: str, cwd: str) -> str:
    """The folder that decides the project of a conversation which began in `start` and is now in `cwd`.

    It follows `cd` into any repository, and any folder with notes. A visit to a scratch folder changes nothing.
    """
    if cwd == start or not _may_be_project(vault, cwd):
        return start
    if top_of(cwd):
        return cwd
    with_notes = _with_notes_around(vault, cwd)
    if with_notes and not places.is_inside(start, with_notes):
        return with_notes
    if top_of(start):
        return start
    holds_anything = not _may_be_project(vault, start) or _is_catch_all(start)
    return cwd if holds_anything or _projects_under(vault, start) else start


def identify(vault: Vault, folder: str) -> Project | None:
    """The project that `folder` is part of: none in the home folder or the vault."""
    folder = places.absolute(folder)
    if not _may_be_project(vault, folder):
        return None
    owners = Owners(vault)
    root = top_of(folder)
    if not root:
        related = owners.linked([fold(each) for each in _related_folders(vault, folder)])
        project = _project(owners, folder, [places.shortened(folder)])
        return project._replace(related=(*related, *owners.folders_of(related)))
    project = _project(owners, root, checkouts.ids_of(vault, root, _spellings(root)))
    if upstream := git_files.remote_urls(root).get("upstream"):
        original = git_files.normalised_remote(git_files.spelled_out(root, upstream))
        project = project._replace(upstream=_project(owners, "", [original]).keys)
    outer = git_files.superproject(root)
    parent = identify(vault, outer) if outer else None
    return project._replace(related=parent.offered) if parent else project


def seen_from(vault: Vault, project: Project | None) -> Vault:
    """The vault as work on this project sees it. With no project, or with the setting `all_projects`, it is whole."""
    if project is None or vault.settings.all_projects:
        return vault.whole()
    return vault.reaching(("", *project.offered), project.root)


def named(vault: Vault, key: str) -> Project:
    """The project that an id, or the name of its folder, means. It has no `root`, as no checkout is in question."""
    owners = Owners(vault)
    return _project(owners, "", [owners.of(key) or fold(key)])


def roots_around(folder: str, work_root: str) -> list[str]:
    """The tops of the projects that a real folder is part of: its repository, and those that have it as a submodule.

    Outside git it is part of the work's own project, if it lies there.
    """
    root = top_of(folder)
    if not root:
        return [work_root] if work_root and places.is_inside(folder, work_root) else []
    roots = []
    while root:
        roots.append(root)
        root = git_files.superproject(root)
    return roots


def rivals(vault: Vault, project: Project) -> list[Project]:
    """The projects that a new note may be meant for instead, when `project` is only the folder above them."""
    if top_of(project.root) or Owners(vault).folders_of(list(project.keys)):
        return []  # `project init` settles that a folder is a project.
    found = [identify(vault, folder) for folder in _projects_under(vault, project.root)]
    return list({each.id: each for each in found if each}.values())


def project_key(path: str, meta: Mapping[str, Any]) -> str:
    """A note belongs to a project if this is one of the project's keys."""
    return fold(_declared(meta) or layout.project_folder_name(path))


def label_of(meta: Mapping[str, Any]) -> str:
    """A `project` value that is not written as an id: a project's short name, or else the person's own property."""
    value = _declared(meta)
    host, slash, _ = value.partition("/")
    is_plain_host = not any(sign in host for sign in " [:")
    is_remote = slash and is_plain_host and ("." in host or value == value.lower())
    return "" if is_remote or checkouts.is_place(value) else fold(value)


def folder_of(vault: Vault, project: Project) -> str:
    """The project's private folder, which may not exist yet."""
    return "projects/" + _folder_name(Owners(vault), project)


def id_of(vault: Vault, root: str) -> str:
    """A repository's id alone, which is quicker to find than its `Project`."""
    spellings = _spellings(root)
    if checkouts.is_place(spellings[-1]):
        return checkouts.ids_of(vault, root, spellings)[0]
    return spellings[-1]


def name_of(project_id: str) -> str:
    return file_stem(project_id.rpartition("/")[2].removesuffix(".git"))


def folder_names(vault: Vault) -> dict[str, str]:
    """The folders' names, by their folded form."""
    try:
        return {fold(entry.name): entry.name for entry in os.scandir(vault.file("projects")) if entry.is_dir()}
    except OSError:
        return {}


def plain_folders(vault: Vault) -> dict[str, str]:
    """The id of each folder in which a note was written, with that of the known folder that it lay in at the time."""
    return {folder: str(outer) for folder, outer in state.load(state.PLAIN_FOLDERS, vault).items()}


def remember_plain_folder(vault: Vault, folder: str) -> None:
    folders = plain_folders(vault)
    own = places.shortened(folder)
    if own not in folders:
        outer = next((each for each in _above(vault, folder) if each in folders), "")
        state.save(state.PLAIN_FOLDERS, {**folders, own: outer}, vault)


def _declared(meta: Mapping[str, Any]) -> str:
    from senses.notes import okf  # Every hook identifies its project, and the quickest read no note.

    return okf.text_of(meta, "project")


def _project(owners: Owners, root: str, ids: list[str]) -> Project:
    """`ids` has the present id first."""
    keys = owners.linked([fold(each) for each in ids])
    project = Project(ids[0], name_of(ids[0]), root, tuple(keys))
    names = [_folder_name(owners, project), *owners.folders_of(keys)]
    # A short name means this project, unless the folder of that name is another's.
    if not owners.of(project.name):
        names.append(project.name)
    return project._replace(keys=tuple(dict.fromkeys([*keys, *map(fold, names)])))


def _spellings(root: str, clones_left: int = _CLONES_FOLLOWED) -> list[str]:
    """The ids that a repository's remote or folder gives today, the preferred one last."""
    written = next(iter(git_files.remote_urls(root).values()), "")
    url = written and git_files.spelled_out(root, written)
    if git_files.is_remote(url):
        earlier = git_files.remote_as_written(written if git_files.is_remote(written) else url)
        return list(dict.fromkeys([earlier, git_files.normalised_remote(url)]))
    if url and clones_left:  # A clone of a folder on this machine is the project that the folder is.
        origin = os.path.realpath(os.path.join(root, os.path.expanduser(url.removeprefix("file://"))))
        return _spellings(origin, clones_left - 1)
    return [places.shortened(git_files.main_checkout(root))]


def _folder_name(owners: Owners, project: Project) -> str:
    """The folder that is this project's already, else the plainest name that is no other project's."""
    owner_and_name = project.id.removesuffix(".git").split("/")[-2:]
    qualified = file_stem("-".join(owner_and_name))
    unique = f"{project.name}-{zlib.crc32(os.fsencode(project.id)):08x}"
    choices = [project.name, qualified, unique]
    for name in choices + owners.folders_of(list(project.keys)):
        if owners.of(name) in project.keys:
            return owners.spelling(name)
    for name in choices:
        if not owners.of(name):
            return owners.spelling(name)
    return owners.spelling(unique)


def _declared_owners(vault: Vault, folders: dict[str, str]) -> dict[str, list[str]]:
    """What each file says is remembered until it changes, as hooks have no time for YAML."""
    files = {key: vault.file(f"projects/{name}/{layout.INSTRUCTIONS}") for key, name in sorted(folders.items())}
    found = state.cached_parses(files.values(), lambda file: {"ids": _read_ids(file)}, state.FOLDER_OWNERS, vault)
    return {key: found[file]["ids"] for key, file in files.items() if file in found}


def _read_ids(file: str) -> list[str]:
    from senses.notes import frontmatter, okf

    try:
        with open(file, "rb") as opened:
            text, _ = decode(opened.read(MAX_NOTE_BYTES))
    except (OSError, SensesError):
        return [""]
    meta = frontmatter.parse(text).meta
    return [fold(each) for each in (_declared(meta), *okf.list_of(meta, LINKED))]


def _may_be_project(vault: Vault, folder: str) -> bool:
    """The home folder, those above it and the vault are none."""
    return not places.is_inside(places.absolute("~"), folder) and not places.is_inside(folder, vault.root)


def _related_folders(vault: Vault, folder: str) -> list[str]:
    """The ids of the folders above this one, and of its own parts. Never those beside it, which may be a rival's."""
    own = places.shortened(folder)
    parts = [inner for inner, outer in plain_folders(vault).items() if outer == own]
    return [*_above(vault, folder), *parts]


def _with_notes_around(vault: Vault, folder: str) -> str:
    """The nearest folder with notes, at this one or above it."""
    folders = plain_folders(vault)
    for each in (places.shortened(folder), *_above(vault, folder)):
        if each in folders:
            return os.path.expanduser(each)
    return ""


def _projects_under(vault: Vault, folder: str) -> list[str]:
    """The projects under a folder that merely holds them, such as ~/code. Empty for any other folder."""
    repositories = _repositories_under(folder)
    own = places.shortened(folder)
    folders = plain_folders(vault)
    if own in folders:
        return repositories
    plain = [os.path.expanduser(each) for each in folders if places.is_inside(each, own)]
    found = sorted({*repositories, *filter(os.path.isdir, plain)})
    return found if repositories or len(found) > 1 else []


def _is_catch_all(folder: str) -> bool:
    return places.shortened(folder) in _CATCH_ALL


def _above(vault: Vault, folder: str) -> list[str]:
    ids = []
    folder = os.path.dirname(folder)
    while _may_be_project(vault, folder) and not _is_catch_all(folder):
        ids.append(places.shortened(folder))
        folder = os.path.dirname(folder)
    return ids


def _repositories_under(folder: str) -> list[str]:
    found = []
    level = [folder]
    for _ in range(_LEVELS_LOOKED_AT):
        inner: list[str] = []
        for each in level:
            if len(inner) < _MOST_LOOKED_AT:
                inner += _subfolders(each)[:_MOST_LOOKED_AT]
        level = []
        for each in inner:
            if os.path.exists(os.path.join(each, ".git")) and git_files.top_of(each):
                found.append(each)
            else:
                level.append(each)
    return sorted(found)


def _subfolders(folder: str) -> list[str]:
    try:
        entries = [entry for entry in os.scandir(folder) if entry.is_dir(follow_symlinks=False)]
    except OSError:
        return []
    return sorted(entry.path for entry in entries if not entry.name.startswith("."))
