"""Telling a line that a formatter has wrapped, joined, requoted or sorted from one that was changed."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator

from senses.notes.hits import MOST_WRAPPED_LINES
from senses.notes.source_code import Syntax

# Between two halves of a string, a comma before a closing bracket, a line's continuation, a string's f, a semicolon.
_LEFT_OUT = r"""["'][ \t]*\n\s*f?["']|,(?=\s*[)\]}])|\\(?=\n)|\bf(?=["'])|;"""
# As in `assert (`, with the rest on the lines below, and in `(request) =>`.
_WRAPPING = r"(?<= )\((?=[ \t]*\n)|\((?=\s*[\w$]+,?\s*\)\s*=>)"
_TOKEN = rf"(?P<left_out>\n|{_LEFT_OUT})|(?P<wrapping>{_WRAPPING})|\w+|\S"
# Python's, with and without brackets, then those of JavaScript and Rust. Each has a start, its names and an end.
_IMPORTS = (
    r"(from \S+ import) ?\(([^()]*)\)(.*)",
    r"(from \S+ import) ((?:[\w ,*]|\\\n)+)(.*)",
    r"((?:import|export|(?:pub )?use) (?:type |\w+, |[\w:]+::)?)\{([^{}]*)\}(.*)",
)
_NEIGHBOURS = 2  # So many tokens on each side must be the same too, or a line that has only grown would pass.
_OPENS_A_LITERAL = r"(?:[(\[,=]|\b(?:return|import|const)|(?<!\S)(?<!case )(?!default)\S+:)\s*\{"  # Not a block.
_LOOKS_LIKE_ONE = r"(?:^\s*(?:case|(?:\w+ )*def) .*|\) const\s*)\{\Z"  # But is a block.
_UNFINISHED = rf"(?:[(\[,\\]| (?:=>?|&&|\|\||\?\?|[-+*])|{_OPENS_A_LITERAL})\Z"
_CONTINUING = r"\??\.\w|(?:[?:+]|&&|\|\|) "
_CLOSING = (")", "]", "}")


class Wrapping:
    """Which lines (from 0) could be one line that was wrapped. The body of a block never is, nor the next item."""

    def __init__(self, code: list[str], syntax: Syntax | None) -> None:
        self._code = code
        self._is_python = bool(syntax and syntax.has_docstrings)

    def starting_at(self, first: int) -> range:
        last, so_far = first, "".join(self._code[first : first + 1]).rstrip()
        for number in range(first + 1, min(first + MOST_WRAPPED_LINES, len(self._code))) if so_far else ():
            if line := self._code[number].strip():
                depth = self._indent(number) - self._indent(first)
                if depth < (0 if line.startswith(_CLOSING) else 1) or not self._goes_on(so_far, line):
                    break
                last, so_far = number, f"{so_far} {line}"[-80:]
        return range(first, last + 1)

    def ending_at(self, last: int) -> range:
        longest_first = map(self.starting_at, range(max(last - MOST_WRAPPED_LINES, 0), last))
        return next((lines for lines in longest_first if lines[-1] == last), range(0))

    def _goes_on(self, so_far: str, line: str) -> bool:
        if self._is_python:
            return not so_far.endswith(":")
        if re.search(_UNFINISHED, so_far) and not re.search(_LOOKS_LIKE_ONE, so_far):
            return True
        return not so_far.endswith(("{", ":", ";")) and bool(line.startswith(_CLOSING) or re.match(_CONTINUING, line))

    def _indent(self, number: int) -> int:
        return len(self._code[number]) - len(self._code[number].lstrip())


class Tokens:
    """A file's words and signs, less what formatters add and take away."""

    def __init__(self, lines: list[str]) -> None:
        self._tokens = ["\0"] * _NEIGHBOURS
        self._lines = [-1] * _NEIGHBOURS  # Each token's.
        self._closed_at: dict[int, int] = {}  # For each line, the last in which a bracket that it opens is closed.
        unclosed: list[tuple[int, bool]] = []  # Each bracket's line, and whether it only wraps.
        line = 0
        text = "\n".join(lines)
        for match in re.finditer(_TOKEN, text):
            token, only_wraps = match[0], bool(match["wrapping"])
            if token in ("(", "["):
                unclosed.append((line, only_wraps))
            elif token in (")", "]") and unclosed:
                opened, only_wraps = unclosed.pop()
                self._closed_at[opened] = line
            if not match["left_out"] and not only_wraps:
                self._tokens.append(token.replace("'", '"'))
                self._lines.append(line)
            line += token.count("\n")
        self._tokens += ["\0"] * _NEIGHBOURS
        self._text = _joined(self._tokens)
        self._imports = list(_imports(text))
        self._imported = Counter(name for _, names in self._imports for name in names)

    def is_kept_in(self, other: "Tokens", line: int) -> bool:
        """Whether the other text still has this line (from 0), up to its closing bracket and between its neighbours.

        Of an import, only the names count. Formatters sort them, and merge the statements.
        """
        if names := next((names for lines, names in self._imports if line in lines), None):
            return all(other._imported[name] >= self._imported[name] for name in names)
        start = bisect_left(self._lines, line)
        end = bisect_left(self._lines, self._closed_at.get(line, line) + 1)
        passage = _joined(self._tokens[start - _NEIGHBOURS : end + _NEIGHBOURS])
        return start < end and _times(passage, other._text) >= _times(passage, self._text)


def _imports(text: str) -> Iterator[tuple[range, list[str]]]:
    """The lines of each statement that lists names, and for each name the statement as if it had no other."""
    line = done = 0
    for match in re.finditer(rf"(?m)^[ \t]*+(?:{'|'.join(_IMPORTS)})", text):
        start, listed, end = (group for group in match.groups() if group is not None)
        line, done = line + text.count("\n", done, match.start()), match.start()
        alone = [f"{start}({name}){end}" for name in listed.split(",") if name.strip()]
        names = [re.sub(r"[\s\\;]", "", name).replace("'", '"') for name in alone]
        yield range(line, line + match[0].count("\n") + 1), names


def _joined(tokens: list[str]) -> str:
    return f" {' '.join(tokens)} "


def _times(passage: str, text: str) -> int:
    """Unlike `str.count`, this counts those that overlap, as the passages of a repeated line do."""
    times, place = 0, text.find(passage)
    while place >= 0:
        times, place = times + 1, text.find(passage, place + 1)
    return times
