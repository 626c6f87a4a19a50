"""Every SQL query lives in index/, where the schema is. The journal is a database of its own."""

import ast
import re
from pathlib import Path

import pytest

import senses

PACKAGE = Path(senses.__file__).parent
SQL = re.compile(
    r"\b(SELECT .*\bFROM|(INSERT|REPLACE) INTO|DELETE FROM|UPDATE \w+ SET|CREATE (TABLE|INDEX)|PRAGMA|WHERE"
    r"|ORDER BY|GROUP BY|LIMIT|\w+ DESC)\b",
    re.DOTALL,
)
SQL_METHODS = {"where", "execute", "executemany", "executescript"}


def sql_lines(source: str) -> list[int]:
    lines = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and SQL.search(node.value):
            lines.append(node.lineno)
        if isinstance(node, ast.Attribute) and node.attr in SQL_METHODS and ast.unparse(node) != "git.execute":
            lines.append(node.lineno)
    return lines


def test_only_the_index_and_the_journal_hold_sql():
    found = []
    for file in sorted(PACKAGE.rglob("*.py")):
        name = file.relative_to(PACKAGE).as_posix()
        if not name.startswith("index/") and name not in ("vault/journal.py", "vault/versions.py"):
            found += [f"{name}:{line}" for line in sql_lines(file.read_text(encoding="utf-8"))]
    assert not found, "Give these a named query or a method of Scope in index/."


@pytest.mark.parametrize(
    "source",
    ['f"SELECT {columns} FROM notes WHERE {more}"', '"changed DESC"', 'scope.where("pinned")', "db.execute(query)"],
)
def test_sql_is_recognised(source):
    assert sql_lines(source)
