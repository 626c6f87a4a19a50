"""What a note in a repository's shared bundle may refer to: the web and that repository, nothing private."""

import os
import re
from collections.abc import Iterable, Mapping
from typing import Any
from urllib.parse import unquote

from senses.errors import SensesError
from senses.notes import frontmatter, okf
from senses.notes.links import find_links, relative_url
from senses.notes.resolve import Candidates, resolve
from senses.notes.text import decode, line_breaks, listed
from senses.vault import citations, git, layout, places
from senses.vault.git_files import top_of
from senses.vault.journal import Edit
from senses.vault.vault import Vault

THE_USER = r"(?i)\bthe user\b"
_WHO_KEYS = ("decided_by", "decided_before", "answered_by")
# The person, as one of those keys may name them: alone, among others, or before a date in brackets.
_THE_PERSON = re.compile(r"(?i)(^|, *| and |、)(?:the user|user|me|ユーザー?|本人)(?= *(?:$|[,(（、]|and ))")
# A file:/// or obsidian:// URL, up to whatever ends it in Markdown or starts its fragment.
_LOCAL_URL = re.compile(r"""(?:file://(?=/)|obsidian://)[^\s()<>"'#]++""")


def private_references(vault: Vault, path: str, text: str, candidates: Candidates) -> list[tuple[int, str]]:
    """The lines on which the shared note at `path` names a private note or a place outside its repository."""
    root = top_of(os.path.dirname(path))
    found = [(line_breaks(text, 0, url.start()) + 1, url[0]) for url in _LOCAL_URL.finditer(text)]
    for link in find_links(text):
        if not link.target or citations.is_citation(link) or resolve(path, link.kind, link.target, candidates):
            continue
        place = os.path.normpath(os.path.join(os.path.dirname(path), os.path.expanduser(link.target)))
        is_elsewhere = not places.is_inside(place, root) and (link.target[0] != "/" or os.path.lexists(place))
        is_in_vault = resolve("note.md", link.kind, link.target.lstrip("./"), candidates)
        if is_elsewhere or (is_in_vault and not os.path.lexists(place)):
            found.append((link.line, link.target))
    for cited, entry in citations.cited_files(vault, path, frontmatter.parse(text).meta, candidates):
        resource = okf.text_of(entry, "resource")
        if not places.is_inside(cited, root) and not _LOCAL_URL.match(resource):
            found.append((citations.line_of(text, entry), resource))
    return sorted(found)


def refuse_new_references(vault: Vault, edits: Iterable[Edit], candidates: Candidates) -> None:
    """Refuse a change that adds a private reference to a shared note. Those that it had already are left to lint."""
    for edit in edits:
        if layout.is_external(edit.path) and edit.after is not None:
            before = _private_targets(vault, edit.path, edit.before, candidates)
            after = _private_targets(vault, edit.path, edit.after, candidates)
            if added := sorted(after - before):
                raise SensesError(
                    f"{edit.path} is shared, and teammates cannot see {listed(added)}. "
                    "Nothing was written. Promote that note, or leave the link or citation out."
                )


def _private_targets(vault: Vault, path: str, data: bytes | None, candidates: Candidates) -> set[str]:
    text, _ = decode(data or b"")
    return {target for _, target in private_references(vault, path, text, candidates)}


def with_relative_urls(path: str, text: str) -> str:
    """The text with its file:// links into the repository made relative, so that they hold in every clone."""
    root = top_of(os.path.dirname(path))

    def relative(url: re.Match[str]) -> str:
        target = unquote(url[0].removeprefix("file://"))
        return relative_url(path, target) if places.is_inside(target, root) else url[0]

    return _LOCAL_URL.sub(relative, text)


def named_deciders(vault: Vault, path: str, meta: Mapping[str, Any]) -> dict[str, Any]:
    """The keys to change in the shared note at `path`: a teammate would take "the user" to mean themselves."""

    def named(value: Any) -> Any:
        if isinstance(value, list):
            return [named(item) for item in value]
        if isinstance(value, str):
            return _THE_PERSON.sub(lambda found: found[1] + _name_of_person(vault, path), value)
        return value

    renamed = {key: named(value) for key, value in meta.items() if key.lower() in _WHO_KEYS}
    return {key: value for key, value in renamed.items() if value != meta[key]}


def _name_of_person(vault: Vault, path: str) -> str:
    """The `user` setting, else the name that teammates know from commits. A login such as `ubuntu` names nobody."""
    name = vault.settings.user.removeprefix("human:") or git.author_name(top_of(os.path.dirname(path)))
    if not name:
        raise SensesError(
            'Teammates cannot tell who "the user" is, and no name is known. Nothing was written. '
            "Put the name in `decided_by`, or set `user` in config.yaml or git's `user.name`."
        )
    return name
