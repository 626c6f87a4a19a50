"""Writing the scratch home's ledger."""

import json
from pathlib import Path

from support import write

LEDGER = ".config/senses/ledger.yaml"


def write_ledger(content):
    return write(Path.home(), LEDGER, content)


def allow(*folders, **keys):
    """List folders, each a path or a mapping."""
    entries = [folder if isinstance(folder, dict) else {"path": folder} for folder in folders]
    lines = [f"{key}: {json.dumps(value, ensure_ascii=False)}\n" for key, value in keys.items()]
    items = [f"  - {json.dumps(entry, default=str, ensure_ascii=False)}\n" for entry in entries]
    return write_ledger("".join(["version: 1\n", *lines, "folders:\n", *items]))
