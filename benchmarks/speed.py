"""Speed, through the installed hook commands, the `senses` command and a running MCP server."""

import itertools
import json
import os
import shutil
import statistics
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

from benchmarks import steps, vaults
from benchmarks.sandbox import SENSES, Bench, Home, Run, Timing, table

_LONG_NOTE_BYTES = 200_000
_RUNS_FOR_A_COLD_INDEX = 7  # It takes so long that it is made once for this many runs of a hook.
_INDEXED = ("seconds", "CPU seconds", "peak MB", "MB on disk")
_OPENING = "SessionStart"
# In bare starts, on 10,000 notes.
_TARGETS = {
    "a step with nothing to say": 3.5,
    "a step with a note": 4,
    "a shell line that only reads, both hooks": 4,
    "a shell line that may write, both hooks": 4,
    "a shell line that fails, both hooks": 4,
    "a held shell line": 4,
    "before an edit that breaks no rule": 5,
    "before an edit that is held": 5,
    "after a step that read a file": 4,
    "after a shell line that only reads": 4,
    "after a test run that wrote nothing": 4,
    "a prompt that names no note": 4,
    "a prompt that names a note (English)": 4,
    "a prompt that names a note (Japanese)": 4,
    "a prompt that names a note with `covers`": 4.5,
    "a prompt that names a covered file": 4.5,
    _OPENING: 7,
    "`senses search`, a question": 10,
    "`senses search`, eight words of a note": 10,
}
_STAT_WALK = """import os, sys
waiting = [sys.argv[1]]
while waiting:
    for entry in os.scandir(waiting.pop()):
        waiting.append(entry.path) if entry.is_dir() else entry.stat()
"""


def everyday(bench: Bench) -> None:
    home = bench.installed
    commands = steps.commands(home) | steps.edits(home) | _hooks(home) | _searches(home)
    if bench.qmd:
        _qmd(bench, home, "collection", "add", str(home.vault), "--name", "vault")
        commands["`qmd search`"] = partial(_qmd, bench, home, "search", "hydraulic seals")
    if bench.mneme:
        commands |= steps.with_mneme(home, bench.mneme)
    _in_bare_starts(bench, home, f"Speed on {_size(home)} with routes", commands, _TARGETS)


def indexing(bench: Bench) -> None:
    rows, shares = [], []
    for _ in range(max(bench.options.runs // _RUNS_FOR_A_COLD_INDEX, 1)):
        home = bench.home(bench.vault)
        home.environment["SENSES_VAULT"] = str(bench.vault)
        ours = home.senses("index")
        rows.append(_indexed("`senses index`", ours, home))
        if bench.qmd:
            theirs = _qmd(bench, home, "collection", "add", str(home.vault))
            rows.append(_indexed("`qmd collection add`", theirs, home, ".cache"))
            shares.append(ours.wall / theirs.wall)
        shutil.rmtree(home.folder)
    title = f"Cold index of {_size(home)}" + ("" if bench.qmd else " (qmd is not on PATH)")
    table(title, ("command", *_INDEXED), rows)
    if shares:
        print(f"\nA cold index takes {statistics.median(shares):.2f} of qmd's time (target: 0.5).")


def scale(bench: Bench) -> None:
    vault = bench.generated(10 * bench.options.notes)
    vaults.add_routes(vault)
    home = bench.home(vault)
    home.environment["SENSES_VAULT"] = str(vault)
    size = _size(home)
    table(f"Cold index of {size}", ("command", *_INDEXED), [_indexed("`senses index`", home.senses("index"), home)])
    home.install().attend().commit(vaults.PROJECT_FILES)
    smaller = f"{_OPENING} on {_size(bench.installed)}"
    commands = steps.commands(home) | _hooks(home) | {smaller: _hooks(bench.installed)[_OPENING]} | _searches(home)
    timings = _in_bare_starts(bench, home, f"Speed on {size} with routes", commands)
    growth = timings[_OPENING].starts / timings[smaller].starts
    print(f"\nAt ten times the notes, {_OPENING} takes {growth:.2f} times as long (target: 1.3).")


def writes(bench: Bench) -> None:
    """A small vault's generated pages are rewritten within the call, so a middling one is the fairer comparison."""
    sizes = (bench.options.notes // 100, bench.options.notes // 10)
    homes = [*(bench.home(bench.generated(size, "writes")).install() for size in sizes), bench.installed]
    times: dict[str, list[list[float]]] = {"append": [[], [], []], "create": [[], [], []]}
    header = ("tool", *(f"ms, {_size(home)}" for home in homes), "largest / smallest", "largest / middle")
    with ExitStack() as stack:
        servers = [stack.enter_context(_server(home)) for home in homes]
        for turn in range(bench.options.runs + 1):
            fresh = {"title": f"Tide table {turn}", "type": "concept", "description": f"High water on day {turn}"}
            for tool, arguments in (("append", {"note": next(iter(vaults.PLANTED))}), ("create", fresh)):
                for side, call in enumerate(servers):
                    times[tool][side].append(call(tool, {**arguments, "body": f"Entry number {turn}."}))
    medians = {tool: [statistics.median(side[1:]) for side in sides] for tool, sides in times.items()}
    rows = ((tool, *map(_ms, ms), *(f"{ms[-1] / less:.1f}" for less in ms[:-1])) for tool, ms in medians.items())
    table("Writes through a running MCP server", header, rows)
    _long_history(bench)


def _long_history(bench: Bench) -> None:
    appends = max(bench.options.notes // 10, 1)
    home = bench.home(bench.generated(100, "history"))
    long_note = home.vault / "wiki/Logbook.md"
    long_note.parent.mkdir(exist_ok=True)
    words = itertools.cycle(vaults.words_from(home.vault, 2000))
    text = "# Logbook\n\n"
    while len(text.encode()) < _LONG_NOTE_BYTES:
        text += f"- {len(text)}: {' '.join(itertools.islice(words, 11))}\n"
    long_note.write_text(text, encoding="utf-8")
    with _server(home.install()) as call:
        times = [call("append", {"note": "wiki/Logbook.md", "body": f"- Entry {turn}."}) for turn in range(appends)]
    stored = sum(file.stat().st_size for file in home.folder.glob(".local/state/senses/*/journal.db*"))
    row = (f"{stored / 1e6:.2f}", "under 2", _ms(statistics.median(times)))
    title = f"The journal after {appends:,} one-line appends to a {_LONG_NOTE_BYTES // 1000} kB note"
    table(title, ("MB", "target", "ms for each append"), [row])


def sources(bench: Bench) -> None:
    outside = bench.generated(bench.options.notes, "outside")
    home = bench.home(bench.generated(100, "beside")).install().attend()
    home.senses("ledger", "add", outside)
    pending = [item["path"] for item in json.loads(home.senses("scan", "--json").output)["pending"]]
    for start in range(0, len(pending), 1000):
        home.senses("ingested", *pending[start : start + 1000])
    home.senses("index")
    commands = {
        "`senses scan`, nothing changed": partial(home.senses, "scan"),
        "`senses scan --help` (the command's start)": partial(home.senses, "scan", "--help"),
        "a bare stat walk": partial(home.run, bench.bare_python, "-I", "-c", _STAT_WALK, outside),
    }
    title = f"Speed with {bench.options.notes:,} external files in the ledger"
    bare, scan, start, walk, *_ = _in_bare_starts(
        bench, home, title, commands | _hooks(home) | _searches(home)
    ).values()
    print(f"\nThe scan takes {scan.starts / (start.starts + walk.starts - bare.starts):.2f} times a start plus a walk.")


def _hooks(home: Home) -> dict[str, Callable[[], Run]]:
    (path, (_, english)), (_, (_, japanese)) = vaults.PLANTED.items()
    prompt = partial(home.hook, "UserPromptSubmit")
    if path not in prompt(prompt=english).output:
        home.check_error_log()
        sys.exit(f"The prompt hook did not point to {path}, so its time would mean nothing.")
    words = vaults.words_from(home.vault, 2000)
    commonest = " ".join(word for word, _ in Counter(words).most_common(16))
    transcript = home.folder / "transcript.jsonl"
    transcript.write_text(json.dumps({"type": "assistant", "message": {"content": [{"type": "text", "text": "Hi"}]}}))

    def unattended() -> Run:
        run = home.attend(False).hook("SessionStart", source="startup")
        home.attend()
        return run

    return {
        "a prompt that names no note": partial(prompt, prompt="looks good, now fix the other test and commit"),
        "a prompt that names a note (English)": partial(prompt, prompt=english),
        "a prompt that names a note (Japanese)": partial(prompt, prompt=japanese),
        "a prompt of the vault's commonest words": partial(prompt, prompt=commonest),
        "a prompt of 2,000 words": partial(prompt, prompt=" ".join([*words, english])),
        "Stop, quiet turn": partial(home.hook, "Stop", transcript_path=str(transcript), stop_hook_active=False),
        f"{_OPENING}, unattended": unattended,
        _OPENING: partial(home.hook, "SessionStart", source="startup"),
    }


def _searches(home: Home) -> dict[str, Callable[[], Run]]:
    question = next(iter(vaults.PLANTED.values()))[1]
    ordinary = " ".join(vaults.words_from(home.vault, 8))
    return {
        "`senses search`, a question": partial(home.senses, "search", question),
        "`senses search`, eight words of a note": partial(home.senses, "search", ordinary),
    }


def _in_bare_starts(
    bench: Bench,
    home: Home,
    title: str,
    commands: dict[str, Callable[[], Run]],
    targets: dict[str, float] | None = None,
) -> dict[str, Timing]:
    bare_start = partial(home.run, bench.bare_python, "-I", "-c", "pass")
    runs = bench.timed(bare_start, {"`python -I -c pass`": bare_start, **commands})
    rows = []
    for name, run in runs.items():
        target = (targets or {}).get(name)
        verdict = f"{target}, missed" if target and round(run.starts, 1) > target else target or ""
        rows.append((name, _ms(run.seconds), f"{run.starts:.1f}", f"{run.cpu_starts:.1f}", verdict))
    table(title, ("command", "ms", "bare starts", "by CPU time", "target"), rows)
    home.check_error_log()
    return runs


def _qmd(bench: Bench, home: Home, *arguments: str) -> Run:
    node = os.path.dirname(shutil.which("node", path=bench.outer_environment.get("PATH")) or "")
    return home.run("env", f"PATH={node}:{home.environment['PATH']}", str(bench.qmd), *arguments)


def _indexed(name: str, run: Run, home: Home, folder: str = ".local/state") -> tuple[str, ...]:
    stored = sum(file.stat().st_size for file in (home.folder / folder).rglob("*") if file.is_file())
    return name, f"{run.wall:.1f}", f"{run.cpu:.1f}", f"{run.megabytes:.0f}", f"{stored / 2**20:.0f}"


@contextmanager
def _server(home: Home) -> Iterator[Callable[[str, dict[str, str]], float]]:
    """A function that calls a tool and returns the seconds it took."""
    pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen([SENSES, "mcp"], env=home.environment, cwd=home.project, **pipes) as server:

        def send(method: str, **message: Any) -> None:
            print(json.dumps({"jsonrpc": "2.0", "method": method, **message}), file=server.stdin, flush=True)

        def ask(method: str, params: dict[str, Any]) -> float:
            start = time.perf_counter()
            send(method, id=time.monotonic_ns(), params=params)
            reply = next(reply for reply in map(json.loads, server.stdout or ()) if "id" in reply)
            if "error" in reply or reply["result"].get("isError"):
                sys.exit(f"The server refused {params}: {reply}")
            return time.perf_counter() - start

        client = {"name": "benchmark", "version": "1"}
        ask("initialize", {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client})
        send("notifications/initialized")
        yield lambda tool, arguments: ask("tools/call", {"name": tool, "arguments": arguments})


def _size(home: Home) -> str:
    return f"{sum(1 for _ in home.vault.rglob('*.md')):,} notes"


def _ms(seconds: float) -> str:
    return f"{seconds * 1000:.0f}"
