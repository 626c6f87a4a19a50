"""Secrets that can be told by their own form: providers' tokens and private keys.

The rules use ASCII look-arounds, because `\\b` sees no boundary between kana and a token.
"""

import re
from collections.abc import Iterator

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
    ("SendGrid key", ("SG.",), rf"SG\.{_WORD}{{16,99}}+\.{_WORD}{{30,}}+"),
    ("Vault token", ("hvs.", "hvb.", "hvr."), rf"hv[sbr]\.{_WORD}{{24,}}+"),
    ("age key", ("AGE-SECRET-KEY-1",), r"AGE-SECRET-KEY-1[A-Z0-9]{50,}+"),
    ("Discord webhook", ("/api/webhooks/",), rf"discord(?:app)?\.com/api/webhooks/\d{{15,25}}+/{_WORD}{{50,}}+"),
    ("Telegram token", (":AA",), rf"\d{{8,12}}+:AA{_WORD}{{30,}}+"),
    ("JSON web token", ("eyJ",), rf"eyJ{_WORD}{{8,999}}+\.eyJ{_WORD}{{8,}}+\.{_WORD}{{16,}}+"),
)
# Many providers' tokens are a prefix and then a long random string, and one rule serves them all.
_PREFIXES = (
    *("gsk_", "xai-", "r8_", "pplx-", "csk-", "nvapi-", "tvly-", "pcsk_", "lsv2_", "fw_", "sk_", "key-"),
    *("dop_v1_", "doo_v1_", "dapi", "dckr_pat_", "sbp_", "sb_secret_", "pscale_", "nfp_", "rnd_", "fo1_", "tskey-"),
    *("shpat_", "shpss_", "shpca_", "sq0atp-", "sq0csp-", "xkeysib-", "lin_api_", "ntn_", "secret_", "figd_"),
    *("ATATT", "ATBB", "PMAK-", "NRAK-", "glsa_", "glc_", "sntrys_", "sntryu_", "sqp_", "squ_", "pul-", "dp.st."),
    *("dp.pt.", "rubygems_", "CCIPAT_", "bkua_", "ops_", "atlasv1.", "cfut_"),
)
_SHORT_TEXT = 500
_AFTER_A_PREFIX = rf"{_WORD}{{24,}}+"
# Between a private key's lines: whitespace, Markdown's quote marks, or the quotes and `\n` of a string in code.
_KEY_GAP = r"(?:[\s>\"']|\\[rn])"
_PRIVATE_KEY = (
    r"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
    rf"(?:{_KEY_GAP}*+(?:Proc-Type|DEK-Info|Version|Comment):[^\r\n\\]{{0,100}}+){{0,8}}+{_KEY_GAP}*+"  # Headers.
    rf"(?:[A-Za-z0-9+/=]{{20,}}+{_KEY_GAP}*+)++"  # Full lines of base64.
    rf"(?:(?:[A-Za-z0-9+/=]{{1,19}}+{_KEY_GAP}*+){{0,2}}"  # A short last line and a checksum,
    r"-----END [A-Z0-9 ]{0,40}-----)?"  # and the end, unless the key was cut off.
)
# Signs that a token is made up. Each is too long to turn up in a real one by chance.
_PLACEHOLDER_TOKEN = r"(?i)example|your[_-]\w*?(?:api|key|token)|placeholder|redacted|x{8}|0{12}"
# A token does not start inside a word, except after the letter of JSON's `\n` or `\t`.
_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nt]))"
# Hexadecimal, or a mix of cases and digits, in one stretch: no name made of words has either.
_RANDOM_STRETCH = r"[0-9a-f]{24}|(?<![A-Za-z0-9])(?=[a-z0-9]*+[A-Z])(?=[A-Za-z]*+[0-9])[A-Za-z0-9]{16}"

Found = tuple[str, int, int]  # Kind, start and end.


def find(text: str) -> Iterator[Found]:
    yield from _tokens(text)
    yield from _escaped_tokens(text)


def _tokens(text: str) -> Iterator[Found]:
    for kind, literals, pattern in _TOKENS:
        if any(map(text.__contains__, literals)):  # Faster than a generator, and this runs on every indexed text.
            for found in re.finditer(_START + pattern, text):
                if not re.search(_PLACEHOLDER_TOKEN, found[0][:200]):
                    yield kind, *found.span()
    # In a long text, one look saves one for each prefix. For a hook's short one, compiling it would cost more.
    may_hold_one = len(text) < _SHORT_TEXT or re.search("[A-Za-z0-9]{16}", text)
    for prefix in filter(text.__contains__, _PREFIXES) if may_hold_one else ():
        for found in re.finditer(
            rf"{re.escape(prefix)}(?<![\w/-].{{{len(prefix)}}})({_AFTER_A_PREFIX})", text, re.ASCII
        ):
            rest = found[1][:200]
            if re.search(_RANDOM_STRETCH, rest) and not re.search(_PLACEHOLDER_TOKEN, rest):
                yield "provider's token", *found.span()
    if "PRIVATE KEY" in text:
        for found in re.finditer(_PRIVATE_KEY, text):
            key = found[0].rstrip(" \t\r\n>\"'")
            yield "private key", found.start(), found.start() + len(key)


def _escaped_tokens(text: str) -> Iterator[Found]:
    """Tools that turn HTML into Markdown put a backslash before each underscore."""
    if "\\_" in text:
        from bisect import bisect_left

        # Where each backslash stood, in the text without them. Those before an offset are added back to it.
        dropped = [found.start() - count for count, found in enumerate(re.finditer(r"\\_", text))]
        for kind, start, end in _tokens(text.replace("\\_", "_")):
            yield kind, start + bisect_left(dropped, start), end + bisect_left(dropped, end)
