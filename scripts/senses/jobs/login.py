"""How an unattended `claude` logs in: as the person does, or with a token kept in a private file."""

import os
import re
import subprocess
from collections.abc import Mapping

from senses.errors import SensesError
from senses.language import tr, translatable
from senses.notes.text import decode
from senses.vault import files, places

ADVICE = translatable(
    "Log in with `claude`, or run `claude setup-token` and give the token to `senses cron install --token`."
)
# A job loads none of the person's settings, so a login that rests on them, as `apiKeyHelper` does, is of no use to it.
WITHOUT_SETTINGS = ("--restricted", "--setting-sources", "")
_STATUS_SECONDS = 60
_GROUP_AND_OTHERS = 0o077  # Permission bits.
_TOKEN = re.compile(r"[!-~]{20,4000}")  # Printable ASCII with no spaces.


def token_file() -> str:
    return os.path.join(places.config_dir(), "token")


def save_token(text: str) -> None:
    files.replace(token_file(), _token_in(text, "The input").encode() + b"\n", 0o600)


def variables() -> dict[str, str]:
    """What the token file adds to the environment of `claude`."""
    path = token_file()
    data = files.read_bytes(path)
    if data is None:
        return {}
    if os.stat(path).st_mode & _GROUP_AND_OTHERS:
        raise SensesError(f"Others can read {path}, so it was not used. Run `chmod 600` on it.")
    token = _token_in(decode(data)[0], path)
    if token.startswith("sk-ant-api"):
        return {"ANTHROPIC_API_KEY": token}
    return {"CLAUDE_CODE_OAUTH_TOKEN": token}


def problem(environment: Mapping[str, str]) -> str:
    """Why `claude` has no login with only this environment; empty if it has one. It calls no model."""
    try:
        status = subprocess.run(
            ["claude", *WITHOUT_SETTINGS, "auth", "status"],
            env={**environment, **variables()},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_STATUS_SECONDS,
            start_new_session=True,
        )
    except FileNotFoundError:
        return tr("There is no `claude` on PATH. Install Claude Code, then run `senses cron install` again.")
    except (OSError, subprocess.TimeoutExpired, SensesError) as error:
        return f"The login of `claude` could not be checked: {error}"
    return f"`claude` is not logged in without your shell and its settings. {ADVICE}" if status.returncode else ""


def _token_in(text: str, where: str) -> str:
    if not _TOKEN.fullmatch(text.strip()):
        raise SensesError(f"{where} is not a token. Give only the token that `claude setup-token` prints, on one line.")
    return text.strip()
