"""The YAML between the two `---` lines that open a Markdown file.

Agent files often hold a row that is not valid YAML, such as `description: Use when: tests fail`.
Where the parser stops at a top-level row, that row's value is taken as text to the end of its
line. Every other row keeps its meaning, and any other fault is still an error.
"""

import re
from collections.abc import Callable

from yogcfg.errors import InvalidInputError
from yogcfg.formats.nodes import Node
from yogcfg.formats.source import Source, hidden, revealed

_FENCE = re.compile(r"(?<![^\r\n])---[ \t]*+(?![^\r\n])")
_ROW = re.compile(r"[\w-]++:[ \t]++(?P<value>[^\r\n]*[^ \t\r\n])")
_SYNTAX = re.compile(r"""^[-?,\[\]{}&*!|>'"%@`]|[:#]""")
_CLOSERS = {"[": "]", "{": "}", '"': '"', "'": "'"}
_MOST_TEXT_ROWS = 10


def split(source: Source) -> tuple[Source, str]:
    """The front matter with its opening line, and the rest of the file from the closing one."""
    if not _FENCE.match(source.text):
        cause = "this Markdown file has no front matter"
        hint = "start the file with a line of ---, then the keys, then another line of ---"
        raise source.fault(0, "not-a-mapping", cause, hint)
    closing = _FENCE.search(source.text, 3)
    if not closing:
        raise source.invalid(0, "YAML", "the front matter has no closing line of ---")
    return Source(source.path, source.text[: closing.start()]), source.text[closing.start() :]


def read_front_matter(source: Source, read: Callable[[Source], Node]) -> Node:
    shown, starts = source, set[int]()
    while True:
        try:
            root = read(shown)
            break
        except InvalidInputError as error:
            row = _row_at(source, error.line) if error.code == "invalid-yaml" else None
            if not row or row.start() in starts or len(starts) == _MOST_TEXT_ROWS:
                raise
        starts.add(row.start())
        text = _SYNTAX.sub(lambda found: hidden(found[0]), row["value"])
        shown = Source(source.path, shown.spliced([(*row.span("value"), text)]))
    for entry in root.entries:
        if entry.start in starts and isinstance(entry.node.value, str):
            entry.node.text = entry.node.value = revealed(entry.node.text)
    return root


def _row_at(source: Source, line: int | None) -> re.Match[str] | None:
    """The row on that line, unless it opens a bracket or a quote and does not close it."""
    starts = (at for at, _ in source.lines(0, len(source.text)) if source.line(at) == line)
    row = _ROW.match(source.text, next(starts, 0))
    return row if row and _CLOSERS.get(row["value"][0], "") in row["value"][1:] else None
