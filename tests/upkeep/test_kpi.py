import time

import pytest

from senses.errors import SensesError
from senses.notes import frontmatter
from senses.ops import questions, verifying
from senses.upkeep import kpi, lint, trends
from senses.vault import events, runs
from support import contents, note, senses, senses_json, write


@pytest.fixture
def wait(monkeypatch):
    def wait(days):
        later = time.time() + days * 86400
        monkeypatch.setattr(time, "time", lambda: later)

    return wait


def figures(memory, *keys):
    found = kpi.measure(memory).figures
    return [found[key] for key in keys]


def test_an_empty_vault_has_figures_and_asking_writes_nothing(root):
    assert set(senses_json("kpi")["figures"].values()) == {0}
    assert "Work recorded           -" in senses("kpi").stdout
    assert contents(root) == {}


def test_the_health_of_the_notes_is_counted(memory, root):
    note(root, "wiki/a.md", "[[b]] [[gone]] [[lost]]\n", stale_after="2001-01-01")
    note(root, "wiki/b.md", "Beta.\n")
    note(root, "wiki/c.md", "Alone.\n")
    note(root, "archive/wiki/d.md", "[[gone]]\n")
    verifying.confirm(memory, "b")
    verifying.confirm(memory, "c")
    write(root, "wiki/c.md", (root / "wiki/c.md").read_text() + "Edited since.\n")
    keys = ("notes", "orphans", "broken_links", "stale_notes", "verified_notes", "changes")
    assert figures(memory, *keys) == [3, 1, 2, 1, 1, 2]


def test_rules_are_counted_by_their_routes(memory, root):
    note(root, "wiki/Bare.md", type="constraint")
    note(root, "wiki/Command.md", type="constraint", commands=["twine upload"])
    note(root, "wiki/Pattern.md", type="decision", when_removed=["check"])
    note(root, "wiki/Over.md", type="constraint", when_added=["eval"], status="deprecated")
    note(root, "raw/Theirs.md", type="constraint", when_added=["eval"])
    assert figures(memory, "rules", "rules_with_route", "rules_with_patterns") == [3, 2, 1]


def test_use_and_cost_are_counted_over_seven_days(memory, vault, wait):
    events.log(vault, "miss", query="too old")
    runs.save(vault, runs.Run("r0", "dream", time.time(), runs.DONE, 2.0))
    wait(8)
    runs.save(vault, runs.Run("r1", "maintain", time.time(), runs.FAILED, 0.25))
    for session, kinds in {
        "a": ["changed", "recorded"],
        "b": ["changed", "recorded", "changed"],
        "c": ["miss"],
    }.items():
        for kind in kinds:
            events.log(vault, kind, session=session)
    events.log(vault, "read", session="a", path="before.md")
    wait(0.001)
    events.log(vault, "pointer", session="a", paths=["before.md", "opened.md", "by another.md"])
    events.log(vault, "context", session="a", chars=700)
    wait(0.1)
    events.log(vault, "read", session="a", path="opened.md")
    events.log(vault, "read", session="b", path="by another.md")
    assert figures(memory, "work_recorded", "work_done", "pointers_opened", "pointers_shown") == [1, 2, 1, 3]
    assert figures(memory, "lookups_failed", "context_chars", "job_cost_usd") == [1, 700, 0.25]


def test_questions_are_counted(memory):
    questions.answer(memory, questions.add(memory, "Who signs off?").path, "Whoever is on call.")
    questions.add(memory, "Where are the backups?")
    assert figures(memory, "questions_answered", "questions_open") == [1, 1]


def test_a_week_has_one_note_which_keeps_the_persons_remarks(memory, root):
    path = kpi.write_review(memory).path
    assert kpi.write_review(memory).change is None
    write(root, path, (root / path).read_text() + "\n## Remarks\n\nA quiet week.\n")
    note(root, "wiki/a.md")
    assert kpi.write_review(memory).path == path
    parsed = frontmatter.parse((root / path).read_text())
    assert parsed.meta["notes"] == 1
    assert "| Notes | 1 |" in parsed.body
    assert "A quiet week." in parsed.body
    assert lint.lint(memory, note=path).findings == []


def test_trends_come_from_the_earlier_notes(memory, root, wait):
    for week in range(3):
        note(root, f"wiki/{week}.md")
        path = kpi.write_review(memory).path
        assert ("bar [1, 1]" in (root / path).read_text()) == (week == 0)
        wait(7)
    assert "line [1, 2, 3]" in (root / path).read_text()


def test_an_edited_or_newer_week_does_not_break_the_trend(memory, root):
    for week, notes, version in [("2020-W01", 4, 1), ("2020-W02", "many", 1), ("2020-W03", 5, 2), ('"]', 6, 1)]:
        note(root, f"reviews/{notes}.md", type="kpi", week=week, notes=notes, kpi_format=version)
    assert "line [4, 0]" in (root / kpi.write_review(memory).path).read_text()


def test_this_weeks_note_in_a_newer_format_is_not_overwritten(memory, root):
    file = root / kpi.write_review(memory).path
    file.write_text(file.read_text().replace("kpi_format: 1", "kpi_format: 2"))
    with pytest.raises(SensesError, match="Upgrade"):
        kpi.write_review(memory)


def test_a_chart_keeps_text_as_text_and_writes_plain_numbers():
    lines = trends.chart('a"\n```', {'"]': 0.00001, "b": 12_000_000}, 10).splitlines()
    assert lines[3:7] == [
        '    title "a     "',
        '    x-axis ["  ", "b"]',
        "    y-axis 0 --> 15000000",
        "    line [0, 12000000]",
    ]


def test_a_hold_changed_the_work_unless_it_was_passed_or_got_round(memory, vault):
    for session, kind, file in [
        ("a", "hold", "one"),
        ("a", "hold", "one"),
        ("a", "hold", "two"),
        ("a", "pass", "two"),
        ("b", "hold", ""),
        ("c", "hold", "one"),
    ]:
        events.log(vault, kind, session=session, path="rule.md", file=file)
    events.log(vault, "pointer", session="c", cue="change", paths=["rule.md"])
    assert figures(memory, "holds", "holds_changed_work", "holds_passed") == [4, 2, 1]
