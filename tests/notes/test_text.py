import itertools
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from senses.errors import SensesError
from senses.notes.text import Encoding, decode, encode, match_newlines, one_line, version
from support import note, senses, senses_json, write

JAPANESE = "# 設計メモ\r\n\r\n請求書の端数は　切り捨てる。API は v2。\r\n"
HEAD = "---\ntype: decision\ntitle: Migrate the database before the release\n---\n"
# A codec, a note's text, and a line to add to it.
LEGACY = [
    ("gbk", "数据库迁移必须在周五之前完成。\n", "请先备份所有文件。\n"),
    ("big5", "資料庫遷移必須在週五之前完成。\n", "請先備份所有檔案。\n"),
    ("euc_kr", "데이터베이스 이전은 금요일까지 끝내야 합니다.\n", "먼저 백업하세요.\n"),
    ("cp1251", "Миграцию базы нужно закончить до пятницы.\n", "Сначала сделайте копию.\n"),
    ("cp932", "移行は金曜日までに終える必要がある。\n", "金曜日までに直す。\n"),
    ("euc_jp", "移行は金曜日までに終える必要がある。\n", "金曜日までに直す。\n"),
    ("iso2022_jp", "移行は金曜日までに終える必要がある。\n", "金曜日までに直す。\n"),
    ("koi8-r", "Миграцию базы нужно закончить до пятницы.\n", "Сначала сделайте копию.\n"),
    ("cp1252", "Die Datenbank muss spätestens Freitag übertragen sein.\n", "Größe prüfen.\n"),
]
DOUBTFUL = [
    ("cp1250", "Spotkanie w środę, proszę przyjść.\n", "Dziękuję, Góra.\n"),
    ("mac-roman", "Le café est fermé.\n", "À bientôt.\n"),
    ("gbk", "会议记录\n", "请先备份。\n"),
    ("cp932", "パッケージをインストールできません\n", "金曜日までに直す。\n"),
    ("cp1252", "It’s late, and we don’t ship.\n", "Déjà vu.\n"),
]


@pytest.mark.parametrize(
    ("text", "codec", "bom"),
    [
        (JAPANESE, "utf-8", b""),
        (JAPANESE, "utf-8", b"\xef\xbb\xbf"),
        (JAPANESE, "utf-16-le", b"\xff\xfe"),
        (JAPANESE, "utf-16-be", b"\xfe\xff"),
        (JAPANESE, "utf-32-le", b"\xff\xfe\0\0"),
        (JAPANESE, "utf-16-le", b""),
        (JAPANESE, "utf-16-be", b""),
        ("plain words", "utf-16-le", b""),
        (JAPANESE, "cp932", b""),
        (JAPANESE, "euc_jp", b""),
        (JAPANESE, "iso2022_jp", b""),
        ("\x1b[31m赤\x1b(B\n", "utf-8", b""),
        ("The prompt is \x1b$ here.\n", "utf-8", b""),
        ("①APIの設計\n", "cp932", b""),
        ("", "utf-8", b""),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(text, codec, bom):
    data = bom + text.encode(codec)
    assert decode(data) == (text, Encoding(codec, bom))
    assert encode(*decode(data)) == data


@pytest.mark.parametrize("english", ["", HEAD, HEAD * 400], ids=["alone", "frontmatter", "long"])
@pytest.mark.parametrize(("codec", "text", "addition"), LEGACY, ids=[row[0] for row in LEGACY])
def test_a_legacy_note_is_read_and_added_to_in_its_own_encoding(codec, text, addition, english):
    read, encoding = decode((english + text).encode(codec))
    assert read == english + text
    saved = encode(read + addition, encoding)
    assert saved == (read + addition).encode(codec)
    assert decode(saved) == (read + addition, encoding)


@pytest.mark.parametrize("head", ["", HEAD], ids=["alone", "frontmatter"])
@pytest.mark.parametrize(
    ("word", "codec"),
    [
        *itertools.product(["設計", "請求書", "議事録", "メモ", "ありがとう"], ["cp932", "utf-16-le"]),
        *itertools.product(["it’s", "I’m", "“done”", "café", "€5", "©", "±2", "now—later"], ["cp1252"]),
    ],
)
def test_an_english_note_with_one_other_word_is_read(word, codec, head):
    text = f"{head}The team wrote {word} on the first page of the report.\n"
    assert decode(text.encode(codec))[0] == text


@pytest.mark.parametrize("line", ["It’s late, and we don’t ship.\n", "Ship it now—later is too late.\n"])
def test_much_western_punctuation_is_not_taken_for_shift_jis(line):
    text = line * 20
    assert decode(text.encode("cp1252"))[0] == text


@pytest.mark.parametrize("english", ["", HEAD, HEAD * 400], ids=["alone", "frontmatter", "long"])
@pytest.mark.parametrize(("codec", "text", "addition"), DOUBTFUL, ids=[row[0] for row in DOUBTFUL])
def test_a_note_whose_encoding_is_a_guess_says_so_and_takes_only_ascii(root, codec, text, addition, english):
    saved = (english + text).encode(codec)
    file = write(root, "wiki/Old.md", saved)
    assert "encoding is uncertain" in senses_json("read", "Old")["notices"][0]
    assert "encoding is uncertain" in senses("append", "Old", stdin=addition, status=1).stderr
    assert file.read_bytes() == saved
    senses("append", "Old", stdin="Ship on Friday.")
    assert file.read_bytes().decode(codec).endswith(f"{text}\nShip on Friday.\n")


def test_a_source_whose_encoding_is_a_guess_says_so(root):
    write(root, "raw/minutes.txt", "Spotkanie w środę.\n".encode("cp1250"))
    assert "encoding is uncertain" in senses_json("read", "raw/minutes.txt")["notices"][0]


def test_settings_that_may_be_misread_are_refused_rather_than_hide_nothing(home, root):
    note(root, "秘密/Monday.md", "A private day.")
    write(home, ".config/senses/config.yaml", "exclude: [秘密/]\n".encode("cp932"))
    assert "UTF-8" in senses("search", "private", status=1).stderr


def test_a_file_that_would_not_be_saved_as_the_same_bytes_is_read_and_not_changed():
    text, encoding = decode("会議は金曜日です。\n".encode("iso2022_jp").replace(b"\x1b(B", b"\x1b(J"))
    assert text == "会議は金曜日です。\n"
    with pytest.raises(SensesError, match="cannot be written back"):
        encode(text, encoding)


@given(st.sampled_from(LEGACY), st.data())
def test_an_edited_file_reads_as_it_was_written_or_the_edit_is_refused(row, data):
    codec, text, addition = row
    _, encoding = decode(text.encode(codec))
    edited = data.draw(st.text(text + addition))
    try:
        saved = encode(edited, encoding)
    except SensesError as error:
        assert "UTF-8" in str(error)
    else:
        assert decode(saved)[0] == edited


def test_an_edit_that_would_be_read_in_another_encoding_is_refused():
    with pytest.raises(SensesError, match="no longer be recognised as cp1252"):
        encode("Ã©", Encoding("cp1252"))  # These two bytes are é in UTF-8.


def test_utf8_and_marked_files_never_load_chardet():
    program = (
        "import sys\n"
        "from senses.notes.text import decode, encode\n"
        "for codec in ('utf-8', 'utf-8-sig', 'utf-16'):\n"
        "    encode(*decode('caf\\xe9'.encode(codec)))\n"
        "assert 'chardet' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


def test_a_kanji_with_two_shift_jis_codes_keeps_the_one_that_windows_wrote():
    data = b"\xfb\xfc" + "橋さんのメモ".encode("cp932")
    text, encoding = decode(data)
    assert text == "髙橋さんのメモ"
    assert encode(text + "。", encoding) == data + "。".encode("cp932")


@given(st.binary() | st.builds(str.encode, st.text(), st.sampled_from(["utf-8", "utf-16", "utf-16-be", "utf-8-sig"])))
def test_any_bytes_come_back_or_are_refused(data):
    try:
        saved = encode(*decode(data))
    except SensesError as error:
        assert "UTF-8" in str(error)
    else:
        assert saved == data


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "binary"),
        (b"a note\nwith a stray \0 byte.\n", "binary"),
        (b"\xff\xfea\0b", "damaged"),
        (JAPANESE.encode() + b"\xe8\xa8", "line 4"),
        ("設計メモ\0を残す\n".encode(), "NUL"),
        (b"\x01\x02\x03\xe9" * 20, "binary"),
        (JAPANESE.encode("cp932") + b"\x90", "damaged"),
    ],
)
def test_what_is_not_text_is_refused_with_the_cause(data, cause):
    with pytest.raises(SensesError, match=cause):
        decode(data)


@pytest.mark.parametrize(("text", "codec", "cause"), [("😀", "cp932", "😀.*cp932"), ("a\0", "utf-8", "NUL")])
def test_a_character_that_does_not_fit_is_named(text, codec, cause):
    with pytest.raises(SensesError, match=cause):
        encode(text, Encoding(codec))


def test_the_version_is_the_xxh3_of_the_bytes():
    assert version(b"") == "2d06800538d394c2"


def test_a_fragment_takes_the_newlines_of_its_note():
    assert match_newlines("a\nb\r\n", "x\r\ny") == "a\r\nb\r\n"
    assert match_newlines("a\r\nb", "") == "a\nb"


def test_one_line_folds_and_cuts():
    assert one_line(" a\r\n\tb\x1b\u2028c\u202e ") == "a b c"
    assert [one_line("abcdef", limit) for limit in (0, 1, 4, 6)] == ["", "…", "abc…", "abcdef"]
