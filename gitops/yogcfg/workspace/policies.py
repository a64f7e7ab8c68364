"""Choose the policy that a run judges by.

One commit of `config/default` is pinned for the run. `default` itself is judged by the policy in
the tree at hand, so that a commit can change the policy and meet it at once.
"""

import os

from yogcfg.base.suggestions import suggest
from yogcfg.errors import InvalidInputError, NotFoundError, YogcfgError
from yogcfg.hosts.interface import NO_HOST, Host
from yogcfg.policy.policy import Policy
from yogcfg.policy.policy_file import BUILT_IN, built_in_policy, committed_policy, disk_policy
from yogcfg.snapshot import layout
from yogcfg.snapshot.tree import Snapshot
from yogcfg.workspace.context import Context


def policy_in_force(context: Context, workspace: str, snapshot: Snapshot) -> Policy:
    """The policy for `snapshot` as the content of `workspace`."""
    if workspace != layout.DEFAULT:
        return pinned_policy(context).narrowed(workspace)
    if context.policy and context.default and context.default.tree == snapshot.tree:
        return context.policy
    return (_chosen(context) or _committed(context, snapshot)).under(lambda: snapshot)


def host_in_force(context: Context, workspace: str, snapshot: Snapshot) -> Host:
    """Its host, or none if the policy cannot be read: the change at hand may fix that."""
    try:
        return policy_in_force(context, workspace, snapshot).host
    except (InvalidInputError, NotFoundError):
        return NO_HOST


def pinned_policy(context: Context) -> Policy:
    """That of the pinned commit, from which any other workspace's is narrowed."""
    if context.policy is None:
        policy = _chosen(context) or _committed(context, _default(context))
        pinned = context.pinned()
        context.policy = policy.under(lambda: _default(pinned))
    return context.policy


def require_policy(context: Context) -> None:
    """Fail once, and not for each workspace, if the run has no policy or a broken input."""
    policy = pinned_policy(context)
    if context.default is not None and any(role.prune for role in policy.roles.values()):
        policy.capability_rows  # noqa: B018


def _default(context: Context) -> Snapshot:
    if context.default is None:
        raise NotFoundError(
            "no-default",
            f"config/default is absent, and the policy and {layout.CAPABILITY} come from it",
            context.branches.fetch_hint() or f"create it: {suggest('init')}",
        )
    return context.default


def _chosen(context: Context) -> Policy | None:
    if not (choice := context.options.policy):
        return None
    if isinstance(choice, str) and choice in BUILT_IN:
        return built_in_policy(choice)
    if not context.parsed:
        context.parsed.append((disk_policy(os.fspath(choice), context.store.disk), None))
    return context.parsed[0][0]


def _committed(context: Context, default: Snapshot) -> Policy:
    for policy, source in context.parsed if default.entry(layout.POLICY) else ():
        if source and all(
            source.entry_or_link(p) == default.entry_or_link(p) for p in policy.inputs
        ):
            return policy
    try:
        policy = committed_policy(default) or built_in_policy("yog")
    except YogcfgError as error:
        raise error.within(layout.DEFAULT) from None
    context.parsed[:] = [(policy, default)]
    return policy
