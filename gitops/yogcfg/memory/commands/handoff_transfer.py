"""Combine handoffs, and move them between workspaces and repositories.

None of these binds anything anew, so what was stale before is stale afterwards.
"""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Unpack

from yogcfg.base.arguments import one_or_many
from yogcfg.base.options import Allow, WritesMemory
from yogcfg.base.results import WriteResult
from yogcfg.base.suggestions import as_argument, suggest
from yogcfg.errors import RefusedError
from yogcfg.lineage.ancestry import ancestor_names
from yogcfg.memory.claims.stating import multi_valued
from yogcfg.memory.commands._storing import claims_of, described, land
from yogcfg.memory.commands.handoff_reads import HandoffExport, claims_in, find_handoff
from yogcfg.memory.handoffs import index, lookup, merging
from yogcfg.memory.handoffs.record import Mark, Stored
from yogcfg.memory.handoffs.request import Given, as_document
from yogcfg.memory.handoffs.transfer import MAX_IMPORT_BYTES, take_in
from yogcfg.memory.handoffs.views import ServedFact, is_stale, objection, serve_fact, summarise
from yogcfg.memory.opening import is_strict
from yogcfg.snapshot.plan import Plan
from yogcfg.snapshot.tree import Changes, Snapshot
from yogcfg.workspace.context import Context, operation
from yogcfg.workspace.policies import policy_in_force
from yogcfg.write.writer import Writer


@dataclass(frozen=True)
class FactConflict:
    """Facts that give one subject and predicate different values."""

    facts: tuple[ServedFact, ...]


@dataclass(frozen=True, kw_only=True)
class HandoffsMerged(WriteResult):
    """`dropped` counts items past a cap, and the tasks and such that did not agree.

    `dropped_tasks` gives those tasks, but for any that a strict policy withholds.
    """

    id: str
    mark: Mark
    merged_from: tuple[str, ...]
    conflicts: tuple[FactConflict, ...]
    dropped: dict[str, int]
    dropped_tasks: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class HandoffPulled(WriteResult):
    """`source` is the workspace that the handoff was copied from."""

    id: str
    source: str


@dataclass(frozen=True, kw_only=True)
class HandoffImported(WriteResult):
    """`id` is the exported one only if the project's id is the same."""

    id: str
    project: str
    mark: Mark
    dropped: dict[str, int]


@operation
def handoff_merge(
    context: Context, ids: Sequence[str], **_shared: Unpack[WritesMemory]
) -> HandoffsMerged:
    """Store one handoff that holds what 2 to 8 others do. Their order does not matter."""
    ids = one_or_many(ids)
    merging.require_inputs(len(set(ids)))
    here, (name, tip) = context.project, context.read()
    policy = policy_in_force(context, name, tip)
    several, inputs = multi_valued(policy), list[Stored]()

    def plan(snapshot: Snapshot) -> tuple[Plan, Stored]:
        inputs[:] = (find_handoff(name, snapshot, here, id) for id in ids)
        is_withdrawn = functools.partial(lookup.is_withdrawn, snapshot)
        stored = merging.merge(inputs, several, lambda item: is_stale(item, here), is_withdrawn)
        # It is dated by its inputs, and filed as of now, so that it is the one to resume from.
        time = lookup.next_time(snapshot, here.id, datetime.now(UTC))
        reasons = [f"from {id}" for id in stored.handoff.merged_from]
        files = _unless_stored(snapshot, stored, name, time)
        return Plan("handoff-merge", described(stored), files, reasons), stored

    stored, written = land(Writer(context), name, plan)
    handoff, strict, claims = (
        stored.handoff,
        policy.strict_ledgers,
        claims_in(context, name, tip, here),
    )
    whole = bool(strict and objection(stored, here, claims))
    tasks = (summarise(each, here, strict=strict, claims=claims).task for each in inputs)
    conflicts = tuple(
        FactConflict(
            tuple(serve_fact(fact, here.id, here, claims, withhold=whole) for fact in facts)
        )
        for facts in merging.disagreements(handoff.facts, several)
    )
    return HandoffsMerged(
        **written,
        id=stored.id,
        mark=handoff.mark,
        merged_from=handoff.merged_from,
        conflicts=conflicts,
        dropped_tasks=() if handoff.task else tuple(dict.fromkeys(filter(None, tasks))),
        dropped=handoff.dropped,
    )


@operation
def handoff_pull(
    context: Context, id: str, *, source: str, **_shared: Unpack[WritesMemory]
) -> HandoffPulled:
    """Copy a handoff from the workspace `source`, with its facts as claims.

    Work goes down or sideways freely, and upward only from a direct child.
    """
    here, (name, tip) = context.project, context.read()
    source, theirs = context.read(source)
    above = ancestor_names(context, source, theirs)
    if name in above[1:]:
        raise RefusedError(
            "unauthorized-pull",
            f"{source} is its descendant, but not its direct child",
            "hand it up a step at a time: "
            + suggest(
                "handoff pull", id, "--from", as_argument(source), workspace=as_argument(above[0])
            ),
        ).within(name)
    stored = find_handoff(source, theirs, here, id)
    # As claims, these facts would lose the mark that the policy withholds them by.
    unchecked = stored.handoff.mark is Mark.UNCHECKED and stored.handoff.facts
    unclaimed = bool(unchecked) and is_strict(context, name, tip)

    def plan(snapshot: Snapshot) -> tuple[Plan, Stored]:
        files = _unless_stored(snapshot, stored, stored.handoff.workspace, _dated(stored))
        changes = (
            files if unclaimed else {**files, **claims_of(context, name, snapshot, stored, here)}
        )
        return Plan("handoff-pull", described(stored), changes, [f"from config/{source}"]), stored

    warning = "the handoff is unchecked and the policy is strict, so it adds no claims"
    warnings = [warning] if unclaimed else []
    _, written = land(Writer(context), name, plan, warnings)
    return HandoffPulled(**written, id=stored.id, source=source)


@operation
def handoff_import(
    context: Context, exported: HandoffExport | Given, **_shared: Unpack[WritesMemory]
) -> HandoffImported:
    """Store an exported handoff, verified, in this project, or adopt a lean-ctx v1 ledger."""
    writer = Writer(context)
    here, (name, _) = context.project, context.read()
    if isinstance(exported, HandoffExport):
        exported = vars(exported)
    document, secret = as_document(exported, MAX_IMPORT_BYTES), Allow.SECRET in writer.allow
    now = datetime.now(UTC)
    stored = take_in(document.value, document.path, here.id, name, now, allow_secret=secret)

    def plan(snapshot: Snapshot) -> tuple[Plan, Stored]:
        files = _unless_stored(snapshot, stored, name, _dated(stored))
        return Plan("handoff-import", described(stored), files), stored

    _, written = land(writer, name, plan)
    handoff = stored.handoff
    return HandoffImported(
        **written, id=stored.id, project=here.id, mark=handoff.mark, dropped=handoff.dropped
    )


def _unless_stored(
    snapshot: Snapshot, stored: Stored, owner: str | None, time: datetime
) -> Changes:
    return {} if lookup.holds(snapshot, stored) else index.files_of(stored, owner, time)


def _dated(stored: Stored) -> datetime:
    """When to file another's handoff. A date in the future would keep it the newest for ever."""
    return min(stored.handoff.time, datetime.now(UTC))
