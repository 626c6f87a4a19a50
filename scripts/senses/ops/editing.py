"""The `append` and `edit` operations, which change the body of a note."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from senses.errors import SensesError, naming
from senses.notes import descriptions, frontmatter, okf, plugin_blocks, sections
from senses.notes.text import match_newlines
from senses.ops import checks, creating, paths, properties, stamping
from senses.ops.draft import Draft
from senses.ops.memory import Memory, Written
from senses.vault import described


def append(
    memory: Memory,
    note: str,
    body: str,
    *,
    section: str | None = None,
    sources: Sequence[str] = (),
    expect: str | None = None,
    reason: str = "",
) -> Written:
    """Add text at the end of a note, or of one of its sections."""
    if not body.strip():
        raise SensesError("There is nothing to append. Give the text as the body (on the command line, on stdin).")
    checks.refuse_secrets(body, "the body")
    with memory.change("append", reason) as draft:
        path = paths.find_writable(memory, note, expect)
        with naming(path):
            text = sections.append(draft.text(path), body, section or None)
        with stamping.revising(draft, path, keeps_meaning=True):
            stamping.revise(memory, draft, path, text, sources)
        return stamping.written(draft, path)


def edit(
    memory: Memory,
    note: str,
    body: str,
    *,
    old: str | None = None,
    section: str | None = None,
    keys: Mapping[str, Any] | None = None,
    sources: Sequence[str] = (),
    expect: str | None = None,
    reason: str = "",
) -> Written:
    """Replace the passage `old` if it is given, else a section, else the whole body.

    The frontmatter is kept, except that `old` is replaced in the description too.
    """
    if old is None and not expect:
        raise SensesError(
            "Replacing a section or a body needs `expect`: the version that reading the note gave. "
            "Or name the exact passage to replace with `old`."
        )
    if old is None and not body.strip():
        raise SensesError("The new text is empty. Give it as the body, or archive the note if it is no longer wanted.")
    with memory.change("edit", reason) as draft:
        path = paths.find_writable(memory, note, expect)
        text = draft.text(path)
        checks.refuse_secrets(body, "the new text", checks.secrets_in(text))
        with naming(path):
            if old is not None:
                text = _replace_passage(text, old, body, section)
            elif section:
                text = sections.replace_section(text, section, body)
            else:
                text = _replace_body(text, body)
        notices = []
        with stamping.revising(draft, path):
            stamping.revise(memory, draft, path, text, sources)
            if old is not None and not okf.description_of(keys or {}):
                notices += _replace_in_description(draft, path, old, body)
        written = properties.set_properties(memory, path, keys) if keys else stamping.written(draft, path)
        edited = frontmatter.parse(draft.text(path))
        if described.is_outdated(draft.vault, path, edited):
            key = okf.description_key(edited.meta)
            otherwise = "unless it still holds" if memory.caller.run else "or `confirm` that it still holds"
            notices.append(f"The {key} was written for an earlier body. `set` a new one, {otherwise}.")
        return replace(written, notices=[*notices, *written.notices])


def _replace_in_description(draft: Draft, path: str, old: str, new: str) -> list[str]:
    meta = stamping.meta_of(draft, path)
    description = okf.description_of(meta)
    followed = descriptions.with_replacement(description, old, new)
    if followed in (None, description) or len(followed or "") > creating.MAX_DESCRIPTION:
        return []
    stamping.set_keys(draft, path, {okf.description_key(meta): followed})
    return [f"The {okf.description_key(meta)} had the same words, and is now: {followed}"]


def _replace_passage(text: str, old: str, new: str, section: str | None) -> str:
    start = len(frontmatter.parse(text).head)
    end = len(text)
    if section:
        found = sections.find_section(text, section)
        start, end = found.start, found.end
    if old not in text:
        old = match_newlines(old, text)
    count = text.count(old, start, end) if old else 0
    if count > 1:
        raise SensesError(f"The passage occurs {count} times. Include more of the text around it.")
    if not count:
        raise SensesError("The passage is not in the body. Read the note and copy it exactly; keys change with `set`.")
    replaced = text[start:end].replace(old, match_newlines(new, text))
    return text[:start] + replaced + text[end:]


def _replace_body(text: str, body: str) -> str:
    parsed = frontmatter.parse(text)
    if parsed.problem and not parsed.head:
        raise SensesError(f"Its frontmatter is broken ({parsed.problem}). Mend that in an editor first.")
    if frontmatter.parse(body).meta:
        raise SensesError("The new text starts with frontmatter. Give only the body, and change keys with `set`.")
    gap = "\n" if parsed.head and not parsed.head.endswith("\n") else ""
    rewritten = parsed.head + match_newlines(gap + body.rstrip("\r\n") + "\n", text)
    _, plugin_block = plugin_blocks.split(text)
    return plugin_blocks.kept(rewritten, plugin_block)
