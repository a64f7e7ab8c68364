"""Find the grants that no call used.

Silence is evidence only where a call would have been logged: in a session of that role, at a commit
that had the grant, and for a built-in tool, with the gate running.
"""

import contextlib
import functools
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass

from yogcfg.base.suggestions import as_argument, suggest
from yogcfg.calls import patterns, shell
from yogcfg.calls.limits import tool_of
from yogcfg.calls.permit import RefusedCallError
from yogcfg.calls.reading import Call
from yogcfg.errors import YogcfgError
from yogcfg.grants.providers import Grants, grants_of
from yogcfg.review.calls._rules import Chosen, Role, Roles, UnjudgedError, rejudge, without
from yogcfg.review.calls.usage import Activity, Usage
from yogcfg.servers.entries import read_servers
from yogcfg.servers.memory_server import HANDOFF, RESUME
from yogcfg.servers.names import server_of
from yogcfg.workspace.context import Context

_NO_CALL = "the log has no call of this role"
_NO_GATE = "the gate, which logs built-in tools, never ran"
_NOT_THEN = "no logged call is from a commit here that has the grant"
_EXPOSED = "with its last tool, it would lose all else that the server exposes"
_ALIKE = "it takes the arguments to tell which of a tool's limits were used"


@dataclass(frozen=True)
class KeptGrants:
    """Grants that are not known to be used, and why they are not to be revoked."""

    grants: tuple[str, ...]
    why: str


@dataclass(frozen=True)
class UnusedGrants:
    """One role's. `command` revokes `grants`, and the log saw the role from `first` to `last`."""

    workspace: str
    role: str
    first: str | None
    last: str | None
    sessions: int
    grants: tuple[str, ...]
    command: str | None
    kept: tuple[KeptGrants, ...]


class UnusedFinder:
    def __init__(self, context: Context, roles: Chosen = bool, tools: Chosen = bool) -> None:
        self._context, self._roles = context, Roles(context)
        self._is_role, self._is_tool = roles, tools
        self.usage = Usage()
        # Among a tool's limited grants: True for one that a call used, False if one may have.
        self._fitted: dict[tuple[str, str, str], bool] = {}
        self._grants_at = functools.lru_cache(256)(self._read_grants)

    def add(self, calls: list[Call]) -> None:
        self.usage.add(calls)
        distinct = {
            (c.workspace, c.role, c.subagent, c.tool, c.arguments is None or at + 2): c
            for at, c in enumerate(calls)
            if c.allowed
        }
        for call in distinct.values():
            with contextlib.suppress(YogcfgError):  # `of` reports a workspace that is unreadable
                for name, role in self._roles.of(call, self._is_role):
                    self._fit(call, name, role)

    def of(self, workspace: str, roles: list[str]) -> Iterator[UnusedGrants]:
        uses = self._uses
        for name in filter(self._is_role, roles):
            seen = self.usage.roles.get((workspace, name))
            if not (role := self._roles.get(workspace, name)):
                continue
            granted = [*role.tools.usable, *role.tools.withheld]
            why = {
                grant: self._doubt(grant, seen, name, role) if seen else _NO_CALL
                for grant in filter(lambda grant: self._is_tool(tool_of(grant)), granted)
                if (workspace, name, tool_of(grant)) not in uses
                or (
                    len(_limited(role, grant)) > 1
                    and not self._fitted.get((workspace, name, grant))
                )
            }
            why |= {grant: _ALIKE for grant in why if (workspace, name, grant) in self._fitted}
            staying = [grant for grant in granted if why.get(grant, "used")]
            for grant in (each for each in why if not why[each]):
                if role.tools.policy.host.covered(grant, staying):
                    why[grant] = "a wider grant stays"
            for server in read_servers(role.tools.snapshot).values():
                own = [grant for grant in granted if server_of(grant) == server.name]
                if server.expose and own and not any(why.get(grant, "used") for grant in own):
                    why[own[0]] = _EXPOSED
            unused = tuple(grant for grant in why if not why[grant])
            yield UnusedGrants(
                workspace,
                name,
                seen.first if seen else None,
                seen.last if seen else None,
                len(seen.sessions) if seen else 0,
                unused,
                command_for("revoke", workspace, name, *unused) if unused else None,
                tuple(
                    KeptGrants(tuple(grant for grant in why if why[grant] == reason), reason)
                    for reason in dict.fromkeys(filter(None, why.values()))
                ),
            )

    @functools.cached_property
    def _uses(self) -> dict[tuple[str, str, str], str]:
        return self.usage.last_uses()

    def _fit(self, call: Call, name: str, role: Role) -> None:
        grants = _limited(role, call.tool)
        for grant in grants if len(grants) > 1 else ():
            key = call.workspace, name, grant
            try:
                if not self._fitted.get(key) and _fits(call, grant, role):
                    self._fitted[key] = True
            except UnjudgedError:
                self._fitted[key] = False

    def _doubt(self, grant: str, seen: Activity, name: str, role: Role) -> str | None:
        policy, is_built_in = role.tools.policy, not server_of(grant)
        commits = [commit for commit, gate in reversed(seen.commits) if gate or not is_built_in]
        if not commits:
            return _NO_GATE
        then = (self._grants_at(commit).get(name, ()) for commit in commits)
        if not any(policy.host.covered(grant, [*map(policy.host.canonical, g)]) for g in then):
            return _NOT_THEN
        wanted = policy.role(name)
        if grant in wanted.require or (wanted.require_all and grant in policy.catalog):
            return "the policy requires it"
        if tool_of(grant) in (RESUME, HANDOFF):
            return "its briefing and its handoffs depend on that"
        return None

    def _read_grants(self, commit: str | None) -> Grants:
        store = self._context.store
        with contextlib.suppress(YogcfgError, ValueError):
            if commit and re.fullmatch("[0-9a-f]{40,64}", commit) and store.has(commit):
                return grants_of(store.snapshot(commit))
        return {}


def command_for(command: str, workspace: str, role: str, *words: str) -> str:
    return suggest(command, role, *words, workspace=_named(workspace))


def _named(workspace: str) -> str | None:
    """The default workspace needs no option, unless the environment names another."""
    is_implied = workspace == "default" and "YOGCFG_WORKSPACE" not in os.environ
    return None if is_implied else as_argument(workspace)


def _limited(role: Role, grant: str) -> list[str]:
    rules = role.permit.get(tool_of(grant))
    return [*rules["grants"]] if isinstance(rules, dict) else []


def _fits(call: Call, grant: str, role: Role) -> bool:
    """Of a shell line, one command is enough."""
    rules = role.permit[call.tool]
    assert isinstance(rules, dict)
    limits = rules["grants"][grant]
    kind, field, pattern = limits[0]
    line = (call.arguments or {}).get(field)
    if kind == "shell" and isinstance(line, str) and field not in call.masked:
        with contextlib.suppress(ValueError):
            return any(re.fullmatch(patterns.regex(kind, pattern), c) for c in shell.commands(line))
    try:
        rejudge({**without(rules, "denials"), "grants": {grant: limits}}, call.role, call)
    except RefusedCallError:
        return False
    return True
