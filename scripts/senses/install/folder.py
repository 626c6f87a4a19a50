"""Writing and removing the skill folder in a client's configuration.

A marker file in the folder lists the files that senses wrote, so that only those are ever removed.
"""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from senses import __version__, bundle
from senses.errors import SensesError
from senses.vault import files

FORMAT = 1
MARKER = ".installed-by-senses.json"


def shipped_skill() -> dict[str, str]:
    """The skill's files, by their path in the folder."""
    top = Path(bundle.path("skills", "memory"))
    found = (file for file in sorted(top.rglob("*")) if file.is_file() and file.suffix in (".md", ".json"))
    return {file.relative_to(top).as_posix(): file.read_text("utf-8") for file in found}


def placed(text: str, folder: Path) -> str:
    """Write the folder's path in place of ${CLAUDE_SKILL_DIR}, for a reader that does not expand it."""
    return text.replace("${CLAUDE_SKILL_DIR}", str(folder))


def is_ours(folder: Path) -> bool:
    return (folder / MARKER).is_file()


def marker(folder: Path) -> dict[str, Any]:
    stored = files.read_json(str(folder / MARKER))
    if stored.get("format", FORMAT) != FORMAT:
        raise SensesError(f"{folder} was installed by a newer senses. Upgrade this one.")
    return stored


def is_free(folder: Path) -> bool:
    is_empty = folder.is_dir() and not any(folder.iterdir())
    return not os.path.lexists(folder) or is_empty or is_ours(folder)


def check_free(folder: Path) -> None:
    if not is_free(folder):
        raise SensesError(f"{folder} exists and is not from senses, so it was left alone. Move it, then install again.")


def write(folder: Path, contents: Mapping[str, str], **remarks: Any) -> None:
    """Make the folder hold `contents`, and keep `remarks` in its marker.

    The marker is written first, so that the next run can finish one that was interrupted.
    """
    check_free(folder)
    before = marker(folder)
    missing_parents = [parent for parent in folder.parents if not parent.exists()]
    created = before.get("created", len(missing_parents))  # How many folders above it `remove` may take away.
    stored = {**before, **remarks, "format": FORMAT, "version": __version__, "created": created}
    _put(folder / MARKER, json.dumps({**stored, "files": sorted({*contents, *listed(folder)})}))
    for path, text in contents.items():
        _put(folder / path, text)
    for path in listed(folder):
        if path not in contents:
            _delete(folder, path)
    _put(folder / MARKER, json.dumps({**stored, "files": sorted(contents)}))


def differing(folder: Path, contents: Mapping[str, str]) -> list[str]:
    """The paths whose files are missing, or do not hold the given text."""
    return [path for path, text in contents.items() if files.read_bytes(str(folder / path)) != os.fsencode(text)]


def remove(folder: Path) -> bool:
    """Take out our files, and the folders that were made for them. False if the folder is not ours."""
    if not is_ours(folder):
        return False
    created = marker(folder).get("created", 0)
    for path in (*listed(folder), MARKER):
        _delete(folder, path)
    _remove_if_empty([folder, *folder.parents[:created]])
    return True


def listed(folder: Path) -> list[str]:
    """The files that the marker lists, except any whose path would lead out of the folder."""
    paths = marker(folder).get("files", ())
    return [path for path in paths if not os.path.isabs(path) and ".." not in path.split("/")]


def _put(file: Path, text: str) -> None:
    data = os.fsencode(text)
    if files.read_bytes(str(file)) != data:  # An open client reloads the skill at every touch.
        files.replace(str(file), data, 0o755 if text.startswith("#!") else 0o644)


def _delete(folder: Path, path: str) -> None:
    files.remove(str(folder / path))
    _remove_if_empty([folder / parent for parent in Path(path).parents[:-1]])


def _remove_if_empty(folders: list[Path]) -> None:
    for folder in folders:
        try:
            folder.rmdir()
        except OSError:
            return
