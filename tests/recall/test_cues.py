"""Which notes a file or an error calls up, judged in this process."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from senses.index import refresh
from senses.notes import error_quotes
from senses.notes.names import fold
from senses.ops.memory import open_memory
from senses.recall import cues
from senses.vault import drift
from support import git, note, write
from support.rules import rule


@pytest.fixture
def called(root, project):
    def call(method, cue):
        with open_memory(folder=str(project)) as memory:
            refresh.refresh(memory.vault, memory.db)
            matches = getattr(cues.Recall(memory.vault, memory.db, memory.project), method)(cue)
            return [match.path.removeprefix("wiki/").removesuffix(".md") for match in cues.in_order(matches)]

    return call


@pytest.mark.parametrize(
    ("glob", "file", "expected"),
    [
        ("billing/totals.py", "billing/totals.py", True),
        ("./Billing/Totals.py", "billing/totals.py", True),
        ("totals.py", "billing/totals.py", True),
        ("/totals.py", "billing/totals.py", False),
        ("billing", "billing/export/csv.py", True),
        ("billing/", "billing_old/csv.py", False),
        ("billing/*", "billing/export/csv.py", True),
        ("*.sql", "db/a.b.sql", True),
        ("*.d", "conf.d/a.ini", True),
        ("billing/**/csv.py", "web/csv.py", False),
        ("*/csv.py", "billing/export/csv.py", True),
        ("libs/*/ports/*", "libs/core/src/ports/a/b.ts", True),
        ("libs/*/ports/*", "libs/ports/b.ts", False),
        (["billing/**", "!*/pdf.py"], "billing/export/pdf.py", False),
        ("billing/*.py", "billing/export/csv.py", False),
        ("**/export/**", "billing/export/csv.py", True),
        ("billing/**/*.{py,sql}", "billing/a/b.sql", True),
        ("web/[id]/page.tsx", "web/[id]/page.tsx", True),
        ("請求/**", "請求/合計.py", True),
        (["billing/**", "!*_test.py"], "billing/a_test.py", False),
        ("app.py, billing/**", "billing/a.py", True),
        ("**", "app.py", False),
        ("*a" * 12 + "?b", "a" * 60 + "b.py", False),
        (["a/{" + "b," * 200 + "c}", "\\", "[z-a]", "app.py"], "app.py", True),
    ],
)
def test_covers_are_patterns_from_the_top_of_the_project(root, called, glob, file, expected):
    rule(root, "A", covers=glob)
    assert called("for_name", file) == (["A"] if expected else [])


STEPS = st.sampled_from(["a", "b", "ab", "*", "**", "a*", "*.py", "?", "[ab]", "a.py", "{a,b}"])
NAMES = st.sampled_from(["a", "b", "ab", "a.py"])


@given(st.lists(STEPS, min_size=1, max_size=3), st.booleans(), st.lists(NAMES, min_size=1, max_size=3))
def test_the_index_finds_what_the_pattern_itself_matches(root, called, steps, anchored, folders):
    glob = ("/" if anchored else "") + "/".join(steps)
    file = "/".join([*folders, "z.py"])
    rule(root, "A", covers=[glob])
    expected = drift.matching([drift.spelled_out(glob)], {file: fold(file)}) and not drift.is_everything(glob)
    assert called("for_name", file) == (["A"] if expected else [])


def test_the_most_specific_comes_first(root, called):
    rule(root, "Record", type="artifact", covers=["billing/export/csv.py"])
    rule(root, "Top", covers=["billing/**"])
    rule(root, "Folder", covers=["billing/export/**"])
    rule(root, "Mention", "See `billing/export/csv.py`.", type="how-to")
    rule(root, "Decision", type="decision", covers=["billing/export/csv.py"])
    rule(root, "File", covers=["billing/export/csv.py"])
    assert called("for_name", "billing/export/csv.py") == ["File", "Decision", "Mention", "Folder", "Top", "Record"]


def test_only_a_short_note_is_called_up_by_a_path_that_it_names(root, called):
    rule(root, "Short", "Totals live in billing/totals.py.")
    rule(root, "Long", "Totals live in billing/totals.py. " + "More words. " * 400)
    rule(root, "Elsewhere", "See old/billing/totals.py.")
    rule(root, "Map", "- `billing/totals.py`: sums", type="map")
    assert called("for_name", "billing/totals.py") == ["Short"]


def test_a_pattern_that_covers_most_of_the_repository_is_no_route(root, project, called):
    for number in range(30):
        write(project, f"src/m{number}.py", "")
    git(project, "add", "-A")
    rule(root, "Python", covers=["**/*.py"])
    rule(root, "Source", covers=["src/**", "src/m1.py"])
    rule(root, "Billing", covers=["billing/**"])
    assert called("for_name", "src/m2.py") == []
    assert called("for_name", "src/m1.py") == ["Source"]
    assert called("for_name", "billing/totals.py") == ["Billing"]


def test_what_is_not_this_projects_current_knowledge_is_never_called_up(root, called):
    rule(root, "Theirs", covers=["app.py"], project="example.com/other/shop")
    rule(root, "Old", covers=["app.py"], status="deprecated")
    for path in ("raw/a.md", "Clippings/a.md", "archive/wiki/a.md", "questions/a.md"):
        note(root, path, "About `app.py`.", covers=["app.py"])
    rule(root, "General", covers=["app.py"], project="")
    assert called("for_name", "app.py") == ["General"]


@pytest.mark.parametrize(
    ("body", "output"),
    [
        ("It gives `403 model_not_allowed`.", "Error code: 403 - {'error': {'code': 'model_not_allowed'}}"),
        ("Retrying raises StaleDataError here.", "sqlalchemy.orm.exc.StaleDataError: UPDATE statement"),
        ("tsc then reports TS2589.", "src/a.ts(3,1): error TS2589: Type instantiation"),
        ("The proxy drops it with ECONNRESET.", "Error: read ECONNRESET"),
        ("You see `database is locked`.", "sqlite3.OperationalError: Database is\nlocked"),
        ("`Error: cannot acquire the state lock <id>` means CI has it.", "cannot acquire the state lock 91f2"),
        (
            "```\nFATAL: remaining connection slots are reserved\n```",
            "psql: FATAL:  remaining connection slots are reserved",
        ),
        ("「在庫の引当に失敗しました」と出る。", "エラー:商品Aの在庫の引当に失敗しましたので中止"),
        ("「接続できません、再試行」と出る。", "DBに接続できません。再試行してください"),
    ],
)
def test_a_failure_calls_up_the_note_that_quotes_it(root, called, body, output):
    rule(root, "A", body)
    assert called("for_error", output) == ["A"]


@pytest.mark.parametrize(
    ("body", "output"),
    [
        ("Run `pytest` on `billing/totals.py`, see `round_total`.", 'pytest: File "billing/totals.py", in round_total'),
        ("It raises ValueError or `KeyError`.", "ValueError: bad\nKeyError: x"),
        ("`No such file or directory` is fine.", "cat: x: No such file or directory"),
        ("Use `npm run build`, and RFC3339 dates.", "npm run build failed: not an RFC3339 date"),
        ("You see `database is locked`.", "the database is unlocked"),
        ("```python\nraise Error('not found here')\n```", "raise Error('not found here')"),
    ],
)
def test_everyday_words_of_a_failure_call_up_nothing(root, called, body, output):
    rule(root, "A", body)
    assert called("for_error", output) == []


PIECES = st.sampled_from([*'`"“”「」<>/\n a\0\ud800', "```", "...", "error", "Error: ", "TS2589", "失敗", "接続先が"])


@given(st.lists(PIECES, max_size=12).map("".join))
def test_a_quote_is_looked_up_by_a_key_that_its_own_text_has(text):
    for quote, written in error_quotes.quotes(text).items():
        assert error_quotes.key_of(quote) in error_quotes.keys_in(error_quotes.normalised(written))
