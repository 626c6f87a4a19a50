"""This device's random id, which keeps its files in a synced vault apart from other devices' files."""

import os

from senses.vault import files, state


def device_id() -> str:
    path = state.path(state.DEVICE)
    if not os.path.exists(path):
        draft = f"{path}.{os.urandom(4).hex()}"
        files.write_new(draft, os.urandom(4).hex().encode(), durable=True)
        try:
            os.link(draft, path)
        except FileExistsError:
            pass  # Another process chose first.
        finally:
            files.remove(draft)
    return (files.read_bytes(path) or b"").decode().strip()
