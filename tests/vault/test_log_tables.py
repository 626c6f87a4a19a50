import pytest
from hypothesis import given
from hypothesis import strategies as st

from senses.errors import SensesError
from senses.vault import changelog, events, read_counts
from senses.vault.changelog import Row

words = st.text(st.sampled_from("a 鍵|<>-\\*[]`#&;\n"), min_size=1) | st.text(min_size=1)


@given(words, words, words, words)
def test_any_text_survives_the_change_log(vault, actor, old, new, reason):
    row = Row("2026-01-01T00:00:00Z", "c1", actor, "move", [new], {new: old}, reason)
    changelog.append(vault, row)
    assert next(changelog.newest_first(vault)) == row


def test_reads_wait_outside_the_vault_and_then_count_once(vault, root):
    events.count_read(vault, "wiki/a | b.md")
    assert not list(root.iterdir())
    read_counts.publish(vault)
    events.count_read(vault, "wiki/a | b.md")
    assert read_counts.counts(vault)["wiki/a | b.md"].reads == 2


def test_a_table_of_a_newer_format_is_refused(vault, root):
    read_counts.publish(vault)
    [table] = (root / "log").iterdir()
    table.write_text(table.read_text().replace("format: 1", "format: 2"))
    with pytest.raises(SensesError, match="newer senses"):
        read_counts.counts(vault)
