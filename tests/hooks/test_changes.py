"""The check of the change itself, and above all whose change it is."""

import re
import subprocess
import time
from pathlib import Path

import pytest

from senses.vault import places
from support import configure, git, note, repository, write
from support.hooks import Chat, swallowed, tool_call

API = "example.com/acme/api"
POOL = "pool = ThreadPoolExecutor()"
BREAK = f"sed -i '$a {POOL}' app.py"
LONG = "".join(f"line_{number} = {number}\n" for number in range(12))


@pytest.fixture
def project(home):
    files = {"app.py": LONG, "views.py": "require_login(user)\nshow(user)\n", "old.py": "old = ThreadPoolExecutor(2)\n"}
    return repository(home / "code" / "api", "git@example.com:acme/api.git", files)


@pytest.fixture
def turn(chat, root):
    rule = {"type": "constraint", "project": API}
    note(root, "wiki/No pools.md", description="Never use a thread pool.", when_added=["ThreadPoolExecutor"], **rule)
    note(root, "wiki/Login.md", description="Every view checks the login.", when_removed=["require_login"], **rule)
    chat.start()
    chat.prompt()
    yield chat
    assert swallowed() == []


def places_in(text):
    return re.findall(r"(\S+:\d+) (?:adds|removes)", text)


def by_hand(folder, line):
    subprocess.run(line, shell=True, check=True, cwd=folder, capture_output=True)
    time.sleep(0.03)


def edit(chat, name, old, new):
    file = chat.folder / name
    call = tool_call("Edit", file_path=str(file), old_string=old, new_string=new)
    assert chat.before("Edit", **call["tool_input"]) is None
    file.write_text(file.read_text().replace(old, new))
    return chat.step(call)


def reason(chat):
    return chat.last["hookSpecificOutput"]["permissionDecisionReason"]


def remaining(chat):
    chat.stop()
    return re.findall(r"(\S+:\d+) \(", chat.last.get("systemMessage", ""))


@pytest.fixture
def teammate(project):
    """A branch, and a remote's main, whose commit breaks both rules."""
    by_hand(
        project,
        "git branch -M main && git checkout -qb theirs && sed -i '1i theirs = ThreadPoolExecutor(9)' app.py"
        " && sed -i /require_login/d views.py && echo 'new = ThreadPoolExecutor(8)' > new.py"
        " && git add -A && git commit -qm Theirs && git checkout -q main"
        " && git clone -q --bare . ../remote.git && git -C ../remote.git branch -f main theirs",
    )


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        (BREAK, ["app.py:13"]),
        ("ls *.py | xargs sed -i 's/line_3 = 3/ThreadPoolExecutor/'", ["app.py:4"]),
        ("find . -name views.py -exec sed -i 1d {} +", ["views.py:1"]),
        ("rm views.py", ["views.py:1"]),
        ("mkdir 設計 && cp old.py '設計/b.py'", ["設計/b.py:1"]),
        ("sed -i 1p old.py", ["old.py:2"]),
        (f"{BREAK} && git commit -qam Pool", ["app.py:13"]),
        (f"git checkout -qb work && {BREAK} && git add -A && git commit -qm Pool", ["app.py:13"]),
        (f"git checkout -qb t && {BREAK} && git commit -qam Pool && git checkout -q - && git merge t", ["app.py:13"]),
        (f"git branch -M trunk && {BREAK} && git commit -qam Pool", ["app.py:13"]),
        (f"{BREAK} && git commit -q --amend -am Pool", ["app.py:13"]),
        (f"{BREAK} && git stash -q && git stash pop -q", ["app.py:13"]),
        (f"{BREAK} && git checkout app.py", []),
        ("sed -i s/old/older/ old.py", []),
        ("mv old.py older.py && git mv views.py pages.py", []),
        ("mv old.py older.py && sed -i s/old/older/ older.py", []),
        ("cat views.py >> app.py && rm views.py", []),
        ("sed -i '1s/$/  # Always./' views.py", []),
        ("sed -i '$a # ThreadPoolExecutor deadlocks' app.py", []),
        (f"sed -i '$a {POOL}  # senses-allow: a script' app.py", []),
    ],
)
def test_a_shell_line_is_checked_by_what_it_changed(turn, line, expected):
    assert places_in(turn.bash(line)) == expected
    assert remaining(turn) == expected


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("git mv old.py new.py && cat > new.py <<EOF\nimport os\nold = ThreadPoolExecutor(2)\nEOF", []),
        ("mv views.py pages.py && echo 'from pages import *' > views.py", []),
        ("cp views.py views.bak && echo '# MIT' > views.py && cat views.bak >> views.py && rm views.bak", []),
        ("cp views.py ../kept && echo '# MIT' > views.py && cat ../kept | tee -a views.py", []),
        ("printf '# MIT\\n%s\\n' \"$(cat views.py)\" > views.py", []),
        ("sed -i 1d old.py && echo 'older = ThreadPoolExecutor(2)' >> old.py", []),
        (f"git mv app.py main.py && echo '{POOL}' >> main.py", ["main.py:13"]),
        ("echo '# MIT' > views.py && cat app.py >> views.py", ["views.py:1"]),
    ],
)
def test_a_line_whose_result_cannot_be_foreseen_is_judged_once_it_has_run(turn, line, expected):
    assert turn.before("Bash", command=line) is None
    assert places_in(turn.bash(line)) == expected


@pytest.mark.parametrize(
    "line",
    [
        "cp views.py views.bak && echo 'show(user)' > views.py",
        f"git mv old.py older.py && echo '{POOL}' > new.py && python new.py > log && git add new.py",
    ],
)
def test_a_write_that_the_rest_of_its_line_leaves_alone_is_held(turn, line):
    assert turn.before("Bash", command=line) == "deny"


def test_a_breach_is_told_once_with_its_rule_and_is_gone_when_mended(turn):
    assert "wiki/No pools.md: Never use a thread pool.\n  app.py:13 adds `ThreadPoolExecutor`" in turn.bash(BREAK)
    assert "app.py:13 (No pools)" in turn.last["systemMessage"]
    assert turn.bash("sed -i '1i import os' app.py") == ""
    assert places_in(turn.bash("sed -i '1i other = ThreadPoolExecutor()' app.py")) == ["app.py:1"]
    turn.bash("sed -i /ThreadPool/d app.py")
    assert remaining(turn) == []


@pytest.mark.parametrize("when", ["before the prompt", "after the prompt", "between turns"])
@pytest.mark.parametrize(
    "line",
    [
        "sed -i '1i import os' app.py views.py mine.py",
        "sed -i s/pool/workers/ app.py mine.py",
        "git add -A && git commit -qm All",
        "git stash -qu && git stash pop -q",
        "mkdir sub && mv app.py mine.py sub",
    ],
)
def test_the_persons_uncommitted_work_is_never_blamed(turn, project, when, line):
    if when == "between turns":
        turn.bash("sed -i 1d app.py")
        turn.stop()
    by_hand(project, f"{BREAK} && sed -i 1d views.py && echo '{POOL}' > mine.py")
    if when != "after the prompt":
        turn.prompt()
    assert turn.bash(line) == ""
    assert turn.before("Bash", command="git commit -am More") is None
    assert remaining(turn) == []


def test_what_the_person_saves_between_steps_is_theirs(turn, project):
    turn.bash("touch a.py")
    by_hand(project, BREAK)
    assert turn.bash("sed -i 1d app.py") == ""
    by_hand(project, "sed -i 1d views.py")
    edit(turn, "views.py", "show", "render")
    by_hand(project, "sed -i 1p old.py")
    assert turn.before("Bash", command="git commit -am More") is None
    assert remaining(turn) == []


@pytest.mark.parametrize("line", ["cat app.py | md5sum", "git status\ntouch b.py", "ls $(touch b.py)"])
def test_so_it_is_before_a_line_that_only_begins_by_reading(turn, project, line):
    turn.bash("touch a.py")
    by_hand(project, BREAK)
    assert turn.bash(line) == ""


def test_the_persons_ignored_file_stays_theirs_once_git_sees_it(turn, project):
    by_hand(project, f"echo 'local*' > .gitignore && echo '{POOL}' | tee local1.py > local2.py")
    assert turn.bash("cp old.py local3.py") == turn.bash("git add -f local1.py") == ""
    assert turn.bash("rm .gitignore local3.py") == ""


def test_an_edit_that_was_only_told_holds_the_commit_and_is_told_once(turn):
    configure(hold_edits=False)
    assert places_in(edit(turn, "app.py", "line_0 = 0", POOL)) == ["app.py:1"]
    assert turn.bash("sed -i 5d app.py") == ""
    assert turn.before("Bash", command="git commit -am Pool") == "deny"


def test_claudes_copy_of_the_persons_line_is_named(turn, project):
    by_hand(project, BREAK)
    assert places_in(turn.bash(f"sed -i '3i {POOL}' app.py")) == ["app.py:3"]


def test_removing_a_required_line_that_was_never_committed(turn, project):
    by_hand(project, "sed -i '$a require_login(admin)' app.py")
    assert places_in(turn.bash("sed -i /admin/d app.py")) == ["app.py:13"]


@pytest.mark.parametrize(
    "lines",
    [
        ["git checkout -q theirs"],
        ["git checkout -q theirs", "git switch -q main"],
        ["git merge -q theirs"],
        ["git merge -q --no-ff --no-commit theirs", "git commit -qm Merge"],
        ["git merge -q --no-ff --no-commit theirs && git commit -qm Merge"],
        ["git merge -q --squash theirs", "git commit -qm Squash"],
        ["git merge -q --squash theirs && git commit -qm Squash"],
        ["git checkout -q theirs && git checkout -q main && git merge -q --squash theirs && git commit -qm Squash"],
        [
            "git checkout -q theirs && echo 'x = 1' >> app.py && git commit -qam More && git checkout -q main"
            " && git merge -q --squash theirs && git commit -qm Squash"
        ],
        ["git checkout -q theirs && git commit -q --amend -m Mine && git checkout -q main && git merge -q theirs"],
        ["git checkout -qb t && git merge -q theirs && git checkout -q main && git merge -q --squash t"],
        ["git checkout -qb t && git cherry-pick -n theirs && git commit -qm T && git checkout -q main", "git merge t"],
        ["git checkout theirs -- . && git stash -q", "git stash pop -q"],
        [
            "sed -i '1i ours = 1' app.py && git commit -qam Ours && git checkout -q theirs",
            "git rebase main; sed -i '/^[<=>]/d' app.py && git add -A && GIT_EDITOR=true git rebase --continue",
        ],
        ["git pull -q ../remote.git main"],
        ["git pull -q --squash ../remote.git main"],
        ["touch a.py && git add -A && git commit -qm A", "git rebase -q theirs"],
        ["git cherry-pick theirs"],
        ["git merge -q theirs && git mv new.py newer.py"],
        ["git mv app.py main.py", "git rebase -q --autostash theirs"],
        ["git cherry-pick -n main..theirs"],
        ["git checkout theirs -- ."],
        ["git restore --source=theirs app.py views.py"],
        ["git reset -q --hard theirs", "git reset -q --soft HEAD~", "git commit -qm Again"],
        ["git checkout -q theirs && git reset -q main"],
        ["git config alias.sync 'merge theirs' && git sync"],
        ["git config core.logAllRefUpdates false && rm -r .git/logs && git merge -q theirs"],
        [
            "sed -i '1i ours = 1' app.py && git commit -qam Ours",
            "git merge theirs || true",
            "sed -i '/^[<=>]/d' app.py",
            "git commit -qam Merge",
        ],
        [
            "sed -i '1i ours = 1' app.py && git commit -qam Ours",
            "git rebase theirs || true",
            "sed -i '/^[<=>]/d' app.py && git add -A && GIT_EDITOR=true git rebase --continue",
        ],
        [
            "sed -i '1i ours = 1' app.py && git commit -qam Ours",
            "git cherry-pick theirs || true",
            "git checkout --theirs app.py && git commit -qam Picked",
        ],
    ],
    ids=" ; ".join,
)
def test_what_git_brings_in_is_not_claudes(turn, teammate, lines):
    assert [turn.bash(line) for line in lines] == [""] * len(lines)
    assert turn.bash("sed -i '$a last = 1' *.py") == ""
    assert remaining(turn) == []


@pytest.mark.parametrize(
    "line",
    [
        f"git merge -q theirs && {BREAK}",
        f"{BREAK} && git commit -qam Pool && git pull -q --rebase ../remote.git main",
        f"{BREAK} && git rebase -q --autostash theirs",
        f"git merge -q --squash theirs && {BREAK}",
    ],
)
def test_claudes_breach_is_picked_out_from_a_teammates(turn, teammate, line):
    assert places_in(turn.bash(line)) == ["app.py:14"]


@pytest.mark.parametrize(
    ("start", "command"),
    [
        ("git rebase theirs", "rebase"),
        ("git checkout -q theirs && git rebase main", "rebase"),
        ("git cherry-pick theirs", "cherry-pick"),
        ("git merge theirs", "merge"),
    ],
)
def test_a_breach_in_the_resolution_of_a_conflict_is_claudes(turn, teammate, start, command):
    turn.bash("sed -i '1i ours = 1' app.py && git commit -qam Ours")
    assert turn.bash(f"{start} || true") == ""
    line = f"sed -i '/^[<=>]/d' app.py && {BREAK} && git add -A && GIT_EDITOR=true git {command} --continue"
    assert places_in(turn.bash(line)) == remaining(turn) == ["app.py:15"]


@pytest.mark.parametrize(
    ("away", "back"),
    [
        ("git stash -q", "git stash pop -q"),
        ("git checkout -qb t && git commit -qam Pool && git checkout -q -", "git merge -q --squash t"),
    ],
)
def test_a_breach_that_its_own_line_puts_away_counts_once_it_is_back(turn, project, away, back):
    by_hand(project, "sed -i '1i mine = ThreadPoolExecutor(3)' app.py old.py")
    assert turn.bash(f"{BREAK} && sed -i 1d views.py && {away}") == ""
    turn.bash(back)
    assert turn.before("Bash", command="git commit -am Pool") == "deny"
    assert sorted(places_in(reason(turn))) == remaining(turn) == ["app.py:14", "views.py:1"]


@pytest.mark.parametrize(
    ("away", "lines"),
    [
        ("git stash -q", ["git stash pop -q"]),
        ("git stash -q", ["git stash apply -q && git checkout -q .", "git stash pop -q"]),
        ("git checkout -qb t && git commit -qam Pool && git checkout -q -", ["git merge -q t"]),
    ],
)
def test_what_the_person_puts_away_between_steps_stays_theirs(turn, project, away, lines):
    turn.bash("touch a.py")
    by_hand(project, f"{BREAK} && {away}")
    assert [turn.bash(line) for line in lines] == [""] * len(lines)
    assert turn.bash("sed -i 1d app.py") == "" and remaining(turn) == []


def test_a_breach_does_not_pass_for_one_that_someone_else_removed(turn, project):
    by_hand(project, "sed -i 1d old.py")
    assert places_in(turn.bash(f"echo x >> old.py; sed -i '1i {POOL}' old.py")) == ["old.py:1"]


def test_rewording_a_teammates_breach_adds_none(turn, teammate):
    turn.bash("sed -i '$a last = 1' app.py && git commit -qam Last && git rebase -q theirs")
    assert turn.bash("sed -i s/theirs/workers/ app.py") == ""


@pytest.mark.parametrize("back", ["git stash pop", "git stash apply", "git config alias.back 'stash pop' && git back"])
def test_the_persons_stash_stays_theirs(turn, project, back):
    by_hand(project, f"{BREAK} && sed -i 1d views.py && echo '{POOL}' > mine.py && git stash -qu")
    assert turn.bash(back) == "" and remaining(turn) == []


def test_claudes_breach_stays_its_own_through_a_stash_a_rename_and_a_turn(turn):
    turn.bash(BREAK)
    turn.bash("git stash -q")
    assert remaining(turn) == []
    turn.prompt()
    turn.bash("git stash pop -q")
    turn.bash("git mv app.py main.py")
    assert remaining(turn) == ["main.py:13"]


@pytest.mark.parametrize(
    "lines",
    [
        ["git mv views.py pages.py", "sed -i 1d pages.py"],
        ["mv views.py pages.py", "sed -i 1d pages.py"],
        ["sed -i 1d views.py", "git mv views.py pages.py"],
        ["git mv views.py pages.py && sed -i 1d pages.py"],
        ["git mv views.py pages.py && git commit -qm Move", "sed -i 1d pages.py"],
        ["git mv views.py between.py", "git mv between.py pages.py", "sed -i 1d pages.py"],
    ],
    ids=" ; ".join,
)
@pytest.mark.parametrize("is_staged", [False, True])
def test_a_removal_from_a_renamed_file_goes_by_its_new_name(turn, lines, is_staged):
    assert places_in([turn.bash(line) for line in lines][-1]) == ["pages.py:1"]
    if is_staged:
        turn.bash("git add -A")
    commit = "git commit -m Open" if is_staged else "git add -A && git commit -m Open"
    assert turn.before("Bash", command=commit) == "deny" and places_in(reason(turn)) == ["pages.py:1"]
    assert remaining(turn) == ["pages.py:1"]


@pytest.mark.parametrize(
    "lines",
    [
        ["mv views.py views.bak", "sed 1d views.bak > views.py", "rm views.bak"],
        ["mv views.py views.bak", "rm views.bak"],
        ["git mv views.py pages.py", "sed -i 1d pages.py", "git mv pages.py views.py"],
    ],
    ids=" ; ".join,
)
def test_a_rename_that_does_not_last_leaves_the_old_name(turn, lines):
    assert places_in([turn.bash(line) for line in lines][-1]) == ["views.py:1"]
    assert remaining(turn) == ["views.py:1"]


def test_a_renamed_file_keeps_its_old_breaches_and_the_persons(turn, project):
    assert turn.bash("git mv old.py older.py && git mv views.py pages.py") == ""
    by_hand(project, "sed -i 1d pages.py")
    assert turn.bash("sed -i 's/old/older/; s/show/render/' older.py pages.py") == ""
    assert turn.before("Bash", command="git commit -am Move") is None
    assert places_in(turn.bash(f"sed -i '$a {POOL}' older.py")) == remaining(turn) == ["older.py:2"]


def test_a_commit_is_held_once_and_going_ahead_is_a_pass(turn):
    turn.bash(BREAK)
    assert turn.before("Bash", command="git commit -m 'Only the index'") is None
    assert turn.before("Bash", command="git commit -am Pool") == "deny" and places_in(reason(turn)) == ["app.py:13"]
    assert turn.before("Bash", command="git add . && git commit -m Pool") == "deny"
    turn.step()
    turn.bash("git commit -qam Pool")
    assert "went ahead" in turn.last["systemMessage"]
    assert turn.bash("sed -i '1i more = ThreadPoolExecutor()' app.py") == ""
    assert turn.before("Bash", command="git commit -am More") is None
    assert remaining(turn) == ["app.py:1", "app.py:14"]


def test_a_hold_that_was_heeded_lets_no_later_breach_be_committed(turn, project):
    assert turn.before("Write", file_path=str(project / "app.py"), content=LONG + POOL) == "deny"
    turn.step()
    for line in (BREAK, "sed -i 's/Executor()/Executor(2)/' app.py"):
        turn.bash(line)
        assert turn.before("Bash", command="git commit -am Pool") == "deny"
        turn.step()


def test_runaway_patterns_leave_time_for_the_other_rules(broken_chat, root):
    slow = [f"/(a+)+{number}?$/" for number in range(4)]
    note(root, "wiki/A.md", type="constraint", when_added=slow, project=API)
    note(root, "wiki/B.md", type="constraint", when_added=["eval"], project=API)
    broken_chat.start()
    broken_chat.prompt()
    told = broken_chat.bash(f"for n in 1 2 3 4 5 6 7 8 9; do printf '%s!\\nev%s\\n' {'a' * 60} al > $n.py; done")
    assert "1.py:2" in places_in(told)


@pytest.mark.parametrize(("line", "decision"), [(BREAK, "deny"), ("git merge -q --squash theirs", None)])
def test_a_commit_is_judged_by_what_its_own_message_has_just_done(turn, project, teammate, line, decision):
    turn.before("Bash", command=line)
    by_hand(project, line)
    assert turn.before("Bash", command="git commit -am Next") == decision


def test_a_commit_of_the_index_is_judged_by_the_index(turn):
    turn.bash(f"{BREAK} && git add app.py")
    turn.bash("sed -i /ThreadPool/d app.py")
    assert turn.before("Bash", command="git commit -am Clean") is None
    assert turn.before("Bash", command="git commit -m Stale") == "deny"


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("git add views.py && git commit -m Next", ["app.py:13"]),
        ("git add old.py && git commit -m Next", ["app.py:13", "old.py:2"]),
        ("git add 'o*.py' app.py && git commit -m Next", ["old.py:2"]),
        ("git commit -m Next --include views.py", ["app.py:13"]),
        ("git commit -m Next views.py", []),
        ("git add app.py views.py && git commit -m Next", []),
        ("git restore --staged app.py && git add views.py && git commit -m Next", []),
        ("git reset HEAD && git add views.py && git commit -m Next", []),
        ("git restore --staged views.py && git commit -m Next", ["app.py:13"]),
        ("git reset HEAD views.py && git commit -m Next", ["app.py:13"]),
        ("git restore app.py && git stash list && git stash --keep-index && git commit -m Next", ["app.py:13"]),
        ("git add app.py && mv old.py new.py && git add new.py && git commit -m Next", ["old.py:2"]),
        ("git add app.py && git mv old.py new.py && git commit -m Next", []),
        ("git add -u && git commit -m Next", ["old.py:2"]),
        ("git add $FILES && git commit -m Next", ["old.py:2"]),
    ],
)
def test_a_commit_takes_what_its_line_adds_and_the_rest_from_the_index(turn, line, expected):
    turn.bash(f"{BREAK} && git add app.py && sed -i '$a {POOL}' old.py")
    edit(turn, "app.py", POOL, "pool = None")
    edit(turn, "views.py", "show", "render")
    assert (places_in(reason(turn)) if turn.before("Bash", command=line) else []) == expected


def test_a_rule_that_is_made_after_the_change_holds_its_commit(turn, root):
    turn.bash("sed -i '$a print(1)' app.py")
    turn.stop()
    note(root, "wiki/No print.md", type="constraint", project=API, description="Log.", when_added=["print"])
    turn.start("resume")
    assert turn.before("Bash", command="git commit -am Print") == "deny"


def test_another_hold_in_the_same_message_holds_the_commit(turn, root):
    note(root, "wiki/Gen.md", type="constraint", project=API, description="Never.", commands=["make gen"])
    turn.start("resume")
    assert turn.before("Bash", command="make gen") == turn.before("Bash", command="git commit -am Gen") == "deny"
    assert "wiki/Gen.md" in reason(turn)
    turn.step()
    assert turn.before("Bash", command="git commit -am Gen") is None


def test_another_servers_write_is_checked(turn, project):
    call = tool_call("mcp__files__replace", pattern="x")
    turn.hook("PreToolUse", "hold", **call)
    by_hand(project, BREAK)
    assert places_in(turn.step(call)) == ["app.py:13"]


def test_a_background_task_is_checked_at_the_next_step_or_at_the_end(turn, project):
    turn.bash("./codemod || true", run_in_background=True)
    by_hand(project, BREAK)
    assert places_in(turn.read("old.py")) == ["app.py:13"]
    turn.stop(background_tasks=[{"id": "1", "status": "running"}])
    by_hand(project, "sed -i 1d views.py")
    turn.prompt("<task-notification>")
    assert places_in(turn.stop()) == ["views.py:1"]


def test_a_server_left_running_does_not_make_the_persons_work_claudes(turn, project):
    turn.bash("./serve || true", run_in_background=True)
    turn.stop(background_tasks=[{"id": "1", "status": "running"}])
    by_hand(project, BREAK)
    turn.prompt()
    assert turn.bash("touch a.py") == "" and remaining(turn) == []


def test_a_subagents_worktree_is_checked_and_its_parent_hears(turn, project):
    tree = project / ".claude/worktrees/a1"
    git(project, "worktree", "add", "-q", tree)
    assert places_in(turn.bash(BREAK, agent_id="a1", cwd=str(tree))) == ["app.py:13"]
    assert places_in(turn.step(tool_call("Agent", prompt="Do it"))) == [".claude/worktrees/a1/app.py:13"]


def test_an_agent_hears_of_its_breach_though_another_saw_it_first(turn, project):
    call = tool_call("Bash", command="./codemod")
    turn.hook("PreToolUse", "hold", agent_id="a1", **call)
    by_hand(project, BREAK)
    turn.bash("touch b.py", agent_id="a2")
    assert places_in(turn.step(call, agent_id="a1")) == ["app.py:13"]


def test_a_submodule_is_checked_by_the_rules_of_the_repository_above(turn, project, root, home):
    library = repository(home / "library", files={"app.py": LONG})
    git(project, "-c", "protocol.file.allow=always", "submodule", "add", "-q", library, "vendor/library")
    note(
        root,
        "wiki/Eval.md",
        type="constraint",
        project=API,
        description="No.",
        when_added=["eval"],
        covers=["vendor/**"],
    )
    turn.start("resume")
    turn.bash("touch a.py")
    assert places_in(turn.bash("sed -i '1i eval(x)' app.py vendor/library/app.py")) == ["vendor/library/app.py:1"]


def test_before_the_first_commit(turn, project):
    by_hand(project, "git checkout -q --orphan fresh && git reset -q")
    assert places_in(turn.bash(f"{BREAK} && git add -A")) == ["app.py:13"]
    assert turn.before("Bash", command="git commit -m First") == "deny" and places_in(reason(turn)) == ["app.py:13"]


def test_tracked_files_are_checked_among_more_untracked_ones_than_are_listed(turn, project):
    by_hand(project, f"mkdir out && cd out && seq 5100 | xargs touch && echo '{POOL}' > z.py")
    assert places_in(turn.bash(f"{BREAK} && sed -i '1i x = 1' out/z.py")) == ["app.py:13"]


@pytest.mark.slow
def test_a_git_that_hangs_is_given_up_for_the_turn_and_holds_still_hold(broken_chat, root, home):
    chat = broken_chat
    note(root, "wiki/Gen.md", type="constraint", project=API, description="Never.", commands=["make gen"])
    chat.start()
    write(home, "bin/git", f"#!/bin/sh\necho >> {home}/asked; exec sleep 30\n").chmod(0o755)
    assert chat.before("Bash", command="make gen") == "deny"
    assert chat.bash("touch a.py") == "" and (home / "asked").read_text() == "\n"
    assert ["were not checked" in message for message in swallowed()] == [True]


def test_a_worktree_made_in_the_same_line(turn, teammate):
    told = turn.bash(f"git worktree add -q ../tree theirs && cd ../tree && {BREAK} && git commit -qam Pool")
    assert places_in(told) == ["~/code/tree/app.py:14"]


def test_the_untold_constraints_of_changed_files_are_named(turn, root):
    note(root, "wiki/Limit.md", type="constraint", project=API, description="Keep it short.", covers=["app.py"])
    note(root, "wiki/About.md", project=API, description="What it is.", covers=["app.py"])
    turn.start("resume")
    told = turn.bash("git ls-files | xargs sed -i s/line_1/first/")
    assert "wiki/Limit.md" in told and "About" not in told


def test_unattended_the_step_is_told_and_stop_is_silent(turn, project):
    script = Chat(project, "script", CLAUDE_CODE_SESSION_ATTENDED="0")
    script.start()
    assert places_in(script.bash(BREAK, run_in_background=True)) == ["app.py:13"]
    by_hand(project, "sed -i 1d views.py")
    script.stop()
    assert script.last == {}


def test_check_changes_off_leaves_only_the_reminder(turn):
    configure(check_changes=False)
    assert turn.bash(BREAK) == "" and turn.before("Bash", command="git commit -am Pool") is None
    assert "nothing recorded since app.py" in turn.stop() and "systemMessage" not in turn.last


def test_no_line_of_a_file_is_stored(turn, project):
    by_hand(project, "echo 'quokka = ThreadPoolExecutor()' >> app.py")
    turn.bash("sed -i 's/quokka/wombat/; 1i numbat = ThreadPoolExecutor()' app.py")
    turn.stop()
    stored = b"".join(file.read_bytes() for file in Path(places.state_home()).rglob("*") if file.is_file())
    assert not re.search(b"quokka|wombat|numbat", stored)


def test_outside_git(turn, root, home):
    note(root, "wiki/No eval.md", type="constraint", description="Never.", when_added=["eval"], covers=["**/*.py"])
    plain = Chat(write(home, "plain/a.py", "eval(old)\n").parent, "plain")
    by_hand(plain.folder, "sleep 0.03; seq 510 | xargs touch")  # More files than are read, all newer than it.
    plain.start()
    assert places_in(plain.bash("sed -i '$a eval(new)' a.py")) == ["a.py:2"]
