"""Starting one confined `claude -p`, and making sure that it ends."""

import json
import os
import shlex
import signal
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import IO

from senses import launch
from senses.jobs import login, replies
from senses.jobs.definitions import Job
from senses.jobs.replies import SERVER, Reply
from senses.language import tr
from senses.notes.secrets import mask
from senses.ops import confinement
from senses.vault import files, places, state
from senses.vault.vault import Vault

_ENVIRONMENT = {
    "SENSES_DISABLE": "1",
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
    "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",
}
_OF_A_CONVERSATION = ("CLAUDECODE", "CLAUDE_CODE_SESSION_ID", "CLAUDE_PROJECT_DIR")
_API_RETRIES = "3"  # The client's own number takes minutes, and the scheduler tries again anyway.


@dataclass(frozen=True)
class Invocation:
    command: list[str]
    server: list[str]  # What mcp.json has the client start.
    system: str  # The text of job.md.
    prompt: str  # Goes on stdin.


def invocation(vault: Vault, job: Job, run_id: str, system: str, prompt: str, project: str | None) -> Invocation:
    # With --verbose the output also shows whether the server started, and what each tool gave back.
    command = shlex.split(
        f"claude -p --model {shlex.quote(job.model)} {shlex.join(login.WITHOUT_SETTINGS)} --tools ''"
        f" --strict-mcp-config --mcp-config mcp.json --allowedTools mcp__{SERVER} --permission-mode dontAsk"
        f" --system-prompt-file job.md --max-turns {job.turns} --max-budget-usd {job.budget_usd:g}"
        " --no-session-persistence --output-format json --verbose"
    )
    server = [
        "/usr/bin/env",
        f"SENSES_VAULT={vault.root}",
        f"CLAUDE_PROJECT_DIR={vault.root}",  # The one folder that is never a project.
        f"SENSES_RUN={run_id}",
        f"SENSES_ACTOR=claude-code/{job.model}",
        *([] if project is None else [f"{confinement.VARIABLE}={project}"]),
        *launch.command(),
        "mcp",
        "--tools",
        ",".join(job.tools),
    ]
    return Invocation(command=command, server=server, system=mask(system), prompt=mask(prompt))


def ask(vault: Vault, job: Job, call: Invocation) -> Reply:
    """Run the client to its end, or to the job's time limit."""
    folder = places.private_dir(state.path(state.JOB_FOLDER, vault))
    server = {"command": call.server[0], "args": call.server[1:]}
    files.replace(os.path.join(folder, "mcp.json"), json.dumps({"mcpServers": {SERVER: server}}).encode())
    files.replace(os.path.join(folder, "job.md"), call.system.encode())
    inherited = {name: value for name, value in os.environ.items() if name not in _OF_A_CONVERSATION}
    environment = {"CLAUDE_CODE_MAX_RETRIES": _API_RETRIES, **inherited, **login.variables(), **_ENVIRONMENT}
    # Temporary files rather than pipes: a process that outlived the client would hold a pipe open.
    with tempfile.TemporaryFile() as stdin, tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
        stdin.write(call.prompt.encode(errors="replace"))
        stdin.seek(0)
        try:
            with _process_group(call.command, folder, environment, (stdin, stdout, stderr)) as process:
                status = process.wait(job.minutes * 60)
        except subprocess.TimeoutExpired:
            return Reply(
                job.budget_usd, tr("It was stopped at its time limit of {minutes} minutes.", minutes=f"{job.minutes:g}")
            )
        except OSError as error:
            advice = tr("Install Claude Code; if it has moved, run `senses cron install` again.")
            return Reply(0.0, tr("`claude` could not be started: {cause}.", cause=error.strerror) + f" {advice}")
        return replies.parse(job, status, _text(stdout), _text(stderr))


@contextmanager
def _process_group(
    command: list[str], folder: str, environment: Mapping[str, str], streams: tuple[IO[bytes], IO[bytes], IO[bytes]]
) -> Iterator[subprocess.Popen[bytes]]:
    """A process that ends with all its children when the block does, or when we are killed."""
    stdin, stdout, stderr = streams
    process = subprocess.Popen(
        command, cwd=folder, env=environment, stdin=stdin, stdout=stdout, stderr=stderr, start_new_session=True
    )
    try:
        # The watchdog waits for its stdin to close, which happens however we end, even by SIGKILL, and kills the group.
        watchdog = ["/bin/sh", "-c", f"read -r _; kill -s KILL -- -{process.pid} 2>/dev/null"]
        with subprocess.Popen(watchdog, stdin=subprocess.PIPE, start_new_session=True):
            yield process
    finally:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def _text(stream: IO[bytes]) -> str:
    stream.seek(0)
    return stream.read().decode(errors="replace")
