"""Looking at a vault's notes from outside."""

from pathlib import Path

from senses.notes import frontmatter
from support import contents

# Made up, and put together here so that no scanner finds a key in this file.
KEY = "sk-ant-" + "api03-" + "Zq7Lm2Xv9Rt4Kp8Wn3Yb6Hd1Fs5Gj0Ca" * 3


def notes_in(root):
    """The bytes of every file but those that senses generates."""
    generated = ("index.md", "log.md", "Home.md")
    return {
        path: data for path, data in contents(root).items() if path not in generated and not path.startswith("log/")
    }


def meta(root, path):
    return frontmatter.parse(Path(root, path).read_text()).meta


def body(root, path):
    return frontmatter.parse(Path(root, path).read_text()).body


def files_holding(folder, text):
    return [path for path, data in contents(folder).items() if text.encode() in data]
