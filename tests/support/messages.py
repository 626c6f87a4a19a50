"""The messages that the source gives to `senses.language`. Run this to bring the catalogs in line with them."""

import ast
from pathlib import Path

import polib

PACKAGE = Path(__file__).parents[2] / "scripts" / "senses"
CATALOGS = sorted((PACKAGE / "locales").glob("*.po"))


def in_source():
    """From each message to its plural, if it has one, and the first file that has it."""
    found = {}
    for file in sorted(PACKAGE.rglob("*.py")):
        text = file.read_text("utf-8")
        for node in ast.walk(ast.parse(text)) if "senses.language" in text else ():
            name = getattr(getattr(node, "func", None), "id", "")
            if name in ("tr", "tr_count", "translatable") and isinstance(node.args[0], ast.Constant):
                plural = node.args[1].value if name == "tr_count" else ""
                found.setdefault(node.args[0].value, (plural, file.relative_to(PACKAGE).as_posix()))
            for message in node.args if name == "translatable_all" else ():
                found.setdefault(message.value, ("", file.relative_to(PACKAGE).as_posix()))
    return found


def update(path):
    catalog = polib.pofile(str(path), wrapwidth=0)
    known = {entry.msgid: entry for entry in catalog}
    catalog.clear()
    for message, (plural, file) in sorted(in_source().items(), key=lambda item: (item[1][1], item[0])):
        entry = known.get(message) or polib.POEntry(msgid=message, msgstr_plural={0: ""} if plural else {})
        entry.msgid_plural, entry.occurrences = plural, [(file, "")]
        catalog.append(entry)
    catalog.save()
    return catalog.untranslated_entries()


if __name__ == "__main__":
    for path in CATALOGS:
        for entry in update(path):
            print(f"{path.name} lacks {entry.msgid!r}")
