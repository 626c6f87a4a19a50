"""The `senses` command: finds the subcommand, loads only that, and turns every failure into one message."""

import gc
import importlib
import io
import os
import sys

import click

from senses import __version__
from senses.errors import SensesError

# Heading in the help -> module -> its commands.
COMMANDS = {
    "Start here": {
        "senses.install.commands": ["init", "doctor"],
        "senses.ops.search_command": ["search"],
        "senses.ops.reading_commands": ["why"],
        "senses.projects.audit_command": ["audit"],
        "senses.ops.commands": ["question", "log", "undo"],
    },
    "Set up": {
        "senses.install.commands": ["install", "uninstall", "pause", "resume"],
        "senses.projects.commands": ["project"],
        "senses.imports.commands": ["import"],
        "senses.sync.commands": ["sync"],
    },
    "Read and write": {
        "senses.ops.reading_commands": ["read", "links", "catalog"],
        "senses.ops.commands": ["create", "append", "edit", "set", "record"],
    },
    "Reorganise": {
        "senses.ops.commands": ["link", "unlink", "move", "split", "merge", "supersede", "archive", "restore", "purge"]
    },
    "Sources": {"senses.sources.commands": ["ledger", "ingested"], "senses.sources.scan_command": ["scan"]},
    "Look after": {
        "senses.jobs.commands": ["cron", "job", "dream"],
        "senses.upkeep.commands": ["lint", "kpi"],
        "senses.ops.commands": ["confirm", "verify"],
    },
    "For programs": {"senses.index.commands": ["index", "watch"], "senses.server.commands": ["mcp"]},
}
_SHORT_HELP_WIDTH = 64
_MODULES = {name: module for group in COMMANDS.values() for module, names in group.items() for name in names}


class _LazyGroup(click.Group):
    """Imports a command's module only when the command is asked for, and groups the help under headings."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            return None
        module = importlib.import_module(_MODULES[cmd_name])
        commands = {each.name: each for each in vars(module).values() if isinstance(each, click.Command)}
        return commands[cmd_name]

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, modules in COMMANDS.items():
            commands = [self.get_command(ctx, name) for names in modules.values() for name in names]
            rows = [(f"{each.name:10}", each.get_short_help_str(_SHORT_HELP_WIDTH)) for each in commands if each]
            with formatter.section(heading):
                formatter.write_dl(rows)


@click.group(
    cls=_LazyGroup,
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"]},
    epilog='Example: senses search "why did we drop Redis"',
)
@click.version_option(__version__, prog_name="senses", message="%(prog)s %(version)s")
@click.option("--json", "as_json", is_flag=True, help="Print the vault's state as JSON.")
@click.pass_context
def senses(ctx: click.Context, as_json: bool) -> None:
    """A lasting memory for Claude Code, made of Markdown notes.

    With no command, shows the state of the vault and the next useful step.
    """
    ctx.meta["json"] = as_json
    if ctx.invoked_subcommand is None:
        from senses.upkeep.commands import show_status

        show_status(as_json)


def main() -> None:
    if sys.getfilesystemencoding() != "utf-8":  # Under a legacy locale, Japanese names could not be opened.
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    # By default, garbage collection during the imports takes a tenth of a search's time.
    gc.set_threshold(100_000)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        senses(prog_name="senses")
    except SystemExit as ending:
        if ending.code or os.environ.get("SENSES_DEBUG"):
            raise
        # Skip the interpreter's shutdown, which is as slow as a small search. click has flushed all that it printed.
        os._exit(0)
    except (SensesError, OSError) as error:
        from senses.notes.secrets import mask

        sys.exit(f"senses: {mask(str(error))}")
    except Exception as error:
        if os.environ.get("SENSES_DEBUG"):
            raise
        sys.exit(f"senses: an unexpected {type(error).__name__}. That is a bug; SENSES_DEBUG=1 shows where.")
