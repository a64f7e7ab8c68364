"""Ancestry without a process for each question.

`Graph` reads the history of many tips once. The history of each is then a set of bits, numbered
so that a commit comes after its parents, and every question is one operation on integers.
"""

from collections import Counter
from collections.abc import Iterable, Iterator

from yogcfg.store.repository import Store

_PARENT_LINE = len("parent \n") + 40
_TREE_LINE = len("tree \n") + 40


class Graph:
    def __init__(self, store: Store, tips: Iterable[str]) -> None:
        wanted = set(tips)
        run = store.git(
            *("rev-list", "--parents", "--date-order", "--reverse", "--stdin"),
            input="".join(f"{tip}\n" for tip in sorted(wanted)).encode(),
            check=False,
        )
        if run.status:
            raise run.failure("follow the history", "missing-object")
        rows = [line.split() for line in run.text.splitlines()]
        self._commits = [row[0] for row in rows]
        self._numbers = {commit: number for number, commit in enumerate(self._commits)}
        self._histories: dict[str, int] = {}
        waiting = Counter(parent for row in rows for parent in row[1:])
        for number, (commit, *parents) in enumerate(rows):
            history = 1 << number
            for parent in parents:
                history |= self._histories[parent]
                waiting[parent] -= 1
                if not waiting[parent] and parent not in wanted:
                    del self._histories[parent]
            self._histories[commit] = history
        cut = (store.disk.read(f"{store.git_dir}/shallow") or b"").decode().split()
        self._cut = sum(self.bit(commit) for commit in set(cut))

    def history(self, tip: str) -> int:
        return self._histories[tip]

    def bit(self, commit: str) -> int:
        """The set that holds only `commit`; empty if no tip contains it."""
        return 1 << self._numbers[commit] if commit in self._numbers else 0

    def newest(self, commits: int) -> str | None:
        """The latest of a set, of which no other is a descendant."""
        return self._commits[commits.bit_length() - 1] if commits else None

    def contains(self, tip: str, commit: str) -> bool | None:
        """As `history.contains`, for one of the tips that were read together."""
        history = self.history(tip)
        return bool(history & self.bit(commit)) or (None if history & self._cut else False)

    def ahead_behind(self, tip: str, other: str) -> tuple[int, int] | None:
        """How many commits each has that the other lacks; None if a shallow clone cannot tell."""
        ours, theirs = self.history(tip), self.history(other)
        if (ours ^ theirs) & self._cut:
            return None
        return (ours & ~theirs).bit_count(), (theirs & ~ours).bit_count()


def made_on(store: Store, tip: str, base: str) -> Iterator[str]:
    """The commits in a tip's history whose only parent is `base`, first parents first."""
    shallow = store.is_shallow
    pending, seen = [tip], {base}
    while pending:
        commit = pending.pop()
        if commit in seen or (shallow and not store.has(commit)):
            continue
        seen.add(commit)
        data, at, parents = store.read(commit), _TREE_LINE, []
        while data.startswith(b"parent ", at):
            at += _PARENT_LINE
            parents.append(data[at - 41 : at - 1].decode())
        if parents == [base]:
            yield commit
        pending += reversed(parents)
