"""What `converge` would change, and what it has changed. Nothing that is pending is left out."""

import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import accumulate
from typing import NamedTuple

from yogcfg.grants.findings import FindingKind
from yogcfg.policy.results import WorkspaceDrift
from yogcfg.review.report.sharing import Shared
from yogcfg.review.status.results import WorkspaceStatus
from yogcfg.review.status.shared_claims import Among
from yogcfg.review.status.status import Statuses
from yogcfg.servers.concealing import change_mask, committed_secrets, hiding
from yogcfg.servers.credentials import named_secrets
from yogcfg.snapshot import layout
from yogcfg.snapshot.tree import Snapshot
from yogcfg.store import history
from yogcfg.store.patch import patch
from yogcfg.store.repository import Commit

_COMMITS = 200
_PENDING_CHARACTERS = 500_000
_CONVERGED_CHARACTERS = 400_000
_GRAVEST_FIRST = (FindingKind.ERROR, FindingKind.PROBLEM, FindingKind.CHANGE, FindingKind.NOTE)


class Reason(NamedTuple):
    kind: FindingKind
    text: str

    @property
    def head(self) -> str:
        """Without the hint, whose command a summary would cut short."""
        return self.text.partition("\n")[0]


class FilePatch(NamedTuple):
    path: str
    text: str


Diff = tuple[FilePatch, ...]


class Changes:
    def __init__(self) -> None:
        self.reasons = Shared[tuple[Reason, ...]]()
        self._pending = Shared[FilePatch]()
        self._converged = Shared[str]()
        self._commits: dict[str, Commit] = {}  # the newest that made each diff
        self._secrets: set[str] = set()  # what the servers files that were seen spell out
        self._masked: dict[str, str] = {}
        self.unread_commits = 0
        self.with_unread: Among = 0

    def add_row(self, row: WorkspaceStatus, checked: WorkspaceDrift | None, bit: Among) -> None:
        """The row has the check's error among its own."""
        errors = ("\n".join(filter(None, (error.message, error.hint))) for error in row.errors)
        reasons = [Reason(FindingKind.ERROR, text) for text in errors]
        if checked and not checked.error:
            reasons += [Reason(f.kind, self._mask(str(f))) for f in checked.findings]
            for file in _files(self._mask(checked.diff or "")):
                self._pending.add(file, bit)
        if reasons:
            reasons.sort(key=lambda reason: _GRAVEST_FIRST.index(reason.kind))
            self.reasons.add(tuple(reasons), bit)

    def add_converged(self, statuses: Statuses, bits: dict[str, Among]) -> None:
        store = statuses.context.store
        tips = {snapshot.commit for snapshot in statuses.snapshots.values() if snapshot.commit}
        self._note_secrets(statuses.snapshots.values())
        ids = history.made_by(store, "converge", tips)
        self.unread_commits += len(ids[_COMMITS:])
        for commit in map(store.commit, ids[_COMMITS:][:1]):
            self.with_unread |= bits.get(_converged_in(commit), 0)
        for commit in map(store.commit, ids[:_COMMITS]):
            if not commit.parents or not store.has(commit.parents[0]):
                self.unread_commits += 1  # the edge of a shallow clone
                continue
            before, after = store.snapshot(commit.parents[0]), store.snapshot(commit.id)
            # Anyone can write our trailer, and a record in the diff would show withheld text.
            files = [
                file
                for file in before.diff(after)
                if not any(layout.is_under(file.path, folder) for folder in layout.RECORDS)
            ]
            self._note_secrets([before, after])
            diff = self._mask(change_mask(before, after).known(patch(before, after, files)))
            self._converged.add(diff, bits.get(_converged_in(commit), 0))
            if commit.time > self._commits.setdefault(diff, commit).time:
                self._commits[diff] = commit

    def _note_secrets(self, snapshots: Iterable[Snapshot]) -> None:
        for snapshot in {each.entry(layout.SERVERS): each for each in snapshots}.values():
            if new := committed_secrets(snapshot) - self._secrets:
                self._secrets |= new
                self._masked.clear()

    def _mask(self, text: str) -> str:
        """A page gets passed around."""
        if text not in self._masked:
            self._masked[text] = hiding([*self._secrets, *named_secrets(text)]).text(text)
        return self._masked[text]

    def pending(self) -> tuple[Shared[Diff], set[Diff]]:
        """Each file's patch once, and the diffs whose unchanged text there is no room for.

        The patches that the very same workspaces await make one diff.
        """
        groups = defaultdict(list)
        for file, among in self._pending.items():
            groups[among].append(file)
        diffs = ((_grants_first(files), among) for among, files in groups.items())
        pending = Shared(sorted(diffs, key=lambda each: each[0][0].path != layout.PROVIDERS))
        ends = accumulate(sum(len(file.text) for file in diff) for diff in pending)
        sized = zip(pending, ends, strict=True)
        return pending, {diff for diff, end in sized if end > _PENDING_CHARACTERS}

    def converged(self) -> tuple[list[tuple[Commit, Diff, Among]], list[Among]]:
        """The newest distinct diffs that fit, and where each of the others was made."""
        shown, others, room = [], [], _CONVERGED_CHARACTERS
        for diff in sorted(self._commits, key=lambda each: self._commits[each].time, reverse=True):
            if len(diff) <= room:
                room -= len(diff)
                files = _grants_first(_files(diff))
                shown.append((self._commits[diff], files, self._converged[diff]))
            else:
                others.append(self._converged[diff])
        return shown, others


def _converged_in(commit: Commit) -> str:
    return commit.subject.removeprefix("converge ").partition(": ")[0]


def _files(diff: str) -> list[FilePatch]:
    """Every line of a file's content has a prefix, so none can pose as a header."""
    found = []
    for text in re.split(r"(?m)^(?=diff --git )", diff)[1:]:
        names = text.partition("\n")[0].removeprefix("diff --git ")  # the same name, twice
        found.append(FilePatch(names[: len(names) // 2].strip('"').removeprefix("a/"), text))
    return found


def _grants_first(files: Iterable[FilePatch]) -> Diff:
    """A reviewer should not have to scroll past descriptions to see what is granted."""
    return tuple(sorted(files, key=lambda file: file.path != layout.PROVIDERS))
