"""Failures, money and processes."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from senses.jobs import tick
from senses.ops import creating
from senses.ops.memory import open_memory
from senses.vault import runs
from support import configure, contents, note, senses, senses_json, write
from support.hooks import Chat, wait_for_catch_up
from support.jobs import age, only, pending, told

API_ERROR = {"is_error": True, "terminal_reason": "api_error", "total_cost_usd": 0}
# What a run that got as far as marking leaves behind.
HALF_DONE = """
export SENSES_RUN=$(grep -o 'SENSES_RUN=[^"]*' mcp.json | cut -d= -f2)
senses create Half --type concept --description Half. </dev/null >&2
senses ingested raw/tax.md --skipped dull >&2
"""


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def is_alive(pid_file):
    pid = int(pid_file.read_text())
    try:
        os.kill(pid, 0)
        # In a container, nothing may be there to collect an ended orphan.
        return sys.platform != "linux" or ") Z " not in Path(f"/proc/{pid}/stat").read_text()
    except (ProcessLookupError, FileNotFoundError):
        return False


@pytest.mark.parametrize(
    ("status", "result", "cause"),
    [
        (1, {**API_ERROR, "api_error": "no_credential"}, "not logged in"),
        (1, {**API_ERROR, "api_error_status": 400, "result": "API Error: 400 too long"}, "400 too long"),
        (0, {**API_ERROR, "api_error_status": 429}, "usage limit"),
        (0, {"result": "You have hit your limit. Try again at 5pm."}, "hit your limit"),
        (0, {"permission_denials": [{"tool_name": "mcp__vault__read"}]}, "denied it the use of mcp__vault__read"),
        (0, {"terminal_reason": "hook_stopped", "result": "Blocked."}, "stopped (hook_stopped)"),
        (3, {"result": ""}, "exit status 3"),
    ],
)
def test_a_failure_is_told_with_its_cause_and_nothing_is_saved(fake, root, source, status, result, cause):
    fake.reports(status, **result)

    (run,) = tick.run_now("maintain").runs

    assert run.outcome == "failed" and cause in run.message and cause in senses("job", "list").stdout
    ours, _, said = run.message.partition(" It said: ")
    assert ours in told() and ("`senses job list` shows" in told()) == bool(said)
    assert pending() == [source] and not list(root.glob("wiki/*"))
    assert not any(b"Try again at 5pm" in data for data in contents(root).values())


def test_no_result_that_the_real_client_gave_passes_for_work(fake, source, sample_data):
    configure(monthly_cap_usd=100)
    for captured in sorted(sample_data.glob("claude-code/result_*.json")):
        fake.runs(f"cat {captured}")
        os.utime(Path.home() / "senses-vault" / source)  # Or it would be set aside after three tries.
        assert tick.run_now("maintain").runs[0].outcome == "failed", captured
    assert pending() == [source] and len(fake.starts()) > 10


@pytest.mark.parametrize(
    ("shell", "cost", "cause"),
    [
        ("echo 'Segmentation fault' >&2; exit 139", 0.4, "status 139 and no result. It said: Segmentation fault"),
        ('printf \'[1, {"type": "result"\'', 0.4, "no result"),
        ("echo \"error: unknown option '--restricted'\" >&2; exit 1", 0, "too old"),
        ('echo hello; echo \'{"type": "result", "is_error": true, "total_cost_usd": NaN}\'', 0.4, "stopped"),
    ],
)
def test_a_run_of_unknown_cost_is_charged_its_budget(fake, source, shell, cost, cause):
    fake.runs(shell)
    (run,) = tick.run_now("maintain").runs
    assert (run.outcome, run.cost_usd) == ("failed", cost) and cause in run.message


def test_a_missing_client_is_reported_and_costs_nothing(home, source, monkeypatch):
    monkeypatch.setenv("PATH", str(home / "empty"))
    failed = senses("job", "run", "maintain", status=1)
    assert "could not be started" in failed.stderr and "$0.00" in failed.stderr and not failed.stdout


def test_a_secret_in_an_error_reaches_no_record(fake, home, source):
    key = "sk-ant-api03-" + "Zq7Lm2Xw9Rt4" * 8
    fake.runs(f"echo 'bad key | {key}' >&2; exit 1")
    tick.run_now("maintain")
    stored = [file for top in ("senses-vault", ".local") for file in (home / top).rglob("*") if file.is_file()]
    assert "bad key |" in senses("job", "list").stdout
    assert not any(key.encode() in file.read_bytes() for file in stored)


def test_with_nothing_to_do_no_model_starts(fake):
    senses("init")
    outcomes = {run["job"]: run["outcome"] for run in senses_json("job", "due")["runs"]}
    assert outcomes == dict.fromkeys(["maintain", "check", "retrospective", "blindspots", "dream"], "idle") | {
        "lint": "done",
        "kpi": "done",
    }
    assert fake.starts() == [] and senses_json("job", "due")["runs"] == []
    assert tick.run_now("retrospective").runs[0].outcome == "idle"


def test_a_dry_run_shows_the_command_and_prompt_and_starts_nothing(fake, vault, source):
    configure(jobs={"maintain": {"model": "sonnet", "budget_usd": 1.5}})
    shown = senses("job", "run", "maintain", "--dry-run").stdout
    assert "claude -p --model sonnet --restricted" in shown and "--max-budget-usd 1.5" in shown and source in shown
    assert fake.starts() == [] and runs.known(vault, 0) == []


def test_a_cost_above_the_cap_stops_later_jobs_and_is_told(fake, root, source):
    note(root, "wiki/a.md", "[[Unwritten]]")
    fake.reports(total_cost_usd=25)
    assert tick.run_now("blindspots").runs[0].outcome == "done"
    assert "$25.00 of $10.00" in told()

    for table in root.glob("log/runs-*"):
        table.unlink()
    assert "monthly cap" in senses("job", "run", "maintain", status=1).stderr
    assert tick.run_now("kpi").runs[0].outcome == "done"
    assert len(fake.starts()) == 1
    assert "monthly cap" in repr(senses_json("doctor", status=1))

    fake.reports()
    next_month = time.time() + 32 * 86400
    assert tick.run_now("maintain", lambda: next_month).runs[0].outcome != "skipped"
    assert "monthly cap" not in told()


def test_a_job_starts_only_if_its_whole_budget_fits(fake, source):
    configure(monthly_cap_usd=0.39)
    assert tick.run_now("maintain").runs[0].outcome == "skipped" and fake.starts() == []


def test_the_time_limit_ends_the_whole_process_group(fake, home, source):
    configure(jobs=only("maintain", minutes=0.02))
    fake.runs(f"trap '' TERM; sleep 300 & echo $! >{home}/child; wait")

    (run,) = tick.run_now("maintain").runs

    assert "time limit" in run.message and run.cost_usd == 0.4
    wait_for(lambda: not is_alive(home / "child"))


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT])
def test_a_killed_run_takes_its_client_along_is_charged_and_is_taken_back(fake, home, root, vault, source, ending):
    configure(jobs=only("maintain"))
    fake.runs(f"{HALF_DONE}\nsleep 300 & echo $! >{home}/pid; mv {home}/pid {home}/child; wait")
    with subprocess.Popen(
        [sys.executable, "-m", "senses", "job", "run", "maintain"],
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as runner:
        try:
            wait_for((home / "child").exists)
            assert pending() == [] and (root / "wiki/Half.md").exists()
            assert "Another job is running" in senses("job", "run", "kpi", status=1).stderr
            assert tick.tick().runs == []
        finally:
            runner.send_signal(ending)
    wait_for(lambda: not is_alive(home / "child"))

    assert tick.tick().runs == []

    (run,) = runs.since(vault, 0)
    assert (run.outcome, run.cost_usd) == ("failed", 0.4) and "interrupted" in told()
    assert pending() == [source] and not (root / "wiki/Half.md").exists()


def test_taking_a_run_back_keeps_the_note_that_the_person_edited_and_no_other(fake, root, source):
    other = "senses create Other --type concept --description Other. </dev/null >&2"
    fake.reports(1, before=f"{HALF_DONE}\n{other}\necho Mine. >>{root}/wiki/Half.md", **API_ERROR)
    (run,) = tick.run_now("maintain").runs
    assert "since you have changed them: 1" in run.message and "Half" not in run.message + told()
    assert "Mine." in (root / "wiki/Half.md").read_text() and pending() == [source]
    assert not (root / "wiki/Other.md").exists()


def test_a_note_with_a_secret_cannot_keep_a_failed_run_from_being_taken_back(fake, home, root, source):
    file = note(root, "wiki/Keys.md", "Use ghp_" + "a1B2c3D4e5F6" * 3 + " to deploy.\n")
    age(file)
    typed = file.read_text()
    fake.reports(1, before=f"{HALF_DONE}\necho More. | senses append Keys >{home}/said 2>&1", **API_ERROR)
    (run,) = tick.run_now("maintain").runs
    assert "holds a secret" in (home / "said").read_text() and "could not be undone" not in run.message
    assert file.read_text() == typed and not (root / "wiki/Half.md").exists()


def test_a_source_that_keeps_failing_goes_alone_and_then_waits_for_the_person(fake, root, source):
    write(root, "raw/vat.md", "Another.\n")
    fake.reports(1, **API_ERROR | {"api_error_status": 529, "total_cost_usd": 0.1})
    tick.run_now("maintain")
    fake.reports(1, is_error=True, terminal_reason="max_turns")
    batches = []
    for _ in range(5):
        batches.append(tick.preview("maintain").prompt.count('"path"'))
        tick.run_now("maintain")

    assert batches == [2, 1, 1, 1, 1]
    assert "/memory maintain" in tick.run_now("maintain").runs[0].message and len(fake.starts()) == 6
    write(root, source, "Shorter now.\n")
    assert source in tick.preview("maintain").prompt


def test_a_page_that_the_checker_cannot_finish_is_left_unverified_after_three_tries(fake, source):
    with open_memory(actor="claude-code/haiku", run="maintain-1") as memory:
        creating.create(memory, "Tax", "concept", "About tax.", sources=[source])
    assert [tick.run_now("check").runs[0].outcome for _ in range(4)] == ["failed"] * 3 + ["idle"]


def test_a_failure_is_told_at_session_start_and_by_doctor_until_the_job_succeeds(fake, root):
    note(root, "wiki/a.md", "[[Unwritten]]")
    fake.reports(1, **API_ERROR | {"api_error_status": 529})
    tick.run_now("blindspots")
    assert "overloaded" in repr(senses_json("doctor", status=1)) and "overloaded" in senses("job", "list").stdout
    senses("install")
    chat = Chat(Path.home())
    assert "overloaded" in chat.start() + chat.last.get("systemMessage", "")
    wait_for_catch_up()
    fake.reports()
    tick.run_now("blindspots")
    assert told() == ""
