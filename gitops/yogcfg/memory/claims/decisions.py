"""The operator's decisions on values, as they are stored and found.

A decision lies in the folder of the workspace that made it, and names that workspace. Only the
folders of a workspace and its ancestors are ever read, so no other decision has any effect.
"""

import functools
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Literal

import msgspec

from yogcfg.memory.claims.record import Digest, Text, Time, Windowed
from yogcfg.snapshot import layout, records
from yogcfg.snapshot.tree import Blob, Snapshot

Verdict = Literal["approved", "declined"]


class Decision(Windowed, frozen=True, kw_only=True):
    workspace: Text
    subject: Text
    predicate: Text
    value: str  # empty where the operator accepted that there is none
    verdict: Verdict
    claims: tuple[Digest, ...]  # those that stated the value at the time
    set_aside: tuple[Digest, ...]
    supersedes: tuple[Digest, ...]  # earlier decisions
    time: Time
    id: str = ""  # not stored

    def record(self) -> dict[str, Any]:
        record: dict[str, Any] = {"version": records.VERSION, **msgspec.to_builtins(self)}
        del record["id"]
        return record

    def file(self) -> dict[str, Blob]:
        record, folder = self.record(), _folder(self.workspace, self.subject, self.predicate)
        return {f"{folder}/{records.record_id(record)}.json": records.record_blob(record)}


def parse_decision(data: bytes, path: str) -> Decision:
    id = records.id_in(path)
    try:
        decision = msgspec.convert(records.parse_record(data, path, id) | {"id": id}, Decision)
    except msgspec.ValidationError as error:
        raise records.damaged(path, f"it is not a decision: {error}") from None
    # Decoding drops unknown fields and fills in missing ones.
    if records.record_id(decision.record()) != id:
        raise records.damaged(path, "it has other fields than a decision has")
    folder = _folder(decision.workspace, decision.subject, decision.predicate)
    if path != f"{folder}/{id}.json":
        raise records.damaged(path, "it is filed under another workspace or term")
    return decision


class Decisions:
    """The decisions that count in a workspace. Its ancestors are asked for only if needed."""

    def __init__(
        self, workspace: str, snapshot: Snapshot, ancestors: Callable[[], Iterable[str]]
    ) -> None:
        self._workspace = workspace
        self._snapshot = snapshot
        self._ancestors = ancestors

    def on(self, subject: str, predicate: str) -> list[Decision]:
        """Those on one subject and predicate that no later one has superseded."""
        found = list(self._read(_folder(name, subject, predicate) for name in self._signers))
        superseded = {id for decision in found for id in decision.supersedes}
        return [decision for decision in found if decision.id not in superseded]

    def decided(self) -> list[tuple[str, str]]:
        """Each subject and predicate that has any."""
        found = self._read(layout.owned_by(layout.DECISIONS, name) for name in self._signers)
        return sorted({(decision.subject, decision.predicate) for decision in found})

    @functools.cached_property
    def _signers(self) -> list[str]:
        top, listed = layout.DECISIONS, self._snapshot.list
        folders = {f"{top}/{fan}/{name}" for fan in listed(top) for name in listed(f"{top}/{fan}")}
        others = folders - {layout.owned_by(top, self._workspace)}
        line = [self._workspace, *(self._ancestors() if others else ())]
        return [name for name in line if layout.owned_by(top, name) in folders]

    def _read(self, folders: Iterable[str]) -> Iterator[Decision]:
        for folder in folders:
            for path, entry in self._snapshot.walk(folder):
                yield parse_decision(self._snapshot.data(entry), path)


def _folder(workspace: str, subject: str, predicate: str) -> str:
    key = layout.key(subject, predicate)
    return f"{layout.owned_by(layout.DECISIONS, workspace)}/{key[:2]}/{key[2:32]}"
