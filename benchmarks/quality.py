"""Quality on labelled sets, through the function behind `senses search` and the prompt hook's own entry point."""

import json
import math
import os
import shutil
import tempfile
import uuid
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import mean

from benchmarks import sets
from benchmarks.sandbox import Bench, table
from benchmarks.sets import PARTS, Labelled, Row
from senses.hooks.main import respond
from senses.ops import searching
from senses.ops.memory import Memory, open_memory
from senses.recall import semantic
from senses.vault import config

_DOWNLOAD_VARIABLES = ("HF_", "SSL_CERT_", "REQUESTS_CA_", "CURL_CA_", "HTTPS_PROXY", "https_proxy")
Figures = defaultdict[tuple[str, str], list[float]]  # By (measure, part).


def ranking(bench: Bench) -> None:
    def rows() -> Iterator[list[object]]:
        for labelled in sets.load(bench.options.sets):
            # A vault of three notes says nothing about ranking.
            if labelled.corpus and "group" not in labelled.corpus[0]:
                for model in dict.fromkeys(["", bench.options.model]):
                    figures = _rank(bench, labelled, model)
                    name = labelled.name + (" + embeddings" if model else "")
                    yield [name, len(labelled.corpus), *cells(figures, "recall", "ndcg")]

    table("Ranking (tuning part / held-out part / all)", ("set", "notes", "queries", "recall@5", "nDCG@10"), rows())


def pointers(bench: Bench) -> None:
    every = sets.load(bench.options.sets)
    silent = [labelled for labelled in every if not labelled.corpus]

    def rows() -> Iterator[list[object]]:
        for labelled in every:
            figures: Figures = defaultdict(list)
            groups = list(labelled.groups())
            for number, (corpus, queries) in enumerate(groups):
                with _opened(bench, corpus):
                    for query in sampled(bench, queries):
                        said = _hook(query["text"])
                        if query["relevant"]:
                            named = any(sets.path_of(right) in said for right in query["relevant"])
                            figures["named", sets.part_of(query)].append(named)
                    # Where a set is many small vaults, each takes a share of the prompts.
                    _count_false_pointers(bench, silent, figures, slice(number, None, len(groups)))
            if groups:
                yield [labelled.name, *cells(figures, "named", *(each.name for each in silent))]
        for folder in bench.options.quiet_vault:
            figures = defaultdict(list)
            with _opened(bench, folder):
                _count_false_pointers(bench, silent, figures, slice(None))
            yield [folder.name, *cells(figures, "named", *(each.name for each in silent))]

    header = ("vault", "queries", "names a right note", *(f"speaks on {each.name}" for each in silent))
    table("Pointers (tuning part / held-out part / all)", header, rows())


def _rank(bench: Bench, labelled: Labelled, model: str) -> Figures:
    figures: Figures = defaultdict(list)
    with _opened(bench, labelled.corpus, model) as memory:
        for query in sampled(bench, labelled.queries):
            if right := {sets.path_of(each) for each in query["relevant"]}:
                found = [hit.path for hit in searching.search(memory, query["text"], limit=10).results]
                gain = sum(1 / math.log2(rank + 2) for rank, path in enumerate(found) if path in right)
                ideal = sum(1 / math.log2(rank + 2) for rank in range(min(len(right), 10)))
                figures["recall", sets.part_of(query)].append(len(right.intersection(found[:5])) / len(right))
                figures["ndcg", sets.part_of(query)].append(gain / ideal)
    return figures


def _count_false_pointers(bench: Bench, silent: list[Labelled], figures: Figures, share: slice) -> None:
    for labelled in silent:
        for query in sampled(bench, labelled.queries)[share]:
            figures[labelled.name, sets.part_of(query)].append(bool(_hook(query["text"])))


def _hook(prompt: str) -> str:
    sent = {"session_id": uuid.uuid4().hex, "cwd": os.environ["HOME"], "prompt": prompt}
    return str(respond("prompt", json.dumps(sent).encode()).get("hookSpecificOutput", {}).get("additionalContext", ""))


@contextmanager
def _opened(bench: Bench, source: list[Row] | Path, model: str = "") -> Iterator[Memory]:
    """An indexed vault, with this process moved into a scratch home of its own."""
    home = bench.home(Path(tempfile.mkdtemp(dir=bench.scratch)))
    if isinstance(source, Path):
        shutil.copytree(source, home.vault, symlinks=True, dirs_exist_ok=True)
    else:
        sets.write_vault(home.vault, source)
    model = os.path.abspath(model) if os.path.isdir(model) else model
    passed = {name: value for name, value in bench.outer_environment.items() if name.startswith(_DOWNLOAD_VARIABLES)}
    os.environ.clear()
    os.environ.update({"HF_HOME": str(bench.scratch / "models"), **passed, **home.environment})
    config.save(vault=str(home.vault), semantic=bool(model), semantic_model=model)
    with open_memory(folder=str(home.folder)) as memory:
        memory.refresh()
        if model:
            semantic.setup(memory.vault, memory.db)
        yield memory
    home.check_error_log()


def sampled(bench: Bench, queries: list[Row]) -> list[Row]:
    return queries[:: math.ceil(len(queries) / bench.options.sample) or 1] if bench.options.sample else queries


def cells(figures: Figures, *measures: str) -> list[str]:
    """The number of queries behind the first measure, then the mean of each."""
    sides = [[figures[measure, part] for part in PARTS] for measure in measures]
    sides = [[*parts, [value for part in parts for value in part]] for parts in sides]
    means = [" / ".join(f"{mean(values):.3f}" if values else "-" for values in parts) for parts in sides]
    return [" / ".join(str(len(values)) for values in sides[0]), *means]
