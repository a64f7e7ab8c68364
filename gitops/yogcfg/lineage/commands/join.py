"""Hand a child's work to its direct parent.

A child must not widen its parent's powers unnoticed, and speaks only for itself and for its own
descendants: a decision or tombstone in anyone else's name is left out.
"""

import contextlib
import unicodedata
from dataclasses import dataclass, field, replace
from typing import Unpack

from yogcfg.base.options import Allow, Writes
from yogcfg.base.results import WriteResult
from yogcfg.base.suggestions import as_argument, suggest
from yogcfg.base.text import counted
from yogcfg.errors import InvalidInputError, RefusedError
from yogcfg.grants.changes import GrantChange, grant_changes
from yogcfg.lineage.ancestry import Lineages
from yogcfg.lineage.commands import _merging
from yogcfg.lineage.commands._lasting import Source
from yogcfg.lineage.commands._rejoining import REDOES_TRAILER, undone_joins
from yogcfg.lineage.commands.retire import retirement
from yogcfg.lineage.file_merge import UNMERGED, Choices
from yogcfg.lineage.grant_history import GrantHistory
from yogcfg.lineage.record_merge import folder_of, new_records, owner_folder, unburied
from yogcfg.policy.convergence import plan_convergence
from yogcfg.policy.wider.decision import widenings
from yogcfg.servers.changes import ServerChange, server_changes
from yogcfg.snapshot import layout
from yogcfg.snapshot.plan import Plan
from yogcfg.snapshot.tree import Difference, Entry, Snapshot
from yogcfg.store import history
from yogcfg.store.names import workspace_name
from yogcfg.store.repository import Store
from yogcfg.store.workspaces import Branches
from yogcfg.workspace.context import Context, operation
from yogcfg.workspace.policies import policy_in_force
from yogcfg.write.control import wider_refusal
from yogcfg.write.writer import Writer


@dataclass(frozen=True, kw_only=True)
class Joined(WriteResult):
    """`workspace` is the parent. `records` counts the record files that it gained."""

    child: str
    child_tip: str
    retired: bool
    grants: tuple[GrantChange, ...]
    files: tuple[str, ...]
    records: int
    settled: tuple[str, ...]
    left_out: tuple[str, ...]
    servers: tuple[ServerChange, ...] = ()


@dataclass
class _Taken:
    child_tip: str
    records: dict[str, Entry] = field(default_factory=dict)
    left_out: list[str] = field(default_factory=list)
    redone: dict[str, bool] = field(default_factory=dict)
    merged: _merging.Merged | None = None


@operation
def join(
    context: Context,
    child: str,
    *,
    into: str | None = None,
    records_only: bool = False,
    retire: bool = False,
    ours: _merging.Paths = (),
    theirs: _merging.Paths = (),
    **_shared: Unpack[Writes],
) -> Joined:
    """Merge `child` into its direct parent, which `into` must be if it is given.

    `records_only` takes just handoffs and claims, in a commit with one parent. `retire` removes the
    child in the same step. A conflict at a path in `ours` keeps the parent's version, and one in
    `theirs` takes the child's.
    """
    store, choices = context.store, _merging.choices_of(ours, theirs)
    writer = Writer(context)
    name, snapshot = context.read(child)
    parent = _authorized_parent(store, name, snapshot, into)

    def plan(target: Snapshot) -> tuple[Plan, _Taken]:
        _, source = context.read(name)
        _authorized_parent(store, name, source, parent)
        taken = _Taken(source.commit or "")
        retires = retirement(store, name, taken.child_tip) if retire else {}
        if records_only:
            found = new_records(target, source, (layout.LEDGERS, layout.CLAIMS))
            taken.records = unburied(found, target, parent)
            summary = f"take {counted(len(taken.records), 'record')} from {name}"
            reasons = [f"{name} was at {taken.child_tip}"]
            return Plan("join", summary, taken.records, reasons, retires=retires), taken
        merged = _merge(context, parent, target, name, source, choices, taken)
        if merged is None or (not retire and _is_an_echo(store, target, merged)):
            taken.merged = merged if taken.redone else None  # its warnings say what was withheld
            return Plan("join", "", retires=retires), taken
        if Allow.CONTROL not in writer.allow:
            _refuse_control(context, parent, target, name, merged)
        taken.merged = merged
        summary = f"merge {name} and retire it" if retire else f"merge {name}"
        trailers = {REDOES_TRAILER: " ".join(taken.redone)}
        return replace(merged.plan("join", summary, retires), trailers=trailers), taken

    written = writer.transact(parent, plan)
    taken = written.value
    settled = taken.merged.settled if taken.merged else ()
    warnings = [*written.warnings, *(taken.merged.warnings if taken.merged else ())]
    if taken.left_out:
        number = counted(len(taken.left_out), "decision or tombstone", "decisions and tombstones")
        warnings.append(f"left out {number}: {name} speaks only for itself and its descendants")
    warnings += _merging.unused_choices(choices, settled)
    return Joined(
        **replace(written, warnings=tuple(warnings)).fields(),
        child=name,
        child_tip=taken.child_tip,
        retired=retire,
        grants=grant_changes(written.before, written.after),
        servers=server_changes(written.before, written.after),
        files=tuple(changed.path for changed in _files_changed(written.before, written.after)),
        records=len(taken.records),
        settled=settled,
        left_out=tuple(taken.left_out),
    )


def _authorized_parent(store: Store, child: str, snapshot: Snapshot, into: str | None) -> str:
    lineages = Lineages(store)
    parent = lineages.required_parent(child, snapshot, "unauthorized-join")
    named = parent if into is None else workspace_name(into)
    if parent not in (named, unicodedata.normalize("NFC", named)):
        cause = f"it may join only its direct parent {parent}, and not {named}"
        raise RefusedError("unauthorized-join", cause, suggest("join", as_argument(child))).within(
            child
        )
    return parent


def _merge(
    context: Context,
    parent: str,
    target: Snapshot,
    child: str,
    source: Snapshot,
    choices: Choices,
    taken: _Taken,
) -> _merging.Merged | None:
    """None if the parent contains the child already."""
    bases = _merging.bases_of(context.store, target, [taken.child_tip], child)
    log, fork = GrantHistory(context.store), _merging.fork_commit(context.store, child, source)
    taken.redone = undone_joins(log, target.commit or "", child, taken.child_tip, fork)
    if bases == [source.commit] and not taken.redone:
        return None
    found = unburied(new_records(target, source, layout.RECORDS), target, parent)
    owners = {owner for path in found if (owner := owner_folder(path)) is not None}
    foreign = owners - _speaks_for(context.store, child, owners)
    taken.left_out = [path for path in found if owner_folder(path) in foreign]
    taken.records = {path: e for path, e in found.items() if owner_folder(path) not in foreign}
    return _merging.merge(
        context,
        parent,
        target,
        source,
        source=child,
        bases=bases,
        records=taken.records,
        choices=choices,
        kin=_merging.Kin(Source.CHILD, log, [taken.child_tip], fork, taken.redone),
    )


def _speaks_for(store: Store, child: str, owners: set[str]) -> set[str]:
    """Those of `owners` that are the child, or a descendant of it, living or retired."""
    own = {folder_of(child)}
    if owners <= own:
        return own
    lineages = Lineages(store)
    above = {step.parent for step in lineages.ancestors(child)}
    for name in {*Branches(store).names(), *store.refs.scan(layout.RETIRED)} - above:
        if folder_of(name) in owners and child in (up.parent for up in lineages.ancestors(name)):
            own.add(folder_of(name))
    return own


def _is_an_echo(store: Store, target: Snapshot, merged: _merging.Merged) -> bool:
    """Whether the child has done nothing but inherit. Merging that back would never end."""
    source = store.snapshot(merged.source)
    if merged.after.tree != target.tree or any(
        _files_changed(store.snapshot(base), source) for base in merged.bases
    ):
        return False
    return history.adds_only_merges(store, merged.source, target.commit or "")


def _files_changed(before: Snapshot, after: Snapshot) -> list[Difference]:
    old, new = (side.changed(dict.fromkeys(UNMERGED)) for side in (before, after))
    return list(old.diff(new))


def _refuse_control(
    context: Context, parent: str, before: Snapshot, child: str, merged: _merging.Merged
) -> None:
    """Refuse what is wider than the parent would be, once converged under its present policy."""
    policies, expected = [merged.policy], before
    # If the parent cannot be converged as it is, the child's fixing of it is the child's change.
    with contextlib.suppress(InvalidInputError, RefusedError):
        policy = policy_in_force(context, parent, before)
        policies.insert(0, policy)
        expected = before.changed(plan_convergence(before, policy).files)
    if wider := widenings(expected, merged.after, policies):
        hint = (
            "accept it with --allow control, or take only handoffs and claims with --records-only"
        )
        raise wider_refusal(f"joining {child}", wider, before, merged.after, hint)
