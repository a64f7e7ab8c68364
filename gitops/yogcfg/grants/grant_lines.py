"""Start a role's list of tools in the style of its file.

A tool to a line lets a reviewer see just the one that a commit grants. So a new file gets that
style, and so does a new list in a file whose other lists all have it.
"""

from collections.abc import Sequence

from yogcfg import formats
from yogcfg.formats.nodes import Style, trail
from yogcfg.formats.spelling import inline
from yogcfg.grants.providers import Providers, grant_keys


def in_style(data: bytes, role: str, tools: Sequence[str], before: Providers | None) -> bytes:
    """`data`, in which `role` has just got `tools` as its first ones, on one line."""
    lists = [
        trail(before.document.root, grant_keys(name))[-1]
        for name, in_grant in (before.grants.items() if before else ())
        if before and in_grant
    ]
    if before and {row.node.resolved.style for row in lists} != {Style.BLOCK}:
        return data
    document = formats.load(data, "providers.yaml")
    *_, owner, row = trail(document.root, grant_keys(role))
    text, node = document.source.text, row.node
    if owner.node.style is not Style.BLOCK or node.style is not Style.FLOW or node.anchor:
        return data
    indent = _column(text, row.start) + 2
    if before:
        old, like = before.document.source.text, lists[0]
        indent += _column(old, like.node.resolved.entries[0].start) - _column(old, like.start) - 2
    newline = "\r\n" if "\r\n" in text else "\n"
    items = (f"{newline}{' ' * indent}- {inline(t, Style.PLAIN, in_flow=False)}" for t in tools)
    end = (text + newline).index(newline, node.end)  # a comment stays on the key's line
    lined = text[: node.start].rstrip(" ") + text[node.end : end] + "".join(items) + text[end:]
    result = data[: len(data) - len(text.encode())] + lined.encode()
    return (
        result if formats.same(formats.load(result, document.path).value, document.value) else data
    )


def _column(text: str, at: int) -> int:
    return at - text.rfind("\n", 0, at) - 1
