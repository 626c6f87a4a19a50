import itertools
import os
import random
import shutil
import sys

import pytest

from senses.errors import SensesError
from senses.ops import editing, moving, properties, reading
from senses.sync.repository import Repository
from support import configure, git, note, repository, senses, senses_json, write
from support.devices import Device

CACHE = "wiki/Cache.md"


def script(folder, name, text):
    write(folder, name, f"#!/bin/sh\n{text}\n").chmod(0o755)


@pytest.mark.slow
def test_three_devices_converge_after_200_random_writes_and_syncs(home, remote):
    chance = random.Random(7)
    devices = [Device(home / name).join(remote) for name in "abc"]
    acknowledged = []
    for step in range(200):
        device, text = chance.choice(devices), f"Fact number {step}."
        notes = sorted(str(file.relative_to(device.root)) for file in device.root.glob("wiki/*.md"))
        actions = ["sync", "create", "append", "insert", "set", "read", "move", "archive"]
        (action,) = chance.choices(actions, [25, 12, 32, 12, 8, 5, 4, 2]) if notes else ["create"]
        path = chance.choice(notes) if notes else ""
        if action == "sync":
            device.sync()
        elif action == "create":
            device.create(f"Topic {chance.randrange(12)}", text)
        elif action == "append":
            device.do(editing.append, path, text)
        elif action == "insert":
            read = device.do(reading.read, path)
            device.do(editing.edit, path, f"{text}\n\n{read.body}", expect=read.version)
        elif action == "set":
            device.do(properties.set_properties, path, {"tags": [f"t{step}"], "importance": step / 200})
        elif action == "read":
            device.do(reading.read, path)
        else:
            device.do(moving.move, path, f"Moved {step}") if action == "move" else device.do(moving.archive, path)
        acknowledged += [text] if action in ("create", "append", "insert") else []
    for device in devices * 3:
        device.sync()

    files = devices[0].files()
    assert devices[1].files() == devices[2].files() == files
    notes = b"".join(data for path, data in files.items() if path.startswith(("wiki/", "archive/"))).decode()
    assert [text for text in acknowledged if text not in notes] == []
    assert len(acknowledged) > 80 and devices[0].conflicts()
    assert "<<<<<<<" not in notes
    for device in devices:
        assert device.errors() == []
        assert git(device.root, "status", "--porcelain") == ""
        assert git(device.root, "rev-parse", "HEAD") == git(remote, "rev-parse", "main")


def test_a_sync_with_nothing_to_do_makes_no_commit(pair, remote):
    tip = git(remote, "rev-parse", "main")
    assert [device.sync().pushed for device in pair * 2] == [False] * 4
    assert git(remote, "rev-parse", "main") == tip


@pytest.mark.slow
def test_a_rerun_finishes_whichever_git_command_was_the_last_to_run(pair, home, monkeypatch):
    laptop, desktop = pair
    laptop.replace(CACHE, "Redis", "Valkey")
    laptop.sync()
    desktop.replace(CACHE, "Redis", "Memcached")
    folders = [desktop.home, home / "remote.git"]
    for folder in folders:
        shutil.copytree(folder, f"{folder}.saved")
    run = Repository.run
    reading_only = {"version", "var", "rev-parse", "config", "remote", "symbolic-ref", "cat-file", "merge-file", "diff"}
    for allowed in itertools.count(1):
        for folder in folders:
            shutil.rmtree(folder)
            shutil.copytree(f"{folder}.saved", folder)
        steps = itertools.count(1)

        def interrupted(self, *arguments, steps=steps, allowed=allowed, **options):
            done = run(self, *arguments, **options)
            if arguments[0] not in reading_only and next(steps) == allowed:
                raise KeyboardInterrupt
            return done

        with monkeypatch.context() as patch:
            patch.setattr(Repository, "run", interrupted)
            try:
                desktop.sync()
                break
            except KeyboardInterrupt:
                assert "<<<<<<<" not in desktop.text(CACHE)
        desktop.sync()
        assert (desktop.text(CACHE).count("Valkey"), desktop.text(CACHE).count("Memcached")) == (1, 1)
        assert len(desktop.conflicts()) == 1
        assert git(desktop.root, "rev-parse", "HEAD") == git(folders[1], "rev-parse", "main")
    assert allowed > 12


def test_a_rerun_finishes_after_git_was_killed_in_the_middle_of_its_checkout(pair):
    laptop, desktop = pair
    laptop.replace(CACHE, "Redis", "Valkey")
    laptop.create("Zebra", "Stripes.")
    laptop.sync()
    desktop.replace(CACHE, "Redis", "Memcached")
    desktop.enter()
    # git runs this filter as it writes the last note, when it has written the others and still holds its lock.
    write(desktop.root, ".git/info/attributes", "Zebra.md filter=kill\n")
    script(desktop.home, "kill", "kill -9 $(cat ~/senses.pid) $PPID")
    git(desktop.root, "config", "filter.kill.smudge", str(desktop.home / "kill"))
    script(desktop.home, "sync", f"echo $$ > ~/senses.pid; exec {sys.executable} -m senses sync </dev/null")
    assert os.spawnl(os.P_WAIT, desktop.home / "sync", "sync") == -9
    assert (desktop.root / ".git/index.lock").exists()
    git(desktop.root, "config", "--unset", "filter.kill.smudge")

    desktop.sync()
    laptop.sync()
    assert laptop.files() == desktop.files()
    assert (laptop.text(CACHE).count("Valkey"), laptop.text(CACHE).count("Memcached")) == (1, 1)
    assert "Stripes." in desktop.text("wiki/Zebra.md")
    assert len(desktop.conflicts()) == 1


def test_a_write_during_the_fetch_is_not_kept_waiting_or_lost(pair):
    laptop, desktop = pair
    laptop.replace(CACHE, "Redis", "Valkey")
    laptop.sync()
    desktop.enter()
    configure(vault=str(desktop.root), lock_seconds=1)
    append = f"echo Meanwhile. | {sys.executable} -m senses append Cache >&2"
    script(desktop.home, "serve", f'{append} && exec git upload-pack "$@"')
    git(desktop.root, "config", "remote.origin.uploadpack", str(desktop.home / "serve"))
    assert desktop.sync().pushed
    assert "Valkey" in desktop.text(CACHE) and "Meanwhile." in git(desktop.root, "show", f"origin/main:{CACHE}")


def test_a_device_that_pushes_just_before_us_is_merged_and_not_overwritten(pair, remote):
    laptop, desktop = pair
    note(laptop.root, "wiki/Early.md", "First.\n")
    git(laptop.root, "add", "-A")
    git(laptop.root, "commit", "-qm", "Early")
    script(desktop.home, "receive", f'git -C {laptop.root} push -q >&2; exec git receive-pack "$@"')
    git(desktop.root, "config", "remote.origin.receivepack", str(desktop.home / "receive"))
    desktop.create("Late", "Second.")
    assert desktop.sync().received == ["wiki/Early.md"]
    assert {"wiki/Early.md", "wiki/Late.md"} <= set(git(remote, "ls-tree", "-r", "--name-only", "main").split("\n"))


def test_a_refused_push_says_so_and_loses_nothing(pair, remote):
    laptop, _ = pair
    script(remote, "hooks/pre-receive", "echo over quota >&2; exit 1")
    laptop.replace(CACHE, "Redis", "Valkey")
    with pytest.raises(SensesError, match=r"origin refused the push; your changes are committed.*over quota"):
        laptop.sync()
    (remote / "hooks/pre-receive").unlink()
    assert laptop.sync().pushed
    assert "Valkey" in git(remote, "show", f"main:{CACHE}")


def test_each_missing_piece_is_named_with_the_next_step(home, remote):
    root = Device(home).root
    assert "git init" in senses("sync", status=1).stderr
    git(root, "init", "-q", "-b", "main")
    assert "git remote add origin" in senses("sync", status=1).stderr
    git(root, "remote", "add", "origin", str(home / "nowhere.git"))
    assert "could not be reached" in senses("sync", status=1).stderr
    git(root, "remote", "set-url", "origin", str(remote))
    assert senses_json("sync")["pushed"] is True
    write(root, ".git/MERGE_HEAD", git(root, "rev-parse", "HEAD"))
    assert "unfinished" in senses("sync", status=1).stderr
    (root / ".git/MERGE_HEAD").unlink()
    git(root, "checkout", "-q", "--detach")
    assert "git switch" in senses("sync", status=1).stderr


def test_without_a_terminal_nothing_can_prompt(home):
    root = Device(home).join("scratch:vault.git").root
    probe = "(: </dev/tty) 2>/dev/null && echo terminal >> ~/seen"
    script(home, "fake-ssh", f'echo "$GIT_TERMINAL_PROMPT $SSH_ASKPASS_REQUIRE" > ~/seen; {probe}; exit 255')
    git(root, "config", "core.sshCommand", str(home / "fake-ssh"))
    assert "could not be reached" in senses("sync", status=1).stderr
    assert (home / "seen").read_text() == "0 never\n"


def test_it_works_without_a_git_identity(home, remote, monkeypatch):
    for name in ("AUTHOR_NAME", "AUTHOR_EMAIL", "COMMITTER_NAME", "COMMITTER_EMAIL"):
        monkeypatch.delenv(f"GIT_{name}")
    for name in ("laptop", "desktop"):
        device = Device(home / name).join(remote)
        git(device.root, "config", "user.useConfigOnly", "true")
        assert device.sync().pushed
    assert set(git(remote, "log", "--format=%an", "main").split()) == {"senses"}


def test_excluded_notes_and_dot_folders_stay_on_the_device(home, remote):
    device = Device(home).join(remote)
    configure(exclude=["Diary/"])
    for path in ("Diary/Monday.md", ".obsidian/workspace.json", ".trash/Old.md", "Mine/[a]*.md", ".gitignore"):
        write(device.root, path, "text\n")
    assert device.sync().notices == ["Excluded files that are not synced: 1."]
    pushed = git(remote, "ls-tree", "-r", "--name-only", "main")
    assert "Mine/[a]*.md" in pushed and ".gitignore" in pushed
    assert not any(word in pushed for word in ("Diary", ".obsidian", ".trash"))


def test_a_vault_in_a_subfolder_commits_and_pushes_nothing_else(home, remote):
    git(repository(home / "seed", str(remote), {"main.py": "one\n"}), "push", "-q", "origin", "main")
    devices = []
    for name in ("laptop", "desktop"):
        git(home, "clone", "-q", str(remote), f"{name}/code")
        devices.append(Device(home / name, "code/my notes"))
        devices[-1].create("Deploy", f"From the {name}.")
    laptop, desktop = devices
    write(desktop.home, "code/main.py", "staged\n")
    git(desktop.home / "code", "add", "main.py")
    laptop.sync()
    (question,) = desktop.sync().questions
    assert "laptop" in desktop.text("wiki/Deploy.md") and "Deploy" in desktop.text(question)
    assert ["desktop" in file.read_text() for file in desktop.root.glob("wiki/Deploy (*).md")] == [True]
    assert git(desktop.root, "status", "--porcelain") == "M  main.py"
    git(desktop.root, "commit", "-qm", "Not ready")
    with pytest.raises(SensesError, match="unpushed commits that change files outside the vault"):
        desktop.sync()
    assert git(remote, "show", "main:main.py") == "one"


def test_a_remote_that_is_some_other_project_is_refused(home, remote):
    git(repository(home / "seed", str(remote), {"main.py": "one\n"}), "push", "-q", "origin", "main")
    device = Device(home / "laptop").join(remote)
    with pytest.raises(SensesError, match="does not look like one"):
        device.sync()
    assert git(remote, "ls-tree", "--name-only", "main") == "main.py"


@pytest.mark.parametrize("is_edited_outside", [False, True])
def test_a_merge_under_a_held_back_note_takes_in_files_outside_the_vault_and_overwrites_none(
    home, remote, is_edited_outside
):
    laptop, desktop = (Device(home / name, "code/notes") for name in ("laptop", "desktop"))
    for device in (laptop, desktop):
        device.join(remote, top=device.root.parent)
    write(laptop.root.parent, "app.py", "one\n")
    write(laptop.root, "diary.md", "Monday.\n\nNoon.\n\nNight.\n")
    git(laptop.root.parent, "add", "app.py")
    git(laptop.root.parent, "commit", "-qm", "Code")
    git(laptop.root.parent, "push", "-qu", "origin", "main")
    git(desktop.root.parent, "pull", "-q", "origin", "main")
    for device in (laptop, desktop, laptop):
        device.sync()
    write(laptop.root.parent, "app.py", "two\n")
    write(laptop.root, "diary.md", "Tuesday.\n\nNoon.\n\nNight.\n")
    git(laptop.root.parent, "commit", "-qam", "More")
    git(laptop.root.parent, "push", "-q")
    desktop.enter()
    configure(vault=str(desktop.root), exclude=["diary.md"])
    write(desktop.root, "diary.md", "Monday.\n\nNoon.\n\nA walrus.\n")
    if is_edited_outside:
        write(desktop.root.parent, "app.py", "mine\n")
        with pytest.raises(SensesError, match=r"app\.py"):
            desktop.sync()
    else:
        desktop.sync()
        assert desktop.text("diary.md") == "Tuesday.\n\nNoon.\n\nA walrus.\n"
    assert desktop.text("../app.py") == ("mine\n" if is_edited_outside else "two\n")
