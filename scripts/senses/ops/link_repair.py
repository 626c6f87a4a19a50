"""Rewriting links so that they still work after a note, or a section of one, has moved."""

import posixpath
from collections.abc import Callable, Collection, Sequence
from typing import Any, NamedTuple

from senses.errors import SensesError
from senses.notes import canvas, frontmatter, okf, relink, splice
from senses.notes.links import Link, find_links, html_links
from senses.notes.names import fold
from senses.notes.resolve import Candidates, resolve
from senses.notes.text import listed
from senses.ops.draft import Draft
from senses.vault import external, layout, unseen
from senses.vault.vault import Vault

Place = tuple[str, str]  # A path and an anchor in it.


class Repair(NamedTuple):
    """Make every link lead where it led before, or to where that has gone.

    Comparing before and after also catches a link that a newly arrived name would silently take over.
    """

    draft: Draft
    before: Candidates  # Looks up names as they were before the move.
    follow: Callable[[str, str], Place]  # Gives the new place of an old path and anchor.
    spared: Collection[str] = ()  # Links that stay as they are, as `links_in` gives them.

    def text(self, text: str, was: str, now: str) -> str:
        """Repair the links in text that was in the note `was` and will be in the note `now`."""
        changes = []
        links = _every_link(text)
        for link in links:
            if link.written in self.spared:
                continue
            old_target = _target_of(link, was, self.before)
            if old_target is None:
                continue  # A page not yet written: never repaired by guessing.
            new_target, new_anchor = self.follow(old_target, link.anchor)
            reached = _target_of(link, now, self.draft.named)
            # Obsidian also finds a relative link by its last part, but other readers do not.
            is_no_longer_exact = _is_exact(was, link, old_target) and not _is_exact(now, link, new_target)
            if reached != new_target or link.anchor != new_anchor or is_no_longer_exact:
                changes.append((link, new_target, new_anchor))
        if not changes:
            return text
        repaired = relink.retarget(text, now, changes, self.draft.named)
        # A `$` or a backtick in a name can pair up with one nearby, and turn the link into math or code.
        if len(_every_link(repaired)) != len(links):
            raise SensesError(f"With that name, a link in {now} would stop being a link. Choose a plainer name.")
        return repaired

    def note(self, path: str, was: str | None = None) -> None:
        """Repair the links in one note. `was` is its old path, if it has moved."""
        write_repaired(self.draft, path, self.text(self.draft.text(path), was or path, path))

    def others(self, *paths: str) -> None:
        """Repair every other note and canvas that links to a name of these paths, the person's own included."""
        for linker in self.draft.linkers(*paths):
            if linker not in paths and may_repair(self.draft.vault, linker):
                self.note(linker)
        for path in self.draft.canvases():
            try:
                self.canvas(path, paths)
            except (SensesError, OSError) as error:
                self.draft.warn(f"The cards of {path} were not repaired. {error}")
        if places := unseen.places(self.draft.vault):
            named = listed([f"{place.path} {place.cause}" for place in places])
            self.draft.warn(f"Any links in these were not repaired: {named}.")

    def canvas(self, path: str, moved: Sequence[str]) -> None:
        """A card names its file by the whole path from the vault's root, and its text is Markdown."""
        text = self.draft.text(path)
        by_folded_path = {fold(each): each for each in reversed(moved)}
        edits = []
        for card in canvas.cards(text):
            if words := card.get("text"):
                edits += words.set_to(self.text(words.value, path, path))
            file, subpath = card.get("file"), card.get("subpath")
            if file is None or fold(file.value) not in by_folded_path:
                continue
            old_target = by_folded_path[fold(file.value)]
            old_anchor = subpath.value.removeprefix("#") if subpath else ""
            target, anchor = self.follow(old_target, old_anchor)
            if target != old_target:
                edits += file.set_to(target)
            if subpath and anchor != old_anchor:
                edits += subpath.set_to(f"#{anchor}")
        if edits:
            self.draft.write(path, splice.apply_edits(text, edits))


def may_repair(vault: Vault, path: str) -> bool:
    if layout.is_external(path):
        return external.is_shared(vault, path)
    return layout.is_note(path) and not layout.is_dream(path) and not vault.is_hidden(path)


def relocate(draft: Draft, old: str, new: str) -> None:
    """Move a note, with its own links and those that lead to it."""

    def follow(path: str, anchor: str) -> Place:
        if path == old:
            return new, anchor
        return path, anchor

    repair = Repair(draft, draft.names_now(old, new), follow)
    draft.move(old, new)
    repair.note(new, was=old)
    repair.others(old, new)


def write_repaired(draft: Draft, path: str, text: str) -> None:
    """Write a text that differs only in its links or footnotes, so that the note's reviews stay valid."""
    before = draft.text(path)
    if text != before:
        draft.write(path, _keeping_reviews(before, text))


def _keeping_reviews(before: str, after: str) -> str:
    """The repaired text, in which each review of the old body is one of the new. A void review stays void."""
    old, new = frontmatter.parse(before), frontmatter.parse(after)
    value = new.meta.get("verified")
    reviews: list[Any] = value if isinstance(value, list) else [value]
    if not value or new.problem or not all(isinstance(review, dict) for review in reviews):
        return after
    old_digest, new_digest = okf.body_digest(old.body), okf.body_digest(new.body)
    carried = []
    for review in reviews:
        is_of_old_body = okf.text_of(review, "digest") == old_digest
        carried.append(review | {"digest": new_digest} if is_of_old_body else review)
    if carried == reviews:
        return after
    return splice.set_keys(after, {"verified": carried})


def links_in(text: str) -> set[str]:
    return {link.written for link in _every_link(text)}


def _every_link(text: str) -> list[Link]:
    return [*find_links(text), *html_links(text)]


def _target_of(link: Link, source: str, names: Candidates) -> str | None:
    """The file that a link in `source` leads to. A link that has only an anchor leads to `source` itself."""
    if not link.target:
        return source
    return resolve(source, link.kind, link.target, names)


def _is_exact(source: str, link: Link, target: str) -> bool:
    """Whether the link spells out the relative path from `source` to `target`."""
    joined = posixpath.join(posixpath.dirname(source), link.target)
    spelled = fold(posixpath.normpath(joined))
    return link.kind != "wiki" and fold(target) in (spelled, f"{spelled}.md")
