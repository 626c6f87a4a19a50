"""The `set` operation, which changes a note's frontmatter, and the rules for its keys, such as its project."""

import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from senses.errors import SensesError
from senses.notes import descriptions, frontmatter, okf, routes
from senses.notes.names import fold
from senses.notes.text import listed
from senses.notes.times import local_day
from senses.ops import checks, paths, route_checks, sharing, stamping, wiki_style
from senses.ops.memory import Memory, Written
from senses.vault import external, layout, places, projects
from senses.vault.git_files import top_of
from senses.vault.projects import Project

# Keys that cannot be set directly, each with what to do instead.
_KEPT_BY_SENSES = {
    "verified": "Use `confirm`; only the person can `verify`.",
    "generated": "It follows every change by itself.",
    descriptions.KEY: "Set the description, or `confirm` the note.",
    "decided_before": "Set `decided_by`, and the earlier decider is kept there.",
}
_ATTRIBUTION = ("decided_by", "decided_at")
# These say how a note is found or filed, not what it claims, so a review outlives a change to them.
_FILING = {
    "aliases",
    "tags",
    "read_if",
    "importance",
    "pinned",
    "parent",
    "project",
    *routes.KEYS,
    "stale_after",
}


def set_properties(
    memory: Memory, note: str, keys: Mapping[str, Any], *, expect: str | None = None, reason: str = ""
) -> Written:
    """Set keys, or remove those given as None. No other byte changes, but for the stamps that senses keeps."""
    if not keys:
        raise SensesError("No key was given. Name at least one, such as importance=0.8.")
    with memory.change("set", reason) as draft:
        path = paths.find_writable(memory, note, expect)
        parsed = frontmatter.parse(draft.text(path))
        if parsed.problem:
            raise SensesError(
                f"{path}, line {parsed.problem_line}: the frontmatter is broken ({parsed.problem}). "
                "Mend it in an editor."
            )
        meta = parsed.meta
        values = checked(memory, path, meta, keys)
        if "covers" in values:
            values |= stamping.code_stamp(memory, path, meta | values)
        claims_changed = any(key.lower() not in _FILING for key in keys if key in values)
        if claims_changed and okf.trust(meta) != "unverified":
            values |= stamping.generated(draft, meta)
        with stamping.revising(draft, path, keeps_meaning=True):
            stamping.set_keys(draft, path, values)
        if okf.description_of(keys):
            stamping.stamp_description(draft, path)
        notices = []
        if values.get("decided_before"):
            who = values["decided_before"][-1]
            notices.append(f"The earlier decision, by {who}, is kept in `decided_before`.")
        if okf.description_of(values) and not any(key.lower() in routes.PATTERN_KEYS for key in keys):
            notices += route_checks.still_watched(meta)
        written = stamping.written(draft, path, *notices)
    if any(key.lower() in routes.KEYS for key in values):
        return replace(written, notices=[*written.notices, *route_checks.advice(memory, path, meta | values)])
    return written


def checked(memory: Memory, path: str, meta: Mapping[str, Any], keys: Mapping[str, Any]) -> dict[str, Any]:
    """Check the keys, and return those that really change, in the letter case that the note uses.

    A new decision also gets `decided_at` and `decided_before`.
    """
    spelling = {key.lower(): key for key in meta}
    has_own_keys = memory.vault.has_own_keys(path, meta)
    values = {}
    for written, value in keys.items():
        name = written.strip()
        key = spelling.get(name.lower(), name)
        is_absent_already = value is None and key not in meta
        if is_absent_already or _same(meta.get(key), value):
            continue
        checks.refuse_secrets(f"{key}: {value}", "the keys")
        _check_key(memory, path, key.lower(), value)
        route_checks.refuse_unparsable(key.lower(), value, meta.get(key))
        values[key] = wiki_style.as_people_write(value) if has_own_keys else value
    for key, problem in okf.problems({**meta, **values}):
        is_the_wikis_way = key == "sources" and has_own_keys
        if key in values and not is_the_wikis_way:
            raise SensesError(f"Nothing was written, because `{key}` would be invalid: {problem}")
    lowered = {key.lower(): value for key, value in values.items()}
    values |= _attribution(meta, lowered)
    values |= _project_on_gaining_a_route(memory, path, meta, keys)
    if layout.is_external(path):
        values |= sharing.named_deciders(memory.vault, path, values)
    return values


def _same(old: Any, new: Any) -> bool:
    """Compare as JSON, because Python takes True and 1 as equal."""
    return json.dumps(old) == json.dumps(new)


def _check_key(memory: Memory, path: str, key: str, value: Any) -> None:
    if not key:
        raise SensesError("A key is empty. Give each as KEY=VALUE.")
    if key in _KEPT_BY_SENSES:
        raise SensesError(f"`{key}` cannot be set directly. {_KEPT_BY_SENSES[key]}")
    if key in _ATTRIBUTION and not value:
        raise SensesError(f"`{key}` cannot be removed: who decided, and when, survives every rewrite. Set a new value.")
    if key == "type" and not value and layout.is_model_layer(path):
        raise SensesError("Every note here needs a `type`. Set another instead of removing it.")
    if key == "pinned" and memory.caller.run:
        raise SensesError("A scheduled job cannot pin or unpin a note. File a question for the person instead.")


def _attribution(meta: Mapping[str, Any], values: Mapping[str, Any]) -> dict[str, Any]:
    """Date a decision, and keep whoever made the one that it replaces."""
    if not any(key in values for key in _ATTRIBUTION):
        return {}
    added: dict[str, Any] = {}
    if "decided_at" not in values:
        spelled = okf.spelling_of(meta, "decided_at")
        added[spelled] = local_day()
    if decider := attribution_of(meta):
        added["decided_before"] = [*okf.list_of(meta, "decided_before"), decider]
    return added


def attribution_of(meta: Mapping[str, Any]) -> str:
    """Who decided and when, as `name (date)`; empty if the note does not say."""
    who = ", ".join(okf.list_of(meta, "decided_by"))
    when = okf.text_of(meta, "decided_at")
    return f"{who} ({when})" if who and when else who


def is_about_the_person(meta: Mapping[str, Any]) -> bool:
    """A preference holds wherever they work, unless it has a route, which speaks of one project's files or commands."""
    return okf.text_of(meta, "type").lower() == "preference" and not routes.declared(meta)


def _project_on_gaining_a_route(
    memory: Memory, path: str, meta: Mapping[str, Any], keys: Mapping[str, Any]
) -> dict[str, str]:
    """The `project` that a general preference takes with its first route, unless `keys` say otherwise."""
    after = {**meta, **keys}
    is_settled = layout.is_external(path) or projects.project_key(path, meta) or "project" in map(str.lower, keys)
    if is_settled or not is_about_the_person(meta) or is_about_the_person(after) or not memory.view.exists(path):
        return {}
    project = project_of_new_note(memory, keys)
    return {"project": project.id} if project else {}


def project_of_new_note(memory: Memory, keys: Mapping[str, Any], folder: str = "") -> Project | None:
    """`keys` and `folder` are those that the writer gave, and either may settle a doubt."""
    vault, project = memory.vault, memory.project
    if project is None or top_of(project.root):
        return project
    rivals = [each for each in projects.rivals(vault, project) if not external.is_private(each.root)]
    chosen = fold(okf.text_of(keys, "project")) or projects.project_key(f"{folder}/note.md", {})
    if chosen and chosen not in project.keys:
        return next((each for each in rivals if chosen in each.keys), None)
    if rivals and not chosen:
        raise SensesError(_which_project(project, rivals))
    if not external.is_private(project.root):
        projects.remember_plain_folder(vault, project.root)
    return project


def _which_project(above: Project, rivals: list[Project]) -> str:
    named = [f"{each.id} (in {places.shortened(each.root)})" for each in rivals]
    return (
        f"Which project is this for? {above.id} holds {listed(named)}. Nothing was written. "
        "`cd` into one and try again, or give its id as the `project` key, or mark the note `general`. "
        f"If {above.id} is itself one project, run `senses project init` there."
    )
