import re

import polib
import pytest

from senses import language
from senses.notes import question_note, references, sections
from support import messages


def test_each_language_has_a_catalog():
    assert {file.stem for file in messages.CATALOGS} == set(language.NAMES) - {language.ENGLISH}


@pytest.mark.parametrize("file", messages.CATALOGS, ids=lambda file: file.stem)
def test_the_catalog_translates_every_message_and_no_other(file):
    catalog = polib.pofile(str(file))
    translated = {entry.msgid for entry in catalog.translated_entries()}
    assert translated == set(messages.in_source()), "Run tests/support/messages.py, and fill in what it adds."


@pytest.mark.parametrize("name", language.NAMES)
def test_the_words_that_hooks_know_without_a_catalog_agree_with_it(name):
    with language.speaking(name):
        assert question_note.is_answer(language.tr(question_note.ANSWER))
        assert references.sources_lines(f"{language.tr(references.SOURCES)} [^a]\n")
        assert language.tr("Related").lower() in sections.RELATED


@pytest.mark.parametrize("name", language.NAMES)
def test_a_translation_keeps_the_fields_the_commands_and_the_markup(name):
    def fixed_parts(text):
        return set(re.findall(r"\{\w*\}|`[^`]+`|^#+ |^\*\*|<!--|-->", text))

    assert [each for each in language.catalog(name).items() if fixed_parts(each[0]) != fixed_parts(each[1])] == []
