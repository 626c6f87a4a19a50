"""A note that is hidden, by whatever means, shows on no route. Every command, tool, job and hook is asked."""

import json
import shutil
from contextlib import suppress
from typing import get_args, get_type_hints

import click
import pytest
from click.testing import CliRunner

from senses.cli import completion
from senses.cli.main import senses as command_line
from senses.errors import NotFound, SensesError
from senses.hooks import main as hooks
from senses.jobs import definitions, dreams
from senses.ops import creating, editing, history, moving, reading
from senses.ops.memory import open_memory
from senses.server import resources, toolset
from senses.server.mdmem import toolset as mdmem
from senses.upkeep import pages
from senses.vault import settings
from support import configure, repository, write
from support.hooks import swallowed, tool_call
from support.ledger import allow

# The marker is in the note's name, title, description and body. What others say of it (a link, a question put to a
# route) is in small letters, since those are their own words and may be repeated.
MARKER = "Quokka"
NOTE = "wiki/Quokka pay.md"
NAME = "quokka pay"
OTHER = "wiki/Payroll.md"
MEANS = {
    "pattern": None,
    "excluded folder": "senses-vault/Diary/Quokka pay.md",
    "dot-folder": "senses-vault/.kept/Quokka pay.md",
    "private folder": "hr/Quokka pay.md",
    "renamed and edited there": "senses-vault/Diary/2024/Untitled.md",
}

# What to ask each command, after its name. Those that change something come last, in this order.
COMMANDS = {
    "": [[]],
    "search": [[NAME], ["payroll", "--hops", "2", "--explain"]],
    "catalog": [[], ["--forgotten"]],
    "why": [["pay.py"]],
    "audit": [["--all"], ["--history", "5"]],
    "log": [["--diff"], [OTHER, "--diff"], [NAME, "--diff"]],
    "links": [[OTHER], [NAME]],
    "read": [[NAME]],
    "question list": [["--all"]],
    "dream list": [["--all"]],
    "kpi": [[], ["--save"]],
    "scan": [[]],
    "doctor": [[]],
    "ledger list": [[]],
    "ledger explain": [[NAME]],
    "project history": [[]],
    "job list": [[]],
    "job run": [],  # Every job is asked for its prompt.
    "lint": [["--all"], ["--fix"]],
    "undo": [],  # Every change is tried.
    "dream apply": [[]],
    "dream propose": [["proposals.json"]],
    "create": [["pay of staff", "--type", "fact", "--description", "pay is secret"]],
    "record": [["--title", "paid", "--what", "pay", "--why", "pay", "--where", "pay.py", "--overcame", "no"]],
    "question add": [["is pay secret?"]],
    "question answer": [[NAME, "yes"]],
    "question dismiss": [[NAME]],
    "edit": [[NAME, "--old", "a", "--new", "b"]],
    "set": [[NAME, "pinned=true"]],
    "split": [[NAME, "--section", "a", "--title", "b"]],
    **{name: [[NAME]] for name in ("append", "confirm", "verify", "restore", "ingested", "project promote")},
    **{name: [[OTHER, NAME]] for name in ("link", "unlink", "merge", "supersede")},
    "move": [[OTHER, "wiki/Wages.md"]],
    "archive": [[NAME], ["Wages"]],
    "purge": [[NAME, "--yes"], ["Wages", "--yes"]],
    "project init": [[]],
    "project map": [[]],
    "project rules": [[]],
    "index": [["--rebuild"]],
}
# These set senses up, or start something that is asked in its own right.
NOT_ROUTES = {
    *("init", "install", "uninstall", "pause", "resume", "cron install", "cron remove", "ledger add", "ledger remove"),
    *("project link", "import", "sync", "watch", "mcp", "job due", "job backlog"),
}
# A tool is asked with each action, about each note. An argument that is required and not here fails the test.
NOTE_ARGUMENTS = ("note", "id", "from_id", "source_id", "query")
ARGUMENTS = {
    **dict.fromkeys(("to", "to_id"), NAME),
    **dict.fromkeys(("title", "description", "body", "what", "why", "where", "overcame", "text", "content"), "pay"),
    **dict.fromkeys(("summary_content", "description_for_index", "new_description", "new_content"), "pay"),
    **dict.fromkeys(("dir", "new_dir"), "knowledge"),
    **dict.fromkeys(("type", "new_type"), "fact"),
    "new_id": "part",
    "keys": {"pinned": True},
    "proposals": [{"reason": "old", "steps": [{"op": "archive", "note": NAME}]}],
}
HOOKS = {
    "start": [{"source": "startup"}, {"source": "compact"}],
    "subagent": [{"agent_id": "a1", "agent_type": "general-purpose"}],
    "prompt": [{"prompt": f"recall: {NAME}"}, {"prompt": f"what is the {NAME} rule?"}],
    "step": [{"tool_calls": [tool_call("Read", file_path="pay.py")]}],
    "hold": [{"tool_name": "Bash", "tool_input": {"command": "make pay"}}],
    "task": [{"tool_name": "Agent", "tool_input": {"prompt": f"look into the {NAME} rule"}}],
    "guard": [],  # Every file of the vault is tried.
    "compact": [{"trigger": "auto"}],
    "stop": [{"stop_hook_active": False}],
}


@pytest.fixture
def shop(root, home, monkeypatch):
    """A repository, and a vault whose marked note is linked, read, renamed, dreamt of and on every page."""
    shop = repository(home / "shop", files={"pay.py": "pay = 1\n"})
    write(shop, "proposals.json", json.dumps(ARGUMENTS["proposals"]))
    (home / "hr").mkdir()
    allow({"path": home / "hr", "category": "private"})
    configure(exclude=["Diary/"])
    monkeypatch.chdir(shop)
    with open_memory(actor="claude-code/test", folder=str(home)) as memory:
        keys = {"pinned": True, "covers": ["pay.py"], "commands": ["make pay"], "when_added": ["pay"]}
        body = "Quokka earns 9, says [[Payroll]]."
        creating.create(memory, "Payroll", "fact", "How pay is run", body=f"See [[{NAME}]].")
        creating.create(memory, "Quokka draft", "constraint", "Quokka pay is secret", body=body, keys=keys)
        moving.move(memory, "Quokka draft", NOTE)
        editing.append(memory, NOTE, "Quokka earns 10 now.")
        reading.read(memory, NOTE)
        about_it = {"reason": "Quokka is old", "steps": [{"op": "merge", "note": OTHER, "into": NOTE}]}
        quoting_it = {"reason": "Clearer", "steps": [{"op": "move", "note": OTHER, "to": "wiki/Pay run.md"}]}
        dream = root / dreams.propose(memory, [about_it, quoting_it]).path
        pages.regenerate(memory)
    dream.write_text(dream.read_text().replace("- [ ]", "- [x]", 1))
    return shop


def hide(home, means):
    if MEANS[means] is None:
        configure(exclude=["Diary/", "*a pay.md"])
        return
    place = home / MEANS[means]
    place.parent.mkdir(parents=True, exist_ok=True)
    shutil.move(home / "senses-vault" / NOTE, place)
    if "edited" in means:
        place.write_text("Quokka, rewritten.")


def files_of(root):
    return sorted(str(file.relative_to(root)) for file in root.rglob("*.md") if MARKER not in file.name)


def changes_of(root):
    rows = [line for table in root.glob("log/changes-*") for line in table.read_text().splitlines()]
    return [row.split(" | ")[1] for row in reversed(rows) if row.startswith("| 2")]


def command_names(group, prefix=""):
    for name in group.list_commands(click.Context(group)):
        command = group.get_command(click.Context(group), name)
        if isinstance(command, click.Group):
            yield from command_names(command, f"{name} ")
        else:
            yield prefix + name


def ask_commands(root):
    asked = COMMANDS | {
        "read": [[NAME], *([path] for path in files_of(root))],
        "links": [[NAME], *([path] for path in files_of(root))],
        "log": [*COMMANDS["log"], *([change, "--diff"] for change in changes_of(root))],
        "job run": [[name, "--dry-run"] for name in definitions.load(settings.load())],
        "undo": [[change] for change in changes_of(root)[1:-1]],  # The dream and the linking note stay.
    }
    for typed in ("", "wiki/", "Q"):
        offered = completion.offer(click.Context(command_line), click.Argument(["note"]), typed)
        yield "completion", [item.value for item in offered]
    for name, variants in asked.items():
        for words in variants:
            done = CliRunner().invoke(command_line, [*name.split(), *words, "--json"], input="text")
            assert isinstance(done.exception, SensesError | SystemExit | None), (name, done.exception)
            assert "Usage:" not in done.output, done.output
            yield f"{name} {words}", (done.output, done.exception)


def ask_tools(root):
    # As in a server whose watcher has missed the move.
    with open_memory(actor="claude-code/test", watched=True) as memory:
        for path in files_of(root):
            with suppress(NotFound):
                yield f"resource {path}", resources.text(memory, f"note:///{path}")
    for tool in [*toolset.chosen(), *toolset.chosen("dream:propose"), *mdmem.tools()]:
        for arguments in calls_of(tool):
            call = tool.bind(arguments)
            with open_memory(actor="claude-code/test", watched=True) as memory:
                try:
                    yield f"{tool.name} {arguments}", call(memory)
                except SensesError as error:
                    yield f"{tool.name} {arguments}", error
    with open_memory(actor="claude-code/test") as memory:
        yield "resources", resources.listing(memory)


def calls_of(tool):
    schema = tool.definition().input_schema
    names = schema["properties"]
    given = {
        name: ARGUMENTS[name] for name in names if name in ARGUMENTS and name in [*schema.get("required", ()), "to"]
    }
    for action in get_args(get_type_hints(tool._function).get("action")) or [None]:
        # Archiving or moving the linking note would leave less to ask about.
        notes = [NAME] if action == "archive" or "archive" in tool.name else [NAME, "Payroll", ""]
        subjects = [name for name in NOTE_ARGUMENTS if name in names]
        for note in notes if subjects else [""]:
            yield given | dict.fromkeys(subjects, note) | ({"action": action} if action else {})


def ask_hooks(root):
    def respond(name, session, fields):
        sent = {"session_id": session, "cwd": str(root.parent / "shop"), **fields}
        return hooks.respond(name, json.dumps(sent).encode())

    for path in files_of(root):
        answer = respond("guard", "reader", {"tool_name": "Read", "tool_input": {"file_path": str(root / path)}})
        if answer and answer["hookSpecificOutput"]["permissionDecision"] == "allow":
            yield f"guard {path}", (root / path).read_text()
    for name, inputs in HOOKS.items():
        for number, fields in enumerate(inputs):
            yield name, respond(name, f"{name}-{number}", fields)
    assert swallowed() == []


ASKERS = [ask_commands, ask_tools, ask_hooks]


def leaks(ask, root):
    return [route for route, said in ask(root) if MARKER in repr(said)]


def test_every_command_and_hook_has_an_entry():
    assert {"", *command_names(command_line)} == COMMANDS.keys() | NOT_ROUTES
    assert HOOKS.keys() == hooks.HOOKS.keys()


@pytest.mark.parametrize(
    ("ask", "expected"),
    [
        (ask_commands, {"search", "catalog", "why", "log", "links", "read", "dream", "job", "completion"}),
        (ask_tools, {"resource", "search", "read", "inspect", "check", "dream", "get_index", "get_change_log"}),
        (ask_hooks, {"guard", "start", "prompt", "step", "hold"}),
    ],
)
def test_the_questions_do_find_a_note_that_is_not_hidden(shop, root, ask, expected):
    assert expected <= {route.partition(" ")[0] for route in leaks(ask, root)}


@pytest.mark.parametrize("means", MEANS)
@pytest.mark.parametrize("ask", ASKERS)
def test_a_hidden_note_shows_on_no_route(shop, root, home, ask, means):
    hide(home, means)
    assert leaks(ask, root) == []


def diffs(note=None, actor="claude-code/test"):
    with open_memory(actor=actor) as memory:
        return repr(history.log(memory, note, diff=True))


def test_a_note_that_is_dragged_back_has_its_history_again(shop, root, home):
    hide(home, "private folder")
    assert MARKER not in diffs()
    shutil.move(home / MEANS["private folder"], root / NOTE)
    assert "Quokka earns 9" in diffs()


def test_a_new_note_in_its_place_does_not_inherit_its_history(shop, home):
    hide(home, "excluded folder")
    with open_memory() as memory:
        assert creating.create(memory, "Quokka pay", "fact", "Ask the office").path == NOTE
    assert "Ask the office" in diffs(NOTE)
    assert "earns" not in diffs(NOTE)


def test_a_vanished_note_is_named_only_to_the_person_who_asks_for_its_path(shop, root):
    (root / NOTE).unlink()
    assert MARKER not in diffs() + diffs(actor="human:owner")
    with pytest.raises(NotFound):
        diffs(NOTE)
    assert "Quokka earns 10" in diffs(NOTE, actor="human:owner")


def test_the_person_is_not_shown_an_excluded_path_that_they_name(shop, home):
    hide(home, "pattern")
    with pytest.raises(NotFound):
        diffs(NOTE, actor="human:owner")
