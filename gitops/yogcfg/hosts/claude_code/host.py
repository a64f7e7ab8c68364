"""What Claude Code needs of a workspace. Its start and its projects load only when asked for."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from yogcfg import formats
from yogcfg.base.disk import Disk
from yogcfg.base.text import decode
from yogcfg.calls.limits import Limits, tool_of
from yogcfg.errors import InvalidInputError
from yogcfg.grants.findings import Finding, problem
from yogcfg.hosts.claude_code import guards, rules
from yogcfg.hosts.interface import (
    Availability,
    Config,
    Guard,
    Host,
    HostStart,
    RoleSetup,
    StartHooks,
)
from yogcfg.servers.entries import Server, read_servers
from yogcfg.servers.names import server_of, shown_tool
from yogcfg.snapshot import layout
from yogcfg.snapshot.tree import Snapshot

if TYPE_CHECKING:
    from yogcfg.hosts.project import ProjectFiles

LONGEST_NAME = 128
RESERVED_SERVERS = (
    *("workspace", "computer-use", "claude-in-chrome"),
    *("Claude Preview", "Claude Browser"),
)


class ClaudeCode(Host):
    name = "claude-code"
    title = "Claude Code"
    table = "claude-code"
    starter = "claude-code"
    program = "claude"
    project_paths = (".claude", ".mcp.json")

    def availability(
        self, is_vouched: Callable[[], bool], is_described: Callable[[], bool]
    ) -> Availability:
        return Availability.UNKNOWN

    def why_ignored(self, is_known: Callable[[], bool]) -> str | None:
        return None if is_known() else f"{self.name} does not know it, and would drop it silently"

    def needs_description(self, tool: str, *, is_pinned: bool) -> bool:
        # It brings its own. Any other name is reported as unknown, and no schema would help.
        return False

    def rule_limits(self, tool: str, scope: str) -> Limits:
        return rules.granted(tool, scope)

    def denied_calls(self, tool: str, scope: str) -> list[tuple[str, Limits]]:
        return [*rules.denied(self.canonical(tool), scope)]

    def limited_fields(self, tool: str) -> tuple[str, ...]:
        return rules.SCOPES.get("Bash" if tool == "PowerShell" else tool, ())[1:]

    def cannot_limit(self, *, is_pinned: bool) -> str | None:
        return None

    def kept_while_running(self, revoked: Iterable[str]) -> list[str]:
        return []  # the gate follows the tip

    def findings(self, committed: Config, converged: Config) -> Iterator[Finding]:
        yield from super().findings(committed, converged)
        file, servers = layout.PROVIDERS, read_servers(converged.snapshot)
        if not converged.providers.roles:
            yield problem("missing-role", "there are no roles", file, 1)
        for name, role in converged.providers.roles.items():
            line = committed.providers.line(name)
            if role.tools is None:
                message = f"{name} has no tools list; for no tools, write `tools: []`"
                yield problem("incomplete-role", message, file, line)
            for key, value in converged.providers.settings(name).items():
                if wanted := guards.fault(key, value):
                    code = "invalid-model" if key == "model" else "invalid-setting"
                    yield problem(code, f"the {key} of {name} must be {wanted}", file, line)
            try:
                _soul(converged.snapshot, name)
            except InvalidInputError as error:
                yield problem(error.code, error.cause, error.path, error.line)
            for tool in role.tools or ():
                if dropped := _why_dropped(tool_of(tool), servers.get(server_of(tool) or "")):
                    code, why = dropped
                    message = f"Claude Code would drop {tool} silently: {why}"
                    yield problem(code, message, file, committed.providers.line(name, tool))

    def why_dropped(self, tool: str, server: Server | None) -> str | None:
        return (dropped := _why_dropped(tool, server)) and dropped[1]

    def runs_subagents(self, grants: Iterable[str]) -> bool:
        return any(self.canonical(tool_of(grant)) in ("Agent", "Workflow") for grant in grants)

    def guarding_keys(self, settings: Mapping[str, Any]) -> list[str]:
        return [key for key in guards.KEYS if settings.get(key)]

    def guards(self, settings: Mapping[str, Any]) -> Iterator[Guard]:
        return guards.guards(settings, self.aliases)

    def tightened(self, ours: Mapping[str, Any], theirs: Mapping[str, Any]) -> dict[str, Any]:
        return guards.tightened(ours, theirs)

    def commands_of(self, settings: Mapping[str, Any]) -> Iterator[str]:
        return guards.hook_lines(settings)

    def start(self, setup: RoleSetup, command: Sequence[str], disk: Disk) -> HostStart:
        from yogcfg.hosts.claude_code.start import ClaudeStart

        return ClaudeStart(setup, command, disk, _soul(setup.snapshot, setup.role))

    def hooks(self) -> StartHooks:
        from yogcfg.hosts.claude_code import hooks

        return StartHooks(hooks.FILE, hooks.settings, hooks.with_hooks)

    def read_project(self, disk: Disk, folders: Sequence[str]) -> "ProjectFiles":
        from yogcfg.hosts.claude_code.project import read_project

        return read_project(self, disk, folders)

    def server_variables(self, folder: str) -> dict[str, str]:
        from yogcfg.hosts.claude_code.settings import Settings

        return {**Settings.at(Disk(), folder).variables, "CLAUDE_PROJECT_DIR": folder}

    def forbids(self, server: Server, folder: str) -> str | None:
        from yogcfg.hosts.claude_code.settings import MANAGED, Settings

        settings = Settings.at(Disk(), folder)
        return settings.only("project").refusal(server) or settings.only(MANAGED).refusal(server)


def _why_dropped(tool: str, server: Server | None) -> tuple[str, str] | None:
    if server and server.shown_name in RESERVED_SERVERS:
        return "reserved-server", f"it keeps the name {server.shown_name} for a server of its own"
    if len(shown_tool(tool, server.host_name if server else None)) > LONGEST_NAME:
        return "long-name", f"the name is over {LONGEST_NAME} characters"
    return None


def _soul(snapshot: Snapshot, role: str) -> str:
    path = f"{layout.SOULS}/{role}.md"
    text = decode(snapshot.read(path, formats.MAX_BYTES) or b"", path)
    if "\0" in text:
        raise InvalidInputError("invalid-soul", "has a NUL character; is it UTF-16?", path=path)
    return text.replace("\r\n", "\n").strip()
