"""Telling how a wiki is kept from its files, as the lines of settings that would fit senses to it."""

import json
import os
import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress

from senses.errors import SensesError
from senses.index import gate, queries
from senses.index.queries import Entry
from senses.notes import okf
from senses.notes.phrases import counted, listed
from senses.ops import own_keys
from senses.ops.memory import Memory, whole_vault
from senses.vault import layout
from senses.vault.vault import Vault

_SCHEMA_PLACES = (*layout.SCHEMA_NAMES, "schema.md", "wiki/SCHEMA.md", "wiki/CLAUDE.md", "wiki/AGENTS.md")
# What a wiki's schema speaks of, and the instructions of a code repository do not.
_SCHEMA_SIGN = r"(?i)index\.md|log\.md|ingest|取り込"
_FEWEST_SIGNS = 2
_PRIVATE_SIGN = r"(?i)diary|journal|daily|private|personal|password|日記|日誌|個人|/\d{4}[-_.]?\d\d[-_.]?\d\d\.md$"
_SOURCE_FOLDERS = ("_raw", "raw-sources", "raw_sources", "_sources", "_inbox")
_FEWEST_PAGES = 3  # Without a schema that names a folder, it takes so many to show what it is for.
_MOST_NAMED = 5
_SINGULARS = {"people": "person", "analyses": "analysis", "syntheses": "synthesis"}


@whole_vault
def proposed_settings(memory: Memory) -> list[str]:
    """A line of `config.yaml` for each setting that should change. It keeps what the person has set already."""
    vault = memory.vault
    settings = vault.settings
    notes = [note for note in queries.knowledge(vault, memory.db) if "generated" not in note.meta]
    schema, schema_text = _schema(memory)
    clippings = _clippings(vault, notes, schema_text)
    pages = [note for note in notes if not vault.is_source(note.path) and _folder(note) not in clippings]
    index = own_keys.own_file(memory, layout.OWN_INDEXES)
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
        to_write += [index, own_keys.own_file(memory, layout.OWN_LOGS)]
    if closed := [path for path in dict.fromkeys(to_write) if path and not vault.is_writable(path)]:
        lines.append(_list_line("writable", [*settings.writable, *closed]))
    return lines


@whole_vault
def proposed_offer(memory: Memory) -> str:
    """The line of `config.yaml` that would offer the folders that are kept back, less any that look private."""
    paths = [note.path for note in queries.select(memory.vault, memory.db, gate.not_offered(memory.vault))]
    sizes = Counter(map(layout.top_folder, paths))
    private = Counter(layout.top_folder(path) for path in paths if re.search(_PRIVATE_SIGN, path))
    folders = sorted(folder for folder, size in sizes.items() if folder and 2 * private[folder] < size)
    return _list_line("offer", [*memory.vault.settings.offer, *folders]) if folders else ""


def set_aside(memory: Memory) -> list[str]:
    """The notes that will never be volunteered: a line for each reason, with their number and their places."""
    by_reason = defaultdict(list)
    for note in queries.entries(memory.vault, memory.db):
        if reason := memory.vault.aside_as(note.path):
            by_reason[reason].append(note.path)
    lines = []
    for reason, paths in sorted(by_reason.items()):
        places = sorted({path if len(paths) <= _MOST_NAMED else re.sub("/.*", "/", path) for path in paths})
        lines.append(f"{reason}: {counted(len(paths), 'note')} ({listed(places)})")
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
