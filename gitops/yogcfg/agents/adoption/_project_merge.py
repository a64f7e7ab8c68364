"""Merge what a project has changed since it was adopted into a workspace's own files.

A first adoption is a merge from an empty project. What the project has not changed stays as the
workspace has it. Where both changed one thing in two ways, nothing is guessed.
"""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from yogcfg import formats
from yogcfg.base.suggestions import suggest
from yogcfg.calls.limits import is_limited, tool_of
from yogcfg.errors import ConflictError
from yogcfg.grants.globs import Globs, is_glob
from yogcfg.grants.providers import grants_of, read_document, read_providers
from yogcfg.hosts.project import Agent, ProjectConfig
from yogcfg.policy.granting import plan_grant, plan_revoke
from yogcfg.policy.policy_file import WITH_GUARDS
from yogcfg.policy.toolbox import Toolbox
from yogcfg.servers.entries import Server, parse_server
from yogcfg.servers.names import server_of
from yogcfg.servers.pins import PinnedTools
from yogcfg.snapshot import layout
from yogcfg.snapshot.tree import Blob, Snapshot
from yogcfg.store.text_merge import merge_text

_DENIAL = "the project's settings deny it"  # the reason by which our entry in `deny` is found
_HEADING = b"# Each role, and its grant: the tools that it may call.\n"
_NOBODY = Agent("", Globs.of(()))


def merged_server(then: Server | None, now: Server, theirs: Server, ours: Server | None) -> Server:
    """`theirs` is `now` as this workspace would hold it. A lock is the workspace's own."""
    if ours is None:
        return theirs
    base, changed, wanted, fields = (_flat(each) for each in (then, now, theirs, ours))
    for key in {**base, **changed}:
        if base.get(key) != changed.get(key):
            if fields.get(key) not in (base.get(key), wanted.get(key)):
                raise _conflict(f"{'.'.join(key)} of the server {now.name}", layout.SERVERS)
            fields[key] = wanted.get(key)
    if fields.get(("url",)):
        fields["lock",] = None
    nested: dict[str, Any] = {}
    for (*outer, name), value in fields.items():
        if value is not None:
            (nested.setdefault(outer[0], {}) if outer else nested)[name] = value
    return parse_server(now.name, nested)


def merged_policy(snapshot: Snapshot, then: ProjectConfig, now: ProjectConfig) -> Snapshot:
    """One entry of the policy's `deny` follows the project's denials."""
    policy = read_document(snapshot, layout.POLICY)
    assert policy
    was, denied = then.denied.patterns, now.denied.patterns
    entries = policy.get(["deny"]) if isinstance(policy.get(["deny"]), list) else []
    at = next((n for n, entry in enumerate(entries) if entry.get("reason") == _DENIAL), None)
    added, data = sorted(denied - was), policy.data
    if at is None and added:
        entry = [{"tools": added, "reason": _DENIAL}]
        is_first = not entries
        data = (
            formats.set_value(policy, ["deny"], entry)
            if is_first
            else formats.edit_list(policy, ["deny"], add=entry)
        )
    elif at is not None and (added or {*entries[at]["tools"]} - (was - denied)):
        data = formats.edit_list(policy, ["deny", at, "tools"], add=added, remove=[*was - denied])
    elif at is not None:
        data = formats.delete_key(policy, ["deny", at] if entries[1:] else ["deny"])
    return snapshot.changed({layout.POLICY: Blob(data)})


def with_guard_version(snapshot: Snapshot) -> Snapshot:
    """An older release would start a role without its guards, so it is made to refuse."""
    policy = read_document(snapshot, layout.POLICY)
    assert policy
    version = max(policy.value["version"], WITH_GUARDS)
    return snapshot.changed({layout.POLICY: Blob(formats.set_value(policy, ["version"], version))})


class RoleMerge:
    """`tools` describes the tree to change, whose servers and policy are merged already.

    `offered` is what was pinned before that, and `is_revoked` asks the workspace's history.
    """

    def __init__(
        self,
        tools: Toolbox,
        then: ProjectConfig,
        now: ProjectConfig,
        offered: PinnedTools,
        is_revoked: Callable[[str, str], bool],
    ) -> None:
        self._tools, self._then, self._now, self._is_revoked = tools, then, now, is_revoked
        self._known = {*tools.policy.catalog, *offered.grantable()}
        self._names = [*sorted(tools.policy.catalog), *tools.pinned.grantable()]
        self.snapshot, self.left_out = tools.snapshot, list[str]()
        for role in {**now.roles, **then.roles, **grants_of(self.snapshot)}:
            self._merge(role)
        if tools.snapshot.entry(layout.PROVIDERS) is None:
            roles = self.snapshot.read(layout.PROVIDERS, formats.MAX_BYTES) or b""
            self._write(layout.PROVIDERS, _HEADING + roles)

    def _merge(self, role: str) -> None:
        old, new = self._then.roles.get(role), self._now.roles.get(role)
        exists = role in grants_of(self.snapshot)
        lost = [
            tool for tool in grants_of(self.snapshot).get(role, ()) if self._is_lost(role, tool)
        ]
        if lost:
            self.snapshot = self.snapshot.changed(plan_revoke(self.snapshot, role, lost))
        if new and old and not exists:
            if new != old:
                self.left_out.append(f"{new.file}: the role {role} was removed from the workspace")
        elif new:
            gained = list(self._gained(role, new, lost))
            if gained or not exists:
                tools = Toolbox(self._tools.policy, self.snapshot)
                self.snapshot = self.snapshot.changed(plan_grant(tools, role, gained, None))
            self._merge_settings(role, (old or _NOBODY).settings, new.settings)
            self._merge_soul(role, (old or _NOBODY).soul, new.soul)
        elif old and exists and not grants_of(self.snapshot)[role]:
            self._remove(role, old)

    def _is_lost(self, role: str, written: str) -> bool:
        then, now, host = self._then, self._now, self._tools.host
        grant, tool = host.canonical(written), host.canonical(tool_of(written))
        old, new = then.roles.get(role, _NOBODY), now.roles.get(role, _NOBODY)
        return (
            (then.gives(role, grant, host) and not now.gives(role, grant, host))
            or (tool in now.denied and tool not in then.denied)
            or (tool in new.without and tool not in old.without)
        )

    def _gained(self, role: str, agent: Agent, lost: list[str]) -> Iterator[str]:
        tools, host = self._tools, self._tools.host
        in_grant = set(map(host.canonical, grants_of(self.snapshot).get(role, ())))
        limited = (each for each in agent.tools.patterns if is_limited(each))
        for tool in (*self._names, *sorted(g for g in limited if tool_of(g) not in agent.tools)):
            was_given = tool_of(tool) in self._known and self._then.gives(role, tool, host)
            was_given &= not (is_limited(tool) and host.covered(tool, lost))  # it is now limited
            if was_given or host.covered(tool, in_grant) or not self._now.gives(role, tool, host):
                continue
            ban = tools.banned(role, tool)
            server = self._now.servers.get(server_of(tool) or "")
            why = (ban and ban.why) or tools.fault(tool) or host.why_dropped(tool, server)
            if not why and self._is_revoked(role, tool):
                why = f"it was revoked here; to give it back: {suggest('grant', role, tool)}"
            if why:
                self.left_out.append(f"{tool} of {role}: {why}")
            else:
                yield tool
        known = self._then.roles.get(role, _NOBODY).tools.patterns
        for name in sorted(set(map(tool_of, agent.tools.patterns - known))):
            if why := self._why_not(role, agent, name):
                self.left_out.append(f"{name} of {role}: {why}")

    def _why_not(self, role: str, agent: Agent, name: str) -> str | None:
        """Why a name in an agent's list gives nothing."""
        tools, server = self._tools, server_of(name)
        if server and server not in self._now.servers:
            return f"the project has no server {server} that {tools.host.title} would load"
        if is_glob(name) or (server and not tools.is_of_server(name)):
            return None  # its server was not asked, which is told once
        if name in agent.without:
            return "its agent file disallows it, or some of its calls"
        if ban := tools.banned(role, name):
            is_told = name in self._names and self._now.gives(role, name, tools.host)
            return None if is_told else ban.why
        if name not in self._names:
            guess = tools.guess(name)
            return f"{tools.host.name} does not know it{f'; {guess}' if guess else ''}"
        return None

    def _merge_settings(self, role: str, old: Mapping[str, Any], new: Mapping[str, Any]) -> None:
        for key in {**new, **old}:
            providers = read_providers(self.snapshot)
            assert providers
            ours, keys = providers.settings(role).get(key), ("roles", role, key)
            if new.get(key) in (old.get(key), ours):
                continue
            if ours != old.get(key):
                raise _conflict(f"the {key} of {role}", layout.PROVIDERS)
            if key in new:
                self._write(layout.PROVIDERS, formats.set_value(providers.document, keys, new[key]))
            else:
                self._write(layout.PROVIDERS, formats.delete_key(providers.document, keys))

    def _merge_soul(self, role: str, old: str, new: str) -> None:
        if old == new:
            return
        ours = self._soul(role)
        ending = b"\r\n" if b"\r\n" in ours else b"\n"
        base, theirs = (text.encode().replace(b"\n", ending) for text in (old, new))
        merged = theirs if ours == base else merge_text(base, ours, theirs)
        if merged is None:
            raise _conflict(f"the same lines of the text of {role}", _soul_path(role))
        self._write(_soul_path(role), merged)

    def _remove(self, role: str, old: Agent) -> None:
        """A role whose agent has gone goes too, unless the workspace has made it its own."""
        providers = read_providers(self.snapshot)
        assert providers
        if (providers.settings(role), self._soul(role)) == (old.settings, old.soul.encode()):
            self._write(layout.PROVIDERS, formats.delete_key(providers.document, ("roles", role)))
            self._write(_soul_path(role), b"")

    def _soul(self, role: str) -> bytes:
        return self.snapshot.read(_soul_path(role), formats.MAX_BYTES) or b""

    def _write(self, path: str, data: bytes) -> None:
        self.snapshot = self.snapshot.changed({path: Blob(data) if data else None})


def _soul_path(role: str) -> str:
    return f"{layout.SOULS}/{role}.md"


def _flat(server: Server | None) -> dict[tuple[str, ...], Any]:
    fields = server.fields() if server else {}
    flat: dict[tuple[str, ...], Any] = {}
    for key, value in fields.items():
        is_nested = key in ("env", "headers")
        flat |= (
            {(key, name): each for name, each in value.items()} if is_nested else {(key,): value}
        )
    return flat


def _conflict(what: str, path: str) -> ConflictError:
    cause = f"the project and the workspace have both changed {what}"
    hint = f"make them agree, in the project or with {suggest('file edit', path)}"
    return ConflictError("merge-conflict", cause, hint, path=path)
