"""The `scan` operation, which lists the sources that are new, changed, moved or removed since they were ingested."""

import os
from collections.abc import Sequence
from dataclasses import dataclass

from senses.ops import images
from senses.ops.memory import open_memory
from senses.sources import changes
from senses.vault import convert, layout, ledger
from senses.vault.vault import Vault

TO_READ = ("new", "changed", "unfinished")


@dataclass(frozen=True)
class Pending:
    path: str
    state: str  # new, changed, unfinished, moved or removed
    was: str | None = None  # Where a moved source was.


@dataclass(frozen=True)
class Problem:
    path: str
    message: str


@dataclass(frozen=True)
class Scanned:
    pending: list[Pending]
    images: list[str]  # Listed apart, because a scheduled job can be shown only some of them.
    problems: list[Problem]
    files: int
    hashed: int


def scan(vault: Vault) -> Scanned:
    """What waits in raw/, in Web Clipper's folder and in the ledger's folders."""
    found = _changes(vault)
    pending = []
    pictures = []
    problems = _misplaced_private_folders()
    for each in found.differences:
        if message := _problem(each):
            problems.append(Problem(each.path, message))
        elif _is_image_to_describe(each):
            pictures.append(each.path)
        else:
            pending.append(Pending(each.path, each.state, each.was or None))
    return Scanned(pending=pending, images=pictures, problems=problems, files=found.files, hashed=found.hashed)


def for_the_job(vault: Vault) -> list[Pending]:
    """The queue of `maintain`, in order."""
    return queue_of(vault, _changes(vault).differences)


def queue_of(vault: Vault, differences: Sequence[changes.Difference]) -> list[Pending]:
    """Those of the differences that a job can deal with: the texts, and then the images."""
    possible = [each for each in differences if not obstacle(vault, each)]
    return [Pending(each.path, each.state, each.was or None) for each in sorted(possible, key=_is_image_to_describe)]


def obstacle(vault: Vault, source: changes.Difference) -> str:
    """Why no job can read a source. Empty if one can."""
    return _problem(source) or (images.obstacle(vault, source.path) if _is_image_to_describe(source) else "")


def _changes(vault: Vault) -> changes.Scan:
    """The differences, after marking the sources that notes show to be done."""
    is_first = not changes.has_run(vault)
    found = changes.scan(vault)
    if is_first and any(layout.is_external(each.path) for each in found.differences):
        from senses.sources import cited  # It loads the parsers, which an idle scan does not need.

        with open_memory(vault=vault) as memory:
            cited.mark_cited(memory, found.differences)
        found = changes.scan(vault)._replace(hashed=found.hashed)
    has_new = any(each.state == "new" and not layout.is_external(each.path) for each in found.differences)
    # Under a schema, the wiki's own agent may take a source in at any time.
    if has_new and (found.is_fresh or vault.schema):
        from senses.sources import cited

        with open_memory(vault=vault) as memory:
            if cited.mark_taken_in_by_the_wiki(memory, found.differences):
                found = changes.scan(vault)._replace(hashed=found.hashed)
    return found


def _problem(source: changes.Difference) -> str:
    return source.problem if source.state in TO_READ else ""


def _is_image_to_describe(source: changes.Difference) -> bool:
    return source.state in TO_READ and convert.is_image(source.path)


def _misplaced_private_folders() -> list[Problem]:
    """A private folder that was renamed or misspelt no longer protects anything."""
    problems = []
    for folder in ledger.load().folders:
        if folder.private and not os.path.exists(folder.path):
            message = f"{folder.path} is listed as private but does not exist. Check the ledger."
            problems.append(Problem(folder.path, message))
    return problems
