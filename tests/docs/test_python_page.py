"""The library's front door, as its page describes it."""

import pkgutil
import re
import subprocess
import sys

import pytest

import senses
from senses.errors import SensesError
from senses.ops import creating, history
from support import REPOSITORY, reference, write


def run_python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout


def test_the_example_prints_what_its_comments_say(root):
    page = (REPOSITORY / "docs/python.md").read_text()
    example = re.search(r"(?s)```python\n(.*?)```", page)[1]
    promised = re.findall(r"print\(.*  # (.*)", example)
    assert run_python(example).splitlines() == promised


def test_another_vault_can_be_opened_and_its_pages_follow(home):
    (home / "other").mkdir()
    with senses.open(home / "other", actor="tool/1") as memory:
        creating.create(memory, "Tabs", "preference", "Indent with tabs.")
        assert history.log(memory).changes[0].actor == "tool/1"
    assert "Indent with tabs." in (home / "other/index.md").read_text()


def test_several_writes_can_be_one_change(root):
    with senses.open() as memory:
        with memory.change("pair", "two at once"):
            creating.create(memory, "First", "concept", "One.")
            creating.create(memory, "Second", "concept", "Two.")
        assert history.undo(memory).changed == ["wiki/First.md", "wiki/Second.md"]


def test_a_missing_vault_is_refused(home):
    with pytest.raises(SensesError, match="no vault"), senses.open(home / "absent"):
        pass


def test_importing_the_package_loads_nothing_else():
    code = "import sys, typing; before = set(sys.modules); import senses; print(*set(sys.modules) - before)"
    assert run_python(code).split() == ["senses"]


def test_every_command_has_a_public_function():
    names = {name for _, name in reference.functions()}
    assert names | {"open", "Memory"} == set(senses.__all__)
    assert all(callable(getattr(senses, name)) for name in senses.__all__)


def test_no_module_takes_a_functions_name():
    assert not {module.name for module in pkgutil.iter_modules(senses.__path__)} & set(senses.__all__)


def test_results_keep_their_types_and_lose_their_secrets(root):
    token = "ghp_" + "a1B2c3D4e5" * 4
    write(root, "wiki/Deploy.md", f"---\ntype: concept\ndescription: Deploy with {token}\n---\nIt is {token}\n")
    with senses.open() as memory:
        results = [senses.search(memory, "deploy"), senses.catalog(memory), senses.read(memory, "Deploy")]
        assert results[0].results[0].path == "wiki/Deploy.md"
        for result in results:
            assert "[redacted GitHub token]" in repr(result) and token not in repr(result)
        for look in (senses.lint, senses.log, senses.scan, senses.kpi, senses.ledger_list, senses.dream_list):
            assert token not in repr(look(memory))


def test_the_machine_is_set_up_without_an_open_memory(home):
    senses.init(str(home / "Notes"))
    assert senses.status().vault == "~/Notes"
    assert senses.pause().scopes == senses.resume().scopes
    with pytest.raises(SensesError, match="no client 'vim'"):
        senses.install_client("vim")


def test_the_modules_of_the_first_manual_still_serve(root):
    from senses.ops import reading, searching

    with senses.open() as memory:
        creating.create(memory, "Tabs", "preference", "Indent with tabs.", body="Always.")
        assert reading.read(memory, searching.search(memory, "tabs").results[0].path).body.strip() == "Always."
