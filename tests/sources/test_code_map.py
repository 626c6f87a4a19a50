import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from senses.errors import SensesError
from senses.index import queries
from senses.ops import editing
from senses.projects import code_map
from senses.vault import outline
from support import contents, git, write
from support.ledger import allow
from support.source_findings import source_findings

TOP = "projects/api/map/api code map.md"


def track(api, *paths):
    for path in paths:
        write(api, path, "canary\n")
    git(api, "add", "-A")


def listed(root, page=TOP):
    return (root / page).read_text().partition("## Contents\n")[2].strip().splitlines()


def findings(memory):
    return [each.path for each in source_findings(memory)]


def test_the_skeleton_names_tracked_files_and_reads_none(in_api, api, root, opened):
    write(api, "untracked.py", "")
    opened.clear()
    assert code_map.refresh(in_api).path == TOP
    assert listed(root) == [
        "- `src/`: (new)",
        "- `src/billing/tax.py`: (new)",
        "- `src/app.py`: (new)",
        "- `README.md`: (new)",
    ]
    assert [path for path in opened if path.startswith(f"{api}/") and "/.git" not in path] == []
    assert code_map.refresh(in_api).change is None


def test_a_refresh_keeps_the_words_and_shows_what_is_new_or_gone(in_api, api, root):
    code_map.refresh(in_api)
    editing.edit(in_api, TOP, "`src/app.py`: Starts it.\n  Read if: it will not start.", old="`src/app.py`: (new)")
    editing.edit(in_api, TOP, "`README.md` — 概要。", old="`README.md`: (new)")
    editing.append(in_api, TOP, "## Notes\n\nKept as it is.")
    git(api, "rm", "-q", "README.md", "src/billing/tax.py")
    track(api, "src/jobs.py")
    assert findings(in_api) == [TOP]
    (page,) = code_map.refresh(in_api).pages
    assert (page.new, page.gone) == (["src/", "src/jobs.py"], ["README.md"])
    assert listed(root) == [
        "- `src/`: (new)",
        "- `src/app.py`: Starts it.",
        "  Read if: it will not start.",
        "- `src/jobs.py`: (new)",
        "- `README.md`: (gone) 概要。",
        "",
        "## Notes",
        "",
        "Kept as it is.",
    ]
    assert findings(in_api) == []


def test_words_follow_their_file_when_its_folder_gets_a_page(in_api, api, root):
    code_map.refresh(in_api)
    editing.edit(in_api, TOP, "`src/app.py`: Starts it.", old="`src/app.py`: (new)")
    track(api, *(f"src/part{number}.py" for number in range(9)))
    top, sub = code_map.refresh(in_api).pages
    assert "- [`src/`](api%20code%20map%20src.md): (new)" in listed(root)
    assert "- `src/app.py`: Starts it." in listed(root, sub.path)
    assert queries.forward(in_api.vault, in_api.db, top.path) == [sub.path]
    assert code_map.refresh(in_api).change is None


def test_a_large_repository_gets_a_bounded_map_without_private_or_vendored_names(in_api, api, root):
    track(api, *(f"p{folder}/f{file}.py" for folder in range(45) for file in range(9)), "hr/pay.md", "vendor/x/y.go")
    track(api, *(f"wide/f{file}.py" for file in range(70)), "app/[[slug]]/page.tsx", os.fsdecode(b"caf\xe9.py"))
    allow({"path": api / "hr", "category": "private"})
    assert len(code_map.refresh(in_api).pages) == outline.MOST_PAGES
    text = b"".join(contents(root / "projects").values()).decode()
    assert "<!-- 10 more, not listed -->" in text
    assert [word for word in ("hr/", "y.go", "canary") if word in text] == []
    assert code_map.refresh(in_api).change is None


PATHS = st.text("ab []()*#:-é設.", min_size=1, max_size=8)
WORDS = st.sampled_from(["", "Does it.", "See [x](x.md): `y`", "- a dash", "One.\n  - Read if: two", "\n  below"])


@given(st.dictionaries(PATHS, WORDS), st.sets(PATHS))
def test_what_is_written_is_read_back(words, files):
    urls = dict.fromkeys(list(words)[:2], "a%20%282%29.md")
    text = outline.render("About.", words, outline.Tree(files), urls, 3)
    assert outline.parse(text)[:2] == ("About.", words)


def test_bullets_under_a_path_are_its_words_unless_they_are_paths_in_it():
    text = (
        "- `a.py`: Parser.\n  - `parse()` reads\n  - `--strict` -1 is off\n- `src/`: Code.\n  - `src/b.py` - Billing."
    )
    assert outline.parse(text).words == {
        "a.py": "Parser.\n  - `parse()` reads\n  - `--strict` -1 is off",
        "src/": "Code.",
        "src/b.py": "Billing.",
    }


def test_words_for_many_paths_are_written_in_one_call_or_not_at_all(in_api, root):
    assert code_map.most_wanted(code_map.refresh(in_api), 2) == ["src/", "README.md"]
    with pytest.raises(SensesError, match="git tracks no nowhere"):
        code_map.refresh(in_api, {"src": "Lost.", "nowhere": "Nothing."})
    mapped = code_map.refresh(in_api, {"src": "The service.\n## Not a heading", "./README.md": "Start here."})
    page = (root / mapped.path).read_text()
    assert "- `src/`: The service. ## Not a heading\n" in page
    assert "- `README.md`: Start here.\n" in page
    assert "README.md" in code_map.refresh(in_api, {"README.md": ""}).pages[0].new
