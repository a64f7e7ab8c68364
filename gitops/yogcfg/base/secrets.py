"""Recognise text that looks like a credential. Best effort: known shapes, no entropy guesses.

Git never forgets, so the write path refuses such text. A refusal names the place and the kind,
and never the value. Every repetition in a rule is bounded, so a check takes linear time.
"""

import contextlib
import functools
import json
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from yogcfg.errors import RefusedError

_ALNUM = "[A-Za-z0-9]"
_AWS_NAMES = ("aws_secret_access_key", "AWS_SECRET_ACCESS_KEY", "SecretAccessKey")
# A header alone, or one around `...`, `<your key>` or a few characters and dots, holds no key.
_KEY_BODY = (
    r"(?s:(?!-----END).){0,400}?(?<![A-Za-z0-9+/])(?![xX]{16})"
    r"(?:[A-Za-z0-9+/]{48}|[A-Za-z0-9+/]{16,47}+(?!\.\.))[^-\"]{0,4000}+"
)
_NO_PASSWORD = (
    r"(?i:(?:(?:your|my|db|user)[-_]?)?(?:pass(?:word|wd)?|pwd|secret|token|api[-_]?key)"
    r"(?:[-_]?here)?|x{3,40}|\.\.\.|\[[\w-]{1,40}\]|redacted)@"
)

# Each kind, the literals that it may start with, and the pattern of the rest.
_RULES = (
    # The body is part of the match, so that a new key differs from a known one.
    ("a private key", "-----BEGIN", rf" [A-Z0-9 ]{{0,30}}PRIVATE KEY(?: BLOCK)?-----{_KEY_BODY}"),
    ("a private key", "AGE-SECRET-KEY-1", "[0-9A-Z]{58}"),
    ("a private key", "PuTTY-User-Key-File-", r"\d[^\"]{0,400}+"),
    ("an AWS access key", "AKIA ASIA ABIA ACCA", f"[A-Z0-9]{{16}}(?!{_ALNUM})"),
    ("an AWS secret key", " ".join(_AWS_NAMES), r"[\\\"' ]{0,16}[=:][\\\"' ]{0,16}[\w/+]{40}"),
    ("an Azure storage key", "AccountKey=", "[A-Za-z0-9/+]{80}"),
    ("a GitHub token", "gh", f"[pousr]_{_ALNUM}{{30,255}}"),
    ("a GitHub token", "github_pat_", r"\w{50,255}"),
    ("a GitLab token", "glpat- gldt- glrt- glptt- glcbt- gloas-", r"[\w-]{20,255}"),
    ("an Anthropic API key", "sk-ant-", r"[\w-]{20,255}"),
    ("an OpenAI API key", "sk-", rf"(?:proj|svcacct|admin)-[\w-]{{32,255}}|{_ALNUM}{{32,255}}"),
    ("an OpenRouter API key", "sk-or-v1-", r"[\w-]{32,255}"),
    ("a Google API key", "AIza", r"[\w-]{35}"),
    ("a Google OAuth secret", "GOCSPX-", r"[\w-]{24,255}"),
    ("a Google OAuth secret", "ya29.", r"[\w.-]{40,255}"),
    ("a Slack token", "xox", r"[abceprs]-\d[\w-]{10,255}"),
    ("a Slack token", "xapp-", r"\d[\w-]{10,255}"),
    ("a Slack webhook", "hooks.slack.com/services/", r"T\w{6,20}/B\w{6,20}/\w{20,64}"),
    ("a Stripe key", "sk_ rk_", f"(?:live|test)_{_ALNUM}{{20,255}}"),
    ("a Stripe key", "whsec_", f"{_ALNUM}{{30,255}}"),
    ("a Hugging Face token", "hf_", f"{_ALNUM}{{30,255}}"),
    ("an npm token", "npm_", f"{_ALNUM}{{36}}"),
    ("a PyPI token", "pypi-AgE", r"[\w-]{40,255}"),
    ("a Docker token", "dckr_pat_", r"[\w-]{24,255}"),
    ("a SendGrid key", "SG.", r"[\w-]{22}\.[\w-]{43}"),
    ("an API key", "gsk_ xai- pplx- dop_v1_ doo_v1_ dor_v1_", f"{_ALNUM}{{40,255}}"),
    ("a JSON web token", "eyJ", r"[\w-]{8,1000}+\.eyJ[\w-]{8,4000}+\.[\w-]{16,255}"),
    # `$NAME`, `{name}`, `<name>`, `%s` and `***` stand in for a password, `:8080?to=a@b` is a port,
    # and `:tag@sha256:` pins an image. A backslash ends the URL: in JSON it may spell a line break.
    (
        "a URL with a password",
        "://",
        r"[^\s/:@\"\\]{0,255}+:(?![${<*]|%[s(]|\d{1,5}[?#,;)])"
        rf"(?!{_NO_PASSWORD})"
        r"[^\s/@\"\\]{1,255}+@(?!sha256:)[\w\[]",
    ),
)
_BY_START = {start: (kind, rest) for kind, starts, rest in _RULES for start in starts.split()}


class _Found(NamedTuple):
    offset: int
    text: str
    kind: str


def refuse_secrets(text: str, place: str, known: str = "") -> None:
    """Refuse `text` if it holds a credential that is not in `known`, the text it replaces."""
    if found := _scan(text):
        old = {each.text for each in _scan(known)}
        if new := next((each for each in found if each.text not in old), None):
            raise _refusal(_where(text, new, place), new)


def refuse_secret_fields(value: Any, place: str) -> None:
    """Refuse parsed input that holds a credential, naming the field as its author wrote it."""
    for field, text in _fields(value, ""):
        if found := _scan(text):
            raise _refusal(f"the field {field} of {place}" if field else place, found[0])


def redacted(text: str) -> str:
    """`text` without its credentials, for a message that quotes what could not be parsed."""
    kept, end = [], 0
    for found in _scan(text):
        if found.offset >= end:
            kept.append(f"{text[end : found.offset]}[secret]")
        end = max(end, found.offset + len(found.text))
    return "".join(kept) + text[end:]


def shaped_secrets(text: str) -> list[str]:
    """For a mask, which also finds them once a diff has put a mark before each line."""
    return [found.text for found in _scan(text)]


def _scan(text: str) -> list[_Found]:
    """The credentials in `text`, in order. Only a rule whose literal is there is even compiled."""
    return sorted(
        _Found(match.start(), match[0], _BY_START[start][0])
        for start in [start for start in _BY_START if start in text]
        for match in _pattern(start).finditer(text)
    )


@functools.cache
def _pattern(start: str) -> re.Pattern[str]:
    """The literal comes first, since `re` then skips to it instead of trying every position."""
    literal = re.escape(start)
    # A token starts a word, or follows an escape of JSON's, of a URL's or of a terminal's.
    behind = (f"<!{_ALNUM}", r"<=\\[nrt]", "<=%[23][0-9A-F]", r"<=[\[;\d]\dm")
    edge = "|".join(f"(?{before}{literal})" for before in behind) if start[0].isalnum() else ""
    return re.compile(f"{literal}(?:{edge})(?:{_BY_START[start][1]})", re.ASCII)


def _refusal(where: str, found: _Found) -> RefusedError:
    return RefusedError(
        "secret",
        f"{redacted(where)} holds what looks like {found.kind}",
        "Git never forgets: take it out, or pass --allow secret",
    )


def _where(text: str, found: _Found, place: str) -> str:
    if place.endswith(".json"):
        with contextlib.suppress(ValueError, RecursionError):
            for field, value in _fields(json.loads(text), ""):
                if field and found.text in json.dumps(value, ensure_ascii=False):
                    return f"the field {field} of {place}"
    line = text.count("\n", 0, found.offset) + 1
    return f"line {line} of {place}" if "\n" in text else place


def _fields(value: Any, field: str) -> Iterator[tuple[str, str]]:
    """Each text with its field's name. A key counts as text of the mapping that has it."""
    if isinstance(value, str):
        yield field, value
    elif isinstance(value, Mapping):
        for key, item in value.items():
            yield field, str(key)
            yield from _fields(item, f"{field}.{key:.100}" if field else f"{key:.100}")
            if isinstance(item, str) and str(key).endswith(_AWS_NAMES):
                # This secret is known only by the name that it is given.
                yield field, f"{key}: {item}"
    elif isinstance(value, list | tuple):
        for index, item in enumerate(value):
            yield from _fields(item, f"{field}[{index}]")
