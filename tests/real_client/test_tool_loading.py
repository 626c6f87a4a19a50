from support import senses
from support.claude import VAULT_TOOL, RealClaude, say


def test_looking_up_needs_no_tool_search_and_the_other_tools_stay_deferred(home):
    senses("init")
    senses("install")
    claude = RealClaude(home)
    claude.ask("hello", say("Hello."))
    loaded = [tool["name"] for tool in claude.requests()[0]["tools"] if not tool.get("defer_loading")]
    assert sorted(name for name in loaded if name.startswith(VAULT_TOOL)) == [
        f"{VAULT_TOOL}read",
        f"{VAULT_TOOL}search",
    ]
