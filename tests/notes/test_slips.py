import pytest

from senses.errors import SensesError
from senses.notes import yaml12
from senses.notes.text import decode


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("a:\n\t- b\n", "line 2: it is indented with a tab"),
        ("a: 1\nb:\u30002\nc: 3\n", "line 2: it has a no-break or full-width space"),
        ("a:\xa01\n# comment\n\nb: 2\n", "line 1: it has a no-break"),
        ("a：1\nb: 2\n", "line 1: it has a full-width colon"),
        ("```yaml\na: 1\n```\n", "line 1: it has a code fence"),
    ],
)
def test_a_typing_slip_in_yaml_is_named(source, cause):
    with pytest.raises(yaml12.YamlError, match=cause):
        yaml12.load(source)


@pytest.mark.parametrize("position", range(4))
def test_a_stray_nul_does_not_turn_utf8_into_utf16(position):
    text = b"ab\n\nplain words\nin UTF-8 \n."
    with pytest.raises(SensesError, match="NUL"):
        decode(text[:position] + b"\0" + text[position:])
