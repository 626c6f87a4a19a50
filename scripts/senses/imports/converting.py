"""Converting an imported note's text: valid frontmatter, with a type, a description and its project."""

from senses.errors import SensesError
from senses.imports.source import Note, Source
from senses.notes import frontmatter, okf, splice
from senses.notes.inline import fenced
from senses.notes.names import conflict_marker_line
from senses.notes.text import one_line
from senses.ops.creating import first_sentence


def converted(source: Source, note: Note) -> str:
    text = note.text
    if conflict_marker_line(text):
        source.report(note.file, "It has merge conflict markers, so it comes as one quoted block to be settled.")
        text = fenced(text.rstrip()) + "\n"
    try:
        return _with_keys(source, note, text)
    except SensesError as error:
        source.report(note.file, f"Its frontmatter comes as text at the top of the note. {error}")
    parsed = frontmatter.parse(text)
    head = f"{fenced(parsed.head.rstrip())}\n\n" if parsed.head else "\n"
    return _with_keys(source, note, "---\ntype: note\n---\n" + head + parsed.body)


def _with_keys(source: Source, note: Note, text: str) -> str:
    parsed = frontmatter.parse(text)
    if parsed.problem:
        raise SensesError(f"Line {parsed.problem_line}: {parsed.problem}.")
    fallbacks = {"type": "note", "description": first_sentence(_first_prose_line(parsed.body)) or one_line(note.title)}
    defaults = fallbacks | {key: value for key, value in note.defaults.items() if value}
    values = {key: value for key, value in defaults.items() if not okf.value_of(parsed.meta, key)}
    if source.project:
        values["project"] = source.project
    if note.dropped and parsed.head:
        text = splice.remove_keys(text, note.dropped)
    return splice.set_keys(text, values) if values else text


def _first_prose_line(body: str) -> str:
    """The first line that is not blank, a heading, code, a rule or HTML."""
    for line in body.splitlines():
        if line.strip() and not line.startswith(("#", "`", "---", "<")):
            return line
    return ""
