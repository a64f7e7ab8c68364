"""Bring a child up to date with its parent, or carry a change down a whole subtree.

A parent does not sign for its child: a decision or tombstone in the child's name is left out.
"""

import contextlib
from collections import deque
from dataclasses import dataclass, replace
from typing import Unpack

from yogcfg.base.options import Writes
from yogcfg.base.results import Failure, WriteResult
from yogcfg.base.text import counted
from yogcfg.errors import InvalidInputError, YogcfgError
from yogcfg.grants.changes import GrantChange, grant_changes
from yogcfg.lineage.ancestry import Lineages, cycle
from yogcfg.lineage.commands import _merging
from yogcfg.lineage.commands._lasting import Source
from yogcfg.lineage.file_merge import Choices
from yogcfg.lineage.grant_history import GrantHistory
from yogcfg.lineage.record_merge import folder_of, new_records, owner_folder, unburied
from yogcfg.servers.changes import ServerChange, server_changes
from yogcfg.snapshot import layout
from yogcfg.snapshot.plan import Plan
from yogcfg.snapshot.tree import Snapshot
from yogcfg.store.history import contains
from yogcfg.workspace.context import Context, operation
from yogcfg.write.writer import Writer


@dataclass(frozen=True, kw_only=True)
class Inheritance:
    """What one workspace took from its parent. With an `error`, it took nothing."""

    name: str
    parent: str
    changed: bool = False
    commit: str | None = None
    grants: tuple[GrantChange, ...] = ()
    settled: tuple[str, ...] = ()
    left_out: tuple[str, ...] = ()
    error: Failure | None = None
    servers: tuple[ServerChange, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Inherited(WriteResult):
    """`changed` speaks for all `workspaces`, and the other fields for `workspace` alone."""

    grants: tuple[GrantChange, ...]
    workspaces: tuple[Inheritance, ...]
    servers: tuple[ServerChange, ...] = ()


@operation
def inherit(
    context: Context,
    child: str,
    *,
    recursive: bool = False,
    ours: _merging.Paths = (),
    theirs: _merging.Paths = (),
    **_shared: Unpack[Writes],
) -> Inherited:
    """Merge the parent of `child` into it and, with `recursive`, carry on into its descendants.

    With `recursive`, `child` may be a root. A descendant that is refused gets an `error`, the
    workspaces below it are skipped, and the others go on.
    """
    name, snapshot = context.read(child)
    lineages = Lineages(context.store)
    heirs = _Heirs(context, Writer(context), ours, theirs)
    own = Inheritance(name=name, parent="")
    rows = []
    if not recursive or lineages.parentage(name, snapshot):
        own = heirs.inherit(name, lineages.required_parent(name, snapshot, "no-parent"))
        rows.append(own)

    pending = deque([(name, own.error)] if recursive else [])
    while pending:
        parent, failure = pending.popleft()
        for heir in lineages.children(parent):
            if heir == name:
                raise cycle(name)
            row = _skipped(heir, parent) if failure else heirs.attempt(heir, parent)
            rows.append(row)
            pending.append((heir, row.error))
    unused = _merging.unused_choices(heirs.choices, (path for row in rows for path in row.settled))
    return Inherited(
        workspace=name,
        changed=any(row.changed for row in rows),
        commit=own.commit,
        warnings=(*heirs.warnings, *unused),
        grants=own.grants,
        servers=own.servers,
        workspaces=tuple(rows),
    )


def _skipped(name: str, parent: str) -> Inheritance:
    message = f"config/{name}: skipped, because its parent {parent} could not inherit"
    return Inheritance(name=name, parent=parent, error=Failure("parent-refused", message, None))


class _Heirs:
    def __init__(
        self, context: Context, writer: Writer, ours: _merging.Paths, theirs: _merging.Paths
    ) -> None:
        self.choices: Choices = _merging.choices_of(ours, theirs)
        self.warnings: list[str] = []
        self._context = context
        self._writer = writer
        self._log = GrantHistory(context.store)
        # In a dry run: what each workspace would hold, and the commits that it would contain.
        self._foreseen: dict[str, tuple[Snapshot, tuple[str, ...]]] = {}

    def attempt(self, name: str, parent: str) -> Inheritance:
        try:
            return self.inherit(name, parent)
        except YogcfgError as error:
            return Inheritance(name=name, parent=parent, error=Failure.of(error.within(name)))

    def inherit(self, name: str, parent: str) -> Inheritance:
        written = self._writer.transact(name, lambda target: self._plan(name, parent, target))
        merged, left_out = written.value
        self.warnings += (*written.warnings, *(merged.warnings if merged else ()))
        if left_out:
            number = counted(len(left_out), "decision or tombstone", "decisions and tombstones")
            self.warnings.append(f"config/{name}: left out {number} that {parent} made in its name")
        if written.changed and not written.commit:
            contained = (written.before.commit or "", *self._source(parent)[1])
            self._foreseen[name] = written.after, contained
        return Inheritance(
            name=name,
            parent=parent,
            changed=written.changed,
            commit=written.commit,
            grants=grant_changes(written.before, written.after),
            servers=server_changes(written.before, written.after),
            settled=merged.settled if merged else (),
            left_out=left_out,
        )

    def _source(self, parent: str) -> tuple[Snapshot, tuple[str, ...]]:
        if parent in self._foreseen:
            return self._foreseen[parent]
        _, snapshot = self._context.read(parent)
        return snapshot, (snapshot.commit or "",)

    def _plan(
        self, name: str, parent: str, target: Snapshot
    ) -> tuple[Plan | None, tuple[_merging.Merged | None, tuple[str, ...]]]:
        store = self._context.store
        source, commits = self._source(parent)
        if source.commit and contains(store, target.commit or "", source.commit):
            return self._correction(name, parent, target, source)
        found = unburied(new_records(target, source, layout.RECORDS), target, name)
        left_out = tuple(path for path in found if owner_folder(path) == folder_of(name))
        for path in left_out:
            del found[path]
        fork = _merging.fork_commit(store, name, target)
        merged = _merging.merge(
            self._context,
            name,
            target,
            source,
            source=parent,
            bases=_merging.bases_of(store, target, commits, parent),
            records=found,
            choices=self.choices,
            kin=_merging.Kin(Source.PARENT, self._log, commits, fork),
        )
        plan = replace(merged.plan("inherit", f"merge {parent}"), merge=commits[0])
        return plan, (merged, left_out)

    def _correction(
        self, name: str, parent: str, target: Snapshot, source: Snapshot
    ) -> tuple[Plan | None, tuple[_merging.Merged | None, tuple[str, ...]]]:
        """With nothing to merge, a sync or a git merge may still have left a grant wrong."""
        store, commits = self._context.store, [source.commit or ""]
        if self._log.operation(target.commit or "") in ("fork", "inherit"):
            return None, (None, ())
        kin = _merging.Kin(
            Source.PARENT, self._log, commits, _merging.fork_commit(store, name, target)
        )
        # What cannot be read is for `drift` to report: the workspace is up to date.
        with contextlib.suppress(InvalidInputError):
            merged = _merging.merge(
                self._context,
                name,
                target,
                source,
                source=parent,
                bases=commits,
                records={},
                choices=self.choices,
                kin=kin,
            )
            if merged.is_corrected and grant_changes(target, merged.after):
                plan = merged.plan("inherit", f"follow {parent}")
                return replace(plan, merge=None), (merged, ())
        return None, (None, ())
