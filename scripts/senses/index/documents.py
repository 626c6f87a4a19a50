"""Reading one file into the rows that the index keeps for it. Secrets are masked here, before anything is stored."""

import errno
import json
import os
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from senses.errors import SensesError
from senses.index import database, full_text, literals, route_rows, succession, tokens
from senses.index.route_rows import Row
from senses.index.routes import DECLARED, NAMED_FILE, PATTERNS, phrase_key
from senses.index.scope import CONFLICTED
from senses.index.terms import RARE, are_several_words, major_terms_of
from senses.notes import decision_record, descriptions, dream_note, frontmatter, links, names, okf, rule_file, secrets
from senses.notes.gist import first_sentence
from senses.notes.resolve import name_key
from senses.notes.routes import CONSTRAINT, RULE_TYPES
from senses.notes.sections import sections
from senses.notes.text import MAX_NOTE_BYTES, decode, one_line, version, without_embedded_files
from senses.vault import described, external, files, layout, outline, own_index, projects
from senses.vault.git_files import top_of
from senses.vault.vault import Vault

# In bytes of UTF-8, which measure English and Japanese about equally well.
PASSAGE_SIZE = 600
PART_SIZE = 6000
_LONGEST_HEADING = 200
# Where a text may be cut, the best place first.
_BREAKS = (
    r"\n[ \t\r]*\n",  # Between paragraphs.
    r"\n",  # Between lines.
    r"[.!?][ \t]|[。！？]",  # Between sentences.
    r"[ \t、]",  # Between words.
)
# A line like `[label]: other-note.md "Title"`. Editors append these by the dozen, and no reader sees them.
_LINK_DEFINITION = r"(?m)^\[[^^\[\]\n][^\[\]\n]*\]: (?!https?:)\S+\.md\b.*\n?"
# The bytes of an image or a font, as Web Clipper and converters put them in a `data:` address.
_INLINE_DATA = r"(?<=;base64,)[A-Za-z0-9+/=%]+(?:\r?\n[A-Za-z0-9+/=]{60,})*"

Passage = tuple[str, str]  # (heading, text)
_MOST_NAMES = 30
_LONGEST_NAME = 200
_LONGEST_TYPE = 100
_LONGEST_FIELD = 1000
_MOST_PARTS = 1 << database.PART_BITS
_MIB = 1024 * 1024
# Where one condition of a `read_if` ends and the next begins.
_CLAUSE_BREAK = r"[,;、。；]|\. | or |または"
# The `](target)` of a Markdown link, unless it leads to the web.
_LOCAL_ADDRESS = r"\]\((?!https?:)[^()\s]*\)"
# Keys that are indexed in their own right, or whose values are bookkeeping.
_UNSEARCHED_KEYS = (
    *("title", "aliases", "description", "read_if", "tags", "type", "id", "status", "state", "importance", "pinned"),
    *("generated", "verified", "created", "updated", "stale_after", "project", "parent", "superseded_by"),
    *("access_count", "last_access", "cssclasses", "next_open", "covers", "covers_digest", "commands", "maps"),
    descriptions.KEY,
    decision_record.SUPERSEDED_RECORDS,
)


def _passages(text: str, body_start: int) -> Iterator[Passage]:
    heading, start = "", body_start
    for section in sections(text):
        if text[start : section.start].strip() or heading:
            yield from _under(heading, text[start : section.start])
        heading, start = section.title, section.body_start
    yield from _under(heading, text[start:])


def _in_parts(passages: list[Passage]) -> list[list[Passage]]:
    """Neighbouring passages in groups, so that judging a match in a long note costs no more than in a short one."""
    groups: list[list[Passage]] = [[]]
    size = 0
    for passage in passages:
        if size > PART_SIZE:
            groups.append([])
            size = 0
        groups[-1].append(passage)
        size += _size(passage[0]) + _size(passage[1])
    return groups


def _under(heading: str, text: str) -> Iterator[Passage]:
    if ";base64," in text:
        text = re.sub(_INLINE_DATA, "", text)
    if "]: " in text:
        text = re.sub(_LINK_DEFINITION, "", text)
    for piece in _cut(text.strip()):
        yield heading[:_LONGEST_HEADING], piece.strip()


def _cut(text: str, level: int = 0) -> Iterator[str]:
    """Pieces that add up to the text, cut at the widest kind of break that makes them small enough."""
    if _size(text) <= PASSAGE_SIZE:
        yield text
    elif level == len(_BREAKS):
        length = PASSAGE_SIZE // 3  # No break is left. A Japanese character takes three bytes.
        for at in range(0, len(text), length):
            yield text[at : at + length]
    else:
        longest = PASSAGE_SIZE * len(text) // _size(text)  # The same limit, in characters of this text.
        ends = [found.end() for found in re.finditer(_BREAKS[level], text)]
        start = previous = 0
        for end in [*ends, len(text)]:
            if end - start > longest and previous > start:
                yield from _cut(text[start:previous], level + 1)
                start = previous
            previous = end
        if start < len(text):
            yield from _cut(text[start:], level + 1)


def _size(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode(errors="replace"))


class Document(NamedTuple):
    version: str = ""
    note: dict[str, Any] | None = None  # None for a file that is never served.
    handles: tuple[tuple[str, str, str], ...] = ()  # (kind, key, value): what it can be looked up by.
    links: tuple[tuple[str, str, str], ...] = ()  # (name key, kind, target)
    parts: tuple[tuple[str, str, str, str], ...] = ()  # Terms of (names, about, body), and the passages as JSON.
    routes: tuple[Row, ...] = ()


class Content(NamedTuple):
    text: str
    version: str
    problem: str = ""
    is_temporary: bool = False  # The problem may go away by itself, as when a sync service fetches the file.


def load(vault: Vault, path: str) -> Content:
    """Read a file's text. One that cannot be read has a problem and no text, so that it can still be found by name."""
    if files.is_dataless(vault.file(path)):
        return Content("", "", files.EVICTED)
    try:
        if layout.is_external(path) or not layout.is_note(path):
            source = external.read(vault, path)
            return Content(source.text, source.version)
        with open(vault.file(path), "rb") as file:
            size = os.fstat(file.fileno()).st_size
            if size > MAX_NOTE_BYTES:
                return Content("", "", f"larger than {MAX_NOTE_BYTES // _MIB} MiB")
            data = file.read()
        return Content(without_embedded_files(decode(data)[0]), version(data))
    except OSError as error:
        is_temporary = error.errno != errno.EACCES  # A change of permissions shows in the file's stamp.
        return Content("", "", f"unreadable: {error.strerror}", is_temporary=is_temporary)
    except SensesError as error:
        return Content("", "", str(error))


def parse(vault: Vault, path: str, content: Content, mtime: float) -> Document:
    if layout.is_generated(content.text):
        return Document(content.version)
    text = secrets.mask(content.text)
    outgoing = _outgoing_links(text)
    if names.is_conflict_copy(path):
        return Document(content.version, links=outgoing)

    parsed = original = frontmatter.parse(text)
    has_secrets = text != content.text
    if has_secrets:
        # A mask can break the YAML around it, so the values are read from the original and masked one by one.
        original = frontmatter.parse(content.text)
        parsed = parsed._replace(meta=original.meta, problem=original.problem and secrets.mask(original.problem))
    meta = parsed.meta
    if has_secrets or "\\" in parsed.head:  # A YAML escape can hide a secret from the first masking.
        meta = secrets.mask_values(meta)
    meta = _with_understood_keys(path, parsed._replace(meta=meta))
    problem = content.problem or ("" if rule_file.is_one(path) else parsed.problem) or ""
    if names.conflict_marker_line(text):
        problem = CONFLICTED
    title = one_line(okf.title_of(secrets.mask(path), meta, parsed.body), _LONGEST_NAME)
    note = _columns(vault, path, meta, mtime)
    note.update(title=title, version=content.version, lines=_count_lines(text), problem=problem)

    stem = secrets.mask(os.path.splitext(os.path.basename(path))[0])
    aliases = [alias[:_LONGEST_NAME] for alias in okf.list_of(meta, "aliases")[:_MOST_NAMES]]
    cues = [cue[:_LONGEST_FIELD] for cue in okf.list_of(meta, "read_if")[:_MOST_NAMES]]
    tags = okf.tags_of(meta)
    # A dream's previews quote old text of other notes, which must not come back as fact.
    is_dream = note["folder"] == "dreams" and dream_note.is_dream(meta, text)
    pieces = [] if is_dream else [*_passages(text, len(parsed.head)), *_properties(meta)]
    about = [note["description"], " ".join(tags)[:_LONGEST_FIELD], *cues]
    parts = _parts([title, stem, *aliases], about, pieces)
    handles = _handles(stem, title, aliases, [*tags, *links.inline_tags(text, len(parsed.head))], cues)
    handles += tuple(dict.fromkeys(literals.day_handles([title, _dated_name(path)], meta)))
    if note["kind"] == "decision" and decision_record.SUPERSEDED_RECORDS in meta:
        superseded = dict.fromkeys(okf.list_of(meta, decision_record.SUPERSEDED_RECORDS))
        handles += tuple((succession.SUPERSEDES, reference, "") for reference in superseded)
    note.update(gist=note["description"] or first_sentence(parsed.body), blank=_is_blank_map(meta, parsed.body))
    if described.is_outdated(vault, path, original):
        note["gist"] = descriptions.with_opening(note["description"], parsed.body)
    routes = _routes(note, meta, parsed.body)
    declares = any(row.kind in DECLARED for row in routes)
    note.update(routed=declares or bool(cues), bare_rule=note["kind"] in RULE_TYPES and not declares)
    return Document(content.version, note, handles, outgoing, parts, routes)


def _dated_name(path: str) -> str:
    """The file's name with two folders, as a journal may be filed under 2026/04/03.md. Other folders date nothing."""
    *folders, name = os.path.splitext(path)[0].split("/")
    return "/".join([*folders[-2:], name]) if name.isdecimal() else name


def _routes(note: dict[str, Any], meta: dict[str, Any], body: str) -> tuple[Row, ...]:
    """Only a note's own words imply routes. Documentation and code maps name files and errors by the dozen."""
    rows = route_rows.declared(meta, however_wide=rule_file.is_one(note["path"]))
    if note["kind"] == CONSTRAINT:
        rows += route_rows.quoted_names(f"{note['title']}\n{note['description']}", body)
    if (note["listed"] and note["kind"] != "map") or note["kind"] == "decision":
        rows += route_rows.implied(f"{note['description']}\n{body}")
    if any(row.kind == PATTERNS for row in rows):
        rows = [row for row in rows if row.kind != NAMED_FILE]  # Its patterns say when a file concerns it.
    return tuple(rows)


def _is_blank_map(meta: dict[str, Any], body: str) -> bool:
    return okf.value_of(meta, "maps") is not None and not any(outline.parse(body).words.values())


def _with_understood_keys(path: str, note: frontmatter.Parsed) -> dict[str, Any]:
    """A decision record or another tool's rule file is indexed as if it had our keys. The file is not changed."""
    understood = decision_record.as_keys(path, note.meta, note.body)
    if layout.is_external(path) and rule_file.is_one(path) and (root := top_of(os.path.dirname(path))):
        understood = rule_file.as_keys(os.path.relpath(path, root), note)
    return {key: value for key, value in note.meta.items() if key.lower() not in understood} | understood


def _outgoing_links(text: str) -> tuple[tuple[str, str, str], ...]:
    every_link = [*links.find_links(text), *links.html_links(text)]
    found = [(name_key(link.target), link.kind, link.target) for link in every_link if link.target]
    return tuple(dict.fromkeys(found))


def _count_lines(text: str) -> int:
    breaks = text.count("\n")
    if text and not text.endswith("\n"):
        return breaks + 1
    return breaks


def _columns(vault: Vault, path: str, meta: dict[str, Any], mtime: float) -> dict[str, Any]:
    outside = layout.is_external(path)
    listed = external.is_shared(vault, path) if outside else layout.is_note(path)
    kind = one_line(okf.text_of(meta, "type"), _LONGEST_TYPE)
    description = one_line(okf.description_of(meta), _LONGEST_FIELD)
    borrowed = None if description else own_index.description(vault, path)
    project = external.project_key_of(vault, path) if outside else projects.project_key(path, meta)
    is_rule = kind in ("decision", CONSTRAINT) and bool(project)
    return {
        "path": path,
        "project": project,
        "label": "" if outside else projects.label_of(meta),
        "folder": layout.top_folder(path),
        "kind": names.fold(kind),
        "listed": listed,
        "own": (listed or is_rule) and not vault.is_source(path) and okf.value_of(meta, "maps") is None,
        "current": not okf.is_retired(path, meta),
        "open_step": okf.has_open_step(meta),
        "pinned": okf.flag_of(meta, "pinned"),
        "importance": okf.importance_of(meta),
        "changed": okf.changed_at(meta) or mtime,
        "description": description or borrowed or "",
        "borrowed": borrowed,
        "aside": layout.is_housekeeping(path) or bool(layout.clutter_kind(path)) or own_index.is_catalog(vault, path),
        "type": kind,
        "mtime": mtime,
        "meta": json.dumps(meta),
    }


def _properties(meta: dict[str, Any]) -> list[Passage]:
    """The frontmatter as a passage. Many vaults keep facts there: the author of a book, the people at a meeting."""
    lines = []
    for key in meta:
        if key.lower() in _UNSEARCHED_KEYS:
            continue
        if items := okf.list_of(meta, key):
            lines.append(f"{key}: {', '.join(items)}")
    if not lines:
        return []
    return [("", "\n".join(lines)[:PART_SIZE])]


def _handles(
    stem: str, title: str, aliases: list[str], tags: list[str], cues: list[str]
) -> tuple[tuple[str, str, str], ...]:
    """The (kind, key, value) rows by which a note is looked up. `routes.py` reads the kinds "phrase" and "cue"."""
    handles = [("stem", names.fold(stem), ""), ("title", names.fold(title), "")]
    handles += [("alias", names.fold(alias), "") for alias in aliases]
    handles += [("tag", names.fold(tag), "") for tag in tags]
    for name in dict.fromkeys([title, stem, *aliases]):
        if terms := tokens.sequence(name):
            handles.append(("phrase", phrase_key(terms), f" {' '.join(terms)} |{name}"))
    clauses = [clause for cue in cues for clause in _clauses(cue)]
    for cue in (*aliases, *clauses):
        handles += [("cue", key, cue) for key in major_terms_of(cue)]
    return tuple(dict.fromkeys(handles))


def _clauses(read_if: str) -> list[str]:
    """The conditions in a `read_if`. The lone everyday word at the end of "saved, copied or sent" is none."""
    clauses = [clause.strip() for clause in re.split(_CLAUSE_BREAK, read_if) if clause.strip()]
    if len(clauses) == 1:
        return clauses
    return [clause for clause in clauses if _stands_alone(clause)]


def _stands_alone(clause: str) -> bool:
    terms = major_terms_of(clause).values()
    return are_several_words(terms) or any(term.everyday == RARE for term in terms)


def _parts(titles: list[str], about: list[str], pieces: list[Passage]) -> tuple[tuple[str, str, str, str], ...]:
    name_terms = [*map(tokens.index_terms, titles), *literals.index_terms("\n".join(titles))]
    title_terms = _lines(list(dict.fromkeys(name_terms)))
    about_terms = _lines([_terms(line) for line in about])
    rows = []
    for part in _in_parts(pieces)[:_MOST_PARTS]:
        body_terms = []
        for heading, text in part:
            # The title counts once, as a name, even when the note repeats it as its heading.
            searched = text if heading == titles[0] else f"{heading}\n{text}"
            body_terms.append(_terms(_without_addresses(searched)))
        rows.append((title_terms, about_terms, _lines(body_terms), json.dumps(part, ensure_ascii=False)))
    return tuple(rows)


def _terms(text: str) -> str:
    words = tokens.index_terms(text)
    whole = literals.index_terms(text)
    return " ".join([words, full_text.END_OF_WORDS, *whole]) if whole else words


def _without_addresses(text: str) -> str:
    """A link to a note is found by its label; its percent-encoded path would only add noise."""
    return re.sub(_LOCAL_ADDRESS, " ", text) if "](" in text else text


def _lines(terms: list[str]) -> str:
    """Join lines of terms, with a space on both sides of every term, so that " term " finds one as a substring."""
    return " " + " \n ".join(terms) + " "
