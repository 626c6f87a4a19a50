"""Questions for the person: adding, listing, answering and dismissing them. An answer is kept in the wiki."""

import re
import sqlite3
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from senses.errors import SensesError
from senses.index import gate, queries
from senses.language import in_every_language, tr
from senses.notes import frontmatter, okf, sections
from senses.notes.inline import escape
from senses.notes.links import find_links, markdown_link
from senses.notes.names import fold
from senses.notes.question_note import ANSWER, HINT, blank_answer, is_answer, state_of, typed_answer
from senses.notes.resolve import resolve
from senses.notes.text import one_line
from senses.notes.times import local_day
from senses.ops import checks, creating, editing, linking, paths, stamping
from senses.ops.draft import Draft
from senses.ops.memory import Memory, Written, person, refreshed, whole_vault
from senses.vault import quoting
from senses.vault.vault import Vault

ANY_QUESTION = "questions/any.md"  # For the links of one that has no path yet.
_LONGEST_TITLE = 200
_LONGEST_ANSWER_TITLE = 55  # Even in Japanese, a file's name then has room for "(answer)".
_LONGEST_ANSWERER = 100
_SHORTEST_PLURAL = 4  # Shorter words, such as "has" or "dns", keep their final s.
_FILLER = frozenset({"a", "an", "the", "is", "are", "do", "does", "our", "your", "we", "you"})
# How a Japanese question ends: a polite verb form, the particle "ka" and a mark, each optional.
_ENDING = re.compile(r"(?:です|ます|でしょう)?か?[?。]?$")


@dataclass(frozen=True)
class Question:
    path: str
    text: str
    state: str
    importance: float
    project: str
    origin: str


@dataclass(frozen=True)
class Questions:
    questions: list[Question]
    elsewhere: int = 0  # How many more are other projects', and are not shown.
    notices: list[str] = field(default_factory=list)


@refreshed
def listing(memory: Memory, *, everything: bool = False, all_projects: bool = False) -> Questions:
    """The open questions, or all, the most valuable first."""

    def wanted(vault: Vault) -> list[Question]:
        return [question for question in _all(vault, memory.db) if everything or question.state == "open"]

    with memory.widened(all_projects):
        shown = wanted(memory.vault)
    elsewhere = len(wanted(memory.vault.whole())) - len(shown)
    return Questions(shown, elsewhere, gate.left_out(elsewhere, "question"))


def add(
    memory: Memory,
    text: str,
    *,
    context: str = "",
    importance: float = 0.5,
    origin: str = "",
    general: bool = False,
    keys: Mapping[str, Any] | None = None,
    reason: str = "",
) -> Written:
    """File a question, unless it has been asked before."""
    memory.catch_up()
    checks.refuse_secrets(text, "the question")
    if not 0 <= importance <= 1:
        raise SensesError("`importance` runs from 0 to 1.")
    title = one_line(text, _LONGEST_TITLE)
    if not title:
        raise SensesError("The question is empty. Say what you want to know.")
    with memory.change("question", reason) as draft:
        keys = keys or {}
        twin = _asked_before(memory, title, project=str(keys.get("project") or ""))
        if twin:
            return stamping.written(draft, twin.path, f"That has been asked before, and is {twin.state}.")
        parts = []
        if title != one_line(text):
            parts.append(text.strip())  # The title holds only its beginning.
        if context.strip():
            parts.append(context.strip())
        if links := _missing_links(memory, title, "\n\n".join(parts), is_from_a_job=bool(origin)):
            parts.append(tr("About {path}.", path=", ".join(links)))
        body = "\n\n".join([*parts, blank_answer()])
        values = {"state": "open", "importance": importance, "origin": origin or None, **keys}
        created = creating.create(
            memory, title, type="question", description=title, body=body, general=general, keys=values
        )
        return replace(created, similar=[])


def _missing_links(memory: Memory, title: str, body: str, *, is_from_a_job: bool) -> list[str]:
    """A link follows its page through a move, as a bare path does not, so that the answer still finds it.

    A job's question is hidden with the pages that it quotes, so it links to each in the form that `quoting` reads.
    """
    view, text = memory.view, f"{title}\n\n{body}"
    pages = queries.knowledge(memory.vault, memory.db) if ".md" in text else []
    named = {page.path for page in pages if _names(text, page.path)}
    linked = set(_linked(view, ANY_QUESTION, text))
    if not is_from_a_job:
        return [linking.link_to(view, ANY_QUESTION, path) for path in sorted(named - linked)]
    named |= {page.path for page in queries.contested(memory.vault, memory.db) if _names(text, page.title)}
    missing = (named | linked).difference(quoting.linked_in(ANY_QUESTION, body))
    return [
        markdown_link(ANY_QUESTION, path, path) for path in sorted(missing) if gate.shows(memory.vault, memory.db, path)
    ]


def answer(
    memory: Memory, note: str, text: str, *, by: str = "", into: str = "", expect: str | None = None, reason: str = ""
) -> Written:
    """Close a question and put its answer in the wiki: in the note `into`, or else in a new one."""
    memory.catch_up()
    checks.refuse_secrets(text, "the answer")
    with memory.change("answer", reason) as draft:
        path = _open_question(memory, note, expect)
        typed = _typed_answer(draft, path)
        said = text.strip() or typed
        if not said:
            raise SensesError(f"There is no answer to keep for {path}. Give its text.")
        who = one_line(by, _LONGEST_ANSWERER) or person(memory.vault)
        page = _keep_in_wiki(memory, draft, path, said, who, into)
        closing = tr("Kept in {note}.", note=linking.link_to(draft, path, page))
        if said != typed:
            closing = f"{said}\n\n{closing}"
        question = draft.text(path)
        if heading := next((each.title for each in sections.sections(question) if is_answer(each.title)), ""):
            for hint in in_every_language(HINT):
                question = question.replace(hint, "")
            question = sections.append(question, closing, heading)
        else:
            question = sections.append(question, f"## {tr(ANSWER)}\n\n{closing}")
        stamping.revise(memory, draft, path, question)
        stamping.set_keys(draft, path, {"state": "answered", "answered_by": who, "answered_at": local_day()})
        return stamping.written(draft, path, f"The answer is in {page}. If it outdates a page, rewrite that.")


def dismiss(memory: Memory, note: str, *, expect: str | None = None, reason: str = "") -> Written:
    """Close a question unanswered. It is not asked, or filed, again."""
    with memory.change("dismiss", reason) as draft:
        path = _open_question(memory, note, expect)
        stamping.set_keys(draft, path, {"state": "dismissed"})
        return stamping.written(draft, path)


@whole_vault
def answered_in_editor(memory: Memory) -> list[str]:
    """The open questions into whose note the person has typed an answer."""
    view = memory.view
    return [question.path for question in listing(memory).questions if _typed_answer(view, question.path)]


@whole_vault
def pages_in_question(memory: Memory, asked: Iterable[str]) -> dict[str, list[queries.Entry]]:
    """The pages that each question names above its answer: by path, by a link or, if contested, by title."""
    vault, view = memory.vault, memory.view
    texts = {path: _asking(view.text(path)) for path in asked}
    pages = [page for page in queries.knowledge(vault, memory.db) if not vault.is_source(page.path)] if texts else []
    contested = {page.path for page in queries.contested(vault, memory.db)} if texts else set()
    found = {}
    for path, text in texts.items():
        linked = set(_linked(view, path, text))
        found[path] = [
            page
            for page in pages
            if page.path in linked or _names(text, page.path) or (page.path in contested and _names(text, page.title))
        ]
    return found


def kept_in(memory: Memory, path: str) -> str:
    """The note that an answered question's answer went to, or "" if it is gone."""
    return next(reversed(_linked(memory.view, path, _typed_answer(memory.view, path))), "")


def _asking(question: str) -> str:
    answers = [each for each in sections.sections(question) if is_answer(each.title)]
    return question[: answers[0].start] if answers else question


def _names(text: str, name: str) -> bool:
    return name in text and bool(re.search(rf"(?a)(?<![\w-])(?<!\w/){re.escape(name)}(?![\w-])", text))


def _linked(view: Draft, path: str, text: str) -> list[str]:
    targets = (resolve(path, link.kind, link.target, view.named) for link in find_links(text) if link.target)
    return [target for target in targets if target]


def _all(vault: Vault, db: sqlite3.Connection) -> list[Question]:
    return [
        Question(
            path=entry.path,
            text=entry.title,
            state=state_of(entry.meta),
            importance=okf.importance_of(entry.meta),
            project=entry.project,
            origin=okf.text_of(entry.meta, "origin"),
        )
        for entry in queries.entries(vault, db, folder="questions")
    ]


def _asked_before(memory: Memory, text: str, project: str) -> Question | None:
    """The same question in this project or in none. A job works for every project, so it looks in all."""
    projects = {"", fold(project)}
    if memory.project:
        projects.update(memory.project.keys)
    gist = _gist(text)
    with memory.widened(bool(project)):
        earlier = _all(memory.vault, memory.db)
    for old in earlier:
        is_in_scope = memory.caller.run or old.project in projects
        if is_in_scope and _gist(old.text) == gist:
            return old
    return None


def _gist(question: str) -> list[str]:
    """The question's words, without case, punctuation, filler words, plurals and polite endings."""
    gist = []
    for word in re.findall(r"\w+", _ENDING.sub("", fold(question))):
        if word in _FILLER:
            continue
        gist.append(word.removesuffix("s") if len(word) >= _SHORTEST_PLURAL else word)
    return gist or [question]


def _open_question(memory: Memory, note: str, expect: str | None) -> str:
    path = paths.find_writable(memory, note, expect)
    if not path.startswith("questions/"):
        raise SensesError(f"{path} is not a question. List the questions to get its path.")
    state = state_of(stamping.meta_of(memory.view, path))
    if state != "open":
        raise SensesError(f"{path} is {state} already. Set `state` to open to ask it again.")
    return path


def _typed_answer(draft: Draft, path: str) -> str:
    try:
        return typed_answer(frontmatter.parse(draft.text(path)).body)
    except SensesError:
        return ""


def _scope_of_answer(memory: Memory, path: str, meta: okf.Meta) -> Any:
    """The project of the pages in question, wherever the question happened to be filed."""
    projects = {page.project: page.meta.get("project") for page in pages_in_question(memory, [path])[path]}
    owners = [written or key for key, written in projects.items() if key]
    if len(owners) == 1:
        return owners[0]
    # What a job asked in a project comes from that project's sources, even if it names only general pages.
    is_general = projects and not owners and not meta.get("origin")
    return None if is_general else meta.get("project")


def _keep_in_wiki(memory: Memory, draft: Draft, path: str, said: str, who: str, into: str) -> str:
    """Append the answer to the note `into`, or else write a new note for it. Returns that note's path."""
    meta = stamping.meta_of(draft, path)
    asked = okf.title_of(path, meta, "")
    statement = tr(
        "{said}\n\nSaid by {who} on {day}, in answer to: {question}",
        said=said,
        who=escape(who),
        day=local_day(),
        question=escape(asked),
    )
    if into:
        return editing.append(memory, into, statement).path
    keys = {"read_if": asked, "project": _scope_of_answer(memory, path, meta), "decided_by": who}
    title = tr("{question} (answer)", question=one_line(asked, _LONGEST_ANSWER_TITLE).rstrip("?？"))
    description = creating.first_sentence(said)
    created = creating.create(memory, title, "fact", description, body=statement, general=True, keys=keys)
    return created.path
