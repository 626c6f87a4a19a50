"""What different pages say of one subject, gathered so that `blindspots` can look for contradictions among them."""

import posixpath
import re
from collections.abc import Collection, Iterable, Iterator
from functools import cache
from itertools import islice
from typing import Any, NamedTuple

from senses.index import full_text, gate, queries
from senses.index.queries import Entry
from senses.index.scope import Scope
from senses.index.terms import major_terms_of
from senses.jobs import provenance, work
from senses.notes import blocks, okf
from senses.notes.names import fold
from senses.notes.times import DAY
from senses.ops.memory import Memory
from senses.recall import similar
from senses.vault import own_index, unchecked

_SUBJECTS_A_RUN = 8
_SUBJECTS_CONSIDERED = 300
_PAGES_A_SUBJECT = 6
_PAGES_SEARCHED = 30
_SENTENCES_A_PAGE = 3
_FIGURES_A_PAGE = 200  # Sentences with figures that are compared. A long table is data, and not claims.
_LONGEST_SENTENCE = 400
_LEAST_SHARED_TERMS = 4
_FILE_NAME = r"https?://\S+|`[^`]*\.md`"
_ADDRESS = rf"\]\([^()]*\)|{_FILE_NAME}|\[\^[^\]]*\]"
_LINK = r"\[\[[^\[\]]*\]\]|\[[^\[\]]*\]\([^()]*\)"
_LIST_MARK = r"^(?:#+ )?\d+\. "
_FIGURE = r"\d+(?:[.,]\d+)*"
_SEPARATORS = r"[\s_-]+"


class Statement(NamedTuple):
    """What another page says of a subject."""

    page: Entry
    sentences: list[str]
    against: str  # The subject's own sentence that the first of them differs from in a figure, if any.
    likeness: float  # Of the closest pair of sentences that give different figures. Zero if there is none.
    key: str  # Changes when the subject's page or these sentences do.


class Subject(NamedTuple):
    page: Entry
    statements: list[Statement]

    def described(self) -> dict[str, Any]:
        others = [
            {"page": each.page.path, "says": each.sentences} | ({"against": each.against} if each.against else {})
            for each in self.statements
        ]
        return {"page": self.page.path, "others": others}


class _Claim(NamedTuple):
    sentence: str
    terms: set[str]
    figures: set[str]


def to_compare(memory: Memory, shown: Collection[str]) -> list[Subject]:
    """The likeliest contradictions that no run has been shown. Over the weeks, every subject gets its turn."""
    wiki = _Wiki(memory)
    subjects = (wiki.subject(page, shown) for page in wiki.newest_first())
    found = list(islice((each for each in subjects if each.statements), _SUBJECTS_CONSIDERED))
    found.sort(key=lambda each: _promise(each.page, each.statements[0]), reverse=True)
    # Two pages that link to each other need comparing once.
    by_pair: dict[frozenset[str], Subject] = {}
    for subject in found:
        by_pair.setdefault(frozenset((subject.page.path, subject.statements[0].page.path)), subject)
    return list(by_pair.values())[:_SUBJECTS_A_RUN]


class _Wiki:
    def __init__(self, memory: Memory) -> None:
        self._memory, vault = memory, memory.vault
        self._pages = {
            page.path: page
            for page in queries.knowledge(vault, memory.db)
            if not vault.is_source(page.path) and not okf.is_retired(page.path, page.meta) and page.type != "artifact"
        }
        for path, listed in unchecked.load(vault).items():
            if listed.finding:
                self._pages.pop(path, None)  # It is being mended, and the person need not be asked.
        self._sentences = cache(lambda path: _prose(provenance.parsed(memory.view.data(path)).body))
        self._terms = cache(lambda path: set(major_terms_of(_words(" ".join(self._sentences(path))))))
        self._claims = cache(lambda path: list(islice(_claims(self._sentences(path)), _FIGURES_A_PAGE)))

    def newest_first(self) -> Iterator[Entry]:
        """Each page once, followed by those that it links to, of which it may say something new."""
        left = dict(self._pages)
        for page in sorted(self._pages.values(), key=lambda each: -each.mtime):
            for path in (page.path, *queries.forward(self._memory.vault, self._memory.db, page.path)):
                if path in left:
                    yield left.pop(path)

    def subject(self, page: Entry, shown: Collection[str]) -> Subject:
        vault, db = self._memory.vault, self._memory.db
        alike = similar.duplicates(vault, db, page.title, page.gist)
        naming = notes_naming(self._memory, page.title, Scope().listed(), _PAGES_SEARCHED)
        paths = {*alike, *(each.path for each in naming), *queries.backlinks(vault, db, page.path)} - {page.path}
        others = [self._pages[path] for path in sorted(paths) if path in self._pages]
        # One project's pages only, so that one turn can read them all and one answer can mend them.
        others = sorted((each for each in others if each.project == page.project), key=lambda each: -each.mtime)
        statements = (self._statement(page, other, is_alike=other.path in alike) for other in others)
        fresh = list(islice((each for each in statements if each.sentences and each.key not in shown), _PAGES_SEARCHED))
        return Subject(page, sorted(fresh, key=lambda each: _promise(page, each), reverse=True)[:_PAGES_A_SUBJECT])

    def _statement(self, subject: Entry, other: Entry, *, is_alike: bool) -> Statement:
        own = self._claims(subject.path)
        rivalry = {claim.sentence: _rivalry(claim, own) for claim in self._claims(other.path)}
        rivals = sorted((each for each in rivalry if rivalry[each][0]), key=lambda each: -rivalry[each][0])
        stem = posixpath.basename(subject.path).removesuffix(".md")
        named = name_pattern([subject.title, stem, *okf.list_of(subject.meta, "aliases")])

        def shared(sentence: str) -> int:
            """A sentence can contradict the page only in what the page speaks of too."""
            rest = named.sub(" ", _words(re.sub(_LINK, " ", sentence)))
            return len(self._terms(subject.path).intersection(major_terms_of(rest)))

        # An item in a list of related pages claims nothing, unless it gives a figure.
        naming = [
            each
            for each in self._sentences(other.path)
            if named.search(re.sub(_FILE_NAME, " ", each)) and shared(each)
            if each in rivalry or not any(own_index.listings(each))
        ]
        naming.sort(key=lambda each: (each not in rivalry, -shared(each)))
        found = dict.fromkeys([*rivals, *naming]) or ([other.gist] if is_alike and other.gist else [])
        sentences = [each[:_LONGEST_SENTENCE] for each in islice(found, _SENTENCES_A_PAGE)]
        key = work.tries_key(subject.path, (subject.version, other.path, sentences))
        likeness, against = rivalry[rivals[0]] if rivals else (0, "")
        return Statement(other, sentences, against[:_LONGEST_SENTENCE], likeness, key)


def _prose(body: str) -> list[str]:
    """The sentences outside code and headings."""
    found = (each for start, end in blocks.scan(body).prose for each in provenance.sentences(body[start:end]))
    return [each for each in found if not each.startswith("#")]


def _words(sentence: str) -> str:
    return re.sub(_ADDRESS, " ", sentence)


def _claims(sentences: list[str]) -> Iterator[_Claim]:
    for sentence in sentences:
        text = re.sub(_LIST_MARK, "", fold(sentence))
        words, unlinked = _words(text), re.sub(f"{_LINK}|{_ADDRESS}", " ", text)
        if figures := {each.replace(",", "") for each in re.findall(_FIGURE, unlinked)}:
            yield _Claim(sentence, set(major_terms_of(re.sub(_FIGURE, " ", words))), figures)


def _rivalry(claim: _Claim, others: list[_Claim]) -> tuple[float, str]:
    """The most similar of the others and how similar, if that gives other figures and shares half of their words."""

    def likeness(other: _Claim) -> tuple[float, bool, str]:
        shared = len(claim.terms & other.terms)
        agrees = claim.figures <= other.figures or other.figures <= claim.figures
        share = 2 * shared / (len(claim.terms) + len(other.terms)) if shared >= _LEAST_SHARED_TERMS else 0
        return share, agrees, other.sentence

    closest, agrees, sentence = max(map(likeness, others), default=(0, True, ""))
    return (closest, sentence) if closest >= 0.5 and not agrees else (0, "")


def _promise(subject: Entry, statement: Statement) -> tuple[float, float, float]:
    """How likely a contradiction is that nobody has seen: most where figures differ, then where both pages are new."""
    older, newer = sorted((subject.mtime // DAY, statement.page.mtime // DAY))
    return statement.likeness, newer, older


def name_pattern(names: Iterable[str]) -> re.Pattern[str]:
    """Matches any of the names as a whole, in any letter case, with spaces or hyphens between its words."""
    spellings = [_SEPARATORS.join(map(re.escape, re.split(_SEPARATORS, name))) for name in names if name.strip()]
    return re.compile(rf"(?<![A-Za-z0-9])(?:{'|'.join(spellings)})(?![A-Za-z0-9])", re.IGNORECASE)


def notes_naming(memory: Memory, name: str, scope: Scope, most: int) -> list[queries.Entry]:
    """The notes and sources that have every word of the name, the likeliest first."""
    vault, db = memory.vault, memory.db
    terms = major_terms_of(re.sub(_SEPARATORS, " ", name))
    parts = full_text.candidates(db, full_text.expression(terms, "AND"), gate.within(vault, scope), most)
    entries = (queries.entry(vault, db, path) for path in dict.fromkeys(part.path for part in parts))
    return [entry for entry in entries if entry]
