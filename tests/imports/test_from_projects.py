import re

import pytest

from senses import import_folder
from senses.notes import frontmatter
from senses.ops import reading
from senses.upkeep import lint
from support import contents, git, repository, senses, write

CATALOG = """\
# Catalog

A remark of the owner's.

- `operator.md`
  - Description: House rules.
  - Read If: Auto-injected.
- `billing.md`
  - Description: How invoices
    are rounded.
  - Read If: Touching money.

### `guides/`

- `billing.md`
  - **Description:** A walk through billing.
  - **Read If:** New to billing.
- `vendors/`
  - Description: One page a vendor.
  - Read If: Calling a vendor.
"""


@pytest.fixture
def project(home):
    return repository(home / "code" / "my_api.v2", "git@example.com:acme/api.git")


def meta(device, path):
    return frontmatter.parse(device.text(path)).meta


def fact(folder, name, body="A fact.\n"):
    head = f"---\nname: {name.replace('_', '-')}\ndescription: About {name}\nmetadata:\n  type: feedback\n---\n"
    write(folder, f"{name}.md", head + body)


def memory_of(home, folder):
    return home / ".claude/projects" / re.sub("[^A-Za-z0-9]", "-", str(folder)) / "memory"


def test_a_projects_partitions_become_its_private_notes(device, project):
    files = {
        ".operator/catalog.md": CATALOG,
        ".operator/operator.md": "Always deploy on Fridays.\n",
        ".operator/instructions.md": "Not standing either.\n",
        ".operator/billing.md": "Round down. [Guide](guides/billing.md), [team](../.operator-shared/overview.md)\n",
        ".operator/guides/billing.md": "Start [here](../billing.md).\n",
        ".operator/guides/vendors/post.md": "Slow.\n",
        ".operator-shared/overview.md": "The product.\n",
        ".operator-shared/index/index.md": "---\ndescription: The map\nread_if: Lost\n---\n- `src/` - code\n",
    }
    for path, text in files.items():
        write(project, path, text)
    before = contents(project)
    result = device.do(import_folder, "operator", str(project))
    assert contents(project) == before
    assert len(result.added) == len(files) and result.problems == []
    assert {meta(device, path)["project"] for path in result.added} == {"example.com/acme/api"}
    cues = {path: (meta(device, path)["description"], meta(device, path).get("read_if")) for path in result.added}
    assert cues["projects/api/billing.md"] == ("How invoices are rounded.", "Touching money.")
    assert cues["projects/api/guides/billing (2).md"] == ("A walk through billing.", "New to billing.")
    assert cues["projects/api/guides/vendors/post.md"] == ("One page a vendor.", "Calling a vendor.")
    assert cues["projects/api/shared/index/api shared code index.md"] == ("The map", "Lost")
    links = device.do(reading.links, "projects/api/billing.md").links
    assert links == ["projects/api/guides/billing (2).md", "projects/api/shared/overview.md"]
    assert "A remark of the owner's." in device.text("archive/projects/api/api Operator catalog.md")
    assert "projects/api/instructions.md" not in device.files() and "Fridays" not in device.text("instructions.md")
    assert any("is not given to every conversation" in notice for notice in result.notices)
    assert device.do(lint.lint).findings == []
    assert device.do(import_folder, "operator", str(project / ".operator")).added == []


@pytest.mark.parametrize("given", ["", ".operator", ".operator/user"])
def test_the_users_partition_belongs_to_no_project(device, home, given):
    write(home, ".operator/user/taste.md", "Short answers.\n")
    assert device.do(import_folder, "operator", str(home / given)).added == ["wiki/operator/taste.md"]
    assert "project" not in meta(device, "wiki/operator/taste.md")


def test_a_partition_that_is_a_symlink_is_not_followed(device, home, project):
    write(home, "elsewhere/a.md", "Outside.\n")
    (project / ".operator").symlink_to(home / "elsewhere")
    result = device.do(import_folder, "operator", str(project))
    assert result.added == [] and "symlink" in result.problems[0].message


def test_claude_codes_memory_goes_to_the_project_that_it_was_kept_for(device, home, project):
    folder = memory_of(home, project)
    fact(folder, "no_mocks", "Use a real database. See [[test-data]].\n")
    fact(folder, "test_data")
    write(folder, "MEMORY.md", "# Memory\n\n- [No mocks](no_mocks.md) — when writing tests\n")
    write(folder.parent, "conversation.jsonl", "{}")
    result = device.do(import_folder, "claude-memory", str(folder))
    assert result.added == ["projects/api/no_mocks.md", "projects/api/test_data.md"]
    wanted = {"type": "feedback", "title": "No mocks", "description": "About no_mocks", "read_if": "when writing tests"}
    assert wanted.items() <= meta(device, result.added[0]).items()
    assert meta(device, result.added[0])["project"] == "example.com/acme/api"
    assert device.do(reading.links, result.added[0]).links == result.added[1:]
    assert device.do(lint.lint).findings == [] and git(project, "status", "--porcelain", "--ignored") == ""


def test_all_projects_come_at_once_and_none_leaks_into_another(device, home, project):
    (home / "no git").mkdir()
    for folder in (project, home / "no git", "/gone/client"):
        fact(memory_of(home, folder), "style")
    write(memory_of(home, project), "MEMORY.md", "The walrus port is 8080.\n")
    result = device.do(import_folder, "claude-memory", str(home / ".claude"))
    assert {meta(device, path)["project"] for path in result.added} == {
        "example.com/acme/api",
        "~/no git",
        "gone-client",
    }
    assert len(result.added) == 4 and device.found("walrus") == ["projects/api/api memory.md"]
    assert any("--project" in notice for notice in result.notices)
    assert device.do(import_folder, "claude-memory", str(home / ".claude/projects")).change is None


def test_a_copied_memory_is_given_its_project_by_hand(device, home, project):
    fact(home / "backup", "style")
    write(home, "backup/MEMORY.md", "- [Style](style.md)\n")
    assert "--project" in senses("import", "claude-memory", "backup", "--dry-run").stderr
    assert "projects/api/style.md" in senses("import", "claude-memory", "backup", "--project", project).stdout


def test_each_entry_of_a_catalog_keeps_its_own_description(device, home):
    entries = ["`a.md`", "`Dockerfile`", "[Design notes](docs/b.md)", "docs/c.md - short"]
    lines = (f"- {entry}\n  - Description: Number {number}\n" for number, entry in enumerate(entries))
    files = {"catalog.md": "".join(lines), "a.md": "x", "docs/b.md": "x", "docs/c.md": "x"}
    project = repository(home / "shop", files={f".operator/{name}": text for name, text in files.items()})
    senses("import", "operator", project)
    described = [meta(device, f"projects/shop/{name}")["description"] for name in list(files)[1:]]
    assert described == ["Number 0", "Number 2", "Number 3"]
