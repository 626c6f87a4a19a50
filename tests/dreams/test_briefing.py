import time

from senses.jobs import dream_survey, dreams
from senses.ops.memory import open_memory
from senses.upkeep import pages
from support import configure, note

ROUNDING = "Totals are rounded half up, once per invoice and never per line, as the tax office requires."


def section(briefing, heading):
    return briefing.partition(f"## {heading}\n\n")[2].partition("\n\n")[0].splitlines()


def test_there_is_nothing_to_dream_about_in_a_small_tidy_vault(memory, root):
    assert dreams.briefing(memory) is None
    note(root, "wiki/Tea.md", "Steep it. [[Bicycle]]\n")
    note(root, "wiki/Bicycle.md", "Oil the chain.\n")
    assert dreams.briefing(memory) is None


def test_code_finds_each_kind_of_candidate(memory, root):
    note(root, "wiki/Rounding.md", ROUNDING + " [[Manual]]", description="How we round")
    note(root, "wiki/Totals.md", ROUNDING.replace("requires", "wants") + " [[Manual]]")
    note(root, "wiki/端数.md", "請求書の端数は合計で四捨五入する。明細ごとには丸めない。[[Manual]]")
    note(root, "wiki/丸め.md", "請求書の端数は合計で四捨五入します。明細ごとには丸めません。[[Manual]]")
    note(root, "wiki/Manual.md", "## Setup\n" + "step\n" * 300 + "## Billing\n")
    note(root, "wiki/Release train.md", "Leaves on Tuesdays. [[Manual]]")
    note(root, "wiki/Hotfix.md", "Urgent patches skip the release train.")
    briefing = dreams.briefing(memory)
    duplicates = {line.partition(" (")[0] for line in section(briefing, "Near-duplicates")}
    assert duplicates == {"- wiki/Rounding.md | wiki/Totals.md", "- wiki/丸め.md | wiki/端数.md"}
    assert section(briefing, "Oversized") == ["- wiki/Manual.md (305 lines; headings: Setup; Billing)"]
    assert section(briefing, "Orphans") == ["- wiki/Hotfix.md"]
    assert section(briefing, "Missing links") == [
        "- wiki/Hotfix.md | wiki/Release train.md (the first names the second)"
    ]
    assert "- wiki/Rounding.md (note, 5 lines, 0 reads) How we round" in section(briefing, "Catalog")


def test_summaries_of_sources_are_no_duplicates_and_crowd_nothing_out(memory, root, monkeypatch):
    monkeypatch.setattr(dream_survey, "CATALOG_CHARS", 1500)
    note(root, "wiki/concepts/Rounding.md", ROUNDING)
    note(root, "wiki/people/Auditor.md", "Signs the accounts.")
    for number in range(60):
        note(root, f"wiki/sources/Circular {number}.md", ROUNDING)
        note(root, f"wiki/tools/Tool {number}.md", f"Number {number}.")
    briefing = dreams.briefing(memory)
    assert "Circular" not in "".join(section(briefing, "Near-duplicates"))
    catalog = "".join(section(briefing, "Catalog"))
    assert "wiki/concepts/Rounding.md" in catalog
    assert "wiki/people/Auditor.md" in catalog


def test_idle_notes_are_candidates_unless_pinned(memory, root, monkeypatch):
    note(root, "wiki/Old.md")
    note(root, "wiki/Kept.md", pinned=True)
    pages.regenerate(memory)
    later = time.time() + 200 * 86400
    monkeypatch.setattr(time, "time", lambda: later)
    assert section(dreams.briefing(memory), "Forgotten") == ["- wiki/Old.md (0 reads, long idle)"]


def test_notes_of_two_projects_and_read_only_ones_are_no_candidates(memory, root):
    for path in ("projects/one/Rounding.md", "projects/two/Rounding.md", "Mine/Rounding.md", "raw/Rounding.md"):
        note(root, path, ROUNDING)
    assert dreams.briefing(memory) is None


def test_a_declined_proposal_is_named_and_no_longer_a_candidate(memory, propose):
    propose({"op": "archive", "note": "c"}).tick(1, mark="-")
    briefing = dreams.briefing(memory)
    assert "- declined: Archive wiki/c.md" in briefing
    assert section(briefing, "Orphans") == ["- wiki/請求書.md"]


def test_a_huge_catalog_is_cut_and_says_what_it_left_out(root, monkeypatch):
    configure(exclude=["wiki/Diary.md"])
    for name in ("Diary", *range(10, 50)):
        note(root, f"wiki/{name}.md")
    monkeypatch.setattr(dream_survey, "CATALOG_CHARS", 400)
    with open_memory() as memory:
        briefing = dreams.briefing(memory)
    assert len(section(briefing, "Catalog")) == 20
    assert "20 notes (20 in wiki/)" in briefing
    assert section(briefing, "Orphans")[-1] == "- (there are more)"
    assert "Diary" not in briefing


def test_the_pairs_compared_do_not_grow_with_the_square_of_the_notes():
    assert 0 < len(dream_survey.likeness({f"{number}.md": ["all", "the", "same"] for number in range(2000)})) < 2000
