"""Where the person has silenced the hooks for now. Light."""

import os

from senses.store import files, places

FORMAT = 1
EVERYWHERE = "everywhere"


def paused() -> list[str]:
    """Each is `EVERYWHERE`, a project's id, or the absolute path of a folder outside git."""
    scopes = files.read_json(file()).get("scopes")
    return [str(scope) for scope in scopes] if isinstance(scopes, list) else []


def applies(project_id: str, folder: str) -> bool:
    return any(scope in (EVERYWHERE, project_id) or places.is_inside(folder, scope) for scope in paused())


def add(scope: str) -> None:
    files.write_json(file(), {"format": FORMAT, "scopes": sorted({*paused(), scope})})


def lift() -> list[str]:
    """End every pause, and give those that there were."""
    lifted = paused()
    files.remove(file())
    return lifted


def file() -> str:
    return os.path.join(places.state_home(), "paused.json")
