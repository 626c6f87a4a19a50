import json
from pathlib import Path

import pytest

from senses.errors import SensesError
from senses.jobs import dream_steps, dreams
from senses.notes import frontmatter
from senses.ops import editing
from senses.ops.memory import open_memory
from senses.server import toolset
from support import contents, note, senses, senses_json, write

ARCHIVE = {"op": "archive", "note": "wiki/c.md"}


def test_proposing_writes_one_note_and_changes_no_other(root, notes, propose):
    before = contents(root / "wiki")
    dream = propose(ARCHIVE, {"op": "merge", "note": "b", "into": "a"}, reason="They overlap.")
    assert contents(root / "wiki") == before
    assert not (root / "archive").exists()
    assert dream.text.count("- [ ]") == dream.text.count("They overlap.") == 2
    assert "> +Beta." in dream.text
    assert frontmatter.parse(dream.text).meta["open"] == 2


@pytest.mark.parametrize(
    ("step", "words"),
    [
        ({"op": "move", "note": "c", "path": "wiki/x/d.md"}, "Move wiki/c.md to wiki/x/d.md"),
        ({"op": "move", "from": "c", "to": "d"}, "Move wiki/c.md to wiki/d.md"),
        ({"op": "link", "a": "b", "b": "c"}, "Link wiki/b.md and wiki/c.md"),
        ({"op": "link", "note": "b", "to": "c", "parent": True}, "Link wiki/b.md and wiki/c.md; parent: yes"),
        ({"op": "unlink", "note": "a", "other": "b"}, "Unlink wiki/a.md and wiki/b.md"),
        ({"op": "split", "note": "a", "section": "Refunds", "title": "R"}, 'Split "Refunds" out of wiki/a.md, as "R"'),
        ({"op": "supersede", "old": "b", "new": "c"}, "Mark wiki/b.md as replaced by wiki/c.md"),
        ({"Op": "Archive", "Path": "請求書", "summary": None}, "Archive wiki/請求書.md"),
        ({"op": "archive", "note": "c", "summary": "In  short [x]."}, "Archive wiki/c.md; summary: In short [x]."),
    ],
)
def test_each_operation_takes_its_natural_spellings_and_applies(memory, propose, step, words):
    propose(step).tick(1)
    assert [each.steps for each in dreams.apply(memory).applied] == [[words]]


def test_one_entry_makes_a_new_step(memory, root, propose, monkeypatch):
    required = [dream_steps.Argument("note", "note"), dream_steps.Argument("text", aliases=["line"])]
    monkeypatch.setitem(dream_steps.OPERATIONS, "add", dream_steps.Operation(editing.append, "Add {text}", required))
    assert "add(note, text)" in dream_steps.usage()
    propose({"op": "add", "note": "c", "line": "More."}).tick(1)
    assert [each.steps for each in dreams.apply(memory).applied] == [["Add More."]]
    assert "More." in (root / "wiki/c.md").read_text()


def test_the_manual_lists_every_step():
    manual = (Path(__file__).parents[2] / "docs/dreams.md").read_text()
    for name, operation in dream_steps.OPERATIONS.items():
        required = ", ".join(f"`{each.name}`" for each in operation.required)
        assert f"| `{name}` | {required} |" in manual


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ({"op": "purge", "note": "a"}, "merge(note, into)"),
        ({"op": "verify", "note": "a"}, "cannot do"),
        ({"op": "set", "note": "a", "pinned": True}, "cannot do"),
        ({"op": "merge", "note": "a"}, "needs `into`"),
        ({"op": "archive", "note": "a", "force": True}, "too many"),
        ({"op": "move", "note": "a", "to": "x", "path": "y"}, "too many"),
        ({"op": "archive", "note": 7}, "must be text"),
        ({"op": "archive", "note": "\ud800"}, "must be text"),
        ({"op": "archive", "note": "missing"}, "No note is called"),
        ({"op": "archive", "note": "../outside.md"}, "No note is called"),
        ({"op": "archive", "note": "raw/clip.md"}, "read-only"),
        ({"op": "move", "note": "a", "to": "dreams/a.md"}, "read-only"),
        ({"op": "link", "note": "a", "other": "instructions.md"}, "cannot change instructions"),
        ({"op": "move", "note": "請求書", "to": "Invoices"}, "cannot change instructions"),
        ({"op": "unlink", "note": "b", "other": "c"}, "change nothing"),
        ({"op": "archive", "note": "a", "summary": "ghp_" + "aB3dE6gH9" * 4}, "secret"),
        ("archive a", "list of 1 to"),
        ([], "`reason` and `steps`"),
    ],
)
def test_one_bad_proposal_refuses_them_all(root, propose, bad, cause):
    write(root, "instructions.md", "Follow [[請求書]].\n")
    write(root, "raw/clip.md", "Clipped.\n")
    before = contents(root)
    with pytest.raises(SensesError, match="Proposal 2") as refusal:
        propose(ARCHIVE, bad)
    assert cause in str(refusal.value)
    assert contents(root) == before


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "not valid JSON"),
        ("[" * 100_000, "not valid JSON"),
        ('[{"reason": "a", "reason": "b"}]', "same key twice"),
        ("[]", "no proposals"),
        ("[3]", "where an object should"),
        (json.dumps([{"reason": "r", "steps": [ARCHIVE]}] * 11), "limit is 10"),
    ],
    ids=range(6),
)
def test_malformed_json_is_refused_with_its_cause(notes, text, cause):
    assert cause in senses("dream", "propose", stdin=text, status=1).stderr


def test_proposals_come_from_a_file_fenced_or_in_another_encoding(home, notes):
    given = [{"reason": "もう使わない", "steps": [{"op": "archive", "note": "請求書"}]}]
    file = write(home, "p.json", f"```json\n{json.dumps(given, ensure_ascii=False)}\n```\n".encode("utf-16"))
    path = senses_json("dream", "propose", file)["path"]
    (listed,) = senses_json("dream", "list")["proposals"]
    assert (listed["path"], listed["state"], listed["reason"]) == (path, "open", "もう使わない")


def test_a_declined_proposal_is_not_proposed_again_however_it_is_put(memory, propose):
    propose({"op": "merge", "note": "b", "into": "c"}).tick(1, mark="-")
    again = {"reason": "Other words.", "steps": [{"op": "merge", "note": "wiki/c.md", "to": "b"}]}
    with pytest.raises(SensesError, match="is declined"):
        dreams.propose(memory, [again])
    written = dreams.propose(memory, [again, {"reason": "New.", "steps": [{"op": "archive", "note": "a"}]}])
    assert "Proposal 1 was left out" in written.notices[0]
    assert [each.state for each in dreams.listing(memory, everything=True).proposals] == ["declined", "open"]


def test_a_job_can_propose_about_fresh_notes_and_cannot_apply(notes):
    (tool,) = toolset.chosen("dream:propose")
    with open_memory(actor="claude-code/dream", run="r1") as job:
        written = tool.bind({"action": "propose", "proposals": [{"reason": "Old.", "steps": [ARCHIVE]}]})(job)
        assert written.path.startswith("dreams/")
        with pytest.raises(SensesError, match="propose"):
            tool.bind({"action": "apply"})
        with pytest.raises(SensesError, match="cannot apply"):
            dreams.apply(job)


def test_a_conversation_can_only_list_and_apply():
    definition = next(tool for tool in toolset.chosen() if tool.name == "dream").definition()
    assert definition.input_schema["properties"]["action"]["enum"] == ["list", "apply"]
    assert len(definition.model_dump_json(exclude_none=True)) < 450


def test_no_other_command_writes_in_a_dream(propose):
    dream = propose(ARCHIVE)
    before = dream.text
    senses("append", dream.file, stdin="- [x] yes", status=1)
    senses("edit", dream.file, "--old", "- [ ]", stdin="- [x]", status=1)
    senses("move", "c", "d")
    assert dream.text == before


def test_a_diary_of_dreams_is_left_alone(memory, root):
    file = note(root, "dreams/Flying.md", "- [x] write it down\n", type="dream")
    before = file.read_bytes()
    assert dreams.apply(memory) == dreams.Applied([], [], [], 0, [])
    assert file.read_bytes() == before


def test_many_link_repairs_do_not_crowd_the_change_out_of_the_preview(root, propose):
    for number in range(30):
        note(root, f"wiki/{number}.md", "See [[b]].\n")
    text = propose({"op": "merge", "note": "b", "into": "c"}).text
    assert "> +Beta." in text
    assert "more lines)" in text
