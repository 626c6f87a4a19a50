"""Commands on a disk that is really full: a small tmpfs, mounted where only they can see it."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from senses.hooks.call import TOOL_PREFIX
from senses.vault import places
from support import note, senses

pytestmark = pytest.mark.slow

# Moves the folder $1 to a small disk with $2 bytes left, and runs the rest.
ON_A_SMALL_DISK = """
folder=$1 room=$2 && shift 2 && cd "$folder" && mount -t tmpfs -o size=8m tmpfs "$folder" && cp -a . "$folder" &&
cd / && { cat /dev/zero > "$folder/.filler" 2>/dev/null; truncate -s "-$room" "$folder/.filler"; } && exec "$@"
"""


def run(folder, *arguments, room=0, program=("-m", "senses"), stdin="More."):
    prefix = [shutil.which("unshare") or "false", "-rm", "sh", "-c", ON_A_SMALL_DISK, "sh", str(folder), str(room)]
    if subprocess.run([*prefix, "true"], capture_output=True).returncode:
        pytest.skip("a private mount cannot be made here")
    command = [*prefix, sys.executable, *program, *arguments]
    return subprocess.run(command, input=stdin, capture_output=True, text=True)


def answer(folder, *arguments, room=0):
    done = run(folder, *arguments, "--json", room=room)
    assert done.stdout, done.stderr
    return json.loads(done.stdout)


@pytest.fixture(params=["vault", "state", "state, never indexed"])
def folder(request, root):
    note(root, "wiki/Tides.md", "Twice a day.\n")
    if request.param != "state, never indexed":
        senses("append", "Tides", stdin="At the quay.")
    note(root, "wiki/Moons.md", "They make the tides.\n")
    return root if request.param == "vault" else Path(places.state_home())


def test_reads_work_and_a_write_and_doctor_name_the_disk(folder):
    assert {hit["path"] for hit in answer(folder, "search", "tides")["results"]} == {"wiki/Tides.md", "wiki/Moons.md"}
    assert answer(folder, "read", "Moons")["body"] == "They make the tides.\n"
    refusal = run(folder, "append", "Tides").stderr
    assert "is full" in refusal or "No space left" in refusal
    checks = answer(folder, "doctor")["checks"]
    problems = [check for check in checks if check["status"] == "problem" and check["name"] != "wiring"]
    assert [check["name"] for check in problems] == ["disk"]
    assert places.shortened(str(folder)) in problems[0]["detail"]


def test_a_search_works_when_the_index_outgrows_the_room_that_is_left(root):
    for number in range(200):
        note(root, f"wiki/{number}.md", " ".join(f"word{number}x{each}" for each in range(500)))
    found = answer(places.state_home(), "search", "word199x7", room=400_000)
    assert found["results"][0]["path"] == "wiki/199.md"


def test_hooks_go_on_telling_and_guarding_and_hold_nothing(root, home):
    note(root, "wiki/Mail.md", type="constraint", description="Never mail twice.", commands=["mail send"])
    senses("index")

    def hook(name, **sent):
        program = ("-c", f"from senses.hooks.main import main; main({name!r})")
        stdin = json.dumps({"session_id": "s", "tool_use_id": "t", "cwd": str(home), **sent})
        return run(places.state_home(), program=program, stdin=stdin).stdout

    shell = {"tool_name": "Bash", "tool_input": {"command": "mail send"}}
    assert "Never mail twice." in hook("start", source="startup")
    assert "Never mail twice." in hook("prompt", prompt="recall: mail")
    assert "Never mail twice." in hook("step", tool_calls=[shell])
    assert '"ask"' in hook("guard", tool_name=TOOL_PREFIX + "append", tool_input={"note": "instructions.md"})
    assert hook("hold", **shell) == ""
