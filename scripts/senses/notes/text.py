"""Plain text: from bytes and back, as people really save their files, and made fit to stand in a message."""

import re
import zlib
from collections.abc import Sequence
from typing import NamedTuple

from senses.errors import SensesError
from senses.language import tr

MAX_NOTE_BYTES = 5 * 1024 * 1024

_BOMS = {
    b"\xef\xbb\xbf": "utf-8",
    b"\xff\xfe\x00\x00": "utf-32-le",  # Before UTF-16, whose mark it starts with.
    b"\x00\x00\xfe\xff": "utf-32-be",
    b"\xff\xfe": "utf-16-le",
    b"\xfe\xff": "utf-16-be",
}
# What chardet chooses from, each with the codec that reads and writes it: the extra characters of an extended form
# are none that the person's editor could show. With cp1250 or MacRoman here, English in cp1252 would be taken for them.
_CODECS = {
    "ascii": "utf-8",
    "utf-8": "utf-8",
    "utf-16-le": "utf-16-le",
    "utf-16-be": "utf-16-be",
    "cp932": "cp932",
    "euc_jis_2004": "euc_jp",
    "iso2022_jp_2": "iso2022_jp",
    "gb18030": "gb18030",
    "big5hkscs": "cp950",
    "cp949": "cp949",
    "cp1251": "cp1251",
    "koi8-r": "koi8-r",
    "cp1252": "cp1252",
}
_SURE = 0.1  # chardet's confidence. A wrong guess round-trips too, so nothing else tells it from a right one.
# A lead byte with the byte after it, or a single byte.
_CP932_CHARACTER = rb"(?s)[\x81-\x9f\xe0-\xfc].|."
# Control characters, the marks that reorder text on screen, and a byte order mark.
_INVISIBLE = "[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ufeff]"
# What ends an address whose data was left out. It keeps the link around it well formed.
_LEFT_OUT = ";data-left-out"
# A file held as a base64 `data:` address, as clipped pages hold their images.
# A shorter one costs little, and may be an example that the note is about.
_EMBEDDED_FILE = r"(?i)(data:[\w.+/-]{0,100}(?:;[\w.=-]{1,40}){0,3}?);base64,[a-z0-9+/=%_-]{200,}"
_RESAVE = "Save the file as UTF-8, then try again."


class Encoding(NamedTuple):
    codec: str = "utf-8"
    bom: bytes = b""
    # cp932 has two codes for some kanji (髙, 﨑), and Python writes the one that Windows does not.
    spellings: tuple[tuple[bytes, bytes], ...] = ()
    # If the codec is only a guess: the file's words that are not ASCII, which may have been misread.
    unsure_words: frozenset[bytes] = frozenset()
    round_trips: bool = True  # Whether the file's text, unchanged, would be saved as the same bytes.

    @property
    def doubt(self) -> str:
        """What to tell a reader if the codec is only a guess. Otherwise empty."""
        if not self.unsure_words:
            return ""
        return f"The encoding is uncertain: the file is not sound UTF-8, and {self.codec} is only a guess."


UTF8 = Encoding()


def decode(data: bytes) -> tuple[str, Encoding]:
    """The text of a file, and the encoding that gives the same bytes back."""
    encoding = _encoding_of(data)
    try:
        text = data[len(encoding.bom) :].decode(encoding.codec)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise SensesError(f"The file is damaged on line {line}, or is not {encoding.codec}. {_RESAVE}") from None
    if "\0" in text:
        raise SensesError("The file is binary, not text: it holds NUL bytes. Save it as UTF-8 text.")
    if encoding.codec == "cp932":
        codes = set(re.findall(_CP932_CHARACTER, data))
        pairs = ((code.decode("cp932").encode("cp932"), code) for code in sorted(codes))
        encoding = encoding._replace(spellings=tuple((ours, theirs) for ours, theirs in pairs if ours != theirs))
    return text, encoding._replace(round_trips=_to_bytes(text, encoding) == data)


def decode_leniently(data: bytes) -> str:
    """For matching only. One damaged byte must not hide the rest of the file."""
    try:
        return decode(data)[0]
    except SensesError:
        return data.decode(errors="replace")


def decode_surely(data: bytes) -> tuple[str, Encoding]:
    """As `decode`, for text that is obeyed or copied, where a misread word would do harm unseen."""
    text, encoding = decode(data)
    # chardet is never sure of a lone word such as 日記, and settings that hold one must go on opening.
    if encoding.doubt and encoding.codec != "cp932":
        raise SensesError(f"{encoding.doubt} {_RESAVE}")
    return text, encoding._replace(unsure_words=frozenset())


def encode(text: str, encoding: Encoding = UTF8) -> bytes:
    """The bytes to save. They are refused if they might not mean this text, to the person's editor or to `decode`."""
    if "\0" in text:
        raise SensesError("The text holds a NUL character, which would make the note a binary file. Remove it.")
    if not encoding.round_trips:
        raise SensesError(f"The file is {encoding.codec} with codes that cannot be written back. {_RESAVE}")
    data = _to_bytes(text, encoding)
    if encoding.doubt:
        if not _words_beyond_ascii(data) <= encoding.unsure_words:
            raise SensesError(f"{encoding.doubt} Only ASCII can be added to it. {_RESAVE}")
    elif not encoding.bom and not _reads_as(data, text):
        raise SensesError(f"After this change the file would no longer be recognised as {encoding.codec}. {_RESAVE}")
    return data


def version(data: bytes) -> str:
    import xxhash

    return xxhash.xxh3_64_hexdigest(data)


def checksum(text: str) -> str:
    """Eight hex digits that can be stored in place of a text, which may hold anything."""
    return f"{zlib.crc32(text.encode(errors='replace')):08x}"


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


def both_ends(text: str, size: int) -> str:
    """Cut the middle out of a text longer than `size`. In a long prompt, the question is before or after the paste."""
    return text if len(text) <= size else f"{text[: size // 2]}\n{text[-size // 2 :]}"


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


def counted(number: int, noun: str) -> str:
    ending = "" if number == 1 else "s"
    return f"{number:,} {noun}{ending}"


def listed(items: Sequence[str], most: int = 10) -> str:
    shown = ", ".join(items[:most])
    if len(items) <= most:
        return shown
    return tr("{shown} and {count} more", shown=shown, count=len(items) - most)


def without_embedded_files(text: str) -> str:
    """The text with each long `data:image/png;base64,...` cut to `data:image/png;data-left-out`."""
    return re.sub(_EMBEDDED_FILE, rf"\1{_LEFT_OUT}", text) if "64," in text else text


def loses_embedded_file(before: str, after: str) -> bool:
    """Whether a shortened address has taken the place of a real one, as when text that was read is written back."""
    if after.count(_LEFT_OUT) <= before.count(_LEFT_OUT):
        return False
    return len(re.findall(_EMBEDDED_FILE, after)) < len(re.findall(_EMBEDDED_FILE, before))


def _encoding_of(data: bytes) -> Encoding:
    for bom, codec in _BOMS.items():
        if data.startswith(bom):
            return Encoding(codec, bom)
    # Loading chardet takes longer than a whole hook. UTF-16 and ISO-2022-JP can be valid UTF-8, so it must see those.
    has_control_codes = b"\0" in data or b"\x1b$B" in data or b"\x1b$@" in data
    if not has_control_codes and data.decode(errors="replace").encode() == data:
        return UTF8

    import chardet

    guess = chardet.detect(
        data if has_control_codes else _around_non_ascii(data),
        include_encodings=_CODECS,
        no_match_encoding=None,
        compat_names=False,
    )
    if guess["encoding"] is None:
        raise SensesError("The file is binary, or text in no known encoding. Save it as UTF-8 text.")
    unsure_words = _words_beyond_ascii(data) if guess["confidence"] < _SURE else frozenset()
    return Encoding(_CODECS[guess["encoding"]], unsure_words=unsure_words)


def _around_non_ascii(data: bytes) -> bytes:
    """The words that are not ASCII, and their neighbours. Any more English makes chardet sure of a Western encoding."""
    words = data.split()
    return b" ".join(word for at, word in enumerate(words) if not b"".join(words[max(at - 1, 0) : at + 2]).isascii())


def _words_beyond_ascii(data: bytes) -> frozenset[bytes]:
    return frozenset(word for word in data.split() if not word.isascii())


def _to_bytes(text: str, encoding: Encoding) -> bytes:
    try:
        data = text.encode(encoding.codec)
    except UnicodeEncodeError as error:
        advice = "Remove it." if encoding.codec.startswith("utf") else _RESAVE
        cause = encoding.doubt or f"The character {text[error.start]!r} does not fit in {encoding.codec}."
        raise SensesError(f"{cause} {advice}") from None
    if encoding.spellings:
        spellings = dict(encoding.spellings)
        data = b"".join(spellings.get(code, code) for code in re.findall(_CP932_CHARACTER, data))
    return encoding.bom + data


def _reads_as(data: bytes, text: str) -> bool:
    try:
        return decode(data)[0] == text
    except SensesError:
        return False
