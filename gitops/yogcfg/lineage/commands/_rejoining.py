"""Find the joins that a parent has undone, so that joining the child again makes them anew.

git takes whatever was once merged for merged. So each such undo is applied to the merge's base as
well, and the child's work is a change once more.
"""

import re
from collections.abc import Sequence

from yogcfg.lineage.grant_history import GrantHistory
from yogcfg.snapshot.plan import REVERTS_TRAILER
from yogcfg.store import history
from yogcfg.store.history import contains
from yogcfg.store.repository import Commit

REDOES_TRAILER = "Yogcfg-Redoes"
_BY_GIT = re.compile(r"^This reverts commit ([0-9a-f]{40})", re.MULTILINE)


def undone_joins(log: GrantHistory, parent_tip: str, child_tip: str) -> Sequence[str]:
    """The commits that undid a join of the child, and that it has not inherited. Oldest first."""
    commits = history.parents_since(log.store, [parent_tip], [child_tip])
    undos: list[str] = []
    joins = {id for id, parents in commits.items() if _is_join(log, id, parents, child_tip)}
    for commit in map(log.commit, commits if joins else ()):
        target = _reverted(commit)
        if target in undos:
            joins.add(commit.id)  # to undo an undo is to join again
        elif target in joins:
            undos.append(commit.id)
        redone = (target, *commit.trailers.get(REDOES_TRAILER, "").split())
        undos = [undo for undo in undos if undo not in redone]
    return undos


def _reverted(commit: Commit) -> str:
    by_git = _BY_GIT.search(commit.message)
    return commit.trailers.get(REVERTS_TRAILER) or (by_git[1] if by_git else "")


def _is_join(log: GrantHistory, commit: str, parents: Sequence[str], child_tip: str) -> bool:
    """Whether it merged the child's work, by `join` or by git."""
    return any(
        log.operation(commit) in ("join", None) and contains(log.store, child_tip, parent)
        for parent in parents[1:]
    )
