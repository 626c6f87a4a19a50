import shutil

import pytest

from senses.install import claude
from senses.vault import events
from support import configure, git, note, repository, write
from support.hooks import Chat

API = "example.com/acme/api"


@pytest.fixture
def turn(chat):
    """The conversation, with a prompt just sent."""
    chat.start()
    chat.prompt()
    return chat


def record(vault, session="first", project=API, run=""):
    events.log(vault, "write", session=session, project=project, run=run, op="record", paths=["artifacts/A.md"])


def kinds(vault):
    return [event["kind"] for event in events.since(vault, 0, "changed", "recorded", "reminder")]


def named(text):
    return sorted(text.partition("recorded since ")[2].partition(" changed.")[0].split(", ")) if text else []


def next_turn(chat, path, **fields):
    chat.prompt()
    chat.write(path)
    return chat.stop(**fields)


def test_one_reminder_names_the_files_and_the_notes_that_cover_them(chat, root, vault):
    note(root, "wiki/Billing.md", covers=["src/**"], project=API)
    note(root, "wiki/Docs.md", covers=["docs/**"], project=API)
    note(root, "wiki/Theirs.md", covers=["src/**"], project="example.com/other/shop")
    note(root, "archive/wiki/Old.md", covers=["src/**"], project=API)
    chat.start()
    text = next_turn(chat, "src/billing.py")
    assert named(text) == ["src/billing.py"] and "Nothing worth keeping" in text
    assert text.endswith("may need rewriting: wiki/Billing.md.") and "decision" not in chat.last
    assert chat.stop(stop_hook_active=True) == chat.stop() == ""
    [changed] = events.since(vault, 0, "changed")
    assert (changed["session"], changed["project"], changed["files"]) == ("first", API, ["src/billing.py"])
    assert kinds(vault) == ["changed", "reminder"]


@pytest.mark.parametrize(
    ("command", "files"),
    [
        ("echo two >> app.py", ["app.py"]),
        ("mkdir 設計 && echo x > '設計/a b.txt'", ["設計/a b.txt"]),
        ("echo two >> app.py && git commit -qam Change", ["app.py"]),
        ("mv app.py main.py", ["app.py", "main.py"]),
        ("git rm -qr src && git commit -qm Remove", ["src/billing.py"]),
        ("ls", []),
        ("echo x > debug.log", []),
        ("echo two > app.py && git checkout app.py", []),
    ],
)
def test_changes_by_the_shell(turn, command, files):
    turn.bash(command)
    assert named(turn.stop()) == files


@pytest.mark.parametrize("command", ["ls", "git add -A && git commit -qm Theirs", "mkdir src/__pycache__"])
def test_what_was_dirty_beforehand_does_not_count(chat, project, command):
    chat.start()
    write(project, "app.py", "the user's edit\n")
    write(project, "src/notes.txt", "the user's file\n")
    (project / "src/billing.py").unlink()
    chat.prompt()
    chat.bash(command)
    assert chat.stop() == ""


def test_a_dirty_file_counts_once_the_turn_changes_it(chat, project):
    write(project, "app.py", "the user's edit\n")
    chat.start()
    assert named(next_turn(chat, "app.py")) == ["app.py"]


def test_without_a_shell_only_the_written_files_count(turn, project):
    turn.write("app.py")
    turn.write("debug.log")
    turn.used("Write", file_path=str(project / "refused.py"))
    write(project, "the users.txt", "x")
    assert named(turn.stop()) == ["app.py"]


def test_subagents_and_notebooks_count(turn, project):
    turn.write("helper.py", agent="a1")
    turn.used("NotebookEdit", notebook_path=str(write(project, "n.ipynb", "{}")))
    assert named(turn.stop()) == ["helper.py", "n.ipynb"]


def test_a_quiet_turn_starts_no_git(turn, project, home):
    turn.write("app.py")
    turn.stop()
    write(home, "bin/git", f"#!/bin/sh\ntouch {home}/git-ran\n").chmod(0o755)
    turn.prompt()
    turn.used("Read", file_path=str(write(project, "app.py", "the user's edit\n")))
    assert turn.stop() == "" and not (home / "git-ran").exists()


def test_without_a_working_git_written_files_still_count(turn, home):
    write(home, "bin/git", "#!/bin/sh\nexit 1\n").chmod(0o755)
    turn.write("app.py")
    assert named(turn.stop()) == ["app.py"]


def test_before_the_first_commit(chat, project):
    shutil.rmtree(project / ".git")
    git(project, "init", "-q")
    chat.start()
    chat.bash("echo x > new.py")
    assert named(chat.stop()) == ["new.py"]


def test_other_worktrees_count_but_scratch_files_and_the_vault_do_not(turn, project, home, root):
    git(project, "worktree", "add", "-q", home / "tree")
    other = repository(home / "other")
    for file in (
        home / "tree/app.py",
        other / "x.py",
        home / "scratch/y",
        home / ".claude/plans/p.md",
        root / "Mine/a.md",
    ):
        turn.write(file)
    assert named(turn.stop()) == ["app.py", "~/other/x.py"]


def test_outside_git(chat, home):
    plain = Chat(write(home, "plain/old.txt", "x").parent)
    plain.start()
    plain.prompt()
    plain.write("a.txt")
    plain.bash("mkdir sub node_modules .cache && touch sub/b.txt node_modules/c .cache/d")
    assert named(plain.stop()) == ["a.txt", "sub/b.txt"]


@pytest.mark.parametrize("is_repository", [False, True])
def test_the_home_folder_is_never_walked(chat, home, is_repository):
    if is_repository:
        git(home, "init", "-q")
    at_home = Chat(home)
    at_home.start()
    at_home.write("a.txt")
    at_home.bash("touch b.txt")
    assert named(at_home.stop()) == ["a.txt"]


def test_many_files_make_a_short_reminder(turn):
    turn.bash("for n in $(seq 100); do touch file$n; done")
    text = turn.stop()
    assert "and 92 more" in text and len(text) < 500


def test_a_record_silences_and_later_changes_count_again(turn, vault):
    turn.write("app.py")
    record(vault)
    turn.bash("git commit -qam Change")
    assert turn.stop() == "" and kinds(vault) == ["changed", "recorded"]
    assert named(next_turn(turn, "later.py")) == ["later.py"]
    record(vault)
    assert turn.stop(stop_hook_active=True) == ""
    assert kinds(vault) == ["changed", "recorded", "changed", "reminder", "recorded"]


@pytest.mark.parametrize(
    ("source", "writer", "counts"),
    [
        ("startup", {"session": ""}, True),
        ("startup", {"session": "", "project": "example.com/other/shop"}, False),
        ("startup", {"run": "maintain-1"}, False),
        ("startup", {"session": "earlier"}, False),
        ("clear", {"session": "earlier"}, True),
        ("clear", {"session": "parallel"}, False),
    ],
)
def test_whose_write_counts_as_a_record(chat, project, vault, source, writer, counts):
    Chat(project, "earlier").start()
    chat.start(source)
    Chat(project, "parallel").prompt()
    chat.write("app.py")
    record(vault, **writer)
    assert (chat.stop() == "") == counts


def test_no_second_reminder_within_fifteen_minutes(turn):
    assert next_turn(turn, "a.py")
    assert next_turn(turn, "b.py") == ""


def test_at_most_two_reminders_without_a_record_between(turn, vault):
    configure(reminder_minutes=0)
    assert named(next_turn(turn, "a.py")) == ["a.py"]
    turn.prompt()
    turn.bash("ls")
    assert turn.stop() == "", "nothing further has changed"
    assert named(next_turn(turn, "b.py")) == ["a.py", "b.py"]
    assert next_turn(turn, "c.py") == ""
    record(vault)
    assert named(next_turn(turn, "d.py")) == ["d.py"]


def test_silent_when_continuing_or_unattended_but_the_retrospective_hears(turn, project, vault):
    assert next_turn(turn, "a.py", stop_hook_active=True) == ""
    assert next_turn(Chat(project, "script", CLAUDE_CODE_SESSION_ATTENDED="0"), "b.py") == ""
    assert next_turn(Chat(project, "old-client", CLAUDE_CODE_SESSION_ATTENDED=""), "c.py") == ""
    assert [event["files"] for event in events.since(vault, 0, "changed")] == [["a.py"], ["b.py"], ["c.py"]]


def test_the_reminder_waits_for_background_tasks(turn, project):
    turn.bash("./slow-codemod || true", run_in_background=True)
    assert turn.stop(background_tasks=[{"id": "1", "status": "running"}]) == ""
    write(project, "app.py", "changed later\n")
    turn.prompt("<task-notification>")
    assert named(turn.stop()) == ["app.py"]


def test_an_interrupted_or_compacted_turn_is_not_lost(turn):
    turn.bash("echo two >> app.py")
    turn.start("compact")
    turn.prompt()
    assert named(turn.stop()) == ["app.py"]


def test_a_resumed_history_is_not_this_turns_work(chat, project):
    chat.bash("echo two >> app.py")
    chat.start("resume")
    chat.prompt()
    write(project, "the users.txt", "x")
    assert chat.stop() == ""


def test_a_turn_whose_start_was_not_seen_names_only_written_files(chat, project):
    write(project, "the users.txt", "x")
    chat.bash("ls")
    chat.write("new.py")
    assert named(chat.stop()) == ["new.py"]


def test_odd_transcript_lines_are_passed_over(turn):
    write(turn.transcript.parent, turn.transcript.name, b'\xff"tool_use"\n["tool_use"]\n{"message": "tool_use"}\n')
    turn.write("app.py")
    with turn.transcript.open("a") as file:
        file.write('{"type": "tool_use", "half')
    assert named(turn.stop()) == ["app.py"]


@pytest.mark.parametrize(
    ("name", "new", "by_shell", "is_reminded"),
    [
        ("README.md", "fixed\n", False, False),
        ("README.md", "fixed\n", True, False),
        ("README.md", "a\nb\nc\n", False, True),
        ("README.md", "a\nb\nc\n", True, True),
        ("requirements.txt", "click<9\n", False, True),
        ("config.py", "LIMIT = 3\n", False, True),
    ],
)
def test_a_line_or_two_of_prose_is_not_worth_a_reminder(root, home, name, new, by_shell, is_reminded):
    claude.install()
    chat = Chat(repository(home / "site", files={name: "typo\n"}))
    chat.start()
    chat.prompt()
    if by_shell:
        chat.bash(f"printf '{new}' > {name}")
    else:
        chat.used("Edit", file_path=str(chat.folder / name), old_string="typo\n", new_string=new)
        write(chat.folder, name, new)
    assert bool(chat.stop()) == is_reminded


def test_a_constraint_is_something_to_check_the_change_against(chat, root):
    note(root, "wiki/Limit.md", type="constraint", covers=["app.py"], project=API)
    chat.start()
    assert next_turn(chat, "app.py").endswith("Constraints to check the change against: wiki/Limit.md.")
