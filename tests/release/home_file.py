"""A home folder as one text file, `home-VERSION.txt`, that can be reviewed and unpacked anywhere.

Each file is a heading, `== FORM PATH`, and then its lines, each after a `|`. The forms are:

    text    UTF-8, as it is. The pieces between newlines, so a file that ends in one ends in an empty piece.
    bytes   a Python literal for each line, for other encodings and other newlines
    sqlite  a Python literal for each SQL statement, and for each row as (table, rowid or None, values...)

Whatever depends on where the home is stands as a placeholder, such as `{HOME}`.
"""

import ast
import os
import sqlite3
import sys
import zlib
from contextlib import closing
from pathlib import Path

import xxhash

from support import write

RELEASES = ("0.1.0", "0.2.0")
HEADER = "# A home that the release wrote. Written by record_home.py; home_file.py explains the form.\n"

# The clock that the release was given, 2026-03-10 12:00 UTC. It is also the time of every unpacked file.
WRITTEN_AT = 1773144000.0
TYPED_SECRET = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6"
_FOLDERS = (".config", ".local", "senses-vault", "papers", "diary", "shop")


def _file(release):
    return Path(__file__).with_name(f"home-{release}.txt")


def _placeholders(home):
    """The release's formulas are repeated here on purpose: a later version must find what they named."""
    vault = home / "senses-vault"
    return {
        "{PYTHON}": sys.executable,
        "{TYPED-SECRET}": TYPED_SECRET,
        "{HOME}": str(home),
        "{VAULT-STATE}": f"senses-vault-{zlib.crc32(os.fsencode(vault)):08x}",
        "{TRIED-SOURCE}": xxhash.xxh3_64_hexdigest(os.fsencode(f"{vault}/raw/hard.md {WRITTEN_AT}")),
    }


def pack(home, release):
    lines = []
    for folder in _FOLDERS:
        for file in sorted((home / folder).rglob("*")):
            if file.is_file() and ".git" not in file.parts and not file.name.endswith(("-wal", "-shm")):
                form, content = _packed(file)
                lines.append(f"== {form} {file.relative_to(home)}")
                lines += [f"|{line}" for line in content]
    text = "\n".join(lines) + "\n"
    for placeholder, value in _placeholders(home).items():
        text = text.replace(value, placeholder)
    _file(release).write_text(HEADER + text, encoding="utf-8")


def _packed(file):
    data = file.read_bytes()
    if data.startswith(b"SQLite format 3\0"):
        return "sqlite", [repr(entry) for entry in _dump(file)]
    try:
        pieces = data.decode().split("\n")
        if all(piece.isprintable() for piece in pieces):
            return "text", pieces
    except UnicodeDecodeError:
        pass
    return "bytes", [repr(line) for line in data.splitlines(keepends=True)]


def _dump(file):
    with closing(sqlite3.connect(file)) as db:
        for pragma in ("journal_mode", "user_version"):
            yield f"PRAGMA {pragma} = {db.execute(f'PRAGMA {pragma}').fetchone()[0]}"
        kinds = {name: kind for _, name, kind, *_ in db.execute("PRAGMA main.table_list")}
        for name, statement in db.execute("SELECT name, sql FROM sqlite_master WHERE sql NOT NULL").fetchall():
            if kinds.get(name) == "shadow":  # A full-text table fills these itself.
                continue
            yield statement
            if name in kinds:
                rowid = "rowid" if kinds[name] == "virtual" else "NULL"
                for row in db.execute(f"SELECT {rowid}, * FROM {name}"):
                    yield (name, *row)


def unpack(home, release):
    text = _file(release).read_text(encoding="utf-8")
    for placeholder, value in _placeholders(home).items():
        text = text.replace(placeholder, value)
    for section in text.removesuffix("\n").split("\n== ")[1:]:
        heading, *lines = section.split("\n|")
        form, path = heading.split(" ", 1)
        if form == "text":
            file = write(home, path, "\n".join(lines))
        elif form == "bytes":
            file = write(home, path, b"".join(map(ast.literal_eval, lines)))
        else:
            file = write(home, path, b"")
            _restore(file, map(ast.literal_eval, lines))
        os.utime(file, (WRITTEN_AT, WRITTEN_AT))


def _restore(file, entries):
    with closing(sqlite3.connect(file)) as db, db:
        db.execute("PRAGMA synchronous = OFF")
        for entry in entries:
            if isinstance(entry, str):
                db.execute(entry)
                continue
            table, rowid, *values = entry
            columns = [name for (name,) in db.execute("SELECT name FROM pragma_table_info(?)", (table,))]
            if rowid is not None:
                columns, values = ["rowid", *columns], [rowid, *values]
            marks = ", ".join("?" * len(values))
            db.execute(f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({marks})", values)
