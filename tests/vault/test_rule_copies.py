"""Whatever a shared note says, its generated rule file keeps the same shape."""

import yaml
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from senses.vault import rule_copies

PIECES = ["\n", "\r", "\u2028", "```", "---", "-->", "@a.md", '"', "'", "\\", ": ", "#", "a", "税", " ", "\x1b", "*"]
WORDS = st.lists(st.sampled_from(PIECES), max_size=8).map("".join)


@given(WORDS, WORDS, WORDS)
def test_a_notes_words_stay_in_the_list_of_paths_and_the_code_block(name, gist, glob):
    path = f"knowledge/{name}.md"
    text = rule_copies.rendered(path, gist, {"covers": ["src/", glob], "when_added": [gist]})
    _, header, body = text.split("---", 2)
    assert list(yaml.safe_load(header)) == ["paths"] and yaml.safe_load(header)["paths"][0] == "src/"
    blocks = [token.type for token in MarkdownIt().parse(body)]
    assert blocks == ["html_block", "paragraph_open", "inline", "paragraph_close", "fence"]
    assert rule_copies.checksum_in(text) and not rule_copies.checksum_in(f"{text}Mine.")
    assert rule_copies.path_for(path).removeprefix(".claude/rules/").replace("-", "").removesuffix(".md").isalnum()
