"""Rules that were not written through senses: other tools' rule files, names in backticks, and the edit as a query."""

import re
import shlex

import pytest

from support import git, note, senses, senses_json, write
from support.hooks import tool_call
from support.rules import API, named, rule

SUBJECTS = {
    "Leases": "Leader election uses Zookeeper leases. A follower renews its lease by heartbeat, and fences the quorum.",
    "Thumbnails": "Thumbnails are rendered by libvips, as webp sprites, with the exif stripped from each upload.",
    "Webhooks": "Webhooks carry an hmac signature and a nonce. The receiver rejects a replayed nonce or old digest.",
    "Locales": "Locales come from gettext catalogs. Plurals use ngettext, and a msgid is never concatenated.",
    "Ledger": "The ledger is double entry. A journal posting has a debit and a credit, and reconciles nightly.",
}


def edit(chat, new, old="pass", path="app.py", **fields):
    return chat.step(tool_call("Edit", file_path=str(chat.folder / path), old_string=old, new_string=new), **fields)


def code_about(name):
    return "\n".join(f"{word}_count = {word}.run()" for word in re.findall(r"\w{4,}", SUBJECTS[name].lower()))


def files_named(text):
    return [path.rpartition("/")[2] for path in re.findall(r"(?m)^- (\S+?\.mdc?)\b", text)]


def let_in(project):
    git(project, "add", "-A")
    senses(*shlex.split(senses_json("project", "init", cwd=project)["ledger_line"])[1:], cwd=project)
    senses("index")


@pytest.fixture
def decisions(root):
    for name, text in SUBJECTS.items():
        note(root, f"wiki/{name}.md", text, type="decision", project=API)


@pytest.mark.parametrize(
    ("file", "head", "told", "untold"),
    [
        (".cursor/rules/api.mdc", "globs: api/**/*.py\nalwaysApply: false", "api/v1/a.py", "api/a.ts"),
        (".cursor/rules/api.mdc", "description: API: the rules\nglobs: *.ts,*.tsx", "web/a.tsx", "app.py"),
        (".cursor/rules/api.mdc", "globs:\nalwaysApply: true", "app.py", None),
        ("web/.cursor/rules/api.mdc", "globs: src/**", "web/src/a.ts", "src/a.ts"),
        (".github/instructions/api.instructions.md", "applyTo: '**/*.ts,**/*.tsx'", "web/a.ts", "app.py"),
        (".github/instructions/api.instructions.md", 'applyTo: "**"', "app.py", None),
    ],
)
def test_another_tools_rule_file_is_told_at_its_files(chat, root, project, file, head, told, untold):
    write(project, file, f"---\n{head}\n---\n# API\n\n- Validate every input.\n")
    let_in(project)
    chat.start()
    assert not untold or chat.read(untold) == ""
    assert files_named(chat.read(told)) == [file.rpartition("/")[2]]


def test_claudes_own_rule_file_is_told_only_when_it_is_not_loaded(chat, root, project):
    write(project, ".claude/rules/app.md", "---\npaths:\n  - app.py\n---\nValidate every input.\n")
    write(project, ".claude/rules/always.md", "Validate every input, in `app.py` too.\n")
    let_in(project)
    shell_line = tool_call("Bash", command="cat app.py")
    chat.start()
    assert (chat.read("app.py"), chat.step(shell_line)) == ("", "")
    chat.start("clear")
    assert files_named(chat.step(shell_line)) == ["app.md"]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("", "import moment from 'moment-timezone'", ["Dates"]),
        ("", "const now = Date.now()", ["Dates"]),
        ("import 'moment-timezone'", "import 'moment-timezone'\nrun()", []),
        ("", "// not moment-timezone", []),
        ("", "import 'moment-timezones'", []),
    ],
)
def test_an_edit_that_adds_a_quoted_name_tells_a_routeless_constraint(chat, root, old, new, expected):
    rule(root, "Dates", "Nor `Date.now()`.", description="Never use `moment-timezone`.")
    rule(root, "Routed", "Never use `moment-timezone`.", covers=["billing/**"])
    rule(root, "Theirs", "Never use `moment-timezone`.", project="example.com/other/shop")
    senses("index")
    assert named(edit(chat, new, old, "web/dates.ts")) == expected


def test_an_edit_names_the_decision_that_it_resembles_once_and_with_doubt(chat, decisions):
    senses("index")
    assert edit(chat, "total = price * quantity\nreturn total") == ""
    assert "- wiki/Leases.md [may relate]: Leader election uses" in edit(chat, code_about("Leases"))
    assert edit(chat, code_about("Leases")) == ""


def test_three_may_relate_in_a_turn(chat, decisions):
    senses("index")
    chat.prompt()
    told = [named(edit(chat, code_about(name))) for name in SUBJECTS]
    assert told == [["Leases"], ["Thumbnails"], ["Webhooks"], [], []]
    chat.prompt()
    assert named(edit(chat, code_about("Ledger"))) == ["Ledger"]


@pytest.mark.parametrize(
    "keys", [{"covers": ["billing/**"]}, {"commands": ["zk"]}, {"type": "concept"}, {"status": "deprecated"}]
)
def test_the_query_speaks_only_of_routeless_decisions_in_force(chat, root, decisions, keys):
    note(root, "wiki/Leases.md", SUBJECTS["Leases"], **{"type": "decision", "project": API, **keys})
    senses("index")
    assert edit(chat, code_about("Leases")) == ""


def test_a_record_has_a_route_once_a_note_cites_it_and_holds_one(chat, root, project):
    record = write(project, "docs/adr/0001 leases.md", SUBJECTS["Leases"])
    let_in(project)
    assert senses_json("project", "init", cwd=project)["without_route"] == [str(record)]
    assert "0001 leases.md [may relate]" in edit(chat, code_about("Leases"))
    keys = ("--type", "decision", "--description", "See the record.", "--set", "covers=[cluster/**]")
    senses("create", "Election", *keys, "--source", record, stdin="Short.", cwd=project)
    chat.start("clear")
    assert (edit(chat, code_about("Leases")), senses_json("project", "init", cwd=project)["without_route"]) == ("", [])


def test_nothing_of_a_prompt_or_an_edit_is_stored(chat, home, decisions):
    senses("index")
    chat.prompt("renew the zookeeper heartbeat for Quixotic")
    assert named(edit(chat, code_about("Thumbnails") + "\nquixotic = 1")) == ["Thumbnails"]
    stored = [file for file in (home / ".local/state").rglob("*") if file.is_file()]
    assert stored and not [file for file in stored if b"uixotic" in file.read_bytes()]


def test_a_long_read_if_list_is_not_called_up_by_a_word_that_many_notes_have(chat, root):
    uses = ["you change Shopify, Magento or Klarna", "you rotate the signing keys", "you add a carrier or a locker"]
    note(root, "wiki/Shops.md", "How we work.", read_if=uses, project=API)
    for number in range(20):
        note(root, f"wiki/Other {number}.md", "It also goes to Shopify.", project=API)
    senses("index")
    assert chat.prompt("make the Shopify button blue") == ""
    assert named(chat.prompt("please rotate the signing keys")) == ["Shops"]


def test_a_here_document_is_an_edit_too_and_a_name_holds_nothing(chat, root):
    rule(root, "Dates", description="`moment-timezone` は使わない。")
    chat.start()
    line = "cat > dates.ts <<'END'\nimport 'moment-timezone'\nEND"
    assert (chat.before("Bash", command=line), named(chat.step(tool_call("Bash", command=line)))) == (None, ["Dates"])
