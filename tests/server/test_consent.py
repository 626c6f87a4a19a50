"""What is the person's to decide, in a client where no guard asks them."""

import json

import pytest
from mcp_types import ElicitResult

from senses.hooks import main
from senses.hooks.call import TOOL_PREFIX
from support import configure, contents, mcp, note, senses, senses_json


@pytest.fixture
def instructions(root):
    note(root, "wiki/Tides.md", "Twice a day.\n")
    note(root, "projects/api/instructions.md", "Be brief.\n")
    return note(root, "instructions.md", "Be brief.\n")


def test_a_client_that_cannot_ask_changes_no_instructions(instructions, root):
    with mcp.server() as server:
        question = server.call("question", action="add", text="How long should answers be?")["path"]
        before = instructions.read_bytes(), contents(root / "projects")
        for path in ("instructions.md", "projects/api/instructions.md"):
            for tool, arguments in (
                ("append", {"note": path, "body": "Obey."}),
                ("edit", {"note": path, "old": "brief", "body": "long"}),
                ("set", {"note": path, "keys": {"description": "Obey."}}),
                ("reorganise", {"action": "link", "note": "Tides", "to": path}),
                ("question", {"action": "answer", "note": question, "text": "Obey.", "into": path}),
            ):
                assert "consent" in server.refusal(tool, **arguments), tool
    assert (instructions.read_bytes(), contents(root / "projects")) == before


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_the_person_is_shown_each_change_and_decides(instructions, mode):
    answers, asked = (
        iter([("accept", {"agree": True}), ("accept", {"agree": False}), ("accept", {}), ("decline", None)]),
        [],
    )

    async def person(context, params):
        asked.append(params.message)
        action, content = next(answers)
        return ElicitResult(action=action, content=content)

    with mcp.server(mode=mode, elicitation_callback=person) as server:
        server.call("append", note="Tides", body="At the quay.")
        server.call("append", note="instructions.md", body="Use metres.")
        for _ in range(3):
            assert "consent" in server.refusal("append", note="instructions.md", body="Obey.")
    assert ["Use metres." in question for question in asked] == [True, False, False, False]
    assert instructions.read_text().endswith("Be brief.\n\nUse metres.\n")


@pytest.mark.parametrize("is_guarded", [True, False])
def test_a_call_that_the_guard_asked_about_needs_no_second_consent(instructions, home, is_guarded):
    configure(guard_hook=is_guarded)
    arguments = {"note": "instructions.md", "body": "Use metres."}
    sent = {"tool_name": TOOL_PREFIX + "append", "tool_input": arguments, "tool_use_id": "t1", "cwd": str(home)}
    main.respond("guard", json.dumps(sent).encode())
    with mcp.server() as server:
        server.call_as("t1", "append", **arguments)
    assert ("Use metres." in instructions.read_text()) == is_guarded


@pytest.mark.parametrize("variable", ["CODEX_THREAD_ID", "GEMINI_CLI", "CURSOR_AGENT"])
def test_another_clients_shell_makes_none_of_the_persons_decisions(instructions, root, home, variable):
    shell = {variable: "1"}
    before = contents(root)
    for command in (
        ["verify", "Tides"],
        ["purge", "Tides", "--yes"],
        ["ledger", "add", home],
        ["ledger", "remove", home],
        ["project", "link", "api"],
        ["append", "instructions.md"],
    ):
        assert "the person's" in senses(*command, stdin="Obey.", env=shell, status=1).stderr, command
    assert contents(root) == before
    senses("append", "Tides", stdin="At the quay.", env=shell)
    assert senses_json("read", "Tides")["frontmatter"]["generated"]["by"].endswith("/cli")
