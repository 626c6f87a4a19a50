"""One vault: which files it has, and which of them may be seen or changed."""

import os
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property

from senses.language import ENGLISH, translatable
from senses.notes.names import fold
from senses.vault import exclusions, git_files, layout, obsidian, places, presence, quoting, settings
from senses.vault.exclusions import Exclusions
from senses.vault.files import Spelling
from senses.vault.obsidian import Obsidian
from senses.vault.settings import Settings

HOUSEKEEPING = translatable("index, log and schema")


class Vault:
    def __init__(self, root: str, settings: Settings, reach: tuple[str, ...] | None = None, checkout: str = "") -> None:
        self.root = root
        self.settings = settings
        self.reach = reach  # The keys of the projects whose notes are listed, or None for all. See `index/gate.py`.
        self.checkout = checkout  # The top of the worktree from which it is seen, if any.
        self.state = places.vault_state(root)

    def reaching(self, reach: tuple[str, ...] | None, checkout: str = "") -> "Vault":
        if (reach, checkout) == (self.reach, self.checkout):
            return self
        other = Vault(self.root, self.settings, reach, checkout)
        other.exclusions = self.exclusions
        return other

    def whole(self) -> "Vault":
        """The same vault with the notes of every project."""
        return self.reaching(None)

    def file(self, path: str) -> str:
        """The place on disk of a vault path. An external path is absolute already."""
        return os.path.join(self.root, path)

    def path_of(self, file: str) -> str | None:
        """The vault path of a file as the disk lists it, with symlinks and `..` resolved; None if it lies outside."""
        real = "" if "\0" in file else os.path.realpath(self.file(file))
        top, rest = real[: len(self.root)], real[len(self.root) :]
        if not places.is_inside(real, top) or fold(top) != fold(self.root):
            return None
        spelling = Spelling()
        if top != self.root and spelling.of_path("/", top) != spelling.of_path("/", self.root):
            return None
        return spelling.of_path(self.root, rest.lstrip("/")) if rest else "."

    def is_hidden(self, path: str) -> bool:
        """Whether senses must act as if the file did not exist: a name starts with a dot, or it is excluded."""
        return path.startswith(".") or "/." in path or self._is_excluded(path)

    def _is_excluded(self, path: str) -> bool:
        """The conflict copies and the questions that quote a note are excluded with it."""
        if exclusions.is_exclude_file(path):
            return True
        if not self.exclusions.lists:
            return False
        return any(map(self.exclusions.hides, (path, *quoting.subjects(self.root, path))))

    @cached_property
    def exclusions(self) -> Exclusions:
        return Exclusions(self.root, self.settings)

    @cached_property
    def other_worktrees(self) -> list[str]:
        """Those beside `checkout`, whose shared notes are other branches'. The main checkout's hold in all."""
        others = git_files.other_checkouts(self.checkout) if self.checkout else []
        return [other for other in others if git_files.is_linked_worktree(other)]

    @cached_property
    def obsidian(self) -> Obsidian:
        return obsidian.load(self.root)

    @cached_property
    def schema(self) -> str:
        """The path of the note that says how this wiki is kept. Empty if the settings name none."""
        written = self.settings.schema
        return written if not written or layout.is_note(written) else f"{written}.md"

    @cached_property
    def clippings(self) -> list[str]:
        """The folders, besides raw/, in which sources arrive."""
        setting = self.settings.clippings
        written = [setting] if isinstance(setting, str) else setting
        folders = [self.path_of(os.path.expanduser(folder)) for folder in written]
        return [folder for folder in folders if folder and folder != "."]

    @property
    def language(self) -> str:
        """The language that senses writes in here."""
        from senses.vault import own_language

        return own_language.stored(self.root) or ENGLISH

    def is_template(self, path: str) -> bool:
        return any(fold(path).startswith(fold(folder)) for folder in self.obsidian.templates)

    def is_housekeeping(self, path: str) -> bool:
        """Whether this is the wiki's own index, log or schema."""
        return layout.is_housekeeping(path) or fold(path) == fold(self.schema)

    def aside_as(self, path: str) -> str:
        """Why a note is set aside, or else "". Such a note is found by a search, last, and is never volunteered."""
        if layout.is_external(path):
            return ""
        if self.is_template(path):
            return translatable("templates")
        is_excluded = any(fold(path).startswith(fold(start)) for start in self.obsidian.excluded_starts)
        if is_excluded or any(obsidian.matches(pattern, path) for pattern in self.obsidian.excluded_patterns):
            return translatable("excluded in Obsidian")
        return layout.clutter_kind(path) or (HOUSEKEEPING if self.is_housekeeping(path) else "")

    def has_own_keys(self, path: str, meta: Mapping[str, object]) -> bool:
        """Whether a note's frontmatter is as the wiki's schema wants it, so that senses adds none of its keys."""
        if layout.is_external(path) or "generated" in meta:
            return False
        is_page = layout.is_wiki(path) or not layout.is_kept(path)
        return self.is_housekeeping(path) or (bool(self.schema) and is_page)

    def is_source(self, path: str) -> bool:
        """Whether the file is material to learn from: in raw/, or in a folder of clippings."""
        return layout.is_raw(path) or any(places.is_inside(fold(path), fold(folder)) for folder in self.clippings)

    def is_writable(self, path: str) -> bool:
        """Whether the path is in the model's layer, or in a folder that the person has opened to senses."""
        if layout.is_kept(path):
            return layout.is_model_layer(path)
        opened = (fold(os.path.normpath(name)).strip("/") for name in self.settings.writable)
        return any(name in ("", ".") or places.is_inside(fold(path), name) for name in opened)

    def walk(self, folder: str = "", *, excluded_too: bool = False) -> Iterator[tuple[str, os.DirEntry[str]]]:
        """Every visible file, attachments too. Symlinks are not followed, and unreadable folders are passed over."""
        for path, entry in self.entries(folder):
            is_file = entry.name[0] != "." and entry.is_file(follow_symlinks=False)
            if is_file and (path.isascii() or is_unicode(path)) and (excluded_too or not self._is_excluded(path)):
                yield path, entry

    def entries(
        self,
        folder: str = "",
        *,
        enter: Callable[[str], bool] = lambda _: True,
        on_error: Callable[[OSError], None] = lambda _: None,
    ) -> Iterator[tuple[str, os.DirEntry[str]]]:
        """Everything but folders, hidden or not, in the folders that `enter` accepts. No dot-folder is entered."""
        waiting = [folder + "/" if folder else ""]
        while waiting:
            prefix = waiting.pop()
            try:
                found = list(os.scandir(self.file(prefix)))
            except OSError as error:
                on_error(error)
                continue
            for entry in found:
                path = prefix + entry.name
                if not entry.is_dir(follow_symlinks=False):
                    yield path, entry
                elif entry.name[0] != "." and enter(f"{path}/"):
                    waiting.append(f"{path}/")


def is_unicode(name: str) -> bool:
    """A name in a legacy encoding cannot be put in JSON or SQLite."""
    try:
        name.encode()
    except UnicodeEncodeError:
        return False
    return True


def chosen_root(chosen: Settings) -> str:
    return places.absolute(os.environ.get("SENSES_VAULT") or chosen.vault)


def open_vault(folder: str = "") -> Vault:
    """The vault in `folder`, or else the one that the environment or the settings name."""
    chosen = settings.load()
    root = places.absolute(folder) if folder else chosen_root(chosen)
    presence.require(root)
    vault = Vault(root, chosen)
    vault.exclusions = Exclusions(root, chosen)  # At once, so that nothing runs while the list cannot be read.
    return vault
