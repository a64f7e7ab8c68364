"""Judge a logged call again, as far as its line allows."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from yogcfg.agents.permits import permit_of
from yogcfg.agents.withheld import RoleTools, role_tools
from yogcfg.calls.log import limit_digests
from yogcfg.calls.permit import RefusedCallError, check_call, looks_at_arguments
from yogcfg.calls.reading import Call
from yogcfg.errors import YogcfgError
from yogcfg.grants.providers import grants_of
from yogcfg.snapshot.tree import Snapshot
from yogcfg.workspace.context import Context

if TYPE_CHECKING:
    from yogcfg.calls.permit import Permit, ToolPermit

Chosen = Callable[[str], bool]


class UnjudgedError(Exception):
    """Its text says what the line lacks."""


class Role(NamedTuple):
    tools: RoleTools
    permit: "Permit"


class Roles:
    """The roles of each workspace's tip, or of one `snapshot` in place of them all."""

    def __init__(self, context: Context, snapshot: Snapshot | None = None) -> None:
        self._context, self._snapshot = context, snapshot
        self._read: dict[tuple[str, str], Role | None] = {}

    def get(self, workspace: str, role: str) -> Role | None:
        if (workspace, role) not in self._read:
            try:
                self._read[workspace, role] = self._role(workspace, role)
            except YogcfgError as error:
                raise error.within(workspace) from None
        return self._read[workspace, role]

    def of(self, call: Call, chosen: Chosen) -> Iterator[tuple[str, Role]]:
        """Those that the call is held to."""
        for name in dict.fromkeys((call.role, call.subagent or call.role)):
            if chosen(name) and (role := self.get(call.workspace, name)):
                yield name, role

    def _role(self, workspace: str, role: str) -> Role | None:
        snapshot = self._snapshot
        if snapshot is None and (tip := self._context.branches.find(workspace)):
            snapshot = self._context.store.snapshot(tip.commit)
        if snapshot is None or role not in grants_of(snapshot):
            return None
        tools = role_tools(self._context, workspace, snapshot, role, as_committed=True)
        return Role(tools, permit_of(tools))


def rejudge(rules: "ToolPermit | str | None", role: str, call: Call) -> None:
    """Raise `RefusedCallError` or `UnjudgedError`, unless `rules` allow the call."""
    if isinstance(rules, dict):
        if not looks_at_arguments(rules):
            return
        known = [part for part, digest in limit_digests(rules).items() if digest in call.limits]
        rules = without(rules, *known) if _lack(rules, call) else rules
        if why := _lack(rules, call):
            raise UnjudgedError(why)
    permit = {} if rules is None else {call.tool: rules}
    moved = check_call(permit, role, call.tool, call.arguments, call.folder, call.cwd)
    if moved and role != call.role and isinstance(rules, dict) and rules["is_pinned"]:
        raise RefusedCallError(f"its {min(moved)} must be an absolute path")  # as the gate says


def without(rules: "ToolPermit", *parts: str) -> "ToolPermit":
    changed: Any = {**rules, **{part: {} for part in parts}}
    return changed  # type: ignore[no-any-return]


def _lack(rules: "ToolPermit", call: Call) -> str | None:
    if not looks_at_arguments(rules):
        return None
    if call.arguments is None:
        return "the arguments were not logged"
    granted, denied = (
        {field for limits in part.values() for _, field, _ in limits}
        for part in (rules["grants"], rules["denials"])
    )
    known = rules["fields"].keys()
    for name in call.masked:
        # A denial also looks at other arguments than its own, as `check_call` says.
        is_tried = denied - known or (denied and rules["is_pinned"] and name not in known)
        if name in granted | denied or is_tried:
            return f"the argument {name} was masked or cut"
    return None
