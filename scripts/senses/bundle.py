"""Where the shipped skill, hooks, job prompts and starter files are."""

import os

_PACKAGE = os.path.dirname(os.path.abspath(__file__))


def path(*parts: str) -> str:
    """A shipped file: inside the package in a wheel, at the top of the repository in a checkout."""
    packaged = os.path.join(_PACKAGE, "_bundle")
    top = packaged if os.path.isdir(packaged) else os.path.dirname(os.path.dirname(_PACKAGE))
    return os.path.join(top, *parts)


def text(*parts: str) -> str:
    with open(path(*parts), encoding="utf-8") as file:
        return file.read()
