"""Verify the records of many workspaces, at a cost that follows how much they differ.

Handoffs, decisions and tombstones are each right or wrong on their own, so only the files that the
last tree lacked are read. Claims refer to each other, so a tree of them is read whole unless it
only adds sound claims to a tree that is known to be sound.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping

from yogcfg.errors import InvalidInputError, YogcfgError
from yogcfg.memory.claims.audit import claim_faults
from yogcfg.memory.claims.index import ClaimIndex, claim_files, claim_id_in
from yogcfg.memory.handoffs.audit import Pairing
from yogcfg.memory.handoffs.lookup import all_handoffs
from yogcfg.snapshot import layout, records
from yogcfg.snapshot.tree import Entry, RawObject, Snapshot
from yogcfg.store.repository import Store

_Check = Callable[[Snapshot], Iterable[object]]


class RecordAudit:
    """Show it the workspaces in the order of their fork points, oldest first."""

    def __init__(self, store: Store) -> None:
        self._empty = Snapshot(store)
        self._known: dict[tuple[str, Entry | None], list[YogcfgError]] = {}
        self._last = self._last_fork = self._empty
        self._pairing = Pairing(self._empty)

    def faults(self, snapshot: Snapshot, fork: Snapshot | None = None) -> list[YogcfgError]:
        """What is wrong with a tree's records. `fork` is the commit that it was forked at.

        Every object in `snapshot` and `fork` must be readable.
        """
        if fork and not self._claims(fork):
            self._last_fork = fork
        found = [
            *self._each_file(snapshot, layout.LEDGERS, all_handoffs),
            *self._claims(snapshot),
            *self._each_file(snapshot, layout.DECISIONS, claim_faults),
            *self._each_file(snapshot, layout.TOMBSTONES, self._tombstone_faults),
        ]
        known = {fault.path for fault in found}
        found += [fault for fault in self._pairing.faults(snapshot) if fault.path not in known]
        self._last = snapshot
        return found

    def _each_file(self, snapshot: Snapshot, folder: str, check: _Check) -> list[YogcfgError]:
        key = (folder, snapshot.entry(folder))
        if key not in self._known:
            changed = {path: new for path, _, new in self._last.diff(snapshot, folder)}
            earlier = self._known.get((folder, self._last.entry(folder)), [])
            try:
                kept = [fault for fault in earlier if fault.path not in changed]
                part = self._only(changed)
            except InvalidInputError:  # a name that no tree of ours may hold
                kept, part = [], self._only({folder: key[1]})
            self._known[key] = [*kept, *_errors(check(part))]
        return self._known[key]

    def _claims(self, snapshot: Snapshot) -> list[YogcfgError]:
        key = (layout.CLAIMS, snapshot.entry(layout.CLAIMS))
        if key not in self._known:
            sound = _only_adds_claims(self._last_fork, snapshot)
            self._known[key] = [] if sound else _errors(claim_faults(self._only(dict([key]))))
        return self._known[key]

    def _tombstone_faults(self, snapshot: Snapshot) -> Iterator[YogcfgError]:
        for path, entry in snapshot.walk(layout.TOMBSTONES):
            try:
                owner = records.parse_record(snapshot.read(path) or b"", path).get("workspace")
                if not list(records.tombstones(self._only({path: entry}), str(owner))):
                    yield records.damaged(path, "it lies in another workspace's folder")
            except YogcfgError as error:
                yield error

    def _only(self, entries: Mapping[str, Entry | None]) -> Snapshot:
        return self._empty.changed({path: entry for path, entry in entries.items() if entry})


def _errors(results: Iterable[object]) -> list[YogcfgError]:
    return [result for result in results if isinstance(result, YogcfgError)]


def _only_adds_claims(sound: Snapshot, snapshot: Snapshot) -> bool:
    """Whether the difference is intact claims, each with just the files that it should have."""
    differences, index = list(sound.diff(snapshot, layout.CLAIMS)), ClaimIndex(snapshot)
    if any(old for _, old, _ in differences):
        return False
    try:
        claims = [index.read(path, id) for path, _, _ in differences if (id := claim_id_in(path))]
        if any(index.find(id).id != id for claim in claims for id in claim.supersedes):
            return False
    except YogcfgError:
        return False
    expected = claim_files(claims)
    return all(path in expected for path, _, _ in differences) and all(
        (entry := snapshot.entry(path)) and entry.id == RawObject("blob", blob.data).id
        for path, blob in expected.items()
    )
