"""`senses audit`, mostly in a clone on a machine that has never had senses."""

import pytest

import senses as library
from support import contents, git, note, repository, senses, senses_json, write
from support.rules import API, rule

POOL = "pool = ThreadPoolExecutor()\n"
RULE = "knowledge/threads.md"
BREACH = {"path": "app/jobs.py", "line": 2, "note": RULE, "description": "Never use a thread pool."}


def threads(folder, **keys):
    keys = {"description": BREACH["description"], "covers": ["app/"], "when_added": ["ThreadPoolExecutor"], **keys}
    return note(folder, RULE, type="constraint", **keys)


def commit(folder, message="Work"):
    git(folder, "add", "-A")
    git(folder, "commit", "-qm", message)


@pytest.fixture
def api(home, monkeypatch):
    threads(home / "api")
    files = {"knowledge/index.md": "", "app/jobs.py": "import os\n", "app/old.py": "old = ThreadPoolExecutor(2)\n"}
    monkeypatch.chdir(repository(home / "api", f"https://{API}", files))
    return home / "api"


@pytest.fixture
def branch(api):
    git(api, "switch", "-qc", "topic")
    write(api, "app/jobs.py", f"import os\n{POOL}")
    commit(api)
    return api


def places(*arguments, status=1):
    return [(each["path"], each["line"]) for each in senses_json("audit", *arguments, status=status)["breaches"]]


def test_uncommitted_work_is_checked_and_nothing_is_left_behind(api, home):
    assert senses_json("audit") == {"breaches": []}
    write(api, "app/jobs.py", f"import os\n{POOL}")
    before, names = contents(home), set(home.rglob("*"))
    assert senses_json("audit", status=1, cwd=api / "app") == {"breaches": [BREACH]}
    said = senses("audit", status=1).stdout
    assert "app/jobs.py:2: Never use a thread pool." in said and "pool =" not in said
    assert "Never use a thread pool." in senses("why", "app/jobs.py").stdout
    assert (contents(home), set(home.rglob("*"))) == (before, names)


def test_each_mode_checks_its_own_part(branch):
    write(branch, "app/staged.py", "a = ThreadPoolExecutor()\n")
    git(branch, "add", "app/staged.py")
    write(branch, "app/新しい.py", "b = ThreadPoolExecutor()\n")
    write(branch, "other/free.py", "c = ThreadPoolExecutor()\n")
    assert places("--staged") == [("app/staged.py", 1)]
    assert places() == [("app/staged.py", 1), ("app/新しい.py", 1)]
    assert places("--diff", "main") == [("app/jobs.py", 2), *places()]
    assert places("--diff", "main...topic") == [("app/jobs.py", 2)]
    assert places("--all") == [("app/jobs.py", 2), ("app/old.py", 1), *places()]


def test_what_main_has_gained_since_is_not_the_branchs(api):
    git(api, "branch", "topic")
    write(api, "app/old.py", "")
    commit(api)
    git(api, "switch", "-q", "topic")
    assert places("--diff", "main", status=0) == []


def test_waivers_are_listed_and_pass(api):
    write(api, "app/jobs.py", f"# senses-allow: runs before the patch\n{POOL}")
    assert senses_json("audit") == {"breaches": [], "waivers": [{**BREACH, "reason": "runs before the patch"}]}
    assert "app/jobs.py:2: waived: runs before the patch" in senses("audit").stdout


@pytest.mark.parametrize(
    "weaken",
    [
        lambda api: (api / RULE).unlink(),
        lambda api: git(api, "rm", "-qr", "knowledge"),
        lambda api: git(api, "mv", RULE, "threads.md"),
        lambda api: threads(api, covers=["app/", "!app/jobs.py"]),
        lambda api: threads(api, when_added=["ProcessPoolExecutor"]),
        lambda api: threads(api, status="deprecated"),
    ],
)
def test_a_branch_cannot_weaken_the_rule_that_it_breaks(branch, weaken):
    weaken(branch)
    commit(branch)
    found = senses_json("audit", "--diff", "main", status=1)
    assert found["breaches"] == [BREACH] and "merge a change to a rule" in found["notices"][0]


def test_a_rule_that_is_moved_or_widened_fires_once(branch):
    threads(branch, when_added=["ThreadPoolExecutor", "Thread"])
    assert senses_json("audit", "--diff", "main", status=1) == {"breaches": [BREACH]}
    threads(branch).rename(branch / "knowledge/pools.md")
    assert places("--diff", "main") == [("app/jobs.py", 2)]


def test_a_rule_that_is_being_mended_is_taken_as_it_now_stands(api):
    write(api, "app/jobs.py", POOL)
    threads(api, covers=["app/", "!app/jobs.py"])
    assert RULE in senses("audit").stderr


def test_what_a_merge_brings_is_not_blamed_on_whoever_commits_it(branch):
    git(branch, "switch", "-q", "main")
    git(branch, "merge", "--no-ff", "--no-commit", "topic")
    assert places("--staged", status=0) == []
    write(branch, "app/own.py", "own = ThreadPoolExecutor()\n")
    assert places() == [("app/own.py", 1)]


def test_history_counts_commits(branch):
    note(branch, "knowledge/quiet.md", type="constraint", when_added=["eval"])
    write(branch, "app/jobs.py", f"import os, sys\n{POOL}")
    commit(branch)
    counts = [{"note": RULE, "fired": 1}, {"note": "knowledge/quiet.md", "fired": 0}]
    assert senses_json("audit", "--history", 2) == {"commits": 2, "notes": counts}
    assert senses_json("audit", "--history", 99)["commits"] == 3
    assert git(branch, "rev-parse", "--short=12", "HEAD~") in senses("audit", "--history", 2).stdout


@pytest.mark.parametrize("more", [[], ["--no-single-branch"]])
def test_a_shallow_clone_never_passes_for_want_of_history(branch, home, more):
    git(home, "clone", "-q", "--depth=1", *more, branch.as_uri(), "ci")
    for arguments in (["--diff", "origin/main"], ["--diff", "HEAD~1"], ["--history", "5"]):
        assert "shallow" in senses("audit", *arguments, cwd=home / "ci", status=2).stderr


@pytest.mark.parametrize(
    "arguments",
    [["--diff", "nowhere"], ["--diff", ""], ["--diff=--output=x"], ["--staged", "--all"], ["--history", "0"]],
)
def test_a_check_that_cannot_be_made_exits_with_2(api, arguments):
    assert senses("audit", *arguments, status=2).stderr and not (api / "x").exists()


def test_outside_a_repository_or_without_any_notes_nothing_passes(home):
    assert "not in a git repository" in senses("audit", status=2).stderr
    assert "no rules to check" in senses("audit", cwd=repository(home / "plain"), status=2).stderr


@pytest.mark.parametrize("keys", ["when_added: ['/(/']", "when_added: [a\nb: ]]", "when_added: ['/(a+)+$/']"])
def test_a_rule_that_cannot_be_applied_does_not_pass_or_stop_the_others(api, keys):
    write(api, "knowledge/bad.md", f"---\ntype: constraint\n{keys}\n---\n")
    write(api, "app/long.py", "a" * 60 + "!\n")
    assert "knowledge/bad.md" in senses_json("audit", status=2)["unchecked"][0]
    write(api, "app/jobs.py", f"import os\n{POOL}")
    assert senses_json("audit", status=1)["breaches"] == [BREACH]


def test_code_that_is_too_large_does_not_pass_but_a_picture_does(api):
    write(api, "app/logo.png", b"\0" * 3_000_000)
    assert "logo.png" in senses("audit").stderr
    write(api, "app/big.py", "a = 1\n" * 500_000)
    assert "big.py" in senses("audit", status=2).stdout


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_rules_and_code_are_read_as_they_were_saved(api, encoding):
    for path, text in ((RULE, (api / RULE).read_text()), ("app/jobs.py", f"import os\n{POOL}")):
        write(api, path, text.replace("\n", "\r\n").encode(encoding))
    assert senses_json("audit", status=1) == {"breaches": [BREACH]}


def test_a_strangers_words_stay_inside_one_annotation(api):
    threads(api, description="100%0A sure\n::stop-commands::x \x1b[2J")
    write(api, "app/a,line=9::b\n::c.py", POOL)
    write(api, "app/##[group].png", b"\0" * 3_000_000)
    done = senses("audit", "--format", "github", status=1)
    warning, error, summary = done.stdout.splitlines()
    assert error.startswith(f"::error file=app/a%2Cline=9%3A%3Ab%0A%3A%3Ac.py,line=1,title={RULE}::100%250A sure ")
    assert warning.startswith("::warning ") and summary.startswith("1 breach")
    assert "\x1b" not in error and not done.stderr


def test_with_a_vault_its_rules_count_too_and_a_shared_one_counts_once(api, root):
    rule(root, "No eval", when_added=["eval"])
    rule(root, "Elsewhere", when_added=["os"], project="example.com/acme/web")
    senses("ledger", "add", api, "--include", "/knowledge/")
    write(api, "app/jobs.py", f"eval(os.name)\n{POOL}")
    write(api, "app/more.py", "import os\n")
    assert [each["note"] for each in senses_json("audit", status=1)["breaches"]] == ["wiki/No eval.md", RULE]
    with library.open() as memory:
        assert [each.line for each in library.audit(memory).breaches] == [1, 2]
        assert library.audit_history(memory, 5).commits == 1


def test_a_typed_rule_with_no_description_is_given_by_its_first_sentence(api):
    write(api, "knowledge/eval.md", "---\nWhen_Added: eval\n---\n# Eval\n\nNever call eval. It runs anything.\n")
    write(api, "a.py", "eval(x)\n")
    assert senses_json("audit", status=1)["breaches"][0]["description"] == "Never call eval."


def test_with_a_vault_why_says_that_the_bundle_awaits_approval(api, root):
    assert "senses ledger add ~/api --include /knowledge/" in senses("why", "app/jobs.py").stderr
    senses("ledger", "add", api, "--include", "/knowledge/")
    done = senses("why", "app/jobs.py")
    assert "Never use a thread pool." in done.stdout and not done.stderr


ALLOW = "senses-allow: trusted"


@pytest.mark.parametrize(
    ("name", "text", "unwaived"),
    [
        ("a.py", f"x = f(\n    eval(a), b\n)  # {ALLOW}\neval(c)\n", [4]),
        ("a.py", f"eval(c)\n# {ALLOW}\nx = f(\n    a\n    or eval(b)\n).g(\n    eval(b)\n)\neval(c)\n", [1, 9]),
        ("a.py", f"if f(  # {ALLOW}\n    eval(a)\n):\n    eval(b)\n", [4]),
        ("a.py", f"# {ALLOW}\ndef f():\n    eval(a)\n", [3]),
        ("a.py", f"if eval(a):\n    f()  # {ALLOW}\n", [1]),
        ("a.py", f"x = [\n    eval(a),\n    eval(b),  # {ALLOW}\n    eval(c),\n]\n", [2, 4]),
        ("a.py", f"x = [\n    eval(a),\n    eval(b)  # {ALLOW}\n]\n", [2]),
        ("a.js", f"eval(c);\nconst x = f(\n  eval(a),\n  {{\n    b: eval(b),\n  }},\n); // {ALLOW}\n", [1]),
        ("a.js", f"// {ALLOW}\nconst x =\n  a &&\n  b\n    .then(eval)\n    .catch(eval);\neval(c);\n", [7]),
        ("a.js", f"// {ALLOW}\nget(\n  eval(a),\n  () => {{\n    eval(b);\n  }},\n);\n", [5]),
        ("a.js", f"get(() => {{\n  eval(a)\n  eval(b)\n}}) // {ALLOW}\n", [2, 3]),
        ("a.js", f"// {ALLOW}\ncase 1: {{\n  eval(a);\n}}\n", [3]),
        ("a.rb", f"# {ALLOW}\ndef f(a)\n  eval(a)\nend\n", [3]),
        ("a.lua", f"-- {ALLOW}\nf(function()\n  eval(a)\nend)\n", [3]),
        ("a.yml", f"# {ALLOW}\n- name: a\n  run: eval\n", [3]),
    ],
)
def test_a_waiver_covers_its_wrapped_statement_and_no_more(api, name, text, unwaived):
    threads(api, when_added=["eval"])
    write(api, f"app/{name}", text)
    assert [line for _, line in places()] == unwaived


@pytest.mark.parametrize(
    ("name", "before", "after", "fires"),
    [
        ("a.js", "a()\nget('/', auth, b)\nc()\n", 'a();\nget(\n  "/",\n  auth,\n  b,\n);\nc();\n', False),
        ("a.js", "use(req => auth(req));\n", "use((req) => auth(req));\n", False),
        ("a.js", "use(async (req) => auth(req));\n", "use(async req => auth(req))\n", False),
        ("a.js", "import {b, auth} from 'd'\n", 'import {\n  auth,\n  b,\n} from "d";\n', False),
        ("a.rs", "use d::{b, auth};\n", "use d::{auth, b};\n", False),
        ("a.py", "from d import b, auth\n", "from d import auth, b\n", False),
        ("a.py", "from d import b, auth\nimport os\n", "import os\nfrom d import (\n    auth,\n    b,\n)\n", False),
        ("a.py", "from d import b\nfrom d import auth\n", "from d import auth, b\n", False),
        ("a.py", "from d import b, auth\n", "from e import auth, b\n", True),
        ("a.py", "from d import b, auth\n", "from d import b, c as auth\n", True),
        ("a.py", "from d import b, auth\n", "from d import b\n", True),
        ("a.py", "def auth(a, b):\n    pass\n", "def auth(b, a):\n    pass\n", True),
        ("a.js", "get('/', auth, b)\n", "get('/', b, auth);\n", True),
        ("a.js", "use(req => auth(req));\n", "use((req, res) => auth(req));\n", True),
        ("a.js", "import {b, auth} from 'd'\n", "import {auth, b} from 'e'\n", True),
    ],
)
def test_a_formatter_removes_nothing_but_another_order_of_parameters_does(api, name, before, after, fires):
    threads(api, when_removed=["auth"])
    write(api, f"app/{name}", before)
    commit(api)
    write(api, f"app/{name}", after)
    senses("audit", status=int(fires))


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("lib/free.py", "app/free.py", [("app/free.py", 1)]),
        ("app/view.py", "lib/view.py", [("app/view.py", 2)]),
        ("app/view.py", "app/page.py", []),
        ("lib/free.py", "lib/loose.py", []),
    ],
)
def test_only_a_move_among_a_rules_own_files_is_exempt(api, old, new, expected):
    threads(api, when_removed=["auth"])
    note(api, "knowledge/everywhere.md", type="constraint", when_added=["ThreadPoolExecutor"], when_removed=["auth"])
    write(api, "lib/free.py", POOL)
    write(api, "app/view.py", "view = ThreadPoolExecutor(3)\nauth(user)\n")
    commit(api)
    (api / old).rename(api / new)
    status = len(expected)
    assert places(status=status) == expected
    git(api, "add", "-A")
    assert places("--staged", status=status) == expected
    commit(api)
    assert places("--diff", "HEAD~", status=status) == places("--diff", "HEAD~..HEAD", status=status) == expected
    assert [each["fired"] for each in senses_json("audit", "--history", 1)["notes"]] == [status, 0]


def test_a_folder_that_is_renamed_with_its_rule_brings_nothing_new(api):
    git(api, "mv", "app", "service")
    assert places("--staged", status=0) == []
    threads(api, covers=["service/"])
    commit(api)
    assert places("--diff", "HEAD~", status=0) == []


@pytest.mark.parametrize("keys", ["when_added: ['/(/']", "When_Removed: [a, '/(/']", "when_added: [a\nb: ]]"])
def test_a_rule_of_the_vault_that_cannot_be_applied_does_not_pass_or_stop_the_others(api, root, keys):
    rule(root, "Elsewhere", when_added=["/(/"], project="example.com/acme/web")
    rule(root, "Retired", when_added=["/(/"], status="deprecated")
    write(root, "wiki/No rule.md", "---\ntags: [a\n---\n")
    senses("audit")
    write(root, "wiki/Bad.md", f"---\ntype: constraint\n{keys}\n---\n")
    [unchecked] = senses_json("audit", status=2)["unchecked"]
    assert "wiki/Bad.md" in unchecked
    write(api, "app/jobs.py", f"import os\n{POOL}")
    assert senses_json("audit", status=1)["breaches"] == [BREACH]


@pytest.mark.parametrize("index", ["--sparse-index", "--no-sparse-index"])
def test_a_sparse_checkout_is_audited_whole_or_says_that_it_lacks_the_rules(branch, index):
    threads(branch, when_removed=["import os"])
    commit(branch)
    git(branch, "sparse-checkout", "set", "--cone", index, "knowledge")
    assert places("--diff", "main") == [("app/jobs.py", 2)]
    assert places("--all") == [("app/jobs.py", 2), ("app/old.py", 1)]
    assert places(status=0) == []
    git(branch, "sparse-checkout", "set", "app")
    for mode in ([], ["--all"]):
        assert "git sparse-checkout add knowledge" in senses("audit", *mode, status=2).stdout


@pytest.mark.parametrize("split_index", ["true", "false"])
def test_a_file_that_is_moved_and_edited_is_audited_alike_before_and_after_git_add(api, home, split_index):
    rest = "".join(f"line_{number} = {number}\n" for number in range(20))
    git(api, "config", "core.splitIndex", split_index)
    write(api, "app/long.py", f"a = ThreadPoolExecutor(1)\n{rest}")
    commit(api)
    for name in ("app/long.py", "app/old.py"):
        (api / name).unlink()
    write(api, "app/moved.py", f"a = ThreadPoolExecutor(9)\n{rest}")
    write(api, "app/unrelated.py", POOL + "run(pool)\n" * 9)
    before = contents(home)
    assert places() == places("--diff", "main") == [("app/unrelated.py", 1)]
    assert contents(home) == before
    git(api, "add", "-A")
    assert places() == [("app/unrelated.py", 1)]
