"""List logged calls, and judge grants by them. Nothing is written."""

import functools
import operator
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from datetime import UTC, datetime, timedelta
from typing import Any, Self

from yogcfg.base.arguments import StrPath, one_or_many
from yogcfg.calls.limits import is_limited
from yogcfg.calls.reading import Call, Gap, LogReader, log_time
from yogcfg.errors import InvalidInputError, YogcfgError, near_matches
from yogcfg.grants.globs import Globs
from yogcfg.grants.providers import grants_of
from yogcfg.hosts.interface import NO_HOST
from yogcfg.review.calls._rules import Chosen
from yogcfg.review.calls.replay import Replay, Replayer
from yogcfg.review.calls.suggesting import Suggester, Suggestion
from yogcfg.review.calls.unused import UnusedFinder, UnusedGrants
from yogcfg.review.calls.usage import CallCount, Usage
from yogcfg.workspace.context import Context, operation
from yogcfg.workspace.policies import pinned_policy

LATEST = 1000
_UNITS = {"m": "minutes", "h": "hours", "d": "days", "w": "weeks"}


@dataclass(frozen=True)
class LoggedCall:
    """`commit` is null if the workspace could not be read, and `reason` says why it was refused."""

    time: str
    session: str | None
    workspace: str
    role: str
    subagent: str | None
    commit: str | None
    tool: str
    allowed: bool
    reason: str | None
    duration_ms: float | None
    outcome: str | None
    arguments: dict[str, Any] | None

    @classmethod
    def of(cls, call: Call) -> Self:
        return cls(*(getattr(call, each.name) for each in fields(cls)))


@dataclass(frozen=True, kw_only=True)
class CallLog:
    """`calls` has the latest of the `total` that match, oldest first, and `counts` has them all.

    `unused`, `against` and `suggestions` are null unless they were asked for.
    """

    files: tuple[str, ...]
    total: int
    first: str | None
    last: str | None
    sessions: int
    counts: tuple[CallCount, ...]
    calls: tuple[LoggedCall, ...]
    gaps: tuple[Gap, ...]
    damaged: int
    unused: tuple[UnusedGrants, ...] | None
    against: Replay | None
    suggestions: tuple[Suggestion, ...] | None
    warnings: tuple[str, ...]


@operation
def calls(
    context: Context,
    files: StrPath | Sequence[StrPath] = (),
    *,
    workspaces: str | Sequence[str] = (),
    roles: str | Sequence[str] = (),
    tools: str | Sequence[str] = (),
    since: str | datetime | None = None,
    refused: bool = False,
    limit: int = LATEST,
    unused: bool = False,
    against: str | None = None,
    suggest: bool = False,
) -> CallLog:
    """The calls in this repository's log, or in `files`. The names that filter them may be globs.

    `since` is a time, in UTC unless it has a zone, or an age such as `7d`. `unused` finds the
    grants that no call used, `against` replays the allowed calls against another commit, and
    `suggest` fits limits to them.
    """
    if refused and (unused or suggest or against is not None):
        raise InvalidInputError("usage", "--refused leaves no allowed call to judge grants by")
    if limit < 0:
        raise InvalidInputError("usage", "--limit cannot be negative")
    start = "" if since is None else _start(since)
    wanted = _Wanted(context, *map(one_or_many, (workspaces, roles, tools)))
    reader, usage = LogReader(context.store.git_dir, one_or_many(files)), Usage()
    finder = UnusedFinder(context, wanted.role, wanted.tool) if unused else None
    replayer = None if against is None else Replayer(context, against)
    suggester = Suggester(context, wanted.role) if suggest else None
    latest: list[Call] = []
    for batch in reader.batches():
        batch = [call for call in batch if call.time >= start] if start else batch
        if finder:  # a call of any tool shows that the role was at work
            finder.add(batch)
        batch = wanted.among([call for call in batch if not call.allowed] if refused else batch)
        usage.add(batch)
        latest = newest([*latest, *newest(batch, limit)], limit)
        if replayer:
            replayer.add(batch)
        if suggester:
            suggester.add(batch)

    counts, seen = usage.counts(), usage.roles.values()
    warnings = [*reader.warnings(start), *wanted.misspelt()]
    warnings += (text for each in (replayer, suggester) if each for text in each.warnings())
    if not files and _is_off(context):
        warnings.append("the policy has turned the log off, so it lacks later calls")
    return CallLog(
        files=(*reader.files,),
        total=sum(each.allowed + each.refused for each in counts),
        first=min((each.first for each in seen), default=None),
        last=max((each.last for each in seen), default=None),
        sessions=len(set().union(*(each.sessions for each in seen))),
        counts=counts,
        calls=tuple(map(LoggedCall.of, latest)),
        gaps=reader.gaps(start),
        damaged=reader.damaged,
        unused=_unused(context, finder, wanted.workspace) if finder else None,
        against=replayer.result(is_chosen=bool(workspaces)) if replayer else None,
        suggestions=suggester.result() if suggester else None,
        warnings=(*warnings,),
    )


def newest(calls: list[Call], limit: int) -> list[Call]:
    return sorted(calls, key=operator.attrgetter("time"))[-limit:] if limit else []


class _Wanted:
    """The filters by name. It remembers the names that it met, so that a typo is pointed out."""

    def __init__(
        self, context: Context, workspaces: list[str], roles: list[str], tools: list[str]
    ) -> None:
        if limited := next(filter(is_limited, tools), None):
            raise InvalidInputError("usage", f"--tool takes no limits, as {limited} has")
        try:
            host = pinned_policy(context).host if tools else NO_HOST
        except YogcfgError:  # after an incident, the log must be readable whatever else is broken
            host = NO_HOST
        workspaces = [name.removeprefix("config/") for name in workspaces]
        self._asked = {"workspace": workspaces, "role": roles, "tool": tools}
        self._met: dict[str, dict[str, bool]] = {kind: {} for kind in self._asked}
        self.workspace = self._chooser("workspace", Globs.of)
        self.role, self.tool = self._chooser("role", Globs.of), self._chooser("tool", host.globs)
        self._has = functools.lru_cache(4096)(self._matches)

    def among(self, calls: list[Call]) -> list[Call]:
        if not any(self._asked.values()):
            return calls
        return [c for c in calls if self._has(c.workspace, c.role, c.subagent, c.tool)]

    def misspelt(self) -> list[str]:
        return [
            f"no call has the {kind} {name}; {guess}"
            for kind, met in self._met.items()
            for name in (self._asked[kind] if not any(met.values()) else ())
            if (guess := near_matches(name, met))
        ]

    def _matches(self, workspace: str, role: str, subagent: str | None, tool: str) -> bool:
        is_role = self.role(role) or bool(subagent and self.role(subagent))
        return all([self.workspace(workspace), is_role, self.tool(tool)])

    def _chooser(self, kind: str, globs_of: Callable[[list[str]], Globs]) -> Chosen:
        asked, met = self._asked[kind], self._met[kind]
        globs = globs_of(asked)

        def is_chosen(name: str) -> bool:
            if name not in met:
                met[name] = not asked or name in asked or name in globs
            return met[name]

        return is_chosen


def _unused(context: Context, finder: UnusedFinder, is_chosen: Chosen) -> tuple[UnusedGrants, ...]:
    """For the workspaces that have calls, and still exist."""
    found: list[UnusedGrants] = []
    for name in sorted({name for name, _ in finder.usage.roles if is_chosen(name)}):
        if tip := context.branches.find(name):
            try:
                roles = [*grants_of(context.store.snapshot(tip.commit))]
            except YogcfgError as error:
                raise error.within(name) from None
            found += finder.of(name, roles)
    return (*found,)


def _is_off(context: Context) -> bool:
    try:
        return not pinned_policy(context).calls.log
    except YogcfgError:
        return False


def _start(since: str | datetime) -> str:
    """As the log spells a time."""
    try:
        if isinstance(since, datetime):
            time = since
        elif age := re.fullmatch(r"(\d{1,7})([mhdw])", since.strip()):
            time = datetime.now(UTC) - timedelta(**{_UNITS[age[2]]: int(age[1])})
        else:
            time = datetime.fromisoformat(since.strip())
        return log_time(time)
    except (ValueError, OverflowError):
        hint = "write it as 2026-01-31, 2026-01-31T09:00Z, 12h or 7d"
        raise InvalidInputError("usage", f"{since!r:.50} is no time or age", hint) from None
