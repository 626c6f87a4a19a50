"""Reading a shell line far enough to tell which commands it runs, and where. Nothing is executed."""

import os
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import count, pairwise
from typing import NamedTuple

from senses.notes.command_words import Run, is_assignment, program_of
from senses.recall import shell_wrappers
from senses.recall.shell_wrappers import spellings

_LONGEST_LINE = 2_000_000
_MOST_TOKENS = 50_000  # They are what takes time. A here-document or a quoted text is one, however long.
_DEEPEST_NESTING = 20
_LONGEST_NAME = 1000
_MOST_VARIABLES = 100
_SUBSTITUTED = "$_"  # Stands in a word for what a command inside it prints.

_TOKEN = r"""(?xs)
    (?P<blank>     [ \t\r]+ | \\\n )
  | (?P<sum>       \$?\(\( (?: [^();]++ | \([^()]*+\) )*+ \)\) )
  | (?P<heredoc>   <<-? (?!<) [ \t]* (?P<delimiter> '[^'\n]*' | "[^"\n]*" | [^\s;&|()<>]+ ) )
  | (?P<redirect>  \d* (?: [<>]&\d*-? | <<< | >> | >\| | [<>](?!\() ) | &>>? )
  | (?P<separator> \|\| | \|& | [;&|\n] )
  | (?P<open>      [$<>]?\( )
  | (?P<close>     \) )
  | (?P<backtick>  ` )
  | (?P<single>    '[^']*' | \$'(?:[^'\\]|\\.)*+' )
  | (?P<double>    " )
  | (?P<escaped>   \\. )
  | (?P<plain>     [^\s;&|()<>'"`\\$]+ | [^'\\] )
"""
_IN_DOUBLE_QUOTES = r"""(?s)"|`|\$\(|\\.|[^"`$\\]+|\$"""
_ESCAPED_IN_DOUBLE_QUOTES = ('\\"', "\\$", "\\`", "\\\\")

_FOLDER_OPTIONS = {
    "git": ("-C",),
    "make": ("-C", "--directory"),
    "env": ("-C", "--chdir"),
    "terraform": ("-chdir",),
    "npm": ("--prefix",),
    "pnpm": ("-C", "--dir"),
    "yarn": ("--cwd",),
    "uv": ("--directory",),
    "poetry": ("-C", "--directory"),
}


class Command(NamedTuple):
    words: list[str]  # Without their quotes.
    redirections: list[tuple[str, str]]  # Each operator with its target, or with the text that it feeds in.
    subshell: tuple[int, ...] = ()  # Those around it, the outermost first. A `cd` ends with its subshell.
    is_piped: bool = False  # Into the next command.
    is_remote: bool = False  # Part of a script for another machine or a container.
    has_script: bool = False  # Its work is done by the commands of that script, which are listed too.

    @property
    def operands(self) -> list[str]:
        return [operand for _, operand in self.redirections]

    @property
    def input(self) -> str | None:
        """The text of its here-document or here-string, or what an `echo` pipes into it."""
        return next((text for operator, text in self.redirections if operator in ("<<", "<<<", "|")), None)


class _Unparsable(Exception):
    pass


@lru_cache(maxsize=1)  # A hook has several questions about a line. The list must not be changed.
def parse(line: str) -> list[Command]:
    """The simple commands of a line, those in `$(...)` and `sh -c` included. None if it cannot be parsed."""
    if len(line) > _LONGEST_LINE:
        return []
    try:
        return _Parser(line, (), count()).commands()
    except _Unparsable:
        return []


def runs(commands: list[Command], cwd: str) -> list[list[Run]]:
    """Each command in all its spellings, for a line that starts in `cwd`."""
    exported: dict[str, str] = {}
    found = []
    for command, folder in zip(commands, folders(commands, cwd), strict=True):
        own = {word.partition("=")[0]: word for word in command.words if is_assignment(word)}
        variables = tuple((exported | own).values())
        spelled = spellings(command.words)
        is_inherited = not spelled or spelled[0][0] == "export" or command.has_script
        if is_inherited and len(exported) < _MOST_VARIABLES:
            exported |= own
        found.append([Run(words, variables, folder, command.input or "") for words in spelled])
    return found


def every_run(commands: list[Command], cwd: str) -> list[Run]:
    """As `runs`, for a caller that need not know which are spellings of one command."""
    return [run for spelled in runs(commands, cwd) for run in spelled]


def starting_folder(commands: list[Command], end: str) -> str:
    """The folder from which the line's `cd`s would have led to `end`, else `end` itself."""
    lasting = [command for command in commands if len(command.subshell) == 1]
    targets = [target for target in map(cd_target, lasting) if target is not None]
    start = end
    while targets:
        if os.path.normpath(os.path.join(start, *targets)) == end:
            return start
        if start == os.path.dirname(start):
            break
        start = os.path.dirname(start)
    return end


def folders(commands: list[Command], cwd: str) -> list[str]:
    """The folder that each command runs in, for a line that starts in `cwd`. Remote ones keep the local folder."""
    current: dict[tuple[int, ...], str] = {(): cwd}
    previous = cwd
    found = []
    for command in commands:
        subshell = command.subshell
        while subshell not in current:
            subshell = subshell[:-1]
        folder = current[subshell]
        if command.is_remote:
            found.append(folder)
            continue
        if (target := cd_target(command)) is not None:
            # `cd -` and `popd` go back, and few lines have gone more than one step.
            previous, current[command.subshell] = folder, previous if target == "-" else join(folder, target)
        found.append(join(folder, _own_folder(command)))
    return found


def _own_folder(command: Command) -> str:
    """The folder of `git -C api push`, and of the like."""
    for words in spellings(command.words):
        options = _FOLDER_OPTIONS.get(program_of(words[0]), ())
        for word, following in pairwise([*words, ""]):
            option, equals, value = word.partition("=")
            if option in options and is_a_name(folder := value if equals else following):
                return folder
            if word == "commit":  # It has a -C of its own.
                break
    return "."


def cd_target(command: Command) -> str | None:
    words = shell_wrappers.without_preamble(command.words)
    if words in (["popd"], ["cd", "-"]):
        return "-"
    if words[:1] not in (["cd"], ["pushd"]):
        return None
    target = words[-1] if len(words) > 1 else "~"
    return _expanded(target) if is_a_name(target) and _SUBSTITUTED not in target else "."


def is_a_name(word: str) -> bool:
    """The file system refuses a NUL or a lone surrogate with an error of its own."""
    return len(word) < _LONGEST_NAME and word.isprintable() and not word.startswith("-")


def join(folder: str, name: str) -> str:
    path = os.path.normpath(os.path.join(folder, _expanded(name)))
    return path if len(path) < _LONGEST_NAME else folder


def _expanded(name: str) -> str:
    """Of the variables, only these are the same for a hook as for the line."""
    name = name.replace("${HOME}", "~").replace("$HOME", "~").replace("${PWD}", ".").replace("$PWD", ".")
    return os.path.expanduser(name)


class _Parser:
    def __init__(self, line: str, subshell: tuple[int, ...], tokens: Iterator[int], *, is_remote: bool = False) -> None:
        self._tokens = tokens  # Counts those of the whole line, with its scripts.
        self._line = line
        self._position = 0
        self._subshell = subshell
        self._is_remote = is_remote
        self._found: list[Command] = []
        self._open_documents: list[tuple[str, Command]] = []  # Each one's delimiter, and whose input it is.

    def commands(self) -> list[Command]:
        self._read_until(None)
        found: list[Command] = []
        piped = None
        for command in self._found:
            if piped is not None and command.input is None:
                command.redirections.append(("|", piped))
            given = command.input
            piped = printed(command.words, given) if command.is_piped else None
            script = shell_wrappers.script_of(command.words)
            if given and not script and shell_wrappers.runs_its_input(command.words):
                script = given
            if command.words or command.redirections:
                found.append(command._replace(has_script=bool(script)))
            if script:
                found += self._commands_of(script, command, len(found))
        return found

    def _commands_of(self, script: str, shell: Command, place: int, *, is_local: bool = False) -> list[Command]:
        is_remote = self._is_remote or (not is_local and shell_wrappers.runs_elsewhere(shell.words))
        try:
            return _Parser(script, (*shell.subshell, -place), self._tokens, is_remote=is_remote).commands()
        except _Unparsable:
            return []  # The rest of the line runs all the same.

    def _read_until(self, ending: str | None) -> None:
        """Read commands up to a token of the kind `ending`, or to the end of the line."""
        outer = self._subshell
        self._subshell = (*outer, self._position)
        if len(self._subshell) > _DEEPEST_NESTING:
            raise _Unparsable
        while (stopped_at := self._read_command(ending)) != ending:
            if stopped_at is None:
                raise _Unparsable
        self._subshell = outer

    def _read_command(self, ending: str | None) -> str | None:
        """Read one simple command. Gives the kind of token that ended it, or None at the end of the line."""
        command = Command([], [], self._subshell, is_remote=self._is_remote)
        operator = ""  # Of a redirection that waits for its target.
        word: list[str] = []
        while True:
            token = self._next(_TOKEN)
            kind = token.lastgroup if token else None
            if token and kind != ending and (piece := self._piece_of_word(token, starts_word=not word)) is not None:
                word.append(piece)
                continue
            if text := "".join(word):
                if operator:
                    command.redirections.append((operator, text))
                else:
                    command.words.append(text)
                operator = ""
            word = []
            if token and kind == "redirect":
                is_duplication = "&" in token[0][1:]
                operator = "" if is_duplication else token[0]
            elif token and kind == "heredoc":
                self._open_documents.append((token["delimiter"], command))
            elif kind != "blank":
                separator = token[0] if token else ""
                self._finish(command._replace(is_piped=separator in ("|", "|&")), at_line_end=separator == "\n")
                return kind

    def _piece_of_word(self, token: re.Match[str], starts_word: bool) -> str | None:
        """The text that a token adds to a word, or None if it is not part of one."""
        kind, text = token.lastgroup, token[0]
        if kind == "plain" and starts_word and text.startswith("#"):
            end = self._line.find("\n", token.start())
            self._position = len(self._line) if end < 0 else end
            return ""
        if kind in ("open", "backtick"):
            first = len(self._found)
            self._read_until("close" if kind == "open" else "backtick")
            if self._line.endswith("=(", 0, token.end()):  # The items of an array are no command.
                self._found[first:] = [each for each in self._found[first:] if each.subshell[:-1] != self._subshell]
            return "" if text == "(" else _SUBSTITUTED
        if kind == "double":
            return self._read_double_quoted() or self._empty(starts_word)
        if kind == "single":
            return text.removeprefix("$")[1:-1] or self._empty(starts_word)
        if kind == "sum":
            return _SUBSTITUTED
        if kind == "escaped":
            return text[1:]
        return text if kind == "plain" else None

    def _empty(self, starts_word: bool) -> str:
        """An empty word, as in `-m ""`, stands as a space, so that every word has a first character."""
        return " " if starts_word and self._line[self._position : self._position + 1] in " \t\n;&|)" else ""

    def _read_double_quoted(self) -> str:
        pieces: list[str] = []
        while token := self._next(_IN_DOUBLE_QUOTES):
            if token[0] == '"':
                return "".join(pieces)
            if token[0] in ("$(", "`"):
                self._read_until("backtick" if token[0] == "`" else "close")
                pieces.append(_SUBSTITUTED)
            else:
                # A backslash stays, unless it is there to quote what follows.
                pieces.append(token[0][1:] if token[0] in _ESCAPED_IN_DOUBLE_QUOTES else token[0])
        raise _Unparsable

    def _finish(self, command: Command, at_line_end: bool) -> None:
        self._found.append(command)
        while at_line_end and self._open_documents:
            delimiter, reader = self._open_documents.pop(0)
            text = self._read_document(delimiter.strip("'\"\\"))
            reader.redirections.append(("<<", text))
            if delimiter[0] not in "'\"\\" and ("$(" in text or "`" in text):
                # The shell runs these, as it does between double quotes.
                quoted = '"' + text.replace('\\"', "").replace('"', '\\"') + '"'
                self._found += self._commands_of(quoted, reader, len(self._found), is_local=True)[:-1]

    def _read_document(self, delimiter: str) -> str:
        start = self._position
        while self._position < len(self._line):
            line_start = self._position
            self._position = self._line.find("\n", line_start) + 1 or len(self._line)
            if self._line[line_start : self._position].strip() == delimiter:
                return self._line[start:line_start]
        return self._line[start:]

    def _next(self, pattern: str) -> re.Match[str] | None:
        if self._position >= len(self._line):
            return None
        token = re.compile(pattern).match(self._line, self._position)
        if token is None or next(self._tokens) > _MOST_TOKENS:  # There is none at a quote that is never closed.
            raise _Unparsable
        self._position = token.end()
        return token


def printed(words: list[str], given: str | None) -> str | None:
    """What a command prints, if its words and the input that it is `given` say so."""
    program, *arguments = next(reversed(spellings(words)), [""])
    if program == "tee" or (program == "cat" and arguments in ([], ["-"])):
        return given
    if program == "echo":
        text = " ".join(word for word in arguments if word not in ("-e", "-n")) + "\n"
        return _unescaped(text) if "-e" in arguments else text
    if program == "printf" and arguments:
        form, *values = arguments
        if values and form.count("%s") == 1 and len(form) < _LONGEST_NAME:  # The form is used again for each value.
            return "".join(_unescaped(form).replace("%s", value) for value in values)
        return _unescaped(form)
    return None


def _unescaped(text: str) -> str:
    return text.replace("\\n", "\n").replace("\\t", "\t")
