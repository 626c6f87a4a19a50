"""What a person types in a generated page outlasts its rewriting."""

import re
import shutil

import pytest

from support import senses, senses_json
from support.notes import body

TYPED = "## Mine\n\n- **Call** the auditor\n\n```\n来週\n```"


def create(title):
    senses("create", title, "--type", "constraint", "--description", f"The rule of {title}.", stdin="Text.")


def as_of_an_earlier_release(file):
    file.write_text(re.sub(r" <!-- [0-9a-f]+ -->", "", file.read_text()))


@pytest.mark.parametrize("page", ["Home.md", "index.md", "log.md"])
def test_typed_text_moves_to_a_note_that_home_names_and_search_finds(root, page):
    create("a")
    (root / page).write_bytes(f"{(root / page).read_text()}\n{TYPED}\n".replace("\n", "\r\n").encode())
    create("b")
    create("c")
    assert body(root, f"Typed in {page}").strip() == TYPED
    assert f"(Typed%20in%20{page})" in (root / "Home.md").read_text()
    assert "(wiki/c.md)" in (root / page).read_text()
    assert senses_json("search", "auditor")["results"][0]["path"] == f"Typed in {page}"


@pytest.mark.parametrize("writer", ["another device", "an earlier release"])
def test_a_page_written_elsewhere_gives_up_only_what_was_typed(home, root, writer):
    create("a")
    page = root / "Home.md"
    page.write_text(page.read_text().replace("## Rules\n", "## Rules\n\n- Call the auditor\n"))
    shutil.rmtree(home / ".local/state/senses")
    if writer == "an earlier release":
        for name in ("Home.md", "index.md", "log.md"):
            as_of_an_earlier_release(root / name)
    senses("archive", "a")
    assert [file.name for file in root.glob("Typed*")] == ["Typed in Home.md"]
    assert body(root, "Typed in Home.md").strip() == "- Call the auditor"


def test_text_typed_in_a_conflict_copy_of_a_page_is_kept(root):
    create("a")
    copy = root / "Home.sync-conflict-20260101-101010-ABCDEFG.md"
    copy.write_text((root / "Home.md").read_text() + "Call the auditor.\n")
    create("b")
    assert not copy.exists() and body(root, "Typed in Home.md").strip() == "Call the auditor."


def test_links_that_obsidian_repairs_are_no_typing(root):
    create("a")
    (root / "wiki/a.md").rename(root / "wiki/z.md")
    for page in ("Home.md", "index.md", "log.md"):
        (root / page).write_text((root / page).read_text().replace("[a](wiki/a.md)", "[z](wiki/z.md)"))
    create("b")
    assert not list(root.glob("Typed*"))
