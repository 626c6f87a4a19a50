"""What the commands share: the `command` decorator, common options, opening the vault, stdin and the progress bar."""

import functools
import json
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, Concatenate, ParamSpec, TypeVar

import click

from senses.errors import SensesError
from senses.language import speaking
from senses.notes.secrets import mask, mask_result
from senses.notes.text import MAX_NOTE_BYTES, decode_surely, listed
from senses.ops.memory import Memory, Written, open_memory, plain
from senses.upkeep.running import run_operation
from senses.vault import callers, own_language, places, settings
from senses.vault.settings import Settings
from senses.vault.vault import chosen_root

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
Callback = Callable[..., Any]

_WORTH_A_BAR = 500  # Work on fewer items than this shows no progress bar.


def command(
    example: str,
    render: Callable[[Any], str],
    *,
    name: str | None = None,
    group: click.Group | None = None,
    failed: Callable[[Any], int] = lambda result: False,
) -> Callable[[Callback], click.Command]:
    """Turn a function that returns a result into a command, with an example in its help and a `--json` option.

    `render` gives the text to print for the result. `failed` gives the exit status, where true means 1.
    """

    def decorate(function: Callback) -> click.Command:
        @functools.wraps(function)
        def callback(as_json: bool, **arguments: Any) -> None:
            _leave_decisions_to_the_person()
            result = function(**arguments)
            json_before_command = click.get_current_context().meta.get("json", False)  # As in `senses --json log`.
            show(result, render, as_json or json_before_command)
            if status := failed(result):
                sys.exit(int(status))

        # The \b keeps click from rewrapping the example.
        made = click.command(name, epilog=f"\b\nExample:\n  {example}")(callback)
        made.params.append(click.Option(["--json", "as_json"], is_flag=True, help="Print the result as JSON."))
        if group:
            group.add_command(made)
        return made

    return decorate


def _leave_decisions_to_the_person() -> None:
    name = click.get_current_context().command_path.partition(" ")[2]
    if name in callers.DECISIONS and (client := callers.unguarded()):
        raise SensesError(
            f"`senses {name}` is the person's decision, and {client} cannot be made to ask them. Nothing was done. "
            "Give them the command to run in a terminal of their own."
        )


def speak(language: str = "") -> None:
    """Say the rest of this command in a language, by default the vault's. JSON stays English."""

    context = click.get_current_context()
    if context.params["as_json"] or context.meta.get("json"):
        return
    with suppress(SensesError):  # The command says what is wrong with the settings.
        context.with_resource(speaking(language or own_language.by_default(chosen_root(settings.load()))))


def show(result: Result, render: Callable[[Result], str], as_json: bool) -> None:
    if as_json:
        click.echo(json.dumps(mask_result(plain(result)), ensure_ascii=False))
        return
    if text := render(result):
        echo(text)
    for notice in getattr(result, "notices", ()):
        echo(notice, err=True)


def echo(text: str, *, err: bool = False) -> None:
    """Print with secrets masked. The code for a colour can hide one, so text that holds one loses its colours."""
    bare = click.unstyle(text)
    masked = mask(bare)
    click.echo(text if masked == bare else masked, err=err)


def run(
    operation: Callable[Concatenate[Memory, Arguments], Result], /, *args: Arguments.args, **kwargs: Arguments.kwargs
) -> Result:
    """Call an operation on the chosen vault."""
    return run_operation(open_memory, lambda memory: operation(memory, *args, **kwargs))


def has_vault() -> bool:
    """False on a machine where senses was never set up, such as a CI runner. Asking creates no state."""
    return os.path.lexists(places.config_file()) or os.path.lexists(chosen_root(Settings()))


def argument(name: str, **options: Any) -> Callable[[Callback], Callback]:
    """An argument that the shell can complete: a note, a job, a file or a folder, as its name says."""

    def complete(ctx: click.Context, parameter: click.Parameter, typed: str) -> list[Any]:
        from senses.cli import completion

        return completion.offer(ctx, parameter, typed)

    return click.argument(name, shell_complete=complete, **options)


def write_options(function: Callback) -> Callback:
    """The `--expect` and `--reason` of every change to a note."""
    expect_option = click.option("--expect", metavar="VERSION", help="Refuse unless the note is at this version.")
    return expect_option(reason_option(function))


reason_option = click.option("--reason", default="", help="Why, for the log.")
all_projects_option = click.option("--all-projects", is_flag=True, help="Include the notes of other projects.")


def stdin_text() -> str:
    """The text that was piped in, whatever its encoding. Empty if stdin is a terminal."""
    if sys.stdin is None or sys.stdin.isatty():
        return ""
    data = sys.stdin.buffer.read(MAX_NOTE_BYTES + 1)
    if len(data) > MAX_NOTE_BYTES:
        raise SensesError(f"The input is over the limit of {MAX_NOTE_BYTES >> 20} MiB. Divide it into smaller notes.")
    try:
        return decode_surely(data)[0]
    except SensesError as error:
        raise SensesError(f"The input cannot be read: {error}") from error


def describe_write(result: Written) -> str:
    if result.change is None:
        return f"{result.path} is unchanged (version {result.version})"
    lines = [f"{result.path} (version {result.version}, change {result.change})"]
    others = [path for path in result.changed if path != result.path]
    if others:
        lines.append(f"Also changed: {listed(others)}")
    if result.similar:
        lines.append(f"Similar notes: {listed(result.similar)}")
    return "\n".join(lines)


def of_project(project: str) -> str:
    return click.style(f" ({project})", dim=True) if project else ""


def labelled(labels: list[str]) -> str:
    return f" [{', '.join(labels)}]" if labels else ""


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int], None]]:
    """Give a callback that takes (done, total). It shows a bar only at a terminal, and only for long work."""
    with ExitStack() as stack:

        @functools.cache
        def start() -> Callable[..., None]:
            from rich.console import Console
            from rich.progress import Progress

            bar = stack.enter_context(Progress(console=Console(stderr=True), transient=True))
            return functools.partial(bar.update, bar.add_task(label))

        def report(done: int, total: int) -> None:
            if total >= _WORTH_A_BAR and sys.stderr.isatty():
                start()(completed=done, total=total)

        yield report


def aligned(rows: list[list[str]], gap: str) -> list[str]:
    """One line for each row, with each cell padded to the width of its column."""
    from rich.cells import cell_len

    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    lines = []
    for row in rows:
        cells = [cell + " " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)]
        lines.append(gap.join(cells).rstrip())
    return lines
