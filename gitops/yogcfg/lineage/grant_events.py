"""What one commit did to the grants: what it granted, what it revoked, and what it only lost.

A tool is lost, and not revoked, if its server dropped it or the policy took it. Every other
removal is a revocation, whoever made it. So a hand edit or a squash counts as `revoke` does.
"""

import contextlib
import enum
from collections.abc import Iterator
from typing import NamedTuple

from yogcfg.calls.limits import is_limited, tool_of
from yogcfg.errors import InvalidInputError
from yogcfg.grants.providers import Grants
from yogcfg.servers.pins import PinnedTools
from yogcfg.snapshot.tree import Snapshot

Granted = frozenset[tuple[str, str]]  # each role, with each of its tools

# The operations that remove a grant only because the policy or another commit says so.
_FOLLOWING = ("converge", "fork", "inherit", "sync")


class Did(enum.Enum):
    GRANT = enum.auto()
    REVOKE = enum.auto()
    LOSE = enum.auto()


class Event(NamedTuple):
    commit: str
    did: Did
    role: str
    tool: str
    is_carried: bool  # whether a merge took it over from its second parent
    kept: tuple[str, ...] = ()  # the other grants of the same tool that the role was left with


def granted_in(grants: Grants) -> Granted:
    return frozenset((role, tool) for role, tools in grants.items() for tool in tools)


def merged_by_sets(base: Granted, ours: Granted, theirs: Granted) -> Granted:
    return (ours & theirs) | ((ours | theirs) - base)


def events_of(
    operation: str | None,
    before: Snapshot,
    after: Snapshot,
    had: Granted,
    has: Granted,
    expected: Granted,
) -> Iterator[Event]:
    """`had` is the first parent's. `expected` is that too, or what a merge alone would give."""
    commit, follows = after.commit or "", operation in _FOLLOWING
    if operation not in ("inherit", "sync"):
        for pair in has - (had & expected):
            yield Event(commit, Did.GRANT, *pair, pair in expected or pair in had)
    removed = (had | expected) - has
    dropped = _dropped(before, after) if removed and not follows else set()
    forms: dict[tuple[str, str], list[str]] = {}
    for role, grant in has if any(is_limited(each) for _, each in has | removed) else ():
        forms.setdefault((role, tool_of(grant)), []).append(grant)
    for role, grant in removed:
        did = Did.LOSE if follows or tool_of(grant) in dropped else Did.REVOKE
        kept = tuple(forms.get((role, tool_of(grant)), ()))
        yield Event(commit, did, role, grant, (role, grant) not in expected, kept)


def _dropped(before: Snapshot, after: Snapshot) -> set[str]:
    """The tools that an upgrade took. To remove a whole server is to revoke its tools."""
    with contextlib.suppress(InvalidInputError):
        old, new = PinnedTools(before), PinnedTools(after)
        return {tool for tool in old.grantable() if new.pins_for(tool) and not new.has(tool)}
    return set()
