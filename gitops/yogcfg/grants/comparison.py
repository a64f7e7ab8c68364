"""Compare two trees by meaning: grants as sets, and YAML and JSON field by field.

Every file that differs is accounted for. One that cannot be parsed is `modified`, without fields.
"""

import enum
import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from yogcfg import edit
from yogcfg.errors import InvalidInputError
from yogcfg.grants.changes import GrantChange, compare_grants, readable_grants
from yogcfg.grants.providers import read_document
from yogcfg.snapshot import layout
from yogcfg.snapshot.tree import EXECUTABLE, SUBMODULE, SYMLINK, Difference, Entry, Snapshot

PARSED = (".yaml", ".yml", ".json")
_UNORDERED = ("required", "enum", "type")
_LITERAL = ("const", "default", "examples")


class EntryKind(enum.StrEnum):
    FILE = "file"
    EXECUTABLE = "executable"
    SYMLINK = "symlink"
    SUBMODULE = "submodule"

    @classmethod
    def of(cls, entry: Entry) -> "EntryKind":
        kinds = {EXECUTABLE: cls.EXECUTABLE, SYMLINK: cls.SYMLINK, SUBMODULE: cls.SUBMODULE}
        return kinds.get(entry.mode, cls.FILE)


class ChangeKind(enum.StrEnum):
    ADDED = "added"
    REMOVED = "removed"
    MODIFIED = "modified"
    REFORMATTED = "reformatted"  # other bytes, such as comments or order, and the same meaning

    @classmethod
    def of(cls, difference: Difference) -> "ChangeKind":
        if difference.old and difference.new:
            return cls.MODIFIED
        return cls.ADDED if difference.new else cls.REMOVED


@dataclass(frozen=True)
class FieldDifference:
    """`old` and `new` are JSON texts, and null where the field is absent."""

    field: str
    old: str | None
    new: str | None


@dataclass(frozen=True)
class FileDifference:
    path: str
    change: ChangeKind
    old_kind: EntryKind | None
    new_kind: EntryKind | None
    fields: tuple[FieldDifference, ...]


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


def compare(old: Snapshot, new: Snapshot) -> Comparison:
    sides = {side.commit or side.tree: readable_grants(side) for side in (old, new)}
    faults = [
        f"{id[:7]}: {side.message}" for id, side in sides.items() if isinstance(side, Exception)
    ]
    readable = [side for side in sides.values() if not isinstance(side, InvalidInputError)]
    grants = None if faults else compare_grants(readable[0], readable[-1])

    schemas, files = [], []
    records: dict[str, Counter[ChangeKind]] = {}
    for difference in old.diff(new):
        path = difference.path
        if folder := next((f for f in layout.RECORDS if layout.is_under(path, f)), None):
            records.setdefault(folder, Counter())[ChangeKind.of(difference)] += 1
            continue
        found = _file(old, new, difference, grants)
        if tool := described_tool(path):
            schemas.append(SchemaDifference(**vars(found), tool=tool))
        elif not (path == layout.PROVIDERS and grants and found.change is ChangeKind.REFORMATTED):
            files.append(found)
    counts = tuple(
        RecordDifference(folder, n[ChangeKind.ADDED], n[ChangeKind.REMOVED], n[ChangeKind.MODIFIED])
        for folder, n in records.items()
    )
    ids = (old.commit or old.tree, new.commit or new.tree)
    return Comparison(*ids, grants, tuple(faults), tuple(schemas), tuple(files), counts)


def described_tool(path: str) -> str | None:
    """The tool whose description lies at `path`."""
    folder, _, name = path.rpartition("/")
    is_description = folder == layout.DESCRIPTIONS and name.endswith(".json")
    return name.removesuffix(".json") if is_description else None


def _file(
    old: Snapshot, new: Snapshot, difference: Difference, grants: tuple[GrantChange, ...] | None
) -> FileDifference:
    path, change = difference.path, ChangeKind.of(difference)
    was, now = (EntryKind.of(entry) if entry else None for entry in difference[1:])
    fields: tuple[FieldDifference, ...] = ()
    documents = [_parsed(side, path) for side in (old, new) if change is ChangeKind.MODIFIED]
    if len(parsed := [document for document in documents if document]) == 2:
        values, texts = [each.value for each in parsed], [each.texts for each in parsed]
        if described_tool(path):
            values = texts = [_in_order(value) for value in values]
        elif path == layout.PROVIDERS and grants is not None:
            values, texts = ([_without_grants(v) for v in pair] for pair in (values, texts))
        # A model named 1.10 is not the one named 1.1, though the numbers are equal.
        fields = tuple(_fields((), *values)) or tuple(_fields((), *texts))
        if not fields and was is now:
            change = ChangeKind.REFORMATTED
    return FileDifference(path, change, was, now, fields)


def _parsed(snapshot: Snapshot, path: str) -> edit.Document | None:
    try:
        return read_document(snapshot, path) if path.endswith(PARSED) else None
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


def _in_order(schema: Any) -> Any:
    """A schema with the lists that stand for sets sorted."""
    if isinstance(schema, list):
        return [_in_order(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    ordered = {}
    for key, value in schema.items():
        if key in _UNORDERED and isinstance(value, list):
            ordered[key] = sorted(value, key=lambda item: json.dumps(item, sort_keys=True))
        else:
            ordered[key] = value if key in _LITERAL else _in_order(value)
    return ordered


def _fields(keys: tuple[str | int, ...], old: Any, new: Any) -> Iterator[FieldDifference]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in {**old, **new}:
            yield from _fields((*keys, key), old.get(key, edit.MISSING), new.get(key, edit.MISSING))
    elif _are_like_tables(old, new):
        for index, pair in enumerate(zip(old, new, strict=True)):
            yield from _fields((*keys, index), *pair)
    elif not edit.same(old, new):
        yield FieldDifference(edit.dotted(keys), _spelt(old), _spelt(new))


def _are_like_tables(old: Any, new: Any) -> bool:
    """Whether both are lists of as many mappings, whose items are worth comparing by position."""
    both = isinstance(old, list) and isinstance(new, list) and len(old) == len(new)
    return both and all(isinstance(item, dict) for item in (*old, *new))


def _spelt(value: Any) -> str | None:
    return None if value is edit.MISSING else json.dumps(value, ensure_ascii=False)
