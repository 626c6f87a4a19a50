"""Reading a shell line far enough to tell which commands it runs and which files it names. Nothing is executed.

`shell_effects` says what a line would do: what it writes, whether it commits, and whether it is only a dry run.
"""

import os
import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

_LONGEST_LINE = 100_000
_DEEPEST_NESTING = 20
_MOST_WRAPPERS = 8
_SUBSTITUTED = "$_"  # Stands in a word for what a command inside it prints.

_TOKEN = r"""(?xs)
    (?P<blank>     [ \t\r]+ | \\\n )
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

_KEYWORDS = frozenset({"if", "then", "else", "elif", "while", "until", "do", "!", "{"})
_SHELLS = frozenset({"sh", "bash", "zsh", "dash"})
# Programs that run the command which follows them, and those that do so under a subcommand.
_WRAPPERS = frozenset(
    {"sudo", "doas", "env", "time", "timeout", "nice", "nohup", "command", "exec", "xargs", "npx", "uvx", "bunx"}
    | {"pnpm", "yarn", "python", *_SHELLS}
)
_RUN_SUBCOMMANDS = frozenset({"run", "exec"})
_RUNNERS = frozenset({"uv", "poetry", "pipx", "pdm", "hatch", "pipenv", "bundle", "npm", "pnpm", "yarn", "conda"})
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

# Finding the files that a line names.
_MOST_COMMANDS = 400
_MOST_NAMES = 400
_MOST_GLOBBED = 50
_LONGEST_NAME = 1000
# What these name may be gone, or may be a folder that they act on as a whole.
_REMOVERS = frozenset({"rm", "mv", "git"})
# A path inside a longer word, as in `--file=a.py`, `a.py::test`, `HEAD:a.py` or a script's `open("a.py")`.
_NOT_IN_A_PATH = r"""[\s=:,;'"`()<>{}|]+"""


class Command(NamedTuple):
    words: list[str]  # Without their quotes.
    redirections: list[tuple[str, str]]  # Each operator with its target, or "<<" with a here-document's text.
    subshell: tuple[int, ...] = ()  # Those around it, the outermost first. A `cd` ends with its subshell.
    is_piped: bool = False  # Into the next command.

    @property
    def operands(self) -> list[str]:
        return [operand for _, operand in self.redirections]

    @property
    def input(self) -> str | None:
        """The text of its here-document or here-string."""
        return next((text for operator, text in self.redirections if operator in ("<<", "<<<")), None)


class _Unparsable(Exception):
    pass


def parse(line: str) -> list[Command]:
    """The simple commands of a line, those in `$(...)` and `sh -c` included. None if it cannot be parsed."""
    if len(line) > _LONGEST_LINE:
        return []
    try:
        return _Parser(line, ()).commands()
    except _Unparsable:
        return []


def folders(commands: list[Command], cwd: str) -> list[str]:
    """The folder that each command runs in, for a line that starts in `cwd`."""
    current: dict[tuple[int, ...], str] = {(): cwd}
    found = []
    for command in commands:
        subshell = command.subshell
        while subshell not in current:
            subshell = subshell[:-1]
        folder = current[subshell]
        if (target := _cd_target(command)) is not None:
            current[command.subshell] = _join(folder, target)
        found.append(_join(folder, _own_folder(command)))
    return found


def _own_folder(command: Command) -> str:
    """The folder of `git -C api push`, and of the like."""
    for words in spellings(command):
        options = _FOLDER_OPTIONS.get(program_of(words[0]), ())
        for word, following in pairwise([*words, ""]):
            option, equals, value = word.partition("=")
            if option in options and _is_a_name(folder := value if equals else following):
                return folder
            if word == "commit":  # It has a -C of its own.
                break
    return "."


def program_of(word: str) -> str:
    """The name that a program goes by, wherever it is installed and whichever Python it is."""
    name = word.rpartition("/")[2]
    return "python" if name.rstrip("0123456789.") == "python" else name


def spellings(command: Command) -> Iterator[list[str]]:
    """The command as written, and then what each wrapper in it runs: `sudo uv run twine` is also `twine`."""
    waiting = [_without_preamble(command.words)]
    for words in waiting:
        if words:
            yield words
            if len(waiting) < _MOST_WRAPPERS:
                waiting += _wrapped(words)


def starts_with(words: list[str], prefix: list[str]) -> bool:
    """Whether a command is of the kind that `prefix` names.

    Options may stand anywhere, so `git push --force` also names `git -C api push origin --force`.
    """
    if program_of(words[0]) != program_of(prefix[0]):
        return False
    options = {word.partition("=")[0] for word in words} | set(words)
    if any(word.startswith("-") and word not in options for word in prefix):
        return False
    wanted = [word for word in prefix[1:] if not word.startswith("-")]
    may_be_a_value = False
    for word in words[1:]:
        if wanted and word == wanted[0]:
            del wanted[0]
        elif wanted and not word.startswith("-") and not may_be_a_value:
            return False
        may_be_a_value = word.startswith("-") and "=" not in word
    return not wanted


def _without_preamble(words: list[str]) -> list[str]:
    """Keywords and variable assignments come before the program."""
    for place, word in enumerate(words):
        name, equals, _ = word.partition("=")
        if word not in _KEYWORDS and not (equals and name.isidentifier()):
            return words[place:]
    return []


def _wrapped(words: list[str]) -> list[list[str]]:
    """What a wrapper may be running. The word after an option may be its value or the program, so both are given."""
    program = program_of(words[0])
    if program in _RUNNERS and not _RUN_SUBCOMMANDS.isdisjoint(words[1:2]):
        rest = words[2:]
    elif program in _WRAPPERS and words[:2] != ["command", "-v"]:
        rest = words[1:]
    else:
        return []
    found = []
    follows_option = False
    for place, word in enumerate(rest[:_MOST_WRAPPERS]):
        if not word.startswith("-") and not word[:1].isdigit():
            found.append(_without_preamble(rest[place:]))
            if not follows_option:
                break
        follows_option = word.startswith("-") and word not in ("-m", "--")
    return found


class _Parser:
    def __init__(self, line: str, subshell: tuple[int, ...]) -> None:
        self._line = line
        self._position = 0
        self._subshell = subshell
        self._found: list[Command] = []
        self._open_documents: list[tuple[str, Command]] = []  # Each one's delimiter, and whose input it is.

    def commands(self) -> list[Command]:
        self._read_until(None)
        return [command for command in self._found if command.words or command.redirections]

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
        command = Command([], [], self._subshell)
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
                self._open_documents.append((token["delimiter"].strip("'\"\\"), command))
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
            self._read_until("close" if kind == "open" else "backtick")
            return "" if text == "(" else _SUBSTITUTED
        if kind == "double":
            return self._read_double_quoted()
        if kind == "single":
            return text.removeprefix("$")[1:-1]
        if kind == "escaped":
            return text[1:]
        return text if kind == "plain" else None

    def _read_double_quoted(self) -> str:
        pieces: list[str] = []
        while token := self._next(_IN_DOUBLE_QUOTES):
            if token[0] == '"':
                return "".join(pieces)
            if token[0] in ("$(", "`"):
                self._read_until("backtick" if token[0] == "`" else "close")
                pieces.append(_SUBSTITUTED)
            else:
                pieces.append(token[0].removeprefix("\\"))
        raise _Unparsable

    def _finish(self, command: Command, at_line_end: bool) -> None:
        self._found.append(command)
        if script := _inline_script(command):
            self._found += _Parser(script, (*self._subshell, self._position)).commands()
        while at_line_end and self._open_documents:
            delimiter, reader = self._open_documents.pop(0)
            reader.redirections.append(("<<", self._read_document(delimiter)))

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
        if token is None:
            raise _Unparsable  # A quote that is never closed.
        self._position = token.end()
        return token


def _inline_script(command: Command) -> str:
    """The script of `sh -c SCRIPT`, or of `bash -lc SCRIPT`."""
    for words in spellings(command):
        if program_of(words[0]) in _SHELLS:
            for option, script in pairwise(words[1:5]):
                if option.startswith("-") and not option.startswith("--") and option.endswith("c"):
                    return script
    return ""


def files_named(commands: list[Command], cwd: str) -> list[str]:
    """The absolute paths of the files that a line named, judged after it has run. Only names are looked at.

    `cwd` is where the line left the shell, which is not where it began if it ran `cd`.
    """
    commands = commands[:_MOST_COMMANDS]
    found: dict[str, None] = {}
    folder = _starting_folder(commands, cwd)
    room = _MOST_NAMES
    for command in commands:
        if (target := _cd_target(command)) is not None:
            folder = _join(folder, target)
            continue
        may_be_gone = bool(command.words) and program_of(command.words[0]) in _REMOVERS
        names = _names(command)[:room]
        room -= len(names)
        for name in names:
            # The second try is for a `cd` that was in a subshell, or that failed.
            files = _files(_join(folder, name), may_be_gone) or _files(_join(cwd, name), may_be_gone)
            found.update(dict.fromkeys(files))
    return list(found)


def _starting_folder(commands: list[Command], cwd: str) -> str:
    """The folder from which the line's `cd`s would have led to `cwd`, else `cwd` itself."""
    targets = [target for target in map(_cd_target, commands) if target is not None]
    start = cwd
    while targets:
        if os.path.normpath(os.path.join(start, *targets)) == cwd:
            return start
        if start == os.path.dirname(start):
            break
        start = os.path.dirname(start)
    return cwd


def _cd_target(command: Command) -> str | None:
    words = _without_preamble(command.words)
    if words[:1] not in (["cd"], ["pushd"]):
        return None
    target = words[-1] if len(words) > 1 else "~"
    return os.path.expanduser(target) if _is_a_name(target) else "."


def _names(command: Command) -> list[str]:
    """Each argument, and each piece of one that looks like a path. The program counts if it is given by its path."""
    words = command.words if "/" in "".join(command.words[:1]) else command.words[1:]
    names = []
    for word in (*words, *command.operands):
        pieces = re.split(_NOT_IN_A_PATH, word)
        names.append(word)
        names += [piece for piece in pieces if "/" in piece or "." in piece]
    return list(dict.fromkeys(filter(_is_a_name, names)))


def _is_a_name(word: str) -> bool:
    """The file system refuses a NUL or a lone surrogate with an error of its own."""
    return len(word) < _LONGEST_NAME and word.isprintable() and not word.startswith("-")


def _join(folder: str, name: str) -> str:
    return os.path.normpath(os.path.join(folder, os.path.expanduser(name)))


def _files(path: str, may_be_gone: bool) -> list[str]:
    folder, name = os.path.split(path)
    if os.path.isfile(path):
        return [path]
    if "*" in name:
        return _globbed(folder, name)
    looks_like_a_file = "." in name and " " not in name
    if may_be_gone and (os.path.isdir(path) or (looks_like_a_file and os.path.isdir(folder))):
        return [path]
    return []


def _globbed(folder: str, pattern: str) -> list[str]:
    from fnmatch import fnmatchcase

    try:
        names = sorted(name for name in os.listdir(folder) if fnmatchcase(name, pattern))
    except OSError:
        return []
    paths = (os.path.join(folder, name) for name in names[:_MOST_GLOBBED])
    return [path for path in paths if os.path.isfile(path)]
