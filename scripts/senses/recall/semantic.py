"""Search by meaning, for when the words or the language differ. Optional, and never used by a hook."""

import sqlite3
import time
from typing import TYPE_CHECKING, NamedTuple

from senses.errors import NotFound, SensesError
from senses.index import database, vectors
from senses.index.refresh import Progress
from senses.index.scope import storable
from senses.vault.vault import Vault

if TYPE_CHECKING:
    from senses.recall.embedding import Model

# Trained to give a sentence and its translation the same vector, which is what a vault in two languages needs.
DEFAULT_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2@e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
_CATCH_UP_SECONDS = 2.0
_UNRELATED = 0.2  # A cosine that any two texts reach.
# A note is about the query from this cosine on, if that is also this share of the way from the unrelated notes to 1.
_CLOSE = 0.4
_CLOSE_SHARE = 0.2
_SCALE = 127  # Vectors are kept as signed bytes.
_LONGEST_QUERY = 2000
_FEW_NOTES = 20  # With no more than these, their median says nothing about unrelated texts.


class Similarity(NamedTuple):
    nearness: dict[str, float] | None = None  # Of each related note. The nearest scores 1, however far it is.
    notice: str = ""
    close: frozenset[str] = frozenset()  # The notes that are near enough to be about the query.


def similarity(vault: Vault, db: sqlite3.Connection, query: str) -> Similarity:
    if not vault.settings.semantic or not query.strip():
        return Similarity()
    try:
        model = _model(vault, download=False)
    except NotFound:
        missing = f"The model {_name(vault)} is missing, so this search used keywords only."
        return Similarity(notice=f"{missing} {_advice(vault)}")
    except SensesError as error:
        return Similarity(notice=f"{error} This search used keywords only.")
    waiting = _embed(db, model, time.monotonic() + _CATCH_UP_SECONDS, None)
    notice = f"{waiting} notes are not embedded yet and were searched by keyword only. Run `senses index`."
    return _nearness(db, model, storable(query[:_LONGEST_QUERY]))._replace(notice=notice if waiting else "")


def setup(vault: Vault, db: sqlite3.Connection, progress: Progress | None = None, *, download: bool = True) -> None:
    """Fetch the model if need be, and embed every note that is not embedded yet."""
    try:
        model = _model(vault, download=False)
    except NotFound as error:
        if not download:
            raise NotFound(f"The model {_name(vault)} is missing. {_advice(vault)}") from error
        model = _model(vault, download=True)
    if _embed(db, model, None, progress):
        raise SensesError("Another process is holding the index. Run `senses index` again.")


def _name(vault: Vault) -> str:
    return vault.settings.semantic_model or DEFAULT_MODEL


def _advice(vault: Vault) -> str:
    is_folder = _name(vault).startswith(("/", "~"))
    return "Check `semantic_model` in the settings." if is_folder else "`senses index --semantic` downloads it."


def _model(vault: Vault, *, download: bool) -> "Model":
    try:
        from senses.recall import embedding

        return embedding.load(_name(vault), download=download)
    except ImportError as error:
        raise SensesError("Search by meaning needs the extra `senses-memory[semantic]`, which is missing.") from error


def _embed(db: sqlite3.Connection, model: "Model", deadline: float | None, progress: Progress | None) -> int:
    """Give a vector to each passage that has none from this model, newest first. Returns how many notes still wait."""
    waiting = vectors.missing(db, model.id)
    done = 0
    try:
        for part in waiting:
            if deadline is not None and time.monotonic() > deadline:
                break
            if text := vectors.text_of(db, part):
                vectors.store(db, part, text, model.id, _embed_part(model, text))
            done += 1
            if progress:
                progress(done, len(waiting))
    except sqlite3.OperationalError as error:
        if not database.is_busy(error):
            raise
    return len({database.note_of(part) for part in waiting[done:]})


def _embed_part(model: "Model", part: vectors.PartText) -> bytes:
    """A vector for the description and one for each passage, as signed bytes. Each text starts with the title."""
    import numpy as np

    texts = [part.description] if part.description else []
    texts += [f"{heading} {text}" for heading, text in database.from_json(part.passages) if text]
    if not texts:
        texts = [""]  # The title alone.
    embedded = np.array([model.embed(f"{part.title}. {text}", "passage") for text in texts])
    return np.rint(embedded * _SCALE).astype(np.int8).tobytes()


def _nearness(db: sqlite3.Connection, model: "Model", query: str) -> Similarity:
    import numpy as np

    wanted = model.embed(query, "query") / _SCALE
    cosines: dict[str, float] = {}
    for path, data in vectors.stored(db, model.id):
        passages = np.frombuffer(data, np.int8).reshape(-1, len(wanted))
        cosine = float((passages @ wanted).max())
        cosines[path] = max(cosine, cosines.get(path, -1.0))
    floor = _UNRELATED
    if len(cosines) > _FEW_NOTES:
        # Models differ in how near they put unrelated texts. Most notes are unrelated, so the median shows it.
        floor = max(floor, float(np.median(list(cosines.values()))))
    span = max(cosines.values(), default=0.0) - floor
    nearness = {path: (cosine - floor) / span for path, cosine in cosines.items() if cosine > floor}
    least = max(_CLOSE, floor + _CLOSE_SHARE * (1 - floor))
    return Similarity(nearness, close=frozenset(path for path in nearness if cosines[path] >= least))
