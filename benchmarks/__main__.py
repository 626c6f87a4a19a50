"""The command line of the benchmark."""

import argparse
import os
import platform
import sqlite3
import sys
import tempfile
from pathlib import Path

from benchmarks import projects, quality, recall, speed
from benchmarks.sandbox import Bench

# Speed comes first: a child's peak memory is never reported as less than this process's.
SPEED = {
    "speed": speed.everyday,
    "index": speed.indexing,
    "writes": speed.writes,
    "sources": speed.sources,
    "project": projects.day_one,
    "scale": speed.scale,
}
QUALITY = {
    "ranking": quality.ranking,
    "pointers": quality.pointers,
    "recall": recall.engineering,
    "edits": recall.by_edits,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/benchmark", description="Measure senses in a scratch home.")
    add = parser.add_argument
    add("sections", nargs="*", help=f"any of {', '.join([*SPEED, *QUALITY])} (default: all but scale)")
    add("--sets", type=Path, metavar="DIR", help="labelled sets, as NAME/corpus.jsonl and NAME/queries.jsonl")
    add("--quiet-vault", type=Path, action="append", default=[], metavar="DIR", help="also count false pointers here")
    add("--sample", type=int, default=0, metavar="N", help="use at most N queries of each set")
    add("--model", default="", help="rank with this embedding model too: a name on the hub, or a folder")
    add("--vault", type=Path, metavar="DIR", help="time a copy of this vault instead of a generated one")
    add("--notes", type=int, default=10_000, metavar="N", help="size of the generated vault; scale takes ten times it")
    add("--runs", type=int, default=21, metavar="N", help="runs of each timed command")
    options = parser.parse_args()
    chosen = options.sections or [name for name in (*SPEED, *(QUALITY if options.sets else ())) if name != "scale"]
    if unknown := set(chosen) - {*SPEED, *QUALITY}:
        parser.error(f"no such section: {', '.join(sorted(unknown))}")
    if set(chosen) & set(QUALITY) and not (options.sets and any(options.sets.glob("*/queries.jsonl"))):
        parser.error("ranking, pointers, recall and edits need --sets, a folder with NAME/queries.jsonl")
    for folder in filter(None, [options.vault, *options.quiet_vault]):
        if not folder.is_dir():
            parser.error(f"{folder} is not a folder")
    if min(options.runs, options.notes) < 1:
        parser.error("--runs and --notes must be at least 1")

    print(
        f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, load {os.getloadavg()[0]:.1f},"
        f" Python {platform.python_version()}, SQLite {sqlite3.sqlite_version}"
    )
    with tempfile.TemporaryDirectory(prefix="senses-benchmark-") as scratch:
        bench = Bench(Path(scratch).resolve(), options)
        for name, section in (SPEED | QUALITY).items():
            if name in chosen:
                section(bench)
                sys.stdout.flush()


main()
