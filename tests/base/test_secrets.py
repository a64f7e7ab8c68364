import json

import pytest

from yogcfg.base.secrets import redacted, refuse_secret_fields, refuse_secrets
from yogcfg.errors import RefusedError

BODY = "a1B2c3D4" * 6
KEY = "-----BEGIN RSA " + "PRIVATE KEY-----\n"
# A bar keeps other scanners from matching this file, and a star stands for BODY.
SHAPES = {
    "private key": [KEY + "*", "AGE-SECRET|-KEY-1" + "Q7" * 29, "PuTTY-User|-Key-File-3: *"],
    "AWS access key": ["AK|IA" + "Q7" * 8, "AS|IA" + "Q7" * 8],
    "AWS secret key": ["aws_secret|_access_key     = *", '"Secret|AccessKey": "*"'],
    "Azure": ["Account|Key=**"],
    "GitHub": ["ghp|_*", "ghs|_*", "github|_pat_*_*"],
    "GitLab": ["glpat|-*"],
    "Anthropic": ["sk|-ant-api03-*"],
    "OpenAI": ["sk|-proj-*", "sk|-*"],
    "OpenRouter": ["sk|-or-v1-*"],
    "Google": ["AI|za*", "GOCSPX|-*", "ya29|.c.*"],
    "Slack": ["xox|b-1*", "xapp|-1-*", "https://hooks.slack|.com/services/T0000000/B0000000/*"],
    "Stripe": ["sk|_live_*", "rk|_test_*", "whsec|_*"],
    "Hugging Face": ["hf|_*"],
    "npm": ["npm|_*"],
    "PyPI": ["pypi|-AgE*"],
    "Docker": ["dckr|_pat_*"],
    "SendGrid": [f"SG|.{BODY[:22]}.*"],
    "an API key": ["gsk|_*", "xai|-*", "pplx|-*", "dop|_v1_*"],
    "JSON web token": ["ey|J*.eyJ*.*", "ey|J*******.eyJ*.*"],
    "URL with a password": ["postgres://app:*@db", "redis://:*@[::1]"],
}
SECRETS = [
    (kind, shape.replace("|", "").replace("*", BODY))
    for kind, shapes in SHAPES.items()
    for shape in shapes
]
TOKEN = "ghp" + "_" + BODY


@pytest.mark.parametrize(("kind", "secret"), SECRETS, ids=[kind for kind, _ in SECRETS])
def test_a_refusal_names_the_field_and_the_kind_and_not_the_value(kind, secret):
    value = {"notes": ["see\n" + secret]}
    for refuse, given in ((refuse_secrets, json.dumps(value)), (refuse_secret_fields, value)):
        with pytest.raises(RefusedError, match=rf"field notes\[0\] of a.json .*{kind}") as caught:
            refuse(given, "a.json")
        assert BODY[:16] not in caught.value.message


@pytest.mark.parametrize("before", ["", "TOKEN=", "MY_", "?t%3D", "\x1b[32m", "\x1b[0m", "high-"])
def test_a_token_is_found_wherever_a_word_starts(before):
    with pytest.raises(RefusedError, match="line 2 of log"):
        refuse_secrets(f"first\n{before}{TOKEN}", "log")


@pytest.mark.parametrize(
    "text",
    [
        "0123456789" * 4,
        "task-" + BODY,
        "https://u:$PASS@h and https://%s:%s@h and https://u:<password>@h",
        "http://h:80?to=a@b.c",
        "http://h:port\nme@b.c",
        "ssh://git@h:22/a.git@" + "0a" * 20,
        "docker://alpine:3.20@sha256:" + "0a" * 32,
        "-----BEGIN PUBLIC KEY-----",
        "postgres://user:password@host and https://me:YOUR_TOKEN@h and amqp://u:xxxx@h",
        KEY + "...\n-----END RSA PRIVATE KEY-----\n" + BODY,
        KEY + "MIIEvQIBADANBgkqhkiG...",
        KEY + "<paste your key here>",
    ],
)
def test_ordinary_text_passes(text):
    refuse_secrets(json.dumps([text]), "a.json")
    refuse_secret_fields([text], "a.json")


@pytest.mark.parametrize(
    "text",
    [
        "postgres://user:password1@host",
        KEY + f"Proc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,0A\n\n{BODY}",
        KEY + BODY + "...",
    ],
)
def test_what_only_resembles_a_placeholder_is_a_secret(text):
    with pytest.raises(RefusedError):
        refuse_secrets(text, "a")


def test_a_known_key_passes_and_its_replacement_does_not():
    refuse_secrets(KEY + BODY, "key", known=KEY + BODY)
    with pytest.raises(RefusedError):
        refuse_secrets(KEY + BODY[::-1], "key", known=KEY + BODY)


def test_a_secret_is_known_by_the_name_of_its_field():
    with pytest.raises(RefusedError, match="the field env of a holds .* AWS secret key"):
        refuse_secret_fields({"env": {"AWS_SECRET" + "_ACCESS_KEY": BODY}}, "a")


def test_redaction_covers_secrets_that_overlap():
    assert redacted(f"a {TOKEN} b https://u:{TOKEN}@h c") == "a [secret] b https[secret] c"
