"""`senses import`: writing the notes and attachments of another tool's memory into the vault, as one change."""

import itertools
import os
import posixpath
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

from senses.errors import SensesError
from senses.imports import claude_memory, mdmem, operator
from senses.imports.source import Note, Problem, Source, refuse_private, stem_of
from senses.language import speaking, tr, translatable_all
from senses.notes import frontmatter, line_patterns, okf, routes, splice
from senses.notes.inline import escape, fenced, unescape
from senses.notes.links import Link, find_links
from senses.notes.names import conflict_marker_line, file_stem
from senses.notes.relink import retarget
from senses.notes.resolve import name_key, resolve
from senses.notes.secrets import find_secrets
from senses.notes.text import one_line, version
from senses.ops import history, paths
from senses.ops.creating import first_sentence
from senses.ops.draft import Draft
from senses.ops.memory import Memory, refreshed
from senses.vault import changelog, layout, lock, places, read_counts, tables
from senses.vault.read_counts import Usage
from senses.vault.vault import Vault

_RECEIPT_COLUMNS = translatable_all("source", "project", "name", "version there", "note", "version here")


class Receipt(NamedTuple):
    """What an import brought of one note, so that importing again adds only what is new.

    Each import writes a table of these in log/ as part of its change, so undoing the import removes them too.
    """

    source: str
    project: str
    name: str
    version: str  # Of the text as it came from the source.
    path: str
    written: str  # The version of the note as the import left it.


def _write_receipts(draft: Draft, kind: str, receipts: list[Receipt]) -> None:
    rows = [[*map(tr, _RECEIPT_COLUMNS)], ["---"] * len(_RECEIPT_COLUMNS)]
    for receipt in receipts:
        rows.append([escape(cell) or "-" for cell in receipt])
    table = "".join(f"| {' | '.join(row)} |\n" for row in rows)
    meta = {"type": "log", "format": tables.FORMAT, "change": draft.change.id, "at": draft.change.at}
    draft.write(f"log/import-{kind}-{draft.change.id}.md", frontmatter.compose(meta, f"{layout.MARKER}\n\n{table}"))


def _read_receipts(vault: Vault, kind: str) -> list[Receipt]:
    """Oldest first, each with the path that its note has been moved to since."""
    receipts = []
    for table in sorted(_receipt_tables(vault, kind), key=lambda table: float(table.meta.get("at", 0))):
        moves = _moves_since(vault, table.meta.get("change"))
        for row in table.rows:
            receipt = Receipt(*("" if cell == "-" else unescape(cell) for cell in row))
            receipts.append(receipt._replace(path=moves.get(receipt.path, receipt.path)))
    return receipts


def has_imported(vault: Vault, kind: str, folder: str) -> bool:
    source = escape(places.shortened(folder))
    return any(row[0] == source for table in _receipt_tables(vault, kind) for row in table.rows)


def _receipt_tables(vault: Vault, kind: str) -> list[tables.Table]:
    return [tables.read(vault, path, _RECEIPT_COLUMNS) for path in tables.names(vault, f"import-{kind}")]


def _moves_since(vault: Vault, change: object) -> dict[str, str]:
    """From the old path of each note that was moved after this change, to its present path."""
    now: dict[str, str] = {}
    # The rows come newest first, so a note's later moves are known by the time an earlier one is met.
    for row in itertools.takewhile(lambda row: row.id != change, history.all_rows(vault)):
        now |= {old: now.get(new, new) for new, old in row.moved.items()}
    return now


@dataclass
class Imported:
    dry_run: bool
    change: str | None = None
    added: list[str] = field(default_factory=list)
    updated: list[str] = field(default_factory=list)
    unchanged: int = 0
    problems: list[Problem] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)


@refreshed
def import_folder(memory: Memory, kind: str, folder: str, *, project: str = "", dry_run: bool = False) -> Imported:
    """Bring in what has not come before. `project` is the folder whose memory Claude Code kept there."""
    vault = memory.vault
    with speaking(vault.language):
        sources = _read(vault, kind, places.absolute(folder), project and places.absolute(project))
        reason = tr("from {kind}", kind=kind)
    result = Imported(dry_run)
    with memory.change("import", reason, dry_run=dry_run) as draft:
        earlier = _read_receipts(vault, kind)
        writers = [_SourceWriter(memory, source, earlier, result) for source in sources]
        fresh = []
        for writer in writers:
            fresh += writer.write()
        if fresh:
            _write_receipts(draft, kind, fresh)
            result.change = None if dry_run else draft.change.id
    if not dry_run:
        for writer in writers:
            writer.carry_over_log()
    result.problems = [problem for source in sources for problem in source.problems]
    if result.added:
        result.notices = [notice for source in sources for notice in source.notices]
    return result


def _read(vault: Vault, kind: str, folder: str, project: str) -> list[Source]:
    for given in filter(None, (folder, project)):
        if not os.path.isdir(given):
            raise SensesError(f"There is no folder at {given}. Nothing was imported.")
    if places.is_inside(folder, vault.root):
        raise SensesError(f"{folder} is part of the vault already. Import from a folder outside it.")
    refuse_private(folder)
    if kind == "claude-memory":
        sources = claude_memory.read(vault, folder, project)
    elif project:
        raise SensesError("--project goes only with claude-memory. Leave it out.")
    else:
        sources = {"mdmem": mdmem.read, "operator": operator.read}[kind](vault, folder)
    files = (os.path.join(source.root, note.file) for source in sources for note in source.notes)
    if any(places.is_inside(file, vault.root) for file in files):
        raise SensesError(f"The vault lies inside {folder}, which an import must leave untouched. Move one of them.")
    return sources


def _link_targets(source: Source) -> dict[str, str]:
    """From each path that a link in the source may use, to the file that it means."""
    targets = {}
    for note in source.notes:  # A link may use a note's name where that is not the name of its file.
        by_name = posixpath.join(posixpath.dirname(note.file), f"{note.name}.md")
        targets[by_name] = note.file
    for file in source.attachments:
        targets[file] = file
    for note in source.notes:
        targets[note.file] = note.file
    return targets


class _SourceWriter:
    """Writes one source into the open change, and adds what it did to `result`."""

    def __init__(self, memory: Memory, source: Source, earlier: list[Receipt], result: Imported) -> None:
        self._memory = memory
        self._draft = memory.view
        self._source = source
        self._result = result
        self._origin = places.shortened(source.root)
        self._by_name = {each.name: each for each in earlier if each.source == self._origin}
        # The same folder may lie elsewhere by now, or on another device.
        self._by_content = {(each.name, each.version): each for each in earlier if each.project == source.project}
        self._paths: dict[str, str] = {}  # From a file of the source to its path in the vault.
        self._receipts: list[Receipt] = []
        self._files = _link_targets(source)
        self._by_key = defaultdict(list)
        for file in self._files:
            self._by_key[name_key(file)].append(file)

    def write(self) -> list[Receipt]:
        """Draft the new and changed notes, and the attachments that they link to. Returns their receipts."""
        source = self._source
        namesakes = Counter(note.name for note in source.notes)
        texts = {}
        links = {}
        unlinked = set(source.attachments)
        for note in source.notes:
            with self._reporting_errors(note.file):
                text = _converted(source, note)
                links[note.file] = find_links(text)
                unique_name = note.name if namesakes[note.name] == 1 else note.file
                if self._place(note, unique_name, text):
                    texts[note.file] = text
            linked = {self._linked_file(note.file, link) for link in links.get(note.file, ())}
            for file in sorted(linked & unlinked):
                unlinked.remove(file)
                with self._reporting_errors(file):
                    self._attach(file, note.folder)
        for file in sorted(unlinked):
            source.report(file, "Left behind: it is not Markdown, and no note links to it.")
        # Links are repaired last, when every file has its path in the vault.
        for file, text in texts.items():
            self._repair_links(file, text, links[file])
        return [self._with_written_version(receipt) for receipt in self._receipts]

    def carry_over_log(self) -> None:
        """Bring over the source's read counts and history.

        An undo does not remove these, so only what is missing is added. That also completes an import that crashed.
        """
        with lock.locked(self._memory.vault):
            self._carry_over_read_counts()
            self._carry_over_history()

    def _carry_over_read_counts(self) -> None:
        vault = self._memory.vault
        counts = read_counts.counts(vault)
        missing = {}
        for note in self._source.notes:
            path = self._paths.get(note.file, "")
            reads = note.usage.reads - counts.get(path, Usage()).reads
            if reads > 0 and os.path.isfile(vault.file(path)):
                missing[path] = Usage(reads, note.usage.last)
        if missing:
            read_counts.publish(vault, add=missing)

    def _carry_over_history(self) -> None:
        if not self._source.history:
            return
        vault = self._memory.vault
        by_name = {note.name: self._paths[note.file] for note in self._source.notes if note.file in self._paths}
        logged = {row.id for row in changelog.newest_first(vault)}
        for number, row in enumerate(self._source.history):
            # The id comes from the row itself, so that a later import recognises it.
            row_id = "i" + version(ascii((number, row)).encode())[:10]
            if row_id not in logged:
                row_paths = [by_name.get(name, name) for name in row.paths]
                changelog.append(vault, row._replace(id=row_id, paths=row_paths))

    def _repair_links(self, file: str, text: str, links: list[Link]) -> None:
        """Draft the note again, with each link leading to the same file as it did in the source."""
        draft = self._draft
        path = self._paths[file]
        changes = []
        for link in links:
            target = self._paths.get(self._linked_file(file, link))
            if target and resolve(path, link.kind, link.target, draft.named) != target:
                changes.append((link, target, link.anchor))
        draft.put(path, retarget(text, path, changes, draft.named).encode())

    def _with_written_version(self, receipt: Receipt) -> Receipt:
        if receipt.written:
            return receipt
        return receipt._replace(written=self._draft.version(receipt.path))

    @contextmanager
    def _reporting_errors(self, file: str) -> Iterator[None]:
        """One bad file must not stop the rest."""
        try:
            yield
        except SensesError as error:
            self._source.report(file, f"Left behind. {error}")

    def _linked_file(self, file: str, link: Link) -> str:
        """The source's file that a link in `file` leads to. Empty if there is none."""
        if not link.target:
            return ""
        found = resolve(file, link.kind, link.target, lambda key: self._by_key.get(key, ()))
        return self._files[found] if found else ""

    def _place(self, note: Note, name: str, text: str) -> bool:
        """Choose the note's path, and say whether it is to be written."""
        data = text.encode()
        if find_secrets(text):
            raise SensesError("It holds a secret that could not be masked.")
        if self._was_imported(note.file, name, data):
            return False
        if known := self._by_name.get(name):
            same_state = layout.is_archived(known.path) == note.folder.startswith("archive/")
            if not (same_state and self._is_untouched(known)):
                self._source.report(
                    note.file, "It has changed since it was imported. The vault's note was kept as it is."
                )
                return False
        path = known.path if known else paths.free_path(self._memory, note.folder, note.title)
        self._put(note.file, name, path, data)
        return True

    def _attach(self, file: str, folder: str) -> None:
        data = self._source.data(file)
        if data is None or self._was_imported(file, file, data):
            return
        stem = file_stem(stem_of(file))
        extension = posixpath.splitext(file)[1]
        path = f"{folder}/{stem}{extension}"
        number = 1
        while self._draft.named(name_key(path)) or self._draft.exists(path):
            number += 1
            path = f"{folder}/{stem} ({number}){extension}"
        if file in self._by_name:
            self._source.report(file, "It has changed since it was imported. The vault's file was kept as it is.")
        elif find_secrets(data.replace(b"\0", b"").decode(errors="replace")):  # Without NULs, UTF-16 reads as text.
            raise SensesError("It seems to hold a secret.")
        else:
            self._put(file, file, path, data)

    def _was_imported(self, file: str, name: str, data: bytes) -> bool:
        """Whether this very content was imported before, even if the person has since changed or removed it.

        It also remembers the path of a file that was imported before, and counts an unchanged one in the result.
        """
        known = self._by_name.get(name) or self._by_content.get((name, version(data)))
        if known:
            self._paths[file] = known.path
        if not known or known.version != version(data):
            return False
        self._result.unchanged += 1
        if known.source != self._origin:
            self._receipts.append(known._replace(source=self._origin))
        return True

    def _is_untouched(self, known: Receipt) -> bool:
        is_ours = paths.is_writable(self._memory, known.path) and not self._memory.vault.is_hidden(known.path)
        return is_ours and self._draft.exists(known.path) and self._draft.version(known.path) == known.written

    def _put(self, file: str, name: str, path: str, data: bytes) -> None:
        if self._memory.vault.is_hidden(path):
            raise SensesError(f"It would be {path}, which `exclude` hides.")
        listing = self._result.updated if self._draft.exists(path) else self._result.added
        self._draft.put(path, data)
        listing.append(path)
        self._paths[file] = path
        receipt = Receipt(
            source=self._origin,
            project=self._source.project,
            name=name,
            version=version(data),
            path=path,
            written="",  # Known only once the links are repaired.
        )
        self._receipts.append(receipt)


def _converted(source: Source, note: Note) -> str:
    """The note's text with valid frontmatter: a type, a description and its project."""
    text = note.text
    if conflict_marker_line(text):
        source.report(note.file, "It has merge conflict markers, so it comes as one quoted block to be settled.")
        text = fenced(text.rstrip()) + "\n"
    try:
        return _with_keys(source, note, text)
    except SensesError as error:
        source.report(note.file, f"Its frontmatter comes as text at the top of the note. {error}")
    parsed = frontmatter.parse(text)
    head = f"{fenced(parsed.head.rstrip())}\n\n" if parsed.head else "\n"
    return _with_keys(source, note, "---\ntype: note\n---\n" + head + parsed.body)


def _with_keys(source: Source, note: Note, text: str) -> str:
    parsed = frontmatter.parse(text)
    if parsed.problem:
        raise SensesError(f"Line {parsed.problem_line}: {parsed.problem}.")
    for key in routes.PATTERN_KEYS:
        for problem in line_patterns.problems(okf.value_of(parsed.meta, key)):
            source.report(note.file, f"In `{key}`, {problem}.")
    fallbacks = {"type": "note", "description": first_sentence(_first_prose_line(parsed.body)) or one_line(note.title)}
    defaults = fallbacks | {key: value for key, value in note.defaults.items() if value}
    values = {key: value for key, value in defaults.items() if not okf.value_of(parsed.meta, key)}
    if source.project:
        values["project"] = source.project
    if note.dropped:
        text = splice.remove_keys(text, note.dropped)
    return splice.set_keys(text, values)


def _first_prose_line(body: str) -> str:
    """The first line that is not blank, a heading, code, a rule or HTML."""
    for line in body.splitlines():
        if line.strip() and not line.startswith(("#", "`", "---", "<")):
            return line
    return ""
