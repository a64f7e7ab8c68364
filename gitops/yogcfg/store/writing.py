"""Store objects, then move refs by compare-and-swap. Both are on disk when a call returns."""

import contextlib
import fcntl
import hashlib
import os
import random
import re
import struct
import time
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from yogcfg.base.suggestions import suggest
from yogcfg.errors import ConflictError, StoreError
from yogcfg.snapshot.tree import RawObject
from yogcfg.store.git import Run, git_dialogue, run_git_apart, signals_deferred
from yogcfg.store.locks import STALE_SECONDS, Lock, lock_at, stale_lock
from yogcfg.store.repository import Store

_BUSY_SECONDS = 60
_TURN_SECONDS = 30
_TRIES = 3  # `git gc` may remove an empty folder just as git is about to use it
_LOOSE_LIMIT = 100  # git's own unpackLimit: more objects than this are kept as a pack
_LANES = 4  # git flushes each ref by itself, and the disk can serve several flushes at once
_PACK_KINDS = {"commit": 1, "tree": 2, "blob": 3}
_DURABLY = ("-c", "core.fsync=all", "-c", "core.fsyncMethod=fsync")
_NO_ID = "0" * 40
_LOCK = re.compile(r"nable to create (?:'(.*\.lock)'|file (.*/packed-refs\.new)): File exists")
_REMEDIES = {
    r"No space left|diskspace|quota exceeded": "free some space, and run it again",
    # git does not say why it could make a ref's lock and not fill it.
    r"couldn't write '": "the disk is probably full: free some space, and run it again",
    r"File too large|File size limit": "raise the limit on file size (ulimit -f), and run it again",
    r"Read-only file system": "run it where the repository is mounted for writing",
    r"ermission": "run it as a user who may write there; a group needs core.sharedRepository",
}


class Move(NamedTuple):
    """Set a ref to `new` if it holds `old`. None is absence, and equal ids only verify."""

    ref: str
    old: str | None
    new: str | None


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


@contextlib.contextmanager
def reserved(store: Store, ref: str) -> Iterator[None]:
    """Keep git's own writers off a ref, by holding its lock in a transaction that changes nothing.

    Like `turn`, this only saves work, and a writer that cannot have it goes ahead without.
    """
    with git_dialogue(f"--git-dir={store.own_dir}", "update-ref", "--stdin") as say:
        say(b"start\n")
        say(os.fsencode(f"verify {ref} {store.refs.get(ref) or _NO_ID}\nprepare\n"))
        yield


def write_objects(store: Store, objects: Mapping[str, RawObject]) -> None:
    if not objects:
        return
    loose = len(objects) <= _LOOSE_LIMIT
    command = ("unpack-objects", "-q") if loose else ("index-pack", "--stdin")
    pack = _pack(objects)
    for _ in range(_TRIES):
        run = store.git(*_DURABLY, *command, input=pack, check=False)
        if not run.status:
            folders = {id[:2] for id in objects} if loose else {"pack"}
            _flush(f"{store.git_dir}/objects/{name}" for name in (*folders, ""))
            return
    raise _write_failure(store, run)


def swap(store: Store, moves: Sequence[Move], reason: str) -> bool:
    """Make all of `moves` or none. False means that another writer came first."""
    tries, deadline = 0, time.monotonic() + _BUSY_SECONDS
    first_met: dict[Lock, float] = {}
    while True:
        run, done = _update_refs(store, [moves], reason)
        if done:
            return True
        now = [store.refs.get(move.ref) for move in moves]
        if now != [move.old for move in moves]:
            if run.status >= 0:
                return False
            # git was killed, maybe after it had moved the ref. Planning again could write twice.
            if now != [move.new for move in moves]:
                raise _write_failure(store, run)
            _flush_refs(store, moves)
            return True
        if found := _LOCK.search(run.stderr):
            if lock := lock_at(store, found[1] or found[2]):
                watched = time.monotonic() - first_met.setdefault(lock, time.monotonic())
                if (age := max(lock.age, watched)) >= STALE_SECONDS:
                    raise stale_lock(store, lock, age)
            if time.monotonic() > deadline:
                cause = f"other writers kept the branch locked for {_BUSY_SECONDS} seconds"
                raise ConflictError("contention", cause, "try again")
        elif (tries := tries + 1) == _TRIES:
            raise _write_failure(store, run)
        time.sleep(random.uniform(0.005, 0.05))


def swap_each(store: Store, groups: Mapping[str, Sequence[Move]], reason: str) -> set[str]:
    """Try each group of moves once. Returns the keys of those that were made."""
    # Imported here because it is slow to load, and most commands move one ref.
    from concurrent.futures import ThreadPoolExecutor

    def lane(keys: list[str]) -> list[str]:
        made = []
        while keys:
            done = _update_refs(store, [groups[key] for key in keys], reason)[1]
            made += keys[:done]
            keys = keys[done + 1 :]
        return made

    lanes = [list(groups)[start::_LANES] for start in range(min(_LANES, len(groups)))]
    with signals_deferred(), ThreadPoolExecutor(_LANES) as pool:
        return {key for made in pool.map(lane, lanes) for key in made}


def tidy(store: Store) -> None:
    """Let git pack loose objects once there are many, as it does after a commit of its own."""
    # Packing replaces files that were flushed, so it has to flush too.
    run_git_apart(f"--git-dir={store.own_dir}", *_DURABLY, "gc", "--auto", "--quiet")


def _update_refs(store: Store, groups: Sequence[Sequence[Move]], reason: str) -> tuple[Run, int]:
    lines = []
    for moves in groups:
        lines.append("start\n")
        for ref, old, new in moves:
            ids = old or _NO_ID if old == new else f"{new or _NO_ID} {old or _NO_ID}"
            lines.append(f"{'verify' if old == new else 'update'} {ref} {ids}\n")
        lines.append("commit\n")
    run = store.git(
        *(*_DURABLY, "update-ref", "-m", f"yogcfg: {reason}", "--stdin"),
        input=os.fsencode("".join(lines)),
        check=False,
        holds_locks=True,
    )
    done = run.stdout.count(b"commit: ok")
    _flush_refs(store, [move for moves in groups[:done] for move in moves])
    return run, done


def _write_failure(store: Store, run: Run) -> StoreError:
    error = run.failure(f"write to {store.git_dir}", "write-failed")
    hints = (hint for sign, hint in _REMEDIES.items() if re.search(sign, error.cause))
    return StoreError(
        error.code, error.cause, next(hints, f"{suggest('doctor')} looks for the cause")
    )


def _flush_refs(store: Store, moves: Sequence[Move]) -> None:
    """Each folder above a ref may be new, and the topmost names `packed-refs`."""
    folders = {str(folder) for move in moves for folder in PurePosixPath(move.ref).parents}
    _flush(f"{store.git_dir}/{folder}" for folder in folders)


def _flush(folders: Iterable[str]) -> None:
    """git flushes a file's content, but not the folder entry that names it."""
    for folder in folders:
        # A folder is gone only if git has packed what was in it.
        with contextlib.suppress(FileNotFoundError):
            descriptor = os.open(folder, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)


def _pack(objects: Mapping[str, RawObject]) -> bytes:
    """The objects as a version 2 pack without deltas, which is how git takes many at once."""
    pack = bytearray(b"PACK" + struct.pack(">II", 2, len(objects)))
    for kind, data in objects.values():
        byte, size = _PACK_KINDS[kind] << 4 | len(data) & 0x0F, len(data) >> 4
        while size:
            pack.append(byte | 0x80)
            byte, size = size & 0x7F, size >> 7
        pack.append(byte)
        pack += zlib.compress(data, 1)
    return bytes(pack + hashlib.sha1(pack, usedforsecurity=False).digest())
