"""Plan a grant or a revocation, and refuse one that the next converge would undo."""

from collections.abc import Sequence

from yogcfg import edit
from yogcfg.base.suggestions import suggest
from yogcfg.errors import InvalidInputError, NotFoundError, RefusedError, near_matches
from yogcfg.grants.convergence import Convergence
from yogcfg.grants.descriptions import Schema, checked_schema, description
from yogcfg.grants.findings import FindingKind
from yogcfg.grants.policy import Policy
from yogcfg.grants.providers import Providers, grant_keys, grants_of, read_providers
from yogcfg.snapshot import layout
from yogcfg.snapshot.tree import Blob, Snapshot


def given_schema(data: bytes, path: str) -> Schema:
    """The schema in a user's file. JSON keeps its bytes, and YAML becomes JSON."""
    document = edit.load(data, path)
    value = document.value
    if not isinstance(value, dict):
        cause = "a tool's input schema is an object"
        raise InvalidInputError("invalid-schema", cause, 'such as {"type": "object"}', path=path)
    # JSON Schema ignores unknown keys, so a whole tool definition would pass, and allow any input.
    if key := next((key for key in ("inputSchema", "input_schema") if key in value), None):
        cause, hint = "this is a whole tool definition", f"give only the value of {key}"
        raise InvalidInputError("invalid-schema", cause, hint, path=path, line=document.line([key]))
    text = Schema.of(value).data if document.yaml_root else data.removeprefix(b"\xef\xbb\xbf")
    return checked_schema(Schema(edit.load(text, "schema.json").value, text), path)


def plan_grant(
    snapshot: Snapshot, policy: Policy, role: str, tools: Sequence[str], schema: Schema | None
) -> dict[str, Blob]:
    """The files that give `role` the tools, each with its description."""
    providers = _providers_with(snapshot, role)
    document, keys = providers.document, grant_keys(role)
    if providers.roles[role].tools is None:
        data = edit.set_value(document, keys, list(tools))
    else:
        data = edit.edit_list(document, keys, add=tools)
    files = {} if data == document.data else {layout.PROVIDERS: Blob(data)}
    for tool in tools:
        if tool in policy.retired:
            cause = f"{tool} is retired under the policy {policy.name}, and cannot be called"
            raise RefusedError("retired-tool", cause, "grant the tool that took its place")
        if needed := _description_needed(snapshot, policy, role, tool, schema):
            files[layout.description_path(tool)] = Blob(needed.data)
    return files


def plan_revoke(snapshot: Snapshot, role: str, tools: Sequence[str]) -> dict[str, Blob]:
    """The files that take the tools from `role`. Descriptions stay, since they are harmless."""
    document = _providers_with(snapshot, role).document
    data = edit.edit_list(document, grant_keys(role), remove=tools)
    return {} if data == document.data else {layout.PROVIDERS: Blob(data)}


def refuse_undone(
    after: Snapshot, planned: Convergence, role: str, tools: Sequence[str], *, granted: bool
) -> None:
    """Refuse unless `tools` are still granted, or still not, once `after` has been converged."""
    held = grants_of(after.changed(planned.files)).get(role, ())
    for tool in tools:
        if (tool in held) == granted:
            continue
        changes = [
            found
            for found in planned.findings
            if found.kind is FindingKind.CHANGE and found.path == layout.PROVIDERS
        ]
        own = f"prune {tool} from {role}:" if granted else f"grant {tool} to {role}:"
        reasons = [found.message for found in changes if found.message.startswith(own)]
        rules = [f"a rule would {found.message}" for found in changes if found.code == "edit"]
        raise _undone("; ".join(reasons or rules), planned.policy)


def refuse_overwritten(planned: Convergence, tool: str) -> None:
    """Refuse a description that converging would replace."""
    if layout.description_path(tool) in planned.files:
        raise _undone(f"describe {tool}: its schema differs from the policy's", planned.policy)


def _providers_with(snapshot: Snapshot, role: str) -> Providers:
    providers = read_providers(snapshot)
    if providers is None:
        hint = f"write it: {suggest('file edit', layout.PROVIDERS)}"
        raise NotFoundError("unknown-path", "the file is missing", hint, path=layout.PROVIDERS)
    if role not in providers.roles:
        hint = near_matches(role, providers.roles) or f"the roles are: {', '.join(providers.roles)}"
        raise NotFoundError("unknown-role", f"there is no role {role}", hint, path=layout.PROVIDERS)
    return providers


def _description_needed(
    snapshot: Snapshot, policy: Policy, role: str, tool: str, given: Schema | None
) -> Schema | None:
    """The schema to commit for a tool, or None if the one that is there will do."""
    fixed, found = policy.schemas.get(tool), description(snapshot, tool)
    wanted = given or fixed
    if isinstance(found, Schema):
        return wanted if wanted and not edit.same(wanted.value, found.value) else None
    if wanted := wanted or (policy.engine.schemas.get(tool) if policy.engine else None):
        return wanted
    state = "is missing" if found is None else f"is invalid ({found.cause})"
    described = (name.removesuffix(".json") for name in snapshot.list(layout.DESCRIPTIONS))
    known = {*policy.catalog, *described}
    guess = None if tool in known else near_matches(tool, known)
    raise RefusedError(
        "no-schema",
        f"{layout.description_path(tool)} {state}, and the policy has no schema for {tool}",
        guess or f"give one: {suggest('grant', role, tool, '--schema', 'FILE')}",
    )


def _undone(why: str, policy: str) -> RefusedError:
    return RefusedError(
        "would-be-undone",
        f"the next converge would undo this ({why})",
        f"change the policy ({policy}) first"
        if layout.POLICY not in policy
        else "change the policy first: "
        + suggest("file edit", layout.POLICY, workspace=layout.DEFAULT),
    )
