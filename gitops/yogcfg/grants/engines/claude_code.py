"""Claude Code, which knows nothing of commits: `exec --role` hands it a role as flags."""

from collections.abc import Iterator

from yogcfg.grants.engines.interface import Config, Engine
from yogcfg.grants.findings import Finding, problem
from yogcfg.snapshot import layout


class ClaudeCode(Engine):
    name = "claude-code"
    table = "claude-code"
    drops_unknown = True

    def needs_description(self, tool: str) -> bool:
        # It brings its own. Any other name is reported as unknown, and no schema would help.
        return tool.startswith("mcp__")

    def findings(self, committed: Config, converged: Config) -> Iterator[Finding]:
        yield from super().findings(committed, converged)
        if not converged.providers.roles:
            yield problem("missing-role", "there are no roles", layout.PROVIDERS, 1)
