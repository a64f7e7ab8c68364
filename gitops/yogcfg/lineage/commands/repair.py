"""Put back the lineage records that Git merges overwrote at the shared path."""

import functools
from dataclasses import dataclass
from typing import Unpack

from yogcfg.base.options import Writes
from yogcfg.base.results import Failure
from yogcfg.errors import YogcfgError
from yogcfg.lineage.ancestry import Lineages, Registration
from yogcfg.lineage.commands.show import lineage_show
from yogcfg.lineage.record import own_entry, shared_record
from yogcfg.snapshot import layout
from yogcfg.snapshot.plan import Plan
from yogcfg.snapshot.tree import Change, Snapshot
from yogcfg.store.repository import Store
from yogcfg.workspace.context import Context, operation
from yogcfg.write.writer import Writer


@dataclass(frozen=True, kw_only=True)
class Repair:
    """`commit` is null in a dry run, and with an `error`."""

    name: str
    commit: str | None = None
    error: Failure | None = None


@dataclass(frozen=True, kw_only=True)
class Repaired:
    """`error` is that of the first workspace that was refused. The others are repaired."""

    changed: bool
    workspaces: tuple[Repair, ...]
    warnings: tuple[str, ...]
    error: Failure | None


@operation
def lineage_repair(context: Context, **_shared: Unpack[Writes]) -> Repaired:
    """Restore every lineage record that a Git merge replaced with another workspace's."""
    planners = [
        (node.name, functools.partial(_plan, context.store, node.name))
        for node in lineage_show(context).workspaces
        if node.registration is Registration.OVERWRITTEN
    ]
    rows, warnings = [], list[str]()
    for name, outcome in Writer(context).transact_each(planners):
        if isinstance(outcome, YogcfgError):
            rows.append(Repair(name=name, error=Failure.of(outcome)))
        elif outcome.changed:
            rows.append(Repair(name=name, commit=outcome.commit))
            warnings += outcome.warnings
    return Repaired(
        changed=any(row.error is None for row in rows),
        workspaces=tuple(rows),
        warnings=tuple(warnings),
        error=next((row.error for row in rows if row.error), None),
    )


def _plan(store: Store, name: str, snapshot: Snapshot) -> tuple[Plan | None, None]:
    """Both records also get paths of their own, which no later merge can overwrite."""
    lineages, intruder = Lineages(store), shared_record(snapshot)
    if not intruder or lineages.judge(name, snapshot).registration is not Registration.OVERWRITTEN:
        return None, None
    own = own_entry(lineages.recorded(name, snapshot), name)
    changes: dict[str, Change] = {
        layout.SHARED_LINEAGE: own,  # where earlier releases look
        layout.lineage_path(name): own,
        layout.lineage_path(intruder.workspace): own_entry(snapshot, intruder.workspace),
    }
    summary = f"move the lineage record of {intruder.workspace} out of the way"
    return Plan("lineage-repair", summary, changes), None
