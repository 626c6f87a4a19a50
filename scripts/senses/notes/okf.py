"""What frontmatter means in the Open Knowledge Format 0.3, read as leniently as people write it.

Hooks import this module, so it must stay quick to load.
"""

import math
import re
from collections.abc import Iterator, Mapping
from typing import Any, Literal

from senses.notes.text import one_line, unix_newlines, version
from senses.notes.times import parse_time

Meta = Mapping[str, Any]
Trust = Literal["unverified", "machine-confirmed", "human-reviewed"]

TITLE_KEYS = ("title", "name")
DESCRIPTION_KEYS = ("description", "summary", "abstract", "概要", "要約")
NEXT_OPEN = "next_open"  # A checkbox in Obsidian. Records of the first release lack it.
_WARNING_STATUSES = ("draft", "deprecated", "archived")

_ACTOR = r"[A-Za-z][\w+.-]*:\S.*|[^\s/:]+/\S+"  # human:id and the like, or producer/version.
_RFC_3339 = r"\d{4}-\d\d-\d\d(?:[Tt ]\d\d:\d\d:\d\d(?:\.\d+)?(?:[Zz]|[-+]\d\d:\d\d))?"
_LEADING_HEADING = (
    r"(?:[ \t]*+[\r\n])*+ {0,3}"  # After any blank lines,
    r"(?:#[ \t](?P<marked>[^\r\n]*)"  # either `# Title`,
    r"|(?P<underlined>[^\s#>][^\r\n]*+)\r?\n=++[ \t]*+(?![^\r\n]))"  # or a line with `===` under it.
)
_IMPORTANCE_WORDS = {"low": 0.2, "medium": 0.5, "high": 0.8, "低": 0.2, "中": 0.5, "高": 0.8}
_NO = ("", "false", "no", "off", "0", "いいえ")


def value_of(meta: Meta, key: str) -> Any:
    """The value of a key, in whatever case the key is written."""
    if key in meta:
        return meta[key]
    wanted = key.lower()
    for name in meta:
        if name.lower() == wanted:
            return meta[name]
    return None


def spelling_of(meta: Meta, key: str) -> str:
    """The key in the letter case that the note uses, if it has the key."""
    return next((name for name in meta if name.lower() == key), key)


def text_of(meta: Meta, key: str) -> str:
    value = value_of(meta, key)
    return "" if value is None else ", ".join(filter(None, map(_text, _items(value))))


def list_of(meta: Meta, key: str) -> list[str]:
    value = value_of(meta, key)
    if value is None:
        return []
    return [text for text in map(_text, _items(value)) if text]


def flag_of(meta: Meta, key: str) -> bool:
    return text_of(meta, key).lower() in ("true", "yes", "y", "on", "1", "はい")


def tags_of(meta: Meta) -> list[str]:
    """Tags without their `#`, each once. One string may hold several, between commas or spaces."""
    is_one_string = isinstance(value_of(meta, "tags"), str)
    separator = r"[,、，\s]" if is_one_string else r"[,、，]"
    tags = []
    for item in list_of(meta, "tags"):
        for written in re.split(separator, item):
            if tag := written.strip().lstrip("#"):
                tags.append(tag)
    return list(dict.fromkeys(tags))


def importance_of(meta: Meta) -> float:
    written = text_of(meta, "importance").lower()
    try:
        number = float(written)
    except ValueError:
        return _IMPORTANCE_WORDS.get(written, 0.5)
    return 0.5 if math.isnan(number) else min(1.0, max(0.0, number))


def title_of(path: str, meta: Meta, body: str) -> str:
    name = path.rpartition("/")[2]
    stem = name.rpartition(".")[0] or name
    return one_line(_first_text(meta, TITLE_KEYS)) or _leading_heading(body) or stem


def description_of(meta: Meta) -> str:
    return _first_text(meta, DESCRIPTION_KEYS)


def description_key(meta: Meta) -> str:
    return spelling_of(meta, next((key for key in DESCRIPTION_KEYS if text_of(meta, key)), "description"))


def next_step(meta: Meta) -> str:
    """The step that a record leaves to do."""
    return text_of(meta, "next")


def has_open_step(meta: Meta) -> bool:
    return bool(next_step(meta)) and flag_of(meta, NEXT_OPEN)


def has_unmarked_step(meta: Meta) -> bool:
    """A step that does not say whether it is open. It is, for as long as its record is the project's latest."""
    return bool(next_step(meta)) and value_of(meta, NEXT_OPEN) is None


def changed_at(meta: Meta) -> float | None:
    generated = _mappings(meta, "generated")
    return parse_time(value_of(generated[0], "at")) if generated else None


def trust(meta: Meta, body: str | None = None) -> Trust:
    """The tier given by the verifications that still hold: made since the last change, and of this very body."""
    entries = _mappings(meta, "verified")
    if not entries:
        return "unverified"
    changed = changed_at(meta)
    digest = None if body is None else body_digest(body)
    actors = [text_of(entry, "by").lower() for entry in entries if _still_holds(entry, changed, digest)]
    if any(actor.startswith("human:") for actor in actors):
        return "human-reviewed"
    return "machine-confirmed" if any(actors) else "unverified"


def body_digest(body: str) -> str:
    """A hash of what a reviewer read. Newline style and the targets of links within the vault are left out."""
    from senses.notes.blocks import link_spans, scan
    from senses.notes.spans import is_url

    text = unix_newlines(body).strip("\n")
    targets = [(link.inner_start, link.inner_end) for link in link_spans(text, scan(text))]
    kept, position = [], 0
    for start, end in sorted(targets):
        if not is_url(text[start:end]):
            kept.append(text[position:start])
            position = end
    kept.append(text[position:])
    return version("".join(kept).encode(errors="replace"))[:12]


def labels(path: str, meta: Meta, now: float) -> list[str]:
    """The reasons not to take a note as current."""
    found = ["archived"] if path.lower().startswith("archive/") else []
    status = one_line(text_of(meta, "status").strip("[]"), 30).lower()
    # Other values are a wiki's own, and mean nothing to us. But a decision that is only proposed must say so.
    is_decision = text_of(meta, "type").lower() == "decision"
    if status in _WARNING_STATUSES or (is_decision and status not in ("", "stable")):
        found.append(status)
    stale_after = parse_time(text_of(meta, "stale_after"))
    if stale_after is None and text_of(meta, "stale_after"):
        found += ["stale", "unreadable stale_after"]  # What cannot be read may not be taken for fresh.
    elif stale_after is not None and stale_after <= now:
        found.append("stale")
    # Besides `true`, people write there what the dispute is about.
    if text_of(meta, "contested").lower() not in _NO:
        found.append("contested")
    return list(dict.fromkeys(found))


def is_retired(path: str, meta: Meta) -> bool:
    return not {"archived", "deprecated"}.isdisjoint(labels(path, meta, now=0))


def problems(meta: Meta) -> list[tuple[str, str]]:
    """Where the optional keys break the format, as (key, message)."""
    found = []
    for key in ("title", "description", "resource", "superseded_by"):
        value = value_of(meta, key)
        if value and isinstance(value, dict | list):
            found.append((key, f"`{key}` should be text"))
    if any(isinstance(tag, dict | list) for tag in _items(value_of(meta, "tags"))):
        found.append(("tags", "`tags` should be a list of words"))
    status = text_of(meta, "status").lower()
    if text_of(meta, "superseded_by") and status != "deprecated":
        found.append(("superseded_by", "`superseded_by` needs `status: deprecated`"))
    found += [("stale_after", message) for message in _time_problems(meta, "stale_after", "stale_after")]
    for key in ("generated", "verified"):
        found += [(key, message) for message in _event_problems(meta, key)]
    found += [("sources", message) for message in _source_problems(meta)]
    return list(dict.fromkeys(found))


def _still_holds(verification: Meta, changed: float | None, digest: str | None) -> bool:
    at = parse_time(value_of(verification, "at"))
    if at is None:
        return False
    if changed is not None and at < changed:
        return False
    return digest is None or text_of(verification, "digest") in ("", digest)


def _event_problems(meta: Meta, key: str) -> Iterator[str]:
    for entry in _items(value_of(meta, key)):
        if not isinstance(entry, dict):
            yield f"`{key}` should hold `by` and `at`"
            continue
        if not re.fullmatch(_ACTOR, text_of(entry, "by")):
            yield f"`{key}.by` should be producer/version, human:id, team:id or process:id"
        if key == "verified" and not text_of(entry, "at"):
            yield "`verified.at` is missing, so the verification does not count"
        yield from _time_problems(entry, "at", f"{key}.at")


def _source_problems(meta: Meta) -> Iterator[str]:
    ids = set()
    for entry in _items(value_of(meta, "sources")):
        if not isinstance(entry, dict) or not text_of(entry, "resource"):
            yield "each of `sources` needs a `resource`"
            continue
        name = text_of(entry, "id")
        if name and name in ids:
            yield f"two of `sources` have the id {name!r}"
        ids.add(name)
        yield from _time_problems(entry, "last_modified", "sources.last_modified")


def _time_problems(meta: Meta, key: str, name: str) -> Iterator[str]:
    written = text_of(meta, key)
    if not written:
        return
    if not re.fullmatch(_RFC_3339, written) or parse_time(written) is None:
        yield f"`{name}` is {one_line(written, 40)!r}; write it as 2026-01-31 or 2026-01-31T09:00:00Z"


def _first_text(meta: Meta, keys: tuple[str, ...]) -> str:
    for key in keys:
        if text := text_of(meta, key):
            return text
    return ""


def _items(value: Any) -> list[Any]:
    items = value if isinstance(value, list | tuple) else [value]
    return [item for item in items if item not in (None, "", {})]


def _mappings(meta: Meta, key: str) -> list[Meta]:
    return [item for item in _items(value_of(meta, key)) if isinstance(item, Mapping)]


def _text(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, list):  # An unquoted [[wikilink]] is a list in a list.
        return ", ".join(filter(None, map(_text, value)))
    if value is None or isinstance(value, Mapping):
        return ""
    return str(value).strip()


def _leading_heading(body: str) -> str:
    found = re.match(_LEADING_HEADING, body)
    if not found:
        return ""
    title = one_line(found["marked"] or found["underlined"] or "")
    return re.sub(r" #++\Z", "", title)  # `# Title #` has closing marks.
