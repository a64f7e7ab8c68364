"""How two trees differ in their servers and pins, by meaning.

Nothing here fails on a broken file, since a review must show the commit that broke or fixed it.
The cost follows the number of pins that differ.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from yogcfg import formats
from yogcfg.base.masking import Mask
from yogcfg.errors import InvalidInputError
from yogcfg.servers.concealing import change_mask
from yogcfg.servers.entries import Server, read_servers
from yogcfg.servers.fields import ChangeKind, FieldDifference, field_differences, in_order
from yogcfg.servers.pins import INSTRUCTIONS, Definition, Pins, pin_folder, read_pin
from yogcfg.snapshot import layout
from yogcfg.snapshot.tree import Snapshot


@dataclass(frozen=True)
class ToolChange:
    """`tool` is the name that the server gives it. Only a modified tool has `fields`."""

    tool: str
    change: ChangeKind
    fields: tuple[FieldDifference, ...] = ()


@dataclass(frozen=True)
class ServerChange:
    """`fields` are those of its entry, with `***` for a credential.

    `server` is null if the servers file cannot be read.
    """

    server: str | None
    change: ChangeKind
    fields: tuple[FieldDifference, ...] = ()
    instructions: FieldDifference | None = None
    tools: tuple[ToolChange, ...] = ()
    unreadable: tuple[str, ...] = ()


def same_servers(one: Snapshot, other: Snapshot) -> bool:
    """Whether the servers file and all pins are the same, byte for byte."""
    return all(one.entry(path) == other.entry(path) for path in (layout.SERVERS, layout.PINS))


def server_changes(before: Snapshot, after: Snapshot) -> tuple[ServerChange, ...]:
    """Where `before` has an unreadable servers file, every server of `after` counts as added."""
    if same_servers(before, after):
        return ()
    faults: list[str] = []
    old, new = _entries(before, "before", faults), _entries(after, "now", faults)
    if new is None:
        old = {}  # which does not mean that they were removed
    old, new = old or {}, new or {}
    names = dict.fromkeys([*old, *new, *before.list(layout.PINS), *after.list(layout.PINS)])
    mask = change_mask(before, after)
    changes = [_server_change(before, after, n, old.get(n), new.get(n), mask) for n in names]
    broken = [ServerChange(None, ChangeKind.MODIFIED, unreadable=tuple(faults))] if faults else []
    return (*broken, *filter(None, changes))


def tool_changes(
    old: Mapping[str, Definition], new: Mapping[str, Definition]
) -> Iterator[ToolChange]:
    for tool in sorted({*old, *new}):
        if tool not in old or tool not in new:
            yield ToolChange(tool, ChangeKind.between(old.get(tool), new.get(tool)))
        elif fields := tuple(field_differences(in_order(old[tool]), in_order(new[tool]))):
            shown = tuple(each.mapped(Mask({}).value) for each in fields)
            yield ToolChange(tool, ChangeKind.MODIFIED, shown)


def is_pin(path: str) -> bool:
    """Whether `path` is where a tool's pin or a server's instructions lie."""
    folder, _, file = path.rpartition("/")
    is_named = file == INSTRUCTIONS or file.endswith(".json")
    return is_named and folder.rpartition("/")[0] == layout.PINS


def _entries(snapshot: Snapshot, when: str, faults: list[str]) -> Mapping[str, Server] | None:
    try:
        return read_servers(snapshot)
    except InvalidInputError as error:
        faults.append(f"{when}: {error.message}")
        return None


def _server_change(
    before: Snapshot, after: Snapshot, name: str, old: Server | None, new: Server | None, mask: Mask
) -> ServerChange | None:
    paths = [path for path, _, _ in before.diff(after, pin_folder(name)) if is_pin(path)]
    faults: list[str] = []
    had, said = _pinned(before, name, paths, "before", faults)
    has, says = _pinned(after, name, paths, "now", faults)
    change = ServerChange(
        name,
        ChangeKind.between(old, new),
        tuple(each.mapped(mask.value) for each in field_differences(_flat(old), _flat(new))),
        next((f.mapped(mask.value) for f in field_differences(said, says, "instructions")), None),
        tuple(tool_changes(had, has)),
        tuple(faults),
    )
    return change if change.fields or change.instructions or change.tools or faults else None


def _flat(server: Server | None) -> dict[str, Any]:
    """With each variable and header a field of its own, also where the other side has none."""
    flat: dict[str, Any] = {}
    for key, value in server.fields().items() if server else ():
        rows = value.items() if isinstance(value, dict) else None
        flat |= {key: value} if rows is None else {f"{key}.{name}": text for name, text in rows}
    return flat


def _pinned(
    snapshot: Snapshot, server: str, paths: list[str], when: str, faults: list[str]
) -> tuple[dict[str, Definition], object]:
    """The definitions and the instructions that lie at `paths`."""
    definitions: dict[str, Definition] = {}
    instructions: object = formats.MISSING
    for path in filter(snapshot.entry, paths):
        try:
            if path.endswith(INSTRUCTIONS):
                instructions = Pins(snapshot, server).instructions or formats.MISSING
            else:
                definition = read_pin(snapshot, path)
                definitions[definition["name"]] = definition
        except InvalidInputError as error:
            faults.append(f"{when}: {error.message}")
    return definitions, instructions
