"""Run scenarios, each in a scratch home with a wiped environment."""

import argparse
import os
import shutil
import sys
import tempfile
from pathlib import Path

from scenarios import relay
from scenarios.cases import SCENARIOS
from scenarios.world import World
from support.claude import RealClaude

LOGINS = ("CLAUDE_CODE_OAUTH_TOKEN", "ANTHROPIC_API_KEY")


def enter(home, kept):
    (home / "bin").mkdir(parents=True)
    path = f"{home / 'bin'}:{Path(sys.executable).parent}:/usr/bin:/bin"
    git = {f"GIT_{who}_{what}": "owner@example.com" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")}
    os.environ.clear()
    os.environ.update(HOME=str(home), PATH=path, LANG="C.UTF-8", USER="owner", **git, **kept)
    os.chdir(home)


def main():
    parser = argparse.ArgumentParser(prog="scripts/scenarios", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"default: all of {', '.join(SCENARIOS)}")
    parser.add_argument("--model", help="the model that holds the conversations")
    parser.add_argument("--relay", type=Path, metavar="DIR", help="use no login; take the replies through seats in DIR")
    options = parser.parse_args()
    if unknown := set(options.names) - set(SCENARIOS):
        parser.error(f"no such scenario: {', '.join(unknown)}")
    kept = {"ANTHROPIC_MODEL": options.model} if options.model else {}
    if not options.relay:
        client, login = shutil.which("claude"), {name: os.environ[name] for name in LOGINS if name in os.environ}
        if not (client and login):
            parser.error(f"this spends money: it needs `claude`, and {' or '.join(LOGINS)} (see `claude setup-token`)")
        kept |= login
    top, failed = (options.relay or Path(tempfile.mkdtemp(prefix="senses-scenarios-"))).resolve(), 0
    for name in options.names or SCENARIOS:
        # The model sees its paths, which must not hint at what is on trial.
        folder = top / str(list(SCENARIOS).index(name) + 1)
        home = folder / "home"
        enter(home, kept)
        if options.relay:
            world = World(home, relay.seats(folder, RealClaude(home)))
        else:
            (home / "bin" / "claude").symlink_to(client)
            world = World(home)
        try:
            SCENARIOS[name](world)
            print(f"pass  {name} ({folder.name})", flush=True)
        except (AssertionError, LookupError, ValueError) as error:
            failed += 1
            print(f"FAIL  {name} ({folder.name}): {error or SCENARIOS[name].__doc__}", flush=True)
    print(f"The vaults are in {top}.")
    return 1 if failed else 0


sys.exit(main())
