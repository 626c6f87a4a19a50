import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from senses.vault import external, git_files, projects, state
from support import git, note, repository, write


@pytest.mark.parametrize(
    "remote",
    [
        "https://github.com/acme/api",
        "https://user:p@ss@GitHub.com/Acme/API.git/",
        "git@github.com:acme/api.git",
        "ssh://git@github.com:22/acme/api.git",
    ],
)
def test_every_spelling_of_a_remote_is_one_project(vault, home, remote):
    checkout = repository(home / "work", remote, {"src/a.py": ""})
    project = projects.identify(vault, str(checkout / "src"))
    assert project[:3] == ("github.com/acme/api", "api", str(checkout))
    assert external.project_key_of(vault, str(checkout / "src/a.py")) == "github.com/acme/api"


@pytest.mark.parametrize("remote", [None, "git@github.com:acme/api.git"])
def test_worktrees_and_clones_are_one_project(vault, home, remote):
    checkout = repository(home / "code/api", remote)
    git(checkout, "worktree", "add", "-q", home / "feature")
    git(home, "clone", "-q", checkout, "copy")
    found = [projects.identify(vault, str(home / name)) for name in ("code/api", "feature", "copy")]
    assert {project.id for project in found} == {"github.com/acme/api" if remote else "~/code/api"}
    assert {projects.folder_of(vault, project) for project in found} == {"projects/api"}
    assert found[1].root == str(home / "feature")


def test_notes_and_folder_survive_adding_a_remote(vault, home):
    checkout = repository(home / "code/Billing")
    note(vault.root, "projects/Billing/instructions.md", project="~/code/Billing")
    git(checkout, "remote", "add", "origin", "git@github.com:acme/invoices.git")
    project = projects.identify(vault, str(checkout))
    assert projects.folder_of(vault, project) == "projects/Billing"
    assert projects.project_key("wiki/a.md", {"project": "~/code/Billing"}) in project.keys
    assert projects.project_key("projects/Billing/a.md", {}) in project.keys


def test_two_clients_with_one_repository_name_stay_apart(vault, home):
    note(vault.root, "projects/api/instructions.md", project="github.com/acme/api")
    other = projects.identify(vault, str(repository(home / "api", "git@github.com:globex/api.git")))
    assert projects.folder_of(vault, other) == "projects/globex-api"
    assert projects.project_key("projects/api/a.md", {}) not in other.keys


def test_the_vault_and_the_home_folder_are_no_project_even_with_git(vault, home):
    (home / "plain").mkdir()
    repository(vault.root)
    git(home, "init", "-q")
    assert [projects.identify(vault, str(folder)) for folder in (vault.root, home, home.parent)] == [None] * 3
    assert projects.identify(vault, str(home / "plain")).id == "~/plain"


def keys(vault, folder):
    return projects.identify(vault, str(folder)).keys


@pytest.mark.parametrize(
    ("remote", "https", "released"),
    [
        ("git@github.com-work:acme/one.git", "github.com/acme/one", "github.com-work/acme/one"),
        ("ssh://git@ssh.github.com:443/acme/two.git", "github.com/acme/two", "ssh.github.com/acme/two"),
        ("git@ssh.dev.azure.com:v3/a/web/three", "dev.azure.com/a/web/_git/three", "ssh.dev.azure.com/v3/a/web/three"),
        ("https://a.visualstudio.com/web/_git/x", "dev.azure.com/a/web/_git/x", "a.visualstudio.com/web/_git/x"),
        ("work:acme/four", "git.example.com/acme/four", "work/acme/four"),
        ("lab-2:acme/five", "lab-2.example.org/acme/five", "lab-2/acme/five"),
    ],
)
def test_an_alias_is_the_project_of_its_https_form_and_keeps_its_released_id(vault, home, remote, https, released):
    write(home, ".ssh/config", "Include config conf.d/*\nHost lab-* !lab-1\n  HostName=%h.example.org\n")
    write(home, ".ssh/conf.d/work", '\ufeffHost other work\r\n\thostname "Git.Example.com"\r\n')
    aliased = keys(vault, repository(home / "aliased", remote))
    plain = keys(vault, repository(home / "plain", f"https://{https}"))
    assert aliased[0] == plain[0] == https
    assert released in aliased and released in plain


def test_an_ssh_config_that_is_unreadable_or_names_an_address_changes_nothing(home):
    (home / ".ssh/config").mkdir(parents=True)
    assert git_files.normalised_remote("work:a/b") == "work/a/b"
    (home / ".ssh/config").rmdir()
    write(home, ".ssh/config", "Host git.example.com\nHostName 192.0.2.1\n")
    assert git_files.normalised_remote("git.example.com:a/b") == "git.example.com/a/b"


@given(st.text(), st.text())
def test_any_remote_and_any_ssh_config_give_an_id(home, url, config):
    write(home, ".ssh/config", f"Host {config}\nInclude {config.replace('/', '')}\nHostName {config}")
    assert "/" in git_files.normalised_remote(url)


def test_notes_follow_a_renamed_remote_also_into_a_new_clone(vault, home):
    checkout = repository(home / "api", "https://example.com/acme/old")
    keys(vault, checkout)
    git(checkout, "remote", "set-url", "origin", "https://example.com/acme/new")
    assert keys(vault, checkout)[:2] == ("example.com/acme/new", "example.com/acme/old")
    assert "example.com/acme/old" in keys(vault, repository(home / "again", "https://example.com/acme/new"))


@pytest.mark.parametrize("to_another_disk", [False, True])
def test_notes_follow_a_moved_folder_and_not_to_what_takes_its_place(vault, home, to_another_disk):
    keys(vault, repository(home / "api"))
    if to_another_disk:
        shutil.copytree(home / "api", home / "moved")
        shutil.rmtree(home / "api")
    else:
        (home / "api").rename(home / "moved")
    assert keys(vault, home / "moved")[:2] == ("~/moved", "~/api")
    assert "~/api" not in keys(vault, repository(home / "api", files={"other.txt": ""}))


def test_a_copy_made_for_another_client_shares_nothing(vault, home):
    keys(vault, repository(home / "one", "https://example.com/acme/site"))
    shutil.copytree(home / "one", home / "two")
    git(home / "two", "remote", "set-url", "origin", "https://example.com/globex/site")
    assert "example.com/acme/site" not in keys(vault, home / "two")
    assert "example.com/globex/site" not in keys(vault, home / "one")


def test_another_clients_clone_in_the_same_folder_shares_nothing(vault, home):
    keys(vault, repository(home / "work"))
    shutil.rmtree(home / "work")
    assert "~/work" not in keys(vault, repository(home / "work", "https://example.com/globex/site"))


def test_a_remote_set_by_mistake_joins_nothing(vault, home):
    keys(vault, repository(home / "globex", "https://example.com/globex/site"))
    checkout = repository(home / "acme", "https://example.com/acme/site")
    for owner in ("acme", "globex", "acme"):
        git(checkout, "remote", "set-url", "origin", f"https://example.com/{owner}/site")
        keys(vault, checkout)
        assert "example.com/acme/site" not in keys(vault, home / "globex")
    assert "example.com/globex/site" not in keys(vault, checkout)


@pytest.mark.parametrize("dot_git", [".git", ".git/config"])
def test_a_broken_repository_and_damaged_state_still_give_a_project(vault, home, dot_git):
    write(home, f"api/{dot_git}", b"gitdir: \0\xff[remote")
    state.save(state.CHECKOUTS, {"a": 1, "b": ["~/x", "", []]}, vault)
    assert projects.identify(vault, str(home / "api")).id == "~/api"


def test_of_several_remotes_origin_decides_also_in_a_shallow_clone(vault, home):
    git(home, "clone", "-q", "--depth=1", f"file://{repository(home / 'a', 'https://example.com/a/b')}", "shallow")
    git(home / "shallow", "remote", "add", "fork", "https://example.com/me/b")
    assert keys(vault, home / "shallow")[0] == "example.com/a/b"
