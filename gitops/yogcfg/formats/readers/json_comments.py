"""The comments and trailing commas of JSONC, hidden from code that does not know them.

Each function keeps the length of the text, so a position means the same before and after.
"""

import re

from yogcfg.formats.source import Source, hidden, revealed

_STRING = r'"(?:[^"\\\r\n]++|\\.)*+"?'
_COMMENT = re.compile(rf"{_STRING}|(?P<comment>//[^\r\n]*+|/\*(?s:.*?)(?:\*/|(?P<open>\Z)))")
# A comma with no value before it is matched only to be left for the parser to refuse.
_TRAILING_COMMA = re.compile(rf"{_STRING}|[\[{{,:]\s*+,|(?P<comma>,)(?=\s*+[\]}}])")
_NOT_A_BREAK = re.compile(r"[^\r\n]")
_LINE_END = re.compile(r"[ \t]*+[\r\n]")
_LAYOUT = re.compile(r"[,#\r\n]")
_OPENINGS = {"//": "#" + hidden("/"), "/*": "#" + hidden("*")}


def as_strict_json(source: Source) -> Source:
    """The text with spaces in the place of its comments and trailing commas."""

    def blank(found: re.Match[str]) -> str:
        if found["open"] is not None:
            raise source.invalid(found.start(), "JSON", "a /* comment is never closed")
        return _NOT_A_BREAK.sub(" ", found[0]) if found["comment"] else found[0]

    text = _COMMENT.sub(blank, source.text)
    text = _TRAILING_COMMA.sub(lambda found: " " if found["comma"] else found[0], text)
    return Source(source.path, text)


def disguise_comments(text: str) -> str:
    """The text as `flow_layout` wants it: a comment that ends its line starts with `#`.

    The commas and line breaks within any comment are hidden.
    """

    def disguise(found: re.Match[str]) -> str:
        if not found["comment"]:
            return found[0]
        comment = _LAYOUT.sub(lambda mark: hidden(mark[0]), found[0])
        ends_line = _LINE_END.match(text, found.end())
        return _OPENINGS[comment[:2]] + comment[2:] if ends_line else comment

    return _COMMENT.sub(disguise, text)


def restore_comments(text: str) -> str:
    for opening, disguised in _OPENINGS.items():
        text = text.replace(disguised, opening)
    return revealed(text)
