"""Point links at new targets, each in the style that it was written in."""

import posixpath
import re
from collections.abc import Sequence
from urllib.parse import unquote

from senses.notes.links import Link, markdown_link, percent_encode, relative_path
from senses.notes.resolve import Candidates, resolve
from senses.notes.spans import is_url
from senses.notes.splice import Edit, apply_edits
from senses.notes.yaml_writer import in_style

_UNFIT_FOR_WIKILINK = re.compile(r"[\[\]|#\r\n]|\A\s|[\s\\]\Z")
_UNFIT_FOR_ANGLES = re.compile(r"[<>\\#|\x00-\x1f]|%(?=[0-9A-Fa-f]{2})|&(?=#?\w+;)")
_UNFIT_FOR_PROPERTY = re.compile(r"#|%[0-9A-Fa-f]{2}|\A[\s\[~!]|\s\Z|[\r\n*]")


def retarget(text: str, source: str, changes: Sequence[tuple[Link, str, str]], candidates: Candidates) -> str:
    """Rewrite each (link, new target path, new anchor), and no other byte.

    `source` and `candidates` describe the vault as it will be after the change.
    """
    edits = {link.start: _edit(text, source, link, target, anchor, candidates) for link, target, anchor in changes}
    return apply_edits(text, edits.values())


def _edit(text: str, source: str, link: Link, target: str, anchor: str, candidates: Candidates) -> Edit:
    start, end = link.place
    path = _path(source, link, target, anchor, candidates)
    if link.kind == "markdown":
        new = _destination(link.written[start:end], path, anchor)
    elif link.kind == "property":
        new = _property(link.written, path, anchor)
    elif _UNFIT_FOR_WIKILINK.search(path):
        # No wikilink can spell this name, and a link that works matters more than its style.
        start, end = 0, len(link.written)
        new = "!" * link.embed + markdown_link(source, target, link.label or link.target, anchor)
    else:
        new = _joined(path, " ".join(re.sub(r"[\[\]|\\]", " ", anchor).split()))
    if link.key is None:
        return link.start + start, link.start + end, new
    style = text[link.start] if text[link.start] in "'\"" else ""
    return link.start, link.end, in_style(link.written[:start] + new + link.written[end:], style)


def _path(source: str, link: Link, target: str, anchor: str, candidates: Candidates) -> str:
    """The first spelling in the link's style that leads to the target."""
    if not link.target and target == source and anchor:
        return ""
    relative = relative_path(source, target)
    dotted = relative if relative.startswith("../") else f"./{relative}"
    if link.target.startswith("/"):
        paths = ["/" + target.lstrip("/")]
    elif link.target.startswith("./") or (link.kind == "wiki" and link.target.startswith("../")):
        paths = [dotted]
    elif link.kind == "wiki":
        parts = target.split("/")
        paths = [*("/".join(parts[-count:]) for count in range(1, len(parts) + 1)), dotted]
    elif link.kind == "property" and _is_from_root(source, link.target, candidates):
        paths = [target, f"/{target}"]
    else:
        paths = [relative]
    if _omits_extension(link):
        paths = [spelling for path in paths for spelling in (path.removesuffix(".md"), path)]
    working = (path for path in paths if path and resolve(source, link.kind, path, candidates) == target)
    return next(working, paths[-1])


def _is_from_root(source: str, written: str, candidates: Candidates) -> bool:
    if "/" not in written or written.startswith("../"):
        return False
    return resolve(source, "property", f"./{written}", candidates) is None


def _omits_extension(link: Link) -> bool:
    if link.kind == "wiki":
        return not link.target.lower().endswith(".md")
    return bool(link.target) and not link.target.endswith("/") and not posixpath.splitext(link.target)[1]


def _destination(old: str, path: str, anchor: str) -> str:
    if not old.startswith("<"):
        return _joined(percent_encode(path), "#".join(map(percent_encode, anchor.split("#"))))
    path, anchor = (_UNFIT_FOR_ANGLES.sub(lambda found: f"%{ord(found[0]):02X}", part) for part in (path, anchor))
    return f"<{_joined(f'./{path}' if is_url(f'<{path}') else path, anchor)}>"


def _property(old: str, path: str, anchor: str) -> str:
    if unquote(old) != old or is_url(path) or _UNFIT_FOR_PROPERTY.search(path) or unquote(anchor) != anchor:
        return _joined(percent_encode(path), percent_encode(anchor))
    return _joined(path, anchor)


def _joined(path: str, anchor: str) -> str:
    return f"{path}#{anchor}" if anchor else path
