"""What senses adds to a wiki looks like the wiki, and no repair changes the words that a reader sees."""

import pytest

from support import configure, note, senses, write


@pytest.fixture
def wiki(root):
    for name in ("窯", "釉薬", "粘土"):
        write(root, f"wiki/{name}.md", f"---\nsummary: {name}の話\n---\n本文。\n\n## 関連\n\n- [[轆轤]]\n")
    write(root, "wiki/轆轤.md", "---\nsummary: 回す道具\n---\n本文。\n\n## 手入れ\n\n油を差す。\n")
    write(root, "CLAUDE.md", "各ページに summary を書く。\n")
    configure(schema="CLAUDE.md")
    return root / "wiki"


def test_a_link_is_a_wikilink_under_the_wikis_own_heading(wiki):
    write(wiki, "薪.md", "---\nsummary: 燃料\n---\n本文。\n")
    senses("link", "窯", "薪")
    assert (wiki / "窯.md").read_text().endswith("## 関連\n\n- [[轆轤]]\n- [[薪]]\n")
    assert (wiki / "薪.md").read_text().endswith("本文。\n\n## 関連\n\n- [[窯]]\n")
    senses("unlink", "窯", "薪")
    assert (wiki / "薪.md").read_text().endswith("---\n本文。\n")


def test_a_split_page_gets_the_wikis_keys_and_links(wiki):
    senses("split", "轆轤", "--section", "手入れ", "--title", "轆轤の手入れ", "--description", "油の差し方")
    assert "- [[轆轤の手入れ]]" in (wiki / "轆轤.md").read_text()
    assert (wiki / "轆轤の手入れ.md").read_text().startswith('---\nsummary: 油の差し方\nparent: "[[轆轤]]"\n---\n')


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("> We chose [[A]].", "> We chose [[B|A]]."),
        ("[[A|the first]]", "[[B|the first]]"),
        ("[[A|B]]", "[[B]]"),
        ("[[A#Why]]", "[[B#Why|A > Why]]"),
        ("![[A]]", "![[B]]"),
        ("| x |\n|---|\n| [[A]] |", "| x |\n|---|\n| [[B\\|A]] |"),
    ],
)
@pytest.mark.parametrize("change", ["merge", "move"])
def test_a_repaired_wikilink_shows_the_same_words(root, before, after, change):
    note(root, "wiki/A.md", "## Why\n\nBecause.\n")
    quoting = note(root, "wiki/Minutes.md", f"{before}\n")
    if change == "merge":
        note(root, "wiki/B.md", "Another.\n")
    senses(change, "A", "wiki/B.md")
    assert quoting.read_text().endswith(f"---\n{after}\n")
