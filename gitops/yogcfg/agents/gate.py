"""What the gate needs to know of the tip, and the command by which a host starts it."""

import importlib.util
import json
import os
import sys
from collections.abc import Collection, Sequence
from typing import Any

from yogcfg.agents.permits import permit_of
from yogcfg.agents.withheld import as_started, role_tools
from yogcfg.base.disk import Disk
from yogcfg.base.options import Options
from yogcfg.calls.log import log_name
from yogcfg.grants.providers import grants_of
from yogcfg.servers.commands.config import lasting_policy
from yogcfg.servers.entries import read_servers
from yogcfg.servers.names import server_of, shown_tool
from yogcfg.workspace.context import Context

_PACKAGES = ("yogcfg", "yogcfg_cli", "yogcfg_templates")
_START = "import sys; sys.path += sys.argv[2:]; import yogcfg_cli.gate as g; g.main()"
# The host adds a last argument, which says what is wanted of this run.
_MEMORY = "import sys; sys.path += sys.argv[2:-1]; import yogcfg_cli.memory_hooks as m; m.main()"


def gate_command(
    context: Context,
    workspace: str,
    role: str,
    guards: Collection[str],
    withheld: Collection[str],
    *,
    is_logged: bool,
) -> list[str]:
    """No variable and no file of the project can change which code it runs, or for which role."""
    specs = filter(None, map(importlib.util.find_spec, _PACKAGES))
    folders = [os.path.dirname(os.path.dirname(spec.origin or "")) for spec in specs]
    folders += [each for each in sys.path if each.endswith(("site-packages", "dist-packages"))]
    log = log_name(context.store.git_dir) if is_logged else None  # for when the tip cannot say
    policy = lasting_policy(context)
    session = [context.store.root, workspace, role, policy, [*guards], log, [*withheld]]
    return [sys.executable, "-IS", "-c", _START, json.dumps(session), *dict.fromkeys(folders)]


def memory_command(gate: Sequence[str]) -> list[str]:
    """The hooks that keep a role's memory are started as its gate is."""
    return [_MEMORY if word == _START else word for word in gate]


def read_gate(session: str, subagent: str | None, disk: Disk) -> dict[str, Any]:
    """The permit of the session's role and of the subagent's, and our name for each host's name."""
    repo, workspace, role, policy, guards, _, withheld = json.loads(session)
    context = Context.open(Options(repo=repo, policy=policy), disk)
    name, snapshot = context.read(f"config/{workspace}")
    tools = as_started(role_tools(context, name, snapshot, role), guards, withheld)
    permit, host, servers = permit_of(tools), tools.policy.host, read_servers(snapshot)
    names = dict(host.aliases)
    for tool, rules in permit.items():
        if server := servers.get(server_of(tool) or ""):
            names[shown_tool(tool, server.host_name)] = tool
            if not isinstance(rules, str):  # the proxy judges these, and can settle their paths
                permit[tool] = {**rules, "grants": {}, "denials": {}}
    permits = {role: permit}
    if subagent in grants_of(snapshot) and subagent and subagent != role:
        permits[subagent] = permit_of(role_tools(context, name, snapshot, subagent))
    logging, entries = tools.policy.calls, {name: each.fields() for name, each in servers.items()}
    return {
        "permits": permits,
        "names": names,
        "unchecked": host.data.get("plumbing", []),
        "commit": snapshot.commit,
        "log": log_name(context.store.git_dir) if logging.log else None,
        # Only if arguments are logged: the servers whose credentials are to be masked.
        "masking": json.dumps(entries) if logging.arguments else None,
    }
