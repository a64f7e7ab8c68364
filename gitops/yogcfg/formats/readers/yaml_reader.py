"""Build the tree of a YAML file from parser events.

Positions come from the tokens behind each event, since an event's own marks swallow trailing
comments and are unusable for an empty value. What aliases would expand to is counted while
reading, so that a bomb is refused before anything is expanded.
"""

import re
from typing import Any, NamedTuple

from ruamel.yaml import events, tokens
from ruamel.yaml.error import MarkedYAMLError

from yogcfg.base.text import one_line
from yogcfg.formats import limits
from yogcfg.formats.nodes import Kind, Member, Node, Style, merged
from yogcfg.formats.readers.core_schema import plain_value, tagged_value
from yogcfg.formats.readers.yaml_parser import EventParser
from yogcfg.formats.source import Source

_STYLES = {None: Style.PLAIN, "'": Style.SINGLE, '"': Style.DOUBLE}
_SURROGATE_PAIR = re.compile("[\ud800-\udbff][\udc00-\udfff]")
_KEEPS_BLANK_LINES = re.compile(r"[|>][1-9]?\+")


def read_yaml(source: Source, *, duplicate_keys: bool, max_bytes: int, several: bool) -> Node:
    """The root of the only document, or with `several` a list of them if there are more.

    An empty file has a blank root.
    """
    parser = EventParser(source)
    try:
        return _Composer(source, parser, duplicate_keys, max_bytes).stream(several)
    except MarkedYAMLError as error:
        raise _syntax_error(source, error) from None
    except (ValueError, OverflowError):
        # The scanner passes escapes and version numbers to `chr` and `int` unchecked.
        problem = "an escape or a number is out of range"
        raise source.invalid(parser.scanner.reader.index, "YAML", problem) from None


def _syntax_error(source: Source, error: Any) -> Exception:
    problem, mark = error.problem, error.problem_mark or error.context_mark
    # What was left open is a better place to look than where the parser gave up.
    if error.context_mark and (mark.at >= len(source.text) or "simple key" in error.context):
        mark = error.context_mark
    if "\t" in source.indent(mark.at) and "flow" not in (error.context or ""):
        problem += " (a tab cannot indent)"
    return source.invalid(mark.at, "YAML", problem)


class _Extent(NamedTuple):
    """How much an anchored node holds once it is expanded."""

    node: Node
    nodes: int
    characters: int
    depth: int


class _Composer:
    def __init__(
        self, source: Source, parser: EventParser, duplicate_keys: bool, max_bytes: int
    ) -> None:
        self.source = source
        self.parser = parser
        self.duplicate_keys = duplicate_keys
        self.scale = max(1, -(-max_bytes // limits.MAX_BYTES))
        self.anchors: dict[str, _Extent | None] = {}  # None until the node is complete
        self.keys: list[str | int] = []
        self.written = self.nodes = self.characters = self.deepest = 0
        self.event: Any = None
        self.spans: dict[type, tuple[int, int]] = {}  # of the tokens behind the event
        self.end = 0  # of the last token that takes any room

    def stream(self, several: bool) -> Node:
        self.advance()
        self.advance()
        documents: list[Member] = []
        while isinstance(self.event, events.DocumentStartEvent):
            at = self.event.start_mark.at
            if documents and not several:
                line = self.source.line(at)
                cause = f"multiple documents: a second document starts at line {line}"
                raise self.source.fault(at, "multiple-documents", cause, "keep one document a file")
            documents.append(Member(at, len(documents), None, self.document()))
        if len(documents) > 1:
            return Node(Kind.LIST, Style.STREAM, 0, 0, self.end, entries=documents)
        return documents[0].node if documents else Node(Kind.SCALAR, Style.PLAIN, 0, 0, 0)

    def document(self) -> Node:
        self.anchors.clear()
        self.advance()
        root = self.node()
        if root.start == root.body:
            root.lead = 0  # A `---` before it is the document's, not the value's.
        self.advance()
        self.advance()
        return root

    def advance(self) -> None:
        self.event = self.parser.get_event()
        self.spans = {}
        taken = self.parser.scanner.taken
        for token in taken:
            start, end = self.spans[type(token)] = token.start_mark.at, token.end_mark.at
            if end > start:
                self.end = end
        taken.clear()

    def node(self) -> Node:
        """The node that the current event begins."""
        event = self.event
        self.count(event.start_mark.at)
        if isinstance(event, events.AliasEvent):
            return self.alias()
        nodes, characters, deepest = self.nodes, self.characters, self.deepest
        self.nodes += 1
        self.deepest = len(self.keys)
        node = self.scalar() if isinstance(event, events.ScalarEvent) else self.opening()
        self.read_properties(node)
        if node.anchor:
            self.anchors[node.anchor] = None
        if node.kind is Kind.SCALAR:
            self.interpret(node)
        else:
            self.fill(node)
        # A node within this one may have taken the name over.
        if node.anchor and self.anchors[node.anchor] is None:
            self.anchors[node.anchor] = _Extent(
                node,
                self.nodes - nodes,
                self.characters - characters,
                self.deepest - len(self.keys),
            )
        self.deepest = max(self.deepest, deepest)
        return node

    def count(self, at: int) -> None:
        self.written += 1
        if self.written > (limit := limits.MAX_NODES * self.scale):
            cause = f"too large: past the limit of {limit:,} keys and values"
            raise self.source.fault(at, "too-large", cause, "split the file, or write it as JSON")

    def reach(self, depth: int, at: int) -> None:
        self.deepest = max(self.deepest, len(self.keys) + depth)
        if self.deepest > limits.MAX_DEPTH:
            raise self.source.too_deep(at)

    def alias(self) -> Node:
        name, (start, end) = self.event.anchor, self.spans[tokens.AliasToken]
        if name not in self.anchors:
            raise self.source.invalid(start, "YAML", f"*{name} has no anchor before it")
        extent = self.anchors[name]
        if extent is None:
            cause = f"alias: *{one_line(name)} is inside its own anchor, which makes a cycle"
            raise self.source.fault(start, "alias-cycle", cause, "write the value out")
        self.reach(extent.depth, start)
        self.nodes += extent.nodes
        self.characters += extent.characters
        for amount, limit, unit in (
            (self.nodes, limits.MAX_EXPANDED_NODES * self.scale, "values"),
            (self.characters, limits.MAX_EXPANDED_CHARACTERS * self.scale, "characters"),
        ):
            if amount > limit:
                cause = f"alias: the file expands past the limit of {limit:,} {unit}"
                raise self.source.fault(start, "alias-expansion", cause, "use fewer aliases")
        return Node(Kind.ALIAS, Style.PLAIN, start, start, end, text=name, target=extent.node)

    def scalar(self) -> Node:
        style, text = _STYLES.get(self.event.style, Style.BLOCK), self.event.value
        start, end = self.spans.get(tokens.ScalarToken, (self.end, self.end))
        if style is Style.BLOCK:
            self.end = end = self.block_scalar_end(start, end, text)
        elif style is Style.DOUBLE:
            text = _SURROGATE_PAIR.sub(_join_surrogates, text)
        return Node(Kind.SCALAR, style, start, start, end, text=text)

    def block_scalar_end(self, start: int, end: int, text: str) -> int:
        """The end of its last line. Blank lines after that count only if they are in the value."""
        written = self.source.text[start:end]
        last_line = text.rstrip("\n").rpartition("\n")[2]
        if _KEEPS_BLANK_LINES.match(written) or last_line.isspace():
            return start + len(written.removesuffix("\n").removesuffix("\r"))
        return self.source.line_end(start + len(written.rstrip(" \r\n")))

    def opening(self) -> Node:
        kind = Kind.LIST if isinstance(self.event, events.SequenceStartEvent) else Kind.MAPPING
        style = Style.FLOW if self.event.flow_style else Style.BLOCK
        first = self.parser.scanner.peek_token()
        if isinstance(first, tokens.KeyToken):
            style = Style.PAIR
        at = first.start_mark.at
        return Node(kind, style, at, at, at, lead=self.end)

    def read_properties(self, node: Node) -> None:
        if anchor_span := self.spans.get(tokens.AnchorToken):
            node.anchor, node.start = self.event.anchor, anchor_span[0]
        if tag_span := self.spans.get(tokens.TagToken):
            node.tag, node.tag_span = str(self.event.ctag), tag_span
            node.start = min(node.start, tag_span[0])

    def interpret(self, node: Node) -> None:
        self.characters += len(node.text)
        try:
            if node.tag:
                node.value = tagged_value(node.text, node.tag)
            else:
                node.value = plain_value(node.text) if node.style is Style.PLAIN else node.text
        except OverflowError:
            raise self.source.huge_number(node.body) from None

    def fill(self, node: Node) -> None:
        self.reach(1, node.body)
        seen: dict[tuple[str, bool], int] = {}
        self.advance()
        while not isinstance(self.event, events.CollectionEndEvent):
            self.keys.append(len(node.entries))
            node.entries.append(self.item() if node.kind is Kind.LIST else self.row(seen))
            self.keys.pop()
            self.advance()
        node.end = self.end

    def item(self) -> Member:
        dash = self.spans.get(tokens.BlockEntryToken)
        node = self.node()
        return Member(dash[0] if dash else node.start, self.keys[-1], None, node)

    def row(self, seen: dict[tuple[str, bool], int]) -> Member:
        opener = self.spans.get(tokens.KeyToken)
        key = self.node()
        start = opener[0] if opener else self.event.start_mark.at if key.is_blank else key.start
        named = key.resolved
        name = named.text if named.kind is Kind.SCALAR else self.source.text[named.body : named.end]
        is_merge = key.tag == "tag:yaml.org,2002:merge" or (
            name == "<<" and key.style is Style.PLAIN and not key.tag
        )
        self.keys[-1] = name
        if (name, is_merge) in seen and not self.duplicate_keys:
            raise self.source.duplicate(self.keys, seen[name, is_merge], start)
        seen[name, is_merge] = start
        self.advance()
        has_colon = tokens.ValueToken in self.spans
        entry = Member(start, name, key, self.node(), is_merge, has_colon)
        if is_merge and any(node.resolved.kind is not Kind.MAPPING for node in merged(entry)):
            raise self.source.invalid(start, "YAML", "<< takes a mapping or a list of mappings")
        return entry


def _join_surrogates(pair: re.Match[str]) -> str:
    return pair[0].encode("utf-16", "surrogatepass").decode("utf-16")
