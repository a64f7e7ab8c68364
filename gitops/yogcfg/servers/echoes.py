"""What becomes of a variable's value when a server repeats it.

A credential is never shown or pinned. `${VAR}` takes its place in wording, defaults and examples.
Anywhere else in a definition a call would have to spell it, so the tool cannot be pinned.

A harmless setting stays as the server says it. Only a path or an address is pinned as `${VAR}`,
since it differs between machines, and the proxy puts this machine's value back.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from yogcfg import formats
from yogcfg.base.masking import DISTINCT, Mask
from yogcfg.servers import settings
from yogcfg.servers.credentials import literal_secrets
from yogcfg.servers.entries import Command, Server
from yogcfg.servers.fields import BY_NAME, in_order
from yogcfg.servers.variables import VARIABLE

# A call or its result has to fit what these keywords hold.
_BINDING = (
    *("enum", "const", "pattern", "required", "dependentRequired", "type", "format"),
    *("$ref", "$id", "$anchor", "$schema", "x-mcp-header"),
)
_FREE = ("default", "examples", "example")


class Echoes:
    """`values` are those that the entry expands. Of `choices`, a word in doubt is harmless."""

    def __init__(
        self,
        server: Server,
        values: Mapping[str, str],
        environ: Mapping[str, str],
        choices: frozenset[str] = frozenset(),
    ) -> None:
        self._given = (server, values, environ)
        defaults = settings.defaults(server)
        secret = settings.credential_variables(server, values, {*defaults, *choices})
        self._settings = {name: value for name, value in values.items() if name not in secret}
        inherits = isinstance(server.launch, Command)
        inherited = settings.inherited_credentials(environ) if inherits else {}
        literals = [text for text in literal_secrets(server).values() if not VARIABLE.search(text)]
        hidden = {
            **_labelled((name, value) for name, value in inherited.items() if name not in values),
            **dict.fromkeys(literals, "[secret]"),
            **_labelled((name, values[name]) for name in secret),
        }
        distinct = [row for row in self._settings.items() if len(row[1]) >= DISTINCT]
        places = _labelled(
            row for row in distinct if settings.is_location(row[1]) and row[1] not in defaults
        )
        self.mask = Mask(hidden)
        self._in_pins, self._places = Mask(hidden, places), Mask({}, places)
        self._all = Mask(hidden, _labelled(distinct))

    def among(self, tools: Any) -> "Echoes":
        """A plain word that the server offers as one of several choices is the server's own."""
        return Echoes(*self._given, frozenset(_choices(tools)))

    def pinned(self, definition: Any) -> Any:
        """A live definition, or instructions, as they are pinned. Ask `unmasked` what remains."""
        pinned = self._pinned(definition)
        return {**pinned, "name": definition["name"]} if isinstance(pinned, dict) else pinned

    def unmasked(self, pinned: Any, place: str = "") -> Iterator[tuple[str, str]]:
        """Each place that still holds a credential, with what stands for that."""
        if isinstance(pinned, dict):
            for key, item in pinned.items():
                inner = f"{place}.{self.mask.text(key)}".removeprefix(".")
                yield from (*self.unmasked(key, inner), *self.unmasked(item, inner))
        elif isinstance(pinned, list):
            for item in pinned:
                yield from self.unmasked(item, place)
        elif label := self.mask.found(pinned):
            yield place, label

    def comparable(self, value: Any) -> Any:
        """With `${VAR}` for every value. A pin and a live definition are compared in this form.

        So it does not matter what counted as harmless on the machine that made the pin.
        """
        return _mapped(value, self._all.known)

    def same(self, pinned: Any, live: Any) -> bool:
        """Whether two definitions, or two instructions, say the same, word for word."""
        return formats.same(in_order(self.comparable(pinned)), in_order(self.comparable(live)))

    def served(self, pinned: Any) -> Any:
        """A pin, or instructions, with the settings put back."""

        def filled(text: str) -> str:
            return re.sub(r"\$\{(\w+)\}", lambda f: self._settings.get(f[1], f[0]), text)

        return _mapped(pinned, filled) if self._settings else pinned

    def _pinned(self, value: Any) -> Any:
        if isinstance(value, list | tuple):
            return [self._pinned(item) for item in value]
        if isinstance(value, dict):
            return {key: self._keyword(key, item) for key, item in value.items()}
        return _mapped(value, self._in_pins.known)

    def _keyword(self, key: str, value: Any) -> Any:
        if key in BY_NAME and isinstance(value, dict):
            return {name: self._pinned(schema) for name, schema in value.items()}
        if key in _FREE:
            return _mapped(value, self._in_pins.known)
        return _mapped(value, self._places.known) if key in _BINDING else self._pinned(value)


def _labelled(values: Iterable[tuple[str, str]]) -> dict[str, str]:
    return {value: f"${{{name}}}" for name, value in sorted(values)}


def _mapped(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {key: _mapped(item, change) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_mapped(item, change) for item in value]
    return change(value) if isinstance(value, str) else value


def _choices(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        if isinstance(listed := value.get("enum"), list) and len(listed) > 1:
            words = (each for each in listed if isinstance(each, str))
            yield from filter(re.compile(r"[a-z]{1,15}(?:[-_][a-z]{1,15})*").fullmatch, words)
        value = list(value.values())
    for item in value if isinstance(value, list | tuple) else ():
        yield from _choices(item)
