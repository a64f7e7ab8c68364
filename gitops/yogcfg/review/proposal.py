"""What merging a proposed commit with git would change in a workspace.

A proposal may widen a grant and still be clean, so its reviewer needs this beside the verdict.
A forge may merge, squash or rebase it, and what any of those would widen is listed.
"""

from dataclasses import replace

from yogcfg.errors import InvalidInputError, YogcfgError
from yogcfg.grants.changes import change_warnings, grant_changes
from yogcfg.policy.wider.results import ProposedWidening
from yogcfg.review.gains import Rollout
from yogcfg.servers.changes import server_changes
from yogcfg.servers.pins import visible
from yogcfg.servers.wording import server_lines
from yogcfg.snapshot import layout
from yogcfg.snapshot.tree import Blob, Change, Snapshot
from yogcfg.store import history
from yogcfg.store.graph import Graph
from yogcfg.store.repository import Store
from yogcfg.store.text_merge import merge_text
from yogcfg.store.workspaces import Branches, Tip
from yogcfg.workspace.context import Context


def proposal_widenings(
    context: Context, workspace: str, commit: str
) -> tuple[ProposedWidening, ...]:
    """What would get wider, and for whom."""
    store = context.store
    before, merged = _trees(store, context.branches.find(workspace), commit)
    after, commits = merged or store.snapshot(commit), [commit, *filter(None, [before.commit])]
    rollout = Rollout(context, workspace, before, after, commits)
    wider = rollout.widenings(is_foreseen=merged is not None)
    rebased = merged and _rebased(store, before, commit)
    if rebased and not all(layout.is_under(d.path, *layout.RECORDS) for d in after.diff(rebased)):
        listed = {*map(str, wider)}
        wider += tuple(
            replace(each, message=f"{each.message}, if the proposal is rebased")
            for each in Rollout(context, workspace, before, rebased, commits).widenings()
            if str(each) not in listed
        )
    return wider


def proposal_lines(
    context: Context, workspace: str, commit: str, remote: str | None = None
) -> list[str]:
    """How `commit` differs from the workspace's tip. None of the lines holds a line break."""
    try:
        return _lines(context, workspace, commit, remote)
    except YogcfgError as error:  # the verdict on the commit stands without this
        return [visible(f"they could not be compared: {error.message}")]


def _lines(context: Context, workspace: str, commit: str, remote: str | None) -> list[str]:
    store = context.store
    tip = Branches(store, remote).find(workspace)
    before, merged = _trees(store, tip, commit)
    after = merged or store.snapshot(commit)
    lines = [] if tip else ["the workspace has no tip here, so everything is listed as added"]
    try:
        lines += [*change_warnings(before, after), *map(str, grant_changes(before, after))]
    except InvalidInputError as error:
        lines.append(f"the grants cannot be read: {error.message}")
    return [*map(visible, lines), *server_lines(server_changes(before, after))]


def _trees(store: Store, tip: Tip | None, commit: str) -> tuple[Snapshot, Snapshot | None]:
    """The tip, and what a merge or a squash would make of it, if that can be foreseen.

    So a proposal is not blamed for what the tip has taken away since they parted.
    """
    proposed = store.snapshot(commit)
    if tip is None:
        return Snapshot(store), proposed
    before, bases = store.snapshot(tip.commit), history.merge_bases(store, tip.commit, commit)
    if bases in ([tip.commit], [commit]):
        return before, proposed
    if len(bases) != 1 or (
        store.is_shallow  # a nearer base may lie behind the cut
        and Graph(store, (tip.commit, commit)).ahead_behind(tip.commit, commit) is None
    ):
        return before, None
    return before, _merged(store.snapshot(bases[0]), before, proposed)


def _rebased(store: Store, tip: Snapshot, commit: str) -> Snapshot | None:
    """The tip with each commit replayed on it. None if there is none, or if one conflicts.

    A revoke and a later grant cancel out in a merge. Replayed, they undo the tip's own revoke.
    """
    if tip.commit is None:
        return None
    picked = store.git(
        *("rev-list", "--cherry-pick", "--right-only", "--no-merges", "--full-history"),
        *("--topo-order", "--reverse", f"{tip.commit}...{commit}", "--"),
        *(f":(top,exclude){folder}" for folder in layout.RECORDS),
    )
    result = None
    for each in map(store.commit, picked.text.split()):
        if not (each.parents and store.has(each.parents[0])):
            return None
        result = _merged(store.snapshot(each.parents[0]), result or tip, store.snapshot(each.id))
        if result is None:
            break
    return result


def _merged(base: Snapshot, ours: Snapshot, theirs: Snapshot) -> Snapshot | None:
    """By lines, as git merges, and not by meaning as `join` does. None if there is a conflict."""
    changes: dict[str, Change] = {}
    for path, old, new in base.diff(theirs):
        mine = ours.entry(path)
        if mine in (old, new):
            changes[path] = new
            continue
        if not (old and mine and new and old.is_file and old.mode == mine.mode == new.mode):
            return None
        if (text := merge_text(base.data(old), ours.data(mine), theirs.data(new))) is None:
            return None
        changes[path] = Blob(text)
    try:
        return ours.changed(changes)
    except YogcfgError:  # such as a file on one side where the other has a folder
        return None
