"""The manual and the skill name only what exists, and leave nothing out."""

import re

import pytest

from senses.notes import sections
from senses.notes.links import find_links
from senses.server import toolset
from senses.vault.settings import Settings
from support import REPOSITORY, reference

MANUAL = sorted([*REPOSITORY.glob("*.md"), *REPOSITORY.glob("docs/**/*.md")])
FOR_THE_MODEL = sorted(file for folder in ("skills", "cron", "hooks") for file in (REPOSITORY / folder).rglob("*.md"))
COMMANDS = dict(reference.commands())


def name(file):
    return str(file.relative_to(REPOSITORY))


def test_the_reference_is_current():
    assert reference.FILE.read_text() == reference.text(), "run tests/support/reference.py"


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_an_example_json_and_help_for_each_option(command):
    options = [each for each in COMMANDS[command].params if each.param_type_name == "option"]
    assert command in COMMANDS[command].epilog
    assert "--json" in [flag for option in options for flag in option.opts]
    assert all(option.help for option in options)


def test_every_setting_and_variable_is_documented():
    page = (REPOSITORY / "docs/settings.md").read_text()
    source = "".join(file.read_text() for file in (REPOSITORY / "scripts/senses").rglob("*.py"))
    names = {*Settings._fields, *re.findall(r"\bSENSES_[A-Z]+", source)} - {"exclude_rules"}
    assert [each for each in names if f"`{each}" not in page] == []


@pytest.mark.parametrize("file", MANUAL + FOR_THE_MODEL, ids=name)
def test_every_command_and_option_that_is_named_exists(file):
    blocks = "".join(re.findall(r"(?s)```sh\n(.*?)```", file.read_text()))
    lines = re.findall(r"`(senses [a-z][^`]*)`", file.read_text()) + re.findall(r"(?m)^senses [a-z][^#\n]*", blocks)
    unknown = []
    for line in lines:
        meant = [
            command
            for known, command in COMMANDS.items()
            if f"{line} ".startswith(f"{known} ") or known.startswith(f"{line} ")
        ]
        flags = {"--help", *(flag for command in meant for option in command.params for flag in option.opts)}
        if not meant or not flags.issuperset(re.findall(r"(?<= )--[a-z-]+", line)):
            unknown.append(line)
    assert unknown == []


@pytest.mark.parametrize("file", FOR_THE_MODEL, ids=name)
def test_every_tool_and_action_that_a_model_is_told_of_exists(file):
    tools = {tool.name: tool.definition().input_schema["properties"] for tool in toolset.chosen()}
    actions = {
        tool: {*arguments["action"]["enum"], "propose"} for tool, arguments in tools.items() if "action" in arguments
    }
    text = " ".join(file.read_text().split())
    pairs = re.findall(r"`(\w+)` (?:with|\() ?(?:action `|`action: )([\w-]+)`", text)
    assert [(tool, action) for tool, action in pairs if action not in actions.get(tool, ())] == []
    assert set(re.findall(r"mcp__plugin_senses_vault__(\w+)", text)) <= tools.keys()


def test_the_skill_names_every_tool_and_every_mode_file():
    folder = REPOSITORY / "skills/memory"
    router = (folder / "SKILL.md").read_text()
    assert [tool.name for tool in toolset.chosen() if f"`{tool.name}`" not in router] == []
    assert set(re.findall(r"references/([\w-]+\.md)", router)) == {
        file.name for file in (folder / "references").iterdir()
    }


@pytest.mark.parametrize("file", MANUAL, ids=name)
def test_every_link_in_the_manual_leads_somewhere(file):
    def leads_somewhere(link):
        target = file.parent / link.target if link.target else file
        return target.exists() and (not link.anchor or sections.has_anchor(target.read_text(), link.anchor))

    assert [link.written for link in find_links(file.read_text()) if not leads_somewhere(link)] == []


def test_the_readme_lists_every_page():
    readme = (REPOSITORY / "README.md").read_text()
    assert [file.name for file in REPOSITORY.glob("docs/*.md") if f"(docs/{file.name})" not in readme] == []


def test_every_file_on_the_map_exists():
    named = re.findall(r"`(\w+/[\w/.]*)", (REPOSITORY / "docs/architecture.md").read_text())
    tops = (REPOSITORY, REPOSITORY / "scripts/senses")
    missing = {path for path in named if not any((top / path).exists() for top in tops)}
    assert missing == {"senses/_bundle/"}, "only the wheel has that one"
