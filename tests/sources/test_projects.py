import pytest

from senses.errors import SensesError
from senses.index import queries
from senses.ops import catalog, creating, editing, linking, paths, properties, reading, searching, verifying
from senses.ops.memory import open_memory
from senses.projects import promoting, setup
from senses.sources import scanning
from support import contents, git, note, senses, write
from support.ledger import allow
from support.source_findings import source_findings


@pytest.fixture
def bundle(in_api, api):
    setup.init(in_api, shared=True)
    allow(api)
    return api / "knowledge"


def create(memory, title, body="Text.", **options):
    return creating.create(memory, title, "decision", f"About {title}", body, **options).path


def commit(folder):
    git(folder, "add", "-A")
    git(folder, "commit", "-qm", "Work")


def findings(memory):
    memory.refresh()
    return [(each.code, each.line) for each in source_findings(memory)]


def test_init_makes_the_private_folder_once_and_leaves_the_repository_alone(in_api, api, root):
    assert setup.init(in_api).created == ["projects/api/instructions.md"]
    before = contents(root)
    assert setup.init(in_api).created == []
    assert contents(root) == before
    assert git(api, "status", "--porcelain", "--ignored") == ""
    assert create(in_api, "Queue") == "projects/api/Queue.md"


def test_init_offers_to_slim_an_overgrown_file_without_opening_it(in_api, api, opened):
    big = write(api, "AGENTS.md", "A fact.\n" * 2000)
    write(api, "CLAUDE.md", "Short.\n")
    opened.clear()
    result = setup.init(in_api)
    assert result.overgrown == [str(big)]
    assert "AGENTS.md is 16 KB" in result.notices[0]
    assert str(big) not in opened


def test_init_is_refused_outside_git_and_in_a_private_folder(memory, in_api, api):
    with pytest.raises(SensesError, match="inside a git repository"):
        setup.init(memory)
    allow({"path": api, "category": "private"})
    with pytest.raises(SensesError, match="private"):
        setup.init(in_api)


def test_a_record_outlives_its_worktree(in_api, api, home):
    git(api, "worktree", "add", "-q", home / "feature")
    with open_memory(folder=str(home / "feature")) as in_worktree:
        path = creating.record(in_worktree, "Retry limit", "Capped retries", "Storms", "worker", "Nothing").path
    git(api, "worktree", "remove", home / "feature")
    assert [hit.path for hit in searching.search(in_api, "retries", project="api").results] == [path]
    assert reading.read(in_api, path).frontmatter["project"] == in_api.project.id


def test_a_bundle_is_neither_read_nor_written_until_the_ledger_lists_it(in_api, api):
    assert "senses ledger add" in setup.init(in_api, shared=True).notices[0]
    note(api, "knowledge/Queue.md", "We chose Kafka.")
    page = create(in_api, "Cache")
    assert searching.search(in_api, "Kafka").results == []
    with pytest.raises(SensesError, match="senses ledger add"):
        promoting.promote(in_api, page)
    allow(api)
    assert [hit.title for hit in searching.search(in_api, "Kafka").results] == ["Queue"]


def test_only_a_bundle_that_was_set_up_can_be_written(in_api, api):
    allow(api)
    for file in (note(api, "knowledge/a.md"), note(api, "docs/knowledge/b.md"), api / "README.md"):
        with pytest.raises(SensesError, match="read-only"):
            editing.append(in_api, str(file), "More.")


def test_promote_moves_a_note_and_keeps_links_and_citations_whole(in_api, api, root, bundle):
    queue = create(in_api, "Queue", "Kafka.\n\n## Why\n\nOrder.", sources=[str(api / "README.md")])
    worker = create(in_api, "Worker", "Reads [[Queue#Why|the queue]].", keys={"covers": ["src/"]})
    assert promoting.promote(in_api, queue).path == str(bundle / "Queue.md")
    assert not (root / queue).exists()
    assert f"[the queue](file://{bundle}/Queue.md#Why)" in (root / worker).read_text()
    promoting.promote(in_api, worker)
    assert "[the queue](Queue.md#Why)" in (bundle / "Worker.md").read_text()
    assert reading.read(in_api, "Queue").frontmatter["sources"][0]["resource"] == "../README.md"
    shared = b"".join(contents(bundle).values()).decode()
    assert [word for word in ("project:", "covers_digest", "~/", str(api)) if word in shared] == []
    assert findings(in_api) == []
    assert [each.path for each in scanning.scan(in_api.vault).pending if "knowledge" in each.path] == []


def test_a_typed_secret_does_not_reach_the_bundle(in_api, root, bundle):
    page = create(in_api, "Deploy")
    clean = (root / page).read_text()
    write(root, page, clean + "\nUse gh" + "p_" + "aB3dE5" * 6 + "\n")
    promoting.promote(in_api, create(in_api, "Release"))
    before = contents(bundle)
    assert "looks like a secret" in senses("project", "promote", "Deploy", cwd=bundle, status=1).stderr
    with pytest.raises(SensesError, match="looks like a secret"), in_api.change("merge") as draft:
        draft.write(str(bundle / "Release.md"), draft.text(page))
        draft.write(page, clean)
    assert contents(bundle) == before
    write(root, page, clean)
    assert promoting.promote(in_api, page).path == str(bundle / "Deploy.md")


def test_an_outdated_note_or_another_projects_is_not_promoted(in_api, api, root, bundle):
    note(root, "projects/other/Pricing.md")
    page = create(in_api, "Tax", keys={"covers": ["src/"]})
    write(api, "src/app.py", "changed\n")
    for name, words in (("projects/other/Pricing.md", "another project"), (page, "Rewrite or confirm")):
        with pytest.raises(SensesError, match=words):
            promoting.promote(in_api, name)


@pytest.mark.parametrize(
    "options",
    [
        {"body": "See [[Salaries]]."},
        {"body": "See [it](../../wiki/Salaries.md)."},
        {"body": "See <obsidian://open?file=Salaries>."},
        {"body": "See [it](file:///srv/Salaries.md)."},
        {"keys": {"parent": "wiki/Salaries.md"}},
        {"sources": ["wiki/Salaries.md"]},
    ],
)
def test_a_note_that_refers_to_something_private_is_not_shared(in_api, root, bundle, options):
    note(root, "wiki/Salaries.md")
    page = create(in_api, "Budget", **options)
    with pytest.raises(SensesError, match="Salaries"):
        promoting.promote(in_api, page)
    with pytest.raises(SensesError, match="Salaries"):
        create(in_api, "Plan", folder=str(bundle), **options)
    assert (root / page).exists()
    assert list(contents(bundle)) == ["index.md"]


def test_lint_reports_a_private_link_that_was_typed_into_a_shared_note(in_api, root, bundle):
    note(root, "wiki/Salaries.md")
    note(bundle, "Budget.md", "[code](../src/app.py), [[Not yet written]]\n[[Salaries]]\n")
    assert findings(in_api) == [("shared-links-private", 5)]


def test_private_comes_before_user_and_user_before_shared(in_api, root, bundle):
    files = [note(root, "projects/api/Deploy.md"), note(root, "wiki/Deploy.md"), note(bundle, "Deploy.md")]
    for file in files:
        in_api.refresh()
        assert in_api.vault.file(paths.find(in_api, "Deploy")) == str(file)
        file.unlink()


def test_a_project_has_a_catalog_page(root, api):
    senses("project", "init", cwd=api)
    senses("create", "Queue", "--type", "decision", "--description", "Why Kafka", cwd=api)
    assert "[Queue](Queue.md) - Why Kafka" in (root / "projects/api/index.md").read_text()


def test_two_teammates_change_the_bundle_on_branches_and_git_merges_them(in_api, api, bundle, home, monkeypatch):
    body = "## Queue\n\nKafka.\n\n## Middle\n\nText.\n\n## Cache\n\nRedis."
    promoting.promote(in_api, create(in_api, "Stack", body, keys={"covers": ["src/"]}))
    commit(api)
    git(home, "clone", "-q", api, "teammate")
    write(api, "src/app.py", "queue()\n")
    editing.edit(in_api, "Stack", "NATS", old="Kafka")
    create(in_api, "Mine", folder=str(bundle))
    commit(api)

    theirs = home / "teammate"
    monkeypatch.setenv("HOME", str(home / "their-home"))
    (home / "their-home/senses-vault").mkdir(parents=True)
    allow(theirs)
    with open_memory(actor="claude-code/theirs", folder=str(theirs)) as teammate:
        write(theirs, "src/cache.py", "cache()\n")
        editing.edit(teammate, "Stack", "Valkey", old="Redis")
        create(teammate, "Theirs", folder=str(theirs / "knowledge"))
        commit(theirs)
        git(theirs, "pull", "-q", "--no-rebase", api, "main")
        merged = reading.read(teammate, "Stack").body
    assert merged.strip() == body.replace("Kafka", "NATS").replace("Redis", "Valkey")
    assert sorted(contents(theirs / "knowledge")) == ["Mine.md", "Stack.md", "Theirs.md", "index.md"]


def test_a_shared_note_is_outdated_by_code_that_changed_after_it(in_api, api, bundle):
    def labels():
        return next(each.labels for each in catalog.catalog(in_api).notes if each.title == "Tax")

    write(api, "src/billing/tax.py", "RATE = 9\n")
    create(in_api, "Tax", folder=str(bundle), keys={"covers": ["src/billing/"]})
    assert labels() == []
    commit(api)
    assert labels() == []
    write(api, "src/billing/tax.py", "RATE = 8\n")
    commit(api)
    assert labels() == ["possibly outdated"]
    verifying.confirm(in_api, "Tax")
    assert labels() == []
    commit(api)
    assert labels() == []


def test_a_write_from_a_worktree_never_lands_in_another_checkout(in_api, api, bundle, home):
    promoting.promote(in_api, create(in_api, "Queue"))
    commit(api)
    git(api, "worktree", "add", "-q", str(home / "branch"))
    with open_memory(folder=str(home / "branch")) as memory:
        assert editing.append(memory, "Queue", "More.").path == str(home / "branch/knowledge/Queue.md")
        promoting.promote(in_api, create(in_api, "Later"))
        with pytest.raises(SensesError, match="another checkout"):
            editing.append(memory, "Later", "More.")


def test_notes_that_link_to_each_other_are_promoted_together(in_api, root, bundle):
    queue = create(in_api, "Queue")
    worker = create(in_api, "Worker", keys={"related": ["[[Queue]]"]}, sources=[queue])
    linking.link(in_api, queue, worker)
    with pytest.raises(SensesError, match=f"senses project promote {queue} {worker}"):
        promoting.promote(in_api, queue)
    senses("project", "promote", "Queue", "Worker", "Queue", cwd=bundle)
    assert "[Worker](Worker.md)" in (bundle / "Queue.md").read_text()
    keys = reading.read(in_api, "Worker").frontmatter
    assert (keys["related"], keys["sources"][0]["resource"]) == (["[[Queue]]"], "Queue.md")
    assert findings(in_api) == []
    promoting.promote(in_api, create(in_api, "Later", "See [[Queue]]."))
    assert queries.forward(in_api.vault, in_api.db, str(bundle / "Later.md")) == [str(bundle / "Queue.md")]


def test_if_one_note_is_refused_none_moves(in_api, root, bundle):
    note(root, "wiki/Queue.md")
    note(root, "projects/api/Queue.md")
    with pytest.raises(SensesError, match="exists already"):
        promoting.promote(in_api, ["projects/api/Queue.md", "wiki/Queue.md"])
    assert list(contents(bundle)) == ["index.md"]


def test_a_shared_note_names_who_decided_and_leaves_prose_alone(in_api, api, bundle):
    git(api, "config", "user.name", "Test Author")
    page = create(in_api, "Errors", "Never show the user a trace.", keys={"decided_by": "The user"})
    properties.set_properties(in_api, page, {"decided_by": ["the user", "the user research team"]})
    assert 'says "the user"' in promoting.promote(in_api, page).notices[1]
    shared = reading.read(in_api, "Errors")
    assert shared.frontmatter["decided_by"] == ["Test Author", "the user research team"]
    assert shared.frontmatter["decided_before"][0].startswith("Test Author (")
    assert shared.body.strip() == "Never show the user a trace."
    create(in_api, "Direct", folder=str(bundle), keys={"decided_by": "ユーザー"})
    assert reading.read(in_api, "Direct").frontmatter["decided_by"] == "Test Author"
