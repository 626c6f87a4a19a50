"""Adopting a wiki queues no source that it holds already, and every source that it does not."""

import pytest

from senses.ops import creating
from senses.ops.memory import open_memory
from support import configure, note, write
from support.jobs import age, pending

CLIP = "raw/Kiln Guide.md"


@pytest.fixture(params=[{"schema": "SCHEMA.md"}, {}], ids=["schema", "no settings"])
def clip(root, request):
    write(root, "SCHEMA.md", "How this wiki is kept.\n")
    configure(**request.param)
    return note(root, CLIP, "Fire slowly.\n", source="https://www.example.com/kilns/?id=7&utm_source=feed")


@pytest.mark.parametrize(
    ("page", "body", "keys"),
    [
        ("wiki/a.md", "", {"raw_sources": [CLIP]}),
        ("wiki/a.md", "", {"sourceFile": "[[Kiln Guide]]"}),
        ("wiki/a.md", "", {"原文": "Kiln Guide.md"}),
        ("wiki/a.md", "", {"url": "http://example.com/kilns?id=7"}),
        ("wiki/a.md", "", {"sources": ["https://example.com/kilns?id=7#top"]}),
        ("sources/kiln-guide.md", "", {}),
        ("wiki/sources/2026-08-11 Kiln guide.md", "", {}),
        ("wiki/kiln_guide.md", "", {"type": "source"}),
        ("wiki/sources/a.md", "From [[raw/Kiln Guide]].", {}),
    ],
)
def test_a_source_that_a_page_stands_on_is_not_queued(root, clip, page, body, keys):
    note(root, page, f"Slowly. {body}\n", **keys)
    assert pending() == []


@pytest.mark.parametrize(
    ("page", "body", "keys"),
    [
        ("wiki/kiln-guide.md", "", {"type": "concept"}),
        ("wiki/a.md", "To read: [[Kiln Guide]]", {}),
        ("wiki/a.md", "", {"url": "https://example.com/kilns?id=8"}),
        ("wiki/a.md", "", {"resources": ["[[Kiln Guide]]"]}),
    ],
)
def test_a_mere_likeness_or_mention_leaves_it_in_the_queue(root, clip, page, body, keys):
    note(root, page, f"Slowly. {body}\n", **keys)
    assert pending() == [CLIP]


def test_a_later_clipping_of_the_same_address_is_news(root, clip):
    age(note(root, "sources/kiln-guide.md", "Slowly.\n", url="https://example.com/kilns?id=7"), minutes=24 * 60)
    assert pending() == [CLIP]


@pytest.mark.parametrize("link", ["[[raw/Kiln Guide]]", "[the guide](../raw/Kiln%20Guide.md)"])
def test_under_a_schema_a_link_into_raw_is_a_citation_unless_a_job_wrote_it(root, clip, link):
    configure(schema="SCHEMA.md")
    with open_memory(actor="claude-code/haiku", run="maintain-1") as memory:
        creating.create(memory, "Firing", "concept", "On firing.", body=f"Slowly ({link}).", keys={"sources": [CLIP]})
    assert pending() == [CLIP]
    note(root, "wiki/a.md", f"Slowly ({link}).\n")
    assert pending() == []
