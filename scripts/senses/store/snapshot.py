"""A JSON copy of a parsed YAML file, so that hooks and quick commands never import a YAML parser."""

import os
from collections.abc import Callable
from typing import Any

from senses import __version__
from senses.store import state


def cached(source: str, parse: Callable[[], dict[str, Any]], name: str = "") -> dict[str, Any]:
    """What `parse` makes of the file `source`, parsed again only when that file or senses has changed."""
    try:
        stat = os.stat(source)
    except FileNotFoundError:
        return parse()
    stamp = [__version__, source, stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns]
    name = name or os.path.basename(source).removesuffix(".yaml")
    snapshot = state.load(state.PARSED_YAML, key=name)
    if snapshot.get("stamp") == stamp and isinstance(snapshot.get("value"), dict):
        return dict(snapshot["value"])
    value = parse()
    try:
        state.save(state.PARSED_YAML, {"stamp": stamp, "value": value}, key=name)
    except OSError:
        pass
    return value
