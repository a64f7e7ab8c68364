"""Compare two workspaces or commits."""

import contextlib
from dataclasses import replace

from yogcfg.errors import YogcfgError
from yogcfg.policy.comparison import Comparison, compare
from yogcfg.policy.wider.decision import widenings
from yogcfg.servers.concealing import change_mask
from yogcfg.store import folders, history
from yogcfg.store.patch import patch
from yogcfg.workspace.context import Context, operation
from yogcfg.workspace.policies import pinned_policy


@operation
def diff(context: Context, old: str, new: str, *, diff: bool = False) -> Comparison:
    """What `new` has that `old` has not, by meaning. `diff` adds the unified diff of all files."""
    store = context.store
    before, after = (store.snapshot(history.resolve(store, side)) for side in (old, new))
    for side in (before, after):
        folders.refuse_vast(side)
    policies = []
    with contextlib.suppress(YogcfgError):  # the two trees' own policies count in any case
        policies.append(pinned_policy(context))
    return replace(
        compare(before, after),
        diff=change_mask(before, after).text(patch(before, after)) if diff else None,
        wider=widenings(before, after, policies),
    )
