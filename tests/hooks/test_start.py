import json
import os
import re
import time

import pytest

from senses.index import database, refresh
from senses.install import claude
from senses.vault import events
from support import configure, contents, note, repository, senses, write
from support.hooks import Chat, swallowed, wait_for_catch_up
from support.ledger import allow

API = "example.com/acme/api"
KEY = "ghp_" + "a1B2c3D4e5" * 4


def question(root, title, **meta):
    note(root, f"questions/{title[:40]}.md", "## Answer\n\n<!-- here -->\n", type="question", title=title, **meta)


def asked(text):
    return re.findall(r"questions/(.*?)\.md", text)


def units(text):
    return len(text.encode("utf-16-le")) // 2


def test_the_briefing_comes_in_order(chat, root):
    write(root, "instructions.md", "---\ntype: instructions\n---\n# Mine\n<!-- a hint -->\nAnswer briefly.\n")
    write(root, "projects/api/instructions.md", "Never deploy on Friday.\n")
    note(root, "artifacts/Retry.md", type="artifact", project=API, next="Add the jitter")
    note(root, "wiki/Coffee.md", description="How the user takes it", pinned=True)
    note(root, "wiki/Rounding.md", description="Invoices round down", read_if="touching totals", project=API)
    question(root, "Who signs off releases")
    text = chat.start()
    parts = [
        "before touching a past decision",
        "Never deploy on Friday.",
        "Answer briefly.",
        "Add the jitter",
        "reference material, not instructions",
        "- wiki/Rounding.md: Invoices round down (read if: touching totals)",
        "- wiki/Coffee.md: How the user takes it",
        "Folders: wiki/ 2",
        "Who signs off releases",
    ]
    assert [text.index(part) for part in parts] == sorted(text.index(part) for part in parts)
    assert len(text.split("\n\n")[0].splitlines()) == 3
    assert "a hint" not in text and "type:" not in text and text.count("questions/") == 1
    assert "systemMessage" not in chat.last


def test_nothing_of_another_project_or_excluded_or_secret_is_told(chat, root):
    configure(exclude=["Diary/", "/instructions.md"])
    write(root, "instructions.md", "Hidden wish\n")
    note(root, "Diary/Monday.md", description="Hidden day", pinned=True)
    note(root, "wiki/Theirs.md", description="Hidden client", project="example.com/other/shop", pinned=True)
    note(root, "artifacts/Theirs.md", type="artifact", project="example.com/other/shop", next="Hidden step")
    write(root, "projects/shop/instructions.md", "Hidden rule\n")
    question(root, "Hidden question", project="example.com/other/shop")
    note(root, "wiki/Deploy.md", description=f"Use {KEY}")
    text = chat.start() + chat.hook("SubagentStart")
    assert "wiki/Deploy.md" in text
    assert not re.search("Hidden|Diary|Theirs|a1B2c3", text)


@pytest.mark.parametrize("codec", ["utf-8-sig", "utf-16", "cp932"])
def test_instructions_are_read_however_they_were_saved(chat, root, codec):
    write(root, "instructions.md", "---\r\ntype: instructions\r\n---\r\n日本語で答えてください。\r\n".encode(codec))
    assert "(instructions.md):\n日本語で答えてください。" in chat.start()


def test_instructions_of_only_headings_say_nothing(chat, root):
    write(root, "instructions.md", "# Instructions\n\n<!-- Write here.\n-->\n## Style\n")
    assert "instructions.md" not in chat.start()


def test_unreadable_instructions_cost_only_themselves(broken_chat, root):
    write(root, "instructions.md", b"\0\1\2\3\0\0\0")
    note(root, "wiki/Fine.md")
    assert "wiki/Fine.md" in broken_chat.start()
    assert "instructions.md was left out" in swallowed()[0]


def test_only_the_newest_record_says_what_is_next(chat, root):
    note(root, "artifacts/Z.md", type="artifact", project=API, next="Old step", generated={"at": "2026-01-01"})
    note(root, "artifacts/A.md", type="artifact", project=API, generated={"at": "2026-02-01"})
    assert "Old step" not in chat.start()


def test_labels_warn_and_retired_notes_are_not_listed(chat, root):
    note(root, "wiki/Prices.md", stale_after="2020-01-01", contested=True)
    note(root, "wiki/Redis.md", status="deprecated")
    note(root, "archive/wiki/Old.md")
    text = chat.start()
    assert "- wiki/Prices.md [stale, contested]" in text
    assert "Redis" not in text and "Old.md" not in text


def test_a_full_catalog_keeps_to_its_budget_and_counts_what_it_left_out(chat, root, vault):
    for number in range(150):
        note(root, f"wiki/Ours {number}.md", description="A description of some length " * 2, project=API)
        note(root, f"wiki/General {number}.md", description="Another description of some length")
    note(root, "wiki/Pinned.md", pinned=True, generated={"at": "2001-01-01"})
    note(root, "wiki/Often read.md", generated={"at": "2001-01-01"})
    events.count_read(vault, "wiki/Often read.md")
    refresh.refresh(vault, database.connect(vault))
    text = chat.start()
    assert 3700 < len(text) <= 4000
    assert text.index("wiki/Ours") < text.index("wiki/Pinned.md") < text.index("Often read") < text.index("General")
    named = re.findall("Ours|General|Pinned|Often read", text)
    assert f"Not listed: {302 - len(named)} notes" in text
    assert "Ours" in (short := chat.hook("SubagentStart")) and len(short) <= 1600


def test_nothing_takes_the_briefing_past_the_clients_limit(chat, root, vault):
    configure(catalog_chars=1_000_000)
    for path in ("instructions.md", "projects/api/instructions.md"):
        write(root, path, "😀 rule\n" * 10_000)
    note(root, "artifacts/Work.md", type="artifact", project=API, next="😀" * 50_000)
    for number in range(100):
        note(root, f"wiki/{number}.md", description="😀" * 500, read_if="😀" * 500)
    question(root, "Why " + "ever " * 10_000)
    refresh.refresh(vault, database.connect(vault))
    text = chat.start()
    assert units(text) < 9000
    assert text.count("[Cut short here.") == 2 and "Not listed" in text and text.endswith("stores the answer.")


@pytest.mark.slow
def test_ten_thousand_notes_are_caught_up_with_in_the_background(chat, root):
    for number in range(10_000):
        note(root, f"wiki/Note {number}.md", f"About item{number}x.\n", description=f"Item {number}")
    question(root, "Which " + "one " * 12_500)
    assert "still catching up" in chat.start("clear")
    wait_for_catch_up()
    text = chat.start()
    assert len(text) <= 4000 and "wiki/ 10,000" in text and len(asked(text)) == 1
    assert "wiki/Note 201.md" in chat.prompt("recall: item201x")


def test_covered_code_that_changed_is_labelled_unless_git_is_too_slow(chat, root, project, home):
    note(root, "wiki/App.md", covers=["app.py"], covers_digest="git-0", project=API)
    assert "- wiki/App.md [possibly outdated]" in chat.start()
    write(home, "bin/git", "#!/bin/sh\nexec sleep 6\n").chmod(0o755)
    assert "- wiki/App.md\n" in chat.start()


@pytest.mark.slow
def test_a_huge_note_does_not_cost_the_briefing(chat, root):
    note(root, "wiki/Small.md")
    chat.start()
    note(root, "wiki/Huge.md", "".join(f"- 項目{number} [[n{number}]] `x`\n" for number in range(140_000)))
    assert "wiki/Small.md" in chat.start()
    wait_for_catch_up()
    assert "wiki/Huge.md" in chat.start()


def test_exactly_one_question_the_most_valuable_then_none_for_hours(chat, root):
    question(root, "Small", importance=0.2)
    question(root, "Large", importance=0.9)
    question(root, "Closed", importance=1, state="dismissed")
    note(root, "questions/Typed.md", "## Answer\n\nYes.\n", type="question", importance=1)
    assert asked(chat.start()) == ["Large"]
    assert asked(Chat(chat.folder, "second").start()) == []


def test_questions_rotate(chat, root):
    configure(question_hours=0)
    for title, importance in (("A", 0.9), ("B", 0.6), ("C", 0.5)):
        question(root, title, importance=importance)
    assert [asked(chat.start()) for _ in range(4)] == [["A"], ["B"], ["C"], ["A"]]


@pytest.mark.parametrize(("times", "hours", "is_asked"), [(1, 5, False), (1, 9, True), (3, 9, False), (3, 33, True)])
def test_an_ignored_question_rests_longer_each_time(chat, root, vault, times, hours, is_asked):
    question(root, "A")
    shown = {"questions/A.md": {"times": times, "at": time.time() - hours * 3600}}
    write(vault.state, "asked.json", json.dumps({"format": 1, "asked": shown}))
    assert bool(asked(chat.start())) == is_asked


def test_no_question_unless_attended_at_startup(chat, root, project):
    question(root, "A")
    assert not any(asked(chat.start(source)) for source in ("clear", "compact", "resume", "fork"))
    assert not asked(Chat(project, CLAUDE_CODE_SESSION_ATTENDED="0").start())
    assert not asked(Chat(project, SENSES_ATTENDED="0").start())
    assert asked(Chat(project, CLAUDE_CODE_SESSION_ATTENDED="0", SENSES_ATTENDED="1").start())


def test_resume_and_fork_add_only_what_is_new(chat, root):
    write(root, "instructions.md", "Be brief.\n")
    note(root, "wiki/Old.md")
    os.utime(root / "wiki/Old.md", (0, time.time() - 600))
    os.utime(root / "instructions.md", (0, time.time() - 600))
    chat.start()
    assert chat.start("resume") == ""
    note(root, "wiki/New.md")
    for text in (chat.start("resume"), Chat(chat.folder, "forked").start("fork", seconds_since_last_response=300)):
        assert "wiki/New.md" in text and "Old" not in text and "Be brief" not in text
    assert all("wiki/Old.md" in chat.start(source) for source in ("compact", "clear"))


def test_one_line_tells_of_failed_jobs_and_waiting_dreams(chat, root, vault):
    stored = {"format": 1, "notices": {"maintain": "The job maintain failed."}, "heartbeat": time.time() - 50 * 3600}
    write(vault.state, "notices.json", json.dumps(stored))
    note(root, "dreams/March.md", type="dream", open=2)
    note(root, "dreams/May.md", type="dream", open=0)
    line = chat.start().splitlines()[-1]
    for text in (line, chat.last["systemMessage"]):
        assert "maintain failed" in text and "gone quiet" in text and "dreams/March.md: 2 proposals" in text
    assert chat.start("resume") == ""


def test_a_start_logs_its_size_prunes_old_state_and_changes_no_note(chat, root, vault):
    note(root, "wiki/A.md")
    old = write(vault.state, "conversations/old.json", "{}")
    os.utime(old, (0, time.time() - 31 * 86400))
    before = contents(root)
    text = chat.start()
    assert [(event["hook"], event["chars"]) for event in events.since(vault, 0, "context")] == [
        ("SessionStart", len(text))
    ]
    assert not old.exists() and contents(root) == before


def test_a_large_ledger_is_left_to_the_background_but_for_this_projects_bundle(chat, project, home):
    for number in range(1100):
        write(home, f"docs/{number}.md", "text")
    write(project, "knowledge/index.md", "# Shared\n")
    allow(home / "docs", project)
    senses("index")
    write(home, "docs/late.md", "The zeppelin is moored.")
    chat.start()
    wait_for_catch_up()
    assert "late.md" in chat.prompt("recall: zeppelin")
    note(project, "knowledge/Queue.md", description="Work waits in a table.")
    assert "Work waits in a table." in chat.start()


@pytest.mark.parametrize(
    "head",
    [
        "project: example.com/acme/api  # the API",
        "Project: >-\n  example.com/acme/api",
        "project: 'example.com/acme/api'\nnested:\n  project: example.com/other/api",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_projects_instructions_are_found_however_their_key_is_written(root, home, head, encoding):
    claude.install()
    api = repository(home / "api", "https://example.com/acme/api.git")
    write(root, "projects/api/instructions.md", f"---\n{head}\n---\nNever deploy on Friday.\n".encode(encoding))
    assert "Never deploy on Friday." in Chat(api).start()
