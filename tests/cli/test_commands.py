import subprocess
import sys
from functools import partial

import pytest

from senses import __version__
from senses.index import database
from support import note, senses, senses_json, write
from support.notes import meta


@pytest.mark.parametrize("fresh", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_a_note_through_its_life_gives_the_fixed_json_keys(root, fresh):
    run, run_json = partial(senses, fresh=fresh), partial(senses_json, fresh=fresh)
    made = run_json(
        "create", "Cache", "--type", "decision", "--description", "d", stdin="Use Redis.\n\n## Why\n\nFast.\n"
    )
    assert {"path", "version", "change"} <= made.keys()
    assert "(wiki/Cache.md)" in (root / "index.md").read_text()
    read = run_json("read", "Cache", "--section", "why")
    assert (read["version"], read["body"], read["frontmatter"]["type"]) == (
        made["version"],
        "## Why\n\nFast.\n",
        "decision",
    )
    run("edit", "Cache", "--section", "Why", "--expect", made["version"], "--reason", "clearer", stdin="Quick.")
    run("edit", "Cache", "--old", "Redis", stdin="Valkey\n")
    run("append", "Cache", stdin="More.")
    assert run_json("read", "Cache")["body"] == "Use Valkey.\n\n## Why\n\nQuick.\n\nMore.\n"
    [hit] = run_json("search", "valkey")["results"]
    assert {"path", "title", "snippet", "score", "hop"} <= hit.keys()
    assert {"code", "severity", "path", "line", "message"} == run_json("lint")["findings"][0].keys()
    for command in (
        ["split", "Cache", "--section", "Why", "--title", "Reason"],
        ["unlink", "Cache", "Reason"],
        ["link", "Cache", "Reason"],
        ["move", "Reason", "qa/"],
        ["archive", "Reason"],
        ["restore", "Reason"],
        ["supersede", "Reason", "Cache"],
        ["merge", "Reason", "Cache"],
        ["undo"],
        ["confirm", "Cache"],
        ["verify", "Cache"],
    ):
        assert run_json(*command)["change"]
    assert "clearer" in run("log", "Cache").stdout
    assert "human-reviewed" in run("read", "Cache").stdout


@pytest.mark.parametrize(
    ("pair", "value"),
    [
        ("k=0.8", 0.8),
        ("k=true", True),
        ("k=no", "no"),
        ("k=12:30", "12:30"),
        ("k=[a, b]", ["a", "b"]),
        ("k=[[Some note]]", "[[Some note]]"),
        ("k=fixes #12: at last", "fixes #12: at last"),
        ("k=**/*.py", "**/*.py"),
        ("k='1'", "1"),
        ("k=a=b", "a=b"),
        ("k=", None),
    ],
)
def test_set_reads_values_as_yaml_and_words_as_words(root, pair, value):
    note(root, "wiki/a.md", k="old")
    senses("set", "a", pair)
    assert meta(root, "wiki/a.md").get("k") == value


def test_a_refusal_is_one_line_on_stderr_and_bad_usage_is_status_2(home):
    refused = senses("search", "x", "--json", status=1, fresh=True)
    assert (refused.stdout, refused.stderr.count("\n")) == ("", 1)
    assert "senses init" in refused.stderr
    assert "Missing" in senses("create", status=2, fresh=True).stderr


def test_lint_fails_only_on_an_error_and_stays_short(root):
    write(root, "Mine/a.md", "[[absent]]\n" * 3000)
    assert len(senses("lint").stdout.splitlines()) < 10
    write(root, "wiki/b.md", "no type")
    assert "error: missing-type" in senses("lint", status=1).stdout


def test_purge_asks_first(root):
    file = note(root, "wiki/a.md")
    for answer in ("", "n\n"):
        senses("purge", "a", stdin=answer, status=1)
        assert file.exists()
    senses("purge", "a", stdin="y\n")
    assert not file.exists()


def test_japanese_survives_a_bare_locale(root):
    bare = {"LANG": "C", "LC_ALL": "C", "PYTHONIOENCODING": "cp932", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    senses("create", "設計", "--type", "note", "--description", "説明", stdin="本文🙂", env=bare, fresh=True)
    assert senses_json("read", "設計", env=bare, fresh=True)["body"] == "本文🙂\n"


def test_a_corrupt_index_is_rebuilt_unasked(vault, root):
    note(root, "wiki/a.md", "findable " * 3000)
    senses("index")
    with open(database.location(vault), "r+b") as index:
        index.seek(8192)
        index.write(b"\xff" * 200_000)
    assert senses_json("search", "findable")["results"][0]["path"] == "wiki/a.md"


def test_plain_senses_names_the_next_step():
    assert "senses init" in senses().stdout
    senses("init")
    assert "senses install" in senses().stdout
    assert senses("--version").stdout == f"senses {__version__}\n"


def test_the_help_opens_with_what_a_person_types_and_gives_each_command_one_whole_line():
    groups = senses("--help").stdout.partition("Start here:\n")[2].split("\n\n")[:-1]
    first = [line.split()[0] for line in groups[0].splitlines()]
    assert first == ["init", "doctor", "search", "why", "audit", "question", "log", "undo"]
    assert not [line for group in groups for line in group.splitlines() if line.startswith("   ") or "..." in line]


def test_the_shell_can_complete_commands():
    words = {"_SENSES_COMPLETE": "bash_complete", "COMP_WORDS": "senses se", "COMP_CWORD": "1"}
    assert senses(env=words).stdout.split() == ["plain,search", "plain,set"]


def test_search_loads_no_heavy_module(root):
    note(root, "wiki/a.md", "text")
    senses("init")
    senses("index")
    command = [sys.executable, "-X", "importtime", "-m", "senses", "search", "text"]
    loaded = {
        line.split("|")[-1].strip()
        for line in subprocess.run(command, capture_output=True, text=True).stderr.splitlines()
    }
    assert "senses.recall.ranking" in loaded
    assert not loaded & {"yaml", "mcp", "rich", "markdown_it", "frontmatter", "watchdog", "pathspec", "numpy"}


def test_a_number_is_written_as_it_was_typed(root):
    file = note(root, "wiki/Py.md")
    senses("set", "Py", "python=3.10", "aliases=[3.10]", "zip=+81", "importance=0.50")
    assert "python: 3.10\naliases:\n  - 3.10\nzip: +81\nimportance: 0.50\n" in file.read_text()
    assert senses_json("read", "3.10")["frontmatter"]["importance"] == 0.5


@pytest.mark.parametrize(
    ("words", "offered"),
    [("read Inv", "plain,Invoice"), ("move wiki/I", "plain,wiki/Invoice.md"), ("job run ma", "plain,maintain")],
)
def test_the_shell_completes_notes_and_jobs(root, words, offered):
    note(root, "wiki/Invoice.md")
    senses("index")
    asked = {
        "_SENSES_COMPLETE": "bash_complete",
        "COMP_WORDS": f"senses {words}",
        "COMP_CWORD": str(len(words.split())),
    }
    assert senses(env=asked).stdout.split() == [offered]


def test_a_source_can_be_named_from_the_working_folder(root, home):
    write(home, "code/docs/limits.md", "x")
    made = senses_json(
        "create", "L", "--type", "a", "--description", "d", "--source", "docs/limits.md", cwd=home / "code"
    )
    assert "~/code/docs/limits.md" in (root / made["path"]).read_text()
