"""The matcher: which changes break a rule."""

import json
import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from senses.errors import SensesError
from senses.notes import line_patterns, source_code
from senses.recall.rules import LONGEST_TEXT, FileChange, breaches, rule_of
from senses.vault import git_changes
from support import git
from support.hooks import swallowed


def found(changes, **keys):
    return breaches([rule_of("wiki/Rule.md", {"type": "constraint", **keys})], [FileChange(*each) for each in changes])


def added(pattern, after, before="", path="a.py", **keys):
    return [each.line for each in found([(path, before, after)], when_added=[pattern], **keys) if not each.waiver]


def removed(pattern, before, after, path="a.py"):
    return [each.line for each in found([(path, before, after)], when_removed=[pattern]) if not each.waiver]


@pytest.mark.parametrize(
    ("pattern", "matching", "other"),
    [
        ("float", "x = float(y)", "floats = my_float + Float + float2"),
        ("print(", "print(x)", "pprint(x)"),
        (".only", "it.only(x)", "it.onlyOne(x)"),
        ("a.b", "a.b", "axb"),
        ("顧客", "s = 'お顧客様'", "s = '顧'"),
        ("ガード", "s = 'カ\u3099ート\u3099'", "s = 'カート'"),
        ("/カ\u3099ー/", "s = 'ガード'", "s = 'カード'"),
        ("カ", "s = 'カ'", "s = 'カ\u3099'"),
        ("API", "s = 'このAPIを'", "s = 'APIs'"),
        ("a, b", "f(a, b)", "f(a)"),
        ("/api/v1", "get('/api/v1')", "get('/api/v10')"),
        (r"/\bdatetime\.(utc)?now\(\)/", "datetime.utcnow()", "datetime.now(UTC)"),
        (r"/select \*/i", "q = 'SELECT * FROM t'", "q = 'select a'"),
        (r"/a\s+b/", "a  b", "a\nb"),
        ("/^import os$/", "\ufeffimport os\r\n", " import os"),
    ],
)
def test_text_matches_as_whole_words_and_an_expression_on_one_line(pattern, matching, other):
    assert added(pattern, matching) == [1]
    assert not added(pattern, other)


@pytest.mark.parametrize(
    ("path", "text", "lines"),
    [
        ("a.py", '"""bad"""\nx = 1  # bad\ndef f():\n    r"""Not\n    bad."""\n    bad()\n', [6]),
        ("a.py", 'x = "#"; bad()\nq = """\nbad\n"""\nrun(\n    """bad"""\n)\nbad // 2', [1, 3, 6, 8]),
        ("a.py", "d = {\n  'k':\n    'bad'\n}\nx = \\\n  'bad'\n", [3, 6]),
        (
            "a.ts",
            "// bad\n/* x\n bad */ ok\nu = 'http://x'; bad\n`\n// ${bad}`\nr = /[/*]/; bad\nthis.#p = bad",
            [4, 6, 7, 8],
        ),
        ("a.tsx", "<a>Don't see http://x {bad}</a>\n{/* bad */}", [1]),
        ("a.go", "s := `\\`\n// bad\nc := '\"' // bad\nbad()", [4]),
        ("a.rs", "fn f<'a>() // it's bad\n#[bad]", [2]),
        ("a.sh", "echo $# bad\n# bad\necho '# bad'\necho it\\'s # bad", [1, 3]),
        ("a.yml", "a: it's # bad, isn't it\nb: x#bad", [2]),
        ("a.sql", "-- bad\nselect '--', bad /* bad */", [2]),
        ("a.rb", '# bad\n"#{bad}"\n=begin\nbad\n=end', [2]),
        ("a.vue", "<!-- bad -->\n<p>It's {{ bad }}</p>\n<script>\n// bad\n</script>", [2]),
        ("a.css", "/* bad */\na { b: url(//bad) }", [2]),
        ("Dockerfile.dev", "# bad\nRUN bad", [2]),
        ("bin/run", "#!/usr/bin/env python\n'''bad'''\nbad()", [3]),
        ("a.unknown", "# bad", [1]),
        ("a.tsx", "<p>Any image/* file</p>\nbad(a/* bad */)\nf(a/* bad */)\ndefault:// bad", [2]),
        ("a.ts", "x = `a ${f(`/* `)} b`\nbad\nreturn /`/.test(x)\n/* bad */", [2]),
        ("a.tsx", "<p>/* </p>\nbad", [2]),
        ("a.rs", 'r#"\n" /*\n"#;\nbad();\n"a\n// bad"', [4, 6]),
        ("a.cs", 'p = @"C:\\"; // bad\nq = @"\n/*"; bad', [3]),
        ("a.cpp", 'R"x(\n/* )" )x"; bad\nn = 1\'000; // bad\n#include <bad>', [2, 4]),
        ("A.java", '/** bad\n * bad */\nvar s = """\n// bad""";', [4]),
        ("a.kt", "// bad\nval c = '\"' // bad\nbad()", [3]),
        ("a.php", "# bad\n#[bad]\n$a = '//'; bad(); // bad", [2, 3]),
        ("a.rb", "x = /#/; bad\ny = a / b # bad", [1]),
        ("a.ex", '@doc """\nbad\n"""\nx = """\nbad\n"""', [5]),
        ("a.jl", "#=\nbad\n=#\nx' * bad # it's", [4]),
        ("a.pm", "=head1 bad\n\nbad\n=cut\n$#bad;", [5]),
        ("a.cmake", "#[=[\nbad\n]=]\nbad()", [4]),
        ("a.lua", "--[[\nbad ]]\nx = '--'; bad -- bad", [3]),
        ("a.hs", "{- bad -}\nf' = bad -- bad", [2]),
        ("a.tf", '# bad\n// bad\nx = "a/*"\nbad = 1', [4]),
        ("a.toml", "# bad\nx = '#bad'", [2]),
        ("a.ini", "; bad\nx = a;bad", [2]),
        ("a.ps1", "<#\nbad\n#>\nbad # x", [4]),
        ("a.html", "{# bad #}\n<!--\nbad -->\n<a href='#x' bad>", [4]),
        ("a.svelte", "{#if bad}", [1]),
        ("tsconfig.json", '// bad\n{"@/*": "bad"}', [2]),
        (".env.local", "# bad\nbad=1", [2]),
        ("設定.PY", '"""badは禁止。"""\n# badは禁止\ns = "＃badを使う"', [3]),
    ],
)
def test_comments_and_docstrings_do_not_count_whatever_the_line_ends(path, text, lines):
    for saved in (text, "\ufeff" + text.replace("\n", "\r\n"), text.replace("\n", "\r")):
        assert added("bad", saved, path=path) == lines


def uncommitted(project):
    return git_changes.read(str(project), git_changes.changed(str(project), "HEAD", git_changes.WORKING_TREE))[0]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp932", "euc-jp"])
def test_a_source_file_is_matched_as_it_was_saved(project, encoding):
    # In Shift-JIS, the second byte of 表 and of 能 is a backslash.
    old = '# 顧客の一覧を表示する。個人番号は出力しないこと。\nprint("一覧表")  # 個人番号\ncheck("可能")\n'
    (project / "app.py").write_bytes(old.encode(encoding))
    git(project, "commit", "-qam", "Old")
    keys = {"when_added": ["個人番号", "print"], "when_removed": ["可能"]}
    (project / "app.py").write_bytes(old.replace("\n", "\r\n").encode("utf-16"))
    assert not found(uncommitted(project), **keys)
    (project / "app.py").write_bytes(old.replace("可能", "お個人番号を").encode(encoding))
    result = found(uncommitted(project), **keys)
    assert {(each.line, each.pattern) for each in result} == {(3, "個人番号"), (3, "可能")}


@pytest.mark.parametrize(
    ("pattern", "path", "text", "counts"),
    [
        ("# type: ignore", "a.py", "x = 1  # type: ignore[misc]", True),
        (r"/#\s*noqa/", "a.py", "x = 1  #noqa", True),
        ("// eslint-disable", "a.js", "// eslint-disable-next-line", True),
        ("/* istanbul ignore next */", "a.js", "/* istanbul ignore next */", True),
        (r"/\/\/\s*@ts-ignore/", "a.ts", "// @ts-ignore", True),
        ("http://", "a.js", "// see http://x", False),
        ("--force", "a.py", "# never --force", False),
        ("/^[^#]*eval/", "a.py", '"""eval"""', False),
    ],
)
def test_a_pattern_with_a_comment_mark_reads_comments(pattern, path, text, counts):
    assert bool(added(pattern, text, path=path)) == counts


def test_only_a_rise_counts_and_the_new_line_is_the_one_named():
    assert not added("bad", "bad(x, y)\n", "bad(x)\n")
    assert added("bad", "z = bad(9)\nbad(x, y)\n", "bad(x)\n") == [1]
    assert added("bad", "bad()\na\nb\nbad()\nc\n", "a\nb\nbad()\nc\n") == [1]
    assert added("bad", "a\nbad()\nb\nc\nbad()\n", "a\nbad()\nb\nc\n") == [5]
    assert added("bad", "bad()\n", "# bad()\n") == [1]
    assert not added("bad", "f(\n  bad(1),\n  bad(2),\n)\n", "f(bad(1), bad(2))\n")
    assert added("bad", "f(bad(1))\nother = bad(3)\n", "f(bad(1), bad(2))\n") == [2]


def test_a_line_is_removed_when_its_text_is_gone_but_for_white_space():
    before = "x = 1\ndef charge(a, b='c'):\n    pass\n"
    assert removed("def charge", before, "") == [2]
    assert removed("def charge", before, "def charge(a):\n") == [1]
    assert removed("def charge", before, "# def charge(a, b='c'):\n") == [2]
    assert not removed("def charge", before, "class A:\n    def charge(a,b = 'c'):  # Why.\n")
    assert not removed("def charge", before, 'def charge(\n    a,\n    b="c",\n):\n')


def test_a_wrapped_signature_that_changes_counts_but_a_callbacks_body_does_not():
    assert removed("def charge", "def charge(\n  a,\n  b,\n):\n", "def charge(\n  a,\n):\n") == [1]
    assert not removed("app.get", "app.get('/', () => {\n  a\n})\n", "app.get('/', () => {\n  b\n})\n", "a.js")


def test_a_line_may_move_between_covered_files_but_not_across_their_border():
    keys = {"when_added": ["bad"], "when_removed": ["bad"], "covers": ["in/**"]}
    assert not found([("in/a.py", "bad()\n", ""), ("in/b.py", "", "  bad()\n")], **keys)
    assert [each.removed for each in found([("out/a.py", "bad()\n", ""), ("in/b.py", "", "bad()\n")], **keys)] == [
        False
    ]
    assert [each.removed for each in found([("in/a.py", "bad()\n", ""), ("out/b.py", "", "bad()\n")], **keys)] == [True]


@pytest.mark.parametrize(
    ("covers", "paths"),
    [
        ([], "a.py src/B.py tests/t.py requirements.txt"),
        (["!tests/**"], "a.py src/B.py requirements.txt"),
        (["*"], "a.py src/B.py tests/t.py requirements.txt docs/a.md LICENSE"),
        (["SRC/*", "docs/"], "src/B.py docs/a.md"),
        (["*.{py,md}", "!t.py"], "a.py src/B.py docs/a.md"),
        (["knowledge/**"], "knowledge/Rule.md"),
    ],
)
def test_covers_says_where_patterns_apply_and_without_it_they_skip_prose(covers, paths):
    every = "a.py src/B.py tests/t.py requirements.txt docs/a.md LICENSE knowledge/Rule.md"
    assert [path for path in every.split() if added("bad", "bad", path=path, covers=covers)] == paths.split()


@pytest.mark.parametrize(
    ("path", "text", "reason"),
    [
        ("a.py", "bad()  # senses-allow: a test\n", "a test"),
        ("a.py", "  # senses-allow: 理由\n  bad()\n", "理由"),
        ("a.tsx", "{/* senses-allow: a test */}\n<bad/>", "a test"),
        ("a.unknown", "; senses-allow: a test\nbad", "a test"),
        ("a.py", "bad()  # senses-allow:\n", ""),
        ("a.cpp", "int f() const { // senses-allow: no\n  return bad();\n}\n", ""),
        ("a.scala", "// senses-allow: no\nprivate def f(): Int = {\n  bad()\n}\n", ""),
        ("a.js", "  case a + b: { // senses-allow: no\n    bad()\n  }\n", ""),
        ("a.py", "bad('senses-allow: no')\n", ""),
        ("a.py", "ok()  # senses-allow: no\nbad()\n", ""),
        ("a.py", "# senses-allow: no\n\nbad()\n", ""),
    ],
)
def test_a_waiver_is_a_comment_with_a_reason_on_the_line_or_alone_above(path, text, reason):
    assert [each.waiver for each in found([(path, "", text)], when_added=["bad"])] == [reason]


def test_a_removal_is_waived_where_the_line_was():
    before = "a\nkeep(1)\nb\n"
    assert not removed("keep", before, "a\n# senses-allow: agreed\nb\n")
    assert not removed("keep", before, "a\nkeep(2)  # senses-allow: agreed\nb\n")
    assert removed("keep", before, "a\nb\nc  # senses-allow: something else\n") == [2]


def test_only_the_code_cells_of_a_notebook_count():
    cells = [
        {"cell_type": "markdown", "source": ["bad\n"]},
        {"cell_type": "code", "outputs": [{"text": ["bad " * LONGEST_TEXT]}], "source": ["# bad\n", 'bad("x")']},
    ]
    text = json.dumps({"cells": cells}, indent=1)
    [line] = added("bad", text, path="a.ipynb")
    assert "bad(" in text.splitlines()[line - 1]


@pytest.mark.parametrize("in_a_thread", [False, True])
def test_a_runaway_pattern_is_named_for_the_doctor_and_stops_no_other(root, in_a_thread):
    rules = [rule_of("Slow.md", {"when_added": ["/(a+)+$/", "bad"]}), rule_of("Fine.md", {"when_added": "bad"})]
    changes = [FileChange(f"{number}.py", "", "a" * 60 + "!\nbad\n") for number in range(20)]
    with ThreadPoolExecutor() as pool:
        result = pool.submit(breaches, rules, changes).result() if in_a_thread else breaches(rules, changes)
    assert [each.note for each in result] == ["Fine.md", "Slow.md"] * 20
    assert swallowed() and all("Slow.md" in message for message in swallowed())


def test_reading_a_pattern_never_runs_it():
    assert rule_of("Slow.md", {"when_added": ["/(?:){1000000000}x/", "/" + "(|)" * 99 + "(?!)/", "/^$/"]}).when_added[2]


def test_a_huge_file_is_passed_over_and_named(root):
    assert not added("bad", "bad\n" * LONGEST_TEXT)
    [message] = swallowed()
    assert "a.py" in message and "wiki/Rule.md" in message


LINES = st.lists(
    st.sampled_from(["bad(1)", "bad(2)", "  bad( 1 )", "ok()", "# bad", "x = bad", "", "badly"]), max_size=12
)


@given(LINES, LINES)
def test_as_many_lines_are_named_as_the_count_rose(before, after):
    def count(lines):
        return len([line for line in lines if "bad(" in line or line == "x = bad"])

    assert len(added("bad", "\n".join(after), "\n".join(before))) == max(count(after) - count(before), 0)


@given(LINES, LINES)
def test_as_many_removals_are_named_as_texts_are_gone(before, after):
    def texts(lines):
        return Counter(line.replace(" ", "") for line in lines if "bad(" in line or line == "x = bad")

    assert len(removed("bad", "\n".join(before), "\n".join(after))) == (texts(before) - texts(after)).total()


@given(st.text("ab_1.(*\\ 顧é", min_size=1, max_size=3).filter(lambda text: text == text.strip()), st.data())
def test_plain_text_matches_wherever_no_ascii_word_runs_on(text, data):
    def joins(left, right):
        return len(left + right) == 2 and all(each in "ab_1" for each in left + right)

    before, after = (data.draw(st.sampled_from(["", "b", "_", "1", "-", "の", "é"])) for _ in range(2))
    line = before + text + after
    starts = [at for at in range(len(line)) if line.startswith(text, at)]
    is_whole = any(
        not joins(line[:at][-1:], text[0]) and not joins(text[-1], line[at + len(text) :][:1]) for at in starts
    )
    assert bool(added(text, line, path="a.unknown")) == is_whole


@given(st.text("ab\"'#\\\n (", max_size=8), st.text("ab\"'#\\ (", max_size=8))
def test_no_python_string_or_comment_hides_or_fakes_code(string, comment):
    text = f"def f():\n    {string + ' bad'!r}\n    x = {string!r}  # {comment} bad\n    g({string!r}, bad)\n"
    assert added("bad", text) == [4]


@given(LINES, st.randoms(use_true_random=False))
def test_lines_that_are_only_shuffled_between_files_break_nothing(lines, random):
    shuffled = random.sample(lines, len(lines))
    old, new = random.randint(0, len(lines)), random.randint(0, len(lines))
    changes = [
        ("a.py", "\n".join(lines[:old]), "\n".join(shuffled[:new])),
        ("b.py", "\n".join(lines[old:]), "\r\n".join(shuffled[new:])),
    ]
    assert not found(changes, when_added=["bad"], when_removed=["bad"])


@given(st.text("ab\"'`#/*\\\n-<!>( ", max_size=40), st.sampled_from(["py", "ts", "go", "sql", "sh", "vue", "rs", "rb"]))
def test_any_text_is_divided_between_code_and_comments_line_by_line(text, extension):
    source = source_code.split(text, source_code.syntax_of(f"a.{extension}", text))
    for whole, code, comment in zip(*source, strict=True):
        assert sorted((code + comment).replace(" ", "")) == sorted(whole.replace(" ", ""))


@given(
    st.lists(st.sampled_from([*"abA|()?*.", "(?:", "(?!", "[ab]", "{2}"]), max_size=8),
    st.text("abAB", max_size=6),
    st.sampled_from(["", "i"]),
)
def test_a_pattern_is_refused_or_every_match_holds_one_of_its_needles(parts, line, flag):
    try:
        pattern = line_patterns.parse(f"/{''.join(parts)}/{flag}")
    except SensesError as error:
        assert str(error).startswith(("is not a regular expression", "matches every line"))
    else:
        assert not re.search(pattern.regex, line) or any(needle in line.casefold() for needle in pattern.needles)


@pytest.mark.parametrize(
    ("pattern", "one", "other", "path"),
    [
        ("assert", "assert a and b\n", "assert (\n    a\n    and b\n)\n", "a.py"),
        ("raise", 'raise E(f"no {a} here")\n', 'raise E(\n    "no "\n    f"{a} here",\n)\n', "a.py"),
        ("/[\"']Client/", 'all = [\n  "Client",\n  "Server",\n]\n', "all = ['Client', 'Server']\n", "a.py"),
        ("EXTERN", "EXTERN int\nrun(int a);\n", "EXTERN int run(int a);\n", "a.h"),
        ("OPT", "#define OPT(a) a \\\n  = 1\n", "#define OPT(a) \\\n  a = 1\n", "a.h"),
    ],
)
def test_a_formatter_removes_nothing(pattern, one, other, path):
    assert removed(pattern, one, other, path) == removed(pattern, other, one, path) == []


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("assert a and b\n", "assert (\n    a\n    or b\n)\n"),
        ("assert a\n", "assert a or b\n"),
        ("assert a\nrun()\n", "# assert a\nrun()\n"),
        ("assert a\nrun()\n", "x = 'assert a'\nrun()\n"),
        ("assert (a or b) and c\n", "assert a or b and c\n"),
        ("assert a\n" * 9, "assert a\n" * 8),
    ],
)
def test_a_change_is_not_taken_for_a_formatters(before, after):
    assert len(removed("assert", before, after)) == 1
