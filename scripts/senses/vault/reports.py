"""The closing reports of the jobs' models, each in a file of its own under `log/reports/`.

A report may quote whatever its model was shown, so it lists those files, and is kept only while none is hidden or gone.
It is for the person alone, since it also quotes what its job has taken out of a page. It is a generated file, so no
search or hook can serve it.
"""

import json
import os
import re
from collections.abc import Collection, Iterable
from typing import NamedTuple

from senses.errors import SensesError
from senses.notes import frontmatter, okf
from senses.notes.inline import escape, unescape
from senses.notes.secrets import mask
from senses.notes.text import decode
from senses.notes.times import DATE_LENGTH, DAY, parse_time, timestamp
from senses.vault import files, layout, runs
from senses.vault.note_paths import NotePaths
from senses.vault.state import device_id
from senses.vault.vault import Vault

FORMAT = 1
FOLDER = "log/reports"
_SEEN = "<!-- seen "
_KEPT_SECONDS = 90 * DAY
_MOST_CHARS = 4000


class Report(NamedTuple):
    path: str
    job: str
    at: float
    seen: list[str]  # The files that its model was shown.
    text: str

    def may_quote(self, places: NotePaths) -> bool:
        return all(places.may_name(path, self.at) for path in self.seen)


def save(vault: Vault, turn: str, job: str, at: float, seen: Iterable[str], text: str) -> None:
    path = f"{FOLDER}/{timestamp(at)[:DATE_LENGTH]} {turn} {device_id()}.md"
    if not text.strip() or vault.path_of(path) != path:
        return
    meta = {"type": "log", "format": FORMAT, "job": job, "at": timestamp(at)}
    # A source may have talked the model into writing an image's address, which an editor would fetch.
    lines = [_as_text(line.strip()) for line in mask(text)[:_MOST_CHARS].strip().splitlines()]
    # At the foot, since the marker must come early. A bracket in a name must neither end nor start a comment.
    foot = _SEEN + json.dumps(sorted(seen), ensure_ascii=False).replace(">", "\\u003e").replace("<", "\\u003c") + " -->"
    body = "\n".join([layout.MARKER, "", *lines, "", foot, ""])
    files.replace(vault.file(path), frontmatter.compose(meta, body).encode(errors="replace"))
    for old in names(vault):
        if _is_own(old) and day_of(old) < timestamp(at - _KEPT_SECONDS):
            files.remove(vault.file(old))


def is_report(path: str) -> bool:
    return path.startswith(f"{FOLDER}/")


def names(vault: Vault) -> list[str]:
    """Oldest day first."""
    return sorted(path for path, _ in vault.walk(FOLDER) if layout.is_note(path))


def day_of(path: str) -> str:
    return os.path.basename(path)[:DATE_LENGTH]


def read(vault: Vault, path: str) -> Report | None:
    """None for a file that is no report, or is damaged, or is of a later format."""
    try:
        text = decode(files.read_bytes(vault.file(path)) or b"")[0]
    except (OSError, SensesError):
        return None
    parsed = frontmatter.parse(text)
    meta = parsed.meta
    said, _, foot = parsed.body.partition(layout.MARKER)[2].rpartition(_SEEN)
    try:
        seen = json.loads(foot.rstrip().removesuffix("-->"))
    except (ValueError, RecursionError):
        return None
    if not layout.is_generated(text) or meta.get("format") != FORMAT or not isinstance(seen, list):
        return None
    at = parse_time(okf.value_of(meta, "at")) or 0
    return Report(path, okf.text_of(meta, "job"), at, [*map(str, seen)], unescape(said.strip()))


def without_summaries(page: str) -> str:
    """Home, or a copy of it, without its list of reports."""
    return re.sub(rf"(?m)^(?:#+ .*\s+)?.*\]\({FOLDER}/.*\s*", "", page)


def erase_withheld(vault: Vault, purged: Collection[str] = ()) -> None:
    """Delete the reports that may quote a file which is hidden, gone or about to be purged.

    Only a purge deletes another device's: here, its notes may not have arrived yet, or its folders not be listed.
    """
    places = NotePaths(vault)
    for path in names(vault):
        is_own = _is_own(path)
        if not (is_own or purged) or not (report := read(vault, path)):
            continue
        is_purged = any(places.path_now(each, report.at) in purged for each in report.seen)
        if is_purged or (is_own and not report.may_quote(places)):
            files.remove(vault.file(path))


def erase_run(vault: Vault, run_id: str) -> None:
    """What an undone run said it had learned is no longer so."""
    for path in names(vault):
        if any(runs.includes(run_id, word) for word in path.split()):
            files.remove(vault.file(path))


def _is_own(path: str) -> bool:
    return path.endswith(f" {device_id()}.md")


def _as_text(line: str) -> str:
    """The line as plain text. An item of a list stays one."""
    line = re.sub(r"^#+ +|\*\*", "", line)
    item = re.fullmatch(r"[-*] +(.*)", line)
    return f"- {escape(item[1])}" if item else escape(line)
