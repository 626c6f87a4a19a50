"""Deciding which notes, if any, the prompt hook names unasked. Such a mention of a note is called a pointer."""

import sqlite3
from typing import NamedTuple

from senses.index import full_text, queries
from senses.index.full_text import Counts, Part
from senses.index.gate import offered
from senses.index.queries import Entry
from senses.index.scope import Scope, scope_of
from senses.index.terms import TALK, Term, major_terms_of
from senses.notes.text import both_ends
from senses.recall import evidence
from senses.recall.evidence import Evidence, Line
from senses.vault import layout
from senses.vault.projects import Project
from senses.vault.vault import Vault

MOST_POINTERS = 3

# How much of a prompt is read, in characters.
_SHORT_PROMPT = 300  # Up to this length, it is judged as a whole as well as sentence by sentence.
_LONGEST_SENTENCE = 400  # Of a longer one, only the ends are read.
_READ_CHARACTERS = 3000  # Of a longer prompt, only the ends are read,
_SKIMMED_CHARACTERS = 200_000  # and this much is skimmed for asides: questions and short paragraphs.
_NAMED_CHARACTERS = 1000  # This much is searched for the names of notes.
_MOST_ASIDES = 12

# Which sentences are judged: so many at each end, and the most promising of those between.
_EDGE_LINES = 2
_INNER_LINES = 2
_INNER_DOUBT = 1.6  # Those between may have been pasted, so they need this many times the evidence.

# The search for candidates. The sentences share the rows and the candidates between them.
_SEARCHED_TERMS = 16
_SEARCHED_ROWS = 1500
_CANDIDATES = 12
_FEWEST_CANDIDATES = 4
_TERMS_TOGETHER = 4  # A sentence with no rare word looks for notes that have this many of its words.

_RUNNER_UP = 0.75  # A note that only matches needs this share of the best note's score.
_MOST_CALLED_STRENGTH = 3  # The most that a name or a `read_if` adds to a score.
_NOTHING_SHARED = "Silent: no note that may be named here shares a telling word with the prompt."


class Verdict(NamedTuple):
    pointers: list[Entry]
    reasons: list[str]


def judge(vault: Vault, db: sqlite3.Connection, prompt: str, project: Project | None) -> Verdict:
    """Up to three notes, of this project or of none, that the prompt names, calls for or is answered by.

    The vault's own notes are judged first and among themselves, so no amount of reference material (clippings, files
    of the ledger, a code map) changes which of them are named. That is named only when none of them is.
    """
    scope = scope_of(projects=("", *(project.offered if project else ())))
    scope = scope.current_or_replaced().saying_something().outside(layout.ABOUT_THE_VAULT).without_those_aside(vault)
    scope = offered(vault, project, scope)
    name = project.name if project else ""
    sentences = [evidence.without_name(sentence, name) for sentence in _sentences(prompt)]
    read = [terms for terms in map(major_terms_of, sentences) if terms]
    counts, own_counts = full_text.count_with_own(db, {key for terms in read for key in terms})

    def among(notes: Scope, rarities: Counts) -> Verdict:
        lines = _telling_lines(read, rarities, is_short=len(prompt) <= _SHORT_PROMPT)
        called = [*evidence.by_name(db, both_ends(prompt, _NAMED_CHARACTERS), notes, name)]
        matched = []
        for line in lines:
            called += evidence.by_cue(db, line, notes, rarities)
            parts = _candidates(db, line, rarities, notes, len(lines))
            matched += [evidence.by_content(part, line, rarities) for part in parts]
        return _decide(vault, db, scope, _strongest(called), _strongest(matched))

    verdict = among(scope.own(), own_counts)
    if not verdict.pointers and counts.passages > own_counts.passages:
        second = among(scope.reference(), counts)
        verdict = Verdict(second.pointers, second.reasons + verdict.reasons)
    return verdict if verdict.reasons else Verdict([], [_NOTHING_SHARED])


def _telling_lines(read: list[dict[str, Term]], counts: Counts, *, is_short: bool) -> list[Line]:
    """The sentences to judge: the first, the last and the best others, so that a long paste does not drown them."""
    lines = [Line(terms, evidence.weigh(terms, counts)) for terms in read]
    if len(lines) > 2 * _EDGE_LINES:
        inner = lines[_EDGE_LINES:-_EDGE_LINES]
        inner.sort(key=lambda line: _promise(line, counts), reverse=True)
        doubted = [line._replace(doubt=_INNER_DOUBT) for line in inner[:_INNER_LINES]]
        lines = [*lines[:_EDGE_LINES], *lines[-_EDGE_LINES:], *doubted]
    if len(lines) > 1 and is_short:
        whole = {key: term for terms in read for key, term in terms.items()}
        lines.append(Line(whole, evidence.weigh(whole, counts)))
    return lines


def _promise(line: Line, counts: Counts) -> float:
    """How well a sentence could match: the weight of its words that any note has, times their share of it."""
    known = sum(weight for key, weight in line.weights.items() if key in counts.parts)
    return known**2 / sum(line.weights.values())


def _sentences(text: str) -> list[str]:
    """The prompt's sentences, each once. Of a long prompt: its ends, and between them what looks typed, not pasted."""
    if len(text) > _READ_CHARACTERS:
        half = _READ_CHARACTERS // 2
        skimmed = both_ends(text, _SKIMMED_CHARACTERS)
        questions = [piece for piece in _split(skimmed) if piece.endswith(("?", "？", "か。"))]
        paragraphs = skimmed.replace("\r", "").split("\n\n")
        short_paragraphs = [piece for piece in paragraphs if len(piece) < _SHORT_PROMPT]
        asides = (questions + short_paragraphs)[:_MOST_ASIDES]
        text = "\n".join([text[:half], *asides, text[-half:]])
    return [*dict.fromkeys(_split(text))]


def _split(text: str) -> list[str]:
    for end in (". ", "? ", "! ", "。", "？", "！"):
        text = text.replace(end, end[0] + "\n")
    edge = _LONGEST_SENTENCE // 4
    sentences = []
    for line in text.splitlines():
        if len(line) <= _LONGEST_SENTENCE:
            sentences.append(line)
        else:
            sentences += [line[:edge], line[-edge:]]
    return sentences


def _candidates(db: sqlite3.Connection, line: Line, counts: Counts, scope: Scope, lines: int) -> list[Part]:
    """The parts to judge for one of `lines` sentences: those with its rarest words, or else a few with several words.

    However large the vault, only a bounded number of rows is ranked.
    """
    telling = [key for key, term in line.terms.items() if term.everyday != TALK]
    most = max(_CANDIDATES // lines, _FEWEST_CANDIDATES)
    if rare := counts.rarest(telling, _SEARCHED_TERMS, _SEARCHED_ROWS // lines):
        return full_text.candidates(db, full_text.expression(rare), scope, most)
    all_rows = _TERMS_TOGETHER * counts.total
    together = full_text.expression(counts.rarest(telling, _TERMS_TOGETHER, all_rows), "AND")
    return full_text.candidates(db, together, scope, most, ranked=False)


def _strongest(found: list[Evidence]) -> dict[str, Evidence]:
    """The strongest evidence for each note."""
    return {each.path: each for each in sorted(found)}


def _decide(
    vault: Vault, db: sqlite3.Connection, scope: Scope, called: dict[str, Evidence], matched: dict[str, Evidence]
) -> Verdict:
    """Choose the pointers. `called` is the evidence from names and `read_if`, and `matched` that from passages.

    A note that is called for needs a strength of 1. One that only matches must also be nearly as good as the best.
    """
    called_for = {path: found for path, found in called.items() if found.strength >= 1}
    best = _strongest([*called.values(), *matched.values()]) | called_for

    def score(path: str) -> float:
        total = matched[path].strength if path in matched else 0.0
        if path in called_for:
            total += min(called[path].strength, _MOST_CALLED_STRENGTH)
        return total

    def rank(path: str) -> tuple[bool, float]:
        is_strong_enough = best[path].strength >= 1
        return is_strong_enough, score(path)

    pointers: list[Entry] = []
    reasons: list[str] = []
    bar = 1.0
    for path in sorted(best, key=rank, reverse=True):
        # A prompt in the words of an old decision needs the one that has replaced it.
        entry = queries.in_force(vault, db, path)
        if not entry or entry in pointers or not queries.is_in(db, entry.path, scope):
            continue
        strength, _, reason, _ = best[path]
        needed = 1.0 if path in called_for else bar
        if strength < needed:
            reasons.append(f"Silent on {path} (strength {strength:.2f} of {needed:.2f} needed): {reason}.")
            break
        if len(pointers) == MOST_POINTERS:
            reasons.append(f"Silent on {path} (three is the limit): {reason}.")
            break
        reasons.append(f"Points to {entry.path} (strength {strength:.2f}): {reason}.")
        pointers.append(entry)
        bar = max(bar, _RUNNER_UP * score(path))
    return Verdict(pointers, reasons)
