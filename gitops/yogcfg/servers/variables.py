"""Expand `${VAR}` and `${VAR:-default}` in an entry, and keep the values out of sight.

Expansion makes one pass, so a value that holds `${OTHER}` stays as it is.
"""

import functools
import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote

from yogcfg.errors import InvalidInputError
from yogcfg.servers.entries import Launch, Server
from yogcfg.snapshot import layout

VARIABLE = re.compile(r"\$\{([A-Za-z_][A-Za-z0-9_]*)(?::-([^}]*))?\}")

# A shorter value, such as `1` or `info`, turns up inside other words by chance.
_DISTINCT_LENGTH = 6
# What these keys hold is part of a definition's structure, whatever a variable happens to be.
_STRUCTURAL = ("type", "required", "format", "$schema", "$ref")


@dataclass(frozen=True)
class Expanded:
    """What to start or reach. Pass whatever the server says through `mask` before showing it."""

    launch: Launch = field(repr=False)
    values: tuple[tuple[str, str], ...] = field(repr=False)  # taken from the environment

    def mask(self, text: str) -> str:
        """`text` with `${VAR}` for each expanded value; for a short one, only as a whole word."""
        return self._replaced(text, short=True)

    def masked(self, value: Any) -> Any:
        """A live definition, or instructions, as they are pinned and compared with a pin."""
        if not self.values:
            return value
        if isinstance(value, dict):
            kept = (*_STRUCTURAL, "name") if "inputSchema" in value else _STRUCTURAL
            return {
                key: item if key in kept and not isinstance(item, dict) else self.masked(item)
                for key, item in value.items()
            }
        if isinstance(value, list | tuple):
            return [self.masked(item) for item in value]
        return self._replaced(value, short=False) if isinstance(value, str) else value

    def _replaced(self, text: str, *, short: bool) -> str:
        names = self._names
        patterns = [
            re.escape(form) if len(form) >= _DISTINCT_LENGTH else rf"(?<!\w){re.escape(form)}(?!\w)"
            for form in names
            if form in text and (short or len(form) >= _DISTINCT_LENGTH)
        ]
        if not patterns:
            return text
        return re.sub("|".join(patterns), lambda found: f"${{{names[found[0]]}}}", text)

    @functools.cached_property
    def _names(self) -> dict[str, str]:
        """Each way in which a server may repeat a value, longest first, with the variable."""
        forms = {
            form: name
            for name, value in self.values
            for form in (
                value,
                json.dumps(value)[1:-1],
                repr(value)[1:-1],
                quote(value, safe="", errors="surrogateescape"),
                *(line.strip() for line in value.splitlines()),
            )
            if form.strip()
        }
        return dict(sorted(forms.items(), key=lambda row: -len(row[0])))


def expand(server: Server, environ: Mapping[str, str]) -> Expanded:
    """As in a shell, a default also stands in for a variable that is set but empty."""
    require_variables(server, environ.__contains__)
    values: dict[str, str] = {}

    def value_of(found: re.Match[str]) -> str:
        name, default = found.groups()
        if environ.get(name):
            values[name] = environ[name]
            return environ[name]
        return default or ""

    launch = server.launch.mapped(lambda text: VARIABLE.sub(value_of, text))
    return Expanded(launch, tuple(sorted(values.items())))


def require_variables(server: Server, is_set: Callable[[str], bool]) -> None:
    """Refuse a server that needs a variable which is not set. No value is looked at."""
    needed: list[str] = []

    def note(text: str) -> str:
        needed.extend(found[1] for found in VARIABLE.finditer(text) if found[2] is None)
        return text

    server.launch.mapped(note)
    if unset := [name for name in dict.fromkeys(needed) if not is_set(name)]:
        raise InvalidInputError(
            "unset-variable",
            f"the server {server.name} needs {', '.join(unset)}, which the environment lacks",
            f"set it, or give it a default as in ${{{unset[0]}:-value}}",
            path=layout.SERVERS,
        )
