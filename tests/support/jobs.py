"""Stand-ins for `claude` and `crontab`, and the steps of a scripted job."""

import json
import os
import shlex
import time
from pathlib import Path

from senses.sources import scanning
from senses.vault import notices
from senses.vault.vault import open_vault
from support import write
from support.claude import call

SUCCESS = {
    "type": "result",
    "subtype": "success",
    "is_error": False,
    "terminal_reason": "completed",
    "permission_denials": [],
    "total_cost_usd": 0.01,
    "result": "NOTHING TO ADD",
}
# For a reply that takes over half of `maintain`'s budget, so that the run starts no further turn.
COSTLY = {"usage": {"output_tokens": 500_000}}


class FakeClaude:
    """A client that prints a given result, for what the real one cannot be made to do quickly."""

    def __init__(self, home):
        self.home, self._starts = home, Path(home, "claude-starts")
        self.reports()

    def runs(self, shell):
        script = f'#!/bin/sh\necho "$*" >>{shlex.quote(str(self._starts))}\n{shell}\n'
        write(self.home, "bin/claude", script).chmod(0o755)

    def reports(self, status=0, before="", **result):
        self.runs(f"{before}\nprintf '%s' {shlex.quote(json.dumps(SUCCESS | result))}\nexit {status}")

    def starts(self):
        return self._starts.read_text().splitlines() if self._starts.exists() else []


class FakeCrontab:
    def __init__(self, home):
        self.file = Path(home, "table")
        file = shlex.quote(str(self.file))
        listing = f"[ -f {file} ] && exec cat {file}; echo 'no crontab for owner' >&2; exit 1"
        write(home, "bin/crontab", f'#!/bin/sh\nif [ "$1" = -l ]; then {listing}; fi\ncat >{file}\n').chmod(0o755)

    def command(self):
        """Our line as cron hands it to the shell: cut at the first bare %, and with the others unescaped."""
        (line,) = [line for line in self.file.read_text().splitlines() if "job due" in line]
        return line.split(maxsplit=5)[5].replace(r"\%", "\0").partition("%")[0].replace("\0", "%")


def tool(name, /, **arguments):
    return call(f"mcp__vault__{name}", **arguments)


def ingesting(source, title="Invoice rounding"):
    """What a good maker does with one source."""
    body = "Tax is rounded once for each invoice."
    return [
        tool("read", note=source),
        tool("create", title=title, type="concept", description=body, body=body, sources=[source]),
        tool("sources", action="ingested", paths=[source]),
    ]


def age(file, minutes=10):
    """Make a file look as if its editor has left it."""
    os.utime(file, (time.time() - minutes * 60,) * 2)


def pending():
    return [each.path for each in scanning.scan(open_vault()).pending]


def told():
    return " ".join(notices.lines(open_vault()))


def only(*names, **settings):
    """A value for the `jobs` setting that switches all the others off."""
    everything = ("maintain", "check", "retrospective", "blindspots", "dream", "lint", "kpi")
    return {name: settings if name in names else {"schedule": "off"} for name in everything}
