"""Reorganising notes never ends a rule."""

import os
import time

import pytest

from senses.errors import SensesError
from senses.jobs import dreams
from senses.ops import catalog
from senses.server.mdmem import writers
from senses.vault import read_counts
from support import note, senses, senses_json
from support.notes import meta, notes_in
from support.rules import API, named, rule

ROUTES = {"covers": ["billing/**"], "commands": ["twine upload"]}


def held(chat):
    assert chat.before("Bash", command="twine upload dist/*") == "deny"
    return chat.last["hookSpecificOutput"]["permissionDecisionReason"]


def test_a_successor_takes_over_the_routes_and_the_hold(chat, root):
    rule(root, "old", "It fails with `StaleDataError`, in app.py.\n", **ROUTES)
    rule(root, "new", "Text.\n", type="decision")
    senses("supersede", "old", "new")
    assert named(held(chat)) == ["new"]
    for file in ("billing/totals.py", "app.py"):
        assert [each["path"] for each in senses_json("why", file, cwd=chat.folder)["notes"]] == ["wiki/new.md"]
    assert "`StaleDataError`" in (root / "wiki/new.md").read_text()


def test_one_notes_exception_does_not_cut_into_the_others_files(chat, root):
    rule(root, "old", covers=["billing/**", "!billing/export/**"])
    rule(root, "new", covers=["billing/export/csv.py"])
    senses("supersede", "old", "new")
    assert meta(root, "wiki/new.md")["covers"] == ["billing/**", "!billing/export/**", "billing/export/csv.py"]


def test_a_merged_rule_is_still_told_in_its_own_words(chat, root):
    rule(root, "a", "Why a.\n", **ROUTES)
    rule(root, "b", "Why b.\n")
    senses("merge", "a", "b")
    assert held(chat).endswith("wiki/b.md: The rule of b. The rule of a.")


def test_a_rule_split_off_keeps_its_routes(chat, root):
    rule(root, "a", "Intro.\n\n## Releases\n\nOnly CI uploads.\n", **ROUTES)
    senses("split", "a", "--section", "Releases", "--title", "b", "--description", "Only CI uploads.")
    assert "wiki/b.md: Only CI uploads." in held(chat)


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (("merge", "ours", "concept"), "would no longer hold"),
        (("merge", "general", "ours"), "holds in every project"),
        (("merge", "ours", "retired"), "would not be told"),
        (("merge", "ours", "patterned"), "no longer be told at billing/**"),
        (("merge", "patterned", "ours"), "no longer be told at billing/**"),
        (("supersede", "general", "ours"), "holds in every project"),
        (("supersede", "ours", "theirs"), "would hold only in"),
        (("supersede", "ours", "record"), "would not be told"),
        (("move", "general", "projects/web/"), "holds in every project"),
        (("move", "ours", "reviews/"), "would not be told"),
        (("move", "ours", "archive/ours.md"), "archive"),
    ],
)
def test_a_change_that_would_end_a_rule_is_refused(root, command, cause):
    rule(root, "ours", **ROUTES)
    rule(root, "theirs", project="example.com/acme/web")
    rule(root, "retired", status="deprecated")
    rule(root, "patterned", when_added=["eval"])
    note(root, "wiki/general.md", type="constraint", **ROUTES)
    note(root, "wiki/concept.md", type="concept", project=API)
    note(root, "artifacts/record.md", type="artifact", project=API)
    before = notes_in(root)
    assert cause in senses(*command, status=1).stderr
    assert notes_in(root) == before


def test_a_rule_keeps_its_project_when_it_leaves_the_projects_folder(chat, root):
    note(root, "projects/api/a.md", type="constraint", description="Only CI uploads.", **ROUTES)
    senses("move", "a", "wiki/")
    assert meta(root, "wiki/a.md")["project"] == "api"
    assert named(held(chat)) == ["a"]


def test_a_rule_is_archived_only_when_that_is_asked_for(memory, root):
    rule(root, "a", "Text.\n", **ROUTES)
    memory.refresh()
    with pytest.raises(SensesError, match="rule in force"):
        dreams.propose(memory, [{"reason": "Idle.", "steps": [{"op": "archive", "note": "a"}]}])
    with pytest.raises(SensesError, match="rule in force"):
        writers.summarize_and_archive_memory_file(memory, "a", "Short.", "Short.")
    with pytest.raises(SensesError, match="rule in force"):
        writers.move_to_archive(memory, "a")
    assert "no longer told" in senses_json("archive", "a")["notices"][0]


def test_what_is_told_but_never_read_is_not_offered_for_archiving(chat, memory, root, monkeypatch):
    rule(root, "constraint")
    rule(root, "routed", type="how-to", commands=["make release"])
    rule(root, "told", "About app.py.\n", type="concept")
    rule(root, "replaced", status="deprecated")
    rule(root, "idle", type="concept")
    long_ago = time.time() - 200 * 86400
    for file in root.glob("wiki/*.md"):
        os.utime(file, (long_ago, long_ago))
    senses("index")
    assert named(chat.read("app.py")) == ["told"]
    monkeypatch.setattr(read_counts, "adopted_at", lambda vault: long_ago)
    assert sorted(each.path for each in catalog.forgotten(memory).notes) == ["wiki/idle.md", "wiki/replaced.md"]
