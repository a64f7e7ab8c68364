"""Keep the file that the policy's `bank.export` asks for in step with the tip."""

import fcntl
import os
from pathlib import Path

from yogcfg.base.atomic_file import replace_file
from yogcfg.memory.bank.export import bank_file
from yogcfg.memory.claims.staleness import Staleness
from yogcfg.memory.opening import knowledge_of
from yogcfg.policy.policy import Policy
from yogcfg.snapshot.tree import Snapshot
from yogcfg.store.workspaces import Branches
from yogcfg.workspace.context import Context


def refresh_bank_file(context: Context, workspace: str, snapshot: Snapshot, policy: Policy) -> None:
    """Bring `yogcfg/<workspace>.bank.json` in the Git directory up to the workspace's tip.

    The tip is read under a lock, so a writer that finishes late cannot put an older bank back.
    The file follows from the commit alone: it checks no source.
    """
    path = Path(context.store.git_dir, "yogcfg", f"{workspace}.bank.json")
    path.parent.mkdir(parents=True, exist_ok=True)
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX)
        tip = Branches(context.store).find(workspace)
        if tip is None:
            path.unlink(missing_ok=True)
            return
        if tip.commit != snapshot.commit:
            snapshot = context.store.snapshot(tip.commit)
        knowledge = knowledge_of(context, workspace, snapshot, Staleness(lambda: None), policy)
        replace_file(path, bank_file(knowledge).to_bytes())
    finally:
        os.close(folder)
