"""Moving notes from the vault into the bundle that their repository shares, giving away nothing private."""

import json
import os
import posixpath
import re
import shlex
from collections.abc import Mapping, Sequence

from senses.errors import SensesError, naming
from senses.notes import descriptions, frontmatter, okf, splice
from senses.notes.inline import escape
from senses.notes.links import Link, find_links, percent_encode
from senses.notes.resolve import resolve
from senses.notes.routes import is_constraint
from senses.notes.text import listed
from senses.ops import moving, paths, sharing, stamping
from senses.ops.draft import Draft
from senses.ops.memory import Memory, Written, refreshed
from senses.projects import setup
from senses.vault import citations, drift, external, layout, places, projects
from senses.vault.git_files import top_of
from senses.vault.projects import Project

MOST_NOTES = 200  # In one call.
_PRIVATE_KEYS = ("project", "pinned", drift.KEY, descriptions.KEY)  # Removed from a note when it is shared.

Moves = Mapping[str, str]  # From a note's path in the vault to its path in the bundle.


@refreshed
def promote(memory: Memory, note: str | Sequence[str], *, expect: str | None = None, reason: str = "") -> Written:
    """Move one note, or several, into the project's shared bundle, unless that would give away something private.

    All of the notes move, in one change, or none does. The result's `path` is the first one's.
    """
    project = setup.current(memory)
    notes = [note] if isinstance(note, str) else note
    if not 0 < len(notes) <= MOST_NOTES:
        raise SensesError(f"Name between 1 and {MOST_NOTES} notes to promote.")
    if expect and len(notes) > 1:
        raise SensesError("`expect` is the version of one note. Leave it out to promote several.")
    bundle = _bundle_of(memory, project)
    with memory.change("promote", reason) as draft:
        moves: dict[str, str] = {}
        for old in dict.fromkeys(moving.movable(memory, each, expect) for each in notes):
            _refuse_misleading(memory, project, draft, old)
            moves[old] = paths.destination(memory, f"{bundle}/{posixpath.basename(old)}")
        # Links are rewritten while every note is still where they lead.
        for linker in draft.linkers(*moves):
            if linker not in moves and not layout.is_external(linker) and not layout.is_dream(linker):
                draft.write(linker, _pointing_outside(draft, linker, moves))
        texts = {old: _as_shared(memory, draft, old, moves) for old in moves}
        for old, new in moves.items():
            if moving.vacant(draft, new) != new:
                raise SensesError(f"{new} exists already. Rename the note, or add what it says to the shared one.")
            draft.move(old, new)
            draft.write(new, texts[old])
        for old, new in moves.items():
            references = sharing.private_references(memory.vault, new, texts[old], draft.named)
            _refuse_private(old, [target for _, target in references])
        shared = list(moves.values())
        return stamping.written(draft, shared[0], *_notices(draft, shared))


def _bundle_of(memory: Memory, project: Project) -> str:
    bundle = os.path.join(project.root, projects.BUNDLE)
    if not os.path.isfile(f"{bundle}/index.md"):
        raise SensesError("This project has no shared bundle. The person can add one: `senses project init --shared`.")
    if not external.is_shared(memory.vault, f"{bundle}/note.md"):
        raise SensesError(setup.not_listed(project))
    return bundle


def _refuse_misleading(memory: Memory, project: Project, draft: Draft, old: str) -> None:
    if layout.is_external(old):
        raise SensesError(f"{old} is shared already.")
    parsed = frontmatter.parse(draft.text(old))
    if parsed.problem:
        raise SensesError(f"{old}, line {parsed.problem_line}: the frontmatter is broken. Mend it in an editor.")
    if projects.project_key(old, parsed.meta) not in ("", *project.keys):
        raise SensesError(f"{old} belongs to another project. If it is meant for this one, set its `project` first.")
    modified_at = os.path.getmtime(memory.vault.file(old))
    if not is_constraint(parsed.meta) and drift.outdated(memory.vault, project, [(old, parsed.meta, modified_at)]):
        raise SensesError(f"Code that {old} covers has changed. Rewrite or confirm it before you share it.")


def _as_shared(memory: Memory, draft: Draft, old: str, moves: Moves) -> str:
    """The note's text as it will stand in the bundle. It is refused if it refers to anything private."""
    new = moves[old]
    _refuse_links(draft, old, moves)
    text = _pointing_outside(draft, old, moves)
    meta = frontmatter.parse(text).meta
    entries = citations.entries(meta)
    private = []
    for entry in entries:
        cited = citations.path_of(memory.vault, old, okf.text_of(entry, "resource"))
        cited = moves.get(cited or "", cited)
        if cited and places.is_inside(cited, top_of(os.path.dirname(new))):
            entry["resource"] = citations.resource_of(cited, new)
        elif cited:
            private.append(cited)
    _refuse_private(old, private)
    with naming(old):
        text = splice.remove_keys(text, [key for key in meta if key.lower() in _PRIVATE_KEYS])
        values = sharing.named_deciders(memory.vault, new, meta)
        if entries != citations.entries(frontmatter.parse(text).meta):
            values["sources"] = entries
        if values:
            text = splice.set_keys(text, values)
    return sharing.with_relative_urls(new, text)


def _refuse_links(draft: Draft, old: str, moves: Moves) -> None:
    """Refuse a link to anything but a shared note. Even one that leads nowhere may name a note that is excluded."""
    links = []
    notes = []
    for link in find_links(draft.text(old)):
        target = _target(draft, old, link)
        if not link.target or citations.is_citation(link) or target in moves:
            continue
        if not target and _target(draft, moves[old], link):
            continue  # It names a note that is in the bundle already, and will lead there.
        links.append(link)
        if target and layout.is_note(target):
            notes.append(target)
    advice = ""
    if notes:
        together = shlex.join(dict.fromkeys([*moves, *notes]))
        advice = f" To share them all: `senses project promote {together}`."
    _refuse_private(old, [link.target for link in links], advice)


def _refuse_private(old: str, references: Sequence[str], advice: str = "") -> None:
    if references:
        named = listed(list(dict.fromkeys(references)))
        raise SensesError(
            f"{old} refers to what teammates cannot see: {named}. Nothing was moved. "
            f"Promote those notes with it, or take the links and citations out.{advice}"
        )


def _notices(draft: Draft, shared: Sequence[str]) -> list[str]:
    notices = [f"Nothing is committed: review {listed(shared)}, and commit that with the code."]
    # In prose these words may as well mean a user of the product, so only a reader can tell.
    if unnamed := [path for path in shared if re.search(sharing.THE_USER, draft.text(path))]:
        notices.append(f'The text of {listed(unnamed)} says "the user". Where that means who decided, write the name.')
    return notices


def _target(draft: Draft, note: str, link: Link) -> str | None:
    return resolve(note, link.kind, link.target, draft.named) if link.target else None


def _pointing_outside(draft: Draft, note: str, moves: Moves) -> str:
    """The note's text, with file:// links to the notes that move. Obsidian follows no other link out of the vault."""
    text = draft.text(note)
    edits = []
    for link in find_links(text):
        new = moves.get(_target(draft, note, link) or "")
        if not new:
            continue
        if note in moves and link.key is not None and link.kind == "wiki":
            # Under most keys a path would be no link. Both notes end in one folder, so the name is enough.
            written = json.dumps(f"[[{posixpath.basename(new).removesuffix('.md')}]]", ensure_ascii=False)
        else:
            written = _file_link(link, new)
        edits.append((link.start, link.end, written))
    return splice.apply_edits(text, edits)


def _file_link(link: Link, file: str) -> str:
    url = f"file://{percent_encode(file)}"
    if link.anchor:
        url += f"#{percent_encode(link.anchor)}"
    if link.key is not None:
        return json.dumps(url, ensure_ascii=False)
    if link.kind == "markdown":
        url_start, url_end = link.place
        return link.written[:url_start] + url + link.written[url_end:]
    return f"[{escape(link.label or link.target)}]({url})"
