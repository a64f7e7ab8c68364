"""JSON-RPC messages, one a line, read so strictly that no other parser can take them differently.

A line that passes is relayed as its own bytes, so numbers and unknown fields arrive as they were
sent. That is safe only because whatever parsers disagree on is refused here: a key given twice,
a second spelling of a key that decides what a message is, and anything but one object in UTF-8.
"""

import json
import re
from collections.abc import Iterable, ValuesView
from typing import Any

Message = dict[str, Any]
Id = str | int

MAX_MESSAGE = 32 * 1024 * 1024
MAX_DEPTH = 200
UNWRITABLE = f"is nested over {MAX_DEPTH} deep, or has a number out of range"
SIZE_LIMIT = f"{MAX_MESSAGE // 1024 // 1024} MiB"

PARSE_ERROR = -32700
INVALID_REQUEST = -32600
METHOD_NOT_FOUND = -32601
INVALID_PARAMS = -32602
INTERNAL_ERROR = -32603

# From revision 2026-07-28 on there is no handshake, and every request says these in `_meta`.
VERSION = "io.modelcontextprotocol/protocolVersion"
CAPABILITIES = "io.modelcontextprotocol/clientCapabilities"
CLIENT = "io.modelcontextprotocol/clientInfo"

TOOLS_CHANGED = "notifications/tools/list_changed"

_NESTING = (list, ValuesView)
_FIELDS = frozenset(("jsonrpc", "id", "method", "params", "result", "error"))

ENDS = 1024  # bytes at each end of an unreadable line in which its id is looked for
_PLAIN_FIELD = r'\s*"\w+"\s*:\s*(?:-?\d+|"(?:[^"\\]|\\.)*")\s*'


class BadMessageError(Exception):
    """A line that is not a valid message. `fields` is what could be read of it all the same."""

    def __init__(self, code: int, why: str, fields: object = None) -> None:
        super().__init__(why)
        self.code = code
        self.fields: Message = fields if isinstance(fields, dict) else {}

    @property
    def id(self) -> Id | None:
        """The id of a line that was meant as a message, and is not just a log line in JSON."""
        id = self.fields.get("id")
        return id if "jsonrpc" in self.fields and is_id(id) else None


def parse(line: bytes) -> Message:
    """The request, notification or reply on a line."""
    if len(line) > MAX_MESSAGE:
        why = f"a message is over the limit of {SIZE_LIMIT}"
        raise BadMessageError(INVALID_REQUEST, why, _outer_fields(line))
    try:
        message = _STRICT.decode(line.decode())
    except (ValueError, RecursionError) as error:
        why = f"a line is not valid JSON: {error}"
        raise BadMessageError(PARSE_ERROR, why, _outer_fields(line)) from None
    if flaw := _flaw(message):
        raise BadMessageError(INVALID_REQUEST, flaw, message)
    return message  # type: ignore[no-any-return]


def encode(message: Message) -> bytes:
    return json.dumps(message, separators=(",", ":")).encode()


def is_rewritable(value: object) -> bool:
    """Whether a part of a message can be taken apart and written again.

    The parser goes deeper than code that walks its result, and reads `1e999` as infinity.
    """
    level = [value]
    for _ in range(MAX_DEPTH):
        if any(type(item) is float and item - item != 0 for item in level):
            return False
        containers = (item.values() if isinstance(item, dict) else item for item in level)
        level = [each for inner in containers if isinstance(inner, _NESTING) for each in inner]
        if not level:
            return True
    return False


def is_id(value: object) -> bool:
    """To Python `true` and `1.0` both equal 1, so the type is compared exactly."""
    return type(value) is int or type(value) is str


def respelt(keys: Iterable[str], known: frozenset[str]) -> str | None:
    """A key that some parser would take for one of `known`, though it is not.

    Go's ignores case and may ignore `_` and `-`. Those written in C may stop at a NUL.
    """
    for key in keys:
        if key not in known:
            letters = key.partition("\0")[0].replace("_", "").replace("-", "")
            if letters.upper().casefold() in known:
                return key
    return None


def member(fields: object, *path: str) -> Message:
    """The object at a path of keys, or an empty one if a peer put something else there."""
    for key in path:
        fields = fields.get(key) if isinstance(fields, dict) else None
    return fields if isinstance(fields, dict) else {}


def request(id: Id, method: str, params: Message) -> Message:
    return {"jsonrpc": "2.0", "id": id, "method": method, "params": params}


def notification(method: str, params: Message | None = None) -> Message:
    return {"jsonrpc": "2.0", "method": method, **({"params": params} if params else {})}


def success(id: Id, result: Message) -> Message:
    return {"jsonrpc": "2.0", "id": id, "result": result}


def failure(id: Id | None, code: int, why: str) -> Message:
    return {"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": why}}


def complaint(reply: Message) -> str:
    """What an error reply says, for a person."""
    return f"{reply['error'].get('message')} ({reply['error'].get('code')})"


def _flaw(message: object) -> str | None:
    if not isinstance(message, dict):
        return "a message must be one JSON object; batches are not supported"
    if message.get("jsonrpc") != "2.0":
        return 'a message must say "jsonrpc": "2.0"'
    if key := respelt(message, _FIELDS):
        return f"the key {key!r} could be taken for another"
    if ("method" in message) + ("result" in message) + ("error" in message) != 1:
        return "a message must have exactly one of method, result and error"
    if "method" in message:
        if not isinstance(message["method"], str):
            return "a method must be a string"
        if not isinstance(message.get("params"), dict | None):
            return "params must be an object"
        has_id = "id" in message
    else:
        if not isinstance(message.get("result", message.get("error")), dict):
            return "a result or an error must be an object"
        has_id = "result" in message or message.get("id") is not None
    if has_id and not is_id(message.get("id")):
        return "an id must be a string or an integer"
    return None


def _unique(pairs: list[tuple[str, Any]]) -> Message:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        raise ValueError("a key is given twice")
    return fields


def _no_constant(name: str) -> None:
    raise ValueError(f"{name} is not a number")


def _integer(digits: str) -> int | float:
    """Python refuses thousands of digits, and a result with such a number must still pass."""
    try:
        return int(digits)
    except ValueError:
        return float(digits)


def _outer_fields(line: bytes) -> object:
    """The numbers and strings that open and close an object, whatever lies between them.

    Good only for finding the id, so that nobody waits for ever on a refused line.
    """
    first = re.match(rf"\s*\{{((?:{_PLAIN_FIELD},)*)", line[:ENDS].decode(errors="replace"))
    last = re.search(rf"((?:,{_PLAIN_FIELD})*)\}}\s*$", line[-ENDS:].decode(errors="replace"))
    if not first:
        return None
    try:  # in a line that was cut short, the last fields may be an inner object's, so the first win
        return json.loads(f'{{"":0{last[1] if last else ""},{first[1]}"":0}}', strict=False)
    except ValueError:
        return None


_STRICT = json.JSONDecoder(
    object_pairs_hook=_unique, parse_constant=_no_constant, parse_int=_integer
)
