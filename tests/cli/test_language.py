"""A vault in Japanese, and one that changes its language."""

import re
import shutil

import pytest

from senses import job_run
from senses.jobs import dreams
from senses.language import retold, speaking
from senses.notes import question_note, references
from senses.ops import creating, editing, linking, questions, restructuring
from senses.ops.memory import open_memory
from senses.sync import copies
from senses.upkeep import kpi, pages
from senses.vault import quoting
from support import configure, contents, git, note, repository, senses, senses_json, write
from support.devices import Device
from support.jobs import FakeClaude, age
from support.mcp import server

JAPANESE = {"LANG": "ja_JP.UTF-8"}
# Code, comments, link addresses, keys and the tables of log/ are not prose.
NOT_PROSE = r"(?sm)```.*?```|`[^`]*`|<!--.*?-->|\]\([^)]*\)|^ *[a-z_]+:(?: [\w./:-]+$)?|Claude Code|senses \w+"


def english_in(text):
    return re.findall(
        r"[A-Za-z]{2,} [a-z]{2,}[a-z ]*|(?m:^#+ (?!Wiki|wiki|raw|Claude)[A-Za-z]+)", re.sub(NOT_PROSE, "。", text)
    )


def headings(file):
    return re.findall(r"(?m)^## (.*)", file.read_text())


def test_the_locale_decides_for_a_new_vault_only(root, tmp_path):
    assert "保管庫を作りました" in senses("init", tmp_path / "new", env=JAPANESE).stdout
    assert "の保管庫（ノート 3 件）" in senses("init", tmp_path / "new").stdout
    senses("init", tmp_path / "english")
    assert "`senses init --language ja`" in senses("init", env=JAPANESE).stdout
    assert "## Needs you" in (tmp_path / "english/Home.md").read_text()
    assert "not one of" in senses("init", "--language", "fr", status=2).stderr


def test_another_device_follows_the_vault(root, tmp_path):
    senses("init", "--language", "ja")
    elsewhere = shutil.copytree(root, tmp_path / "elsewhere/notes")
    senses("init", elsewhere, env={"HOME": str(elsewhere.parent)})
    assert (elsewhere / "Home.md").read_text() == (root / "Home.md").read_text()


def test_untouched_starter_notes_follow_the_language_and_the_rest_stay(root):
    senses("init")
    mine = root / "questions/What do you work on.md"
    mine.write_text(mine.read_text() + "Pottery.\n")
    senses("init", "--language", "JA")
    assert {file.stem for file in (root / "questions").iterdir()} == {mine.stem, "Claude に何度も伝えていることは"}
    assert "常設の指示" in (root / "instructions.md").read_text()
    senses("init", "--language", "en")
    assert {file.stem for file in (root / "questions").iterdir()} == {mine.stem, "What do you keep having to repeat"}
    assert mine.read_text().endswith("Pottery.\n") and not list(root.glob("Typed in*"))


def test_the_commands_speak_japanese_and_their_json_does_not(root):
    said = senses("init", "--language", "ja").stdout
    for number in range(7):
        write(root, f"raw/{number}.md", f"資料 {number}\n")
    said += senses().stdout + senses("doctor", status=1).stdout
    assert "未取り込みの資料 7 件" in said and "問題 1 件" in said
    assert english_in(said) == []
    assert senses_json()["waiting"][0] == "open questions: 2"
    assert senses_json("doctor", status=1)["checks"][0]["name"] == "vault"


def test_nothing_that_is_written_into_the_vault_is_english(root, home):
    configure(exclude=["日記/"])
    senses("init", "--language", "ja")
    write(root, "raw/資料.md", "釉薬は二日乾かす。\n")
    write(root, "raw/破損.pdf", "%PDF-1.4 junk")
    write(root, "raw/未読.md", "窯は千二百度。\n")
    with open_memory() as memory:
        creating.create(memory, "釉薬", "concept", "乾かし方。", "二日。\n\n## 色\n\n青。", sources=["raw/資料.md"])
        for title in ("窯", "旧窯", "土", "古い土"):
            creating.create(memory, title, "concept", f"{title}の話。", f"{title}を使う。")
        creating.record(memory, "焼成", "焼いた。", "注文。", "工房。", "割れ。", "梱包。")
        linking.link(memory, "窯", "釉薬")
        restructuring.supersede(memory, "旧窯", "窯")
        restructuring.split(memory, "釉薬", ["色"], "釉薬の色")
        questions.answer(memory, questions.add(memory, "何度で焼く？").path, "千二百度。")
        steps = [{"op": "merge", "note": "古い土", "into": "土"}]
        dream = root / dreams.propose(memory, [{"reason": "同じ話。", "steps": steps}]).path
        dream.write_text(dream.read_text().replace("- [ ]", "- [x]"))
        assert len(dreams.apply(memory).applied) == 1
        assert [each.state for each in dreams.listing(memory).proposals] == ["applied"]
        kpi.write_review(memory)
        age(note(root, "wiki/窯 (Conflicted copy 1).md", "別の窯。\n"), 60)
        memory.refresh()
        copies.settle(memory, patient=False)
        pages.regenerate(memory)
    write(root, "Home.md", (root / "Home.md").read_text() + "牛乳を買う\n")
    job_run("lint")
    FakeClaude(home).reports(terminal_reason="budget_exhausted")
    job_run("maintain")

    assert headings(root / "wiki/窯.md") == ["関連"] and "出典: [^" in (root / "wiki/釉薬.md").read_text()
    assert "壊れているか" in (root / "Home.md").read_text()
    assert "予算の" in (root / "Home.md").read_text() and "牛乳" in (root / "書き込み Home.md").read_text()
    asked = next((root / "questions").glob("同期の競合*")).relative_to(root).as_posix()
    assert "wiki/窯.md" in quoting.subjects(str(root), asked)
    texts = {path: data.decode() for path, data in contents(root).items() if not re.match("log/(?!runs)", path)}
    assert {
        path: found for path, text in texts.items() if (found := english_in(text.replace("Conflicted copy", "")))
    } == {}


@pytest.mark.parametrize(("first", "second"), [("en", "ja"), ("ja", "en")])
def test_notes_go_on_working_when_the_language_changes(root, first, second):
    senses("init", "--language", first)
    write(root, "raw/a.md", "One.\n")
    write(root, "raw/b.md", "Two.\n")
    with open_memory() as memory:
        page = root / creating.create(memory, "Kiln", "concept", "Hot.", "It is hot.", sources=["raw/a.md"]).path
        asked = root / questions.add(memory, "How hot?").path
        review = root / kpi.write_review(memory).path
        dream = root / dreams.propose(memory, [{"reason": "Old.", "steps": [{"op": "archive", "note": "Kiln"}]}]).path
        dream.write_text(dream.read_text().replace("- [ ]", "- [-]"))
        dreams.apply(memory)
    before = headings(asked), headings(review)
    senses("init", "--language", second)
    asked.write_text(asked.read_text() + "\n1,200 degrees.\n")
    with open_memory() as memory:
        questions.answer(memory, "How hot", "")
        kpi.write_review(memory)
        editing.append(memory, "Kiln", "More.", sources=["raw/b.md"])
        assert dreams.apply(memory).declined == []
    assert (headings(asked), headings(review)) == before
    assert (
        question_note.typed_answer(asked.read_text()).startswith("1,200 degrees.") and "<!--" not in asked.read_text()
    )
    assert [line[0].count("[^") for line in references.sources_lines(page.read_text())] == [2]


def test_what_another_device_wrote_on_home_in_either_language_is_not_taken_for_typing(root):
    senses("init", "--language", "ja")
    write(root, "raw/a.md", "One.\n")
    senses("create", "Tax", "--type", "decision", "--description", "Round once.", stdin="Once.")
    senses("kpi", "--save")
    theirs = (root / "Home.md").read_text()
    senses("init", "--language", "en")
    write(root, "Home.md", theirs + "\nBuy milk\n")
    senses("lint", "--fix")
    assert (root / "Typed in Home.md").read_text().split("---\n")[-1].strip() == "Buy milk"


def test_a_stored_message_is_retold_and_what_is_not_ours_is_left():
    stored = "Claude Code reported success, but no page was mended. Disk {full}. Still pending: 1,200."
    with speaking("ja"):
        assert retold(stored) == (
            "Claude Code は成功を報告しましたが、直されたページがありません。Disk {full}. 残り: 1,200 件。"
        )
    assert retold(stored) == stored


def test_tables_labels_and_the_code_map_are_in_japanese_too(root, home):
    senses("init", "--language", "ja")
    shop = repository(home / "shop", "git@example.com:acme/shop.git", {"a.py": "", "b.py": ""})
    note(root, "wiki/窯.md", "熱い。\n", status="deprecated")
    with server(env={"CLAUDE_PROJECT_DIR": str(shop)}) as vault:
        asked = vault.call("question", action="add", text="何度？", note="窯")["path"]
        vault.call("sources", action="map", words={"a.py": "入口。"})
        (shop / "a.py").unlink()
        for _ in range(2):
            (page,) = vault.call("sources", action="map")["pages"]
    senses("lint", "--fix")
    assert (page["new"], page["gone"]) == (1, 1)
    assert (root / page["path"]).read_text().endswith("- `a.py`: (削除済み) 入口。\n- `b.py`: (未記入)\n")
    assert (
        "[窯](../wiki/窯.md) について。" in (root / asked).read_text()
        and "(廃止) 熱い。" in (root / "index.md").read_text()
    )
    assert "| 日時 | 変更 |" in next(root.glob("log/changes-*")).read_text() and senses_json("log")["changes"]


@pytest.mark.parametrize(("theirs", "ours"), [("en", "ja"), ("ja", "en")])
def test_a_new_vault_takes_the_language_of_the_one_that_it_is_synced_into(home, monkeypatch, theirs, ours):
    git(home, "init", "-q", "--bare", "-b", "main", "remote.git")
    monkeypatch.setenv("LANG", theirs)
    old = Device(home / "old").join(home / "remote.git")
    old.sync()
    before = {path: data for path, data in old.files().items() if not path.startswith("log/")}
    monkeypatch.setenv("LANG", ours)
    new = Device(home / "new").join(home / "remote.git")
    assert "`senses init --language`" in new.sync().notices[0]
    old.sync()
    for device in (old, new):
        assert {path: data for path, data in device.files().items() if not path.startswith("log/")} == before
