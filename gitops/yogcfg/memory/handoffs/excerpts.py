"""What a handoff keeps of a file that is worth reading: its first lines, or its definitions."""

import re
from collections.abc import Iterator
from typing import Any

LINES = 20
CHARACTERS = 2_000
MAX_OUTLINED_BYTES = 1 << 20
_WIDTH = 120
_DEFINING = frozenset(
    {"class", "def", "enum", "fn", "fun", "func", "function", "impl", "interface", "module"}
    | {"struct", "trait", "type"}
)


def opening(data: bytes, lines: int | None) -> str:
    kept = data[: 8 * CHARACTERS].splitlines()[:lines]
    return _whole_words(b"\n".join(kept).decode("utf-8-sig", "replace"), CHARACTERS)


def outline(path: str, data: bytes, *, numbered: bool) -> str:
    """The first line of each function, class or heading. Empty if the language is not known."""
    if len(data) > MAX_OUTLINED_BYTES:
        return ""
    lines = [
        f"{number}: {_whole_words(line, _WIDTH)}" if numbered else _whole_words(line, _WIDTH)
        for number, line in _definitions(path, data.decode("utf-8-sig", "replace"))
    ]
    room = CHARACTERS - len(f"... and {len(lines)} more")
    for count, line in enumerate(lines):
        if (room := room - len(line) - 1) < 0:
            return "\n".join([*lines[:count], f"... and {len(lines) - count} more"])
    return "\n".join(lines)


def _definitions(path: str, text: str) -> Iterator[tuple[int, str]]:
    # Imported here because it is slow to load, and few handoffs ask for an outline.
    from pygments.lexers import find_lexer_class_for_filename
    from pygments.token import Generic, Keyword, Name

    def defines(tokens: list[tuple[Any, str]]) -> bool:
        if tokens[0][0] in (Generic.Heading, Generic.Subheading):
            return any(map(str.isalnum, tokens[0][1]))  # and not the line under one
        # Many lexers mark the keyword alone, as in `export async function`.
        for kind, word in tokens:
            if kind in Keyword and word in _DEFINING:
                return True
            if kind not in Keyword:
                break
        return any(kind is Name.Function for kind, _ in tokens) and tokens[-1][1][-1] not in ";,"

    lexer = find_lexer_class_for_filename(path)
    lines: list[list[tuple[Any, str]]] = [[]]
    for kind, value in lexer(stripnl=False).get_tokens(text) if lexer else ():
        first, *rest = value.split("\n")
        lines[-1].append((kind, first))
        lines += ([(kind, part)] for part in rest)
    for number, line in enumerate(lines, 1):
        tokens = [(kind, value.strip()) for kind, value in line if value.strip()]
        if tokens and defines(tokens):
            yield number, "".join(value for _, value in line).rstrip()


def _whole_words(text: str, limit: int) -> str:
    """Half a token would pass the secret check."""
    if len(text) <= limit:
        return text
    words = re.match(r".*(?=\s)", text[: limit + 1], re.DOTALL)
    return words[0] if words else ""
