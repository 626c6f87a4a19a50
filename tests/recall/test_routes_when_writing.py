"""`create`, `lint` and `why` keep rules within reach."""

import json

import pytest

from senses.errors import SensesError
from senses.ops import why
from senses.ops.memory import open_memory
from support import git, senses, senses_json, write
from support.rules import rule


def create(project, *options, body="", **keywords):
    options = options or ("--type", "constraint")
    return senses_json("create", "Limit", "--description", "Three.", *options, stdin=body, cwd=project, **keywords)


def codes(project):
    return [(each["code"], each["path"]) for each in senses_json("lint", cwd=project)["findings"]]


def test_a_rule_without_a_route_is_offered_the_files_that_were_touched(root, project, home):
    read = {"type": "tool_use", "name": "Read", "input": {"file_path": str(project / "app.py")}}
    write(home, ".claude/projects/any/s1.jsonl", json.dumps({"message": {"content": [read]}}) + "\n")
    write(project, "billing/totals.py", "two\n")
    [notice] = create(project, env={"CLAUDE_CODE_SESSION_ID": "s1"})["notices"]
    assert "`covers`" in notice and notice.endswith("billing/totals.py, app.py.")


def test_a_note_with_a_route_or_no_need_of_one_gets_no_advice(root, project):
    assert not create(project, "--type", "decision", "--set", "covers=[app.py]")["notices"]
    assert not create(project, "--type", "constraint", "--set", "commands=[git push]")["notices"]
    assert not create(project, body="Else `429 too_many_retries`.")["notices"]
    assert not create(project, "--type", "concept")["notices"]


def test_lint_lists_rules_without_a_route_once_the_opening_cannot_hold_them(root, project):
    rule(root, "Routed", covers=["app.py"])
    for number in range(10):
        rule(root, f"A rule of some length {number}")
    assert "no-route" not in dict(codes(project))
    for number in range(10, 150):
        rule(root, f"A rule of some length {number}")
    listed = [path for code, path in codes(root) if code == "no-route"]
    assert len(listed) == 150 and "wiki/Routed.md" not in listed


def test_lint_finds_covers_that_match_nothing(root, project):
    rule(root, "Fine", covers=["billing/**", "!*.tmp"])
    rule(root, "Moved", covers=["app.py", "payments/**"])
    rule(root, "Theirs", covers=["payments/**"], project="example.com/other/shop")
    assert [path for code, path in codes(project) if code == "unmatched-covers"] == ["wiki/Moved.md"]


def test_changed_code_outdates_a_description_but_not_a_constraint(root, project):
    create(project, "--type", "constraint", "--set", "covers=[app.py]")
    create(project, "--type", "concept", "--set", "covers=[app.py]")
    write(project, "app.py", "two\n")
    labels = {each["type"]: each["labels"] for each in senses_json("catalog", cwd=project)["notes"]}
    assert labels == {"constraint": [], "concept": ["possibly outdated"]}
    assert [path for code, path in codes(project) if code == "possibly-outdated"] == ["wiki/Limit (2).md"]


def test_why_lists_the_notes_on_files_and_folders(root, project):
    rule(root, "Totals", covers=["billing/totals.py"])
    rule(root, "Export", covers=["billing/export/**"])
    assert senses_json("why", "totals.py", cwd=project / "billing") == {
        "notes": [
            {"path": "wiki/Totals.md", "description": "The rule of Totals.", "reason": "covers billing/totals.py"}
        ]
    }
    shown = senses("why", "billing", cwd=project).stdout
    assert "wiki/Totals.md" in shown and "covers billing/export/** (billing/export/csv.py" in shown
    assert senses("why", "app.py", cwd=project).stdout == "No note bears on that.\n"


def test_why_on_a_diff(root, project):
    rule(root, "App", covers=["app.py"])
    rule(root, "Export", covers=["billing/export/**"])
    git(project, "switch", "-qc", "work")
    write(project, "app.py", "two\n")
    git(project, "commit", "-qam", "Change")
    write(project, "billing/export/new.py", "")

    def paths(*options):
        return [each["path"] for each in senses_json("why", *options, cwd=project)["notes"]]

    assert paths("--diff") == ["wiki/Export.md"]
    assert paths("--diff", "main") == ["wiki/App.md", "wiki/Export.md"]
    assert paths("--diff", "main..work") == ["wiki/App.md"]


def test_why_refuses_bad_input_clearly(root, project, home):
    assert "No file was named" in senses("why", cwd=project, status=1).stderr
    assert "nonesuch" in senses("why", "--diff", "nonesuch", cwd=project, status=1).stderr
    with open_memory(folder=str(project)) as memory, pytest.raises(SensesError, match="not a commit"):
        why.why(memory, diff="--output=x")
    assert "not in a git repository" in senses("why", "--diff", cwd=home, status=1).stderr


@pytest.mark.parametrize(
    ("source", "labels"), [("/raw/adr.md", []), ("https://example.com/adr", ["possibly outdated"])]
)
def test_changed_code_outdates_a_decision_unless_it_rests_on_a_record(root, project, source, labels):
    write(root, "raw/adr.md", "Three retries.\n")
    create(project, "--type", "decision", "--covers", "app.py", "--source", source)
    write(project, "app.py", "two\n")
    notes = senses_json("catalog", cwd=project)["notes"]
    assert [each["labels"] for each in notes if each["type"] == "decision"] == [labels]
