"""Keep a child from travelling without its parent, which would leave its lineage unconfirmed."""

import contextlib
from collections.abc import Callable, Iterable, Mapping

from yogcfg.errors import ConflictError, YogcfgError
from yogcfg.lineage.record import LineageRecord, own_record
from yogcfg.store.history import contains
from yogcfg.store.repository import Store

PARENT_REFUSED = "parent-refused"


class Parents:
    """The lineage records that only one side has. `here` and `there` are the two sides' tips."""

    def __init__(
        self, store: Store, names: Iterable[str], here: Mapping[str, str], there: Mapping[str, str]
    ) -> None:
        self._store = store
        self._here = here
        self._leaving: dict[str, LineageRecord] = {}
        self._arriving: dict[str, LineageRecord] = {}
        for name in names:
            if here.get(name) == there.get(name):
                continue
            ours, theirs = (self._record(name, side.get(name)) for side in (here, there))
            if ours and not theirs:
                self._leaving[name] = ours
            elif theirs and not ours:
                self._arriving[name] = theirs

    def depth(self, name: str) -> int:
        """A key that sorts each new child after its parent."""
        chain = []
        while name not in chain and (record := self._leaving.get(name) or self._arriving.get(name)):
            chain.append(name)
            name = record.parent
        return len(chain)

    def waiting_to_leave(self, name: str, is_refused: Callable[[str], bool]) -> YogcfgError | None:
        record = self._leaving.get(name)
        return _waiting("pushed", record) if record and is_refused(record.parent) else None

    def waiting_to_arrive(self, name: str, is_refused: Callable[[str], bool]) -> YogcfgError | None:
        """A child need not wait if the local parent has its fork point already."""
        record = self._arriving.get(name)
        if not record or not is_refused(record.parent):
            return None
        with contextlib.suppress(YogcfgError):
            tip = self._here.get(record.parent)
            if tip and contains(self._store, tip, record.fork_commit):
                return None
        return _waiting("taken", record)

    def _record(self, name: str, tip: str | None) -> LineageRecord | None:
        with contextlib.suppress(YogcfgError):  # taking the workspace will report the damage
            return own_record(self._store.snapshot(tip), name) if tip else None
        return None


def _waiting(done: str, record: LineageRecord) -> YogcfgError:
    cause = f"not {done}, because its parent {record.parent} was left out"
    return ConflictError(PARENT_REFUSED, cause, f"settle {record.parent}, and sync again")
