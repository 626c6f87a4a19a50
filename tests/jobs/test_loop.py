"""The wiki's loop, through the real Claude Code and a scripted model: ingest, check, mend, ask, answer, mend."""

import json
import os
import re
import signal
import subprocess
import sys
import time

import pytest

from senses import job_preview, job_run
from senses.notes import frontmatter
from senses.ops import questions, reading
from senses.vault import errorlog, state
from support import configure, contents, note, senses, senses_json, write
from support.claude import say
from support.documents import docx, scan, sheets, slides
from support.jobs import COSTLY, age, ingesting, only, pending, tool

KILN, GLAZE, NOTES = "wiki/kiln.md", "wiki/glaze.md", "raw/firing.md"
END = say("Done.")
NO_CLAIMS = """## The kiln holds pots

Ask Ann about the kiln. Our pots are in https://example.com/kiln and `raw/kiln.md`.

```
kiln --holds 9 pots
```

- [[kiln]]
- [Kiln](kiln.md) — where the pots go
"""


def at_once(*calls):
    return {"tools": list(calls)}


def reads(*paths):
    return [tool("read", note=path) for path in paths]


def given(job):
    return json.loads(job_preview(job).prompt or "{}")


def messages(job):
    ran = job_run(job).runs
    assert {run.outcome for run in ran} <= {"done", "idle"}, ran
    return [run.message for run in ran]


def confirm(path):
    return tool("check", action="confirm", note=path)


def reject(path, reason):
    return tool("check", action="reject", note=path, reason=reason)


@pytest.fixture
def wiki(root):
    """A wiki whose schema has no key for sources."""
    write(root, "SCHEMA.md", "A page has a `name` and no other key.\n")
    configure(schema="SCHEMA.md", folders={"concept": "wiki"})
    age(write(root, GLAZE, "---\nname: Glaze\n---\nOur glaze is celadon.\n"))
    write(root, NOTES, "The kiln fires at 1,200 degrees. The glaze dries for 2 days.\n")


def first_draft():
    """Both pages come out wrong."""
    kiln = {"title": "kiln", "type": "concept", "description": "The kiln.", "keys": {"name": "Kiln"}}
    return [
        tool("read", note=NOTES),
        at_once(
            tool("create", **kiln, body="It fires at 2,100 degrees."),
            tool("append", note=GLAZE, body="It dries for 5 days."),
            tool("sources", action="ingested", paths=[NOTES], pages=[KILN]),
        ),
        END,
    ]


def test_the_whole_loop_under_a_schema(claude, root, wiki):
    faults = [reject(KILN, "The source says 1,200."), reject(GLAZE, "The source says 2 days.")]
    claude.script(*first_draft(), at_once(*reads(KILN, GLAZE, NOTES)), at_once(*faults), END)
    assert messages("maintain")[1] == "Pages confirmed: 0. Sent back: 2. Questioned: 0. Still pending: 0."
    checked = json.loads(claude.sent(3)[claude.sent(3).index('{\n "pages"') :].partition("\n}")[0] + "}")
    assert checked["pages"] == [
        {"path": KILN, "wrote": "all", "sources": [{"path": NOTES}]},
        {"path": GLAZE, "wrote": ["It dries for 5 days."], "sources": [{"path": NOTES}]},
    ]
    assert not list(root.glob("questions/*")) and given("check") == {}

    # One page is mended and passes. The other fails again, and only then is the person asked.
    assert [each["finding"] for each in given("maintain")["findings"]] == [each["input"]["reason"] for each in faults]
    mend = [tool("edit", note=KILN, old="2,100", body="1,200"), tool("edit", note=GLAZE, old="5 days", body="3 days")]
    verdicts = at_once(confirm(KILN), reject(GLAZE, "It says 3 days, the source 2."))
    claude.script(at_once(*reads(NOTES), *mend), END, at_once(*reads(KILN, GLAZE, NOTES)), verdicts, END)
    assert messages("maintain")[1] == "Pages confirmed: 1. Sent back: 0. Questioned: 1. Still pending: 0."
    assert "verified" not in frontmatter.parse((root / KILN).read_text()).meta, "the schema has no such key"
    (question,) = senses_json("question", "list")["questions"]
    assert "3 days, the source 2" in question["text"] and given("maintain") == given("check") == {}

    # The answer is the next run's source, and what is written from it is checked against it.
    senses("question", "answer", question["path"], "Two days in summer, three in winter.")
    assert given("maintain")["answers"] == [{"answer": question["path"], "pages": [GLAZE]}]
    mend = tool("edit", note=GLAZE, old="3 days", body="2 days in summer and 3 in winter")
    looking = reads(question["path"], GLAZE)
    claude.script(at_once(*looking, mend), END, at_once(*looking, confirm(GLAZE)), END)
    assert messages("maintain") == [
        "Findings taken up: 0. Answers applied: 1. Notes written: 1.",
        "Pages confirmed: 1. Sent back: 0. Questioned: 0. Still pending: 0.",
    ]
    assert "2 days in summer and 3 in winter" in (root / GLAZE).read_text()
    assert given("maintain") == given("check") == {} and errorlog.since(0) == []


def test_a_page_that_cites_itself_is_not_confirmed_by_reading_it(claude, root, wiki):
    citing_itself = tool("edit", note=GLAZE, old="celadon", body="tenmoku", keys={"sources": ["[[glaze]]"]})
    marking = tool("sources", action="ingested", paths=[NOTES], pages=[GLAZE])
    claude.script(at_once(*reads(NOTES, GLAZE), citing_itself, marking), END, at_once(*reads(GLAZE), confirm(GLAZE)))

    assert [run.outcome for run in job_run("maintain").runs] == ["done", "failed"]
    assert given("check")["pages"][0]["sources"] == [{"path": NOTES}]


def test_what_is_undone_is_not_checked(claude, wiki):
    configure(schema="SCHEMA.md", folders={"concept": "wiki"}, jobs=only("maintain"))
    claude.script(*first_draft())
    (run,) = job_run("maintain").runs
    assert len(given("check")["pages"]) == 2
    senses("undo", run.id)
    assert given("check") == {} and pending() == [NOTES]


def test_a_contradiction_between_pages_is_asked_about_and_the_answer_ends_it(claude, root):
    age(note(root, KILN, "It holds 40 pots.\n", contested=True))
    age(note(root, "wiki/Studio.md", "We open at nine.\n\nThe [[kiln]] holds 60 pots.\n\n" + NO_CLAIMS))
    others = [{"page": "wiki/Studio.md", "says": ["The [[kiln]] holds 60 pots."]}]
    assert given("blindspots")["same_subject"] == [{"page": KILN, "others": others}]
    claude.script(tool("question", action="add", text="40 pots or 60?", context=f"{KILN} and wiki/Studio.md differ."))
    assert messages("blindspots") == ["New questions: 1."] and given("blindspots") == {}

    asked = "questions/40 pots or 60.md"
    senses("question", "answer", asked, "40.")
    configure(jobs=only("maintain"))
    claude.script(at_once(*reads(asked, KILN), tool("edit", note="Studio", old="60", body="40")))
    (run,) = job_run("maintain").runs

    assert "contested" not in (root / KILN).read_text() and "40 pots" in (root / "wiki/Studio.md").read_text()
    assert given("maintain") == {}
    senses("undo", run.id)
    assert sorted(given("maintain")["answers"][0]["pages"]) == ["wiki/Studio.md", KILN]


def test_an_answer_has_its_pages_scope(memory, root):
    note(root, "wiki/Rate.md", "It is 731 or 750.\n", project="example.com/acme/api", contested=True)
    asked = questions.add(memory, "Which rate holds?", context="See wiki/Rate.md.", general=True).path
    questions.answer(memory, asked, "750.")
    assert reading.read(memory, questions.kept_in(memory, asked)).frontmatter["project"] == "example.com/acme/api"
    assert "SENSES_RUN_PROJECT=example.com/acme/api" in job_preview("maintain").server


def test_a_much_linked_page_that_a_source_can_fill_is_written_once_and_checked(claude, root, source):
    senses("ingested", source, "--skipped", "later")
    for name in "abc":
        note(root, f"wiki/{name}.md", "[[Invoice]], [[Nobody knows]] and ![[invoice.png]]\n")
    note(root, "wiki/d.md", "[[Tax]] [[Rounded]]\n")
    assert [(each["name"], each["sources"]) for each in given("maintain")["wanted"]] == [
        ("Invoice", [{"path": source}])
    ]
    page = "wiki/Invoice.md"
    claude.script(*ingesting(source, "Invoice")[:2], END, at_once(*reads(page, source), confirm(page)))

    assert messages("maintain") == [
        "Wanted pages written: 1.",
        "Pages confirmed: 1. Sent back: 0. Questioned: 0. Still pending: 0.",
    ]
    assert given("maintain") == {}


LONG = "raw/請求書.md"
LINE = "消費税は請求書ごとに一度だけ丸める。\n"
PAGE = reading.PAGE // len(LINE) * len(LINE)


def taking_in(*pages, **ending):
    """One turn's work on these pages of the long source."""
    looking = [tool("read", note=LONG, offset=page * PAGE) for page in pages]
    return [at_once(*looking, tool("sources", action="ingested", paths=[LONG], skipped="dull")), say("Done.", **ending)]


@pytest.fixture
def long_source(root):
    configure(jobs=only("maintain"))
    write(root, LONG, LINE * 3000)


def test_a_long_source_is_done_only_when_all_of_it_has_been_read(claude, long_source):
    claude.script(*taking_in(0, 2, **COSTLY))
    assert "Read in part: 1" in messages("maintain")[0]
    assert [(each["state"], each["offset"]) for each in given("maintain")["sources"]] == [("unfinished", PAGE)]


def test_a_run_goes_on_for_as_long_as_its_budget_allows(claude, long_source):
    claude.script(*taking_in(0, 1), *taking_in(2, 3))
    assert messages("maintain") == ["Sources done: 1. Read in part: 1. Notes written: 0. Still pending: 0."]


def test_undoing_a_run_of_several_turns_makes_the_whole_source_wait_again(claude, long_source):
    (first, ending), second = taking_in(0, 1), taking_in(2, 3)
    claude.script(first, ingesting(LONG)[1], ending, *second)
    senses("undo", job_run("maintain").runs[0].id)
    assert [(each["state"], each["offset"]) for each in given("maintain")["sources"]] == [("new", 0)]


def test_a_scan_outside_the_vault_is_named_and_starts_no_model(fake, home):
    file = write(home, "docs/scan.pdf", scan("red"))
    write(home, ".config/senses/ledger.yaml", f"version: 1\nextensions: [pdf]\nfolders: [{{path: {file.parent}}}]\n")
    assert messages("maintain")[0] == "Nothing to do." and fake.starts() == []
    assert "Put a copy in raw/" in senses_json("scan")["problems"][0]["message"]


def test_a_killed_run_keeps_what_its_earlier_turns_read(claude, long_source):
    marking, _ = taking_in(2, 3)
    claude.script(*taking_in(0, 1), marking, {"wait": True})
    with subprocess.Popen([sys.executable, "-m", "senses", "job", "run", "maintain"]) as job:
        while job.poll() is None and len(claude.requests()) < 4:
            time.sleep(0.2)
        os.kill(job.pid, signal.SIGKILL)

    job_run("kpi")

    assert given("maintain")["sources"][0]["offset"] == 2 * PAGE


def test_an_unreadable_source_fails_no_run_and_is_named_until_it_changes(claude, root, source):
    configure(jobs=only("maintain"))
    write(root, "raw/broken.docx", b"PK\x03\x04 and no more")
    claude.script(*ingesting(source))

    assert messages("maintain") == ["Sources done: 1. Notes written: 1. Still pending: 0."]
    assert messages("maintain") == ["Nothing to do."]
    assert [each["path"] for each in senses_json("scan")["problems"]] == ["raw/broken.docx"]
    assert "**Unreadable:** [raw/broken.docx]" in (root / "Home.md").read_text()
    write(root, "raw/photo.heic", b"ftypheic")
    senses("lint", "--fix")
    assert "raw/photo.heic is not a PNG" in (root / "Home.md").read_text()
    write(root, "raw/broken.docx", b"PK\x03\x04 and a little more")
    assert pending() == ["raw/broken.docx"]


def test_slides_and_sheets_are_taken_in_and_an_epub_is_named(claude, root):
    configure(jobs=only("maintain"))
    documents = {"raw/a.pptx": slides("端数は切り捨て"), "raw/b.xlsx": sheets("Pots"), "raw/c.epub": docx("A book")}
    for path, data in documents.items():
        write(root, path, data)
    *readable, book = documents
    claude.script(at_once(*reads(*readable), tool("sources", action="ingested", paths=readable, skipped="dull")), END)

    assert messages("maintain") == ["Sources done: 2. Notes written: 0. Still pending: 0."]
    assert "端数は切り捨て" in claude.sent() and "612" in claude.sent()
    assert [each["path"] for each in senses_json("scan")["problems"]] == [book]


SCAN = "raw/scan.pdf"


def looking_at(*pages):
    return [tool("read", note=SCAN, page=page) for page in pages]


def test_a_scan_is_read_whole_only_when_each_page_has_been_seen_by_maker_and_checker(claude, root):
    write(root, SCAN, scan(*["red"] * 11))
    assert given("maintain")["sources"][0]["pictures"] == [1, 2, 3, 4, 5, 6, 7, 8, 9]
    text, writing, marking = ingesting(SCAN)
    page = "wiki/Invoice rounding.md"
    making = [at_once(text, *looking_at(1, 2, 4), writing, marking), say("Done.", **COSTLY)]
    claude.script(*making, at_once(text, *reads(page), *looking_at(1), confirm(page)))

    made, checked = job_run("maintain").runs

    assert "Read in part: 1" in made.message and "without reading it beside its sources" in checked.message
    assert given("check")["pages"][0]["sources"][0]["pictures"] == [1, 2]
    claude.script(
        at_once(*looking_at(*range(3, 12)), marking), END, at_once(*reads(page), *looking_at(1, 2), confirm(page))
    )
    assert messages("maintain") == [
        "Sources done: 1. Notes written: 0. Still pending: 0.",
        "Pages confirmed: 1. Sent back: 0. Questioned: 0. Still pending: 0.",
    ]


def test_a_page_that_grew_from_more_than_one_turn_can_read_is_checked_a_part_at_a_time(claude, root, long_source):
    age(note(root, KILN, "The person's own sentence.\n"))
    script = []
    for pages, sentence in (((0, 1), "First claim."), ((2, 3), "Second claim.")):
        marking, ending = taking_in(*pages)
        script += [tool("edit", note=KILN, old="sentence.", body=f"sentence. {sentence}"), marking, ending]
    claude.script(*script)
    messages("maintain")

    (first,) = given("check")["pages"]
    assert (first["wrote"], first["sources"]) == (["First claim."], [{"path": LONG, "until": 2 * PAGE}])
    claude.script(reject(KILN, "Not in the source."), END)
    messages("check")
    assert given("maintain")["findings"][0]["sources"] == first["sources"]
    claude.script(tool("edit", note=KILN, old=" First claim.", body=""), END)
    messages("maintain")
    assert given("check")["pages"] == [
        {"path": KILN, "wrote": ["Second claim."], "sources": [{"path": LONG, "offset": 2 * PAGE}]}
    ]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("A firing takes 14 hours to reach full heat.", "Reaching full heat takes a firing 41 hours."),
        ("本焼きは最高温度まで14時間かけて上げる。", "本焼きでは４１時間かけて最高温度まで上げる。"),
    ],
)
def test_sentences_that_differ_in_a_figure_are_compared_first_however_old(root, one, other):
    for number in range(12):
        note(root, f"wiki/Glaze {number}.md", f"It goes well with [[Glaze {(number + 1) % 12}]] on stoneware.\n")
    age(note(root, KILN, f"{one}\n"), minutes=10**6)
    age(note(root, "wiki/Studio.md", f"We open at 9. {other}\n\n- [[kiln]]\n"), minutes=10**6)
    assert given("blindspots")["same_subject"][0] == {
        "page": KILN,
        "others": [{"page": "wiki/Studio.md", "says": [other], "against": one}],
    }


def test_a_retrospective_leaves_no_page_that_nothing_could_check(claude, root):
    senses("create", "Tax", "--type", "concept", "--description", "About tax.")
    review = tool("create", title="Review", type="review", description="A day.", body="Tax.")
    claude.script(
        at_once(review, tool("create", title="VAT", type="concept", description="A tax.", body="It is 7%.")), END
    )
    assert job_run("retrospective").runs[0].outcome == "failed" and not (root / "wiki/VAT.md").exists()


@pytest.fixture
def drafted(claude, wiki):
    """Both pages wait for their check."""
    configure(schema="SCHEMA.md", folders={"concept": "wiki"}, jobs=only("maintain"))
    claude.script(*first_draft())
    messages("maintain")


def to_check():
    return {page["path"]: (page["wrote"], page["sources"]) for page in given("check").get("pages", ())}


def test_a_page_is_checked_wherever_it_or_its_source_has_gone_and_however_late(root, vault, drafted):
    senses("move", KILN, "wiki/tools/Oven.md")
    (root / GLAZE).rename(root / "wiki/Celadon.md")
    (root / NOTES).rename(root / "raw/2026.md")
    sources = [{"path": "raw/2026.md"}]
    assert to_check() == {
        "wiki/tools/Oven.md": ("all", sources),
        "wiki/Celadon.md": (["It dries for 5 days."], sources),
    }

    senses("merge", "Oven", "Celadon")
    os.remove(state.path(state.JOURNAL, vault))
    assert to_check() == {"wiki/Celadon.md": (["It dries for 5 days.", "It fires at 2,100 degrees."], sources)}


def test_what_is_split_off_a_page_is_checked_in_the_child(root, drafted):
    write(root, GLAZE, (root / GLAZE).read_text().replace("It dries", "\n## Drying\n\nIt dries"))
    senses("split", GLAZE, "--section", "Drying", "--title", "Drying")
    for _ in range(2):
        assert to_check().keys() == {KILN, "wiki/Drying.md"}
        assert to_check()["wiki/Drying.md"] == (["It dries for 5 days."], [{"path": NOTES}])


def test_a_sentence_is_still_checked_when_a_move_has_repaired_its_link(claude, root, wiki):
    configure(schema="SCHEMA.md", folders={"concept": "wiki"}, jobs=only("maintain"))
    note(root, KILN, "Ours.\n")
    writing = tool("append", note=GLAZE, body="The [[kiln]] fires [it](kiln.md) at 2,100.")
    claude.script(
        at_once(*reads(NOTES), writing, tool("sources", action="ingested", paths=[NOTES], pages=[GLAZE])), END
    )
    messages("maintain")
    senses("move", KILN, "wiki/tools/Oven.md")
    assert to_check()[GLAZE][0] == ["The [[Oven|kiln]] fires [it](tools/Oven.md) at 2,100."]


def test_a_page_that_was_sent_back_is_in_doubt_until_it_is_mended(claude, root, drafted):
    write(root, "wiki/index.md", "- [[kiln]]: Fires at 2,100.\n- [[Studio]]: Ours.\n")
    claude.script(reject(KILN, "It is 1,200."), END)
    assert messages("check")[0].endswith("Sent back: 1. Questioned: 0. Still pending: 1.")
    assert "### In doubt\n\n- [Kiln](wiki/kiln.md) is at odds" in (root / "Home.md").read_text()
    assert given("maintain")["index_lines"] == {"wiki/index.md": ["- [[kiln]]: Fires at 2,100."]}

    claude.script(tool("edit", note=KILN, old="2,100", body="1,200"), END)
    messages("maintain")
    assert "In doubt" not in (root / "Home.md").read_text() and not list(root.glob("log/returned-*"))


def test_a_finding_goes_when_a_file_that_it_may_quote_is_hidden(claude, root, wiki):
    settings = {"schema": "SCHEMA.md", "folders": {"concept": "wiki"}, "jobs": only("maintain")}
    configure(**settings)
    note(root, "wiki/Diary.md", "I fired at 1,190.\n")
    claude.script(*reads("wiki/Diary.md"), *first_draft(), reject(KILN, "The diary says 1,190."), END)
    messages("maintain"), messages("check")
    assert "1,190" in str(given("maintain"))
    configure(**settings, exclude=["Diary.md"])
    assert not re.search("1,190|Diary", str(given("maintain")) + str(given("check"))) and KILN in to_check()


@pytest.mark.parametrize("by_the_person", [True, False])
def test_no_job_is_shown_a_finding_on_words_that_have_since_been_removed(claude, root, drafted, by_the_person):
    claude.script(reject(KILN, "It says 2,100."), END)
    messages("check")
    if by_the_person:
        age(write(root, KILN, (root / KILN).read_text().replace("2,100", "1,200")))
    else:
        claude.script(tool("edit", note=KILN, old="2,100", body="1,200"), END)
        messages("maintain")
    assert "2,100" not in str(given("maintain")) + str(given("check")) and KILN in to_check()


def test_a_backlog_is_not_worked_off_until_its_pages_are_checked(claude, drafted):
    configure(schema="SCHEMA.md", folders={"concept": "wiki"})
    claude.script(at_once(*reads(KILN, GLAZE, NOTES), confirm(KILN), confirm(GLAZE)), END)
    assert [run["job"] for run in senses_json("job", "backlog", "--budget", "2")["runs"]] == ["check"]
    assert to_check() == {}


@pytest.mark.parametrize(("language", "file"), [("en", KILN), ("ja", NOTES)])
def test_a_question_that_quotes_a_finding_is_hidden_and_purged_with_its_page_or_source(
    claude, root, drafted, language, file
):
    senses("init", "--language", language)
    rejecting = [reject(KILN, "It says 2,100; see ![this](https://example.com/a.png)."), END]
    claude.script(*rejecting, *reads(KILN), END, *rejecting)
    messages("check")
    age(root / KILN)
    messages("maintain"), messages("check")
    assert "2,100" in senses("question", "list").stdout

    configure(exclude=[file])
    assert "2,100" not in senses("question", "list").stdout
    senses("purge", file, "--yes")
    assert not any(b"2,100" in data for data in contents(root / "questions").values())


@pytest.mark.parametrize("named", [f"See {KILN}.", "See [[kiln]].", f"See [it]({KILN}).", "The page kiln says so."])
def test_a_question_that_a_jobs_model_wrote_is_hidden_and_purged_with_its_page(claude, root, named):
    age(note(root, KILN, "It holds 40 pots, or 60.\n", contested=True))
    write(root, "questions/Mine.md", "---\norigin: me\n---\nIs [it](../wiki/kiln.md) hot?\n")
    claude.script(tool("question", action="add", text="40 pots or 60?", context=named))
    assert messages("blindspots") == ["New questions: 1."]
    senses("move", KILN, "wiki/tools/Oven.md")
    assert "40 pots" in senses("question", "list").stdout

    configure(exclude=["tools/"])
    assert "40 pots" not in senses("question", "list").stdout + senses("search", "pots").stdout
    senses("purge", "wiki/tools/Oven.md", "--yes")
    assert list(contents(root / "questions")) == ["Mine.md"]


def test_an_answer_finds_a_page_that_has_moved_since_the_question(root):
    note(root, KILN, "It holds 40 pots.\n")
    asked = senses_json("question", "add", "40 pots or 60?", "--context", f"See {KILN}.")["path"]
    senses("move", KILN, "wiki/tools/Oven.md")
    senses("question", "answer", asked, "60.")
    assert given("maintain")["answers"] == [{"answer": asked, "pages": ["wiki/tools/Oven.md"]}]
