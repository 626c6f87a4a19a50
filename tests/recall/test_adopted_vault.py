"""A vault that was someone's before senses came: its own index and keys, and what Obsidian leaves out."""

import json

import pytest

from senses.index import queries
from senses.install import adopting
from senses.ops import editing, properties, searching
from senses.ops.memory import open_memory
from senses.recall import prompt_gate
from senses.upkeep import lint
from support import configure, note, write
from support.notes import KEY, meta

TEXT = "The zeppelin hangar opens at dawn.\n"


def described(memory):
    memory.refresh()
    return {entry.path: entry.description for entry in queries.entries(memory.vault, memory.db) if entry.description}


def found(memory, query, **options):
    memory.refresh()
    return [hit.path for hit in searching.search(memory, query, hops=0, **options).results]


def codes(memory):
    return [(finding.code, finding.path) for finding in lint.lint(memory).findings]


def test_descriptions_follow_the_own_index(root, memory):
    write(root, "tools/kiln.md", "Text.\n")
    note(root, "tools/wheel.md", "Text.", summary="Its own words.")
    write(root, "index.md", "- [[kiln]] — Fires stoneware\n- [[wheel]] — Spins\n")
    assert described(memory) == {"tools/kiln.md": "Fires stoneware", "tools/wheel.md": "Its own words."}
    assert found(memory, "stoneware") == ["tools/kiln.md", "index.md"]
    write(root, "index.md", f"- [[kiln]] — Fires porcelain with {KEY}\n")
    assert "porcelain" in described(memory)["tools/kiln.md"] and KEY not in str(described(memory))
    assert found(memory, "stoneware") == []
    (root / "index.md").unlink()
    assert list(described(memory)) == ["tools/wheel.md"]


def test_a_line_added_through_senses_describes_its_page_at_once(root, memory):
    write(root, "wiki/窯.md", "本文。\n")
    write(root, "wiki/index.md", "# このウィキの索引\n".encode("shift_jis"))
    memory.refresh()
    editing.append(memory, "wiki/index.md", "- [窯](窯.md)：陶器を焼く")
    assert queries.entry(memory.vault, memory.db, "wiki/窯.md").description == "陶器を焼く"


def test_a_line_describes_only_the_page_that_it_leads_to(root, memory):
    for path in ("wiki/kiln.md", "wiki/old/kiln.md"):
        write(root, path, "Text.\n")
    write(root, "wiki/index.md", "- [K](kiln.md) — Fires\n")
    assert described(memory) == {"wiki/kiln.md": "Fires"}


def test_an_excluded_index_lends_nothing(root, memory):
    write(root, "kiln.md", "Text.\n")
    write(root, "index.md", "- [[kiln]] — Private words\n")
    assert described(memory)
    configure(exclude=["index.md"])
    with open_memory() as later:
        assert described(later) == {}


def test_a_broken_index_is_reported_and_passed_over(root, memory):
    write(root, "kiln.md", "Text.\n")
    write(root, "index.md", "<<<<<<< HEAD\n- [[kiln]] — One\n=======\n- [[kiln]] — Two\n>>>>>>> theirs\n")
    assert described(memory) == {}
    assert ("sync-conflict", "index.md") in codes(memory)


def test_a_summary_is_a_description_and_a_status_is_the_wikis_own(root, memory):
    note(root, "wiki/goose.md", "[[goose]]", type="tool", name="Goose", summary="An agent.", description=None)
    properties.set_properties(memory, "wiki/goose.md", {"status": "mainstream"})
    assert meta(root, "wiki/goose.md")["status"] == "mainstream"
    assert {code for code, _ in codes(memory)} <= {"orphan"}
    (hit,) = searching.search(memory, "goose").results
    assert (hit.title, hit.labels) == ("Goose", [])


def test_fixing_leaves_the_schema_index_and_log_alone(root):
    configure(writable=["."], schema="How we write.md")
    kept = ("CLAUDE.md", "index.md", "wiki/log.md", "How we write.md")
    for path in (*kept, "page.md", "kiln.md"):
        write(root, path, "Link as `[[kiln]]`.\n")
    with open_memory() as memory:
        lint.lint(memory, fix=True)
    assert [(root / path).read_text() for path in kept] == ["Link as `[[kiln]]`.\n"] * 4
    assert (root / "page.md").read_text() == "Link as [[kiln]].\n"


@pytest.mark.parametrize(
    "path",
    [
        "private/Zeppelin hangar.md",
        "か\u3099くふ/Zeppelin hangar.md",
        "notes/Zeppelin hangar.old.md",
        "Forms/Zeppelin hangar.md",
        "site/node_modules/x/Zeppelin hangar.md",
        "logseq/bak/Zeppelin hangar.md",
        "CLAUDE.md",
    ],
)
def test_what_is_set_aside_ranks_last_and_is_never_volunteered(root, chat, path):
    configure(offer=["."])
    write(root, ".obsidian/app.json", json.dumps({"userIgnoreFilters": ["Private/", "がくふ/", r"/\.old\.md$/"]}))
    write(root, ".obsidian/plugins/templater-obsidian/data.json", '{"templates_folder": "Forms"}')
    note(root, path, TEXT, title="Zeppelin hangar", pinned=True)
    write(root, "notes/airfield.md", f"Many things stand here.\n\n{TEXT}")
    with open_memory() as memory:
        assert found(memory, "zeppelin hangar") == ["notes/airfield.md", path]
        verdict = prompt_gate.judge(memory.vault, memory.db, "when does the Zeppelin hangar open?", None)
        assert path not in [each.path for each in verdict.pointers]
    opening = chat.start()
    assert "airfield" in opening and "Zeppelin" not in opening
    assert sum(path.partition("/")[0] in line for line in adopting.init().set_aside) == 1


@pytest.mark.parametrize(
    "text", ["{", "[]", '{"userIgnoreFilters": "A/"}', '{"userIgnoreFilters": [3]}', '{"userIgnoreFilters": ["/(/"]}']
)
def test_broken_obsidian_settings_are_reported_and_passed_over(root, text):
    write(root, ".obsidian/app.json", text)
    write(root, "hangar.md", TEXT)
    with open_memory() as memory:
        assert found(memory, "zeppelin") == ["hangar.md"]
        assert ("unreadable", ".obsidian/app.json") in codes(memory)
    assert any(".obsidian/app.json" in notice for notice in adopting.init().notices)


def test_a_tag_in_the_text_counts_with_those_nested_under_it(root, memory):
    write(root, "a.md", "Prune in March. #Garden/roses\n")
    write(root, "b.md", "Prune the `#garden` branch. #gardening\n")
    assert found(memory, "prune", tag="garden") == ["a.md"]


def test_the_opening_spans_the_folders_and_leads_with_the_most_linked(root, chat, home):
    configure(offer=["."])
    lines = []
    for folder, size in (("sources", 150), ("tools", 20), ("people", 3)):
        for number in range(size):
            name = f"{folder}-page-with-a-long-name-{number}"
            write(root, f"{folder}/{name}.md", "[[tools-page-with-a-long-name-7]]\n")
            lines.append(f"- [[{name}]] — What {folder} {number} is about")
    write(root, "index.md", "\n".join(lines))
    adopting.init()
    listed = [line for line in chat.start().splitlines() if line.startswith("- ")]
    assert listed[0] == "- tools/tools-page-with-a-long-name-7.md: What tools 7 is about"
    assert {line[2:].partition("/")[0] for line in listed[:3]} == {"sources", "tools", "people"}
