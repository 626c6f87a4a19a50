import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from senses.recall import shell
from support import write


def runs(line, prefix):
    spellings = [words for command in shell.parse(line) for words in shell.spellings(command)]
    return any(shell.starts_with(words, prefix.split()) for words in spellings)


@pytest.mark.parametrize(
    "line",
    [
        "twine upload dist/*",
        "make build && twine upload dist/*",
        "make\ntwine  upload",
        "false || (cd pkg; twine upload x) 2>&1 | tee log",
        "TWINE_USERNAME=me .venv/bin/twine upload x",
        "sudo -u deploy env A=1 timeout 30 twine upload",
        "python3.12 -m twine upload",
        "uv run --with twine twine upload",
        "twine --verbose upload",
        "twine \\\n  upload",
        "bash -lc 'cd pkg && twine upload'",
        'echo "$(twine upload)"',
        "echo `twine upload`",
        "if test -d dist; then twine 'upload'; fi",
        "cat <<EOF > notes\nit's text\nEOF\ntwine upload",
        "# publish, won't take long\ntwine upload",
        ">log twine upload",
        "ls dist | xargs -n 1 twine upload",
    ],
)
def test_a_command_is_found_wherever_it_stands(line):
    assert runs(line, "twine upload")


@pytest.mark.parametrize(
    "line",
    [
        "twine check dist/*",
        "twine uploader",
        "twine check upload",
        "echo twine upload",
        "echo 'done; twine upload'",
        'grep -r "twine upload" docs',
        "git commit -m \"$(cat <<'EOF'\nDon't run it by hand\ntwine upload\nEOF\n)\"",
        "ls # twine upload",
        "command -v twine upload",
        "echo 'never closed; twine upload",
        "(" * 5000 + "twine upload",
        "",
    ],
    ids=lambda line: line[:30],
)
def test_words_that_are_not_run_are_no_command(line):
    assert not runs(line, "twine upload")


@pytest.mark.parametrize(
    ("line", "prefix", "expected"),
    [
        ("git -C . push", "git push", True),
        ("git push origin main --force", "git push --force", True),
        ("git push origin main", "git push --force", False),
        ("git commit -m push", "git push", False),
        ("kubectl --context=prod delete pod x", "kubectl delete", True),
        ("bash scripts/deploy.sh prod", "./scripts/deploy.sh", True),
        ("npm run deploy", "npm run deploy", True),
        ("python3 manage.py migrate", "python manage.py migrate", True),
    ],
)
def test_options_may_stand_anywhere(line, prefix, expected):
    assert runs(line, prefix) == expected


@given(st.lists(st.lists(st.text(min_size=1), min_size=1, max_size=4), min_size=1, max_size=3))
def test_quoted_words_come_back_as_they_were(commands):
    commands = [["run", *words] for words in commands]
    parsed = shell.parse(" && ".join(map(shlex.join, commands)))
    assert [command.words for command in parsed] == commands


@given(st.text(alphabet="ab '\"`$()<>|&;\\\n#-=EOF", max_size=40))
def test_any_line_gives_commands_of_nonempty_words(line):
    assert all(all(command.words) for command in shell.parse(line))


@pytest.mark.parametrize(
    ("line", "cwd", "expected"),
    [
        ("cat a.py", "", ["a.py"]),
        ("sed -i 's/x/y/' sub/b.py", "", ["sub/b.py"]),
        ("cd sub && cat b.py ../a.py", "sub", ["sub/b.py", "a.py"]),
        ("cat a.py; cd sub", "sub", ["a.py"]),
        ("(cd sub && cat b.py); cat a.py", "", ["sub/b.py", "a.py"]),
        ("cd .. && cat a.py", "", ["a.py"]),
        ("pytest sub/b.py::test_one --rootdir=.", "", ["sub/b.py"]),
        ("echo x > 'sub/my file.py'", "", ["sub/my file.py"]),
        ("python - <<EOF\nopen('sub/b.py')\nEOF", "", ["sub/b.py"]),
        ("wc -l sub/b*.py", "", ["sub/b.py"]),
        ("git rm sub/gone.py", "", ["sub/gone.py"]),
        ("ls sub; echo missing.py", "", []),
        ("cd '~\ud800'; cat a.py", "", ["a.py"]),
        ("cd 'a\0'; cat a*", "", ["a.py"]),
        pytest.param("cat a.py;" + "cd sub;" * 10_000, "", ["a.py"], id="many cds"),
    ],
)
def test_the_files_that_a_line_named(home, line, cwd, expected):
    top = home / "top"
    for name in ("a.py", "sub/b.py", "sub/my file.py"):
        write(top, name, "")
    assert shell.files_named(shell.parse(line), str(top / cwd)) == [str(top / name) for name in expected]
