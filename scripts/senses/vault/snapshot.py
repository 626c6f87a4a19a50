"""JSON copies of parsed YAML files, so that hooks and quick commands never import a YAML parser."""

import os
from collections.abc import Callable, Iterable
from typing import Any

from senses import __version__
from senses.vault import state


def cached(source: str, parse: Callable[[], dict[str, Any]], name: str = "") -> dict[str, Any]:
    """What `parse` makes of the file `source`, parsed again only when that file or senses has changed."""
    name = name or os.path.basename(source).removesuffix(".yaml")
    found = of_each([source], lambda _: parse(), state.PARSED_YAML, key=name)
    return found[source] if found else parse()


def of_each(
    sources: Iterable[str],
    parse: Callable[[str], dict[str, Any]],
    file: state.StateFile,
    vault: state.Vault | None = None,
    key: str = "",
) -> dict[str, dict[str, Any]]:
    """The same for those of several files that exist, with their copies in one state file."""
    saved = state.load(file, vault, key)
    current = {}
    for source in sources:
        try:
            stat = os.stat(source)
        except OSError:
            continue
        stamp = [__version__, stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns]
        match saved.get(source):
            case [saved_stamp, dict()] if saved_stamp == stamp:
                current[source] = saved[source]
            case _:
                current[source] = [stamp, parse(source)]
    if current != saved:
        try:
            state.save(file, current, vault, key)
        except OSError:
            pass  # They are parsed again next time.
    return {source: value for source, (_, value) in current.items()}
