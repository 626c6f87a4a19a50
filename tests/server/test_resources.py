import pytest
from mcp import MCPError

from senses.ops.memory import open_memory
from senses.server import resources
from support import configure, note, repository
from support.mcp import server
from support.notes import KEY


def test_this_projects_notes_come_first_and_with_all_projects_others_are_the_first_to_be_cut(home, root, monkeypatch):
    configure(all_projects=True)
    project = repository(home / "api", remote="https://example.com/acme/api")
    note(root, "wiki/theirs.md", project="example.com/acme/shop", pinned=True)
    note(root, "wiki/general.md", importance=0.9)
    note(root, "wiki/ours.md", project="example.com/acme/api", importance=0.1)
    with open_memory(folder=str(project)) as memory:
        names = [each.name for each in resources.listing(memory)]
        assert (names[:2], names[-1]) == (["ours", "general"], "theirs")
        monkeypatch.setattr(resources, "MOST_NOTES", 2)
        assert [each.name for each in resources.listing(memory)] == ["ours", "general"]


def test_hidden_notes_and_secrets_are_neither_listed_nor_served(root):
    configure(exclude=["diary/"])
    for path in ("diary/monday.md", ".trash/old.md", f"wiki/{KEY}.md"):
        note(root, path, "Private.\n")
    note(root, "wiki/請求 #1 100%.md", f"Use {KEY} here.\n", description=f"The key is {KEY}")
    with server() as vault:
        listed = vault.resources()
        assert not [each for each in listed if "Private" in each.description or KEY in each.model_dump_json()]
        (invoice,) = [each for each in listed if each.name == "請求 #1 100%"]
        text = vault.resource(invoice.uri)
        assert "Use [redacted" in text
        assert KEY not in text
        for uri in ("note:///diary/monday.md", "note:///.trash/old.md", "file:///wiki/a.md"):
            with pytest.raises(MCPError):
                vault.resource(uri)


def test_there_are_no_templates(root):
    with server() as vault:
        assert vault.resource_templates() == []


def test_a_job_is_offered_no_resources(root):
    with server("--tools", "question:add") as vault, pytest.raises(MCPError):
        vault.resources()


def test_before_init_the_list_is_empty():
    with server() as vault:
        assert vault.resources() == []
