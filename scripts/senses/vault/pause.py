"""Pausing the hooks, everywhere or for one project or folder. Every hook imports this."""

from senses.notes.names import fold
from senses.vault import places, state

EVERYWHERE = "everywhere"


def paused() -> list[str]:
    """Each is `EVERYWHERE`, a project's id, or the absolute path of a folder outside git."""
    scopes = state.load(state.PAUSED).get("scopes")
    return [str(scope) for scope in scopes] if isinstance(scopes, list) else []


def applies(project_keys: tuple[str, ...], folder: str) -> bool:
    """A pause outlasts a change of the project's id, since the earlier id is still one of its keys."""
    for scope in paused():
        is_project = "/" in scope and fold(scope) in project_keys
        if scope == EVERYWHERE or is_project or places.is_inside(folder, scope):
            return True
    return False


def add(scope: str) -> None:
    state.save(state.PAUSED, {"scopes": sorted({*paused(), scope})})


def lift() -> list[str]:
    """End every pause, and give those that there were."""
    lifted = paused()
    state.remove(state.PAUSED)
    return lifted
