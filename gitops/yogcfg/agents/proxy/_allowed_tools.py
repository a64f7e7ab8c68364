"""What the tip lets a role have of one server, at this very moment.

An answer is kept with the content of every file that it was read from: the refs, the repository's
config, a policy on disk. It is used again only if they all read the same, so no clock or
timestamp can delay a revocation.
"""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from yogcfg.agents.permits import permit_of
from yogcfg.agents.withheld import (
    GUARDS_IN_FORCE,
    WITHHELD_AT_START,
    RoleTools,
    as_started,
    role_tools,
)
from yogcfg.base.disk import Disk, Observed, Probe, is_unchanged
from yogcfg.errors import YogcfgError
from yogcfg.policy.policy import CallLogging
from yogcfg.policy.toolbox import banned
from yogcfg.servers.entries import Server, read_servers, server_named
from yogcfg.servers.names import grant_name
from yogcfg.servers.pins import Definition, Pins
from yogcfg.workspace.context import Context

if TYPE_CHECKING:
    from yogcfg.calls.permit import Permit


@dataclass(frozen=True)
class AllowedTools:
    """While the workspace cannot be read, `trouble` says why, and nothing is allowed."""

    tools: Mapping[str, Definition] = field(default_factory=dict)
    instructions: str | None = None
    expose: tuple[str, ...] = ()
    role: str = ""
    permit: "Permit" = field(default_factory=dict)
    trouble: str | None = None
    # For the log.
    workspace: str = ""
    commit: str | None = None
    logging: CallLogging = field(default_factory=CallLogging)
    servers: tuple[Server, ...] = ()


class Watcher:
    def __init__(self, context: Context, workspace: str, server: str, role: str) -> None:
        """It fails if the first reading does, since a mistake is best met at the start."""
        self._options = context.options._replace(repo=context.options.repo or context.store.root)
        self._workspace, self._server, self._role = workspace, server, role
        self._context = context
        self._opened: dict[Probe, Observed] | None = None
        self._seen: dict[Probe, Observed] | None = None
        self._allowed = self._read()

    def now(self) -> AllowedTools:
        """The same object for as long as nothing has changed."""
        if not is_unchanged(self._seen):
            try:
                self._allowed = self._read()
            except (YogcfgError, OSError) as error:
                last = self._allowed
                logging = CallLogging(last.logging.log)
                self._allowed = AllowedTools(
                    trouble=str(error), workspace=last.workspace, logging=logging
                )
        return self._allowed

    def _read(self) -> AllowedTools:
        self._seen = None  # and stays so after a failure, which may lie in an object
        if not is_unchanged(self._opened):
            self._opened = None
            self._context = Context.open(self._options, Disk(remember=True))
            self._opened = self._context.store.disk.seen
        self._context = self._context.fresh()
        disk = self._context.store.disk
        disk.seen = None if self._opened is None else dict(self._opened)
        name, snapshot = self._context.read(self._workspace)
        try:
            granted = role_tools(self._context, name, snapshot, self._role)
            server = server_named(snapshot, self._server)
            told = (os.environ.get(each, "") for each in (GUARDS_IN_FORCE, WITHHELD_AT_START))
            granted = as_started(granted, *(each.split(",") for each in told))
            pins = granted.pinned.servers[self._server]
            permit = _permit(pins, granted)
            tools = {t: pins.definition(t) for t in permit if not isinstance(permit[t], str)}
            allowed = AllowedTools(tools, pins.instructions, server.expose, self._role, permit)
        except YogcfgError as error:
            raise error.within(name) from None
        self._seen = disk.seen
        return replace(
            allowed,
            workspace=name,
            commit=snapshot.commit,
            logging=granted.policy.calls,
            servers=(*read_servers(snapshot).values(),),
        )


def _permit(pins: Pins, granted: RoleTools) -> "Permit":
    """For each pinned tool, by the server's own name for it."""
    ours, permit = permit_of(granted, pins.grantable), {}
    for tool in pins.paths:
        name = grant_name(pins.server, tool)
        # A ban says more than that the tool is not granted.
        ban = None if name in ours else banned(granted.policy, granted.pinned, granted.role, name)
        permit[tool] = ours.get(name) or (
            ban.why if ban else f"it is not granted to {granted.role}"
        )
    return permit
