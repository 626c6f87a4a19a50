"""What the writer of a rule is told at once: that a route cannot parse, is missing, is too wide, or what it matches."""

import os
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from senses.errors import SensesError
from senses.index import route_rows
from senses.index.routes import CODE, NAMED_FILE
from senses.notes import command_routes, line_patterns, okf, routes, source_code
from senses.notes.names import fold
from senses.notes.text import counted, listed, one_line
from senses.ops.memory import Memory
from senses.recall import rules, transcript
from senses.recall.rules import Breach, FileChange, Rule
from senses.vault import drift, external, git, git_changes, patterns, places
from senses.vault.projects import Project

_TYPES_THAT_NEED_A_ROUTE = ("decision", "constraint")
_EVERYDAY_PROGRAMS = ("git", "python", "python3", "node", "bash", "sh", "cd", "ls", "cat", "grep", "echo")
_DATA = (".json", ".yaml", ".yml", ".toml", ".xml", ".svg", ".html")
_FILES_OFFERED = 6
_PLACES_SHOWN = 3
_GIT_SECONDS = 2
_MOST_CHARS_READ = 30_000_000
_FILES_READ_AT_ONCE = 50
_MANY_LINES = 100
_FEW_FILES = 20  # With fewer, any folder may be most of a project.
_USE_PATTERNS = "Name the files that it is about, or add `when_added` with the code that would break it."


def refuse_unparsable(key: str, value: Any, before: Any) -> None:
    """Items that the note had `before` are left to lint, so that they do not stand in the way of other changes."""
    problems = []
    if key in routes.PATTERN_KEYS:
        problems = [each for each in line_patterns.problems(value) if each not in line_patterns.problems(before)]
    elif key == "commands":
        added = [line for line in routes.commands({key: value}) if line not in routes.commands({key: before})]
        problems = command_routes.problems(added)
    elif key == "covers":
        added = [glob for glob in routes.covers({key: value}) if glob not in routes.covers({key: before})]
        problems = [problem for glob in added if (problem := _problem_of_glob(glob))]
    if problems:
        raise SensesError(f"Nothing was written. In `{key}`, {problems[0]}.")


def _problem_of_glob(glob: str) -> str:
    try:
        patterns.refuse_unmatchable(glob, "the top of the project")
    except SensesError as error:
        return str(error)
    if drift.is_everything(glob) or drift.rules([drift.spelled_out(glob)]):
        return ""
    return f"{glob!r} is not a gitignore-style pattern, or has too many stars"


def advice(memory: Memory, path: str, meta: Mapping[str, Any]) -> list[str]:
    """How the note's routes would fare in the current project."""
    notices = []
    for key in routes.PATTERN_KEYS:
        notices += [f"In `{key}`, {doubt}." for doubt in line_patterns.doubts(okf.value_of(meta, key))]
    for command in routes.commands(meta):
        if command in _EVERYDAY_PROGRAMS:
            notices.append(f"In `commands`, `{command}` is too wide: it matches every use. Add the words that follow.")
    project = memory.project
    rule = rules.rule_of(path, meta)
    if rule and not routes.is_constraint(meta):
        notices.append("Only a `constraint` stops a change. A note of this type is told after one that matches.")
    # A job may know of no files but those that the ledger lists.
    if project and not memory.caller.run and (rule or routes.covers(meta)) and drift.is_about(project, path, meta):
        with suppress(SensesError):  # Without git there is no list of files.
            files = _files_of(memory, project.root)
            notices += _matches_today(project, rule, files) if rule else _too_wide(meta, files)
            notices += _misplaced(meta, files)
    return notices


def still_watched(meta: Mapping[str, Any]) -> list[str]:
    """For a rule that has been reworded, and has kept its patterns."""
    written = [f"`{one_line(each)}`" for each in (*routes.when_added(meta), *routes.when_removed(meta))]
    return [f"It still watches for {listed(written)}. If that no longer fits, `set` its patterns."] if written else []


def _files_of(memory: Memory, root: str) -> list[str]:
    """Less private folders, and a vault inside the project, whose notes may be hidden."""
    files = git.names(root, "ls-files", "-co", "--exclude-standard", seconds=_GIT_SECONDS)
    left_out = set()
    for folder in {os.path.dirname(file) for file in files}:
        full = os.path.normpath(os.path.join(root, folder))
        if external.is_vault_or_private(memory.vault, full):
            left_out.add(folder)
    return [file for file in files if os.path.dirname(file) not in left_out]


def _misplaced(meta: Mapping[str, Any], files: list[str]) -> Iterator[str]:
    """A glob that matches nothing may be for files to come. One that would match further down is likely a slip."""
    folded = {file: fold(file) for file in files}
    for glob in routes.covers(meta):
        path = drift.spelled_out(glob).removeprefix("!")
        deeper = drift.matching([f"**/{path.lstrip('/')}"], folded)
        if deeper and not drift.matching([path], folded):
            example = one_line(deeper[0])
            yield f"In `covers`, `{glob}` matches no file, as it starts at the project's top. Is {example} meant?"


def _too_wide(meta: Mapping[str, Any], files: list[str]) -> Iterator[str]:
    globs = routes.covers(meta)
    code = [file for file in files if source_code.syntax_of(file, "") and not source_code.is_prose(file)]
    extensions = Counter(os.path.splitext(file)[1] for file in code if not file.endswith(_DATA))
    for place, glob in enumerate(globs):
        exceptions = routes.exceptions_to(globs, place)
        count = len(drift.covered({"covers": [glob, *exceptions]}, files))
        if drift.is_everything(glob):
            why = "it matches every file, so none will call the note up"
        elif len(files) >= _FEW_FILES and count > len(files) / 2:
            why = f"it matches {count:,} of the {len(files):,} files, so none will call the note up"
        elif any(glob.removeprefix("**/") == f"*{extension}" for extension, _ in extensions.most_common(1)):
            why = "it matches all of the project's main language, so the note will be told whatever the work is"
        else:
            continue
        yield f"In `covers`, `{glob}` is too wide: {why}. {_USE_PATTERNS}"


def _matches_today(project: Project, rule: Rule, files: list[str]) -> list[str]:
    files = [file for file in files if rule.applies_to(file)]
    if not files:
        return [f"Its patterns apply to no file in {project.name} today. Check `covers`, unless the files are to come."]
    texts, unread = _texts(project.root, files)
    notices: list[str] = []
    for key, each in zip(routes.PATTERN_KEYS, (rule.when_added, rule.when_removed), strict=True):
        # Each pattern is counted by itself, as a rule against adding it to empty files.
        probes = [rule._replace(when_added=[pattern], when_removed=[]) for pattern in each]
        too_slow: list[str] = []
        found = rules.breaches(probes, texts, too_slow.append) if probes else []
        for pattern in each:
            lines = [breach for breach in found if breach.pattern == pattern.written]
            complaint = next((message for message in too_slow if f"`{pattern.written}`" in message), "")
            notices.append(complaint or f"In `{key}`, `{pattern.written}` {_verdict(key, lines, len(files) - unread)}")
    return [*notices, f"{counted(unread, 'file')} went uncounted, to save time."] if unread else notices


def _verdict(key: str, lines: list[Breach], files: int) -> str:
    if not lines:
        none = f"matches 0 lines today, in {counted(files, 'file')}."
        return none if key == "when_added" else f"{none} So nothing that it guards can be removed: check its spelling."
    where = listed([f"{one_line(line.path)}:{line.line}" for line in lines], _PLACES_SHOWN)
    said = f"matches {counted(len(lines), 'line')} today ({where})."
    if key == "when_removed":
        return f"{said} A change to any of them will count."
    if len(lines) > _MANY_LINES or len({line.path for line in lines}) > max(files, _FEW_FILES) / 2:
        return f"{said} It is too wide, unless those all break the rule. Narrow it, or `covers`."
    return f"{said} Only new ones will count. If those keep to the rule, narrow the pattern or `covers`."


def _texts(root: str, files: list[str]) -> tuple[list[FileChange], int]:
    """The files as if they had just been written, and how many were left unread."""
    texts: list[FileChange] = []
    room = _MOST_CHARS_READ
    for start in range(0, len(files), _FILES_READ_AT_ONCE):
        if room < 0:
            return texts, len(files) - start
        batch = files[start : start + _FILES_READ_AT_ONCE]
        read, _ = git_changes.read(root, [git_changes.as_new(file) for file in batch])
        texts += [FileChange(*each) for each in read if len(each.after) <= rules.LONGEST_TEXT]
        room -= sum(len(each.after) for each in read)
    return texts, 0


def missing(memory: Memory, meta: Mapping[str, Any], body: str) -> list[str]:
    """Advice for a rule without a route, given while the files that it is about are still at hand."""
    if okf.text_of(meta, "type").lower() not in _TYPES_THAT_NEED_A_ROUTE:
        return []
    rows = [*route_rows.declared(meta), *route_rows.implied(f"{okf.text_of(meta, 'description')}\n{body}")]
    if any(row.kind != NAMED_FILE or "/" in row.written for row in rows if row.kind != CODE):
        return []
    said = (
        "This note has no route, so only a conversation's opening will name it. Set `when_added` (code that would "
        "break it), `covers` (globs) or `commands` (such as `git push`), or quote its error in backticks."
    )
    files = _files_touched(memory, memory.project)[:_FILES_OFFERED] if memory.project else []
    return [f"{said} Files touched here: {', '.join(files)}." if files else said]


def _files_touched(memory: Memory, project: Project) -> list[str]:
    """What this conversation wrote, then what is not committed, then what it read. Only names are taken."""
    written, read = transcript.recent_files(memory.caller.session)
    uncommitted = []
    with suppress(SensesError):
        changed = git.names(project.root, "ls-files", "-mo", "--exclude-standard", seconds=_GIT_SECONDS)
        uncommitted = [os.path.join(project.root, name) for name in changed[:_FILES_OFFERED]]
    names = []
    for file in dict.fromkeys([*written, *uncommitted, *read]):
        is_ours = places.is_inside(file, project.root)
        if is_ours and file.isprintable() and not external.is_vault_or_private(memory.vault, file):
            names.append(os.path.relpath(file, project.root))
    return names
