"""Clones whose remotes are not plainly the project's address."""

import pytest

from support import git, note, repository, senses, write
from support.hooks import Chat
from support.rules import named

API = "example.com/acme/api"


@pytest.fixture
def rule(chat, root):
    note(root, "wiki/Cents.md", type="constraint", covers=["app.py"], project=API)


def told_in(folder):
    chat = Chat(folder, session=folder.name)
    chat.start()
    return named(chat.read("app.py"))


@pytest.mark.parametrize(("base", "short"), [("git@example.com:", "ex:"), ("https://example.com/", "work/")])
def test_a_shorthand_is_the_address_that_git_makes_of_it(rule, home, base, short):
    write(home, ".gitconfig", "[include]\n\tpath = more\n")
    write(home, "more", f'[url "{base}"]\n\tinsteadOf = {short}\n')
    assert told_in(repository(home / "short", f"{short}acme/api", {"app.py": ""})) == ["Cents"]


def test_a_mirror_changes_nothing(rule, home):
    write(home, ".gitconfig", '[url "https://mirror.example.net/"]\n\tinsteadOf = https://example.com/\n')
    assert told_in(repository(home / "mirrored", f"https://{API}", {"app.py": ""})) == ["Cents"]


def test_a_fork_has_its_upstreams_notes_and_not_another_forks(rule, home):
    forks = [repository(home / name, f"https://example.com/{name}/api", {"app.py": ""}) for name in ("one", "two")]
    for fork in forks:
        git(fork, "remote", "add", "upstream", f"https://{API}.git")
    keys = ("--type", "constraint", "--set", "covers=[app.py]")
    senses("create", "Ours", "--description", "Only here.", *keys, stdin="Here.", cwd=forks[0])
    assert [sorted(told_in(fork)) for fork in forks] == [["Cents", "Ours"], ["Cents"]]


def test_the_placeholder_in_a_reftables_head_is_no_branch(root, project):
    write(project, ".git/HEAD", "ref: refs/heads/.invalid\n")
    fields = [word for name in ("title", "what", "why", "where", "overcame") for word in (f"--{name}", "Work")]
    senses("record", *fields, cwd=project)
    assert [".invalid" in file.read_text() for file in root.rglob("*Work*.md")] == [False]
