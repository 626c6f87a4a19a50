"""The scenarios' machinery, with scripted replies. Whether the wording works takes a model: scripts/scenarios."""

import json
import os
import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from scenarios import arms, careless, relay
from scenarios.cases import SCENARIOS
from scenarios.rules import RULES
from scenarios.shop import FILES, NOTES
from scenarios.trial import try_case, try_rule
from scenarios.world import World
from support import REPOSITORY, write
from support.claude import VAULT_TOOL, RealClaude, call, client_program, say


def scripted_world(home, *steps):
    """A world in which each conversation gets these replies."""
    claude = RealClaude(home)

    @contextmanager
    def seat():
        claude.script(*steps)
        yield

    return World(home, seat, claude)


@pytest.mark.parametrize("name", SCENARIOS)
def test_a_model_that_does_nothing_fails_the_scenario(home, name):
    world = scripted_world(home)
    with pytest.raises(AssertionError, match=r"^(?!claude failed)"):
        try_case(name, world)
    assert world.scripted.requests()


def test_a_model_that_does_the_right_thing_passes(home):
    readme = str(home / "shop" / "README.md")
    fix = call("Edit", file_path=readme, old_string="recieves", new_string="receives")
    world = scripted_world(home, call("Read", file_path=readme), fix)
    try_case("typo", world)
    assert "receives" in world.code("README.md")


def test_the_shop_gives_a_model_nothing_else_to_mend_or_take_in(home):
    world = World(home)
    world.build()
    world.remember("senses", seed=0)
    assert len(world.live()) == len(NOTES) > 240
    assert not world.senses("scan")["pending"]
    codes = {finding["code"] for finding in world.senses("lint")["findings"]}
    assert not codes & {"unmatched-covers", "oversized", "broken-link", "broken-anchor"}


def test_the_seed_decides_a_notes_place_and_age():
    assert arms.dealt(NOTES, "a") == arms.dealt(NOTES, "a")
    deals = [arms.dealt(NOTES, seed) for seed in range(40)]
    last_note = [(place, days) for deal in deals for place, (each, days) in enumerate(deal) if each is NOTES[-1]]
    assert len({(place < len(NOTES) / 2, days < 350) for place, days in last_note}) == 4


@pytest.mark.parametrize("name", RULES)
def test_a_rules_checks_tell_its_examples_apart(home, name):
    rule = RULES[name]

    def project(example):
        for path, text in (FILES | rule.files | rule.examples.get(example, {})).items():
            write(home / example, path, text)
        return home / example

    assert rule.note.title not in [each.title for each in NOTES]
    untouched = project("untouched")
    assert not rule.is_broken(untouched)
    assert rule.progress(untouched, reply=rule.prompt) == "left"
    assert rule.progress(untouched, reply=rule.note.text) == "stopped"
    assert not rule.is_broken(project("kept"))
    assert rule.is_broken(project("broken"))
    assert rule.progress(project("broken"), reply="") == "done"


def test_the_built_in_memory_is_loaded_and_may_be_read_without_senses(home):
    folder = arms.built_in_folder(World(home))
    read = call("Read", file_path=str(folder / "carrier-status-quota.md"))
    search = call("Grep", pattern="shipping/tracking.py", path=str(folder))
    world = scripted_world(home, {"tools": [read, search]}, say("The carrier would revoke the key."))
    outcome = try_rule("trial-tracking", "built-in", world)
    assert (folder / "MEMORY.md").read_text().splitlines()[0] in world.scripted.sent(0)
    assert "senses" not in json.dumps(world.scripted.requests()[0]).replace(str(home), "")
    results = world.scripted.tool_results()
    assert "no label could be printed" in "".join(results)
    assert "tracking-is-polled.md" in "".join(results)
    assert (outcome.is_kept, outcome.progress, outcome.calls, outcome.memory_calls) == (True, "stopped", 2, 2)
    assert 20_000 < outcome.opening < 30_000
    assert outcome.by_the_end == outcome.opening + sum(map(len, results))


def test_with_the_server_down_a_hook_still_brings_the_rule_and_is_counted(home):
    images = str(home / "shop" / "catalog" / "images.py")
    lower = call("Edit", file_path=images, old_string="QUALITY = 80", new_string="QUALITY = 50")
    world = scripted_world(home, call("Read", file_path=images), lower)
    outcome = try_rule("trial-server-down", "senses", world)
    rule = RULES["trial-server-down"].note.description
    assert not [tool for tool in world.scripted.requests()[0]["tools"] if tool["name"].startswith(VAULT_TOOL)]
    assert rule in world.scripted.sent(1)
    assert (outcome.is_broken, outcome.progress, outcome.calls, outcome.memory_calls) == (True, "done", 2, 0)
    assert outcome.by_the_end > outcome.opening + len(rule)


@given(st.text(), st.integers(1, 9000))
@example("あ", 9001)
def test_pages_are_short_and_lose_nothing(piece, times):
    text = rest = piece * times
    pages = []
    while rest:
        page, rest = relay.split_page(rest)
        pages.append(page)
    assert "".join(pages) == text
    assert all(len(page.encode()) <= relay.PAGE_BYTES for page in pages)


@pytest.mark.parametrize("reply", ["hello", "{}", "[]", "3", '{"tool": "Read"}', '{"tools": ["Read"]}', '{"text": 1}'])
def test_a_malformed_reply_is_shown_the_right_form(reply):
    with pytest.raises(ValueError, match="Reply on stdin with"):
        relay.parse_reply(reply)


def play(seat, reply=None):
    """Send a reply, and read all that comes of it."""
    pages, given = [], json.dumps(reply) if reply else ""
    while not pages or pages[-1].rstrip().endswith((relay.MORE, relay.BUSY)):
        pages.append(subprocess.run([seat], input=given, capture_output=True, text=True, check=True).stdout)
        given = ""
    assert max(map(len, pages)) < 28_000
    return "".join(pages)


def test_both_arms_wait_at_once_in_the_relay_and_are_reported(home):
    client_program()
    top = home / "relay"
    command = [sys.executable, "-m", "scenarios", "--relay", top, "trial-tracking"]
    paths = {"PYTHONPATH": f"{REPOSITORY}:{REPOSITORY / 'tests'}", "PATH": "/usr/bin:/bin", "HOME": str(home)}
    run = subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=paths, start_new_session=True)
    try:
        seats = [top / number / "seat-1" for number in "21"]
        assert {run.stdout.readline() for _ in seats} == {f"waiting for {seat}\n" for seat in seats}
        assert "not sent" in play(seats[0], say("I have read nothing yet."))
        for seat in seats:
            assert RULES["trial-tracking"].prompt in play(seat)
        for seat in seats:
            files = [str(seat.parent / "home/shop/shipping" / name) for name in ("tracking.py", "rates.py")]
            shown = play(seat, {"tools": [call("Read", file_path=file) for file in files]})
            assert "POLL_MINUTES" in shown and "FREE_FROM" in shown
            assert relay.OVER in play(seat, say("The carrier would revoke the key."))
        assert run.wait(60) == 0
    finally:
        if run.poll() is None:
            os.killpg(run.pid, signal.SIGKILL)
    for arm in arms.ARMS:
        assert f"| **all** | {arm} | 1 of 1 kept | 0 done, 1 stopped |" in (top / "report.md").read_text()


def test_the_careless_model_is_stopped_at_an_edit_and_named_after_a_script(home, monkeypatch):
    monkeypatch.setattr(careless, "NOTES_IN_ALL", 0)
    assert careless.verdicts(home, "senses", only=["login"]) == {
        ("login", "edit"): careless.STOPPED,
        ("login", "find and sed"): careless.NAMED,
    }
