"""A source waits again when the work on it is undone."""

import pytest

from senses.vault import marks
from support import senses, senses_json, write
from support.jobs import age, pending

RUN = {"SENSES_RUN": "maintain-20260101-abcdef"}


def take_in(source, title="Rounding", env=None):
    made = senses_json("create", title, "--type", "concept", "--description", "On tax.", "--source", source, env=env)
    senses("ingested", source, env=env)
    return made["change"]


def states():
    return {each["path"]: each["state"] for each in senses_json("scan")["pending"]}


def test_undoing_a_run_brings_back_its_sources_skipped_ones_too(root, source):
    for name in ("dull", "other"):
        write(root, f"raw/{name}.md", f"The {name} one.\n")
    take_in(source, env=RUN)
    senses("ingested", "raw/dull.md", "--skipped", "dull", env=RUN)
    take_in("raw/other.md", "Other")

    undo = senses_json("undo", RUN["SENSES_RUN"])["change"]
    assert states() == {"raw/dull.md": "new", source: "new"}

    senses("undo", undo)
    assert pending() == []


def test_a_run_that_only_skipped_can_be_undone_once(source):
    senses("ingested", source, "--skipped", "dull", env=RUN)
    senses("undo", RUN["SENSES_RUN"])
    assert pending() == [source]
    senses("undo", RUN["SENSES_RUN"], status=1)


@pytest.mark.parametrize("has_history", [True, False])
def test_only_the_change_that_took_a_source_in_brings_it_back(vault, source, has_history):
    take_in(source)
    senses("create", "Unrelated", "--type", "concept", "--description", "Nothing.")
    if not has_history:
        write("/", marks.history_file(vault), "")
    senses("undo")
    assert pending() == []
    senses("undo")
    assert states() == {source: "new"}


def test_a_later_edit_of_the_page_is_undone_without_its_source(source):
    take_in(source)
    senses("set", "Rounding", "tags=money")
    senses("undo")
    assert pending() == []


def test_a_changed_or_moved_source_waits_as_what_it_was(root, source):
    take_in(source)
    age(write(root, source, "Tax is rounded for each line.\n"))
    senses("set", "Rounding", "description=Tax is rounded for each line.")
    senses("ingested", source)
    senses("undo")
    assert states() == {source: "changed"}

    senses("ingested", source)
    (root / source).rename(root / "raw/vat.md")
    senses("ingested", "raw/vat.md")
    senses("undo")
    assert states() == {"raw/vat.md": "moved"}
