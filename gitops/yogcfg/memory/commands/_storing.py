"""What the operations that store a handoff share.

A commit's message holds none of a handoff's text: `git log` cannot withhold what has gone stale.
"""

from collections.abc import Sequence
from typing import Any

from yogcfg.base.project import Project
from yogcfg.base.text import counted
from yogcfg.memory.claims.facts import fact_changes
from yogcfg.memory.handoffs.briefing import noun
from yogcfg.memory.handoffs.record import CAPS, Stored
from yogcfg.snapshot.tree import Changes, Snapshot
from yogcfg.workspace.context import Context
from yogcfg.workspace.policies import policy_in_force
from yogcfg.write.writer import Planner, Writer


def described(stored: Stored) -> str:
    """A handoff's id and what it holds, for a commit's subject."""
    sizes = {name: len(getattr(stored.handoff, name)) for name in CAPS}
    contents = ", ".join(counted(size, noun(name)) for name, size in sizes.items() if size)
    return f"handoff {stored.id[:12]}" + (f" with {contents}" if contents else "")


def claims_of(
    context: Context, workspace: str, snapshot: Snapshot, stored: Stored, project: Project
) -> Changes:
    """The claims that a handoff's facts add to a workspace."""
    handoff = stored.handoff
    if not handoff.facts:
        return {}
    return fact_changes(
        snapshot,
        handoff.facts,
        workspace=workspace,
        project_id=handoff.project,
        project=project,
        agent=handoff.agent,
        time=handoff.created_at,
        policy=policy_in_force(context, workspace, snapshot),
    )


def land(
    writer: Writer,
    workspace: str,
    planner: Planner[Stored],
    warnings: Sequence[str] = (),
) -> tuple[Stored, dict[str, Any]]:
    """Commit a handoff. Returns it, and the fields of a `WriteResult`."""
    written = writer.transact(workspace, planner)
    return written.value, written.fields() | {
        "warnings": (*dict.fromkeys(warnings), *written.warnings)
    }
