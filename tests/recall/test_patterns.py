"""Writing a rule with patterns: what is refused, what is said at once, and where the patterns count as a route."""

import pytest

from senses import api
from senses.errors import SensesError
from senses.ops.memory import open_memory
from senses.recall import rules
from senses.recall.cues import Recall
from support import git, senses, senses_json, write
from support.mcp import server
from support.rules import rule


@pytest.fixture
def memory(root, project):
    with open_memory(folder=str(project)) as opened:
        yield opened


def create(memory, title="Pools", type="constraint", **keys):
    return api.create(memory, title, type, f"{title} are a rule.", keys=keys)


def in_force(memory):
    memory.catch_up()
    return {each.note: each for each in rules.rules_of(memory.vault, memory.db, memory.project)}


def findings(project):
    return {(each["code"], each["path"]) for each in senses_json("lint", cwd=project, status=1)["findings"]}


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"when_added": ["ok", "/(open/"]}, "not a regular expression"),
        ({"When_Removed": "/[[:space:]]x/"}, "not a regular expression"),
        ({"when_added": ["/\bfloat\b/"]}, "single quotes"),
        ({"when_added": ["/x|/"]}, "every line"),
        ({"when_added": ["a\nb"]}, "one line"),
        ({"when_added": [{"shell": True}]}, "in quotes"),
        ({"when_added": [" "]}, "empty"),
        ({"when_added": ["x" * 501]}, "longer"),
        ({"when_added": [f"x{number}" for number in range(101)]}, "more than 100"),
        ({"covers": ["../other/**"]}, "relative"),
    ],
)
def test_a_route_that_cannot_parse_is_refused(memory, root, keys, cause):
    with pytest.raises(SensesError, match=cause):
        create(memory, **keys)
    assert not (root / "wiki/Pools.md").exists()
    path = create(memory).path
    with pytest.raises(SensesError, match=cause):
        api.set_properties(memory, path, keys)
    with pytest.raises(SensesError, match=cause):
        api.edit(memory, path, "Changed.", expect=api.read(memory, path).version, keys=keys)
    with pytest.raises(SensesError, match=cause):
        api.record(memory, "Work", "a", "b", "c", "d", keys=keys)
    assert "Changed." not in (root / path).read_text()


def test_a_typed_mistake_is_reported_by_lint_and_stops_no_other_pattern(memory, root, project):
    write(root, "wiki/Typed.md", '---\ntype: constraint\nwhen_added: ["/\\bx\\b/", "/(/", eval]\n---\nNo.\n')
    write(root, "wiki/Bare.md", "---\ntype: constraint\nwhen_added: # noqa\n---\nNo.\n")
    rule(root, "Path", when_added=["/tmp/"])
    expected = {("bad-pattern", "wiki/Typed.md"), ("bad-pattern", "wiki/Bare.md"), ("doubtful-pattern", "wiki/Path.md")}
    assert expected <= findings(project)
    assert [each.written for each in in_force(memory)["wiki/Typed.md"].when_added] == ["eval"]


def test_the_writer_learns_how_many_lines_match_today(memory, project):
    write(project, "billing/totals.py", "# float\nx = float(1)\ny = float(2)\n")
    write(project, "app.py", "float(3)\n")
    written = create(memory, covers=["billing/**"], when_added=["float", "Decimal"], when_removed=["audit("])
    floats, decimals, audits = written.notices
    assert "2 lines today (billing/totals.py:2, billing/totals.py:3)" in floats
    assert "0 lines" in decimals and "check its spelling" in audits
    assert "3 lines" in api.set_properties(memory, written.path, {"covers": None}).notices[0]
    assert (
        "no file"
        in api.edit(
            memory, written.path, "New.", expect=api.read(memory, written.path).version, keys={"covers": ["nowhere/**"]}
        ).notices[-1]
    )


@pytest.mark.parametrize(
    "keys",
    [
        {"covers": ["*.py"]},
        {"covers": ["**"]},
        {"covers": ["lib/**"]},
        {"when_added": ["import"]},
        {"commands": ["git"]},
    ],
)
def test_the_writer_learns_that_a_route_is_too_wide(memory, project, keys):
    for number in range(30):
        write(project, f"lib/m{number}.py", "import os\n")
    git(project, "add", "-A")
    assert "too wide" in create(memory, **keys).notices[-1]


def test_the_writer_learns_of_a_glob_that_starts_too_low_and_of_a_type_that_stops_nothing(memory):
    [notice] = create(memory, covers=["export/**", "later/**", "billing/*.py"]).notices
    assert "`export/**` matches no file" in notice and "billing/export/csv.py" in notice
    assert "Only a `constraint`" in create(memory, "Evals", "decision", when_added=["eval"]).notices[0]


def test_the_main_language_is_too_wide_however_much_data_lies_beside_it(memory, project):
    for number in range(30):
        write(project, f"fixtures/{number}.json", "{}")
    assert "main language" in create(memory, covers=["*.py"]).notices[0]


def test_the_count_leaves_out_a_vault_inside_the_project(project):
    senses("init", project / "notes", env={"SENSES_VAULT": str(project / "notes")})
    write(project, "notes/Diary/Day.md", "walrus\n")
    write(project, "docs/Zoo.md", "walrus\n")
    rule_words = ["Zoo", "--type=constraint", "--description=No.", "--covers=*.md", "--when-added=walrus"]
    said = senses_json("create", *rule_words, cwd=project, env={"SENSES_VAULT": str(project / "notes")})["notices"]
    assert "1 line today (docs/Zoo.md:1)" in said[0]


def test_whoever_rewords_a_rule_is_reminded_of_its_patterns(memory):
    path = create(memory, when_added=["eval"]).path
    assert "still watches for `eval`" in api.set_properties(memory, path, {"description": "Eval is fine."}).notices[0]


def test_wide_covers_are_fine_beside_patterns_and_a_doubtful_pattern_is_pointed_out(memory):
    assert "too wide" not in str(create(memory, covers=["*.py"], when_added=["eval"]).notices)
    assert "`//tmp//`" in create(memory, "Paths", when_added=["/tmp/"]).notices[0]
    assert "plain text" in create(memory, "Floats", when_added=[r"\bfloat\("]).notices[0]


@pytest.mark.parametrize(
    ("value", "doubt"),
    [
        (["@ts-ignore"], "comment mark"),
        ([r"/\bnoqa\b/"], "comment mark"),
        ("eval, exec", "one pattern"),
        ([r"/(\w+\s*)+=/"], "too slow"),
        (["/eval/g"], "only flag"),
        (
            ["# noqa", r"/\/\/\s*@ts-ignore/", r"/x(\.\w+)+/", "a, b", "nanoseconds", "//tmp//", "TODO("],
            "matches 0 lines",
        ),
    ],
)
def test_a_pattern_that_would_not_do_what_was_meant_is_pointed_out_first(memory, value, doubt):
    assert doubt in create(memory, when_added=value).notices[0]


def test_the_options_of_create_take_routes_as_they_are_typed(memory, project):
    patterns = ["# type: ignore", "/a{1,2}: [b]/", "True", "@cache", "1.10", r"/\bx\b/", 'it\'s "so"', "[[x]]", "*"]
    options = [
        "--covers=*.py",
        "--command=make x",
        "--when-removed=one",
        *(f"--when-added={each}" for each in patterns),
    ]
    written = senses_json("create", "Typed", "--type=constraint", "--description=No.", *options, cwd=project)
    made = in_force(memory)[written["path"]]
    assert ([each.written for each in made.when_added], made.covers) == (patterns, ["*.py"])
    assert "`one` matches 4 lines today (app.py:1, " in written["notices"][-1]


def test_a_runaway_pattern_is_named_at_writing(memory, project):
    write(project, "app.py", "a" * 60 + "!\n")
    *_, slow, other = create(memory, when_added=["/(a+)+$/", "one"]).notices
    assert "took too long" in slow and "4 lines" in other


def test_a_note_with_patterns_is_silent_but_at_a_file_that_it_spells_out(memory, root, project):
    covers = ["billing/**", "billing", "billing/totals.py", "web/[id]/page.tsx"]
    api.create(memory, "Pools", "constraint", "See app.py.", keys={"covers": covers, "when_added": ["eval"]})
    recall = Recall(memory.vault, memory.db, memory.project)
    names = ["app.py", "billing/export/csv.py", "billing/totals.py", "web/[id]/page.tsx"]
    assert [name for name in names if recall.for_name(name)] == names[2:]


def test_why_shows_the_patterns_that_apply(memory, project):
    create(memory, covers=["billing/**"], when_added=["float"], when_removed=["audit("])
    [note] = senses_json("why", "billing/totals.py", "app.py", cwd=project)["notes"]
    assert note["reason"] == "watches for adding `float`, and removing `audit(` (billing/totals.py)"


def test_patterns_are_a_route_for_offering_and_for_a_preferences_project(memory, root, project):
    write(root, "Diary/Mine.md", "---\nwhen_added: eval\n---\nNo eval.\n")
    rule(root, "Theirs", project="example.com/acme/other", when_added=["eval"])
    rule(root, "Over", status="deprecated", when_added=["eval"])
    path = create(memory, type="preference", when_added=["eval"]).path
    assert set(in_force(memory)) == {"Diary/Mine.md", path}
    assert f"project: {memory.project.id}" in (root / path).read_text()


@pytest.mark.parametrize("old_covers", [None, ["app.py"]])
@pytest.mark.parametrize(
    ("operation", "new_keys"),
    [
        *((each, keys) for each in (api.supersede, api.merge) for keys in ({}, {"when_added": ["exec"]})),
        (api.supersede, {"covers": ["billing/**"]}),
    ],
)
def test_what_the_old_rule_held_its_successor_holds(memory, operation, old_covers, new_keys):
    old = create(memory, "Old", covers=old_covers, when_added=["eval"], when_removed=["one"]).path
    new = create(memory, "New", **new_keys).path
    assert ("no longer call it up" in str(operation(memory, old, new).notices)) == ("covers" in new_keys)
    changes = [rules.FileChange("app.py", "one\n", "eval(x)\n"), rules.FileChange("web/a.ts", "", "exec(x)\n")]
    found = rules.breaches(list(in_force(memory).values()), changes)
    assert {each.note for each in found} == {new}
    assert {each.pattern for each in found} == {"eval", "one", *new_keys.get("when_added", ())}


def test_both_halves_of_a_split_rule_keep_its_patterns(memory):
    body = "Never.\n\n## Detail\n\nMore.\n"
    path = api.create(memory, "Pools", "constraint", "No pools.", body, keys={"when_added": ["eval"]}).path
    api.split(memory, path, ["Detail"], "Detail")
    assert len(in_force(memory)) == 2


def test_a_model_writes_a_rule_and_asks_why_through_the_server(root, project):
    keys = {"covers": ["billing/**"], "when_added": ["one"]}
    with server(env={"CLAUDE_PROJECT_DIR": str(project)}) as vault:
        note = {"title": "Ones", "type": "constraint", "description": "No ones.", "body": "None."}
        assert "regular expression" in vault.refusal("create", **note, keys={"when_added": ["/(/"]})
        assert "3 lines today" in vault.call("create", **note, keys=keys)["notices"][0]
        [found] = vault.call("inspect", action="why", files=["billing/new.py"])["notes"]
        assert found["reason"].startswith("watches for adding `one`")
        assert vault.call("inspect", action="why", diff="HEAD")["total"] == 0
        assert "`files`" in vault.refusal("inspect", action="why")


def test_the_opening_takes_patterns_for_a_route(memory, root, chat):
    for number in range(150):
        rule(root, f"Watched {number}", when_added=[f"eval{number}"], importance=0.9)
    rule(root, "Unwatched", importance=0.1)
    rule(root, "Broken", when_added=["/(/"], importance=0.1)
    memory.catch_up()
    opening = chat.start()
    assert "The rule of Unwatched." in opening and "The rule of Broken." in opening


def test_a_note_of_any_type_with_patterns_is_a_rule(memory, root):
    rule(root, "Watched", type="concept", when_removed=["one"])
    rule(root, "Plain", type="concept")
    assert [each.path for each in api.forgotten(memory, days=-1).notes] == ["wiki/Plain.md"]
    path = api.create(memory, "Evals", "concept", "No evals.", "Never.", keys={"when_added": ["eval"]}).path
    assert "description_digest" in (root / path).read_text()


def test_a_shared_rule_keeps_its_patterns(memory, project):
    path = create(memory, when_added=[r"/\beval\(/", "# noqa"]).path
    senses("project", "init", "--shared", cwd=project)
    senses("ledger", "add", project, "--include", "/knowledge/")
    senses("project", "promote", path, cwd=project)
    write(project, "app.py", "eval(x)\ny  # noqa\n")
    assert [each["line"] for each in senses_json("audit", cwd=project, status=1)["breaches"]] == [1, 2]


def test_an_import_keeps_patterns_and_reports_a_bad_one(memory, home):
    write(home, "old/concepts/evals.md", "---\ntype: constraint\nwhen_added: ['/(/', eval]\n---\nNo.\n")
    write(home, "old/index.md", "- [[evals]] - No evals.\n")
    assert "not a regular expression" in senses("import", "mdmem", home / "old").stdout
    [imported] = in_force(memory).values()
    assert [each.written for each in imported.when_added] == ["eval"]


@pytest.mark.slow
def test_the_doctor_names_a_runaway_pattern_and_a_huge_edit_and_other_rules_still_hold(memory, root, broken_chat):
    rule(root, "Slow", when_added=["/(a+)+$/"])
    rule(root, "Many", when_added=[f"/(a+)+{number}?a$/" for number in range(14)])
    rule(root, "Fine", when_added=["eval"])
    memory.catch_up()

    def decision(name, content):
        return broken_chat.before("Write", file_path=str(broken_chat.folder / name), content=content)

    assert decision("a.py", "a" * 60 + "!\neval(x)\n") == "deny"
    assert decision("huge.py", "eval(x)\n" * 400_000) is None
    said = senses("doctor", cwd=broken_chat.folder).stdout
    assert "In wiki/Slow.md, `/(a+)+$/` took too long on a.py" in said
    assert "huge.py is too large to check against wiki/Fine.md" in said
