"""A checkout's shared rules, read with no vault, and written out as Claude Code's rule files for other teammates."""

import os
import re
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from senses.errors import SensesError
from senses.notes import frontmatter, okf, routes
from senses.notes.gist import first_sentence
from senses.notes.text import MAX_NOTE_BYTES, decode, listed, one_line
from senses.vault import external, files, git, git_changes, layout, places, rule_copies
from senses.vault.git_files import top_of
from senses.vault.projects import BUNDLE


class Shared(NamedTuple):
    path: str  # From the top of the repository.
    meta: dict[str, Any]
    gist: str = ""  # Its description, or what stands in for one.
    problem: str = ""  # Why a note that may have patterns cannot be read.


@dataclass(frozen=True)
class RuleFiles:
    files: list[str]
    written: list[str]
    removed: list[str]
    notices: list[str] = field(default_factory=list)


def read(root: str, paths: list[str]) -> list[Shared]:
    """Those of these notes that are in force, or may be."""
    found = []
    for path in paths:
        try:
            if os.path.getsize(f"{root}/{path}") > MAX_NOTE_BYTES:
                raise SensesError("It is too large.")
            found.append(_parsed(root, path, decode(files.read_bytes(f"{root}/{path}") or b"")[0]))
        except (OSError, SensesError) as error:
            found.append(Shared(path, {}, problem=str(error)))
    return [note for note in found if note]


def at_commit(root: str, commit: str) -> list[Shared]:
    entries = []
    for row in git.names(root, "ls-tree", "-r", commit, "--", f"{BUNDLE}/"):  # "<mode> blob <id>\t<path>"
        details, _, path = row.partition("\t")
        if details.startswith("100") and layout.is_note(path) and "/." not in path:
            entries.append(git_changes.Entry(path, "", details.split()[2]))
    return [note for file in git_changes.read(root, entries)[0] if (note := _parsed(root, file.path, file.after))]


def may_have_patterns(text: str) -> bool:
    """For a note whose frontmatter cannot be read."""
    return bool(re.search(r"(?im)^\W*when_(added|removed)", text))


def _parsed(root: str, path: str, text: str) -> Shared | None:
    parsed = frontmatter.parse(text)
    if parsed.problem and may_have_patterns(text):
        return Shared(path, {}, problem=f"line {parsed.problem_line}: {parsed.problem}")
    if okf.is_retired(f"{root}/{path}", parsed.meta):
        return None
    gist = okf.description_of(parsed.meta) or first_sentence(parsed.body)
    return Shared(path, dict(parsed.meta), gist or okf.title_of(path, parsed.meta, parsed.body))


def write_rule_files(folder: str = ".") -> RuleFiles:
    """Write a file in .claude/rules/ for each shared rule, and remove those of rules that are gone."""
    root = top_of(places.absolute(folder))
    if not root or not (paths := external.bundle_notes(root)):
        raise SensesError(f"There is no {BUNDLE}/ with notes here. `senses project init --shared` starts one.")
    notes = read(root, [os.path.relpath(path, root) for path in paths])
    if broken := [note.path for note in notes if note.problem]:
        raise SensesError(
            f"{one_line(listed(broken))} cannot be read, and `senses audit` says why. Nothing was written."
        )
    if not _is_plain_folder(root):
        raise SensesError(f"{rule_copies.FOLDER} leads through a symlink, which senses never writes through.")
    wanted, present = _wanted(notes), _present(root)
    if taken := [path for path in wanted if path not in present and os.path.lexists(f"{root}/{path}")]:
        raise SensesError(
            f"{listed(taken)} has a person's own words, so nothing was written. Rename or delete it, and try again."
        )
    written = [path for path in wanted if present.get(path) != rule_copies.checksum_in(wanted[path])]
    removed = [path for path in present if path not in wanted]
    for path in written:
        os.makedirs(f"{root}/{rule_copies.FOLDER}", exist_ok=True)
        files.replace(f"{root}/{path}", wanted[path].encode())
    for path in removed:
        files.remove(f"{root}/{path}")
    notices = []
    if wanted and git.execute(root, ["check-ignore", "--quiet", "--", min(wanted)]).returncode == 0:
        notices.append(f"git ignores {rule_copies.FOLDER}, so teammates will not get these. Change .gitignore.")
    return RuleFiles(list(wanted), written, removed, notices)


def are_out_of_date(root: str, notes: list[Shared]) -> bool:
    """False for a team that has never generated any."""
    present = _present(root)
    return bool(present) and present != {path: rule_copies.checksum_in(text) for path, text in _wanted(notes).items()}


def _wanted(notes: list[Shared]) -> dict[str, str]:
    """The text of each file, by its path."""
    wanted = {}
    for path, meta, gist, _ in notes:
        if routes.is_rule(meta) and not layout.is_instructions(path):
            wanted[rule_copies.path_for(path)] = rule_copies.rendered(path, gist, meta)
    return wanted


def _present(root: str) -> dict[str, str]:
    """The checksum of each generated file, by its path."""
    folder = f"{root}/{rule_copies.FOLDER}"
    found = {}
    for entry in os.scandir(folder) if os.path.isdir(folder) and _is_plain_folder(root) else ():
        is_named_so = entry.name.startswith(rule_copies.PREFIX) and entry.is_file(follow_symlinks=False)
        if is_named_so and (checksum := rule_copies.checksum_at(entry.path)):
            found[f"{rule_copies.FOLDER}/{entry.name}"] = checksum
    return dict(sorted(found.items()))


def _is_plain_folder(root: str) -> bool:
    folder = f"{root}/{rule_copies.FOLDER}"
    return os.path.realpath(folder) == folder
