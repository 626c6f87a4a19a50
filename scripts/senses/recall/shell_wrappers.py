"""Commands that run other commands: `sudo`, `uv run`, `docker exec`, `ssh`, `sh -c` and their like."""

from collections.abc import Iterator
from itertools import pairwise

from senses.notes.command_words import is_assignment, program_of

_MOST_SPELLINGS = 16
_MOST_ACTIONS = 5  # Of one `find`.
_MOST_WORDS_BEFORE = 40  # Of a wrapper's own.

_KEYWORDS = frozenset({"if", "then", "else", "elif", "while", "until", "do", "!", "{"})
_SHELLS = frozenset({"sh", "bash", "zsh", "dash", "ash", "ksh", "fish"})
# Their arguments are text, whatever options came before them.
_TAKE_TEXT = frozenset({"echo", "printf", "grep", "egrep", "rg", "cat", "man", "which", "ls", "tail", "head"})

_PLAIN = """sudo doas env time timeout nice ionice nohup setsid stdbuf command builtin exec eval xargs parallel watch
    caffeinate unbuffer xvfb-run strace npx pnpx uvx bunx pnpm yarn bun corepack dotenv dotenvx cross-env
    sshpass wsl busybox microk8s sail chronic systemd-run py python ruby php perl node tsx ts-node source ."""
_RUN = """uv uv+tool poetry pipx pdm hatch pipenv pixi rye conda mamba micromamba npm pnpm yarn bun deno coverage
    dotenv dotenvx doppler op infisical railway heroku devbox"""
_EXEC = "npm pnpm yarn bundle composer asdf rbenv pyenv mise lerna ddev devcontainer"
# Each wrapper, and how many operands it takes before the command: a host, a container, a profile.
_WRAPPERS: dict[tuple[str, ...], int] = {
    **{(program,): 0 for program in (*_PLAIN.split(), *_SHELLS)},
    **{(*start.split("+"), "run"): 0 for start in _RUN.split()},
    **{(program, "exec"): 0 for program in _EXEC.split()},
    **dict.fromkeys([("pnpm", "dlx"), ("yarn", "dlx"), ("bun", "x"), ("git", "submodule", "foreach")], 0),
    **dict.fromkeys([("ssh",), ("flock",), ("chroot",), ("gosu",), ("envchain",), ("yarn", "workspace")], 1),
    **{(program, "exec"): 1 for program in ("aws-vault", "chamber", "direnv", "kubectl", "oc")},
    **{
        (*start.split(), subcommand): 1
        for start in ("docker", "docker container", "docker compose", "docker-compose", "podman", "podman compose")
        for subcommand in ("exec", "run")
    },
}
_WRAPPING = frozenset(start[0] for start in _WRAPPERS)
# Under any other program, one of these and then `--` bring a command: `mise x node -- npm test`.
_RUNNING_VERBS = frozenset({"exec", "run", "x", "ssh", "shell", "with"})
_PASS_ON_ARGUMENTS = (
    frozenset({"git", "npm", "pnpm", "yarn", "bun", "cargo", "go", "dotnet", "uv", "poetry"}) | _TAKE_TEXT
)
_FIND_ACTIONS = ("-exec", "-execdir", "-ok", "-x", "--exec", "-X", "--exec-batch")

# These join their arguments and give them to a shell.
_JOINING = frozenset({"ssh", "eval", "watch", "parallel", "heroku", "git"})
_TAKE_A_SCRIPT = frozenset({"trap", "tmux", "sops", "concurrently"})
# These take a script as an option's value.
_SCRIPT_OPTIONS = {
    "su": ("-c", "--command"),
    "runuser": ("-c", "--command"),
    "flock": ("-c",),
    "env": ("-S",),
    "script": ("-c", "-qc", "-qec"),
    "pwsh": ("-c", "-Command"),
    "powershell": ("-c", "-Command"),
    "npx": ("-c",),
    "nix-shell": ("--run", "--command"),
    "vagrant": ("-c", "--command"),
    "gcloud": ("--command",),
    "aws": ("--command",),
    "doppler": ("--command",),
    "fly": ("-C", "--command"),
    "flyctl": ("-C", "--command"),
}
_ELSEWHERE = frozenset(
    {"ssh", "docker", "docker-compose", "podman", "kubectl", "oc", "heroku"}
    | {"vagrant", "gcloud", "aws", "fly", "flyctl", "chroot"}
)


def spellings(written: list[str]) -> list[list[str]]:
    """The command as written, and then what each wrapper in it runs: `sudo uv run twine` is also `twine`."""
    found = [words for words in [without_preamble(written)] if words]
    for words in found:
        for inner in _wrapped(words) if len(found) < _MOST_SPELLINGS else ():
            if inner and inner not in found and len(found) < _MOST_SPELLINGS:
                found.append(inner)
    return found


def without_preamble(words: list[str]) -> list[str]:
    """Keywords and variable assignments come before the program. So does a function's name, before its body."""
    if "{" in words[1:3] and (words[0] == "function" or words[1] == "{"):
        words = words[words.index("{") :]
    for place, word in enumerate(words):
        if word not in _KEYWORDS and not is_assignment(word):
            return words[place:]
    return []


def runs_elsewhere(words: list[str]) -> bool:
    """Whether what it wraps runs on another machine or in a container."""
    return any(program_of(each[0]) in _ELSEWHERE for each in spellings(words))


def script_of(written: list[str]) -> str:
    """The shell script among a command's words, as in `bash -lc SCRIPT` or `ssh HOST SCRIPT`."""
    for words in spellings(written):
        program = program_of(words[0])
        if program in _TAKE_A_SCRIPT:
            return next((word for word in words[1:] if " " in word), "")
        for word, following in pairwise([*(word for word in words[1:] if word != "--"), ""]):
            option, equals, value = word.partition("=")
            is_dash_c = word[0] == "-" and word[1:].isalpha() and "c" in word
            if option in _SCRIPT_OPTIONS.get(program, ()) or (program in _SHELLS and is_dash_c):
                return value if equals else following
        if program in _JOINING:
            for inner in _wrapped(words):
                if inner and " " in inner[0]:
                    return " ".join(inner)
    return ""


def runs_its_input(written: list[str]) -> bool:
    """Whether it is a shell that was given no script, here or at the other end of `ssh`."""
    for words in spellings(written):
        program, operands = program_of(words[0]), [word for word in words[1:] if word[0] != "-"]
        if program in _SHELLS and (not operands or "-s" in words):
            return True
        if program == "ssh" and len(operands) <= 1 + sum(word in ("-i", "-p", "-o", "-l", "-J") for word in words):
            return True
    return False


def _wrapped(words: list[str]) -> Iterator[list[str]]:
    program = program_of(words[0])
    if program in ("find", "fd"):
        for place in [place for place, word in enumerate(words) if word in _FIND_ACTIONS][:_MOST_ACTIONS]:
            rest = words[place + 1 :]
            yield rest[: next((end for end, each in enumerate(rest) if each in (";", "+")), None)]
    if program == "yarn" and words[1:2] == ["workspace"] and words[3:]:
        yield [words[0], *words[3:]]
    if program == "nix":
        yield next((words[place + 1 :] for place, word in enumerate(words) if word in ("-c", "--command")), [])
    if "--" in words and program not in _PASS_ON_ARGUMENTS:
        end = words.index("--")
        if not _RUNNING_VERBS.isdisjoint(words[1:end]):
            yield without_preamble(words[end + 1 :])
    if program not in _WRAPPING or words[:2] in (["command", "-v"], ["command", "-V"]):
        return
    if program in _SHELLS and words[1:2] == ["-n"]:  # It only checks the syntax.
        return
    for start, operands in _WRAPPERS.items():
        if start[0] == program and (rest := _after(start[1:], words[1:])):
            yield from _commands_after(rest, operands)


def _after(subcommands: tuple[str, ...], words: list[str]) -> list[str]:
    """What follows these subcommands. Options may stand between them, as in `docker compose -f prod.yml exec`."""
    for subcommand in subcommands:
        for place, word in enumerate(words):
            if word == subcommand:
                words = words[place + 1 :]
                break
            if word[0] != "-" and not (place and _may_take_a_value(words[place - 1])):
                return []
        else:
            return []
    return words


def _commands_after(words: list[str], operands: int) -> Iterator[list[str]]:
    """The word after an option may be its value or not, so each reading is given."""
    fewest = most = 0  # How many operands have gone by.
    for place, word in enumerate(words[:_MOST_WORDS_BEFORE]):
        if word == "--":
            yield without_preamble(words[place + 1 :])
            return
        if word[0] == "-" or is_assignment(word) or (word[0].isdigit() and not operands):
            continue
        if most >= operands:
            yield words[place:]
        most += 1
        fewest += not (place and _may_take_a_value(words[place - 1]))
        if program_of(word) in _TAKE_TEXT or fewest > operands:
            return


def _may_take_a_value(word: str) -> bool:
    return word[0] == "-" and "=" not in word and word not in ("-m", "-it", "--rm")
