"""Giving a project its folder in the vault, and joining it to the notes that it kept under another id."""

import os
import sqlite3
from dataclasses import dataclass, field

from senses.errors import NotFound, SensesError
from senses.index import queries
from senses.language import tr, translatable
from senses.notes import frontmatter, okf
from senses.notes.inline import escape
from senses.notes.names import fold
from senses.notes.text import counted, listed, one_line
from senses.ops import stamping
from senses.ops.draft import Draft
from senses.ops.memory import Memory, Written, refreshed, whole_vault
from senses.projects import survey
from senses.recall import edit_query
from senses.recall.cues import Recall
from senses.vault import checkouts, external, files, git, git_files, layout, ledger_line, places, projects
from senses.vault.projects import LINKED, Owners, Project
from senses.vault.vault import Vault

# An agent file such as CLAUDE.md is too long beyond this, which is about 200 lines.
# Only the size is looked at, since the ledger may not allow the content.
OVERGROWN_BYTES = 8000
_AGENT_FILES = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md", "AGENTS.md")
_MOST_LEFT_OUT_NAMED = 20
_MOST_WITHOUT_ROUTE_NAMED = 100
_INSTRUCTIONS = translatable(
    "# Instructions for {name}\n"
    "\n"
    "<!-- What you write here is given to Claude at the start of every conversation in this project, and stays "
    "private.\n"
    "Keep it to a few standing rules. Facts belong in notes beside this one. -->\n"
)
_BUNDLE_INDEX = """\
---
okf_version: "0.3"
---
# Shared knowledge

Decisions, constraints and how-tos of this project, one Markdown note each, reviewed like code.
The notes are not listed here, so that branches which add some never conflict.

To have them reach Claude Code as it works, install senses and run this once, at the top of your clone:

```sh
senses ledger add . --include /knowledge/
```
"""


@dataclass(frozen=True)
class Initialised:
    project: str
    path: str
    shared: str | None
    created: list[str]
    overgrown: list[str]
    notices: list[str]
    found: list[survey.Found] = field(default_factory=list)  # What the repository already knows.
    ledger_line: str = ""  # The command that lets it in, for the person to approve.
    left_out: list[str] = field(default_factory=list)  # The first few files that it does not let in.
    without_route: list[str] = field(default_factory=list)  # The first of the decisions and constraints that have none.


def current(memory: Memory) -> Project:
    if memory.project is None:
        raise SensesError(
            f"{memory.caller.folder} is in no project. Run this inside a git repository, or a project's folder."
        )
    if external.is_private(memory.caller.folder):
        raise SensesError("The ledger marks this folder as private, so senses keeps nothing about it.")
    return memory.project


def init(memory: Memory, *, shared: bool = False) -> Initialised:
    """Make what is missing, and tell what the repository knows. Only `shared` puts anything in the repository."""
    project = current(memory)
    with memory.change("project-init") as draft:
        folder = claim_folder(memory, draft, project)
        created = [path for path in draft.touched() if draft.original(path) is None]
    bundle = os.path.join(project.root, projects.BUNDLE)
    if shared:
        created += _start_bundle(bundle)
    is_shared = os.path.isfile(f"{bundle}/index.md")
    agent_files = [os.path.join(project.root, name) for name in _AGENT_FILES]
    overgrown = [file for file in agent_files if _is_overgrown(file)]
    notices = [_overgrown_notice(project, file, folder) for file in overgrown]
    known = _survey(project, notices)
    if shared and not external.is_shared(memory.vault, f"{bundle}/note.md"):
        notices.append(not_listed(project, known.ledger_line if f"{projects.BUNDLE}/" in known.ledger_line else ""))
    memory.refresh()
    without_route = edit_query.without_route(Recall(memory.vault, memory.db, project))
    return Initialised(
        project=project.id,
        path=folder,
        shared=bundle if is_shared else None,
        created=created,
        overgrown=overgrown,
        notices=notices,
        found=known.found,
        ledger_line=known.ledger_line,
        left_out=known.left_out[:_MOST_LEFT_OUT_NAMED],
        without_route=without_route[:_MOST_WITHOUT_ROUTE_NAMED],
    )


def has_git(project: Project) -> bool:
    return os.path.exists(os.path.join(project.root, ".git"))


def not_listed(project: Project, command: str = "") -> str:
    command = command or ledger_line.for_bundle(project.root)
    return f"senses does not read {projects.BUNDLE}/ until the ledger allows it. The person can run `{command}`."


def _survey(project: Project, notices: list[str]) -> survey.Survey:
    """Without git's list of files, the usual places are still looked at. What was missed is added to `notices`."""
    tracked = []
    try:
        if has_git(project):
            tracked = git.names(project.root, "ls-files")
    except SensesError as error:
        notices.append(f"Only the usual places were looked at, because {error}")
    known = survey.survey(project.root, tracked)
    if known.more_places:
        more = counted(known.more_places, "more place")
        notices.append(f"Not listed: {more} with decision records or agent files. Add any with `--include`.")
    return known


def _is_overgrown(file: str) -> bool:
    return os.path.isfile(file) and os.path.getsize(file) > OVERGROWN_BYTES


def _overgrown_notice(project: Project, file: str, folder: str) -> str:
    name = os.path.relpath(file, project.root)
    kilobytes = os.path.getsize(file) // 1000
    return (
        f"{name} is {kilobytes} KB, and is loaded into every conversation. "
        f"Claude can move its lasting facts into {folder}/: ask with `/memory project`."
    )


def claim_folder(memory: Memory, draft: Draft, project: Project) -> str:
    """Make sure that the project's private folder has its instructions note, and return the folder.

    That note's `project` key keeps another project of the same name from using the folder.
    """
    folder = projects.folder_of(memory.vault, project)
    path = f"{folder}/{layout.INSTRUCTIONS}"
    if not draft.exists(path):
        meta = {
            "type": "instructions",
            "description": tr("Standing instructions for {name}", name=project.name),
            "project": project.id,
        }
        draft.write(path, frontmatter.compose(meta, tr(_INSTRUCTIONS, name=escape(project.name))))
        return folder
    meta = stamping.meta_of(draft, path)
    earlier = okf.text_of(meta, "project")
    if earlier != project.id:
        stamping.set_keys(draft, path, {"project": project.id})
        if earlier and not projects.label_of(meta):  # Other devices may still know the project by it.
            stamping.set_keys(draft, path, {LINKED: list(dict.fromkeys([*okf.list_of(meta, LINKED), earlier]))})
    return folder


def _start_bundle(bundle: str) -> list[str]:
    index = f"{bundle}/index.md"
    if os.path.islink(bundle):
        raise SensesError(f"{bundle} is a symlink, which senses never writes through.")
    if os.path.lexists(index):
        return []
    os.makedirs(bundle, exist_ok=True)
    files.write_new(index, _BUNDLE_INDEX.encode())
    return [index]


@refreshed
@whole_vault
def link(memory: Memory, old: str, *, reason: str = "") -> Written:
    """Make the notes of `old` the current project's too, on every device. None of them is rewritten."""
    project = current(memory)
    old_id = _stored_id(memory, old.strip())
    if old_id == fold(project.id):
        raise SensesError(f"{project.id} is this project's own id. Give the one that its notes were kept under.")
    with memory.change("project-link", reason) as draft:
        folder = claim_folder(memory, draft, project)
        path = f"{folder}/{layout.INSTRUCTIONS}"
        linked = okf.list_of(stamping.meta_of(draft, path), LINKED)
        if old_id not in map(fold, linked):
            stamping.set_keys(draft, path, {LINKED: [*linked, old_id]})
        notices = [f"The notes of {old_id} now belong to {project.id}."]
        owners = Owners(memory.vault)
        for name in map(owners.spelling, owners.folders_of([old_id])):
            if f"projects/{name}" != folder:
                notices.append(f"Only {path} is given to Claude: copy what still holds from projects/{name}/.")
        return stamping.written(draft, path, *notices)


def orphaned(vault: Vault, db: sqlite3.Connection) -> list[str]:
    """The ids that have notes, but whose folder is gone or has another remote, and that no project here has taken."""
    seen = checkouts.load(vault).values()
    ids = queries.project_keys(db)
    folders = {each.place for each in seen} | {each for each in _as_written(vault, db, ids) if checkouts.is_place(each)}
    living = [projects.identify(vault, each) for each in folders if os.path.isdir(os.path.expanduser(each))]
    claimed = {key for project in living if project for key in project.keys}
    # A remote that was never checked out here is most likely another device's project.
    was_here = {fold(each) for checkout in seen for each in checkout.ids}
    return [each for each in ids if each not in claimed and (checkouts.is_place(each) or each in was_here)]


def _as_written(vault: Vault, db: sqlite3.Connection, ids: list[str]) -> list[str]:
    """The index folds ids, and a folder can only be found in its own letter case."""
    of_folders = [each for each in ids if checkouts.is_place(each)]
    return [okf.text_of(note.meta, "project") for note in queries.entries(vault.whole(), db, projects=of_folders)]


def _stored_id(memory: Memory, old: str) -> str:
    """The id that notes carry, from that id, a remote's address, a folder, or a project's short name."""
    stored = queries.project_keys(memory.db)
    spellings = [Owners(memory.vault).of(old), old.rstrip("/")]
    if git_files.is_remote(old):
        spellings += [git_files.remote_as_written(old), git_files.normalised_remote(old)]
    elif old and "\0" not in old:
        folder = places.absolute(os.path.join(memory.caller.folder, os.path.expanduser(old)))
        spellings.append(places.shortened(folder))
    for spelling in map(fold, spellings):
        if spelling in stored:
            return spelling
    known = f" Those with notes are: {listed(sorted(stored))}." if stored else ""
    raise NotFound(f"No note belongs to a project {one_line(old, 200)!r}.{known}")
