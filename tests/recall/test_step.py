"""Recall during the turn, through the installed hook."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from senses.vault import events
from support import configure, contents, git, repository, senses, write
from support.hooks import Chat, tool_call
from support.ledger import allow
from support.notes import files_holding
from support.rules import named, rule


@pytest.fixture
def rounding(chat, root):
    rule(
        root, "Rounding", "Else `403 audit_rejected`.", description="Round half to even.", covers=["billing/totals.py"]
    )
    chat.start()


def test_a_read_brings_the_rule_itself_once(chat, rounding, vault):
    assert "- wiki/Rounding.md: Round half to even." in chat.read("billing/totals.py")
    assert chat.last["systemMessage"] == "Related in the senses vault: wiki/Rounding.md"
    assert [(each["cue"], each["paths"]) for each in events.since(vault, 0, "pointer")] == [
        ("file", ["wiki/Rounding.md"])
    ]
    assert chat.read("billing/totals.py") == "" and chat.last == {}


@pytest.mark.parametrize(
    ("call", "cwd"),
    [
        (tool_call("Edit", file_path="billing/totals.py"), ""),
        (tool_call("Write", file_path="totals.py"), "billing"),
        (tool_call("Bash", command="cd billing && sed -i s/a/b/ totals.py"), "billing"),
        (tool_call("Bash", "Exit code 1\nHTTP 403: audit_rejected", command="make"), ""),
        (tool_call("ExitPlanMode", plan="1. Change `billing/totals.py`\n2. Test"), ""),
    ],
)
def test_each_cue_brings_it(chat, rounding, call, cwd):
    assert named(chat.step(call, cwd=str(chat.folder / cwd))) == ["Rounding"]


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("Rounding", "wiki/Rounding.md (+1)"),
        ("Totals are rounded half to even, once", "Totals are rounded half to even, once (+1)"),
        ("請求書の合計は最後に一度だけ偶数丸めで計算する", "請求書の合計は最後に一度だけ偶数丸め… (+1)"),
    ],
)
def test_the_user_sees_one_short_line(chat, root, name, shown):
    rule(root, name, covers=["billing/totals.py"])
    rule(root, "Another", covers=["billing/**"])
    chat.start()
    chat.read("billing/totals.py")
    assert chat.last["systemMessage"] == f"Related in the senses vault: {shown}"


def test_other_work_is_met_with_silence(chat, rounding):
    quoted_but_fine = tool_call("Bash", "403 audit_rejected", command="grep -r 403 log")
    assert chat.step(tool_call("Read", file_path="app.py"), quoted_but_fine, tool_call("WebSearch", query="x")) == ""


def test_each_agent_is_told_once_until_it_loses_its_history(chat, rounding):
    assert named(chat.read("billing/totals.py")) == ["Rounding"]
    assert named(chat.read("billing/totals.py", agent_id="a1")) == ["Rounding"]
    assert chat.read("billing/totals.py", agent_id="a1") == ""
    chat.start("compact")
    assert named(chat.read("billing/totals.py")) == ["Rounding"]


def test_a_note_that_the_prompt_brought_or_the_model_wrote_is_not_named_again(chat, root):
    rule(root, "Zephyrine importer", covers=["app.py"])
    rule(root, "Mine", covers=["app.py"])
    chat.start()
    assert named(chat.prompt("check on the Zephyrine importer")) == ["Zephyrine importer"]
    chat.step(tool_call("mcp__plugin_senses_vault__create", [{"type": "text", "text": '{"path": "wiki/Mine.md"}'}]))
    assert chat.read("app.py") == ""


def test_what_does_not_fit_comes_with_a_later_step(chat, root):
    for number in range(7):
        rule(root, f"R{number}", description="A long rule. " * 18, covers=["billing/**"])
    chat.start()
    texts = [chat.read("billing/totals.py"), *(chat.step(tool_call("Bash", command="ls")) for _ in range(3))]
    assert [len(named(text)) for text in texts] == [3, 3, 1, 0]
    assert max(map(len, texts)) < 1000


@pytest.mark.parametrize("removal", ["purge", "exclude", "drag"])
def test_a_note_that_is_removed_while_it_waits_is_never_told(chat, root, home, removal):
    titles = {f"Quokka{number}" for number in range(5)}
    for title in titles:
        rule(root, title, description="A long rule. " * 18, covers=["billing/**"])
    chat.start()
    removed, kept = sorted(titles - set(named(chat.read("billing/totals.py"))))
    if removal == "purge":
        senses("purge", removed, "--yes")
        assert files_holding(home / ".local/state", removed) == []
    elif removal == "exclude":
        write(root, "senses-exclude.md", f"{removed}.md\n")
    else:
        (root / f"wiki/{removed}.md").rename(root / f"wiki/.{removed}.md")
    text = chat.step(tool_call("Bash", command="ls"))
    assert named(text) == [kept] and removed not in text


def test_a_worktree_and_another_repository_have_their_own_notes(chat, rounding, root, project, home):
    git(project, "worktree", "add", "-q", ".claude/worktrees/fix")
    shop = repository(home / "shop", "https://example.com/other/shop", {"billing/totals.py": ""})
    assert chat.read(shop / "billing/totals.py") == ""
    assert named(chat.read(".claude/worktrees/fix/billing/totals.py")) == ["Rounding"]


def test_a_private_folder_stays_silent(chat, root, project):
    rule(root, "Export", covers=["billing/export/**"])
    allow({"path": str(project / "billing/export"), "category": "private"})
    chat.start()
    assert chat.read("billing/export/csv.py") == ""


def test_a_note_excluded_since_it_was_indexed_is_not_named(chat, rounding):
    configure(exclude=["Rounding.md"])
    assert chat.read("billing/totals.py") == ""


@pytest.mark.parametrize("setting", ["step_hook", "pointers"])
def test_it_can_be_switched_off(chat, rounding, setting):
    configure(**{setting: False})
    assert chat.read("billing/totals.py") == ""


def test_nothing_of_a_tools_output_or_a_committed_files_name_is_stored(chat, root, project, home):
    for number in range(5):
        rule(root, f"R{number}", "Fails with `403 audit_rejected`.", covers=["billing/**"])
    write(project, "billing/quokka.py", "")
    git(project, "add", "-A")  # The check of the change has to remember which files were uncommitted.
    git(project, "commit", "-qm", "Add")
    chat.start()
    assert chat.step(tool_call("Bash", "Exit code 1\n403 audit_rejected wombat", command="python billing/quokka.py"))
    stored = b"".join(contents(home / ".local/state").values())
    assert b"quokka" not in stored and b"wombat" not in stored


def test_bad_input_gets_a_short_answer_or_silence(chat, rounding):
    assert chat.step(tool_call("Bash", "Exit code 1\n" + "lorem ipsum " * 900_000, command="make")) == ""
    assert chat.step(tool_call("Read", [{"type": "image", "source": {}}], file_path="a\0b.png")) == ""
    assert chat.step(tool_call("Bash", "Exit code 2\n\0\ufffd", command="cat 'billing/totals.py")) == ""
    assert chat.step("text", {"tool_name": "Read", "tool_input": 3}, tool_call("Bash", None, command=None)) == ""
    many = [tool_call("Read", file_path=f"billing/f{number}.py") for number in range(199)]
    assert named(chat.step(*many, tool_call("Read", file_path="billing/totals.py"))) == ["Rounding"]


def test_hooks_in_parallel_name_a_note_once(chat, rounding):
    with ThreadPoolExecutor(6) as pool:
        texts = list(pool.map(lambda _: Chat(chat.folder).read("billing/totals.py"), range(6)))
    assert sum(map(bool, texts)) == 1


def test_a_subagents_task_gets_pointers(chat, rounding):
    chat.before("Agent", prompt="Simplify billing/totals.py", subagent_type="general-purpose")
    output = chat.last["hookSpecificOutput"]
    assert "permissionDecision" not in output and output["updatedInput"]["subagent_type"] == "general-purpose"
    assert output["updatedInput"]["prompt"].startswith("Simplify billing/totals.py\n\n")
    assert named(output["updatedInput"]["prompt"]) == ["Rounding"]
    assert chat.before("Agent", prompt="Say hello") is None and chat.last == {}


def test_the_kpis_count_pointers_by_cue(chat, rounding):
    chat.read("billing/totals.py")
    Chat(chat.folder, "second").step(tool_call("Bash", "Exit code 1\n403 audit_rejected", command="make"))
    shown = senses("kpi").stdout
    assert [line.split()[-1] for line in shown.splitlines() if "at a file" in line or "at an error" in line] == [
        "1",
        "1",
    ]
