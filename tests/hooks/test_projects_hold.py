"""Notes stay with their project, as hooks, commands and the server see it."""

import json

import pytest

from senses.install import claude
from support import git, note, repository, senses, write
from support.hooks import Chat, swallowed, wait_for_catch_up
from support.mcp import server
from support.rules import rule

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def installed(root):
    claude.install()
    yield
    wait_for_catch_up()
    assert swallowed() == []


def create(folder, title, *options, status=0):
    folder.mkdir(parents=True, exist_ok=True)
    words = ("create", title, "--type", "decision", "--description", f"{title} holds.", *options)
    return senses(*words, cwd=folder, status=status)


def opening(folder, **fields):
    folder.mkdir(parents=True, exist_ok=True)
    return Chat(folder).start(**fields)


def test_a_folder_without_git_keeps_its_notes_from_its_neighbours(home):
    create(home / "clients/acme", "Day rate")
    create(home / "clients/acme/tax", "Filing date")
    for place, expected in {"acme": True, "acme/tax": True, "globex": False}.items():
        said = opening(home / "clients" / place)
        assert ("Day rate" in said, "Filing date" in said) == (expected, expected)
    assert "Day rate" in opening(home / "clients/globex", cwd=str(home / "clients/acme"))


def test_a_write_above_several_repositories_asks_which(home, root):
    for name in ("shop", "blog"):
        repository(home / "code" / name, f"https://example.com/acme/{name}")
    asked = create(home / "code", "Rounding", status=1).stderr
    assert "Which project" in asked and "example.com/acme/shop" in asked and "example.com/acme/blog" in asked
    assert not list(root.rglob("Rounding.md"))
    create(home / "code", "Rounding", "--set", "project=example.com/acme/shop")
    create(home / "code", "Tabs", "--general")
    assert "Rounding" in opening(home / "code", cwd=str(home / "code/shop"))
    said = opening(home / "code/blog")
    assert "Rounding" not in said and "Tabs" in said
    senses("project", "init", cwd=home / "code")
    create(home / "code", "Layout")


def test_a_project_is_introduced_once_on_coming_into_it(home, root):
    shop = repository(home / "code/shop", "https://example.com/acme/shop")
    note(root, "projects/shop/instructions.md", "Prices are in yen.", project="example.com/acme/shop")
    chat = Chat(home / "code")
    assert "yen" not in chat.start()
    assert "Prices are in yen." in chat.step(cwd=str(shop))
    assert [chat.step(cwd=str(folder)) for folder in (shop, home / "code", shop)] == [""] * 3


def test_a_project_value_that_is_no_id_hides_nothing(home, root):
    values = {"moon": "Apollo", "desks": "[[Work/Office move]]", "named": "shop", "other": "example.com/acme/shop"}
    for name, value in values.items():
        note(root, f"wiki/{name}.md", description="Words.", project=value)
    said = opening(repository(home / "blog"))
    assert [name for name in values if f"wiki/{name}.md" in said] == ["moon", "desks"]
    assert "wiki/moon.md" in opening(repository(home / "apollo"))
    assert "wiki/moon.md" not in opening(home / "blog")


def test_a_submodule_sees_its_parent_whose_covers_start_from_its_own_top(home, root):
    library = repository(home / "library", "https://example.com/acme/library", {"src/a.py": "", "b.py": ""})
    parent = repository(home / "app", "https://example.com/acme/app")
    git(parent, "-c", "protocol.file.allow=always", "submodule", "add", "-q", library, "parts/library")
    for name, covers in {"inner": ["parts/library/b.py"], "outer": ["src/a.py"], "everywhere": []}.items():
        rule(root, name, description=f"Rule of {name}.", project="example.com/acme/app", covers=covers)
    chat = Chat(parent / "parts/library")
    assert "Rule of everywhere" in chat.start()
    assert "Rule of outer" not in chat.read("src/a.py")
    assert "Rule of inner" in chat.read("b.py")
    assert "Rule of everywhere" not in opening(repository(parent / "merely-inside"))


def test_doctor_names_orphaned_notes_and_link_brings_them_back_unchanged(home, root):
    create(home / "Acme", "Day rate")
    before = (root / "wiki/Day rate.md").read_bytes()
    assert "project link" not in senses("doctor").stdout
    (home / "Acme").rename(home / "Acme Ltd")
    assert "senses project link '~/acme'" in senses("doctor").stdout
    assert "~/acme" in senses("project", "link", "nothing", cwd=home / "Acme Ltd", status=1).stderr
    senses("project", "link", home / "Acme", cwd=home / "Acme Ltd")
    assert "Day rate" in opening(home / "Acme Ltd")
    assert "Day rate" in (root / "projects/Acme Ltd/index.md").read_text()
    assert "project link" not in senses("doctor").stdout
    assert (root / "wiki/Day rate.md").read_bytes() == before


def test_a_pause_outlasts_a_renamed_remote(home):
    checkout = repository(home / "api", "https://example.com/acme/old")
    senses("pause", "--project", cwd=checkout)
    git(checkout, "remote", "set-url", "origin", "https://example.com/acme/new")
    assert opening(checkout) == ""


def test_a_worktree_opens_no_more_than_the_ledger_allows_in_its_checkout(home):
    checkout = repository(home / "api", files={"knowledge/index.md": "", "knowledge/a.md": "A", "b.md": "B"})
    senses("ledger", "add", checkout, "--include", "/knowledge/")
    git(checkout, "worktree", "add", "-q", "trees/one")
    found = json.loads(senses("read", "a", "--json", cwd=checkout / "trees/one").stdout)
    assert found["path"] == str(checkout / "trees/one/knowledge/a.md")
    senses("read", checkout / "trees/one/b.md", status=1)
    write(checkout, "trees/fake/.git", f"gitdir: {checkout}/.git/worktrees/one")
    senses("read", write(checkout, "trees/fake/knowledge/index.md", "C"), status=1)


def test_each_checkout_hears_only_its_own_copy_of_a_shared_rule(home):
    text = "---\ntype: constraint\ndescription: Round down.\ncovers: [tax.py]\n---\nSo.\n"
    checkout = repository(home / "api", files={"knowledge/index.md": "", "knowledge/Tax.md": text, "tax.py": ""})
    senses("ledger", "add", checkout, "--include", "/knowledge/")
    git(checkout, "worktree", "add", "-q", "trees/one")
    senses("set", "Tax", "description=Round up.", cwd=checkout / "trees/one")
    for folder, own, other in [(checkout, "down", "up"), (checkout / "trees/one", "up", "down")]:
        chat = Chat(folder, session=own)
        for said in (chat.start(), chat.read("tax.py")):
            assert f"Round {own}." in said and f"Round {other}." not in said


def test_the_server_takes_the_workspace_that_it_is_given(home, root):
    checkout = repository(home / "api", "https://example.com/acme/api")
    with server("--folder", str(checkout)) as client:
        path = client.call("create", title="Rounding", type="decision", description="Half up.", body="So.")["path"]
    assert "project: example.com/acme/api" in (root / path).read_text()
