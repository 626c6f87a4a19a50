"""What `project init` finds, the line that lets it in, and the history that `/memory project` reads."""

import shlex
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from senses.ops import creating, reading
from senses.ops.memory import open_memory
from senses.projects import commits, setup
from senses.sources import scanning
from senses.vault import external, ledger_line, patterns
from support import git, senses, write
from support.ledger import allow

KNOWN = [
    "README.md",
    "CLAUDE.md",
    "web/[id] it's/AGENTS.md",
    ".claude/CLAUDE.md",
    ".claude/rules/style.md",
    ".cursor/rules/style.mdc",
    "services/pay/.cursor/rules/money.mdc",
    "docs/adr/0004-refresh-token-rotation.md",
    ".github/adr/0001-ci.md",
    "docs/guide.md",
    "docs/adr/0001-queue.md",
    "docs/adr/0002-cache.md",
    "services/pay/decisions/0001-retries.md",
]
OTHER = [
    "src/README.md",
    "src/docs/notes.md",
    ".claude/commands/ship.md",
    ".claude/rules/passwords.md",
    "docs/secrets.md",
    "docs/.drafts/plan.md",
    "docs/node_modules/lib/README.md",
    "vendor/lib/adr/0001-theirs.md",
]


@pytest.fixture
def documented(api):
    for name in KNOWN + OTHER:
        write(api, name, f"# About {name}\n")
    git(api, "add", "-Af")
    write(api, ".serena/memories/layout.md", "Untracked.\n")
    return {*KNOWN, ".serena/memories/layout.md"}


def approve(line):
    """Run the line, as a shell reads it."""
    words = subprocess.run(["sh", "-c", f"printf '%s\\n' {line}"], capture_output=True, text=True, check=True)
    senses(*words.stdout.splitlines()[1:])


def readable(memory, api):
    return {path.removeprefix(f"{api}/") for path, _ in external.listing(memory.vault)}


def commit(api, message, name="src/app.py", *options):
    write(api, name, message)
    git(api, "add", "-A")
    git(api, "commit", "-qm", message, *options)


def test_the_line_lets_in_exactly_what_was_found_and_queues_nothing(in_api, api, documented, opened):
    result = setup.init(in_api)
    assert [path for path in opened if path.startswith(f"{api}/") and "/.git" not in path] == []
    assert ("decision records", "docs/adr/", 3) in result.found
    assert sorted(result.left_out) == [".claude/rules/passwords.md", "docs/secrets.md"]
    approve(result.ledger_line)
    assert readable(in_api, api) == documented
    assert scanning.scan(in_api.vault).pending == []
    assert setup.init(in_api).ledger_line == ""


@pytest.mark.parametrize("above", [False, True])
@pytest.mark.parametrize("options", [[], ["--include", "**/src/README.md"]])
def test_the_line_takes_nothing_from_a_folder_that_is_listed_already(in_api, api, documented, above, options):
    senses("ledger", "add", str(api.parent if above else api), *options)
    before = readable(in_api, api)
    approve(setup.init(in_api).ledger_line)
    assert readable(in_api, api) == before | documented


def test_what_the_person_keeps_out_stays_out_and_private_names_are_not_told(in_api, api, documented):
    allow({"path": api / "services", "category": "private"}, exclude=["style.md"])
    result = setup.init(in_api)
    assert "services" not in repr(result)
    approve(result.ledger_line)
    private = {path for path in documented if path.startswith("services/")}
    assert readable(in_api, api) == documented - {".claude/rules/style.md", *private}


def test_a_symlink_is_not_offered(in_api, api, home):
    write(home, "elsewhere/a.md", "Text.\n")
    (api / "docs").symlink_to(home / "elsewhere")
    (api / "CLAUDE.md").symlink_to("README.md")
    assert [each.path for each in setup.init(in_api).found] == ["README.md"]


def test_a_broken_repository_still_gets_its_usual_places(in_api, api):
    (api / ".git/index").write_text("broken")
    result = setup.init(in_api)
    assert [each.path for each in result.found] == ["README.md"]
    assert "git ls-files failed" in result.notices[0]


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.text("aあ *?[]\\!#'\"$;{},", min_size=1, max_size=8))
def test_any_folder_name_stays_text_in_the_line(name):
    line = ledger_line.for_parts(ledger_line.Ledger(), "/code/api", [f"{name}/"], from_now=False)
    *_, pattern = shlex.split(line)
    patterns.refuse_unmatchable(pattern, "the top")
    rules = patterns.compile_rules([pattern])
    assert patterns.matches(rules, f"{name}/a.md")
    assert not patterns.matches(rules, "some other folder/a.md")


def test_history_gives_reverts_and_long_messages_that_a_note_can_cite(in_api, api):
    token = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
    commit(api, 'Revert "Retry charges"\n\nThis reverts commit abc123.\n\nIt billed twice. ' + token)
    commit(api, "キューを変更\n\n" + "順序を守るため、キューを一本にする。" * 8)
    commit(api, "Tidy\n\n" + "Signed-off-by: Somebody With A Long Name <name@example.com>\n" * 9)
    commit(api, "Bump\n\n" + "Release notes. " * 40, "lock", "--author=dependabot[bot] <bot@example.com>")
    commit(api, "Revert the raise", "hr/pay.md")
    allow({"path": api / "hr", "category": "private"})
    told = commits.history(in_api)
    (revert,) = told.reverts
    assert revert.message.startswith('Revert "Retry charges"\n\nIt billed twice.')
    assert token not in revert.message
    assert revert.files == ["src/app.py"]
    assert [each.message.split()[0] for each in told.explained] == ["キューを変更"]
    path = creating.create(in_api, "Retries", "constraint", "Never retry.", sources=[revert.cite]).path
    assert reading.read(in_api, path).frontmatter["sources"][0]["resource"] == revert.cite


def test_history_of_a_shallow_clone_and_of_an_empty_repository(root, api, home):
    commit(api, "Revert it")
    git(home, "clone", "-q", "--depth=1", f"file://{api}", "shallow")
    git(home, "init", "-q", "empty")
    with open_memory(folder=str(home / "shallow")) as memory:
        assert "shallow clone" in commits.history(memory).notices[0]
    with open_memory(folder=str(home / "empty")) as memory:
        assert commits.history(memory) == ([], [], 0, [])
