"""An item of a note's `commands`, and whether a command is of the kind that it names, however that is spelled.

Hooks import this module, so it must stay quick to load.
"""

import posixpath
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

_VERSIONED = frozenset({"python", "pip", "ruby", "php", "perl", "node"})
_INTERPRETERS = frozenset({"python", "ruby", "php", "perl", "node", "tsx", "ts-node", "sh", "bash", "zsh", "source"})
# In a rule, these only say how the writer starts a tool.
_LAUNCHERS = r"(?:python -m|npx|bunx|uvx|(?:uv|poetry|pipenv|pipx|pdm) run|(?:bundle|pnpm|npm) exec)"

# Each start of a command, and the start that it is short for.
_SYNONYMS = {
    "docker-compose": "docker compose",
    "docker container rm": "docker rm",
    "docker image rm": "docker rmi",
    "docker image push": "docker push",
    "gmake": "make",
    "gradlew": "gradle",
    "mvnw": "mvn",
    "rake": "rails",
    "apt-get": "apt",
    "django-admin": "manage.py",
    "npm i": "npm install",
    "npm add": "npm install",
    "npm rm": "npm uninstall",
    "npm remove": "npm uninstall",
    "npm run-script": "npm run",
    "pnpm i": "pnpm install",
    "pnpm run": "pnpm",
    "yarn run": "yarn",
    "helm delete": "helm uninstall",
    "kubectl delete ns": "kubectl delete namespace",
    "kubectl delete namespaces": "kubectl delete namespace",
    "kubectl delete pods": "kubectl delete pod",
    "terraform apply --destroy": "terraform destroy",
}
# What a letter stands for, under a program or its subcommand. A later entry overrides an earlier one.
_LONG_OPTIONS = {
    "": {"f": "--force", "y": "--yes"},
    "rm": {"r": "--recursive", "R": "--recursive"},
    "cp": {"r": "--recursive", "R": "--recursive"},
    "chmod": {"R": "--recursive"},
    "chown": {"R": "--recursive"},
    "sed": {"i": "--in-place"},
    "curl": {"X": "--request", "k": "--insecure", "f": "--fail"},
    "psql": {"c": "--command", "h": "--host", "d": "--dbname", "f": "--file"},
    "git add": {"A": "--all"},
    "git branch": {"d": "--delete", "D": "--delete --force"},
    "git commit": {"n": "--no-verify", "a": "--all", "m": "--message"},
    "git push": {"d": "--delete", "u": "--set-upstream"},
    "git rebase": {"i": "--interactive"},
    "git tag": {"d": "--delete"},
    "docker": {"v": "--volumes", "a": "--all"},
    "docker compose": {"f": "--file"},
    "docker run": {"v": "--volume"},
    "kubectl": {"n": "--namespace", "A": "--all-namespaces", "f": "--filename"},
    "helm": {"n": "--namespace", "f": "--values"},
    "npm": {"g": "--global", "D": "--save-dev"},
    "pnpm": {"g": "--global", "D": "--save-dev", "r": "--recursive"},
    "pip": {"U": "--upgrade", "e": "--editable", "r": "--requirement"},
    "twine": {"r": "--repository"},
}
_TAKE_A_VALUE = frozenset({"--message", "--namespace", "--request", "--command", "--host", "--file", "--filename"})
# To these, `-delete` is one option and not six.
_NO_BUNDLES = frozenset({"terraform", "tofu", "terragrunt", "packer", "find", "go", "java", "xcodebuild", "openssl"})
_LONGEST_BUNDLE = 5
# These take a list of targets, in which any may be the one that a rule names.
_ANY_ORDER = frozenset({"make", "rails", "gradle", "mvn", "rm"})
_SEPARATORS = ("&&", "||", "|", ";", "&")


class Run(NamedTuple):
    """One spelling of a command."""

    words: list[str]  # The program first.
    variables: tuple[str, ...] = ()  # Each `NAME=value` that the line sets for it.
    folder: str = ""
    is_prose: bool = False  # Words of a sentence, which may only look like a command.


class _Word(NamedTuple):
    text: str
    follows: str  # The option before it, whose value it may be.
    is_value: bool = False  # It certainly is, as in `--env=prod`.


class _Reading(NamedTuple):
    program: str
    words: list[_Word]
    options: set[str]
    variables: set[str]


class _Part(NamedTuple):
    """One command of a rule."""

    reading: _Reading
    folder: str


def program_of(word: str) -> str:
    """The name that a program goes by, wherever it is installed and whichever version it is."""
    name = word.rpartition("/")[2].partition("@")[0].partition("==")[0].removesuffix(".exe").removesuffix(".cmd")
    unversioned = name.rstrip("0123456789.")
    return unversioned if unversioned in _VERSIONED else name


def is_assignment(word: str) -> bool:
    name, equals, value = word.partition("=")
    return bool(equals) and name.isidentifier() and not value.startswith("=")  # `twine==5.1` is a version.


def key_of_run(run: Run) -> str:
    """The key of the routes that may match it."""
    program = program_of(run.words[0])
    return _SYNONYMS.get(program, program).partition(" ")[0]


def key_of(route: str) -> str:
    """What a route is looked up by. It is "" for one that can match nothing."""
    parts = _parts(route)
    return parts[-1].reading.program if parts else ""


def problem(route: str) -> str:
    """Why a route can match no command, or ""."""
    if _parts(route):
        return ""
    return "is not the start of a command. Give a program and its words, with no redirection, `$(...)` or open quote"


def matches(route: str, runs: Sequence[Run]) -> bool:
    """Whether these commands of one line have each command of the route."""
    parts = _parts(route)
    return bool(parts) and all(any(_is_of_kind(run, part) for run in runs) for part in parts)


def shell_patterns(route: str) -> set[str]:
    """Patterns of letters, digits and stars, one of which matches the text of any line that the route does."""
    found = set()
    for reading, _ in _parts(route)[-1:]:
        first = [word.text for word in reading.words[:1] if not word.follows and "*" not in word.text]
        first = [text for text in first if " " not in text]  # A phrase matches in either case.
        starts = [[reading.program, *first]]
        for synonym, meant in _SYNONYMS.items():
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
            reading = _read(_without_launcher([words[0].rstrip("*"), *words[1:]]))
            if not reading.program or reading.program[0] == "-" or "*" in reading.program:
                return []
            parts.append(_Part(reading._replace(variables=reading.variables | variables), folder))
    if folder and not parts:
        return [_Part(_read(words), "") for words in _commands_in(route)]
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
            elif word.strip("()<>|&;"):
                commands[-1].append(word)
            elif word:
                return []
    except ValueError:
        return []
    return [words for words in commands if words]


def _without_launcher(words: list[str]) -> list[str]:
    """`python manage.py migrate` is about `manage.py migrate`. But `npx jest` may well be about `npx`."""
    program = program_of(words[0])
    if program in _INTERPRETERS and len(words) > 1 and re.fullmatch(r"[^-*][^*]*[./]\w+", words[1]):
        return words[1:]
    for length in (1, 2):
        is_launcher = re.fullmatch(_LAUNCHERS, " ".join([program, *words[1:length]]))
        if is_launcher and len(words) > length + 1 and not words[length].startswith("-"):
            return _without_launcher(words[length:])
    return words


def _read(written: list[str]) -> _Reading:
    program, *arguments = _usual_start([program_of(written[0]), *written[1:]])
    letters = _LONG_OPTIONS[""] | _LONG_OPTIONS.get(program, {})
    subcommand = next((word for word in arguments if f"{program} {word}" in _LONG_OPTIONS), "")
    letters |= _LONG_OPTIONS.get(f"{program} {subcommand}", {})
    reading = _Reading(program, [], set(), set())
    follows = ""
    for word in arguments:
        if word.startswith("-") and word != "-" and follows not in _TAKE_A_VALUE:
            options, value = _options(word, None if program in _NO_BUNDLES else letters)
            follows = "" if value else options[-1]
            if value:
                reading.words.append(_Word(value, options[-1], is_value=True))
            reading.options.update(options)
            continue
        if is_assignment(word):
            reading.variables.add(word)
        elif (program, subcommand) == ("git", "push") and ("+" in word or ":" in word):
            reading.options.update({"+": ["--force"], ":": ["--delete"]}.get(word[0], []))
            reading.words.append(_Word(word.lstrip("+").rpartition(":")[2].removeprefix("refs/heads/"), follows))
        else:
            reading.words.append(_Word(word, follows, is_value=follows in _TAKE_A_VALUE))
        follows = ""
    return reading


def _usual_start(words: list[str]) -> list[str]:
    if words[0] in _NO_BUNDLES:
        words = [words[0], *(re.sub(r"^-(?=\w)", "--", word) for word in words[1:])]
    for length in (3, 2, 1):
        if meant := _SYNONYMS.get(" ".join(words[:length])):
            return [*meant.split(), *words[length:]]
    return words


def _options(word: str, letters: dict[str, str] | None) -> tuple[list[str], str]:
    """The options in a word, each in its long form where that is known, and the value that is joined to the last."""
    name, _, value = word.partition("=")
    if letters is None or name.startswith("--") or len(name) < 2:
        return [name], value
    found: list[str] = []
    for place, letter in enumerate(name[1:], 2):
        found += letters.get(letter, f"-{letter}").split()
        if found[-1] in _TAKE_A_VALUE:
            return found, word[place:].removeprefix("=")
    is_a_bundle = len(name) <= _LONGEST_BUNDLE + 1 and name[1:].isalnum()
    return found if is_a_bundle else [f"-{name}"], value


def _is_of_kind(run: Run, part: _Part) -> bool:
    """Options and variables may stand anywhere. The other words must come first, and in their order."""
    rule = part.reading
    if key_of_run(run) != rule.program or (part.folder and not run.folder.endswith(f"/{part.folder}")):
        return False
    if run.is_prose and not (rule.words or rule.options or "." in rule.program):
        return False
    given = _read(run.words)
    variables = given.variables.union(run.variables)
    if not rule.options <= given.options:
        return False
    if not all(any(_fits(each, wanted) for each in variables) for wanted in rule.variables):
        return False
    wanted = [word for word in rule.words if not _is_given_as_value(word, given)]
    if any(word.is_value for word in wanted):
        return False
    in_any_order = rule.program in _ANY_ORDER and not run.is_prose
    for word in given.words:
        if word.is_value:
            continue
        candidates = wanted if in_any_order else wanted[:1]
        if found := next(_fitting(word, candidates, rule.options), None):
            wanted.remove(found)
        elif not word.follows and not in_any_order:
            break
    return not wanted


def _is_given_as_value(wanted: _Word, given: _Reading) -> bool:
    values = (word.text for word in given.words if word.follows == wanted.follows)
    return bool(wanted.follows) and any(_fits(value, wanted.text) for value in values)


def _fitting(word: _Word, candidates: list[_Word], rule_options: set[str]) -> Iterator[_Word]:
    for wanted in candidates:
        # `--env prod` is not met by `--env test --from prod`.
        is_anothers_value = wanted.follows and word.follows.startswith("--") and word.follows not in rule_options
        if _fits(word.text, wanted.text) and not is_anothers_value:
            yield wanted


def _fits(word: str, wanted: str) -> bool:
    """A star stands for any text, and a quoted phrase, such as SQL, may be part of a longer one."""
    if " " in wanted:
        return " ".join(wanted.casefold().split()) in " ".join(word.casefold().split())
    if "*" in wanted:
        from fnmatch import fnmatchcase

        return word == wanted or fnmatchcase(word.removeprefix("./"), wanted.removeprefix("./"))
    return posixpath.normpath(word) == posixpath.normpath(wanted)


def without_message(words: list[str]) -> list[str]:
    """Less the value of `-m`, where that is a message. To Python it is the program, and to pytest a choice of tests."""
    if {"git", "hg", "svn", "jj", "npm"}.isdisjoint(map(program_of, words)):
        return words
    kept = (word for before, word in pairwise(["", *words]) if not re.fullmatch(r"-[a-z]*m|--message", before))
    return [re.sub(r"(?s)^(--message=|-a?m).+", r"\1", word) for word in kept]
