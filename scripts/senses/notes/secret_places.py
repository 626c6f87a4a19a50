"""Secrets that are told by where they stand: after a name, a flag or a header, in a URL, a sentence or a table.

A value in such a place is then judged: it may only name a secret, stand in for one or describe one.
Every repeat in a pattern is bounded or possessive, so the time grows in step with the text.
"""

import math
import re
from collections.abc import Callable, Iterator

from senses.notes.secret_tokens import Found

_PASSWORD = "password or key"

# The words that a name is looked for by, each with the whole name as a pattern that starts at that word.
_PASSWORD_NAMES = {
    "pass": r"pass(?:word|wd|phrase|code)|(?:(?<=[a-z0-9]_)|(?<=[a-z][.])|(?<=store)|(?<=key)|(?<=-pass ))pass",
    "pwd": "pwd",
    "パス": "パスワード|パスフレーズ",
}
_KINDS_OF_KEY = "api app access secret private auth account master client signing encryption license service admin"
_KEY_NAMES = {
    "secret": r"secret(?:_key_base)?",
    "token": "token",
    "credential": "credentials?",
    "salt": "salt",
    "auth": r"(?<=[\"_])auth",
    "session": "sessionid",
    "sig": r"(?<=[?&])sig(?:nature)?",
    "key": "(?:" + "|".join(f"(?<={kind})|(?<={kind}[ _-])" for kind in _KINDS_OF_KEY.split()) + ")key"
    r"|(?-i:(?<=[A-Z]_)KEY|(?<=[a-z]-)Key)",
    "シークレット": "シークレット",
    "トークン": "トークン",
    "キー": "(?:(?<=api)|(?<=api )|(?<=アクセス)|(?<=シークレット)|(?<=マスター)|(?<=ライセンス)|(?<=暗号化))キー",
    "鍵": "(?:(?<=暗号)|(?<=暗号化)|(?<=署名)|(?<=秘密))鍵",
}
# After these words a token or a key identifies something and opens nothing, as in .NET's PublicKeyToken.
_OPENS_NOTHING = (
    r"(?:public[ _-]?key|(?:next|prev|previous)[ _-]?page|next|continuation|pagination|idempotency)[ _-]?token"
    r"|(?:public|publishable|_pub|cache|idempotency|partition|sort|websocket)[_-]key"
)

# What may follow a name: _PROD, a remark in brackets, a closing quote or bold marks.
_END_OF_NAME = r"(?:_(?:prod|dev|test|stag|live)[a-z]*+|_?\d)?(?: ?[(（][^()（）\n]{1,20}+[)）])?[\"'`*]{0,3}+"
_ASSIGNS = r"[ \t\u3000]{0,20}+(?::=|=>|[=:：＝>|])"
# "is" or a colon, perhaps after a few words, as in "for staging is"; or a particle; or only a space.
_SAYS = r"(?: [\w.-]{1,30}+){0,5}?(?: (?:is|was|to):?(?: now)?|:)(?= )|[はを][、:：]?|(?=[ 「])"
_VALUE = r"[ \t\u3000*]{0,20}+[\"'`「]?(?:base64:)?([!#-&(-_a-~]{6,2000}+)"  # ASCII with no space or quote.
_ENDS_A_VALUE = r"</|\][\](]|\*\*|;(?:[A-Za-z ]+=|\Z)|&\w+=|\|\Z"

# The line of dashes under a table's headings, and its rows.
_REST_OF_A_TABLE = r" *+\|[ :|]*+-[-: |]*+\r?\n(?: *+\|(?![ :|]*+-[-: |]*+\r?\n)[^\n]*+\n?)*+"

_ARGUMENT = r"[\"']?([!#-&(-_a-~]{3,}+)"
_LATER_ON_THE_LINE = r"[^\n|;]{0,200}? "

_JUDGED_CHARACTERS = 200
# Signs that a value is made up. The last is one character eight times over.
_PLACEHOLDER = r"(?i)example|your[_-]|xxxx|placeholder|redacted|changeme|dummy|\*\*\*|\.\.\.|(.)\1{7}"
# The start of a value that only says where the secret is.
_REFERENCE = (
    r"[<\[{(]|~/|\.{0,2}/[a-z.][a-z0-9._-]*+(?:/|\Z)"  # <placeholder>, or a path
    r"|\$[{(]|\$[A-Za-z_]+\Z|\$[A-Z_0-9]+\Z"  # ${NAME}, $(command) or $NAME
    r"|%\w+%|%\("  # %NAME% or %(name)s
    r"|[a-z]+://|arn:|#\d+\Z|[\w.+-]++@[\w-]++\.[a-z.]++\Z"  # a URL, an AWS resource, an issue or a mail address
    r"|[\w.]++[(\[<](?:.*[)\]>])?\Z"  # getenv(name) or config[name]
    r"|[A-Z]++\d*+(?:_[A-Z0-9]++)++\Z"  # A_VARIABLE
)
_STAND_IN = r"(?i)(?:my|db|the)?[_-]?(?:pass(?:word|wd)?|pwd?|secret|token|postgres|root|admin|guest|test|user|bar)"
# Algorithms, standards and products, which are what a sentence about passwords names most.
_TECHNICAL_TERM = (
    r"(?i)1password\w*|(?:oauth|auth|argon|pbkdf|[bs]crypt|sha|md|aes|rsa|[hrep]s|ed|ecdsa|hmac|base|utf|iso|rfc|fips"
    r"|nist|tls|ssl|fido|pkcs|x|k|v|s|ec|sp|uuid|ipv|varchar|char|int|[pm]r#|keepass|log|win(?:dows)?)\d+[a-z]{0,9}\d*"
)
_NUMBER_OR_TIME = r"[\d.,:/TZ%+-]+[a-z]{0,3}"
_JOINERS = r"[-_./:=,]+"
# A word, a run of capitals, a number or a sign. The signs that join the words of a name are left out.
_PIECE = r"[A-Z]?[a-z]+|[A-Z]+|\d+|[^\w./-]"


def _is_key(value: str) -> bool:
    """Whether it looks generated."""
    return not _stands_in(value) and not _is_a_name(value) and _looks_random(value[:_JUDGED_CHARACTERS])


def _is_password(value: str) -> bool:
    """Whether it looks generated, or chosen by a person: a word with digits or signs, such as Summer2026!"""
    if len(value) < 6 or _stands_in(value) or _is_a_name(value):
        return False
    value = value[:_JUDGED_CHARACTERS]
    is_dressed_up = re.search(r"[A-Za-z]{3}", value) and re.search(r"\d|[!@#$%^&*+].", value)
    return bool(is_dressed_up) or _looks_random(value)


def _is_literal(value: str) -> bool:
    """For a place where only a password can stand, such as a URL's. There even plain words are one."""
    return not _stands_in(value) and not re.fullmatch(_STAND_IN, value)


def _is_passphrase(value: str) -> bool:
    return not _stands_in(value) and re.fullmatch(r"[a-z]{3,}+(?:-[a-z]{3,}+){3,}", value) is not None


def _stands_in(value: str) -> bool:
    """Whether this is a placeholder, a variable, a path or a call, and not the value itself."""
    start = value[:_JUDGED_CHARACTERS]
    return bool(re.search(_PLACEHOLDER, start) or re.match(_REFERENCE, start))


def _is_a_name(value: str) -> bool:
    """A technical term, or several plain parts joined, such as `tls-v2-2026` or `1Password/Eng/db01`."""
    parts = [part for part in re.split(_JOINERS, value[:_JUDGED_CHARACTERS]) if part]
    if len(parts) == 1:
        return re.fullmatch(f"{_TECHNICAL_TERM}|{_NUMBER_OR_TIME}", parts[0]) is not None
    return all(map(_is_plain, parts))


def _is_plain(part: str) -> bool:
    """A word or an abbreviation, perhaps with a number, or a few such in CamelCase."""
    if re.fullmatch(_TECHNICAL_TERM, part) or re.fullmatch(r"[a-z]\d+[a-z]", part):
        return True
    pieces = re.findall(_PIECE, part)
    return part.isalnum() and (len(pieces) <= 2 or all(_is_like_a_word(piece) for piece in pieces[:-1]))


def _looks_random(value: str) -> bool:
    """Whether it is varied, and changes between letters, digits and signs more often than words and names do."""
    if len(value) < 8 or re.fullmatch(_NUMBER_OR_TIME, value) or _entropy(value) < 2.7:
        return False
    pieces = re.findall(_PIECE, value)
    if len(pieces) < 4:
        return False
    has_digit = re.search(r"\d", value) is not None
    has_short_pieces = len(pieces) * 3 > len(value)
    if not has_digit and not has_short_pieces:
        return False
    in_words = sum(len(piece) for piece in pieces if _is_like_a_word(piece))
    return in_words < 0.8 * sum(map(len, pieces))


def _entropy(value: str) -> float:
    """Shannon entropy, in bits a character."""
    shares = [value.count(character) / len(value) for character in set(value)]
    return -sum(share * math.log2(share) for share in shares)


def _is_like_a_word(piece: str) -> bool:
    return len(piece) >= 3 and re.search("[aeiouyAEIOUY]", piece) is not None


# Places other than after a name.
# The kind, a word that must be present, a pattern whose group is the value, and what judges the value.
_RULES: tuple[tuple[str, str, str, Callable[[str], bool]], ...] = (
    ("password in a URL", "://", r"://[^\s:/@]{0,200}+:([!$-.0-;=@-Z^_a-z~]{3,200})@[A-Za-z0-9\[]", _is_literal),
    ("bearer token", "bearer ", r"(?i)bearer ([A-Za-z0-9._~+/=-]{20,}+)", _is_key),
    (_PASSWORD, "basic ", r"(?i)authorization[\"': =]{1,5}+basic ([A-Za-z0-9+/]{12,}+=*+)", _is_key),
    (_PASSWORD, "curl ", rf"curl{_LATER_ON_THE_LINE}(?:-u|--user)[ =]?[\"']?[^\s:]{{0,99}}+:{_ARGUMENT}", _is_password),
    (_PASSWORD, " -p", rf"(?:mysql|mariadb)\w{{0,9}}+{_LATER_ON_THE_LINE}-p{_ARGUMENT}", _is_password),
    (_PASSWORD, " -p", rf"(?:sshpass| login|mongo)\w{{0,9}}+{_LATER_ON_THE_LINE}-p {_ARGUMENT}", _is_password),
    (_PASSWORD, "redis-cli", rf"redis-cli{_LATER_ON_THE_LINE}-a {_ARGUMENT}", _is_password),
    (_PASSWORD, "identified by", rf"(?i)identified by {_ARGUMENT}", _is_password),
    (_PASSWORD, " as the ", r"(?<!\S)[\"'`]?([!#-&(-_a-~]{6,99}+)[\"'`]? as the (?:\w++ )?password", _is_password),
    (_PASSWORD, "login is ", rf"login is [\w.@-]{{1,99}}+ ?/ ?{_ARGUMENT}", _is_password),
    (_PASSWORD, "pass", r"PASS(?:WORD|PHRASE)?=[\"']?([a-z-]{15,}+)", _is_passphrase),
)


def find(text: str) -> Iterator[Found]:
    """A pattern is tried only where its word stands. That spares most hooks compiling it, and the index a slow scan."""
    lowered = text.replace("İ", "I").lower()  # That letter alone would grow longer, and shift the offsets.
    for kind, word, pattern, is_secret in _RULES:
        if word in lowered and (word != "://" or "@" in text):
            for start, end in _lines_with(word, lowered):
                for found in re.compile(pattern).finditer(text, start, end):
                    yield from _judged(kind, found, is_secret)
    for names, is_secret in ((_PASSWORD_NAMES, _is_password), (_KEY_NAMES, _is_key)):
        for word, name in names.items():
            if word in lowered:
                yield from _after_name(text, lowered, word, name, is_secret)


def _lines_with(word: str, lowered: str) -> Iterator[tuple[int, int]]:
    end = 0
    while (place := lowered.find(word, end)) >= 0:
        start = lowered.rfind("\n", end, place) + 1 or end
        end = lowered.find("\n", place) + 1 or len(lowered)
        yield start, end


def _after_name(text: str, lowered: str, word: str, name: str, is_secret: Callable[[str], bool]) -> Iterator[Found]:
    # The token in a badge of a README is public, and so is the name of a secret after an AWS account number.
    whole_name = re.compile(rf"(?ai)(?<!\.svg\?)(?<![0-9]{{12}}:)(?:{name})")
    headings_end = 0
    for occurrence in re.finditer(word, lowered):
        named = whole_name.match(text, occurrence.start())
        if not named or re.search(f"(?:{_OPENS_NOTHING})$", lowered[max(named.start() - 20, 0) : named.end()]):
            continue
        for link in (_ASSIGNS, _SAYS):
            if found := re.compile(f"(?a){_END_OF_NAME}(?:{link}){_VALUE}").match(text, named.end()):
                yield from _judged(_PASSWORD, found, is_secret)
        is_a_cell = text[named.end() : named.end() + 20].lstrip(" *").startswith("|")
        if is_a_cell and named.end() > headings_end:
            headings_end = text.find("\n", named.end()) + 1 or len(text)
            yield from _in_columns(text, headings_end, whole_name, is_secret)


def _judged(kind: str, found: re.Match[str], is_secret: Callable[[str], bool]) -> Iterator[Found]:
    value = re.split(_ENDS_A_VALUE, found[1], maxsplit=1)[0].rstrip(".,;:")
    if "(" not in value:
        value = value.removesuffix(")")
    is_a_plain_word = value.isalpha() and value[1:].islower() and is_secret is not _is_literal
    if not is_a_plain_word and is_secret(value):
        yield kind, found.start(1), found.start(1) + len(value)


def _in_columns(text: str, start: int, name: re.Pattern[str], is_secret: Callable[[str], bool]) -> Iterator[Found]:
    """The cells of a Markdown table that stand under a heading such as Password. The headings end at `start`."""
    rows = re.compile(_REST_OF_A_TABLE).match(text, start)
    if not rows:
        return
    headings = text[text.rfind("\n", 0, start - 1) + 1 : start].split("|")
    columns = {place for place, cell in enumerate(headings) if _ends_with(name, cell.rstrip(" *"))}
    for row in rows[0].splitlines(keepends=True):
        for place, cell in enumerate(row.split("|")):
            value = cell.strip().strip("`")
            if place in columns and value.isascii() and " " not in value and is_secret(value):
                yield _PASSWORD, start + cell.index(value), start + cell.index(value) + len(value)
            start += len(cell) + 1
        start -= 1  # The last cell has no bar after it.


def _ends_with(name: re.Pattern[str], heading: str) -> bool:
    return any(found.end() == len(heading) for found in name.finditer(heading))
