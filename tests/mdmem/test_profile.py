import os
from datetime import datetime

import anyio
import pytest
from mcp import Client, StdioServerParameters

from senses.errors import SensesError
from senses.imports.writer import import_folder
from senses.ops import history
from senses.ops.memory import plain
from senses.server.mdmem import toolset
from support import configure, contents, note, senses, warm, write
from support.devices import Device
from support.mdmem import mdmem_store

WHO = "actor:string?=None, rationale:string=''"
EXPECTED = "expected_updated:string?=None"
BOTH = "expected_updated_from:string?=None, expected_updated_to:string?=None"
SCHEMAS = {
    "get_server_info": "",
    "get_index": "",
    "list_memory_files": "include_archived:boolean=True",
    "read_memory_file": "id:string",
    "search_memory": "query:string, hop:integer=1, max_results:integer=10",
    "get_links": "id:string",
    "list_types": "",
    "list_actors": "",
    "list_dirs": "",
    "create_memory_file": "id:string, dir:string, type:string, content:string, description:string, tags:array?=None, "
    f"importance:number=0.5, pinned:boolean=False, parent:array?=None, {WHO}",
    "append_to_memory_file": f"id:string, content:string, section:string?=None, {EXPECTED}, {WHO}",
    "update_metadata": "id:string, type:string?=None, tags:array?=None, importance:number?=None, "
    f"pinned:boolean?=None, dir:string?=None, {EXPECTED}, {WHO}",
    "link_memory_files": f"from_id:string, to_id:string, section:string?=None, {BOTH}, {WHO}",
    "unlink_memory_files": f"from_id:string, to_id:string, {BOTH}, {WHO}",
    "split_memory_file": "source_id:string, new_id:string, new_dir:string, new_type:string, new_description:string, "
    "section_to_extract:string?=None, extracted_content:string?=None, new_tags:array?=None, importance:number=0.5, "
    f"{EXPECTED}, {WHO}, sections_to_extract:array?=None",
    "summarize_and_archive_memory_file": "id:string, summary_content:string, description_for_index:string, "
    f"{EXPECTED}, {WHO}",
    "move_to_archive": f"id:string, {EXPECTED}, {WHO}",
    "check_health": "",
    "check_archive_candidates": "days:integer=180",
    "get_change_log": "limit:integer=20",
}
NOTE = {"id", "path", "frontmatter", "line_count", "size_level", "archived", "body"}
NEW = {"dir": "concepts", "type": "concept", "content": "Some text.", "description": "A new note"}
TOOLS = {tool.name: tool for tool in toolset.tools()}


@pytest.fixture
def device(home):
    return Device(home)


@pytest.fixture
def call(device, home):
    """A tool, called in this process on an imported store."""
    device.do(import_folder, "mdmem", str(mdmem_store(home / "store")))
    return lambda tool, **arguments: plain(device.do(TOOLS[tool].bind(arguments)))


def server(*arguments, **environment):
    program, *words = warm.command()
    command = [*words, "mcp", *arguments]
    return Client(StdioServerParameters(command=program, args=command, env={**os.environ, **environment}))


def signature(schema):
    parts = []
    for name, each in schema["properties"].items():
        kinds = "".join(kind["type"].replace("null", "?") for kind in each.get("anyOf", [each]))
        parts.append(f"{name}:{kinds}" + ("" if name in schema.get("required", ()) else f"={each['default']!r}"))
    return ", ".join(parts)


def updated(note):
    return note["frontmatter"]["updated"]


def test_the_schemas_are_mdmems():
    assert {name: signature(tool.definition().input_schema) for name, tool in TOOLS.items()} == SCHEMAS


@pytest.mark.parametrize("sample", [False, True])
def test_the_official_client_calls_all_twenty_tools(device, home, request, sample):
    store = request.getfixturevalue("sample_data") / "vaults/mdmem" if sample else mdmem_store(home / "store")
    top, child, old, heading = (
        ("drip", "rate_limit", "deploy", "Decision") if sample else ("garden", "soil", "pond", "Plan")
    )
    before, called = contents(store), set()

    async def converse():
        async with server("--profile", "mdmem", MDMEM_ROOT=str(store), MDMEM_ACTOR="cursor") as client:

            async def call(tool, **arguments):
                result = await client.call_tool(tool, arguments)
                assert not result.is_error, result.content
                called.add(tool)
                return result.structured_content

            assert {tool.name: signature(tool.input_schema) for tool in (await client.list_tools()).tools} == SCHEMAS
            refused = await client.call_tool("get_index", {})
            assert refused.is_error and f"senses import mdmem {store}" in refused.content[0].text
            senses("import", "mdmem", store)

            index = {entry["id"]: entry for entry in (await call("get_index"))["result"]}
            assert index[old]["archived"] and index[top]["tags"] and index[child]["description"]
            info = await call("get_server_info")
            assert (info["root"], info["actor"], info["content_file_count"]) == (str(device.root), "cursor", len(index))
            live = (await call("list_memory_files", include_archived=False))["result"]
            assert len(live) == len(index) - 1 and live[0].keys() == NOTE - {"body"}
            read = await call("read_memory_file", id=top)
            assert read.keys() == NOTE and read["frontmatter"]["pinned"] is True
            hit = (await call("search_memory", query=top))["result"][0]
            assert hit.keys() == {"id", "path", "hop", "score", "snippet", "frontmatter"} and hit["id"] == top
            assert (await call("get_links", id=child)) == {"id": child, "forward": [], "backward": [top]}
            assert (await call("list_types"))["project"] == 1
            assert (await call("list_dirs"))["result"] == ["concepts", "howto", "projects", "reference"]
            health = await call("check_health")
            assert health.pop("checked_file_count") == len(index) and list(health.values()) == [[]] * 6

            made = await call("create_memory_file", id="new_note", **NEW, tags=["a"])
            assert made.keys() == NOTE | {"similar_existing"} and made["path"] == "wiki/concepts/new_note.md"
            grown = await call(
                "append_to_memory_file", id="new_note", content="x\n" * 301, expected_updated=updated(made)
            )
            assert grown["size_level"] == 3 and "attention" in grown
            moved = await call(
                "update_metadata", id="new_note", dir="howto", pinned=True, expected_updated=updated(grown)
            )
            assert (moved["path"], moved["frontmatter"]["pinned"]) == ("wiki/howto/new_note.md", True)
            ends = {"from_id": top, "to_id": "new_note"}
            linked = await call("link_memory_files", **ends, expected_updated_from=updated(read))
            assert "- [[new_note]]" in linked["from"]["body"] and linked["to"]["frontmatter"]["parent"] == [top]
            parted = await call("unlink_memory_files", **ends, expected_updated_to=updated(linked["to"]))
            assert "new_note" not in parted["from"]["body"] and parted["to"]["frontmatter"]["parent"] == []
            new = {"new_id": "part", "new_dir": "reference", "new_type": "reference", "new_description": "A part"}
            split = await call("split_memory_file", source_id=top, section_to_extract=heading, **new)
            assert heading in split["new"]["body"] and split["new"]["frontmatter"]["parent"] == [top]
            short = {"summary_content": "In short.", "description_for_index": "Short"}
            summary = await call("summarize_and_archive_memory_file", id="new_note", **short, actor="manager")
            assert (summary["id"], summary["archived"], summary["body"]) == ("new_note", True, "In short.\n")
            assert (await call("move_to_archive", id="part", rationale="done with"))["archived"]
            candidates = (await call("check_archive_candidates", days=-1))["result"]
            assert child in [each["id"] for each in candidates] and top not in [each["id"] for each in candidates]
            assert {"cursor", "manager", "claude"} <= (await call("list_actors")).keys()
            log = (await call("get_change_log", limit=1))["result"]
            assert "— archive: part" in log and log.endswith("- actor: cursor\n- rationale: done with\n")

    anyio.run(converse)
    assert called == SCHEMAS.keys()
    assert contents(store) == before
    assert device.errors() == []


@pytest.mark.slow
def test_a_native_server_and_the_profile_lose_no_acknowledged_append(call, device):
    async def write_all(arguments, tool, keys, word):
        async with server(*arguments) as client:
            await client.list_tools()
            ready.append(word)
            while len(ready) < 2:
                await anyio.sleep(0.01)
            for number in range(40):
                result = await client.call_tool(tool, dict(zip(keys, ("soil", f"{word} {number}."), strict=True)))
                assert not result.is_error, result.content

    async def both():
        async with anyio.create_task_group() as group:
            group.start_soon(write_all, [], "append", ("note", "body"), "Native")
            group.start_soon(write_all, ["--profile", "mdmem"], "append_to_memory_file", ("id", "content"), "Profile")

    ready = []
    anyio.run(both)
    lines = [
        line for line in device.text("wiki/concepts/soil.md").splitlines() if line.startswith(("Native", "Profile"))
    ]
    assert sorted(lines) == sorted(f"{word} {number}." for word in ("Native", "Profile") for number in range(40))
    assert lines[:40] != [line for line in lines if line[0] == lines[0][0]], "the two did not overlap"


def test_a_stale_stamp_conflicts_within_one_second_and_a_fresh_one_never_does(call):
    note = call("read_memory_file", id="soil")
    assert datetime.fromisoformat(updated(note)).year == 2025
    for number in range(5):
        stale, note = (
            note,
            call("append_to_memory_file", id="soil", content=f"{number}", expected_updated=updated(note)),
        )
        with pytest.raises(SensesError, match=r"^ConflictError"):
            call("append_to_memory_file", id="soil", content="Lost?", expected_updated=updated(stale))
    assert (
        updated(call("search_memory", query="soil")[0]) == updated(note) == updated(call("read_memory_file", id="soil"))
    )


def test_an_edit_by_another_program_makes_every_stamp_stale(call, device):
    stale = updated(call("read_memory_file", id="soil"))
    write(device.root, "wiki/concepts/soil.md", device.text("wiki/concepts/soil.md") + "Typed in an editor.\n")
    before = device.files()
    new = {"new_id": "x", "new_dir": "concepts", "new_type": "t", "new_description": "d", "extracted_content": "c"}
    for tool, arguments in {
        "update_metadata": {"id": "soil", "pinned": True, "expected_updated": stale},
        "link_memory_files": {"from_id": "pond", "to_id": "soil", "expected_updated_to": stale},
        "unlink_memory_files": {"from_id": "soil", "to_id": "pond", "expected_updated_from": stale},
        "split_memory_file": {"source_id": "soil", **new, "expected_updated": stale},
        "move_to_archive": {"id": "soil", "expected_updated": stale},
    }.items():
        with pytest.raises(SensesError, match=r"^ConflictError"):
            call(tool, **arguments)
    assert device.files() == before


def test_a_read_counts_and_rewrites_nothing(call, device):
    before = device.files()
    assert [call("read_memory_file", id="garden")["frontmatter"]["access_count"] for _ in range(2)] == [5, 6]
    assert device.files() == before
    assert call("move_to_archive", id="garden")["frontmatter"]["access_count"] == 6


@pytest.mark.parametrize("id", ["Garden", "index", "log", "instructions", "0123", "mine", "土"])
def test_an_id_stays_as_given_where_the_file_name_cannot(call, device, id):
    note(device.root, "Mine/own.md", "[[Mine]]\n", id="other")
    note(device.root, "Mine/Mine.md")
    assert call("create_memory_file", id=id, **NEW)["id"] == id
    assert call("link_memory_files", from_id="soil", to_id=id)["to"]["id"] == id
    assert call("link_memory_files", from_id=id, to_id="pond")["to"]["frontmatter"]["parent"] == [id]
    assert call("get_links", id="soil")["forward"] == [id]
    with pytest.raises(SensesError, match=r"^ValidationError.*already exists"):
        call("create_memory_file", id=id, **NEW)


def test_a_note_can_have_several_parents_and_unlinking_one_keeps_the_rest(call):
    linked = call("link_memory_files", from_id="pond", to_id="soil", section="No such heading")
    assert linked["to"]["frontmatter"]["parent"] == ["garden", "pond"]
    parted = call("unlink_memory_files", from_id="garden", to_id="soil")["to"]
    assert parted["frontmatter"]["parent"] == ["pond"] and "[[garden#Plan|the plan]]" in parted["body"]


def test_a_summary_keeps_the_id_the_parent_and_the_full_text(call, device):
    call("summarize_and_archive_memory_file", id="soil", summary_content="Clay.", description_for_index="Clay")
    summary = call("read_memory_file", id="soil")
    assert (summary["body"], summary["frontmatter"]["parent"]) == ("Clay.\n", ["garden"])
    assert "粘土質" in device.text("archive/wiki/concepts/soil (original).md")
    assert call("check_health")["one_sided_links"] == []


@pytest.mark.parametrize(
    "how",
    [
        {"sections_to_extract": ["Plan", "Tools"]},
        {"extracted_content": "Given."},
        {"section_to_extract": "Plan", "extracted_content": "Given."},
    ],
)
def test_a_split_is_one_change(call, device, how):
    before = call("read_memory_file", id="garden")["body"]
    new = {"new_id": "part", "new_dir": "howto", "new_type": "howto", "new_description": "A part", "new_tags": ["t"]}
    split = call("split_memory_file", source_id="garden", **new, **how)
    assert how.get("extracted_content", "A hose.") in split["new"]["body"]
    assert split["new"]["frontmatter"]["tags"] == ["t"] and "part" in call("get_links", id="garden")["forward"]
    device.do(history.undo)
    assert call("read_memory_file", id="garden")["body"] == before
    assert "part" not in [entry["id"] for entry in call("get_index")]


def test_health_names_what_is_wrong(call):
    call("create_memory_file", id="alone", **NEW | {"content": "line\n" * 120})
    call("create_memory_file", id="child", **NEW | {"content": "- [[nowhere]]"}, parent=["garden"])
    health = call("check_health")
    assert health["orphans"] == [each["id"] for each in health["oversized"]] == ["alone"]
    assert health["broken_links"] == [{"from": "child", "to": "nowhere", "kind": "reference"}]
    assert health["one_sided_links"] == [{"from": "garden", "to": "child", "has_forward": False, "has_backward": True}]


def test_what_is_not_the_models_is_out_of_reach(call, device):
    note(device.root, "Diary/monday.md", "Private.\n")
    note(device.root, "Mine/own.md", "Read-only.\n")
    write(device.root, "wiki/binary.md", b"\x89PNG\0\0\0\1\2\xff" * 20)
    configure(exclude=["Diary/"])
    assert [each["id"] for each in call("list_memory_files")] == ["garden", "own", "pond", "soil"]
    for id, error in (("monday", "NotFound"), ("instructions.md", "NotFound"), ("own", "Validation")):
        with pytest.raises(SensesError, match=f"^{error}Error"):
            call("append_to_memory_file", id=id, content="More.")
    for wrong in ({"id": "../out"}, {"id": "a", "dir": "archive"}, {"id": "a", "dir": "../raw"}):
        with pytest.raises(SensesError, match=r"^ValidationError"):
            call("create_memory_file", **NEW | wrong)
    call("append_to_memory_file", id="soil", content="More.", actor="human:owner")
    assert device.do(history.log).changes[0].actor == "human-owner/mdmem"
