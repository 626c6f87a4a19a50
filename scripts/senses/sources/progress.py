"""A source as something to get through: what reading a stretch of it costs, and how far a reader has come.

Places are the offsets of `read`. None stands for the end.
"""

import re
from collections.abc import Collection, Mapping
from typing import NamedTuple

from senses.errors import SensesError
from senses.notes import frontmatter
from senses.ops import reading
from senses.ops.memory import Memory
from senses.vault import convert, layout
from senses.vault.marks import Shown

# Costs are in bytes of UTF-8, since Japanese takes about as many more tokens as it takes more bytes.
_PICTURE_BYTES = 6400
_SCANNED_PAGE = rf"(?ms)^## Page (\d+)\n\n{re.escape(convert.SCANNED)}.*?(?=^## Page \d+$|\Z)"


class Text(NamedTuple):
    body: str
    pictures: Mapping[int, tuple[int, int]]  # A PDF's scanned pages, each with the stretch that stands for it.
    is_image: bool = False

    def pictures_in(self, start: int, until: int | None) -> list[int]:
        end = len(self.body) if until is None else until
        return [page for page, (offset, _) in self.pictures.items() if start <= offset < end]

    def cost(self, start: int, until: int | None = None) -> int:
        pictures = len(self.pictures_in(start, until)) + self.is_image
        return len(self.body[start:until].encode(errors="replace")) + pictures * _PICTURE_BYTES

    def end_of_part(self, start: int, room: int) -> int:
        """How far one gets from `start` at about that cost."""
        end = start + len(self.body[start:].encode(errors="replace")[:room].decode(errors="ignore"))
        for page in self.pictures_in(start, end):
            offset, after = self.pictures[page]
            if offset > start and self.cost(start, after) > room:
                return offset
        return end

    def reached(self, start: int, shown: Collection[Shown]) -> int | None:
        """How far the reader has come from `start` without a gap. A scanned page counts only as a picture."""
        if self.is_image:
            return None if shown else start
        seen = {each.page for each in shown}
        stretches = [(each.offset, len(self.body) if each.until is None else each.until) for each in shown]
        stretches += [self.pictures[page] for page in seen if page in self.pictures]
        reached = start
        for offset, until in sorted(stretches):
            if offset <= reached:
                reached = max(reached, until)
        unseen = [self.pictures[page][0] for page in self.pictures_in(start, reached) if page not in seen]
        if unseen:
            return unseen[0]
        return None if shown and reached >= len(self.body) else reached


NOTHING = Text("", {})


def text_of(memory: Memory, path: str) -> Text:
    """Raises, with the cause, for a file of which a model can be shown nothing."""
    if convert.is_image(path):
        return Text("", {}, is_image=True)
    body = frontmatter.parse(reading.peek(memory, path)[0]).body
    scanned = re.finditer(_SCANNED_PAGE, body) if path.lower().endswith(".pdf") else ()
    pictures = {int(page[1]): page.span() for page in scanned}
    if pictures and layout.is_external(path):
        if not re.sub(_SCANNED_PAGE, "", body).strip():
            raise SensesError(f"{path} is a scan, and pictures are shown only from the vault. Put a copy in raw/.")
        return Text(body, {})
    return Text(body, pictures)
