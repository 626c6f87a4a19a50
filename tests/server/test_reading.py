import base64
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from senses.errors import SensesError
from senses.notes.text import without_embedded_files
from senses.ops import editing, reading, searching
from support import note, senses_json, write
from support.mcp import server

DATA = base64.b64encode(random.Random(1).randbytes(300_000)).decode() + "/S3/npm+"
CLIPPING = f"Before.\n\n![Chart](data:image/png;base64,{DATA})\n\nAfter.\n"


def test_a_long_note_comes_in_pages_that_add_up(root):
    text = "## Start\n\n" + "".join(f"line {number}\n" for number in range(14_000)) + "## End\n\n" + "x" * 40_000
    note(root, "wiki/long.md", text)
    with server() as vault:
        pages = [vault.call("read", note="long")]
        while offset := pages[-1]["next_offset"]:
            pages.append(vault.call("read", note="long", offset=offset))
        assert "past the end" in vault.refusal("read", note="long", offset=len(text) + 1)
    assert "".join(page["body"] for page in pages) == text
    assert max(len(page["body"]) for page in pages) <= reading.PAGE
    assert "Start; End" in pages[0]["notices"][1]
    assert senses_json("read", "long")["body"] == text
    assert senses_json("read", "long", "--offset", "10", "--limit", "16")["body"] == "line 0\nline 1\n"


@pytest.mark.parametrize("path", ["raw/clip.md", "wiki/clip.md"])
def test_an_embedded_image_is_neither_read_nor_searched(root, memory, path):
    write(root, path, CLIPPING)
    assert reading.read(memory, path).body == "Before.\n\n![Chart](data:image/png;data-left-out)\n\nAfter.\n"
    assert searching.search(memory, "S3 npm").results == []
    assert searching.search(memory, "chart").results[0].path == path


def test_writing_back_what_was_read_cannot_erase_an_image(root, memory):
    file = note(root, "wiki/clip.md", CLIPPING)
    found = reading.read(memory, "clip")
    with pytest.raises(SensesError, match="would erase it"):
        editing.edit(memory, "clip", found.body + "More.\n", expect=found.version)
    editing.edit(memory, "clip", "Later.", old="After.")
    assert DATA in file.read_text()


@given(st.text(max_size=50), st.text(max_size=50))
def test_only_the_data_is_left_out(before, after):
    text = f'{before} "data:image/svg+xml;charset=utf-8;base64,{DATA[:400]}" {after}'
    assert without_embedded_files(text) == f'{before} "data:image/svg+xml;charset=utf-8;data-left-out" {after}'
