import os
import time

import pytest

from senses.ops import catalog, creating, editing, properties, searching, verifying
from senses.ops.memory import open_memory
from senses.vault import drift
from support import git, note, repository, write
from support.source_findings import source_findings

TAX = "src/billing/tax.py"


def outdated(memory):
    return [each.path for each in catalog.catalog(memory).notes if "possibly outdated" in each.labels]


def commit(folder, path, text):
    write(folder, path, text)
    git(folder, "add", "-A")
    git(folder, "commit", "-qm", f"Change {path}")


def describe(memory, **options):
    keys = {"covers": ["src/billing/"]}
    return creating.create(memory, "Tax rate", "concept", "The tax rate", "Ten percent.", keys=keys, **options).path


@pytest.mark.parametrize(
    ("covers", "expected"),
    [
        (["src/billing"], [TAX]),
        ("./SRC/**/tax.py", [TAX]),
        ("*.py, README.md", [TAX, "src/app.py", "README.md"]),
        (["src/", "!src/app.py"], [TAX]),
        (["src/*.py", "!"], ["src/app.py"]),
        (None, []),
    ],
)
def test_covers_are_gitignore_style_patterns(covers, expected):
    assert drift.covered({"covers": covers}, [TAX, "src/app.py", "README.md"]) == expected


def test_a_pull_marks_the_note_in_catalog_search_and_lint(in_api, api, home):
    page = describe(in_api)
    git(home, "clone", "-q", api, "teammate")
    commit(home / "teammate", "src/app.py", "other code\n")
    git(api, "pull", "-q", home / "teammate", "main")
    assert outdated(in_api) == []
    commit(home / "teammate", TAX, "RATE = 8\n")
    git(api, "pull", "-q", home / "teammate", "main")
    assert outdated(in_api) == [page]
    assert searching.search(in_api, "tax rate").results[0].labels == ["possibly outdated"]
    found = source_findings(in_api)
    assert [(each.code, each.path) for each in found] == [("possibly-outdated", page)]


@pytest.mark.parametrize("changed", [TAX, "src/billing/new/rates.py"])
def test_git_is_asked_again_only_once_a_covered_file_is_touched(in_api, api, monkeypatch, changed):
    monkeypatch.setattr(drift, "_SETTLED_SECONDS", 0)
    page = describe(in_api)
    assert outdated(in_api) == []
    write(api, changed, "RATE = 8\n")
    assert outdated(in_api) == [page]
    write(api, "src/app.py", "other code\n")
    monkeypatch.setenv("PATH", "")
    assert outdated(in_api) == [page]


def test_only_rewriting_or_confirming_clears_the_mark(in_api, api):
    page = describe(in_api)
    commit(api, TAX, "RATE = 8\n")
    properties.set_properties(in_api, page, {"importance": 0.9})
    assert outdated(in_api) == [page]
    editing.edit(in_api, page, "Eight", old="Ten")
    assert outdated(in_api) == []
    git(api, "rm", "-q", TAX)
    assert outdated(in_api) == [page]
    verifying.confirm(in_api, page)
    assert outdated(in_api) == []


def test_committing_the_work_that_a_note_describes_does_not_outdate_it(in_api, api, home):
    write(api, TAX, "RATE = 8\n")
    write(api, "src/billing/税 率.py", "new\n")
    describe(in_api)
    commit(api, "README.md", "also\n")
    git(api, "commit", "-q", "--amend", "-m", "Reworded")
    assert outdated(in_api) == []
    git(home, "clone", "-q", api, "laptop")
    with open_memory(folder=str(home / "laptop")) as elsewhere:
        assert outdated(elsewhere) == []


def test_a_note_saved_in_an_editor_is_compared_with_the_checkout_of_its_time(in_api, api, root):
    file = note(root, "projects/api/Tax.md", covers=[TAX])
    os.utime(api / TAX, (time.time() + 5,) * 2)
    assert outdated(in_api) == []
    os.utime(file, (time.time() - 1,) * 2)
    commit(api, TAX, "RATE = 8\n")
    assert outdated(in_api) == ["projects/api/Tax.md"]
    note(root, "projects/api/Tax.md", "Eight.", covers=[TAX])
    assert outdated(in_api) == []


def test_another_projects_code_outdates_nothing(in_api, home):
    describe(in_api)
    describe(in_api, general=True)
    other = repository(home / "other", files={"src/billing/x.py": "other\n"})
    with open_memory(folder=str(other)) as memory:
        assert outdated(memory) == []


def test_without_git_nothing_is_marked_and_nothing_fails(in_api, api, monkeypatch):
    describe(in_api)
    commit(api, TAX, "RATE = 8\n")
    monkeypatch.setenv("PATH", "/nowhere")
    assert outdated(in_api) == []


@pytest.mark.parametrize("glob", ["app/[id]/page.tsx", "app/**/*.{ts,tsx}", "app/*/page.ts[x]"])
def test_covers_can_be_written_as_people_write_paths(glob):
    assert drift.covered({"covers": [glob]}, ["app/[id]/page.tsx", "app/main.py"]) == ["app/[id]/page.tsx"]
