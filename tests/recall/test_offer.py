import pytest

from support import configure, note, repository, senses, senses_json
from support.hooks import Chat

ASKED = "What is the zeppelin hangar code?"


@pytest.fixture
def project(home):
    return repository(home / "shop", "https://example.com/team/shop.git", {"src/app.py": "x\n"})


@pytest.fixture
def personal(root):
    note(root, "wiki/Deploys.md", "We deploy on Tuesdays.")
    note(root, "Passwords.md", "The zeppelin hangar code is on the fridge.", title="Zeppelin hangar code", pinned=True)
    note(root, "Diary/Monday.md", "Cried over `src/app.py`. See [[Passwords]].", next="Ring Mother", next_open=True)
    note(root, "Ｗｏｒｋ 帳/Kilns.md", "Kilns fire hot. See [[Monday]].")
    note(root, "Workshop/Lathe.md", "It turns. See [[Kilns]].")
    senses("index")


def volunteered(chat):
    return "\n".join([chat.prompt(ASKED), chat.read("src/app.py"), chat.start(), chat.hook("SubagentStart")])


@pytest.mark.parametrize("settings", [{}, {"all_projects": True}])
def test_a_project_is_told_only_how_many_personal_notes_there_are(personal, chat, settings):
    configure(**settings)
    said = volunteered(chat)
    assert "Deploys" in said and "Not offered in a project: 4 notes" in said
    assert not [word for word in ("Passwords", "Zeppelin", "Diary", "Monday", "Mother", "Kilns") if word in said]
    assert "Not offered in a project: 4 notes" in senses("doctor", cwd=chat.folder).stdout


def test_asking_finds_them(personal, chat):
    assert "Passwords.md" in chat.prompt("recall: zeppelin hangar")
    assert senses_json("search", "zeppelin", cwd=chat.folder)["results"][0]["path"] == "Passwords.md"


def test_in_the_vault_all_are_volunteered(personal, chat, root):
    chat.start()
    inside = Chat(root, "second")
    assert "Passwords.md" in inside.prompt(ASKED)
    said = inside.start()
    assert "Diary/Monday.md" in said and "Not offered" not in said


@pytest.mark.parametrize(
    ("settings", "shown", "left"),
    [
        ({"offer": ["work 帳/"]}, "Kilns", 3),
        ({"offer": "passwords"}, "Passwords.md", 3),
        ({"offer": ["Work"]}, "Deploys", 4),
        ({"writable": ["Workshop"]}, "Lathe", 3),
        ({"offer": ["."]}, "Monday", 0),
    ],
)
def test_the_settings_offer_a_folder_or_a_note(personal, chat, settings, shown, left):
    chat.start()
    configure(**settings)
    said = chat.start()
    assert shown in said and (f"project: {left} notes" in said if left else "Not offered" not in said)


def test_a_note_with_a_route_or_of_this_project_is_offered(personal, chat, root):
    note(root, "Mine/Covers.md", "Keep it short.", covers=["src/app.py"])
    note(root, "Mine/Command.md", "Never on Friday.", commands=["make deploy"])
    note(root, "Mine/Cue.md", "Use the blue one.", read_if=["choosing a pen"])
    note(root, "Mine/Ours.md", "The shop sells hats.", project="example.com/team/shop")
    said = chat.start()
    assert all(name in said for name in ("Covers", "Command", "Cue", "Ours")) and "project: 4 notes" in said
    assert "Mine/Covers.md" in Chat(chat.folder, "second").read("src/app.py")


def test_init_suggests_a_line_that_works(personal, root, home):
    (line,) = [line for line in senses("init").stdout.splitlines() if line.startswith("offer:")]
    with (home / ".config/senses/config.yaml").open("a") as settings:
        settings.write(f"{line}\n")
    assert senses_json("init")["not_offered"] == 2  # The diary, and the note at the top of the vault.
