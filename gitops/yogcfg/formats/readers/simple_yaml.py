"""Read everyday YAML without the full parser, which takes ten times as long.

That is: block mappings and lists, whose other values each lie on one line and have no anchor, tag
or escape. The tree is exactly the one that `yaml_reader` builds. Anything else, and any mistake, is
left to that reader.
"""

import re

from yogcfg.formats.limits import MAX_NODES
from yogcfg.formats.nodes import Kind, Member, Node, Style
from yogcfg.formats.readers.core_schema import plain_value

_MOST_CHARACTERS = MAX_NODES * 3 // 2  # too few to hold more nodes than the limit
_MOST_LEVELS = 20
_UNUSUAL = re.compile("[\0-\t\v-\x1f\x7f-\xa0]|\u2028|\u2029")
_QUOTED = r""""[^"\\\n]*+"|'[^'\n]*+'"""
_IN_BLOCK = r"(?:[^ \n:#]++|:(?=[^ \n]))++"
_IN_FLOW = r"[^ \n:#,\[\]{}]++"
_START = r"(?=[\w/.$(]|--?\w)"  # a dash starts text only if more follows, as in `-y`
_BLOCK_VALUE = re.compile(rf"{_QUOTED}|{_START}{_IN_BLOCK}(?: ++{_IN_BLOCK})*+")
_FLOW_VALUE = re.compile(rf"{_QUOTED}|{_START}{_IN_FLOW}(?: ++{_IN_FLOW})*+")
# YAML allows no key of over 1,024 characters.
_KEY = re.compile(r"""(\w[\w./-]{0,200}+|"[^"\\\n]{0,200}+"|'[^'\n]{0,200}+'):(?=[ \n]) *+""")
_DASH = re.compile(r"- ++")
_SEPARATOR = re.compile(r" *+(,?) *+")
_EMPTY_LINES = r"(?: *+(?:#.*+)?(?:\n|\Z))*+( *+)"
_TOP = re.compile(rf"(?:---\n)?{_EMPTY_LINES}")
_NEXT_LINE = re.compile(rf"(?: ++#.*+| *+)(?:\n|\Z){_EMPTY_LINES}")
_QUOTES = {'"': Style.DOUBLE, "'": Style.SINGLE}


class _UnusualError(Exception):
    pass


def read_simple_yaml(text: str) -> Node | None:
    is_rare = not text.isascii() and max(text) >= "\ud800"
    if len(text) > _MOST_CHARACTERS or is_rare or _UNUSUAL.search(text):
        return None
    try:
        top = _found(_TOP, text, 0)
        root, after = _block(text, top.end(), len(top[1]), 0, 0)
    except (_UnusualError, OverflowError):
        return None
    return root if after.end() == len(text) else None


def _block(text: str, at: int, indent: int, lead: int, depth: int) -> tuple[Node, re.Match[str]]:
    """The collection, and the gap from its end to the next line that has content."""
    is_list = text.startswith("- ", at)
    node = Node(Kind.LIST if is_list else Kind.MAPPING, Style.BLOCK, at, at, at, lead)
    while depth < _MOST_LEVELS:
        head = _found(_DASH if is_list else _KEY, text, at)
        key = None if is_list else _scalar(head[1], at)
        lead, start = key.end + 1 if key else at + 1, head.end()
        if is_list and _KEY.match(text, start):
            value, gap = _block(text, start, indent + start - at, lead, depth + 1)
        elif key and text[start : start + 1] in "#\n":
            gap = _found(_NEXT_LINE, text, lead)
            if len(gap[1]) + text.startswith("- ", gap.end()) <= indent:
                break
            value, gap = _block(text, gap.end(), len(gap[1]), lead, depth + 1)
        else:
            value = _inline(text, start, lead, depth, _BLOCK_VALUE)
            gap = _found(_NEXT_LINE, text, value.end)
        node.entries.append(Member(at, key.text if key else len(node.entries), key, value))
        at, column = gap.end(), len(gap[1])
        if at == len(text) or column != indent or (is_list and not text.startswith("- ", at)):
            return _closed(node, value.end), gap
    raise _UnusualError


def _inline(text: str, at: int, lead: int, depth: int, scalar: re.Pattern[str]) -> Node:
    is_list = text.startswith("[", at)
    if not (is_list or text.startswith("{", at)):
        return _scalar(_found(scalar, text, at)[0], at)
    node = Node(Kind.LIST if is_list else Kind.MAPPING, Style.FLOW, at, at, at, lead)
    gap, lead = _found(_SEPARATOR, text, at + 1), at + 1
    while not text.startswith("]" if is_list else "}", at := gap.end()):
        if depth > _MOST_LEVELS or bool(gap[1]) != bool(node.entries):
            raise _UnusualError
        key, start = None, at
        if not is_list:
            head = _found(_KEY, text, at)
            key, start, lead = _scalar(head[1], at), head.end(), head.end(1) + 1
        value = _inline(text, start, lead, depth + 1, _FLOW_VALUE)
        node.entries.append(Member(at, key.text if key else len(node.entries), key, value))
        gap = _found(_SEPARATOR, text, value.end)
        lead = gap.end(1)
    if gap[1]:
        raise _UnusualError
    return _closed(node, at + 1)


def _scalar(written: str, at: int) -> Node:
    end = at + len(written)
    if style := _QUOTES.get(written[0]):
        return Node(Kind.SCALAR, style, at, at, end, 0, written[1:-1], written[1:-1])
    return Node(Kind.SCALAR, Style.PLAIN, at, at, end, 0, written, plain_value(written))


def _closed(node: Node, end: int) -> Node:
    if len({entry.name for entry in node.entries}) < len(node.entries):
        raise _UnusualError
    node.end = end
    return node


def _found(pattern: re.Pattern[str], text: str, at: int) -> re.Match[str]:
    if found := pattern.match(text, at):
        return found
    raise _UnusualError
