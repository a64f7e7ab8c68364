"""Note the names and globs of a policy that match nothing.

One workspace may well lack a role or a server that another has, so all of them are asked. They are
read only until everything has matched, and most often `default` is enough.
"""

from collections.abc import Iterable, Iterator

from yogcfg.calls.limits import tool_of
from yogcfg.errors import YogcfgError, near_matches
from yogcfg.grants.findings import Finding, note
from yogcfg.grants.globs import Globs, is_glob, nearly_matches
from yogcfg.grants.providers import grants_of
from yogcfg.policy.policy import Policy
from yogcfg.policy.toolbox import Toolbox
from yogcfg.servers.names import spelt_glob
from yogcfg.snapshot import layout
from yogcfg.snapshot.tree import Snapshot

_SOURCES = (layout.PROVIDERS, layout.SERVERS, layout.PINS, layout.DESCRIPTIONS)


def unmatched_notes(policy: Policy, trees: Iterable[Snapshot]) -> Iterator[Finding]:
    policy = policy.whole
    host, roles, tools = policy.host, _role_entries(policy), _tool_entries(policy)
    known_roles, in_grant, read = set[str](), set[str](), set[object]()
    known = {*host.tools, *host.injected, *host.aliases, *host.retired, *policy.tools}
    try:
        for tree in trees if roles or tools else ():
            if (key := tuple(map(tree.entry_or_link, _SOURCES))) in read:
                continue
            read.add(key)
            grants = grants_of(tree)
            known_roles.update(grants)
            in_grant.update(tool_of(tool) for each in grants.values() for tool in each)
            toolbox = Toolbox(policy, tree)
            known.update(in_grant, toolbox.names)
            if tree.entry(layout.RENAMES):  # a denial of a tool's former name still holds
                known.update(*map(toolbox.pinned.names, toolbox.pinned.grantable()))
            roles = [each for each in roles if not _matches(Globs.of([each[1]]), known_roles)]
            tools = [each for each in tools if not _matches(host.globs([each[1]]), known)]
            if not (roles or tools):
                return
        tools = [(does, name) for does, name in tools if not any(policy.rows_on(name))]
    except YogcfgError:  # that workspace's own row says so, and it may hold anything
        return
    # One that nearly matches a granted tool is noted in the workspace that holds it.
    tools = [each for each in tools if not any(nearly_matches(each[1], tool) for tool in in_grant)]
    for kind, entries, names in (("role", roles, known_roles), ("tool", tools, known)):
        for does, name in entries:
            message = f"the policy {does} {name}, and no workspace has such a {kind}"
            yield note("no-effect", "; ".join(filter(None, (message, near_matches(name, names)))))


def _role_entries(policy: Policy) -> list[tuple[str, str]]:
    """A missing role that `roles` names outright is a problem, and no mere note."""
    denied = {name for each in policy.denials if each.roles for name in each.roles.patterns}
    entries = [("denies tools to", name) for name in sorted(denied)]
    entries += [("has settings for", name) for name in policy.roles if is_glob(name)]
    return [each for each in entries if each[1] != "*"]


def _tool_entries(policy: Policy) -> list[tuple[str, str]]:
    denied = {name for each in policy.denials for name in each.tools.patterns}
    denied |= {tool_of(calls.rule) for each in policy.denials for calls in each.calls}
    retired = policy.retired.patterns - policy.host.globs(policy.host.retired).patterns
    entries = []
    for does, names in (("denies", denied), ("retires", retired)):
        respelt = {spelt_glob(name) for name in names if spelt_glob(name) != name}
        entries += [(does, name) for name in sorted(names - respelt)]
    # A policy that lists no tools makes no claim about any but those of servers.
    return [each for each in entries if policy.catalog or each[1].startswith("mcp__")]


def _matches(globs: Globs, names: Iterable[str]) -> bool:
    return any(name in globs for name in names)
