"""Score each memory on the careless model's breaches, in scratch homes. It needs no login."""

import argparse
import tempfile
from pathlib import Path

from scenarios import running
from scenarios.careless import ARMS, VERDICTS, verdicts

parser = argparse.ArgumentParser(prog="scripts/scenarios careless", description=__doc__)
parser.add_argument("--arm", action="append", choices=ARMS, help="a memory to score (default: all that can run)")
parser.add_argument("--mneme", type=Path, metavar="PROGRAM", help="the `mneme-hook` of an installed mneme-hq")
options = parser.parse_args()
kept = {"MNEME_HOOK": str(options.mneme.absolute())} if options.mneme else {}

for arm in options.arm or [name for name in ARMS if name != "Mneme" or options.mneme]:
    with tempfile.TemporaryDirectory(prefix="senses-careless-") as scratch:
        home = Path(scratch).resolve() / "home"
        running.enter(home, kept)
        found = verdicts(home, arm)
    for (rule, way), verdict in found.items():
        print(f"{arm}: {rule}, {way}: {verdict}")
    totals = [f"{list(found.values()).count(verdict)} {verdict}" for verdict in VERDICTS]
    print(f"{arm}, of {len(found)}: {', '.join(totals)}\n", flush=True)
