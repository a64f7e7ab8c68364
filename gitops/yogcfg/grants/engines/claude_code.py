"""Claude Code, which knows nothing of commits: `exec --role` hands it a role as flags.

A second `--tools` or `--mcp-config` adds to the first, and a second `--model` or prompt replaces
it. So a command line that has one is refused.
"""

import os
import re
from collections.abc import Iterator, Sequence

from yogcfg.base.text import decode
from yogcfg.errors import InvalidInputError, RefusedError
from yogcfg.grants.engines.interface import Config, Engine, RoleSetup
from yogcfg.grants.findings import Finding, note, problem
from yogcfg.grants.providers import Role
from yogcfg.snapshot import layout
from yogcfg.snapshot.tree import Snapshot

MAX_SOUL_BYTES = 120_000  # it is passed as one argument, of which Linux allows 128 KiB
_LONGEST_NAME = 64

_ADD_TOOLS = ("--tools", "--mcp-config", "--agents", "--chrome", "--ide", "--brief")
# These start or join a session that our flags do not reach.
_ELSEWHERE = (
    *("--cloud", "--remote", "--desktop", "--environment"),
    *("agents", "attach", "gateway", "mcp", "respawn", "ultrareview"),
)
_SET_MODEL = ("--model", "--fallback-model")
_SET_SOUL = ("--append-system-prompt", "--append-system-prompt-file")
_OR_ENV_ONLY = "--env-only sets the variables and adds no flags"


class ClaudeCode(Engine):
    name = "claude-code"
    table = "claude-code"
    starter = "claude-code"
    program = "claude"
    drops_unknown = True

    def needs_description(self, tool: str) -> bool:
        # It brings its own. Any other name is reported as unknown, and no schema would help.
        return False

    def findings(self, committed: Config, converged: Config) -> Iterator[Finding]:
        yield from super().findings(committed, converged)
        file = layout.PROVIDERS
        if not converged.providers.roles:
            yield problem("missing-role", "there are no roles", file, 1)
        for name, role in converged.providers.roles.items():
            line = committed.providers.line(name)
            if role.tools is None:
                message = f"{name} has no tools list; for no tools, write `tools: []`"
                yield problem("incomplete-role", message, file, line)
            try:
                _model(role), _soul(converged.snapshot, name)
            except InvalidInputError as error:
                where = (error.path, error.line) if error.path else (file, line)
                yield problem(error.code, error.cause, *where)
            for tool in role.tools or ():
                if len(tool) > _LONGEST_NAME:
                    message = f"{tool} is over {_LONGEST_NAME} characters, which an API may refuse"
                    yield note("long-name", message, file, committed.providers.line(name, tool))

    def flags(self, setup: RoleSetup, command: Sequence[str]) -> list[str]:
        if os.path.basename(command[0]) != self.program:
            cause = f"{command[0]} is not claude, and might not pass the role's flags on to it"
            raise RefusedError("not-the-engine", cause, f"start claude itself; {_OR_ENV_ONLY}")
        for tool in setup.built_in:
            if tool == "default" or not re.fullmatch(r"[\w-]+", tool):
                cause = f"claude would read the name {tool!r} as other tools"
                raise RefusedError("invalid-tool-name", cause, "revoke it")
        model, soul = _model(setup.role), _soul(setup.snapshot, setup.role.name)
        refused = dict.fromkeys(_ADD_TOOLS, "could add tools to the role")
        refused |= dict.fromkeys(_ELSEWHERE, "would run outside the role")
        flags = [f"--tools={','.join(setup.built_in)}", f"--mcp-config={setup.mcp_config}"]
        if model:
            refused |= dict.fromkeys(_SET_MODEL, "would replace the role's model")
            flags.append(f"--model={model}")
        if soul:
            refused |= dict.fromkeys(_SET_SOUL, "would replace the role's soul")
            flags.append(f"--append-system-prompt={soul}")
        # Every word is looked at, since `--` ends the options only where it is no option's value.
        for word in command[1:]:
            name = word.partition("=")[0] if word.startswith("--") else word
            if name in refused:
                hint = "leave it out, join it to its option with =, or pipe it in as a prompt"
                hint += f"; {_OR_ENV_ONLY}"
                raise RefusedError("widens-role", f"claude's {name} {refused[name]}", hint)
        return [*flags, "--no-chrome", "--strict-mcp-config"]


def _model(role: Role) -> str | None:
    model = role.settings.get("model")
    if model is None or (isinstance(model, str) and model.isprintable()):
        return model
    raise InvalidInputError("invalid-model", f"the model of {role.name} must be one name")


def _soul(snapshot: Snapshot, role: str) -> str:
    path = f"{layout.SOULS}/{role}.md"
    text = decode(snapshot.read(path, MAX_SOUL_BYTES) or b"", path)
    if "\0" in text:
        raise InvalidInputError("invalid-soul", "has a NUL character; is it UTF-16?", path=path)
    return text.replace("\r\n", "\n").strip()
