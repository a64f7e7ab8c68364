"""List who holds a tool, since when, and who let it in. Nothing is written."""

import functools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from yogcfg.base.arguments import one_or_many
from yogcfg.base.results import Failure
from yogcfg.base.suggestions import suggest_git
from yogcfg.errors import InvalidInputError, YogcfgError, near_matches
from yogcfg.grants.engines.interface import NO_ENGINE, Engine
from yogcfg.grants.providers import Grants, grants_of
from yogcfg.operations.review._origins import Origins
from yogcfg.operations.review.log import message_text
from yogcfg.store.repository import Commit
from yogcfg.store.workspaces import Branches
from yogcfg.workspace.fleet import Fleet, Progress
from yogcfg.workspace.policies import Policies
from yogcfg.workspace.session import Session


@dataclass(frozen=True)
class Attribution:
    """`message` is the commit's whole message, without its trailers."""

    commit: str
    author: str
    time: str
    message: str


@dataclass(frozen=True)
class Holder:
    """`granted` made the grant, in any workspace, and `arrived` brought it to this one.

    Either is null if it lies beyond the history of a shallow clone.
    """

    repository: str
    workspace: str
    role: str
    tool: str
    granted: Attribution | None
    arrived: Attribution | None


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


def who(
    session: Session, tools: str | Sequence[str], *, roles: str | Sequence[str] = ()
) -> Holders:
    """Each workspace and role that is granted one of the tools. Both take globs."""
    search = _Search(tools, roles)
    search.add(session)
    return search.result()


def who_fleet(
    fleet: Fleet,
    tools: str | Sequence[str],
    *,
    roles: str | Sequence[str] = (),
    progress: Progress | None = None,
) -> Holders:
    """`who` in every repository. One that is broken is listed in `unread`."""
    search = _Search(tools, roles)
    for folder, outcome in fleet.each(search.add, progress):
        if outcome is not None:
            search.unread.append(Unread(folder, None, Failure.of(outcome)))
    return search.result()


class _Search:
    def __init__(self, tools: str | Sequence[str], roles: str | Sequence[str]) -> None:
        self._tools, self._roles = one_or_many(tools), one_or_many(roles)
        if not self._tools:
            raise InvalidInputError("usage", "name a tool, or a glob such as 'mcp__git__*'")
        self._seen_tools: set[str] = set()
        self._seen_roles: set[str] = set()
        self._holders: list[Holder] = []
        self._warnings: list[str] = []
        self.unread: list[Unread] = []

    def add(self, session: Session) -> None:
        store, branches = session.store, Branches(session.store)
        names, engine = branches.require_all(), self._engine(session, branches)
        origins, wanted = Origins(store, engine), engine.globs(self._tools)
        is_wanted = functools.cache(lambda tool: engine.canonical(tool) in wanted)
        found = []
        for name in names:
            try:
                tip = branches.tip(name).commit
                for role, tool in self._grants(grants_of(store.snapshot(tip)), is_wanted):
                    grant = role, engine.canonical(tool)
                    granted = _attribution(origins.granted(tip, grant))
                    arrived = _attribution(origins.arrived(tip, grant, name))
                    found.append(Holder(store.root, name, role, tool, granted, arrived))
            except YogcfgError as error:
                self.unread.append(Unread(store.root, name, Failure.of(error.within(name))))
        if any(holder.granted is None for holder in found):
            deepen = suggest_git("fetch", "--unshallow")
            self._warnings.append(f"some grants are older than this shallow clone: {deepen}")
        self._holders += found

    def result(self) -> Holders:
        asked = (("tool", self._tools, self._seen_tools), ("role", self._roles, self._seen_roles))
        for kind, patterns, seen in asked:
            for pattern in patterns:
                is_found = any(fnmatchcase(each, pattern) for each in seen)
                if not is_found and (guess := near_matches(pattern, seen)):
                    self._warnings.append(f"no {kind} matches {pattern}; {guess}")
        return Holders(tuple(self._holders), tuple(self.unread), tuple(self._warnings))

    def _engine(self, session: Session, branches: Branches) -> Engine:
        """It knows which names are aliases of one tool."""
        try:
            return Policies(session, branches).pinned.policy.engine
        except YogcfgError as error:
            self._warnings.append(f"other names for a tool were not looked for: {error.message}")
            return NO_ENGINE

    def _grants(
        self, grants: Grants, is_wanted: Callable[[str], bool]
    ) -> Iterator[tuple[str, str]]:
        for role, tools in grants.items():
            self._seen_roles.add(role)
            self._seen_tools.update(tools)
            if not self._roles or any(fnmatchcase(role, pattern) for pattern in self._roles):
                yield from ((role, tool) for tool in dict.fromkeys(tools) if is_wanted(tool))


def _attribution(commit: Commit | None) -> Attribution | None:
    if commit is None:
        return None
    time = commit.time.strftime("%Y-%m-%dT%H:%M:%SZ")
    return Attribution(commit.id, commit.author, time, message_text(commit))
