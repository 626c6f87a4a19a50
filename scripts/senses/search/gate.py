"""Whether a prompt is about a note so clearly that the hook should name it unasked."""

import math
import os
import re
import sqlite3
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from senses.search import lookup, matching, query, scoring, tokens
from senses.search.lookup import Entry, Scope
from senses.search.matching import Counts, Part
from senses.sources.projects import Project
from senses.store import layout
from senses.store.vault import Vault

MOST_POINTERS = 3
_SILENT_FOLDERS = ("questions", "dreams", "reviews")

_SHORT_PROMPT = 300
_READ_CHARACTERS = 4000
_JUDGED_LINES = 6
_SEARCHED_TERMS = 16
_SEARCHED_ROWS = 1500
_CANDIDATES = 12

# A vault is judged as if it had this many more parts, so that in a small one a word is as rare as in the language.
_PRIOR_PARTS = 100
_CEILINGS = {query.RARE: 1.0, query.COMMON: 0.45, query.TALK: 0.15}
_ABSENT = 0.7
_ELSEWHERE = 0.5
_CONTENT_NEEDED = 0.8
_NAME_NEEDED = 0.55
_CUE_NEEDED = 0.55
_RUNNER_UP = 0.75


class Verdict(NamedTuple):
    pointers: list[Entry]
    reasons: list[str]


class _Evidence(NamedTuple):
    strength: float  # 1 is just enough.
    path: str
    reason: str


_Weights = dict[str, float]  # By term; 1 is a word that only one note has.


def judge(vault: Vault, db: sqlite3.Connection, prompt: str, project: Project | None) -> Verdict:
    """Up to three notes, of this project or of none, that the prompt names, calls for or quotes."""
    scope = lookup.scope_of(projects=("", *(project.keys if project else ())))
    scope = scope.where(f"current AND folder NOT IN ({lookup.marks(_SILENT_FOLDERS)})", *_SILENT_FOLDERS)
    text = scoring.ends(prompt, _READ_CHARACTERS)
    lines = [query.terms_of(line) for line in _lines(text)]
    counts = matching.count(db, {key for line in lines for key, term in line.items() if not term.minor})
    judged = _most_telling([_weigh(line, counts) for line in lines], counts)
    parts = _candidates(db, judged, counts, scope)
    evidence = [*_by_name(db, text, counts, scope), *_by_content(parts, judged)]
    return _decide(vault, db, sorted(evidence, reverse=True))


def _lines(text: str) -> list[str]:
    """A long prompt is judged line by line, so that what was pasted does not drown what was asked."""
    pieces = [piece for piece in re.split(r"\n|[.?!] |[。？！]", text) if piece.strip()]
    if len(text) <= _SHORT_PROMPT:
        return [text, *pieces] if len(pieces) > 1 else [text]
    return list(dict.fromkeys(pieces))


def _weigh(terms: dict[str, query.Term], counts: Counts) -> _Weights:
    size = counts.total + _PRIOR_PARTS
    weights = {}
    for key, term in terms.items():
        if not term.minor:
            rarity = math.log(size / counts.parts[key]) / math.log(size) if key in counts.parts else _ABSENT
            weights[key] = term.share * min(rarity, _CEILINGS[term.everyday])
    return weights


def _most_telling(lines: list[_Weights], counts: Counts) -> list[_Weights]:
    """The first and last lines, and of the rest those that could match best."""

    def promise(line: _Weights) -> float:
        return sum(weight for key, weight in line.items() if key in counts.parts) ** 2 / sum(line.values())

    lines = [line for line in lines if line]
    if len(lines) <= _JUDGED_LINES:
        return lines
    return [lines[0], lines[-1], *sorted(lines[1:-1], key=promise, reverse=True)[: _JUDGED_LINES - 2]]


def _candidates(db: sqlite3.Connection, lines: list[_Weights], counts: Counts, scope: Scope) -> list[Part]:
    parts: dict[int, Part] = {}
    for line in lines:
        rare = counts.rarest(line, _SEARCHED_TERMS, _SEARCHED_ROWS // len(lines))
        if rare:
            found = matching.candidates(db, matching.expression(rare), scope, _CANDIDATES)
        else:
            together = matching.expression(counts.rarest(line, 4, 4 * counts.total), "AND")
            found = matching.candidates(db, together, scope, _CANDIDATES, ranked=False)
        parts |= {part.rowid: part for part in found}
    return list(parts.values())


def _by_name(db: sqlite3.Connection, text: str, counts: Counts, scope: Scope) -> Iterator[_Evidence]:
    """A title or an alias, spelled out in the prompt."""
    sequence = tokens.sequence(text)
    spelled = f" {' '.join(sequence)} "
    keys = list({*sequence, *map(lookup.phrase_key, pairwise(sequence))})[:900]
    found = db.execute(
        f"SELECT path, value FROM handles CROSS JOIN notes USING (id) WHERE handles.kind = 'phrase'"
        f" AND key IN ({lookup.marks(keys)}) AND {scope.sql} LIMIT 300",
        (*keys, *scope.values),
    )
    for path, name in found:
        if f" {' '.join(tokens.sequence(name))} " in spelled:
            weight = sum(_weigh(query.terms_of(name), counts).values())
            yield _Evidence(weight / _NAME_NEEDED, path, f'the prompt has its name "{name}"')


def _by_content(parts: list[Part], lines: list[_Weights]) -> Iterator[_Evidence]:
    """The weight of a line's words that one passage holds, times the share of the line that they make up."""
    for part in parts:
        heading = part.names + part.about
        for line in lines:
            held = {key: weight for key, weight in line.items() if f" {key} " in part.body or f" {key} " in heading}
            if not held:
                continue
            together = max(
                sum(weight for key, weight in held.items() if f" {key} " in passage or f" {key} " in heading)
                for passage in part.body.split("\n")
            )
            found = together + _ELSEWHERE * (sum(held.values()) - together)
            share = found / sum(line.values())
            words = " ".join(sorted(held, key=held.__getitem__, reverse=True)[:6])
            yield _Evidence(
                found * share / _CONTENT_NEEDED, part.path, f"a passage has {share:.0%} of the words: {words}"
            )


def _decide(vault: Vault, db: sqlite3.Connection, evidence: list[_Evidence]) -> Verdict:
    pointers: list[Entry] = []
    reasons: list[str] = []
    seen = set()
    for strength, path, reason in evidence:
        entry = None if path in seen else _pointable(vault, db, path)
        seen.add(path)
        if entry:
            spoken = strength >= 1 and len(pointers) < MOST_POINTERS
            reasons.append(
                f"{'Points to' if spoken else 'Not'} {path} (strength {strength:.2f}, 1 is needed): {reason}"
            )
            if not spoken:
                break
            pointers.append(entry)
    return Verdict(pointers, reasons or ["No note shares a telling word with the prompt."])


def _pointable(vault: Vault, db: sqlite3.Connection, path: str) -> Entry | None:
    """The hook does not refresh the index, so a note may have gone since."""
    if layout.is_instructions(path) or not os.path.isfile(vault.file(path)):
        return None
    entry = lookup.entry(vault, db, path)
    return entry if entry and entry.problem != lookup.CONFLICTED else None
