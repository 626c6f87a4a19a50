"""The last step of the build in hooks/plugin.sh: make a vault if there has never been one, and write the wiring."""

import os
import sys
from pathlib import Path

from senses import __version__
from senses.errors import SensesError
from senses.install import adopting, claude
from senses.vault import places, settings
from senses.vault.vault import chosen_root, open_vault


def set_up(data: Path) -> str:
    """Returns the line for the user."""
    is_first = not os.path.exists(places.config_file())
    if is_first or not os.path.isdir(chosen_root(settings.load())):
        adopting.init(None)  # It refuses to make again a vault that has vanished, whose disk may not be mounted.
    claude.install_for_plugin(data)
    line = f"senses {__version__} is ready. Claude may use the vault at {places.shortened(open_vault().root)} unasked."
    if is_first:
        line += " To use notes that you already have, run `~/.local/bin/senses init FOLDER`."
    return line


if __name__ == "__main__":
    try:
        print(set_up(Path(sys.argv[1])))
    except (SensesError, OSError) as error:
        sys.exit(" ".join(str(error).split()))
