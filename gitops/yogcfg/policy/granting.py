"""Plan a grant or a revocation, and refuse one that the next converge would undo.

A glob becomes exact names here and is never stored, so a tool that appears later is not granted.
"""

from collections.abc import Sequence

from yogcfg import formats
from yogcfg.base.suggestions import suggest
from yogcfg.calls.limits import Limits, is_limited, renamed, tool_of, with_options
from yogcfg.errors import InvalidInputError, NotFoundError, RefusedError, near_matches
from yogcfg.grants.descriptions import Schema, checked_schema, is_tool_name
from yogcfg.grants.globs import Globs, is_glob
from yogcfg.grants.providers import grant_keys, grants_of, missing_role, read_providers
from yogcfg.hosts.interface import Availability, Host
from yogcfg.policy.convergence import Convergence
from yogcfg.policy.limit_checks import limit_fault, pinned_fields
from yogcfg.policy.toolbox import Ban, Toolbox, state_of
from yogcfg.snapshot import layout
from yogcfg.snapshot.tree import Blob, Snapshot


def given_schema(data: bytes, path: str) -> Schema:
    """The schema in a user's file. JSON keeps its bytes, and YAML becomes JSON."""
    document = formats.load(data, path)
    value = document.value
    if not isinstance(value, dict):
        cause = "a tool's input schema is an object"
        raise InvalidInputError("invalid-schema", cause, 'such as {"type": "object"}', path=path)
    # JSON Schema ignores unknown keys, so a whole tool definition would pass, and allow any input.
    if key := next((key for key in ("inputSchema", "input_schema") if key in value), None):
        cause, hint = "this is a whole tool definition", f"give only the value of {key}"
        raise InvalidInputError("invalid-schema", cause, hint, path=path, line=document.line([key]))
    text = Schema(value, None if document.tree else data).data
    return checked_schema(Schema(formats.load(text, "schema.json").value, text), path)


def chosen_tools(
    tools: Toolbox, role: str, patterns: Sequence[str], limits: Limits = (), *, read_only: bool
) -> tuple[list[str], list[str]]:
    """The grants that `patterns` stand for, and a warning for each that was left out."""
    chosen: dict[str, None] = {}
    left_out: dict[str, str] = {}
    for given in patterns:
        if limits and (is_limited(given) or not given.startswith("mcp__")):
            cause = f"{given} takes no --{limits[0][0]}, which is for a pinned tool's bare name"
            hint = "grant it alone; a built-in tool is limited as in 'Read(./src/**)'"
            raise InvalidInputError("usage", cause, hint)
        pattern, grant = tool_of(given), with_options(given, limits)
        if pattern in tools.names or not is_glob(pattern):
            tool = tools.host.canonical(grant)
            if read_only and not tools.is_read_only(tool):
                left_out[tool] = "it is not annotated as read-only"
            else:
                chosen[tool] = None
            continue
        glob = Globs.of([pattern])
        matches = sorted(name for name in tools.names - tools.host.injected if name in glob)
        if not matches:
            raise NotFoundError("unknown-tool", f"no tool matches {pattern}", tools.guess(pattern))
        matches = [renamed(grant, name) for name in matches]
        for tool in filter(tools.is_read_only, matches) if read_only else matches:
            if why := why_unfit(tools, role, tool):
                left_out[tool] = why
            else:
                chosen[tool] = None
    warnings = [f"{t} is left out: {why}" for t, why in left_out.items() if t not in chosen]
    if not chosen:
        lines = warnings or ["none of those that match is annotated as read-only"]
        raise RefusedError("nothing-to-grant", "\n".join(["no tool is left to grant", *lines]))
    return list(chosen), [*warnings, *filter(None, (_caution(tools, each) for each in chosen))]


def _caution(tools: Toolbox, grant: str) -> str | None:
    """What a limit leaves open, or may be misread as."""
    if not is_limited(grant) or limit_fault(tools.host, tools.pinned, grant):
        return None
    limits = tools.host.limits(grant)
    limited = {field for _, field, _ in limits}
    if free := [field for field in pinned_fields(tools.pinned, grant) if field not in limited]:
        return f"these arguments of {tool_of(grant)} stay free: {', '.join(free)}"
    if grant.startswith(f"{tool_of(grant)}(/") and limits[0][2].startswith("./"):
        return f"{grant} means {limits[0][2]}; an absolute path starts with //"
    return None


def granted_matching(snapshot: Snapshot, host: Host, role: str, pattern: str) -> list[str]:
    """What of a role's grant a name, an alias or a glob stands for, whatever its limits.

    A pattern that has limits stands for the grants within them.
    """
    grants = grants_of(snapshot)
    if role not in grants:
        raise missing_role(snapshot, role)
    names = {grant: host.canonical(tool_of(grant)) for grant in grants[role]}
    target, glob = host.canonical(tool_of(pattern)), host.globs([tool_of(pattern)])
    found = [grant for grant, name in names.items() if name == target]
    found = found or [grant for grant, name in names.items() if name in glob]
    return [g for g in found if host.covered(host.canonical(g), [renamed(pattern, names[g])])]


def plan_grant(
    tools: Toolbox, role: str, wanted: Sequence[str], schema: Schema | None
) -> dict[str, Blob]:
    """The files that give `role` the tools, each with its description.

    A limited grant takes the place of the whole tool, and the whole tool that of limited ones.
    """
    snapshot, host = tools.snapshot, tools.host
    providers = read_providers(snapshot)
    known = providers.roles.get(role) if providers else None
    if known is None:
        host.check_new_role(snapshot, role)
    if known is None and not is_tool_name(role):
        cause = f"there is no role {role}, and a new one cannot have that name"
        raise NotFoundError("unknown-role", cause, "use letters, digits, _ and -")
    document = providers.document if providers else formats.load(b"roles:\n", layout.PROVIDERS)
    if known is None or known.tools is None:
        data = formats.set_value(document, grant_keys(role), list(wanted))
    else:
        in_grant = set(map(host.canonical, known.tools))
        kinds = {(tool_of(grant), is_limited(grant)) for grant in wanted}
        if both := next((t for t, limited in kinds if limited and (t, False) in kinds), None):
            raise InvalidInputError("usage", f"{both} is named both with and without a limit")
        replaced = [
            grant
            for grant in known.tools
            if (host.canonical(tool_of(grant)), not is_limited(grant)) in kinds
        ]
        added = [tool for tool in wanted if tool not in in_grant]
        data = formats.edit_list(document, grant_keys(role), add=added, remove=replaced)
    if not (known and known.tools):
        data = host.laid_out(data, role, wanted, providers)
    files = {} if data == document.data else {layout.PROVIDERS: Blob(data)}
    for tool in wanted:
        refuse_banned(tools, role, tool)
        if fault := limit_fault(host, tools.pinned, tool):
            raise RefusedError(fault.code, f"{tool} cannot be granted: {fault.why}")
        files |= _descriptions(tools, role, tool_of(tool), schema)
    return files


def plan_revoke(snapshot: Snapshot, role: str, tools: Sequence[str]) -> dict[str, Blob]:
    """The files that take the tools from `role`. Descriptions stay, since they are harmless."""
    providers = read_providers(snapshot)
    if providers is None:
        return {}
    data = formats.edit_list(providers.document, grant_keys(role), remove=tools)
    return {} if data == providers.document.data else {layout.PROVIDERS: Blob(data)}


def refuse_banned(tools: Toolbox, role: str, tool: str) -> None:
    if ban := tools.banned(role, tool):
        hints = {
            Ban.DENIED: _change_the_policy(tools.policy.name),
            Ban.RETIRED: "grant the tool that took its place",
            Ban.UNPINNED: tools.guess(tool) or f"see the pinned tools: {suggest('server list')}",
        }
        cause = f"{tool} cannot be granted to {role}: {ban.why}"
        raise RefusedError(ban.ban.value, cause, hints.get(ban.ban))


def refuse_undone(
    after: Snapshot, planned: Convergence, role: str, tools: Sequence[str], *, granted: bool
) -> None:
    """Refuse unless `tools` are still granted, or still not, once `after` has been converged."""
    in_grant = grants_of(after.changed(planned.files)).get(role, ())
    for (whose, tool), why in planned.regranted.items():
        is_meant = tool in tools or (not granted and tool_of(tool) in tools)
        if whose == role and is_meant and (tool in in_grant) != granted:
            raise _undone(why, planned.policy)


def refuse_overwritten(planned: Convergence, tool: str) -> None:
    """Refuse a description that converging would replace."""
    if layout.description_path(tool) in planned.files:
        raise _undone(f"describe {tool}: its schema differs from the policy's", planned.policy)


def why_unfit(tools: Toolbox, role: str, tool: str) -> str | None:
    """Why a glob passes over a tool that it matches."""
    if ban := tools.banned(role, tool):
        return ban.why
    is_unknown = tools.availability(tool) is Availability.UNKNOWN
    if is_unknown and (tools.why_dropped(tool) or tools.policy.role(role).prune):
        return tools.why_unknown(tool)
    if fault := limit_fault(tools.host, tools.pinned, tool):
        return fault.why
    return tools.fault(tool) or (None if tools.can_describe(tool) else "there is no schema for it")


def _descriptions(tools: Toolbox, role: str, tool: str, given: Schema | None) -> dict[str, Blob]:
    """The files to write, for the tool to be described as it should be."""
    if why := tools.why_dropped(tool):
        raise NotFoundError("unknown-tool", f"{tool} cannot be granted: {why}")
    if fault := tools.fault(tool):
        raise RefusedError("unusable-tool", f"{tool} cannot be granted: {fault}")
    path, found = layout.description_path(tool), tools.description(tool)
    files = {rewrite.path: Blob(rewrite.data) for rewrite in tools.rewrites(tool)}
    if given is None:
        if tools.can_describe(tool):
            return files
        guess = None if tool in tools.names else near_matches(tool, tools.names)
        raise RefusedError(
            "no-schema",
            f"{path} {state_of(None if isinstance(found, Schema) else found)}, "
            f"and the policy has no schema for {tool}",
            guess or f"give one: {suggest('grant', role, tool, '--schema', 'FILE')}",
        )
    if not tools.needs_file(tool):
        cause = f"{tool} is described by its server or its host, and a schema would have no effect"
        raise InvalidInputError("usage", cause, "leave out --schema")
    if isinstance(found, Schema) and given.means(found):
        return {name: blob for name, blob in files.items() if name != path}
    if fault := tools.host.schema_fault(given):
        raise InvalidInputError("invalid-schema", f"{tool} cannot be granted: {fault}")
    return files | {path: Blob(given.data)}


def _undone(why: str, policy: str) -> RefusedError:
    cause = f"the next converge would undo this ({why})"
    return RefusedError("would-be-undone", cause, _change_the_policy(policy))


def _change_the_policy(policy: str) -> str:
    if not policy.endswith(f":{layout.POLICY}"):
        return f"change the policy ({policy}) first"
    command = suggest("file edit", layout.POLICY, workspace=layout.DEFAULT)
    return f"change the policy first: {command}"
