"""Running one job: find its work, check the monthly cap, start the model, and undo the run if it fails.

What differs from one job to another is in `kinds`.
"""

import json
import os
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import TypeVar

from senses import bundle
from senses.errors import Busy, SensesError
from senses.index import queries
from senses.jobs import client, definitions, due
from senses.jobs.definitions import Job
from senses.jobs.kinds import KINDS
from senses.jobs.replies import Reply
from senses.jobs.work import Tally, Work, edits_of
from senses.language import NAMES, tr
from senses.notes import frontmatter
from senses.notes.gist import substance
from senses.notes.secrets import mask
from senses.ops import history
from senses.ops.memory import Memory, open_memory, refreshed
from senses.upkeep.running import run_operation
from senses.vault import errorlog, layout, lock, mark_history, own_language, reports, runs, state
from senses.vault.runs import Run
from senses.vault.vault import Vault

Result = TypeVar("Result")
_INSTRUCTIONS_CHARS = 4000


@contextmanager
def exclusive(vault: Vault, now: float) -> Iterator[None]:
    """Hold the lock that lets only one process run jobs.

    A run that is still recorded as running, on entry or after Ctrl-C, was cut short: it is marked failed.
    """
    with state.Lock(state.path(state.JOBS_LOCK, vault), seconds=0) as is_ours:
        if not is_ours:
            raise Busy("Another job is running. Try again when it has ended; `senses job list` shows it.")
        _close_interrupted(vault, now)
        try:
            yield
        except KeyboardInterrupt:
            _close_interrupted(vault, now)
            raise


def run(vault: Vault, job: Job, now: float) -> Run:
    """Run a job and record how it went. Call this inside `exclusive`."""
    begun = Run(new_id(job.name, now), job.name, now, runs.RUNNING)
    try:
        if job.model:
            ended = _with_model(vault, job, begun)
        else:
            message = operate(vault, begun.id, KINDS[job.name].without_model)
            ended = begun._replace(outcome=runs.DONE, message=message)
    except Exception as error:
        ended = begun._replace(outcome=runs.FAILED, message=_explained(job, error))
    return runs.save(vault, ended)


def preview(vault: Vault, job: Job, now: float) -> client.Invocation | None:
    """What a run would send in its first turn. With nothing to do, its prompt is empty."""
    if not job.model:
        return None
    works = operate(vault, "", lambda memory: KINDS[job.name].prepare(memory, now))
    return _invocation(vault, job, new_id(job.name, now), works[0] if works else None)


def new_id(name: str, now: float) -> str:
    day = time.strftime("%Y%m%d", time.localtime(now))
    return f"{name}-{day}-{os.urandom(3).hex()}"


def operate(vault: Vault, run_id: str, operation: Callable[[Memory], Result]) -> Result:
    """Do something to the vault as part of a run, in no project."""

    def opened() -> AbstractContextManager[Memory]:
        return open_memory(vault=vault, actor="process:senses", folder=vault.root, run=run_id)

    return run_operation(opened, refreshed(operation))


def _with_model(vault: Vault, job: Job, begun: Run) -> Run:
    works = operate(vault, begun.id, lambda memory: KINDS[job.name].prepare(memory, begun.started))
    if not works:
        return begun._replace(outcome=runs.IDLE, message=tr("Nothing to do."))
    cap = vault.settings.monthly_cap_usd
    spent = due.spent(due.recent_runs(vault, begun.started), begun.started)
    if round(spent + job.budget_usd, 4) > cap:
        message = tr(
            "${spent} of the monthly cap of ${cap} is spent, and it may need ${budget}.",
            spent=f"{spent:.2f}",
            cap=f"{cap:.2f}",
            budget=f"{job.budget_usd:.2f}",
        )
        return begun._replace(outcome=runs.SKIPPED, message=f"{message} {tr('`monthly_cap_usd` sets the cap.')}")
    # Recorded at its whole budget until the real cost is known, in case this process is killed.
    runs.save(vault, begun._replace(cost_usd=job.budget_usd))
    done = Tally()
    turns = _take_turns(vault, job, begun, works, done)
    return _summed_up(begun, works, turns, done)


def _take_turns(vault: Vault, job: Job, begun: Run, works: list[Work], done: Tally) -> list[Run]:
    """Start the model for one piece of work after another, each with what is left of the job's money and time.

    Further work that is found on the way is added to `works`, and what each turn has done to `done`.
    """
    deadline = time.monotonic() + job.minutes * 60
    turns: list[Run] = []
    rest = job
    longest = 0.0
    for number, work in enumerate(works, 1):
        started = time.monotonic()
        turn = begun._replace(id=runs.turn_id(begun.id, number))
        state.update(state.JOBS, {"turn": turn.id}, vault)
        try:
            call = _invocation(vault, rest, turn.id, work)
            reply = client.ask(vault, rest, call)
        except (SensesError, OSError) as error:
            return [*turns, turn._replace(outcome=runs.FAILED, message=str(error))]
        turn = _judged(vault, job, turn, work, reply, done)
        if turns and reply.failure and reply.cost_usd >= rest.budget_usd:
            # The earlier turns left it too little, which is no fault of its work.
            return [*turns, turn._replace(outcome=runs.SKIPPED)]
        turns.append(turn)
        if turn.outcome == runs.DONE:
            state.update(state.JOBS, {"turn": runs.turn_id(begun.id, number + 1)}, vault)
            work.kept()
        if reply.cost_usd and not reply.outage:
            with suppress(SensesError, OSError):  # An error here must not keep the cost from being recorded.
                operate(vault, turn.id, work.tried)
        longest = max(longest, time.monotonic() - started)
        seconds = deadline - time.monotonic()
        rest = job._replace(budget_usd=round(rest.budget_usd - turn.cost_usd, 4), minutes=round(seconds / 60, 2))
        # A turn that is cut off is undone, so none starts with less than an earlier one took.
        is_enough = rest.budget_usd >= max(each.cost_usd for each in turns) and seconds >= longest
        if reply.failure or not is_enough:
            break
        if len(turns) == len(works) and all(each.outcome == runs.DONE for each in turns):
            with suppress(SensesError, OSError):  # The next run meets the same error, and reports it.
                works += operate(vault, begun.id, KINDS[job.name].more)
    return turns


def _judged(vault: Vault, job: Job, turn: Run, work: Work, reply: Reply, done: Tally) -> Run:
    """A turn that has failed is undone. The run's other turns stand."""
    paid = turn._replace(cost_usd=reply.cost_usd)
    if reply.failure:
        return _taken_back(vault, paid, reply.failure)
    try:
        done.add(operate(vault, turn.id, lambda memory: work.judge(memory, reply)))
    except Exception as error:
        return _taken_back(vault, paid, _explained(job, error))
    with suppress(SensesError, OSError):  # The work stands without its report.
        operate(vault, turn.id, lambda memory: _keep_report(memory, turn, work, reply))
    return paid._replace(outcome=runs.DONE)


def _keep_report(memory: Memory, turn: Run, work: Work, reply: Reply) -> None:
    """With it goes every file that it could quote: those that the model was shown, and those that it names."""
    shown = work.prompt + json.dumps([call.answer for call in reply.calls], ensure_ascii=False)
    seen = set(filter(None, reply.read))
    for entry in queries.entries(memory.vault.whole(), memory.db):
        if json.dumps(entry.path, ensure_ascii=False)[1:-1] in shown or entry.title in reply.text:
            seen.add(entry.path)
    reports.save(memory.vault, turn.id, turn.job, turn.started, seen, reply.text)


def _summed_up(begun: Run, works: list[Work], turns: list[Run], done: Tally) -> Run:
    run = begun._replace(cost_usd=sum(turn.cost_usd for turn in turns))
    for turn in turns:
        if turn.outcome == runs.FAILED:
            return run._replace(outcome=runs.FAILED, message=turn.message)
    message = done.in_words()
    if left := len(works) - sum(turn.outcome == runs.DONE for turn in turns):
        message = f"{tr('Turns left for the next run: {count}.', count=left)} {message}"
    return run._replace(outcome=runs.DONE, message=message)


def _taken_back(vault: Vault, failed: Run, cause: str) -> Run:
    """Undo a failed run, since the next attempt would otherwise write its half-done work a second time."""
    left = ""  # Every project is told this, so it names no note.
    try:
        with lock.locked(vault):
            mark_history.take_back_run(vault, failed.id)
        if edits_of(vault, failed.id):
            kept = operate(vault, f"undo-{failed.id}", lambda memory: history.roll_back(memory, failed.id))
            left = (
                " " + tr("Notes left as they are, since you have changed them: {count}.", count=len(kept))
                if kept
                else ""
            )
    except (SensesError, OSError):
        left = " " + tr("Its changes could not be undone. `senses undo {id}` tries again.", id=failed.id)
    # Our own words go before the part that quotes what the client said.
    ours, separator, quoted = cause.partition(runs.SAID)
    return failed._replace(outcome=runs.FAILED, message=f"{ours}{left}{separator}{quoted}")


def _close_interrupted(vault: Vault, now: float) -> None:
    """Only the turn that was under way is undone. Those before it had ended, and stand."""
    turn = str(state.load(state.JOBS, vault).get("turn", ""))
    for each in runs.own(vault, now - due.HISTORY_SECONDS):
        if each.outcome == runs.RUNNING:
            cut_short = each._replace(id=turn) if runs.includes(each.id, turn) else each
            failed = _taken_back(vault, cut_short, tr("It was interrupted, and is charged its whole budget."))
            runs.save(vault, failed._replace(id=each.id))


def _explained(job: Job, error: Exception) -> str:
    if isinstance(error, SensesError | OSError):
        return str(error)
    return errorlog.unexpected(f"job {job.name}", error)


def _invocation(vault: Vault, job: Job, run_id: str, work: Work | None) -> client.Invocation:
    parts = [bundle.text("cron", "common.md"), definitions.prompt_of(job)]
    if extra := KINDS[job.name].extra_prompt():
        parts.append(extra)
    if language := own_language.stored(vault.root):
        parts.append(f"The vault's language is {NAMES[language]}.")
    if standing := operate(vault, run_id, _standing_instructions):
        parts.append(f"# The person's standing instructions\n\n{standing}")
    system = "\n\n".join(part.strip() for part in parts)
    return client.invocation(vault, job, run_id, system, work.prompt if work else "", work.project if work else None)


def _standing_instructions(memory: Memory) -> str:
    if not queries.entry(memory.vault, memory.db, layout.INSTRUCTIONS):
        return ""
    body = frontmatter.parse(memory.view.text(layout.INSTRUCTIONS)).body
    return mask(substance(body))[:_INSTRUCTIONS_CHARS]
