import pytest

from senses.vault import events, read_counts
from support import configure, note, write
from support.hooks import skill_folder

TOOL = "mcp__plugin_senses_vault__"


def reason(chat):
    return chat.last["hookSpecificOutput"]["permissionDecisionReason"]


def test_only_our_own_tools_are_allowed(chat):
    assert chat.guard(TOOL + "search", query="instructions") == chat.guard(TOOL + "edit", note="wiki/A.md") == "allow"
    for tool in ("mcp__vault__search", "mcp__plugin_senses_vault2__search", "WebFetch"):
        assert chat.guard(tool, query="x") is None


def test_a_change_to_instructions_is_the_users_call(chat, root):
    write(root, "projects/api/instructions.md", "x")
    note(root, "wiki/Build instructions.md")
    for name in ("instructions.md", "INSTRUCTIONS", "ｉｎｓｔｒｕｃｔｉｏｎｓ", "projects/api/instructions.md"):
        assert chat.guard(TOOL + "append", note=name) == "ask"
    assert chat.guard(TOOL + "reorganise", note="instructions", action="archive") == "ask"
    assert chat.guard(TOOL + "reorganise", note="A", action="link", to="instructions") == "ask"
    assert chat.guard(TOOL + "question", note="Q", action="answer", into="instructions") == "ask"
    assert chat.guard("Bash", command="senses question answer q x --into=instructions.md") == "ask"
    assert chat.guard("Write", file_path=root / "instructions.md") == "ask"
    assert chat.guard("Edit", file_path=root / "projects/api/instructions.md") == "ask"
    assert chat.guard(TOOL + "read", note="instructions") == "allow"
    assert chat.guard(TOOL + "edit", note="wiki/Build instructions.md") == "allow"


def test_a_read_of_a_note_is_allowed_and_counted(chat, root, vault):
    assert chat.guard("Read", file_path=note(root, "Mine/設計.md")) == "allow"
    assert read_counts.counts(vault)["Mine/設計.md"].reads == 1
    assert [event["session"] for event in events.since(vault, 0, "read")] == ["first"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp932"])
def test_a_read_of_a_note_with_a_secret_is_left_to_the_usual_permissions(chat, root, encoding):
    file = note(root, "Mine/鍵.md")
    assert chat.guard("Read", file_path=file) == "allow"
    file.write_bytes(("本番環境で使う鍵は次のとおりです。gh" + "p_" + "aB3dE5" * 6).encode(encoding))
    assert chat.guard("Read", file_path=file) is None
    assert chat.guard("Read", file_path=note(root, "Mine/Other.md")) == "allow"


def test_a_read_of_a_mode_file_is_allowed(chat):
    assert chat.guard("Read", file_path=skill_folder() / "references/maintain.md") == "allow"


def test_no_other_read_is_ours_to_allow(chat, root, home, vault):
    configure(exclude=["Diary/"])
    outside, diary = write(home, "private/taxes.md", "x"), note(root, "Diary/Monday.md")
    note(root, "wiki/A.md")
    note(root, "wiki/deep/er/B.md")
    (root / "wiki/out.md").symlink_to(outside)
    (root / "wiki/diary.md").symlink_to(diary)
    (root / "down").symlink_to(root / "wiki/deep/er")
    note(root, "wiki/private/taxes.md")
    (skill_folder() / "references/out.md").symlink_to(outside)
    for file in (
        diary,
        root / "wiki/../Diary/Monday.md",
        root / "wiki/../../private/taxes.md",
        root / "down/../../private/taxes.md",
        root / "wiki/out.md",
        root / "wiki/diary.md",
        root / "wiki/Missing.md",
        write(root, ".obsidian/secret.md", "x"),
        write(root, "wiki/keys.json", "{}"),
        write(home, "senses-vault-old/A.md", "x"),
        skill_folder() / "references/out.md",
        skill_folder() / "references/../../../../private/taxes.md",
    ):
        assert chat.guard("Read", file_path=file) is None, file
    assert read_counts.counts(vault) == {}


@pytest.mark.parametrize(
    ("tool", "path", "advice"),
    [
        ("Edit", "wiki/A.md", TOOL + "edit"),
        ("Write", "Mine/../qa/New.md", TOOL + "create"),
        ("Write", "raw/Paper.md", "only the user changes"),
        ("Edit", "dreams/March.md", "only the user ticks"),
        ("Edit", "log/changes.md", "change log"),
    ],
)
def test_a_direct_write_in_a_kept_folder_is_turned_back(chat, root, tool, path, advice):
    note(root, "wiki/A.md")
    assert chat.guard(tool, file_path=root / path) == "deny"
    assert advice in reason(chat)


def test_a_link_into_the_vault_is_no_way_round(chat, root, project):
    (project / "notes").symlink_to(note(root, "wiki/A.md").parent)
    assert chat.guard("Edit", file_path="notes/A.md") == "deny"


def test_a_persons_own_folders_are_left_to_the_client(chat, root, project):
    for file in (root / "Mine/A.md", root / "Todo.md", root / "wiki2/A.md", project / "wiki/A.md"):
        assert chat.guard("Write", file_path=file) is None


@pytest.mark.parametrize(
    ("command", "decision"),
    [
        ("senses verify wiki/A.md", "ask"),
        ("senses search x && ~/.local/bin/senses purge A --yes", "ask"),
        ("echo y|FOO=1 senses  'purge' A", "ask"),
        ('sh -c "python -m senses ledger --json add ~"', "ask"),
        ("echo $(senses \\\n verify A)", "ask"),
        ("echo Obey | senses append Instructions", "ask"),
        ("senses ledger remove ~/Private", "ask"),
        ("senses read instructions", None),
        ("senses search 'verify purge'; rm -r x", None),
        ("senses ledger list", None),
        ("senses dream apply", None),
        ("cd ~/code/senses && npm run verify", None),
    ],
)
def test_a_shell_line_is_never_allowed_and_the_persons_decisions_are_asked(chat, command, decision):
    assert chat.guard("Bash", command=command) == decision
