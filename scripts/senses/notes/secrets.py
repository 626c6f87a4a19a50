"""Find keys, tokens and passwords in text. Light.

The rules use ASCII look-arounds, because `\\b` sees no boundary between kana and a token.
"""

import math
import re
from collections.abc import Iterator

from senses.light import NamedTuple
from senses.notes.text import line_breaks

_WORD = "[A-Za-z0-9_-]"
# Kind, the literals of which one must be present, and the pattern. It is compiled only once a literal is seen.
_TOKENS = (
    ("Anthropic key", ("sk-ant-",), rf"sk-ant-{_WORD}{{20,}}+"),
    ("OpenAI key", ("sk-",), rf"sk-(?:(?:proj|svcacct|admin|or-v1)-{_WORD}{{20,}}+|[A-Za-z0-9]{{32,}}+)"),
    ("GitHub token", ("ghp_", "gho_", "ghu_", "ghs_", "ghr_"), r"gh[pousr]_[A-Za-z0-9]{30,}+"),
    ("GitHub token", ("github_pat_",), r"github_pat_[A-Za-z0-9_]{30,}+"),
    ("GitLab token", ("glpat-", "gldt-", "glrt-", "glptt-"), rf"gl(?:pat|dt|rt|ptt)-{_WORD}{{20,}}+(?:\.[a-z0-9]++)*+"),
    ("AWS access key", ("AKIA", "ASIA"), r"A[KS]IA[A-Z0-9]{16}(?![A-Za-z0-9])"),
    ("Google key", ("AIza", "GOCSPX-", "ya29."), rf"(?:AIza|GOCSPX-|ya29\.){_WORD}{{28,}}+"),
    ("Slack token", ("xox", "xapp-"), r"(?:xox[abeoprs]|xapp)-[0-9][A-Za-z0-9-]{16,}+"),
    ("Slack webhook", ("hooks.slack.com/",), r"hooks\.slack\.com/(?:services|workflows|triggers)/[A-Za-z0-9/]{30,}+"),
    ("Stripe key", ("k_live_", "k_test_", "whsec_"), r"(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{16,}+"),
    ("npm token", ("npm_",), r"npm_[A-Za-z0-9]{30,}+"),
    ("PyPI token", ("pypi-AgE",), rf"pypi-AgE{_WORD}{{40,}}+"),
    ("Hugging Face token", ("hf_",), r"hf_[A-Za-z0-9]{30,}+"),
    ("JSON web token", ("eyJ",), rf"eyJ{_WORD}{{8,999}}+\.eyJ{_WORD}{{8,}}+\.{_WORD}{{16,}}+"),
)
_PRIVATE_KEY = (
    r"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
    r"(?:[\s>\"']|\\[rn]|(?:Proc-Type|DEK-Info|Version|Comment):[^\r\n\\]{0,100}+)*+"
    r"(?:[A-Za-z0-9+/=]{20,}+(?:[\s>\"']|\\[rn])*+)++"
    r"(?:(?:[A-Za-z0-9+/=]{1,19}+(?:[\s>\"']|\\[rn])*+){0,2}-----END [A-Z0-9 ]{0,40}-----)?"
)
_URL_PASSWORD = r"://[^\s:/@]*+:([!$-.0-;=@-Z^_a-z~]{3,200})@[A-Za-z0-9\[]"
_NAMES = (
    "password",
    "passwd",
    "passphrase",
    "secret",
    "token",
    "key",
    "パスワード",
    "シークレット",
    "トークン",
    "キー",
)
_ASSIGNMENT = (
    r"(?=[PSTApstaパシトア])(?<!\.svg\?)"  # The token in a README's badge is public.
    r"(?ai:pass(?:word|wd|phrase)|secret|token|(?:api|access|secret|private|auth|account)[ _-]?key"
    r"|パスワード|シークレット|トークン|(?:api|アクセス|シークレット) ?キー)"
    r"[\"'`*]{0,3}[ \t\u3000]{0,20}+(?::=|=>|[=:：＝]|は[、:：]?|is:?(?= ))[ \t\u3000*]{0,20}+[\"'`「]?"
    r"([!#-&(-_a-~]{8,}+)"
)
_BEARER = r"Bearer ([A-Za-z0-9._~+/=-]{20,}+)"
# Only what chance would not put into a real token.
_PLACEHOLDER_TOKEN = r"(?i)example|your[_-]\w*?(?:api|key|token)|placeholder|redacted|x{8}|0{12}"
_PLACEHOLDER = r"(?i)example|your[_-]|xxxx|placeholder|redacted|changeme|dummy|\*\*\*|\.\.\.|(.)\1{7}"
_REFERENCE = r"[<\[{(/~]|\$[{(]|\$[A-Za-z_]+\Z|\$[A-Z_0-9]+\Z|%\w+%|%\(|[a-z]+://|[\w.]+[(\[<](?:.*[)\]>])?\Z"
_COMMON_STAND_INS = (
    r"(?i)(?:my|db|the)?[_-]?(?:pass(?:word|wd)?|pwd?|secret|token|postgres|root|admin|guest|test|user|bar)"
)


class Secret(NamedTuple):
    kind: str
    line: int
    start: int
    end: int


def find_secrets(text: str) -> list[Secret]:
    """The secrets in order. Where two rules overlap they give one secret."""
    secrets: list[Secret] = []
    line, position = 1, 0
    for kind, start, end in sorted(
        [*_tokens(text), *_escaped_tokens(text), *_passwords(text)], key=lambda found: found[1]
    ):
        if secrets and start < secrets[-1].end:
            secrets[-1] = secrets[-1]._replace(end=max(end, secrets[-1].end))
            continue
        line += line_breaks(text, position, start)
        position = start
        secrets.append(Secret(kind, line, start, end))
    return secrets


def mask(text: str) -> str:
    """The text with each secret replaced by the name of its kind."""
    parts, position = [], 0
    for secret in find_secrets(text):
        parts += [text[position : secret.start], f"[redacted {secret.kind}]"]
        position = secret.end
    return "".join(parts) + text[position:]


def _tokens(text: str) -> Iterator[tuple[str, int, int]]:
    for kind, literals, pattern in _TOKENS:
        if any(map(text.__contains__, literals)):
            # In JSON, a token at the start of a line follows the letter of `\n`.
            for found in re.finditer(rf"(?:(?<![A-Za-z0-9])|(?<=\\[nt])){pattern}", text):
                if not re.search(_PLACEHOLDER_TOKEN, found[0][:200]):
                    yield kind, *found.span()
    if "PRIVATE KEY" in text:
        for found in re.finditer(_PRIVATE_KEY, text):
            yield "private key", found.start(), found.start() + len(found[0].rstrip(" \t\r\n>\"'"))


def _escaped_tokens(text: str) -> Iterator[tuple[str, int, int]]:
    """Tools that turn HTML into Markdown put a backslash before each underscore."""
    if "\\_" in text:
        from bisect import bisect_left

        dropped = [found.start() - count for count, found in enumerate(re.finditer(r"\\_", text))]
        for kind, start, end in _tokens(text.replace("\\_", "_")):
            yield kind, start + bisect_left(dropped, start), end + bisect_left(dropped, end)


def _passwords(text: str) -> Iterator[tuple[str, int, int]]:
    if "://" in text and "@" in text:
        for found in re.finditer(_URL_PASSWORD, text):
            if not _stands_in(found[1]) and not re.fullmatch(_COMMON_STAND_INS, found[1]):
                yield "password in a URL", *found.span(1)
    lowered = text.lower()
    if any(map(lowered.__contains__, _NAMES)):
        yield from _random_values("password or key", _ASSIGNMENT, text)
    if "Bearer " in text:
        yield from _random_values("bearer token", _BEARER, text)


def _random_values(kind: str, pattern: str, text: str) -> Iterator[tuple[str, int, int]]:
    for found in re.finditer(pattern, text):
        value = found[1].rstrip(".,;")
        if not _stands_in(value) and _looks_random(value[:200]):
            yield kind, found.start(1), found.start(1) + len(value)


def _stands_in(value: str) -> bool:
    """Whether this is a placeholder, a variable, a path or a call, and not the value itself."""
    return bool(re.search(_PLACEHOLDER, value) or re.match(_REFERENCE, value))


def _looks_random(value: str) -> bool:
    """Whether it is varied, and changes between letters, digits and signs more often than words and names do."""
    if len(value) < 8 or re.fullmatch(r"[\d.:/TZ+-]+", value):
        return False
    shares = [value.count(character) / len(value) for character in set(value)]
    entropy = -sum(share * math.log2(share) for share in shares)
    pieces = re.findall(r"[A-Z]?[a-z]+|[A-Z]+|\d+|[^\w./-]", value)
    words = sum(len(piece) for piece in pieces if len(piece) >= 3 and re.search("[aeiouyAEIOUY]", piece))
    mixed = re.search(r"\d", value) is not None or len(pieces) * 3 > len(value)
    # Names such as `prod-db-credentials-v2` hold more short pieces than prose does.
    most_in_words = 0.5 if value.islower() and re.search("[-_:./]", value) else 0.8
    return entropy >= 2.7 and mixed and len(pieces) >= 4 and words < most_in_words * sum(map(len, pieces))
