"""Store objects, then move refs by compare-and-swap. Both are on disk when a call returns.

`Storage` is the one place that chooses between pygit2 and the git program. Waiting for a lock,
flushing and explaining a failure are the same for both.
"""

import contextlib
import fcntl
import os
import random
import re
import threading
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import PurePosixPath

from yogcfg.base.suggestions import suggest
from yogcfg.errors import ConflictError, StoreError
from yogcfg.snapshot.tree import RawObject
from yogcfg.store.backends import git_writes, pygit2_writes
from yogcfg.store.backends.authoring import Author
from yogcfg.store.backends.locks import STALE_SECONDS, Lock, lock_at, stale_lock
from yogcfg.store.backends.moves import Attempt, Move
from yogcfg.store.git import git_version
from yogcfg.store.history import contains
from yogcfg.store.names import to_os
from yogcfg.store.repository import Store
from yogcfg.store.worktrees import hooks_folder

_BUSY_SECONDS = 60
_TURN_SECONDS = 30
_TRIES = 3  # `git gc` may remove an empty folder just as it is about to be used
_LOOSE_LIMIT = 100  # git's own unpackLimit: more objects than this are kept as a pack
_BULK = 16  # more branches than this move faster through git, which flushes them side by side
_GIT_FLUSHES = (2, 36)  # the first git that knows `core.fsync`
# How git, and then libgit2, say that a lock is taken.
_LOCKED = re.compile(
    r"(?:nable to create|failed to create locked file) '(.*\.lock)': File exists"
    r"|nable to create file (.*/packed-refs\.new): File exists"
    r"|failed to lock file '(.*\.lock)' for writing"
)
_REMEDIES = {
    r"No space left|diskspace|quota exceeded": "free some space, and run it again",
    # git does not say why it could make a ref's lock and not fill it.
    r"couldn't write '": "the disk is probably full: free some space, and run it again",
    r"File too large|File size limit": "raise the limit on file size (ulimit -f), and run it again",
    r"Read-only file system": "run it where the repository is mounted for writing",
    r"ermission": "run it as a user who may write there; a group needs core.sharedRepository",
}


@contextlib.contextmanager
def turn(store: Store) -> Iterator[None]:
    """Wait for other yogcfg writers, so that they queue and do not outrun each other.

    This only saves work: safety is the swap's. The lock dies with its holder, and a writer that
    cannot have it goes ahead without.
    """
    folder = os.open(store.git_dir, os.O_RDONLY)
    try:
        deadline = time.monotonic() + _TURN_SECONDS
        while time.monotonic() < deadline:
            try:
                fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                time.sleep(random.uniform(0.005, 0.03))
                continue
            except OSError:
                pass
            break
        yield
    finally:
        os.close(folder)


class Storage:
    """One operation's way into the repository, under git's settings as they were at its start."""

    def __init__(self, store: Store) -> None:
        self.author = Author(store)
        self._store = store
        # libgit2 would make folders that the rest of the group cannot write to.
        shared = self.author.settings.get("core.sharedrepository", "umask").lower()
        self._is_shared = shared not in ("umask", "false", "no", "off", "0")

    def write_objects(self, objects: Mapping[str, RawObject]) -> None:
        if not objects:
            return
        store, loose = self._store, len(objects) <= _LOOSE_LIMIT
        for tries in range(_TRIES):
            # libgit2 leaves an object's folder empty while it flushes, so `git gc` can remove the
            # folder at every try. git keeps its temporary file there.
            if loose and not self._is_shared and not tries:
                attempt = pygit2_writes.write_objects(store, objects)
            else:
                attempt = git_writes.write_objects(store, objects, loose=loose)
            if attempt.made:
                files = [f"{id[:2]}/{id[2:]}" for id in objects] if loose else ["pack/*"]
                self._flush(f"objects/{file}" for file in files)
                return
        raise self._failure(attempt)

    def swap(self, moves: Sequence[Move], reason: str) -> bool:
        """Make all of `moves` or none. False means that another writer came first."""
        store, tries, deadline = self._store, 0, time.monotonic() + _BUSY_SECONDS
        first_met: dict[Lock, float] = {}
        while not (attempt := self._attempt(moves, reason)).made:
            if any(store.refs.get(move.ref) != move.old for move in moves):
                if not attempt.is_unsure:
                    return False
                # Planning again could write twice.
                if not all(map(self._has_landed, moves)):
                    raise self._failure(attempt)
                break
            if found := _LOCKED.search(attempt.failure):
                if lock := lock_at(store, to_os(found[found.lastindex or 0])):
                    watched = time.monotonic() - first_met.setdefault(lock, time.monotonic())
                    if (age := max(lock.age, watched)) >= STALE_SECONDS:
                        raise stale_lock(store, lock, age)
                if time.monotonic() > deadline:
                    cause = f"other writers kept the branch locked for {_BUSY_SECONDS} seconds"
                    raise ConflictError("contention", cause, "try again")
            elif (tries := tries + 1) == _TRIES:
                raise self._failure(attempt)
            time.sleep(random.uniform(0.005, 0.05))
        self._flush(move.ref for move in moves)
        return True

    def swap_each(self, groups: Mapping[str, Sequence[Move]], reason: str) -> set[str]:
        """Try each group of moves once. Returns the keys of those that were made."""
        if len(groups) > _BULK:
            made = git_writes.swap_each(self._store, groups, f"yogcfg: {reason}")
        else:
            made = {key for key, moves in groups.items() if self._attempt(moves, reason).made}
        self._flush(move.ref for key in made for move in groups[key])
        return made

    def _attempt(self, moves: Sequence[Move], reason: str) -> Attempt:
        message = f"yogcfg: {reason}"
        if self._needs_git(moves):
            return git_writes.swap(self._store, moves, message)
        return pygit2_writes.swap(self._store, moves, message, self.author.committer)

    def _needs_git(self, moves: Sequence[Move]) -> bool:
        refs, changing = self._store.refs, [move for move in moves if move.new != move.old]
        return (
            self._is_shared
            or self._has_ref_hook()
            # libgit2 moves several refs one by one, even if one of them fails.
            or len(changing) > 1
            # Deleting beside `git pack-refs`, it can rewind other branches.
            or any(move.new is None for move in changing)
            # It would replace a symbolic ref, and lock a symlink's target where git locks the link.
            or any(refs.target(ref) != ref or os.path.islink(refs.path(ref)) for ref, _, _ in moves)
            or any(self._has_optional_reflog(move.ref) for move in changing)
            # Only the main thread can keep SIGTERM from ending the process while it holds a lock.
            or threading.current_thread() is not threading.main_thread()
        )

    def _has_ref_hook(self) -> bool:
        store, settings = self._store, self.author.settings
        folder = f"{store.git_dir}/hooks"
        if "core.hookspath" in settings:
            folder = hooks_folder(store, on_push=False)
        configured = any(name.startswith("hook.") for name in settings)
        return configured or os.path.exists(f"{folder}/reference-transaction")

    def _has_optional_reflog(self, ref: str) -> bool:
        """git adds to any reflog that exists, and libgit2 only where reflogs are switched on."""
        usual = "false" if self._store.is_bare else "true"
        is_on = self.author.settings.get("core.logallrefupdates", usual) in ("true", "always")
        return not is_on and os.path.exists(f"{self._store.git_dir}/logs/{to_os(ref)}")

    def _has_landed(self, move: Move) -> bool:
        now = self._store.refs.get(move.ref)
        return bool(contains(self._store, now, move.new)) if now and move.new else now == move.new

    def _flush(self, files: Iterable[str]) -> None:
        """Flush each folder above some files of the Git directory, since any of them may be new.

        git and libgit2 flush a file's content before they give it its name. An old git does not.
        """
        paths = set(files)
        nearest = map(PurePosixPath, {path.rpartition("/")[0] for path in paths})
        folders = {str(above) for folder in nearest for above in (folder, *folder.parents)}
        is_old = git_version() < _GIT_FLUSHES
        for path in sorted(folders | paths if is_old else folders, reverse=True):
            # It is gone only if it was deleted, or git has packed it.
            with contextlib.suppress(FileNotFoundError, NotADirectoryError):
                descriptor = os.open(f"{self._store.git_dir}/{to_os(path)}", os.O_RDONLY)
                try:
                    os.fsync(descriptor)
                finally:
                    os.close(descriptor)

    def _failure(self, attempt: Attempt) -> StoreError:
        hints = (hint for sign, hint in _REMEDIES.items() if re.search(sign, attempt.failure))
        return StoreError(
            "write-failed",
            f"cannot write to {self._store.git_dir}: {attempt.failure}",
            next(hints, f"{suggest('doctor')} looks for the cause"),
        )
