"""Finding a note by path, name, title or alias; checking that it may be written; choosing a new note's path."""

import os
import posixpath

from senses.errors import Conflict, NeedsConsent, NotFound, SensesError
from senses.index import gate, queries
from senses.index.scope import Scope
from senses.notes.names import file_stem, fold, is_conflict_copy
from senses.notes.resolve import name_key
from senses.notes.text import counted, listed, one_line
from senses.ops.draft import Draft
from senses.ops.memory import Memory
from senses.vault import external, layout, places, projects
from senses.vault.files import Spelling
from senses.vault.git_files import top_of

_LONGEST_REFERENCE = 4096
_MOST_FOLDERS = 20
_LONGEST_FILE_NAME_BYTES = 255


def find(memory: Memory, note: str) -> str:
    """The path of the note that a path, a name, a title or an alias means."""
    reference = note.strip().removeprefix("[[").removesuffix("]]")
    if reference and len(reference) < _LONGEST_REFERENCE and "\0" not in reference:
        path = _by_path(memory, reference)
        if not path:
            memory.catch_up()
            path = _by_name(memory, reference)
        if not path:
            memory.refresh(wait=False)  # A watcher may be a moment behind.
            path = _by_name(memory, reference)
        if path and not memory.may_open(path):
            raise NotFound("That is outside this run's project. Use its own notes and sources, and the general ones.")
        if path:
            return external.in_checkout(memory.vault, memory.project, path) if layout.is_external(path) else path
        if reference.startswith(("/", "~/")) and memory.vault.path_of(os.path.expanduser(reference)) is None:
            external.locate(memory.vault, reference)  # If the ledger refuses it, this says why.
    shown = one_line(note, limit=120)
    of_others = gate.beyond(memory.vault, Scope())
    elsewhere = queries.named(memory.vault.whole(), memory.db, reference[:_LONGEST_REFERENCE], of_others)
    if elsewhere and not memory.caller.confined_to:
        raise NotFound(
            f"No note of this project is called {shown!r}. Other projects have {counted(len(elsewhere), 'note')} "
            "of that name. To open one, search with `--all-projects` (`all_projects`), and give its path."
        )
    raise NotFound(f"No note is called {shown!r}. Search for it, and use the path that you get.")


def find_writable(memory: Memory, note: str, expect: str | None = None) -> str:
    """As `find`, for a note that is about to be changed. `expect` is the version that it must still have."""
    path = find(memory, note)
    _require_writable(memory, path)
    # The hook that asks for the person's approval sees only what the model typed.
    if layout.is_instructions(path) and "instructions" not in note.lower():
        raise SensesError(f"That is {path}, the person's standing instructions. Name it by its path to change it.")
    view = memory.view
    if expect and expect.strip().lower() != view.version(path):
        raise Conflict(
            f"{path} has changed since the version that you read. Nothing was written. "
            "Read it again, and redo the change with the version that you get."
        )
    if layout.is_generated(view.text(path)):
        raise SensesError(f"{path} is generated from the notes. Change those instead.")
    if layout.is_instructions(path) and memory.caller.needs_consent(path):
        raise NeedsConsent(path)
    return path


def is_writable(memory: Memory, path: str) -> bool:
    if layout.is_external(path):
        return external.is_shared(memory.vault, path)
    return path == layout.INSTRUCTIONS or memory.vault.is_writable(path)


def _require_writable(memory: Memory, path: str) -> None:
    if is_writable(memory, path):
        _require_this_checkout(memory, path)
        return
    if layout.is_external(path) or layout.is_kept(path):
        raise SensesError(f"{path} is read-only to senses. Write a note in wiki/ that cites it instead.")
    raise SensesError(
        f"{path} is outside the folders that senses writes in. Use wiki/, "
        f"unless the vault's owner lists its folder under `writable` in {places.config_file()}."
    )


def _require_this_checkout(memory: Memory, path: str) -> None:
    """A write from one worktree must not land on the branch that another has checked out."""
    if not layout.is_external(path):
        return
    project = memory.project
    if not project or top_of(posixpath.dirname(path)) == project.root:
        return
    if external.project_key_of(memory.vault, path) in project.keys:
        raise SensesError(
            f"{path} is in another checkout of this project. Change the copy in {project.root}: "
            "with an editor, or through senses once the ledger lists it."
        )


def destination(memory: Memory, path: str) -> str:
    """A checked path for a note that does not exist yet."""
    if "\0" in path or path.count("/") > _MOST_FOLDERS:
        raise SensesError(f"That path is not usable: a note can lie at most {_MOST_FOLDERS} folders deep.")
    if any(len(os.fsencode(part)) > _LONGEST_FILE_NAME_BYTES for part in path.split("/")):
        raise SensesError("A part of that path is too long for a file name. Shorten it.")
    inside = _with_name_as_typed(memory, path)
    checked = inside or os.path.realpath(memory.vault.file(path))
    if inside is None and not external.is_shared(memory.vault, checked):
        raise SensesError(
            f"{path} leads out of the vault. Give a path inside it, such as wiki/{os.path.basename(path)}."
        )
    if inside and memory.vault.is_hidden(inside):
        raise SensesError(f"{path} is a hidden or excluded path. Choose another.")
    _require_writable(memory, checked)
    stem = posixpath.basename(checked)[: -len(".md")]
    if stem != file_stem(stem) or is_conflict_copy(checked):
        raise SensesError(
            f"{stem!r} cannot be the name of a note that links and sync services must handle. Choose another."
        )
    if layout.is_instructions(checked):
        raise SensesError(f"{checked} is the place of the person's standing instructions. Choose another name.")
    return checked


def _with_name_as_typed(memory: Memory, path: str) -> str | None:
    """The vault path, in folders as the disk spells them. The note's own name may be a new spelling of an old one."""
    listed = memory.vault.path_of(path)
    if listed is None:
        return None
    folder, name = posixpath.split(listed)
    top = layout.top_folder(listed)
    if top != top.lower() and layout.top_folder(path) == top.lower() and layout.is_kept(path):
        raise SensesError(
            f"This disk ignores letter case, and takes {top.lower()}/ for the person's own {top}/. "
            f"Nothing was written. Ask them to give theirs another name, or to call it {top.lower()}/."
        )
    typed = posixpath.basename(path)
    return posixpath.join(folder, typed) if fold(typed) == fold(name) else listed


def free_path(memory: Memory, folder: str, title: str) -> str:
    """A path named after the title, numbered if need be.

    The name is unique in the whole vault, ignoring case, so that the note takes over no existing link.
    """
    view = memory.view
    stem = file_stem(title)
    name = f"{stem}.md"
    number = 1
    while _is_name_taken(memory, view, posixpath.join(folder, name)):
        number += 1
        name = f"{stem} ({number}).md"
    # The name is valid already, so a placeholder stands in for it while the folder is checked.
    placeholder = destination(memory, posixpath.join(folder, "note.md"))
    return posixpath.join(posixpath.dirname(placeholder), name)


def _is_name_taken(memory: Memory, view: Draft, path: str) -> bool:
    vault = memory.vault
    namesakes = list(view.named(name_key(path)))
    if vault.schema and posixpath.dirname(path) in vault.settings.folders.values():
        # Such wikis name the page about a source after that source.
        namesakes = [other for other in namesakes if not vault.is_source(other)]
    if any(_share_names(path, other) for other in namesakes):
        return True
    return view.exists(path) or os.path.lexists(memory.vault.file(path)) or layout.is_instructions(path)


def _share_names(path: str, other: str) -> bool:
    """Whether two files compete for a name: both are in the vault, or `other` is under the shared note's folder."""
    if layout.is_external(path):
        return places.is_inside(other, posixpath.dirname(path))
    return not layout.is_external(other)


def _by_path(memory: Memory, reference: str) -> str | None:
    """Try the reference as a path: as typed or percent-decoded, and with `.md` added or a leading slash dropped."""
    vault, view = memory.vault, memory.view
    for written in dict.fromkeys([reference, _unquoted(reference)]):
        spelled = os.path.expanduser(written) if written.startswith("~/") else written
        for file in (spelled, f"{spelled}.md", spelled.lstrip("/")):
            path = vault.path_of(file)
            if path is None:
                if os.path.isabs(file) and os.path.isfile(file) and external.allows(vault, os.path.realpath(file)):
                    real = os.path.realpath(file)
                    return os.path.join(os.path.dirname(real), Spelling().of_name(real))
            elif gate.is_open(vault, path) and view.exists(path):
                return path
    return None


def _by_name(memory: Memory, reference: str) -> str | None:
    """Try the reference as the end of a path, and then as a title or an alias."""
    vault, view = memory.vault, memory.view
    ending = "/" + fold(reference).removesuffix(".md").lstrip("/") + ".md"
    paths = [path for path in view.named(name_key(reference)) if ("/" + fold(path)).endswith(ending)]
    paths = [path for path in paths if not layout.is_external(path) and gate.is_open(vault, path)]
    paths = [path for path in paths if gate.reaches(vault, memory.db, path)]

    def named(among: Scope) -> list[str]:
        found = (view.moved_to(entry.path) for entry in queries.named(vault, memory.db, reference, among))
        return [path for path in found if view.exists(path)]

    # The second note of one title has a number in its file name, so the title must count before another's file name.
    own = named(Scope().of_projects(memory.project.keys).in_vault().current()) if memory.project else []
    paths = _preferred(memory.project, own or [path for path in paths if view.exists(path)] or named(Scope()))
    if len(paths) > 1:
        raise SensesError(f"{reference!r} could mean {listed(sorted(paths))}. Give the path.")
    return paths[0] if paths else None


def _preferred(project: projects.Project | None, paths: list[str]) -> list[str]:
    """Narrow down notes of one name.

    The vault comes before outside files, live notes before archived ones, and this project's before the rest.
    """
    own_keys = project.keys if project else ()

    def is_outside_vault_and_repository(path: str) -> bool:
        is_in_repository = project is not None and top_of(posixpath.dirname(path)) == project.root
        return layout.is_external(path) and not is_in_repository

    def is_outside_project_folder(path: str) -> bool:
        return fold(layout.project_folder_name(path)) not in own_keys

    for is_second_choice in (
        layout.is_external,
        is_outside_vault_and_repository,
        layout.is_archived,
        is_outside_project_folder,
    ):
        first_choices = [path for path in paths if not is_second_choice(path)]
        if first_choices:
            paths = first_choices
    return paths


def _unquoted(reference: str) -> str:
    """As a link spells it. Few have a percent sign, and a search has no time to load urllib."""
    if "%" not in reference:
        return reference
    from urllib.parse import unquote

    return unquote(reference).replace("\0", "")
