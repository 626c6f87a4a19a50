import pytest

from senses.errors import SensesError
from senses.vault import config, settings
from senses.vault.vault import open_vault
from support import configure, write

FILE = ".config/senses/config.yaml"
TEXT = "# 設定\nexclude:\n  - 日記/\ncatalog_chars: 3000\npointers: false\n"


@pytest.mark.parametrize(
    "saved",
    [
        TEXT.encode(),
        TEXT.encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        TEXT.encode("cp932"),
        TEXT.replace("\n", "\r\n").encode(),
        ("---\n" + TEXT).encode(),
        TEXT.replace("exclude:\n  -", "Exclude:")
        .replace("_chars: 3000", "-chars: '3000'")
        .replace("false", "No")
        .encode(),
    ],
)
def test_settings_read_the_same_however_they_were_saved_and_survive_a_change(home, saved):
    write(home, FILE, saved)
    config.save(vault="~/メモ: 1")
    loaded = settings.load()
    assert (loaded.exclude, loaded.catalog_chars, loaded.pointers, loaded.vault) == (
        ["日記/"],
        3000,
        False,
        "~/メモ: 1",
    )
    assert (home / FILE).read_bytes().startswith(saved)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("user: a\nexlude: [Diary]\n", "line 2: exlude: no such key; did you mean exclude"),
        ("catalog_chars: many\n", "line 1: catalog_chars: expected a plain number"),
        ("monthly_cap_usd: .nan\n", "expected a plain number"),
        ("pointers: sometimes\n", "expected true or false"),
        ("exclude: [a\n", "line"),
        ("- a\n", "key: value"),
        ("lock_seconds: true\n", "expected a plain number"),
        ("offer:\n  -\n  - a\n  - /b\n", "line 4: offer: expected a path"),
        ("version: 2\n", "newer senses"),
        ("exclude: [a]\nExclude: [b]\n", "twice"),
    ],
)
def test_bad_settings_are_an_error_that_names_the_place(home, text, message):
    write(home, FILE, text)
    with pytest.raises(SensesError, match=message):
        settings.load()


def test_a_change_to_the_file_is_seen_at_once():
    for name in ("aaa", "bbb"):
        configure(user=name)
        assert settings.load().user == name


@pytest.mark.parametrize(
    ("path", "hidden"),
    [
        ("Diary/2026.md", True),
        ("diary/deep/x.md", True),
        ("wiki/a.private.md", True),
        ("Diary/shared.md", False),
        ("Diary notes.md", False),
        ("wiki/.hidden/a.md", True),
        ("カ\u3099イド/a.md", True),
    ],
)
def test_exclude_patterns_ignore_case_and_unicode_form(root, path, hidden):
    configure(exclude=["Diary/", "*.private.md", "!Diary/shared.md", "ガイド"])
    assert open_vault().is_hidden(path) == hidden


@pytest.mark.parametrize("pattern", ["~/Notes/Diary", "Diary\\2026", "../Diary"])
def test_an_exclusion_that_could_never_match_is_refused(pattern):
    configure(exclude=[pattern])
    with pytest.raises(SensesError, match="line 1: exclude: write"):
        settings.load()
