"""What the operations that store a ledger share.

A commit's message holds none of a ledger's text: `git log` cannot withhold what has gone stale.
"""

from collections.abc import Sequence
from typing import Any

from yogcfg.base.project import Project
from yogcfg.base.text import counted
from yogcfg.claims.facts import fact_changes
from yogcfg.ledger.briefing import noun
from yogcfg.ledger.record import CAPS, Stored
from yogcfg.snapshot.tree import Changes, Snapshot
from yogcfg.workspace.policies import policy_in_force
from yogcfg.workspace.session import Session
from yogcfg.write.writer import Planner, Writer


def described(stored: Stored) -> str:
    """A ledger's id and what it holds, for a commit's subject."""
    sizes = {name: len(getattr(stored.ledger, name)) for name in CAPS}
    held = ", ".join(counted(size, noun(name)) for name, size in sizes.items() if size)
    return f"ledger {stored.id[:12]}" + (f" with {held}" if held else "")


def claims_of(
    session: Session, workspace: str, snapshot: Snapshot, stored: Stored, project: Project
) -> Changes:
    """The claims that a ledger's facts add to a workspace."""
    ledger = stored.ledger
    if not ledger.facts:
        return {}
    return fact_changes(
        snapshot,
        ledger.facts,
        workspace=workspace,
        project_id=ledger.project,
        project=project,
        agent=ledger.agent,
        time=ledger.created_at,
        policy=policy_in_force(session, workspace, snapshot),
    )


def land(
    writer: Writer,
    workspace: str,
    planner: Planner[Stored],
    warnings: Sequence[str] = (),
) -> tuple[Stored, dict[str, Any]]:
    """Commit a ledger. Returns it, and the fields of a `WriteResult`."""
    written = writer.transact(workspace, planner)
    return written.value, written.fields() | {
        "warnings": (*dict.fromkeys(warnings), *written.warnings)
    }
