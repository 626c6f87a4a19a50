"""What a command printed: the part in which an error may stand, and the files of a diff. None of it is kept."""

import os
import re

from senses.notes.command_words import Run, program_of
from senses.notes.error_quotes import FAILED
from senses.notes.text import both_ends
from senses.recall import shell_effects
from senses.recall.shell import Command
from senses.recall.shell_wrappers import spellings
from senses.vault.git_files import top_of

_OUTPUT_END = 15_000  # So many characters are read from each end.
_LONGEST_DIFF = 2_000_000
_MOST_FILES = 200
_COLOUR = r"\x1b(?:\[[0-9;:?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\)|\([A-Z])"
_SEARCHERS = frozenset({"grep", "egrep", "fgrep", "zgrep", "rg", "ag", "ack"})
_LOG_ENDINGS = (".log", ".out", ".err", ".output", "log.txt")
_LOG_FOLDERS = ("/var/log/", "log/", "logs/")
_SHOW_FILES = frozenset({"cat", "sed", "head", "tail", "nl", "bat", "git"})
# Where one line both shows a file and runs something, these come from the file.
_SOURCE_LINE = (
    r"""(?m)^(?:.*\b(?:raise|throw|except|catch|class|import|return) .*|.*\w\(f?["'].*|[\d \t+-]*(?:#|//).*)$"""
)
# `make | grep error` asks what went wrong. It does not look for an error that is already known.
_GENERAL_SEARCH = r"(?i)\W*(?:e|err|r?rors?|errors?|fail(?:ed|ures?)?|fatal|panic|warn(?:ings?)?|exception|passed)\W*"

_DIFF_HEADER = r'(?m)^diff --(?:git (?:"(?:[^"\\\n]|\\.)+"|\S+|a/.+?) (?="|[bwi]/|\S+$)|cc )(.+)$'
# A line of --stat, --numstat, --name-status or --name-only.
_LISTED_FILE = r"(?m)^(?:[A-Z]\d*\t(?:.+\t)?|\d+\t\d+\t| )?([^\s|][^|\t\n]{0,300}?)(?: +\| +(?:\d+|Bin).*)?$"
_LISTING_OPTIONS = ("--stat", "--numstat", "--name-only", "--name-status")

# A hook is not told whether another server's tool failed, nor whether it only reads.
_OPENS_AS_A_FAILURE = r"""(?i)[\s{<"]*(?:(?:MCP |tool_use_)?error(?!s)|failed|fatal|エラー)"""
_GIVES_STORED_TEXT = r"(?i)senses|read|search|find|grep|fetch|doc(?!ker)|content|page|diff|symbol|edit|write|replace"

_NOTIFIED_FILE = r"<output-file>(/[^<>\0\n]+\.output)</output-file>"


def plain(output: str) -> str:
    """Both ends of an output, without colour codes."""
    return _without_colour(both_ends(output, 2 * _OUTPUT_END))


def where_errors_may_be(commands: list[Command], output: str) -> str:
    """A pipe or `|| true` hides the exit status, so any output counts, but for stored text and what a search sought."""
    if not output:
        return ""
    output = plain(output).replace(f"Error: {FAILED}", FAILED, 1)
    sought = []
    has_run_something = output.startswith(FAILED) and not commands
    is_fed = shows_source = False
    for command in commands:
        words = next(reversed(spellings(command.words)), None)
        if words and _is_a_search(words):
            terms = _search_terms(words)
            is_in_news = is_fed or _names_a_log(words)
            sought += [term for term in terms if not (is_in_news and re.fullmatch(_GENERAL_SEARCH, term))]
            has_run_something |= _names_a_log(words)
            shows_source |= not is_in_news
        elif words and not command.has_script:
            is_stored = _shows_stored_text(words)
            has_run_something |= not is_stored
            shows_source |= is_stored and not is_fed and words[0] in _SHOW_FILES
            if shell_effects.git_subcommand(words)[0] == "commit":  # It repeats the message.
                sought += [word.strip().partition("\n")[0] for word in words if " " in word]
        is_fed = command.is_piped
    if not has_run_something:
        # Of a reader that failed, only its own complaint is news.
        programs = tuple({f"{program_of(each.words[0])}: " for each in commands if each.words} | {"fatal: ", "error: "})
        lines = output.splitlines() if output.startswith(FAILED) else []
        return "\n".join(line for line in lines if line.startswith(programs))
    return _without_lines(re.sub(_SOURCE_LINE, "", output) if shows_source else output, sought)


def _without_lines(output: str, sought: list[str]) -> str:
    terms = [term.casefold() for term in sought if term]
    return "\n".join(line for line in output.splitlines() if not any(term in line.casefold() for term in terms))


def _is_a_search(words: list[str]) -> bool:
    return program_of(words[0]) in _SEARCHERS or shell_effects.git_subcommand(words)[0] == "grep"


def _search_terms(words: list[str]) -> list[str]:
    """The longest plain text in each alternative of a search's pattern."""
    arguments = shell_effects.git_subcommand(words)[1] or words[1:]
    if "-v" in arguments:
        return []
    patterns = [word for option, word in zip(["", *arguments], arguments, strict=False) if option == "-e"]
    patterns = patterns or [word for word in arguments if word[0] != "-" and not word.isdigit()][:1]
    choices = (choice for pattern in patterns for choice in re.split(r"\\?\|", pattern))
    terms = (max(re.split(r"\\.|[.*+?^$()\[\]{}]", choice), key=len) for choice in choices)
    return [term for term in terms if term.strip()]


def _names_a_log(words: list[str]) -> bool:
    """A log is stored too, but what it tells has happened."""
    return any(word.endswith(_LOG_ENDINGS) or word.startswith(_LOG_FOLDERS) for word in words[1:])


def _shows_stored_text(words: list[str]) -> bool:
    if _names_a_log(words) or shell_effects.git_subcommand(words)[0] in ("push", "fetch"):
        return False
    if program_of(words[0]) in ("senses", "sed", "awk", "find") or "--help" in words:
        return True
    is_a_page = program_of(words[0]) in ("gh", "glab") and words[1:2] in (["pr"], ["mr"], ["issue"]) and "view" in words
    return is_a_page or _shows_a_diff(words) or shell_effects.only_reads(words)


def of_another_server(tool: str, result: str) -> str:
    """The part of a tool's result in which an error may stand."""
    result = plain(result)
    return result if re.match(_OPENS_AS_A_FAILURE, result) or not re.search(_GIVES_STORED_TEXT, tool) else ""


def of_task(notification: str) -> str:
    """What a background command printed, given the client's word that it failed."""
    named = re.search(_NOTIFIED_FILE, notification)
    if not named or "<status>failed</status>" not in notification or not os.path.isfile(named[1]):
        return ""
    try:
        with open(named[1], "rb") as file:
            start = file.read(_OUTPUT_END)
            file.seek(max(file.tell(), os.path.getsize(named[1]) - _OUTPUT_END))
            printed = start + file.read(_OUTPUT_END)
    except OSError:
        return ""
    return f"{FAILED}1\n{plain(printed.decode(errors='replace'))}"


def files_shown(runs: list[Run], output: str) -> list[str]:
    """The files of a diff that these commands printed, by absolute path."""
    showing = [run for run in runs if _shows_a_diff(run.words)]
    folder = next((run.folder for run in (*showing, *runs)), "")
    found = files_in_diff(output, folder) if folder else []
    top = top_of(folder) if any(word.startswith(_LISTING_OPTIONS) for run in showing for word in run.words) else ""
    if top:
        listed = (os.path.join(top, _unquoted(name)) for name in re.findall(_LISTED_FILE, plain(output))[:_MOST_FILES])
        found += filter(os.path.isfile, listed)
    return found


def files_in_diff(output: str, folder: str) -> list[str]:
    """git gives paths from the top of the repository, behind `b/` unless it is set otherwise."""
    if "diff --" not in output or not (top := top_of(folder)):
        return []
    found = []
    for written in re.findall(_DIFF_HEADER, _without_colour(output[:_LONGEST_DIFF]))[:_MOST_FILES]:
        name = _unquoted(written.rstrip("\r"))
        if name[:2] in ("b/", "w/", "i/") and not os.path.exists(os.path.join(top, name)):
            name = name[2:]
        if name.isprintable():
            found.append(os.path.normpath(os.path.join(top, name)))
    return found


def _shows_a_diff(words: list[str]) -> bool:
    is_a_review = program_of(words[0]) in ("gh", "glab") and words[2:3] == ["diff"]
    return is_a_review or shell_effects.git_subcommand(words)[0] in ("diff", "show")


def _unquoted(name: str) -> str:
    """git puts a name that is not ASCII in quotes, with its bytes in octal."""
    if not (name.startswith('"') and name.endswith('"')):
        return name
    written = name[1:-1].encode(errors="replace")
    return re.sub(rb"\\([0-3][0-7]{2})", lambda code: bytes([int(code[1], 8)]), written).decode(errors="replace")


def _without_colour(text: str) -> str:
    return re.sub(_COLOUR, "", text) if "\x1b" in text else text
