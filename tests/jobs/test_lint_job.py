"""The daily lint, which needs no model."""

from pathlib import Path

from senses import job_due, job_run
from senses.ops import creating, editing, reading, verifying
from support import configure, note, senses, write
from support.jobs import age, only


def by_a_model(memory, title, body):
    return Path(memory.vault.file(creating.create(memory, title, "concept", "A page.", body).path))


def test_the_daily_run_mends_what_it_can_and_reports_the_rest(fake, memory, root):
    configure(jobs=only("maintain", "check", "lint"))
    note(root, "wiki/Target.md", "[[Unwritten]]\n", description="A page.")
    settled = by_a_model(memory, "Settled", "See `[[Target]]`.")
    being_edited = by_a_model(memory, "Open", "See `[[Target]]` and [[Settled]].")
    age(settled)

    run = job_due().runs[-1]

    assert (run.job, run.outcome, run.cost_usd, fake.starts()) == ("lint", "done", 0, [])
    assert "See [[Target]]." in settled.read_text() and "`[[Target]]`" in being_edited.read_text()
    assert run.message.startswith("Mended 1 note. Found ") and "broken-link 1, dead-link 1" in run.message
    assert "Mended 1 note. Found " in senses("job", "list").stdout

    senses("undo", run.id)
    assert "`[[Target]]`" in settled.read_text()


def test_home_and_the_status_tell_of_a_warning_only_while_it_is_new(root):
    def is_told():
        job_run("lint")
        told = {"1 new warning" in shown for shown in (senses().stdout, (root / "Home.md").read_text())}
        return told.pop() if len(told) == 1 else None

    note(root, "wiki/a.md", "[[Unwritten]]\n", description="A page.")
    assert is_told() is False
    note(root, "wiki/a.md", "[[Unwritten]] [[Neither]]\n", description="A page.")
    assert (is_told(), is_told()) == (True, False)


def test_it_leaves_a_persons_text_as_it_was_typed(memory, root):
    example = "Type `[[Obsidian]]` to link.\n"
    note(root, "wiki/Obsidian.md", description="A page.", parent="[[Mine]]")
    own = note(root, "projects/tools/Mine.md", example, sources=[{"id": "a", "resource": "https://example.com/"}])
    added_to = by_a_model(memory, "Linking", "How to link.")
    added_to.write_text(added_to.read_text() + example)
    editing.append(memory, "Linking", "More.")
    before = own.read_text(), added_to.read_text()
    age(own)
    age(added_to)

    assert "dead-link 2" in job_run("lint").runs[0].message
    assert (own.read_text(), added_to.read_text()) == before


def test_a_sound_vault_gets_no_report_whatever_its_clippings_link_to(root):
    write(root, "Clippings/a.md", "By [[Some Author]].\n")
    assert job_run("lint").runs[0].message == "Found nothing wrong."
    assert "Lint" not in (root / "Home.md").read_text() and "lint" not in senses().stdout


def test_it_costs_no_note_its_review_and_leaves_a_schema_alone(memory, root):
    note(root, "wiki/Target.md", description="A page.")
    files = [by_a_model(memory, name, "See `[[Target]]`.") for name in ("Reviewed", "Plain")]
    files.insert(1, note(root, "wiki/sub/CLAUDE.md", "See `[[Target]]`.\n"))
    verifying.confirm(memory, "Reviewed")
    for file in files:
        age(file)

    assert job_run("lint").runs[0].message.startswith("Mended 1 note.")
    assert reading.read(memory, "Reviewed").trust != "unverified"
