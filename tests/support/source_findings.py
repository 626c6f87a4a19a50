"""What lint says of notes against their sources and code."""

import senses

_CODES = ("source-missing", "source-changed", "missing-footnote", "shared-links-private", "possibly-outdated")


def source_findings(memory):
    return [each for each in senses.lint(memory).findings if each.code in _CODES]
