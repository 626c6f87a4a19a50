"""`senses init`, `install`, `uninstall`, `doctor`, `pause` and `resume`."""

import re

import click

from senses.cli.command import aligned, argument, command, progress_bar, speak
from senses.install import adopting, claude, installing
from senses.install.clients import CLIENTS, WIRINGS
from senses.install.doctor import Report, examine
from senses.install.installing import Installed, Paused, Uninstalled
from senses.jobs import definitions
from senses.language import NAMES, of_locale, retold, speaking, tr, tr_count, translatable
from senses.notes.text import listed
from senses.vault import own_language, places


def _describe_vault(result: adopting.Initialised) -> str:
    if not result.adopted:
        opening = tr("Created a vault at {vault}.", vault=result.vault)
    else:
        opening = tr(
            "Using the vault at {vault}, with {notes}. None of them was changed.",
            vault=result.vault,
            notes=tr_count("{count} note", "{count} notes", result.notes),
        )
        if added := dict.fromkeys(re.sub("/.*", "/", path) for path in result.added):
            opening += "\n" + tr("Added: {names}", names=", ".join(added))
    paragraphs = [
        tr(
            "{opening}\n"
            "Claude can read every note in it. To hide some (a diary, say), list them under `exclude` in\n"
            "{settings}. Your own folders stay read-only until you list them under `writable`.",
            opening=opening,
            settings=result.settings,
        )
    ]
    if result.not_offered:
        paragraphs.append(
            tr(
                "In a project, Claude is not told of your own notes ({count}) unless it searches.\n"
                "To have a folder or a note brought up unasked, list it under `offer` in that file.",
                count=f"{result.not_offered:,}",
            )
        )
    if result.proposed_offer:
        paragraphs.append(tr("Keep only those of these that belong at work:\n\n{line}", line=result.proposed_offer))
    if result.set_aside:
        heading = tr("A search finds these last, and they are never brought up unasked:")
        paragraphs.append("\n  ".join([heading, *result.set_aside]))
    if result.proposed:
        heading = tr(
            "To have Claude keep this wiki in its own way, put these lines in that file, in place of any\n"
            "with the same key. Leave out what you do not want: nothing has been set."
        )
        paragraphs += [heading, "\n".join(result.proposed)]
    if of_locale() != result.language and not own_language.stored(result.vault):
        with speaking(of_locale()):
            paragraphs.append(
                tr("To have this vault kept in your language, run `senses init --language {code}`.", code=of_locale())
            )
    return "\n\n".join(paragraphs)


@command("senses init ~/Notes", _describe_vault)
@argument("folder", metavar="[DIR]", required=False)
@click.option(
    "--language",
    type=click.Choice(list(NAMES), case_sensitive=False),
    help="What senses writes in, on every device. A new vault takes the locale's.",
)
def init(folder: str | None, language: str | None) -> adopting.Initialised:
    """Create a vault, or adopt one as it is, and remember it."""
    speak(language or (own_language.by_default(places.absolute(folder)) if folder else ""))
    with progress_bar(tr("Indexing")) as progress:
        return installing.init(folder, language=language or "", progress=progress)


_CLIENTS = click.Choice(list(CLIENTS))
_INSTALLED = {
    "claude": (
        translatable(
            "Installed for Claude Code in {path}; it takes effect in the next conversation.\n"
            "Claude may use the vault's tools and read its notes without asking you. "
            "A change to your instructions asks."
        )
    ),
    "codex": (
        translatable(
            "Installed for Codex: the server in {path}, and the hooks and the skill beside it.\n"
            "Start `codex` and trust the new hooks: until then it skips them in silence."
        )
    ),
    "cursor": translatable(
        "Installed for Cursor: the server in {path}, and the hooks and the skill beside it. Restart Cursor."
    ),
    "gemini": translatable(
        "Installed for Gemini CLI: the server and the hooks in {path}, and the skill beside it. Restart it."
    ),
}
_COLOURS = {translatable("ok"): "green", translatable("warning"): "yellow", translatable("problem"): "red"}


@command(
    "senses install --client cursor",
    lambda done: tr(_INSTALLED[done.client], path=places.shortened(done.path)),
)
@click.option("--client", type=_CLIENTS, default="claude", show_default=True, help="The program to wire senses into.")
def install(client: str) -> Installed:
    """Wire senses into Claude Code, Codex, Cursor or Gemini CLI."""
    speak()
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
    if claude.plugin_data_folders() and not claude.plugin_wirings():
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
    rows = [[tr(each.status), each.name, retold(f"{each.detail} {each.next}")] for each in report.checks]
    for check, line in zip(report.checks, aligned(rows, gap="  "), strict=True):
        status, space, rest = line.partition(" ")
        lines.append(click.style(status, fg=_COLOURS[check.status]) + space + rest)
    if report.briefing and click.get_current_context().params["show"]:
        lines += ["", tr("What Claude will be told when a conversation starts here:"), ""]
        lines += [f"  {line}".rstrip() for line in report.briefing.splitlines()]
    problems = [check for check in report.checks if check.status == "problem"]
    if problems:
        lines += [
            "",
            tr("{problems} to mend.", problems=tr_count("{count} problem", "{count} problems", len(problems))),
        ]
    return "\n".join(lines)


@command("senses doctor --show", _describe_report, failed=lambda report: not report.healthy)
@click.option("--show", is_flag=True, help="Also print what Claude will be told in this folder.")
def doctor(show: bool) -> Report:
    """Check the setup, and show the errors that hooks swallowed."""
    speak()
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
