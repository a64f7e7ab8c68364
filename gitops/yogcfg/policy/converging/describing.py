"""See that every granted tool is described, as the policy or its pin defines it."""

from yogcfg.calls.limits import tool_of
from yogcfg.grants.descriptions import Schema, is_tool_name
from yogcfg.grants.providers import Providers
from yogcfg.policy.converging.draft import Draft, Verb
from yogcfg.policy.toolbox import Toolbox, state_of
from yogcfg.snapshot import layout
from yogcfg.snapshot.tree import Blob


def describe_grants(
    draft: Draft, tools: Toolbox, providers: Providers, committed: Providers
) -> None:
    holders: dict[str, list[str]] = {}
    for role, granted in providers.grants.items():
        for tool in dict.fromkeys(map(tool_of, granted)):
            holders.setdefault(tool, []).append(role)
    for tool, roles in holders.items():
        if tools.why_dropped(tool) or (tools.is_of_server(tool) and tools.defined(tool) is None):
            continue  # its role has a problem for it already
        subject = f"{tool} is granted to {', '.join(roles)}"
        can_describe = tools.can_describe(tool)
        if obstacle := _obstacle(tools, tool, can_describe):
            code, why = obstacle
            line = committed.line(roles[0], tool)
            draft.problem(code, f"{subject}, but {why}", layout.PROVIDERS, line)
        elif can_describe:
            for rewrite in tools.rewrites(tool):
                message = f"describe {tool}: {rewrite.why}"
                draft.write({rewrite.path: Blob(rewrite.data)})
                draft.change(Verb.DESCRIBE, tool, message, rewrite.path, None)
        elif (found := tools.description(tool)) and not isinstance(found, Schema):
            message = f"{subject}, and its description {state_of(found)}"
            draft.problem("invalid-description", message, layout.description_path(tool), found.line)


def _obstacle(tools: Toolbox, tool: str, can_describe: bool) -> tuple[str, str] | None:
    if not is_tool_name(tool) and tools.needs_file(tool):
        return "invalid-tool-name", "that name cannot have a description"
    if fault := tools.fault(tool):
        return "unusable-tool", fault
    if not can_describe and tools.description(tool) is None:
        path = layout.description_path(tool)
        return "no-schema", f"{path} is missing and the policy has no schema for it"
    return None
