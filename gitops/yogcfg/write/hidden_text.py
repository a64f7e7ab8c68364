"""Keep text that a reviewer cannot see out of the pins, unless the operator has been shown it."""

import contextlib
from collections.abc import Iterator
from typing import Any

from yogcfg import formats
from yogcfg.base.secrets import redacted
from yogcfg.errors import InvalidInputError, RefusedError
from yogcfg.servers.invisible import described, hiding_lines, visible
from yogcfg.snapshot import layout
from yogcfg.snapshot.tree import Blob, Changes, Snapshot

_SHOWN = 10


def check_hidden_text(before: Snapshot, changes: Changes, *, is_allowed: bool) -> list[str]:
    """Refuse pins that bring new hidden characters, or warn of them."""
    found = []
    for path, change in changes.items():
        if isinstance(change, Blob) and layout.is_under(path, layout.PINS):
            lines = _hiding_lines(change.data, path)
            if lines and (old := before.entry(path)) and old.is_file:
                known = set(_hiding_lines(before.data(old), path))
                lines = [line for line in lines if line not in known]
            found += [f"{visible(path)} has {redacted(described(line))}" for line in lines]
    if found[_SHOWN:]:
        found[_SHOWN:] = [f"and {len(found) - _SHOWN:,} more lines have such characters"]
    if found and not is_allowed:
        cause = "this would pin characters that a model reads and a reviewer cannot see:"
        hint = "if you trust them, accept them with --allow control"
        raise RefusedError("control", "\n  ".join([cause, *found]), hint)
    return found


def _hiding_lines(data: bytes, path: str) -> list[str]:
    value: Any = data.decode("utf-8-sig", errors="replace")
    if path.endswith(".json"):
        with contextlib.suppress(InvalidInputError):
            value = formats.load(data, path).value
    return list(dict.fromkeys(line for text in _texts(value) for line in hiding_lines(text)))


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        yield from _texts([*value, *value.values()])
    elif isinstance(value, list):
        for item in value:
            yield from _texts(item)
