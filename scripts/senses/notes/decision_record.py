"""Architecture decision records (Nygard, MADR, adr-tools, Japanese headings), read as the notes that they are."""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise, takewhile
from typing import Any
from urllib.parse import unquote

from senses.notes import okf
from senses.notes.names import fold

SUPERSEDED_RECORDS = "superseded_records"  # A key that only the index holds.

_FOLDERS = frozenset(
    {"adr", "adrs", "decisions", "decisionrecords", "decisionlog", "architecturedecisions"}
    | {"architecturedecisionrecords", "意思決定", "意思決定記録", "決定記録"}
)
_NOT_RECORDS = ("readme", "index", "template", "toc", "テンプレート")
_READ_CHARACTERS = 4000
_LONGEST_LINE = 400
_STATUS_LINES = 4
_MOST_SUPERSEDED = 20

_STATUS_WORD = "(?:status|ステータス|状態|状況)"
_STATUS_HEADING = rf"(?i)#*[ \d.]*{_STATUS_WORD}[ :#]*"
# `* Status: accepted`, `**Status:** accepted`, or a table's `| Status | accepted |`.
_STATUS_FIELD = rf"(?i)[-*+>| _]*{_STATUS_WORD}[*_ ]*[:|][*_ ]*(.*)"
_SUPERSEDED = (
    r"(?i)super[sc]eded|replaced by|obsoleted by"
    r"|置き?換え(?:られ|済)|置換(?:され|済)|上書き(?:され|済)|により(?:置|上書き|廃止)"
)
_PARTLY = r"(?i)partial|partly|in part|一部"
# A clause with one of these tells of what has not happened, or not yet.
_NOT_SO = (
    r"(?i)\b(?:will|would|may|might|could|shall|should|to be|not|never|if|once|unless|until)\b|n't"
    r"|予定|見込み|可能性|場合|れば|たら|ない|未定"
)
_CLAUSE_BREAK = r"[;。、—（]|[.,] (?!if|once|unless|until)|\((?=will|may|might|to be)"
_NOTHING = r"(?i)[\W_]*(?:none|nothing|n/a|なし)?[\W_]*"
_RETIRED = r"(?i)deprecated|obsolete|rejected|withdrawn|abandoned|廃止|非推奨|却下|棄却|取り?下げ|撤回"
_PROPOSED = r"(?i)proposed|pending|draft|提案|検討中|下書き"
_ACCEPTED = r"(?i)accepted|approved|adopted|decided|承認|採用|採択|決定|受理|合意"
_LINK_TARGET = r"\]\(<?([^()<>]+?\.md)|\[\[([^\[\]|#]+)"
_PREFIX = r"(?:[a-z]{1,12}[-_])?adr(?:[-_][a-z]{1,20})?"  # As in ADR-7, or with a product and a team: ODH-ADR-UI-7.
_NUMBER = r"\d+(?:-\d+)*"
_NUMBERED = r"\d|[a-z]{1,10}[-_]?\d{3}"
_LINK = r"\[\[[^\[\]]*\]\]|\[[^\[\]]*\]\([^()]*\)"
_TABLE_RULE = r"[| :]*-[-| :]*"

_SUPERSEDES_WORD = "(?:super[sc]edes|replaces|obsoletes|置き?換え対象|置換対象)"
# The word opens a line or a clause. In the middle of a sentence, it may tell of any two things.
_SUPERSEDES = (
    rf"(?i)(?:^|[;,.(—] ?)[-*+>| _]*(?:(?:this|it)(?: adr| record| decision)? )?{_SUPERSEDES_WORD}[*_ :|]++(.*)"
)
_RECORD = rf"(?i){_LINK}|(?:{_PREFIX}[-_ #]*)?{_NUMBER}(?:-[\w-]+\.md)?"
_BETWEEN_RECORDS = r"(?i)(?:[-*_` ,、&と]|and\b)*"
_SUPERSEDES_IN_JAPANESE = (
    r"(?i)(?:^|[ :(（、。は])(adr[-_ #]*\d[\d-]*|\[[^\[\]]*\]\([^()]*\)) ?を(?:置き?換え|置換|上書き)"
)
_ONLY_A_PIECE = r"(?i)^['’]s|§|\b(?:sections?|rules?|points?|items?|only|except|for|regarding|as to)\b"


def is_record_path(path: str) -> bool:
    """Whether a file is a decision record, judged by its name alone."""
    *folders, name = fold(path).split("/")
    stem, _, extension = name.rpartition(".")
    if extension not in ("md", "markdown", "mdx") or stem.endswith(_NOT_RECORDS):
        return False
    is_in_their_folder = any(map(_is_their_folder, folders[-2:]))
    return bool(re.match(rf"{_PREFIX}[-_ ]?\d", stem) or (is_in_their_folder and re.match(_NUMBERED, stem)))


def as_keys(path: str, meta: okf.Meta, body: str) -> dict[str, Any]:
    """A record's type, status, successor and predecessors, as keys. Nothing for any other note."""
    is_named_as_one = is_record_path(path)
    if not is_named_as_one and not _may_be_one(path):
        return {}
    lines = _opening_lines(body)
    written = _status_lines(meta, lines)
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
    took_effect = status != "proposed" and (status != "deprecated" or "superseded_by" in keys)
    if took_effect and (predecessors := _predecessors(meta, lines)):
        keys[SUPERSEDED_RECORDS] = predecessors[:_MOST_SUPERSEDED]
    return keys


def meant_by(reference: str, paths: Sequence[str]) -> str | None:
    """The one record that a file's name, a link's target or a number means."""
    name = fold(reference).rpartition("/")[2].removesuffix(".md")
    named = [path for path in paths if fold(path).rpartition("/")[2].rpartition(".")[0] == name]
    return named[0] if len(named) == 1 else numbered(reference, paths)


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


def _opening_lines(body: str) -> list[str]:
    """The first lines. A table with a column for the status becomes a line for each column, from its last row."""
    lines = [line.strip()[:_LONGEST_LINE].replace("：", ":") for line in body[:_READ_CHARACTERS].splitlines()]
    for place, (header, rule) in enumerate(pairwise(lines)):
        names = _cells(header)
        has_column = re.fullmatch(_TABLE_RULE, rule) and any(re.fullmatch(_STATUS_HEADING, name) for name in names)
        is_a_value = _status_of(names[1:2]) and not re.search(r"(?i) (?:by|on)$", names[1])  # | Status | Accepted |
        if has_column and len(names) > 1 and not is_a_value:
            rows = list(takewhile(lambda line: "|" in line, lines[place + 2 :]))
            # Several rows are the record's history only if they are dated. Otherwise they may be its options.
            is_its_own = len(rows) == 1 or (rows and re.search(r"(?i)date|日", header))
            values = _cells(rows[-1]) if is_its_own else []
            fields = [f"{name}: {value}" for name, value in zip(names, values, strict=False)]
            return [*lines[:place], *fields, *lines[place + 2 + len(rows) :]]
    return lines


def _cells(row: str) -> list[str]:
    return [cell.strip("*_ ") for cell in row.strip("|").split("|")]


def _status_lines(meta: okf.Meta, lines: list[str]) -> list[str]:
    """What the record says of its status: the key, a line that starts with the word or that section, and a field."""
    found = okf.list_of(meta, "status")
    for place, line in enumerate(lines):
        if re.fullmatch(_STATUS_HEADING, line):
            found += _section(lines[place + 1 :])
            break
        if field := re.fullmatch(_STATUS_FIELD, line):
            found.append(field[1])
            break
    return found + [line for line in lines if re.match(r"(?i)[-*+>| _]*super[sc]eded[- ]by[*_ ]*[:|]", line)]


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
    lines = [_what_is_so(line) for line in lines]
    for line in lines:
        if re.search(_SUPERSEDED, line):
            return "partly superseded" if re.search(_PARTLY, line) else "deprecated"
    first_line = lines[0] if lines else ""
    said = []
    for pattern, status in ((_RETIRED, "deprecated"), (_PROPOSED, "proposed"), (_ACCEPTED, "stable")):
        if word := re.search(pattern, first_line):
            said.append((word.start(), status))
    return min(said)[1] if said else ""


def _what_is_so(line: str) -> str:
    """A status line less its links' titles, what is struck out, a template's empty field, and what may come to be."""
    line = re.sub(_LINK, "link", re.sub(r"~~.*?~~", "", line))
    name, colon, value = line.strip("| ").replace("|", ":").partition(":")
    if colon and name.strip("-*_ ").lower().endswith("by") and re.fullmatch(_NOTHING, value):
        return ""
    return "; ".join(clause for clause in re.split(_CLAUSE_BREAK, line) if not _is_an_end_to_come(clause))


def _is_an_end_to_come(clause: str) -> bool:
    is_an_end = re.search(_SUPERSEDED, clause) or re.search(_RETIRED, clause)
    return bool(is_an_end and re.search(_NOT_SO, _without_reason(clause)))


def _without_reason(clause: str) -> str:
    """In "Rejected because it will not scale", the doubt is the reason's, and the status stands."""
    return re.split(r"(?i)\b(?:because|as|since|which)\b|: | - |\((?!if|once)", clause.strip("-* "))[0]


def _predecessors(meta: okf.Meta, lines: list[str]) -> list[str]:
    """The records that this one says it replaces, wholly and already."""
    said = [*okf.list_of(meta, "supersedes"), *okf.list_of(meta, "replaces")]
    for place, line in enumerate([*lines, *okf.list_of(meta, "status")]):
        if re.fullmatch(rf"(?i)#+ *{_SUPERSEDES_WORD}[ :]*", line):
            said += _section(lines[place + 1 :])
        said += re.findall(_SUPERSEDES, line)
        if not re.search(_PARTLY, line) and not re.search(_NOT_SO, line):
            said += re.findall(_SUPERSEDES_IN_JAPANESE, line)
    return list(dict.fromkeys(record for each in said for record in _records_opening(each)))


def _records_opening(text: str) -> list[str]:
    """The records that a text starts by naming. None if the rest of its sentence narrows that."""
    records = []
    while found := re.match(_RECORD, text := re.sub(_BETWEEN_RECORDS, "", text, count=1)):
        link = re.search(_LINK_TARGET, found[0])
        records.append(unquote(link[1] or link[2]) if link else found[0].strip("[").partition("]")[0])
        text = text[found.end() :]
    rest = re.split(r"\.(?: |$)|。", text)[0]
    is_narrowed = any(re.search(pattern, rest) for pattern in (_PARTLY, _NOT_SO, _ONLY_A_PIECE))
    is_a_count = bool(records) and records[-1].isdecimal() and rest[:1].isalpha()  # "Replaces 3 cron jobs."
    return [] if is_narrowed or is_a_count else records


def _successor_in(lines: list[str]) -> str:
    """A link's target, else a number. English puts it after the word, and Japanese before."""
    for line in lines:
        word = re.search(_SUPERSEDED, line)
        if not word or not re.search(_SUPERSEDED, _what_is_so(line)):
            continue
        named = line[word.end() :] if word[0].isascii() else line
        if link := re.search(_LINK_TARGET, named):
            return unquote(link[1] or link[2])
        if number := re.search(_NUMBER, named):
            return number[0]
    return ""


def _number_in(name: str) -> list[int]:
    found = re.match(rf"(?i)(?:{_PREFIX}|[a-z]{{1,10}}(?=[-_]?\d{{3}}))?[-_ #]*({_NUMBER})", name[:60])
    return [int(part) for part in found[1].split("-")] if found else []
