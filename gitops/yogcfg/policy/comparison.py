"""Compare two trees by meaning: grants as sets, and YAML, JSON and TOML field by field.

Every file that differs is accounted for. One that cannot be parsed is `modified`, without fields.
"""

import enum
from collections import Counter
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from yogcfg import formats
from yogcfg.base.masking import Mask
from yogcfg.errors import InvalidInputError
from yogcfg.formats.detection import is_data
from yogcfg.grants.changes import GrantChange, compare_grants, readable_grants
from yogcfg.grants.descriptions import described_tool
from yogcfg.grants.providers import read_document
from yogcfg.policy.wider.results import Widening
from yogcfg.servers.changes import ServerChange, ToolChange, is_pin, server_changes, tool_changes
from yogcfg.servers.concealing import change_mask
from yogcfg.servers.fields import ChangeKind as ChangeKind
from yogcfg.servers.fields import FieldDifference, field_differences, in_order
from yogcfg.snapshot import layout
from yogcfg.snapshot.tree import EXECUTABLE, SUBMODULE, SYMLINK, Difference, Entry, Snapshot


class EntryKind(enum.StrEnum):
    FILE = "file"
    EXECUTABLE = "executable"
    SYMLINK = "symlink"
    SUBMODULE = "submodule"

    @classmethod
    def of(cls, entry: Entry) -> "EntryKind":
        kinds = {EXECUTABLE: cls.EXECUTABLE, SYMLINK: cls.SYMLINK, SUBMODULE: cls.SUBMODULE}
        return kinds.get(entry.mode, cls.FILE)


@dataclass(frozen=True)
class FileDifference:
    """For a saved tool list, `tools` has the tools that differ, and `fields` the rest."""

    path: str
    change: ChangeKind
    old_kind: EntryKind | None
    new_kind: EntryKind | None
    fields: tuple[FieldDifference, ...]
    tools: tuple[ToolChange, ...] = field(default=(), kw_only=True)


@dataclass(frozen=True)
class SchemaDifference(FileDifference):
    tool: str


@dataclass(frozen=True)
class RecordDifference:
    folder: str
    added: int
    removed: int
    modified: int


@dataclass(frozen=True)
class Comparison:
    """`grants` is null if a side's providers.yaml cannot be read, and `unreadable` says why."""

    old: str
    new: str
    grants: tuple[GrantChange, ...] | None
    unreadable: tuple[str, ...]
    schemas: tuple[SchemaDifference, ...]
    files: tuple[FileDifference, ...]
    records: tuple[RecordDifference, ...]
    diff: str | None = None
    servers: tuple[ServerChange, ...] = ()
    wider: tuple[Widening, ...] = ()


class _ToolList(NamedTuple):
    tools: dict[str, Any]  # by name
    rest: Any  # the document with its list emptied


def compare(old: Snapshot, new: Snapshot) -> Comparison:
    sides = {side.commit or side.tree: readable_grants(side) for side in (old, new)}
    faults = [
        f"{id[:7]}: {side.message}" for id, side in sides.items() if isinstance(side, Exception)
    ]
    readable = [side for side in sides.values() if not isinstance(side, InvalidInputError)]
    grants = None if faults else compare_grants(readable[0], readable[-1])

    servers, mask = server_changes(old, new), change_mask(old, new)
    schemas, files = [], []
    records: dict[str, Counter[ChangeKind]] = {}
    for difference in old.diff(new):
        path = difference.path
        if folder := next((f for f in layout.RECORDS if layout.is_under(path, f)), None):
            records.setdefault(folder, Counter())[ChangeKind.of(difference)] += 1
            continue
        found = _file(old, new, difference, grants, mask)
        if _is_told(found, servers):
            continue
        if tool := described_tool(path):
            schemas.append(SchemaDifference(**vars(found), tool=tool))
        elif not (path == layout.PROVIDERS and grants and found.change is ChangeKind.REFORMATTED):
            files.append(found)
    counts = tuple(
        RecordDifference(folder, n[ChangeKind.ADDED], n[ChangeKind.REMOVED], n[ChangeKind.MODIFIED])
        for folder, n in records.items()
    )
    ids = (old.commit or old.tree, new.commit or new.tree)
    return Comparison(
        *ids, grants, tuple(faults), tuple(schemas), tuple(files), counts, None, servers
    )


def _is_told(file: FileDifference, servers: tuple[ServerChange, ...]) -> bool:
    """Whether `servers` says all that there is to say of a file."""
    if {file.old_kind, file.new_kind} - {None, EntryKind.FILE}:
        return False
    if file.path == layout.SERVERS:
        return any(each.fields for each in servers) and all(each.server for each in servers)
    if not is_pin(file.path) or file.change is ChangeKind.REFORMATTED:
        return False
    return any(each.server == file.path.split("/")[-2] and not each.unreadable for each in servers)


def _file(
    old: Snapshot,
    new: Snapshot,
    difference: Difference,
    grants: tuple[GrantChange, ...] | None,
    mask: Mask,
) -> FileDifference:
    path, change = difference.path, ChangeKind.of(difference)
    was, now = (EntryKind.of(entry) if entry else None for entry in difference[1:])
    fields: tuple[FieldDifference, ...] = ()
    tools: tuple[ToolChange, ...] = ()
    documents = [_parsed(side, path) for side in (old, new) if change is ChangeKind.MODIFIED]
    if len(parsed := [document for document in documents if document]) == 2:
        values, texts = [each.value for each in parsed], [each.texts for each in parsed]
        if described_tool(path):
            values = texts = [in_order(value) for value in values]
        elif path == layout.PROVIDERS and grants is not None:
            values, texts = ([_without_grants(v) for v in pair] for pair in (values, texts))
        elif (was_listed := _tool_list(values[0])) and (is_listed := _tool_list(values[1])):
            tools = tuple(tool_changes(was_listed.tools, is_listed.tools))
            values = texts = [was_listed.rest, is_listed.rest]
        # A model named 1.10 is not the one named 1.1, though the numbers are equal.
        fields = tuple(field_differences(*values)) or tuple(field_differences(*texts))
        fields = tuple(each.mapped(mask.value) for each in fields)
        if not (fields or tools) and was is now:
            change = ChangeKind.REFORMATTED
    return FileDifference(path, change, was, now, fields, tools=tools)


def _tool_list(value: Any) -> _ToolList | None:
    """`value` as a saved `tools/list` reply, its result, or just the list in it."""
    if isinstance(value, dict):
        key = "result" if "result" in value else "tools"
        inner = _tool_list(value.get(key))
        return inner and _ToolList(inner.tools, {**value, key: inner.rest})
    if not isinstance(value, list) or not all(map(_is_named, value)):
        return None
    tools = {tool["name"]: tool for tool in value}
    # Other lists have named items too, and their order may matter.
    has_schemas = any("inputSchema" in tool or "input_schema" in tool for tool in value)
    return _ToolList(tools, []) if len(tools) == len(value) and (has_schemas or not value) else None


def _is_named(value: Any) -> bool:
    return isinstance(value, dict) and isinstance(value.get("name"), str)


def _parsed(snapshot: Snapshot, path: str) -> formats.Document | None:
    try:
        return read_document(snapshot, path) if is_data(path) else None
    except InvalidInputError:
        return None


def _without_grants(providers: Any) -> Any:
    if not (providers and providers.get("roles")):
        return providers
    roles = {
        name: {key: value for key, value in (role or {}).items() if key != "tools"}
        for name, role in providers["roles"].items()
    }
    return {**providers, "roles": roles}
