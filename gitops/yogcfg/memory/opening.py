"""Open what a workspace knows, with what only the repository and the project can add to it.

History, lineage, the list of workspaces and the project are each read only when a question needs
them, so that a plain one costs the same in a repository of any size.
"""

import functools
from collections.abc import Iterator
from typing import TYPE_CHECKING

from yogcfg.base.options import Options
from yogcfg.errors import InvalidInputError
from yogcfg.lineage.ancestry import ancestor_names, believed_parent
from yogcfg.memory.claims.derived import PARENT, Cause, derive, role_values
from yogcfg.memory.claims.index import Name, Use
from yogcfg.memory.claims.knowledge import Knowledge
from yogcfg.memory.claims.record import Claim, fold
from yogcfg.memory.claims.staleness import Staleness
from yogcfg.memory.claims.stating import ALWAYS_MULTI, multi_valued
from yogcfg.snapshot import layout
from yogcfg.snapshot.records import timestamp
from yogcfg.snapshot.tree import Entry, Snapshot
from yogcfg.store import history
from yogcfg.store.projects import find_project_or_files
from yogcfg.store.workspaces import Branches
from yogcfg.workspace.context import Context

if TYPE_CHECKING:
    from yogcfg.grants.providers import Providers
    from yogcfg.policy.policy import Policy


def staleness_in(options: Options, include_stale: bool = False) -> Staleness:
    """Judge bindings by the project that the caller named."""
    return Staleness(
        lambda: find_project_or_files(options.project, options.project_id), include_stale
    )


def knowledge_of(
    context: Context,
    workspace: str,
    snapshot: Snapshot,
    staleness: Staleness,
    policy: "Policy | None" = None,
) -> Knowledge:
    """The committed policy is read only if a question turns on it, as few do."""
    if policy is None and context.options.policy:
        policy = _policy_with("multi_valued", context, workspace, snapshot)

    def multi() -> frozenset[str]:
        found = policy or _policy_with("multi_valued", context, workspace, snapshot)
        return multi_valued(found) if found else ALWAYS_MULTI

    repository = _Repository(context, workspace, snapshot)
    return Knowledge(workspace, snapshot, repository, staleness, multi)


def knowledge_at(
    context: Context, workspace: str, staleness: Staleness, rev: str | None = None
) -> Knowledge:
    """At a workspace's tip, or at `rev`, which is read as the workspace that it names, if any."""
    if rev is None:
        return knowledge_of(context, *context.read(workspace), staleness)
    snapshot = context.store.snapshot(history.resolve(context.store, rev))
    name = history.workspace_in(context.store, rev) or context.read(workspace)[0]
    return knowledge_of(context, name, snapshot, staleness)


def is_strict(context: Context, workspace: str, snapshot: Snapshot) -> bool:
    policy = _policy_with("strict", context, workspace, snapshot)
    return policy is not None and policy.strict_ledgers


def _policy_with(key: str, context: Context, workspace: str, snapshot: Snapshot) -> "Policy | None":
    """The policy in force, unless its text cannot have `key`. Loading one doubles a short run."""
    if not context.options.policy:
        tip = None if workspace == layout.DEFAULT else context.branches.find(layout.DEFAULT)
        default = context.store.snapshot(tip.commit) if tip else snapshot
        text = default.read(layout.POLICY) or b""
        is_absent = key.encode() not in text and b"\\" not in text and b"\0" not in text
        if is_absent and (tip or workspace == layout.DEFAULT):
            return None

    from yogcfg.workspace.policies import policy_in_force

    return policy_in_force(context, workspace, snapshot)


class _Repository:
    def __init__(self, context: Context, workspace: str, snapshot: Snapshot) -> None:
        self._context = context
        self._store = context.store
        self._workspace = workspace
        self._snapshot = snapshot
        self._parsed: dict[Entry | None, Providers | None] = {}
        self._histories: dict[tuple[str, str], list[Claim]] = {}

    def ancestors(self) -> list[str]:
        return ancestor_names(self._context, self._workspace, self._snapshot)

    def workspaces(self) -> list[str]:
        return Branches(self._store).names()

    def earlier(self) -> Iterator[Snapshot]:
        commit = self._snapshot.commit
        while commit and (parents := self._store.commit(commit).parents):
            if not self._store.has(commit := parents[0]):
                return  # the edge of a shallow clone
            yield self._store.snapshot(commit)

    def names(self, name: str) -> list[Name]:
        return self._names.get(fold(name), [])

    def derived(self, subject: str, predicate: str) -> list[Claim]:
        if (subject, predicate) not in self._histories:
            self._histories[subject, predicate] = self._derived(subject, predicate)
        return self._histories[subject, predicate]

    @functools.cached_property
    def _names(self) -> dict[str, list[Name]]:
        providers = self._providers(self._snapshot)
        found: dict[str, list[Name]] = {}
        roles = providers.roles if providers else ()
        for kind, names in (("role", roles), ("workspace", self.workspaces())):
            for name in names:
                found.setdefault(fold(name), []).append(Name(name, Use.SUBJECT, name, kind))
        return found

    def _derived(self, subject: str, predicate: str) -> list[Claim]:
        kind = "workspace" if predicate == PARENT else "role"
        known = [use.name for use in self.names(subject) if use.kind == kind]
        name = subject if subject in known or not known else known[0]
        if predicate != PARENT:
            return list(derive(name, predicate, self._role_states(name, predicate)))
        own = self._snapshot if name == self._workspace else None
        step = believed_parent(self._context, name, own) if known else None
        states = [(self._cause(step.commit), (step.parent,))] if step else []
        return list(derive(name, predicate, states))

    def _role_states(self, role: str, predicate: str) -> Iterator[tuple[Cause, tuple[str, ...]]]:
        tip = self._snapshot.commit
        commits = list(history.commits(self._store, tip, layout.PROVIDERS)) if tip else []
        for commit in reversed(commits):
            try:
                providers = self._providers(self._store.snapshot(commit))
            except InvalidInputError:
                if commit == commits[0]:
                    raise
                continue  # a file that was broken for a while granted and revoked nothing
            found = providers.roles.get(role) if providers else None
            yield self._cause(commit), role_values(found, predicate)

    def _providers(self, snapshot: Snapshot) -> "Providers | None":
        from yogcfg.grants.providers import read_providers  # slow to load, and seldom needed

        entry = snapshot.entry(layout.PROVIDERS)
        if entry not in self._parsed:
            self._parsed[entry] = read_providers(snapshot)
        return self._parsed[entry]

    def _cause(self, id: str) -> Cause:
        commit = self._store.commit(id)
        lines = (line for line in commit.message.splitlines() if not line.startswith("Yogcfg-"))
        return Cause(id, timestamp(commit.time), commit.author, "\n".join(filter(None, lines)))
