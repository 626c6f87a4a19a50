import pytest

from senses.hooks.prompt import _route_of
from senses.vault import events
from senses.vault.settings import Settings
from support import configure, contents, note
from support.hooks import Chat, skill_folder

ASKED = "Can you check on the Zephyrine importer?"


@pytest.fixture
def notes(chat, root):
    note(root, "wiki/Zephyrine importer.md", "It batches rows by tenant.\n", description="Why rows are batched")
    note(root, "wiki/請求書の端数.md", "請求書の端数は切り捨てる。\n", description="端数の丸め方")
    note(root, "wiki/Quillfeather gateway.md", "Retries twice.\n", project="example.com/other/shop")
    chat.start()


@pytest.mark.parametrize(
    ("prompt", "expected"),
    [
        ("recall: the Cache", ("query", "the Cache")),
        ("  \n RECALL:x", ("query", "x")),
        ("\ufeff　ｖａｕｌｔ：ＡＰＩ", ("query", "API")),
        ("参照：端数", ("query", "端数")),
        ("思い出して、端数の話", ("query", "端数の話")),
        ("思い出して", ("query", "")),
        ("端数の話を思い出して？", ("query", "端数の話を")),
        ("Remember: tabs\nand more", ("record", "tabs\nand more")),
        ("記録して　端数", ("record", "端数")),
        ("これ覚えておいて", ("record", "これ")),
        ("これ、覚えておいて。\n", ("record", "これ")),
        ("memory leak in the parser", None),
        ("記録してある値は", None),
        ("vault://secret/x fails", None),
        ("recall the cache", None),
        ("please recall: x", None),
        ("the yaml has a key vault:", None),
        ("下記を参照:", None),
        ("一行目\nこれ覚えておいて", None),
        ("", None),
    ],
)
def test_routing(prompt, expected):
    assert _route_of(prompt, Settings()) == expected


def test_the_words_are_settings():
    settings = Settings(recall_prefixes=["Wiki", "", "??"], record_prefixes=[])
    assert _route_of("wiki cache", settings) == _route_of("??cache", settings) == ("query", "cache")
    assert not any(_route_of(prompt, settings) for prompt in ("wikipedia", "see the wiki", "recall: x", "remember: x"))


def test_a_recall_names_the_mode_and_attaches_hits(chat, notes):
    text = chat.prompt("recall: how are rows batched?")
    assert f"{skill_folder()}/references/query.md" in text and "reference material" in text
    assert "- wiki/Zephyrine importer.md: It batches rows by tenant." in text
    assert "Quillfeather gateway" not in chat.prompt("recall: quillfeather")
    configure(all_projects=True)
    assert "wiki/Quillfeather gateway.md [project " in chat.prompt("recall: quillfeather")


def test_remember_names_the_record_mode(chat, notes):
    assert f"{skill_folder()}/references/record.md" in chat.prompt("これ覚えておいて")


def test_a_miss_is_logged_without_its_secret(chat, notes, vault, home):
    key = "AKIA" + "Q7ZP3XK9" * 2
    assert "found nothing" in chat.prompt(f"recall: xylophone {'y' * 180} {key}")
    [miss] = events.since(vault, 0, "miss")
    assert (miss["session"], miss["project"], miss["query"][:9]) == ("first", "example.com/acme/api", "xylophone")
    assert not any(b"AKIA" in data for data in contents(home / ".local/state").values())


def test_weak_hits_are_called_so_and_logged_as_a_miss(chat, notes, vault):
    assert "Only weak matches" not in chat.prompt("recall: zephyrine importer")
    assert events.since(vault, 0, "miss") == []
    assert "Only weak matches" in chat.prompt("recall: which kubernetes ingress serves thumbnails to a tenant")
    assert len(events.since(vault, 0, "miss")) == 1


def test_a_pointer_is_given_once_a_conversation_until_the_history_is_lost(chat, notes, vault):
    text = chat.prompt(ASKED)
    assert "- wiki/Zephyrine importer.md: Why rows are batched" in text and "by tenant" not in text
    assert chat.last["systemMessage"] == "Related in the senses vault: wiki/Zephyrine importer.md"
    assert [event["paths"] for event in events.since(vault, 0, "pointer")] == [["wiki/Zephyrine importer.md"]]
    chat.start("resume")
    assert chat.prompt(ASKED) == ""
    assert Chat(chat.folder, "second").prompt(ASKED) == text
    chat.start("compact")
    assert chat.prompt(ASKED) == text


def test_pointers_keep_under_a_thousand_characters(chat, root):
    names = ["Zephyrine importer", "Quillfeather gateway", "Marrowgate scheduler"]
    for name in names:
        note(root, f"wiki/{'deep/' * 40}{name}.md", description="long " * 500, contested=True)
    chat.start()
    text = chat.prompt("Compare the " + ", the ".join(names))
    assert len(text) < 1000 and ".md [contested]: long" in text


@pytest.mark.parametrize(
    "prompt",
    [
        "yes go on",
        "Can you check on the Quillfeather gateway?",
        "/memory query Zephyrine importer",
        "<task-notification>\nZephyrine importer",
        '"NEAR( * AND ^ 😀',
        "lorem ipsum dolor " * 300_000,
        " ",
    ],
    ids=lambda prompt: prompt[:20],
)
def test_silence(chat, notes, prompt):
    assert chat.prompt(prompt) == "" and chat.last == {}


def test_pointers_can_be_switched_off_alone(chat, notes):
    configure(pointers=False)
    assert chat.prompt(ASKED) == ""
    assert "Zephyrine" in chat.prompt("recall: zephyrine")


def test_japanese_is_read_as_utf8_in_any_locale(chat, notes):
    other = Chat(chat.folder, LANG="C", LC_ALL="C", PYTHONIOENCODING="cp932")
    assert "- wiki/請求書の端数.md: 請求書の端数は切り捨てる。" in other.prompt("思い出して 端数はどう丸める？")
