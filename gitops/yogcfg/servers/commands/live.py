"""Compare the servers that roles use with their pins.

What the proxy would not serve is a problem, and never a change: only a person may approve a new
definition. The result depends on more than commits, so it must never be cached.
"""

import copy
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from yogcfg.base.suggestions import addressing, as_argument, suggest
from yogcfg.errors import YogcfgError
from yogcfg.grants.findings import Finding, FindingKind, note, problem
from yogcfg.grants.providers import granted_names
from yogcfg.servers.commands.asking import Answers, ask_servers, site_of
from yogcfg.servers.connection.asking import Offer
from yogcfg.servers.entries import Server, read_servers
from yogcfg.servers.memory_server import is_memory
from yogcfg.servers.names import grant_name, server_of
from yogcfg.servers.pins import INSTRUCTIONS, Definition, Pins, as_pinned, pin_folder
from yogcfg.servers.revisions import for_revision
from yogcfg.servers.substance import is_upgrade, substantial_changes
from yogcfg.snapshot import layout
from yogcfg.snapshot.tree import Snapshot
from yogcfg.workspace.context import Context
from yogcfg.workspace.fleet import Progress


@dataclass(frozen=True)
class LiveCheck:
    """Problems and notes. With an `error`, some server could not be compared."""

    findings: tuple[Finding, ...] = ()
    error: YogcfgError | None = None


def check_live(
    context: Context,
    snapshots: Mapping[str, Snapshot],
    progress: Progress | None,
    answers: dict[str | None, Answers],
) -> dict[str, LiveCheck]:
    """Start or reach each server that a role of these workspaces uses, and compare.

    A run over several repositories passes one `answers` to each call, and so asks a server once
    for each folder.
    """
    used: dict[str, list[Server]] = {}
    checks: dict[str, LiveCheck] = {}
    for name, snapshot in snapshots.items():
        try:
            used[name] = _used_servers(snapshot)
        except YogcfgError as error:
            checks[name] = LiveCheck(error=error)
    sites = {name: site_of(context, name, snapshots[name]) for name in used}
    for folder, environ in dict(sites.values()).items():
        known = answers.setdefault(folder, {})
        here = (each for name in used if sites[name][0] == folder for each in used[name])
        unasked = [each for each in here if each.launch not in known]
        known.update(ask_servers(unasked, environ, progress, folder))
    for name, servers in used.items():
        with addressing(workspace=as_argument(name)):
            checks[name] = _check(snapshots[name], servers, answers[sites[name][0]])
    return checks


def _used_servers(snapshot: Snapshot) -> list[Server]:
    servers = read_servers(snapshot)
    named = set(map(server_of, granted_names(snapshot))) if servers else set()
    return [server for server in servers.values() if server.name in named]


def _check(snapshot: Snapshot, servers: list[Server], answers: Answers) -> LiveCheck:
    findings: list[Finding] = []
    errors: list[YogcfgError] = []
    for server in servers:
        answer = answers[server.launch]
        if isinstance(answer, YogcfgError):
            errors.append(answer)
            continue
        try:
            findings += _compared(
                Pins(snapshot, server.name), answer, granted_names(snapshot), is_memory(server)
            )
        except YogcfgError as error:
            errors.append(error)
    findings.sort(key=lambda found: found.kind is not FindingKind.PROBLEM)
    if not errors:
        return LiveCheck(tuple(findings))
    first = copy.copy(errors[0])  # workspaces share an answer, and each will put its name on it
    first.cause = "\n".join([first.cause, *(other.message for other in errors[1:])])
    return LiveCheck(tuple(findings), first)


def _compared(pins: Pins, offer: Offer, granted: set[str], is_own: bool) -> Iterator[Finding]:
    server, comparable = pins.server, offer.echoes.comparable
    live: dict[str, list[Definition]] = {}
    for definition in offer.tools:
        live.setdefault(definition["name"], []).append(definition)
    review = f"review it with {suggest('server update', server)}"
    for tool, path in pins.paths.items():
        name, pin, offered = grant_name(server, tool), pins.definition(tool), live.get(tool, [])
        parts = dict.fromkeys(
            part
            for each in offered
            for is_newer in (False, True)
            for part in substantial_changes(
                for_revision(pin, is_newer=is_newer),
                for_revision(each, is_newer=is_newer),
                comparable,
            )
        )
        if not offered:
            code, what = "live-tool-gone", "the server no longer has it"
        elif is_own and all(is_upgrade(pin, each) for each in offered):
            continue
        elif parts:
            code, what = "live-tool-changed", f"the server changed its {' and '.join(parts)}"
        elif not all(offer.echoes.same(pin, each) for each in offered):
            what = "its wording or other details differ; the proxy serves the pin"
            yield note("live-tool-reworded", f"{name}: {what}", path)
            continue
        else:
            continue
        if name in granted:
            yield problem(code, f"{name} is granted, but {what}; {review}", path)
        else:
            yield note(code, f"{name} is not granted, and {what}", path)
    if added := [offer.echoes.mask.text(tool) for tool in live if tool not in pins.paths]:
        what = f"the server {server} has tools that are not pinned: {', '.join(added)}"
        yield note("live-tool-added", what, layout.SERVERS)
    if not is_own and not offer.echoes.same(as_pinned(offer.instructions), pins.instructions):
        what = f"the instructions of {server} differ; the proxy serves the pinned ones"
        yield note("live-instructions", what, f"{pin_folder(server)}/{INSTRUCTIONS}")
