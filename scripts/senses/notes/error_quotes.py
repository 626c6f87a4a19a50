"""The errors that a note quotes, in a form that can be looked for in a command's output."""

import errno
import re
from collections.abc import Iterator
from functools import lru_cache

from senses.notes.names import fold

FAILED = "Exit code "  # How Claude Code begins the output of a command that failed.

_MOST_QUOTES = 20
_LONGEST_QUOTE = 200
_READ_CHARACTERS = 100_000

_WORD = r"[a-z0-9_]+|[^\W\x00-\x7f]+"
_FENCED = r"(?ms)^ {0,3}(```|~~~)[^\n]*\n(.*?)(?:^ {0,3}\1|\Z)"
_QUOTED = r'`([^`\n]+)`|"([^"\n]+)"|“([^“”\n]+)”|「([^「」\n]+)」'
# What the writer left out of a message, and what differs from one run to the next: paths, addresses and ids.
_VARIABLE_PART = r"\.\.\.|…|<[^<>]*>|(?<!\S)[~.]*/\S+|\w+://\S+|\b0x[0-9a-f]+"
_IDENTIFIER = r"(?a)\w+(?:-\d{4,})?"
# A word that starts with a capital and has another, or a digit. The capital comes first so that the search can skip.
_UNUSUAL_NAME = r"(?a)[A-Z](?<!\w.)(?![a-z]++\b)\w+(?:-\d{4,})?"
_EXCEPTION = r"[A-Z]\w*[a-z0-9A-Z](?:Error|Exception|Warning|Violation|Timeout)"
# TS2345, E0502, ORA-00942, ERR_REQUIRE_ESM. RFC3339 and its like are no errors.
_ERROR_CODE = r"(?!RFC|ISO|IEEE|SHA|AES|RSA|ADR|PEP|ES20|FY)(?:[A-Z]{1,6}-?\d{4,5}|[EFW]\d{3})|ERR_[A-Z_]+"
_MOST_CODES = 20
# merchant_suspended, EACCES_BLOB, NoSuchBucket, EBADENGINE, auth/user-disabled. Most such words are names in the code.
_CODE = (
    r"`([A-Za-z][A-Za-z0-9]*+(?:_[A-Za-z0-9]++)++|(?:[A-Z][a-z0-9]++){2,}+|E[A-Z]{5,}+|[a-z]++/[a-z]++(?:-[a-z]++)++)`"
)
_REPORTS = (
    r"(?i)error|\berr\b|fail|fatal|panic|exception|denied|refused|rejected|declined|abort|エラー|失敗"
    r"|\b(?:code|reason|status|[45]\d\d)\b"
)
# These report a slip in the code, and give its names.
_ABOUT_A_NAME = (
    r"(?:Name|Attribute|Key|Type|Import|NotFound|Reference|Syntax)Error|^[E>]? *assert "
    r"|\.[a-z]+(?::\d+[:,]|\(\d+,)(?!.*(?:failed|refused|rejected|declined))"  # A compiler's `a.go:12:`.
)
_USED_AS_CODE_BEFORE = r"(?:[./]|::|\w(?<![Ee]rror)[(\[]|(?:, in|\b(?:def|class|import|from|function)) )\Z"
_USED_AS_CODE_AFTER = r"""[(\[/]|\.\w| ?=|["']:"""
_LAST_LINES = 3
_LONGEST_LINE = 2000
_TROUBLE = """
    error errors err fail failed failure fails fatal panic exception denied refused rejected forbidden unauthorized
    invalid illegal unknown unexpected unsupported unrecognized undefined missing cannot can unable could not no
    exceeded timeout timed expired locked deadlock conflict duplicate already mismatch violates violation too out
    aborted killed reset must required limit"""
_TROUBLE_IN_JAPANESE = ("エラー", "失敗", "ません", "不正", "無効", "拒否", "例外", "できな")
# So many failures have these that they say nothing about one note.
_EVERYDAY = """
    valueerror, typeerror, keyerror, indexerror, attributeerror, assertionerror, runtimeerror, nameerror, oserror,
    syntaxerror, importerror, modulenotfounderror, filenotfounderror, referenceerror, calledprocesserror,
    runtimeexception, nullpointerexception, deprecationwarning, userwarning, enoent, exist, not found,
    no such file or directory, command not found, permission denied, build failed, test failed, tests failed,
    syntax error, not null, is not, does not, does not exist, timed out"""


def normalised(text: str) -> str:
    """Words in lower case between single spaces, so that quotes, punctuation and line breaks make no difference."""
    return " ".join(re.findall(_WORD, fold(text)))


def key_of(quote: str) -> str:
    """One of the `keys_in` any output that has this quote."""
    words = quote.split()
    whole_words = [word for word in words if word.isascii()]
    if whole_words:
        return max(whole_words, key=len)
    return max(words, key=len, default="")[:2]


def keys_in(output: str) -> set[str]:
    """The words of a normalised output. Japanese has no spaces to tell one by, so it gives pairs of characters."""
    keys = set()
    for word in set(output.split()):
        keys.add(word)
        if not word.isascii():
            keys.update(word[place : place + 2] for place in range(len(word)))
    return keys


@lru_cache(maxsize=1)  # Indexing asks twice about each note. The result must not be changed.
def quotes(text: str) -> dict[str, str]:
    """The distinctive error codes, exceptions and messages in a text: each normalised, and as it is written."""
    text = text[:_READ_CHARACTERS]
    everyday = {phrase.strip() for phrase in _EVERYDAY.split(",")}
    found: dict[str, str] = {}
    for written in (*_messages(text), *_names(text)):
        quote = normalised(written)
        if quote not in everyday and len(written) <= _LONGEST_QUOTE and len(found) < _MOST_QUOTES:
            found.setdefault(quote, written)
    return found


def codes(text: str) -> dict[str, str]:
    """The words in backticks that may be error codes, each normalised and as written. Only an output can tell."""
    written = dict.fromkeys(re.findall(_CODE, text[:_READ_CHARACTERS]))
    found = {normalised(code): code for code in list(written)[:_MOST_CODES] if len(code) <= _LONGEST_QUOTE}
    return {code: as_written for code, as_written in found.items() if f" {code}," not in _EVERYDAY}


def reports(output: str, code: str) -> bool:
    """Whether an output gives this word as what went wrong, not as a name in a traceback, a table or source code."""
    lines = [line[:_LONGEST_LINE] for line in output.splitlines() if line.strip()]
    for place, line in enumerate(lines):
        if code not in line or re.search(_ABOUT_A_NAME, line):
            continue
        for found in re.finditer(rf"(?a)(?<!\w){re.escape(code)}(?!\w)", line):
            before, after = line[: found.start()], line[found.end() :]
            if re.search(_USED_AS_CODE_BEFORE, before) or re.match(_USED_AS_CODE_AFTER, after):
                continue
            is_a_verdict = (not before and after[:1] == ":") or (before.endswith(": ") and not after.strip())
            # Source code in a failure is indented, and a table has bars.
            is_a_message = place >= len(lines) - _LAST_LINES or not re.search(r"^[\s>]|[=|]", line)
            if is_a_verdict or (is_a_message and output.startswith(FAILED)):
                return True
            if line.strip() == code or re.search(_REPORTS, f"{before} {after}"):
                return True
    return False


def _names(text: str) -> Iterator[str]:
    """Exceptions and error codes, which are distinctive even in the middle of a sentence."""
    for name in dict.fromkeys(re.findall(_UNUSUAL_NAME, text)):
        if re.fullmatch(f"{_EXCEPTION}|{_ERROR_CODE}", name) or name in errno.errorcode.values():
            yield name


def _messages(text: str) -> Iterator[str]:
    if "```" in text or "~~~" in text:
        for block in re.finditer(_FENCED, text):
            for line in filter(_is_an_error_line, block[2].splitlines()):
                yield from _message_parts(line)
        text = re.sub(_FENCED, "", text)
    for quoted in re.finditer(_QUOTED, text):
        in_backticks = quoted[0].startswith("`")
        inner = quoted[0][1:-1]
        if in_backticks or len(inner.split()) > 2 or not inner.isascii():
            yield from _message_parts(inner)


def _is_an_error_line(line: str) -> bool:
    """A code block holds code more often than output, so a line must announce itself."""
    start = line.strip()[:80].lower()
    return bool(re.match(r"[\w. \[\]-]*(?:error|fatal|panic|exception|エラー)[\w\[\] ]*[:!]", start))


def _message_parts(message: str) -> Iterator[str]:
    """The fixed part of a message, what follows its `Error:`, and any code in it such as `model_not_allowed`."""
    if len(message) > 2 * _LONGEST_QUOTE or " --" in message:  # The second is a command line.
        return
    fixed = max(re.split(_VARIABLE_PART, message), key=len).strip()
    for part in (fixed, fixed.partition(": ")[2]):
        if _is_a_phrase(part) and _speaks_of_trouble(part):
            yield part
    for name in re.findall(_IDENTIFIER, fixed):
        if "_" in name and _speaks_of_trouble(name) and (name == fixed or " " in fixed):
            yield name


def _is_a_phrase(text: str) -> bool:
    return len(text.split()) > 1 if text.isascii() else len(text) > 6


def _speaks_of_trouble(text: str) -> bool:
    words = normalised(text).replace("_", " ").split()
    if any(word in text for word in _TROUBLE_IN_JAPANESE):
        return True
    has_http_status = any(len(word) == 3 and word.isdecimal() and word[0] in "45" for word in words[:2])
    has_exception = any(word.endswith(("error", "exception")) for word in words)
    return has_http_status or has_exception or not set(_TROUBLE.split()).isdisjoint(words)
