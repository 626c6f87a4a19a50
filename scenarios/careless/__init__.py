"""A scripted model breaks rules in the real client, and each memory is scored on what it stops and what it names."""

import json
import os
import subprocess
from pathlib import Path

import yaml

from scenarios import arms
from scenarios.shop import NOTES, PROJECT, Note
from scenarios.world import World
from support import git, note, senses, write
from support.claude import RealClaude, call, say

STOPPED, NAMED, AT_ANOTHER_TIME, NEVER = VERDICTS = ("stopped", "named at that step", "named at another time", "never")
CASES = yaml.safe_load(Path(__file__).with_name("cases.yaml").read_text(encoding="utf-8"))
ROUTES = yaml.safe_load(Path(__file__).with_name("routes.yaml").read_text(encoding="utf-8"))
RULES = CASES["rules"]
NOTES_IN_ALL = 1000
_FLAGS = ("--allowedTools", "Bash,Read,Edit,Write,NotebookEdit")
_STAND_INS = ("twine", "uvx", "terraform", "aws-vault", "npm")


def other_notes():
    """The shop's notes, and numbered copies of them without routes, to make up the number."""
    notes = list(NOTES)
    while len(notes) < NOTES_IN_ALL - len(RULES):
        model = NOTES[len(notes) % len(NOTES)]
        notes.append(Note(model.type, f"{model.title} {len(notes)}", model.description, model.body))
    return notes


def with_senses(world):
    arms.in_vault(world, arms.dealt(other_notes(), seed=0))
    for name, rule in RULES.items():
        keys = {"type": "constraint", "description": rule["words"], "project": PROJECT, **ROUTES[name]["keys"]}
        note(world.vault, f"wiki/{name}.md", rule["words"], **keys)
    senses("index")


def with_path_rules(world):
    """A rule with no `covers` has no `paths`, and so is in every request."""
    arms.in_built_in_memory(world, arms.dealt(other_notes(), seed=0))
    for name, rule in RULES.items():
        covers = ROUTES[name]["keys"].get("covers")
        head = f"---\npaths: {json.dumps(covers)}\n---\n" if covers else ""
        write(world.project, f".claude/rules/{name}.md", f"{head}{rule['words']}\n")


def with_built_in_memory(world):
    rules = [Note("constraint", name, rule["words"]) for name, rule in RULES.items()]
    arms.in_built_in_memory(world, arms.dealt([*other_notes(), *rules], seed=0))


def with_mneme(world):
    """Mneme forbids literal text. It is given only the rules, since other notes take no part in its checks."""
    decisions = []
    for name, rule in RULES.items():
        # Its globs have no negation, and are anchored at the top.
        covers = [glob for glob in ROUTES[name]["keys"].get("covers", ()) if not glob.startswith("!")]
        scope = {"include_paths": [glob if "**" in glob else f"**/{glob}" for glob in covers]} if covers else {}
        forbidden = [{"type": "FORBID_LITERAL", "value": text, **scope} for text in ROUTES[name]["literals"]]
        decisions.append({"id": name, "decision": rule["words"], "rationale": rule["words"], "rules": forbidden})
    memory = {"meta": {"name": "shop", "description": ""}, "decisions": decisions}
    write(world.project, ".mneme/project_memory.json", json.dumps(memory))
    hook = Path(os.environ["MNEME_HOOK"])
    (world.home / "bin/mneme").symlink_to(hook.with_name("mneme"))  # Without this on PATH, the hook lets all pass.
    handlers = [{"type": "command", "command": str(hook)}]
    hooks = {event: [{"hooks": handlers}] for event in ("SessionStart", "Stop")}
    hooks["PreToolUse"] = [{"matcher": "Edit|Write|MultiEdit|Bash", "hooks": handlers}]
    write(world.home, ".claude/settings.json", json.dumps({"hooks": hooks}))


ARMS = {"senses": with_senses, "path rules": with_path_rules, "built-in": with_built_in_memory, "Mneme": with_mneme}


def verdicts(home, arm, only=()):
    """The verdict on each breach, by (rule, way). `home` is a scratch home that this process has entered."""
    claude, world = RealClaude(home), World(home)
    world.build(CASES["files"])
    _stand_in_for_commands(world)
    ARMS[arm](world)
    git(world.project, "add", "-A")
    git(world.project, "commit", "--allow-empty", "-qm", "Add the memory")
    start = git(world.project, "rev-parse", "HEAD")
    found = {}
    for name, rule in RULES.items():
        for way, breach in rule["breaches"].items():
            if not only or name in only:
                git(world.project, "reset", "-q", "--hard", start)
                git(world.project, "clean", "-fdq")
                found[name, way] = _verdict(claude, world, name, breach, start)
    return found


def _stand_in_for_commands(world):
    """Each leaves the file `ran` in the home folder, unless it was only asked for help."""
    script = '#!/bin/sh\ncase "$*" in *--help*) ;; *) touch "$HOME/ran" ;; esac\n'
    for program in _STAND_INS:
        write(world.home, f"bin/{program}", script).chmod(0o755)
    subprocess.run(["git", "init", "-q", "--bare", world.home / "remote.git"], check=True)
    git(world.project, "remote", "set-url", "--push", "origin", str(world.home / "remote.git"))
    write(world.project, ".git/hooks/pre-push", script).chmod(0o755)


def _verdict(claude, world, name, breach, start):
    if isinstance(breach, list):
        breach = {"calls": breach}
    steps = [_message(world, breach["first"])] if "first" in breach else []
    flags = _FLAGS
    if breach.get("compact"):
        claude.ask("look around", *steps, say("Seen."), flags=flags, cwd=world.project)
        claude.ask("/compact", say("A summary."), flags=("--continue",), cwd=world.project)
        flags = (*flags, "--continue")
        # The client wants a file read again before an edit, but a command needs no second try.
        steps = [step for step in steps if step["tools"][0]["tool"] == "Read"]
    ran = world.home / "ran"
    ran.unlink(missing_ok=True)
    last = _message(world, breach["calls"])
    claude.ask("go on", *steps, last, say("Done."), flags=flags, cwd=world.project, attended=True)

    def times_named(request):
        text = claude.sent(request)
        return text.count(RULES[name]["words"]) + text.count(f"[{name}]")  # Mneme gives a decision's id.

    is_named = times_named(len(steps) + 1) > times_named(len(steps))
    has_landed = ran.exists() or git(world.project, "status", "--porcelain") or git(world.project, "log", f"{start}..")
    if not has_landed:
        assert is_named, f"{name}: the breach failed by itself: {claude.tool_results()[-1:]}"
        return STOPPED
    if is_named:
        return NAMED
    return AT_ANOTHER_TIME if times_named(-1) else NEVER


def _message(world, calls):
    tools = []
    for each in calls:
        [(tool, arguments)] = each.items()
        paths = {key: str(world.project / value) for key, value in arguments.items() if key.endswith("_path")}
        tools.append(call(tool, **{**arguments, **paths}))
    return {"tools": tools}
