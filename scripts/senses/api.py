"""The function of each command, under the name that `senses.__all__` gives it. This is the library's front end."""

import dataclasses
import functools
import threading
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar, cast

from senses.imports import writer
from senses.index import watcher
from senses.install import claude, folder, installing
from senses.install.doctor import Report, examine
from senses.jobs import definitions, dreams, hourly, tick
from senses.notes.secrets import mask_result
from senses.ops import catalog as cataloguing
from senses.ops import (
    creating,
    editing,
    history,
    linking,
    moving,
    properties,
    purging,
    questions,
    reading,
    restructuring,
    searching,
    verifying,
)
from senses.ops import why as reasons
from senses.ops.memory import Memory as Memory
from senses.projects import audit as auditing
from senses.projects import code_map, commits, promoting, setup, shared_rules
from senses.sources import ingest_queue, ledger, scanning
from senses.sync import driver
from senses.upkeep import kpi as kpis
from senses.upkeep import lint as linting
from senses.upkeep import status as statuses

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


def _masking(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    @functools.wraps(function)
    def call(*args: _Arguments.args, **kwargs: _Arguments.kwargs) -> _Result:
        return cast(_Result, _masked(function(*args, **kwargs)))

    return call


def _masked(value: Any) -> Any:
    """The result with its secrets masked, and its types kept."""
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        fields = {each.name: _masked(getattr(value, each.name)) for each in dataclasses.fields(value)}
        return dataclasses.replace(value, **fields)
    if hasattr(value, "_make"):
        return value._make(map(_masked, value))
    if isinstance(value, list | tuple):
        return type(value)(map(_masked, value))
    return mask_result(value)


init = _masking(installing.init)
install_client = _masking(installing.install)
uninstall = _masking(installing.uninstall)
pause = _masking(installing.pause_hooks)
resume = _masking(installing.resume)

search = _masking(searching.search)
read = _masking(reading.read)
links = _masking(reading.links)
catalog = _masking(cataloguing.catalog)
forgotten = _masking(cataloguing.forgotten)
why = _masking(reasons.why)

create = _masking(creating.create)
append = _masking(editing.append)
edit = _masking(editing.edit)
set_properties = _masking(properties.set_properties)
record = _masking(creating.record)
question_add = _masking(questions.add)
question_list = _masking(questions.listing)
question_answer = _masking(questions.answer)
question_dismiss = _masking(questions.dismiss)

link = _masking(linking.link)
unlink = _masking(linking.unlink)
move = _masking(moving.move)
split = _masking(restructuring.split)
merge = _masking(restructuring.merge)
supersede = _masking(restructuring.supersede)
archive = _masking(moving.archive)
restore = _masking(moving.restore)

audit = _masking(auditing.audit)
audit_history = _masking(auditing.rehearse)
lint = _masking(linting.lint)
log = _masking(history.log)
undo = _masking(history.undo)
confirm = _masking(verifying.confirm)
verify = _masking(verifying.verify)
purge = _masking(purging.purge)

ledger_add = _masking(ledger.add)
ledger_remove = _masking(ledger.remove)
ingested = _masking(ingest_queue.ingested)
project_init = _masking(setup.init)
project_map = _masking(code_map.refresh)
project_history = _masking(commits.history)
project_promote = _masking(promoting.promote)
project_rules = _masking(shared_rules.write_rule_files)
project_link = _masking(setup.link)

job_run = _masking(tick.run_now)
job_preview = _masking(tick.preview)
job_due = _masking(tick.tick)
job_backlog = _masking(tick.work_off)
job_list = _masking(tick.listing)
cron_install = _masking(hourly.install)
cron_remove = _masking(hourly.remove)
dream_propose = _masking(dreams.propose)
dream_list = _masking(dreams.listing)
dream_apply = _masking(dreams.apply)
kpi = _masking(kpis.measure)
kpi_save = _masking(kpis.write_review)

import_folder = _masking(writer.import_folder)
sync_vault = _masking(driver.sync)
reindex = _masking(searching.reindex)
set_up_semantic = _masking(searching.set_up_semantic)


@_masking
def status() -> statuses.Status:
    return statuses.status(installed=folder.is_ours(claude.wiring()))


@_masking
def doctor() -> Report:
    return examine(definitions.load)


@_masking
def ledger_list(memory: Memory) -> ledger.Listing:
    return ledger.folders(memory.vault)


@_masking
def ledger_explain(memory: Memory, file: str) -> ledger.Explained:
    return ledger.explain(memory.vault, file)


@_masking
def scan(memory: Memory) -> scanning.Scanned:
    return scanning.scan(memory.vault)


def watch(memory: Memory, stop: threading.Event) -> None:
    """Keep the index fresh until `stop` is set."""
    watcher.watch(memory.vault, stop)


def mcp(tools: str = "") -> None:
    """Serve the vault on stdio, until the client closes it."""
    from senses.server import stdio, toolset

    stdio.serve(toolset.chosen(tools), toolset.instructions(), with_resources=not tools)
