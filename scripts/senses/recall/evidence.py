"""Three signs that a prompt is about a note: it has the note's name, fits its `read_if`, or shares a passage's words.

Each gives a strength, of which 1 is just enough to speak. A word's weight is 1 if only one note has it, and less the
commoner it is in the vault or in the language.
"""

import math
import re
import sqlite3
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from senses.index import routes, tokens
from senses.index.full_text import Counts, Part
from senses.index.scope import Scope
from senses.index.terms import COMMON, RARE, TALK, Term, are_several_words, major_terms_of, word_list

# A vault is judged as if it had this many more parts, or in one of three notes no word would be rare.
_PRIOR_PARTS = 30
_CEILINGS = {RARE: 1.0, COMMON: 0.45, TALK: 0.15}  # The most that a word can weigh, by how everyday it is.
_ABSENT = 0.7  # The rarity of a word that no note has.
# Factors for a word that says what the note is about.
_IN_HEADING = {RARE: 1.75, COMMON: 1.25, TALK: 1.0}  # It is in a name or the description.
_RECURRING = 1.25  # It is rare, and the part has it so many times:
_OFTEN = 4
_ELSEWHERE = 0.3  # The factor for a word that the note has, but in another passage.
_MOST_TALK = 0.3  # The most that words of small talk can add together.
_WORDS_IN_REASON = 6
# The more passages there are, the more of them match by chance: the bar rises from the first figure to the second.
_FEW_NEEDED = 0.72
_MANY_NEEDED = 1.38
_HALFWAY_PASSAGES = 400
# Japanese needs less: its verbs and endings are in hiragana, which is no evidence, so as much is said in fewer terms.
_UNSPACED_NEEDED = 0.8

_NAME_NEEDED = 0.55  # The weight of a name that gives a strength of 1.
_MOST_NAMESAKES = 3  # A name or a `read_if` clause that more notes bear names none of them.
# Someone chose these words to call the note up, so even plain ones count.
_CUE_WEIGHTS = {RARE: 1.0, COMMON: 0.55, TALK: 0.3}
_CUE_NEEDED = 0.54
_FEW_CLAUSES = 3
_DILUTION = 0.25  # The power by which more clauses than that weaken each.
_FEW_CONDITIONS = 2  # More lines of `read_if` than this are a list of uses, and not the note's subject.


class Evidence(NamedTuple):
    strength: float
    path: str
    reason: str
    share: float = 1.0  # How much of the line a passage holds.


class Line(NamedTuple):
    terms: dict[str, Term]
    weights: dict[str, float]
    doubt: float = 1.0  # Above 1 for what may only have been pasted.


def without_name(text: str, project: str) -> str:
    """The text less the project's own name. All the work there is about the project, so that singles out no note."""
    words = [re.escape(run) for run, _ in tokens.runs(project)]
    if not words or words[0].lower() not in text.lower():
        return text
    return re.sub(rf"(?ai)\b{'[-_. ]?'.join(words)}\b", " ", text)


def weigh(terms: dict[str, Term], counts: Counts) -> dict[str, float]:
    return {key: term.share * min(_rarity(key, counts), _CEILINGS[term.everyday]) for key, term in terms.items()}


def _rarity(key: str, counts: Counts) -> float:
    return 1 - math.log(counts.parts[key], counts.total + _PRIOR_PARTS) if key in counts.parts else _ABSENT


def by_content(part: Part, line: Line, counts: Counts) -> Evidence:
    """The weight of the line's words that one passage holds, times the share of the line that they make up."""
    part = _with_a_long_list_as_passages(part)
    heading = part.names + part.about
    weights = {key: weight * _emphasis(part, key, line.terms[key]) for key, weight in line.weights.items()}
    held = [key for key in weights if f" {key} " in part.body or f" {key} " in heading]
    found = 0.0  # The weight in the best passage,
    talk = 0.0  # and how much of that is small talk.
    for passage in part.body.split("\n"):
        text = heading + passage
        near = {key: weights[key] * (1 if f" {key} " in text else _ELSEWHERE) for key in held}
        total = sum(near.values())
        if total > found:
            found = total
            talk = sum(near[key] for key in held if line.terms[key].everyday == TALK)
    share = found / sum(weights.values())
    excess_talk = max(talk - _MOST_TALK, 0)
    strength = (found - excess_talk) * share / _needed(line, counts)
    weightiest = sorted(held, key=weights.__getitem__, reverse=True)
    words = ", ".join(weightiest[:_WORDS_IN_REASON])
    return Evidence(strength, part.path, f"a passage has {share:.0%} of what was asked ({words})", share)


def _with_a_long_list_as_passages(part: Part) -> Part:
    description, tags, *conditions = part.about.split("\n")
    if len(conditions) <= _FEW_CONDITIONS:
        return part
    return part._replace(about=description + tags, body="\n".join([part.body, *conditions]))


def _emphasis(part: Part, key: str, term: Term) -> float:
    """The factor on a word's weight for being the note's subject, rather than mentioned in passing."""
    word = f" {key} "
    if word in part.names or word in part.about:
        return _IN_HEADING[term.everyday]
    if term.everyday == RARE and part.body.count(word) >= _OFTEN:
        return _RECURRING
    return 1.0


def _needed(line: Line, counts: Counts) -> float:
    """The evidence from a passage that gives a strength of 1."""
    fullness = counts.passages / (counts.passages + _HALFWAY_PASSAGES)
    needed = _FEW_NEEDED + (_MANY_NEEDED - _FEW_NEEDED) * fullness
    if any(map(tokens.is_unspaced, line.terms)):
        needed *= _UNSPACED_NEEDED
    return needed * line.doubt


def by_name(db: sqlite3.Connection, text: str, scope: Scope, project: str = "") -> Iterator[Evidence]:
    """A title, a file name or an alias, spelled out. One that many notes bear, like README, names none of them."""
    sequence = tokens.sequence(text)
    terms = major_terms_of(without_name(text, project))
    pairs = map(routes.phrase_key, pairwise(sequence))
    keys = list(dict.fromkeys([*terms, *sequence, *pairs]))
    names = routes.names_in(db, sequence, keys, scope)
    distinct = {(name.path, name.phrase) for name in names}
    bearers = Counter(phrase for _, phrase in distinct)
    for name in names:
        if bearers[name.phrase] <= _MOST_NAMESAKES:
            strength = _name_weight(name.written, text, terms) / _NAME_NEEDED
            yield Evidence(strength, name.path, f'the prompt has its name "{name.written}"')


def _name_weight(name: str, text: str, terms: dict[str, Term]) -> float:
    """How telling a name is. Only rarity in the language counts: many notes may well mention a real name."""
    if not any(map(str.isalpha, name)):
        return 0.0
    own = major_terms_of(name)
    if not own:  # All stop words, or all hiragana.
        is_hiragana_name = len(name) > 2 and not name.isascii() and name not in word_list(TALK)
        return _NAME_NEEDED if is_hiragana_name else 0.0
    # The terms are weighed as the prompt has them, so that パス counts for little inside パスタ.
    read = [terms[key] for key in own if key in terms]
    ceilings = _CEILINGS
    if _is_proper_noun(name, text):
        ceilings = _CEILINGS | {COMMON: _CEILINGS[RARE]}
    return sum(term.share * ceilings[term.everyday] for term in read)


def _is_proper_noun(name: str, text: str) -> bool:
    """Whether the text has the name capitalised in mid-sentence, with no other capitalised word after it."""
    return name.istitle() and re.search(rf"[a-z,] {re.escape(name)}\b(?! [A-Z])", text) is not None


def by_cue(db: sqlite3.Connection, line: Line, scope: Scope, counts: Counts) -> Iterator[Evidence]:
    """A clause of `read_if`, or an alias, that the line has in any order: all of it, or several of its words."""
    cues = routes.cues_sharing(db, list(line.terms), scope)
    bearers = Counter(cue for _, cue, _ in cues)
    for path, cue, clauses in cues:
        if bearers[cue] > _MOST_NAMESAKES:
            continue
        terms = major_terms_of(cue)
        shared = {key: term for key, term in terms.items() if key in line.terms}
        if len(shared) < len(terms) and not are_several_words(shared.values()):
            continue  # One word of a condition is only its topic, and is judged as part of the content.
        weights = {key: term.share * _CUE_WEIGHTS[term.everyday] for key, term in terms.items()}
        found = sum(weights[key] for key in shared)
        strength = found * found / (sum(weights.values()) or 1) / _CUE_NEEDED / line.doubt
        if clauses > _FEW_CLAUSES:
            # Some clause of a long list fits almost any prompt, above all by words that many notes have.
            rarity = sum(weights[key] * _rarity(key, counts) for key in shared) / (found or 1)
            strength *= rarity**2 * (_FEW_CLAUSES / clauses) ** _DILUTION
        yield Evidence(strength, path, f'the prompt fits "{cue}"')
