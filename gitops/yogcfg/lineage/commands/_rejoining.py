"""Find the joins that a parent has undone, so that joining the child again makes them anew.

git takes whatever was once merged for merged. So each such undo is applied to the merge's base as
well, and the child's work is a change once more. Any Git merge of the child counts as a join.
"""

import re

from yogcfg.lineage.grant_history import GrantHistory
from yogcfg.lineage.record import own_entry
from yogcfg.snapshot.plan import REVERTS_TRAILER
from yogcfg.store import history
from yogcfg.store.history import contains
from yogcfg.store.repository import Commit

REDOES_TRAILER = "Yogcfg-Redoes"
_BY_GIT = re.compile(r"^This reverts commit ([0-9a-f]{40})", re.MULTILINE)


def undone_joins(
    log: GrantHistory, parent_tip: str, child: str, child_tip: str, fork_commit: str
) -> dict[str, bool]:
    """The commits that undid a join of the child, and that it has not inherited. Oldest first.

    Each comes with whether the merge's base holds what it undid. After a squash, it does not.
    """
    store = log.store
    undos: dict[str, bool] = {}
    joins: dict[str, bool] = {}  # the undos of undos, each of which joins again
    for commit in map(log.commit, history.parents_since(store, [parent_tip], [child_tip])):
        target = _reverted(commit)
        if target in undos:
            joins[commit.id] = undos[target]
        elif target in joins:
            undos[commit.id] = joins[target]
        elif (
            target
            and store.has(target)
            and contains(store, parent_tip, target)
            and (work := _work_in(log, target, child, child_tip, fork_commit))
        ):
            is_shared = contains(store, parent_tip, work) or contains(store, child_tip, target)
            undos[commit.id] = bool(is_shared)
        for redone in (target, *commit.trailers.get(REDOES_TRAILER, "").split()):
            undos.pop(redone, None)
    return undos


def _reverted(commit: Commit) -> str:
    by_git = _BY_GIT.search(commit.message)
    return commit.trailers.get(REVERTS_TRAILER) or (by_git[1] if by_git else "")


def _work_in(log: GrantHistory, id: str, child: str, tip: str, fork_commit: str) -> str | None:
    """The child's commit that a commit brought to the parent, by `join` or by git."""
    store, commit = log.store, log.commit(id)
    line = [*history.parents_since(store, [tip], [fork_commit], first_parent=True)]
    # A child that git fast-forwarded to its parent has the parent's line, and its edits by hand.
    is_own_line = bool(line) and log.is_made_in(line[0], child)
    own = [c for c in line if log.is_made_in(c, child) or (is_own_line and not log.operation(c))]
    if commit.parents[1:] and log.operation(id) in ("join", None):
        for side in commit.parents[1:]:
            # Once the child has inherited a join, it holds its sibling's work too.
            is_held = contains(store, tip, side) and not contains(store, tip, id)
            if is_held or side in own or log.is_made_in(side, child):
                return side
    if id in own and (not commit.parents[1:] or log.operation(id) == "join"):
        return id
    if len(commit.parents) != 1 or not store.has(commit.parents[0]):
        return None
    before, after = map(store.snapshot, (commit.parents[0], id))
    if own_entry(after, child) and not own_entry(before, child):
        return next(iter(own), None)  # a squash brings the record that the fork began with
    rebased = (c for c in own if log.commit(c).message == commit.message)
    return next((c for c in rebased if _authored(log, c) == _authored(log, id)), None)


def _authored(log: GrantHistory, commit: str) -> bytes:
    """Who wrote a commit, and when. A rebase keeps both."""
    return log.store.git("log", "-1", "--format=%ae %at", commit).stdout
