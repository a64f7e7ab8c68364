"""Write with pygit2, in this process. A transaction checks nothing, so the checks are here."""

from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath
from typing import cast

import pygit2

from yogcfg.snapshot.tree import RawObject
from yogcfg.store.backends.moves import Attempt, Move
from yogcfg.store.git import signals_deferred
from yogcfg.store.refs import is_ref_name
from yogcfg.store.repository import Store

_FAILURES = (pygit2.GitError, OSError, KeyError, ValueError)


def write_objects(store: Store, objects: Mapping[str, RawObject]) -> Attempt:
    try:
        for kind, data in objects.values():
            store.pygit2.odb.write(pygit2.enums.ObjectType[kind.upper()], data)
    except _FAILURES as error:
        return Attempt(False, str(error))
    return Attempt(True)


def swap(store: Store, moves: Sequence[Move], message: str, committer: tuple[str, str]) -> Attempt:
    """Lock each ref, read it again, and set it. At most one of `moves` may change its ref."""
    if invalid := next(filter(None, (_objection(store, move) for move in moves)), None):
        return Attempt(False, invalid)
    is_committing = False
    with signals_deferred():
        transaction = store.pygit2.transaction()
        try:
            store.pygit2.set_ident(*map(_exact, committer))
            for move in moves:
                transaction.lock_ref(_exact(move.ref))
            for ref, old, new in moves:
                if store.refs.get(ref) != old or store.refs.target(ref) != ref:
                    return Attempt(False, f"{ref} has moved")
                if new and new != old:
                    if old is None and (other := _in_the_way(store, ref)):
                        return Attempt(False, f"{other} exists, so {ref} cannot be created")
                    transaction.set_target(_exact(ref), new, message=message)
            is_committing = True
            transaction.commit()
        except _FAILURES as error:
            return Attempt(False, str(error), is_unsure=is_committing)
        finally:
            # Its `with` block would commit on a return, and keep the locks if the commit failed.
            transaction.__exit__(BaseException, None, None)
    return Attempt(True)


def _objection(store: Store, move: Move) -> str | None:
    if not is_ref_name(move.ref):
        return f"{move.ref} is not a valid name for a ref"
    if move.new and not store.has(move.new):
        return f"the commit {move.new} is missing"
    return None


def _in_the_way(store: Store, ref: str) -> str | None:
    """Git cannot hold both `a` and `a/b`, and no file stands in the way if one is packed."""
    below = (f"{ref}/{name}" for name in store.refs.scan(f"{ref}/"))
    above = filter(store.refs.get, map(str, PurePosixPath(ref).parents))
    return next(below, None) or next(above, None)


def _exact(text: str) -> str:
    """pygit2 passes bytes on as they are, and refuses a string that is not UTF-8."""
    return cast(str, text.encode(errors="surrogateescape"))
