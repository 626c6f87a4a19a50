"""Telling a source file's code from its comments and docstrings, by the file's name and outside its strings."""

import json
import re
import unicodedata
from typing import NamedTuple


class Syntax(NamedTuple):
    marks: tuple[str, ...]  # What starts a comment.
    comments: str  # A regular expression, as is the next.
    strings: str
    has_docstrings: bool = False


class Source(NamedTuple):
    """A file's lines three times over. Blanks stand in for what a list leaves out, so the three keep in step."""

    whole: list[str]
    code: list[str]
    comments: list[str]


# What is left open runs to the end of the file, so that no text is scanned twice.
# `image/*` and `http://x` open nothing. JSX, style sheets and here-documents have them outside quotes.
_BLOCK = r"/\*(?:(?<!\w/\*).*?(?:\*/|\Z)|[^\n]{0,200}?\*/)"
_SLASHES = rf"//(?:(?<!://)|(?=\s))[^\n]*|{_BLOCK}"
_HASH = r"#[^\n]*"
_HASH_AS_A_WORD = r"(?<![^\s;])#[^\n]*"  # Not `$#`, or the end of an address.
_DASHES = r"--[^\n]*"
_MARKUP = r"<!--.*?(?:-->|\Z)"
_IN_A_TEMPLATE = r"\{#\s.*?(?:#\}|\Z)|<%#.*?(?:%>|\Z)"  # Not Svelte's `{#if}`.
_DOUBLE = r'"(?:[^"\\\n]|\\.)*+"'
_SINGLE = r"'(?:[^'\\\n]|\\.)*+'"
_QUOTES = f"{_DOUBLE}|{_SINGLE}"
_LONG_DOUBLE = r'"(?:[^"\\]|\\.)*+"?'
_RAW = r"""\br(?P<hashes>#*+)".*?(?:"(?P=hashes)|\Z)"""  # Rust's.
_VERBATIM = r"""@\$?"(?:[^"]|"")*+"?|\bR"(?P<tag>\w{0,16})\(.*?(?:\)(?P=tag)"|\Z)"""  # Those of C# and C++.
_QUOTES_AS_WORDS = rf"{_DOUBLE}|(?<!\w)'[^'\n]*+'"  # An apostrophe opens nothing.
_CHARACTER = r"'(?:[^'\\\n]|\\[^'\n]{1,9}|\\')'"  # Not a lifetime or a prime.
_TRIPLE = r'"""(?:[^\\]|\\.)*?(?:"""|\\?\Z)' + r"|'''(?:[^\\]|\\.)*?(?:'''|\\?\Z)"
_TEMPLATE = r"`(?:\$\{(?:[^`{}]|`[^`]{0,500}+`){0,500}+\}|[^`\\]|\\.)*+`?"  # One may hold another.
_REGEX_LITERAL = r"(?:[=(,:!&|?]|=>|return) ?/(?![/*])(?:[^/\\\n\[]|\\[^\n]|\[[^\]\n]{0,80}\]){1,200}+/"
_SCRIPT_STRINGS = f"{_QUOTES}|{_TEMPLATE}|{_REGEX_LITERAL}"

_PYTHON = Syntax(("#",), _HASH, f"{_TRIPLE}|{_QUOTES}", has_docstrings=True)
_SHELL = Syntax(("#",), _HASH_AS_A_WORD, _QUOTES_AS_WORDS)
_C = Syntax(("//", "/*"), _SLASHES, f"{_TRIPLE}|{_VERBATIM}|{_DOUBLE}|{_CHARACTER}")
_SCRIPT = Syntax(("//", "/*"), _SLASHES, _SCRIPT_STRINGS)
# Each with its extensions, and the names of files that have none.
_LANGUAGES = {
    _PYTHON: "py pyi pyw pyx ipynb bzl bazel star",
    _SHELL: "sh bash zsh fish ksh yaml yml mk makefile dockerfile containerfile justfile env conf txt gitignore",
    _SCRIPT: "js jsx mjs cjs ts tsx mts cts json jsonc json5 scss sass less",
    _C: "c h cc cpp cxx hh hpp cu ino m mm cs fs java kt kts scala swift zig v sv",
    Syntax(("//", "/*"), _SLASHES, f"{_RAW}|{_LONG_DOUBLE}|{_CHARACTER}"): "rs",
    Syntax(("#",), _HASH, f"{_TRIPLE}|{_QUOTES}"): "toml r nix graphql gql nim cr",
    Syntax(("#",), rf"#=.*?(?:=#|\Z)|{_HASH}", f"{_TRIPLE}|{_DOUBLE}|{_CHARACTER}"): "jl",
    Syntax(("#",), rf"@\w*doc (?:~[sS])?(?:{_TRIPLE}|{_DOUBLE})|{_HASH}", f"{_TRIPLE}|{_QUOTES}"): "ex exs",
    Syntax(("#",), rf"#\[(?P<level>=*+)\[.*?(?:\](?P=level)\]|\Z)|{_HASH}", _LONG_DOUBLE): "cmake",
    Syntax(("#",), rf"{_HASH_AS_A_WORD}|(?<![^\n])=[a-z].*?(?:\n=cut|\Z)", _QUOTES_AS_WORDS): "pl pm",
    Syntax(("#",), r"#(?!\{)[^\n]*|(?<![^\n])=begin.*?(?:\n=end|\Z)", f"{_QUOTES}|{_REGEX_LITERAL}"): (
        "rb rake gemspec gemfile rakefile podfile vagrantfile"
    ),
    Syntax(("#",), rf"<#.*?(?:#>|\Z)|{_HASH_AS_A_WORD}", _QUOTES_AS_WORDS): "ps1 psm1",
    Syntax(("#", ";"), r"(?<!\S)[#;][^\n]*", _DOUBLE): "ini cfg properties",
    Syntax(("//", "/*"), _SLASHES, f"{_TRIPLE}|{_QUOTES}"): "dart groovy gradle jenkinsfile proto sol prisma",
    Syntax(("//", "/*"), _SLASHES, f"{_QUOTES}|`[^`]*+`?"): "go",
    Syntax(("//", "/*", "#"), rf"{_SLASHES}|#(?!\[)[^\n]*", _QUOTES): "php tf tfvars hcl",
    Syntax(("/*",), _BLOCK, _QUOTES): "css",
    Syntax(("--", "/*"), f"{_DASHES}|{_BLOCK}", r"""'[^']*+'?|"[^"\n]*+\""""): "sql",
    Syntax(("--",), rf"--\[\[.*?(?:\]\]|\Z)|{_DASHES}", _QUOTES): "lua",
    Syntax(("--", "{-"), rf"\{{-.*?(?:-\}}|\Z)|{_DASHES}", f"{_DOUBLE}|{_CHARACTER}"): "hs elm",
    Syntax((";",), r";[^\n]*", _LONG_DOUBLE): "clj cljs cljc el lisp scm",
    Syntax(("%",), r"%[^\n]*", _DOUBLE): "erl hrl tex",
    Syntax(("<!--",), _MARKUP, "`[^`\n]*+`"): "md mdx markdown xml svg xaml csproj",
    Syntax(
        ("<!--", "//", "/*", "{#", "<%#"),
        rf"{_MARKUP}|{_IN_A_TEMPLATE}|(?<![^\s;{{])(?:{_SLASHES})",
        f"{_QUOTES_AS_WORDS}|{_TEMPLATE}",
    ): "html htm vue svelte astro erb ejs twig j2 jinja",
}
_BY_EXTENSION = {extension: syntax for syntax, extensions in _LANGUAGES.items() for extension in extensions.split()}
_PROSE = frozenset({"md", "mdx", "mdc", "markdown", "rst", "txt", "adoc", "asciidoc", "org", "tex", "po", "pot"})
_PROSE_NAMES = frozenset(
    {"readme", "license", "licence", "copying", "notice", "authors", "changelog", "changes", "news"}
)
_CODE_AS_TEXT = ("requirements", "constraints", "cmakelists")
_STRING_PREFIXES = ("", "r", "u", "R", "U")


def is_prose(path: str) -> bool:
    extension = _extension(path)
    if extension == "txt" and any(name in path.lower() for name in _CODE_AS_TEXT):
        return False
    return extension in _PROSE or extension in _PROSE_NAMES


def syntax_of(path: str, text: str) -> Syntax | None:
    """None if the language is unknown. All of such a file counts as code."""
    if _extension(path) == "txt" and is_prose(path):
        return None
    is_variant = path.rpartition("/")[2].lower().startswith(("dockerfile.", "makefile.", ".env."))
    known = _BY_EXTENSION.get(_extension(path)) or (_SHELL if is_variant else None)
    if known or not text.startswith("#!"):
        return known
    interpreter = text.partition("\n")[0]
    return _PYTHON if "python" in interpreter else _SCRIPT if "node" in interpreter else _SHELL


def plain(path: str, text: str) -> str:
    """The text that is matched: composed, with one kind of line end and no BOM, and of a notebook only its code."""
    text = text.removeprefix("\ufeff").replace("\r\n", "\n")
    if "\n" not in text:
        text = text.replace("\r", "\n")
    return unicodedata.normalize("NFC", _code_cells(text) if _extension(path) == "ipynb" else text)


def split(text: str, syntax: Syntax | None) -> Source:
    code, comments = [], []
    done = 0
    for start, end in _comment_spans(text, syntax) if syntax else ():
        code += [text[done:start], _blanked(text[start:end])]
        comments += [_blanked(text[done:start]), text[start:end]]
        done = end
    code.append(text[done:])
    comments.append(_blanked(text[done:]))
    return Source(text.split("\n"), "".join(code).split("\n"), "".join(comments).split("\n"))


def _comment_spans(text: str, syntax: Syntax) -> list[tuple[int, int]]:
    spans = []
    open_brackets = done = 0
    for token in re.finditer(rf"(?s)(?P<comment>{syntax.comments})|(?P<string>{syntax.strings})|\\.", text):
        start, end = token.span()
        between = text[done:start]
        if syntax.has_docstrings:
            open_brackets += sum(map(between.count, "([{")) - sum(map(between.count, ")]}"))
        if token["comment"]:
            if not token[0].startswith("/*") or token[0].endswith("*/"):  # Or it was text, and hides nothing.
                spans.append((start, end))
        elif token["string"] and syntax.has_docstrings and open_brackets <= 0:
            _, line_break, indent = between.rpartition("\n")
            starts_a_line = (line_break or not done) and indent.lstrip() in _STRING_PREFIXES
            if starts_a_line and re.compile(r"[ \t]*+(?:[#\n]|\Z)").match(text, end):
                spans.append((start - len(indent), end))
        done = end
    return spans


def _blanked(text: str) -> str:
    """What stands in for text that is left out: its line breaks, or a space."""
    return "\n" * text.count("\n") or " " * bool(text)


def _extension(path: str) -> str:
    """Or the name, if it has none."""
    return path.rpartition("/")[2].rpartition(".")[2].lower()


def _code_cells(text: str) -> str:
    """Each line of code keeps its line number, if the file is laid out as Jupyter saves it."""
    try:
        cells = ["".join(cell["source"]) for cell in json.loads(text)["cells"] if cell["cell_type"] == "code"]
    except (ValueError, LookupError, TypeError, RecursionError):
        return text  # One cell's source.
    places: dict[str, list[int]] = {}
    for number, line in reversed(list(enumerate(text.split("\n")))):
        places.setdefault(line.strip().removesuffix(","), []).append(number)
    lines: list[str] = []
    for cell in cells:
        for line in cell.splitlines(keepends=True):
            numbers = places.get(json.dumps(line, ensure_ascii=False), [])
            while numbers and numbers[-1] < len(lines):
                numbers.pop()
            lines += [""] * (numbers[-1] - len(lines) if numbers else 0)
            lines.append(line.rstrip("\r\n"))
    return "\n".join(lines)
