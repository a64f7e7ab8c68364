"""What join, inherit and sync share: merge the files, add the records, converge the result."""

import contextlib
import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from yogcfg.base.arguments import one_or_many
from yogcfg.base.suggestions import as_argument, suggest
from yogcfg.errors import ConflictError, InvalidInputError, RefusedError
from yogcfg.grants.changes import grant_changes
from yogcfg.grants.findings import FindingKind
from yogcfg.grants.providers import granted_names, grants_of
from yogcfg.hosts.interface import Host
from yogcfg.lineage.ancestry import Lineages, too_shallow, unrelated
from yogcfg.lineage.commands._lasting import Lasting, Source
from yogcfg.lineage.file_merge import Choices, merge_files, virtual_base
from yogcfg.lineage.grant_history import GrantHistory, Revocations
from yogcfg.lineage.grant_merge import with_grants
from yogcfg.lineage.record_merge import lineage_records
from yogcfg.policy.convergence import plan_convergence
from yogcfg.policy.policy import Policy
from yogcfg.policy.toolbox import Toolbox, denial_of
from yogcfg.servers.changes import ServerChange, server_changes
from yogcfg.servers.names import grant_name
from yogcfg.servers.pins import PinnedTools
from yogcfg.servers.wording import commit_reasons
from yogcfg.snapshot import layout
from yogcfg.snapshot.paths import checked_path
from yogcfg.snapshot.plan import Plan
from yogcfg.snapshot.tree import Blob, Change, Snapshot
from yogcfg.store import history
from yogcfg.store.graph import Graph
from yogcfg.store.repository import Store
from yogcfg.store.text_merge import merge_text
from yogcfg.workspace.context import Context
from yogcfg.workspace.policies import host_in_force, policy_in_force

Paths = str | Sequence[str]


@dataclass(frozen=True)
class Kin:
    """The parent or child that is being merged."""

    source: Source
    log: GrantHistory
    commits: Sequence[str]  # its tip, and in a dry run those that it would have merged
    fork_commit: str
    redone: Mapping[str, bool] = field(default_factory=dict)  # as `undone_joins` gives them


@dataclass(frozen=True)
class Merged:
    source: str  # the commit that was merged in
    bases: Sequence[str]
    changes: dict[str, Change]
    after: Snapshot
    policy: Policy
    settled: tuple[str, ...]
    reasons: tuple[str, ...]
    warnings: tuple[str, ...]
    is_corrected: bool  # whether the history changed a grant that the files alone would give

    def plan(self, operation: str, summary: str, retires: Mapping[str, str] | None = None) -> Plan:
        return Plan(
            operation,
            summary,
            self.changes,
            self.reasons,
            self.policy.name,
            merge=self.source,
            retires=retires or {},
        )


def choices_of(ours: Paths, theirs: Paths) -> Choices:
    mine, other = ([*map(checked_path, one_or_many(paths))] for paths in (ours, theirs))
    if both := sorted({*mine} & {*other}):
        raise InvalidInputError("usage", f"{both[0]} is given to both --ours and --theirs")
    return Choices(mine, other)


def unused_choices(choices: Choices, settled: Iterable[str]) -> list[str]:
    """A warning for each `--ours` or `--theirs` that met no conflict, and so did nothing."""
    used = set(map(choices.choice, settled))
    return [
        f"{flag} {path} had no effect: there is no conflict there"
        for flag, paths in (("--ours", choices.ours), ("--theirs", choices.theirs))
        for path in paths
        if path not in used
    ]


def bases_of(store: Store, ours: Snapshot, theirs: Sequence[str], source: str) -> list[str]:
    """The merge bases of `ours` and a commit, or of a merge of several commits."""
    bases = history.merge_bases(store, ours.commit or "", *theirs)
    if not bases:
        raise unrelated(store, source)
    return bases


def fork_commit(store: Store, child: str, snapshot: Snapshot) -> str:
    parentage = Lineages(store).parentage(child, snapshot)
    if parentage is None:
        raise ConflictError("tip-moved", "its lineage record changed meanwhile", "try again")
    return parentage.fork_commit


def merge(
    context: Context,
    workspace: str,
    ours: Snapshot,
    theirs: Snapshot,
    *,
    source: str,
    bases: Sequence[str],
    records: Mapping[str, Change],
    choices: Choices,
    kin: Kin | None = None,
) -> Merged:
    """Merge `theirs`, which people call `source`, into `workspace`, or list the conflicts.

    With `kin`, `source` names another workspace. Without, `theirs` is a copy of this one.
    """
    store = context.store
    if store.is_shallow and ours.commit and theirs.commit:
        # A nearer base may lie behind the cut, and an older one could undo a revocation.
        tips = (ours.commit, theirs.commit)
        if Graph(store, tips).ahead_behind(*tips) is None:
            raise too_shallow(f"merge {source} safely")
    host = host_in_force(context, workspace, ours)
    base = _one_base(store, bases, host)
    for undo in filter(kin.redone.get, kin.redone) if kin else ():
        done, undone = map(store.snapshot, (store.commit(undo).parents[0], undo))
        base = virtual_base(done, base, undone, merge_text, host)
    excepted: list[tuple[str, str]] = []
    # What cannot be read now is reported by converging the result, unless the merge fixes it.
    with contextlib.suppress(InvalidInputError, RefusedError):
        if kin:
            base, excepted = _excepting(
                policy_in_force(context, workspace, ours), source, base, theirs
            )
    files = merge_files(base, ours, theirs, merge_text, choices, host)
    if files.conflicts:
        rows = "".join(f"\n{path}: {why}" for path, why in sorted(files.conflicts.items()))
        first = shlex.quote(min(files.conflicts))
        hint = f"settle each: --ours {first} keeps {workspace}'s, --theirs takes {source}'s"
        raise ConflictError("merge-conflict", f"it conflicts with {source}:{rows}", hint)
    lineage = lineage_records(workspace, ours, source if kin else workspace, theirs)
    changes = {**files.changes, **lineage, **records}
    if any(layout.is_under(path, layout.PINS) for path in changes):
        # `git revert` of an upgrade deletes its renames, which revocations here still follow.
        for path, _ in ours.walk(layout.RENAMES):
            changes.pop(path, None)
    merged = ours.changed(changes)
    policy = policy_in_force(context, workspace, merged)
    revocations = _revocations(store, workspace, source, host, ours, theirs, bases, kin)
    relation, tools = kin.source if kin else Source.COPY, Toolbox(policy, merged)
    lasting = Lasting(store, workspace, relation, revocations, ours, theirs, tools).corrections()
    if lasting.changes:
        changes |= lasting.changes
        merged = ours.changed(changes)
    converged = plan_convergence(merged, policy)
    after = merged.changed(converged.files)
    settled = [
        f"{path}: settled for {workspace if choices.choice(path) in choices.ours else source}"
        for path in files.settled
    ]
    servers = server_changes(ours, after)
    grants = grant_changes(ours, after)
    problems = [found for found in converged.findings if found.kind is FindingKind.PROBLEM]
    kept = [
        f"{role} keeps {tool}: the denial that took it from {source} is not for {workspace}"
        for role, tool in excepted
        if tool in grants_of(after).get(role, ())
    ]
    withheld = [  # the policy's `require` may have granted one all the same
        why
        for (role, tool), why in lasting.withheld.items()
        if tool not in grants_of(after).get(role, ())
    ]
    unseen = _unreviewed(workspace, servers, ours, theirs, after)
    return Merged(
        theirs.commit or "",
        bases,
        {**changes, **converged.files},
        after,
        policy,
        tuple(files.settled),
        (*commit_reasons(servers), *map(str, grants), *settled, *converged.reasons),
        tuple(f"config/{workspace}: {each}" for each in (*problems, *withheld, *kept, *unseen)),
        bool(lasting.changes),
    )


def _revocations(
    store: Store,
    workspace: str,
    source: str,
    host: Host,
    ours: Snapshot,
    theirs: Snapshot,
    bases: Sequence[str],
    kin: Kin | None,
) -> Revocations:
    tip = ours.commit or ""
    if kin is None:
        log = GrantHistory(store)
        return Revocations(log, workspace, host, tip, [theirs.commit or ""], since=bases)
    is_child = kin.source is Source.CHILD
    return Revocations(
        kin.log,
        workspace,
        host,
        tip,
        kin.commits,
        since=[kin.fork_commit],
        theirs_is_own=is_child,
        child=source if is_child else None,
        ignored=kin.redone,
    )


def _excepting(
    policy: Policy, source: str, base: Snapshot, theirs: Snapshot
) -> tuple[Snapshot, list[tuple[str, str]]]:
    """A tool that the source lost to a denial of its own is no revocation for the target.

    Returns a base without those tools, so that the merge sees no change, and each with its role.
    """
    here, there = policy, policy.narrowed(source)
    if here.denials == there.denials:
        return base, []
    had, has, pinned = grants_of(base), grants_of(theirs), PinnedTools(theirs)
    lost = [
        (role, tool)
        for role in had
        for tool in had[role]
        if tool not in has.get(role, [tool])
        and denial_of(there, pinned, role, tool)
        and not denial_of(here, pinned, role, tool)
    ]
    if not lost:
        return base, []
    wanted = {role: [tool for tool in had[role] if (role, tool) not in lost] for role, _ in lost}
    data = with_grants(base.read(layout.PROVIDERS) or b"", wanted)
    return base.changed({layout.PROVIDERS: Blob(data)}), lost


def _unreviewed(
    workspace: str,
    servers: Sequence[ServerChange],
    ours: Snapshot,
    theirs: Snapshot,
    after: Snapshot,
) -> list[str]:
    """Where nobody had a tool, `server update` took its new pin without asking."""
    changed = {
        grant_name(server.server or "", each.tool) for server in servers for each in server.tools
    }
    if not changed:
        return []
    there, here = (granted_names(side) for side in (theirs, after))
    review = suggest("diff", (ours.commit or "")[:12], as_argument(workspace))
    return [
        f"the pin of {tool} changed where no role had it, so review it: {review}"
        for tool in sorted(changed & here - there)
    ]


def _one_base(store: Store, bases: Sequence[str], host: Host) -> Snapshot:
    """Merges that crossed leave several bases. Picking one could undo what another holds."""
    if not bases:
        return Snapshot(store)
    base = store.snapshot(bases[0])
    for count, other in enumerate(bases[1:], 1):
        older = _one_base(store, history.merge_bases(store, other, *bases[:count]), host)
        base = virtual_base(older, base, store.snapshot(other), merge_text, host)
    return base
