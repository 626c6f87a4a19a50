"""What the person has excluded: by this device's setting, by the vault's own list, and before it was renamed.

The list is `senses-exclude.md`, which carries `exclude` from device to device and from one installation to the next.
It is a visible Markdown file, since Obsidian Sync carries no other kind by default. Each code block in it is a list of
patterns, as is the text between blocks, and a path is hidden if any list hides it.

An excluded file is never opened, so it is known again by what the file system says of it.
"""

import os
import re
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from senses.errors import SensesError
from senses.language import ENGLISH, speaking, tr, translatable
from senses.notes.names import icloud_stub_of
from senses.notes.text import UTF8, Encoding, decode, match_newlines, unix_newlines
from senses.vault import files, layout, patterns, places, state
from senses.vault.patterns import Rules
from senses.vault.settings import Settings

STEM = "senses-exclude"
FILE_NAME = f"{STEM}.md"

_OPENING = translatable(
    "# Hidden from Claude\n"
    "\n"
    "> senses never reads or shows what these gitignore-style patterns match, on any device. "
    "Add your own, one to a line.\n"
    "> To show something again, remove its pattern here, and from `exclude` in the `config.yaml` of each device.\n"
)
_FENCE = r"(?:`{3,}|~{3,})\w*"
_BULLET = r"^(?:[-*+]|\d+[.)])\s+(?:\[.\]\s+)?"
_WIKILINK = r"\[\[([^|#\]]+?)(?:\.md)?(?:[|#].*)?\]\]"

_SEARCH_SECONDS = 600  # A sync service may remove the old name some time before it brings the new one.
_NEWS_SECONDS = 7 * 24 * 3600
_RENAMED = translatable("An excluded folder or note was renamed, and stays hidden: its new name is now in {file}.")


class _Seen(NamedTuple):
    """An excluded folder or note, as it last was."""

    inode: int
    born: float  # Zero where the file system does not say.
    size: int
    modified: int
    changed: int
    holds: list[str]  # Of a folder: some of its files, each as a size and a name.
    missed_at: float = 0


class Exclusions:
    def __init__(self, root: str, settings: Settings) -> None:
        self.state = places.vault_state(root)
        self._root = root
        self._settings = settings
        self.lists: list[Rules] = []
        self.reload()

    def hides(self, path: str) -> bool:
        """A folder's path ends with a slash."""
        return any(patterns.matches(rules, path) for rules in self.lists)

    def reload(self) -> None:
        """Read the vault's list again, and add to it whatever has been renamed out of its pattern's reach."""
        own = [list(rule) for rule in self._settings.exclude_rules]
        carried = [[list(rule) for rule in rules] for rules in carried_rules(self._root)]
        self.lists = [own, *carried] if own and own not in carried else list(carried)
        if self.lists:
            self._follow_renames()

    def copy_into_vault(self) -> None:
        if self._settings.exclude:
            add_to_file(self._root, self._settings.exclude, translatable("From the settings of a device"))

    def remember(self, hidden: Iterable[str]) -> None:
        """Note what these files are, or the excluded folders that hold them, so as to know them under another name."""
        known = self._known()
        seen = {path: last for path, last in known.items() if self.hides(path)}
        for path in {self._outermost(path) for path in hidden}:
            if path.endswith("/") or (layout.is_note(path) and not is_exclude_file(path)):
                try:
                    seen[path] = _look_at(os.path.join(self._root, path), known.get(path))
                except OSError:
                    continue
        if seen != known:
            self._save(seen=seen)

    def news(self) -> list[str]:
        """What the person has yet to be told. The model may see it, so it names nothing that is hidden."""
        renamed_at = state.load(state.EXCLUDED, self).get("renamed_at", 0)
        return [tr(_RENAMED, file=FILE_NAME)] if time.time() - renamed_at < _NEWS_SECONDS else []

    def mark_told(self) -> None:
        if self.news():
            self._save(renamed_at=0)

    def _outermost(self, path: str) -> str:
        folders = (path[: place + 1] for place, character in enumerate(path) if character == "/")
        return next(filter(self.hides, folders), path)

    def _follow_renames(self) -> None:
        known = self._known()
        left = {path: last for path, last in known.items() if _inode(os.path.join(self._root, path)) != last.inode}
        left = {path: last for path, last in left.items() if self.hides(path)}
        if not left:
            return
        moves = dict(self._find(left))
        seen = {path: last for path, last in known.items() if path not in left}
        for path, last in left.items():
            missed_at = last.missed_at or time.time()
            if os.path.lexists(file := os.path.join(self._root, path)):
                seen[path] = _look_at(file)  # An editor has saved it by replacing it.
            elif path not in moves.values() and time.time() - missed_at < _SEARCH_SECONDS:
                seen[path] = last._replace(missed_at=missed_at)
        if moves:
            added = [literal_pattern(path) for path in sorted(moves)]
            self.lists.append([list(rule) for rule in patterns.compile_rules(added)])
            try:
                add_to_file(self._root, added, translatable("Renamed while hidden"))
            except OSError:
                return  # In a read-only vault, each process finds them anew.
            seen |= {path: _look_at(os.path.join(self._root, path)) for path in moves}
            self._save(seen=seen, renamed_at=time.time())
        elif seen != known:
            self._save(seen=seen)

    def _find(self, left: dict[str, _Seen]) -> Iterator[tuple[str, str]]:
        """The new path and the old one, of each of these that now lies in the open."""
        folders = {path: last for path, last in left.items() if path.endswith("/")}
        by_inode = {last.inode: path for path, last in left.items()}
        by_content = {(last.size, last.modified): path for path, last in left.items() if path not in folders}

        def earlier_path(entry: os.DirEntry[str], is_folder: bool) -> str:
            if not (is_folder or by_content):
                return ""
            status = entry.stat(follow_symlinks=False)
            old = by_inode.get(status.st_ino, "")
            # A new file often gets the inode of one that was deleted.
            if old and old.endswith("/") == is_folder and _birth(entry.path) == left[old].born:
                return old
            # A rename that arrives from another device is a copy.
            if is_folder:
                holds = set(_holds(entry.path)) if folders else set()
                return next((old for old, last in folders.items() if _mostly_same(holds, last.holds)), "")
            old = by_content.get((status.st_size, status.st_mtime_ns), "")
            return old if old and status.st_size and status.st_ctime_ns > left[old].changed else ""

        waiting = [""]
        while waiting:
            prefix = waiting.pop()
            for entry in _entries(os.path.join(self._root, prefix)):
                is_folder = entry.is_dir(follow_symlinks=False)
                path = prefix + entry.name + ("/" if is_folder else "")
                if self.hides(path):
                    continue
                try:
                    old = earlier_path(entry, is_folder)
                except OSError:
                    continue
                if old:
                    yield path, old
                elif is_folder:
                    waiting.append(path)

    def _known(self) -> dict[str, _Seen]:
        return {path: _Seen(*last) for path, last in state.load(state.EXCLUDED, self).get("seen", {}).items()}

    def _save(self, **values: Any) -> None:
        try:
            state.update(state.EXCLUDED, values, self)
        except OSError:
            return  # Reading has to work on a full disk. The next process looks again.


def is_exclude_file(path: str) -> bool:
    """Whether this is the list, or a conflict copy of it. Every sync service names one by adding to the stem."""
    lowered = path.lower()
    return lowered.startswith(STEM) and lowered.endswith(".md") and "/" not in lowered


def add_to_file(root: str, wanted: Sequence[str], heading: str) -> None:
    """Append those of these patterns that the file does not apply yet, with the `!` exceptions to them."""
    file = os.path.join(root, FILE_NAME)
    text, encoding = _read(file)
    present = [held for listed in _lists(text) for held in _with_exceptions([pattern for _, pattern in listed])]
    as_read = [pattern for listed in _lists(_block(wanted)) for _, pattern in listed]
    missing = {
        pattern
        for pattern, exceptions in _with_exceptions(as_read)
        if not any(pattern == other and theirs <= exceptions for other, theirs in present)
    }
    if missing:
        from senses.vault import own_language

        block = _block([pattern for pattern in as_read if pattern in missing or pattern.startswith("!")])
        with speaking(own_language.stored(root) or ENGLISH):
            addition = match_newlines(f"{'' if text else tr(_OPENING)}\n## {tr(heading)}\n\n{block}", text)
        # Hooks add to it without the lock, and appending cannot undo what another process has just added.
        with open(file, "ab") as opened:
            opened.write(addition.encode(encoding.codec))


def joined_files(ours: bytes, theirs: bytes) -> bytes:
    """One file out of two that git could not merge. It hides whatever either did."""
    text = unix_newlines(decode(theirs)[0]).rstrip("\n") + "\n"
    if len(re.findall(rf"(?m)^\s*{_FENCE}\s*$", text)) % 2:
        text += "```\n"
    held = [[pattern for _, pattern in listed] for listed in _lists(text)]
    for listed in _lists(decode(ours)[0]):
        if (own := [pattern for _, pattern in listed]) not in held:
            text += "\n" + _block(own)
    return text.encode()


def literal_pattern(path: str) -> str:
    """The pattern that matches this path alone. A folder's ends with a slash."""
    plain = re.sub(r"[\\{}\r\n]|\s$", "?", path)  # These have no escape that `patterns` accepts.
    return "/" + re.sub(r"[*\[\]]", r"\\\g<0>", plain)


def carried_rules(root: str) -> list[Rules]:
    """The lists of the file and its conflict copies. One that cannot be read is an error: it may hide a diary."""
    found = []
    for name in sorted(name for name in os.listdir(root) if STEM in name.lower()):
        file = os.path.join(root, name)
        if is_exclude_file(name):
            found += state.cached_parse(file, partial(_compiled, file))["rules"]
        elif is_exclude_file(icloud_stub_of(name) or ""):
            raise SensesError(f"iCloud has taken {FILE_NAME} off this disk. Download it in {root}, and try again.")
    return found


def _block(listed: Sequence[str]) -> str:
    return "\n".join(["```", *listed, "```\n"])


def _with_exceptions(listed: Sequence[str]) -> Iterator[tuple[str, set[str]]]:
    """Each pattern that hides, with the `!` patterns that follow it."""
    exceptions: set[str] = set()
    for pattern in reversed(listed):
        if pattern.startswith("!"):
            exceptions = exceptions | {pattern}
        else:
            yield pattern, exceptions


def _compiled(file: str) -> dict[str, Any]:
    compiled = []
    for listed in _lists(_read(file)[0]):
        together: list[Sequence[Any]] = []
        for line, pattern in listed:
            try:
                patterns.refuse_unmatchable(pattern, "the vault")
                together += patterns.compile_rules([pattern])
            except SensesError as error:
                # The model may see this message, so it does not quote the pattern.
                raise SensesError(
                    f"{file}, line {line}: expected a gitignore-style pattern from the top of the vault, "
                    "with forward slashes. Mend it and try again."
                ) from error
        compiled.append(together)
    return {"rules": compiled}


def _lists(text: str) -> list[list[tuple[int, str]]]:
    """The patterns, with their line numbers. Any line but a heading or a quotation is one, so that none is missed."""
    lists: list[list[tuple[int, str]]] = [[]]
    in_block = False
    for number, written in enumerate(unix_newlines(text).split("\n"), 1):
        line = written.replace("\ufeff", "").strip()
        if re.fullmatch(_FENCE, line):
            in_block = not in_block
            lists.append([])
        elif line and not line.startswith("#" if in_block else ("#", ">")):
            lists[-1].append((number, _without_markup(line)))
    return [listed for listed in lists if listed]


def _without_markup(line: str) -> str:
    """The pattern in a line such as "- `Diary/`" or "[[Passwords]]"."""
    item = re.sub(_BULLET, "", line)
    if link := re.fullmatch(_WIKILINK, item):
        return f"{link[1]}.md"
    return item[1:-1] if len(item) > 2 and item[0] == item[-1] and item[0] in "`'\"" else item


def _read(file: str) -> tuple[str, Encoding]:
    try:
        data = files.read_bytes(file)
        text, encoding = decode(data) if data else ("", UTF8)
    except (OSError, SensesError) as error:
        raise SensesError(f"{file} cannot be read: {error}") from error
    if not encoding.codec.startswith("utf"):  # A name that was read in the wrong encoding would match nothing.
        raise SensesError(f"{file} is not in Unicode, so its patterns are uncertain. Save it as UTF-8, and try again.")
    return text, encoding


def _inode(file: str) -> int | None:
    try:
        return os.lstat(file).st_ino
    except OSError:
        return None


def _look_at(file: str, last: _Seen | None = None) -> _Seen:
    status = os.lstat(file)
    if last and (last.inode, last.changed, last.missed_at) == (status.st_ino, status.st_ctime_ns, 0):
        return last
    holds = _holds(file) if file.endswith("/") else []
    return _Seen(status.st_ino, _birth(file), status.st_size, status.st_mtime_ns, status.st_ctime_ns, holds)


def _entries(folder: str) -> list[os.DirEntry[str]]:
    try:
        return [entry for entry in os.scandir(folder) if entry.name[0] != "."]
    except OSError:
        return []


def _holds(folder: str, most: int = 20) -> list[str]:
    """The first files in or below a folder, by name."""
    found: list[str] = []
    for entry in sorted(_entries(folder), key=lambda entry: entry.name):
        if len(found) == most:
            break
        if entry.is_dir(follow_symlinks=False):
            found += [f"{entry.name}/{held}" for held in _holds(entry.path, most - len(found))]
        else:
            found.append(f"{entry.name} {entry.stat(follow_symlinks=False).st_size}")
    return found


def _mostly_same(one: set[str], other: list[str]) -> bool:
    return 2 * len(one.intersection(other)) > max(len(one), len(other))


def _birth(file: str) -> float:
    """When the file was made. On Linux only `statx` says, and Python has no call for it."""
    if sys.platform != "linux":
        return float(getattr(os.lstat(file), "st_birthtime", 0))
    import ctypes
    import struct

    working_folder, no_follow, want_birth, birth_offset = -100, 0x100, 0x800, 80
    answer = ctypes.create_string_buffer(256)
    if statx := getattr(ctypes.CDLL(None), "statx", None):
        statx(working_folder, os.fsencode(file), no_follow, want_birth, answer)
    seconds, nanoseconds = struct.unpack_from("qI", answer, birth_offset)
    return float(seconds + nanoseconds / 1e9)
