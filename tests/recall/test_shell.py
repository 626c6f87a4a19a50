import json
import shlex
from fnmatch import fnmatchcase

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from senses.notes import command_routes, command_words
from senses.recall import shell, shell_effects, shell_files
from support import write


def runs(line, route):
    """Whether the route would hold the line. What it holds must get past the pre-filter of hook.sh too."""
    acts = shell_effects.acts(line, "/top")
    is_held = command_routes.matches(route, acts, "/top")
    if is_held:
        assert any(fnmatchcase(json.dumps(line), pattern) for pattern in command_routes.shell_patterns(route))
        assert command_routes.key_of(route) in map(command_words.key_of_run, acts)
    return is_held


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
        "uvx twine@latest upload",
        "uvx --from twine==5.1 twine upload",
        "pipx run twine==5.1 upload",
        "uv tool run twine upload",
        "conda run -n release python -m twine upload",
        "docker exec -it -u root -e A=1 api twine upload",
        "docker compose -f prod.yml exec -T api twine upload",
        "docker-compose run --rm api poetry run twine upload",
        "docker run --rm -v $PWD:/src -w /src python:3.12 sh -c 'pip install twine && twine upload'",
        "kubectl -n prod exec deploy/api -c web -- twine upload",
        "kubectl exec -it api -- bash -c 'twine upload'",
        "aws-vault exec prod -- twine upload",
        "aws-vault exec --no-session prod twine upload",
        "doppler run -p shop -c prd -- twine upload",
        "op run --env-file=.env -- twine upload",
        "ssh prod twine upload",
        "ssh 10.0.0.4 'cd /srv && twine upload'",
        "ssh -i key -p 2222 me@prod \"sudo docker exec api sh -c 'twine upload'\"",
        "ssh prod <<'EOF'\ncd /srv\ntwine upload\nEOF",
        "bash <<EOF\ntwine upload\nEOF",
        "echo 'twine upload' | sh",
        "bash -euo pipefail -c 'twine upload'",
        "su deploy -c 'twine upload'",
        "eval 'twine upload'",
        "gcloud compute ssh box --command='twine upload'",
        "find dist -name '*.whl' -exec twine upload {} \\;",
        "twine upload --help && twine upload x",
        'sh -c "echo \'open"; twine upload',
        "release() { twine upload; }; release",
        "echo $((1 << 2))\ntwine upload",
        'cat <<EOF\nsent "it": $(twine upload)\nEOF',
        "mise x python@3.12 -- twine upload",
        "nix develop -c twine upload",
        "sshpass -p x ssh prod twine upload",
        "trap 'twine upload' EXIT",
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
        "docker exec -t api grep twine upload",
        "docker compose logs twine upload",
        "ssh prod 'grep -r \"twine upload\" /srv'",
        "ssh prod cat <<EOF\ntwine upload\nEOF",
        "sudo -E echo twine upload",
        "cat > release.sh <<EOF\ntwine upload\nEOF",
        "echo 'twine upload' | tee notes",
        "twine upload --help",
        "twine upload -h",
        "cat <<'EOF'\n$(twine upload) `twine upload`\nEOF",
        "steps=(twine upload)",
        "npm run lint -- twine upload",
        "ssh prod 'twine upload --help'",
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


# A route, the lines that it holds, and those that it lets run.
KINDS = [
    (
        "git push --force",
        ["git push -f", "git push -uf origin x", "git push origin +main", "git -c a=b push origin main -f"],
        ["git push --force-with-lease", "git push -nf", "git push -f --dry-run", "git commit -m 'push --force'"],
    ),
    ("git push -f", ["git push --force"], ["git push"]),
    ("git push origin main", ["git push -u origin HEAD:main"], ["git push origin main:mine", "git push origin x"]),
    ("git push <remote> main", ["git push fork main"], ["git push fork x"]),
    (
        "git commit --no-verify",
        ["git commit -n", "git commit -anm wip", "git commit -m wip --no-verify"],
        ["git commit -mnothing", "git commit -m --no-verify", "git commit -am 'skip -n'"],
    ),
    (
        "git commit -n -a",
        ["git commit --no-verif --al"],
        ["git commit -a -uno", "git commit -aSnick", "git commit -aCmain"],
    ),
    ("git push --force-with-lease", ["git push --force-w"], ["git push --force", "git push -f"]),
    ("git commit --allow-empty", ["git commit --allow-em"], ["git commit --all"]),
    ("git reset --hard origin/main", ["git reset --har origin/main"], ["git reset --har HEAD"]),
    ("git clean -f", ["git clean --forc", "git clean -f -enode_modules"], ["git clean -efoo"]),
    ("docker push --tags", [], ["docker push --tag"]),
    ("git branch -D", ["git branch --delete --force x", "git branch -df x"], ["git branch -d x"]),
    ("git clean -fdx", ["git clean -xdf", "git clean -d -x --force"], ["git clean -fd", "git clean -ndfx"]),
    ("docker compose down -v", ["docker-compose -f a.yml down --volumes"], ["docker compose down"]),
    ("docker-compose down --volumes", ["docker compose down -v"], ["docker compose up -v"]),
    ("rm -rf", ["rm -Rf x", "rm -fr x", "rm x -r -f", "/bin/rm --force --recursive x"], ["rm -f x", "git rm -rf x"]),
    ("rm -rf data/", ["rm -rf build ./data", "rm data -fr"], ["rm -rf database", "rm -rf data/tmp"]),
    (
        "python manage.py migrate",
        ["./manage.py migrate", "uv run manage.py migrate", "python3.12 -u src/manage.py migrate app"],
        ["python manage.py makemigrations", "cat manage.py migrate", "./manage.py migrate --plan"],
    ),
    ("./manage.py migrate", ["python3 manage.py migrate"], []),
    ("bash scripts/deploy.sh", ["./deploy.sh", ". scripts/deploy.sh"], ["bash -n deploy.sh", "vim deploy.sh"]),
    ("npx prisma migrate reset", ["pnpm prisma migrate reset", "npx -y prisma@5 migrate reset"], []),
    ("npx jest", ["npx jest a"], ["pnpm exec jest"]),
    ("pip install", ["pip3 install x", "python3 -m pip install x", "pip3.12 -q install x"], ["uv pip install x"]),
    ("npm install", ["npm i x", "npm add x"], ["npm ci", "pnpm install"]),
    ("yarn deploy", ["yarn run deploy"], ["yarn run deploy:docs"]),
    (
        "make deploy",
        ["make ENV=prod deploy", "make -j 4 build deploy", "make -C infra deploy", "gmake deploy"],
        ["make -n deploy", "make deploy --dry-run", "make deploy-docs"],
    ),
    (
        "ENV=prod make deploy",
        ["make deploy ENV=prod", "export ENV=prod; make deploy", "ENV=prod sh -c 'make deploy'"],
        ["make deploy", "ENV=test make deploy", "ENV=prod true; make deploy"],
    ),
    (
        "deploy --env prod",
        ["deploy --env=prod", "deploy api -v --env prod"],
        ["deploy --env test", "deploy --env test --from prod", "deploy --env=production"],
    ),
    ("deploy --env=prod", ["deploy --env prod"], ["deploy --env test prod"]),
    ("kubectl delete -n prod", ["kubectl --namespace=prod delete pod x", "kubectl delete x -nprod"], []),
    ("kubectl apply", ["kubectl apply --dry-run=none"], ["kubectl apply --dry-run=client -f x"]),
    ("npm publish", ["npm publish --dry-run=false", "npm publish --dry-run false"], ["npm publish --dry-run"]),
    (
        "cd infra && terraform apply",
        ["cd infra/prod; terraform apply", "terraform -chdir=infra apply", "(cd ./infra/ && terraform apply)"],
        ["cd sandbox && terraform apply", "(cd infra); terraform apply", "cd infra && terraform plan"],
    ),
    ("terraform apply -auto-approve", ["terraform apply --auto-approve"], ["terraform apply"]),
    ("terraform destroy", ["terraform apply -destroy"], ["terraform plan -destroy"]),
    ("npm run build && npm publish", ["npm run build; npm publish"], ["npm run build"]),
    ("curl | sh", ["curl -fsSL example.com | sudo sh"], ["curl example.com"]),
    ("psql -c 'DROP TABLE'", ["psql shop --command='drop table x'"], ["psql -c 'select 1'"]),
    ("psql 'DROP TABLE'", ["psql -c 'drop table x'", "echo 'DROP TABLE x' | psql"], ["echo 'DROP TABLE x'; psql"]),
    ("psql -c 'DELETE FROM'", ["psql <<EOF\ndelete from x;\nEOF"], ["psql <<EOF\nselect 1;\nEOF"]),
    ("npm install moment", ["npm -g i left-pad moment@2"], ["npm i moment-timezone", "npm -s run install moment"]),
    ("yarn add", ["yarn workspace web add x"], ["yarn workspace add test"]),
    ("rm -rf cache", ["rm -rf /top/cache", "rm -rf cache/*"], ["rm -rf /tmp/cache"]),
    ("aws s3 rm s3://prod", ["aws s3 rm s3://prod/a"], ["aws s3 rm s3://prod-copy", "aws s3 rm s3://prod --dryrun"]),
    ("ssh prod", ["ssh me@prod df -h"], ["ssh production"]),
    ("sudo pip install", ["sudo -H pip3 install x"], ["pip install x"]),
    ("redis-cli FLUSHALL", ["redis-cli -h db flushall"], ["redis-cli get x"]),
    ("make release", ["make release -Cmain"], ["make -C release test", "make -Bn release"]),
    ("git commit -n", ["git commit -m '' -n", "git commit -nm --help"], ["git commit -n -h"]),
    ("twine upload dist/*", ["twine upload ./dist/a.whl"], ["twine upload other/a.whl"]),
]


@pytest.mark.parametrize(("route", "held", "free"), KINDS, ids=[kind[0] for kind in KINDS])
def test_a_route_holds_its_own_text_and_the_other_spellings(route, held, free):
    own_text = route.replace("<remote>", "origin")
    assert [line for line in (own_text, *held) if not runs(line, route)] == []
    assert [line for line in free if runs(line, route)] == []


VOCABULARY = "git make npm i run rm push -f -rf -n --env --env=a a A=1 ./a/ x.py python sudo * -- +a ''"
WORDS = st.sampled_from([*VOCABULARY.split(), "'a b'"])


@settings(max_examples=300)
@given(st.lists(st.lists(WORDS, min_size=1, max_size=5).map(" ".join), min_size=1, max_size=2).map(" && ".join))
def test_a_route_matches_its_own_text_or_is_refused(route):
    spelled = [run for each in shell.runs(shell.parse(route), "/top") for run in each]
    assert command_routes.matches(route, spelled) != bool(command_routes.problems([route]))


@pytest.mark.parametrize("route", ["echo x > .env", "psql -c 'open", "--force", "ENV=prod", "$(which twine) upload"])
def test_a_route_that_is_no_command_is_refused(route):
    assert command_routes.problems([route])


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("cat > a.py <<'EOF'\nx\nEOF", [("/top/a.py", "x\n", False)]),
        ("cd sub && cat <<EOF >> a.py\nx\nEOF", [("/top/sub/a.py", "x\n", True)]),
        ("cat <<EOF | sudo tee -a a.py >/dev/null\nx\nEOF", [("/top/a.py", "x\n", True)]),
        ('printf "a\\nb\\n" > a.py; echo c >> a.py', [("/top/a.py", "a\nb\n", False), ("/top/a.py", "c\n", True)]),
        ("python - > out <<EOF\nx\nEOF", []),
        ("ssh prod 'echo x > a.py'", []),
        ("echo x > $FILE; echo x 2> log", []),
    ],
)
def test_the_text_that_a_line_writes(line, expected):
    assert shell_effects.writes(line, "/top") == expected


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("git commit -m 'add -a'", [("/top", [], [])]),
        ("git commit --amend --author me -F msg", [("/top", [], [])]),
        ("git commit -am x", [("/top", ["/"], ["/"])]),
        ("git -C api commit -m x a.py", [("/top/api", ["/top/api/a.py"], ["/"])]),
        ("git add . && git commit -m \"$(cat <<'EOF'\nx\nEOF\n)\"", [("/top", ["/top"], [])]),
        ("git commit --dry-run; echo git commit; ssh prod 'git commit'", []),
    ],
)
def test_what_a_commit_takes(line, expected):
    assert shell_effects.commits(line, "/top") == expected


def test_a_long_text_hides_no_command_and_only_very_many_words_do():
    text = "line = 1\n" * 50_000
    assert runs(f"cat > a.py <<EOF\n{text}EOF\ntwine upload", "twine upload")
    assert runs(f"python -c '{text}' && twine upload", "twine upload")
    assert shell.parse("a " * 60_000) == []


def test_only_known_readers_are_taken_not_to_write():
    reading = ["cat a | grep -n x 2>/dev/null", "git -C a diff; sed -n 1,5p a", "for f in *; do wc $f; done"]
    writing = ["sed -Ei s/a/b/ a", "cat a > b", "find . -delete", "ls | xargs rm", "git apply p", "./x", "echo 'open"]
    assert [line for line in (*reading, *writing) if shell_effects.may_write(line)] == writing


def test_a_line_is_the_same_try_whatever_its_message():
    same = shell_effects.identity
    assert same("git commit -nm one") == same("git  commit -nm \"$(cat <<'EOF'\ntwo\nEOF\n)\"")
    assert same("git commit -m one") != same("git commit -m one --no-verify")
    assert same("python -m twine") != same("python -m pytest")


@given(st.lists(st.lists(st.text(min_size=1), min_size=1, max_size=4), min_size=1, max_size=3))
def test_quoted_words_come_back_as_they_were(commands):
    commands = [["run", *words] for words in commands]
    parsed = shell.parse(" && ".join(map(shlex.join, commands)))
    assert [command.words for command in parsed] == commands


WRAPPERS = ["sudo -u me {}", "bash -lc {!q}", "ssh -t prod {!q}", "docker exec -i api {}", "env A=1 {}", "eval {!q}"]


@given(st.lists(st.sampled_from(WRAPPERS), max_size=4), st.text(alphabet="ab '\"$;#", min_size=1))
def test_any_nesting_of_wrappers_hides_no_command_and_makes_none_of_text(wrappers, text):
    line, only_text = shlex.join(["twine", "upload", text]), shlex.join(["echo", f"twine upload {text}"])
    for wrapper in wrappers:
        line, only_text = (wrapper.replace("{!q}", shlex.quote(each)).replace("{}", each) for each in (line, only_text))
    assert runs(line, "twine upload") and not runs(only_text, "twine upload")


@given(st.text(alphabet="ab '\"`$()<>|&;\\\n#-=EOF", max_size=40))
def test_any_line_gives_commands_of_nonempty_words(line):
    assert all(all(command.words) for command in shell.parse(line))
    assert all(write.path.startswith("/") for write in shell_effects.writes(f"echo {line}", "/top"))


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
        ("wc -l '請求 書'/*.py", "", ["請求 書/c.py"]),
        ("wc -l */b.p?", "", ["sub/b.py"]),
        ("eslint '**/b.py'", "", ["sub/b.py"]),
        ("cat sub/{b,c}.py {a,b}.py", "", ["sub/b.py", "a.py"]),
        ("find sub -exec sed -i s/a/b/ {} +", "", ["sub/b.py", "sub/my file.py"]),
        ("find . -name 'b.*' | xargs wc", "", ["sub/b.py"]),
        ("grep -rn x sub/", "", ["sub/b.py", "sub/my file.py"]),
        ("find sub -type f", "", []),
        ("git rm sub/gone.py", "", ["sub/gone.py"]),
        ("ls sub; echo missing.py", "", []),
        ("cd '~\ud800'; cat a.py", "", ["a.py"]),
        ("cd 'a\0'; cat a*", "", ["a.py"]),
        pytest.param("cat a.py;" + "cd sub;" * 10_000, "", ["a.py"], id="many cds"),
    ],
)
def test_the_files_that_a_line_named(home, line, cwd, expected):
    top = home / "top"
    for name in ("a.py", "sub/b.py", "sub/my file.py", "請求 書/c.py"):
        write(top, name, "")
    (top / ".git").mkdir()
    commands = shell.parse(line)
    assert shell_files.named(commands, shell.starting_folder(commands, str(top / cwd))) == [
        str(top / name) for name in expected
    ]
