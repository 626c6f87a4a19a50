"""An item of a note's `commands`, and whether a command is of the kind that it names, however that is spelled.

Hooks import this module, so it must stay quick to load.
"""

import posixpath
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from senses.notes.command_words import (
    IGNORES_CASE,
    SYNONYMS,
    Reading,
    Run,
    Word,
    is_assignment,
    key_of_run,
    program_of,
    read,
)

_INTERPRETERS = frozenset({"python", "ruby", "php", "perl", "node", "tsx", "ts-node", "sh", "bash", "zsh", "source"})
# In a rule, these only say how the writer starts a tool.
_LAUNCHERS = r"(?:python -m|npx|bunx|uvx|(?:uv|poetry|pipenv|pipx|pdm) run|(?:bundle|pnpm|npm) exec)"

# These programs and subcommands take a list, in which any item may be the one that a rule names.
_TAKE_A_LIST = frozenset(
    {"make", "rails", "gradle", "mvn", "setup.py", "rm", "install", "uninstall", "add", "remove", "push", "upload"}
)
_SEPARATORS = ("&&", "||", "|", ";", "&")


class _Part(NamedTuple):
    """One command of a rule."""

    reading: Reading
    folder: str


def key_of(route: str) -> str:
    """What a route is looked up by. It is "" for one that can match nothing."""
    parts = _parts(route)
    return parts[-1].reading.program if parts else ""


def problems(routes: Sequence[str]) -> list[str]:
    """Of each route that can match no command."""
    advice = "Give a program and its words, with no redirection, parenthesis or open quote"
    return [f"{route!r} is not the start of a command. {advice}" for route in routes if not _parts(route)]


def matches(route: str, runs: Sequence[Run], top: str = "") -> bool:
    """Whether these commands of one line have each command of the route. Its `cd` starts from `top`."""
    parts = _parts(route)
    return bool(parts) and all(any(_is_of_kind(run, part, top) for run in runs) for part in parts)


def shell_patterns(route: str) -> set[str]:
    """Patterns of letters, digits and stars, one of which matches the text of any line that the route does."""
    found = set()
    for reading, _ in _parts(route)[-1:]:
        # Phrases, globs and paths match other text than their own.
        first = [word.text for word in reading.words[:1] if not word.follows and reading.program != IGNORES_CASE]
        first = [text for text in first if text.replace("-", "").replace(":", "").isalnum()]
        starts = [[reading.program, *first]]
        for synonym, meant in SYNONYMS.items():
            program, *added = meant.split()
            if program == reading.program and not added:
                starts.append([synonym, *first])
            elif program == reading.program and first in ([], added[:1]):
                starts.append(synonym.split())
        found |= {"*".join(["", *re.findall("[A-Za-z0-9]+", " ".join(start)), ""]) for start in starts}
    return found


def _parts(route: str) -> list[_Part]:
    parts = []
    folder = ""
    exported: set[str] = set()
    for words in _commands_in(route):
        words = words[1:] if words[0] in ("export", "env") and any(map(is_assignment, words[1:2])) else words
        variables = set(exported)
        while words and is_assignment(words[0]):
            variables.add(words.pop(0))
        if not words:
            exported = variables
        elif words[0] == "cd" and len(words) == 2:
            folder = posixpath.normpath(words[1]).lstrip("~./")
        else:
            reading = read(_without_launcher([words[0].rstrip("*"), *words[1:]]))
            if not re.fullmatch(r"[^-*\s][^*\s]*", reading.program):
                return []
            parts.append(_Part(reading._replace(variables=reading.variables | variables), folder))
    if folder and not parts:
        return [_Part(read(words), "") for words in _commands_in(route)]
    return parts


def _commands_in(route: str) -> list[list[str]]:
    """The words of each command. A placeholder such as `<branch>` stands for any word."""
    import shlex

    lexer = shlex.shlex(re.sub(r"<[\w-]+>", "*", route), posix=True, punctuation_chars=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    commands: list[list[str]] = [[]]
    try:
        for word in lexer:
            if word in _SEPARATORS:
                commands.append([])
            elif not word or word.strip("()<>|&;"):
                commands[-1].append(word or " ")  # As the parser of a line gives an empty word.
            else:
                return []
    except ValueError:
        return []
    return [words for words in commands if words]


def _without_launcher(words: list[str]) -> list[str]:
    """`python manage.py migrate` is about `manage.py migrate`. But `npx jest` may well be about `npx`."""
    program = program_of(words[0])
    if program in _INTERPRETERS and len(words) > 1 and re.fullmatch(r"[^-*][^*]*[./]\w+|artisan", words[1]):
        return words[1:]
    for length in (1, 2):
        is_launcher = re.fullmatch(_LAUNCHERS, " ".join([program, *words[1:length]]))
        if is_launcher and len(words) > length + 1 and not words[length].startswith("-"):
            return _without_launcher(words[length:])
    return words


def _is_of_kind(run: Run, part: _Part, top: str) -> bool:
    rule = part.reading
    if key_of_run(run) != rule.program:
        return False
    is_there = run.folder.endswith(f"/{part.folder}") or run.folder.startswith(f"{top}/{part.folder}/")
    if (part.folder and not is_there) or (run.is_prose and not (rule.words or rule.options or "." in rule.program)):
        return False
    # `terraform apply -destroy` is a `terraform destroy`, and still a `terraform apply`.
    return any(_has(run, read(run.words, with_synonyms=each, sought=rule.options), rule) for each in (True, False))


def _has(run: Run, given: Reading, rule: Reading) -> bool:
    """Options, variables and quoted phrases may stand anywhere. The other words must come first, and in their order."""
    phrases = [word for word in rule.words if " " in word.text.strip()]
    piped_in = {word.follows for word in phrases if _fits(run.input, word.text)}  # SQL, without its `-c`.
    if not rule.options - piped_in <= given.options:
        return False
    anywhere = [*given.variables, *run.variables, run.input, *(word.text for word in given.words)]
    if not all(any(_fits(each, text) for each in anywhere) for text in (*rule.variables, *(w.text for w in phrases))):
        return False
    values = {word: value for word in rule.words if (value := _given_as_value(word, given))}
    wanted = [word for word in rule.words if word not in phrases and word not in values]
    if any(word.is_value for word in wanted):
        return False
    in_any_order = rule.program in _TAKE_A_LIST and not run.is_prose
    for word in given.words:
        if word.is_value or word in values.values() or any(_fits(word.text, phrase.text) for phrase in phrases):
            continue
        if found := next(_fitting(word, wanted if in_any_order else wanted[:1], rule.options, run.folder), None):
            wanted.remove(found)
            in_any_order |= found.text in _TAKE_A_LIST
        elif not word.follows and not in_any_order:
            break
    return not wanted


def _given_as_value(wanted: Word, given: Reading) -> Word | None:
    values = (word for word in given.words if wanted.follows and word.follows == wanted.follows)
    return next((value for value in values if _fits(value.text, wanted.text)), None)


def _fitting(word: Word, candidates: list[Word], rule_options: set[str], folder: str) -> Iterator[Word]:
    for wanted in candidates:
        # `--env prod` is not met by `--env test --from prod`.
        is_anothers_value = wanted.follows and word.follows.startswith("--") and word.follows not in rule_options
        is_an_operand = wanted.follows in ("--force", "--recursive", "--delete")
        if _fits(word.text, wanted.text, folder) and (is_an_operand or not is_anothers_value):
            yield wanted


def _fits(word: str, wanted: str, folder: str = "") -> bool:
    """A star stands for any text, and a quoted phrase, such as SQL, may be part of a longer one."""
    if " " in wanted.strip():
        return " ".join(wanted.casefold().split()) in " ".join(word.casefold().split())
    if "*" in wanted:
        from fnmatch import fnmatchcase

        return word == wanted or fnmatchcase(
            word.removeprefix(f"{folder}/").removeprefix("./"), wanted.removeprefix("./")
        )
    if "://" in wanted:
        return f"{word}/".startswith(f"{wanted.rstrip('/')}/")
    if word.startswith((f"{wanted}@", f"{wanted}==", f"{wanted}>=")) or word.endswith(f"@{wanted}"):
        return True  # A package with its version, or a host with its user.
    whole = word.removesuffix("*") if word.endswith("/*") else word
    return posixpath.normpath(posixpath.join(folder, whole)) == posixpath.normpath(posixpath.join(folder, wanted))
