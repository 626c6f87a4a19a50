"""In a conversation too, a source is done only as far as the model has read it."""

import pytest

from support import contents, senses, write
from support.documents import scan
from support.jobs import pending
from support.mcp import server

LONG = "raw/long.md"


def mark(vault, path):
    return vault.call("sources", action="ingested", paths=[path], skipped="dull")


@pytest.fixture
def long_source(root):
    write(root, LONG, "# Start\n\n" + "Tax is rounded once for each invoice.\n" * 1600)


def test_the_rest_of_a_long_source_waits(long_source):
    with server() as vault:
        offset = vault.call("read", note=LONG)["next_offset"]
        vault.call("read", note=LONG, offset=55_000)
        assert f"offset={offset}" in mark(vault, LONG)["notices"][0]
        assert mark(vault, LONG)["still_pending"] == [LONG]
    with server() as vault:
        (waiting,) = vault.call("sources", action="scan")["pending"]
        assert (waiting["state"], waiting["offset"]) == ("unfinished", offset)
        while offset:
            offset = vault.call("read", note=LONG, offset=offset).get("next_offset")
        assert not mark(vault, LONG).get("still_pending")
    assert pending() == []


def test_a_source_that_changes_halfway_starts_again(root, long_source):
    with server() as vault:
        vault.call("read", note=LONG)
        mark(vault, LONG)
        write(root, LONG, "Tax is rounded for each line.\n")
        (waiting,) = vault.call("sources", action="scan")["pending"]
    assert (waiting["state"], waiting.get("offset", 0)) == ("changed", 0)


def test_the_person_may_mark_what_is_unread(long_source):
    with server() as vault:
        vault.call("read", note=LONG, section="Start")
        assert mark(vault, LONG)["still_pending"] == [LONG]
    senses("ingested", LONG, "--skipped", "dull")
    assert pending() == []


def test_the_text_of_a_scan_is_not_its_pages(root):
    write(root, "raw/scan.pdf", scan("red", "blue"))
    with server() as vault:
        vault.call("read", note="raw/scan.pdf")
        assert mark(vault, "raw/scan.pdf")["still_pending"] == ["raw/scan.pdf"]


def test_a_purge_leaves_no_record_of_how_far_a_source_was_read_or_for_which_page(home, root, long_source):
    with server() as vault:
        vault.call("read", note=LONG)
        vault.call("create", title="Wumpus", type="concept", description="Tax.", body="Once.", sources=[LONG])
        vault.call("sources", action="ingested", paths=[LONG])
        vault.call("read", note=LONG)

    def naming(name):
        return [path for path, data in contents(home).items() if name in data and "index.db" not in path]

    senses("purge", "Wumpus", "--yes")
    assert naming(b"Wumpus") == [] and pending() == [LONG]
    senses("purge", LONG, "--yes")
    assert naming(b"long.md") == [] and pending() == []
