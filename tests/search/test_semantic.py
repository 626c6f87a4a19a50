import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from senses.errors import SensesError
from senses.ops.searching import search
from senses.recall import semantic
from support import OUTER_ENVIRONMENT, REPOSITORY, configure, note, senses, senses_json, write

SMALL_MODEL = "Xenova/all-MiniLM-L6-v2"
DOWNLOADING = {
    "HF_HOME": str(REPOSITORY / ".cache" / "models"),
    **{
        name: value
        for name, value in OUTER_ENVIRONMENT.items()
        if name.startswith(("HF_HUB_", "SSL_CERT_", "REQUESTS_CA"))
    },
}


@pytest.fixture
def model(root):
    """The folder of a small real model, fetched once by name as `setup` does it for a user."""
    pytest.importorskip("tokenizers")
    configure(semantic=True, semantic_model=SMALL_MODEL)
    script = """if True:
        from senses.index import database
        from senses.recall import semantic
        from senses.vault.vault import open_vault
        semantic.setup(open_vault(), database.connect(open_vault()))
    """
    # In its own process, since the hub's client reads the environment once, on import.
    done = subprocess.run(
        [sys.executable, "-c", script], env={**os.environ, **DOWNLOADING}, capture_output=True, text=True
    )
    if "could not be downloaded" in done.stderr:
        pytest.skip(f"{SMALL_MODEL} cannot be downloaded here")
    assert done.returncode == 0, done.stderr
    folder = next((REPOSITORY / ".cache/models/hub").glob("*all-MiniLM-L6-v2/snapshots/*"))
    configure(semantic=True, semantic_model=str(folder))
    note(root, "car.md", "The automobile needs new tyres before winter.")
    note(root, "soup.md", "Simmer the onions in butter for an hour.")
    return folder


def vectors(index):
    return index.db.execute("SELECT count(*) FROM vectors").fetchone()[0]


def test_a_note_is_found_by_meaning_with_a_model_named_on_the_hub(model, home):
    configure(semantic=True, semantic_model=SMALL_MODEL)
    found = senses_json("search", "vehicle maintenance", env={"HF_HOME": DOWNLOADING["HF_HOME"]})
    assert ([hit["path"] for hit in found["results"]], found["notices"]) == (["car.md"], [])
    assert not (home / ".cache").exists()  # Where the runtime's telemetry would keep its id.


def test_meaning_beats_a_stray_keyword(model, root, index):
    note(root, "stray.md", "The choir will get a conductor from Vienna.")
    index.refresh()
    query = "get the vehicle fitted with snow wheels"
    assert index.found(query, similarity=semantic.similarity(index.vault, index.db, query)[0])[0] == "car.md"


def test_the_nearest_note_is_weak_if_it_is_about_something_else(model, memory):
    found = search(memory, "how to make curry")
    assert found.results and found.weak
    assert not search(memory, "fit snow wheels to a vehicle").weak


def test_vectors_last_as_long_as_their_text(model, root, index):
    index.refresh()
    semantic.setup(index.vault, index.db)
    index.refresh(rebuild=True)
    note(root, "car.md", "The automobile needs new tyres before winter.", pinned=True)
    index.refresh()
    assert vectors(index) == 2
    (root / "car.md").unlink()
    note(root, "soup.md", "Our puppy barks at night.")
    index.refresh()
    assert vectors(index) == 0
    assert semantic.similarity(index.vault, index.db, "a noisy dog \ud800")[:2] == ({"soup.md": 1.0}, "")


def test_a_search_says_how_much_is_not_embedded_yet(model, index, monkeypatch):
    index.refresh()
    monkeypatch.setattr(semantic, "_CATCH_UP_SECONDS", -1)
    assert semantic.similarity(index.vault, index.db, "vehicle")[1].startswith("2 notes are not embedded")


@pytest.mark.parametrize("name", ["", "/no/such/folder", "not a name"])
def test_without_its_model_search_uses_keywords_says_so_and_downloads_nothing(root, home, name):
    configure(semantic=True, semantic_model=name)
    note(root, "a.md", "zeppelin")
    found = senses_json("search", "zeppelin")
    assert [hit["path"] for hit in found["results"]] == ["a.md"]
    assert "keywords only" in found["notices"][0]
    assert not (home / ".cache").exists()


def test_a_damaged_model_is_named(home, index):
    pytest.importorskip("tokenizers")
    for name in ("tokenizer.json", "model.onnx"):
        write(home, f"model/{name}", "rubbish")
    configure(semantic=True, semantic_model="~/model")
    assert "~/model cannot be loaded" in semantic.similarity(index.vault, index.db, "zeppelin")[1]
    with pytest.raises(SensesError, match="cannot be loaded"):
        semantic.setup(index.vault, index.db)


@pytest.mark.parametrize("status", [401, pytest.param(503, marks=pytest.mark.slow)])
def test_a_hub_that_fails_is_named_as_the_cause_and_no_other_file_is_tried(root, status):
    pytest.importorskip("tokenizers")
    asked = []

    class Hub(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(status)

    with HTTPServer(("127.0.0.1", 0), Hub) as hub:
        threading.Thread(target=hub.serve_forever).start()
        try:
            endpoint = {"HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}"}
            said = senses("index", "--semantic", env=endpoint, status=1, fresh=True).stderr
        finally:
            hub.shutdown()
    assert "could not be downloaded" in said and str(status) in said
    name, _, revision = semantic.DEFAULT_MODEL.partition("@")
    assert {path.partition("?")[0] for path in asked} == {f"/api/models/{name}/tree/{revision}"}
    assert len(revision) == 40
