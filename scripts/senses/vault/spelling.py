"""The name by which a disk lists a file. macOS, exFAT and most network shares also answer to other spellings of it.

Inode numbers cannot tell: some of those disks give each spelling its own. So the folder is listed.
"""

import os
import unicodedata

from senses.notes.names import fold


class Spelling:
    """Lists each folder at most once, so keep one only for as long as no name changes."""

    def __init__(self) -> None:
        self._listings: dict[str, set[str]] = {}

    def of_name(self, file: str) -> str:
        """The file's own name as its folder lists it. Where there is no such file, the name as it was given."""
        folder, name = os.path.split(file)
        if not _has_other_spellings(folder, name):
            return name
        listed = self._listing(folder)
        if name in listed:
            return name
        # `fold` also joins names that every disk keeps apart, such as full-width letters, so it comes second.
        for key in (_caseless, fold):
            wanted = key(name)
            for other in listed:
                if key(other) == wanted:
                    return other
        return name

    def of_path(self, top: str, path: str) -> str:
        """A path from the folder `top`, with each of its steps as the disk lists it."""
        steps: list[str] = []
        for name in path.split("/"):
            steps.append(self.of_name(os.path.join(top, *steps, name)))
        return "/".join(steps)

    def is_other_case(self, file: str) -> bool:
        """Whether the file answers to this name, but is listed in another letter case."""
        return differ_in_case(self.of_name(file), os.path.basename(file))

    def _listing(self, folder: str) -> set[str]:
        if folder not in self._listings:
            try:
                self._listings[folder] = set(os.listdir(folder))
            except OSError:
                self._listings[folder] = set()
        return self._listings[folder]


def differ_in_case(one: str, other: str) -> bool:
    """Of two spellings of one name. Unicode form does not count, as some disks store only one."""
    return unicodedata.normalize("NFC", one) != unicodedata.normalize("NFC", other)


def is_taken(file: str) -> bool:
    """Whether a file has this name in any spelling. `lexists` alone can remember one that has just been removed."""
    folder, name = os.path.split(file)
    return os.path.lexists(file) and fold(name) in map(fold, os.listdir(folder))


def _has_other_spellings(folder: str, name: str) -> bool:
    """A quick test, which spares a disk that tells all names apart from ever being listed."""
    others = {name.swapcase()}
    if not name.isascii():
        others |= {unicodedata.normalize(form, name) for form in ("NFC", "NFD")}
    others.discard(name)
    is_other_found = any(os.path.lexists(os.path.join(folder, other)) for other in others)
    return is_other_found and os.path.lexists(os.path.join(folder, name))


def _caseless(name: str) -> str:
    return unicodedata.normalize("NFC", name.lower())
