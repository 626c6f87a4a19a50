"""Screenshots in raw/: which the job is given, and that the model sees them."""

import base64
import json
import random
import struct
import zlib

import pytest

from senses import job_preview, job_run
from senses.errors import SensesError
from senses.notes import frontmatter
from senses.ops import images
from senses.sources import scanning
from support import configure, write
from support.claude import say
from support.jobs import ingesting, only, tool
from support.ledger import allow

SHOT = "raw/スクリーンショット 1.png"
PAGE = "wiki/Invoice rounding.md"


def png(width=8, height=8):
    """Grey noise, which takes about a byte for each pixel."""

    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    noise = random.Random(1)
    rows = b"".join(b"\0" + noise.randbytes(width) for _ in range(height))
    header = struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", zlib.compress(rows, 0)) + chunk(b"IEND", b"")


def images_seen(request):
    contents = [message["content"] for message in request["messages"] if isinstance(message["content"], list)]
    results = [block["content"] for content in contents for block in content if block["type"] == "tool_result"]
    parts = [part for result in results if isinstance(result, list) for part in result]
    return [base64.b64decode(part["source"]["data"]) for part in parts if part["type"] == "image"]


def given():
    return [each["path"] for each in json.loads(job_preview("maintain").prompt)["sources"]]


def test_the_maker_and_the_checker_both_see_a_clipped_image(claude, root, vault):
    shot = "Clippings/図 1.png"
    write(root, shot, png())
    making = [*ingesting(shot), say("Done.")]
    claude.script(*making, tool("read", note=PAGE), tool("read", note=shot), tool("check", action="confirm", note=PAGE))

    made, checked = job_run("maintain").runs

    assert (made.outcome, checked.outcome) == ("done", "done")
    assert images_seen(claude.requests()[1]) == images_seen(claude.requests()[-1]) == [png()]
    assert frontmatter.parse((root / PAGE).read_text()).meta["verified"]
    assert scanning.scan(vault).images == []
    assert job_run("maintain").runs[0].outcome == "idle"


@pytest.mark.parametrize(("width", "height"), [(2880, 1800), (400, 12_000)])
def test_a_large_screenshot_arrives_within_the_limits_of_the_api(claude, root, width, height):
    configure(jobs=only("maintain"))
    write(root, SHOT, png(width, height))
    claude.script(*ingesting(SHOT))

    assert job_run("maintain").runs[0].outcome == "done"

    (seen,) = images_seen(claude.requests()[1])
    assert len(base64.b64encode(seen)) <= 5 * 1024 * 1024
    assert len(seen) < width * height, "the client has scaled it down"


def test_a_damaged_image_that_the_model_never_saw_is_named(claude, root, vault):
    configure(jobs=only("maintain"))
    write(root, SHOT, png()[:12] + b"cut short")
    claude.script(*ingesting(SHOT))

    run = job_run("maintain").runs[0]

    assert images_seen(claude.requests()[1]) == []
    assert run.outcome == "done" and [each.path for each in scanning.scan(vault).problems] == [SHOT]


def test_texts_come_before_images(root, source):
    write(root, "raw/a.png", png())
    assert given() == [source, "raw/a.png"]


def test_an_image_is_known_by_its_bytes_and_not_its_name(memory, root):
    write(root, "raw/photo.JPG", png())
    assert images.look(memory, "raw/photo.JPG").media_type == "image/png"


@pytest.mark.parametrize(
    ("name", "size", "cause"),
    [("raw/big.png", 2400, "5 MiB"), ("raw/empty.png", 0, "not a PNG"), ("wiki/own.png", 8, "outside raw/")],
)
def test_an_image_that_cannot_be_shown_is_refused_and_costs_nothing(fake, memory, root, name, size, cause):
    write(root, name, png(size, size) if size else b"")
    with pytest.raises(SensesError, match=cause):
        images.look(memory, name)
    assert job_run("maintain").runs[0].outcome == "idle" and fake.starts() == []


def test_no_image_of_a_listed_folder_is_served(fake, memory, home):
    file = write(home, "docs/keys.png", png())
    allow(home / "docs")
    with pytest.raises(SensesError):
        images.look(memory, str(file))
    assert job_run("maintain").runs[0].outcome == "idle"
