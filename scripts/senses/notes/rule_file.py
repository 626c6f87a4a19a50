"""Other coding tools' rule files, read as constraints that cover the files which they say they apply to."""

import re
from typing import TYPE_CHECKING, Any

from senses.notes import okf, routes

if TYPE_CHECKING:
    from senses.notes.frontmatter import Parsed

_CLAUDES = ".claude/rules"
# Each tool's folder, and its key for the files that a rule applies to.
FOLDERS = {
    _CLAUDES: "paths",
    ".cursor/rules": "globs",
    ".github/instructions": "applyTo",
    ".windsurf/rules": "globs",
    ".clinerules": "paths",
    ".kiro/steering": "fileMatchPattern",
}
_ALWAYS = (("alwaysApply", "true"), ("trigger", "always_on"), ("inclusion", "always"))


def folder_of(path: str) -> str:
    """The tool's folder around a file, with all that leads to it and a closing slash. Empty for any other file."""
    found = re.match(rf"(?:.*/)?(?:{'|'.join(map(re.escape, FOLDERS))})/", path)
    return found[0] if found else ""


def is_one(path: str) -> bool:
    return any(f"/{folder}/" in path for folder in FOLDERS)


def is_claudes(path: str) -> bool:
    """Claude Code loads these itself, at a Read, Edit or Write of a file that they apply to."""
    return f"/{_CLAUDES}/" in path


def as_keys(path: str, note: "Parsed") -> dict[str, Any]:
    """What the file says, as our own keys would. `path` is from the top of its repository."""
    from senses.notes.gist import opening_of  # Hooks load this module for the functions above.

    folder = folder_of(path)
    if not folder or path.lower().endswith("/readme.md"):
        return {}
    # Cursor's frontmatter only looks like YAML: it takes the rest of each line as it stands.
    meta = dict(re.findall(r"(?m)^(\w+):[ \t]*(.*?)\s*$", note.head)) if note.problem else note.meta
    tool = next(name for name in FOLDERS if folder.endswith(f"{name}/"))
    covered = routes.globs_under(meta, FOLDERS[tool])
    if tool == _CLAUDES and not covered:
        return {}  # It is in every conversation already.
    if any(okf.text_of(meta, key).lower() == value for key, value in _ALWAYS):
        covered = ["**"]
    if package := folder.removesuffix(f"{tool}/"):
        covered = [_inside(package, glob) for glob in covered]
    return {
        "type": okf.text_of(meta, "type") or routes.CONSTRAINT,
        "description": okf.description_of(meta) or opening_of(note.body),
        "covers": [*routes.covers(meta), *covered],
    }


def _inside(package: str, glob: str) -> str:
    """A rule in a package's own folder applies there, whether its patterns start from that folder or from the top."""
    if glob.startswith("!"):
        return "!" + _inside(package, glob.lstrip("!"))
    if glob.startswith(package):
        return glob
    is_anywhere = "/" not in glob.rstrip("/") and glob != "**"
    return package + ("**/" if is_anywhere else "") + glob.removeprefix("./").lstrip("/")
