"""Bytes to text and back, as people really save their files. Light."""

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
_CONTROL = r"[\x00-\x08\x0e-\x19\x1c-\x1f]"
_JAPANESE = "[\u2190-\u26ff\u3000-\u30ff\u4e00-\u9fff\uff01-\uff9f]"
# "it’s" and "résumé" in cp1252 are valid Shift-JIS too, but give one kanji glued to Latin letters.
_JAPANESE_WORD = f"{_JAPANESE}{{2,}}|[\u3000-\u30ff]|(?<![A-Za-z])[\u4e00-\u9fff](?![A-Za-z])"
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
            text = _try_decode(data[len(bom) :], codec)
            if text is None or "\0" in text:
                raise SensesError(f"The file is marked as {codec} but is damaged. Save it again as UTF-8.")
            return text, Encoding(codec, bom)
    if b"\0" in data:
        return _decode_unmarked_utf16(data)
    try:
        return data.decode(), UTF8
    except UnicodeDecodeError as error:
        if _is_mostly_utf8(data):
            line = data.count(b"\n", 0, error.start) + 1
            raise SensesError(f"The file is UTF-8 with a damaged character on line {line}. Retype it.") from None
    return _decode_legacy(data)


def encode(text: str, encoding: Encoding = UTF8) -> bytes:
    if "\0" in text:
        raise SensesError("The text holds a NUL character, which would make the note a binary file. Remove it.")
    try:
        data = text.encode(encoding.codec)
    except UnicodeEncodeError as error:
        advice = "Remove it." if encoding.codec.startswith("utf") else "Save the file as UTF-8, then try again."
        raise SensesError(f"The character {text[error.start]!r} does not fit in {encoding.codec}. {advice}") from None
    if encoding.spellings:
        spellings = dict(encoding.spellings)
        data = b"".join(spellings.get(code, code) for code in re.findall(_CP932_CHARACTER, data))
    return encoding.bom + data


def version(data: bytes) -> str:
    import xxhash

    return xxhash.xxh3_64_hexdigest(data)


def match_newlines(fragment: str, text: str) -> str:
    """The fragment with the newline style of the text's first line."""
    first = re.search(r"\r\n?|\n", text)
    return unix_newlines(fragment).replace("\n", first[0] if first else "\n")


def unix_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def line_breaks(text: str, start: int, end: int) -> int:
    """How many lines end between two offsets."""
    return text.count("\n", start, end) + text.count("\r", start, end) - text.count("\r\n", start, end)


def one_line(text: str, limit: int | None = None) -> str:
    """The text with whitespace and control characters folded, in at most `limit` characters."""
    if not text.isprintable():
        text = re.sub("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ufeff]", " ", text)
    line = " ".join(text.split())
    if limit is None or len(line) <= limit:
        return line
    return line[: limit - 1].rstrip() + "…" if limit > 0 else ""


def _try_decode(data: bytes, codec: str) -> str | None:
    try:
        return data.decode(codec)
    except UnicodeDecodeError:
        return None


def _ascii_count(text: str) -> int:
    return len(text.encode("ascii", "ignore"))


def _is_mostly_utf8(data: bytes) -> bool:
    text = data.decode(errors="replace")
    damaged = text.count("\ufffd")
    return len(text) - _ascii_count(text) - damaged > 3 * damaged


def _decode_unmarked_utf16(data: bytes) -> tuple[str, Encoding]:
    readings = []
    for codec in ("utf-16-le", "utf-16-be"):
        text = _try_decode(data, codec)
        if text and not re.search(_CONTROL, text) and ("\n" in text or _ascii_count(text) * 5 > len(text)):
            readings.append((text.count("\n"), _ascii_count(text), text, codec))
    # Real UTF-16 has a NUL in each newline. UTF-8 with one stray NUL reads as UTF-16 too, but as nonsense.
    if not readings or (data.count(b"\0") * 10 < len(data) and _try_decode(data, "utf-8") is not None):
        raise SensesError("The file is binary, not text: it holds NUL bytes. Save it as UTF-8 text.")
    _, _, text, codec = max(readings)
    return text, Encoding(codec)


def _decode_legacy(data: bytes) -> tuple[str, Encoding]:
    # EUC-JP comes first because most of it is also valid Shift-JIS, as half-width kana.
    for codec in ("euc_jp", "cp932", "cp1252"):
        text = _try_decode(data, codec)
        if text is None or re.search(_CONTROL, text) or (codec != "cp1252" and not _reads_as_japanese(text)):
            continue
        encoding = Encoding(codec, b"", _cp932_spellings(data) if codec == "cp932" else ())
        if encode(text, encoding) != data:
            raise SensesError(f"The file is {codec} with codes that cannot be written back. Save it as UTF-8.")
        return text, encoding
    raise SensesError("The file is binary, or not in UTF-8, UTF-16, Shift-JIS, EUC-JP or cp1252. Save it as UTF-8.")


def _reads_as_japanese(text: str) -> bool:
    in_words = sum(map(len, re.findall(_JAPANESE_WORD, text)))
    return in_words * 2 > len(text) - _ascii_count(text)


def _cp932_spellings(data: bytes) -> tuple[tuple[bytes, bytes], ...]:
    """Pairs of (Python's code, this file's code) for the characters where they differ."""
    pairs = [(code.decode("cp932").encode("cp932"), code) for code in set(re.findall(_CP932_CHARACTER, data))]
    return tuple(sorted((ours, theirs) for ours, theirs in pairs if ours != theirs))
