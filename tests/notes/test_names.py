import pytest
from hypothesis import given
from hypothesis import strategies as st

from senses.notes.names import conflict_marker_line, file_stem, fold, icloud_stub_of, is_conflict_copy


def test_case_width_and_normal_form_fold_away():
    assert fold("ＡＰＩ ｶﾞ Straße") == fold("api カ\u3099 STRASSE")


@pytest.mark.parametrize(
    ("title", "stem"),
    [
        ("設計", "設計"),
        ("תכנון", "תכנון"),
        ("Fix: a/b [draft]?", "Fix a b draft"),
        ("../.env", "env"),
        ("Index", "Index note"),
        ("log.", "log note"),
        ("???", "Untitled"),
        ("あ" * 200, "あ" * 60),
        ("Sync (conflicted copy) rules", "Sync conflicted copy rules"),
    ],
)
def test_a_title_becomes_a_file_name(title, stem):
    assert file_stem(title) == stem


@given(st.text(max_size=300))
def test_any_title_gives_a_name_that_can_be_stored_and_linked(title):
    stem = file_stem(title)
    assert stem and stem == stem.strip(". ") and not set(stem) & set('#^[]|*"\\/<>:?\n\0')
    assert len(f"{stem} 123.md".encode()) <= 255


@pytest.mark.parametrize(
    ("path", "is_copy"),
    [
        ("a/N (Conflicted copy laptop 202601011200).md", True),
        ("N.sync-conflict-20260101-120000-ABCDEFG.md", True),
        ("N (laptop's conflicted copy 2026-01-01).md", True),
        ("N (PC の競合コピー 2026-01-01).md", True),
        ("N 2.md", False),
        ("What a conflicted copy is.md", False),
        ("競合コピーの扱い.md", False),
    ],
)
def test_conflict_copies_are_known_by_name(path, is_copy):
    assert is_conflict_copy(path) == is_copy


def test_git_markers_count_outside_code_only():
    conflict = "<" * 7 + " HEAD\na\n" + "=" * 7 + "\nb\n" + ">" * 7 + " other\n"
    assert conflict_marker_line(f"---\n{conflict}---\n".replace("\n", "\r\n")) == 2
    assert conflict_marker_line(f"```\n{conflict}```\n") is None
    assert conflict_marker_line("<" * 7 + " alone\n") is None


def test_an_icloud_stub_names_its_file():
    assert (icloud_stub_of("a/.N.md.icloud"), icloud_stub_of("a/N.md")) == ("a/N.md", None)
