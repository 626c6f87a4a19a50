import json

import pytest

from senses.errors import SensesError
from senses.ops.memory import open_memory
from senses.server import toolset
from support import repository, write
from support.notes import body, meta

TOOLS = {tool.name: tool for tool in toolset.chosen()}
NOTE = {"title": "Tax", "type": "concept", "description": "d", "body": '["a"]'}


def test_keys_and_lists_may_come_as_strings_of_json(root, memory):
    write(root, "raw/tax.md", "Tax.\n")
    made = TOOLS["create"].bind({**NOTE, "keys": '{"tags": ["a"]}', "sources": '["raw/tax.md"]'})(memory)
    assert meta(root, made.path)["tags"] == ["a"]
    assert meta(root, made.path)["sources"][0]["title"] == "tax"
    assert '["a"]' in body(root, made.path)


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("create", {**NOTE, "keys": "tags: a"}),
        ("create", {**NOTE, "keys": "[" * 100_000}),
        ("create", {**NOTE, "sources": '{"a": 1}'}),
        ("search", {"q": "tax", "limit": "many", "hops": 7}),
        ("inspect", {"action": "fix"}),
        *[(name, {"nonsense": 1}) for name in TOOLS],
    ],
)
def test_a_refusal_shows_a_form_that_is_accepted(tool, arguments):
    with pytest.raises(SensesError) as refusal:
        TOOLS[tool].bind(arguments)
    form = json.loads(str(refusal.value).partition("The form is ")[2].removesuffix("."))
    assert callable(TOOLS[tool].bind(form))


def test_inspecting_changes_nothing(root, home):
    write(root, "wiki/a.md", "No frontmatter, and a link to [[nowhere]].\n")
    with open_memory(folder=str(repository(home / "api"))) as memory:
        for action in TOOLS["inspect"].definition().input_schema["properties"]["action"]["enum"]:
            TOOLS["inspect"].bind({"action": action, "note": "a"})(memory)
        assert not memory.changed


def test_the_catalog_comes_in_pages_and_numbers_are_brought_into_range(root, memory):
    for name in "abc":
        write(root, f"wiki/{name}.md", "Tax.\n")

    def page(**arguments):
        found = TOOLS["catalog"].bind(arguments)(memory)
        assert found.total == 3
        return [note.path for note in found.notes]

    assert page(limit=2) + page(limit=2, offset=2) == page()
    assert page(limit=0, offset=-1) == page()[:1]
    assert page(offset=3) == []
    assert len(TOOLS["search"].bind({"query": "tax", "limit": -1})(memory).results) == 1


@pytest.mark.parametrize("also", [["levy"], '["levy"]', "levy"])
def test_one_further_query_may_come_in_any_form(root, memory, also):
    write(root, "wiki/a.md", "Levy.\n")
    found = TOOLS["search"].bind({"query": "tax", "also": also})(memory)
    assert [hit.path for hit in found.results] == ["wiki/a.md"]


@pytest.mark.parametrize("name", ["whole", "explain", "progress"])
def test_an_argument_that_is_only_for_programs_is_refused(name):
    with pytest.raises(SensesError, match="no such argument"):
        TOOLS["search"].bind({"query": "tax", name: True})
