"""Read a file of rows, in JSON Lines, JSON or YAML, so that a fault in any row names its line.

Every scalar is read as the text that was written, so a version `1.10` does not become `1.1`.
"""

import contextlib
import functools
import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from yogcfg import formats
from yogcfg.base.text import decode
from yogcfg.errors import InvalidInputError, YogcfgError

MAX_FILE_BYTES = 128 << 20

_LINE_END = re.compile(r"\r\n|\r|\n")
_TWO_OBJECTS = re.compile(r"\s*+\{[^\r\n]*\}[ \t]*+[\r\n]\s*+\S")
_NUMBER = re.compile(r"([0-9]{1,20})(?:\.0+)?")


@dataclass(frozen=True, slots=True)
class Row:
    fields: dict[str, Any]
    path: str
    line: Callable[[], int]  # costly to find in a JSON document, so found only for an error

    @contextlib.contextmanager
    def blamed(self) -> Iterator[None]:
        """Place any failure at this row."""
        try:
            yield
        except YogcfgError as error:
            if error.path is None:
                error.path, error.line = self.path, self.line()
            raise

    def text(self, name: str) -> str | None:
        return as_text(self.fields.get(name), name)

    def required(self, name: str) -> str:
        text = self.text(name)
        if not text or text.isspace():
            raise misfit(f"the {name} is missing")
        return text

    def items(self, *names: str) -> list[Any]:
        """What the fields hold, each of which is a list or a single item."""
        items = []
        for name in names:
            if (value := self.fields.get(name)) is not None:
                items += value if isinstance(value, list) else [value]
        return [item for item in items if item not in (None, "")] if items else items

    def texts(self, *names: str) -> list[str]:
        return [as_text(item, names[0]) or "" for item in self.items(*names)]

    def whole(self, name: str) -> int | None:
        text = (self.text(name) or "").strip()
        if found := _NUMBER.fullmatch(text):
            return int(found[1])
        if text:
            raise misfit(f"{name} is a whole number, and not {text[:50]}")
        return None


def read_rows(given: bytes | str, path: str, key: str) -> Iterator[Row]:
    """The objects of a file: one a line, or a list of them, bare or under `key`."""
    if not isinstance(given, bytes | bytearray | str):
        cause = f"the {key} are given as a file's text or bytes, and not as {type(given).__name__}"
        hint = "pass json.dumps(rows) for a list, or path.read_bytes() for a file"
        raise InvalidInputError("usage", cause, hint)
    data = given.encode(errors="surrogatepass") if isinstance(given, str) else given
    if len(data) > MAX_FILE_BYTES:
        cause = f"too large: the limit is {MAX_FILE_BYTES >> 20} MiB"
        raise InvalidInputError("too-large", cause, "split the file", path=path)
    text = decode(data, path)
    if path.endswith((".jsonl", ".ndjson")) or _TWO_OBJECTS.match(text):
        return _lines(text, path)
    return _document(data, text, path, key) if text.strip() else iter(())


def as_text(value: Any, name: str) -> str | None:
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, bool):
        return json.dumps(value)
    raise misfit(f"{name} is text, and not a {'list' if isinstance(value, list) else 'mapping'}")


def misfit(cause: str, hint: str | None = None) -> InvalidInputError:
    return InvalidInputError("invalid-row", cause, hint)


def _lines(text: str, path: str) -> Iterator[Row]:
    for number, line in enumerate(_LINE_END.split(text), 1):
        # Files that were joined end to end have a BOM at each seam.
        if line := line.lstrip("\ufeff").strip():
            try:
                value = _JSON.decode(line)
            except (ValueError, RecursionError) as error:
                why = error.msg if isinstance(error, json.JSONDecodeError) else error
                cause, hint = f"not valid JSON: {why}", "each line holds one whole object"
                raise InvalidInputError(
                    "invalid-json", cause, hint, path=path, line=number
                ) from None
            yield _row(value, path, functools.partial(int, number))


def _document(data: bytes, text: str, path: str, key: str) -> Iterator[Row]:
    # Only JSON is quick enough to read past the limit that YAML has.
    large = len(data) > formats.MAX_BYTES and text.lstrip().startswith(("[", "{"))
    limit = MAX_FILE_BYTES if large else formats.MAX_BYTES
    try:
        document = formats.load(data, f"{path}.json" if large else path, max_bytes=limit)
    except InvalidInputError as error:
        error.path = path
        if error.code == "too-large":
            error.hint = f"JSON Lines may be up to {MAX_FILE_BYTES >> 20} MiB"
        raise
    top = document.texts if document.yaml_root else _JSON.decode(text)
    keys = (key,) if isinstance(top, dict) and key in top else ()
    listed = top[key] if keys else top
    if not isinstance(listed, list):
        yield from [] if listed is None else [_row(listed, path, lambda: document.line(keys))]
        return
    for index, value in enumerate(listed):
        yield _row(value, path, functools.partial(document.line, (*keys, index)))


def _row(value: Any, path: str, line: Callable[[], int]) -> Row:
    row = Row(value, path, line)
    if not isinstance(value, dict):
        with row.blamed():
            raise misfit("a row is an object with a subject and a predicate")
    return row


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        raise ValueError("a key is there twice")
    return fields


_JSON = json.JSONDecoder(
    object_pairs_hook=_unique, parse_int=str, parse_float=str, parse_constant=str
)
