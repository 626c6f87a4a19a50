import pytest

from scenarios.cases import SCENARIOS
from scenarios.world import World
from support.claude import RealClaude, call


@pytest.mark.parametrize("name", SCENARIOS)
def test_a_model_that_does_nothing_fails_the_scenario(home, name):
    claude = RealClaude(home)
    with pytest.raises(AssertionError, match=r"^(?!claude failed)"):
        SCENARIOS[name](World(home))
    assert claude.requests()


def test_a_model_that_does_the_right_thing_passes(home):
    world = World(home)
    readme = str(world.project / "README.md")
    fix = call("Edit", file_path=readme, old_string="recieves", new_string="receives")
    RealClaude(home).script(call("Read", file_path=readme), fix)
    SCENARIOS["typo"](world)
    assert "receives" in world.code("README.md")
