"""The journal's copies of each file. The newest is stored whole, and each older one as its difference from the next.

So the journal grows with the changes rather than with the notes, a write never has to read old copies, and the oldest
can be dropped without touching the rest.
"""

import sqlite3
from collections.abc import Callable, Iterator

import zstandard

from senses.notes.text import version as digest_of

_QUICKEST_LEVEL = 1
_LEVEL_FOR_DIFFERENCES = 3
_LEAST_TABLE_BITS = 17


def add(db: sqlite3.Connection, path: str, content: bytes | None) -> int | None:
    """The number of a copy with this content. None stands for no file."""
    if content is None:
        return None
    digest = digest_of(content)
    newest = db.execute(
        "SELECT number, digest, packed FROM versions WHERE path = ? ORDER BY number DESC LIMIT 1", (path,)
    ).fetchone()
    if newest:
        number, newest_digest, packed = newest
        if newest_digest == digest:
            return int(number)
        _store(db, number, _unpack(packed, None), newer=content)
    row = (path, digest, _pack(content, None))
    return db.execute("INSERT INTO versions (path, digest, packed) VALUES (?, ?, ?)", row).lastrowid


def read(db: sqlite3.Connection, path: str, *numbers: int | None) -> list[bytes | None]:
    """The content of each of these copies of one file."""
    wanted = [number for number in numbers if number is not None]
    found: dict[int | None, bytes] = {}
    if wanted:
        found = {number: content for number, content in _newest_first(db, path, min(wanted)) if number in wanted}
    if not found.keys() >= set(wanted):
        raise sqlite3.DatabaseError(f"a copy of {path} is missing")
    return [found.get(number) for number in numbers]


def reader(db: sqlite3.Connection, path: str) -> Callable[[int | None], bytes | None]:
    """A function that gives copies of one file by number, holding one at a time. Ask for newer ones first."""
    copies = _newest_first(db, path, 0)
    held = None

    def read_one(wanted: int | None) -> bytes | None:
        nonlocal held
        if wanted is None:
            return None
        while held is None or held[0] != wanted:
            held = next(copies, None)
            if held is None:
                raise sqlite3.DatabaseError(f"a copy of {path} is missing")
        return held[1]

    return read_one


def keep_only(db: sqlite3.Connection, path: str, wanted: set[int]) -> None:
    """Drop a file's other copies, leaving nothing of their text."""
    if not wanted:
        db.execute("DELETE FROM versions WHERE path = ?", (path,))
        return
    db.execute("DELETE FROM versions WHERE path = ? AND number < ?", (path, min(wanted)))
    stored = {number for (number,) in db.execute("SELECT number FROM versions WHERE path = ?", (path,))}
    if stored <= wanted:
        return
    # The copy before a dropped one was a difference from it, and becomes a difference from the next that is kept.
    newer = None
    follows_a_gap = False
    for number, content in _newest_first(db, path, min(wanted)):
        if number not in wanted:
            db.execute("DELETE FROM versions WHERE number = ?", (number,))
            follows_a_gap = True
            continue
        if follows_a_gap:
            _store(db, number, content, newer)
        newer = content
        follows_a_gap = False


def rewrite(db: sqlite3.Connection, path: str, rewritten: Callable[[bytes], bytes], oldest: int = 0) -> list[int]:
    """Put a file's copies from `oldest` on through a function, and give the numbers of those that it changed."""
    query = "SELECT max(number) FROM versions WHERE path = ? AND number < ?"
    (previous,) = db.execute(query, (path, oldest)).fetchone()
    changed: list[int] = []
    newer = None
    follows_a_change = False  # Such a copy is a difference from a text that is no longer there.
    for number, content in _newest_first(db, path, previous or oldest):
        wanted = rewritten(content) if number >= oldest else content
        if wanted != content:
            db.execute("UPDATE versions SET digest = ? WHERE number = ?", (digest_of(wanted), number))
            changed.append(number)
        if wanted != content or follows_a_change:
            _store(db, number, wanted, newer)
        newer = wanted
        follows_a_change = wanted != content
    return changed


def _newest_first(db: sqlite3.Connection, path: str, oldest: int) -> Iterator[tuple[int, bytes]]:
    query = "SELECT number, digest, packed FROM versions WHERE path = ? AND number >= ? ORDER BY number DESC"
    newer = None
    for number, digest, packed in db.execute(query, (path, oldest)).fetchall():
        newer = _unpack(packed, newer)
        if digest_of(newer) != digest:
            raise sqlite3.DatabaseError(f"a copy of {path} is not as it was stored")
        yield number, newer


def _store(db: sqlite3.Connection, number: int, content: bytes, newer: bytes | None) -> None:
    db.execute("UPDATE versions SET packed = ? WHERE number = ?", (_pack(content, newer), number))


def _pack(content: bytes, newer: bytes | None) -> bytes:
    """Compressed with the newer copy as its dictionary, a text takes only the room of what differs."""
    if not newer:
        return zstandard.compress(content, _QUICKEST_LEVEL)
    # zstd's usual window and tables are too small to find the matches in a dictionary of megabytes.
    size_bits = (len(content) + len(newer)).bit_length()
    table_bits = max(size_bits - 3, _LEAST_TABLE_BITS)
    parameters = zstandard.ZstdCompressionParameters.from_level(
        _LEVEL_FOR_DIFFERENCES,
        window_log=max(size_bits, zstandard.WINDOWLOG_MIN),
        hash_log=table_bits,
        chain_log=table_bits,
    )
    return zstandard.ZstdCompressor(dict_data=_dictionary(newer), compression_params=parameters).compress(content)


def _unpack(packed: bytes, newer: bytes | None) -> bytes:
    try:
        return zstandard.ZstdDecompressor(dict_data=_dictionary(newer) if newer else None).decompress(packed)
    except zstandard.ZstdError as error:
        raise sqlite3.DatabaseError(f"a copy cannot be unpacked ({error})") from error


def _dictionary(text: bytes) -> zstandard.ZstdCompressionDict:
    return zstandard.ZstdCompressionDict(text, dict_type=zstandard.DICT_TYPE_RAWCONTENT)
