import pytest
from hypothesis import given
from hypothesis import strategies as st

from senses.index import documents, terms, tokens


@pytest.mark.parametrize(
    "forms",
    [
        "retry retries retried retrying",
        "cache caches cached caching",
        "note notes noted",
        "run runs running ran",
        "use uses used using",
        "migrate migrated migrating migration migrations",
        "deploy deployed deployment",
        "configure configured configuration",
        "class classes",
        "choose chose chosen",
        "café Cafe CAFÉS",
    ],
)
def test_forms_of_one_word_share_a_term(forms):
    assert len(set(tokens.sequence(forms))) == 1


@pytest.mark.parametrize("words", ["note not", "plane plan", "ガス カス", "status statue"])
def test_different_words_stay_apart(words):
    assert len(set(tokens.sequence(words))) == 2


@given(st.text())
def test_a_text_is_indexed_by_every_term_that_it_would_be_searched_with(text):
    indexed = tokens.index_terms(text).split(" ")
    assert {*terms.terms_of(text), *tokens.sequence(text)} <= set(indexed)
    assert all(character.isalnum() for term in indexed for character in term if character.isascii())


@given(st.lists(st.sampled_from(["word ", "文。", "\n", "\n\n", "x" * 700, "End. ", "あ" * 300]), max_size=60))
def test_passages_are_small_and_lose_no_text(pieces):
    text = "".join(pieces)
    cut = [passage for _, passage in documents._passages(text, 0)]
    assert "".join("".join(cut).split()) == "".join(text.split())
    assert all(len(passage.encode()) <= documents.PASSAGE_SIZE for passage in cut)
