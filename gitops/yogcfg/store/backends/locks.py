"""The lock files that git keeps beside a ref while it moves it, and leaves if it is killed.

A lock names no owner, and removing a live one corrupts its ref. Age is the only evidence that one
is stale, so a lock is removed only when the operator asks.
"""

import contextlib
import os
import shlex
import time

from msgspec import Struct

from yogcfg.base.suggestions import suggest
from yogcfg.errors import StoreError
from yogcfg.store.names import from_os
from yogcfg.store.repository import Store

STALE_SECONDS = 10
PACKED_REFS = "packed-refs"


class Lock(Struct, frozen=True):
    """Equal locks are the same file, untouched in between."""

    ref: str  # what it locks, as a path in the Git directory
    path: str
    inode: int
    modified: float

    @property
    def age(self) -> float:
        """In seconds. Negative if it was made by a clock that is ahead of ours."""
        return time.time() - self.modified


def lock_at(store: Store, path: str) -> Lock | None:
    folder, name = os.path.split(path)
    path = os.path.join(os.path.realpath(folder), name)
    try:
        status = os.lstat(path)
    except FileNotFoundError:
        return None
    ref = os.path.splitext(os.path.relpath(path, store.git_dir))[0]
    return Lock(from_os(ref), path, status.st_ino, status.st_mtime)


def all_locks(store: Store) -> list[Lock]:
    """The locks on refs that really lie in the Git directory: no symlink is followed out of it."""
    top = store.git_dir
    heads = (f"worktrees/{name}HEAD.lock" for name in store.disk.list(f"{top}/worktrees") or ())
    # git writes packed-refs.new under the lock, and will not overwrite one that was left behind.
    names = (f"{PACKED_REFS}.new", f"{PACKED_REFS}.lock", "HEAD.lock", *heads)
    paths = [f"{top}/{name}" for name in names]
    for folder, _, files in os.walk(f"{top}/refs"):
        paths += (f"{folder}/{file}" for file in files if file.endswith(".lock"))
    found = (lock_at(store, path) for path in paths)
    inside = {lock.ref: lock for lock in found if lock and lock.path.startswith(f"{top}/")}
    return [inside[ref] for ref in sorted(inside)]


def stale_lock(store: Store, lock: Lock, seconds: float) -> StoreError:
    cause = f"{lock.path} has been locked for {seconds:,.0f} seconds"
    if seconds < 0:
        cause = f"{lock.path} is a lock dated {-seconds:,.0f} seconds from now"
    command = suggest("doctor", "--unlock", lock.ref, repo=store.root)
    if not lock.path.startswith(f"{store.git_dir}/"):
        command = shlex.join(["rm", lock.path])
    hint = f"if no git process is running there, remove it: {command}"
    return StoreError("stale-lock", cause, hint)


def remove(store: Store, lock: Lock) -> bool:
    """Remove a lock, unless it has been released or taken anew since it was seen."""
    if lock_at(store, lock.path) != lock:
        return False
    try:
        if lock.ref == PACKED_REFS:
            with contextlib.suppress(FileNotFoundError):
                os.unlink(f"{store.git_dir}/{PACKED_REFS}.new")
        with contextlib.suppress(FileNotFoundError):
            os.unlink(lock.path)
    except OSError as error:
        raise StoreError("write-failed", f"cannot remove {lock.path}: {error.strerror}") from None
    return True
