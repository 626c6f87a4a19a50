"""Errors and files in the forms that the real client hands to hooks."""

import json
import sys

from senses.install import claude as installer
from support import repository, write
from support.claude import call, say
from support.hooks import swallowed, wait_for_catch_up
from support.rules import rule

SERVER = """
import json, sys
for line in sys.stdin:
    request = json.loads(line)
    results = {
        "initialize": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}},
                       "serverInfo": {"name": "shop", "version": "1"}},
        "tools/list": {"tools": [{"name": "charge", "inputSchema": {"type": "object"}}]},
        "tools/call": {"content": [{"type": "text", "text": "402 merchant_suspended"}], "isError": True},
    }
    if "id" in request:
        result = results.get(request["method"])
        answer = {"result": result} if result else {"error": {"code": -32601, "message": "unknown"}}
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **answer}), flush=True)
"""


def test_each_cue_reaches_the_model_at_its_own_step(claude, root, home):
    rule(root, "Attached", covers=["tax.py"])
    rule(root, "Piped", "It says `database is locked`.")
    rule(root, "Served", "It says `merchant_suspended`.")
    rule(root, "Given", covers=["card.py"])
    rule(root, "Shown", covers=["app.py"])
    rule(root, "Background", "It says `quota was exceeded`.")
    installer.install()
    files = {"tax.py": "", "card.py": "", "app.py": "one\n", "migrate": r"printf '\033[31mdatabase\033[0m is locked'"}
    project = repository(home / "api", "https://example.com/acme/api.git", files)
    server = {"command": sys.executable, "args": [str(write(home, "server.py", SERVER))], "alwaysLoad": True}
    steps = [
        call("Bash", command="sh migrate 2>&1 | tail -3"),
        call("mcp__shop__charge", relative_path="card.py"),
        call("Bash", command="git show"),
        call("Bash", command="echo quota was exceeded; exit 3", run_in_background=True),
        call("Bash", command="sleep 2"),
    ]
    flags = ("--allowedTools", "Bash,mcp__shop", "--mcp-config", json.dumps({"mcpServers": {"shop": server}}))
    claude.ask("tidy @tax.py", *steps, say("Done."), say("Seen."), flags=flags, cwd=project)
    for request, names in [
        (0, ["Attached"]),
        (1, ["Piped"]),
        (2, ["Served", "Given"]),
        (3, ["Shown"]),
        (-1, ["Background"]),
    ]:
        # The opening lists each rule once.
        assert all(claude.sent(request).count(f"The rule of {name}.") == 2 for name in names), names
    wait_for_catch_up()
    assert swallowed() == []
