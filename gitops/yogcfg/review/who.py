"""List who holds a tool, since when, and who let it in. Nothing is written."""

import contextlib
import functools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from fnmatch import fnmatchcase

from yogcfg.base.arguments import one_or_many
from yogcfg.base.results import Failure
from yogcfg.base.suggestions import suggest_git
from yogcfg.base.times import in_utc
from yogcfg.calls.limits import tool_of
from yogcfg.calls.reading import LogReader, log_time
from yogcfg.errors import InvalidInputError, YogcfgError, near_matches
from yogcfg.grants.providers import Grants, grants_of
from yogcfg.policy.policy import Policy
from yogcfg.policy.policy_file import EMPTY_POLICY
from yogcfg.review._origins import Origins
from yogcfg.review.calls.usage import Usage
from yogcfg.review.log import asking_for, message_text
from yogcfg.servers.pins import PinnedTools
from yogcfg.snapshot import layout
from yogcfg.store.repository import Commit, Store
from yogcfg.store.workspaces import Branches
from yogcfg.workspace.context import Context, operation
from yogcfg.workspace.fleet import Fleet, Progress
from yogcfg.workspace.policies import pinned_policy

# A message may name each of thousands of tools, and every holder repeats it.
_MOST_MESSAGE = 1000


@dataclass(frozen=True)
class Attribution:
    """`message` is the commit's message without its trailers, cut after 1,000 characters."""

    commit: str
    author: str
    time: str
    message: str


@dataclass(frozen=True)
class Holder:
    """`granted` made the grant, in any workspace, and `arrived` brought it to this one.

    Either is null if it lies beyond the history of a shallow clone. `last_used` is the role's
    latest allowed call of the tool, under any limit, if this machine's log has one.
    """

    repository: str
    workspace: str
    role: str
    tool: str
    granted: Attribution | None
    arrived: Attribution | None
    last_used: str | None = None


@dataclass(frozen=True)
class Unread:
    """A workspace whose grants are unknown. `workspace` is null for a whole repository."""

    repository: str
    workspace: str | None
    error: Failure


@dataclass(frozen=True)
class Holders:
    """The list is complete only if `unread` is empty."""

    holders: tuple[Holder, ...]
    unread: tuple[Unread, ...]
    warnings: tuple[str, ...]


@operation
def who(
    context: Context,
    tools: str | Sequence[str],
    *,
    roles: str | Sequence[str] = (),
    at: str | datetime | None = None,
) -> Holders:
    """Each workspace and role that is granted one of the tools. Both take globs.

    `at` asks about an earlier time, which is in UTC unless it has a zone.
    """
    search = _Search(tools, roles, at)
    search.add(context)
    return search.result()


@operation
def who_fleet(
    fleet: Fleet,
    tools: str | Sequence[str],
    *,
    roles: str | Sequence[str] = (),
    at: str | datetime | None = None,
    progress: Progress | None = None,
) -> Holders:
    """`who` in every repository. One that is broken is listed in `unread`."""
    search = _Search(tools, roles, at)
    for folder, outcome in fleet.each(search.add, progress):
        if outcome is not None:
            search.unread.append(Unread(folder, None, Failure.of(outcome)))
    return search.result()


class _Search:
    def __init__(
        self, tools: str | Sequence[str], roles: str | Sequence[str], at: str | datetime | None
    ) -> None:
        self._at = None if at is None else _time(at)
        self._tools, self._roles = one_or_many(tools), one_or_many(roles)
        if not self._tools:
            raise InvalidInputError("usage", "name a tool, or a glob such as 'mcp__git__*'")
        self._seen_tools: set[str] = set()
        self._seen_roles: set[str] = set()
        self._holders: list[Holder] = []
        self._warnings: list[str] = []
        self.unread: list[Unread] = []

    def add(self, context: Context) -> None:
        store, branches = context.store, context.branches
        names, policy = branches.require_all(), self._policy(context, branches)
        host = policy.host
        origins, is_wanted = Origins(store, host), asking_for(host, self._tools)
        attribution = functools.cache(functools.partial(_attribution, store))

        def holders(name: str, tip: str) -> Iterable[Holder]:
            found = {}
            for commit in origins.tips_at(tip, name, self._at) if self._at else [tip]:
                for role, tool in self._grants(grants_of(store.snapshot(commit)), is_wanted):
                    grant = role, host.canonical(tool)
                    granted = attribution(origins.granted(commit, grant))
                    arrived = attribution(origins.arrived(commit, grant, name))
                    found[role, tool] = Holder(store.root, name, role, tool, granted, arrived)
            return found.values()

        found: list[Holder] = []
        tips = []
        for name in names:
            try:
                tips.append(branches.tip(name).commit)
                found += holders(name, tips[-1])
            except YogcfgError as error:
                self.unread.append(Unread(store.root, name, Failure.of(error.within(name))))
        if any(holder.granted is None for holder in found):
            deepen = suggest_git("fetch", "--unshallow")
            self._warnings.append(f"some grants are older than this shallow clone: {deepen}")
        if self._at:
            self._warn_of_retired(store, names, holders)
        uses = self._last_uses(store) if found else {}
        for each in found:
            used = uses.get((each.workspace, each.role, host.canonical(tool_of(each.tool))))
            self._holders.append(replace(each, last_used=used))
        self._seen_tools.update(policy.catalog, host.aliases)
        if any(_unmatched(self._tools, self._seen_tools)):
            self._seen_tools.update(_pinned(store, tips))

    def _last_uses(self, store: Store) -> dict[tuple[str, str, str], str]:
        reader, usage = LogReader(store.git_dir), Usage()
        end = self._at and log_time(self._at)
        try:
            for calls in reader.batches():
                usage.add([call for call in calls if call.time <= end] if end else calls)
        except YogcfgError as error:
            self._warnings.append(f"last uses are unknown: {error.message}")
            return {}
        self._warnings += reader.warnings()
        return usage.last_uses()

    def _warn_of_retired(
        self, store: Store, living: Sequence[str], holders: Callable[[str, str], Iterable[Holder]]
    ) -> None:
        """Git does not record when a workspace was retired, so these may or may not count."""
        names = []
        for name, tip in sorted(store.refs.under(layout.RETIRED).items()):
            with contextlib.suppress(YogcfgError):
                if name in living or not any(holders(name, tip)):
                    continue
            names.append(name)
        if names:
            self._warnings.append(f"retired workspaces may have had it then: {', '.join(names)}")

    def result(self) -> Holders:
        asked = (("tool", self._tools, self._seen_tools), ("role", self._roles, self._seen_roles))
        for kind, patterns, seen in asked:
            for pattern in _unmatched(patterns, seen):
                if guess := near_matches(pattern, seen):
                    self._warnings.append(f"no {kind} matches {pattern}; {guess}")
        return Holders(tuple(self._holders), tuple(self.unread), tuple(self._warnings))

    def _policy(self, context: Context, branches: Branches) -> Policy:
        """Its host knows which names are aliases of one tool."""
        try:
            return pinned_policy(context)
        except YogcfgError as error:
            self._warnings.append(f"other names for a tool were not looked for: {error.message}")
            return EMPTY_POLICY

    def _grants(
        self, grants: Grants, is_wanted: Callable[[str], bool]
    ) -> Iterator[tuple[str, str]]:
        for role, tools in grants.items():
            self._seen_roles.add(role)
            self._seen_tools.update(map(tool_of, tools))
            if not self._roles or any(fnmatchcase(role, pattern) for pattern in self._roles):
                yield from ((role, tool) for tool in dict.fromkeys(tools) if is_wanted(tool))


def _unmatched(patterns: Sequence[str], names: set[str]) -> Iterator[str]:
    return (p for p in patterns if not any(fnmatchcase(name, tool_of(p)) for name in names))


def _pinned(store: Store, tips: Iterable[str]) -> Iterator[str]:
    trees = map(store.snapshot, tips)
    for tree in {tree.entry_or_link(layout.PINS): tree for tree in trees}.values():
        with contextlib.suppress(YogcfgError):  # they serve only to spare a warning
            yield from PinnedTools(tree).grantable()


def _time(given: str | datetime) -> datetime:
    try:
        time = given if isinstance(given, datetime) else datetime.fromisoformat(given.strip())
        return in_utc(time)
    except (ValueError, OverflowError):
        hint = "write it as 2026-01-31 or 2026-01-31T09:00Z"
        raise InvalidInputError("usage", f"{given!r:.50} is not an ISO 8601 time", hint) from None


def _attribution(store: Store, commit: Commit | None) -> Attribution | None:
    if commit is None:
        return None
    time = commit.time.strftime("%Y-%m-%dT%H:%M:%SZ")
    message = message_text(store, commit)
    if len(message) > _MOST_MESSAGE:
        message = f"{message[:_MOST_MESSAGE]}... ({len(message) - _MOST_MESSAGE:,} more characters)"
    return Attribution(commit.id, commit.author, time, message)
