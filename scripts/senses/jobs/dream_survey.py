"""What the dreaming model is shown: the candidates that code finds, what not to repeat, and the catalog.

Notes that say much the same, or of which one names the other, are paired in about linear time.
"""

import itertools
import math
import posixpath
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from senses.errors import SensesError
from senses.index import queries, tokens
from senses.index.queries import Entry
from senses.jobs import dream_steps
from senses.jobs.dream_steps import Step
from senses.notes import frontmatter, okf, routes, sections
from senses.notes.sections import OVERSIZED
from senses.notes.text import one_line
from senses.ops import catalog
from senses.ops.memory import Memory
from senses.sources import cited
from senses.vault import layout, read_counts
from senses.vault.vault import Vault

Terms = Mapping[str, Sequence[str]]  # Each note's terms in order, by path.
Pair = tuple[str, str]
Candidate = tuple[Sequence[str], str]  # The notes, and a line about them.

CATALOG_CHARS = 100_000
_MOST_CANDIDATES = 15
_FEW_NOTES = 10
_MOST_EARLIER = 100
_COMPARED_CHARS = 4000
_DUPLICATE = 0.45  # From this share of words in common, two notes are near-duplicates.
_RELATED = 0.2  # From this share, they may deserve a link.
_RAREST = 10  # How many of a note's words are used to find others to compare it with.
_MOST_SHARERS = 12  # The most notes that are paired through one word or one title.
_LONGEST_NAME = 12  # In terms. A longer title is not looked for.
_LONGEST_LINE = 600
_LONGEST_DESCRIPTION = 160
_MOST_FOLDERS_NAMED = 20


def briefing(memory: Memory, earlier: Sequence[tuple[str, list[Step]]], last_dream: float) -> str | None:
    """None if code finds no candidate, and the vault is either small or as the last dream saw it."""
    entries = queries.knowledge(memory.vault, memory.db)
    movable = {each.path: each for each in entries if memory.vault.is_writable(each.path) and not each.problem}
    asked = {frozenset(dream_steps.notes_of([step])) for _, steps in earlier for step in steps}
    parts = []
    for heading, candidates in _candidates(memory, movable).items():
        new = (line for paths, line in candidates if frozenset(paths) not in asked)
        lines = list(itertools.islice(new, _MOST_CANDIDATES + 1))
        if len(lines) > _MOST_CANDIDATES:
            lines[-1] = "(there are more)"
        if lines:
            parts.append(_section(heading, lines))
    is_as_last_seen = all(each.mtime < last_dream for each in movable.values())
    if not parts and (len(movable) < _FEW_NOTES or is_as_last_seen):
        return None
    lines = [f"{state}: {'; '.join(map(dream_steps.in_words, steps))}" for state, steps in earlier]
    parts.append(_section("Proposed before, and not to be proposed again", lines[-_MOST_EARLIER:] or ["(nothing)"]))
    return "\n".join([*parts, _catalog(memory, entries)])


def _section(heading: str, lines: Iterable[str]) -> str:
    return f"## {heading}\n\n" + "".join(f"- {one_line(line, _LONGEST_LINE)}\n" for line in lines)


def _candidates(memory: Memory, movable: dict[str, Entry]) -> dict[str, Iterable[Candidate]]:
    """The candidates under each heading. They are generators, as only the first few of each are shown."""
    pages = {path: entry for path, entry in movable.items() if _is_live_page(entry)}
    terms = {path: _terms(memory, entry) for path, entry in pages.items()}
    scores = likeness(terms)
    alike = [pair for pair, score in scores.items() if score >= _RELATED and _belong_together(pages, pair)]
    alike.sort(key=lambda pair: -scores[pair])
    duplicates = {pair: f"{scores[pair]:.0%} alike" for pair in alike if scores[pair] >= _DUPLICATE}
    titles = {path: tokens.sequence(entry.title) for path, entry in pages.items()}
    named = _mentions(terms, titles)
    related = [(pair, "the first names the second") for pair in named if _belong_together(pages, pair)]
    related += [(pair, f"{scores[pair]:.0%} alike") for pair in alike]
    large = [each for each in pages.values() if each.lines > OVERSIZED.floor]
    large.sort(key=lambda each: -each.lines)
    idle = (note for note in catalog.forgotten(memory).notes if note.path in movable)
    return {
        "Near-duplicates": ((pair, f"{' | '.join(pair)} ({why})") for pair, why in duplicates.items()),
        "Oversized": (([each.path], f"{each.path} ({_outline(memory, each)})") for each in large),
        "Orphans": (([path], path) for path, page in pages.items() if _is_orphan(memory, page)),
        "Missing links": _unlinked(memory, related, duplicates),
        "Forgotten": (([note.path], f"{note.path} ({note.reads} reads, long idle)") for note in idle),
    }


def _is_live_page(entry: Entry) -> bool:
    # Records of work are history. By design, a code map's pages resemble each other, and a summary its subject.
    if layout.is_record(entry.path) or entry.type == "map" or cited.is_summary(entry):
        return False
    return "deprecated" not in okf.labels(entry.path, entry.meta, 0)


def _is_orphan(memory: Memory, page: Entry) -> bool:
    """Whether a wiki note has no link to or from another. A link from a dream does not count. A rule needs none."""
    path = page.path
    if not layout.is_wiki(path) or routes.is_rule(page.meta) or queries.forward(memory.vault, memory.db, path):
        return False
    return all(layout.is_dream(other) for other in queries.backlinks(memory.vault, memory.db, path))


def _belong_together(pages: dict[str, Entry], pair: Pair) -> bool:
    """False if the notes are of two different projects."""
    projects = {pages[path].project for path in pair if pages[path].project}
    return len(projects) < 2


def _unlinked(memory: Memory, related: Iterable[tuple[Pair, str]], duplicates: Iterable[Pair]) -> Iterator[Candidate]:
    seen = set(map(frozenset, duplicates))
    for pair, why in related:
        if frozenset(pair) in seen:
            continue
        seen.add(frozenset(pair))
        one, other = pair
        if not _links_to(memory, one, other) and not _links_to(memory, other, one):
            yield pair, f"{one} | {other} ({why})"


def _links_to(memory: Memory, source: str, target: str) -> bool:
    return target in queries.forward(memory.vault, memory.db, source)


def _text(memory: Memory, path: str) -> str:
    try:
        return memory.view.text(path)
    except (SensesError, OSError):
        return ""  # It has gone, or become unreadable, since it was indexed.


def _terms(memory: Memory, entry: Entry) -> list[str]:
    text = _text(memory, entry.path)
    body = text[frontmatter.body_start(text) :][:_COMPARED_CHARS]
    return tokens.sequence(f"{entry.title}\n{entry.description}\n{body}")


def _outline(memory: Memory, entry: Entry) -> str:
    headings = [each.title for each in sections.sections(_text(memory, entry.path)) if each.level <= 2]
    return f"{entry.lines} lines; headings: {'; '.join(headings) or 'none'}"


def likeness(notes: Terms) -> dict[Pair, float]:
    """The share of their words, weighted by rarity, that two notes have in common.

    Only notes that share one of their rarest words are compared, which near-duplicates always do.
    """
    words = {path: set(terms) for path, terms in notes.items()}
    holders = Counter(itertools.chain.from_iterable(words.values()))
    weight = {term: math.log(1 + len(words) / count) for term, count in holders.items()}
    total = {path: math.fsum(map(weight.__getitem__, terms)) for path, terms in words.items()}
    scores = {}
    for one, other in sorted(_pairs_sharing_a_rare_word(words, holders)):
        shared = math.fsum(map(weight.__getitem__, words[one] & words[other]))
        scores[one, other] = shared / (total[one] + total[other] - shared)
    return scores


def _pairs_sharing_a_rare_word(words: Mapping[str, set[str]], holders: Counter[str]) -> set[Pair]:
    """`holders` counts the notes that have each word."""
    sharers = defaultdict(list)
    for path, terms in sorted(words.items()):
        rarest_first = sorted((holders[term], term) for term in terms if holders[term] > 1)
        for _, term in rarest_first[:_RAREST]:
            sharers[term].append(path)
    pairs: set[Pair] = set()
    for paths in sharers.values():
        pairs.update(itertools.combinations(paths[:_MOST_SHARERS], 2))
    return pairs


def _mentions(notes: Terms, titles: Terms) -> list[Pair]:
    """The pairs (note, other) where the note's text holds the other's title, longest titles first.

    A title is ignored if two notes have it, or if very many mention it.
    """
    owners = defaultdict(list)  # From a title to the notes that have it.
    lengths = defaultdict(set)  # From a term to the lengths of the titles that start with it.
    for path, title in titles.items():
        if 0 < len(title) <= _LONGEST_NAME:
            owners[tuple(title)].append(path)
            lengths[title[0]].add(len(title))
    mentioners = defaultdict(set)
    for path, terms in notes.items():
        for start, term in enumerate(terms):
            for length in lengths.get(term, ()):
                name = tuple(terms[start : start + length])
                if len(owners.get(name, ())) == 1 and owners[name] != [path]:
                    mentioners[name].add(path)
    names = [name for name, paths in mentioners.items() if len(paths) <= _MOST_SHARERS]
    names.sort(key=len, reverse=True)
    return [(path, owners[name][0]) for name in names for path in sorted(mentioners[name])]


def _catalog(memory: Memory, entries: list[Entry]) -> str:
    """Every note with a line about it. If they do not fit, half of the room goes to those, and half to bare paths."""
    vault = memory.vault
    counts = read_counts.counts(vault)
    ordered = _most_wanted_first(vault, entries)
    full = [_catalog_line(vault, entry, counts.get(entry.path, read_counts.Usage()).reads) for entry in ordered]
    lines = _fitting(full, CATALOG_CHARS)
    if len(lines) < len(full):
        lines = _fitting(full, CATALOG_CHARS // 2)
        lines += _fitting([entry.path for entry in ordered[len(lines) :]], CATALOG_CHARS // 2)
    left_out = Counter(layout.top_folder(entry.path) + "/" for entry in ordered[len(lines) :])
    text = _section("Catalog", sorted(lines))
    if left_out:
        missing = ", ".join(f"{count} in {folder}" for folder, count in left_out.most_common(_MOST_FOLDERS_NAMED))
        text += f"\nLeft out for lack of room: {left_out.total()} notes ({missing}). `search` finds them.\n"
    return text


def _most_wanted_first(vault: Vault, entries: list[Entry]) -> list[Entry]:
    """The folders take turns, so that none crowds out the others. Summaries and read-only notes come last."""
    taken = Counter[str]()
    ranks = {}
    for entry in entries:  # The pinned and important come first.
        folder = posixpath.dirname(entry.path)
        taken[folder] += 1
        ranks[entry.path] = (not vault.is_writable(entry.path), cited.is_summary(entry), taken[folder])
    return sorted(entries, key=lambda entry: ranks[entry.path])


def _fitting(lines: list[str], room: int) -> list[str]:
    ends = itertools.accumulate(len(f"- {line}\n") for line in lines)
    return [line for line, end in zip(lines, ends, strict=True) if end <= room]


def _catalog_line(vault: Vault, entry: Entry, reads: int) -> str:
    facts = [entry.type] if entry.type else []
    facts += [f"{entry.lines} lines", f"{reads} reads"]
    if entry.project:
        facts.append(f"project {entry.project}")
    facts += queries.labels(vault, None, [entry])[entry.path]
    if okf.flag_of(entry.meta, "pinned"):
        facts.append("pinned")
    if not vault.is_writable(entry.path):
        facts.append("read-only")
    return f"{entry.path} ({', '.join(facts)}) {one_line(entry.description, _LONGEST_DESCRIPTION)}"
