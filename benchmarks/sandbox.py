"""Scratch homes with a wiped environment, and the timing of whole processes in them."""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import venv
from argparse import Namespace
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from benchmarks import vaults
from senses.vault import layout, state

SENSES = str(Path(sys.executable).with_name("senses"))


class Run(NamedTuple):
    wall: float
    cpu: float
    megabytes: float
    output: str


class Timing(NamedTuple):
    seconds: float
    starts: float  # Of a bare Python.
    cpu_starts: float


class Home:
    def __init__(self, folder: Path, vault: Path) -> None:
        self.folder, self.vault = folder, vault
        self.project = folder / "project"
        self.project.mkdir(parents=True)
        (folder / "bin").mkdir()
        for program in ("crontab", "claude"):  # The real crontab ignores HOME, and the real claude spends money.
            (folder / "bin" / program).write_text("#!/bin/sh\nexit 97\n")
            (folder / "bin" / program).chmod(0o755)
        self.environment = {"HOME": str(folder), "PATH": f"{folder}/bin:/usr/bin:/bin", "LANG": "C.UTF-8"}
        self.sessions = 0

    def run(self, *command: str | Path, stdin: str = "") -> Run:
        with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as output:
            given.write(stdin.encode())
            given.seek(0)
            start = time.perf_counter()
            process = subprocess.Popen(
                command, stdin=given, stdout=output, stderr=output, env=self.environment, cwd=self.project
            )
            _, status, usage = os.wait4(process.pid, 0)
            wall = time.perf_counter() - start
            process.returncode = os.waitstatus_to_exitcode(status)
            output.seek(0)
            text = output.read().decode(errors="replace")
        if process.returncode:
            sys.exit(f"{' '.join(map(str, command))} failed:\n{text}")
        megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
        return Run(wall, usage.ru_utime + usage.ru_stime, megabytes, text)

    def senses(self, *arguments: str | Path) -> Run:
        return self.run(SENSES, *arguments)

    def install(self) -> "Home":
        self.run("git", "init", "-q")
        self.run("git", "remote", "add", "origin", f"https://{vaults.PROJECT}.git")
        self.senses("init", self.vault)
        if any(each.is_dir() and each.name not in layout.KEPT_FOLDERS for each in self.vault.iterdir()):
            with (self.folder / ".config/senses/config.yaml").open("a") as settings:
                settings.write("offer: [.]\n")  # Or hooks would have nothing to say of a person's own vault.
        self.senses("install")
        self.senses("index")
        return self

    def attend(self, is_attended: bool = True) -> "Home":
        """Have the hooks take it that a person is waiting."""
        self.environment["CLAUDE_CODE_SESSION_ATTENDED"] = str(int(is_attended))
        return self

    def wait_for_scans(self) -> None:
        """A scan that a hook has left running would slow the next command."""
        for lock in self.folder.glob(f".local/state/senses/*/{state.CATCH_UP_LOCK.name}"):
            with state.Lock(str(lock)):
                pass

    def commit(self, files: Iterable[str]) -> None:
        """Give the project these tracked files."""
        earlier = time.time() - 60  # `git status` reads every file that is as new as its index, which few are in use.
        for name in files:
            (self.project / name).parent.mkdir(parents=True, exist_ok=True)
            (self.project / name).write_text(f"{name}\n")
            os.utime(self.project / name, (earlier, earlier))
        self.run("git", "add", "--all", "--force")
        author = ("-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com")
        self.run("git", *author, "commit", "--quiet", "--allow-empty", "--message", "Add the code")

    def hook(self, event: str, name: str = "", /, **fields: object) -> Run:
        """The installed command for the event, run as the client runs it. `name` picks one of several.

        Each call is a new conversation, unless it is given a `session_id`.
        """
        wiring = json.loads((self.folder / ".claude/skills/memory/hooks/hooks.json").read_text())
        self.sessions += 1
        sent = {"hook_event_name": event, "session_id": f"s{self.sessions}", "cwd": str(self.project), **fields}
        lines = (handler["command"] for group in wiring["hooks"][event] for handler in group["hooks"])
        run = self.run("sh", "-c", next(line for line in lines if f"{name} ||" in line), stdin=json.dumps(sent))
        self.wait_for_scans()
        return run

    def step(self, tool: str, arguments: dict[str, str], response: str, **fields: object) -> Run:
        call = {"tool_name": tool, "tool_input": arguments, "tool_response": response}
        return self.hook("PostToolBatch", tool_calls=[call], **fields)

    def read(self, file: str, **fields: object) -> Run:
        """The step in which the model has read one of the project's files, of 200 lines."""
        return self.step("Read", {"file_path": str(self.project / file)}, "     1\ta line of code\n" * 200, **fields)

    def check_error_log(self) -> None:
        """A hook that fails is quick, so its time would flatter."""
        for log in self.folder.glob(".local/state/senses/error*"):
            if log.read_text():
                sys.exit(f"senses swallowed errors, so the figures above are void:\n{log.read_text()}")


class Bench:
    """What the sections share. Each piece is made on first use."""

    def __init__(self, scratch: Path, options: Namespace) -> None:
        self.scratch, self.options = scratch, options
        self.qmd, self.mneme = shutil.which("qmd"), shutil.which("mneme-hook")
        self.outer_environment = dict(os.environ)

    def home(self, vault: Path) -> Home:
        return Home(Path(tempfile.mkdtemp(prefix="home-", dir=self.scratch)), vault)

    def generated(self, notes: int, name: str = "vault") -> Path:
        folder = self.scratch / f"{name}-{notes}"
        if not folder.exists():
            vaults.generate(folder, notes)
        return folder

    @cached_property
    def vault(self) -> Path:
        """With routes, as a vault in use has."""
        if self.options.vault:
            folder = Path(shutil.copytree(self.options.vault, self.scratch / "copy", symlinks=True))
        else:
            folder = self.generated(self.options.notes)
        vaults.add_routes(folder)
        return folder

    @cached_property
    def installed(self) -> Home:
        home = self.home(self.vault).install().attend()
        home.commit(vaults.PROJECT_FILES)
        return home

    @cached_property
    def bare_python(self) -> Path:
        """In an empty environment: start-up files of installed packages would lengthen the yardstick."""
        venv.create(self.scratch / "bare", symlinks=True)
        return self.scratch / "bare/bin/python"

    def timed(self, bare_start: Callable[[], Run], commands: Mapping[str, Callable[[], Run]]) -> dict[str, Timing]:
        """Medians of runs taken in turns, each just after a bare start, as a shared machine's speed keeps changing."""
        pairs: dict[str, list[tuple[Run, Run]]] = {name: [] for name in commands}
        for _ in range(self.options.runs + 1):
            for name, command in commands.items():
                pairs[name].append((bare_start(), command()))
        timings = {}
        for name, (_warm_up, *taken) in pairs.items():
            figures = ((run.wall, run.wall / bare.wall, run.cpu / bare.cpu) for bare, run in taken)
            timings[name] = Timing(*map(statistics.median, zip(*figures, strict=True)))
        return timings


def table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n## {title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
