"""Keeping a rule in force when its note is moved, merged or replaced: its routes follow, or the change is refused."""

from typing import Any

from senses.errors import SensesError
from senses.language import tr
from senses.notes import error_quotes, frontmatter, okf, routes, sections
from senses.notes.text import listed
from senses.ops import stamping
from senses.ops.draft import Draft
from senses.ops.memory import Memory
from senses.vault import layout, projects

_ALL_CODE = ("**", "!*.{md,mdx,rst,txt,adoc}")  # Near to what patterns apply to where there is no `covers`.


def is_rule_in_force(draft: Draft, path: str) -> bool:
    """Whether hooks tell this note as a rule."""
    meta = stamping.meta_of(draft, path)
    return routes.is_rule(meta) and _is_told_at(draft, path, meta)


def refuse_archiving(draft: Draft, path: str) -> None:
    if is_rule_in_force(draft, path):
        raise SensesError(
            f"{path} is a rule in force, and archiving would end it. Supersede it; "
            "or if it no longer holds, the person can run `senses archive`."
        )


def refuse_narrowing(memory: Memory, draft: Draft, rule: str, successor: str, successor_meta: okf.Meta) -> None:
    """Refuse to put a rule in a note that is not told everywhere that the rule is."""
    if not is_rule_in_force(draft, rule):
        return
    is_record = okf.text_of(successor_meta, "type").lower() == routes.RECORD
    if is_record or not _is_told_at(draft, successor, successor_meta):
        raise SensesError(f"{rule} is a rule in force, and {successor} would not be told as one. Nothing was written.")
    theirs = projects.project_key(successor, successor_meta)
    ours = projects.project_key(rule, stamping.meta_of(draft, rule))
    are_both_this_project = memory.project is not None and {ours, theirs} <= set(memory.project.keys)
    if theirs not in ("", ours) and not are_both_this_project:
        raise SensesError(
            f"{rule} holds in {ours or 'every project'}, and as {successor} it would hold only in {theirs}. "
            "Nothing was written. Set `project` first, to where the rule should hold."
        )


def refuse_silencing(draft: Draft, source: str, target: str) -> None:
    """Both rules of a merge must go on holding, and a note with patterns is silent at the files that it covers."""
    if globs := _silenced(stamping.meta_of(draft, source), stamping.meta_of(draft, target)):
        raise SensesError(
            f"Only one of {source} and {target} has patterns, and merged, the other would no longer be told at "
            f"{listed(globs)}. Nothing was written. Link them, or first give both patterns."
        )


def pass_on_routes(memory: Memory, draft: Draft, old: frontmatter.Parsed, successor: str) -> None:
    """Have whatever called up the old note call up the successor."""
    lost_files: list[str] = []
    if okf.text_of(old.meta, "type").lower() in routes.RULE_TYPES:
        if lost := _quotes_lost(draft, old, successor):
            quoted = ", ".join(f"`{words}`" for words in lost)
            draft.write(
                successor, sections.append(draft.text(successor), tr("Also applies to {quoted}.", quoted=quoted))
            )
        # A long note is not called up by the files that it names.
        still_named = routes.named_files(_words(frontmatter.parse(draft.text(successor))))
        lost_files = [file for file in routes.named_files(_words(old)) if file not in still_named]

    meta = stamping.meta_of(draft, successor)
    had, passed = _cues(meta), _cues(old.meta)
    joined = {key: list(dict.fromkeys([*had[key], *passed[key]])) for key in had}
    if _watches_all_code(meta):
        joined["covers"] = had["covers"]  # Any more would narrow it.
    elif not _watches_all_code(old.meta):
        joined["covers"] = _joined_covers(had["covers"], passed["covers"], lost_files)
    elif had["covers"]:
        joined["covers"] = [*_ALL_CODE, *had["covers"]]
    if gained := [f"`{item}`" for key in routes.PATTERN_KEYS for item in joined[key] if item not in had[key]]:
        draft.warn(f"{successor} now watches for {listed(gained)}. `set` away any that no longer holds.")
    if told_at := _silenced(meta, old.meta):
        draft.warn(
            f"As {successor} has patterns, opening a file in {listed(told_at)} may no longer call it up. "
            "If part of the rule shows in no line of code, keep that in a note of its own."
        )
    values: dict[str, Any] = {okf.spelling_of(meta, key): items for key, items in joined.items() if items != had[key]}
    if okf.flag_of(old.meta, "pinned"):
        values[okf.spelling_of(meta, "pinned")] = True
    if joined["covers"] != had["covers"]:
        values |= stamping.code_stamp(memory, successor, meta | values)
    stamping.set_keys(draft, successor, values)


def _cues(meta: okf.Meta) -> dict[str, list[str]]:
    return {key: [] for key in routes.KEYS} | routes.declared(meta) | {"read_if": okf.list_of(meta, "read_if")}


def _has_patterns(meta: okf.Meta) -> bool:
    return bool(routes.when_added(meta) or routes.when_removed(meta))


def _silenced(*notes: okf.Meta) -> list[str]:
    """The `covers` at which these notes are told, and would not be as one note."""
    globs = [glob for meta in notes if not _has_patterns(meta) for glob in routes.covers(meta) if glob[0] != "!"]
    return globs if any(map(_has_patterns, notes)) else []


def _watches_all_code(meta: okf.Meta) -> bool:
    return _has_patterns(meta) and all(glob.startswith("!") for glob in routes.covers(meta))


def _is_told_at(draft: Draft, path: str, meta: okf.Meta) -> bool:
    if {"archived", "deprecated"} & set(okf.labels(path, meta, draft.change.at)):
        return False
    vault = draft.vault
    return not (layout.top_folder(path) in layout.ABOUT_THE_VAULT or vault.aside_as(path) or vault.is_source(path))


def _words(note: frontmatter.Parsed) -> str:
    return f"{okf.description_of(note.meta)}\n{note.body}"


def _quotes_lost(draft: Draft, old: frontmatter.Parsed, successor: str) -> list[str]:
    """The errors and files that the old note quotes, and the successor does not."""
    before, now = _words(old), _words(frontmatter.parse(draft.text(successor)))
    quoted = error_quotes.quotes(now)
    errors = [written for quote, written in error_quotes.quotes(before).items() if quote not in quoted]
    files = [file for file in routes.named_files(before) if file not in now]
    return [words.replace("`", "'") for words in dict.fromkeys([*errors, *files])]


def _joined_covers(ours: list[str], theirs: list[str], files: list[str]) -> list[str]:
    """Patterns that match whatever either list does.

    An exception (`!...`) applies to every pattern before it, so only the list that comes first can keep its own.
    """
    first, second = ours, theirs
    if any(glob.startswith("!") for glob in theirs) and not any(glob.startswith("!") for glob in ours):
        first, second = theirs, ours
    if first == second:
        second = []
    has_exceptions = any(glob.startswith("!") for glob in first)
    added = [glob for glob in (*second, *files) if not glob.startswith("!") and (has_exceptions or glob not in first)]
    return [*first, *dict.fromkeys(added)]
