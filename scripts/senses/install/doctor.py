"""The checks of `senses doctor`: the vault, ledger, index, clients, hooks, server, jobs and error log.

Hooks swallow their errors so as not to disturb a conversation, so this is where those errors are shown.
The installed hooks and server are run as Claude Code would run them, without counting as a conversation.
"""

import json
import os
import re
import shlex
import shutil
import sqlite3
import subprocess
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from senses import __version__, launch
from senses.errors import SensesError
from senses.index import database, gate, queries
from senses.install import claude, folder
from senses.install.clients import WIRINGS, Wiring
from senses.language import tr, tr_count, translatable
from senses.notes.text import listed
from senses.notes.times import DAY
from senses.projects import setup, survey
from senses.vault import callers, errorlog, external, files, ledger, notices, places, unseen
from senses.vault.settings import Settings
from senses.vault.vault import Vault, open_vault

_ERROR_DAYS = 7
_ERRORS_SHOWN = 10
_SECONDS = 30  # For each program that is started.
_REINSTALL = translatable("Run `senses install`.")
# The setting of each hook, and an input that it has an answer to. Stop has none without a transcript.
_HOOKS: dict[str, tuple[str, dict[str, Any]]] = {
    "SessionStart": ("session_start_hook", {"source": "startup"}),
    "SubagentStart": ("subagent_start_hook", {}),
    "UserPromptSubmit": ("prompt_hook", {"prompt": "What did we decide?"}),
    "PostToolBatch": ("step_hook", {"tool_calls": [{"tool_name": "Read", "tool_input": {"file_path": "README.md"}}]}),
    "Stop": ("stop_hook", {}),
    "PreToolUse": ("guard_hook", {"tool_name": "mcp__plugin_senses_vault__search", "tool_input": {}}),
}
_ALWAYS_ANSWER = ("SessionStart", "SubagentStart", "PreToolUse")


@dataclass(frozen=True)
class Check:
    name: str
    status: Literal["ok", "warning", "problem"]
    detail: str
    next: str = ""


@dataclass(frozen=True)
class Report:
    healthy: bool  # No check found a problem, though some may warn.
    checks: list[Check]
    briefing: str  # What SessionStart would tell Claude in this folder.


class _Said(NamedTuple):
    output: dict[str, str]  # The hook's `hookSpecificOutput`; empty if it was silent.
    milliseconds: int


def examine(check_jobs: Callable[[Settings], object]) -> Report:
    """`check_jobs` raises if the jobs' settings are invalid."""
    earlier_errors = list(_swallowed())
    contexts: dict[str, str] = {}
    try:
        vault = open_vault()
    except SensesError as error:
        checks = [Check(tr("vault"), "problem", str(error))]
    else:
        # The clients come first, because SessionStart brings the index up to date.
        clients = list(_clients(vault, contexts))
        stored = [_vault(vault), *_unseen(vault), _ledger(), _index(vault), *_not_offered(vault), *_orphans(vault)]
        checks = [*_full_disks(vault), *stored, *clients, *_jobs(vault, check_jobs)]
    healthy = all(check.status != "problem" for check in checks)
    return Report(healthy, checks + earlier_errors, contexts.get("SessionStart", ""))


def _clients(vault: Vault, contexts: dict[str, str]) -> Iterator[Check]:
    """Check each installed client. What each hook would tell Claude is put in `contexts`, by event."""
    has_claude = folder.is_ours(claude.wiring())
    others = [wiring for wiring in WIRINGS if wiring.is_installed()]
    if has_claude or not others:
        yield _claude_code()
        yield _wiring(vault)
    if has_claude:
        silences = list(_silences())
        yield from silences
        for event in _HOOKS:
            yield _hook(vault, event, contexts, silenced=bool(silences))
    for wiring in others:
        yield _other_client(wiring)
    if has_claude or others:
        yield _server()


def _full_disks(vault: Vault) -> Iterator[Check]:
    for place in (vault.root, vault.state):
        if places.is_full(place):
            detail = tr("{cause}. Reading works; writing does not.", cause=places.disk_is_full(place))
            yield Check(tr("disk"), "problem", detail, tr("Make room on it."))


def _vault(vault: Vault) -> Check:
    if not os.access(vault.root, os.W_OK):
        return Check(
            tr("vault"),
            "warning",
            tr("{root} is read-only.", root=vault.root),
            tr("Make it writable, or nothing can be recorded."),
        )
    return Check(tr("vault"), "ok", places.shortened(vault.root))


def _unseen(vault: Vault) -> Iterator[Check]:
    for place in unseen.places(vault):
        yield Check(tr("vault"), "warning", f"{place.path} {place.cause}.", place.remedy)
    for line in vault.exclusions.news():
        yield Check(tr("vault"), "warning", line, tr("To show it, remove that line."))


def _ledger() -> Check:
    current = ledger.load()
    missing = [entry.path for entry in current.folders if not entry.private and not os.path.isdir(entry.path)]
    if current.problem:
        return Check(tr("ledger"), "problem", current.problem)
    for entry in current.folders:
        if lost := ledger.lost_private(current, entry):
            return Check(tr("ledger"), "problem", ledger.LOST_PRIVATE.format(lost))
    if missing:
        step = tr("Restore it, or run `senses ledger remove`.")
        return Check(tr("ledger"), "warning", tr("Missing: {missing}.", missing=", ".join(missing)), step)
    for gone in survey.lost_includes(current):
        detail = tr("Nothing in {folder} matches the `include` {pattern}.", folder=gone.folder, pattern=gone.pattern)
        step = tr("Correct or remove it in {file}.", file=places.shortened(places.ledger_file()))
        if gone.ledger_line:
            step = tr("git has renamed it. Run `{line}`, and remove the old pattern.", line=gone.ledger_line)
        return Check(tr("ledger"), "warning", detail, step)
    return Check(tr("ledger"), "ok", tr("outside folders: {count}", count=len(current.folders)))


def _index(vault: Vault) -> Check:
    if places.is_full(vault.state):
        return Check(tr("index"), "warning", tr("It is kept in memory, which is slower, until the disk has room."))
    if places.is_read_only(vault.state):
        detail = tr(
            "{state} is read-only here, as in a sandbox. Reading works; writing does not.",
            state=places.shortened(vault.state),
        )
        return Check(
            tr("index"), "warning", detail, tr("In a sandbox, write with the MCP tools. Otherwise make it writable.")
        )
    try:
        with database.opened(vault) as db:
            notes = database.check_and_count(db)
            unreadable = len(queries.faulty(vault, db))
            if not database.is_built(db):
                return Check(tr("index"), "warning", tr("It is not built yet."), tr("Run `senses index`."))
    except database.Damaged as error:
        detail = tr("It was damaged ({cause}), and has been thrown away.", cause=error.__cause__)
        return Check(tr("index"), "problem", detail, tr("Run `senses index`."))
    except (sqlite3.Error, SensesError) as error:
        step = tr(
            "Delete {path}, which holds nothing of its own, and run `senses index`.", path=database.location(vault)
        )
        return Check(tr("index"), "problem", tr("It cannot be used: {error}.", error=error.__cause__ or error), step)
    if unreadable:
        return Check(
            tr("index"),
            "warning",
            tr("Notes with a fault: {unreadable} of {notes}.", unreadable=f"{unreadable:,}", notes=f"{notes:,}"),
            tr("Run `senses lint`."),
        )
    return Check(tr("index"), "ok", tr("notes: {notes}", notes=f"{notes:,}"))


def _not_offered(vault: Vault) -> Iterator[Check]:
    try:
        with database.opened(vault) as db:
            count = gate.count_not_offered(vault, db)
    except (sqlite3.Error, SensesError):
        return  # The check of the index says why.
    if count:
        detail = tr(
            "Not offered in a project: {notes} in your own folders. A search finds them.",
            notes=tr_count("{count} note", "{count} notes", count),
        )
        yield Check(
            tr("offer"), "ok", detail, tr("`senses init` lists the folders that the setting `offer` could name.")
        )


def _orphans(vault: Vault) -> Iterator[Check]:
    try:
        with database.opened(vault) as db:
            lost = setup.orphaned(vault, db)
    except (sqlite3.Error, SensesError):
        return  # The check of the index says why.
    if lost:
        detail = tr("Notes belong to {projects}, which no folder here is any longer.", projects=listed(lost))
        step = tr(
            "If one has moved, run this in its new place: senses project link {project}", project=shlex.quote(lost[0])
        )
        yield Check(tr("projects"), "warning", detail, step)


def _jobs(vault: Vault, check: Callable[[Settings], object]) -> list[Check]:
    try:
        check(vault.settings)
    except SensesError as error:
        return [Check(tr("jobs"), "problem", str(error))]
    return [Check(tr("jobs"), "warning", line) for line in notices.lines(vault)]


def _claude_code() -> Check:
    program = shutil.which("claude")
    if program is None:
        step = tr("Install it (https://claude.com/claude-code). The hooks are ready for it.")
        return Check("Claude Code", "warning", tr("There is no `claude` on PATH."), step)
    try:
        command = [program, "--version"]
        said = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_SECONDS).stdout
    except (OSError, subprocess.TimeoutExpired):
        said = b""
    version = re.search(r"\d+\.\d+\.\d+", said.decode(errors="replace"))
    if version is None:
        return Check(
            "Claude Code",
            "warning",
            tr("{program} does not tell its version.", program=program),
            tr("Install Claude Code again."),
        )
    if tuple(map(int, version[0].split("."))) < claude.OLDEST_VERSION:
        oldest = ".".join(map(str, claude.OLDEST_VERSION))
        detail = tr(
            "{version} is too old: senses needs {oldest} for all its hooks and jobs to work.",
            version=version[0],
            oldest=oldest,
        )
        return Check("Claude Code", "warning", detail, tr("Run `claude update`."))
    settings = files.read_json(os.path.join(places.claude_dir(), "settings.json"))
    if settings.get("disableAllHooks") is True:
        return Check("Claude Code", "warning", tr("Its settings.json sets disableAllHooks."), tr("Remove that line."))
    return Check("Claude Code", "ok", version[0])


def _wiring(vault: Vault) -> Check:
    place = claude.wiring()
    try:
        folder.check_free(place)
    except SensesError as error:
        return Check(tr("wiring"), "problem", str(error))
    if not folder.is_ours(place):
        return Check(tr("wiring"), "problem", tr("senses is not installed in {place}.", place=place), tr(_REINSTALL))
    if callers.is_plugin_disabled():
        detail = tr("The plugin is disabled, so no hook or tool of senses is loaded.")
        return Check(tr("wiring"), "problem", detail, tr("Run `claude plugin enable senses`, or uninstall the plugin."))
    if differing := claude.outdated(vault.root):
        detail = tr("Edited, or made for another vault or another copy of senses: {files}.", files=", ".join(differing))
        return Check(
            tr("wiring"), "problem", detail, tr("Run `senses init`.") if claude.plugin_wirings() else tr(_REINSTALL)
        )
    return Check(tr("wiring"), "ok", places.shortened(str(place)))


def _silences() -> Iterator[Check]:
    """A check for each reason why the hooks would say nothing here."""
    if scopes := callers.paused():
        yield Check(
            tr("hooks"), "warning", tr("Paused: {scopes}.", scopes=", ".join(scopes)), tr("Run `senses resume`.")
        )
    if os.environ.get("SENSES_DISABLE", "0") not in ("", "0"):
        yield Check(tr("hooks"), "warning", tr("SENSES_DISABLE silences them all."), tr("Unset it."))
    if external.is_private("."):
        yield Check(tr("hooks"), "ok", tr("silent in this folder, which the ledger marks private"))


def _hook(vault: Vault, event: str, contexts: dict[str, str], silenced: bool) -> Check:
    setting, sent = _HOOKS[event]
    if not getattr(vault.settings, setting):
        return Check(event, "ok", tr("switched off by the setting {setting}", setting=setting))
    if places.is_read_only(vault.state):
        step = tr("Make room on the disk.") if places.is_full(vault.state) else tr("Run this outside the sandbox.")
        return Check(event, "warning", tr("Not tried, as a hook must save its state."), step)
    try:
        said = _run_hook(event, sent)
    except SensesError as error:
        step = tr("If that names no other cause, run `senses install`.")
        return Check(event, "problem", str(error).rstrip(".") + ".", step)
    if event in _ALWAYS_ANSWER and not said.output and not silenced:
        return Check(event, "problem", tr("It said nothing, so its Python may be gone."), tr(_REINSTALL))
    contexts[event] = said.output.get("additionalContext", "")
    return Check(event, "ok", f"{said.milliseconds} ms")


def _other_client(wiring: Wiring) -> Check:
    try:
        if wiring.is_current():
            return Check(wiring.title, "ok", places.shortened(str(wiring.settings_files()[0])))
    except SensesError as error:
        return Check(wiring.title, "problem", str(error))
    remedy = tr("Run `senses install --client {client}`.", client=wiring.name)
    return Check(wiring.title, "problem", tr("Its entries or skill are out of date."), remedy)


def _server() -> Check:
    try:
        tools = server_tools([*launch.command(), "mcp"])
    except SensesError as error:
        return Check(tr("server"), "problem", str(error), tr("Run `senses mcp` to see more."))
    return Check(tr("server"), "ok", tr("tools: {count}", count=len(tools)))


def _swallowed() -> Iterator[Check]:
    """Each distinct error of the last days, the latest first."""
    entries = errorlog.since(time.time() - _ERROR_DAYS * DAY)
    counts = Counter((entry["where"], entry["message"]) for entry in reversed(entries))
    latest = {(entry["where"], entry["message"]): entry["at"] for entry in entries}
    shown = list(counts)[:_ERRORS_SHOWN]
    for key in shown:
        when = time.strftime("%Y-%m-%d %H:%M", time.localtime(latest[key]))
        if counts[key] > 1:
            when += tr(", {count} times", count=counts[key])
        step = ""
        if key == shown[-1]:
            step = tr("Once the cause is gone, delete {path}.", path=places.shortened(errorlog.file()))
        where, message = key
        yield Check(tr("swallowed"), "warning", f"{where} ({when}): {message}", step)


def _run_hook(event: str, sent: dict[str, Any]) -> _Said:
    """Run the installed hook for `event` with the input `sent`. Raises any error that the hook swallowed."""
    try:
        hooks = json.loads((claude.wiring() / "hooks" / "hooks.json").read_bytes())["hooks"]
        command = hooks[event][0]["hooks"][0]["command"]
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise SensesError(tr("It is missing from hooks.json.")) from error
    sent = {"session_id": "rehearsal", "cwd": os.getcwd(), "hook_event_name": event, "senses_rehearsal": True, **sent}
    environment = {**os.environ, "CLAUDE_PROJECT_DIR": os.getcwd(), "SENSES_ATTENDED": "1", "SENSES_DISABLE": "0"}
    start = time.time()
    try:
        done = subprocess.run(
            command,
            shell=True,
            input=json.dumps(sent).encode(),
            capture_output=True,
            env=environment,
            timeout=_SECONDS,
        )
        output = json.loads(done.stdout or b"{}").get("hookSpecificOutput", {})
    except (subprocess.TimeoutExpired, ValueError) as error:
        raise SensesError(tr("It gave no usable answer.")) from error
    swallowed = [entry["message"] for entry in errorlog.since(start) if entry["where"].endswith("hook")]
    if swallowed:
        raise SensesError(swallowed[0])
    if done.stderr:
        raise SensesError(_last_line(done.stderr))
    return _Said(output, round((time.time() - start) * 1000))


def server_tools(command: list[str]) -> list[str]:
    """Start the server, and ask it for its tools."""
    with tempfile.TemporaryFile() as complaints:
        try:
            server = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=complaints)
        except OSError as error:
            raise SensesError(tr("It does not start: {error}.", error=error)) from error
        timer = threading.Timer(_SECONDS, server.kill)
        timer.start()
        try:
            with server:
                client = {"name": "senses-doctor", "version": __version__}
                _request(server, 1, "initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
                _send(server, {"method": "notifications/initialized"})
                return [tool["name"] for tool in _request(server, 2, "tools/list")["tools"]]
        except (OSError, ValueError, LookupError) as error:
            complaints.seek(0)
            raise SensesError(_last_line(complaints.read()) or tr("It did not answer.")) from error
        finally:
            timer.cancel()


def _request(server: "subprocess.Popen[bytes]", number: int, method: str, **params: Any) -> Any:
    assert server.stdout
    _send(server, {"id": number, "method": method, "params": params})
    while True:
        reply = json.loads(server.stdout.readline())
        if reply.get("id") == number:
            return reply["result"]


def _send(server: "subprocess.Popen[bytes]", message: dict[str, Any]) -> None:
    assert server.stdin
    server.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
    server.stdin.flush()


def _last_line(output: bytes) -> str:
    return output.decode(errors="replace").strip().rpartition("\n")[2]
