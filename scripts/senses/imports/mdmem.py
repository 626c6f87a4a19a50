"""Reading an mdmem store."""

import glob
import os
import re
from collections.abc import Iterator

from senses.errors import SensesError
from senses.imports.source import Note, Source, beneath, meta_of, stem_of
from senses.notes import okf
from senses.notes.text import one_line, unix_newlines
from senses.notes.times import parse_time, timestamp
from senses.vault import layout
from senses.vault.changelog import Row
from senses.vault.read_counts import Usage
from senses.vault.vault import Vault

_INDEX = "index.md"
_LOG = "archive/_manager_log.md"
# `- [[id]] (archived) - description`, giving the id and the description.
_INDEX_LINE = re.compile(r"(?m)^- \[\[([^\]\n]+)\]\](?: \(archived\))? [—–-] ?(.*)")
# `## time - operation: id, id`, giving the time, the operation and the ids.
_LOG_HEADING = re.compile(r"(?m)^## (\S+) [—–-] (\w+): ?(.*)")
_READ_COUNT = re.compile("[0-9]{1,9}")


def read(vault: Vault, folder: str) -> list[Source]:
    if os.path.isdir(f"{folder}/memory") and not os.path.islink(f"{folder}/memory") and not _is_store(folder):
        folder += "/memory"  # Where mdmem keeps it by default.
    source = Source(folder)
    texts = source.texts() if _is_store(folder) or os.path.isdir(f"{folder}/concepts") else {}
    index = unix_newlines(texts.pop(_INDEX, ""))
    log = unix_newlines(texts.pop(_LOG, ""))
    descriptions = {name: _without_tags(line) for name, line in _INDEX_LINE.findall(index)}
    if not (log or descriptions or any("access_count" in meta_of(text) for text in texts.values())):
        raise SensesError(
            f"{folder} is not an mdmem store: it has no index.md that lists notes by id. Give the folder that "
            "MDMEM_ROOT names, or import it as another kind."
        )
    source.notes = [_note(file, text, descriptions) for file, text in texts.items()]
    for name in sorted(descriptions.keys() - {note.name for note in source.notes}):
        source.report(_INDEX, f"It lists {name} ({descriptions[name]}), for which no note came.")
    source.history = list(_history(log))
    return [source]


def has_notes(folder: str) -> bool:
    return any(path != _LOG for path in glob.iglob("*/*.md", root_dir=folder))


def _is_store(folder: str) -> bool:
    return any(os.path.isfile(os.path.join(folder, file)) for file in (_INDEX, _LOG))


def _without_tags(line: str) -> str:
    description, found, tags = line.rstrip().rpartition("`tags: ")
    return one_line(description if found and tags.endswith("`") else line)


def _note(file: str, text: str, descriptions: dict[str, str]) -> Note:
    meta = meta_of(text)
    name = okf.text_of(meta, "id") or stem_of(file)
    if layout.is_archived(file):
        folder = beneath("archive/wiki", file.removeprefix("archive/"))
    else:
        folder = beneath("wiki", file)
    updated = parse_time(okf.text_of(meta, "updated"))
    stamp = {"by": "process:mdmem", "at": timestamp(updated)} if updated else None
    defaults = {"id": name, "description": descriptions.get(name), "generated": stamp}
    count = okf.text_of(meta, "access_count")
    reads = int(count) if _READ_COUNT.fullmatch(count) else 0
    usage = Usage(reads, parse_time(meta.get("last_access")) or 0)
    # senses keeps these elsewhere, and left in the note they would go stale.
    dropped = ["access_count", "last_access"]
    if updated:
        dropped.append("updated")
    return Note(file, name, text, folder=folder, title=name, defaults=defaults, dropped=dropped, usage=usage)


def _history(log: str) -> Iterator[Row]:
    # After the preamble, each entry gives four parts: the three groups of its heading, and the text below it.
    parts = _LOG_HEADING.split(log)
    for start in range(1, len(parts), 4):
        written, op, names, details = parts[start : start + 4]
        actor = re.search(r"(?m)^- actor: (.*)", details)
        reason = details.partition("- rationale:")[2] or details
        if at := parse_time(written):
            who = one_line(actor[1]) if actor else "unspecified"
            notes = [name.strip() for name in names.split(",")]
            yield Row(at=timestamp(at), id="", actor=who, op=op, paths=notes, moved={}, reason=one_line(reason))
