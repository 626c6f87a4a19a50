"""What a note says once its HTML comments, where the starter notes keep their hints, are taken out. Light."""

import re


def without_comments(text: str) -> str:
    return re.sub(r"\n{3,}", "\n\n", re.sub(r"(?s)<!--.*?(?:-->|\Z)", "", text)).strip()


def substance(body: str) -> str:
    """The text without its comments, or nothing if only headings are left."""
    text = without_comments(body)
    return text if any(line.strip() and not re.match(r"#{1,6}(?:\s|$)", line) for line in text.splitlines()) else ""
