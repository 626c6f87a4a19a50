"""The process of one trial, which has a scratch home and a wiped environment of its own."""

import os
import sys
from pathlib import Path

from scenarios import relay, trial
from scenarios.cases import SCENARIOS
from scenarios.world import World
from support.claude import RealClaude


def run(name, arm, folder, seed, kept, client):
    """Gives a rule's outcome, None for a case that passed, or else what went wrong. No `client` means the relay."""
    home = folder / "home"
    enter(home, kept)
    try:
        if client:
            (home / "bin" / "claude").symlink_to(client)
            return _try(name, arm, World(home), seed)
        claude = RealClaude(home)
        with relay.seats(folder, claude) as seat:
            return _try(name, arm, World(home, seat, claude), seed)
    except (AssertionError, LookupError, ValueError) as error:
        return str(error) or (SCENARIOS[name].__doc__ if name in SCENARIOS else repr(error))


def _try(name, arm, world, seed):
    if name in SCENARIOS:
        return trial.try_case(name, world, seed)
    return trial.try_rule(name, arm, world, seed)


def enter(home, kept):
    (home / "bin").mkdir(parents=True)
    # The real crontab ignores HOME.
    (home / "bin" / "crontab").symlink_to("/usr/bin/false")
    path = f"{home / 'bin'}:{Path(sys.executable).parent}:/usr/bin:/bin"
    git = {f"GIT_{who}_{what}": "owner@example.com" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")}
    os.environ.clear()
    os.environ.update(HOME=str(home), PATH=path, LANG="C.UTF-8", USER="owner", **git, **kept)
    os.chdir(home)
