"""Finding this device's writes that a file-syncing service has dropped. Syncthing keeps only ten copies of a note."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from senses.sync.folding import FOLD, Version, trail
from senses.vault.changelog import Row, digest
from senses.vault.journal import Change, Edit


def missing_from(
    files: Sequence[Version], writes: Iterable[tuple[Change, Edit]], log: Sequence[Row]
) -> Iterator[tuple[Change, bytes]]:
    """The writes that none of these files shows and no later write took back, each with the note as it left it.

    `writes` are newest first. One that shows in a text already given is not given again.
    """
    arrived = {step.after for file in files for step in trail(file, log)}
    shown = [file.content for file in files]
    added_later: Counter[str] = Counter()
    removed_later: Counter[str] = Counter()
    newer = Version(None)
    for change, edit in writes:
        if change.op == FOLD or edit.after is None:
            continue  # A fold only carries what other writes said.
        after = newer if newer.data == edit.after else Version(edit.after)
        before = newer = Version(edit.before)
        added, removed = _gained(after.content, before.content), _gained(before.content, after.content)
        if digest(edit.after) not in arrived:
            is_absent = any(all(file[line] < after.content[line] for file in shown) for line in added - removed_later)
            is_back = any(all(file[line] > after.content[line] for file in shown) for line in removed - added_later)
            if is_absent or is_back:
                shown.append(after.content)
                yield change, edit.after
        added_later += added
        removed_later += removed


def _gained(new: Counter[str], old: Counter[str]) -> Counter[str]:
    """The same as `new - old`, and several times as quick where the two are long and much alike."""
    return Counter({line: count - old[line] for line, count in new.items() - old.items() if count > old[line]})
