import shutil
import subprocess

import pytest

from support import contents, note, repository, senses, senses_json, write
from support.notes import files_holding


def test_a_new_vault_lints_clean_has_questions_and_nothing_pending(home):
    assert senses_json("init")["vault"] == str(home / "senses-vault")
    assert senses_json("lint")["findings"] == []
    assert senses_json("scan")["pending"] == []
    assert len(senses_json("question", "list")["questions"]) == 2
    assert 'okf_version: "0.3"' in (home / "senses-vault/index.md").read_text()


def test_init_remembers_the_vault_and_repeating_it_changes_nothing(home):
    root = home / "私の notes"
    assert "exclude" in senses("init", root).stdout
    (root / "questions/What do you work on.md").unlink()
    senses("lint", "--fix")
    before = contents(root), contents(home / ".config")
    assert senses_json("init")["added"] == []
    assert (contents(root), contents(home / ".config")) == before


def test_choosing_another_vault_gives_the_command_that_brings_the_rules_along(home):
    senses("init")
    assert senses_json("init", home / "first")["notices"] == []
    project = repository(home / "api")
    senses("create", "No eval", "--type", "constraint", "--description", "No.", "--when-added", "eval", cwd=project)
    write(project, "a.py", "eval(text)\n")
    write(home, "it's my wiki/Page.md", "Mine.\n")

    done = senses("init", home / "it's my wiki")
    assert "Added: wiki/, qa/" in done.stdout and "1 note stayed in ~/first" in done.stderr
    subprocess.run(done.stderr.splitlines()[-1], shell=True, check=True)
    assert "No eval" in senses("audit", cwd=project, status=1).stdout
    assert senses_json("init", home / "it's my wiki")["notices"] == []


def test_the_environment_overrides_the_vault_without_being_remembered(home):
    senses("init")
    assert senses_json("init", env={"SENSES_VAULT": str(home / "other")})["vault"] == str(home / "other")
    assert senses_json()["vault"] == "~/senses-vault"


def test_someones_own_index_log_and_home_are_never_regenerated(home):
    own = dict.fromkeys(("index.md", "Log.md", "Home.md", "log/diary.md", "Notes/Instructions.md"), b"Mine: zucchini\n")
    for name, data in own.items():
        write(home / "v", name, data)
    senses("init", home / "v")
    senses("create", "A", "--type", "note", "--description", "d")
    after = contents(home / "v")
    assert own.items() <= after.items()
    assert "log.md" not in after
    assert len(senses_json("search", "zucchini")["results"]) == len(own)


@pytest.mark.parametrize(
    ("folder", "message"), [("~", "folder of its own"), ("~/.claude/v", "refuses"), ("bin/claude", "a file")]
)
def test_an_unfit_place_is_refused(home, folder, message):
    assert message in senses("init", folder, status=1).stderr
    assert not (home / ".config").exists()


def test_reading_changes_no_byte_of_the_vault(root):
    write(root, "wiki/a.md", "---\ntype: note\nzip: 01234\nat: 12:30\nok: no\n---\ntext [[b]]")
    note(root, "wiki/b.md")
    before = contents(root)
    for command in (["index"], ["search", "text"], ["lint"], ["catalog"], ["links", "a"], ["log"], []):
        senses(*command)
    assert senses_json("read", "a")["frontmatter"] == {"type": "note", "zip": "01234", "at": "12:30", "ok": "no"}
    assert contents(root) == before


@pytest.mark.parametrize(
    ("name", "query", "expected"),
    [
        ("kepano", "evergreen notes", "Evergreen"),
        ("foam", "how do I use daily notes", "daily-notes"),
        ("okf-samples", "revenue", "revenue"),
        ("awkward", "ガイド", "イト\u3099"),
    ],
)
def test_a_real_vault_is_adopted_unchanged_and_searched(home, sample_data, name, query, expected):
    root = shutil.copytree(sample_data / "vaults" / name, home / name)
    before = contents(root)
    senses("init", root)
    hits = senses_json("search", query, "--limit", "3")["results"]
    [hit, *_] = [hit for hit in hits if expected in hit["path"]]
    assert senses_json("read", hit["path"])["path"] == hit["path"]
    senses("record", "--title", "T", "--what", "a", "--why", "b", "--where", "c", "--overcame", "d")
    senses("lint", "--fix")
    assert before.items() <= contents(root).items()


def test_a_moved_vault_is_not_replaced_by_an_empty_one_and_keeps_its_journal(home):
    senses("init", home / "Old")
    senses("create", "Oops", "--type", "fact", "--description", "d", stdin="kumquat")
    (home / "Old").rename(home / "New")
    assert "If you moved it" in senses("init", status=1).stderr and not (home / "Old").exists()
    senses("init", home / "New")
    assert "+kumquat" in senses("log", "--diff").stdout
    senses("purge", "Oops", "--yes")
    assert not files_holding(home, "kumquat")


def test_someones_own_dreams_are_pointed_out_and_searched(root):
    write(root, "dreams/Monday.md", "I was flying over a glacier.")
    assert "dreams/" in senses("init").stderr
    assert senses_json("search", "glacier")["results"][0]["path"] == "dreams/Monday.md"


def test_templates_are_no_faults_stay_out_of_the_briefing_and_rank_below_notes(root):
    write(root, ".obsidian/templates.json", '{"folder": "Templates"}')
    write(root, "Templates/Book.md", "---\ncreated: {{date}}\n---\nbook\n")
    write(root, "Shelf/Dune book.md", "A book about sand.\n")
    senses("init")
    senses("install")
    report = senses_json("doctor")
    assert [check["status"] for check in report["checks"] if check["name"] == "index"] == ["ok"]
    assert "Dune" in report["briefing"] and "Templates/Book" not in report["briefing"]
    assert senses_json("search", "book")["results"][0]["path"] == "Shelf/Dune book.md"
