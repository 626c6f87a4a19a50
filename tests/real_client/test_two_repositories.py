"""On default settings, an adopted personal vault gives each repository its own rules and nothing else."""

from support import note, repository, senses, write
from support.claude import VAULT_TOOL, call, say
from support.hooks import swallowed, wait_for_catch_up

RULES = {"shop": "Deploy the shop only through Zeppelin.", "clinic": "Deploy the clinic only after Marmalade."}
PERSONAL = ("Passwords", "hunter", "biopsy", "Diary")


def test_each_repository_gets_its_own_rules_and_nothing_else(claude, home):
    vault = home / "Notes"
    write(vault, "Passwords.md", "The deploy steps of the router need hunter two.\n")
    write(vault, "Diary/Monday.md", "The biopsy came back, so I skipped the deploy steps. See [[Passwords]].\n")
    for number in range(200):
        note(vault, f"Reading/Book {number}.md", f"Chapter {number} was slow. See [[Monday]] and [[Passwords]].\n")
    senses("init", vault)
    senses("install")

    for name, rule in RULES.items():
        repository(home / name, f"https://example.com/{name}/app", {"deploy.py": "pass\n"})
        keys = {"covers": ["deploy.py"]}
        create = call(
            VAULT_TOOL + "create", title="Deploy steps", type="constraint", description=rule, body="So.", keys=keys
        )
        claude.ask("keep this", create, say("Kept."), cwd=home / name)
        assert all(other not in claude.sent() for other in RULES.values() if other != rule)

    for name, rule in RULES.items():
        steps = [
            call("Read", file_path=str(home / name / "deploy.py")),
            call(VAULT_TOOL + "read", note="Deploy steps"),
            call(VAULT_TOOL + "search", query="how do we deploy"),
            call(VAULT_TOOL + "catalog", type="constraint"),
            say("Done."),
        ]
        claude.ask("what are the deploy steps for the router", *steps, cwd=home / name)
        volunteered = claude.sent(1)
        assert rule in volunteered
        assert not [word for word in PERSONAL if word in volunteered]
        assert all(rule in result for result in claude.tool_results()[1:])
        assert all(other not in claude.sent() for other in RULES.values() if other != rule)
    wait_for_catch_up()
    assert swallowed() == []
