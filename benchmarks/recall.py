"""Recall on engineering work, through the installed hooks: a task's prompt, then a step for each of its files."""

import random
import statistics
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from benchmarks import sets
from benchmarks.quality import Figures, cells, sampled
from benchmarks.sandbox import Bench, Home, table
from benchmarks.sets import Labelled, Row

_WEEK = 7 * 24 * 3600
_MEASURES = {
    "by the prompt": "right note, by the prompt",
    "with the files": "right note, once the files are read",
    "speaks": "prompt hook speaks on other tasks",
    "named": "notes named in another task",
}


def engineering(bench: Bench) -> None:
    def rows() -> Iterator[list[object]]:
        pooled: dict[str, Figures] = defaultdict(lambda: defaultdict(list))
        for labelled in sets.load(bench.options.sets):
            if labelled.has_files and not _has_edits(labelled):
                figures = _work_through(bench, labelled)
                yield [labelled.name, *cells(figures, *_MEASURES)]
                for key, values in figures.items():
                    pooled[labelled.name.rpartition("-")[2]][key] += values
        for kind, figures in pooled.items():
            yield [f"all *-{kind}", *cells(figures, *_MEASURES)]

    header = ("set", "tasks with a right note", *_MEASURES.values())
    table("Recall on engineering work (tuning part / held-out part / all)", header, rows())


def by_edits(bench: Bench) -> None:
    header = ("set", "commits with a right note", "it is named", "if a week old", "the newest three instead")
    rows = ([each.name, *_replay(bench, each)] for each in sets.load(bench.options.sets) if _has_edits(each))
    table("Recall of records that have no route", (*header, "notes named on another commit"), rows)


def _has_edits(labelled: Labelled) -> bool:
    return labelled.has_files and all("edits" in commit for commit in labelled.queries)


def _replay(bench: Bench, labelled: Labelled) -> list[object]:
    """The vault grows as the repository did, so that a commit sees only the records that it could have."""
    home = bench.home(Path(tempfile.mkdtemp(dir=bench.scratch)))
    sets.write_vault(home.vault, labelled.corpus[:1], "decision")
    home.install()
    home.commit({file for commit in labelled.queries for file in commit["files"]})
    figures: dict[str, list[float]] = defaultdict(list)
    known = labelled.corpus[:1]
    for commit in sorted(sampled(bench, labelled.queries), key=lambda commit: commit["notes"]):
        if commit["notes"] > len(known):
            sets.write_vault(home.vault, labelled.corpus[len(known) : commit["notes"]], "decision")
            home.senses("index")
            known = labelled.corpus[: commit["notes"]]
        said = said_of_commit(home, commit)
        named = {row["id"] for row in known if f"- {sets.path_of(row['id'])}" in said}
        right = [row for row in known if row["id"] in commit["relevant"]]
        if not right:
            figures["other"].append(len(named))
            continue
        figures["named"].append(not named.isdisjoint(commit["relevant"]))
        figures["newest"].append(any(row in known[-3:] for row in right))
        if all(commit["time"] - row["time"] >= _WEEK for row in right):
            figures["old"].append(figures["named"][-1])
    home.check_error_log()
    means = (f"{statistics.fmean(figures[key] or [0]):.2f}" for key in ("named", "old", "newest", "other"))
    return [len(figures["named"]), *means]


def said_of_commit(home: Home, commit: Row) -> str:
    """Its subject is the prompt, and each of its edits a step, in shuffled order."""
    session = f"commit-{commit['id']}"
    said = [home.hook("UserPromptSubmit", session_id=session, prompt=commit["text"]).output]
    for edit in random.Random(commit["id"]).sample(commit["edits"], len(commit["edits"])):
        old, new = (f"{edit['context']}\n{edit[side]}" for side in ("removed", "added"))
        arguments = {"content": edit["added"]} if edit["new"] else {"old_string": old, "new_string": new}
        arguments["file_path"] = str(home.project / edit["file"])
        said.append(home.step("Write" if edit["new"] else "Edit", arguments, "Done.", session_id=session).output)
    return "".join(said)


def _work_through(bench: Bench, labelled: Labelled) -> Figures:
    home = bench.home(Path(tempfile.mkdtemp(dir=bench.scratch)))
    sets.write_vault(home.vault, labelled.corpus, "decision")
    home.install()
    home.commit({file for task in labelled.queries for file in task["files"]})
    notes = {sets.path_of(row["id"]) for row in labelled.corpus}
    figures: Figures = defaultdict(list)
    for task in sampled(bench, labelled.queries):
        by_prompt, by_files = ({note for note in notes if f"- {note}" in said} for said in _said(home, task))
        part = sets.part_of(task)
        if right := set(map(sets.path_of, task["relevant"])):
            figures["by the prompt", part].append(bool(right & by_prompt))
            figures["with the files", part].append(bool(right & (by_prompt | by_files)))
        else:
            figures["speaks", part].append(bool(by_prompt))
            figures["named", part].append(len(by_prompt | by_files))
    home.check_error_log()
    return figures


def _said(home: Home, task: Row) -> tuple[str, str]:
    """What the hooks say at the prompt, and at the steps after it, in a conversation of the task's own."""
    session = f"task-{task['id']}"
    at_prompt = home.hook("UserPromptSubmit", session_id=session, prompt=task["text"]).output
    steps = [home.read(file, session_id=session).output for file in task["files"]]
    return at_prompt, "".join(steps)
