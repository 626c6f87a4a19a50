import pytest
from hypothesis import given
from hypothesis import strategies as st

from senses.errors import SensesError
from senses.notes.text import Encoding, decode, encode, match_newlines, one_line, version

JAPANESE = "# 設計メモ\r\n\r\n請求書の端数は　切り捨てる。API は v2。\r\n"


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
        ("# 鍵\n", "cp932", b""),
        ("ｶﾀｶﾅのﾒﾓ\n", "cp932", b""),
        ("①APIの設計\n", "cp932", b""),
        ("it’s what’s left\n", "cp1252", b""),
        ("Größe, résumés and naïve cafés\n", "cp1252", b""),
        ("", "utf-8", b""),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(text, codec, bom):
    data = bom + text.encode(codec)
    assert decode(data) == (text, Encoding(codec, bom))
    assert encode(*decode(data)) == data


def test_a_kanji_with_two_shift_jis_codes_keeps_the_one_that_windows_wrote():
    data = b"\xfb\xfc" + "橋さんのメモ".encode("cp932")
    text, encoding = decode(data)
    assert text == "髙橋さんのメモ"
    assert encode(text + "。", encoding) == data + "。".encode("cp932")


@given(st.binary() | st.builds(str.encode, st.text(), st.sampled_from(["utf-8", "utf-16", "utf-16-be", "utf-8-sig"])))
def test_any_bytes_come_back_or_are_refused(data):
    try:
        decoded = decode(data)
    except SensesError as error:
        assert "UTF-8" in str(error)
    else:
        assert encode(*decoded) == data


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "binary"),
        (b"a note\nwith a stray \0 byte.\n", "binary"),
        (b"\xff\xfea\0b", "damaged"),
        (JAPANESE.encode() + b"\xe8\xa8", "line 4"),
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
