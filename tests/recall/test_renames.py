"""Routes follow the files that git renames."""

import json
from unittest.mock import ANY

import pytest

from support import git, senses, senses_json, write
from support.rules import named, rule


def commit(project):
    git(project, "add", "-A")
    git(project, "commit", "-qm", "Change")


@pytest.fixture
def shop(project):
    for name in ("billing/tax.py", "billing/vat/eu.py", "billing/tests/test_tax.py", "web/cart.py", "web/db/models.py"):
        write(project, name, f"# {name}\n" * 5)
    commit(project)
    return project


def covers_of(root, name):
    return senses_json("read", name)["frontmatter"]["covers"]


def findings(project):
    return [
        (each["code"], each["path"])
        for each in senses_json("lint", cwd=project)["findings"]
        if "covers" in each["code"]
    ]


@pytest.mark.parametrize("is_committed", [False, True])
@pytest.mark.parametrize(
    ("covers", "move", "told", "untold", "rewritten"),
    [
        (["billing/**"], ("billing", "payments"), "payments/new.py", "web/cart.py", ["payments/**"]),
        (["billing/"], ("billing", "web/pay ments"), "web/pay ments/tax.py", "web/cart.py", ["web/pay ments/"]),
        (["billing/tax.py"], ("billing/tax.py", "web/levy.py"), "web/levy.py", "web/cart.py", ["web/levy.py"]),
        (["models.py"], ("web/db/models.py", "web/db/tables.py"), "web/db/tables.py", "app.py", ["web/db/tables.py"]),
        (["**/db/*.py"], ("web/db", "web/store"), "web/store/new.py", "web/cart.py", ["web/store/*.py"]),
        (["billing/vat/**"], ("billing/vat/eu.py", "web/eu.py"), "web/eu.py", "web/cart.py", ["web/eu.py"]),
        (
            ["billing/**/*.py", "!billing/tests/**"],
            ("billing", "請求"),
            "請求/vat/eu.py",
            "請求/tests/test_tax.py",
            ["請求/**/*.py", "!請求/tests/**"],
        ),
    ],
)
def test_a_route_follows_at_once_and_lint_rewrites_it(
    chat, root, shop, is_committed, covers, move, told, untold, rewritten
):
    rule(root, "Cents", covers=covers)
    chat.start()
    assert chat.read(told) == ""
    git(shop, "mv", *move)
    if is_committed:
        commit(shop)
    assert (chat.read(untold), named(chat.read(told))) == ("", ["Cents"])
    assert findings(shop) == [("renamed-covers", "wiki/Cents.md")]
    senses("lint", "--fix", cwd=shop)
    assert (covers_of(root, "Cents"), findings(shop)) == (rewritten, [])


def test_it_follows_several_renames_and_not_one_that_was_undone(chat, root, shop):
    rule(root, "Cents", covers=["billing/**"])
    for old, new in (("billing", "payments"), ("payments", "money")):
        git(shop, "mv", old, new)
        commit(shop)
    chat.start()
    assert named(chat.read("money/tax.py")) == ["Cents"]
    git(shop, "reset", "-q", "--hard", "HEAD~2")
    chat.start("clear")
    assert (chat.read("money/tax.py"), named(chat.read("billing/tax.py"))) == ("", ["Cents"])


def test_a_file_that_leaves_a_folder_leaves_its_rules(chat, root, shop):
    rule(root, "Cents", covers=["billing/**"])
    git(shop, "mv", "billing/tax.py", "web/tax.py")
    chat.start()
    assert (chat.read("web/tax.py"), findings(shop)) == ("", [])


def test_patterns_are_checked_in_the_renamed_folder_for_a_private_and_a_shared_rule(root, shop):
    rule(root, "Cents", covers=["billing/**"], when_added=["float"])
    write(shop, "knowledge/index.md", "# Shared\n")
    write(shop, "knowledge/Round.md", "---\ntype: constraint\ncovers: billing/\nwhen_added: [round]\n---\nNever.\n")
    git(shop, "mv", "billing", "payments")
    commit(shop)
    write(shop, "payments/new.py", "x = round(float(y))\n")
    found = senses_json("audit", cwd=shop, status=1)["breaches"]
    assert sorted(each["note"] for each in found) == ["knowledge/Round.md", "wiki/Cents.md"]


def test_a_rule_on_files_that_must_not_exist_is_no_finding(root, shop):
    write(shop, ".gitignore", "secrets/\n")
    rule(root, "State", covers=["*.tfvars", "web/**/*.pem", "secrets/**"])
    rule(root, "Lock", covers=["yarn.lock"], description="Never add a yarn.lock.")
    rule(root, "Slip", covers=["biling/**"])
    rule(root, "Gone", covers=["web/basket.py"])
    assert findings(shop) == [("unmatched-covers", "wiki/Gone.md"), ("unmatched-covers", "wiki/Slip.md")]
    assert "orphan" not in senses("lint", "--json", cwd=shop).stdout


def test_a_rehearsal_counts_the_commits_in_which_covers_would_have_spoken(root, shop):
    rule(root, "Cents", covers=["billing/tax.py", "billing/vat/"])
    rule(root, "Quiet", covers=["docs/**"])
    for name in ("billing/tax.py", "web/cart.py"):
        write(shop, name, "changed\n")
        commit(shop)
    assert senses_json("audit", "--history", "3", cwd=shop)["covers"] == [
        {"note": "wiki/Cents.md", "told": 2, "patterns": {"billing/tax.py": 2, "billing/vat/": 1}},
        {"note": "wiki/Quiet.md", "told": 0, "patterns": {}},
    ]


def test_doctor_names_a_folder_of_the_ledger_that_was_renamed(root, shop):
    def ledger_check():
        checks = json.loads(senses("doctor", "--json", status=ANY).stdout)["checks"]
        return " ".join(next(check for check in checks if check["name"] == "ledger").values())

    write(shop, "doc/adr/0001-queue.md", "We queue with Zookeeper.\n")
    commit(shop)
    senses("ledger", "add", shop, "--include", "/doc/", "--include", "/knowledge/", "--include", "/CLAUDE.md")
    assert "warning" not in ledger_check()
    git(shop, "mv", "doc", "docs")
    assert "`include` /doc/" in ledger_check() and "--include /docs/" in ledger_check()
    git(shop, "rm", "-rqf", "docs")
    assert "Correct or remove it" in ledger_check()


def test_an_edit_is_held_in_the_renamed_folder(chat, root, shop):
    rule(root, "Cents", covers=["billing/**"], when_added=["float"])
    chat.start()
    git(shop, "mv", "billing", "payments")
    assert chat.before("Write", file_path=str(shop / "payments/new.py"), content="x = float(y)\n") == "deny"


@pytest.mark.parametrize(
    ("exempt", "moves", "added"),
    [
        ("billing/vat/**", [("billing/vat", "core")], "core/new.py"),
        ("billing/vat/**", [("billing/vat", "web/vat")], "web/vat/new.py"),
        ("billing/vat/**", [("billing/vat/eu.py", "eu.py")], "web/eu.py"),
        ("billing/**", [("billing", "web/billing")], "web/billing/new.py"),
        ("billing/vat/**", [("billing", "pay"), ("web/cart.py", "pay/vat")], "pay/vat/cart.py"),
    ],
)
def test_a_rename_keeps_files_exempt_and_exempts_no_others(root, shop, exempt, moves, added):
    rule(root, "Private", covers=["*.py", f"!{exempt}"], when_added=["eval"])
    write(shop, "knowledge/Shared.md", f"---\ncovers: ['*.py', '!{exempt}']\nwhen_added: [eval]\n---\nNever.\n")
    write(shop, "billing/vat/eu.py", "eval(old)\n")
    commit(shop)
    for move in moves:
        git(shop, "mv", *move)
    commit(shop)
    write(shop, added, "eval(new)\n")
    for _ in range(2):
        for mode in (["--diff", "HEAD~"], ["--all"]):
            found = senses_json("audit", *mode, cwd=shop, status=1)["breaches"]
            assert [each["path"] for each in found] == [added, added]
        senses("lint", "--fix", cwd=shop, status=ANY)
