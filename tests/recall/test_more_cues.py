"""Errors wherever they appear, and files and commands wherever they are named, through the installed hooks."""

import pytest

from support import git, repository, senses, write
from support.hooks import Chat, tool_call
from support.rules import named, rule


def shell(command, output=""):
    return tool_call("Bash", output, command=command)


def told(chat, calls):
    """The calls that bring a note, each in a conversation of its own."""
    return [call for number, call in enumerate(calls) if named(Chat(chat.folder, f"chat{number}").step(call))]


def test_an_error_is_named_wherever_it_appears_but_not_where_it_is_sought(chat, root):
    rule(root, "Lock", "You see `database is locked`.")
    chat.start()
    error = "sqlite3.OperationalError: database is locked"
    happened = [
        shell("make migrate 2>&1 | tail -5", error),
        shell("make migrate || true", error),
        shell("make migrate 2>&1 | grep -i error", error),
        shell("make", "Exit code 2\n\x1b[31mdatabase\x1b[0m is \x1b[1;31mlocked\x1b[0m"),
        shell("tail -n 20 /var/log/app.log", error),
        shell("git push 2>&1 | tail", f"remote: {error}"),
        tool_call("Read", error, file_path="/tmp/tasks/b1.output"),
        tool_call("mcp__db__query", [{"type": "text", "text": f"Error: {error}"}], sql="select 1"),
        tool_call("mcp__db__execute", "database is locked", query="select 1"),
        tool_call("mcp__files__read_file", f"Error: {error}", path="a.db"),
        shell("grep -i error logs/app.log", error),
        shell("cat .env.example; make | tail", error),
    ]
    sought = [
        shell("grep -rn 'database is locked' .", f"docs/faq.md:3:{error}"),
        shell("rg -i locked docs missing", f"Exit code 2\ndocs/faq.md:3:{error}"),
        shell("git ls-files | xargs grep locked", error),
        shell("pytest -q; git grep 'is locked'", f"3 passed\n{error}"),
        shell("ssh prod 'grep locked /var/log/app.log'", error),
        shell("docker logs api | grep 'database is locked'", error),
        shell("cat docs/faq.md | head", error),
        shell("git log -3", error),
        shell("cat db.py && pytest -q", '    raise Busy("database is locked")\n3 passed'),
        shell("git commit -m 'Retry when database is locked'", "[main 1a2b] Retry when database is locked"),
        shell("gh issue view 4", error),
        tool_call("mcp__files__read_file", f"# Errors\n{error}", path="faq.md"),
    ]
    assert told(chat, [*happened, *sought]) == happened


def test_any_code_is_named_when_it_is_what_went_wrong(chat, root):
    rule(root, "Codes", "After `merchant_suspended`, `EACCES_BLOB` or `NoSuchBucket`, call support. See `round_total`.")
    opening = chat.start()
    reported = [
        shell("./pay", "Exit code 1\nthe payout stopped (merchant_suspended)"),
        shell("./pay | jq", '{\n  "code": "merchant_suspended",\n  "id": 4\n}'),
        shell("./pay || true", "EACCES_BLOB: blob 7"),
        shell("docker logs api", "2026-01-02 10:11:12,345 ERROR charge merchant_suspended"),
        shell("pytest | tail", "FAILED tests/a.py::test_pay - CardError: merchant_suspended"),
        shell("go run .", "Exit code 1\npay.go:12: charge failed: merchant_suspended"),
        shell("./pay", "Exit code 1\ncharge 12 resulted in merchant_suspended\n" + "cleaning up\n" * 5),
        shell("aws s3 ls x 2>&1 | tail", "An error occurred (NoSuchBucket) when calling ListObjects"),
    ]
    mentioned = [
        shell("pytest", 'Exit code 1\n  File "a.py", line 3, in round_total\n    round_total(x)\nValueError: bad'),
        shell("pytest", "Exit code 1\nNameError: name 'round_total' is not defined"),
        shell("go build", "Exit code 1\n./pay.go:12:3: undefined: round_total"),
        shell("pytest", "Exit code 1\nFAILED tests/a.py::round_total - ValueError"),
        shell("psql -c '\\d shops'", " merchant_suspended | boolean | not null"),
        shell("grep -r merchant_suspended .", 'a.py: raise Error("merchant_suspended")'),
    ]
    assert told(chat, [*reported, *mentioned]) == reported
    assert "The rule of Codes." in opening  # A word that may be no error at all is no route.


@pytest.mark.parametrize(("status", "expected"), [("failed", ["Lock"]), ("completed", [])])
def test_a_background_commands_failure_is_named(chat, root, home, status, expected):
    rule(root, "Lock", "You see `database is locked`.")
    write(home, "tasks/b1.output", "working\n" * 50_000 + "database is locked\n")
    chat.start()
    fields = f"<output-file>{home}/tasks/b1.output</output-file>\n<status>{status}</status>"
    assert named(chat.prompt(f"<task-notification>\n{fields}\n</task-notification>")) == expected


@pytest.mark.parametrize(
    ("prompt", "expected"),
    [
        ("set x to 1.5 in @billing/totals.py", ["A"]),
        ("@billing/totals.py#L3-5 の x を直して", ["A"]),
        ("billing/totals.pyのxを1.5にして", ["A"]),
        ("tidy up @billing/", ["A"]),
        ("まず@請求/税.pyを直して", ["A"]),
        ("docs/設計.mdを見て", ["A"]),
        ("don't touch `請求/new name.py`", ["A"]),
        ("「請求/新しい 税.py」を作って", ["A"]),
        ("is x right in totals.py?", ["A"]),
        ("run twine upload", ["B"]),
        ("run find", ["B"]),
        ("ｔｗｉｎｅ　ｕｐｌｏａｄして", ["B"]),
        ("please do ./manage.py migrate, thanks", ["B"]),
        ("see https://example.com/billing/totals.py and/or mail me@billing", []),
        ("twine uploadを実行して", ["B"]),
        ("now `cd pkg && uvx twine upload dist/*`, please", ["B"]),
        ("ok, make deploy.", ["B"]),
        ("make sure the deploy works, and find the bug in app.py", []),
    ],
)
def test_a_prompt_that_names_a_file_or_a_command_brings_its_rule(chat, root, prompt, expected):
    rule(root, "A", covers=["billing/totals.py", "請求/*.py", "docs/設計.md"])
    rule(root, "B", commands=["twine upload", "make deploy", "find", "python manage.py migrate"])
    write(chat.folder, "請求/税.py", "")
    write(chat.folder, "docs/設計.md", "")
    chat.start()
    assert named(chat.prompt(prompt)) == expected


def test_a_diff_on_screen_brings_the_rules_of_its_files(chat, root):
    rule(root, "A", covers=["billing/請求 書.py"])
    write(chat.folder, "billing/請求 書.py", "x = 1\n")
    git(chat.folder, "add", ".")
    chat.start()
    options = ["", "--color=always", "--no-prefix", "--stat", "--name-only", "--name-status"]
    shown = [shell(f"git diff HEAD {each}", git(chat.folder, "diff", "HEAD", *each.split())) for each in options]
    unquoted = git(chat.folder, "-c", "core.quotePath=false", "diff", "HEAD")
    shown += [shell("gh pr diff 4", unquoted), tool_call("mcp__github__get_diff", unquoted, number=4)]
    assert told(chat, [*shown, shell("git diff HEAD -- app.py")]) == shown


def test_folders_globs_and_other_servers_name_files(chat, root):
    rule(root, "A", covers=["billing/export/csv.py"])
    chat.start()
    naming = [
        shell("find billing -exec sed -i s/a/b/ {} +"),
        shell("wc billing/export/{csv,pdf}.py"),
        shell("ruff format billing/*/*.py"),
        tool_call("mcp__serena__replace_symbol_body", relative_path="billing/export/csv.py"),
        tool_call("mcp__files__read_many", paths=[str(chat.folder / "billing/export/csv.py")]),
        tool_call("mcp__serena__find_symbol", relative_path="billing/export"),
    ]
    others = [shell("ls billing"), shell("ruff check ."), tool_call("mcp__web__search", query="billing/export/csv.py")]
    assert told(chat, [*naming, *others]) == naming


@pytest.mark.parametrize("line", ["cd api && twine upload", "(cd api/billing; twine upload)", "make -C api deploy"])
def test_a_line_is_held_by_the_repository_that_it_enters(chat, root, line):
    rule(root, "Releases", commands=["twine upload", "make deploy"])
    repository(chat.folder.parent / "shop", "git@example.com:acme/shop.git", {"a": ""})
    above = Chat(chat.folder.parent)
    above.start()
    assert above.before("Bash", command=line.replace("api", "shop")) is None
    assert above.before("Bash", command=line) == "deny"


def test_other_spellings_get_past_the_shells_filter_to_the_hold(chat, root):
    rule(root, "A", commands=["python manage.py migrate", "npm install", "ENV=prod make deploy", "docker-compose down"])
    rule(root, "B", commands=["twine upload dist/*"])
    chat.start()
    lines = ["./manage.py migrate", "npm i x", "make deploy ENV=prod", "ssh prod 'docker compose down'"]
    lines += ["twine upload dist/a.whl"]
    decisions = [Chat(chat.folder, f"chat{n}").before("Bash", command=line) for n, line in enumerate(lines)]
    assert decisions == ["deny"] * len(lines)


def test_a_code_in_a_diary_does_not_bring_the_diary_to_work(chat, root):
    write(root, "Diary/Monday.md", "Fought `merchant_suspended` all day.\n")
    chat.start()
    assert chat.step(shell("./pay", "Exit code 1\nerror: merchant_suspended")) == ""


def test_a_command_that_can_match_nothing_is_refused_or_reported(chat, root):
    creating = ["create", "Env", "--type", "constraint", "--description", "Never write .env.", "--set"]
    refusal = senses(*creating, "commands=['echo x > .env']", stdin="Why.", cwd=chat.folder, status=1).stderr
    assert "is not the start of a command" in refusal
    rule(root, "Typed", commands=["echo x > .env"])
    assert "is not the start of a command" in senses("lint", cwd=chat.folder, status=1).stdout
    assert "The rule of Typed." in chat.start()


def test_a_line_that_leaves_for_another_repository_leaves_these_rules(chat, root):
    rule(root, "Releases", commands=["twine upload"])
    repository(chat.folder.parent / "shop", "git@example.com:acme/shop.git", {"a": ""})
    chat.start()
    assert chat.before("Bash", command="cd ../shop && twine upload") is None
    assert chat.before("Bash", command="cd /tmp && twine upload") == "deny"


def test_a_paused_repository_holds_nothing_from_above_either(chat, root):
    rule(root, "Releases", commands=["twine upload"])
    chat.start()
    senses("pause", "--project", cwd=chat.folder)
    assert Chat(chat.folder.parent).before("Bash", command="cd api && twine upload") is None


def test_an_attached_files_constraints_that_do_not_fit_come_with_the_next_step(chat, root):
    for name in "ABCDE":
        rule(root, name, covers=["billing/totals.py"])
    chat.start()
    assert sorted(named(chat.prompt("tidy @billing/totals.py")) + named(chat.step())) == list("ABCDE")
