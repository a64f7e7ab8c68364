"""Lists that front matter writes as one string, as in `tools: Read, Bash(git log:*)`."""

from collections.abc import Sequence
from typing import NamedTuple

_BRACKETS = {"(": ")", "{": "}", "[": "]"}


class CommaList(NamedTuple):
    items: list[str]
    gaps: list[str]  # before each item, and after the last

    def changed(self, kept: Sequence[int], added: Sequence[str]) -> str:
        """The text with only the items at `kept`, and then `added`, in the manner of the rest."""
        separator = self.gaps[-2] if len(self.items) > 1 else ", "
        parts = [(self.gaps[index], self.items[index]) for index in kept]
        parts += [(separator, item) for item in added]
        rest = "".join(gap + item for gap, item in parts[1:])
        return self.gaps[0] + parts[0][1] + rest + self.gaps[-1]


def split(text: str, key: str) -> CommaList | None:
    """The items, or None if quotes or brackets leave them in doubt.

    Nothing is split within brackets. A list of tools is also split at spaces, as hosts split it.
    """
    separators = ", \t\r\n" if key.lower().endswith("tools") else ","
    spans, start, closers = [], 0, list[str]()
    for at, character in enumerate(text + ","):
        if character in _BRACKETS:
            closers.append(_BRACKETS[character])
        elif closers and character == closers[-1]:
            closers.pop()
        elif not closers and character in separators:
            if item := text[start:at].strip():
                first = text.index(item, start)
                spans.append((first, first + len(item)))
            start = at + 1
    items = [text[first:end] for first, end in spans]
    if closers or any(item[0] in "[\"'#" for item in items):
        return None
    edges = [0, *(at for span in spans for at in span), len(text)]
    return CommaList(items, [text[a:b] for a, b in zip(edges[::2], edges[1::2], strict=True)])
