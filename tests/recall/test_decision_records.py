"""A repository's decision records, read in place."""

import pytest

from support import contents, note, senses, senses_json, write
from support.ledger import allow
from support.rules import named

ASKED = "why do we use Zookeeper for leader election?"


@pytest.fixture
def records(root, project):
    old = "# 3. Zookeeper for leader election\n\n## Status\n\nSuperseded by 7\n\n## Decision\n\nWe use Zookeeper.\n"
    new = "# 7. Leases\n\n## Status\n\nAccepted\n\n## Context\n\nCost.\n\n## Decision\n\nWorkers hold a row lease.\n"
    write(project, "doc/adr/0003-zookeeper.md", old)
    write(project, "doc/adr/0007-leases.md", new)
    allow(project)
    before = contents(project / "doc")
    yield project / "doc/adr"
    assert contents(project / "doc") == before


def test_search_ranks_the_successor_first_and_labels_the_old_record(records, project):
    hits = senses_json("search", ASKED, cwd=project)["results"]
    assert [(hit["path"], hit["labels"]) for hit in hits] == [
        (str(records / "0007-leases.md"), []),
        (str(records / "0003-zookeeper.md"), ["deprecated"]),
    ]


def test_a_prompt_about_the_old_decision_is_given_the_new_one(chat, records):
    assert "keeps 2 decision records in doc/adr/" in chat.start()
    text = chat.prompt(ASKED)
    assert "0007-leases.md: Workers hold a row lease." in text and "0003" not in text


def test_a_superseded_note_of_the_vault_leads_to_its_successor_but_not_to_another_projects(chat, root):
    note(root, "wiki/Zookeeper.md", "Zookeeper does leader election.", description="Zookeeper for leader election")
    note(root, "wiki/Leases.md", "Row leases.")
    senses("supersede", "Zookeeper", "Leases")
    chat.start()
    assert named(chat.prompt(ASKED)) == ["Leases"]
    senses("set", "Leases", "project=example.com/other/shop")
    chat.start("clear")
    assert chat.prompt(ASKED) == ""


def test_a_record_is_retired_for_as_long_as_its_successor_says_so(root, project):
    def labels():
        hits = senses_json("search", ASKED, cwd=project)["results"]
        return [(hit["path"].rpartition("/")[2], hit["labels"]) for hit in hits]

    table = "| Date | Status |\n|---|---|\n| 2024-01-01 | {} |\n\n"
    write(project, "adr/0003-old.md", table.format("Accepted") + "We use Zookeeper for leader election.\n")
    write(project, "adr/0007-new.md", table.format("Accepted") + "Supersedes ADR-0003.\n")
    allow(project)
    assert labels() == [("0007-new.md", []), ("0003-old.md", ["deprecated"])]
    write(project, "adr/0003-old.md", "We do use Zookeeper for leader election.\n")
    assert labels() == [("0007-new.md", []), ("0003-old.md", ["deprecated"])]
    write(project, "adr/0007-new.md", table.format("Proposed") + "Supersedes ADR-0003.\n")
    assert labels() == [("0003-old.md", [])]


def test_only_the_rule_whose_record_changed_is_labelled(chat, root, project):
    allow(project)
    for name, type in (("Cents", "constraint"), ("Rounding", "decision")):
        record = project / f"adr/0001-{name}.md"
        write(project, f"adr/0001-{name}.md", "As decided.\n")
        keys = ("--type", type, "--set", "covers=[billing/totals.py]", "--source", str(record))
        senses("create", name, "--description", f"About {name}.", *keys, stdin=name, cwd=project)
    write(project, "billing/totals.py", "changed\n")
    write(project, "adr/0001-Cents.md", "Decided otherwise.\n")
    labels = {each["title"]: each["labels"] for each in senses_json("catalog", cwd=project)["notes"]}
    assert labels == {"Cents": ["source changed"], "Rounding": []}
    assert chat.read("billing/totals.py").count("source changed") == 1
    senses("read", project / "adr/0001-Cents.md", cwd=project)
    senses("confirm", "Cents", cwd=project)
    chat.start("clear")
    assert "source changed" not in chat.read("billing/totals.py")
