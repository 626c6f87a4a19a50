"""UserPromptSubmit: route a prompt that asks for the memory, and for any other, name the notes that matter."""

import re
import sqlite3
import unicodedata
from collections.abc import Callable, Sequence
from itertools import islice
from typing import NamedTuple

from senses.hooks import client_rules, conversation, missed, routeless
from senses.hooks.call import Answer, Call, client
from senses.hooks.conversation import Conversation
from senses.hooks.told import Told
from senses.hooks.wording import fitting, note_line, say
from senses.index import no_wait, queries
from senses.notes.routes import CONSTRAINT
from senses.notes.text import both_ends, counted, one_line
from senses.recall.cues import Match, Recall
from senses.vault import places
from senses.vault.settings import Settings

_READ_CHARS = 20_000
_INVISIBLE = "\ufeff\u200b"
_REMEMBER_THAT = [
    lead + phrase
    for lead in ("", "please ", "also ", "also, ", "and ", "ok, ")
    for phrase in ("remember that ", "remember this:", "remember, ")
]
_SENTENCE_ENDS = " 。.!?~〜"

_END_CHARS = 600  # Read from each end, for a decision. What lies between is probably pasted.
_SENTENCE_BREAKS = (". ", "! ", "? ", "。")
_SIGNS = (
    *("decided:", "decision:", "new rule:", "from now on", "from here on", "going forward"),
    *("moving forward", "from this point on", "from today on", "henceforth", "never ever", "never again"),
    *("for future reference", "for next time", "keep in mind", "bear in mind", "make a note", "note to self"),
    *("as a rule", "our rule is", "our policy is", "our convention is", "the rule is", "the policy is"),
    *("we always", "we never", "you must never", "you must always", "you should never", "you should always"),
    *("次回から", "次からは", "以後は", "以降は", "今後、", "今後一切", "二度と", "ルール:", "方針:", "忘れないで"),
    *("we decided", "we've decided", "we have decided", "i decided", "i've decided", "i have decided"),
    *("we agreed", "we've agreed", "it's decided", "it is decided"),
    *(
        "に決めた",
        "に決めました",
        "と決めた",
        "と決めました",
        "に決定",
        "で決定",
        "決定:",
        "に決まった",
        "に決まりました",
    ),
    *("ことにした", "ことにしました", "ことにする", "ことにします", "今後は", "これからは"),
)
# These are signs only as a sentence's first words. "Always" and "never" begin a rule, or a complaint: "never works".
_OPENINGS = (
    r"(?:(?:please|and|also|oh|ok|okay|btw|just|so|but|no|hey),? )*"
    r"(?:(?:\w+ )?(?:rule|policy|convention|reminder):|remember\b|(?:don't|do not) (?:ever|forget)|in (?:the )?future"
    r"|next time|i (?:always |never )?prefer|(?:always|never) (?!mind|\w+ed\b|\w+[^s]s\b|been|seen))"
    r"|.*(?:絶対に?.*(?:ないで|しない|禁止|な[!。]?$)|(?:必ず|常に).*こと[!。]?$|は禁止)"
)
# Each of those has one of these words. Few prompts do, and the rest are spared compiling the pattern.
_IN_OPENINGS = (
    *("rule:", "policy:", "convention:", "reminder:", "remember", "ever", "forget", "future", "next time", "prefer"),
    *("always", "絶対", "必ず", "常に", "は禁止"),
)
# Before the sign, these words speak of an earlier decision, or of one that has not been made.
_NOT_ANNOUNCING = frozenset({"what", "why", "how", "when", "where", "which", "whether", "if", "as", "like", "until"})
# After the sign, these make it part of a longer clause: 決めた理由 is "the reason why it was decided".
_CLAUSE_GOES_ON = ("理由", "の", "っけ", "か", "ん", "とき", "時", "通り", "とおり", "経緯", "ら", "され")
_BECAUSE = ("ので", "から")
_MOST_CANDIDATES = 20
_HITS = 5
_HITS_CHARS = 4000
_HIT_CHARS = 400  # Of each hit's snippet.
_MISS_CHARS = 200  # Of the logged query.
_OPENING_CHARS = 200  # Of the prompt, to find its first word.
_OWN_COMMANDS = ("/memory", "/senses", "/senses:senses", "/senses:memory")


class Route(NamedTuple):
    mode: str  # A mode of the skill.
    request: str  # The prompt without its prefix.


def _route_of(prompt: str, settings: Settings) -> Route | None:
    text = unicodedata.normalize("NFKC", prompt.lstrip().lstrip(_INVISIBLE)[:_READ_CHARS]).strip()
    modes = (("query", _words(settings.recall_prefixes)), ("record", _words(settings.record_prefixes)))
    for mode, words in modes:
        for word in words:
            if _starts_with(text, word):
                return Route(mode, text[len(word) :].lstrip(":、,。 \t\r\n"))
    if "remember:" in settings.record_prefixes and (request := _after_remember_that(text)):
        return Route("record", request)
    if "\n" in text or len(prompt) > _READ_CHARS:
        return None
    # Japanese puts the verb last, so a prompt of one line may end with the word instead.
    sentence = text.rstrip(_SENTENCE_ENDS)
    for mode, words in modes:
        for word in words:
            if _is_japanese_verb(word) and sentence.casefold().endswith(word):
                return Route(mode, sentence[: -len(word)].rstrip(" 、,"))
    return None


def _after_remember_that(text: str) -> str:
    """The fact in "Remember that we drop Windows". A question, such as "Remember that bug?", has none."""
    if "?" in text:
        return ""
    for opening in _REMEMBER_THAT:
        if text[: len(opening)].casefold() == opening:
            return text[len(opening) :].strip()
    return ""


def _words(prefixes: Sequence[str]) -> list[str]:
    folded = (unicodedata.normalize("NFKC", prefix).casefold().strip() for prefix in prefixes)
    return [word for word in folded if word]


def _starts_with(text: str, word: str) -> bool:
    """A word with no colon of its own needs a break after it: 記録してある値は is no request to record."""
    if text[: len(word)].casefold() != word or text.startswith("//", len(word)):  # vault://secret is an address.
        return False
    following = text[len(word) : len(word) + 1] or " "
    return not word[-1].isalnum() or following.isspace() or unicodedata.category(following).startswith("P")


def _is_japanese_verb(word: str) -> bool:
    """Whether the word ends in hiragana, as a verb does."""
    return "ぁ" <= word[-1] <= "ゖ"


def _announces_a_decision(prompt: str) -> bool:
    """This earns one line of context, so a rare mistake costs little."""
    text = unicodedata.normalize("NFKC", both_ends(prompt, 2 * _END_CHARS)).casefold().replace("’", "'")
    outside_code = "\n".join(text.split("```")[::2])
    for end in _SENTENCE_BREAKS:
        outside_code = outside_code.replace(end, end[0] + "\n")
    return any(_announces(sentence.strip()) for sentence in outside_code.splitlines())


def _announces(sentence: str) -> bool:
    if sentence.endswith(("?", "か。")) or sentence.startswith(">"):
        return False
    if any(word in sentence for word in _IN_OPENINGS) and re.match(_OPENINGS, sentence):
        return True
    for sign in _SIGNS:
        before, found, after = sentence.partition(sign)
        is_inside_a_word = sign.isascii() and before[-1:].isalnum()
        goes_on = after.startswith(_CLAUSE_GOES_ON) and not after.startswith(_BECAUSE)
        if found and not is_inside_a_word and not goes_on and _NOT_ANNOUNCING.isdisjoint(before.split()):
            return True
    return False


def answer(call: Call) -> Answer:
    state = Conversation(call)
    news = missed.news(call, state)
    conversation.save(call, state)  # The time of the file says that it is live.
    missed.keep_up(call, state)
    about_the_prompt = _about(call, call.text("prompt"))
    return call.tell_first(news, about_the_prompt) if news else about_the_prompt


def _about(call: Call, prompt: str) -> Answer:
    opening_words = prompt[:_OPENING_CHARS].split()
    first_word = opening_words[0] if opening_words else ""
    if not first_word or first_word in _OWN_COMMANDS:
        return {}
    if first_word.startswith("<task-notification>"):
        return _after_a_task(call, prompt)
    if route := _route_of(prompt, call.vault.settings):
        return _routed(call, route)
    if not call.vault.settings.pointers:
        return {}
    suggestion = say("prompt", "decision") if _announces_a_decision(prompt) else ""

    def find(recall: Recall) -> list[Match]:
        routeless.begin_turn(call, recall, prompt)
        return recall.for_prompt(prompt, call.cwd)

    return _pointed(call, find, suggestion)


def _routed(call: Call, route: Route) -> Answer:
    references = places.skill_references(client())[0]
    text = say("prompt", route.mode, references=references)
    if route.mode == "query" and route.request:
        text += "\n" + _hits(call, route.request)
    return call.tell(text)


def _hits(call: Call, query: str) -> str:
    from senses.notes.secrets import mask
    from senses.recall import question, ranking
    from senses.vault import events

    def searched(db: sqlite3.Connection) -> tuple[list[ranking.Hit], bool, int]:
        hits = ranking.search(call.vault, db, query, limit=_HITS, project=call.project)
        elsewhere = ranking.elsewhere(call.vault, db, query, limit=_HITS)
        return hits, ranking.is_weak(db, query, [hit.path for hit in hits]), len(elsewhere)

    found = no_wait.consult(call.vault, searched)
    if found is None:
        return say("prompt", "not searched")
    hits, is_weak, elsewhere = found
    left_out = [say("prompt", "elsewhere", hits=counted(elsewhere, "hit"))] if elsewhere else []
    asked = one_line(mask(query), _MISS_CHARS)
    if not question.read(query).asks_only_when:  # A day on which nothing was written is no blind spot.
        if is_weak or not hits:
            call.log("miss", project=call.project_id, query=asked)
        else:
            call.log("lookup", project=call.project_id, query=asked, paths=events.hit_paths([hit.path for hit in hits]))
    if not hits:
        return "\n".join([say("prompt", "no hits"), *left_out])
    lines = [
        note_line(hit.path, _labels(hit.project, hit.labels), hit.snippet or hit.title, _HIT_CHARS) for hit in hits
    ]
    lines = fitting(lines, _HITS_CHARS)
    with Told(call) as known:
        known.add([hit.path for hit in hits[: len(lines)]])
    return "\n".join([say("prompt", "weak hits" if is_weak else "hits"), *lines, *left_out])


def _labels(project: str, warnings: list[str]) -> list[str]:
    return [f"project {one_line(project, _HIT_CHARS)}", *warnings] if project else warnings


def _after_a_task(call: Call, notification: str) -> Answer:
    from senses.recall import shell_output

    output = shell_output.of_task(notification) if call.vault.settings.pointers else ""
    return _pointed(call, lambda recall: recall.for_error(output)) if output else {}


def _pointed(call: Call, find: Callable[[Recall], list[Match]], suggestion: str = "") -> Answer:
    def recalled(db: sqlite3.Connection) -> list[tuple[Match, queries.Entry]]:
        recall = Recall(call.vault, db, call.project, call.folder)
        return list(islice(recall.notes(find(recall)), _MOST_CANDIDATES))

    found = no_wait.consult(call.vault, recalled) or ()
    notes = [(match, note) for match, note in found if not client_rules.is_always_loaded(call, note)]
    if not notes:
        return call.tell(suggestion) if suggestion else {}
    from senses.hooks import pointers

    labels = no_wait.labels(call.vault, call.project, [note for _, note in notes])
    with Told(call) as known:
        untold = [(match, note) for match, note in notes if not known.has(note.path)]
        said = pointers.compose(say("recall", "prompt"), untold, labels)
        # Only a step can see whether a rewind has dropped an earlier telling, so those notes are left to the next.
        left = [match for match, note in notes if known.has(note.path)]
        known.add(said.paths)
        # An attached file is never read, so no step would bring its other constraints before the edit.
        left += [match for match, _ in untold[len(said.matches) :] if match.reason and match.type == CONSTRAINT]
        if left:
            known.postpone([*left, *(Match(path, cue, reason) for path, cue, reason in known.waiting)])
    if suggestion and not said.matches:
        return call.tell(suggestion)
    return pointers.tell(call, said._replace(text=f"{said.text}\n{suggestion}".strip()))
