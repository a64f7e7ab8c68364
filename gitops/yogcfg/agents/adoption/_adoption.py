"""Adopt a project, or follow it: agree to what it runs, ask its servers, and plan the files."""

import os
import shlex
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from yogcfg.agents.adoption import _project_merge as merge
from yogcfg.agents.adoption._last_adoption import last_adopted
from yogcfg.agents.adoption.adopted import Adopted, Place
from yogcfg.base.disk import Disk
from yogcfg.base.suggestions import suggest
from yogcfg.errors import ConflictError, YogcfgError
from yogcfg.grants.providers import grants_of, read_providers
from yogcfg.hosts.interface import Host
from yogcfg.hosts.project import ProjectConfig
from yogcfg.lineage.grant_history import revocations_in
from yogcfg.policy.policy import Policy
from yogcfg.policy.toolbox import Toolbox
from yogcfg.servers.commands import _grants
from yogcfg.servers.commands.asking import ask_servers, pinned
from yogcfg.servers.concealing import concealed, hiding
from yogcfg.servers.connection.asking import Offer
from yogcfg.servers.connection.locking import locked
from yogcfg.servers.credentials import field_secrets, with_variables
from yogcfg.servers.entries import Command, Endpoint, Server, entry_changes, read_servers
from yogcfg.servers.pins import PinnedTools, pin_folder
from yogcfg.servers.variables import VARIABLE, unsent_warnings
from yogcfg.snapshot import layout
from yogcfg.snapshot.plan import OPERATION_TRAILER
from yogcfg.snapshot.tree import Snapshot
from yogcfg.store.repository import Store
from yogcfg.workspace.fleet import Progress


class Adoption:
    """One project, read once. Until `ask` has run, new servers have entries and no pins."""

    def __init__(self, host: Host, folder: str, store: Store, tip: Snapshot) -> None:
        self._host, self._folder, self._tip = host, folder, tip
        self._files = host.read_project(Disk(), [folder])
        self._place, self._then = None, ProjectConfig()
        self._moved_from = None
        if last := last_adopted(store, tip, host):
            asked = {n: each for n, each in last.config.servers.items() if n not in last.failed}
            self._then = replace(last.config, servers=asked)
            if last.place and last.place.around(store, folder)[:1] != [folder]:
                self._moved_from = last.place.name
            elif last.place and last.place.commit:
                self._place = last.place  # so that another clone of the project changes nothing
        self._credentials: dict[str, str] = {}  # by the variables that stand for them
        self._passed_over: list[str] = []
        self._failed: dict[str, YogcfgError] = {}
        self._entries = {server.name: server for server in self._changed_servers()}
        self._offers: dict[str, Offer] | None = None
        self._warnings: list[str] = []

    def commands(self) -> list[str]:
        """What a person has to agree to before anything is started."""
        lines = [f"start the server {name}: {_spelt(s)}" for name, s in self._entries.items()]
        if lines and (variables := self._files.variables):
            shown = with_variables(Server("env", Command("", (), tuple(variables.items()))), {})
            lines.append(f"give each server these variables: {_spelt(shown)}")
        if self._moved_from:
            lines.append(f"follow this folder in place of the project {self._moved_from}")
        for role, agent in self._files.config.roles.items():
            old = self._then.roles.get(role)
            known = {*self._host.commands_of(old.settings if old else {})}
            new = (each for each in self._host.commands_of(agent.settings) if each not in known)
            mask = hiding(text for _, text in field_secrets(dict(agent.settings)))
            lines += [mask.text(f"let {role} run a hook, {hook}") for hook in new]
        return lines

    def ask(self, progress: Progress | None) -> None:
        """Start the servers that are new or have changed, as the host would start them."""
        environ = {**os.environ, **self._credentials, **self._host.server_variables(self._folder)}
        for name, server in self._entries.items():
            try:
                self._entries[name] = locked(
                    server, self._folder, warn=self._warnings.append, environ=environ
                )
            except YogcfgError as error:
                self._failed[name] = error
        servers = [each for name, each in self._entries.items() if name not in self._failed]
        answers, self._offers = ask_servers(servers, environ, progress, self._folder), {}
        for server in servers:
            self._warnings += unsent_warnings(server)
            if isinstance(answer := answers[server.launch], YogcfgError):
                self._failed[server.name] = answer
            else:
                self._offers[server.name] = answer

    def plan(
        self, store: Store, tip: Snapshot, start: Snapshot, policy_of: Callable[[Snapshot], Policy]
    ) -> tuple[Snapshot, list[str]]:
        """`start`, which is `tip` with a policy, after the merge; and all that was left out."""
        if any(tip.entry(p) != self._tip.entry(p) for p in (layout.ADOPTED, layout.SERVERS)):
            cause = "someone changed the workspace's servers or adopted the project meanwhile"
            raise ConflictError("tip-moved", cause, "run the command again")
        then, now = self._then, self._files.config
        after, failed = self._with_servers(merge.merged_policy(start, then, now))
        tools = Toolbox(policy_of(after), after)
        past = tip.commit and revocations_in(store, layout.DEFAULT, tip.commit, self._host)

        def is_revoked(role: str, tool: str) -> bool:
            # What an earlier merge took away, the project may give back.
            found = past.standing(role, tools.pinned.names(tool)) if past else ()
            return any(
                store.commit(e.commit).trailers.get(OPERATION_TRAILER) != "init" for e in found
            )

        roles = merge.RoleMerge(tools, then, now, PinnedTools(tip), is_revoked)
        after = roles.snapshot
        providers = read_providers(after)
        assert providers
        if any(self._host.guarding_keys(providers.settings(r)) for r in providers.roles):
            after = merge.with_guard_version(after)
        # A changed server that could not be asked stays as it was, so the record says that too.
        stale = {name: then.servers[name] for name in failed if name in then.servers}
        config = replace(now, servers={**now.servers, **stale})
        place = self._place or Place.of(store, self._folder)
        record = Adopted(place, config, tuple(name for name in failed if name not in stale))
        why = "a host cannot tell it from another of the server's tools"
        collisions = (t for pins in tools.pinned.servers.values() for t in pins.collisions)
        left_out = [*self._files.left_out, *self._passed_over, *failed.values(), *roles.left_out]
        left_out += [f"{tool}: {why}" for tool in collisions]
        return after.changed({layout.ADOPTED: record.blob()}), left_out

    def warnings(self, after: Snapshot) -> Iterator[str]:
        yield from self._warnings
        for name in sorted(self._credentials.keys() & _variables(read_servers(after).values())):
            yield f"a credential was replaced by ${{{name}}}: set that variable before a start"
        if self._entries and self._offers is None:
            yield "no server was started, so the roles lack the servers' tools"
            return
        had = grants_of(self._tip)
        for role, tools in grants_of(after).items():
            if not tools and had.get(role) != ():
                yield f"the role {role} has no tools"

    def _changed_servers(self) -> Iterator[Server]:
        """The entries to write, for the project's servers that are new, changed or failed."""
        ours = read_servers(self._tip)
        for name, now in self._files.config.servers.items():
            old = self._then.servers.get(name)
            if old == now:
                continue
            written = self._files.written[name]
            if old and name not in ours:
                self._passed_over.append(f"the server {name}: it was removed from the workspace")
            elif why := self._host.forbids(written, self._folder):
                self._failed[name] = YogcfgError("disabled", why)
            else:
                # Servers share one environment, so a credential takes no other server's variable.
                others = _variables(each for each in ours.values() if each.name != name)
                values = {**dict.fromkeys(others, ""), **self._credentials}
                theirs = with_variables(written, values)
                self._credentials |= {name: text for name, text in values.items() if text}
                yield merge.merged_server(old, now, theirs, ours.get(name))

    def _with_servers(self, after: Snapshot) -> tuple[Snapshot, dict[str, str]]:
        """And for each server that failed, a line that says so."""
        before, errors = after, dict(self._failed)
        gone = self._then.servers.keys() - self._files.config.servers.keys()
        for name in sorted(gone & read_servers(after).keys()):
            pins = {path: None for path, _ in after.walk(pin_folder(name))}
            entry = entry_changes(after, {name: None})
            after = after.changed({**entry, **pins, **_grants.revoke_all(after, name)})
        for name, server in self._entries.items():
            try:
                if self._offers is None:
                    after = after.changed(entry_changes(after, {name: server}))
                elif name in self._offers:
                    after = after.changed(pinned(after, server, self._offers[name]))
            except YogcfgError as error:
                errors[name] = error
        asked = [name for name in self._offers or () if name not in errors]
        after = after.changed(_grants.follow_pins(before, after, asked, {}))
        return after, {name: self._failure(name, error) for name, error in errors.items()}

    def _failure(self, name: str, error: YogcfgError) -> str:
        how = suggest("init", "--from", os.path.relpath(self._folder))
        launch = self._files.config.servers[name].launch
        if error.code == "login-required" and isinstance(launch, Endpoint):
            known = name in read_servers(self._tip)
            words = ("server update", name) if known else ("server add", name, "--url", launch.url)
            how = f"{suggest(*words, '--login')} && {how}"
        cause = error.cause.removeprefix(f"the server {name} ")
        return f"the server {name}: {cause}\nto try again: {how}"


def _variables(servers: Iterable[Server]) -> set[str]:
    return {found[1] for server in servers for found in VARIABLE.finditer(repr(server.fields()))}


def _spelt(server: Server) -> str:
    launch = concealed(server).launch
    if isinstance(launch, Command):
        settings = [f"{name}={shlex.quote(value)}" for name, value in launch.env]
        words = [launch.command, *launch.args] if launch.command else []
        return " ".join([*settings, *map(shlex.quote, words)])
    return " ".join([launch.url, *(f"({name}: {value})" for name, value in launch.headers)])
