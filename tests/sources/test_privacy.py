"""No route yields text from outside the ledger, or a secret from inside it."""

import json
import os
import subprocess
import sys

import pytest

from senses.errors import SensesError
from senses.ops import catalog, creating, reading, searching
from senses.server import toolset
from senses.sources import ledger, scanning
from senses.upkeep import lint
from support import contents, note, senses, senses_json, write
from support.hooks import Chat, swallowed, wait_for_catch_up
from support.ledger import allow, write_ledger
from support.mcp import server

CANARY = "okapisecretword"
KEY = "sk-ant-api03-" + "aB3dE6gH9jK2mN5p" * 5


@pytest.fixture
def forbidden(root, api, home):
    """Ways to name files that the ledger does not allow. Each holds the canary, and is linked from an allowed one."""
    text = f"---\ntype: note\ndescription: Zebra {CANARY}\n---\n# Zebra migration\n\n{CANARY}\n"
    names = ["hr/pay.md", "drafts/a.md", ".hidden/a.md", "node_modules/x/a.md", "passwords.md", "notes.rst"]
    files = [write(api, name, text) for name in [*names, "knowledge/hr/a.md"]]
    files += [write(home, name, text) for name in ("outside/a.md", "code/api2/a.md", "code/API/b.md")]
    files.append(write(api, "HR/b.md", text))
    write(api, "knowledge/index.md", "# Shared\n")
    write(api, "guide.md", "# Zebra migration\n\nSee [pay](hr/pay.md), ![[pay]] and [it](../../outside/a.md).\n")
    for link in (api / "link.md", api / "knowledge/link.md", root / "raw/link.md", root / "wiki/link.md"):
        link.parent.mkdir(exist_ok=True)
        link.symlink_to(home / "outside/a.md")
    (api / "inward.md").symlink_to(api / "hr/pay.md")
    (api / "out").symlink_to(home / "outside")
    private = [{"path": api / name, "category": "private"} for name in ("hr", "knowledge/hr")]
    allow({"path": api, "exclude": ["drafts/"]}, *private)
    detours = ["link.md", "inward.md", "out/a.md", "../../outside/a.md", "src/../hr/pay.md", "%2E%2E/api2/a.md"]
    others = ["../outside/a.md", "~/outside/a.md", "raw/link.md", "wiki/link.md", "pay", f"file://{api}/hr/pay.md"]
    return [*map(str, files), *(f"{api}/{detour}" for detour in detours), *others]


def stored(home):
    return b"".join([*contents(home / ".local/state").values(), *map(_own_bytes, (home / "senses-vault").rglob("*"))])


def _own_bytes(file):
    return file.read_bytes() if file.is_file() and not file.is_symlink() else b""


def test_no_operation_opens_or_yields_a_file_outside_the_ledger(in_api, api, home, forbidden, opened):
    results = [searching.search(in_api, "zebra migration", hops=2)]
    assert [hit.path for hit in results[0].results] == [str(api / "guide.md")]
    results += [catalog.catalog(in_api), scanning.scan(in_api.vault), reading.links(in_api, str(api / "guide.md"))]
    for name in forbidden:
        with pytest.raises(SensesError):
            reading.read(in_api, name)
    outside = [name for name in forbidden if name.startswith("/") and "%" not in name]
    assert [name for name in outside if ledger.explain(in_api.vault, name).allowed] == []
    results += [creating.create(in_api, "Cites", "note", "Names them", sources=outside), lint.lint(in_api)]
    in_home = {path for path in opened if path.startswith((f"{home}/code", f"{home}/outside")) and "/.git/" not in path}
    assert set(filter(os.path.lexists, in_home)) == {
        str(api / name) for name in ("README.md", "guide.md", "knowledge/index.md")
    }
    assert CANARY not in repr(results)
    assert CANARY.encode() not in stored(home)
    assert searching.search(in_api, CANARY).results == []


def test_no_tool_yields_a_file_outside_the_ledger_or_changes_the_ledger(api, home, forbidden):
    before = contents(home / ".config")
    with server(env={"CLAUDE_PROJECT_DIR": str(api)}) as client:
        said = [client.refusal("read", note=name) for name in forbidden]
        said += [client.refusal("append", note=name, body="More.") for name in forbidden]
        said += [client.refusal("sources", action="ingested", paths=[name], skipped="x") for name in forbidden[:-4]]
        said += [client.refusal("append", note=str(home / ".config/senses/ledger.yaml"), body="  - path: /")]
        said += [client.call("search", query="zebra migration"), client.call("catalog")]
        said += [client.call("sources", action=action) for action in ("scan", "map")]
    assert "guide.md" in repr(said)
    assert CANARY not in repr(said)
    assert contents(home / ".config") == before


def test_the_tool_stays_small():
    (tool,) = toolset.chosen("sources")
    assert len(json.dumps(tool.definition().model_dump(exclude_none=True), separators=(",", ":"))) < 800


def test_hooks_say_nothing_from_outside_the_ledger_even_before_the_index_catches_up(api, forbidden):
    note(api, "knowledge/Zebra migration plan.md", "Stripes first.", description="The quagga step comes last")
    senses("install")
    senses("index")

    def heard(session):
        chat = Chat(api, session)
        return chat.prompt("recall: zebra migration") + chat.prompt("what is the Zebra migration plan?") + chat.start()

    assert "quagga" in heard("allowed")
    assert CANARY not in heard("again")
    assert Chat(api / "hr").start() == ""
    assert Chat(api).guard("Read", file_path=api / "hr/pay.md") != "allow"
    for session, text in (("invalid", "folders: ["), ("emptied", "folders:\n")):
        write_ledger(text)
        said = heard(session)
        assert [word for word in ("quagga", "Stripes", "guide.md", CANARY) if word in said] == []
    wait_for_catch_up()
    assert swallowed() == []


@pytest.mark.parametrize("withdrawal", [["remove"], ["add", "--category", "private"]])
def test_withdrawing_a_folder_erases_its_text_and_names(root, home, withdrawal):
    write(home, "client/quagga.md", f"# Plan\n\n{CANARY}\n")
    assert senses_json("ledger", "add", "client", "--from-now")["files"] == 1
    assert len(senses_json("search", CANARY[:5] + " plan")["results"]) == 1
    assert CANARY.encode() in stored(home)
    senses("ledger", *withdrawal, "client")
    assert CANARY.encode() not in stored(home)
    assert b"quagga" not in stored(home)


def test_an_invalid_ledger_serves_nothing_external_and_says_where_it_is_wrong(root, docs):
    file = write(docs, "a.md", "zebra")
    note(root, "wiki/Own.md", "zebra")
    assert len(senses_json("search", "zebra")["results"]) == 2
    write_ledger(f"folders:\n  - path: {docs}\n    exclde: [a.md]\n")
    assert [hit["path"] for hit in senses_json("search", "zebra")["results"]] == ["wiki/Own.md"]
    for command in (["scan"], ["ledger", "list"], ["ledger", "add", docs], ["ledger", "explain", file], ["read", file]):
        assert "ledger.yaml, line 3" in senses(*command, status=1).stderr


@pytest.mark.parametrize("folder", ["senses-vault/raw", "senses-vault/Clippings", "docs"])
def test_a_key_in_a_source_reaches_no_reader_note_index_journal_or_log(root, docs, home, folder):
    file = write(home / folder, "setup.md", f"---\ndescription: Setup {KEY}\n---\n# Setup\n\n鍵は{KEY}です。\n")
    said = [senses(*command).stdout for command in (["read", file], ["search", "setup"], ["scan"], ["catalog"])]
    said.append(senses("ingested", file, "--skipped", f"holds {KEY}", status=1).stderr)
    senses("create", "Setup notes", "--type", "howto", "--description", "How to set up", "--source", file)
    senses("ingested", file)
    assert "redacted" in said[0]
    assert KEY[13:40] not in "".join(said)
    file.unlink()
    assert KEY[13:40].encode() not in stored(home)


def test_an_idle_scan_loads_no_parser(root, docs):
    write(docs, "a.md", "text")
    senses("ingested", write(root, "raw/b.md", "text"), docs / "a.md")
    assert senses_json("scan")["pending"] == []
    done = subprocess.run([sys.executable, "-X", "importtime", "-m", "senses", "scan"], capture_output=True, text=True)
    assert {line.split("|")[-1].strip() for line in done.stderr.splitlines()} & {
        "yaml",
        "pathspec",
    } == set()
