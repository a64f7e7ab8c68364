"""Examine a whole repository, and remove a stale lock when the operator names one.

The examination writes nothing. What could not be checked is a finding too, and never healthy.
"""

import enum
import os
import shlex
import time
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Unpack

from yogcfg.base.options import Previews
from yogcfg.base.text import counted
from yogcfg.errors import NotFoundError, RefusedError, StoreError, YogcfgError
from yogcfg.review.doctor._workspaces import Fault, WorkspaceChecks, git_command, lost
from yogcfg.snapshot import layout
from yogcfg.store.backends import locks
from yogcfg.store.backends.authoring import Author
from yogcfg.store.backends.storage import turn
from yogcfg.store.integrity import Unpacked, unpacked
from yogcfg.store.names import workspace_name
from yogcfg.store.repository import Store
from yogcfg.store.workspaces import Branches
from yogcfg.store.worktrees import checked_out
from yogcfg.workspace.context import Context, operation
from yogcfg.write.guards import inside_agent, is_inside_agent

# The first two are where `git gc --auto` starts. It never counts refs.
_NEEDS_PACKING = Unpacked(objects=6700, packs=50, refs=1000)


class DoctorSeverity(enum.StrEnum):
    UNCHECKED = "unchecked"
    PROBLEM = "problem"
    ADVICE = "advice"


class DoctorStatus(enum.StrEnum):
    HEALTHY = "healthy"  # there may be advice
    PROBLEMS = "problems"
    INCOMPLETE = "incomplete"  # something could not be checked, and there may be problems too


_ADVICE = ("checked-out", "fresh-lock", "missing-identity", "needs-packing", "needs-sync")
_PROBLEMS = (
    "broken-ref",
    "damaged-lineage",
    "damaged-record",
    "missing-object",
    "stale-lock",
    "traversal-limit",
    "unfinished-retirement",
)


@dataclass(frozen=True, kw_only=True)
class DoctorFinding:
    """A fault that workspaces share is one finding. `ref` and `age_seconds` are a lock's."""

    severity: DoctorSeverity
    code: str
    message: str
    hint: str | None
    workspaces: tuple[str, ...] = ()
    path: str | None = None
    ref: str | None = None
    age_seconds: int | None = None


@dataclass(frozen=True)
class DoctorReport:
    """`checked` counts the workspaces whose tips could be read. The gravest findings come first."""

    repository: str
    status: DoctorStatus
    checked: int
    findings: tuple[DoctorFinding, ...]


@dataclass(frozen=True)
class Unlocked:
    """`removed` is false in a dry run. `warnings` names the stale locks that remain."""

    ref: str
    path: str
    age_seconds: int
    removed: bool
    warnings: tuple[str, ...]


@operation
def doctor(context: Context) -> DoctorReport:
    """Verify every workspace's objects and records, and look for what would stop a write."""
    store = context.store
    tips: dict[str, str] = {}
    retired: dict[str, str] = {}
    faults = _collected(_ref_faults(store, tips, retired))
    checks = WorkspaceChecks(store, tips, retired).faults()
    for check in (checks, _checkouts(store), _identity(store), _packing(store)):
        faults += _collected(check)
    order = list(DoctorSeverity)
    findings = sorted([*_locks(store), *_findings(faults)], key=lambda f: order.index(f.severity))
    status = {
        DoctorSeverity.UNCHECKED: DoctorStatus.INCOMPLETE,
        DoctorSeverity.PROBLEM: DoctorStatus.PROBLEMS,
        DoctorSeverity.ADVICE: DoctorStatus.HEALTHY,
    }[findings[0].severity if findings else DoctorSeverity.ADVICE]
    return DoctorReport(store.root, status, len(tips), tuple(findings))


@operation
def doctor_unlock(context: Context, ref: str, **_shared: Unpack[Previews]) -> Unlocked:
    """Remove the lock on `ref` if it is stale: a full ref, a workspace, `HEAD` or `packed-refs`."""
    if is_inside_agent():
        raise inside_agent("doctor --unlock")
    store = context.store
    # No yogcfg writer is in the middle of a swap while this is our turn.
    with turn(store):
        lock = _named_lock(store, ref)
        age = lock.age
        if age < 0:  # its date says nothing, so watch it for as long as a writer would
            time.sleep(age := locks.STALE_SECONDS)
        is_stale = age >= locks.STALE_SECONDS and locks.lock_at(store, lock.path) == lock
        if not is_stale or not (context.options.dry_run or locks.remove(store, lock)):
            raise _fresh_lock(lock)
    others = (each for each in _locks(store) if each.code == "stale-lock" and each.ref != lock.ref)
    warnings = tuple(f"{each.message}; {each.hint}" for each in others)
    return Unlocked(lock.ref, lock.path, int(age), not context.options.dry_run, warnings)


def _named_lock(store: Store, given: str) -> locks.Lock:
    locked = {lock.ref: lock for lock in locks.all_locks(store)}
    name = given.removesuffix(".lock")
    branch = layout.BRANCHES + workspace_name(name)
    for ref in (name, branch, unicodedata.normalize("NFC", branch)):
        if ref in locked:
            return locked[ref]
    hint = f"these are locked: {', '.join(locked)}" if locked else "nothing is locked"
    raise NotFoundError("unknown-lock", f"there is no lock on {given} in {store.git_dir}", hint)


def _fresh_lock(lock: locks.Lock) -> RefusedError:
    cause = f"{lock.path} was locked a moment ago, so its writer may still be at work"
    return RefusedError("fresh-lock", cause, f"look again in {locks.STALE_SECONDS} seconds")


def _locks(store: Store) -> Iterator[DoctorFinding]:
    for lock in locks.all_locks(store):
        age = lock.age
        is_stale = abs(age) >= locks.STALE_SECONDS
        error = locks.stale_lock(store, lock, age) if is_stale else _fresh_lock(lock)
        yield replace(_finding(error), ref=lock.ref, age_seconds=int(age))


def _collected(check: Iterable[Fault]) -> list[Fault]:
    """A check's faults, and last whatever stopped it."""
    faults: list[Fault] = []
    try:
        faults.extend(check)
    except YogcfgError as error:
        faults.append(Fault(StoreError("check-failed", error.message, error.hint)))
    except OSError as error:
        faults.append(Fault(StoreError("check-failed", str(error), "see that it can be read")))
    return faults


def _findings(faults: Iterable[Fault]) -> Iterator[DoctorFinding]:
    shared: dict[DoctorFinding, set[str]] = {}
    for error, workspace in faults:
        shared.setdefault(_finding(error), set()).update([workspace] if workspace else [])
    for finding, names in shared.items():
        ordered = sorted(names, key=lambda name: (name != layout.DEFAULT, name))
        yield replace(finding, workspaces=tuple(ordered))


def _finding(error: YogcfgError) -> DoctorFinding:
    severity = DoctorSeverity.PROBLEM if error.code in _PROBLEMS else DoctorSeverity.UNCHECKED
    return DoctorFinding(
        severity=DoctorSeverity.ADVICE if error.code in _ADVICE else severity,
        code=error.code,
        message=error.cause,
        hint=error.hint,
        path=error.path,
    )


def _ref_faults(store: Store, tips: dict[str, str], retired: dict[str, str]) -> Iterator[Fault]:
    """Check every ref, and fill in the tips that can be read."""
    try:
        refs = store.refs.scan("refs/")
    except StoreError as error:
        error.hint = "restore it from a backup, or fix the bad line: each is an id and a full ref"
        yield Fault(error)
        raise StoreError("check-failed", "no workspace was checked", "fix packed-refs") from None
    branches = Branches(store)
    try:
        names = branches.require_all()
    except YogcfgError as error:
        yield Fault(error)
        names = branches.names()
    for name in names:
        try:
            if tip := branches.find(name):
                tips[name] = _readable(store, tip.commit)
                refs.pop(f"heads/config/{name}", None)
        except YogcfgError as error:
            refs.pop(f"heads/config/{name}", None)
            yield Fault(error, name)
    for short, scanned in refs.items():
        ref = f"refs/{short}"
        try:
            id = scanned or store.refs.get(ref)
            if id and ref.startswith(layout.RETIRED):
                retired[ref.removeprefix(layout.RETIRED)] = _readable(store, id)
            elif id and not store.has(id):
                yield Fault(lost(store, f"{ref} names the object {id}, which is missing"))
        except StoreError as error:
            yield Fault(error)


def _readable(store: Store, commit: str) -> str:
    try:
        store.snapshot(commit)
    except StoreError as error:
        if error.code == "missing-object":
            raise lost(store, error.cause) from None
        search = git_command(store, "fsck", "--lost-found")
        error.hint = f"find the ref's last commit ({search}), and git update-ref to it"
        raise
    return commit


def _checkouts(store: Store) -> Iterator[Fault]:
    for ref, folder in checked_out(store).items():
        if not ref.startswith(layout.BRANCHES):
            continue
        hint = shlex.join(["git", "-C", folder, "switch", "--detach"])
        if not os.path.isdir(folder):
            hint = f"that folder is gone: {git_command(store, 'worktree', 'prune')}"
        elif folder.endswith("/.config-author"):
            hint = "finish or abandon the open `litany config`"
        cause = f"the branch is checked out at {folder}, so writes to it are refused"
        yield Fault(RefusedError("checked-out", cause, hint), ref.removeprefix(layout.BRANCHES))


def _identity(store: Store) -> Iterator[Fault]:
    if Author(store).is_anonymous:
        cause = "git has no identity here, so commits do not say who made them"
        hint = "git config --global user.name NAME && git config --global user.email ADDRESS"
        yield Fault(StoreError("missing-identity", cause, hint))


def _packing(store: Store) -> Iterator[Fault]:
    counts = zip(
        unpacked(store), _NEEDS_PACKING, ("loose object", "pack", "loose ref"), strict=True
    )
    if many := [counted(count, noun) for count, most, noun in counts if count > most]:
        cause = f"the repository has {' and '.join(many)}, which slows every command"
        yield Fault(StoreError("needs-packing", cause, git_command(store, "gc")))
