"""Write with the git program, which validates, runs hooks, and deletes a ref safely."""

import contextlib
import hashlib
import math
import struct
import zlib
from collections.abc import Iterator, Mapping, Sequence

from yogcfg.snapshot.tree import RawObject
from yogcfg.store.backends.moves import Attempt, Move
from yogcfg.store.git import Dialogue, git_dialogue, run_git_apart, signals_deferred
from yogcfg.store.refs import Refs
from yogcfg.store.repository import Store

_LANES = 16  # git flushes each ref by itself, and the disk can serve several flushes at once
_TOGETHER = 16  # groups in one transaction. Each is a lock that a power cut could leave behind
_PACK_KINDS = {"commit": 1, "tree": 2, "blob": 3}
_DURABLY = ("-c", "core.fsync=all", "-c", "core.fsyncMethod=fsync")
_NO_ID = "0" * 40


def write_objects(store: Store, objects: Mapping[str, RawObject], *, loose: bool) -> Attempt:
    command = ("unpack-objects", "-q") if loose else ("index-pack", "--stdin")
    run = store.git(*_DURABLY, *command, input=_pack(objects), check=False)
    return Attempt(not run.status, run.said)


def swap(store: Store, moves: Sequence[Move], message: str) -> Attempt:
    with signals_deferred(), _updating(store, message) as git:
        return _transact(git, store.refs, moves)


def swap_each(store: Store, groups: Mapping[str, Sequence[Move]], message: str) -> set[str]:
    """Try each group of moves once. Returns the keys of those that were made."""
    # Imported here because it is slow to load, and most commands move one ref.
    from concurrent.futures import ThreadPoolExecutor

    def lane(keys: list[str]) -> list[str]:
        made: list[str] = []
        pending = [keys[start : start + _TOGETHER] for start in range(0, len(keys), _TOGETHER)]
        while pending:
            with _updating(store, message) as git:
                while pending:
                    tried = pending.pop()
                    attempt = _transact(git, store.refs, [m for key in tried for m in groups[key]])
                    if not attempt.made:
                        break
                    made += tried
            if attempt.is_unsure:
                made += (key for key in tried if _is_made(store.refs, groups[key]))
            elif not attempt.made and len(tried) > 1:
                pending += ([key] for key in tried)  # so that one's failure is no other's
        return made

    count = min(_LANES, math.isqrt(len(groups)))  # each is a start of git
    lanes = [list(groups)[start::count] for start in range(count)]
    with signals_deferred(), ThreadPoolExecutor(count) as pool:
        return {key for made in pool.map(lane, lanes) for key in made}


@contextlib.contextmanager
def reserved(store: Store, ref: str) -> Iterator[None]:
    """Keep git's own writers off a ref, by holding its lock in a transaction that changes nothing.

    This only saves work, and a writer that cannot have it goes ahead without. A git process holds
    the lock, because it lets go even if we are killed while we plan.
    """
    with _updating(store, "yogcfg") as git:
        git.step("prepare", f"start\nverify {ref} {store.refs.get(ref) or _NO_ID}\n")
        yield


def tidy(store: Store) -> None:
    """Let git pack loose objects once there are many, as it does after a commit of its own."""
    # Packing replaces files that were flushed, so it has to flush too.
    run_git_apart(f"--git-dir={store.own_dir}", *_DURABLY, "gc", "--auto", "--quiet")


def _updating(store: Store, message: str) -> contextlib.AbstractContextManager[Dialogue]:
    here = ("-C", store.top, f"--git-dir={store.own_dir}")
    return git_dialogue(*here, *_DURABLY, "update-ref", "-m", message, "--stdin")


def _transact(git: Dialogue, refs: Refs, moves: Sequence[Move]) -> Attempt:
    """Have git lock the refs, read them again ourselves, and only then let it move them.

    git's own comparison is not enough. It keeps its copy of `packed-refs` while the file's size,
    inode and second are the same, as they can be after two packings, and then overwrites a commit.
    """
    lines = ["start\n"]
    for ref, old, new in moves:
        ids = old or _NO_ID if old == new else f"{new or _NO_ID} {old or _NO_ID}"
        lines.append(f"{'verify' if old == new else 'update'} {ref} {ids}\n")
    if not git.step("prepare", "".join(lines)):
        return Attempt(False, git.ending().said)
    now = refs.get_each(move.ref for move in moves)
    if moved := [move.ref for move, id in zip(moves, now, strict=True) if id != move.old]:
        return Attempt(False, f"{moved[0]} has moved")
    if not git.step("commit"):
        return Attempt(False, git.ending().said, is_unsure=True)
    return Attempt(True)


def _is_made(refs: Refs, moves: Sequence[Move]) -> bool:
    return refs.get_each(move.ref for move in moves) == [move.new for move in moves]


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
