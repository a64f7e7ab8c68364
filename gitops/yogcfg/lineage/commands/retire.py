"""Remove a workspace's branch, and keep its tip where litany does not look."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Unpack

from yogcfg.base.options import Writes
from yogcfg.base.results import WriteResult
from yogcfg.base.suggestions import as_argument, suggest
from yogcfg.errors import ConflictError, RefusedError
from yogcfg.lineage.ancestry import Lineages
from yogcfg.snapshot import layout
from yogcfg.snapshot.plan import Plan
from yogcfg.snapshot.tree import Snapshot
from yogcfg.store.history import contains
from yogcfg.store.repository import Store
from yogcfg.workspace.context import Context, operation
from yogcfg.write.writer import Writer


@dataclass(frozen=True, kw_only=True)
class Retired(WriteResult):
    """`ref` keeps `tip`. A retirement makes no commit, so `commit` is null."""

    tip: str
    ref: str


@operation
def retire(context: Context, workspace: str, **_shared: Unpack[Writes]) -> Retired:
    """Remove a workspace that has no living children. Its history stays, and so does its name."""
    name = context.tip(workspace).name

    def plan(snapshot: Snapshot) -> tuple[Plan, str]:
        tip = snapshot.commit or ""
        return Plan("retire", "", retires=retirement(context.store, name, tip)), tip

    written = Writer(context).transact(name, plan)
    return Retired(**written.fields(), tip=written.value, ref=layout.RETIRED + name)


def retirement(store: Store, name: str, tip: str) -> dict[str, str]:
    """What `Plan.retires` needs, if the workspace may go."""
    refuse_needed(name, Lineages(store).children(name))
    kept = store.refs.get(layout.RETIRED + name)
    if kept and not contains(store, tip, kept):
        cause = f"an earlier workspace of this name is kept at {kept[:7]}, and would be lost"
        hint = "rename this one: " + store.suggest_git(
            "branch", "-m", f"config/{name}", "config/NEW"
        )
        raise ConflictError("lineage-conflict", cause, hint).within(name)
    return {name: tip}


def refuse_needed(name: str, children: Collection[str]) -> None:
    if name == layout.DEFAULT:
        raise RefusedError("retire-default", "it holds the policy, and is never retired").within(
            name
        )
    if children:
        cause = f"it has living children: {', '.join(children)}"
        hint = f"hand each back first: {suggest('join', as_argument(min(children)), '--retire')}"
        raise RefusedError("has-children", cause, hint).within(name)
