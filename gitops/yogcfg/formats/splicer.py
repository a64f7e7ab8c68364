"""Turn a change of meaning into splices, in the manner of the text around it.

New entries imitate the *model*: the last entry that survives, or the last of all if none does.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

from yogcfg.formats import block_layout, flow_layout, spelling
from yogcfg.formats.detection import Format
from yogcfg.formats.document import Document
from yogcfg.formats.nodes import Kind, Member, Node, Style, expand, members, walk
from yogcfg.formats.readers.json_comments import disguise_comments, restore_comments
from yogcfg.formats.source import Source, Splice
from yogcfg.formats.values import same


class Splicer:
    """Splices into `source`: the document's text, with a final line break if it had none."""

    def __init__(self, doc: Document) -> None:
        self.root = doc.root
        text = doc.source.text
        self.padding = "" if text[-1:] in "\r\n" else doc.source.newline(len(text))
        self._has_json_comments = doc.format is Format.JSONC
        text += self.padding
        self.source = Source(doc.path, disguise_comments(text) if self._has_json_comments else text)
        # A bare `{}` or `3` in a YAML file is no sign that its author writes JSON.
        named_json = doc.format in (Format.JSON, Format.JSONC)
        self.is_json = named_json or (doc.tree is None and '"' in text)

    def writable(self, value: Any, depth: int = 0) -> Any:
        form = Format.JSON if self.is_json else Format.YAML
        return spelling.writable(value, self.source.path, form, depth)

    def spliced(self, splices: Iterable[Splice]) -> str:
        text = self.source.spliced(splices)
        return restore_comments(text) if self._has_json_comments else text

    def change(
        self,
        node: Node,
        owner: Member | None,
        removed: Collection[Member],
        added: Sequence[Any] | Mapping[str, Any] = (),
    ) -> list[Splice]:
        """Remove entries from a collection, and add items or rows to it."""
        if not removed and not added:
            return []
        survivors = [entry for entry in node.entries if entry not in removed]
        model = next(reversed(survivors or node.entries), None)
        if model and node.style is Style.BLOCK:
            if not survivors and not added:
                empty = "[]" if node.kind is Kind.LIST else "{}"
                return block_layout.collapse(self.source, node, empty)
            lines = self._block_entries(model, added)
            if lines and isinstance(added, Mapping) and self._must_stay_last(model):
                return self._insert_before(node, removed, model, lines)
            return block_layout.change(self.source, node, removed, model, lines)
        texts = self._flow_entries(node, owner, model, added)
        if node.style is Style.PAIR:
            if not survivors:
                return [Splice(node.body, node.end, "{" + ", ".join(texts) + "}")]
            closing = "".join(f", {text}" for text in texts) + "}"
            return [Splice(node.body, node.body, "{"), Splice(node.end, node.end, closing)]
        return flow_layout.change(self.source, node, removed, model, texts)

    def assign(self, parent: Node | None, owner: Member | None, value: Any) -> list[Splice]:
        """Give an entry, or the root, a value. Whatever is right already stays as it is."""
        node = owner.node if owner else self.root
        if parent and parent.style is Style.STREAM:
            parent = owner = None  # a document is written as if it were the whole file
        if _holds(node, value):
            return []
        if node.kind is Kind.LIST and isinstance(value, list) and not node.tag:
            return self._assign_items(node, owner, value)
        if node.kind is Kind.MAPPING and isinstance(value, dict) and not node.tag:
            return self._assign_rows(node, owner, value)
        return self._untag(node) + self._replace(parent, owner, node, value)

    def _assign_items(self, node: Node, owner: Member | None, items: list[Any]) -> list[Splice]:
        kept, removed = 0, set()
        for entry in node.entries:
            if kept < len(items) and _holds(entry.node, items[kept]):
                kept += 1
            else:
                removed.add(entry)
        return self.change(node, owner, removed, items[kept:])

    def _assign_rows(self, node: Node, owner: Member | None, rows: dict[str, Any]) -> list[Splice]:
        own = {entry.name: entry for entry in node.entries if not entry.is_merge}
        inherited = {entry.name: entry for entry in members(node) if entry.name not in own}
        removed = {entry for entry in node.entries if not (entry.is_merge or entry.name in rows)}
        splices, added = [], {}
        for name, value in rows.items():
            if name in own:
                splices += self.assign(node, own[name], value)
            elif name not in inherited or not _holds(inherited[name].node, value):
                added[name] = value
        return splices + self.change(node, owner, removed, added)

    def _replace(
        self, parent: Node | None, owner: Member | None, node: Node, value: Any
    ) -> list[Splice]:
        source = self.source
        in_flow = self.is_json or (parent is not None and parent.style is not Style.BLOCK)
        quotes = self._quotes(node, owner)
        was_block = node.style is Style.BLOCK and node.kind is not Kind.SCALAR
        may_break = not in_flow and node.style is not Style.FLOW and (not owner or owner.key)
        splices = []
        if owner and not owner.has_colon:
            below = source.newline(node.end) + " " * source.column(owner.start)
            at = node.end if in_flow else source.line_end(node.end)
            text = spelling.inline(value, quotes, in_flow=in_flow)
            return [Splice(at, at, f"{'' if in_flow else below}: {text}")]
        if may_break and (spelling.wants_lines(value) or (not owner and node.is_blank)):
            text = ""
            splices.append(self._lines_below(owner, node, value))
        elif self.is_json and parent and owner:
            text = self._json(parent, owner, value)
        else:
            text = spelling.inline(value, quotes, in_flow=in_flow)
        if was_block:
            return block_layout.collapse(source, node, text) + splices
        return self._overwrite(node, text) + splices

    def _overwrite(self, node: Node, text: str) -> list[Splice]:
        """Put `text`, which may be empty, in the place of a scalar, alias or flow collection."""
        source = self.source
        if node.is_blank:
            return [Splice(node.end, node.end, f" {text}")] if text else []
        start, end, after = node.body, node.end, source.next_line(node.end)
        if node.style is Style.BLOCK:
            header = source.text[start : source.line_end(start)]
            end = start + len(header.split()[0])
            rest = Splice(source.next_line(start), after)
        else:
            rest = Splice(after, after, block_layout.notes_within(source, start, end, node))
        if not text and not source.opens_line(start):
            start = len(source.text[:start].rstrip(" \t"))
        elif not text and not source.text[end : source.next_line(end)].strip():
            start, end = source.line_start(start), source.next_line(end)
        return [Splice(start, end, text), rest]

    def _lines_below(self, owner: Member | None, node: Node, value: Any) -> Splice:
        """Write `value` as a block under its key, or at the end of a document that is null."""
        source = self.source
        if spelling.wants_lines(value):
            lines = spelling.block(value, Style.PLAIN, self._step)
        else:
            lines = [spelling.inline(value, Style.PLAIN, in_flow=False)]
        if owner:
            column = source.column(owner.start)
            at = block_layout.after_continuation(source, source.next_line(node.end), column)
            indent = " " * (column + self._step)
        else:
            rest = source.lines(node.end and source.next_line(node.end), len(source.text))
            markers = (at for at, line in rest if line.startswith(("...", "---")))
            at, indent = next(markers, len(source.text)), ""
        newline = source.newline(node.end)
        return Splice(at, at, "".join(indent + line + newline for line in lines))

    def _untag(self, node: Node) -> list[Splice]:
        """Drop the tag of a replaced value, since it would change what the new one means."""
        if node.tag_span is None:
            return []
        (start, end), text = node.tag_span, self.source.text
        if node.is_blank or (not self.source.opens_line(start) and text[start - 1] in " \t"):
            return [Splice(len(text[:start].rstrip(" \t")), end)]
        return [Splice(start, len(text) - len(text[end:].lstrip(" \t")))]

    def _block_entries(self, model: Member, added: Sequence[Any] | Mapping[str, Any]) -> list[str]:
        if isinstance(added, Mapping):
            quotes = self._quotes(model.key, None)
            rows = (
                spelling.block_row(key, value, quotes, Style.PLAIN, self._step)
                for key, value in added.items()
            )
            return [line for row in rows for line in row]
        quotes, dash = self._quotes(model.node, None), block_layout.dash_of(self.source, model)
        if model.node.style is Style.FLOW:
            return [dash + spelling.inline(item, quotes, in_flow=False) for item in added]
        items = (spelling.block_item(item, quotes, self._step, dash) for item in added)
        return [line for item in items for line in item]

    def _flow_entries(
        self,
        node: Node,
        owner: Member | None,
        model: Member | None,
        added: Sequence[Any] | Mapping[str, Any],
    ) -> list[str]:
        if not isinstance(added, Mapping):
            if self.is_json and model and model.node.start < self.source.line_start(model.end):
                return [self._json(node, model, item) for item in added]
            quotes = self._quotes(model.node, None) if model else self._quotes(None, owner)
            return [spelling.inline(item, quotes, in_flow=True) for item in added]
        quotes = self._quotes(model.key, None) if model else self._quotes(None, owner)
        if self.is_json and model and model.key:
            colon = self.source.text[model.key.end : model.node.start]
            colon = colon if colon.strip(" \t") == ":" else ": "
            return [
                spelling.inline(key, quotes, in_flow=True) + colon + self._json(node, model, value)
                for key, value in added.items()
            ]
        return [spelling.inline_row(key, value, quotes, quotes) for key, value in added.items()]

    def _json(self, parent: Node, beside: Member, value: Any) -> str:
        """`value` as JSON: over several lines if the entry beside it has a line to itself."""
        source = self.source
        indent = source.indent(beside.start)
        step = indent.removeprefix(source.indent(parent.body))
        if not step or not source.opens_line(beside.start):
            return spelling.inline(value, Style.DOUBLE, in_flow=True)
        return (source.newline(beside.start) + indent).join(spelling.indented_json(value, step))

    def _quotes(self, model: Node | None, owner: Member | None) -> Style:
        """The model's quotes. With no string to go by, a double-quoted key suggests JSON."""
        if self.is_json:
            return Style.DOUBLE
        if model and model.style in (Style.SINGLE, Style.DOUBLE):
            return model.style
        is_plain_text = model and isinstance(model.value, str)
        if not is_plain_text and owner and owner.key and owner.key.style is Style.DOUBLE:
            return Style.DOUBLE
        return Style.PLAIN

    def _must_stay_last(self, entry: Member) -> bool:
        """Whether a line break after the entry would become part of a block scalar's value."""
        if not self.padding or entry.end < len(self.source.text) - len(self.padding):
            return False
        node = entry.node
        while node.style is Style.BLOCK and node.entries:
            node = node.entries[-1].node
        header = self.source.text[node.body : node.body + 3]
        return node.style is Style.BLOCK and "-" not in header

    def _insert_before(
        self, node: Node, removed: Collection[Member], last: Member, lines: list[str]
    ) -> list[Splice]:
        if last in removed:
            return block_layout.change(self.source, node, removed, last, lines)
        others = [entry for entry in node.entries[:-1] if entry not in removed]
        if others:
            return block_layout.change(self.source, node, removed, others[-1], lines)
        below = self.source.newline(last.start) + " " * self.source.column(last.start)
        added = Splice(last.start, last.start, "".join(line + below for line in lines))
        return [*block_layout.change(self.source, node, removed, last, []), added]

    @cached_property
    def _step(self) -> int:
        """How far the file indents a mapping under its key."""
        for _, node in walk(self.root):
            for entry in node.entries:
                child = entry.node
                if entry.key and child.kind is Kind.MAPPING and child.style is Style.BLOCK:
                    return self.source.column(child.body) - self.source.column(entry.start)
        return 2


def _holds(node: Node, value: Any) -> bool:
    return same(expand(node, as_typed=True), value)
