"""The `init` operation: creating a vault, or adopting an existing folder of notes as one."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from senses import bundle
from senses.errors import SensesError
from senses.index import gate
from senses.index.refresh import Progress
from senses.install import detecting
from senses.notes.names import fold
from senses.ops.memory import open_memory
from senses.upkeep import pages
from senses.vault import files, layout, lock, places, presence, read_counts, settings, tables
from senses.vault.spelling import Spelling
from senses.vault.vault import Vault, chosen_root


@dataclass(frozen=True)
class Initialised:
    vault: str
    adopted: bool  # Whether it held files before.
    added: list[str]
    notes: int
    settings: str
    notices: list[str]
    proposed: list[str] = field(default_factory=list)  # Lines for the settings, which only the person adds.
    set_aside: list[str] = field(default_factory=list)
    not_offered: int = 0
    proposed_offer: str = ""


def init(folder: str | None = None, *, progress: Progress | None = None) -> Initialised:
    """Add what is missing, change no existing byte, and remember the vault."""
    chosen = settings.load()
    root = places.absolute(folder) if folder else chosen_root(chosen)
    _check_place(root)
    if not folder and presence.has_vanished(root):
        raise SensesError(presence.problem(root))
    try:
        os.makedirs(root, exist_ok=True)
        _follow_move(places.absolute(chosen.vault), root)
        vault = Vault(root, chosen)
        adopted = any(vault.walk())
        notices = _folder_clash_notices(vault) + _letter_case_notices(vault)
        added = _add_starter(vault)
        # SENSES_VAULT is an override for one shell, not a choice to remember.
        if folder or not os.environ.get("SENSES_VAULT") or not os.path.exists(places.config_file()):
            from senses.vault import config  # It loads pydantic.

            config.save(vault=places.shortened(root))
        if not os.path.lexists(places.ledger_file()):
            files.replace(places.ledger_file(), bundle.text("ledger.yaml").encode())
    except OSError as error:
        raise SensesError(f"{error.filename} cannot be written: {error.strerror}. Choose another folder.") from error
    with open_memory(vault=vault) as memory:
        notes = memory.refresh(progress).notes
        added += pages.regenerate(memory)
        proposed = detecting.proposed_settings(memory)
        set_aside = detecting.set_aside(memory)
        not_offered = gate.count_not_offered(vault, memory.db)
        proposed_offer = detecting.proposed_offer(memory)
    notices += [f"{path} was passed over, as {problem}." for path, problem in vault.obsidian.problems]
    return Initialised(
        vault=root,
        adopted=adopted,
        added=added,
        notes=notes,
        settings=places.config_file(),
        notices=notices,
        proposed=proposed,
        set_aside=set_aside,
        not_offered=not_offered,
        proposed_offer=proposed_offer,
    )


def _check_place(root: str) -> None:
    if os.path.exists(root) and not os.path.isdir(root):
        raise SensesError(f"{root} is a file. Give a folder.")
    if places.is_inside(places.absolute("~"), root):
        raise SensesError(f"{root} holds all your files. Give the vault a folder of its own, such as ~/senses-vault.")
    if places.is_inside(root, places.absolute(places.claude_dir())):
        raise SensesError(f"Claude Code refuses writes under {places.claude_dir()}. Choose a folder elsewhere.")


def _follow_move(old: str, new: str) -> None:
    """A vault that has moved keeps its journal, so that `undo` and `purge` still reach what was done before."""
    is_known = os.path.exists(os.path.join(new, read_counts.own_table()))
    if presence.has_vanished(old) and is_known and not os.path.exists(places.state_of(new)):
        os.rename(places.state_of(old), places.state_of(new))


def _is_new_to_senses(vault: Vault) -> bool:
    """A vault that senses has used on any device holds a table of read counts."""
    return not tables.names(vault, "reads")


def _folder_clash_notices(vault: Vault) -> list[str]:
    """Warn if a vault that is being adopted has files in folders that senses uses for itself."""
    if not _is_new_to_senses(vault):
        return []
    # A wiki with its own index uses these two as senses does.
    agreed = ("wiki", "raw") if os.path.isfile(vault.file("wiki/index.md")) else ()
    names = [f"{name}/" for name in layout.KEPT_FOLDERS if name not in agreed and any(vault.walk(name))]
    if not names:
        return []
    advice = "Rename or `exclude` any that holds something else."
    return [f"senses has its own use for folders of these names: {', '.join(names)}. {advice}"]


def _letter_case_notices(vault: Vault) -> list[str]:
    spelling = Spelling()
    return [
        f"This disk takes {name}/ for your {spelling.of_name(vault.file(name))}/, so senses cannot add notes there. "
        f"Give yours another name, or call it {name}/ to share it."
        for name in layout.MODEL_FOLDERS
        if spelling.is_other_case(vault.file(name))
    ]


def _add_starter(vault: Vault) -> list[str]:
    """Add the standard folders, and in a new vault the starter notes. Returns what was added."""
    # These come before the lock, which is refused in a vault that has been emptied.
    added = [f"{name}/" for name in layout.KEPT_FOLDERS if not os.path.lexists(vault.file(name))]
    for folder in added:
        os.makedirs(vault.file(folder), exist_ok=True)
    with lock.locked(vault):
        # A starter note that the person has since removed or renamed stays away.
        is_new = _is_new_to_senses(vault)
        taken = {fold(os.path.basename(path)) for path, _ in vault.walk()}
        starter = Path(bundle.path("vault"))
        starter_notes = sorted(starter.rglob("*.md")) if is_new else []
        for file in starter_notes:
            path = file.relative_to(starter).as_posix()
            # A second note of a name in use would take over the links to the first.
            if fold(file.name) in taken:
                continue
            if vault.path_of(path) == path and not os.path.lexists(vault.file(path)):
                files.write_new(vault.file(path), file.read_bytes())
                added.append(path)
    return added
