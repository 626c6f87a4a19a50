"""What senses keeps in the data folder of its plugin, when Claude Code installed that from the marketplace.

The plugin's own files are the same for everyone, so hooks/plugin.sh hands over to the wiring that is written here.
Claude Code deletes the folder together with the plugin.
"""

from pathlib import Path

from senses.install import folder
from senses.vault import files, places

# hooks/plugin.sh knows both by name.
_WIRING = "wiring"
_UNINSTALLED = "uninstalled"


def data_folders() -> list[Path]:
    """The plugin's data folders. There is one for each marketplace that it was installed from and used."""
    found = sorted(Path(places.claude_dir(), "plugins", "data").glob("senses-*"))
    return [data for data in found if folder.is_ours(wiring(data)) or (data / _UNINSTALLED).exists()]


def wirings() -> list[Path]:
    return [wiring(data) for data in data_folders() if folder.is_ours(wiring(data))]


def wiring(data: Path) -> Path:
    return data / _WIRING


def switch_on(data: Path, contents: dict[str, str]) -> None:
    folder.write(wiring(data), contents)
    files.remove(str(data / _UNINSTALLED))


def switch_off() -> list[Path]:
    """Remove the wiring, and keep the plugin from building it again. Only Claude Code can remove the plugin itself."""
    removed = wirings()
    for place in removed:
        files.replace(str(place.parent / _UNINSTALLED), b"")
        folder.remove(place)
    return removed
