import pytest

import senses as library
from senses.errors import SensesError
from senses.ops import history, questions, searching
from senses.upkeep import lint
from support import note
from support.notes import body, meta, notes_in


def texts(memory, **options):
    return [question.text for question in library.question_list(memory, **options).questions]


def test_questions_are_listed_by_value(memory):
    library.question_add(memory, "Minor?", importance=0.2)
    library.question_add(memory, "Major?", importance=0.9)
    assert texts(memory) == ["Major?", "Minor?"]


@pytest.mark.parametrize(
    ("first", "second", "count"),
    [
        ("Who signs off a release?", "who signs off the releases", 1),
        ("リリースの承認者は誰？", "リリースの承認者は誰ですか", 1),
        ("Who owns service 1?", "Who owns service 2?", 2),
        ("Who owns service A?", "Who owns service S?", 2),
        ("Who owns billing?", "Who owns building?", 2),
    ],
)
def test_a_question_is_filed_once_even_after_it_was_dismissed(memory, first, second, count):
    library.question_dismiss(memory, library.question_add(memory, first).path)
    library.question_add(memory, second)
    assert len(texts(memory, everything=True)) == count


def test_a_long_question_keeps_its_whole_text(memory, root):
    text = "Why " + "so long " * 7000 + "end?"
    assert text in body(root, library.question_add(memory, text).path)


def test_an_answer_reaches_the_wiki_with_who_said_it_as_one_change(memory, root):
    path = library.question_add(memory, "Who signs off a release?", keys={"project": "api"}).path
    before = notes_in(root)
    [page] = set(library.question_answer(memory, path, "Whoever is on call.").changed) - {path}
    assert page.startswith("wiki/")
    assert (meta(root, page)["decided_by"], meta(root, page)["project"]) == ("human:owner", "api")
    assert page in [hit.path for hit in searching.search(memory, "on call").results]
    assert (texts(memory), lint.lint(memory).findings) == ([], [])
    with pytest.raises(SensesError, match="answered already"):
        library.question_answer(memory, path, "Again.")
    history.undo(memory)
    assert notes_in(root) == before


def test_an_answer_typed_in_an_editor_is_found_and_can_join_a_page(memory, root):
    note(root, "wiki/Releases.md", "Weekly.\n")
    path = library.question_add(memory, "Who signs off a release?").path
    assert questions.answered_in_editor(memory) == []
    with open(root / path, "a") as file:
        file.write("当番の人。\n")
    assert questions.answered_in_editor(memory) == [path]
    library.question_answer(memory, path, "", into="Releases")
    assert "当番の人。\n\nSaid by human:owner" in body(root, "wiki/Releases.md")
    assert body(root, path).count("当番の人。") == 1
