"""Bytes to text and back, as people really save their files, and the newlines within that text.

Hooks import this module, so chardet is loaded only for a file that has no byte order mark and is not UTF-8.
"""

import re

from senses.errors import SensesError
from senses.light import NamedTuple

MAX_NOTE_BYTES = 5 * 1024 * 1024

_BOMS = (
    (b"\xef\xbb\xbf", "utf-8"),
    (b"\xff\xfe\x00\x00", "utf-32-le"),  # Before UTF-16, whose mark it starts with.
    (b"\x00\x00\xfe\xff", "utf-32-be"),
    (b"\xff\xfe", "utf-16-le"),
    (b"\xfe\xff", "utf-16-be"),
)
# The encodings that chardet chooses from, each with the codec that reads and writes it. For EUC-JP and Big5,
# chardet knows only extended forms, whose extra characters the person's editor could not show.
_CODECS = {
    "utf-16-le": "utf-16-le",
    "utf-16-be": "utf-16-be",
    "cp932": "cp932",
    "euc_jis_2004": "euc_jp",
    "gb18030": "gb18030",
    "big5hkscs": "cp950",
    "cp949": "cp949",
    "cp1251": "cp1251",
    "cp1252": "cp1252",
}
# What is added to chardet's score (0 to 1) for the encodings of English and Japanese, so that they win a close call.
# A word or two scores almost at random, so the preference is stronger there. chardet often gives no score to
# Japanese that is all kana, so cp932 goes just ahead of cp1252.
_PREFERRED_IN_SHORT_TEXT = {"euc_jp": 0.5, "cp932": 0.0301, "cp1252": 0.03}
_PREFERRED_IN_LONG_TEXT = {"euc_jp": 0.04, "cp932": 0.022, "cp1252": 0.02}
_LONG_TEXT_BYTES = 16  # Counting only the bytes that are not ASCII.

# Control characters, apart from whitespace, the escape of terminal colours and DOS's end-of-file mark.
_BINARY_CHARACTER = r"[\x00-\x08\x0e-\x19\x1c-\x1f]"
# Control characters, the marks that reorder text on screen, and a byte order mark.
_INVISIBLE = "[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ufeff]"
# A lead byte with the byte after it, or a single byte.
_CP932_CHARACTER = rb"(?s)[\x81-\x9f\xe0-\xfc].|."


class Encoding(NamedTuple):
    codec: str = "utf-8"
    bom: bytes = b""
    # cp932 has two codes for some kanji (髙, 﨑), and Python writes the one that Windows does not.
    spellings: tuple[tuple[bytes, bytes], ...] = ()


UTF8 = Encoding()


def decode(data: bytes) -> tuple[str, Encoding]:
    """The text of a file, and the encoding that gives the same bytes back."""
    for bom, codec in _BOMS:
        if data.startswith(bom):
            return _decode_marked(data[len(bom) :], codec), Encoding(codec, bom)
    try:
        text = data.decode()
    except UnicodeDecodeError as error:
        if b"\0" not in data and _is_mostly_utf8(data):
            raise _damaged(data, "UTF-8", error) from None
        return _decode_detected(data)
    if "\0" not in text:
        return text, UTF8
    # UTF-16 can be valid UTF-8 as well, but then it has far more NUL bytes than a stray one or two.
    if data.count(b"\0") * 10 < len(data):
        raise _binary(data)
    return _decode_detected(data)


def encode(text: str, encoding: Encoding = UTF8) -> bytes:
    """The bytes to save. They are refused if `decode` would not read them in this encoding again."""
    if "\0" in text:
        raise SensesError("The text holds a NUL character, which would make the note a binary file. Remove it.")
    data = _to_bytes(text, encoding)
    is_certain = encoding.codec == "utf-8" or encoding.bom
    if not is_certain and not _is_read_as(data, encoding.codec):
        raise SensesError(
            f"After this change the file would no longer be recognised as {encoding.codec}. "
            "Save the file as UTF-8, then try again."
        )
    return data


def version(data: bytes) -> str:
    import xxhash

    return xxhash.xxh3_64_hexdigest(data)


def match_newlines(fragment: str, text: str) -> str:
    """The fragment with the newline style of the text's first line."""
    first = re.search(r"\r\n?|\n", text)
    newline = first[0] if first else "\n"
    return unix_newlines(fragment).replace("\n", newline)


def unix_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def line_breaks(text: str, start: int, end: int) -> int:
    """How many lines end between two offsets."""
    return text.count("\n", start, end) + text.count("\r", start, end) - text.count("\r\n", start, end)


def one_line(text: str, limit: int | None = None) -> str:
    """The text with whitespace and control characters folded, in at most `limit` characters.

    Text that has to be made to fit has its secrets masked first: half of one is not recognised where it is printed.
    """
    if limit is not None and (len(text) > limit or "\n" in text):
        from senses.notes.secrets import mask

        text = mask(text)
    if not text.isprintable():
        text = re.sub(_INVISIBLE, " ", text)
    line = " ".join(text.split())
    if limit is None or len(line) <= limit:
        return line
    if limit <= 0:
        return ""
    return line[: limit - 1].rstrip() + "…"


def _decode_marked(data: bytes, codec: str) -> str:
    message = f"The file is marked as {codec} but is damaged. Save it again as UTF-8."
    try:
        text = data.decode(codec)
    except UnicodeDecodeError:
        raise SensesError(message) from None
    if "\0" in text:
        raise SensesError(message)
    return text


def _decode_detected(data: bytes) -> tuple[str, Encoding]:
    codec = _likeliest_codec(data)
    if codec is None or re.search(_BINARY_CHARACTER, data.decode(codec, errors="replace")):
        raise _binary(data)
    try:
        text = data.decode(codec)
    except UnicodeDecodeError as error:
        raise _damaged(data, f"probably {codec}", error) from None
    spellings = _cp932_spellings(data) if codec == "cp932" else ()
    encoding = Encoding(codec, b"", spellings)
    if _to_bytes(text, encoding) != data:
        raise SensesError(f"The file is {codec} with codes that cannot be written back. Save it as UTF-8.")
    return text, encoding


def _likeliest_codec(data: bytes) -> str | None:
    """The codec with the best score from chardet, once our preference is added. None for a binary file."""
    import chardet

    is_short = len(data.translate(None, delete=bytes(range(128)))) < _LONG_TEXT_BYTES
    ranking = chardet.detect_all(
        _sample(data),
        ignore_threshold=True,
        include_encodings=[*_CODECS, "ascii"],
        # When nothing scores, a few bytes are a Western symbol. For more, "ascii" leaves it to the preference.
        no_match_encoding="cp1252" if is_short else "ascii",
        compat_names=False,
    )
    scores = {_CODECS[guess["encoding"]]: guess["confidence"] for guess in ranking if guess["encoding"] in _CODECS}
    if "cp1252" in scores:
        scores["cp1252"] *= 2  # chardet has doubled the two-byte encodings' scores, and "I’m" is valid cp932.
    for codec, bonus in _preference(data, is_short).items():
        if _is_valid(data, codec):
            scores[codec] = scores.get(codec, 0) + bonus
    return max(scores, key=scores.__getitem__, default=None)


def _sample(data: bytes) -> bytes:
    """What chardet is shown: the words that are not ASCII, which the English around them would outvote."""
    if b"\0" in data:  # UTF-16 is recognised by where its NUL bytes stand.
        return data
    return b" ".join(word for word in data.split() if not word.isascii())


def _preference(data: bytes, is_short: bool) -> dict[str, float]:
    if b"\0" in data:  # Only UTF-16 text has NUL bytes, and only its true byte order shows the newlines.
        return {codec: 1 for codec in ("utf-16-le", "utf-16-be") if "\n" in data.decode(codec, errors="ignore")}
    return _PREFERRED_IN_SHORT_TEXT if is_short else _PREFERRED_IN_LONG_TEXT


def _is_valid(data: bytes, codec: str) -> bool:
    try:
        data.decode(codec)
    except UnicodeDecodeError:
        return False
    return True


def _is_mostly_utf8(data: bytes) -> bool:
    """Whether more than three in four of the non-ASCII characters are sound UTF-8."""
    text = data.decode(errors="replace")
    non_ascii = len(text) - len(text.encode("ascii", "ignore"))
    damaged = text.count("\ufffd")
    return non_ascii > 4 * damaged


def _binary(data: bytes) -> SensesError:
    cause = "NUL bytes" if b"\0" in data else "control characters or bytes that fit no known encoding"
    return SensesError(f"The file is binary, not text: it holds {cause}. Save it as UTF-8 text.")


def _damaged(data: bytes, encoding_name: str, error: UnicodeDecodeError) -> SensesError:
    line = data.count(b"\n", 0, error.start) + 1
    return SensesError(
        f"The file is {encoding_name} with a damaged character on line {line}. Retype it, and save as UTF-8."
    )


def _to_bytes(text: str, encoding: Encoding) -> bytes:
    try:
        data = text.encode(encoding.codec)
    except UnicodeEncodeError as error:
        advice = "Remove it." if encoding.codec.startswith("utf") else "Save the file as UTF-8, then try again."
        raise SensesError(f"The character {text[error.start]!r} does not fit in {encoding.codec}. {advice}") from None
    if encoding.spellings:
        spellings = dict(encoding.spellings)
        data = b"".join(spellings.get(code, code) for code in re.findall(_CP932_CHARACTER, data))
    return encoding.bom + data


def _is_read_as(data: bytes, codec: str) -> bool:
    try:
        return decode(data)[0] == data.decode(codec)
    except SensesError:
        return False


def _cp932_spellings(data: bytes) -> tuple[tuple[bytes, bytes], ...]:
    """Pairs of (Python's code, this file's code) for the characters where they differ."""
    pairs = []
    for in_file in set(re.findall(_CP932_CHARACTER, data)):
        in_python = in_file.decode("cp932").encode("cp932")
        if in_python != in_file:
            pairs.append((in_python, in_file))
    return tuple(sorted(pairs))
