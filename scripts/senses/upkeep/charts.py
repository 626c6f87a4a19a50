"""Small Mermaid charts of one series, which Obsidian draws without a plugin."""

import json
import math
import re
from collections.abc import Mapping
from typing import Literal

# The theme's own first colour is too pale to see. This one shows on both light and dark.
_LOOK = {"xyChart": {"width": 700, "height": 220, "titleFontSize": 16, "yAxis": {"labelFontSize": 11}}}
_COLOURS = {"xyChart": {"plotColorPalette": "#7c6fe0"}}


def chart(title: str, points: Mapping[str, float], least_top: float, kind: Literal["line", "bar"] = "line") -> str:
    """A code block. The axis runs from zero to a round number above the values, and `least_top` at least.

    Leave zeros out of a bar chart: Mermaid starts its bars below the axis, so a zero would show as a short bar.
    """
    settings = json.dumps({**_LOOK, "themeVariables": _COLOURS})
    labels = ", ".join(map(_quoted, points))
    values = ", ".join(map(_number, points.values()))
    top = _round_up(max(least_top, *points.values()))
    lines = [
        "```mermaid",
        "%%{init: " + settings + "}%%",
        "xychart-beta",
        f"    title {_quoted(title)}",
        f"    x-axis [{labels}]",
        f"    y-axis 0 --> {_number(top)}",
        f"    {kind} [{values}]",
        "```",
    ]
    return "\n".join(lines)


def _round_up(value: float) -> float:
    power = 10.0 ** math.floor(math.log10(max(value, 1)))
    return next(step * power for step in (1, 1.5, 2, 4, 5, 8, 10) if step * power >= value)


def _number(value: float) -> str:
    return f"{value:.2f}".rstrip("0").rstrip(".")  # Mermaid reads no exponents.


def _quoted(text: str) -> str:
    """A label in quotes, with a space for each character that Mermaid might read as syntax."""
    return '"' + re.sub(r"[^\w ,.()/-]", " ", text) + '"'
