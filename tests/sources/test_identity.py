import pytest

from senses.sources import external, projects
from support import git, note, repository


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


def test_the_vault_a_dotfiles_repository_and_a_plain_folder_are_no_project(vault, home):
    (home / "plain").mkdir()
    assert projects.identify(vault, str(home / "plain")) is None
    repository(vault.root)
    git(home, "init", "-q")
    assert projects.identify(vault, vault.root) is None
    assert projects.identify(vault, str(home / "plain")) is None
