"""What a person typed stays theirs, and the format's rules hold."""

import pytest

import senses as library
from senses.errors import SensesError
from senses.notes import okf
from senses.notes.names import file_stem
from senses.ops import reading
from support import note, senses, senses_json
from support.notes import KEY


def test_a_typed_key_is_masked_and_the_mask_is_never_written_back(root, memory):
    file = note(root, "wiki/Deploy.md", f"Use {KEY} on Fridays.\n", password="Harbor" + "2291!")
    read = reading.read(memory, "Deploy")
    assert KEY not in str(read) and "Harbor" not in str(read) and "masked" in read.notices[0]
    with pytest.raises(SensesError, match="mask in its place"):
        library.edit(memory, "Deploy", read.body.replace("Fridays", "Mondays"), expect=read.version)
    written = library.edit(memory, "Deploy", "Mondays", old="Fridays")
    assert f"Use {KEY} on Mondays." in file.read_text()
    library.edit(memory, "Deploy", "The key is in the safe.", expect=written.version)
    assert KEY not in file.read_text()


def test_the_root_index_keeps_its_frontmatter(root):
    senses("init")
    index = root / "index.md"
    index.write_text(index.read_text().replace('"0.3"\n', '"0.3"\ntitle: Our notes  # mine\n'))
    senses("create", "Tabs", "--type", "preference", "--description", "Tabs.")
    assert "title: Our notes  # mine\n---\n" in index.read_text() and "Tabs" in index.read_text()


def test_a_successors_path_is_percent_encoded_and_followed(root, memory):
    old = note(root, "wiki/Old.md", "Redis.")
    note(root, "wiki/New way.md", "Tables.")
    library.supersede(memory, "Old", "New way")
    assert "/wiki/New%20way.md" in old.read_text()
    senses("move", "New way", "Newer way")
    assert "/wiki/Newer%20way.md" in old.read_text()
    assert senses_json("search", "Redis")["results"][0]["path"] == "wiki/Newer way.md"


def test_a_date_that_cannot_be_read_is_not_fresh():
    assert okf.labels("a.md", {"stale_after": "Q1 2020"}, now=0) == ["stale", "unreadable stale_after"]
    assert okf.labels("a.md", {"stale_after": ""}, now=0) == []


def test_an_actor_of_another_scheme_is_a_machine():
    meta = {"verified": [{"by": "agent:bot", "at": "2026-01-01"}]}
    assert okf.problems(meta) == [] and okf.trust(meta) == "machine-confirmed"


@pytest.mark.parametrize(
    ("title", "stem"),
    [("50%% off %%", "50% off %"), ("con.txt", "con txt"), ("NUL .tar.gz", "NUL tar.gz"), ("index.html", "index.html")],
)
def test_file_names_are_safe_in_obsidian_and_on_windows(title, stem):
    assert file_stem(title) == stem
