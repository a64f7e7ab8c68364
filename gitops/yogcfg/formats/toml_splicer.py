"""Splices for TOML. tomlkit's own writer moves tables and changes line endings, so it is not used.

Arrays and inline tables are laid out as in JSON. Any other table gains and loses whole lines.
"""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from yogcfg.formats import block_layout, flow_layout, spelling
from yogcfg.formats.detection import Format
from yogcfg.formats.document import Document
from yogcfg.formats.nodes import Kind, Member, Node, Style, walk
from yogcfg.formats.readers.toml_reader import Path, Scan, Statement
from yogcfg.formats.source import Splice
from yogcfg.formats.splicer import Splicer
from yogcfg.formats.values import Typed

_MOMENT = re.compile(r"[0-9]{4}-[0-9-]{5}(?:[Tt ][0-9:.Zz+-]+)?|[0-9]{2}:[0-9:.]+")


class TomlSplicer(Splicer):
    def __init__(self, doc: Document) -> None:
        super().__init__(doc)
        self._statements = Scan(self.source).statements
        self._paths = {node: tuple(keys) for keys, node in walk(self.root)}

    def writable(self, value: Any, depth: int = 0) -> Any:
        return spelling.writable(value, self.source.path, Format.TOML, depth)

    def change(
        self,
        node: Node,
        owner: Member | None,
        removed: Collection[Member],
        added: Sequence[Any] | Mapping[str, Any] = (),
    ) -> list[Splice]:
        if not (removed or added) or node.style is Style.PAIR:
            return []  # an inline table with dotted keys is then refused by the read-back
        survivors = [entry for entry in node.entries if entry not in removed]
        if node.style is Style.FLOW:
            model = next(reversed(survivors or node.entries), None)
            like = model.node if model else None
            if isinstance(added, Mapping):
                texts = [_row((key,), value) for key, value in added.items()]
            else:
                texts = [_spelt(item, like) for item in added]
            return flow_layout.change(self.source, node, removed, model, texts)
        path = self._paths[node]
        is_rows = isinstance(added, Mapping) or all(isinstance(item, dict) for item in added)
        # A table with no header of its own would go with its last line.
        if not survivors and not (added and is_rows) and path and not self._header(path):
            return self._replace(None, owner, node, list(added) if node.kind is Kind.LIST else {})
        splices = [each for entry in removed for each in self._removals((*path, entry.name))]
        if isinstance(added, Mapping):
            return splices + self._additions(path, added)
        tables = [item for item in added if isinstance(item, dict)]
        return splices + [self._section(path, f"[[{_dotted(path)}]]", item) for item in tables]

    def _replace(
        self, parent: Node | None, owner: Member | None, node: Node, value: Any
    ) -> list[Splice]:
        if node.style is not Style.BLOCK:
            return self._overwrite(node, _spelt(value, node))
        path = self._paths[node]
        return self._removals(path) + self._additions(path[:-1], {str(path[-1]): value})

    def _under(self, path: Path) -> list[Statement]:
        return [each for each in self._statements if each.path[: len(path)] == path]

    def _header(self, path: Path) -> Statement | None:
        return next((s for s in self._statements if s.path == path and s.value is None), None)

    def _removals(self, path: Path) -> list[Splice]:
        def notes(value: Node | None) -> str:
            if value is None:
                return ""
            return block_layout.notes_within(self.source, value.start, value.end, value)

        return [Splice(each.start, each.end, notes(each.value)) for each in self._under(path)]

    def _additions(self, path: Path, rows: Mapping[str, Any]) -> list[Splice]:
        """Keys go after the table's last, and tables after all of it. Dotted keys stay dotted."""
        own = [s for s in self._under(path) if s.value and len(s.section) <= len(path)]
        last = own[-1] if own else self._header(path)
        prefix = path[len(last.section) :] if last else ()
        tables = {k: v for k, v in rows.items() if isinstance(v, dict) and v and not prefix}
        pairs = {key: value for key, value in rows.items() if key not in tables}
        lines = [_row((*prefix, key), value) for key, value in pairs.items()]
        if last:
            indent = self.source.indent(last.start)
            splices = [self._lines(last.end, [indent + line for line in lines])]
        elif path:
            splices = [self._section(path, f"[{_dotted(path)}]", pairs)] if pairs else []
        else:
            splices = [self._lines(self._top(), lines)]
        for key, table in tables.items():
            inner: Path = (*path, key)
            while len(table) == 1 and isinstance(only := next(iter(table.values())), dict):
                inner, table = (*inner, *table), only
            splices.append(self._section(path, f"[{_dotted(inner)}]", table))
        return splices

    def _top(self) -> int:
        """Above the first header and the comment that touches it, but below a schema's line."""
        if not self._statements:
            return len(self.source.text)
        at = self._statements[0].start
        for start, line in reversed(list(self.source.lines(0, at))):
            if not line.lstrip().startswith("#") or line.startswith(("#:", "#!")):
                break
            at = start
        return at

    def _section(self, after: Path, header: str, rows: Mapping[str, Any]) -> Splice:
        at = self._under(after)[-1].end if after else len(self.source.text)
        lines = [header, *(_row((key,), value) for key, value in rows.items())]
        return self._lines(at, ["", *lines] if at else lines)

    def _lines(self, at: int, lines: list[str]) -> Splice:
        newline = self.source.newline(0)
        return Splice(at, at, "".join(line + newline for line in lines))


def _row(path: Path, value: Any) -> str:
    return f"{_dotted(path)} = {_spelt(value, None)}"


def _dotted(path: Path) -> str:
    names = (name for name in path if isinstance(name, str))
    return ".".join(n if re.fullmatch(r"[A-Za-z0-9_-]+", n) else _spelt(n, None) for n in names)


def _spelt(value: Any, like: Node | None) -> str:
    """`value` on one line. A string follows the quotes of `like`, and a date stays a date."""
    if isinstance(value, dict):
        rows = ", ".join(_row((key,), child) for key, child in value.items())
        return f"{{ {rows} }}" if rows else "{}"
    if isinstance(value, list):
        return f"[{', '.join(_spelt(item, None) for item in value)}]"
    if isinstance(value, float) and not isinstance(value, Typed):
        return repr(value)
    if isinstance(value, str) and like and isinstance(like.value, str):
        if like.style is Style.PLAIN and _MOMENT.fullmatch(value):
            return value
        if like.style is Style.SINGLE and "'" not in value and value.isprintable():
            return f"'{value}'"
    return spelling.inline(value, Style.DOUBLE, in_flow=True)
