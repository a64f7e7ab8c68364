"""What must hold of the grants in any commit of ours, whichever command makes it."""

from yogcfg.base.suggestions import suggest
from yogcfg.calls.limits import tool_of
from yogcfg.errors import InvalidInputError, RefusedError
from yogcfg.grants.changes import readable_grants
from yogcfg.grants.providers import Grants, grants_of
from yogcfg.policy.granting import refuse_banned
from yogcfg.policy.limit_checks import UNKNOWN_FIELD, limit_fault
from yogcfg.policy.policy import Policy
from yogcfg.policy.toolbox import Toolbox, denial_of
from yogcfg.snapshot import layout
from yogcfg.snapshot.tree import Snapshot

# A change that leaves these alone needs no check.
PATHS = (layout.PROVIDERS, layout.SERVERS, layout.DESCRIPTIONS, layout.PINS, layout.RENAMES)


def check_grants(before: Snapshot, after: Snapshot, policy: Policy) -> list[str]:
    """Refuse a new grant that is denied or undescribed, and the loss of a description in use.

    Returns the warnings. Whoever fixes an unreadable file answers for all of its grants.
    """
    old = readable_grants(before)
    had: Grants = {} if isinstance(old, InvalidInputError) else old
    tools, has = Toolbox(policy, after), grants_of(after)
    for role, granted in has.items():
        known = set(had.get(role, ()))
        for tool in granted:
            if tool not in known and denial_of(policy, tools.pinned, role, tool):
                refuse_banned(tools, role, tool)
            fault = None if tool in known else limit_fault(tools.host, tools.pinned, tool)
            if fault and fault.code != UNKNOWN_FIELD and not tools.banned(role, tool):
                raise RefusedError(fault.code, f"{tool} cannot be granted to {role}: {fault.why}")
            if tools.is_described(tool):
                continue
            if tool not in known:
                hint = (
                    f"grant it with its schema: {suggest('grant', role, tool, '--schema', 'FILE')}"
                )
                if tools.is_of_server(tool):
                    refuse_banned(tools, role, tool)
                    hint = f"let this command describe it: {suggest('grant', role, tool)}"
                raise _undescribed(tools, role, tool, hint)
            if _was_described(policy, before, tool):
                hint = f"revoke it first: {suggest('revoke', role, tool)}"
                raise _undescribed(tools, role, tool, hint)
    return _restart_warnings(tools, had, has)


def _was_described(policy: Policy, before: Snapshot, tool: str) -> bool:
    try:
        return Toolbox(policy, before).is_described(tool)
    except InvalidInputError:
        return False


def _undescribed(tools: Toolbox, role: str, tool: str, hint: str) -> RefusedError:
    lacks = f"a valid {layout.description_path(tool)}" if tools.needs_file(tool) else "its pin"
    cause = f"{role} would grant {tool} without {lacks}, and could not start"
    return RefusedError("undescribed-grant", cause, hint)


def _restart_warnings(tools: Toolbox, had: Grants, has: Grants) -> list[str]:
    host = tools.host
    lost = {
        tool
        for role, granted in had.items()
        for tool in {*map(host.canonical, granted)} - {*map(host.canonical, has.get(role, ()))}
        if tool == tool_of(tool)
    }
    names = ", ".join(sorted(host.kept_while_running(lost)))
    return [f"an agent that is running keeps {names} until it is restarted"] if names else []
