"""Who would gain by a proposal, once every workspace below its target has inherited it.

Each inherit is worked out by the real merge, so a child that revoked a tool, or is denied it, is
not listed. One that cannot be worked out is listed, since it may well gain.
"""

import contextlib
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from msgspec.structs import asdict

from yogcfg.calls.limits import is_limited, tool_of
from yogcfg.errors import InvalidInputError, YogcfgError
from yogcfg.grants.changes import readable_grants
from yogcfg.grants.globs import Globs
from yogcfg.lineage.ancestry import Lineages
from yogcfg.lineage.commands import _merging
from yogcfg.lineage.commands._lasting import Source
from yogcfg.lineage.file_merge import Choices
from yogcfg.lineage.grant_history import GrantHistory
from yogcfg.lineage.record import own_entry, own_record
from yogcfg.policy.policy import Policy
from yogcfg.policy.policy_file import EMPTY_POLICY
from yogcfg.policy.wider.control_files import changed_control_files
from yogcfg.policy.wider.coverage import includes
from yogcfg.policy.wider.decision import widenings
from yogcfg.policy.wider.results import Gain, ProposedWidening, Widening, WideningKind
from yogcfg.servers.names import server_of
from yogcfg.snapshot import layout
from yogcfg.snapshot.tree import Snapshot
from yogcfg.workspace.context import Context
from yogcfg.workspace.policies import policy_in_force

_Key = tuple[str | None, ...]


@dataclass(frozen=True)
class _Outcome:
    """A workspace as it would be. `gets` is None if it may get anything."""

    name: str
    after: Snapshot
    old: Policy
    new: Policy
    gets: frozenset[_Key] | None


class Rollout:
    """`after` is what the workspace `target` would hold, and `commits` what it would contain."""

    def __init__(
        self,
        context: Context,
        target: str,
        before: Snapshot,
        after: Snapshot,
        commits: Sequence[str],
    ) -> None:
        self._context, self._branches = context, context.branches
        self._target, self._before, self._after, self._commits = target, before, after, commits
        self._log = GrantHistory(context.store)
        self._forks: dict[str, str] = {}  # each child's fork point
        self._merged = context.pinned(default=after) if target == layout.DEFAULT else context

    def widenings(self, *, is_foreseen: bool = True) -> tuple[ProposedWidening, ...]:
        """Unless `is_foreseen`, `after` only stands in for a merge, which may be wider than it."""
        own = self._outcome(self._target, self._before, self._after)
        wider = [*widenings(self._before, self._after, [own.old, own.new]), *self._moved()]
        if not (wider or is_foreseen):
            why = f"its merge cannot be foreseen: bring the proposal up to date with {self._target}"
            files = changed_control_files(self._before, self._after, [own.old, own.new])
            wider = [Widening(WideningKind.UNKNOWN, file.path, why) for file in files]
        outcomes = [own, *self._others()] if wider else []
        return tuple(
            ProposedWidening(**vars(each), gains=self._gains(each, outcomes)) for each in wider
        )

    def _moved(self) -> Iterator[Widening]:
        """Only a Git merge can change the target's own lineage record: `join` keeps it."""
        name = self._target
        if own_entry(self._before, name) != own_entry(self._after, name):
            message = f"the lineage record of {name} changes, and decides whose revocations it gets"
            yield Widening(WideningKind.GUARD, layout.LINEAGES, message)

    def _gains(self, wider: Widening, outcomes: Sequence[_Outcome]) -> tuple[Gain, ...]:
        """The policy and its inputs count only in `default`, and from there for everyone."""
        inputs = (layout.POLICY, *outcomes[0].old.inputs, *outcomes[0].new.inputs)
        is_for_all = self._target == layout.DEFAULT and layout.is_under(wider.path, *inputs)
        if wider.path == layout.POLICY and not is_for_all:
            return ()
        by_roles: dict[tuple[str, ...], list[str]] = {}
        for each in outcomes:
            if is_for_all or each.gets is None or _key(wider) in each.gets:
                by_roles.setdefault(tuple(_roles(wider, each)), []).append(each.name)
        return tuple(Gain(tuple(names), roles) for roles, names in by_roles.items() if roles)

    def _others(self) -> Iterator[_Outcome]:
        tips: dict[str, Snapshot] = {}
        children: dict[str, list[str]] = {}
        lineages = Lineages(self._context.store)
        for name in self._branches.names():
            if name != self._target:
                tips[name] = self._context.store.snapshot(self._branches.tip(name).commit)
                # Taken at its word, since a CI job's shallow clone cannot prove a record.
                if record := own_record(lineages.recorded(name, tips[name]), name):
                    children.setdefault(record.parent, []).append(name)
                    self._forks[name] = record.fork_commit
        pending: deque[tuple[str, Snapshot | None, Sequence[str]]]
        pending = deque([(self._target, self._after, self._commits)])
        while pending:
            parent, source, commits = pending.popleft()
            for name in children.get(parent, ()):
                tip = tips.pop(name)
                after = source and self._inherited(name, tip, parent, source, commits)
                yield self._outcome(name, tip, after or self._after, is_known=after is not None)
                pending.append((name, after, (tip.commit or "", *commits)))
        yield from (self._outcome(name, tip, tip) for name, tip in tips.items())

    def _inherited(
        self, name: str, tip: Snapshot, parent: str, source: Snapshot, commits: Sequence[str]
    ) -> Snapshot | None:
        with contextlib.suppress(YogcfgError):
            fork = self._forks[name]
            return _merging.merge(
                self._merged,
                name,
                tip,
                source,
                source=parent,
                bases=_merging.bases_of(self._context.store, tip, commits, parent),
                records={},
                choices=Choices(),
                kin=_merging.Kin(Source.PARENT, self._log, commits, fork),
            ).after
        return None

    def _outcome(
        self, name: str, before: Snapshot, after: Snapshot, *, is_known: bool = True
    ) -> _Outcome:
        old, new = _policy(self._context, name, before), _policy(self._merged, name, after)
        if name == self._target or not is_known:
            return _Outcome(name, after, old, new, None)
        gets = frozenset(map(_key, widenings(before, after, [old, new])))
        return _Outcome(name, after, old, new, gets)


def _policy(context: Context, name: str, tree: Snapshot) -> Policy:
    try:
        return policy_in_force(context, name, tree)
    except YogcfgError:  # the verdict reports it, or the proposal is what fixes it
        return EMPTY_POLICY


def _key(wider: Widening) -> _Key:
    return wider.kind, wider.path, wider.role, wider.tool, wider.server


def _roles(wider: Widening, outcome: _Outcome) -> Iterator[str]:
    """The roles of one workspace that a widening bears on."""
    grants, tool = readable_grants(outcome.after), wider.tool
    if isinstance(grants, InvalidInputError):
        yield wider.role or "*"
        return
    if wider.kind is WideningKind.RULE and _rules(outcome.old) == _rules(outcome.new):
        return
    for role, in_grant in grants.items():
        if wider.role is not None and role not in Globs.of([wider.role]):
            continue
        if tool is None:
            gains = wider.server is None or wider.server in map(server_of, in_grant)
        elif _is_barred(outcome.new, role, tool_of(tool)):
            gains = False
        elif wider.kind is WideningKind.DENIAL and is_limited(tool):
            was, now = ([*p.denied_calls(role)] for p in (outcome.old, outcome.new))
            lifted = [each.tools for each in was if each.rule == tool and each not in now]
            gains = any(tool_of(grant) in tools for tools in lifted for grant in in_grant)
        elif wider.kind is WideningKind.DENIAL:
            gains = _is_barred(outcome.old, role, tool)
        else:  # a tool that the policy requires is a gain only where it is not granted yet
            gains = (tool in (*in_grant, *map(tool_of, in_grant))) != (wider.path == layout.POLICY)
        if gains:
            yield role


def _is_barred(policy: Policy, role: str, tool: str) -> bool:
    barred = [policy.retired, *(each.tools for each in policy.denials if each.covers(role))]
    return any(includes(globs, policy.host.canonical(tool)) for globs in barred)


def _rules(policy: Policy) -> list[object]:
    return [(type(rule), {**asdict(rule), "scope": None}) for rule in policy.rules]
