"""List a workspace's commits with what each did to the grants.

The grants come from the trees and never from a message, so they are true of any tool's commit.
First parents are followed, so a merge shows what it did to this workspace. Both parents of a
`sync` are, since each is this workspace's own history.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from yogcfg.errors import InvalidInputError
from yogcfg.grants.changes import GrantChange, compare_grants, readable_grants
from yogcfg.grants.providers import Grants
from yogcfg.snapshot import layout
from yogcfg.snapshot.plan import OPERATION_TRAILER, POLICY_TRAILER
from yogcfg.snapshot.tree import Entry, Snapshot
from yogcfg.store import history
from yogcfg.store.repository import Commit, Store
from yogcfg.store.workspaces import Branches
from yogcfg.workspace.session import Session

_KNOWLEDGE = (layout.LEDGERS, layout.CLAIMS, layout.TOMBSTONES)


@dataclass(frozen=True)
class LogEntry:
    """`grants` is null if the change is unknown, and `unreadable` then says why."""

    commit: str
    parents: tuple[str, ...]
    time: str
    author: str
    subject: str
    operation: str | None  # null for another tool's commit
    policy: str | None
    grants: tuple[GrantChange, ...] | None
    unreadable: str | None


@dataclass(frozen=True)
class WorkspaceLog:
    """`omitted` counts the entries past the limit, and `hidden` the ledger and claim commits."""

    workspace: str
    entries: tuple[LogEntry, ...]
    omitted: int
    hidden: int
    shallow: bool  # whether older commits are missing from this clone


def log(
    session: Session,
    *,
    workspace: str = layout.DEFAULT,
    tools: str | Sequence[str] = (),
    roles: str | Sequence[str] = (),
    operations: str | Sequence[str] = (),
    all: bool = False,
    limit: int | None = None,
) -> WorkspaceLog:
    """A workspace's commits, newest first, each with the grants that it added and removed.

    A commit must pass every filter that is given. One whose grants are unknown passes `tools` and
    `roles`. Ledger and claim commits need `all`, or to be named in `operations`.
    """
    if limit is not None and limit < 0:
        raise InvalidInputError("usage", f"the limit cannot be negative, and is {limit}")
    tools, roles, operations = (
        [f] if isinstance(f, str) else f for f in (tools, roles, operations)
    )
    tip = Branches(session.store).tip(workspace)
    commits = _own_commits(session.store, tip.commit)
    entries, hidden = [], 0
    for entry, is_knowledge in _entries(session.store, commits[::-1]):
        if operations and not any(_is_named(entry.operation, name) for name in operations):
            continue
        if (tools or roles) and not _concerns(entry, tools, roles):
            continue
        if is_knowledge and not (all or operations):
            hidden += 1
        else:
            entries.append(entry)
    shown = entries[::-1][:limit]
    listed = {commit.id for commit in commits}
    shallow = any(commit.parents and commit.parents[0] not in listed for commit in commits)
    return WorkspaceLog(tip.name, tuple(shown), len(entries) - len(shown), hidden, shallow)


def _own_commits(store: Store, tip: str) -> list[Commit]:
    """Newest first, and no commit before one of its children."""
    commits, wanted = [], {tip}
    for id in history.commits(store, tip, first_parent=False):
        if id in wanted:
            commits.append(commit := store.commit(id))
            is_sync = commit.trailers.get(OPERATION_TRAILER) == "sync"
            wanted.update(commit.parents[: 2 if is_sync else 1])
    return commits


def _entries(store: Store, commits: Sequence[Commit]) -> Iterator[tuple[LogEntry, bool]]:
    """Each commit from the oldest on, and whether it wrote only ledgers and claims."""
    read: dict[Entry | None, Grants | InvalidInputError] = {}
    # The last grants that could be read at or before each commit, and where, so that none slips in
    # behind an unreadable file.
    last_read: dict[str | None, tuple[Grants | None, str | None]] = {None: ({}, None)}
    after = Snapshot(store)
    for commit in commits:
        parent = next(iter(commit.parents), None)
        is_cut = parent not in last_read
        known, known_at = last_read.get(parent, (None, None))
        before = after
        if before.commit != parent:
            before = Snapshot(store) if is_cut or parent is None else store.snapshot(parent)
        after = store.snapshot(commit.id)
        file = after.entry(layout.PROVIDERS)
        if file not in read:
            read[file] = readable_grants(after)
        now, grants, unreadable = read[file], None, None
        if isinstance(now, InvalidInputError):
            unreadable = now.message
        else:
            if is_cut:
                unreadable = "its parent is not in this shallow clone"
            elif known_at != before.commit:
                unreadable = f"its parent's {layout.PROVIDERS} is unreadable"
                if known is not None:
                    since = known_at[:7] if known_at else "the start"
                    unreadable += f", so these are the changes since {since}"
            grants = None if known is None else compare_grants(known, now)
            known, known_at = now, commit.id
        last_read[commit.id] = known, known_at
        trailers = commit.trailers
        entry = LogEntry(
            commit=commit.id,
            parents=commit.parents,
            time=commit.time.strftime("%Y-%m-%dT%H:%M:%SZ"),
            author=commit.author,
            subject=commit.subject,
            operation=trailers.get(OPERATION_TRAILER),
            policy=trailers.get(POLICY_TRAILER),
            grants=grants,
            unreadable=unreadable,
        )
        yield entry, not is_cut and _only_knowledge(before, after)


def _only_knowledge(before: Snapshot, after: Snapshot) -> bool:
    """Judged from two folder listings, however many records the commit wrote."""

    def rest(snapshot: Snapshot) -> dict[str, Entry]:
        entries = dict(snapshot.list())
        if layout.OURS in entries and entries[layout.OURS].is_folder:
            del entries[layout.OURS]
        for name, entry in snapshot.list(layout.OURS).items():
            if (path := f"{layout.OURS}/{name}") not in _KNOWLEDGE:
                entries[path] = entry
        return entries

    return before.tree != after.tree and rest(before) == rest(after)


def _is_named(operation: str | None, name: str) -> bool:
    """`file` names `file-put` too, and so does `file put`."""
    return operation is not None and f"{operation}-".startswith("-".join(name.split()) + "-")


def _concerns(entry: LogEntry, tools: Sequence[str], roles: Sequence[str]) -> bool:
    return entry.grants is None or any(
        (not roles or change.role in roles)
        and (not tools or not set(tools).isdisjoint((*change.added, *change.removed)))
        for change in entry.grants
    )
