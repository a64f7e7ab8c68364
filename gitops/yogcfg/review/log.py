"""List a workspace's commits with what each did to the grants and the servers.

Both come from the trees and never from a message, so they are true of any tool's commit.
First parents are followed, so a merge shows what it did to this workspace. A second parent is
followed where it is this workspace's own history, as in a `sync`.
"""

import contextlib
import functools
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Unpack

from yogcfg.base.arguments import one_or_many
from yogcfg.base.options import InWorkspace
from yogcfg.calls.limits import is_limited, renamed, tool_of
from yogcfg.errors import InvalidInputError, YogcfgError
from yogcfg.grants.changes import GrantChange, compare_grants, readable_grants
from yogcfg.grants.providers import Grants
from yogcfg.hosts.interface import NO_HOST, Host
from yogcfg.review._origins import own_parents
from yogcfg.servers.changes import ServerChange, server_changes
from yogcfg.servers.concealing import change_mask
from yogcfg.servers.names import grant_name
from yogcfg.snapshot import layout
from yogcfg.snapshot.plan import OPERATION_TRAILER, POLICY_TRAILER, ROLE_TRAILER
from yogcfg.snapshot.tree import Entry, Snapshot
from yogcfg.store.long_history import Link, changed_outside, line_changed_outside, links
from yogcfg.store.repository import Commit, Store
from yogcfg.workspace.context import Context, operation
from yogcfg.workspace.policies import pinned_policy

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
    servers: tuple[ServerChange, ...] = ()
    message: str = ""  # subject and body, without the trailers
    role: str | None = None  # of the agent that made it


@dataclass(frozen=True)
class WorkspaceLog:
    """`omitted` counts the entries past the limit, and `hidden` the handoff and claim commits."""

    workspace: str
    entries: tuple[LogEntry, ...]
    omitted: int
    hidden: int
    shallow: bool  # whether older commits are missing from this clone


@operation
def log(
    context: Context,
    *,
    tools: str | Sequence[str] = (),
    roles: str | Sequence[str] = (),
    operations: str | Sequence[str] = (),
    all: bool = False,
    limit: int | None = None,
    **_shared: Unpack[InWorkspace],
) -> WorkspaceLog:
    """A workspace's commits, newest first, each with the grants and servers that it changed.

    A commit must pass every filter that is given. One whose grants are unknown passes `tools` and
    `roles`. Handoff and claim commits need `all`, or to be named in `operations`.
    """
    if limit is not None and limit < 0:
        raise InvalidInputError("usage", f"the limit cannot be negative, and is {limit}")
    tools, roles, operations = map(one_or_many, (tools, roles, operations))
    tip = context.tip()
    hides = not (all or operations)
    # On a long history this is the slowest question, so git works on it while we ask the others.
    with ThreadPoolExecutor(1) as pool:
        notable = hides and pool.submit(line_changed_outside, context.store, tip.commit, _KNOWLEDGE)
        history = _History(context.store, tip.name, tip.commit)
        ids = list(history.own)
        if operations:
            ids = [id for id in ids if _is_made_by(context.store.commit(id), operations)]
        if tools or roles:
            is_wanted = asking_for(_host(context), tools or ["*"])
            ids = [id for id in ids if _concerns(history.entry(id), is_wanted, roles)]
        hidden = history.only_knowledge(ids, notable.result()) if notable else set()
    listed = [id for id in ids if id not in hidden]
    shown = tuple(map(history.entry, listed[:limit]))
    return WorkspaceLog(tip.name, shown, len(listed) - len(shown), len(hidden), history.is_shallow)


def asking_for(host: Host, tools: Sequence[str]) -> Callable[[str], bool]:
    """Whether a grant is of one of the tools, by any alias and under any limit.

    A tool that is asked for with limits stands for each grant that may allow such a call.
    """
    whole = host.globs(tools)
    limited = [(host.globs([tool_of(each)]), each) for each in filter(is_limited, tools)]

    @functools.cache
    def is_wanted(written: str) -> bool:
        grant = host.canonical(written)
        tool = tool_of(grant)
        return tool in whole or any(
            tool in names and host.overlap(grant, renamed(each, tool)) for names, each in limited
        )

    return is_wanted


def message_text(store: Store, commit: Commit) -> str:
    """The whole message, without our trailers, or a credential of a file that it changed."""
    parent = next(filter(store.has, commit.parents[:1]), None)
    before = store.snapshot(parent) if parent else Snapshot(store)
    message = change_mask(before, store.snapshot(commit.id)).known(commit.message.rstrip())
    return message.rpartition("\n\n")[0] if OPERATION_TRAILER in commit.trailers else message


class _History:
    """One workspace's own commits. A tree is read only for an entry that is asked for."""

    def __init__(self, store: Store, workspace: str, tip: str) -> None:
        self._store = store
        self._grants: dict[Entry | None, Grants | InvalidInputError] = {}
        self._tip = tip
        self._readable(store.snapshot(tip))  # loads the YAML reader while git is busy
        self.own = _own_commits(store, workspace, tip)

    @property
    def is_shallow(self) -> bool:
        return any(self._store.commit(id).parents for id, at in self.own.items() if not at.parents)

    def only_knowledge(self, ids: Iterable[str], notable: set[str]) -> set[str]:
        """Those of the commits that wrote handoffs and claims, and nothing else.

        `notable` answers for the line of first parents. What a sync brought is asked about here.
        """
        own = self.own
        firsts = {id: own[id].parents[0] for id in ids if id not in notable and own[id].parents}
        changed = {id: first for id, first in firsts.items() if own[id].tree != own[first].tree}
        aside, at = dict(changed), [self._tip]
        while at:
            aside.pop(at[0], None)
            at = own[at[0]].parents
        return changed.keys() - changed_outside(self._store, aside, _KNOWLEDGE)

    def entry(self, id: str) -> LogEntry:
        store, parents = self._store, self.own[id].parents
        commit, after = store.commit(id), store.snapshot(id)
        before = store.snapshot(parents[0]) if parents else Snapshot(store)
        is_cut = bool(commit.parents and not parents)
        grants, unreadable = self._grant_changes(after, is_cut)
        trailers, message = commit.trailers, message_text(store, commit)
        return LogEntry(
            commit=id,
            parents=commit.parents,
            time=commit.time.strftime("%Y-%m-%dT%H:%M:%SZ"),
            author=commit.author,
            subject=message.partition("\n")[0],
            operation=trailers.get(OPERATION_TRAILER),
            policy=trailers.get(POLICY_TRAILER),
            grants=grants,
            unreadable=unreadable,
            servers=() if is_cut else server_changes(before, after),
            message=message,
            role=trailers.get(ROLE_TRAILER),
        )

    def _grant_changes(
        self, after: Snapshot, is_cut: bool
    ) -> tuple[tuple[GrantChange, ...] | None, str | None]:
        """Against the last grants that can be read, so that none slips in behind a broken file."""
        now, at = self._readable(after), after.commit or ""
        if isinstance(now, InvalidInputError):
            return None, now.message
        if is_cut:
            return None, "its parent is not in this shallow clone"
        why = None
        while parents := self.own[at].parents:
            at = parents[0]
            had = self._readable(self._store.snapshot(at))
            if not isinstance(had, InvalidInputError):
                since = why and f"{why}, so these are the changes since {at[:7]}"
                return compare_grants(had, now), since
            why = f"its parent's {layout.PROVIDERS} is unreadable"
        if self._store.commit(at).parents:
            return None, why
        return compare_grants({}, now), why and f"{why}, so these are the changes since the start"

    def _readable(self, snapshot: Snapshot) -> Grants | InvalidInputError:
        file = snapshot.entry(layout.PROVIDERS)
        if file not in self._grants:
            self._grants[file] = readable_grants(snapshot)
        return self._grants[file]


def _own_commits(store: Store, workspace: str, tip: str) -> Mapping[str, Link]:
    """Newest first, and no commit before one of its children."""
    own, wanted = {}, {tip}
    for id, link in links(store, tip).items():
        if id in wanted:
            own[id] = link
            parents = link.parents
            wanted.update(
                own_parents(store, store.commit(id), workspace) if parents[1:] else parents
            )
    return own


def _is_made_by(commit: Commit, names: Sequence[str]) -> bool:
    """`file` names `file-put` too, and so does `file put`."""
    operation = commit.trailers.get(OPERATION_TRAILER)
    starts = tuple("-".join(name.split()) + "-" for name in names)
    return operation is not None and f"{operation}-".startswith(starts)


def _host(context: Context) -> Host:
    with contextlib.suppress(YogcfgError):  # the log is where to look for what broke the policy
        return pinned_policy(context).host
    return NO_HOST


def _concerns(entry: LogEntry, is_wanted: Callable[[str], bool], roles: Sequence[str]) -> bool:
    """Without `roles`, a commit that changed a tool's pin concerns that tool too."""
    if entry.grants is None:
        return True
    changes = [change for change in entry.grants if not roles or change.role in roles]
    touched = [tool for change in changes for tool in (*change.added, *change.removed)]
    if not roles:
        touched += [grant_name(s.server or "", t.tool) for s in entry.servers for t in s.tools]
    return any(map(is_wanted, touched))
