import os
import shutil

import pytest

from senses.errors import NotFound, SensesError
from senses.notes.text import MAX_NOTE_BYTES
from senses.ops import creating, editing, reading, verifying
from senses.ops.memory import open_memory
from senses.sources import ingest_queue, ledger, scanning
from senses.vault import marks
from support import configure, contents, git, note, repository, write
from support.ledger import allow, write_ledger
from support.source_findings import source_findings


def pending(memory):
    return {os.path.basename(each.path): each.state for each in scanning.scan(memory.vault).pending}


def mark_all(memory):
    ingest_queue.ingested(
        memory, [each.path for each in scanning.scan(memory.vault).pending], skipped="nothing to keep"
    )


def cite(memory, source, title="Rounding"):
    return creating.create(memory, title, "concept", "How tax is rounded", "Once.", sources=[str(source)]).path


def findings(memory):
    memory.refresh()
    return [(each.code, each.path) for each in source_findings(memory)]


@pytest.fixture(params=["raw", "Clippings", "outside"])
def inbox(request, root, docs):
    return docs if request.param == "outside" else root / request.param


def test_new_changed_moved_and_removed_files_are_told_apart(memory, inbox):
    for name in ("same", "edited", "moving", "going"):
        write(inbox, f"{name}.md", name)
    assert set(pending(memory).values()) == {"new"}
    mark_all(memory)
    assert pending(memory) == {}
    write(inbox, "edited.md", "EDITED")
    write(inbox, "fresh.md", "fresh")
    os.renames(inbox / "moving.md", inbox / "sub/moved.md")
    (inbox / "going.md").unlink()
    assert pending(memory) == {"edited.md": "changed", "fresh.md": "new", "moved.md": "moved", "going.md": "removed"}
    mark_all(memory)
    assert pending(memory) == {}


def test_an_edit_that_puts_the_time_back_is_seen(memory, docs):
    file = write(docs, "a.md", "one")
    before = file.stat()
    mark_all(memory)
    file.write_text("two")
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert pending(memory) == {"a.md": "changed"}


def test_a_checkout_that_touches_a_thousand_files_leaves_none_pending(memory, docs):
    repository(docs, files={f"d{number % 20}/{number}.md": f"text {number}" for number in range(1000)})
    ledger.add(memory, str(docs), from_now=True)
    git(docs, "checkout", "-q", "--orphan", "empty")
    git(docs, "rm", "-qrf", ".")
    git(docs, "checkout", "-q", "main")
    first, second = scanning.scan(memory.vault), scanning.scan(memory.vault)
    assert (first.pending, first.hashed) == ([], 1000)
    assert (second.pending, second.hashed, second.files) == ([], 0, 1000)
    write(docs, "d0/0.md", "edited")
    assert scanning.scan(memory.vault).hashed == 1


def test_a_source_is_marked_at_the_version_that_was_scanned(memory, inbox):
    file = write(inbox, "a.md", "one")
    (path,) = (each.path for each in scanning.scan(memory.vault).pending)
    file.write_text("two")
    assert ingest_queue.ingested(memory, [path], skipped="read").still_pending == [path]
    assert pending(memory) == {"a.md": "changed"}
    assert ingest_queue.ingested(memory, [path], skipped="read again").still_pending == []
    assert pending(memory) == {}


def test_a_source_is_cited_and_marked_at_the_version_that_was_read(memory, inbox):
    file = write(inbox, "a.md", "one")
    source = reading.read(memory, str(file))
    file.write_text("two")
    scanning.scan(memory.vault)
    page = cite(memory, file)
    (marked,) = ingest_queue.ingested(memory, [str(file)]).marked
    assert (marked.version, marked.cited_by) == (source.version, [page])
    assert pending(memory) == {"a.md": "changed"}
    assert findings(memory) == [("source-changed", page)]


def test_marking_is_all_or_nothing_and_needs_a_citation_or_a_reason(memory, root):
    cite(memory, write(root, "raw/a.md", "a"))
    write(root, "raw/b.md", "b")
    with pytest.raises(SensesError, match=r"No note cites raw/b\.md"):
        ingest_queue.ingested(memory, ["raw/a.md", "raw/b.md"])
    with pytest.raises(NotFound, match="not a source"):
        ingest_queue.ingested(memory, ["raw/a.md", "raw/typo.md"])
    assert len(pending(memory)) == 2
    ingest_queue.ingested(memory, ["raw/a.md", "raw/b.md"], skipped="an | advert")
    kept = {path: mark[2:] for path, mark in marks.load(memory.vault).items()}
    assert kept == {"raw/a.md": (["wiki/Rounding.md"], ""), "raw/b.md": ([], "an | advert")}


def test_a_lost_state_folder_or_a_second_device_does_no_work_twice(memory, root, docs, home):
    write(root, "raw/設計 [v2] | final.md", "skipped")
    cite(memory, write(docs, "cited.md", "cited"))
    mark_all(memory)
    shutil.rmtree(home / ".local/state")
    with open_memory() as elsewhere:
        assert pending(elsewhere) == {}
        write(root, "raw/設計 [v2] | final.md", "edited on the second device")
        mark_all(elsewhere)
        assert pending(elsewhere) == {}
    tables = b"".join(contents(root / "log").values())
    assert len(list(root.glob("log/ingested-*"))) == 2
    assert b"cited.md" not in tables


def test_lint_flags_a_page_whose_source_changed_or_vanished(memory, inbox):
    file = write(inbox, "税 100%.md", "one")
    page = cite(memory, file)
    assert findings(memory) == []
    file.write_text("two")
    assert findings(memory) == [("source-changed", page)]
    editing.append(memory, page, "Twice.", sources=[str(file)])
    assert findings(memory) == []
    file.write_text("three")
    verifying.confirm(memory, page)
    assert findings(memory) == []
    file.unlink()
    assert findings(memory) == [("source-missing", page)]


@pytest.mark.parametrize("resource", ["raw/a b.md", "/raw/a%20b.md", "../raw/a%20b.md#Top", "[[a b]]"])
def test_a_citation_that_was_typed_in_is_held_to_the_ingested_version(memory, root, resource):
    file = write(root, "raw/a b.md", "one")
    note(root, "wiki/page.md", sources=[{"resource": resource}, "https://example.com/a.md", "a talk about Node.js"])
    assert ingest_queue.ingested(memory, ["raw/a b.md"]).marked[0].cited_by == ["wiki/page.md"]
    assert findings(memory) == []
    file.write_text("two")
    assert findings(memory) == [("source-changed", "wiki/page.md")]


def test_marking_a_moved_source_points_its_citations_at_the_new_place(memory, inbox):
    scanning.scan(memory.vault)
    page = cite(memory, write(inbox, "a.md", "one"))
    mark_all(memory)
    (inbox / "a.md").rename(inbox / "b.md")
    assert ingest_queue.batch(memory).pending[0].cited_by == [page]
    mark_all(memory)
    assert reading.read(memory, page).frontmatter["sources"][0]["resource"].endswith("/b.md")
    assert findings(memory) == []


def test_two_sources_of_one_name_get_two_footnotes(memory, docs):
    sources = [str(write(docs, f"{folder}/guide.md", folder)) for folder in "ab"]
    page = creating.create(memory, "Guides", "concept", "Both guides", sources=sources).path
    assert len({entry["id"] for entry in reading.read(memory, page).frontmatter["sources"]}) == 2


@pytest.mark.parametrize("fault", ["unreadable", "unreadable in the vault", "missing", "invalid"])
def test_a_folder_that_cannot_be_scanned_stops_everything(memory, root, docs, forbid, fault):
    write(root, "raw/sub/a.md", "a")
    write(docs, "sub/b.md", "b")
    named = {"unreadable": docs / "sub", "unreadable in the vault": root / "raw/sub", "missing": docs}.get(fault)
    if fault == "missing":
        shutil.rmtree(docs)
    elif fault == "invalid":
        write_ledger("folders: [")
    else:
        forbid(named)
    for attempt in (
        lambda: scanning.scan(memory.vault),
        lambda: ingest_queue.ingested(memory, ["raw/sub/a.md"], skipped="x"),
    ):
        with pytest.raises(SensesError, match=str(named or "ledger.yaml, line")):
            attempt()
    assert marks.load(memory.vault) == {}


def test_an_unreadable_evicted_or_excluded_file_is_not_taken_for_a_removed_one(memory, root, docs, forbid):
    locked = write(docs, "locked.md", "a")
    write(docs, "excluded.md", "b")
    evicted = write(root, "raw/evicted.md", "c")
    mark_all(memory)
    locked.touch()
    forbid(locked)
    evicted.rename(root / "raw/.evicted.md.icloud")
    allow({"path": docs, "exclude": ["excluded.md"]})
    found = scanning.scan(memory.vault)
    assert found.pending == []
    assert [each.path for each in found.problems] == ["raw/evicted.md", str(locked)]
    assert "iCloud" in found.problems[0].message
    with pytest.raises(SensesError, match="Permission denied"):
        ingest_queue.ingested(memory, [str(locked)], skipped="x")


def test_huge_binary_and_linked_files_are_reported_and_images_listed(memory, root, home):
    write(root, "raw/huge.md", b"a" * (MAX_NOTE_BYTES + 1))
    write(root, "raw/program.md", b"\x7fELF\0\0\0\x01\0")
    write(root, "raw/board.PNG", b"\x89PNG\0")
    (root / "raw/link.md").symlink_to(write(home, "outside.md", "text"))
    (root / "raw/folder").symlink_to(home)
    found = scanning.scan(memory.vault)
    messages = {each.path: each.message for each in found.problems}
    assert (found.pending, found.images) == ([], ["raw/board.PNG"])
    assert "5 MiB" in messages["raw/huge.md"]
    assert "binary" in messages["raw/program.md"]
    assert "symlink" in messages["raw/link.md"]
    assert "symlink" in messages["raw/folder"]
    ingest_queue.ingested(memory, [*messages, *found.images], skipped="seen")
    found = scanning.scan(memory.vault)
    assert (found.problems, found.images) == ([], [])


def test_the_clippings_setting_exclusions_and_conflict_copies_are_respected(root):
    configure(clippings="inbox/web/", exclude=["diary*"])
    names = ["Inbox/Web/a.md", "Inbox/b.md", "Clippings/c.md", "raw/diary.md", "raw/d (Conflicted copy 1).md"]
    for name in names:
        write(root, name, name)
    with open_memory() as memory:
        assert pending(memory) == {"a.md": "new"}


def test_a_batch_is_bounded_and_takes_the_vaults_own_sources_first(memory, root, docs):
    for number in range(12):
        write(docs, f"{number}.md", str(number))
    write(root, "raw/Tax guide.md", "text")
    work = ingest_queue.batch(memory)
    assert (len(work.pending), work.more) == (10, 3)
    assert (work.pending[0].path, work.pending[0].footnote) == ("raw/Tax guide.md", "[^tax-guide]")


def test_adding_a_folder_says_how_much_it_queues_and_from_now_queues_nothing(memory, home):
    for name in ("a/1.md", "a/2.md", "a/secrets.md", "b/3.md"):
        write(home, name, name)
    assert ledger.add(memory, "~/a").queued == 2
    assert ledger.add(memory, "~/b", "work", from_now=True).queued == 0
    assert pending(memory) == {"1.md": "new", "2.md": "new"}
    write(home, "b/3.md", "edited")
    assert ledger.add(memory, "~/a", "private").private
    assert pending(memory) == {"3.md": "changed"}


def test_a_folder_that_cannot_be_scanned_is_not_added(memory, home, forbid):
    forbid(write(home, "a/sub/1.md", "text").parent)
    with pytest.raises(SensesError, match="a/sub"):
        ledger.add(memory, "~/a")
    assert ledger.folders(memory.vault).folders == []


def test_a_private_folder_that_is_not_where_the_ledger_says_is_reported(memory, docs):
    write(docs, "hr/pay.md", "text")
    allow(
        docs, {"path": f"{docs}/hr\u3000", "category": "private"}, {"path": docs.parent / "legl", "category": "private"}
    )
    found = scanning.scan(memory.vault)
    assert (found.pending, [each.path for each in found.problems]) == ([], [str(docs.parent / "legl")])


def test_the_sources_on_a_disk_that_is_not_mounted_are_not_missing(memory, docs):
    cite(memory, write(docs, "a.md", "text"))
    shutil.rmtree(docs)
    assert findings(memory) == []


def test_a_batch_says_which_project_a_source_is_from(memory, api):
    allow(api)
    assert [each.project for each in ingest_queue.batch(memory).pending] == ["github.com/acme/api"]


@pytest.mark.parametrize("name", ["Makefile", "src/adr-new"])
def test_a_file_with_no_extension_can_be_cited(memory, home, name):
    file = write(home, f"tool/{name}", "check:\n")
    written = creating.create(memory, "Run make check", "how-to", "Use make.", "Always.", sources=[str(file)])
    assert f"~/tool/{name}" in (home / memory.vault.file(written.path)).read_text()
    with pytest.raises(NotFound):
        creating.create(memory, "Other", "how-to", "Other.", "Never.", sources=[f"{file}-absent"])
