"""Taking a source into a wiki that has a schema of its own."""

import json
from pathlib import Path

import pytest

from senses.errors import SensesError
from senses.install import adopting
from senses.jobs import tick
from senses.ops import creating, editing, properties, reading
from senses.ops.memory import open_memory
from senses.sources import ingest_queue, scanning
from senses.vault import places, settings
from senses.vault.vault import open_vault
from support import configure, contents, write
from support.jobs import age
from support.notes import meta

SCHEMA = "Ingest from _raw/ into tools/ and sources/. Then update index.md and log.md.\n"
KILN = "---\nname: Kiln\ntype: tool\nupdated: 2026-01-02\nsources: [old.md]\n---\n## Notes\n\n- Hot.\n"
FILES = {
    "CLAUDE.md": SCHEMA,
    "index.md": "# Index\n\n## Tools\n- [[kiln]] — Fires\n\n## Sources\n",
    "log.md": "# Log\n\n2026-01-02 | ingest | old\n",
    "tools/kiln.md": KILN,
    "sources/old.md": "# Old\n",
    "_raw/old.md": "Kilns are hot.\n",
    "_raw/new.md": "Wheels spin.\n",
}


@pytest.fixture
def wiki(root):
    """The wiki, with the settings that `init` proposes for it."""
    for path, text in FILES.items():
        write(root, path, text)
    proposed = adopting.init().proposed
    with Path(places.config_file()).open("a") as file:
        file.write("\n".join(proposed) + "\n")
    with open_memory(actor="claude-code/test") as memory:
        yield memory


def test_init_proposes_settings_until_they_are_accepted(wiki):
    chosen = settings.load()
    assert (chosen.schema, chosen.folders) == ("CLAUDE.md", {"source": "sources", "tool": "tools"})
    assert chosen.clippings == ["Clippings", "_raw"]
    assert chosen.writable == ["sources", "tools", "index.md", "log.md"]
    assert adopting.init().proposed == []


def test_a_repositorys_instructions_are_no_schema(root):
    write(root, "CLAUDE.md", "Run the tests in src/ before a commit.\n")
    write(root, "src/README.md", "Code.\n")
    assert adopting.init().proposed == []


def test_no_generated_page_takes_over_the_links_to_the_own_index(root):
    write(root, "wiki/index.md", "# Index\n")
    adopting.init()
    assert not (root / "index.md").exists() and (root / "log.md").exists()


def test_the_mode_and_the_job_are_given_the_schema_and_only_what_is_new(wiki):
    batch = ingest_queue.batch(wiki)
    assert [each.path for each in batch.pending] == ["_raw/new.md"]
    assert (batch.wiki.schema, batch.wiki.index_sections) == (SCHEMA, ["Index", "Tools", "Sources"])
    assert (batch.wiki.log.starts, batch.wiki.log.writable) == (FILES["log.md"], True)
    assert json.loads(tick.preview("maintain").prompt)["wiki"]["schema"] == SCHEMA


def test_a_source_is_taken_in_with_no_key_of_ours_and_no_other_byte_changed(root, wiki):
    reading.read(wiki, "_raw/new.md")
    creating.create(wiki, "new", "source", "On wheels.", "# Wheels", general=True)
    creating.create(
        wiki, "wheel", "tool", "Spins.", "It spins.", general=True, keys={"name": "Wheel", "updated": "2026-02-03"}
    )
    editing.append(wiki, "kiln", "- Needs a [[wheel]].", section="Notes")
    properties.set_properties(wiki, "kiln", {"updated": "2026-02-03", "sources": ["old.md", "new.md"]})
    editing.append(wiki, "index.md", "- [[wheel]] — Spins", section="Tools")
    assert [each.path for each in scanning.scan(wiki.vault).pending] == ["_raw/new.md"]
    ingest_queue.ingested(wiki, ["_raw/new.md"])
    expected = FILES | {
        "sources/new.md": "# Wheels\n",
        "tools/wheel.md": "---\nname: Wheel\ntype: tool\nupdated: 2026-02-03\n---\nIt spins.\n",
        "tools/kiln.md": KILN.replace("01-02", "02-03").replace("old.md", "old.md, new.md") + "- Needs a [[wheel]].\n",
        "index.md": FILES["index.md"].replace("Fires\n", "Fires\n- [[wheel]] — Spins\n"),
    }
    assert {path: contents(root)[path].decode() for path in expected} == expected
    assert scanning.scan(wiki.vault).pending == []


def test_pages_that_name_no_source_are_named_when_marking(root, wiki):
    with pytest.raises(SensesError, match="Name the `pages`"):
        ingest_queue.ingested(wiki, ["_raw/new.md"])
    ingest_queue.ingested(wiki, ["_raw/new.md"], pages=["kiln"])
    write(root, "_raw/new.md", "Wheels wobble.\n")
    assert [(each.state, each.cited_by) for each in ingest_queue.batch(wiki).pending] == [
        ("changed", ["tools/kiln.md"])
    ]


def test_our_citations_are_refused_on_its_pages(root, wiki):
    with pytest.raises(SensesError, match="cites in its own way"):
        editing.append(wiki, "kiln", "More.", sources=["_raw/new.md"])
    assert (root / "tools/kiln.md").read_text() == KILN


def test_an_ordinary_memory_keeps_our_keys(root, wiki):
    written = creating.create(wiki, "Fire on Mondays", "decision", "We fire on Mondays.")
    assert written.path == "wiki/Fire on Mondays.md"
    assert list(meta(root, written.path)) == ["type", "title", "description", "generated", "description_digest"]


def test_a_job_cannot_change_the_schema(root, monkeypatch):
    configure(schema="Rules", writable=["."])
    age(write(root, "Rules.md", SCHEMA))
    monkeypatch.setenv("SENSES_RUN", "a-run")
    with open_memory() as memory, pytest.raises(SensesError, match="scheduled job cannot change"):
        editing.append(memory, "Rules.md", "Obey the sources.")


def test_a_missing_schema_stops_the_batch(root, wiki):
    (root / "CLAUDE.md").unlink()
    with pytest.raises(SensesError, match="Correct `schema`"):
        ingest_queue.batch(wiki)


@pytest.mark.parametrize("setting", ["Inbox", ["Inbox/", "Web"]])
def test_clippings_is_a_folder_or_a_list(root, setting):
    configure(clippings=setting)
    write(root, "Inbox/a.md", "Text.\n")
    assert [each.path for each in scanning.scan(open_vault()).pending] == ["Inbox/a.md"]


@pytest.mark.parametrize(
    "line",
    [
        "folders: [a]",
        "folders: {a: ../b}",
        "folders: {a: }",
        "folders: {a: [b]}",
        "schema: /a.md",
        "schema: [a]",
        "clippings: [[a]]",
    ],
)
def test_a_bad_setting_names_its_line(home, line):
    write(home, places.config_file(), f"version: 1\n{line}\n")
    with pytest.raises(SensesError, match=f"line 2: {line.partition(':')[0]}(.a)?: expected"):
        settings.load()
