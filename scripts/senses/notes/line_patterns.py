"""The items of `when_added` and `when_removed`: whole words, or a regular expression between slashes."""

import re
import warnings
from typing import Any, NamedTuple

from senses.errors import SensesError

MOST = 100  # Under one key.
LONGEST = 500
_WORD = "[A-Za-z0-9_]"
_EXPRESSION = r"(?s)/(?!\*)(.+)/(i?)"  # "/* eslint-disable */" is plain text.
_ESCAPED_BY_YAML = {"\a": "a", "\b": "b", "\f": "f", "\v": "v", "\x1b": "e", "\0": "0"}


class Pattern(NamedTuple):
    """Plain data, so that the index can keep it, and a hook compiles only what has a chance of matching."""

    written: str
    regex: str
    needles: list[str]  # Every match contains one of these, once it is case-folded.


def parse(written: str) -> Pattern:
    """Raises SensesError with what is wrong, in words that can follow the pattern."""
    if len(written) > LONGEST:
        raise SensesError(f"is longer than {LONGEST} characters")
    for character, letter in _ESCAPED_BY_YAML.items():
        if character in written:
            raise SensesError(
                f"holds a control character, which is what \\{letter} means between double quotes. "
                "Use single quotes in YAML, or double the backslash in JSON"
            )
    if "\n" in written or "\r" in written:
        raise SensesError("has a line break, and patterns are matched one line at a time")
    expression = re.fullmatch(_EXPRESSION, written)
    if not expression:
        return Pattern(written, _whole_words(written), [written.casefold()])
    regex = f"(?i){expression[1]}" if expression[2] else expression[1]
    try:
        with warnings.catch_warnings(action="error"):  # Python only warns of `[[:space:]]`, and matches something else.
            matches_nothing = re.compile(regex).search("")
    except (re.error, Warning, OverflowError, RecursionError) as error:
        raise SensesError(
            f"is not a regular expression as Python reads them ({getattr(error, 'msg', error)})"
        ) from error
    if matches_nothing and re.search(regex, "x"):
        raise SensesError("matches every line")
    return Pattern(written, regex, needles_of(regex))


def usable(items: list[str]) -> list[Pattern]:
    """Those that parse. Lint reports the others."""
    patterns = []
    for written in items[:MOST]:
        try:
            patterns.append(parse(written))
        except SensesError:
            continue
    return patterns


def doubt(written: str) -> str:
    """Why a pattern that parses may not mean what its writer did, in words that can follow it."""
    if re.fullmatch(r"/[\w./-]+/", written) and (written.count("/") > 2 or re.fullmatch(r"/[a-z]+/", written)):
        as_path = "/" + re.escape(written).replace("/", r"\/") + "/"
        return (
            f"is a regular expression, which finds `{written[1:-1]}` inside any word. For the path, write `{as_path}`"
        )
    if re.fullmatch(_EXPRESSION, written):
        return ""
    if re.fullmatch(r"/.+/[gimsux]{1,3}", written):
        return "is plain text, since `i` is the only flag that may follow a regular expression"
    if re.search(r"\\[bsdw.(]|\.[*+]|\(\?|^\^|\w\|\w", written):
        return f"is plain text. If it is meant as a regular expression, write `/{written}/`"
    return ""


def spelled(pattern: Pattern) -> str:
    """Roughly the characters that a pattern asks for: without escapes, and without what it rules out."""
    if not re.fullmatch(_EXPRESSION, pattern.written):
        return pattern.written
    return re.sub(r"\[\^[^\]]*\]|\(\?<?![^)]*\)|\\(?=\W)", "", pattern.regex)


def needles_of(regex: str) -> list[str]:
    """Case-folded texts of which every match contains one. With nothing to go by, that is the empty text."""
    return _needles(re._parser.parse(regex))  # type: ignore[attr-defined]


def _needles(steps: Any) -> list[str]:
    choices = [[""]]
    run = ""
    for operation, argument in steps:
        run = run + chr(argument).casefold() if operation.name == "LITERAL" else ""
        if run:
            choices.append([run])
        elif operation.name == "SUBPATTERN":
            choices.append(_needles(argument[-1]))
        elif operation.name == "BRANCH":
            choices.append([needle for branch in argument[1] for needle in _needles(branch)])
    return max(choices, key=lambda needles: min(map(len, needles)))


def _whole_words(text: str) -> str:
    before = f"(?<!{_WORD})" if re.match(_WORD, text[0]) else ""
    after = f"(?!{_WORD})" if re.match(_WORD, text[-1]) else ""
    return before + re.escape(text) + after
