"""In one client's repository, no lookup shows another client's notes unless it is asked to."""

import json
import time

import pytest

from senses.vault import runs
from support import configure, note, repository, senses, senses_json
from support.hooks import Chat, swallowed, wait_for_catch_up
from support.mcp import server

ACME, GLOBEX = "example.com/acme/shop", "example.com/globex/bank"
THEIRS = "wiki/Deploy steps.md"
OURS = "wiki/Deploy steps (2).md"
AS_MODEL = {"CLAUDECODE": "1"}


def create(folder, title, description, *options, type="decision"):
    return senses_json("create", title, "--type", type, "--description", description, *options, cwd=folder)


def paths(found):
    return {each["path"] for each in found}


@pytest.fixture
def bank(root, home):
    bank = repository(home / "code/bank", f"https://{GLOBEX}")
    create(bank, "Deploy steps", "Deploy through the zebra bastion.")
    create(bank, "Zebra rates", "The zebra rate is 900 a day.", type="constraint")
    senses("question", "add", "Who owns the zebra bastion?", cwd=bank)
    return bank


@pytest.fixture
def shop(bank, home):
    shop = repository(home / "code/shop", f"https://{ACME}")
    create(shop, "Deploy steps", "Deploy with make ship.")
    create(shop, "Freeze", "Never deploy on Friday.", "--general")
    return shop


@pytest.fixture
def talk(shop):
    from senses.install import claude

    claude.install()
    yield Chat(shop)
    wait_for_catch_up()
    assert swallowed() == []


def test_a_search_counts_the_hits_of_other_projects_and_names_the_project_of_its_own(shop):
    found = senses_json("search", "deploy", cwd=shop)
    assert {hit["path"]: hit["project"] for hit in found["results"]} == {OURS: ACME, "wiki/Freeze.md": ""}
    assert found["elsewhere"] == 1 and "zebra" not in json.dumps(found)
    shown = senses("search", "deploy", cwd=shop)
    assert f"{OURS} ({ACME})" in shown.stdout and "1 hit in other projects" in shown.stderr


def test_a_search_is_widened_by_asking_by_the_setting_and_by_the_place(shop, home, root):
    def finds_theirs(*options, cwd=shop):
        found = senses_json("search", "deploy", *options, cwd=cwd)
        return THEIRS in paths(found["results"]) and not found["elsewhere"]

    assert finds_theirs("--all-projects") and finds_theirs("--project", "bank")
    assert finds_theirs(cwd=home) and finds_theirs(cwd=root)
    configure(all_projects=True)
    assert finds_theirs()
    assert senses_json("read", "Deploy steps", cwd=shop)["path"] == OURS


def test_a_search_by_date_keeps_to_the_project(shop):
    assert paths(senses_json("search", "today", cwd=shop)["results"]) == {OURS, "wiki/Freeze.md"}


def test_dreams_and_reviews_quote_every_project_so_a_search_in_one_leaves_them_out(shop, root):
    note(root, "dreams/Night.md", "Merge the zebra notes.")
    note(root, "reviews/Week.md", "Most read: zebra rates.")
    assert senses_json("search", "zebra", cwd=shop)["results"] == []


def test_a_title_means_this_projects_note_and_a_path_opens_any(shop, bank, root):
    assert senses_json("read", "Deploy steps", cwd=bank)["path"] == THEIRS
    assert senses_json("append", "deploy STEPS", stdin="Then tag.", cwd=shop)["path"] == OURS
    assert "Then tag." not in (root / THEIRS).read_text()
    assert senses_json("read", THEIRS, cwd=shop)["path"] == THEIRS
    refusal = senses("append", "Zebra rates", stdin="Ours is 500.", cwd=shop, status=1).stderr
    assert "Other projects have 1 note" in refusal and "wiki/" not in refusal


def test_a_title_means_this_projects_note_before_a_general_one(shop):
    own = create(shop, "Freeze", "The shop is frozen in December.")["path"]
    assert senses_json("read", "Freeze", cwd=shop)["path"] == own


def test_a_new_note_is_compared_only_with_this_projects_and_the_general_ones(shop):
    written = create(shop, "Zebra rates", "The zebra rate is 500 a day.", type="constraint")
    assert written["similar"] == [] and "900" not in json.dumps(written)
    assert create(shop, "Deploy steps", "Deploy with make ship.")["similar"] == [OURS]


def test_the_catalog_links_and_questions_keep_to_the_project(shop, home):
    senses("link", "wiki/Freeze.md", THEIRS, cwd=home)
    for words, key, left_out in [
        (["catalog"], "notes", 3),
        (["links", "Freeze"], "backlinks", 1),
        (["question", "list"], "questions", 1),
    ]:
        here, all_of_them = senses_json(*words, cwd=shop), senses_json(*words, "--all-projects", cwd=shop)
        assert (here["elsewhere"], all_of_them["elsewhere"]) == (left_out, 0)
        assert len(all_of_them[key]) == len(here[key]) + left_out
        assert THEIRS not in json.dumps(here) and "zebra" not in json.dumps(here).lower()


def test_completion_offers_no_other_projects_note(shop):
    typed = {"_SENSES_COMPLETE": "bash_complete", "COMP_WORDS": "senses read wiki/", "COMP_CWORD": "2"}
    offered = senses(cwd=shop, env=typed).stdout
    assert "Freeze" in offered and "Zebra" not in offered


def test_lint_tells_a_model_of_its_project_and_a_person_of_all(shop):
    assert THEIRS in paths(senses_json("lint", cwd=shop)["findings"])
    assert paths(senses_json("lint", cwd=shop, env=AS_MODEL)["findings"]) == {OURS, "wiki/Freeze.md"}


def test_recall_gives_only_the_number_of_hits_elsewhere(talk):
    said = talk.prompt("recall: how do we deploy")
    assert f"{OURS} [project {ACME}]" in said and "1 hit in other projects" in said and "zebra" not in said
    assert "in other projects" in talk.prompt("recall: zebra")


def test_the_servers_tools_and_resources_keep_to_the_project(bank, shop):
    create(bank, "Zebra crossing", "An orphan, for lint to find.", type="concept")
    with server("--folder", str(shop)) as tools:
        asked = [
            ("search", {"query": "deploy zebra"}),
            ("catalog", {}),
            ("question", {"action": "list"}),
            *[("inspect", {"action": action}) for action in ("lint", "log", "questions")],
        ]
        for tool, arguments in asked:
            assert "zebra" not in json.dumps(tools.call(tool, **arguments)).lower(), (tool, arguments)
            assert "zebra" in json.dumps(tools.call(tool, **arguments, all_projects=True)).lower(), (tool, arguments)
        assert sorted(each.name for each in tools.resources()) == ["Deploy steps", "Freeze"]


def test_other_projects_proposals_and_sources_are_only_counted(shop, bank, home):
    proposals = [{"reason": "Unused", "steps": [{"op": "archive", "note": path}]} for path in (OURS, THEIRS)]
    senses("dream", "propose", stdin=json.dumps(proposals), cwd=home)
    senses("ledger", "add", bank, "--include", "/README.md")
    assert len(senses_json("dream", "list", cwd=shop)["proposals"]) == 2
    with server("--folder", str(shop)) as tools:
        for tool, action, key, shown in [("dream", "list", "proposals", 1), ("sources", "scan", "pending", 0)]:
            here = tools.call(tool, action=action)
            assert len(here[key]) == shown and "in other projects" in here["notices"][0]
            assert len(tools.call(tool, action=action, all_projects=True)[key]) == shown + 1


def test_the_mdmem_profile_keeps_to_the_project(shop):
    with server("--folder", str(shop), "--profile", "mdmem") as tools:
        for tool, arguments in [("get_index", {}), ("search_memory", {"query": "deploy"}), ("get_change_log", {})]:
            said = json.dumps(tools.call(tool, **arguments))
            assert "Freeze" in said and "zebra" not in said.lower()


def test_a_model_reads_the_generated_pages_without_other_projects(shop, bank, root):
    senses("move", "wiki/Zebra rates.md", "wiki/Zebra fees.md", cwd=bank)
    create(bank, "Zebra slip", "Written by mistake.")
    senses("undo", cwd=bank)
    senses("append", "Freeze", stdin="Nor on Sunday.", cwd=shop)
    tables = [str(file.relative_to(root)) for file in root.glob("log/**/*.md") if "Freeze" in file.read_text()]
    for page in ["Home.md", "index.md", "log.md", *tables]:
        assert "Zebra" in (root / page).read_text()
        assert "Zebra" in senses("read", page, cwd=shop).stdout
        read = senses("read", page, cwd=shop, env=AS_MODEL).stdout
        assert "Freeze" in read and "zebra" not in read.lower(), page


def test_the_built_in_read_of_a_generated_page_is_sent_to_our_tool(talk, root):
    for page in ("Home.md", "index.md", "log.md"):
        assert talk.guard("Read", file_path=root / page) == "deny"
        assert "mcp__plugin_senses_vault__read" in talk.last["hookSpecificOutput"]["permissionDecisionReason"]
    assert talk.guard("Read", file_path=root / THEIRS) == "allow"
    assert Chat(root).guard("Read", file_path=root / "index.md") == "allow"


def test_a_preference_with_a_route_belongs_to_its_project(shop):
    def project_of(title):
        return senses_json("read", title, cwd=shop)["frontmatter"].get("project")

    create(shop, "Tabs", "Indent with tabs.", "--set", "covers=[src/**]", type="preference")
    create(shop, "Pnpm", "Use pnpm.", "--set", "commands=[npm install]", "--general", type="preference")
    create(shop, "Brief", "Answer briefly.", type="preference")
    assert [project_of(title) for title in ("Tabs", "Pnpm", "Brief")] == [ACME, None, None]
    senses("set", "Brief", "covers=[docs/**]", cwd=shop)
    senses("set", "Pnpm", "commands=[npm install, yarn]", cwd=shop)
    assert [project_of(title) for title in ("Brief", "Pnpm")] == [ACME, None]


def test_a_projects_own_review_is_within_its_lookups(shop, root):
    note(root, "reviews/Ours.md", "The walrus week.", project=ACME)
    note(root, "reviews/Theirs.md", "The walrus week.", project=GLOBEX)
    note(root, "reviews/Of all.md", "The walrus week.")
    assert paths(senses_json("search", "walrus", cwd=shop)["results"]) == {"reviews/Ours.md"}
    assert senses_json("read", "Ours", cwd=shop)["path"] == "reviews/Ours.md"
    senses("read", "Of all", cwd=shop, status=1)


def test_a_model_is_not_told_in_which_other_project_a_link_was_mended(shop, root):
    theirs = note(root, "wiki/Zebra plan.md", "See [[Freeze]].", project=GLOBEX)
    moved = senses_json("move", "Freeze", "wiki/Thaw.md", cwd=shop, env=AS_MODEL)
    assert "wiki/Thaw.md" in moved["changed"] and "Zebra" not in json.dumps(moved)
    assert "[[Thaw" in theirs.read_text()
    assert "wiki/Zebra plan.md" in senses_json("move", "wiki/Thaw.md", "wiki/Frost.md", cwd=shop)["changed"]


def test_the_cause_of_a_failed_job_is_on_the_persons_home_only(shop, vault):
    runs.save(vault, runs.Run("maintain-1", "maintain", time.time(), runs.FAILED, message="No zebra.md."))
    assert "No zebra.md" in senses("read", "Home.md", cwd=shop).stdout
    read = senses("read", "Home.md", cwd=shop, env=AS_MODEL).stdout
    assert "Job failed" in read and "zebra" not in read.lower()


def test_the_conflict_copy_of_a_note_that_was_dragged_away_is_not_handed_to_the_model(talk, shop, root):
    copy = note(root, "wiki/Walrus.sync-conflict-20260101-120000-ABCDEFG.md", "Private.")
    assert talk.guard("Read", file_path=copy) != "allow"
    assert "Walrus" in senses("read", "Home.md", cwd=shop).stdout
    for words in (["read", "Home.md"], ["lint", "--all"], ["search", "private"]):
        assert "Walrus" not in senses(*words, cwd=shop, env=AS_MODEL).stdout


def test_applying_a_dream_tells_a_model_only_that_another_projects_proposal_was_applied(shop, home, root):
    proposals = [{"reason": "No zebra now", "steps": [{"op": "archive", "note": THEIRS}]}]
    dream = root / senses_json("dream", "propose", stdin=json.dumps(proposals), cwd=home)["path"]
    dream.write_text(dream.read_text().replace("- [ ]", "- [x]"))
    done = senses_json("dream", "apply", cwd=shop, env=AS_MODEL)
    assert len(done["applied"]) == 1 and not (root / THEIRS).exists()
    assert "zebra" not in json.dumps(done) and "Deploy" not in json.dumps(done)
    for words in (["dream", "list"], ["log"]):
        assert "zebra" not in senses(*words, cwd=shop, env=AS_MODEL).stdout
        assert "No zebra now" in senses(*words, "--all-projects", cwd=shop, env=AS_MODEL).stdout


def test_why_gives_the_notes_on_another_projects_file_when_widened(shop, bank):
    senses("set", THEIRS, "covers=[README.md]", cwd=bank)
    assert senses_json("why", bank / "README.md", cwd=shop)["notes"] == []
    assert paths(senses_json("why", bank / "README.md", "--all-projects", cwd=shop)["notes"]) == {THEIRS}
