"""The live tables at the foot of Home, which Obsidian's core plugin Bases draws."""

from senses.language import tr, translatable

DECISIONS = translatable("## Decisions")
QUESTIONS = translatable("## Open questions")
STALE = translatable("## Stale notes")
WRITERS = translatable("## Who wrote and checked what")

_BASES = {
    DECISIONS: """\
filters:
  and:
    - note.type == "decision"
    - note.status != "deprecated"
    - '!file.inFolder("archive")'
views:
  - type: table
    name: {name}
    order:
      - file.name
      - description
      - decided_by
      - decided_at
    sort:
      - property: decided_at
        direction: DESC
    limit: 20
""",
    QUESTIONS: """\
filters:
  and:
    - file.inFolder("questions")
    - file.ext == "md"
    - note.state != "answered"
    - note.state != "dismissed"
views:
  - type: table
    name: {name}
    order:
      - file.name
      - importance
      - project
    sort:
      - property: importance
        direction: DESC
""",
    STALE: """\
filters:
  and:
    - if(note.stale_after, date(note.stale_after.toString().slice(0, 10)) <= today(), false)
    - '!file.inFolder("archive")'
views:
  - type: table
    name: {name}
    order:
      - file.name
      - description
      - stale_after
    sort:
      - property: stale_after
        direction: ASC
""",
    WRITERS: """\
filters:
  and:
    - file.hasProperty("generated")
    - '!file.inFolder("archive")'
formulas:
  written: note.generated.at
  writer: note.generated.by
  checked: if(note.verified, list(note.verified).map(value.by + " " + value.at).join(", "), "")
properties:
  formula.written:
    displayName: {written}
  formula.writer:
    displayName: {by}
  formula.checked:
    displayName: {checked}
views:
  - type: table
    name: {name}
    order:
      - file.name
      - formula.written
      - formula.writer
      - formula.checked
    sort:
      - property: formula.written
        direction: DESC
    limit: 20
""",
}
ALL = tuple(_BASES)


def block(heading: str) -> str:
    name = tr(heading).removeprefix("## ")
    base = _BASES[heading].format(name=name, written=tr("Written"), by=tr("By"), checked=tr("Checked by"))
    return f"```base\n{base}```"
