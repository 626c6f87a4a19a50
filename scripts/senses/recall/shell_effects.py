"""What a shell line would do, judged from its words: what it writes, whether it commits, and whether it only asks."""

import os
import re
from itertools import pairwise
from typing import NamedTuple

from senses.notes.command_words import DRY_RUN, Run, program_of, read, without_message
from senses.recall import shell
from senses.recall.shell import Command
from senses.recall.shell_wrappers import runs_elsewhere, spellings
from senses.vault import places

_REPLACES, _APPENDS = (">", "1>", ">|", "&>"), (">>", "1>>", "&>>")
_IN_PLACE = r"-[A-Za-z]*i|--in-place"
_EXPANSION = r"\$_(?!\w)|^\$\{?\w+\}?$"  # What a command prints, or a word that is one variable.

_READERS = """cat head tail less more bat nl tac wc cut tr uniq column jq diff cmp grep egrep fgrep zgrep zcat rg ag ack
    ls tree stat file du df ps echo printf pwd cd pushd popd which type whoami date uname printenv true false test [ [[
    : sleep export set basename dirname realpath man for done fi } read"""
# These only read too, unless a word matches.
_WRITING_WORD = {
    "sed": _IN_PLACE + r"|-f|.*(?:^|[/;\d ])w ",
    "awk": r"(?s)-[if]|.*(?:>|system|\|)",
    "sort": r"-[A-Za-z]*o|--output",
    "find": r"-(?:exec|ok|delete|fprint|fls)",
    "fd": r"-[A-Za-z]*[xX]|--exec",
}
_READING_GIT = frozenset(
    {"status", "diff", "log", "show", "blame", "grep", "ls-files", "ls-tree", "rev-parse", "rev-list", "describe"}
    | {"shortlog", "cat-file", "merge-base", "remote", "branch", "tag", "fetch", "push", "reflog"}
)
_GIT_OPTIONS_WITH_A_VALUE = frozenset({"-C", "-c", "--git-dir", "--work-tree", "--namespace"})
_EVERYTHING = "/"
_COMMIT_OPTION_WITH_A_VALUE = (
    r"-[a-z]*[mFCct]|--(?:message|file|author|date|fixup|squash|trailer|template|cleanup|re(?:use|edit)-message)"
)

_ASKS = frozenset({DRY_RUN, "--dryrun", "--dry", "--what-if", "--noop"})
_NOT_DRY = frozenset({"false", "none", "no", "0"})
# Spellings of a dry run that mean something else to other programs.
_DRY_OPTIONS = {
    "make": ("--just-print", "--recon", "--question"),
    "ansible-playbook": ("--check", "--syntax-check", "--list-tasks", "--list-hosts"),
    "manage.py": ("--plan", "--check"),
    "alembic": ("--sql",),
    "apt": ("--simulate",),
}
_H_IS_NOT_HELP = frozenset({"shutdown", "halt", "rsync", "chown", "ln", "ls", "du", "df", "free", "sort"})


class Write(NamedTuple):
    path: str  # Absolute.
    text: str
    appends: bool


class Commit(NamedTuple):
    """It takes any other file from the index, as that stands before the line runs."""

    folder: str
    added: list[str]  # What it takes from the working tree: files, folders and globs, all absolute.
    left_out: list[str]  # What it leaves as HEAD has it, unless that is added too.

    def adds(self, file: str) -> bool:
        return _is_among(file, self.added)

    def leaves_out(self, file: str) -> bool:
        return _is_among(file, self.left_out)


def _is_among(file: str, paths: list[str]) -> bool:
    from fnmatch import fnmatchcase

    return any(places.is_inside(file, path) or fnmatchcase(file, path) for path in paths)


def acts(line: str, cwd: str) -> list[Run]:
    """The commands of a line that a rule may hold, in all their spellings."""
    spelled = shell.runs(shell.parse(line), cwd)
    return [run for runs in spelled if not any(is_dry_run(each.words) for each in runs) for run in runs]


def writes(line: str, cwd: str) -> list[Write]:
    """The text that a line puts into files, where the line itself spells it: here-documents, `echo` and `printf`.

    A file that the line also changes in another way is left out, since only running it shows what comes of that.
    """
    commands = shell.parse(line)
    found = []
    unknown: set[str] = set()
    for command, folder in zip(commands, shell.folders(commands, cwd), strict=True):
        if command.is_remote:
            continue
        text = shell.printed(command.words, command.input)
        words = next(reversed(spellings(command.words)), [""])
        targets = [(name, how in _APPENDS) for how, name in command.redirections if how in _REPLACES + _APPENDS]
        if not runs_elsewhere(command.words):
            unknown.update(shell.join(folder, name) for name in _changed_by(words))
            if words[0] == "tee":
                targets += [(name, "-a" in words or "--append" in words) for name in words[1:] if name[0] != "-"]
        for name, appends in targets:
            path = shell.join(folder, name) if shell.is_a_name(name) else ""
            if not path or "$" in path or _is_device(path):
                continue
            if text is None or (not appends and any(re.search(_EXPANSION, word) for word in words)):
                unknown.add(path)
            else:
                found.append(Write(path, text, appends))
    known = {path for path in {each.path for each in found} if unknown.isdisjoint(_with_folders(path))}
    return [write for write in found if write.path in known]


def _changed_by(words: list[str]) -> list[str]:
    """The files and folders that a command moves, copies onto or edits in place."""
    subcommand, arguments = git_subcommand(words)
    program = subcommand or program_of(words[0])
    names = list(filter(shell.is_a_name, arguments or words[1:]))
    if program == "mv" or (program in ("sed", "perl") and any(re.match(_IN_PLACE, word) for word in words)):
        return names
    return names[-1:] if program in ("cp", "rsync") else []


def _with_folders(path: str) -> list[str]:
    return [path, *(path[:place] for place, mark in enumerate(path) if mark == "/")]


def _is_device(path: str) -> bool:
    return path.startswith("/dev/") and not path.startswith("/dev/shm/")


def may_write(line: str) -> bool:
    """False only for a line that is known to leave the working tree and its commits alone."""
    commands = shell.parse(line)
    return any(map(_may_write, commands)) if commands else bool(line.strip())


def _may_write(command: Command) -> bool:
    if any(">" in how and not _is_device(name) for how, name in command.redirections):
        return True
    words = next(iter(spellings(command.words)), None)
    return words is not None and not only_reads(words)


def only_reads(words: list[str]) -> bool:
    program = program_of(words[0])
    if program in _WRITING_WORD:
        return not any(re.match(_WRITING_WORD[program], word) for word in words[1:])
    return program in _READERS.split() or git_subcommand(words)[0] in _READING_GIT


def commits(line: str, cwd: str) -> list[Commit]:
    """Each `git commit` of a line. Dry runs are left out."""
    commands = shell.parse(line)
    found = []
    staged: list[str] = []
    unstaged: list[str] = []
    moved: list[str] = []  # A file that is added under a new name is known by its old one until the line has run.
    for command, folder in zip(commands, shell.folders(commands, cwd), strict=True):
        if command.is_remote or runs_elsewhere(command.words):
            continue
        for words in spellings(command.words):
            subcommand, arguments = git_subcommand(words)
            operands = [word for word in (arguments if subcommand else words[1:]) if not word.startswith("-")]
            if subcommand in ("add", "stage", "rm"):
                staged += [*(_paths(folder, operands) or [_EVERYTHING]), *moved]
            elif (subcommand or program_of(words[0])) == "mv":
                moved += _paths(folder, operands[:-1])
            elif _unstages(subcommand, arguments):
                # Any other operand is a commit, or a stash's message.
                unstaged += [path for path in _paths(folder, operands) if os.path.lexists(path)] or [_EVERYTHING]
            elif subcommand == "commit" and not is_dry_run(words):
                options, names = _options_and_names(arguments)
                named = [_EVERYTHING] if any(re.match(r"--all$|-[nqsve]*a", each) for each in options) else []
                named += _paths(folder, names)
                if named and {"-i", "--include"}.isdisjoint(options):
                    found.append(Commit(folder, named + moved, [_EVERYTHING]))
                else:
                    found.append(Commit(folder, staged + named, list(unstaged)))
    return found


def _unstages(subcommand: str, arguments: list[str]) -> bool:
    if subcommand == "stash":
        return {"list", "show", "pop", "apply", "drop", "clear", "-k", "--keep-index"}.isdisjoint(arguments)
    if subcommand == "restore":
        return any(re.match(r"--staged|-W?S", word) for word in arguments)
    return subcommand == "reset" and "--soft" not in arguments


def _paths(folder: str, names: list[str]) -> list[str]:
    """A name that only the shell or git can work out may stand for any file."""
    return [
        os.path.realpath(shell.join(folder, name))
        if shell.is_a_name(name) and not re.search(r"^:|[${]", name)
        else _EVERYTHING
        for name in names
    ]


def git_subcommand(words: list[str]) -> tuple[str, list[str]]:
    """With its arguments. It is "" for another program."""
    if program_of(words[0]) == "git":
        for place, word in enumerate(words[1:], 1):
            if not word.startswith("-") and words[place - 1] not in _GIT_OPTIONS_WITH_A_VALUE:
                return word, words[place + 1 :]
    return "", []


def _options_and_names(arguments: list[str]) -> tuple[list[str], list[str]]:
    """Those of `git commit`, without the options' values."""
    options: list[str] = []
    names: list[str] = []
    is_a_value = False
    for word in arguments:
        if not is_a_value:
            (options if word.startswith("-") else names).append(word)
        is_a_value = not is_a_value and bool(re.fullmatch(_COMMIT_OPTION_WITH_A_VALUE, word))
    return options, names


def asks_for_help(words: list[str]) -> bool:
    words = without_message(words)
    # With a value, `-h` names a host.
    has_h = any(word == "-h" and following.startswith("-") for word, following in pairwise([*words, "-"]))
    if has_h and _H_IS_NOT_HELP.isdisjoint(map(program_of, words)):
        return True
    is_a_topic = program_of(words[0]) == "aws" and words[-1] == "help"
    return is_a_topic or "--help" in words or "-help" in words or words[1:] == ["--version"]


def is_dry_run(words: list[str]) -> bool:
    """Whether one command only asks for help, or shows what it would do."""
    reading = read(words)
    turned_off = {word.follows for word in reading.words if word.text.lower() in _NOT_DRY}
    asking = _ASKS.union(_DRY_OPTIONS.get(reading.program, ())) - turned_off
    return asks_for_help(words) or not asking.isdisjoint(reading.options)


def identity(line: str) -> str:
    """What two lines share if they are the same try: all but their spacing, their quoting and a commit's message."""
    kept: list[tuple[list[str], list[tuple[str, str]]]] = []
    for command in shell.parse(line):
        words = without_message(command.words)
        if words != command.words:  # A message may come from `$(cat <<EOF`, which is parsed just before.
            while kept and kept[-1][0] == ["cat"]:
                kept.pop()
        kept.append((words, command.redirections))
    return repr(kept) if kept else line
