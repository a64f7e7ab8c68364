"""Sum up calls in bounded memory. A subagent's call is a use of its role and of the session's."""

import operator
from collections import Counter
from dataclasses import dataclass, field

from yogcfg.calls.reading import Call

_TIME = operator.attrgetter("time")
_KIND = operator.attrgetter("workspace", "role", "subagent", "tool", "allowed")
_SESSION = operator.attrgetter("workspace", "role", "subagent", "session", "commit", "gate")


@dataclass(frozen=True)
class CallCount:
    workspace: str
    role: str
    subagent: str | None
    tool: str
    allowed: int
    refused: int
    last: str


@dataclass
class Activity:
    """What the log saw of one role. Only where the gate ran does it see built-in tools."""

    first: str
    last: str
    sessions: set[str | None] = field(default_factory=set)
    commits: dict[tuple[str | None, bool], str] = field(
        default_factory=dict
    )  # with the gate's flag


class Usage:
    def __init__(self) -> None:
        self.roles: dict[tuple[str, str], Activity] = {}  # by workspace and role
        self._counts = Counter[tuple[str, str, str | None, str, bool]]()
        self._last: dict[tuple[str, str, str | None, str, bool], str] = {}

    def add(self, calls: list[Call]) -> None:
        """It sorts `calls` by time. The loops over them all run in C."""
        calls.sort(key=_TIME)
        times: list[str] = [*map(_TIME, calls)]
        kinds, sessions = [*map(_KIND, calls)], [*map(_SESSION, calls)]
        self._counts.update(kinds)
        for kind, time in dict(zip(kinds, times, strict=True)).items():
            self._last[kind] = max(time, self._last.get(kind, ""))
        firsts = dict(zip(reversed(sessions), reversed(times), strict=True))
        for key, last in dict(zip(sessions, times, strict=True)).items():
            workspace, role, subagent, session, commit, gate = key
            for name in {role, subagent or role}:
                if not (seen := self.roles.get((workspace, name))):
                    seen = self.roles[workspace, name] = Activity(last, last)
                seen.first, seen.last = min(seen.first, firsts[key]), max(seen.last, last)
                seen.sessions.add(session)
                seen.commits[commit, gate] = last

    def counts(self) -> tuple[CallCount, ...]:
        found = [
            CallCount(
                *kind,
                self._counts[*kind, True],
                self._counts[*kind, False],
                max(self._last.get((*kind, allowed), "") for allowed in (True, False)),
            )
            for kind in {each[:4] for each in self._counts}
        ]
        found.sort(key=lambda c: (c.workspace, c.role, c.subagent or "", -c.allowed, c.tool))
        return tuple(found)

    def last_uses(self) -> dict[tuple[str, str, str], str]:
        """The time of the latest allowed call, by workspace, role and tool."""
        found: dict[tuple[str, str, str], str] = {}
        for (workspace, role, subagent, tool, allowed), time in self._last.items():
            for name in {role, subagent or role} if allowed else ():
                found[workspace, name, tool] = max(time, found.get((workspace, name, tool), ""))
        return found
