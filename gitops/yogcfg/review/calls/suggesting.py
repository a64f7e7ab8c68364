"""Suggest limits for the tools that a role holds whole.

Each call is judged by the limits that it gave rise to, and limits are alternatives. So what is
suggested allows every call that was seen, and a field that one call does not fit stays free.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from yogcfg.base.text import counted
from yogcfg.calls import limits, patterns, shell
from yogcfg.calls.limits import Limit
from yogcfg.calls.permit import RefusedCallError
from yogcfg.calls.reading import Call
from yogcfg.policy.limit_checks import limit_fault, pinned_fields
from yogcfg.review.calls._fitting import command_rule, path_pattern
from yogcfg.review.calls._rules import Chosen, Role, Roles, UnjudgedError, rejudge
from yogcfg.review.calls.unused import command_for
from yogcfg.servers.credentials import snake_case
from yogcfg.servers.entries import Command, read_servers
from yogcfg.servers.names import server_of
from yogcfg.workspace.context import Context

if TYPE_CHECKING:
    from yogcfg.calls.permit import ToolPermit

_MOST = 50  # alternatives for one argument; nobody would review more
_URL = re.compile(r"(?:^|_)(?:url|uri|link|href|endpoint)s?$")
_PATH = re.compile(
    r"(?:^|_)(?:path|file(?:_?name)?|dir|directory|folder|source|destination|cwd)s?$"
)
_ELSEWHERE = {
    "owner",
    "repo",
    "repository",
    "bucket",
    "host",
    "container",
}  # where a path then lies


@dataclass(frozen=True)
class Suggestion:
    """`command` gives `role` the limited `grants`. If none fits, it is null and `why` says so."""

    workspace: str
    role: str
    tool: str
    calls: int
    grants: tuple[str, ...]
    command: str | None
    why: str | None


@dataclass
class _Seen:
    """What the calls of one role to one tool have needed so far, by argument."""

    role: Role
    kinds: dict[str, str]
    rules: "ToolPermit"
    calls: int = 0
    needed: dict[str, dict[str, Limit]] = field(default_factory=dict)  # by how each is written
    misfits: dict[str, tuple[int, str]] = field(default_factory=dict)  # how many, and why


class Suggester:
    def __init__(self, context: Context, roles: Chosen) -> None:
        self._roles, self._is_role = Roles(context), roles
        self._seen: dict[tuple[str, str, str], _Seen | None] = {}
        self._moved: set[str] = set()

    def add(self, calls: list[Call]) -> None:
        for call in calls:
            for name, role in self._roles.of(call, self._is_role) if call.allowed else ():
                if (key := (call.workspace, name, call.tool)) not in self._seen:
                    self._seen[key] = _limitable(role, call.tool)
                if seen := self._seen[key]:
                    seen.calls += 1
                    for argument in seen.kinds:
                        self._fit(seen, name, call, argument)

    def result(self) -> tuple[Suggestion, ...]:
        return tuple(_suggestion(*key, s) for key in sorted(self._seen) if (s := self._seen[key]))

    def warnings(self) -> list[str]:
        why = "under --path, its server gets them as absolute ones, from the agent's folder"
        return [f"{tool} was given relative paths; {why}" for tool in sorted(self._moved)]

    def _fit(self, seen: _Seen, role: str, call: Call, argument: str) -> None:
        try:
            if call.arguments is None:
                raise UnjudgedError("the arguments were not logged")
            if argument in call.masked:
                raise UnjudgedError(f"the argument {argument} was masked or cut")
            found = _needed(seen, call, argument)
            rejudge({**seen.rules, "grants": {"": sum(found.values(), ())}}, role, call)
        except (RefusedCallError, UnjudgedError, ValueError) as error:
            why = error.why if isinstance(error, RefusedCallError) else str(error)
            count, first = seen.misfits.get(argument, (0, why.partition(", so it is not gr")[0]))
            seen.misfits[argument] = count + 1, first
            return
        needed = seen.needed.setdefault(argument, {})
        for text, (limit, *_) in found.items():
            if len(needed) <= _MOST and not any(_covers(each, limit) for each in needed.values()):
                for narrower in [old for old in needed if _covers(limit, needed[old])]:
                    del needed[narrower]
                needed[text] = limit
        values = _items(call.arguments.get(argument))
        is_path = seen.rules["is_pinned"] and seen.kinds[argument] == "path"
        if is_path and any(value[:1] != "/" for value in values):
            self._moved.add(call.tool)


def _limitable(role: Role, tool: str) -> _Seen | None:
    """None unless the role holds all of a tool that takes a command, a path or a URL."""
    rules, host, pinned = role.permit.get(tool), role.tools.policy.host, role.tools.pinned
    if not isinstance(rules, dict) or rules["grants"]:
        return None
    if host.cannot_limit(is_pinned=rules["is_pinned"]):
        return None
    if rules["is_pinned"]:
        fields = pinned_fields(pinned, tool)
        launch = read_servers(role.tools.snapshot)[server_of(tool) or ""].launch
        is_local = isinstance(launch, Command) and _ELSEWHERE.isdisjoint(fields)
        kinds = {name: "path" for name in fields if is_local and _PATH.search(snake_case(name))}
        kinds |= {name: "domain" for name in fields if _URL.search(snake_case(name))}
        kinds = {
            name: kind
            for name, kind in kinds.items()
            if not limit_fault(host, pinned, limits.with_options(tool, ((kind, name, "x"),)))
        }
        rules = {**rules, "fields": {name: {} for name in fields}}
    else:
        kinds = dict(_built_in_kind(role, tool))
    return _Seen(role, kinds, {**rules, "denials": {}}) if kinds else None


def _built_in_kind(role: Role, tool: str) -> Iterator[tuple[str, str]]:
    try:
        kind, argument, _ = role.tools.policy.host.limits(f"{tool}(domain:example.com)")[0]
    except ValueError:
        return
    if kind in ("shell", "path", "domain"):
        yield argument, kind


def _needed(seen: _Seen, call: Call, argument: str) -> dict[str, tuple[Limit, ...]]:
    """The limits that one argument needs: as a built-in tool's grants, or as a server's options."""
    kind, values = seen.kinds[argument], _items((call.arguments or {}).get(argument))
    if kind == "shell":
        rules = [command_rule(each) for value in values for each in shell.commands(value)]
    elif kind == "path":
        is_implied = not values and not seen.rules["is_pinned"]  # a search of the current folder
        rules = [path_pattern(each, call.folder, call.cwd) for each in values or ["."] * is_implied]
    else:
        rules = [patterns.host_of(value) or "" for value in values]
        if not all(rules):
            raise ValueError(f"its {argument} is no plain HTTP URL")
    if seen.rules["is_pinned"]:
        settings = [f"{argument}={rule}" for rule in rules or [""]]
        return {setting: (limits.limit(kind, setting),) for setting in settings}
    if not rules:
        raise ValueError(f"its {argument} is missing")
    rules = [f"domain:{r}" if kind == "domain" else r for r in rules]
    grants = [f"{call.tool}({'/' * (kind == 'path' and r[0] == '/')}{r})" for r in rules]
    return {grant: seen.role.tools.policy.host.limits(grant) for grant in grants}


def _items(value: Any) -> list[str]:
    items = value if isinstance(value, list) else [] if value in (None, "") else [value]
    if not all(isinstance(each, str) for each in items):
        raise ValueError("it has an argument that is no text")
    return items


def _covers(outer: Limit, inner: Limit) -> bool:
    return outer == inner or limits.covers((outer,), (inner,))


def _suggestion(workspace: str, role: str, tool: str, seen: _Seen) -> Suggestion:
    why = [f"in {counted(count, 'call')}, {first}" for count, first in seen.misfits.values()]
    fitting: dict[str, Limit] = {}
    for argument, needed in seen.needed.items():
        if len(needed) > _MOST:
            why.append(f"its {argument} would need over {_MOST} limits")
        elif argument not in seen.misfits and any(pattern for _, _, pattern in needed.values()):
            fitting |= dict(sorted(needed.items()))
    wanted = seen.role.tools.policy.role(role)
    if tool in wanted.require or (wanted.require_all and tool in seen.role.tools.policy.catalog):
        why, fitting = ["the policy requires all of it"], {}
    if not fitting:
        said = "; ".join(dict.fromkeys(why)) or "no call gave a path or a URL"
        return Suggestion(workspace, role, tool, seen.calls, (), None, said)
    grants = words = [*fitting]
    if seen.rules["is_pinned"]:
        grants = [limits.with_options(tool, (*fitting.values(),))]
        words = [tool, *(w for text, each in fitting.items() for w in (f"--{each[0]}", text))]
    command = command_for("grant", workspace, role, *words)
    return Suggestion(workspace, role, tool, seen.calls, (*grants,), command, None)
