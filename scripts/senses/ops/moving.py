"""The `move`, `archive` and `restore` operations."""

import os
import posixpath

from senses.errors import SensesError
from senses.language import tr
from senses.notes import descriptions, frontmatter, okf
from senses.notes.links import find_links, markdown_link
from senses.notes.names import fold
from senses.notes.resolve import name_key, resolve
from senses.ops import checks, paths, rules, stamping
from senses.ops.draft import Draft
from senses.ops.link_repair import Repair, relocate
from senses.ops.memory import Memory, Written
from senses.vault import layout, projects

# The keys that a summary does not take over from the note that it stands for.
_NOT_FOR_A_SUMMARY = ("verified", "aliases", "parent", "covers", descriptions.KEY)


def move(memory: Memory, note: str, to: str, *, expect: str | None = None, reason: str = "") -> Written:
    """Move or rename a note. `to` is a path, a folder, or a new name for the same folder."""
    with memory.change("move", reason) as draft:
        memory.require_every_link()
        old = movable(memory, note, expect)
        new = paths.destination(memory, _spelled_out(memory, old, to))
        if layout.is_external(old) != layout.is_external(new):
            raise SensesError("A note enters a shared bundle through `project promote`, and does not move back.")
        if new != old:
            if _is_taken(draft, new, but=old):
                raise SensesError(
                    f"{new} exists already, in this or another letter case. Choose another name, or merge."
                )
            meta = stamping.meta_of(draft, old)
            rules.refuse_narrowing(memory, draft, old, new, meta)
            leaves_project = projects.project_key(old, meta) and not projects.project_key(new, meta)
            if leaves_project and rules.is_rule_in_force(draft, old):
                stamping.set_keys(draft, old, {"project": layout.project_folder_name(old)})
            relocate(draft, old, new)
        return stamping.written(draft, new)


def archive(memory: Memory, note: str, *, summary: str = "", expect: str | None = None, reason: str = "") -> Written:
    """Move a note to archive/. A summary, if given, takes the note's name there, with the full text beside it."""
    checks.refuse_secrets(summary, "the summary")
    with memory.change("archive", reason) as draft:
        memory.require_every_link()
        old = movable(memory, note, expect)
        if layout.is_external(old):
            raise SensesError(
                f"{old} is shared through git, which keeps its history. Supersede it, or remove it there."
            )
        if layout.is_archived(old):
            raise SensesError(f"{old} is archived already. `restore` brings it back.")
        if memory.caller.run or draft.change.op == "dream":
            rules.refuse_archiving(draft, old)
        if rules.is_rule_in_force(draft, old):
            draft.warn(f"{old} was a rule, and is no longer told. `restore` brings it back.")
        path = vacant(draft, f"archive/{old}")
        if summary.strip():
            _archive_summarised(draft, old, path, summary)
        else:
            relocate(draft, old, path)
        return stamping.written(draft, path)


def restore(memory: Memory, note: str, *, expect: str | None = None, reason: str = "") -> Written:
    """Bring an archived note back to where it was, in full. A summary of it stays in the archive."""
    with memory.change("restore", reason) as draft:
        memory.require_every_link()
        in_archive = f"archive/{note}"
        if memory.vault.path_of(in_archive) == in_archive and draft.exists(in_archive):
            note = in_archive  # It was named by the path that it had before it was archived.
        archived = paths.find_writable(memory, note, expect)
        if not layout.is_archived(archived):
            raise SensesError(f"{archived} is not in the archive.")
        home = archived.removeprefix("archive/")
        if not memory.vault.is_writable(home) or layout.is_instructions(home):
            home = f"wiki/{posixpath.basename(home)}"
        path = vacant(draft, home)
        if original := original_of(draft, archived):
            _restore_summarised(draft, archived, original, path)
        else:
            relocate(draft, archived, path)
        return stamping.written(draft, path)


def movable(memory: Memory, note: str, expect: str | None) -> str:
    """The path of a note that may be moved."""
    path = paths.find_writable(memory, note, expect)
    if layout.is_instructions(path):
        raise SensesError(f"{path} holds the person's standing instructions, and stays where it is.")
    return path


def vacant(draft: Draft, path: str) -> str:
    """The path, numbered if it is taken."""
    chosen = path
    number = 1
    while _is_taken(draft, chosen):
        number += 1
        chosen = _suffixed(path, str(number))
    return chosen


def _is_taken(draft: Draft, path: str, but: str = "") -> bool:
    """Whether the path exists, or a file other than `but` has it in another letter case."""
    if draft.exists(path):
        return True
    namesakes = draft.named(name_key(path))
    return any(fold(other) == fold(path) and other != but for other in namesakes)


def _suffixed(path: str, word: str) -> str:
    return f"{path[: -len('.md')]} ({word}).md"


def _spelled_out(memory: Memory, old: str, to: str) -> str:
    """The full path that `to` means, whether it is a folder, a bare name or a path."""
    is_folder = to.endswith("/") or (to and os.path.isdir(memory.vault.file(to))) or to in layout.KEPT_FOLDERS
    if is_folder:
        return posixpath.join(to, posixpath.basename(old))
    path = to if layout.is_note(to) else f"{to}.md"
    if "/" in path:
        return path
    return posixpath.join(posixpath.dirname(old), path)


def _archive_summarised(draft: Draft, old: str, path: str, summary: str) -> None:
    original = vacant(draft, _suffixed(path, "original"))

    def follow(target: str, anchor: str) -> tuple[str, str]:
        if target != old:
            return target, anchor
        if anchor:
            return original, anchor  # Only the full text has the note's headings.
        return path, anchor

    repair = Repair(draft, draft.names_now(old, path, original), follow)
    draft.move(old, original)
    draft.write(path, "")  # It must exist before links can be led to it.
    repair.note(original, was=old)
    repair.others(old, path, original)
    parsed = frontmatter.parse(draft.text(original))
    meta = {"type": "note", "title": okf.title_of(old, parsed.meta, parsed.body)}
    meta |= {key: value for key, value in parsed.meta.items() if key.lower() not in _NOT_FOR_A_SUMMARY}
    meta["original"] = markdown_link(path, original, tr("full text"))
    meta |= stamping.generated(draft, {})
    body = repair.text(summary.strip(), was=old, now=path)
    draft.write(path, frontmatter.compose(meta, body + "\n"))


def original_of(draft: Draft, path: str) -> str | None:
    """The full text of a note that was archived under a summary."""
    links = [link for link in find_links(draft.text(path)) if link.key == "original"]
    if not links:
        return None
    original = resolve(path, links[0].kind, links[0].target, draft.named)
    if original and original != path and layout.is_archived(original):
        return original
    return None


def _restore_summarised(draft: Draft, summary: str, original: str, path: str) -> None:
    kept = vacant(draft, _suffixed(summary, "summary"))

    def follow(target: str, anchor: str) -> tuple[str, str]:
        if target == summary and anchor:
            return kept, anchor
        if target in (summary, original):
            return path, anchor
        return target, anchor

    repair = Repair(draft, draft.names_now(summary, original, path, kept), follow)
    draft.move(summary, kept)
    draft.move(original, path)
    repair.note(kept, was=summary)
    repair.note(path, was=original)
    repair.others(summary, original, path, kept)
