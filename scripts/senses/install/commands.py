"""`senses init`, `install`, `uninstall`, `doctor`, `pause` and `resume`."""

import click

from senses.cli.command import argument, command, progress_bar
from senses.install import adopting, installing, plugin
from senses.install.clients import CLIENTS, WIRINGS
from senses.install.doctor import Report, examine
from senses.install.installing import Installed, Paused, Uninstalled
from senses.jobs import definitions
from senses.notes.text import counted, listed
from senses.vault import places


def _describe_vault(result: adopting.Initialised) -> str:
    if not result.adopted:
        opening = f"Created a vault at {result.vault}."
    else:
        opening = f"Using the vault at {result.vault}, with {counted(result.notes, 'note')}. None of them was changed."
    paragraphs = [
        f"{opening}\nClaude can read every note in it. To hide some (a diary, say), list them under `exclude` in\n"
        f"{result.settings}. Your own folders stay read-only until you list them under `writable`."
    ]
    if result.not_offered:
        paragraphs.append(
            f"In a project, Claude is not told of your own notes ({result.not_offered:,}) unless it searches.\n"
            "To have a folder or a note brought up unasked, list it under `offer` in that file."
        )
    if result.proposed_offer:
        paragraphs.append(f"Keep only those of these that belong at work:\n\n{result.proposed_offer}")
    if result.set_aside:
        heading = "A search finds these last, and they are never brought up unasked:"
        paragraphs.append("\n  ".join([heading, *result.set_aside]))
    if result.proposed:
        heading = (
            "To have Claude keep this wiki in its own way, put these lines in that file, in place of any\n"
            "with the same key. Leave out what you do not want: nothing has been set."
        )
        paragraphs += [heading, "\n".join(result.proposed)]
    return "\n\n".join(paragraphs)


@command("senses init ~/Notes", _describe_vault)
@argument("folder", metavar="[DIR]", required=False)
def init(folder: str | None) -> adopting.Initialised:
    """Create a vault, or adopt one as it is, and remember it."""
    with progress_bar("Indexing") as progress:
        return installing.init(folder, progress=progress)


_CLIENTS = click.Choice(list(CLIENTS))
_INSTALLED = {
    "claude": (
        "Installed for Claude Code in {path}; it takes effect in the next conversation.\n"
        "Claude may use the vault's tools and read its notes without asking you. A change to your instructions asks."
    ),
    "codex": (
        "Installed for Codex: the server in {path}, and the hooks and the skill beside it.\n"
        "Start `codex` and trust the new hooks: until then it skips them in silence."
    ),
    "cursor": "Installed for Cursor: the server in {path}, and the hooks and the skill beside it. Restart Cursor.",
    "gemini": "Installed for Gemini CLI: the server and the hooks in {path}, and the skill beside it. Restart it.",
}
_COLOURS = {"ok": "green", "warning": "yellow", "problem": "red"}


@command(
    "senses install --client cursor",
    lambda done: _INSTALLED[done.client].format(path=places.shortened(done.path)),
)
@click.option("--client", type=_CLIENTS, default="claude", show_default=True, help="The program to wire senses into.")
def install(client: str) -> Installed:
    """Wire senses into Claude Code, Codex, Cursor or Gemini CLI."""
    return installing.install(client)


def _describe_removal(result: Uninstalled) -> str:
    lines = []
    edited = {str(file) for wiring in WIRINGS for file in wiring.settings_files()}
    for path in result.removed:
        if path in edited:
            lines.append(f"Removed our entry in {places.shortened(path)}")
        else:
            lines.append(f"Removed {places.shortened(path)}")
    if not lines:
        lines.append("Nothing was installed.")
    if plugin.data_folders() and not plugin.wirings():
        lines.append("The plugin is now idle. To remove it too, run `claude plugin uninstall senses`.")
    lines.append("The vault and its history are untouched.")
    if result.settings_kept:
        lines.append("Your settings and the senses command stay too; `senses uninstall --all` removes them.")
    return "\n".join(lines)


@command("senses uninstall", _describe_removal)
@click.option("--client", type=_CLIENTS, help="Only this client's wiring.")
@click.option("--all", "everything", is_flag=True, help="Also the settings, the ledger and the program itself.")
def uninstall(client: str | None, everything: bool) -> Uninstalled:
    """Remove the wiring, the schedule and the index. The vault stays."""
    if client and everything:
        raise click.UsageError("Give --client or --all, not both.")
    return installing.uninstall(client, everything=everything)


def _describe_report(report: Report) -> str:
    lines = []
    for check in report.checks:
        status = click.style(f"{check.status:8}", fg=_COLOURS[check.status])
        lines.append(f"{status} {check.name:17} {check.detail} {check.next}".rstrip())
    if report.briefing and click.get_current_context().params["show"]:
        lines += ["", "What Claude will be told when a conversation starts here:", ""]
        lines += [f"  {line}".rstrip() for line in report.briefing.splitlines()]
    problems = [check for check in report.checks if check.status == "problem"]
    if problems:
        lines += ["", f"{counted(len(problems), 'problem')} to mend."]
    return "\n".join(lines)


@command("senses doctor --show", _describe_report, failed=lambda report: not report.healthy)
@click.option("--show", is_flag=True, help="Also print what Claude will be told in this folder.")
def doctor(show: bool) -> Report:
    """Run each hook and the server, and show the errors that they swallowed."""
    return examine(definitions.load)


@command(
    "senses pause --project",
    lambda done: f"Hooks paused: {done.scopes[0]}. `senses resume` ends it.",
    name="pause",
)
@click.option("--project", is_flag=True, help="Only in this project; outside git, in this folder.")
def pause_hooks(project: bool) -> Paused:
    """Silence the hooks. The skill, the tools and the jobs go on working."""
    return installing.pause_hooks(project=project)


@command(
    "senses resume",
    lambda done: f"Hooks resumed: {listed(done.scopes)}." if done.scopes else "Nothing was paused.",
)
def resume() -> Paused:
    """End every pause."""
    return installing.resume()
