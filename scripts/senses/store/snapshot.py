"""A JSON copy of a parsed YAML file, so that hooks and quick commands never import a YAML parser."""

import os
from collections.abc import Callable

from senses import __version__
from senses.light import Any
from senses.store import files, places


def cached(source: str, parse: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    """What `parse` makes of the file `source`, parsed again only when that file or senses has changed."""
    try:
        stat = os.stat(source)
    except FileNotFoundError:
        return parse()
    stamp = [__version__, source, stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns]
    path = os.path.join(places.state_home(), os.path.basename(source) + ".json")
    snapshot = files.read_json(path)
    if snapshot.get("stamp") == stamp and isinstance(snapshot.get("value"), dict):
        return dict(snapshot["value"])
    value = parse()
    try:
        files.write_json(path, {"stamp": stamp, "value": value})
    except OSError:
        pass
    return value
