"""Architecture decision records (Nygard, MADR, adr-tools, Japanese headings), read as the notes that they are."""

import re
from collections.abc import Iterable
from typing import Any
from urllib.parse import unquote

from senses.notes import okf
from senses.notes.names import fold

_FOLDERS = frozenset(
    {"adr", "adrs", "decisions", "decisionrecords", "decisionlog", "architecturedecisions"}
    | {"architecturedecisionrecords", "意思決定", "意思決定記録", "決定記録"}
)
_NOT_RECORDS = ("readme", "index", "template", "toc", "テンプレート")
_READ_CHARACTERS = 4000
_LONGEST_LINE = 400
_STATUS_LINES = 4

_STATUS_WORD = "(?:status|ステータス|状態|状況)"
_STATUS_HEADING = rf"(?i)#*[ \d.]*{_STATUS_WORD}[ :#]*"
# `* Status: accepted`, `**Status:** accepted`, or a table's `| Status | accepted |`.
_STATUS_FIELD = rf"(?i)[-*+>| _]*{_STATUS_WORD}[*_ ]*[:|][*_ ]*(.*)"
_SUPERSEDED = (
    r"(?i)super[sc]eded|replaced by|obsoleted by"
    r"|置き?換え(?:られ|済)|置換(?:され|済)|上書き(?:され|済)|により(?:置|上書き|廃止)"
)
_PARTLY = r"(?i)partial|partly|in part|一部"
_RETIRED = r"(?i)deprecated|obsolete|rejected|withdrawn|abandoned|廃止|非推奨|却下|棄却|取り?下げ|撤回"
_PROPOSED = r"(?i)proposed|pending|draft|提案|検討中|下書き"
_ACCEPTED = r"(?i)accepted|approved|adopted|decided|承認|採用|採択|決定|受理|合意"
_LINK_TARGET = r"\]\(<?([^()<>]+?\.md)|\[\[([^\[\]|#]+)"
_NUMBER = r"\d+(?:-\d+)*"


def is_record_path(path: str) -> bool:
    """Whether a file is a decision record, judged by its name alone."""
    *folders, name = fold(path).split("/")
    stem, _, extension = name.rpartition(".")
    if extension not in ("md", "markdown", "mdx") or stem.endswith(_NOT_RECORDS):
        return False
    is_in_their_folder = any(map(_is_their_folder, folders[-2:]))
    return bool(re.match(r"adr[-_ ]?\d", stem)) or (is_in_their_folder and stem[:1].isdecimal())


def as_keys(path: str, meta: okf.Meta, body: str) -> dict[str, Any]:
    """A record's type, status and successor, as our own keys would say them. Nothing for any other note."""
    is_named_as_one = is_record_path(path)
    if not is_named_as_one and not _may_be_one(path):
        return {}
    written = _status_lines(meta, body)
    status = _status_of(written)
    if not is_named_as_one and status in ("", "proposed"):  # Any numbered document may be a draft.
        return {}
    keys: dict[str, Any] = {"type": okf.text_of(meta, "type") or "decision"}
    if status:
        keys["status"] = status
    if status == "deprecated":
        successor = okf.text_of(meta, "superseded_by") or okf.text_of(meta, "superseded-by") or _successor_in(written)
        if successor:
            keys["superseded_by"] = successor
    return keys


def numbered(reference: str, paths: Iterable[str]) -> str | None:
    """The one record that a reference such as `7`, `ADR-0007` or `ADR-20260412-05` means."""
    wanted = _number_in(reference.rpartition("/")[2])
    records = (path for path in paths if is_record_path(path) or _may_be_one(path))
    found = [path for path in records if wanted and _number_in(path.rpartition("/")[2])[: len(wanted)] == wanted]
    return found[0] if len(found) == 1 else None


def _may_be_one(path: str) -> bool:
    """With a status, `design/0007-queue.md` and `adr/use-postgres.md` are records too."""
    *folders, name = fold(path).split("/")
    is_in_their_folder = any(map(_is_their_folder, folders[-1:]))
    is_numbered = re.match(r"0\d{2,3}-\D", name) is not None
    return (is_in_their_folder or is_numbered) and not name.rpartition(".")[0].endswith(_NOT_RECORDS)


def _is_their_folder(name: str) -> bool:
    return re.sub("[-_ .]", "", name) in _FOLDERS


def _status_lines(meta: okf.Meta, body: str) -> list[str]:
    """What the record says of its status: the key, else a line that starts with the word, else that section."""
    lines = [line.strip()[:_LONGEST_LINE].replace("：", ":") for line in body[:_READ_CHARACTERS].splitlines()]
    found = okf.list_of(meta, "status")
    for place, line in enumerate(lines):
        if re.fullmatch(_STATUS_HEADING, line):
            return found + _section(lines[place + 1 :])
        if field := re.fullmatch(_STATUS_FIELD, line):
            return [*found, field[1]]
    return found


def _section(lines: list[str]) -> list[str]:
    said = []
    for line in lines:
        if line.startswith("#"):
            break
        if line.strip("-="):
            said.append(line)
    return said[:_STATUS_LINES]


def _status_of(lines: list[str]) -> str:
    """In the words of OKF. adr-tools adds "Superseded by" under the earlier status, so any line may say that."""
    lines = [re.sub(r"~~.*?~~", "", line) for line in lines]
    for line in lines:
        if re.search(_SUPERSEDED, line):
            return "partly superseded" if re.search(_PARTLY, line.partition("[")[0]) else "deprecated"
    first_line = lines[0] if lines else ""
    said = []
    for pattern, status in ((_RETIRED, "deprecated"), (_PROPOSED, "proposed"), (_ACCEPTED, "stable")):
        if word := re.search(pattern, first_line):
            said.append((word.start(), status))
    return min(said)[1] if said else ""


def _successor_in(lines: list[str]) -> str:
    """A link's target, else a number. English puts it after the word, and Japanese before."""
    for line in lines:
        word = re.search(_SUPERSEDED, line)
        if not word:
            continue
        named = line[word.end() :] if word[0].isascii() else line
        if link := re.search(_LINK_TARGET, named):
            return unquote(link[1] or link[2])
        if number := re.search(_NUMBER, named):
            return number[0]
    return ""


def _number_in(name: str) -> list[int]:
    found = re.match(rf"(?i)(?:adr)?[-_ #]*({_NUMBER})", name[:40])
    return [int(part) for part in found[1].split("-")] if found else []
