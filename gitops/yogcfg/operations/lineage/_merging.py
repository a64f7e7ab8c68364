"""What join, inherit and sync share: merge the files, add the records, converge the result."""

import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from yogcfg.base.arguments import one_or_many
from yogcfg.errors import ConflictError, InvalidInputError
from yogcfg.grants.changes import grant_changes
from yogcfg.grants.convergence import plan_convergence
from yogcfg.grants.findings import FindingKind
from yogcfg.grants.policy import Policy
from yogcfg.lineage.file_merge import Choices, merge_files, virtual_base
from yogcfg.servers.changes import server_changes
from yogcfg.servers.wording import commit_reasons
from yogcfg.snapshot.paths import checked_path
from yogcfg.snapshot.plan import Plan
from yogcfg.snapshot.tree import Change, Snapshot
from yogcfg.store import history
from yogcfg.store.graph import Graph
from yogcfg.store.repository import Store
from yogcfg.store.text_merge import merge_text
from yogcfg.workspace.ancestry import too_shallow, unrelated
from yogcfg.workspace.policies import Policies
from yogcfg.workspace.session import Session

Paths = str | Sequence[str]


@dataclass(frozen=True)
class Merged:
    source: str  # the commit that was merged in
    bases: Sequence[str]
    changes: dict[str, Change]
    after: Snapshot
    policy: Policy
    settled: tuple[str, ...]
    reasons: tuple[str, ...]
    problems: tuple[str, ...]  # what converging could not mend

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


def merge(
    session: Session,
    workspace: str,
    ours: Snapshot,
    theirs: Snapshot,
    *,
    source: str,
    bases: Sequence[str],
    records: Mapping[str, Change],
    choices: Choices,
    policies: Policies | None = None,
) -> Merged:
    """Merge `theirs`, which people call `source`, into `workspace`, or list the conflicts."""
    store = session.store
    if store.is_shallow and ours.commit and theirs.commit:
        # A nearer base may lie behind the cut, and an older one could undo a revocation.
        tips = (ours.commit, theirs.commit)
        if Graph(store, tips).ahead_behind(*tips) is None:
            raise too_shallow(f"merge {source} safely")
    files = merge_files(_one_base(store, bases), ours, theirs, merge_text, choices)
    if files.conflicts:
        rows = "".join(f"\n{path}: {why}" for path, why in sorted(files.conflicts.items()))
        first = shlex.quote(min(files.conflicts))
        hint = f"settle each: --ours {first} keeps {workspace}'s, --theirs takes {source}'s"
        raise ConflictError("merge-conflict", f"it conflicts with {source}:{rows}", hint)
    changes = {**files.changes, **records}
    merged = ours.changed(changes)
    catalog = (policies or Policies(session)).of(workspace, merged)
    converged = plan_convergence(merged, catalog)
    after = merged.changed(converged.files)
    settled = [
        f"{path}: settled for {workspace if choices.choice(path) in choices.ours else source}"
        for path in files.settled
    ]
    servers = commit_reasons(server_changes(ours, after))
    return Merged(
        theirs.commit or "",
        bases,
        {**changes, **converged.files},
        after,
        catalog.policy,
        tuple(files.settled),
        (*servers, *map(str, grant_changes(ours, after)), *settled, *converged.reasons),
        tuple(
            f"config/{workspace}: {found}"
            for found in converged.findings
            if found.kind is FindingKind.PROBLEM
        ),
    )


grants_changed = grant_changes


def _one_base(store: Store, bases: Sequence[str]) -> Snapshot:
    """Merges that crossed leave several bases. Picking one could undo what another holds."""
    if not bases:
        return Snapshot(store)
    base = store.snapshot(bases[0])
    for count, other in enumerate(bases[1:], 1):
        older = _one_base(store, history.merge_bases(store, other, *bases[:count]))
        base = virtual_base(older, base, store.snapshot(other), merge_text)
    return base
