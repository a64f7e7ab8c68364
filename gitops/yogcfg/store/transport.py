"""Fetch and push workspaces with the git program, so that credentials and SSH config apply.

Every refspec is ours. A mirror's own would let git overwrite local branches.
"""

import re
import time
from collections.abc import Sequence
from dataclasses import dataclass

from yogcfg.base.suggestions import suggest
from yogcfg.errors import NotFoundError, StoreError, near_matches
from yogcfg.snapshot import layout
from yogcfg.store.backends.moves import Move, refuse_rewind
from yogcfg.store.backends.storage import Storage
from yogcfg.store.git import Run
from yogcfg.store.names import to_os
from yogcfg.store.repository import Store
from yogcfg.store.workspaces import tracking_prefix

_FETCH = ("fetch", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head", "--refmap=")
_PUSH = ("push", "--porcelain", "--atomic", "--no-follow-tags", "--recurse-submodules=no")
_FETCH_TRIES = 10
_CONTENDED = re.compile(
    r"cannot lock ref|failed to (?:lock|update ref)|atomic transaction failed|stale info"
    r"|fetch first|non-fast-forward|incorrect old value|reference already exists|not our ref"
)


@dataclass(frozen=True)
class RemoteRefs:
    branches: dict[str, str]
    retired: dict[str, str]


@dataclass(frozen=True)
class Rejection:
    error: StoreError
    may_be_a_race: bool


class Remote:
    def __init__(self, store: Store, name: str | None) -> None:
        known = store.remotes()
        only = next(iter(known)) if len(known) == 1 else "origin"
        self.name = only if name is None else name
        self._store = store
        self._retired = f"refs/yogcfg/remotes/{self.name}/retired/"
        if self.name not in known:
            listed = f"the remotes are {', '.join(known)}" if known else None
            add = f"add one: {store.suggest_git('remote', 'add', 'origin', 'URL')}"
            hint = near_matches(self.name, known) or listed or add
            raise NotFoundError("unknown-remote", f"there is no remote {self.name}", hint)

    def fetch(self) -> RemoteRefs:
        """Bring the tracking refs up to date."""
        tracking = tracking_prefix(self.name)
        self._fetch(
            ("--prune", "--no-prune-tags"),
            (f"+{layout.BRANCHES}*:{tracking}*", f"+{layout.RETIRED}*:{self._retired}*"),
        )
        return RemoteRefs(self._store.refs.under(tracking), self._store.refs.under(self._retired))

    def look(self) -> RemoteRefs:
        """Download the remote's commits, and move no ref."""
        prefixes = (layout.BRANCHES, layout.RETIRED)
        run = self._git("ls-remote", "--refs", "--", self.name, *(f"{p}*" for p in prefixes))
        if run.status:
            raise run.failure(f"reach {self.name}", "fetch-failed")
        rows = [line.split("\t") for line in run.text.split("\n") if line]
        found = [
            {ref.removeprefix(prefix): id for id, ref in rows if ref.startswith(prefix)}
            for prefix in prefixes
        ]
        if not all(self._store.has(id) for ids in found for id in ids.values()):
            specs = [f"+{prefix}*:{self._retired}{n}/*" for n, prefix in enumerate(prefixes)]
            self._fetch(("--dry-run", "--no-prune"), specs)
        return RemoteRefs(*found)

    def push(self, moves: Sequence[Move]) -> Rejection | None:
        """Make all of `moves` or none, each under a lease on its old value."""
        refuse_rewind(self._store, moves)  # a lease lifts git's own check
        run = self._git(
            *("-c", f"remote.{self.name}.mirror=false"),
            # git would otherwise set a mirror's local refs to what it pushed, over newer commits.
            *("-c", f"remote.{self.name}.fetch=^refs/heads/*"),
            *("-c", f"remote.{self.name}.fetch=^refs/yogcfg/*"),
            *_PUSH,
            *(f"--force-with-lease={to_os(ref)}:{old or ''}" for ref, old, _ in moves),
            *("--", self.name, *(f"{new or ''}:{to_os(ref)}" for ref, _, new in moves)),
        )
        if run.status:
            return self._rejection(run)
        self._track(moves)
        return None

    def _track(self, moves: Sequence[Move]) -> None:
        pushed = {
            tracking_prefix(self.name) + ref.removeprefix(layout.BRANCHES): new
            for ref, _, new in moves
            if ref.startswith(layout.BRANCHES)
        }
        every = map(Move, pushed, self._store.refs.get_each(pushed), pushed.values())
        if tracked := [move for move in every if move.old != move.new]:
            # Whoever wins a race for these has fetched since.
            Storage(self._store).swap(tracked, "sync")

    def _rejection(self, run: Run) -> Rejection:
        rows = [line.split("\t") for line in run.text.split("\n") if line.startswith("!\t")]
        if not rows:
            return Rejection(run.failure(f"push to {self.name}", "push-failed"), False)
        causes = [row for row in rows if "atomic push fail" not in row[2]] or rows
        refused = [f"{row[1].partition(':')[2]} {row[2]}" for row in causes]
        said = [line.rstrip() for line in run.stderr.splitlines() if line.startswith("remote:")]
        cause = "\n".join([f"{self.name} rejected the push, and took none of it:", *refused, *said])
        error = StoreError("push-rejected", cause, f"{suggest('sync', '--no-push')} only takes")
        return Rejection(error, any(_CONTENDED.search(row[2]) for row in causes))

    def _fetch(self, options: Sequence[str], refspecs: Sequence[str]) -> None:
        for attempt in range(_FETCH_TRIES):
            run = self._git(*_FETCH, *options, "--", self.name, *refspecs)
            if not run.status:
                return
            if not _CONTENDED.search(run.stderr):
                break
            time.sleep(0.05 * attempt)  # another sync is moving the same tracking refs
        raise run.failure(f"fetch from {self.name}", "fetch-failed")

    def _git(self, *arguments: str) -> Run:
        return self._store.git("-C", self._store.top, *arguments, check=False)
