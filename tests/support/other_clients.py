"""The real Codex and Gemini CLI, each talking to a scripted model in a network with only loopback."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support import OUTER_ENVIRONMENT, REPOSITORY, write
from support.claude import call, isolation


class _RealClient:
    def __init__(self, home):
        self.folder = Path(home, ".other-model")
        (self.folder / "tmp").mkdir(parents=True)
        found = sorted((REPOSITORY / ".cache" / self.name / "node_modules").glob(self.program_pattern))
        if not found:
            give_up = pytest.fail if OUTER_ENVIRONMENT.get("CI") else pytest.skip
            give_up(f"the real {self.name} is not installed; with node on PATH, scripts/test installs it")
        self.program = found[0]

    def ask(self, prompt, *steps, cwd, env=None):
        """One turn. Gives each request that the model was sent, as JSON text."""
        script = write(self.folder, "script.json", json.dumps(steps))
        log = write(self.folder, "requests.jsonl", "")
        model = [sys.executable, "-I", Path(__file__).with_name("other_models.py"), script, log]
        done = subprocess.run(
            ["env", f"TMPDIR={self.folder / 'tmp'}", *isolation(), *model, *self.command(prompt)],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            cwd=cwd,
            env={**os.environ, **(env or {})},
        )
        assert done.returncode == 0, done.stdout + done.stderr
        requests = map(json.loads, log.read_text().splitlines())
        return [json.dumps(request, ensure_ascii=False) for request in requests if request.get("tools")]


class RealCodex(_RealClient):
    name = "codex"
    program_pattern = "@openai/codex-*/vendor/*/bin/codex"

    def command(self, prompt):
        provider = 'model_providers.scripted={name="scripted", base_url="@URL@/v1", wire_api="responses"}'
        model = ["-c", "model=gpt-5.5", "-c", "model_provider=scripted", "-c", provider]
        # Codex does not wait for a server, and a scripted model answers before ours is up.
        model += ["-c", "mcp_servers.senses.required=true"]
        # A person trusts hooks in the terminal UI. Codex's sandbox cannot be made inside most containers.
        return [self.program, "exec", "--dangerously-bypass-hook-trust", "-s", "danger-full-access", *model, prompt]

    def shell(self, line):
        return call("exec_command", cmd=line)

    def write(self, path, line="new\n"):
        return self._patch(f"*** Add File: {path}\n+{line}")

    def edit(self, path, old_line, new_line):
        return self._patch(f"*** Update File: {path}\n@@\n-{old_line}+{new_line}")

    def _patch(self, text):
        return {"tool": "apply_patch", "input": f"*** Begin Patch\n{text}*** End Patch\n"}

    def vault(self, tool, **arguments):
        return {**call(tool, **arguments), "namespace": "mcp__senses"}


class RealGemini(_RealClient):
    name = "gemini"
    program_pattern = ".bin/gemini"

    def __init__(self, home):
        super().__init__(home)
        login = {"security": {"auth": {"selectedType": "gemini-api-key"}}}
        write(home, ".gemini/settings.json", "// Mine.\n" + json.dumps(login))

    def command(self, prompt):
        node = shutil.which("node", path=OUTER_ENVIRONMENT["PATH"])
        variables = ["GEMINI_API_KEY=dummy", "GOOGLE_GEMINI_BASE_URL=@URL@", "GEMINI_CLI_TRUST_WORKSPACE=true"]
        return ["env", *variables, node, self.program, "--model", "gemini-2.5-flash", "--yolo", "--prompt", prompt]

    def shell(self, line):
        return call("run_shell_command", command=line)

    def write(self, path, line="new\n"):
        return call("write_file", file_path=path, content=line)

    def edit(self, path, old_line, new_line):
        return call("replace", file_path=path, old_string=old_line, new_string=new_line, instruction="Change it.")

    def vault(self, tool, **arguments):
        return call(f"mcp_senses_{tool}", **arguments)
