"""A call's arguments as the log may hold them: without credentials, and of a bounded size."""

import json
import os
import re
from collections.abc import Iterable, Mapping
from typing import Any

from yogcfg.base.masking import Mask
from yogcfg.servers.credentials import field_secrets, literal_secrets, named_secrets, names_a_secret
from yogcfg.servers.entries import Server
from yogcfg.servers.settings import credential_variables, defaults, inherited_credentials
from yogcfg.servers.variables import VARIABLE, handed_on, references

_SECRET, _CUT = "[secret]", "[cut]"
_LONGEST, _MOST = 4096, 64  # characters of one argument as JSON, and arguments of one call
_WORD = r"""(?:"([^"\n]+)"|'([^'\n]+)'|([^\s"';&|]+))"""
# How a shell line or a header gives a credential. The first group is its name, if it has one.
_TYPED = [
    re.compile(pattern, re.MULTILINE)
    for pattern in (
        rf"(?<!\S)(?=(--?[\w.-]++)(?:[ \t]|\\\n)++(?!-){_WORD})",
        rf"\b(?:config|configure) set (\S++)[ \t]++{_WORD}",
        r'\\"([\w-]++)\\" ?: ?\\"([^"\\\n]+)',
        rf"(?<![\w-])(?=([\w-]++)={_WORD})",
        r"""(?<![\w-])(?=((?i:[\w-]{0,20}(?:cookie|authorization))):[ \t]*+([^"'\n]+))""",
        r"""()\b(?i:bearer)[ \t]++([\w.~+/=-]{6,})""",
        r"""()(?<!\S)(?:-[a-zA-Z]{0,5}[uU]|--(?:proxy-)?user)[ =]?["']?[^\s:"']*:([^\s"']+)""",
        rf"()\b(?:sshpass|login)(?: [^\n|;&]*?)? -p ?{_WORD}",
        r"""()https?://([^\s/:@"'?#]++):?@""",
    )
]
_NO_VALUE = re.compile(r"(?i:(?:bearer|basic|token) +)?\$\{?\w+\}?|true|false|none|[01]")


class LoggedArguments:
    """It knows the credentials of `servers` and of the environment. `masks` know others."""

    def __init__(self, servers: Iterable[Server], *masks: Mask) -> None:
        environ = handed_on(os.environ)
        variables, literals = inherited_credentials(environ), list[str]()
        for server in servers:
            values = {v[1]: environ[v[1]] for v in references(server) if environ.get(v[1])}
            secret = credential_variables(server, values, defaults(server))
            variables |= {name: values[name] for name in secret}
            literals += (t for t in literal_secrets(server).values() if not VARIABLE.search(t))
        labels = {value: f"${{{name}}}" for name, value in variables.items()}
        self._masks = (*masks, Mask(dict.fromkeys(literals, _SECRET) | labels))

    def fields(self, arguments: object, folder: str, current: str = "") -> dict[str, Any]:
        """What to add to a call's line. `masked` names the arguments that are not as they came."""
        if not isinstance(arguments, dict) or len(arguments) > _MOST:
            return {}
        kept, masked = {}, []
        for name, value in arguments.items():
            shown = _CUT
            try:
                shown = self._text(name) if len(name) <= _LONGEST else _CUT
                # Cut whole, since the first part of a credential might not be known as one.
                is_small = len(json.dumps(value, ensure_ascii=False, allow_nan=False)) <= _LONGEST
                kept[shown] = self._value(name, value, arguments) if is_small else _CUT
            except (ValueError, RecursionError):
                kept[shown] = _CUT
            if shown != name or kept[shown] != value:
                masked.append(shown)
        cwd = current if current and current != folder else None
        return {"arguments": kept, "masked": masked, "folder": folder, "cwd": cwd}

    def _value(self, name: str, value: Any, within: Mapping[str, Any] = {}) -> Any:
        if value in (None, "", True, False):
            return value
        if names_a_secret(name[:_LONGEST]):
            return _SECRET
        if isinstance(value, dict):
            # A header or a variable may come as `{"name": "Authorization", "value": ...}`.
            about = str(value.get("name", value.get("key", "")))
            names = {key: about if key == "value" else key for key in value}
            return {self._text(k): self._value(names[k], each, value) for k, each in value.items()}
        if isinstance(value, list):
            # Only the whole command line tells which word is the password.
            line = field_secrets(value, program=str(within.get("command", ""))[:_LONGEST])
            mask = Mask({}, {text: _SECRET for keys, text in line if not keys})
            value = [mask.known(self._text(w)) if isinstance(w, str) else w for w in value]
            options = (each if str(each).startswith("-") else "" for each in ["", *value])
            return [self._value(str(o), each) for o, each in zip(options, value, strict=False)]
        text = self._text(str(value))
        return value if text == str(value) else text

    def _text(self, text: str) -> str:
        for mask in self._masks:
            text = mask.known(text)
        typed = [
            found[found.lastindex or 0]
            for pattern in _TYPED
            for found in pattern.finditer(text)
            if not found[1] or names_a_secret(found[1])
        ]
        typed += (secret for _, secret in field_secrets(text))
        found = (each for each in (*named_secrets(text), *typed) if not _NO_VALUE.fullmatch(each))
        return Mask({}, dict.fromkeys(found, _SECRET)).text(text)
