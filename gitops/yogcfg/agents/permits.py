"""Turn what a role may use now into the plain data by which each of its calls is judged."""

import os
from collections.abc import Collection
from typing import TYPE_CHECKING

from yogcfg.agents.withheld import RoleTools
from yogcfg.calls.limits import is_limited, tool_of
from yogcfg.policy.limit_checks import pinned_fields
from yogcfg.servers.entries import Command, read_servers
from yogcfg.servers.names import server_of
from yogcfg.servers.variables import VARIABLE

if TYPE_CHECKING:
    from yogcfg.calls.permit import ToolPermit


def permit_of(
    tools: RoleTools, only: Collection[str] | None = None
) -> "dict[str, ToolPermit | str]":
    """For all of the role's tools, or `only` some. A pin is read only if a limit needs it."""
    forms: dict[str, list[str]] = {}
    for grant in tools.usable:
        forms.setdefault(tool_of(grant), []).append(grant)
    permit: dict[str, ToolPermit | str] = {tool_of(g): why for g, why in tools.withheld.items()}
    for tool, grants in forms.items():
        if only is None or tool in only:
            permit[tool] = _tool_permit(tools, tool, grants)
    return permit


def _tool_permit(tools: RoleTools, tool: str, grants: list[str]) -> "ToolPermit":
    host, pinned = tools.policy.host, tools.pinned
    limited = {grant: host.limits(grant) for grant in grants if all(map(is_limited, grants))}
    names = pinned.names(tool) if tools.denied else ()
    denials = {
        each.why: each.limits for each in tools.denied if any(n in each.tools for n in names)
    }
    is_pinned = pinned.has(tool)
    declared = pinned_fields(pinned, tool) if is_pinned and (limited or denials) else {}
    fields = {
        name: {key: schema[key] for key in ("type", "default") if key in schema}
        for name, schema in declared.items()
    }
    return {
        "grants": limited,
        "denials": denials,
        "fields": fields if is_pinned else {name: {} for name in host.limited_fields(tool)},
        "is_pinned": is_pinned,
        "bases": _bases(tools, tool) if is_pinned and denials else [],
    }


def _bases(tools: RoleTools, tool: str) -> list[str]:
    """A server stays where the agent started. server-filesystem uses folders that it was given."""
    launch = read_servers(tools.snapshot)[server_of(tool) or ""].launch
    words = [*launch.args, *dict(launch.env).values()] if isinstance(launch, Command) else []
    given = (VARIABLE.sub(lambda v: os.environ.get(v[1], v[2] or ""), word) for word in words)
    paths = (word.partition("=")[2] if word.startswith("-") else word for word in given)
    return [path for path in (".", *paths) if os.path.isdir(os.path.expanduser(path))]
