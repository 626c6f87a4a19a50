"""The `init` operation: creating a vault, or adopting an existing folder of notes as one.

It tells from an adopted wiki's files how that is kept, and proposes the lines of settings that would fit senses to it.
"""

import json
import os
import posixpath
import re
import shlex
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from senses import bundle
from senses.errors import SensesError
from senses.index import gate, queries
from senses.index.queries import Entry
from senses.index.refresh import Progress
from senses.language import ENGLISH, NAMES, tr, tr_count
from senses.notes import okf
from senses.notes.names import fold
from senses.notes.text import listed
from senses.ops import wiki_style
from senses.ops.memory import Memory, open_memory, whole_vault
from senses.upkeep import pages
from senses.vault import files, layout, lock, own_language, places, presence, read_counts, settings, tables
from senses.vault.files import Spelling
from senses.vault.vault import Vault, chosen_root

_SCHEMA_PLACES = (*layout.SCHEMA_NAMES, "schema.md", "wiki/SCHEMA.md", "wiki/CLAUDE.md", "wiki/AGENTS.md")
# What a wiki's schema speaks of, and the instructions of a code repository do not.
_SCHEMA_SIGN = r"(?i)index\.md|log\.md|ingest|取り込"
_FEWEST_SIGNS = 2
_PRIVATE_SIGN = r"(?i)diary|journal|daily|private|personal|password|日記|日誌|個人|/\d{4}[-_.]?\d\d[-_.]?\d\d\.md$"
_SOURCE_FOLDERS = ("_raw", "raw-sources", "raw_sources", "_sources", "_inbox")
_FOLDERS_OF_MEMORIES = ("wiki", "projects", "qa", "artifacts")
_FEWEST_PAGES = 3  # Without a schema that names a folder, it takes so many to show what it is for.
_MOST_NAMED = 5
_SINGULARS = {"people": "person", "analyses": "analysis", "syntheses": "synthesis"}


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
    language: str = ENGLISH


def init(folder: str | None = None, *, language: str = "", progress: Progress | None = None) -> Initialised:
    """Add what is missing, change no byte of the person's, and remember the vault."""
    if language and language not in NAMES:
        raise SensesError(f"There is no language {language!r}. The languages are: {', '.join(NAMES)}.")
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
        notices = _folder_clash_notices(vault) + _letter_case_notices(vault) + _left_behind_notices(vault)
        added = _add_starter(vault, language)
        # SENSES_VAULT is an override for one shell, not a choice to remember.
        if folder or not os.environ.get("SENSES_VAULT") or not os.path.exists(places.config_file()):
            from senses.vault import config  # It loads pydantic.

            config.save(vault=places.shortened(root))
        if not os.path.lexists(places.ledger_file()):
            files.replace(places.ledger_file(), bundle.text("ledger.yaml").encode())
    except OSError as error:
        raise SensesError(
            tr("{path} cannot be written: {cause}. Choose another folder.", path=error.filename, cause=error.strerror)
        ) from error
    with open_memory(vault=vault) as memory:
        notes = memory.refresh(progress).notes
        added += pages.regenerate(memory)
        proposed = _proposed_settings(memory)
        set_aside = _set_aside(memory)
        not_offered = gate.count_not_offered(vault, memory.db)
        proposed_offer = _proposed_offer(memory)
    notices += [
        tr("{path} was passed over, as {problem}.", path=path, problem=problem)
        for path, problem in vault.obsidian.problems
    ]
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
        language=vault.language,
    )


def _check_place(root: str) -> None:
    if os.path.exists(root) and not os.path.isdir(root):
        raise SensesError(tr("{root} is a file. Give a folder.", root=root))
    if places.is_inside(places.absolute("~"), root):
        raise SensesError(
            tr("{root} holds all your files. Give the vault a folder of its own, such as ~/senses-vault.", root=root)
        )
    if places.is_inside(root, places.absolute(places.claude_dir())):
        raise SensesError(
            tr("Claude Code refuses writes under {folder}. Choose a folder elsewhere.", folder=places.claude_dir())
        )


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
    return [
        tr(
            "senses has its own use for folders of these names: {names}. A wiki's pages are right in wiki/, and its "
            "sources in raw/. Rename or `exclude` any that holds something else.",
            names=", ".join(names),
        )
    ]


def _left_behind_notices(vault: Vault) -> list[str]:
    """The rules of the vault that was in use stop holding. Whether they belong in this one is for the person to say."""
    earlier = Vault(places.absolute(vault.settings.vault), vault.settings)
    if places.is_inside(earlier.root, vault.root):
        return []
    starters = own_language.starter_notes(earlier.language)
    notes = [path for name in _FOLDERS_OF_MEMORIES for path, _ in earlier.walk(name) if path not in starters]
    notes = [path for path in notes if layout.is_note(path) and posixpath.basename(path) != "index.md"]
    missing = [path for path in notes if not os.path.lexists(vault.file(path))]
    if not missing:
        return []
    folders = [earlier.file(name) for name in dict.fromkeys(map(layout.top_folder, missing))]
    return [
        tr(
            "{notes} stayed in {earlier}, and any rules among them no longer hold. To bring them along, run:\n  {line}",
            notes=tr_count("{count} note", "{count} notes", len(missing)),
            earlier=places.shortened(earlier.root),
            line=shlex.join(["cp", "-Rn", *folders, vault.root]),
        )
    ]


def _letter_case_notices(vault: Vault) -> list[str]:
    spelling = Spelling()
    return [
        tr(
            "This disk takes {name}/ for your {yours}/, so senses cannot add notes there. Give yours another "
            "name, or call it {name}/ to share it.",
            name=name,
            yours=spelling.of_name(vault.file(name)),
        )
        for name in layout.MODEL_FOLDERS
        if spelling.is_other_case(vault.file(name))
    ]


def _add_starter(vault: Vault, chosen: str) -> list[str]:
    """Add the standard folders, and in a new vault the starter notes. Returns what was added."""
    # These come before the lock, which is refused in a vault that has been emptied.
    added = [f"{name}/" for name in layout.KEPT_FOLDERS if not os.path.lexists(vault.file(name))]
    for folder in added:
        os.makedirs(vault.file(folder), exist_ok=True)
    before = vault.language
    language = chosen or own_language.by_default(vault.root)
    if language != before or (chosen and chosen != own_language.stored(vault.root)):
        if vault.path_of(own_language.FILE) != own_language.FILE:
            raise SensesError(f"{own_language.FILE} is reached through a symlink, which senses never writes through.")
        own_language.save(vault.root, language)
    with lock.locked(vault):
        is_new = _is_new_to_senses(vault)
        pairs = zip(
            own_language.starter_notes(before).items(), own_language.starter_notes(language).items(), strict=True
        )
        for (old_path, old_data), (path, data) in pairs:
            # One that is untouched follows the language. One that the person has removed or renamed stays away.
            is_outdated = old_data != data and own_language.is_untouched(vault.root, old_path, old_data)
            if is_outdated:
                files.remove(vault.file(old_path))
            if (is_outdated and path == old_path) or ((is_new or is_outdated) and _is_free(vault, path)):
                files.write_new(vault.file(path), data)
                added.append(path)
    return added


def _is_free(vault: Vault, path: str) -> bool:
    """A second note of a name in use would take over the links to the first."""
    name = fold(os.path.basename(path))
    is_taken = any(fold(os.path.basename(other)) == name for other, _ in vault.walk())
    return not is_taken and vault.path_of(path) == path and not os.path.lexists(vault.file(path))


@whole_vault
def _proposed_settings(memory: Memory) -> list[str]:
    """A line of `config.yaml` for each setting that should change. It keeps what the person has set already."""
    vault = memory.vault
    settings = vault.settings
    notes = [note for note in queries.knowledge(vault, memory.db) if "generated" not in note.meta]
    schema, schema_text = _schema(memory)
    clippings = _clippings(vault, notes, schema_text)
    pages = [note for note in notes if not vault.is_source(note.path) and _folder(note) not in clippings]
    index = wiki_style.own_file(memory, layout.OWN_INDEXES)
    if layout.is_wiki(index):  # Then the other folders hold something else, such as code.
        pages = [page for page in pages if layout.is_wiki(page.path)]
    folders = _folders(pages, schema_text)
    lines = []
    if schema and not settings.schema:
        lines.append(f"schema: {_yaml(schema)}")
    if folders and not settings.folders:
        pairs = ", ".join(f"{_yaml(kind)}: {_yaml(folder)}" for kind, folder in folders.items())
        lines.append(f"folders: {{{pairs}}}")
    if clippings:
        lines.append(_list_line("clippings", [*vault.clippings, *clippings]))
    to_write = list((settings.folders or folders).values())
    if schema:
        to_write += [index, wiki_style.own_file(memory, layout.OWN_LOGS)]
    if closed := [path for path in dict.fromkeys(to_write) if path and not vault.is_writable(path)]:
        lines.append(_list_line("writable", [*settings.writable, *closed]))
    return lines


@whole_vault
def _proposed_offer(memory: Memory) -> str:
    """The line of `config.yaml` that would offer the folders that are kept back, less any that look private."""
    paths = [note.path for note in queries.select(memory.vault, memory.db, gate.not_offered(memory.vault))]
    sizes = Counter(map(layout.top_folder, paths))
    private = Counter(layout.top_folder(path) for path in paths if re.search(_PRIVATE_SIGN, path))
    folders = sorted(folder for folder, size in sizes.items() if folder and 2 * private[folder] < size)
    folders = [folder for folder in folders if folder not in _SOURCE_FOLDERS]
    return _list_line("offer", [*memory.vault.settings.offer, *folders]) if folders else ""


def _set_aside(memory: Memory) -> list[str]:
    """The notes that will never be volunteered: a line for each reason, with their number and their places."""
    by_reason = defaultdict(list)
    for note in queries.entries(memory.vault, memory.db):
        if reason := memory.vault.aside_as(note.path):
            by_reason[reason].append(note.path)
    lines = []
    for reason, paths in sorted(by_reason.items()):
        places = sorted({path if len(paths) <= _MOST_NAMED else re.sub("/.*", "/", path) for path in paths})
        notes = tr_count("{count} note", "{count} notes", len(paths))
        lines.append(f"{tr(reason)}: {notes} ({listed(places)})")
    return lines


def _schema(memory: Memory) -> tuple[str, str]:
    """The path and the text of the note that says most about keeping a wiki."""
    vault = memory.vault
    texts = {}
    for place in [vault.schema] if vault.schema else _SCHEMA_PLACES:
        if queries.entry(vault, memory.db, place):
            with suppress(SensesError):
                texts[place] = memory.view.text(place)
    signs = {place: len(re.findall(_SCHEMA_SIGN, text)) for place, text in texts.items()}
    best = max(signs, key=lambda place: signs[place], default="")
    if best and (vault.schema or signs[best] >= _FEWEST_SIGNS):
        return best, texts[best]
    return "", ""


def _clippings(vault: Vault, notes: Sequence[Entry], schema: str) -> list[str]:
    """Folders of sources that the settings lack: those with a usual name, and those that Web Clipper has filled."""
    found = [name for name in _SOURCE_FOLDERS if os.path.isdir(vault.file(name)) or _names(schema, name)]
    sizes = Counter(map(_folder, notes))
    clipped = Counter(_folder(note) for note in notes if "clippings" in okf.tags_of(note.meta))
    found += [folder for folder, count in sorted(clipped.items()) if folder and 2 * count > sizes[folder]]
    unknown = [folder for folder in dict.fromkeys(found) if not vault.is_source(f"{folder}/")]
    return [folder for folder in unknown if not layout.is_kept(f"{folder}/")]


def _folders(pages: Sequence[Entry], schema: str) -> dict[str, str]:
    """Each type's folder. Where pages have no type, a folder that the schema names gives its own name."""
    by_folder = defaultdict(list)
    for page in pages:
        is_ours = layout.is_kept(page.path) and not layout.is_wiki(page.path)
        if _folder(page) and not is_ours:
            by_folder[_folder(page)].append(page.type.lower())
    folders: dict[str, str] = {}
    # Of two folders for one type, the fuller wins.
    for folder, types in sorted(by_folder.items(), key=lambda pair: (-len(pair[1]), pair[0])):
        name = posixpath.basename(folder)
        kind, count = Counter(types).most_common(1)[0]
        is_typed = bool(kind) and 2 * count > len(types)
        if folder == "wiki":
            continue  # Notes go there anyway.
        if schema and _names(schema, name):
            folders.setdefault(kind if is_typed else _singular(name.lower()), folder)
        elif not schema and is_typed and count >= _FEWEST_PAGES:
            folders.setdefault(kind, folder)
    return dict(sorted(folders.items()))


def _folder(note: Entry) -> str:
    return posixpath.dirname(note.path)


def _names(schema: str, folder: str) -> bool:
    return re.search(rf"(?<![A-Za-z0-9_-]){re.escape(folder)}/", schema) is not None


def _singular(name: str) -> str:
    return _SINGULARS.get(name) or re.sub("ies$", "y", name).removesuffix("s") or name


def _list_line(key: str, items: Sequence[str]) -> str:
    return f"{key}: [{', '.join(map(_yaml, items))}]"


def _yaml(text: str) -> str:
    """In quotes, unless YAML can only read it as this text."""
    is_plain = re.fullmatch(r"[^\W\d][\w./-]*", text) and text.lower() not in ("true", "false", "null")
    return text if is_plain else json.dumps(text, ensure_ascii=False)
