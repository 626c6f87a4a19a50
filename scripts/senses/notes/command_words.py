"""One command in its usual spelling: `rm -Rf x` and `/bin/rm x --force -r` are read alike.

Only the commonest synonyms are known. A note lists the others. Hooks import this module, so it must stay quick to load.
"""

import re
from collections.abc import Collection
from itertools import pairwise
from typing import NamedTuple

_VERSIONED = frozenset({"python", "pip", "ruby", "php", "perl", "node"})

# Each start of a command, and the start that it is short for.
SYNONYMS = {
    "docker-compose": "docker compose",
    "docker container rm": "docker rm",
    "docker image rm": "docker rmi",
    "docker image push": "docker push",
    "gmake": "make",
    "gradlew": "gradle",
    "mvnw": "mvn",
    "rake": "rails",
    "apt-get": "apt",
    "py.test": "pytest",
    "django-admin": "manage.py",
    "flyctl": "fly",
    "npm i": "npm install",
    "npm add": "npm install",
    "npm rm": "npm uninstall",
    "npm remove": "npm uninstall",
    "npm t": "npm test",
    "npm run test": "npm test",
    "npm run start": "npm start",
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
_WITH_SYNONYMS = frozenset(start.partition(" ")[0] for start in SYNONYMS)
DRY_RUN = "--dry-run"
# What a letter stands for, under a program or its subcommand. A later entry overrides an earlier one.
_LONG_OPTIONS = {
    "": {"f": "--force", "y": "--yes"},
    "rm": {"r": "--recursive", "R": "--recursive"},
    "cp": {"r": "--recursive", "R": "--recursive"},
    "chmod": {"R": "--recursive"},
    "chown": {"R": "--recursive"},
    "sed": {"i": "--in-place"},
    "rsync": {"n": DRY_RUN, "a": "--archive"},
    "curl": {"X": "--request", "k": "--insecure", "f": "--fail"},
    "psql": {"c": "--command", "h": "--host", "d": "--dbname", "f": "--file"},
    "mysql": {"e": "--execute", "h": "--host"},
    "make": {"n": DRY_RUN, "q": "--question", "C": "--directory", "f": "--file"},
    "just": {"n": DRY_RUN},
    "cargo": {"n": DRY_RUN},
    "gradle": {"m": DRY_RUN, "P": "--project-prop", "D": "--system-prop"},
    "apt": {"s": DRY_RUN},
    "ansible-playbook": {"C": "--check", "l": "--limit", "i": "--inventory"},
    "git add": {"A": "--all", "n": DRY_RUN},
    "git branch": {"d": "--delete", "D": "--delete --force"},
    "git clean": {"n": DRY_RUN},
    "git commit": {"n": "--no-verify", "a": "--all", "m": "--message", "F": "--file"},
    "git mv": {"n": DRY_RUN},
    "git push": {"d": "--delete", "u": "--set-upstream", "n": DRY_RUN},
    "git rebase": {"i": "--interactive"},
    "git rm": {"n": DRY_RUN},
    "git tag": {"d": "--delete"},
    "docker": {"v": "--volumes", "a": "--all"},
    "docker compose": {"f": "--file"},
    "docker run": {"v": "--volume"},
    "kubectl": {"n": "--namespace", "A": "--all-namespaces", "f": "--filename"},
    "helm": {"n": "--namespace", "f": "--values"},
    "npm": {"g": "--global", "D": "--save-dev", "s": "--silent"},
    "pnpm": {"g": "--global", "D": "--save-dev", "s": "--silent", "r": "--recursive"},
    "jest": {"u": "--updateSnapshot"},
    "pip": {"U": "--upgrade", "e": "--editable", "r": "--requirement"},
    "twine": {"r": "--repository"},
}
# Of any other option, it is not known whether the next word is its value.
_TAKE_A_VALUE = frozenset(
    {"--message", "--namespace", "--request", "--command", "--execute", "--host", "--file", "--filename", "--directory"}
    | {"--project-prop", "--system-prop", "--limit", "--inventory"}
)
# Of other letters, those whose value may be joined to them: `-uno` is no `-n`.
_TAKE_THE_REST = {"git commit": "uSCct", "git push": "o", "git clean": "e"}
# These take the start of a long option for the whole.
_ABBREVIATE = frozenset({"git", "rm", "cp", "chmod", "chown", "sed"})
_TAKE_NO_VALUE = frozenset({"--silent", "--global", "--no-pager", "--"})
# To these, `-delete` is one option and not six.
_NO_BUNDLES = frozenset({"terraform", "tofu", "terragrunt", "packer", "find", "go", "java", "xcodebuild", "openssl"})
_LONGEST_BUNDLE = 5  # For a program whose letters are not known.
_MOST_WORDS_BEFORE = 12  # A subcommand.
IGNORES_CASE = "redis-cli"


class Run(NamedTuple):
    """One spelling of a command, as a line runs it."""

    words: list[str]  # The program first.
    variables: tuple[str, ...] = ()  # Each `NAME=value` that the line sets for it.
    folder: str = ""
    input: str = ""  # As far as the line spells it out.
    is_prose: bool = False  # Words of a sentence, which may only look like a command.


class Word(NamedTuple):
    text: str
    follows: str  # The option before it, whose value it may be.
    is_value: bool = False  # It certainly is, as in `--env=prod`.


class Reading(NamedTuple):
    program: str
    words: list[Word]
    options: set[str]
    variables: set[str]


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
    return SYNONYMS.get(program, program).partition(" ")[0]


def read(written: list[str], *, with_synonyms: bool = True, sought: Collection[str] = ()) -> Reading:
    """An abbreviation of one of the `sought` options is read as that option."""
    words = [program_of(written[0]), *written[1:]]
    if words[0] in _NO_BUNDLES:
        words = [f"-{word}" if word[:1] == "-" and word[1:2].isalnum() else word for word in words]
    program, *arguments = _usual_start(words) if with_synonyms else words
    subcommand = next((word for word in arguments if f"{program} {word}" in _LONG_OPTIONS), "")
    letters = _LONG_OPTIONS.get(program, {}) | _LONG_OPTIONS.get(f"{program} {subcommand}", {})
    reading = Reading(program, [], set(), set())
    follows = ""
    for word in arguments:
        if word.startswith("-") and word != "-" and follows != "--message":
            options, value = _options(word, letters, _TAKE_THE_REST.get(f"{program} {subcommand}", ""))
            if program in _ABBREVIATE and word.startswith("--") and options[0] not in letters.values():
                options = [each for each in sought if _is_cut_short(options[0], each)][:1] or options
            follows = "" if value or options[-1] in _TAKE_NO_VALUE else options[-1]
            if value:
                reading.words.append(Word(value, options[-1], is_value=True))
            reading.options.update(options)
            continue
        if is_assignment(word):
            reading.variables.add(word)
        elif (program, subcommand) == ("git", "push"):
            reading.options.update({"+": ["--force"], ":": ["--delete"]}.get(word[:1], []))
            branch = word if "://" in word or "@" in word else word.lstrip("+").rpartition(":")[2]
            reading.words.append(Word(branch.removeprefix("refs/heads/"), follows))
        elif program == IGNORES_CASE:
            reading.words.append(Word(word.lower(), follows))
        elif program == "sudo" and program_of(word) in _VERSIONED:
            reading.words.append(Word(program_of(word), follows))
        elif (program, word[:1]) != ("cargo", "+"):  # That chooses a toolchain.
            reading.words.append(Word(word, follows, is_value=follows in _TAKE_A_VALUE))
        follows = ""
    return reading


def _usual_start(words: list[str]) -> list[str]:
    """Options may stand before the subcommand, as in `npm -g i`."""
    program = words[0]
    if program not in _WITH_SYNONYMS:
        return words
    if program in SYNONYMS:
        return [*SYNONYMS[program].split(), *words[1:]]
    for place in range(1, min(len(words), _MOST_WORDS_BEFORE)):
        for end in (place + 2, place + 1):
            meant = SYNONYMS.get(" ".join([program, *words[place:end]]), "").split()
            if meant and (meant[1:] or words[end:]):  # `yarn run` by itself is not all of `yarn`.
                return [*words[:place], *meant[1:], *words[end:]]
        if not words[place].startswith("-") and not words[place - 1].startswith("-"):
            break
    return words


def _is_cut_short(given: str, option: str) -> bool:
    """`--force` is an option of its own, and not short for `--force-with-lease`."""
    return len(given) > len("--x") and option.startswith(given) and option[len(given) :][:1].isalpha()


def _options(word: str, letters: dict[str, str], taking_the_rest: str) -> tuple[list[str], str]:
    """The options in a word, each in its long form where that is known, and the value that is joined to the last."""
    name, _, value = word.partition("=")
    if name.startswith("--") or len(name) < 2:
        return [name], value
    found: list[str] = []
    for place, letter in enumerate(name[1:], 2):
        found += (letters.get(letter) or _LONG_OPTIONS[""].get(letter, f"-{letter}")).split()
        if found[-1] in _TAKE_A_VALUE or letter in taking_the_rest:
            return found, word[place:].removeprefix("=")
    is_a_bundle = (bool(letters) or len(name) <= _LONGEST_BUNDLE + 1) and name[1:].isalnum()
    return found if is_a_bundle else [f"-{name}"], value


def without_message(words: list[str]) -> list[str]:
    """Less the value of `-m`, where that is a message. To Python it is the program, and to pytest a choice of tests."""
    if {"git", "hg", "svn", "jj", "npm"}.isdisjoint(map(program_of, words)):
        return words
    kept = (word for before, word in pairwise(["", *words]) if not re.fullmatch(r"-[a-z]*m|--message", before))
    return [re.sub(r"(?s)^(--message=|-a?m).+", r"\1", word) for word in kept]
