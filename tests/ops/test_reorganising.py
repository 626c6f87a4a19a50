import pytest

import senses as library
from senses.errors import SensesError
from senses.ops import catalog, reading, searching
from senses.ops.memory import open_memory
from senses.upkeep import lint
from support import note, write
from support.notes import body, meta, notes_in


def broken(memory):
    return [each for each in lint.lint(memory).findings if each.code.startswith(("broken", "one-sided"))]


def test_move_repairs_each_link_in_its_own_style_and_no_other_byte(memory, root):
    note(root, "wiki/Old name.md", "## Part\n\n[up](../Mine/own.md) ![](pic.png)\n")
    write(root, "wiki/pic.png", b"\x89PNG")
    forms = (
        '---\nup: "[[{0}]]"\n---\n[[{0}{3}]] ![[{0}#Part|200]] [t](../{1}) [t](<../{2}>) [t](/{1}#Part)\n\n'
        "| [[{0}\\|cell]] |\n\n`[[Old name]]`\n"
    ).replace("\n", "\r\n")
    own = write(root, "Mine/own.md", forms.format("Old name", "wiki/Old%20name.md", "wiki/Old name.md", ""))
    library.move(memory, "Old name", "wiki/deep/新しい 名前")
    new = "wiki/deep/新しい 名前.md"
    assert own.read_bytes().decode() == forms.format("新しい 名前", new.replace(" ", "%20"), new, "|Old name")
    assert body(root, new) == "## Part\n\n[up](../../Mine/own.md) ![](../pic.png)\n"


def test_a_moved_note_takes_over_no_link_that_meant_another(memory, root):
    note(root, "Mine/deep/target.md")
    note(root, "wiki/linker.md", "[[target]]")
    note(root, "wiki/other.md")
    library.move(memory, "other", "wiki/target.md")
    assert reading.links(memory, "linker").links == ["Mine/deep/target.md"]


def test_link_repair_neither_restamps_a_note_nor_voids_its_review(memory, root):
    note(root, "wiki/a.md")
    note(root, "wiki/b.md", "See [[a]] and [it](a.md).")
    library.verify(memory, "b")
    keys = list(meta(root, "wiki/b.md"))
    library.move(memory, "a", "qa/c.md")
    assert (list(meta(root, "wiki/b.md")), reading.read(memory, "b").trust) == (keys, "human-reviewed")


@pytest.mark.parametrize(
    ("to", "message"),
    [
        ("wiki/B.md", "exists already"),
        ("raw/", "read-only"),
        ("../out.md", "out of the vault"),
        ("wiki/index.md", "cannot be the name"),
        ("wiki/a#b.md", "cannot be the name"),
        ("projects/x/instructions.md", "standing instructions"),
    ],
)
def test_a_bad_move_changes_nothing(memory, root, to, message):
    note(root, "wiki/a.md")
    note(root, "wiki/b.md")
    before = notes_in(root)
    with pytest.raises(SensesError, match=message):
        library.move(memory, "a", to)
    assert notes_in(root) == before


def test_link_joins_both_sides_once_and_unlink_keeps_the_words(memory, root):
    note(root, "wiki/a.md", "As [[b|the plan]] says.\n")
    note(root, "wiki/b.md", "Text.\n")
    assert library.link(memory, "a", "b").changed == ["wiki/b.md"]
    assert library.link(memory, "a", "b").change is None
    assert reading.links(memory, "a").backlinks == ["wiki/b.md"]
    library.unlink(memory, "a", "b")
    assert (body(root, "wiki/a.md"), body(root, "wiki/b.md")) == ("As the plan says.\n", "Text.\n")


def test_a_parent_link_has_both_sides(memory, root):
    note(root, "wiki/a.md")
    note(root, "wiki/b.md")
    library.link(memory, "a", "b", parent=True)
    assert meta(root, "wiki/b.md")["parent"] == "[a](a.md)"
    assert not broken(memory)
    library.unlink(memory, "b", "a")
    assert "parent" not in meta(root, "wiki/b.md")


def test_split_does_not_cut_at_a_comment_in_code_and_links_follow_the_headings(memory, root):
    part = (
        "## Deploy\n\n```sh\n# not a heading\n## nor this\nmake\n```\n\n### Roll back\n\nSee [[#Intro]].[^src] ^undo\n"
    )
    text = f"## Intro\n\n[below](#Deploy)\n\n{part}\n## End\n\nLast.\n\n[^src]: The runbook.\n"
    note(root, "wiki/ops.md", text, decided_by="ops team", project="api")
    note(root, "qa/q.md", "[[ops#Roll back]] [[ops#^undo]] [[ops#End]] [[ops]]")
    child = library.split(memory, "ops", ["Deploy"], "Deploying").path
    assert body(root, child) == part.replace("[[#Intro]]", "[[ops#Intro]]") + "\n[^src]: The runbook.\n"
    assert (meta(root, child)["decided_by"], meta(root, child)["project"]) == ("ops team", "api")
    assert "make" not in body(root, "wiki/ops.md")
    assert (
        body(root, "qa/q.md")
        == "[[Deploying#Roll back|ops > Roll back]] [[Deploying#^undo|ops > ^undo]] [[ops#End]] [[ops]]"
    )
    assert not broken(memory)


def test_merge_keeps_the_text_the_decider_and_the_links(memory, root):
    note(
        root,
        "wiki/x/Lesser.md",
        "# Lesser\n\nFact. [c](../c.md)\n\n## Detail\n\nMore.\n",
        decided_by="finance",
        tags=["a"],
    )
    note(root, "wiki/Better.md", "Main.\n", tags=["b"])
    note(root, "wiki/c.md", "[[Lesser]] [[Lesser#Detail]]")
    library.merge(memory, "Lesser", "Better")
    expected = "Main.\n\n## Lesser\n\nDecided by finance.\n\nFact. [c](c.md)\n\n### Detail\n\nMore.\n"
    assert body(root, "wiki/Better.md") == expected
    assert (meta(root, "wiki/Better.md")["tags"], meta(root, "wiki/Better.md")["aliases"]) == (["b", "a"], ["Lesser"])
    assert body(root, "wiki/c.md") == "[[Better|Lesser]] [[Better#Detail|Lesser > Detail]]"
    assert reading.read(memory, "archive/wiki/x/Lesser.md").labels == ["archived", "deprecated"]
    assert not broken(memory)


def test_merge_does_not_carry_one_projects_note_into_another(memory, root):
    note(root, "wiki/a.md", project="client-a")
    note(root, "wiki/b.md")
    with pytest.raises(SensesError, match="project"):
        library.merge(memory, "a", "b")


def test_a_superseded_note_is_labelled_and_ranks_below_its_successor(memory, root):
    note(root, "wiki/Use Redis.md", "We use Redis for the cache. Redis is fast.")
    note(root, "wiki/Cache in process.md", "The cache lives in the process now, without Redis.")
    library.supersede(memory, "Use Redis", "Cache in process")
    hits = searching.search(memory, "use Redis").results
    assert [(hit.path, hit.labels) for hit in hits] == [
        ("wiki/Cache in process.md", []),
        ("wiki/Use Redis.md", ["deprecated"]),
    ]
    with pytest.raises(SensesError, match="deprecated itself"):
        library.supersede(memory, "Cache in process", "Use Redis")


@pytest.mark.parametrize("summary", ["", "It launched in March."])
def test_archive_keeps_the_whole_text_and_restore_brings_it_back(memory, root, summary):
    note(root, "wiki/plan.md", "## Steps\n\nEvery detail. [[other]]\n", description="The launch plan")
    note(root, "wiki/other.md", "[[plan]] [steps](plan.md#Steps)")
    before = notes_in(root)
    path = library.archive(memory, "plan", summary=summary).path
    assert summary in reading.read(memory, path).body
    assert before["wiki/plan.md"] in notes_in(root).values()
    assert {each.path: each.labels for each in catalog.catalog(memory).notes}[path] == ["archived"]
    assert not broken(memory)
    library.restore(memory, "plan")
    assert before.items() <= notes_in(root).items()
    assert not broken(memory)


def test_a_move_waits_for_an_index_that_knows_every_link(memory, root):
    note(root, "wiki/a.md")
    memory.refresh()
    note(root, "wiki/b.md", "[[a]]")
    memory.db.execute("PRAGMA busy_timeout = 10")
    with open_memory() as other:
        other.db.execute("BEGIN IMMEDIATE")
        with pytest.raises(SensesError, match="still indexing"):
            library.move(memory, "wiki/a.md", "c")
    assert (root / "wiki/a.md").exists()


@pytest.mark.parametrize(("text", "name", "new"), [("$[[c`lg|x]]!$", "c`lg", "plain"), ("$5 for [[a]]", "a", "b$ x")])
def test_a_name_that_would_turn_a_link_into_math_is_refused(memory, root, text, name, new):
    note(root, f"wiki/{name}.md")
    note(root, "wiki/linker.md", text)
    with pytest.raises(SensesError, match="stop being a link"):
        library.move(memory, name, new)


@pytest.mark.parametrize("section", ["A", "B"])
def test_both_halves_of_a_split_keep_the_footnotes_and_references_that_they_use(memory, root, section):
    note(root, "wiki/Q.md")
    note(root, "wiki/n.md", "## A\nclaim[^1] [t][r]\n\n## B\nb\n\n[^1]: src\n\n[r]: Q.md\n")
    child = library.split(memory, "n", [section], "Child", folder="qa").path
    user = child if section == "A" else "wiki/n.md"
    assert "[^1]: src" in body(root, user) and "wiki/Q.md" in reading.links(memory, user).links


def test_a_merge_leaves_each_claim_with_its_own_source_and_each_link_with_its_own_section(memory, root):
    for name in "ab":
        sources = [{"resource": f"https://{name}.example.com/docs", "id": "docs"}]
        text = f"## One\n\n{name}[^1][^docs] [ref]\n\n[^1]: from {name}\n\n[ref]: https://example.com/{name}\n"
        note(root, f"wiki/{name}.md", text, sources=sources)
    note(root, "wiki/linker.md", "[[b#One]] [t](b.md#One) [[a#One]]\n")
    library.merge(memory, "b", "a")
    assert "b[^1-2][^docs-2] [ref][ref-2]\n\n[^1-2]: from b\n\n[ref-2]: https://example.com/b" in body(
        root, "wiki/a.md"
    )
    assert [each["id"] for each in meta(root, "wiki/a.md")["sources"]] == ["docs", "docs-2"]
    assert body(root, "wiki/linker.md") == "[[a#b#One|b > One]] [t](a.md#b#One) [[a#One]]\n"
    assert not broken(memory)
