"""Characters that a model reads and a reviewer cannot see, or that reorder what a reviewer sees."""

import json
import re
import unicodedata
from collections.abc import Iterator

# Unicode counts these as printable, though they draw nothing: variation selectors and fillers.
_BLANK = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0"
    "\U000e0100-\U000e01ef]"
)
_UNASSIGNED_BLANK = re.compile("[\u2065\ufff0-\ufff8\U000e0000-\U000e0fff]")
_EMOJI = "\u203c-\u27ff\u2900-\u2bff\u3030\u303d\u3297\u3299\U0001f000-\U0001faff"
_JOINED = "\u0620-\u06ff\u0900-\u0dff"  # the letters of Arabic and of India's scripts
# One selector or joiner where an emoji or a word needs it hides nothing.
_NEEDED = (
    f"(?<=[{_EMOJI}©®])[\ufe0e\ufe0f]|(?<=[#*0-9])\ufe0f(?=\u20e3)"
    f"|(?:(?<=[{_EMOJI}])|(?<=[{_EMOJI}]\ufe0f))\u200d(?=[{_EMOJI}])"
    f"|(?<=[{_JOINED}])[\u200c\u200d](?=[{_JOINED}])"
)
_NAMED = 3


def visible(line: str) -> str:
    """`line` with JSON's escapes for the characters that a person cannot see."""
    if line.isprintable() and not _BLANK.search(line):
        return line
    return "".join(
        char if char.isprintable() and not _BLANK.match(char) else json.dumps(char)[1:-1]
        for char in line
    )


def hiding_lines(text: str) -> Iterator[str]:
    """The lines of `text` that hold a hidden character."""
    return (line for line in re.split("\r?\n", text) if _hidden(line))


def described(line: str, width: int = 60) -> str:
    """The hidden characters of a line by name, and the text around the first."""
    found = [*dict.fromkeys(_hidden(line))]
    names = [f"U+{ord(char):04X} {unicodedata.name(char, '')}".strip() for char in found[:_NAMED]]
    more = f" and {len(found) - _NAMED} more" if found[_NAMED:] else ""
    start = max(0, line.index(found[0]) - width // 2)
    return f'{", ".join(names)}{more}, in "{visible(line[start : start + width])}"'


def _hidden(line: str) -> list[str]:
    if line.isascii() and line.isprintable():
        return []
    return [char for char in re.sub(_NEEDED, "", line.removesuffix("\r")) if _is_hidden(char)]


def _is_hidden(char: str) -> bool:
    if unicodedata.category(char) in ("Cc", "Cf", "Cs", "Co", "Zl", "Zp"):
        return char != "\t"
    return bool(_BLANK.match(char) or _UNASSIGNED_BLANK.match(char))
