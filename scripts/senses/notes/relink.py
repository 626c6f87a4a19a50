"""Point links at new targets, each in the style that it was written in, and with the words that it showed."""

import posixpath
import re
from collections.abc import Sequence
from urllib.parse import unquote

from senses.notes.links import Link, line_around, markdown_link, percent_encode, relative_path
from senses.notes.resolve import Candidates, resolve
from senses.notes.spans import is_url
from senses.notes.splice import Edit, apply_edits
from senses.notes.yaml_writer import in_style

# What each kind of link cannot hold as it is: its own syntax, and what would be trimmed or decoded on reading.
_UNFIT_FOR_WIKILINK = re.compile(r"[\[\]|#\r\n]|\A\s|[\s\\]\Z")
_UNFIT_FOR_WIKILINK_ANCHOR = re.compile(r"[\[\]|\\]")
_UNFIT_FOR_ANGLES = re.compile(r"[<>\\#|\x00-\x1f]|%(?=[0-9A-Fa-f]{2})|&(?=#?\w+;)")
_UNFIT_FOR_PROPERTY = re.compile(r"#|%[0-9A-Fa-f]{2}|\A[\s\[~!]|\s\Z|[\r\n*]")
_WIKILINK = re.compile(r"\[\[[^\[\]]*\]\]")


def retarget(text: str, source: str, changes: Sequence[tuple[Link, str, str]], candidates: Candidates) -> str:
    """Rewrite each (link, new target path, new anchor), and no other byte.

    `source` and `candidates` describe the vault as it will be after the change.
    """
    edits = {}  # By offset, so that a link which is given twice is rewritten once.
    for link, target, anchor in changes:
        edits[link.start] = _edit(text, source, link, target, anchor, candidates)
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
        new = markdown_link(source, target, link.label or link.target, anchor)
        if link.embed:
            new = f"!{new}"
    else:
        anchor_words = _UNFIT_FOR_WIKILINK_ANCHOR.sub(" ", anchor).split()
        new = _joined(path, " ".join(anchor_words))
        if link.key is None and not link.embed:
            new, end = _keeping_words(text, link, path, new)
    if link.key is None:
        return link.start + start, link.start + end, new
    # In frontmatter the whole value is written again, in the quotes that it had.
    style = text[link.start] if text[link.start] in "'\"" else ""
    return link.start, link.end, in_style(link.written[:start] + new + link.written[end:], style)


def _keeping_words(text: str, link: Link, path: str, new: str) -> tuple[str, int]:
    """A wikilink's new target, with a label if a reader would otherwise see other words, and where it ends."""
    start, end = link.place
    if link.label:
        is_needless = link.label == new
        return new, len(link.written) - len("]]") if is_needless else end
    is_same_name = posixpath.basename(link.target) == posixpath.basename(path)
    if not link.target or link.target == path or (is_same_name and "/" in link.target):
        return new, end
    line_start, line_end = line_around(text, link)
    is_in_table = "|" in _WIKILINK.sub("", text[line_start:line_end])
    shown = link.written[start:end].replace("#", " > ")  # As Obsidian shows a link to a heading.
    return new + ("\\|" if is_in_table else "|") + shown, end


def wikilink(source: str, target: str, label: str, candidates: Candidates) -> str:
    """A new wikilink by the shortest name that leads to the target, or a Markdown link where none can."""
    bare = Link("wiki", "", "", "", False, 0, 0, 0)
    path = _path(source, bare, target, "", candidates)
    if _UNFIT_FOR_WIKILINK.search(path):
        return markdown_link(source, target, label)
    is_worth_a_label = label != path and not _UNFIT_FOR_WIKILINK.search(label)
    return f"[[{path}|{label}]]" if is_worth_a_label else f"[[{path}]]"


def _path(source: str, link: Link, target: str, anchor: str, candidates: Candidates) -> str:
    """The first spelling in the link's style that leads to the target."""
    if not link.target and target == source and anchor:
        return ""
    paths = _spellings(source, link, target, candidates)
    for path in paths:
        shorter = [path.removesuffix(".md")] if _omits_extension(link) else []
        for spelling in [*shorter, path]:
            if spelling and resolve(source, link.kind, spelling, candidates) == target:
                return spelling
    return paths[-1]


def _spellings(source: str, link: Link, target: str, candidates: Candidates) -> list[str]:
    """The ways to write the target in the link's style, from the most wanted to the surest."""
    if link.target.startswith("/"):
        return ["/" + target.lstrip("/")]
    relative = relative_path(source, target)
    dotted = relative if relative.startswith("../") else f"./{relative}"
    if link.target.startswith("./"):
        return [dotted]
    if link.kind == "wiki":
        if link.target.startswith("../"):
            return [dotted]
        parts = target.split("/")
        suffixes = ["/".join(parts[-count:]) for count in range(1, len(parts) + 1)]
        return [*suffixes, dotted]
    if link.kind == "property" and _is_from_root(source, link.target, candidates):
        return [target, f"/{target}"]
    return [relative]


def _is_from_root(source: str, written: str, candidates: Candidates) -> bool:
    """Whether a path in a property starts at the vault's root, rather than at the note's folder."""
    if "/" not in written or written.startswith("../"):
        return False
    return resolve(source, "property", f"./{written}", candidates) is None


def _omits_extension(link: Link) -> bool:
    if link.kind == "wiki":
        return not link.target.lower().endswith(".md")
    if not link.target or link.target.endswith("/"):
        return False
    extension = posixpath.splitext(link.target)[1]
    return not extension


def _destination(old: str, path: str, anchor: str) -> str:
    """A Markdown link's destination, in angle brackets if the old one was."""
    if not old.startswith("<"):
        headings = map(percent_encode, anchor.split("#"))
        return _joined(percent_encode(path), "#".join(headings))
    path, anchor = _fit_for_angles(path), _fit_for_angles(anchor)
    if is_url(f"<{path}"):  # A name such as `re: plan.md` would be taken for a URL.
        path = f"./{path}"
    return f"<{_joined(path, anchor)}>"


def _fit_for_angles(text: str) -> str:
    return _UNFIT_FOR_ANGLES.sub(lambda found: f"%{ord(found[0]):02X}", text)


def _property(old: str, path: str, anchor: str) -> str:
    was_encoded = unquote(old) != old
    would_be_misread = is_url(path) or _UNFIT_FOR_PROPERTY.search(path) or unquote(anchor) != anchor
    if was_encoded or would_be_misread:
        return _joined(percent_encode(path), percent_encode(anchor))
    return _joined(path, anchor)


def _joined(path: str, anchor: str) -> str:
    return f"{path}#{anchor}" if anchor else path
