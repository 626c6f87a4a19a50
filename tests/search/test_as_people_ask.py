"""Identifiers, dates in any spelling, words such as "yesterday", and `since`."""

import json
import os
import time
from datetime import date, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from senses.errors import SensesError
from senses.hooks.main import respond
from senses.index import literals, tokens
from senses.notes import written_dates
from senses.notes.times import DAY, timestamp
from senses.ops.searching import search
from senses.recall import periods, question
from senses.vault import events
from support import note, senses_json

WEDNESDAY = date(2026, 4, 15)
SPELLINGS = [
    *("2026-04-03", "2026/4/3", "2026.04.03", "20260403", "April 3 2026", "Apr. 3rd, 2026", "3 April 2026"),
    *("3rd of april 2026", "2026年4月3日", "２０２６年４月３日", "令和8年4月3日", "2026-04-03T10:00:00Z"),
]


def aged(root, path, days, body="", **meta):
    note(root, path, body, **meta)
    moment = time.time() - days * DAY
    os.utime(root / path, (moment, moment))


def day(days_ago):
    return (date.today() - timedelta(days_ago)).isoformat()


@pytest.mark.parametrize(
    ("query", "language"),
    [
        ("C# style", "C#"),
        ("c++ style", "C++"),
        ("C style", "C"),
        ("Ｃ＃のstyle", "C#"),
        ("csharp", "C#"),
        (".net", ".NET"),
    ],
)
def test_punctuation_tells_languages_apart(root, index, query, language):
    languages = ["C", "C++", "C#", "net", ".NET"]
    for number, each in enumerate(languages):
        note(root, f"wiki/{number}.md", f"How we write {each}.", title=f"{each} style")
    assert index.found(query)[0] == f"wiki/{languages.index(language)}.md"


@pytest.mark.parametrize("text", ["count++", "example.net", "System.Net", "[[Plan C#Costs]]", "issue#12", "C/C"])
def test_other_punctuation_only_parts_words(text):
    assert tokens.sequence(text) == tokens.sequence("".join(each if each.isalnum() else " " for each in text))


@pytest.mark.parametrize("query", ["2.1.10", "v2.1.10", "V2.1.10の変更", "what is in 2.1.10?"])
def test_a_version_is_found_whole(root, index, query):
    for number, version in enumerate(["2.10.1", "v2.1.1", "10.1.2", "v2.1.10", "2.1.100"]):
        note(root, f"wiki/n{number}.md", f"Released {version}.")
    assert index.found(query)[0] == "wiki/n3.md"


@pytest.mark.parametrize("written", SPELLINGS)
def test_every_spelling_of_a_date_finds_every_other(root, index, written):
    note(root, "wiki/right.md", f"The outage began on {written} and lasted an hour, or perhaps a little more.")
    for number, other in enumerate(["2026-03-04", "April 30 2026, 3 times", "2025年4月3日"]):
        note(root, f"wiki/n{number}.md", f"The outage of {other}.")
    for asked in SPELLINGS[:-1]:
        assert index.found(asked) == ["wiki/right.md"]
        assert index.found(f"outage {asked}")[0] == "wiki/right.md"


@pytest.mark.parametrize(
    ("path", "meta"),
    [
        ("daily/2026-04-03.md", {}),
        ("daily/2026/04/03.md", {}),
        ("日記/2026年4月3日.md", {}),
        ("wiki/meeting.md", {"Date": "3 Apr 2026"}),
        ("wiki/idea.md", {"created": "2026-04-03 09:30"}),
    ],
)
def test_the_note_of_a_day_comes_before_those_that_mention_it(root, index, path, meta):
    note(root, path, "Planted beans.", **meta)
    note(root, "daily/2026-03-04.md", "3 things for April 2026.")
    note(root, "wiki/plan.md", "Beans are due on April 3, 2026.")
    assert index.found("April 3 2026") == [path, "wiki/plan.md"]


@pytest.mark.parametrize(
    ("words", "first", "last"),
    [
        ("today", "04-15", "04-15"),
        ("yesterday's", "04-14", "04-14"),
        ("一昨日", "04-13", "04-13"),
        ("last week", "04-06", "04-12"),
        ("今週", "04-13", "04-19"),
        ("先月", "03-01", "03-31"),
        ("three days ago", "04-12", "04-12"),
        ("2週間前", "03-30", "04-05"),
        ("the last 7 days", "04-08", "04-15"),
        ("last Wednesday", "04-08", "04-08"),
        ("先週の月曜日", "04-06", "04-06"),
        ("on Monday", "04-13", "04-13"),
        ("月曜日に", "04-13", "04-13"),
        ("since Monday", "04-13", "04-15"),
        ("4月3日以降", "04-03", "04-15"),
        ("February 2026", "02-01", "02-28"),
    ],
)
def test_the_days_that_words_mean(words, first, last):
    assert question.read(words, WEDNESDAY).period.days == (f"2026-{first}", f"2026-{last}")


@pytest.mark.parametrize(
    "words",
    ["the last weekday", "todays_total", "Friday", "金曜日", "2026-02-30", "1/2/2026", "日本日記", "it may fail"],
)
def test_words_that_mean_no_days(words):
    assert question.read(words, WEDNESDAY).period is None


@pytest.mark.parametrize("query", ["what did we do today", "today", "今日は何をした？", "今日の作業内容を教えて"])
def test_asking_only_when_lists_that_day(root, memory, query):
    note(root, "wiki/edited.md", "Beans.")
    note(root, "artifacts/new.md", "Moved the queue.", type="artifact", generated={"at": timestamp(time.time())})
    # These three files are new too, as after a clone.
    note(root, "artifacts/old.md", "What we did today.", generated={"at": timestamp(time.time() - 9 * DAY)})
    note(root, f"daily/{day(9)}.md", "今日の作業。")
    note(root, "wiki/synced.md", "Peas.", updated=day(9))
    found = search(memory, query)
    assert [hit.path for hit in found.results] == ["artifacts/new.md", "wiki/edited.md"]
    assert not found.weak


def test_an_empty_day_is_no_blind_spot(root, memory):
    aged(root, "wiki/a.md", 9, "What we did yesterday.")
    assert search(memory, "what did we do yesterday").results == []
    assert not list(events.since(memory.vault, 0, "miss"))


def test_a_period_favours_its_notes_on_the_subject(root, index):
    for number in range(70):
        aged(root, f"wiki/n{number}.md", 40, "Redis was restarted.")
    aged(root, "wiki/recent.md", 3, "Redis was restarted by hand.")
    assert index.found("redis 3 days ago")[0] == index.found("3日前のRedis")[0] == "wiki/recent.md"


def test_a_relative_word_does_not_hijack_a_question(root, index):
    aged(root, "wiki/rounding.md", 400, "Invoices are rounded half to even.")
    aged(root, "wiki/song.md", 400, "A ballad.", title="Yesterday")
    note(root, f"daily/{day(0)}.md", "Today I sent the invoices.")
    assert index.found("how do we round invoices today?")[0] == "wiki/rounding.md"
    aged(root, "wiki/freeze.md", 400, "Never deploy on a Friday.")
    aged(root, "wiki/deploys.md", 400, "Deploy with make.", title="Deploy")
    assert index.found("can we deploy on Friday?")[0] == index.found("friday")[0] == "wiki/freeze.md"
    assert index.found("yesterday") == ["wiki/song.md"]


@pytest.mark.parametrize("words", ["today", "yesterday", "last week", "今日", "先週", "一昨日", "先月", "昨夜"])
def test_a_relative_word_does_not_make_the_hook_speak(root, index, words):
    note(root, f"daily/{day(0)}.md", f"{words}: beans.")
    note(root, "wiki/a.md", f"{words}: peas.", title=words)
    assert index.pointed(f"{words}?") == index.pointed(f"fix the test from {words}") == []


@pytest.mark.parametrize("since", ["7d", "1 week", "5 days ago", "5日前", day(5), f"{day(5)}T09:00:00Z"])
def test_since_keeps_to_notes_from_then_on(root, since):
    aged(root, "wiki/old.md", 30, "Zeppelin. [[new]]")
    aged(root, "wiki/new.md", 2, "Zeppelin. [[old]]")
    note(root, f"daily/{day(30)}.md", "Zeppelin.")
    assert [hit["path"] for hit in senses_json("search", "zeppelin", "--since", since)["results"]] == ["wiki/new.md"]


@pytest.mark.parametrize("since", ["soon", "2026-02-30", "1/2/2026", "yesterday or so"])
def test_a_since_that_is_no_day_is_refused(memory, since):
    with pytest.raises(SensesError, match="such as 2026-04-03"):
        search(memory, "zeppelin", since=since)


PIECES = [*"0129-/. 年月日前週İ㍻", "999", "2026", "1000", "feb", " years ago", "last ", "since ", "令和", "元", "以降"]


@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_any_query_is_read_and_its_terms_are_those_of_the_index(text):
    asked = question.read(text, WEDNESDAY)
    assert set(asked.literals) <= set(literals.index_terms(text))
    assert asked.period is None or asked.period.first <= asked.period.last
    for mention in periods.mentions(written_dates.normalised(text), WEDNESDAY):
        assert mention.start < mention.end


def test_the_recall_prefix_lists_the_records_of_today(root, memory):
    note(root, "artifacts/queue.md", "Moved the queue.", type="artifact")
    aged(root, "wiki/old.md", 9, "What we did today.")
    memory.refresh()
    sent = {"session_id": "s", "cwd": str(root), "prompt": "recall: what did we do today"}
    said = respond("prompt", json.dumps(sent).encode())["hookSpecificOutput"]["additionalContext"]
    assert "artifacts/queue.md" in said
    assert "wiki/old.md" not in said


@pytest.mark.parametrize("since", ["Monday", "月曜", "this week", "今週", "April 13", "2026年4月13日", "2d"])
def test_the_first_day_of_since(since):
    assert periods.since(since, WEDNESDAY) == date(2026, 4, 13)


@pytest.fixture
def clipped(root):
    aged(root, "Clippings/今日の窯.md", 0, "電気窯の温度。", created=day(0))
    aged(root, "raw/日付のない釉薬.md", 0, "釉薬の配合。")
    aged(root, "Clippings/複製した窯.md", 0, "ガス窯の温度。記事をクリップした。", created=day(90))
    aged(root, "Clippings/古い窯.md", 90, "今週クリップした記事を追加した。窯。")
    aged(root, "wiki/新しい頁.md", 0, "窯のまとめ。")
    aged(root, "wiki/直した頁.md", 0, "土のまとめ。", created=day(90), updated=day(0))


SOURCES = {"今日の窯", "日付のない釉薬"}


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        *[(each, SOURCES) for each in ("今週クリップした記事", "今日保存した記事は？", "最近取り込んだ資料を教えて")],
        *[(each, SOURCES) for each in ("今月読んだ記事の一覧", "What did I clip this week?", "articles saved today")],
        *[
            (each, {*SOURCES, "新しい頁"})
            for each in ("今週何を追加した？", "今週増えたページ", "what's new this week")
        ],
        *[(each, SOURCES) for each in ("今週ブックマークしたやつ全部", "今週クリップしたウェブ記事")],
        ("今週の新着", {*SOURCES, "新しい頁"}),
        ("今週更新したページは？", {*SOURCES, "新しい頁", "直した頁", "複製した窯"}),
        ("今週クリップした窯の記事", {"今日の窯"}),
        ("昨日クリップした記事", set()),
    ],
)
def test_what_was_clipped_or_added_is_of_those_days(clipped, memory, query, expected):
    assert {hit.title for hit in search(memory, query).results} == expected


@pytest.mark.parametrize("query", ["今週のクリップボードの不具合", "今日の追加料金", "today's source code freeze"])
def test_a_subject_that_holds_such_a_word_is_still_a_subject(query):
    asked = question.read(query)
    assert not (asked.asks_only_when or asked.asks_for_sources or asked.asks_for_additions)


@pytest.mark.parametrize(
    ("body", "other", "same", "language"),
    [
        ("The kiln is hot.", "窯の温度は？", "glaze colour", "English"),
        ("窯は熱い。", "kiln heat", "釉薬の色", "Japanese"),
    ],
)
def test_a_poor_result_says_when_the_language_is_the_likely_cause(root, memory, body, other, same, language):
    note(root, "wiki/a.md", body)
    (hint,) = search(memory, other).notices
    assert f"in {language}" in hint and "senses index --semantic" in hint
    assert search(memory, same).notices == search(memory, other, also=same).notices == []
