"""Whether a grant's limits can hold: the host must enforce them, and the pin have each field."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from yogcfg.calls.limits import is_limited, tool_of
from yogcfg.errors import near_matches
from yogcfg.grants.findings import Finding, note, problem
from yogcfg.grants.providers import Providers
from yogcfg.hosts.interface import Host
from yogcfg.policy.toolbox import Toolbox
from yogcfg.servers.names import server_of
from yogcfg.servers.pins import PinnedTools
from yogcfg.snapshot import layout

UNKNOWN_FIELD = "unknown-field"
_TYPES = {"max": {"integer", "number"}, "where": {"string", "boolean", "integer", "number"}}


class LimitFault(NamedTuple):
    code: str
    why: str


def pinned_fields(pinned: PinnedTools, grant: str) -> dict[str, Mapping[str, Any]]:
    """The arguments that a tool's pin declares, each with its schema."""
    properties = (pinned.definition(grant) or {}).get("inputSchema", {}).get("properties")
    declared = properties.items() if isinstance(properties, dict) else ()
    return {name: schema if isinstance(schema, dict) else {} for name, schema in declared}


def limit_fault(host: Host, pinned: PinnedTools, grant: str) -> LimitFault | None:
    if not is_limited(grant):
        return None
    if why := host.cannot_limit(is_pinned=pinned.has(grant)):
        return LimitFault("unenforceable-limit", why)
    try:
        limits = host.limits(grant)
    except ValueError as error:
        return LimitFault("invalid-limit", str(error))
    if not pinned.has(grant):
        is_loose = server_of(grant) is not None
        return LimitFault("invalid-limit", "only a pinned tool takes options") if is_loose else None
    fields = pinned_fields(pinned, grant)
    for kind, field, pattern in limits:
        if field not in fields:
            hint = near_matches(field, fields) or f"it has {', '.join(fields) or 'none'}"
            return LimitFault(UNKNOWN_FIELD, f"its pin has no argument {field}; {hint}")
        schema = fields[field]
        items = schema.get("items") if schema.get("type") == "array" else schema
        given = items.get("type") if isinstance(items, dict) else None
        if pattern and isinstance(given, str) and given not in _TYPES.get(kind, {"string"}):
            return LimitFault(UNKNOWN_FIELD, f"--{kind} cannot limit {field}, of type {given}")
    return None


def limit_findings(tools: Toolbox, converged: Providers, committed: Providers) -> Iterator[Finding]:
    """A field that an upgrade has taken costs only its tool, so that is a note."""
    file, host = layout.PROVIDERS, tools.host
    for role, grants in converged.grants.items():
        denied = [*tools.policy.denied_calls(role)]
        for grant in dict.fromkeys(grants if denied else filter(is_limited, grants)):
            line, tool = committed.line(role, grant), host.canonical(tool_of(grant))
            if tools.banned(role, grant):
                continue
            if fault := limit_fault(host, tools.pinned, grant):
                if fault.code == UNKNOWN_FIELD:
                    message = f"{grant} is withheld from {role}: {fault.why}"
                    yield note(fault.code, message, file, line)
                else:
                    yield problem(fault.code, f"{role} has {grant}, but {fault.why}", file, line)
            elif is_limited(grant) and tool in map(host.canonical, grants):
                yield note("no-effect", f"{role} has {grant}, and also all of {tool}", file, line)
            rule = next((each.rule for each in denied if tool in each.tools), None)
            why = rule and not tools.is_of_server(tool) and host.cannot_limit(is_pinned=False)
            if why:
                message = f"{role} has {tool} and the policy denies {rule}, but {why}"
                yield problem("unenforceable-limit", message, file, line)
