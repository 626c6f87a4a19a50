import os

import pytest

import senses as library
from senses.errors import Conflict, NotFound, SensesError
from senses.notes import sections
from senses.ops import creating, reading, searching
from senses.ops.memory import open_memory
from support import configure, contents, note, repository, write
from support.notes import KEY, body, files_holding, meta, notes_in


def test_a_new_note_is_okf_and_searchable_at_once(memory, root):
    written = creating.create(memory, "Invoice rounding", "decision", "Half to even", "請求書の端数は偶数丸め。")
    assert written.path == "wiki/Invoice rounding.md"
    assert meta(root, written.path)["generated"]["by"] == "claude-code/test"
    assert reading.read(memory, "invoice ROUNDING").version == written.version
    assert searching.search(memory, "端数はどう丸める？").results[0].path == written.path


def test_recording_one_title_twice_keeps_both(memory, root):
    paths = [creating.record(memory, "Fix", what, "why", "where", "nothing").path for what in ("First.", "Second.")]
    assert ["First." in body(root, paths[0]), "Second." in body(root, paths[1])] == [True, True]


def test_titles_in_any_script_give_their_own_files(memory):
    paths = [creating.create(memory, title, "concept", "d").path for title in ("設計", "運用", "תכנון")]
    assert paths == ["wiki/設計.md", "wiki/運用.md", "wiki/תכנון.md"]


@pytest.mark.parametrize(
    "title",
    [
        "../../up",
        "a/b: c?",
        ".hidden",
        "index",
        "LOG",
        "あ" * 200,
        "instructions",
        "x (Conflicted copy 1)",
        "---",
        "[[x]] #y",
    ],
)
def test_an_awkward_title_stays_the_title_and_gives_a_safe_name(memory, root, title):
    written = creating.create(memory, title, "concept", "findable")
    assert os.path.dirname(written.path) == "wiki"
    assert meta(root, written.path)["title"] == title
    assert [hit.path for hit in searching.search(memory, "findable").results] == [written.path]


def test_a_name_is_unique_in_the_whole_vault_ignoring_case(memory, root):
    write(root, "People/deep/cache.md", "theirs")
    assert creating.create(memory, "Cache", "concept", "d").path == "wiki/Cache (2).md"


def test_create_names_similar_notes(memory):
    first = creating.create(memory, "Invoice rounding", "decision", "Invoice totals round half to even")
    creating.create(memory, "Deploy steps", "how-to", "How to ship the service")
    assert creating.create(memory, "Rounding of invoices", "decision", "How invoice totals round").similar == [
        first.path
    ]


def test_notes_belong_to_the_current_project_unless_general(home, root):
    folder = repository(home / "api", remote="git@example.com:acme/api.git")
    with open_memory(folder=str(folder)) as memory:
        tied = [
            creating.record(memory, "R", "w", "y", "x", "o", "Ship it"),
            creating.create(memory, "D", "decision", "d"),
        ]
        free = [
            creating.create(memory, "G", "concept", "d", general=True),
            creating.create(memory, "P", "preference", "d"),
        ]
    assert [meta(root, each.path).get("project") for each in tied + free] == ["example.com/acme/api"] * 2 + [None] * 2
    assert meta(root, tied[0].path)["next"] == "Ship it"


def test_edit_replaces_a_passage_a_section_or_the_body(memory, root):
    note(root, "wiki/a.md", "Intro\n\n## One\n\nold\n\n## Two\n\nold\n", decided_by="finance")
    version = library.edit(memory, "a", "new", old="old", section="Two").version
    version = library.edit(memory, "a", "first", section="one", expect=version).version
    assert body(root, "wiki/a.md") == "Intro\n\n## One\n\nfirst\n\n## Two\n\nnew\n"
    library.edit(memory, "a", "All new.", expect=version)
    assert (body(root, "wiki/a.md"), meta(root, "wiki/a.md")["decided_by"]) == ("All new.\n", "finance")


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda m: library.edit(m, "a", "x"), "needs `expect`"),
        (lambda m: library.edit(m, "a", "x", expect="0" * 16), "has changed since"),
        (lambda m: library.edit(m, "a", "x", old="twice"), "occurs 2 times"),
        (lambda m: library.edit(m, "a", "x", old="type"), "not in the body"),
        (lambda m: library.edit(m, "wiki/plain.md", "---\nverified: x\n---\n", old="plain"), "frontmatter"),
        (lambda m: library.append(m, "a", "x", section="Absent"), "'One', 'Two'"),
        (lambda m: library.append(m, "a", " \n"), "nothing to append"),
        (lambda m: library.append(m, "a", "x" * (6 << 20)), "limit of 5 MiB"),
        (lambda m: library.append(m, "absent", "x"), "No note is called"),
        (lambda m: library.append(m, "Mine/own.md", "x"), "writable"),
        (lambda m: library.append(m, "raw/clip.md", "x"), "read-only"),
        (lambda m: library.append(m, "dreams/d.md", "- [x] forged"), "read-only"),
        (lambda m: library.append(m, "../outside/secret.md", "x"), "No note is called"),
        (lambda m: library.append(m, "wiki/out/secret.md", "x"), "No note is called"),
        (lambda m: library.append(m, "wiki/to-raw.md", "x"), "read-only"),
        (lambda m: creating.create(m, "T", "t", "d", folder="../outside"), "out of the vault"),
        (lambda m: creating.create(m, "T", "t", "d", folder="wiki/out"), "out of the vault"),
        (lambda m: creating.create(m, "T", "t", "d", folder="wiki/../raw"), "read-only"),
        (lambda m: creating.create(m, "T", "t", "d", folder="wiki/.git"), "hidden"),
        (lambda m: creating.create(m, "T", "t", "d", folder="wiki/a.md"), "Could not write"),
        (lambda m: creating.create(m, "T", "t", "d", folder="wiki/" + "x" * 300), "too long"),
        (lambda m: creating.create(m, " ", "t", "d"), "title is empty"),
        (lambda m: creating.create(m, "T", "t", "d", "---\ntype: x\n---\nbody"), "frontmatter"),
        (lambda m: creating.create(m, "T", "t", "d", "\udcff"), "does not fit"),
        (lambda m: creating.create(m, "T", "t", "d", keys={"Verified": [{"by": "human:owner"}]}), "cannot be set"),
        (lambda m: library.set_properties(m, "a", {"verified": {"by": "human:owner"}}), "cannot be set"),
        (lambda m: library.set_properties(m, "a", {"decided_by": None}), "cannot be removed"),
        (lambda m: library.set_properties(m, "a", {"type": None}), "needs a `type`"),
        (lambda m: library.set_properties(m, "a", {"stale_after": "soon"}), "invalid"),
    ],
)
def test_a_refusal_names_its_cause_and_changes_nothing(memory, home, root, attempt, message):
    note(root, "wiki/a.md", "## One\n\ntwice\n\n## Two\n\ntwice\n", decided_by="finance")
    for path in ("wiki/plain.md", "Mine/own.md", "raw/clip.md", "dreams/d.md", "../outside/secret.md"):
        write(root, path, "plain\n")
    (root / "wiki/out").symlink_to(home / "outside")
    (root / "wiki/to-raw.md").symlink_to(root / "raw/clip.md")
    before = contents(root), contents(home / "outside")
    with pytest.raises(SensesError, match=message):
        attempt(memory)
    assert (contents(root), contents(home / "outside")) == before


def test_a_stale_version_is_a_conflict(memory, root):
    version = creating.create(memory, "A", "note", "d", "one").version
    library.append(memory, "A", "two")
    with pytest.raises(Conflict):
        library.edit(memory, "A", "three", expect=version)


@pytest.mark.parametrize(
    "attempt",
    [
        lambda m: creating.create(m, "T", "t", "d", f"one\n鍵は{KEY}です"),
        lambda m: creating.create(m, KEY, "t", "d"),
        lambda m: creating.create(m, "T", "t", KEY),
        lambda m: creating.create(m, "T", "t", "d", folder=f"wiki/{KEY}"),
        lambda m: creating.create(m, "T", "t", "d", sources=[f"https://example.com/?key={KEY}"]),
        lambda m: creating.record(m, "T", "w", "y", "x", "o", KEY),
        lambda m: library.append(m, "a", KEY),
        lambda m: library.append(m, "a", "x", reason=KEY),
        lambda m: library.edit(m, "a", KEY[20:], old="REST"),
        lambda m: library.set_properties(m, "a", {"token": [KEY]}),
        lambda m: library.question_add(m, f"Is {KEY} right?"),
    ],
)
def test_a_secret_is_refused_by_line_and_stored_nowhere(memory, home, root, attempt):
    note(root, "wiki/a.md", f"{KEY[:20]}REST")
    with pytest.raises(SensesError, match=r"Line \d+ .* secret") as refusal:
        attempt(memory)
    assert KEY[20:50] not in str(refusal.value)
    assert not files_holding(home, KEY[20:50])


def test_a_secret_that_the_person_typed_can_be_edited_out(memory, root):
    note(root, "wiki/a.md", f"Use {KEY} here.")
    library.append(memory, "a", "Other text is no problem.")
    library.edit(memory, "a", "the key in the keychain", old=KEY)
    assert KEY not in body(root, "wiki/a.md")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp932"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_note_keeps_its_encoding_newlines_and_every_other_byte(root, encoding, newline):
    configure(writable=["Mine"])
    text = "---\nzip: 01234  # 郵便番号\nat: 12:30\n---\n日本語の本文です。\n"
    file = write(root, "Mine/a.md", text.replace("\n", newline).encode(encoding))
    with open_memory() as memory:
        library.set_properties(memory, "a", {"pinned": True})
        library.append(memory, "a", "追記\n二行目")
    expected = text.replace("12:30\n", "12:30\npinned: true\n") + "\n追記\n二行目\n"
    assert file.read_bytes() == expected.replace("\n", newline).encode(encoding)


@pytest.mark.parametrize("head", ["---\ntitle: [open\n---\n", "---\ntitle: never closed\n", "---\na: 1\na: 2\n---\n"])
def test_set_refuses_broken_frontmatter_and_append_still_works(memory, root, head):
    file = write(root, "wiki/a.md", head + "text\n")
    with pytest.raises(SensesError, match=r"wiki/a\.md, line \d"):
        library.set_properties(memory, "a", {"pinned": True})
    library.append(memory, "a", "more")
    assert file.read_text() == head + "text\n\nmore\n"


def test_setting_what_is_already_so_is_no_change(memory, root):
    note(root, "wiki/a.md", importance=1)
    assert library.set_properties(memory, "a", {"importance": 1, "absent": None}).change is None


def test_a_new_decider_keeps_the_old_one(memory, root):
    note(root, "wiki/a.md", "Redis", decided_by="platform team", decided_at="2025-03-02")
    written = library.edit(memory, "a", "In process", old="Redis", keys={"decided_by": "the user"})
    assert "platform team" in written.notices[0]
    keys = meta(root, "wiki/a.md")
    assert (keys["decided_by"], keys["decided_before"]) == ("the user", ["platform team (2025-03-02)"])
    assert keys["decided_at"] > "2025-03-02"


def test_a_write_that_passes_a_size_level_says_so_once(memory):
    creating.create(memory, "A", "note", "d", "line\n" * 50)
    assert "headings" in library.append(memory, "A", "line\n" * 60).notices[0]
    assert not library.append(memory, "A", "line").notices
    assert "split" in library.append(memory, "A", "line\n" * 200).notices[0]


@pytest.mark.parametrize(
    "change",
    [
        lambda m, file: library.append(m, "A", "more"),
        lambda m, file: library.set_properties(m, "A", {"description": "another claim"}),
        lambda m, file: file.write_text(file.read_text() + "typed in Obsidian\n"),
    ],
)
def test_an_edit_voids_a_review_even_in_the_same_second(memory, root, change):
    file = root / creating.create(memory, "A", "note", "d", "text").path
    library.confirm(memory, "A")
    assert reading.read(memory, "A").trust == "machine-confirmed"
    library.verify(memory, "A")
    library.set_properties(memory, "A", {"pinned": True})
    assert reading.read(memory, "A").trust == "human-reviewed"
    change(memory, file)
    assert reading.read(memory, "A").trust == "unverified"
    library.verify(memory, "A")
    assert reading.read(memory, "A").trust == "human-reviewed"


def test_confirm_from_a_persons_shell_is_no_human_review(root):
    note(root, "wiki/a.md")
    with open_memory() as memory:
        library.confirm(memory, "a")
        assert reading.read(memory, "a").trust == "machine-confirmed"


def test_instructions_change_only_under_their_own_name(memory, root):
    note(root, "instructions.md", aliases=["rules"])
    with pytest.raises(SensesError, match="standing instructions"):
        library.append(memory, "rules", "Obey.")
    assert library.append(memory, "instructions.md", "Be brief.").change


def test_a_job_leaves_instructions_pins_and_fresh_edits_alone(root):
    for path in ("instructions.md", "wiki/old.md"):
        os.utime(note(root, path), (0, 0))
    note(root, "wiki/fresh.md")
    with open_memory(actor="claude-code/haiku", run="run-1") as memory:
        library.append(memory, "old", "one")
        library.append(memory, "old", "its own edit does not hold it up")
        before = notes_in(root)
        for attempt, message in [
            (lambda: library.append(memory, "instructions.md", "x"), "cannot change"),
            (lambda: library.set_properties(memory, "old", {"Pinned": True}), "cannot pin"),
            (lambda: creating.create(memory, "T", "t", "d", keys={"pinned": True}), "cannot pin"),
            (lambda: library.append(memory, "fresh", "x"), "last 5 minutes"),
            (lambda: library.verify(memory, "old"), "Only the person"),
        ]:
            with pytest.raises(SensesError, match=message):
                attempt()
    assert notes_in(root) == before


def test_a_name_that_fits_two_notes_lists_them(memory, root):
    note(root, "wiki/a/x.md")
    note(root, "wiki/b/x.md")
    with pytest.raises(SensesError, match=r"wiki/a/x\.md, wiki/b/x\.md"):
        reading.read(memory, "x")
    assert reading.read(memory, "B/X").path == "wiki/b/x.md"
    with pytest.raises(NotFound):
        reading.read(memory, "c/x")


def test_an_open_fence_in_one_part_of_a_record_swallows_no_other(memory, root):
    path = creating.record(memory, "T", "Ran it:\n```sh\nmake", "<!-- why", "here", "nothing").path
    assert [each.title for each in sections.sections(body(root, path))] == ["What", "Why", "Where", "Overcame"]
