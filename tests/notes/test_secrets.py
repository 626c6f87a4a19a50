"""Every token here is made up, and put together at run time so that no scanner takes this file for a leak."""

import random
import string

import pytest

from senses.notes.secrets import find_secrets, mask
from senses.notes.text import decode


def noise(length, alphabet=string.ascii_letters + string.digits, seed=0):
    return "".join(random.Random(length + 1000 * seed).choices(alphabet, k=length))


DASHES = "-" * 5
TOKENS = [
    ("Anthropic key", "sk-" + "ant-api03-" + noise(93) + "AA"),
    ("OpenAI key", "sk-" + "proj-" + noise(60) + "_" + noise(20)),
    ("OpenAI key", "sk-" + noise(48)),
    ("GitHub token", "gh" + "p_" + noise(36)),
    ("GitHub token", "github" + "_pat_" + noise(22) + "_" + noise(59)),
    ("GitLab token", "gl" + "pat-" + noise(20)),
    ("AWS access key", "AK" + "IA" + noise(16, string.ascii_uppercase + "234567")),
    ("Google key", "AI" + "za" + noise(35)),
    ("Slack token", "xo" + "xb-" + noise(12, string.digits) + "-" + noise(24)),
    ("Stripe key", "sk" + "_live_" + noise(24)),
    ("npm token", "np" + "m_" + noise(36)),
    ("Hugging Face token", "h" + "f_" + noise(34, string.ascii_letters)),
    ("JSON web token", "ey" + "J" + noise(17) + ".ey" + "J" + noise(40) + "." + noise(43)),
    ("private key", f"{DASHES}BEGIN RSA PRIVATE KEY{DASHES}\n{noise(64)}\nAb==\n{DASHES}END RSA PRIVATE KEY{DASHES}"),
]


@pytest.mark.parametrize("prose", ["The key is {}.", "キーは{}です。", "`{}`", '"a\\n{}"', "API_KEY={}", "_{} _"])
@pytest.mark.parametrize(("kind", "token"), TOKENS, ids=[kind for kind, _ in TOKENS])
def test_a_token_is_found_and_masked_in_english_and_japanese(kind, token, prose):
    text = "😀\r\n" + prose.format(token)
    [secret] = find_secrets(text)
    assert (secret.kind, secret.line, text[secret.start : secret.end]) == (kind, 2, token)
    assert mask(text) == text.replace(token, f"[redacted {kind}]")
    assert find_secrets(mask(text)) == []


@pytest.mark.parametrize(
    "prose",
    [
        "password = {}",
        'DB_PASSWORD="{}"',
        '{{"apiKey": "{}"}}',
        "**Password:** `{}`",
        "The password is {}.",
        "aws_secret_access_key = {}",
        "パスワードは{}です",
        "APIキー：「{}」",
        "接続先はpostgres://app:{}@db.internal/mainです",
        "Authorization: Bearer {}",
        "https://e.com/?token={}",
    ],
)
def test_a_random_value_is_found_by_what_stands_before_it(prose):
    for value in (noise(24), noise(40, "0123456789abcdef"), noise(10) + "!$" + noise(9)):
        if "Bearer" not in prose or value.isalnum():
            text = prose.format(value)
            assert [text[secret.start : secret.end] for secret in find_secrets(text)] == [value]


def test_nearly_every_generated_password_is_found():
    missed = [seed for seed in range(1000) if not find_secrets("password: " + noise(16, seed=seed))]
    assert len(missed) <= 20


@pytest.mark.parametrize(
    "text",
    [
        "sk-" + "ant-api03-" + "x" * 40,
        "sk-" + "ant-your-api-key-goes-here-please",
        "AK" + "IAIOSFODNN7EXAMPLE",
        "the task-" + noise(40),
        "npm_config_registry and hf_hub_download",
        "password = os.environ['DB_PASSWORD_2']",
        "password: ${DB_PASSWORD_V2}",
        "password: <your-password-1>",
        "token = getAccessTokenV2(user1)",
        "token = response.data.oauth2_token",
        "secret: prod-db-credentials-v2",
        "secret: arn:aws:secretsmanager:us-east-1:123456789012:secret:db",
        "password: op://vault1/db2/password",
        "![coverage](https://e.com/badge.svg?token=" + noise(10) + ")",
        "System.Web, Version=4.0.0.0, Culture=neutral, PublicKeyToken=b03f5f7f11d50a3a",
        '<assemblyIdentity name="Json" publicKeyToken="30ad4fe6b2a6aeed" />',
        "The public key token is 31bf3856ad364e35.",
        "public_key_token: cc7b13ffcd2ddd51",
        '"nextPageToken": "' + noise(24) + '"',
        "--continuation-token " + noise(24),
        "IDEMPOTENCY_KEY=" + noise(24),
        "Sec-WebSocket-Key: " + noise(22) + "==",
        "The token is base64url-encoded.",
        "token: 2026-01-02T03:04:05Z",
        "パスワードは1Passwordに保存する",
        "postgres://user:password@localhost/db and redis://:${PASS}@host and https://host:8080/a@b",
        f"A key starts with {DASHES}BEGIN PRIVATE KEY{DASHES} and a newline.",
    ],
)
def test_placeholders_and_talk_about_secrets_pass(text):
    assert mask(text) == text


def test_the_sample_vaults_raise_no_alarm(sample_data):
    notes = (sample_data / "vaults").rglob("*.md")
    assert [path for path in notes if find_secrets(decode(path.read_bytes())[0])] == []


def test_a_token_whose_underscores_a_clipper_escaped_is_masked():
    token = "ghp\\_" + "Zq7Lm2Xv9Rt4Kp8Wn3Yb6Hd1Fs5Gj0CaZq7L"
    assert mask(f"a\\_b {token} c\\_d") == "a\\_b [redacted GitHub token] c\\_d"
