"""Choose the policy that a run judges by.

One commit of `config/default` is pinned for the run. `default` itself is judged by the policy in
the tree at hand, so that a commit can change the policy and meet it at once.
"""

import functools
import os

from yogcfg.base.suggestions import suggest
from yogcfg.errors import InvalidInputError, NotFoundError, YogcfgError
from yogcfg.hosts.interface import NO_ENGINE, Engine
from yogcfg.policy.catalog import Catalog
from yogcfg.policy.policy import Policy
from yogcfg.policy.policy_file import BUILT_IN, built_in_policy, committed_policy, disk_policy
from yogcfg.snapshot import layout
from yogcfg.snapshot.tree import Snapshot
from yogcfg.store.workspaces import Branches
from yogcfg.workspace.context import Context


class Policies:
    """`default` stands in for the tip of `config/default`, as in a push that moves it."""

    def __init__(
        self, context: Context, branches: Branches | None = None, default: Snapshot | None = None
    ) -> None:
        self._context = context
        self._branches = branches or Branches(context.store)
        self._proposed = default
        self._parsed: tuple[Policy, Snapshot] | None = None

    def renewed(self, branches: Branches) -> "Policies":
        """The policies at the tips of `branches`. A text that is unchanged is not parsed again."""
        renewed = Policies(self._context, branches)
        renewed._parsed = self._parsed
        if "_chosen" in vars(self):
            renewed._chosen = self._chosen
        return renewed

    @functools.cached_property
    def pinned(self) -> Catalog:
        """The catalog of the pinned commit, from which that of any other workspace is made."""
        return Catalog(self._chosen or self._committed(self._default()), self._default)

    def require(self) -> None:
        """Fail once, and not for each workspace, if the run has no policy or a broken input."""
        catalog = self.pinned
        if self._pin is not None and any(role.prune for role in catalog.policy.roles.values()):
            catalog.vouchers  # noqa: B018

    def of(self, workspace: str, snapshot: Snapshot) -> Catalog:
        """The catalog for `snapshot` as the content of `workspace`."""
        if workspace != layout.DEFAULT:
            return self.pinned.of(workspace)
        if "pinned" in vars(self) and self._pin is not None and self._pin.tree == snapshot.tree:
            return self.pinned
        return Catalog(self._chosen or self._committed(snapshot), lambda: snapshot)

    def engine(self, workspace: str, snapshot: Snapshot) -> Engine:
        """Its engine, or none if the policy cannot be read: the change at hand may mend that."""
        try:
            return self.of(workspace, snapshot).policy.engine
        except (InvalidInputError, NotFoundError):
            return NO_ENGINE

    @functools.cached_property
    def _pin(self) -> Snapshot | None:
        if self._proposed is not None:
            return self._proposed
        tip = self._branches.find(layout.DEFAULT)
        return self._context.store.snapshot(tip.commit) if tip else None

    def _committed(self, default: Snapshot) -> Policy:
        if self._parsed and default.entry(layout.POLICY):
            policy, source = self._parsed
            if all(source.footprint(path) == default.footprint(path) for path in policy.inputs):
                return policy
        self._parsed = _own_policy(default), default
        return self._parsed[0]

    def _default(self) -> Snapshot:
        if self._pin is None:
            raise NotFoundError(
                "no-default",
                f"config/default is absent, and the policy and {layout.CAPABILITY} come from it",
                self._branches.fetch_hint() or f"create it: {suggest('init')}",
            )
        return self._pin

    @functools.cached_property
    def _chosen(self) -> Policy | None:
        choice = self._context.options.policy
        if not choice:
            return None
        if isinstance(choice, str) and choice in BUILT_IN:
            return built_in_policy(choice)
        return disk_policy(os.fspath(choice), self._context.store.disk)


def policy_in_force(context: Context, workspace: str, snapshot: Snapshot) -> Policy:
    """The policy for one workspace, for an operation that needs only its settings."""
    return context.policies.of(workspace, snapshot).policy


def _own_policy(default: Snapshot) -> Policy:
    try:
        return committed_policy(default) or built_in_policy("yog")
    except YogcfgError as error:
        raise error.within(layout.DEFAULT) from None
