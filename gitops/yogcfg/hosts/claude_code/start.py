"""Turn a role into Claude Code's flags, less whatever Claude Code alone would refuse here."""

import hashlib
import json
import os
import re
import shlex
from collections.abc import Mapping, Sequence
from typing import Any

from yogcfg import formats
from yogcfg.base.disk import Disk
from yogcfg.base.secrets import redacted
from yogcfg.errors import InvalidInputError, NotFoundError, RefusedError
from yogcfg.hosts.claude_code import guards
from yogcfg.hosts.claude_code.arguments import OR_ENV_ONLY, Arguments
from yogcfg.hosts.claude_code.memory import MemoryHooks
from yogcfg.hosts.claude_code.settings import (
    FLAG,
    MANAGED,
    SOURCES,
    Settings,
    has_front_matter_hooks,
    personally_disabled,
    read_object,
)
from yogcfg.hosts.interface import HostStart, Keep, Memory, Proxies, RoleSetup
from yogcfg.servers.credentials import field_secrets
from yogcfg.servers.entries import Server
from yogcfg.servers.names import spelt

# `--restricted` withdraws these, unless `--tools` names them as ours would.
_RESTRICTED = (
    "Bash",
    "CronCreate",
    "Monitor",
    "PowerShell",
    "RemoteTrigger",
    "WebFetch",
    "Workflow",
)
_ALSO_THE_HOSTS = ("Read(", "Agent(", "Task(", "Skill(")
_SKIP_HOOKS = {"--bare": "CLAUDE_CODE_SIMPLE", "--safe-mode": "CLAUDE_CODE_SAFE_MODE"}


class ClaudeStart(HostStart):
    def __init__(self, setup: RoleSetup, command: Sequence[str], disk: Disk, soul: str) -> None:
        super().__init__(setup, command, disk)
        self._soul, self._arguments = soul, Arguments(() if setup.env_only else command[1:])
        if not setup.env_only and os.path.basename(command[0]) != "claude":
            cause = f"{command[0]} is not claude, and might not pass the role's flags on to it"
            raise RefusedError("not-the-engine", cause, f"start claude itself; {OR_ENV_ONLY}")
        self._arguments.refuse_widening(setup.settings, has_soul=bool(soul))
        self._folder, self._own = os.getcwd(), self._own_settings()
        sources = (self._arguments.values("--setting-sources") or [",".join(SOURCES)])[-1]
        chosen = [each.strip() for each in sources.split(",")]
        self._settings = Settings.at(disk, self._folder, chosen, self._own)
        self._is_restricted = self._is_asked("--restricted", "CLAUDE_CODE_RESTRICTED")
        self._memory: MemoryHooks | None = None

    def is_set(self, variable: str) -> bool:
        is_given = variable == "CLAUDE_PROJECT_DIR" or variable in self._settings.variables
        return is_given or super().is_set(variable)

    def refuses_tool(self, tool: str) -> str | None:
        return "claude is restricted" if self._is_restricted and tool in _RESTRICTED else None

    def refuses_server(self, server: Server) -> str | None:
        if spelt(server.shown_name) in personally_disabled(self.disk, self._folder):
            return "disabledMcpjsonServers in .claude.json names its server"
        return self._settings.unknown or self._settings.refusal(server)

    def drops(self, guard: str) -> str | None:
        is_hook = guard not in self.setup.settings.values()
        return super().drops(guard) if self.setup.env_only or not is_hook else self._hooks_off()

    def blocks_proxy(self, server: Server, proxy: Sequence[str]) -> str | None:
        managed = self._settings.only(MANAGED)
        if self.setup.env_only or not managed.last("allowManagedMcpServersOnly"):
            return None
        if managed.admits_command(server.shown_name, proxy):
            return None
        return f"the managed allowedMcpServers would block its proxy, {json.dumps(list(proxy))}"

    def lacks_gate(self) -> str | None:
        return "--env-only cannot pass the check on" if self.setup.env_only else self._hooks_off()

    def keep_memory(self, memory: Memory) -> tuple[str | None, str | None]:
        off = "--env-only adds no hooks" if self.setup.env_only else self._hooks_off()
        self._memory = MemoryHooks(memory, self.setup, self._arguments, self._settings, off)
        return self._memory.lacks()

    def command_line(
        self, built_in: Sequence[str], proxies: Proxies, gate: Sequence[str], keep: Keep
    ) -> list[str]:
        if self.setup.env_only:
            return list(self.command)
        for tool in built_in:
            if tool == "default" or not re.fullmatch(r"[\w-]+", tool):
                cause = f"claude would read the name {tool!r} as other tools"
                raise RefusedError("invalid-tool-name", cause, "revoke it")
        role, given = self.setup.settings, self._arguments
        flags = [f"--tools={','.join(built_in)}"]
        flags.append(f"--mcp-config={json.dumps({'mcpServers': proxies})}")
        for key, flag in (("model", "model"), ("effort", "effort"), ("maxTurns", "max-turns")):
            if role.get(key):
                flags.append(f"--{flag}={role[key]}")
        mode, usual = role.get("permissionMode"), self._settings.last("permissions", "defaultMode")
        if mode and not guards.rank(usual) < min(guards.rank(mode), guards.rank("default")):
            flags.append(f"--permission-mode={mode}")
        if role.get("isolation") and not given.has("-w", "--worktree"):
            flags.append("--worktree")
        if self._soul:
            folder = keep({"soul.md": self._soul.encode()})
            flags.append(f"--append-system-prompt-file={folder}/soul.md")
        # Otherwise a continued conversation keeps the soul that it began with.
        flags.append("--system-prompt-snapshot=off")
        # Only Claude Code can keep a denied file out of a search, or out of an @ mention.
        hidden = (rule for rule in self.setup.denied if rule.startswith(_ALSO_THE_HOSTS))
        flags += [f"--disallowedTools={rule}" for rule in hidden]
        flags += self._memory.flags() if self._memory else []
        settings = self._settings_flags(proxies, gate, keep)
        words = given.without("--settings") if settings else given.words
        return [self.command[0], *flags, *settings, "--no-chrome", "--strict-mcp-config", *words]

    def variables(self, built_in: Sequence[str], proxies: Proxies, keep: Keep) -> dict[str, str]:
        """The handover fills this in. That it is there says that our hook will show the notices."""
        return {"YOGCFG_NOTICES": ""} if self._has_screen() and not self.lacks_gate() else {}

    def _has_screen(self) -> bool:
        """It then covers what was printed before, and a line on stderr would spoil it."""
        return not self._arguments.has("-p", "--print")

    def _settings_flags(self, proxies: Proxies, gate: Sequence[str], keep: Keep) -> list[str]:
        """Only the last `--settings` counts, so the user's own is merged into ours."""
        flags, ours = [], dict[str, Any]()
        own = self._own.value if self._own else {}
        if self.setup.is_agent and self._settings.only(*SOURCES).last("agent"):
            ours["agent"] = own.get("agent", "")  # as `--agent` would, the role takes its place
        if proxies and self._settings.limits_servers:
            commands = [[each["command"], *each["args"]] for each in proxies.values()]
            listed = own.get("allowedMcpServers") or []
            ours["allowedMcpServers"] = [*listed, *({"serverCommand": each} for each in commands)]
        if not self._hooks_off():
            hooks = guards.hooks_to_run(self.setup.settings)
            for event, matcher, command in self._memory.hooks() if self._memory else ():
                hooks.setdefault(event, []).append(self._hook(matcher, shlex.join(command)))
            check = self._hook("*", f"{shlex.join(gate)} || exit 2")
            hooks.setdefault("PreToolUse", []).append(check)
            for event in ("SessionStart", "UserPromptSubmit") if self._has_screen() else ():
                hooks.setdefault(event, []).append(self._hook("*", f"{shlex.join(gate)} || true"))
            ours["disableAllHooks"] = False
            # The `env` of `.claude.json` could set these, and that file changes too often to read.
            ours["env"] = (own.get("env") or {}) | dict.fromkeys(_SKIP_HOOKS.values(), "")
            if self._own:
                # Claude Code ignores all of `--settings` if one value in it is invalid.
                flags.append(f"--plugin-dir={keep(_plugin(hooks))}")
            else:
                ours["hooks"] = hooks
        if not ours:
            return []
        text = json.dumps({**own, **ours})
        is_private = redacted(text) != text or any(field_secrets(dict(self.setup.settings)))
        if is_private or (self._own and self._own.path != FLAG):  # `ps` shows a command line
            text = f"{keep({'settings.json': text.encode()})}/settings.json"
        return [*flags, f"--settings={text}"]

    def _hook(self, matcher: str, line: str) -> dict[str, Any]:
        hook: dict[str, Any] = {"type": "command", "command": line}
        if self._settings.variable("CLAUDE_CODE_SHELL_PREFIX"):  # it would run in our place
            hook |= {"command": "/bin/sh", "args": ["-c", line]}
        return {"matcher": matcher, "hooks": [hook]}

    def _hooks_off(self) -> str | None:
        """Why the gate and the role's hooks will not run."""
        settings = self._settings
        for flag, variable in _SKIP_HOOKS.items():
            if self._is_asked(flag, variable):
                return f"{flag} skips hooks"
        if settings.unknown:
            return settings.unknown
        managed = settings.only(MANAGED)
        keys = ("disableAllHooks", "allowManagedHooksOnly")
        if any(map(managed.last, keys)) or settings.only_from_plugins("hooks"):
            return "the managed settings allow no hook of ours"
        in_files = settings.only(*SOURCES).last("disableAllHooks")
        if not (in_files or settings.last("disableAllHooks")):
            return None
        # Overruling the switch is safe only where it turns on nothing but the role's hooks.
        others = ("hooks", "enabledPlugins", "statusLine", "subagentStatusLine", "fileSuggestion")
        if (
            (in_files and self._own)
            or any(map(settings.mapping, others))
            or self._arguments.has("--plugin-dir", "--plugin-url", "--add-dir")
            or has_front_matter_hooks(self.disk, self._folder)
        ):
            return "disableAllHooks is set"
        return None

    def _is_asked(self, flag: str, variable: str) -> bool:
        return self._arguments.has(flag) or self._settings.is_on(variable)

    def _own_settings(self) -> formats.Document | None:
        given = self._arguments.values("--settings")
        if not given:
            return None
        if given[-1].lstrip().startswith("{"):
            document = formats.load(os.fsencode(given[-1]), FLAG, duplicate_keys=True)
            if not isinstance(document.value, dict):
                raise InvalidInputError("not-a-mapping", "claude's --settings is no JSON object")
            return document
        if not self.disk.exists(given[-1]):
            raise NotFoundError("unknown-path", "there is no such file", path=given[-1])
        return read_object(self.disk, given[-1])


def _plugin(hooks: Mapping[str, Any]) -> dict[str, bytes]:
    """Settings can turn a plugin off by its name, so it has none that is known beforehand."""
    data = json.dumps({"hooks": hooks}).encode()
    manifest = {"name": f"yogcfg-{hashlib.sha256(data).hexdigest()[:12]}"}
    return {"hooks/hooks.json": data, ".claude-plugin/plugin.json": json.dumps(manifest).encode()}
