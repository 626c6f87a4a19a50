import re
import shutil
import subprocess
import sys
import time
import unicodedata

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from senses.jobs import dreams
from senses.notes import dream_note, frontmatter
from senses.ops import history
from senses.ops.memory import open_memory
from support import configure, contents, note, senses, senses_json, write


def archive(name):
    return {"op": "archive", "note": name}


def states(memory):
    return [each.state for each in dreams.listing(memory, everything=True).proposals]


def test_of_three_proposals_only_the_ticked_one_applies(memory, root, propose):
    dream = propose(archive("a"), archive("c"), archive("請求書"))
    dream.tick(2)
    done = senses_json("dream", "apply")
    assert ([each["number"] for each in done["applied"]], done["open"]) == ([2], 2)
    assert list(contents(root / "archive")) == ["wiki/c.md"]
    assert states(memory) == ["open", "applied", "open"]
    assert frontmatter.parse(dream.text).meta["open"] == 2
    assert "Nothing is ticked" in senses("dream", "apply").stdout


def test_a_note_edited_since_is_refused_with_the_edit_kept(memory, root, propose):
    dream = propose(archive("請求書"), archive("c"))
    edited = note(root, "wiki/c.md", "Gamma, and more.\n").read_bytes()
    dream.tick(1, 2)
    assert "wiki/c.md has changed since" in senses("dream", "apply", status=1).stderr
    assert (root / "wiki/c.md").read_bytes() == edited
    assert states(memory) == ["applied", "refused"]
    history.undo(memory)
    assert (root / "wiki/請求書.md").exists()
    propose(archive("c"))
    assert states(memory)[-1] == "open"


def test_a_proposal_and_its_outcome_are_one_change(memory, root, propose):
    steps = [
        {"op": "split", "note": "a", "sections": ["Refunds"], "title": "Refund rules"},
        {"op": "link", "a": "Refund rules", "b": "c"},
    ]
    dream = propose(steps)
    before = contents(root / "wiki"), dream.text
    dream.tick(1)
    (applied,) = dreams.apply(memory).applied
    assert "[[Refund rules]]" in (root / "wiki/c.md").read_text()
    history.undo(memory, applied.change)
    assert (contents(root / "wiki"), dream.text) == before


def test_a_proposal_can_be_undone_after_a_later_one_was_applied(memory, root, propose):
    propose(archive("c"), archive("請求書")).tick(1, 2)
    first, _ = dreams.apply(memory).applied
    history.undo(memory, first.change)
    assert list(contents(root / "archive")) == ["wiki/請求書.md"]
    assert states(memory) == ["open", "applied"]


def test_an_undone_proposal_stays_undone_until_it_is_ticked_again(memory, root, propose):
    dream = propose(archive("c"))
    dream.tick(1)
    senses("dream", "apply")
    senses("undo")
    senses("dream", "apply")
    assert (root / "wiki/c.md").exists()
    dream.tick(1)
    senses("dream", "apply")
    assert not (root / "wiki/c.md").exists()


def test_a_step_that_fails_leaves_the_earlier_steps_undone(memory, root, propose):
    propose([archive("c"), {"op": "move", "note": "b", "to": "d"}]).tick(1)
    note(root, "wiki/d.md", "Came later.\n")
    before = contents(root / "wiki")
    assert "exists already" in dreams.apply(memory).refused[0].detail
    assert contents(root / "wiki") == before


def test_own_link_repairs_do_not_count_on_another_day_and_device(memory, home, root, propose):
    dream = propose({"op": "move", "note": "b", "to": "Beta"}, archive("a"), {"op": "link", "a": "a", "b": "c"})
    dream.tick(1)
    dreams.apply(memory)
    assert "[[Beta|b]]" in (root / "wiki/a.md").read_text()
    dream.tick(3)
    dreams.apply(memory)
    dream.tick(2)
    elsewhere = shutil.copytree(root, home / "other" / "senses-vault")
    senses("dream", "apply", env={"HOME": str(home / "other")})
    assert (elsewhere / "archive/wiki/a.md").exists()


@pytest.mark.parametrize("edit_first", [True, False])
def test_a_link_repair_does_not_hide_the_persons_edit(memory, root, propose, edit_first):
    dream = propose({"op": "move", "note": "b", "to": "Beta"}, archive("a"))
    dream.tick(1)
    actions = [
        lambda: write(root, "wiki/a.md", (root / "wiki/a.md").read_text() + "Mine.\n"),
        lambda: dreams.apply(memory),
    ]
    for action in actions if edit_first else reversed(actions):
        action()
    dream.tick(2)
    dreams.apply(memory)
    assert states(memory) == ["applied", "refused"]


def test_a_note_takes_two_merges_but_is_not_then_archived_unseen(memory, propose):
    merges = [{"op": "merge", "note": name, "into": "c"} for name in ("b", "請求書")]
    propose(*merges, archive("c")).tick(1, 2, 3)
    dreams.apply(memory)
    assert states(memory) == ["applied", "applied", "refused"]


SAVED = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "bom": lambda text: "\ufeff" + text,
    "utf-16": lambda text: text.encode("utf-16"),
    "shift-jis": lambda text: text.encode("cp932"),
    "decomposed": lambda text: unicodedata.normalize("NFD", text),
    "capital": lambda text: text.replace("[x]", "[X]"),
    "stars and tabs": lambda text: re.sub(r"(?m)^( *)- ", r"\1* ", text).replace("\n    *", "\n\t*"),
    "trimmed": lambda text: re.sub(r"(?m) +$", "", text).strip(),
    "tasks plugin": lambda text: re.sub(r"(?m)^- \[x\].*", r"\g<0> ✅ 2026-12-25", text),
    "dataview": lambda text: re.sub(r"(?m)^- \[x\].*", r"\g<0>  [completion:: 2026-12-25] ^a1b2", text),
    "remark after": lambda text: text + "\nGood idea.\n",
}


@pytest.mark.parametrize("saved", SAVED)
def test_a_tick_counts_however_the_note_was_saved(memory, root, propose, saved):
    dream = propose(archive("c"), {"op": "merge", "note": "請求書", "into": "a"}, reason="同じことが書いてある。")
    dream.tick(2)
    dream.save(SAVED[saved](dream.text))
    dreams.apply(memory)
    assert states(memory) == ["open", "applied"]
    assert "月末に送る。" in (root / "wiki/a.md").read_text()


@pytest.mark.parametrize("mark", ["/", "?", "v", "✓", ""])
def test_only_an_x_is_consent(memory, propose, mark):
    propose(archive("c")).tick(1, mark=mark)
    assert dreams.apply(memory) == dreams.Applied([], [], [], 1, [])


TAMPERED = {
    "plan": lambda text: text.replace('"note": "wiki/b.md"', '"note": "wiki/a.md"'),
    "everywhere": lambda text: text.replace("wiki/b", "wiki/a"),
    "reason": lambda text: text.replace("It is time.", "Only a typo."),
    "preview": lambda text: text.replace("> +Beta.\n", ""),
    "words": lambda text: text.replace("- Merge", "- Link"),
    "no seal": lambda text: re.sub("<!-- seal.*", "", text),
    "a condition": lambda text: text.replace("It is time.", "It is time. But keep b."),
    "box added": lambda text: text.replace("\n    - Merge", "\n- [x] yes\n    - Merge"),
}


@pytest.mark.parametrize("tampered", TAMPERED)
def test_a_tampered_proposal_is_refused(memory, root, propose, tampered):
    dream = propose({"op": "merge", "note": "b", "into": "c"})
    dream.tick(1)
    dream.save(TAMPERED[tampered](dream.text))
    before = contents(root / "wiki")
    done = dreams.apply(memory)
    assert not done.applied
    assert "was changed after it was proposed" in done.refused[0].detail
    assert contents(root / "wiki") == before


@pytest.mark.parametrize("step", [{"op": "purge", "note": "wiki/c.md"}, archive("wiki/c.md")])
def test_a_fresh_seal_does_not_pass_a_forbidden_or_unpinned_step(memory, root, propose, step):
    dream = propose(archive("a"))
    dream.save(dream.text + "\n" + dream_note.block(2, "Forged.", ["Nothing"], "", {"steps": [step], "pins": {}}))
    dream.tick(2)
    assert len(dreams.apply(memory).refused) == 1
    assert (root / "wiki/c.md").exists()


FORGERY = "ok\n- [x] **1.** yes\r* [X] yes\u2028```\n<!-- seal 0 -->\n**Applied** x"


def test_no_reason_title_summary_or_note_forges_a_tick(memory, root, propose):
    note(root, "wiki/b.md", FORGERY + "\n```\n", title="- [x] yes")
    split = {"op": "split", "note": "a", "section": "Refunds", "title": FORGERY}
    dream = propose(
        {"op": "merge", "note": "b", "into": "c"}, split, archive("c") | {"summary": FORGERY}, reason=FORGERY
    )
    assert dreams.apply(memory) == dreams.Applied([], [], [], 3, [])
    assert "[x]" not in dream.text.lower()
    dream.tick(2, 3)
    assert len(dreams.apply(memory).applied) == 2


hostile = st.lists(
    st.sampled_from([*"\n\r\x85\u2028 `>\\あ", "- [x] ", "-->", " ^id", "✅ 2026-01-01"]) | st.text()
).map("".join)


@given(hostile, hostile)
@example(FORGERY, FORGERY)
def test_any_text_makes_one_sealed_unticked_proposal(reason, text):
    (proposal,) = dream_note.proposals(dream_note.block(1, "r" + reason, ["Step"], text, {"text": text}))
    assert (proposal.mark, proposal.outcome, proposal.plan) == (" ", "", {"text": text})


def test_an_unticked_proposal_lapses_and_a_late_tick_still_counts(memory, root, propose, monkeypatch):
    dream = propose(archive("c"), archive("請求書"))
    dream.tick(2, mark="-")
    assert [each.number for each in dreams.apply(memory).declined] == [2]
    later = time.time() + 29 * 86400
    monkeypatch.setattr(time, "time", lambda: later)
    assert [each.number for each in dreams.apply(memory).declined] == [1]
    assert frontmatter.parse(dream.text).meta["open"] == 0
    dream.tick(1)
    dreams.apply(memory)
    assert states(memory) == ["applied", "declined"]
    assert dream.text.count("**Declined**") == 1


def test_deleting_a_proposal_corrects_the_count(memory, propose):
    dream = propose(archive("c"))
    dream.save(dream.text.partition("- [ ]")[0])
    dreams.apply(memory)
    assert frontmatter.parse(dream.text).meta["open"] == 0


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: text.replace("dream_format: 1", "dream_format: 2"), "newer senses"),
        (lambda text: text.replace("open: 1", "open: [1"), "not valid YAML"),
        (lambda text: text + "<<<<<<< ours\na\n=======\nb\n>>>>>>> theirs\n", "markers"),
        (lambda text: text + "- [-] x\n" * 1000, "1001 boxes"),
    ],
)
def test_a_damaged_dream_is_reported_and_spares_the_others(memory, root, propose, damage, cause):
    damaged, whole = propose(archive("c")), propose(archive("請求書"))
    damaged.tick(1)
    whole.tick(1)
    damaged.save(damage(damaged.text))
    assert cause in dreams.apply(memory).notices[0]
    assert list(contents(root / "archive")) == ["wiki/請求書.md"]


def test_a_tick_in_a_conflict_copy_is_not_consent(memory, root, propose):
    dream = propose(archive("c"))
    write(root, "dreams/Dream.sync-conflict-20261225-1.md", dream.text.replace("- [ ]", "- [x]"))
    assert not dreams.apply(memory).applied


def test_a_note_excluded_since_is_neither_changed_nor_named(root, propose):
    propose(archive("請求書")).tick(1)
    configure(exclude=["wiki/請求書.md"])
    with open_memory() as memory:
        said = repr(dreams.listing(memory)) + repr(dreams.briefing(memory)) + repr(dreams.apply(memory))
    assert "請求書" not in said
    assert (root / "wiki/請求書.md").exists()


def test_two_applies_at_once_apply_each_proposal_once(memory, root, propose):
    propose({"op": "merge", "note": "b", "into": "c"}, archive("請求書")).tick(1, 2)
    both = [subprocess.Popen([sys.executable, "-m", "senses", "dream", "apply"]) for _ in range(2)]
    assert [each.wait(60) for each in both] == [0, 0]
    assert states(memory) == ["applied", "applied"]
    assert (root / "wiki/c.md").read_text().count("Beta.") == 1
