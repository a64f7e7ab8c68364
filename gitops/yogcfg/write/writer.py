"""The one write path: plan from the tip, pass the guards, commit, and swap the ref.

A lost race plans again from the new tip. So a planner may run several times, and must take all
that it knows of the workspace from the snapshot that it is given, and the rest from the context,
which is renewed for each attempt.
"""

import contextlib
import functools
import itertools
import os
import random
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, fields, replace
from typing import Any, Generic, TypeVar

from yogcfg.base.results import WriteResult
from yogcfg.base.suggestions import addressing, as_argument
from yogcfg.errors import ConflictError, YogcfgError
from yogcfg.snapshot import layout
from yogcfg.snapshot.plan import Plan
from yogcfg.snapshot.tree import RawObject, Snapshot
from yogcfg.store.backends.git_writes import reserved, tidy
from yogcfg.store.backends.locks import STALE_SECONDS
from yogcfg.store.backends.moves import Move, refuse_rewind
from yogcfg.store.backends.storage import Storage, turn
from yogcfg.store.history import contains
from yogcfg.store.names import workspace_name
from yogcfg.store.workspaces import Branches, Tip
from yogcfg.workspace.context import Context
from yogcfg.workspace.policies import policy_in_force
from yogcfg.write.guards import Guards, Step, allowed

T = TypeVar("T")
Planner = Callable[[Snapshot], tuple[Plan | None, T]]

_RACE_SECONDS = 60
_FAIR_RACES = 4
_BATCH = 1000


@dataclass(frozen=True)
class Written(Generic[T]):
    """What a planner said the last time it ran, and what came of that."""

    workspace: str
    value: T
    before: Snapshot
    after: Snapshot
    changed: bool = False  # true in a dry run too
    commit: str | None = None  # the new tip; None in a dry run
    warnings: tuple[str, ...] = ()

    def fields(self) -> dict[str, Any]:
        """The fields of a `WriteResult`."""
        return {field.name: getattr(self, field.name) for field in fields(WriteResult)}


@dataclass(frozen=True)
class _Prepared(Generic[T]):
    written: Written[T]
    objects: dict[str, RawObject]
    moves: list[Move]
    operation: str


class Writer:
    """One operation's writes. In a dry run, every guard is asked and nothing is stored."""

    def __init__(self, context: Context) -> None:
        self.allow = allowed(context.options.allow)
        self._context = context
        self._store = context.store
        self._dry_run = context.options.dry_run

    def transact(
        self, workspace: str, planner: Planner[T], *, start: Snapshot | None = None
    ) -> Written[T]:
        """Commit what `planner` plans. An absent workspace is planned from `start`, if given."""
        with turn(self._store):
            written = self._race(workspace, planner, start)
        if written.commit:
            tidy(self._store)
        return written

    def transact_each(
        self, planners: Iterable[tuple[str, Planner[T]]], branches: Branches | None = None
    ) -> Iterator[tuple[str, Written[T] | YogcfgError]]:
        """`transact` for many workspaces, whose objects are stored and flushed together.

        First attempts start from the tips in `branches`, which saves reading them again.
        """
        remaining, wrote = iter(planners), False
        while batch := dict(itertools.islice(remaining, _BATCH)):
            with turn(self._store):
                outcomes = self._land_together(batch, branches or Branches(self._store))
                for name, planner in batch.items():
                    try:
                        outcomes[name] = outcomes.get(name) or self._race(name, planner, None)
                    except YogcfgError as error:
                        outcomes[name] = error.within(name)
            wrote |= any(isinstance(each, Written) and each.commit for each in outcomes.values())
            yield from outcomes.items()
        if wrote:
            tidy(self._store)

    def keep_retired(self, name: str, commit: str) -> str:
        """Make a workspace's retired ref contain `commit` too, and return where it then points."""
        store, ref = self._store, layout.RETIRED + name
        deadline = time.monotonic() + _RACE_SECONDS
        while time.monotonic() < deadline:
            old, new = store.refs.get(ref), commit
            if old and contains(store, old, new):
                return old
            if self._dry_run:
                return old or new
            if old and not contains(store, new, old):
                # Retired on two machines, each with commits of its own. No one reads the tree.
                message = Plan("sync", "keep both retired tips").message(name)
                raw = self._storage.author.commit(store.snapshot(old), [old, new], message)
                self._storage.write_objects({raw.id: raw})
                new = raw.id
            if self._storage.swap([Move(ref, old, new)], "sync"):
                return new
        raise _contention(name)

    @functools.cached_property
    def _storage(self) -> Storage:
        return Storage(self._store)

    def _race(self, workspace: str, planner: Planner[T], start: Snapshot | None) -> Written[T]:
        deadline = time.monotonic() + _RACE_SECONDS
        reservation: contextlib.AbstractContextManager[None] = contextlib.nullcontext()
        for attempt in itertools.count(1):
            began = time.monotonic()
            with reservation:
                prepared = self._stored(workspace, planner, start)
            is_quick = time.monotonic() - began < STALE_SECONDS / 3
            if not prepared.moves or self._storage.swap(prepared.moves, prepared.operation):
                self._context.renew()
                return self._landed(prepared.written)
            name = prepared.written.workspace
            if time.monotonic() > deadline:
                break
            # A writer that is quicker than we are would win every race. A slow plan reserves
            # nothing, since its lock could be taken for a stale one.
            reserves = attempt >= _FAIR_RACES and is_quick
            ref = layout.BRANCHES + name
            reservation = reserved(self._store, ref) if reserves else contextlib.nullcontext()
            time.sleep(random.uniform(0, 0.005 * min(attempt, 20)))
        raise _contention(name)

    def _stored(self, workspace: str, planner: Planner[T], start: Snapshot | None) -> _Prepared[T]:
        """One attempt, up to its swap."""
        self._context.renew()
        branches, name = self._context.branches, workspace_name(workspace)
        tip = branches.tip(workspace) if start is None else branches.find(name)
        guards = Guards(self._context, self.allow)
        prepared = self._prepare(tip.name if tip else name, tip, planner, guards, start)
        if prepared.objects:
            self._storage.write_objects(prepared.objects)
        return prepared

    def _land_together(
        self, batch: dict[str, Planner[T]], branches: Branches
    ) -> dict[str, Written[T] | YogcfgError]:
        """The outcome of each workspace that needed only one attempt."""
        self._context.renew()
        guards = Guards(self._context, self.allow)
        outcomes: dict[str, Written[T] | YogcfgError] = {}
        ready = []
        for name, planner in batch.items():
            try:
                prepared = self._prepare(name, branches.tip(name), planner, guards, None)
            except YogcfgError as error:
                outcomes[name] = error.within(name)
                continue
            if prepared.moves:
                ready.append(prepared)
            else:
                outcomes[name] = prepared.written
        if not ready:
            return outcomes
        try:
            self._storage.write_objects({id: raw for p in ready for id, raw in p.objects.items()})
        except YogcfgError as error:
            return outcomes | {prepared.written.workspace: error for prepared in ready}
        moves = {p.written.workspace: p.moves for p in ready}
        made = self._storage.swap_each(moves, ready[0].operation)
        self._context.renew()
        landed = (p.written for p in ready if p.written.workspace in made)
        return outcomes | {written.workspace: self._landed(written) for written in landed}

    def _prepare(
        self,
        name: str,
        tip: Tip | None,
        planner: Planner[T],
        guards: Guards,
        start: Snapshot | None,
    ) -> _Prepared[T]:
        store = self._store
        try:
            before = store.snapshot(tip.commit) if tip else start or Snapshot(store)
            with addressing(workspace=as_argument(name)):
                plan, value = planner(before)
            plan = plan or Plan("", "")
            after = store.snapshot(plan.forward) if plan.forward else before.changed(plan.changes)
            step = Step(name, plan, before, after, creates=tip is None)
            if not (step.moves or plan.retires):
                return _Prepared(Written(name, value, before, before), {}, [], "")
            if tip and tip.local:
                refuse_rewind(store, [Move(layout.BRANCHES + name, tip.commit, plan.forward)])
            with addressing(workspace=as_argument(name)):
                warnings = tuple(guards.check(step))
        except YogcfgError as error:
            raise error.within(name) from None
        if self._dry_run:
            return _Prepared(Written(name, value, before, after, True, None, warnings), {}, [], "")

        objects, commit = {}, plan.forward
        if step.commits:
            message = plan.message(name, os.environ.get("YOGCFG_ROLE"))
            raw = self._storage.author.commit(after, step.parents, message)
            commit = raw.id
            objects = {**after.unwritten(), commit: raw}
        written = Written(name, value, before, after, True, commit, warnings)
        return _Prepared(written, objects, self._moves(step, tip, commit), plan.operation)

    def _moves(self, step: Step, tip: Tip | None, commit: str | None) -> list[Move]:
        refs, moves = self._store.refs, []
        if commit:
            old = tip.commit if tip and tip.local else None
            moves.append(Move(layout.BRANCHES + step.workspace, old, commit))
            if old is None and step.workspace not in step.plan.retires:
                # A retirement that slips in before the swap must not be undone by it.
                moves.append(Move(layout.RETIRED + step.workspace, None, None))
        for name, last in step.plan.retires.items():
            moves.append(Move(layout.RETIRED + name, refs.get(layout.RETIRED + name), last))
            refuse_rewind(self._store, moves[-1:])
            branch = layout.BRANCHES + name
            moves.append(Move(branch, last if refs.get(branch) else None, None))
        return moves

    def _landed(self, written: Written[T]) -> Written[T]:
        if written.commit is None:
            return written
        name, after = written.workspace, Snapshot(self._store, written.after.tree, written.commit)
        return replace(written, after=after, warnings=written.warnings + self._export(name, after))

    def _export(self, name: str, after: Snapshot) -> tuple[str, ...]:
        """Refresh the bank's file if the policy asks for one. The change stands if this fails."""
        policy = None
        try:
            policy = policy_in_force(self._context, name, after)
            if policy.export_bank:
                # Imported here, because few policies ask and it loads all of the claims code.
                from yogcfg.memory.bank.refresh import refresh_bank_file

                refresh_bank_file(self._context, name, after, policy)
        except (YogcfgError, OSError) as error:
            if policy or os.path.exists(f"{self._store.git_dir}/yogcfg/{name}.bank.json"):
                return (f"config/{name}: the exported bank file may be stale: {error}",)
        return ()


def _contention(name: str) -> YogcfgError:
    cause = f"other writers kept moving the branch for {_RACE_SECONDS} seconds"
    return ConflictError("contention", cause, "try again").within(name)
