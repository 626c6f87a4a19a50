import unicodedata

import pytest

from senses.index import queries
from senses.recall import prompt_gate, ranking, similar
from senses.vault.projects import Project
from support import configure, note, write

FILLER = "Nothing here bears on the matter, and it goes on for a good while in the same vein. " * 9 + "\n\n"


@pytest.mark.parametrize(
    ("query", "path"),
    [
        ("請求書の端数はどう丸める？", "wiki/a.md"),
        ("鍵", "wiki/b.md"),
        ("ＡＰＩ", "wiki/c.md"),
        ("ｶﾀｶﾅ", "wiki/d.md"),
        ("ガイド", unicodedata.normalize("NFD", "wiki/ガイド.md")),
        ("うどん", "wiki/e.md"),
        ("to be or not to be", "wiki/f.md"),
        ("kuber", "wiki/g.md"),
        ("invoice exporter", "wiki/h.md"),
        ("invoiceexporter", "wiki/h.md"),
        ("서울", "wiki/i.md"),
        ("Melville", "wiki/j.md"),
    ],
)
def test_a_note_is_found_however_the_query_is_written(root, index, query, path):
    bodies = {
        "a": "請求書の端数は偶数丸めにする。",
        "b": "秘密鍵は金庫に置く。",
        "c": "このAPIは古い。",
        "d": "名前はカタカナで書く。",
        "e": "昼はうどんにした。",
        "f": "To be, or not to be.",
        "g": "It runs on Kubernetes.",
        "h": "See `InvoiceExporter`.",
        "i": "서울에서 만나요.",
    }
    for name, body in bodies.items():
        note(root, f"wiki/{name}.md", body)
    note(root, "wiki/j.md", author="[[Melville]]")
    note(root, unicodedata.normalize("NFD", "wiki/ガイド.md"), "手引き")
    assert index.found(query)[0] == path


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp932"])
def test_a_note_is_found_however_it_was_saved(root, index, encoding):
    write(root, "a.md", "---\r\nTitle: 金額\r\n---\r\n## 規則\r\n請求書の端数は切り捨てる。\r\n".encode(encoding))
    (hit,) = index.hits("端数")
    assert (hit.title, hit.heading, hit.snippet) == ("金額", "規則", "請求書の端数は切り捨てる。")


@pytest.mark.parametrize(
    "query",
    ['"drip', "drip AND", "NEAR(drip", "body: drip*", "-drip ^{x}", "drip'); DROP TABLE notes;--", "drip\0\ud800🎉"],
)
def test_search_syntax_is_only_text(root, index, query):
    note(root, "a.md", "drip")
    assert index.found(query) == ["a.md"]


@pytest.mark.parametrize(
    "query", ["", " \n", "🎉", '"*()', "\ud800", "\u0301", "x" * 5_000_000, "あ亜ア" * 600_000], ids=len
)
def test_a_query_without_a_known_word_finds_nothing_and_points_nowhere(root, index, query):
    note(root, "a.md", "drip")
    assert index.found(query, type="", tag="") == []
    assert prompt_gate.judge(index.vault, index.db, query, None).pointers == []


def test_a_query_of_megabytes_is_searched_by_its_ends(root, index):
    note(root, "a.md", "drip")
    assert index.found(" ".join(f"w{n}" for n in range(700_000)) + " drip") == ["a.md"]


def test_the_snippet_is_the_matching_passage_as_written_under_its_heading(root, index):
    sentence = "Die Größe der ＡＰＩ-Queues was *halved* in May."
    note(root, "a.md", f"# Log\n\n{FILLER * 40}## Spring\n\n{FILLER.strip()} {sentence} {FILLER * 40}")
    (hit,) = index.hits("api queue halved")
    assert hit.heading == "Spring"
    assert sentence in hit.snippet and len(hit.snippet) <= 240


def test_words_in_one_passage_beat_the_same_words_far_apart(root, index):
    note(root, "apart.md", f"harbour\n\n{FILLER}crane\n\n{FILLER}seal")
    note(root, "together.md", f"{FILLER}seal crane harbour\n\n{FILLER}")
    assert index.found("harbour crane seal") == ["together.md", "apart.md"]


def test_a_phrase_beats_its_words_in_another_order(root, index):
    note(root, "a.md", "light blue paint on a red door")
    note(root, "b.md", "light red paint on a blue door")
    assert index.found("blue door") == ["b.md", "a.md"]


@pytest.mark.parametrize("key", ["title", "aliases", "description", "read_if", "tags"])
def test_what_a_note_says_of_itself_beats_a_mention(root, index, key):
    note(root, "a.md", "The zeppelin was mentioned.")
    note(root, "b.md", "Other words stand here.", **{key: "zeppelin"})
    assert index.found("zeppelin") == ["b.md", "a.md"]


def test_one_long_note_does_not_crowd_out_the_others(root, index):
    note(root, "long.md", ("zeppelin " * 60 + "\n\n") * 1000)
    note(root, "short.md", "A zeppelin.")
    assert sorted(index.found("zeppelin")) == ["long.md", "short.md"]


def test_this_project_then_importance_break_a_tie(root, index):
    note(root, "wiki/a.md", "zeppelin")
    note(root, "wiki/b.md", "zeppelin", importance=0.9)
    note(root, "projects/api/c.md", "zeppelin")
    project = Project("api", "api", "/nowhere", ("api",))
    assert index.found("zeppelin", project=project) == ["projects/api/c.md", "wiki/b.md", "wiki/a.md"]


def test_this_project_is_found_among_many_equal_matches(root, index):
    for number in range(80):
        note(root, f"wiki/{number}.md", "zeppelin")
    note(root, "projects/api/c.md", "zeppelin too")
    assert index.found("zeppelin", project=Project("api", "api", "/nowhere", ("api",)))[0] == "projects/api/c.md"


def test_filters_also_hold_for_linked_notes(root, index):
    note(root, "a.md", "zeppelin [[b]] [[c]]", type="Decision", tags=["Ops/air"], project="api")
    note(root, "b.md", "zeppelin", tags=["ops-old"])
    note(root, "c.md", "other")
    for options in ({"type": "decision"}, {"tag": "#ops"}, {"projects": ["api"]}):
        assert index.found("zeppelin", **options) == ["a.md"]
    assert index.found("zeppelin", tag="\ud800") == []


def test_links_are_followed_as_far_as_asked(root, index):
    note(root, "a.md", "zeppelin [[b]]")
    note(root, "b.md", "[next](c.md)")
    note(root, "c.md", "[[d]]")
    note(root, "d.md", "end")
    reached = [[(hit.path, hit.hop) for hit in index.hits("zeppelin", hops=hops)] for hops in (0, 1, 2)]
    assert reached == [[("a.md", 0)], [("a.md", 0), ("b.md", 1)], [("a.md", 0), ("b.md", 1), ("c.md", 2)]]


def test_a_hub_does_not_flood_the_results(root, index):
    note(root, "hub.md", " ".join(f"[[leaf{n}]]" for n in range(60)), title="Zeppelin")
    for number in range(60):
        note(root, f"leaf{number}.md", "[[hub]]")
    for number in range(4):
        note(root, f"mention{number}.md", f"{FILLER} zeppelin")
    assert index.found("zeppelin", limit=5) == ["hub.md", *(f"mention{n}.md" for n in range(4))]


def test_a_linked_note_never_overtakes_the_best_match(root, index):
    note(root, "best.md", "harbour crane seal [[near]]")
    note(root, "near.md", "harbour crane and then a seal")
    note(root, "other.md", "harbour crane [[near]]")
    assert index.found("harbour crane seal")[0] == "best.md"


@pytest.mark.parametrize("successor", ["new.md", "/wiki/new.md", "[[new]]"])
def test_a_superseding_note_ranks_first_and_the_old_one_is_labelled(root, index, successor):
    note(root, "wiki/old.md", "We use Redis.", title="Use Redis", status="deprecated", superseded_by=successor)
    note(root, "wiki/new.md", "The queue lives in Postgres now.")
    assert [(hit.path, hit.labels) for hit in index.hits("use Redis", hops=0)] == [
        ("wiki/new.md", []),
        ("wiki/old.md", ["deprecated"]),
    ]


def test_a_chain_of_successors_ends_at_the_newest_and_a_loop_is_harmless(root, index):
    note(root, "a.md", "Redis", status="deprecated", superseded_by="b.md")
    note(root, "b.md", "Memcached", status="deprecated", superseded_by="c.md")
    note(root, "c.md", "Postgres")
    note(root, "x.md", "zeppelin", status="deprecated", superseded_by="y.md")
    note(root, "y.md", "blimp", status="deprecated", superseded_by="x.md")
    assert index.found("Redis")[0] == "c.md"
    assert sorted(index.found("zeppelin")) == ["x.md", "y.md"]


def test_an_archived_note_ranks_below_a_live_one(root, index):
    note(root, "archive/wiki/a.md", "zeppelin zeppelin")
    note(root, "wiki/b.md", "a zeppelin among other words")
    assert [(hit.path, hit.labels) for hit in index.hits("zeppelin")] == [
        ("wiki/b.md", []),
        ("archive/wiki/a.md", ["archived"]),
    ]


def test_old_text_quoted_in_a_dream_is_no_result(root, index):
    note(root, "dreams/May.md", "> zeppelin [[a]]", type="dream", dream_format=1)
    note(root, "wiki/a.md", "zeppelin")
    assert index.found("zeppelin") == ["wiki/a.md"]


def test_a_note_excluded_since_the_last_refresh_is_served_by_no_route(root, index):
    note(root, "Diary/day.md", "zeppelin [[a]]", title="Zeppelin")
    note(root, "wiki/a.md", "blimp [[day]]")
    index.refresh()
    configure(exclude=["Diary/"])
    vault, db = index.vault, index.db
    assert [hit.path for hit in ranking.search(vault, db, "zeppelin blimp")] == ["wiki/a.md"]
    assert [entry.path for entry in queries.entries(vault, db)] == ["wiki/a.md"]
    assert queries.folder_counts(vault, db) == {"wiki": 1}
    assert queries.entry(vault, db, "Diary/day.md") is None
    assert queries.named(vault, db, "day") == similar.duplicates(vault, db, "Zeppelin", "") == []
    assert queries.forward(vault, db, "wiki/a.md") == queries.backlinks(vault, db, "wiki/a.md") == []


def test_likely_duplicates_are_named(root, index):
    note(root, "wiki/a.md", title="Rounding of invoices", description="Banker's rounding since the audit")
    note(root, "wiki/b.md", "rounding invoice", title="Release steps")
    note(root, "wiki/c.md", title="請求書の端数処理")
    index.refresh()
    assert similar.duplicates(index.vault, index.db, "Invoice rounding", "How totals are rounded") == ["wiki/a.md"]
    assert similar.duplicates(index.vault, index.db, "請求書の端数", "") == ["wiki/c.md"]
    assert similar.duplicates(index.vault, index.db, "Invoice layout", "Where the logo goes") == []


def test_a_name_is_a_file_stem_before_a_title_before_an_alias(root, index):
    note(root, "a.md", title="B", aliases=["C", "D"])
    note(root, "b.md", title="C")
    index.refresh()
    named = {name: [entry.path for entry in queries.named(index.vault, index.db, name)] for name in "Bcｄ"}
    assert named == {"B": ["b.md"], "c": ["b.md"], "ｄ": ["a.md"]}


def test_entries_come_pinned_then_important_then_newest(root, index):
    note(root, "wiki/old.md", generated={"by": "human:owner", "at": "2020-01-01"})
    note(root, "wiki/new.md")
    note(root, "wiki-b/weighty.md", importance=0.9)
    note(root, "qa/pinned.md", pinned=True, importance=0.1)
    index.refresh()

    def listed(**options):
        return [entry.path for entry in queries.entries(index.vault, index.db, **options)]

    assert listed() == ["qa/pinned.md", "wiki-b/weighty.md", "wiki/new.md", "wiki/old.md"]
    assert listed(folder="wiki") == ["wiki/new.md", "wiki/old.md"]
