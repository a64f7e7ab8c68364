"""Immutable records: JSON files with a format version, named by the digest of their meaning."""

import contextlib
import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime
from typing import Any

import msgspec

from yogcfg.base.suggestions import suggest_git
from yogcfg.errors import InvalidInputError
from yogcfg.snapshot import layout
from yogcfg.snapshot.tree import Blob, Changes, Snapshot

VERSION = 1
# Claims and handoffs have later versions. Each is written only where one of its fields is needed,
# so that every other record keeps its id, and earlier releases can read it.
NEWEST_VERSION = 3


def record_id(record: Mapping[str, Any]) -> str:
    """The SHA-256 of a record's RFC 8785 form, in hex."""
    import rfc8785  # most commands read no record

    try:
        return hashlib.sha256(rfc8785.dumps(dict(record))).hexdigest()
    except (rfc8785.CanonicalizationError, UnicodeError, RecursionError) as error:
        with contextlib.suppress(RecursionError, ValueError, OverflowError):
            compact(record)  # which names the text that is at fault
        raise InvalidInputError("invalid-input", f"cannot be stored as JSON: {error}") from None


def record_blob(record: Mapping[str, Any]) -> Blob:
    """A record as it is stored: sorted and indented, so that `git log -p` reads well."""
    return Blob(msgspec.json.format(compact(record), indent=2) + b"\n")


def compact(record: Mapping[str, Any]) -> bytes:
    try:
        # A workspace's name may be of a subclass of str.
        return msgspec.json.encode(record, order="sorted", enc_hook=str)
    except UnicodeEncodeError as error:
        cause = f"a record holds only UTF-8, and {error.object[:200]!r} is not"
        raise InvalidInputError("invalid-input", cause, "rename it") from None


def parse_record(
    data: bytes, path: str, id: str | None = None, *, newest: int = VERSION
) -> dict[str, Any]:
    """A stored record, if its version is known and its digest starts with `id`."""
    try:
        record = json.loads(data)
    except (ValueError, RecursionError):
        raise damaged(path, "it is not JSON") from None
    if not isinstance(record, dict) or type(record.get("version")) is not int:
        raise damaged(path, "it has no format version")
    if not VERSION <= record["version"] <= newest:
        raise InvalidInputError(
            "unknown-version",
            f"has format version {record['version']}, and this release reads up to {newest}",
            "upgrade yogcfg",
            path=path,
        )
    if id is not None and not _has_id(record, id):
        raise damaged(path, "its content does not match its id")
    return record


def _has_id(record: Mapping[str, Any], id: str) -> bool:
    try:
        return bool(id) and record_id(record).startswith(id)
    except InvalidInputError:
        return False


def timestamp(moment: datetime | None = None) -> str:
    """A moment, by default this one, as records hold it."""
    return (moment or datetime.now(UTC)).astimezone(UTC).isoformat("T", "microseconds")[:-6] + "Z"


class IncompleteError(InvalidInputError):
    """The record is sound in itself, but a file that belongs with it is absent."""


def damaged(path: str, why: str, *, incomplete: bool = False) -> InvalidInputError:
    return (IncompleteError if incomplete else InvalidInputError)(
        "damaged-record",
        f"the record was altered or damaged: {why}",
        f"see what changed it: {suggest_git('log', '--branches=config/*', '--', path)}",
        path=path,
    )


def delete_with_tombstone(workspace: str, paths: Iterable[str]) -> Changes:
    """Remove records, and leave a tombstone that keeps merges from bringing them back."""
    removed = sorted(paths)
    record = {"version": VERSION, "workspace": workspace, "paths": removed}
    tombstone = f"{layout.owned_by(layout.TOMBSTONES, workspace)}/{record_id(record)}.json"
    return {**dict.fromkeys(removed), tombstone: record_blob(record)}


def tombstones(snapshot: Snapshot, workspace: str) -> Iterator[tuple[str, list[str]]]:
    """The path of each of a workspace's tombstones, and the paths that it deleted."""
    for path, entry in snapshot.walk(layout.owned_by(layout.TOMBSTONES, workspace)):
        record = parse_record(snapshot.data(entry), path, id_in(path))
        paths = record.get("paths")
        if record.get("workspace") != workspace or not isinstance(paths, list):
            raise damaged(path, "it is not a tombstone of this workspace")
        yield (
            path,
            [gone for gone in map(str, paths) if layout.is_under(gone, layout.LEDGERS)],
        )


def id_in(path: str) -> str:
    """The id in a path that ends in `<id>.json`."""
    return path.rpartition("/")[2].removesuffix(".json")
