"""Dates and version numbers in a text. Each becomes one term, which is the same however it was spelled."""

import re

from senses.notes.times import HAS_DIGIT, dates, normalised

# This joins the numbers of a term. FTS5 takes it for a letter, and no text has it once it is normalised.
_DOT = "\N{FULLWIDTH FULL STOP}"

_VERSION = r"(?a)(?<![\d.])\d{1,9}(?:\.\d{1,9}){1,4}(?!\.?\d)"


def index_terms(text: str) -> list[str]:
    """The terms of every date and version in the text. Version 2.1.10 is also found as 2.1."""
    if not re.search(HAS_DIGIT, text):
        return []
    text = normalised(text)
    terms = [term for written in dates(text) for term in written.date.terms]
    for version in versions(text):
        numbers = version.split(_DOT)
        terms += [_DOT.join(numbers[:length]) for length in range(2, len(numbers) + 1)]
    return terms


def versions(text: str) -> list[str]:
    """The term of each number with dots in a normalised text."""
    return [version.replace(".", _DOT) for version in re.findall(_VERSION, text)] if "." in text else []
