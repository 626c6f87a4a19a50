"""Our entries go into other clients' files and come out again, and every other byte stays."""

import json
import tomllib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from senses.install import json_text
from support import contents, senses, write

pytestmark = pytest.mark.usefixtures("root")

THEIR_HOOKS = '{"hooks":{"Stop":[{"hooks":[{"type":"command","command":"say done"}]}],"SessionStart":[ ]}}'
COMMENTED = '// Mine.\n{\n\t"url": "http://a/*b*/", /* é */\n\t"hooks": { // None yet.\n\t},\n\t"n": 1.50 // Last.\n}'


def is_subsequence(part, whole):
    remaining = iter(whole)
    return all(each in remaining for each in part)


@pytest.mark.parametrize(
    ("path", "before"),
    [
        (".codex/config.toml", b'# Mine.\nmodel = "x"\n\n[mcp_servers.db]\ncommand = "db" # why\n'),
        (".codex/config.toml", b'model = "x"'),
        (".codex/config.toml", b'model = "x"\r\n\r\n'),
        (".codex/config.toml", b""),
        (".codex/hooks.json", THEIR_HOOKS.encode()),
        (".gemini/settings.json", COMMENTED.encode()),
        (".gemini/settings.json", COMMENTED.replace("\n", "\r\n").encode("utf-8-sig")),
        (".gemini/settings.json", COMMENTED.encode("utf-16")),
        (".gemini/settings.json", b" \n"),
        (".gemini/settings.json", b"{\n}"),
        (".cursor/hooks.json", b'{"version": 1, "hooks": {"stop": [{"command": "./mine.sh"}]}}'),
        (".cursor/hooks.json", b"{}"),
    ],
)
def test_uninstalling_gives_the_same_bytes_back(home, path, before):
    file = write(home, path, before)
    client = file.parent.name.removeprefix(".")
    senses("install", "--client", client)
    installed = contents(file.parent)
    assert file.read_bytes() != before and is_subsequence(before, file.read_bytes())
    senses("install", "--client", client)
    assert contents(file.parent) == installed
    senses("uninstall", "--client", client)
    assert contents(file.parent) == {file.name: before}


@pytest.mark.parametrize(
    ("path", "text", "cause"),
    [
        (".codex/config.toml", "model = \n", "line 1"),
        (".codex/config.toml", 'mcp_servers = { db = { command = "db" } }\n', "written as tables"),
        (".codex/config.toml", "mcp_servers = 3\n", "should be a table"),
        (".codex/config.toml", '[mcp_servers.senses]\ncommand = "other"\n', "another server"),
        (".codex/hooks.json", '{"hooks": {"Stop": {}}}', '"Stop" should be'),
        (".gemini/settings.json", '/* a\nb */ {"a": }', "line 2"),
        (".cursor/hooks.json", "{", "line 1"),
    ],
)
def test_an_unusable_file_gives_one_message_and_changes_nothing(home, path, text, cause):
    file = write(home, path, text)
    client = file.parent.name.removeprefix(".")
    [message] = senses("install", "--client", client, status=1).stderr.splitlines()
    assert cause in message and file.name in message
    assert contents(file.parent) == {file.name: text.encode()}
    senses("uninstall", "--client", client)
    file.unlink()
    senses("install", "--client", client)


def test_what_was_added_to_codex_later_outlasts_a_reinstall_and_an_uninstall(home, root):
    file = write(home, ".codex/config.toml", 'model = "x"\n')
    senses("install", "--client", "codex")
    ours = '\n[mcp_servers.senses.tools.create]\napproval_mode = "approve"\n'
    theirs = '\n# Work.\n[projects."/a"]\ntrust_level = "trusted"\n'
    file.write_text(file.read_text().replace("args =", "tool_timeout_sec = 5\nargs =") + ours + theirs)
    senses("install", "--client", "codex", env={"SENSES_VAULT": str(root)})
    server = tomllib.loads(file.read_text())["mcp_servers"]["senses"]
    assert (server["tool_timeout_sec"], server["tools"]) == (5, {"create": {"approval_mode": "approve"}})
    assert server["env"]["SENSES_VAULT"] == str(root)
    assert (home / ".codex/hooks.json").read_text().count("SENSES_CLIENT") == 5
    senses("uninstall", "--client", "codex")
    assert contents(file.parent) == {"config.toml": ('model = "x"\n' + theirs).encode()}


def test_a_hook_that_was_put_in_our_group_stays(home):
    senses("install", "--client", "gemini")
    file = home / ".gemini/settings.json"
    file.write_text(json_text.append(file.read_text(), ["hooks", "AfterAgent", 0, "hooks"], None, {"command": "mine"}))
    senses("uninstall", "--client", "gemini")
    assert json.loads(file.read_text()) == {"hooks": {"AfterAgent": [{"hooks": [{"command": "mine"}]}]}}


@pytest.mark.parametrize(("client", "variable"), [("codex", "CODEX_HOME"), ("gemini", "GEMINI_CLI_HOME")])
def test_a_client_that_was_moved_is_followed(home, client, variable):
    moved = {variable: str(home / "moved")}
    senses("install", "--client", client, env=moved)
    assert contents(home / "moved") and not (home / f".{client}").exists()
    senses("uninstall", "--client", client, env=moved)
    assert not (home / "moved").exists()


TEXTS = st.text(' \n"\\/*,:{}[]aé', max_size=6)
VALUES = st.recursive(st.none() | st.integers() | TEXTS, lambda inner: st.lists(inner) | st.dictionaries(TEXTS, inner))


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.dictionaries(TEXTS, VALUES, max_size=3), st.sampled_from([None, 0, 4, "\t"]), VALUES)
def test_json_that_gains_a_value_and_loses_it_is_unchanged(document, indent, value):
    before = json.dumps(document, indent=indent)
    after = json_text.append(before, [], "new", value)
    assert json.loads(after) == {**document, "new": value}
    assert json_text.remove(after, ["new"]) == before
    for key in document:
        assert key not in json.loads(json_text.remove(after, [key]))
