"""Write new values so that a reader of YAML 1.2, of YAML 1.1 or of JSON takes them as meant."""

import json
import math
import re
from typing import Any

from yogcfg.errors import InvalidInputError
from yogcfg.formats.detection import Format
from yogcfg.formats.limits import MAX_DEPTH, MAX_DIGITS
from yogcfg.formats.nodes import Style
from yogcfg.formats.values import Typed

# Whatever either version of YAML may take for something other than a string.
_TYPED = re.compile(
    r"y|n|yes|no|on|off|true|false|null|~|<<|=|[-+]?\.(?:inf|nan)"
    r"|[-+]?[0-9.][0-9_:.]*(?:e[-+]?[0-9]+)?|[-+]?0[box][0-9a-f_]+"
    r"|[0-9]{4}-[0-9]{1,2}-[0-9]{1,2}(?:[t ].*)?",
    re.IGNORECASE,
)
_SYNTAX = re.compile(r"""^(?:[ ?:,\[\]{}#&*!|>'"%@`]|-(?: |$)|---|\.\.\.|$)|: | #|[: ]$""")
# Readers of YAML 1.1 differ on `:` and `?` between brackets.
_FLOW_SYNTAX = re.compile(r"[,\[\]{}:?]")
_NEEDS_ESCAPE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufeff\ufffe\uffff]")
_INTEGER_BOUND = 10 ** (MAX_DIGITS - 1)
_DECIMAL = r"(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?"
_NUMBERS = {
    Format.JSON: re.compile(f"-?{_DECIMAL}"),
    Format.TOML: re.compile(f"[-+]?{_DECIMAL}|0[ox][0-9a-fA-F]+"),
}


def writable(value: Any, path: str, form: Format, depth: int = 0) -> Any:
    """`value` with its tuples as lists, provided that it is a JSON value which `form` can hold.

    A number keeps its spelling if the format has it.
    """
    hint = "give a plain JSON value"
    if isinstance(value, dict | list | tuple) and depth >= MAX_DEPTH:
        problem = f"is nested past the limit of {MAX_DEPTH} levels"
    elif isinstance(value, list | tuple):
        return [writable(item, path, form, depth + 1) for item in value]
    elif isinstance(value, dict):
        if all(isinstance(key, str) for key in value):
            return {key: writable(child, path, form, depth + 1) for key, child in value.items()}
        problem = "has a key that is not a string"
    elif isinstance(value, int) and abs(value) >= _INTEGER_BOUND:
        problem = f"has a number past the limit of {MAX_DIGITS:,} digits"
    elif isinstance(value, float) and not math.isfinite(value) and form is Format.JSON:
        problem = f"has {value}, which JSON cannot hold"
    elif value is None and form is Format.TOML:
        problem, hint = "has null, which TOML cannot hold", "delete the key instead"
    elif isinstance(value, Typed) and form in _NUMBERS and not _NUMBERS[form].fullmatch(value.text):
        if not value.is_ambiguous:
            return value.real  # type: ignore[attr-defined]
        problem = f"has {value.text}, which may be octal or decimal, and is no {form.value} number"
        hint = "leave the zero out for a decimal number, write 0o for an octal one, or quote it"
    elif value is None or isinstance(value, str | int | float):
        return value
    else:
        problem = f"has a {type(value).__name__}, which is not a JSON value"
    cause = f"invalid value: what is to be written {problem}"
    raise InvalidInputError("invalid-value", cause, hint, path=path, line=1)


def inline(value: Any, quotes: Style, *, in_flow: bool) -> str:
    """`value` on one line. Strings get `quotes` where those will do, and else double ones."""
    if isinstance(value, dict):
        rows = (inline_row(key, child, quotes, quotes) for key, child in value.items())
        return "{" + ", ".join(rows) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(inline(item, quotes, in_flow=True) for item in value) + "]"
    if isinstance(value, str):
        return _string(value, quotes, in_flow)
    if isinstance(value, Typed):
        return value.text
    return _float(value) if isinstance(value, float) else json.dumps(value)


def inline_row(key: str, value: Any, key_quotes: Style, quotes: Style, colon: str = ": ") -> str:
    return _string(key, key_quotes, True) + colon + inline(value, quotes, in_flow=True)


def wants_lines(value: Any) -> bool:
    """Whether `value` reads better as a block: a mapping, or a list with one in it."""
    if isinstance(value, list):
        return any(map(wants_lines, value))
    return isinstance(value, dict) and bool(value)


def block_row(key: str, value: Any, key_quotes: Style, quotes: Style, step: int) -> list[str]:
    """The lines of one row of a block mapping, from column 0."""
    head = _string(key, key_quotes, False) + ":"
    if not wants_lines(value):
        return [f"{head} {inline(value, quotes, in_flow=False)}"]
    return [head, *(" " * step + line for line in block(value, quotes, step))]


def block_item(value: Any, quotes: Style, step: int, dash: str = "- ") -> list[str]:
    """The lines of one item of a block list, from column 0."""
    if not wants_lines(value):
        return [dash + inline(value, quotes, in_flow=False)]
    first, *rest = block(value, quotes, step)
    return [dash.replace("\t", " ") + first, *(" " * len(dash) + line for line in rest)]


def block(value: Any, quotes: Style, step: int) -> list[str]:
    """The lines of a collection that is not empty, from column 0."""
    if isinstance(value, list):
        return [line for item in value for line in block_item(item, quotes, step)]
    rows = (block_row(key, child, Style.PLAIN, quotes, step) for key, child in value.items())
    return [line for row in rows for line in row]


def indented_json(value: Any, step: str) -> list[str]:
    """The lines of `value` as JSON with one entry a line, from column 0."""
    if not value or not isinstance(value, dict | list):
        return [inline(value, Style.DOUBLE, in_flow=True)]
    if isinstance(value, dict):
        brackets, pairs = "{}", [(_double_quoted(key) + ": ", value[key]) for key in value]
    else:
        brackets, pairs = "[]", [("", item) for item in value]
    lines: list[str] = []
    for head, child in pairs:
        if lines:
            lines[-1] += ","
        first, *rest = indented_json(child, step)
        lines += [head + first, *rest]
    return [brackets[0], *(step + line for line in lines), brackets[1]]


def _string(text: str, quotes: Style, in_flow: bool) -> str:
    if quotes is Style.DOUBLE or _NEEDS_ESCAPE.search(text):
        return _double_quoted(text)
    if quotes is Style.SINGLE:
        return "'" + text.replace("'", "''") + "'"
    if _TYPED.fullmatch(text) or _SYNTAX.search(text) or (in_flow and _FLOW_SYNTAX.search(text)):
        return _double_quoted(text)
    return text


def _double_quoted(text: str) -> str:
    quoted = json.dumps(text, ensure_ascii=False)
    return _NEEDS_ESCAPE.sub(lambda found: f"\\u{ord(found[0]):04x}", quoted)


def _float(number: float) -> str:
    text = repr(number)
    if not math.isfinite(number):
        return text.replace("inf", ".inf").replace("nan", ".nan")
    # YAML 1.1 takes `1e+20` for a string.
    return text if "." in text else text.replace("e", ".0e")
