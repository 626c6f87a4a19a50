import os
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from senses import bundle
from senses.errors import SensesError
from senses.sources import ledger_edit
from senses.vault import external, ledger
from support import senses, write
from support.ledger import allow, write_ledger


def listed(vault, folder):
    return sorted(os.path.relpath(path, folder) for path, _ in external.listing(vault))


def test_the_starter_and_no_ledger_allow_nothing(vault, home):
    file = write(home, "docs/a.md", "text")
    assert not external.allows(vault, str(file))
    write_ledger(bundle.text("ledger.yaml"))
    assert ledger.valid().folders == []
    assert not external.allows(vault, str(file))


@pytest.mark.parametrize(
    ("name", "layer"),
    [
        ("guide.md", ""),
        ("deep/er/NOTES.TXT", ""),
        ("設計/請求書.md", ""),
        ("tokenizer.md", ""),
        ("secretary.md", ""),
        (".git/notes.md", "path"),
        ("a/.hidden.md", "path"),
        ("web/node_modules/pkg/README.md", "path"),
        ("web/Node_Modules/README.md", "path"),
        ("AWS-Credentials.md", "path"),
        ("mysecrets/plan.md", "path"),
        ("ＰＡＳＳＷＯＲＤＳ.txt", "path"),
        ("ﾊﾟｽﾜｰﾄﾞ一覧.md", "path"),
        ("prod.env.txt", "path"),
        ("line\nbreak.md", "path"),
        ("Drafts/a.md", "path"),
        ("main.py", "extension"),
        ("key.pem", "extension"),
        ("hr/pay.md", "category"),
        ("HR/pay.md", "category"),
        ("health/a.md", "category"),
    ],
)
def test_each_layer_keeps_its_files_out(vault, home, name, layer):
    docs = home / "docs"
    file = write(docs, name, "text")
    for private in ("hr", "health"):
        (docs / private).mkdir(exist_ok=True)
    allow(
        {"path": docs, "exclude": ["drafts/"]},
        {"path": docs / "hr", "category": "Private"},
        {"path": docs / "health", "category": "medical"},
        never_read=["medical"],
    )
    assert external.judge(vault, str(file)).layer == layer
    assert listed(vault, docs) == ([] if layer else [name])


def test_a_private_folder_wins_over_one_listed_inside_it(vault, home):
    write(home, "docs/hr/open/a.md", "text")
    allow(home / "docs/hr/open", {"path": "~/docs/hr", "category": "private"})
    assert listed(vault, home) == []
    assert external.is_private(str(home / "docs/hr/open"))
    assert not external.is_private(str(home / "docs/hr2"))


def test_include_narrows_and_a_negated_pattern_lifts_a_built_in_exclusion(vault, home):
    for name in ("README.md", "src/notes.md", "docs/a.md", "docs/design-tokens.md", "docs/tokens.md"):
        write(home / "api", name, "text")
    allow({"path": "~/api", "include": ["docs/", "/readme.md"], "exclude": ["!design-tokens.md"]})
    assert listed(vault, home / "api") == ["README.md", "docs/a.md", "docs/design-tokens.md"]


def test_a_file_in_nested_or_repeated_folders_is_listed_once_and_the_vault_never(vault, home):
    write(home, "docs/inner/a.md", "text")
    write(vault.root, "wiki/a.md", "text")
    allow(home, home / "docs/inner", home / "docs/inner")
    assert listed(vault, home) == ["docs/inner/a.md"]


def test_symlinks_are_not_followed_out_or_round(vault, home):
    docs = home / "docs"
    write(docs, "a.md", "text")
    write(home, "outside/b.md", "text")
    (docs / "loop").symlink_to(docs)
    (docs / "self.md").symlink_to(docs / "self.md")
    (docs / "out").symlink_to(home / "outside")
    (docs / "b.md").symlink_to(home / "outside/b.md")
    os.mkfifo(docs / "pipe.md")
    allow(docs)
    assert listed(vault, docs) == ["a.md"]
    for name in ("b.md", "out/b.md", "../outside/b.md", "self.md", "pipe.md"):
        with pytest.raises(SensesError):
            external.read(vault, f"{docs}/{name}")


NAMES = st.sampled_from(["a", "Docs", ".b", "vendor", "secret", "x.md", "y.TXT", "z.py", "hr", "é.md"])
PATTERNS = st.lists(st.sampled_from(["docs/", "*.md", "!x.md", "/a", "!vendor", "a/**/y.txt", "!.b/"]), max_size=3)


@given(st.lists(st.lists(NAMES, min_size=1, max_size=4), max_size=12), PATTERNS, PATTERNS)
def test_the_walk_and_the_verdict_agree(vault, tmp_path_factory, paths, include, exclude):
    docs = tmp_path_factory.mktemp("docs").resolve()
    for parts in paths:
        try:
            write(docs, "/".join(parts), "text")
        except OSError:
            pass  # The name is a file's or a folder's already.
    entry = {"path": docs, "exclude": exclude, **({"include": include} if include else {})}
    allow(entry, {"path": docs / "hr", "category": "private"}, {"path": docs / "a/x.md", "category": "private"})
    allowed = [str(file) for file in docs.rglob("*") if file.is_file() and external.allows(vault, str(file))]
    assert sorted(path for path, _ in external.listing(vault)) == sorted(allowed)


@pytest.mark.parametrize(
    ("entry", "line", "words"),
    [
        ("  - path: ~/b\n    exlude: [x]\n", 5, "did you mean exclude"),
        ("  - path: relative/b\n", 4, "starts with /"),
        ("  - path: ~/a/*/hr\n    category: private\n", 4, "one folder"),
        ("  - path: ~/b\n    exclude:\n      - !keep.md\n", 6, "in quotes"),
        ("  - category: private\n", 4, "needs a `path`"),
        ("  - path: ~/b\n    path: ~/c\n", 5, "path"),
        ("  - path: ~/b\n    exclude: *.md\n", 5, ""),
        ("  - path: ~/b\n    exclude: [~/b/hr]\n", 5, "relative to the listed folder"),
        ("  - path: ~/b\n    exclude: hr, legal\n", 5, "as a list"),
        ("  - path: ~/b\n    exclude: [hr\\pay]\n", 5, "slash"),
        ("  - path: ~/b\n    include: []\n", 5, "lists nothing"),
        ("  - path: ~/b\n    category: [private]\n", 5, "expected text"),
        ("  - path: ~/b\n    category: privte\n", 5, "did you mean private"),
        ("\t- path: ~/b\n", 4, ""),
    ],
)
def test_an_invalid_ledger_names_its_line_and_allows_nothing(vault, home, entry, line, words):
    file = write(home, "a/x.md", "text")
    write_ledger(f"version: 1\nfolders:\n  - path: ~/a\n{entry}")
    with pytest.raises(SensesError, match=rf"ledger.yaml, line {line}: .*{words}"):
        ledger.valid()
    assert listed(vault, home) == []
    with pytest.raises(SensesError, match=f"line {line}"):
        external.read(vault, str(file))


def test_a_newer_ledger_is_refused():
    write_ledger("version: 2\nshelves: []\n")
    assert "newer senses" in ledger.load().problem


def test_private_folders_stay_private_while_the_ledger_is_broken(vault, home):
    allow({"path": "~/hr", "category": "private"})
    ledger.load()
    write_ledger("folders: [")
    assert external.is_private(str(home / "hr"))
    assert not external.is_private(str(home / "code"))


def test_a_ledger_that_may_be_misread_opens_nothing_and_says_why(vault, home):
    write(home, "資料/a.md", "text")
    write_ledger("# 仕事の資料\nfolders:\n- path: ~/資料/\n  category: 仕事\n".encode("cp932"))
    assert listed(vault, home) == []
    assert "Save the file as UTF-8" in ledger.load().problem


@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "utf-16", "cp932"])
def test_a_ledger_reads_and_is_kept_as_it_was_saved(vault, home, codec):
    write(home, "資料/a.md", "text")
    text = "# 仕事で読む資料の一覧\r\nFolders:\r\n- Path: ~/資料/\r\n  Category: 仕事\r\n"
    file = write_ledger(text.encode(codec))
    assert listed(vault, home) == ["資料/a.md"]
    ledger_edit.add({"path": "~/b", "category": "work"})
    assert file.read_bytes() == (text + '- path: "~/b"\r\n  category: work\r\n').encode(codec)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("version: 1", "version: 1\nfolders:\nNEW"),
        ("folders: []  # none\nexclude: [x]\n", "folders:  # none\nNEWexclude: [x]\n"),
        ("folders: [~/a]\n", "folders:\n  - ~/a\nNEW"),
        ("folders:\n  - ~/a # why\n\n# last\nexclude: [x]\n", "folders:\n  - ~/a # why\nNEW\n# last\nexclude: [x]\n"),
        (
            "folders:\n  - path: ~/a\n    exclude:\n      - x\n# end\n",
            "folders:\n  - path: ~/a\n    exclude:\n      - x\nNEW# end\n",
        ),
    ],
)
def test_adding_and_removing_keep_comments_and_layout(home, before, after):
    file = write_ledger(before)
    ledger_edit.add({"path": "~/b", "category": "work"})
    assert file.read_text() == after.replace("NEW", '  - path: "~/b"\n    category: work\n')
    ledger_edit.remove(str(home / "b"))
    assert file.read_text() == after.replace("NEW", "")


@given(st.text(st.characters(exclude_categories=["Cs", "Cc"], exclude_characters="/"), min_size=1, max_size=12))
def test_any_folder_name_stays_text(home, name):
    write_ledger("folders:\n")
    ledger_edit.add({"path": f"~/x{name}", "category": "no"})
    assert [folder[:2] for folder in ledger.valid().folders] == [(f"{home}/x{name}", "no")]


def test_hooks_read_the_ledger_without_heavy_imports(vault, home):
    allow(home / "docs")
    ledger.load()
    program = (
        "import sys; from senses.vault import drift, external, projects; from senses.vault.vault import open_vault;"
        f"assert external.allows(open_vault(), '{home}/docs/a.md');"
        "print({'yaml', 'pathspec', 'subprocess', 'dataclasses', 'xxhash'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "set()\n"


def readable(vault, home, names):
    listed = {path for path, _ in external.listing(vault)}
    assert listed == {str(home / name) for name in names if external.allows(vault, str(home / name))}
    return sorted(path.removeprefix(f"{home}/") for path in listed)


def test_listing_a_folder_again_or_one_inside_it_lifts_no_exclusion(vault, home):
    names = ["w/docs/salary.md", "w/docs/plan.md", "w/docs/pay.md", "w/a.md", "w/b.md"]
    for name in names:
        write(home, name, "x")
    outer = {"path": "~/w", "exclude": ["docs/", "salary.md", "/docs/p{ay,ension}.md"]}
    allow(outer, "~/w/docs", {"path": "~/w", "exclude": ["a.md"]})
    assert readable(vault, home, names) == ["w/b.md", "w/docs/plan.md"]


def test_a_private_folder_that_was_renamed_shuts_the_folder_around_it(vault, home):
    names = ["w/people/pay.md", "w/a.md", "other/b.md"]
    for name in names:
        write(home, name, "x")
    allow("~/w", "~/other", {"path": "~/w/hr", "category": "private"})
    assert readable(vault, home, names) == ["other/b.md"]
    assert "w/hr is listed as private" in senses("scan", status=1).stderr
    senses("ledger", "add", "w/people", "--category", "private")
    senses("ledger", "remove", "w/hr")
    assert readable(vault, home, names) == ["other/b.md", "w/a.md"]


@pytest.mark.parametrize("include", ["[docs/]", "docs/", "\n      - docs/  # manuals"])
def test_patterns_can_be_added_to_a_listed_folder(vault, home, include):
    names = ["w/docs/a.md", "w/docs/draft.md", "w/knowledge/b.md", "w/c.md"]
    for name in names:
        write(home, name, "x")
    write_ledger(f"folders:\n  - path: ~/w\n    include: {include}\n")
    senses("ledger", "add", "w", "--include", "/knowledge/", "--exclude", "draft.md")
    assert readable(vault, home, names) == ["w/docs/a.md", "w/knowledge/b.md"]
