"""Read strict JSON: its value at the speed of the standard library, its positions on demand."""

import json
import math
import re
from typing import Any

from yogcfg.errors import InvalidInputError
from yogcfg.formats.limits import MAX_DEPTH, MAX_DIGITS
from yogcfg.formats.nodes import Kind, Member, Node, Style
from yogcfg.formats.source import Source

_STRING = r'"(?:[^"\\]++|\\.)*+"'
_TOKEN = re.compile(_STRING + r'|[\[\]{}]|[^\s\[\]{},:"]++')
# Only the tokens that can be at fault, and the commas that count a list's items.
_SUSPECT = re.compile(
    rf"(?P<key>{_STRING})\s*+:|{_STRING}|[\[\]{{}},]|(?P<word>NaN|-?Infinity)"
    r"|(?P<number>-?[0-9]++(?:\.[0-9]++)?(?:[eE][-+]?[0-9]++)?)"
)


def read_json(source: Source, *, duplicate_keys: bool) -> Any:
    """The value of a JSON text."""
    try:
        value = json.loads(
            source.text,
            object_pairs_hook=None if duplicate_keys else _unique,
            parse_int=_integer,
            parse_float=_finite,
            parse_constant=_finite,
        )
    except json.JSONDecodeError as error:
        problem = error.msg.removesuffix(" at").removesuffix(" starting")
        raise source.invalid(error.pos, "JSON", problem[0].lower() + problem[1:]) from None
    except (ValueError, RecursionError):
        raise _find_fault(source, duplicate_keys) from None
    if _is_too_deep(value):
        raise _find_fault(source, duplicate_keys)
    return value


def json_tree(source: Source) -> Node:
    """The positions in a text that `read_json` has accepted."""
    top = Node(Kind.LIST, Style.FLOW, 0, 0, 0)
    parents, key = [top], None
    for found in _TOKEN.finditer(source.text):
        token, (start, end), parent = found[0], found.span(), parents[-1]
        if token in "]}":
            parents.pop().end = end
            continue
        if token in "[{":
            node = Node(Kind.LIST if token == "[" else Kind.MAPPING, Style.FLOW, start, start, end)
            parents.append(node)
        else:
            value = json.loads(token)
            style, text = (Style.DOUBLE, value) if token[0] == '"' else (Style.PLAIN, token)
            node = Node(Kind.SCALAR, style, start, start, end, text=text, value=value)
        if parent.kind is Kind.LIST:
            parent.entries.append(Member(start, len(parent.entries), None, node))
        elif key is None:
            key = node
        else:
            parent.entries.append(Member(key.start, key.text, key, node))
            key = None
    return top.entries[0].node


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        raise ValueError("duplicate key")
    return mapping


def _integer(text: str) -> int:
    if len(text) > MAX_DIGITS:
        raise ValueError("too many digits")
    return int(text)


def _finite(text: str) -> float:
    number = float(text)
    if not math.isfinite(number):
        raise ValueError("not finite")
    return number


def _is_too_deep(value: Any) -> bool:
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(MAX_DEPTH):
        if not level:
            break
        level = [
            child
            for parent in level
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if isinstance(child, (dict, list))
        ]
    return bool(level)


def _find_fault(source: Source, duplicate_keys: bool) -> InvalidInputError:
    """The first thing that the hooks or the depth check object to. They have no positions."""
    keys: list[str | int] = []
    seen: list[dict[str, int]] = []
    for found in _SUSPECT.finditer(source.text):
        token, at = found[0], found.start()
        if token == ",":
            if isinstance(keys[-1], int):
                keys[-1] += 1
        elif token in "[{":
            keys.append(0)
            seen.append({})
            if len(keys) > MAX_DEPTH:
                return source.too_deep(at)
        elif token in "]}":
            keys.pop()
            seen.pop()
        elif found.lastgroup == "key":
            keys[-1] = name = json.loads(found["key"])
            if seen[-1].setdefault(name, at) != at and not duplicate_keys:
                return source.duplicate(keys, seen[-1][name], at)
        elif found.lastgroup == "word":
            return source.invalid(at, "JSON", f"{token} is not a JSON number")
        elif found.lastgroup == "number":
            whole = token.lstrip("-").isdigit()
            if len(token) > MAX_DIGITS if whole else math.isinf(float(token)):
                return source.huge_number(at)
    return source.too_deep(0)
