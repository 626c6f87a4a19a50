import random

import pytest

from senses.recall import prompt_gate
from senses.vault.projects import Project
from support import configure, note

DRIP, ROUNDING, STORE, FREEZE = "wiki/drip.md", "wiki/rounding.md", "wiki/store.md", "wiki/freeze.md"
SEIKYU, KAGI = "wiki/請求.md", "wiki/鍵.md"
API = Project("example.com/team/api", "api", "/nowhere", ("example.com/team/api", "api"))
TRACE = "Traceback (most recent call last):\n" + "".join(
    f'  File "/srv/app/worker_{n}.py", line {n * 7}, in handle_{n}\n    return self.dispatch(request, retries={n})\n'
    for n in range(150)
)
CALLS = [
    ("check on drip", DRIP),
    ("hey, can you see whether the drip job is still running in production?", DRIP),
    ("what is the state of Nightowl", DRIP),
    ("why did we stop posting overnight?", DRIP),
    ("ドリップの件どうなった？", DRIP),
    ("which rounding does the invoice exporter use", ROUNDING),
    ("I'm adding CSV support to the invoice exporter, where should I start?", ROUNDING),
    ("let's update how billing retries work", ROUNDING),
    ("which database did we choose for orders?", STORE),
    ("why not MongoDB?", STORE),
    ("deploy this to production", FREEZE),
    ("本番にデプロイして", FREEZE),
    ("請求書の端数はどう丸めることにした？", SEIKYU),
    ("端数処理ってどうしてたっけ", SEIKYU),
    ("鍵はどこ？", KAGI),
]
CHAT = [
    *(
        "yes go on",
        "run the test",
        "fix the failing test",
        "take notes as you go",
        "Test it",
        "thanks, that looks right",
    ),
    *("add a note about this to the readme", "what should we do next?", "Please update the config and run it again."),
    *(
        "テストを直して",
        "メモしておいて",
        "ありがとう、続けて",
        "まとめて説明して",
        "パスタの茹で時間は？",
        "the build failed at 2026-01-05 10:00, run it again",
        "",
        "👍",
    ),
]


@pytest.fixture
def small(root):
    body = "We stopped the overnight posting because followers complained."
    note(root, DRIP, body, title="Drip posting", aliases=["Nightowl", "ドリップ"])
    body = "The invoice exporter uses banker's rounding since the March audit."
    note(root, ROUNDING, body, title="Money arithmetic", read_if="changing the retry logic of billing")
    note(root, STORE, "We chose Postgres over MongoDB as the database for orders.", title="Where data lives")
    note(
        root,
        FREEZE,
        "Never on Fridays.",
        title="Freeze",
        read_if=["before deploying to production", "本番へデプロイする前"],
    )
    note(root, SEIKYU, "請求書の端数は監査の指摘により偶数丸めにする。", title="金額の扱い", aliases=["端数"])
    note(root, KAGI, "金庫の二段目にある。")


@pytest.fixture
def plain_titles(root):
    for title in ("Test", "Notes", "README", "Config", "Next", "テスト", "メモ", "まとめ", "パス", "2026-01-05"):
        note(
            root,
            f"wiki/{title}.md",
            "Yes, thanks: go on, run the test and fix what looks wrong. テストを直して続けて。",
        )


@pytest.mark.parametrize(("prompt", "path"), CALLS)
def test_a_small_vault_is_pointed_to_by_name_alias_cue_and_content(small, plain_titles, index, prompt, path):
    assert index.pointed(prompt) == [path]


@pytest.mark.parametrize("prompt", CHAT)
def test_chat_gets_silence_even_when_notes_have_everyday_titles(small, plain_titles, index, prompt):
    assert index.pointed(prompt) == []


def test_the_same_notes_are_pointed_to_among_many(small, root, index):
    chance = random.Random(1)
    words = "deploy production database check job state update work support start choose stop use order".split()  # noqa: SIM905
    for number in range(2000):
        note(root, f"wiki/filler/{number}.md", " ".join([*chance.sample(words, 2), f"filler{number}"]))
    for prompt, path in (CALLS[n] for n in (0, 2, 3, 4, 5, 7, 10, 11, 12, 14)):
        assert path in index.pointed(prompt), prompt


@pytest.mark.parametrize("template", ["{trace}\n{question}", "{question}\n{trace}", "{trace}{question}\n{trace}"])
def test_a_question_is_heard_beside_a_pasted_stack_trace(small, index, template):
    question = "does the invoice exporter use banker's rounding?"
    assert index.pointed(template.format(trace=TRACE[:7000], question=question)) == [ROUNDING]
    assert index.pointed(TRACE) == []


def test_a_question_after_megabytes_is_heard(small, index):
    assert index.pointed(TRACE * 350 + "check on drip") == [DRIP]


def test_a_common_word_is_a_name_when_it_is_written_as_one(root, index):
    note(root, "wiki/Summer.md", "The new onboarding flow.")
    assert index.pointed("draft a short announcement about Summer for the sales team") == ["wiki/Summer.md"]
    assert index.pointed("draft a short announcement about the summer party") == []


def test_a_name_that_many_notes_bear_names_none(root, index):
    for folder in "abcde":
        note(root, f"{folder}/CONTRIBUTING.md", f"Rules of {folder}.")
    assert index.pointed("tidy the wording of the contributing guide and its table of contents") == []


def test_at_most_three_notes_are_named(root, index):
    names = ["Aldebaran", "Betelgeuse", "Canopus", "Deneb", "Electra"]
    for name in names:
        note(root, f"wiki/{name}.md", "A host.")
    assert len(index.pointed("restart " + ", ".join(names))) == 3


def test_a_note_that_only_mentions_the_named_one_is_left_out(small, root, index):
    note(root, "wiki/diary.md", "Lunch, then a word about drip posting.")
    assert index.pointed("drip posting") == [DRIP]


def test_only_this_project_and_no_project_are_pointed_to(root, index):
    note(root, "projects/api/Zeppelin.md", "Ours.")
    note(root, "projects/rival/Zeppelin.md", "Theirs.")
    note(root, "wiki/Zeppelin.md", "Theirs too.", project="example.com/rival/app")
    assert index.pointed("how is zeppelin doing", API) == ["projects/api/Zeppelin.md"]
    assert index.pointed("how is zeppelin doing") == []


def test_what_is_not_current_knowledge_is_never_pointed_to(root, index):
    for path in ("questions/a.md", "dreams/a.md", "reviews/a.md", "archive/wiki/a.md", "instructions.md"):
        note(root, path, "Zeppelin", title="Zeppelin")
    note(root, "wiki/old.md", "Zeppelin", title="Zeppelin", status="deprecated")
    note(root, "wiki/Zeppelin (Conflicted copy laptop 202601020304).md", "Zeppelin")
    note(root, "wiki/torn.md", "<<<<<<< HEAD\nZeppelin\n=======\nBlimp\n>>>>>>> theirs\n")
    assert index.pointed("zeppelin") == []


def test_a_note_deleted_or_excluded_since_the_last_refresh_is_not_named(small, root, index):
    index.refresh()
    (root / DRIP).unlink()
    configure(exclude=["store.md"])
    for prompt in ("check on drip", "why not MongoDB?"):
        verdict = prompt_gate.judge(index.vault, index.db, prompt, None)
        assert verdict.pointers == []
        assert "wiki/" not in " ".join(verdict.reasons)


def test_the_verdict_says_why(small, index):
    index.refresh()
    spoken, silent = (prompt_gate.judge(index.vault, index.db, p, None).reasons[0] for p in ("Nightowl?", "database"))
    assert spoken.startswith(f"Points to {DRIP}") and "Nightowl" in spoken
    assert silent.startswith(f"Silent on {STORE}") and "needed" in silent


def test_a_rare_word_of_a_description_is_enough(root, index):
    note(root, "wiki/Cache in process.md", "One server is enough.", description="Redis was dropped.")
    assert index.pointed("let's add Redis for the sessions") == ["wiki/Cache in process.md"]
