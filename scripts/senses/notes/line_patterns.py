"""The items of `when_added` and `when_removed`: whole words, or a regular expression between slashes."""

import re
import unicodedata
import warnings
from typing import Any, NamedTuple

from senses.errors import SensesError
from senses.notes.text import one_line

_MOST = 100  # Under one key.
_LONGEST = 500
_LONGEST_QUOTE = 80
_WORD = "[A-Za-z0-9_]"
_EXPRESSION = r"(?s)/(?!\*)(.+)/(i?)"  # "/* eslint-disable */" is plain text.
_ASSERTION = r"\(\?<?[=!]|\\[bB]|\^.*\$"
_IN_COMMENTS = (
    r"noqa|nosec(?!o)|nolint|NOLINT|TODO(?![\w(])|FIXME|no cover|type:.{0,3}ignore|pylint:|rubocop:"
    r"|ts-(?:ignore|nocheck|expect-error)|eslint-disable|(?:prettier|biome)-ignore"
)
_REPEATED_TWICE = r"\((?:\?:)?(?:\\?.|\[[^\]]*\])[+*](?:\\?.[?*])?\)[+*]"  # Such as `(\w+\s*)+`.
_ESCAPED_BY_YAML = {"\a": "a", "\b": "b", "\f": "f", "\v": "v", "\x1b": "e", "\0": "0"}


class Pattern(NamedTuple):
    """Plain data, so that the index can keep it, and a hook compiles only what has a chance of matching."""

    written: str
    regex: str
    needles: list[str]  # Every match contains one of these, once it is case-folded.


def parse(written: str) -> Pattern:
    """Raises SensesError with what is wrong, in words that can follow the pattern."""
    if len(written) > _LONGEST:
        raise SensesError(f"is longer than {_LONGEST} characters")
    for character, letter in _ESCAPED_BY_YAML.items():
        if character in written:
            raise SensesError(
                f"holds a control character, which is what \\{letter} means between double quotes. "
                "Use single quotes in YAML, or double the backslash in JSON"
            )
    if "\n" in written or "\r" in written:
        raise SensesError("has a line break, and patterns are matched one line at a time")
    composed = unicodedata.normalize("NFC", written)  # As the text is. On a Mac, ガ may come as two characters.
    expression = re.fullmatch(_EXPRESSION, composed)
    if not expression:
        return Pattern(written, _whole_words(composed), [composed.casefold()])
    regex = f"(?i){expression[1]}" if expression[2] else expression[1]
    try:
        with warnings.catch_warnings(action="error"):  # Python only warns of `[[:space:]]`, and matches something else.
            re.compile(regex)
    except (re.error, Warning, OverflowError, RecursionError) as error:
        raise SensesError(
            f"is not a regular expression as Python reads them ({getattr(error, 'msg', error)})"
        ) from error
    # It is not tried on any text here, where nothing would stop one that runs away.
    if _steps(regex).getwidth()[0] == 0 and not re.search(_ASSERTION, regex):
        raise SensesError("matches every line, even an empty one. For any line with text, write `/./`")
    return Pattern(written, regex, needles_of(regex))


def usable(items: list[str]) -> list[Pattern]:
    """Those that parse. Lint reports the others."""
    patterns = []
    for written in filter(None, items[:_MOST]):
        try:
            patterns.append(parse(written))
        except SensesError:
            continue
    return patterns


def problems(value: Any) -> list[str]:
    """What is wrong with a key's value as YAML read it, each as a clause."""
    items = _as_list(value)
    found = [f"there are more than {_MOST} patterns"] if len(items) > _MOST else []
    for item in items[:_MOST]:
        if not isinstance(item, str):
            found.append(f"{_quoted(item)} is not text. Put it in quotes")
        elif not item.strip():
            found.append("a pattern is empty")
        else:
            try:
                parse(item.strip())
            except SensesError as error:
                found.append(f"{_quoted(item)} {error}")
    return found


def doubts(value: Any) -> list[str]:
    """Why patterns that parse may not mean what their writer did, each as a clause."""
    if isinstance(value, str) and re.fullmatch(r'[\w.]+(?:, ?[\w.]+)+|\[".*"\]', value):
        return [f"{_quoted(value)} is one pattern. For several, write a list"]
    texts = [item.strip() for item in _as_list(value)[:_MOST] if isinstance(item, str)]
    return [f"`{each.written}` {doubt}" for each in usable(texts) if (doubt := _doubt(each.written))]


def _as_list(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [] if value in (None, "") else [value]


def _quoted(item: Any) -> str:
    return one_line(f"`{item}`" if isinstance(item, str) and item.isprintable() else repr(item), _LONGEST_QUOTE)


def _doubt(written: str) -> str:
    if re.fullmatch(r"/(?!/)[\w./-]+/", written) and (written.count("/") > 2 or re.fullmatch(r"/[a-z]+/", written)):
        as_path = "/" + re.escape(written) + "/"
        return (
            f"is a regular expression, which finds `{written[1:-1]}` inside any word. For the path, write `{as_path}`"
        )
    if re.search(_IN_COMMENTS, written) and not re.search(r"#|/\\?[/*]|--", written):
        return "is written in comments, which are skipped. Include the comment mark, as in `# noqa` or `// @ts-ignore`"
    if re.fullmatch(_EXPRESSION, written):
        return "repeats a repetition, and may be too slow to check" if re.search(_REPEATED_TWICE, written) else ""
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
    return _needles(_steps(regex))


def _steps(regex: str) -> Any:
    return re._parser.parse(regex)  # type: ignore[attr-defined]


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
