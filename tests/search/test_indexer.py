import os
import sqlite3
import subprocess
import sys
import time
from pathlib import Path

import pytest

from senses.errors import Busy
from senses.index import database, queries, refresh, stamps, workers
from senses.notes import links
from senses.recall import ranking
from senses.vault import events, files, layout, read_counts
from support import configure, contents, note, senses, senses_json, write

KEY = "ghp_" + "q7Zk2Lw9" * 5


def dump(db):
    """Everything that the index knows, without its row ids."""
    parts = f"SELECT path, names, body FROM parts LEFT JOIN files ON id = parts.rowid >> {database.PART_BITS}"
    others = [f"SELECT path, {table}.key FROM {table} LEFT JOIN files USING (id)" for table in ("links", "handles")]
    return [
        sorted(db.execute(query)) for query in ("SELECT * FROM terms", "SELECT path, meta FROM notes", parts, *others)
    ]


def test_only_what_changed_is_read_and_the_result_equals_a_fresh_index(root, index):
    for name in "abc":
        note(root, f"{name}.md", f"shared {name}word [[b]]", aliases=[f"{name}lias"])
    assert index.refresh() == (3, 3, 0, True)
    note(root, "a.md", "other 設計")
    (root / "b.md").unlink()
    os.utime(root / "c.md", (1, 1))
    assert index.refresh() == (2, 1, 1, True)
    assert index.refresh() == (2, 0, 0, True)
    incremental = dump(index.db)
    index.db.close()
    database.discard(index.vault)
    index.db = database.connect(index.vault)
    index.refresh()
    assert dump(index.db) == incremental


def test_removing_one_file_keeps_another_whose_path_is_alike(root, index):
    note(root, "a-/x.md", "zeppelin")
    note(root, "a/x.md", "zeppelin")
    index.refresh()
    (root / "a-/x.md").unlink()
    assert index.found("zeppelin") == ["a/x.md"]


def test_an_edit_that_keeps_size_and_modification_time_is_seen(root, index):
    file = note(root, "a.md", "first")
    time.sleep(0.05)
    index.refresh()
    before = file.stat()
    note(root, "a.md", "other")
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert index.found("other") == ["a.md"]


def test_two_edits_within_one_tick_of_a_coarse_clock_are_both_seen(root, index, monkeypatch):
    monkeypatch.setattr(files, "SIGNS_OF_CHANGE", lambda status: (status.st_size, 0))  # The clock stands still.
    monkeypatch.setattr(time, "time", lambda: (root / "a.md").stat().st_ctime)
    for word in ("first", "other", "third"):
        note(root, "a.md", word)
        assert index.found(word) == ["a.md"]


def test_the_listing_is_that_of_a_walk(root, home, index):
    configure(exclude=["Diary/", "*.private.md"])
    for path in ("a.md", "B.MD", "x.md/c.md", "p.png", ".hidden/d.md", "w/.e.md", "Diary/f.md", "w/g.private.md"):
        write(root, path, "text")
    write(root, os.fsdecode(b"\x83e.md"), "text")
    (root / "link.md").symlink_to(write(home, "outside/o.md", "text"))
    (root / "linked").symlink_to(home / "outside")
    os.mkfifo(root / "pipe.md")
    walked = {path: stamps.current(index.vault, path) for path, _ in index.vault.walk()}
    assert stamps.Listing(index.vault, None).by_path() == walked
    assert sorted(walked) == ["B.MD", "a.md", "p.png", "x.md/c.md"]
    assert (
        refresh.update(index.vault, index.db, ["link.md", "linked/o.md", "pipe.md", "Diary/f.md", "../outside/o.md"])
        == 0
    )


def test_bad_notes_are_found_by_what_can_be_read_and_break_nothing(root, index):
    write(root, "broken.md", "---\nkey: [unclosed\n---\nzeppelin")
    write(root, "zeppelin binary.md", bytes(range(256)) * 4)
    write(root, "zeppelin huge.md", b"x " * (3 << 20))
    write(root, "escapes.md", '---\ntitle: "\\ud800 \\0"\nn: .nan\n---\nzeppelin')
    write(root, "zeppelin empty.md", "")
    before = contents(root)
    assert sorted(index.found("zeppelin")) == sorted(before)
    problems = {entry.path for entry in queries.entries(index.vault, index.db) if entry.problem}
    assert {"broken.md", "zeppelin binary.md", "zeppelin huge.md"} <= problems
    assert contents(root) == before


def test_generated_files_and_conflict_copies_are_link_targets_but_no_results(root, index):
    write(root, "index.md", f"{layout.MARKER}\nzeppelin [[a]]")
    write(root, "a.sync-conflict-20260102-030405-ABCDEFG.md", "zeppelin [[a]]")
    write(root, "zeppelin.png", "")
    write(root, "a.md", "[[index]]")
    assert index.found("zeppelin") == []
    assert queries.backlinks(index.vault, index.db, "a.md") == queries.forward(index.vault, index.db, "a.md") == []
    assert queries.files_named(index.db, "index") + queries.files_named(index.db, "zeppelin.png") == [
        "index.md",
        "zeppelin.png",
    ]


def test_a_secret_written_by_an_editor_never_reaches_the_index(root, index):
    password = "r8Kd2vQx7Lm4"
    head = (
        f'title: Token {KEY}\naliases: [{KEY}]\ndescription: "\\u0067{KEY[1:]}"\npassword: {password}\npinned: true\n'
    )
    write(root, "a.md", f"---\n{head}---\n## {KEY}\n鍵は{KEY}です [[{KEY}]] zeppelin")
    write(root, "b.md", f"---\n{KEY}: 1\n{KEY}: 2\n---\n")
    (hit,) = index.hits("zeppelin")
    assert "[redacted GitHub token]" in hit.snippet
    assert queries.entry(index.vault, index.db, "a.md").meta["pinned"] is True
    assert not [secret for secret in (KEY[4:24], password) if secret.lower().encode() in index.stored_bytes().lower()]


@pytest.mark.parametrize("hurried_first", [False, True])
def test_an_excluded_note_leaves_no_trace(root, index, hurried_first):
    note(root, "Diary/day.md", "xylophonic", title="Quixotry")
    note(root, "a.md", "other")
    index.refresh()
    configure(exclude=["Diary/"])
    if hurried_first:
        assert index.refresh(deadline=time.monotonic() + 30) == (1, 0, 1, False)
    assert index.refresh().complete
    assert not [word for word in (b"xylophonic", b"quixotry", b"day.md") if word in index.stored_bytes().lower()]


def test_external_files_come_and_go_with_the_ledger(root, home, index):
    outside = str(write(home, "docs/a.md", "xylophonic"))
    senses("ledger", "add", home / "docs")
    assert index.found("xylophonic") == [outside]
    assert queries.entries(index.vault, index.db) == []
    (home / ".config/senses/ledger.yaml").unlink()
    assert ranking.search(index.vault, index.db, "xylophonic") == []
    index.refresh()
    assert b"xylophonic" not in index.stored_bytes()


@pytest.mark.parametrize(("new", "body"), [("wiki/b.md", "[c](c.md)"), ("qa/a.md", "[c](../wiki/c.md)")])
def test_a_note_renamed_or_moved_in_an_editor_keeps_its_counts(root, index, new, body):
    note(root, "wiki/a.md", "[c](c.md)")
    index.refresh()
    events.count_read(index.vault, "wiki/a.md")
    (root / "wiki/a.md").unlink()
    note(root, new, body)
    note(root, "wiki/unrelated.md", "other")
    index.refresh()
    assert list(read_counts.counts(index.vault)) == [new]


def test_a_missed_deadline_leaves_the_rest_for_later(root, index):
    note(root, "a.md", "zeppelin")
    assert not index.refresh(deadline=time.monotonic() - 1).complete
    assert not database.is_built(index.db)
    assert index.refresh(deadline=time.monotonic() + 30) == (1, 1, 0, True)
    assert database.is_built(index.db)


def test_a_large_note_is_left_for_a_run_without_a_deadline(root, index):
    write(root, "a.md", "zeppelin " * 60_000)
    assert not index.refresh(deadline=time.monotonic() + 30).complete
    assert index.found("zeppelin") == ["a.md"]


def test_a_parser_fault_on_one_note_spares_the_others(root, index, monkeypatch):
    monkeypatch.setattr(links, "find_links", lambda text: [][0] if "poison" in text else [])
    note(root, "a.md", "poison")
    note(root, "b.md", "zeppelin")
    assert index.found("zeppelin") == ["b.md"]
    assert "could not be indexed" in queries.entry(index.vault, index.db, "a.md").problem


def test_an_open_write_elsewhere_stops_no_reader(root, index):
    note(root, "a.md", "zeppelin")
    index.refresh()
    note(root, "b.md", "zeppelin")
    index.db.execute("BEGIN IMMEDIATE")
    other = database.connect(index.vault, wait=0.01)
    assert not refresh.refresh(index.vault, other).complete
    assert [hit.path for hit in ranking.search(index.vault, other, "zeppelin")] == ["a.md"]
    with pytest.raises(Busy):
        refresh.update(index.vault, other, ["b.md"])
    other.close()


def overwrite_middle(file):
    data = file.read_bytes()
    file.write_bytes(data[:8192] + b"\xff" * (len(data) - 8192))


def execute(statement):
    def spoil(file):
        db = sqlite3.connect(file, isolation_level=None)
        db.execute(statement)
        db.close()

    return spoil


@pytest.mark.parametrize(
    "spoil",
    [
        lambda file: file.write_bytes(b"not a database" * 100),
        lambda file: file.write_bytes(b""),
        lambda file: file.write_bytes(file.read_bytes()[:5000]),
        overwrite_middle,
        execute(f"PRAGMA user_version = {database.FORMAT + 1}"),
        execute("DROP TABLE terms"),
        execute("UPDATE notes SET meta = '{'"),
        execute("UPDATE parts_content SET c3 = '['"),
    ],
)
def test_a_damaged_index_or_one_of_another_version_is_rebuilt(root, vault, spoil):
    note(root, "a.md", "zeppelin")
    time.sleep(0.05)
    senses("index")
    spoil(Path(database.location(vault)))
    assert [hit["path"] for hit in senses_json("search", "zeppelin")["results"]] == ["a.md"]


def test_several_processes_can_build_one_index_at_once(root, vault):
    for number in range(1100):
        note(root, f"{number}.md", "zeppelin")
    command = [sys.executable, "-m", "senses", "index"]
    assert [process.wait() for process in [subprocess.Popen(command) for _ in range(3)]] == [0, 0, 0]
    db = database.connect(vault)
    assert db.execute("SELECT parts, (SELECT count(*) FROM notes) FROM terms WHERE term = 'zeppelin'").fetchone() == (
        1100,
        1100,
    )
    db.close()


@pytest.mark.parametrize("worker", [workers._WORKER, "raise SystemExit(1)"], ids=["sound", "dying"])
def test_workers_give_the_same_index_even_if_they_die(root, index, monkeypatch, worker):
    for number in range(9):
        note(root, f"設計{number}.md", f"word{number} [[設計0]]")
    index.refresh()
    alone, steps = dump(index.db), []
    monkeypatch.setattr(workers, "_WORTH_WORKERS", 2)
    monkeypatch.setattr(workers, "_WORKER", worker)
    assert index.refresh(rebuild=True, progress=lambda *step: steps.append(step)) == (9, 9, 0, True)
    assert dump(index.db) == alone
    assert steps[-1] == (9, 9)


def test_workers_run_neither_a_users_script_again_nor_a_module_of_the_working_folder(root, home):
    for number in range(9):
        note(root, f"{number}.md", "zeppelin")
    module = write(home, "repo/pickle.py", "open('ran', 'w')")
    script = """if True:
        import senses
        from senses.index import workers
        workers._WORTH_WORKERS = 2
        print("started")
        with senses.open() as memory:
            print(memory.refresh().changed)
    """
    command = [sys.executable, write(home, "unguarded.py", script)]
    assert subprocess.check_output(command, cwd=module.parent, text=True).split() == ["started", "9"]
    assert not (module.parent / "ran").exists()


def test_a_quiet_refresh_a_search_and_the_gate_load_no_parser(root, index):
    note(root, "a.md", "zeppelin")
    time.sleep(0.05)
    index.refresh()
    script = """if True:
        import sys
        from senses.index import database, refresh
        from senses.recall import prompt_gate
        from senses.recall import ranking
        from senses.vault.vault import open_vault
        vault = open_vault()
        db = database.connect(vault)
        assert refresh.refresh(vault, db).complete
        assert ranking.search(vault, db, "zeppelin") and prompt_gate.judge(vault, db, "zeppelin", None).pointers
        assert not {"yaml", "xxhash", "markdown_it", "dataclasses", "subprocess", "numpy"} & set(sys.modules)
    """
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
