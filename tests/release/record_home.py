"""Have a release write a home, and keep it as `home-VERSION.txt`. From the top of this repository:

    PYTHONPATH=tests RELEASE/.venv/bin/python -m release.record_home

The point of each file is that it is old, so never record one with a later release. A home lacks the steps that
were added here after its release.
"""

import json
import os
import socket
import time
from contextlib import chdir

from release import home_file
from release.command_line import clock_from, hook, run
from release.home_file import TYPED_SECRET, WRITTEN_AT
from release.legacy_notes import LEGACY_NOTES
from release.scratch import scratch_home
from senses import __version__
from support import configure, note, repository, write


def main():
    set_the_clock()
    socket.gethostname = lambda: "desk"
    with scratch_home() as home:
        os.environ["TZ"] = "UTC"
        time.tzset()
        root = home / "senses-vault"
        set_up(root)
        write_notes(root)
        start_a_project(home)
        take_in_sources(home, root)
        ask_and_dream(root)
        run_jobs(root)
        keep_a_rule(home)
        hide_a_note(root)
        edit_a_secret_out(root)
        converse(home)
        home_file.pack(home, __version__)


def set_the_clock():
    localtime = time.localtime
    time.time = clock_from(WRITTEN_AT)
    time.localtime = lambda moment=None: localtime(time.time() if moment is None else moment)


def create(title, description, body, *options):
    return run("create", title, "--type", "decision", "--description", description, *options, stdin=body)


def set_up(root):
    configure(
        user="keeper",
        exclude=["Secret/"],
        writable=["Notes"],
        clippings="Saved",
        monthly_cap_usd=7.5,
        jobs={"dream": {"schedule": "off"}, "maintain": {"model": "sonnet"}},
    )
    run("init")
    note(root, "Secret/Gift.md", "The gift is a telescope.\n")
    note(root, "Notes/Shopping.md", "Oats.\n")


def write_notes(root):
    for legacy in LEGACY_NOTES:
        write(root, legacy.path, legacy.as_first_saved())
    for name in ("shift-jis", "utf-16-le"):
        run("append", name, "--reason", "to be undone", stdin="追記。")

    create("Rounding", "Invoice totals are rounded half to even", "Round half up.\n")
    run("edit", "Rounding", "--old", "half up", "--new", "half to even", "--reason", "the auditor asked")
    run("verify", "Rounding")
    create("Draft plan", "The launch is in March", "Launch in March.\n")
    create("Billing", "How billing works", "See [[Rounding]] and [[Draft plan]].\n")
    run("move", "Draft plan", "wiki/Launch plan.md", "--reason", "a better name")
    for _ in range(2):
        run("read", "Rounding")


def start_a_project(home):
    with chdir(repository(home / "shop", "git@example.com:team/shop.git", {"cart.py": "total = 0\n"})):
        run("project", "init")
        create("Cart limit", "A cart holds at most ten items", "Ten items fit in one parcel.\n")
        work = ["--what", "Mail is retried", "--why", "Outages", "--where", "cart.py", "--overcame", "Duplicates"]
        run("record", "--title", "Retry queue", *work, "--next", "Add a limit to the retries")


def take_in_sources(home, root):
    write(home, "papers/limits.md", "The gateway allows sixty requests a minute.\n")
    write(home, "papers/drafts/unfinished.md", "A zeppelin.\n")
    write(home, "diary/monday.md", "A marmalade day.\n")
    write(root, "raw/flyer.md", "Buy now.\n")
    run("ledger", "add", home / "papers", "--category", "work", "--exclude", "drafts/")
    run("ledger", "add", home / "diary", "--category", "private")
    run("scan")
    create("Rate limit", "Sixty a minute", "Stay under sixty.\n", "--source", home / "papers/limits.md")
    run("ingested", home / "papers/limits.md")
    run("ingested", "raw/flyer.md", "--skipped", "an advertisement")


def ask_and_dream(root):
    run("question", "add", "Who signs off a release?", "--importance", "1")
    answered = run("question", "add", "Where are the backups?")
    run("question", "answer", answered["path"], "In the cellar.")

    create("Fax", "Orders come by fax", "Check the tray.\n")
    create("Pager", "Alerts go to the pager", "Keep it charged.\n")
    proposals = [
        {"reason": "The fax is gone.", "steps": [{"op": "archive", "note": "wiki/Fax.md"}]},
        {"reason": "The pager is gone.", "steps": [{"op": "archive", "note": "wiki/Pager.md"}]},
    ]
    dream = root / run("dream", "propose", stdin=json.dumps(proposals))["path"]
    dream.write_text(dream.read_text().replace("- [ ] ", "- [x] ", 1))


def run_jobs(root):
    """The stand-in for `claude` does nothing, so `maintain` fails: that leaves a notice, and a try of its source."""
    os.utime(write(root, "raw/hard.md", "A hard source.\n"), (WRITTEN_AT, WRITTEN_AT))
    run("cron", "install")
    run("job", "run", "kpi")
    run("job", "run", "blindspots")
    run("job", "run", "maintain", status=1)


def keep_a_rule(home):
    with chdir(home / "shop"):
        routes = ["--set", "covers=[cart.py]", "--set", "commands=[make deploy]"]
        rule = ["--type", "constraint", "--description", "Never ship on a Friday."]
        run("create", "Friday freeze", *rule, *routes, stdin="Nobody is there on Saturday.\n")


def hide_a_note(root):
    """It has a history, and a dream previews it, before it is dragged into the excluded folder."""
    create("Party", "The party is at the lighthouse", "Bring a xylophone.\n")
    create("Outings", "Where the team goes", "The harbour.\n")
    merge = {"op": "merge", "note": "wiki/Party.md", "into": "wiki/Outings.md"}
    run("dream", "propose", stdin=json.dumps([{"reason": "They overlap.", "steps": [merge]}]))
    (root / "wiki/Party.md").rename(root / "Secret/Party.md")


def edit_a_secret_out(root):
    note(root, "wiki/Deploy key.md", f"The key is {TYPED_SECRET}\n")
    run("edit", "Deploy key", "--old", TYPED_SECRET, "--new", "in the safe.")


def converse(home):
    hook("start", "SessionStart", home / "shop", "old", source="startup")
    hook("prompt", "UserPromptSubmit", home / "shop", "old", prompt="How are invoice totals rounded?")
    with chdir(home / "papers"):
        run("pause", "--project")
    run("read", "Rounding")  # This one still waits on the machine, while the first two are in the vault's table.


if __name__ == "__main__":
    main()
