"""Find what is damaged in the workspaces, and work out what would fix it.

Each check goes on past a failure, so that one broken thing hides no other.
"""

import contextlib
import functools
import shlex
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from yogcfg.base.suggestions import as_argument, suggest, suggest_git
from yogcfg.errors import ConflictError, InvalidInputError, StoreError, YogcfgError
from yogcfg.lineage.ancestry import Lineages, Parentage, Registration, cycle, too_shallow
from yogcfg.lineage.record import LineageRecord, read_record
from yogcfg.memory.handoffs.index import short_id
from yogcfg.review.doctor._records import RecordAudit
from yogcfg.snapshot import layout
from yogcfg.snapshot.records import IncompleteError
from yogcfg.snapshot.tree import Snapshot
from yogcfg.store import graph
from yogcfg.store.history import contains
from yogcfg.store.integrity import ObjectCheck, first_changes
from yogcfg.store.repository import Store
from yogcfg.store.workspaces import Branches

_RESTS_ON = {
    layout.CLAIMS: (layout.CLAIMS,),
    layout.LEDGERS: (layout.LEDGERS, layout.TOMBSTONES),
}


class Fault(NamedTuple):
    """One error may lie in many workspaces, so they are named beside it."""

    error: YogcfgError
    workspace: str | None = None


def git_command(store: Store, *words: str) -> str:
    return suggest_git(*words, repo=store.git_dir)


def lost(store: Store, cause: str, path: str | None = None) -> StoreError:
    send = "git -C CLONE pack-objects --all --stdout </dev/null"
    hint = f"from a clone that has it: {send} | {git_command(store, 'index-pack', '--stdin')}"
    return StoreError("missing-object", cause, hint, path=path)


class WorkspaceChecks:
    """`tips` and `retired` hold only commits that can be read."""

    def __init__(self, store: Store, tips: Mapping[str, str], retired: Mapping[str, str]) -> None:
        self._store = store
        self._tips = tips
        self._retired = retired
        self._last_tips = {**retired, **tips}
        self._objects = ObjectCheck(store)
        self._parentages: dict[str, Parentage] = {}
        self._first_changes = functools.cache(functools.partial(first_changes, store))
        self._fixed: dict[tuple[str | None, str], YogcfgError] = {}
        self._history: graph.Graph | None = None
        with contextlib.suppress(StoreError):  # `_histories` then finds whose is broken
            self._history = graph.Graph(store, self._last_tips.values())
        self._lineages = Lineages(store, self._history, self._last_tips)

    def faults(self) -> Iterator[Fault]:
        yield from self._histories()
        for name in self._tips:
            for check in (self._lineage, self._retirement):
                # What a missing object keeps from being checked is reported as that object.
                with contextlib.suppress(StoreError):
                    if error := check(name):
                        yield Fault(error, name)
        yield from self._cycles()
        audit = RecordAudit(self._store)
        for name in sorted(self._tips, key=self._fork_order):
            yield from (Fault(error, name) for error in self._contents(name, audit))

    def _histories(self) -> Iterator[Fault]:
        for name, tip in () if self._history else self._last_tips.items():
            try:
                graph.Graph(self._store, [tip])
            except StoreError as error:
                yield Fault(lost(self._store, error.cause), name)

    def _lineage(self, name: str) -> YogcfgError | None:
        snapshot = self._store.snapshot(self._tips[name])
        verdict = self._lineages.judge(name, snapshot)
        if verdict.parentage:
            self._parentages[name] = verdict.parentage
        if verdict.registration is Registration.UNPROVEN:
            return too_shallow("prove its ancestry")
        if verdict.registration is Registration.OVERWRITTEN:
            hint = f"put the records back: {suggest('lineage repair')}"
            return InvalidInputError("damaged-lineage", verdict.reason or "", hint)
        if verdict.registration is not Registration.INVALID:
            return None
        parent = "PARENT"
        try:
            record = read_record(self._lineages.recorded(name, snapshot), name)
            if record and record.parent in self._tips and record.parent != name:
                parent = record.parent
                if self._waits_for_parent(name, record):
                    cause = f"it was fetched, but the local {parent} lacks its fork point so far"
                    return ConflictError("needs-sync", cause, suggest("sync"))
        except InvalidInputError as error:
            if error.code == "unknown-version":
                return error
        adopt = suggest("lineage adopt", as_argument(name), "--parent", as_argument(parent))
        hint = f"record its parent again: {adopt}"
        if name == layout.DEFAULT:
            own = layout.lineage_path(name)
            hint = _by_hand("rm", own if snapshot.entry(own) else layout.SHARED_LINEAGE)
        return InvalidInputError("damaged-lineage", verdict.reason or "", hint)

    def _waits_for_parent(self, name: str, record: LineageRecord) -> bool:
        """Whether it is only on a remote, where it is sound. Adopting it would make it conflict."""
        store, tip = self._store, self._tips[name]
        if store.refs.get(layout.BRANCHES + name):
            return False
        fetched = Branches(store).tracked(record.parent).values()
        return any(
            Lineages(store, tips={record.parent: parent}).judge(name, store.snapshot(tip)).parentage
            for parent in fetched
        )

    def _cycles(self) -> Iterator[Fault]:
        seen: dict[str, str] = {}
        for start in self._parentages:
            name = start
            while name in self._parentages and name not in seen:
                seen[name] = start
                name = self._parentages[name].parent
            if seen.get(name) == start:
                yield Fault(cycle(name), name)

    def _retirement(self, name: str) -> YogcfgError | None:
        store, tip, kept = self._store, self._tips[name], self._retired.get(name)
        if kept is None:
            return None
        cause = "it was retired, and its branch is still there"
        if contains(store, tip, kept):
            cause += "" if tip == kept else ", with newer commits"
            hint = f"finish it: {suggest('retire', as_argument(name))}"
        elif contains(store, kept, tip):
            remove = git_command(store, "branch", "-D", f"config/{name}")
            hint = f"the retired tip holds all of its commits: {remove}"
        else:
            rename = git_command(store, "branch", "-m", f"config/{name}", "config/NEW")
            hint = f"each has commits of its own, so keep both: {rename}"
        return ConflictError("unfinished-retirement", cause, hint)

    def _fork_order(self, name: str) -> tuple[bool, int]:
        """Roots come last, since they hold what the newest fork point does."""
        known = self._parentages.get(name)
        place = self._history.bit(known.fork_commit) if known and self._history else 0
        return known is None, place.bit_length()

    def _contents(self, name: str, audit: RecordAudit) -> Iterator[YogcfgError]:
        snapshot = self._store.snapshot(self._tips[name])
        unreadable = self._objects.unreadable(snapshot)
        for path, error in unreadable.items():
            yield lost(self._store, error.cause, path or None) if error.hint else error
        if "" in unreadable:
            return
        readable = snapshot.changed(dict.fromkeys(unreadable)) if unreadable else snapshot
        # Without a file of theirs, sound records would look as if one had been removed.
        unsure = [
            folder
            for folder, rests_on in _RESTS_ON.items()
            if any(layout.is_under(path, *rests_on) for path in unreadable)
        ]
        for fault in audit.faults(readable, self._fork_point(name)):
            is_incomplete = isinstance(fault, IncompleteError)
            if not (is_incomplete and layout.is_under(fault.path or "", *unsure)):
                yield self._with_remedy(fault, snapshot)

    def _fork_point(self, name: str) -> Snapshot | None:
        with contextlib.suppress(StoreError):
            if known := self._parentages.get(name):
                fork = self._store.snapshot(known.fork_commit)
                return None if self._objects.unreadable(fork) else fork
        return None

    def _with_remedy(self, fault: YogcfgError, snapshot: Snapshot) -> YogcfgError:
        """Records never change, so the right content of one is that before its first change."""
        path, key = fault.path, (fault.path, fault.cause)
        if path is None or fault.code == "unknown-version":
            return fault
        if key not in self._fixed:
            folder = "/".join(path.split("/")[:2])
            changes = self._first_changes(snapshot.commit or "", folder)
            gone = (each for each in changes if snapshot.entry(each) is None)
            if folder == layout.LEDGERS:
                gone = (each for each in gone if short_id(each) == short_id(path))
            if path in changes:
                hint = _by_hand("checkout", f"{changes[path][:12]}^", "--", path)
            elif isinstance(fault, IncompleteError) and (removed := next(gone, None)):
                what = removed if folder == layout.LEDGERS else folder
                hint = _by_hand("checkout", f"{changes[removed][:12]}^", "--", what)
            elif snapshot.entry(path):
                hint = _by_hand("rm", path)
            else:
                hint = "it was never committed: git rm the claim that needs it, and add that again"
            self._fixed[key] = InvalidInputError("damaged-record", fault.cause, hint, path=path)
        return self._fixed[key]


def _by_hand(*words: str) -> str:
    return f"in a checkout of the branch, run and commit: {shlex.join(['git', *words])}"
