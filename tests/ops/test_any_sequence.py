"""Whatever is done in whatever order, no link breaks, no text is lost, and undo restores every byte."""

import shutil
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import senses as library
from senses.errors import SensesError
from senses.ops import creating, history
from senses.ops.memory import open_memory
from senses.upkeep import lint
from support import write
from support.notes import notes_in

START = {
    "wiki/Alpha.md": "---\ntype: note\n---\n# Alpha\n\nfact-1 [[Beta#One|b]] [[#Two]]\n\n## One\n\nfact-2 ^id\n\n"
    "## Two\n\nfact-3 [c](sub/設計%20メモ.md#One) ![[pic.png]] [[Alpha#One]]\n",
    "wiki/Beta.md": '\ufeff---\r\ntype: note\r\nup: "[[Alpha]]"\r\n---\r\nfact-4 [[alpha#^id]]\r\n\r\n## One\r\n\r\n'
    "fact-5 [a](<./Alpha.md#two>) [r][ref]\r\n\r\n[ref]: ../qa/Gamma.md\r\n",
    "wiki/sub/設計 メモ.md": "---\ntype: note\nparent: wiki/Alpha.md\n---\n"
    "fact-6 ![](../pic.png)\n\nOne\n---\n\nfact-7 [[Gamma]]",
    "qa/Gamma.md": "fact-8 [[wiki/Beta]]\n\n## Two\n\n```sh\n# fact-9\n```\n\n### One\n\n[x](/wiki/Alpha.md#Alpha)\n",
    "Mine/deep/Delta.md": "[[Alpha#Two]] [[Beta]] [g](../../qa/Gamma.md#one) [[設計 メモ]] [[Omega]]\n",
    "Mine/deep/Omega.md": "| [[Gamma\\|g]] | [[Delta]] |\n",
    "wiki/pic.png": "not really",
}
NAMES = ["Alpha", "beta", "Omega", "Delta", "新規 (1)", "Node.js", "50% off"]
OPERATIONS = {
    "create": lambda m, a, b, name, part: creating.create(m, name, "note", "d", "[[Delta]]"),
    "append": lambda m, a, b, name, part: library.append(m, a, "more [[Omega]]"),
    "set": lambda m, a, b, name, part: library.set_properties(m, a, {"importance": 0.9}),
    "link": lambda m, a, b, name, part: library.link(m, a, b, parent=part == "One"),
    "unlink": lambda m, a, b, name, part: library.unlink(m, a, b),
    "rename": lambda m, a, b, name, part: library.move(m, a, name),
    "move": lambda m, a, b, name, part: library.move(m, a, f"wiki/{part}/{name}.md"),
    "split": lambda m, a, b, name, part: library.split(m, a, [part], name),
    "merge": lambda m, a, b, name, part: library.merge(m, a, b),
    "supersede": lambda m, a, b, name, part: library.supersede(m, a, b),
    "archive": lambda m, a, b, name, part: library.archive(m, a),
    "summarise": lambda m, a, b, name, part: library.archive(m, a, summary="In short."),
    "restore": lambda m, a, b, name, part: library.restore(m, a),
}
picks = st.integers(0, 11)
steps = st.tuples(
    st.sampled_from(list(OPERATIONS)), picks, picks, st.sampled_from(NAMES), st.sampled_from(["One", "Two"])
)


@pytest.mark.slow
def test_any_sequence_keeps_links_whole_and_can_be_undone(home, root):
    done = Counter()

    @settings(max_examples=80)
    @given(st.lists(steps, min_size=4, max_size=10))
    def check(sequence):
        shutil.rmtree(root)
        shutil.rmtree(home / ".local", ignore_errors=True)
        for path, text in START.items():
            write(root, path, text)
        before, changes = notes_in(root), 0
        with open_memory() as memory:
            for name, first, second, *rest in sequence:
                paths = sorted(path for path in notes_in(root) if path.endswith(".md") and not path.startswith("Mine"))
                try:
                    written = OPERATIONS[name](memory, paths[first % len(paths)], paths[second % len(paths)], *rest)
                except SensesError:
                    continue
                done[name] += bool(written.change)
                changes += bool(written.change)
                assert [each for each in lint.lint(memory).findings if each.code.startswith("broken")] == []
            everything = b"".join(notes_in(root).values())
            assert all(b"fact-%d" % number in everything for number in range(1, 10))
            for _ in range(changes):
                history.undo(memory)
        assert notes_in(root) == before

    check()
    assert all(done[name] for name in OPERATIONS), done
