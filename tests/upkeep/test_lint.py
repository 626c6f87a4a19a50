import os
import shutil

import pytest

from senses.ops import creating, history
from senses.ops.memory import open_memory
from senses.upkeep import lint, pages
from support import configure, note, write
from support.notes import KEY, body, notes_in


def found(memory, code):
    return [(each.severity, each.path, each.line) for each in lint.lint(memory).findings if each.code == code]


@pytest.mark.parametrize(
    ("path", "text", "code", "severity", "line"),
    [
        ("wiki/a.md", "no frontmatter", "missing-type", "error", 1),
        ("wiki/a.md", "---\ntype: x\ntitle: a: b\n---\n", "bad-frontmatter", "error", 3),
        ("Mine/a.md", "---\ntype: x\ntitle: a: b\n---\n", "bad-frontmatter", "warning", 3),
        ("wiki/a.md", b"\x00\x01\x02\xff\x00\x00\x03", "unreadable", "error", 1),
        ("wiki/a.md", "---\ntype: x\n---\n", "missing-description", "warning", 1),
        ("wiki/a.md", "---\ntype: x\nstale_after: soon\n---\n", "okf", "warning", 3),
        ("wiki/a.md", "---\ntype: x\nstale_after: 2001-01-01\n---\n", "stale", "warning", 3),
        ("Mine/a.md", "one\n[[Absent]] `[[Code]]`", "broken-link", "warning", 2),
        ("Mine/a.md", "[[there#Absent]] [[there#Part]]", "broken-anchor", "warning", 1),
        ("Mine/a.md", "`[[there]]`", "dead-link", "warning", 1),
        ("wiki/a.md", '---\ntype: x\nparent: "[[there]]"\n---\n', "one-sided-link", "warning", 3),
        ("wiki/a.md", "alone", "orphan", "warning", 1),
        ("wiki/There.md", "twin", "duplicate-name", "warning", 1),
        ("wiki/a.md", "line\n" * 301, "oversized", "warning", 1),
        ("wiki/a.md", f"\n{KEY}", "secret", "error", 2),
        ("wiki/a.md", "<<<<<<< HEAD\na\n=======\nb\n>>>>>>> theirs\n", "sync-conflict", "error", 1),
        ("wiki/a.sync-conflict-20260101-120000-ABCDEFG.md", "copy", "sync-conflict", "warning", 1),
    ],
)
def test_each_fault_is_found_at_its_line(memory, root, path, text, code, severity, line):
    write(root, "Other/there.md", "## Part\n")
    write(root, path, text)
    assert found(memory, code) == [(severity, path, line)]


def test_the_persons_own_notes_templates_and_clippings_need_no_type(root):
    configure(exclude=["Diary/"])
    write(root, ".obsidian/templates.json", '{"folder": "Templates"}')
    write(root, "Templates/t.md", "---\ndate: {{date}}\n---\n[[{{title}}]]")
    write(root, "Mine/a.md", "[[Secret day]] [folder](../raw)")
    write(root, "Diary/Secret day.md", "[[Absent]]")
    write(root, "raw/clip.md", "text")
    with open_memory() as memory:
        assert lint.lint(memory).findings == []


def test_every_occurrence_of_a_broken_link_counts(memory, root):
    write(root, "Mine/a.md", "[[Absent]] and [[Absent]]\n\n[Absent]: absent.md")
    assert len(found(memory, "broken-link")) == 2


def test_fix_makes_only_sure_repairs_as_one_undoable_change(memory, root):
    creating.create(memory, "Parent", "note", "d")
    pages.regenerate(memory)
    note(root, "wiki/child.md", "`[[Parent]]` `[[Example]]` [[Absent]]", parent="[[Parent]]", description="d")
    write(root, "Mine/own.md", "`[[Parent]]`")
    before = notes_in(root)
    assert found(memory, "catalog-drift")
    report = lint.lint(memory, fix=True)
    assert [(each.code, each.path) for each in report.findings] == [
        ("broken-link", "wiki/child.md"),
        ("dead-link", "Mine/own.md"),
    ]
    assert body(root, "wiki/child.md") == "[[Parent]] `[[Example]]` [[Absent]]"
    history.undo(memory, report.change)
    assert notes_in(root) == before


@pytest.mark.parametrize(("name", "count"), [("kepano", 41), ("foam", 7)])
def test_links_to_missing_files_in_real_vaults(memory, root, sample_data, name, count):
    shutil.copytree(sample_data / "vaults" / name, root, dirs_exist_ok=True)
    assert len(found(memory, "broken-link")) == count


def test_a_link_with_a_nul_is_only_broken(memory, root):
    note(root, "Mine/a.md", "[b](a%00b.md)")
    assert [each.code for each in lint.lint(memory).findings] == ["broken-link"]


def test_a_note_whose_name_is_not_utf8_is_reported(memory, root):
    try:
        note(root, os.fsdecode("Mine/請求.md".encode("cp932")))
    except OSError:
        pytest.skip("this file system refuses such names")
    assert ["UTF-8" in each.message for each in lint.lint(memory).findings] == [True]
