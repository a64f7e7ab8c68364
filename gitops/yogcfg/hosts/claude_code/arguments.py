"""Read the user's `claude` command line, and refuse one that would widen the role.

A second `--tools` or `--mcp-config` adds to the first, and a second `--model`, prompt, mode or
`--settings` replaces it. Every word is looked at, since `--` ends the options only where it is no
option's value.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from yogcfg.errors import RefusedError
from yogcfg.hosts.claude_code.guards import rank

OR_ENV_ONLY = "--env-only sets the variables and adds no flags"

_ADD_TOOLS = ("--tools", "--mcp-config", "--agents", "--chrome", "--ide", "--brief")
# These start or join a session that our flags do not reach.
_ELSEWHERE = (
    *("--cloud", "--remote", "--desktop", "--environment"),
    *("agents", "attach", "gateway", "mcp", "respawn", "ultrareview"),
)
_SET_MODEL = ("--model", "--fallback-model")
_SET_SOUL = ("--append-system-prompt", "--append-system-prompt-file")
_SKIP_PROMPTS = ("--dangerously-skip-permissions", "--allow-dangerously-skip-permissions")


class Arguments:
    def __init__(self, words: Sequence[str]) -> None:
        self.words = list(words)
        self._names = [word.partition("=")[0] if word[:2] == "--" else word for word in words]

    def has(self, *names: str) -> bool:
        return any(name in self._names for name in names)

    def values(self, name: str) -> list[str]:
        following = [*self.words[1:], ""]
        return [
            after if word == name else word.partition("=")[2]
            for word, its_name, after in zip(self.words, self._names, following, strict=False)
            if its_name == name
        ]

    def without(self, name: str) -> list[str]:
        """The words, less each use of an option that takes one value."""
        kept, words = [], iter(self.words)
        for word in words:
            if word == name:
                next(words, None)
            elif not word.startswith(f"{name}="):
                kept.append(word)
        return kept

    def refuse_widening(self, settings: Mapping[str, Any], *, has_soul: bool) -> None:
        refused = dict.fromkeys(_ADD_TOOLS, "could add tools to the role")
        refused |= dict.fromkeys(_ELSEWHERE, "would run outside the role")
        if settings.get("model"):
            refused |= dict.fromkeys(_SET_MODEL, "would replace the role's model")
        if has_soul:
            refused |= dict.fromkeys(_SET_SOUL, "would replace the role's soul")
        if (mode := settings.get("permissionMode")) and mode != "bypassPermissions":
            why = f"would lift the role's permissionMode, which is {mode}"
            refused |= dict.fromkeys(_SKIP_PROMPTS, why)
            if any(rank(given) > rank(mode) for given in self.values("--permission-mode")):
                refused["--permission-mode"] = why
        if turns := settings.get("maxTurns"):
            given = self.values("--max-turns")
            if not all(each.isdecimal() and 0 < int(each) <= turns for each in given):
                refused["--max-turns"] = f"would lift the role's maxTurns, which is {turns}"
        for name in self._names:
            if name in refused:
                hint = "leave it out, join it to its option with =, or pipe it in as a prompt"
                cause = f"claude's {name} {refused[name]}"
                raise RefusedError("widens-role", cause, f"{hint}; {OR_ENV_ONLY}")
