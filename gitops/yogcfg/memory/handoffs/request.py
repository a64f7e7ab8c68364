"""Read what an agent asks to hand off: a file or a mapping, and the flags beside it.

A request is plain JSON in the input's own format, with every shorthand spelt out. So equal requests
have equal digests however they were typed, and a refused one can be saved and given again.
"""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from yogcfg import formats
from yogcfg.base.secrets import redacted, refuse_secret_fields
from yogcfg.errors import InvalidInputError
from yogcfg.formats.validation import validate
from yogcfg.memory.handoffs.record import NOTES
from yogcfg.snapshot import records

Request = dict[str, Any]
Given = Mapping[str, Any] | formats.Document

MAX_KEY_BYTES = 128
_TEXTS = ("task", "agent", "client", "request_id")
_PLACE = "the handoff"
# YAML reads `- Fix: this`, and `{text: a, b}`, as a mapping with a key that nobody meant.
_SPLIT_TEXT = "put text that has a colon or a comma in quotes"


def load_input(data: bytes, path: str, max_bytes: int = formats.MAX_BYTES) -> formats.Document:
    """`formats.load`, with no secret in a message that quotes the file."""
    try:
        return formats.load(data, path, max_bytes=max_bytes)
    except InvalidInputError as error:
        cause, hint = redacted(error.cause), error.hint and redacted(error.hint)
        raise InvalidInputError(error.code, cause, hint, path=path, line=error.line) from None


def as_document(given: Given, max_bytes: int = formats.MAX_BYTES) -> formats.Document:
    """A mapping as if it were a file, so that one set of limits and messages holds for both."""
    if isinstance(given, formats.Document):
        return given
    try:
        data = json.dumps(dict(given), indent=1, ensure_ascii=False, allow_nan=False).encode()
    except UnicodeError:
        raise InvalidInputError(
            "not-utf8", "some of the text that was given is not UTF-8"
        ) from None
    except (TypeError, ValueError, RecursionError) as error:
        raise InvalidInputError("invalid-input", f"cannot be stored as JSON: {error}") from None
    return load_input(data, "<input>", max_bytes)


def read_request(given: Given | None, *more: Mapping[str, Any], allow_secret: bool) -> Request:
    """One request from all. Later text replaces earlier text, and a later list extends one."""
    request: Request = {}
    for part in (given, *({k: v for k, v in each.items() if v not in (None, [])} for each in more)):
        document = as_document(part or {})
        if not allow_secret:
            refuse_secret_fields(document.value, _PLACE)
        if document.value not in (None, {}):
            for name, value in _spelt_out(document).items():
                extends = isinstance(value, list) and name in request
                request[name] = request[name] + value if extends else value
    # A failed earlier step leaves such a file, and its handoff would hide the last good one.
    if isinstance(given, formats.Document) and given.value is None and is_empty(request):
        raise InvalidInputError("invalid-handoff", "the file is empty", path=given.path)
    key = request.get("request_id")
    if key is not None and not 1 <= len(key.encode(errors="replace")) <= MAX_KEY_BYTES:
        cause = f"a request id is 1 to {MAX_KEY_BYTES} bytes long"
        raise InvalidInputError("invalid-request-id", cause)
    for name, value in request.items():
        try:
            records.record_id({name: value})
        except InvalidInputError as error:
            cause, hint = f"the field {name} {error.cause}", "put such a number in quotes"
            raise InvalidInputError("invalid-handoff", cause, hint) from None
    return request


def request_digest(request: Request) -> str:
    """What a retry must repeat: all that was asked, and nothing that was read from a source."""
    return records.record_id({name: request[name] for name in request if name != "digests"})


def is_empty(request: Request) -> bool:
    return set(request) <= {"agent", "client", "request_id", "digests"}


def _spelt_out(document: formats.Document) -> Request:
    """Text is taken as it was typed, and numbers and free-form values as they parse."""
    try:
        validate(
            document, document.value, "handoff-input", "invalid-handoff", item_hint=_SPLIT_TEXT
        )
    except InvalidInputError as error:
        error.cause = redacted(error.cause)
        raise
    texts, values = document.texts, document.value
    facts = zip(texts.get("facts") or (), values.get("facts") or (), strict=True)
    intent, context = texts.get("intent") or {}, values.get("context") or {}
    snapshot = (texts if not isinstance(values.get("snapshot"), dict | list) else values).get(
        "snapshot"
    )
    files = context.get("files")
    request = {
        **{name: texts.get(name) for name in _TEXTS},
        **{name: [_item(note, "text") for note in _listed(texts.get(name))] for name in NOTES},
        "withdraws": _listed(texts.get("withdraws")),
        "facts": [
            _item(text | {"confidence": value.get("confidence")}, "value") for text, value in facts
        ],
        "refs": _refs(texts.get("refs"), values.get("refs")),
        "tool_calls": [_call(call) for call in _listed(texts.get("tool_calls"))],
        "snapshot": snapshot,
        "evidence_keys": _listed(texts.get("evidence_keys")),
        "workflow": values.get("workflow"),
        "overlays": values.get("overlays"),
        "intent": _present(
            intent
            | {"targets": _listed(intent.get("targets"))}
            | {"urgency": (values.get("intent") or {}).get("urgency")}
        ),
        "context": _present(
            {name: int(count) for name, count in context.items() if isinstance(count, int | float)}
            | ({"files": _listed(texts["context"]["files"])} if isinstance(files, list) else {})
        ),
        "digests": texts.get("digests"),
    }
    if (request["task"] or "").isspace():
        del request["task"]
    # An empty key is a mistake, such as an unset variable, and not the absence of one.
    return _present(request) | ({"request_id": ""} if request["request_id"] == "" else {})


def _item(written: str | dict[str, Any], main: str) -> dict[str, Any]:
    item = written if isinstance(written, dict) else {main: written}
    return _present(item | {"sources": _listed(item.get("sources"))}) | {main: item[main]}


def _refs(texts: Any, values: Any) -> list[dict[str, Any]]:
    refs: list[dict[str, Any]] = []
    pairs = zip(texts, values, strict=True) if isinstance(texts, list) else [(texts, values)]
    for text, value in pairs:
        if isinstance(text, dict):
            text = text | {"outline": value.get("outline") or None}
        refs += (_item(ref, "path") for ref in _listed(text))
    return refs


def _call(written: str | dict[str, Any]) -> dict[str, Any]:
    call = written if isinstance(written, dict) else {"tool": written}
    return _present({"mode": call.get("mode")}) | {"tool": call["tool"]}


def _listed(written: Any) -> list[Any]:
    """A list without its blank items. One item may stand alone."""
    items: Iterable[Any] = written if isinstance(written, list) else [written]
    return [item for item in items if item and not (isinstance(item, str) and item.isspace())]


def _present(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value not in (None, "", [], {})}
