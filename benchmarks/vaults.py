"""A made-up vault of any size: the same every time, English and Japanese, with word frequencies by Zipf's law."""

import itertools
import json
import random
from pathlib import Path

from senses.index.terms import COMMON, TALK, word_list

_FOLDERS = ("wiki", "wiki", "qa", "artifacts", "raw", "projects/project")
_SYLLABLES = [consonant + vowel for consonant in "bdfgjklmnprstvz" for vowel in "aeiou"]

# One real fact in each language, so that a timed command can be seen to have done its work.
PLANTED = {
    "wiki/Harbour crane.md": (
        "The harbour crane's hydraulic seals are replaced every ninety days, at the insurer's demand.",
        "how often are the hydraulic seals of the crane replaced?",
    ),
    "wiki/倉庫.md": ("冷凍倉庫の霜取りは毎朝四時に行うと決めた。", "冷凍倉庫の霜取りはいつ行うことにした？"),
}

# A decision with `covers`, and a prompt that calls it up by its words.
COVERING, ASKING_FOR_IT = "wiki/Lighthouse lamp.md", "how often is the lighthouse lamp rewired?"
PROJECT = "example.com/team/project"

# A project of 2,000 source files and their tests. Notes cover the first kind only.
_SOURCE_FILES = [f"src/area{number % 20}/part{number % 200}/unit{number}.py" for number in range(2000)]
_TEST_FILES = [f"tests/area{number % 20}/test_unit{number}.py" for number in range(500)]
PROJECT_FILES = [*_SOURCE_FILES, *_TEST_FILES]
COVERED_FILE, UNCOVERED_FILE = _SOURCE_FILES[0], _TEST_FILES[0]
PATTERNED_RULES = 200
HELD_COMMANDS = ("twine upload", "git push --force", "terraform apply", "npm publish", "alembic downgrade")


class Language:
    """The commonest words are real ones that prompts use too; the long tail is invented."""

    def __init__(self, chance: random.Random, japanese: bool) -> None:
        self.chance, self.japanese = chance, japanese
        listed = sorted(word for word in word_list(TALK) | word_list(COMMON) if word.isascii() != japanese)
        chance.shuffle(listed)
        letters, lengths = ([chr(0x5000 + 7 * n) for n in range(400)], (2, 2)) if japanese else (_SYLLABLES, (2, 4))
        invented = ["".join(chance.choices(letters, k=chance.randint(*lengths))) for _ in range(15_000)]
        self.vocabulary = [word for word in listed if len(word) > 1] + invented
        self.weights = list(itertools.accumulate(1 / (rank + 3) for rank in range(len(self.vocabulary))))

    def words(self, count: int) -> list[str]:
        return self.chance.choices(self.vocabulary, cum_weights=self.weights, k=count)

    def phrase(self, count: int) -> str:
        return ("の" if self.japanese else " ").join(self.words(count))

    def sentence(self) -> str:
        pick, between = self.chance.choice, self.chance.randint
        if self.japanese:
            return "".join(word + pick("はをにのでとが") for word in self.words(between(4, 8))) + "進めることにした。"
        joints = (" ", " ", " ", " the ", " of ", " in ", " and ")
        return "".join(word + pick(joints) for word in self.words(between(7, 14))).strip().capitalize() + ". "


def generate(root: Path, notes: int) -> None:
    chance = random.Random(1)
    english, japanese = Language(chance, False), Language(chance, True)
    languages = [japanese if number % 5 >= 3 else english for number in range(notes)]
    titles = [f"{language.phrase(3)} {number}" for number, language in enumerate(languages)]
    for number, (language, title) in enumerate(zip(languages, titles, strict=True)):
        text = f"---\ntype: concept\ndescription: {language.sentence()}\ntags: [{', '.join(english.words(2))}]\n---\n"
        text += f"# {title}\n"
        for _ in range(chance.randint(2, 5)):
            text += (
                f"\n## {language.phrase(1)}\n\n{''.join(language.sentence() for _ in range(chance.randint(3, 9)))}\n"
            )
        text += "\n## Related\n\n" + "".join(
            f"- [[{other}]]\n" for other in chance.choices(titles, k=chance.randint(3, 8))
        )
        _write(root / chance.choice(_FOLDERS) / f"{number % 40:02}" / f"{title}.md", text)
    plant(root)


def plant(root: Path) -> None:
    for path, (fact, _) in PLANTED.items():
        _write(root / path, f"---\ntype: concept\n---\n{fact}\n")


def add_routes(root: Path) -> None:
    """Have a tenth of the notes cover `PROJECT_FILES`, a few list a command, and `PROJECT` have patterned rules."""
    plant(root)
    notes = sorted(root.rglob("*.md"))
    candidates = (file for file in notes if file.parts[len(root.parts)] in ("wiki", "qa", "projects"))
    texts = ((file, file.read_bytes()) for file in candidates if str(file.relative_to(root)) not in PLANTED)
    typed = ((file, text) for file, text in texts if text.startswith(b"---\ntype: ") and b"\ncovers:" not in text)
    for number, (file, text) in enumerate(itertools.islice(typed, max(len(notes) // 10, 1))):
        after_type = text.split(b"\n", 2)[2]
        file.write_bytes(f"---\n{_routes(number)}".encode() + after_type)
    fact = "The lighthouse lamp is rewired every spring."
    _write(root / COVERING, f"---\ntype: decision\ncovers: [{_SOURCE_FILES[1]}]\n---\n{fact}\n")
    for number in range(PATTERNED_RULES):
        keys = "".join(f"{key}: {json.dumps(value)}\n" for key, value in patterned_rule(number).items())
        _write(root / f"wiki/Patterned rule {number}.md", f"---\n{keys}---\n")


def patterned_rule(number: int) -> dict[str, str | list[str]]:
    """A constraint with words and regular expressions. Half of them hold in all the code."""
    return {
        "type": "constraint",
        "description": f"Never call forbidden{number}, and keep every guard{number}.",
        "project": PROJECT,
        "covers": [[], ["src/**/*.py"], [f"src/area{number % 20}/**"], ["*.sql"]][number % 4],
        "when_added": [f"forbidden{number}", rf"/\blegacy{number}\.(get|post)\(/", f"/secret_?{number}\\s*=/i"],
        "when_removed": [f"guard{number}"] if number % 5 == 0 else [],
    }


def _routes(number: int) -> str:
    """Frontmatter in each of the ways that people write `covers`."""
    file = _SOURCE_FILES[number * 7 % len(_SOURCE_FILES)]
    folder, _, name = file.rpartition("/")
    covers = ([file], [f"{folder}/**"], [file, f"{folder}/*.py"], [f"src/**/{name}"], [f"*/{name}", f"*{number}.sql"])
    lines = f"covers: {json.dumps(covers[number % len(covers)])}\n"
    if number < len(HELD_COMMANDS):
        return f"type: constraint\n{lines}commands: [{HELD_COMMANDS[number]}]\n"
    return f"type: decision\n{lines}"


def words_from(root: Path, count: int) -> list[str]:
    """Running text of the vault itself: the hardest prompt, as every word of it matches something."""
    words: list[str] = []
    for file in sorted(root.rglob("*.md"))[::7]:
        lines = file.read_text(errors="replace").splitlines()
        prose = (line for line in lines if len(line) > 150 and line.isascii() and line[0].isalpha())
        words += " ".join(prose).split()
        if len(words) >= count:
            break
    return words[:count]


def _write(file: Path, text: str) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text, encoding="utf-8")
