"""What the results of all operations share. A result's fields are also its JSON."""

import json
from dataclasses import dataclass
from typing import Any, Self

import msgspec

from yogcfg.errors import YogcfgError

JSON_VERSION = 1


@dataclass(frozen=True)
class Failure:
    """An error, as data."""

    code: str
    message: str
    hint: str | None

    @classmethod
    def of(cls, error: YogcfgError) -> Self:
        return cls(error.code, error.message, error.hint)


@dataclass(frozen=True, kw_only=True)
class WriteResult:
    """`changed` says whether there was anything to write; `commit` is null in a dry run too."""

    workspace: str
    changed: bool
    commit: str | None
    warnings: tuple[str, ...]


def json_text(result: object, *, indent: int | None = 2) -> str:
    """What `--json` prints: ASCII, so that no control character of a user's reaches a terminal."""
    fields = msgspec.to_builtins(result, enc_hook=str.__str__)  # a name may be a subclass of str
    return json.dumps({"version": JSON_VERSION, **fields}, indent=indent) + "\n"


def to_json(result: object) -> dict[str, Any]:
    """A result as the object that `--json` prints."""
    parsed: dict[str, Any] = json.loads(json_text(result, indent=None))
    return parsed
