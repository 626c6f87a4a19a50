"""What Home, index.md and log.md tell a person."""

import os
import re
import shutil
import time

from senses.ops import creating, editing, moving, restructuring, verifying
from senses.ops.memory import open_memory
from senses.upkeep import change_lines, pages
from support import configure, note, write


def page(memory, root, name):
    memory.refresh()
    pages.regenerate(memory)
    return (root / name).read_text()


def section(memory, root, heading):
    text = page(memory, root, "Home.md").partition(f"## {heading}\n")[2].partition("\n##")[0]
    return re.findall(r"(?m)^- (.*)", text)


def test_changes_say_what_the_note_says_once_and_follow_its_moves(memory, root):
    creating.create(memory, "Tax", "concept", "Round *once*.", "Text.")
    creating.create(memory, "Old", "concept", "Round often.", "See [[Tax]].")
    restructuring.supersede(memory, "Old", "Tax", reason="the law changed")
    moving.move(memory, "Tax", "wiki/a/")
    moving.move(memory, "Tax", "wiki/b/")
    assert section(memory, root, "New") == [r"**Added** [Tax](wiki/b/Tax.md): Round \*once\*. · Claude"]
    assert [line[:18] for line in section(memory, root, "Changed")] == ["**Replaced** [Old]"]
    assert re.findall(r"(?m)^\* (.*), `c", page(memory, root, "log.md")) == [
        r"**Moved** [Tax](wiki/b/Tax.md) from wiki/a/Tax.md: Round \*once\*. · Claude",
        "**Moved** [Tax](wiki/b/Tax.md) from wiki/Tax.md · Claude",
        "**Replaced** [Old](wiki/Old.md) with [Tax](wiki/b/Tax.md) (why: the law changed) · Claude",
        "**Added** [Old](wiki/Old.md) · Claude",
        "**Added** [Tax](wiki/b/Tax.md) · Claude",
    ]
    change = editing.append(memory, "Tax", "More.").change
    assert f"Round \\*once\\*. · Claude, `{change}`" in page(memory, root, "log.md")
    latest = next(change_lines.newest_first(memory))
    assert f"* {next(change_lines.lines(memory, [latest])).with_id()}\n" in page(memory, root, "log.md")


def test_home_lists_the_rules_in_force(memory, root):
    note(root, "wiki/Ship.md", type="constraint", description="Use CI.", project="h/x/shop", commands=["twine upload"])
    note(root, "wiki/Tone.md", "短く書く。理由は略。", type="Preference", pinned=True)
    routes = {"covers": ["*.py"], "when_added": ["eval", "/a*[b]/"], "when_removed": "check"}
    note(root, "wiki/Eval.md", type="constraint", description="No eval.", **routes)
    note(root, "wiki/Past.md", type="constraint", status="deprecated")
    note(root, "raw/Theirs.md", type="constraint")
    assert section(memory, root, "Rules") == [
        "[Tone](wiki/Tone.md): 短く書く。",
        r"[Eval](wiki/Eval.md): No eval. *Watches for adding* eval, /a\*\[b\]/ "
        r"*Watches for removing* check *in* \*.py",
        "**shop:** [Ship](wiki/Ship.md): Use CI. *Comes up at* twine upload",
    ]


def doubtful_notes(memory, root):
    for name in ("Changed", "Gone", "Same", "Secret"):
        write(root, f"raw/{name} source.md", name)
        creating.create(memory, name, "concept", "About it.", "Text.", sources=[f"raw/{name} source.md"])
    write(root, "raw/Changed source.md", "Anew.")
    (root / "raw/Gone source.md").unlink()
    note(root, "wiki/Due.md", stale_after="2001-01-01")
    note(root, "wiki/Later.md", stale_after="2090-01-01")


def test_home_lists_what_may_be_outdated_but_no_excluded_source(memory, root):
    doubtful_notes(memory, root)
    (root / "raw/Secret source.md").unlink()
    configure(exclude=["raw/Secret*"])
    with open_memory() as later:
        assert section(later, root, "In doubt") == [
            "[Changed](wiki/Changed.md) rests on [Changed source](raw/Changed%20source.md), which has changed.",
            "[Due](wiki/Due.md) was due for a check on 2001-01-01.",
            "[Gone](wiki/Gone.md) rests on raw/Gone source.md, which is gone.",
        ]


def test_the_index_puts_knowledge_first_and_sources_last(memory, root):
    for path in ("raw/a.md", "Clippings/b.md", "archive/c.md", "Mine/d.md", "wiki/people/e.md", "wiki/z.md"):
        note(root, path, "It says this. And more.")
    note(root, "wiki/old.md", status="deprecated", superseded_by="/wiki/z.md")
    verifying.verify(memory, "wiki/z.md")
    text = page(memory, root, "index.md")
    headings = ["# Wiki", "## people", "# Mine", "# Archive", "# Sources", "## Clippings", "## raw"]
    assert re.findall(r"(?m)^#.*", text) == headings
    assert "* [old](wiki/old.md) - (deprecated) Replaced by [z](wiki/z.md).\n" in text
    assert re.search(r"\(wiki/z.md\) - It says this\. \*Reviewed by \S+ on [-\d]{10}\.\*", text)


def test_every_page_is_the_same_on_another_device_and_day(memory, root, tmp_path, monkeypatch):
    doubtful_notes(memory, root)
    for number in range(25):
        note(root, f"wiki/Rule {number}.md", type="constraint")
    moving.move(memory, "Same", "wiki/deep/")
    assert "and 5 more rules" in page(memory, root, "Home.md")
    copy = shutil.copytree(root, tmp_path / "senses-vault")
    for age, file in enumerate(copy.rglob("*.md")):
        os.utime(file, (1e9 - age, 1e9 - age))
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setattr(time, "time", lambda: 4e9)
    with open_memory() as elsewhere:
        elsewhere.refresh()
        assert pages.drifted(elsewhere) == {}
