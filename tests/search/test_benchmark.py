import json
import subprocess
import sys

import pytest

from support import REPOSITORY, write


def benchmark(*arguments):
    command = ["env", f"SENSES_PYTHON={sys.executable}", REPOSITORY / "scripts/benchmark", *arguments]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_quality_is_scored_on_a_labelled_set(home):
    files = {
        "tiny/corpus": [
            {"id": "a", "title": "Zeppelin", "text": "It flies."},
            {"id": "b", "title": "Boat", "text": ""},
        ],
        "tiny/queries": [
            {"id": "1", "text": "zeppelin", "relevant": ["a"]},
            {"id": "2", "text": "raft", "relevant": ["b"]},
        ],
        "quiet/queries": [{"id": "1", "text": "go on", "relevant": []}],
    }
    for name, rows in files.items():
        write(home, f"sets/{name}.jsonl", "\n".join(map(json.dumps, rows)))
    rows = [
        line.split("|")[-3:-1]
        for line in benchmark("ranking", "pointers", "--sets", "sets").splitlines()
        if "tiny" in line
    ]
    assert [[cell.split()[-1] for cell in row] for row in rows] == [["0.500", "0.500"], ["0.500", "0.000"]]


@pytest.mark.slow
def test_recall_is_scored_through_the_installed_hooks(home):
    rule = {"id": "a", "title": "Zeppelin", "text": "It flies.", "covers": ["air/**"]}
    tasks = [
        {"id": "1", "text": "make it cheaper", "relevant": ["a"], "files": ["sea/boat.py", "air/ship.py"]},
        {"id": "2", "text": "check on the zeppelin", "relevant": ["a"], "files": ["sea/boat.py"]},
        {"id": "3", "text": "fix the typo", "relevant": [], "files": ["air/ship.py"]},
    ]
    write(home, "sets/tiny-tasks/corpus.jsonl", json.dumps(rule))
    write(home, "sets/tiny-tasks/queries.jsonl", "\n".join(map(json.dumps, tasks)))
    row = next(line for line in benchmark("recall", "--sets", "sets").splitlines() if "tiny" in line)
    assert [cell.split()[-1] for cell in row.split("|")[2:-1]] == ["2", "0.500", "1.000", "0.000", "1.000"]


@pytest.mark.slow
def test_the_timed_sections_run_and_leave_the_home_alone(home):
    output = benchmark("speed", "index", "writes", "sources", "scale", "--notes", "30", "--runs", "1")
    assert all(row in output for row in ("| SessionStart |", "| `senses index` |", "| append |", "The scan takes"))
    assert all(row in output for row in ("| a held shell line |", "| before an edit that is held |", "At ten times"))
    assert [entry.name for entry in home.iterdir()] == ["bin"]
