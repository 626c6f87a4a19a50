"""Decisions that are only spoken."""

import pytest

from senses.hooks.prompt import _announces_a_decision, _route_of
from senses.vault.settings import Settings
from support import note
from support.hooks import run_hook


@pytest.mark.parametrize(
    ("prompt", "expected"),
    [
        ("Remember that we drop Windows in 0.34", ("record", "we drop Windows in 0.34")),
        ("please remember that tabs win.\nAnd spaces lose.", ("record", "tabs win.\nAnd spaces lose.")),
        ("Remember that bug in the parser?", None),
        ("Remember that we use Redis？ Why was that", None),
        ("remember to run the tests", None),
        ("I remember that it failed", None),
    ],
)
def test_remember_that_is_routed_unless_it_asks(prompt, expected):
    assert _route_of(prompt, Settings()) == expected


@pytest.mark.parametrize(
    "prompt",
    [
        "OK, decided: we drop Windows. No code yet.",
        "From now on use pnpm",
        "We’ve decided to keep Postgres. Can you update the README?",
        "Windows は切ることに決めた。",
        "pnpm に決めたので移行して",
        "今後はレビューを必須にする",
        "remember to run the linter before you push",
        "Rule: money is in cents",
        "going forward use uv",
        "That broke prod. Never ever edit a migration!",
        "please always use absolute imports",
        "Don't forget that staging is shared",
        "本番 DB には絶対に接続しないで",
    ],
)
def test_an_announcement_is_noticed(prompt):
    assert _announces_a_decision(prompt)


@pytest.mark.parametrize(
    "prompt",
    [
        "still undecided: Redis or not",
        "have we decided on a name?",
        "remind me what we decided about caching",
        "do it as we agreed",
        "the log says\n```\ndecision: allow\n```",
        "Postgres に決めた理由を教えて",
        "どれに決めたっけ",
        "fix the failing test",
        "never mind",
        "always fails on CI",
        "the job never finishes",
        "Remember that bug?",
    ],
)
def test_other_talk_of_decisions_is_not(prompt):
    assert not _announces_a_decision(prompt)


def test_an_announcement_gets_one_line_beside_any_pointers(chat, root):
    note(root, "wiki/Zephyrine importer.md")
    chat.start()
    line = chat.prompt("OK, decided: we drop Windows. No code yet.")
    assert "`create`" in line and "\n" not in line and "systemMessage" not in chat.last
    both = chat.prompt("Decided: the Zephyrine importer goes.")
    assert "wiki/Zephyrine importer.md" in both and both.endswith(line)


def test_compaction_is_asked_to_carry_decisions_over(chat):
    assert run_hook("PreCompact", b'{"session_id": "first"}').startswith(b"The user keeps lasting decisions")
    assert "not yet recorded" in chat.start("compact")
