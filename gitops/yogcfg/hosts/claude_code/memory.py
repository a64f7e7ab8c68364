"""The hooks by which Claude Code briefs a role, and asks it for a handoff."""

import json
import os
import re
from collections.abc import Iterator

from yogcfg.hosts.claude_code.arguments import Arguments
from yogcfg.hosts.claude_code.settings import MANAGED, Settings
from yogcfg.hosts.interface import Memory, RoleSetup


class MemoryHooks:
    """For one start. `hooks_off` says why no hook will run, if so."""

    def __init__(
        self,
        memory: Memory,
        setup: RoleSetup,
        given: Arguments,
        settings: Settings,
        hooks_off: str | None,
    ) -> None:
        self._memory, self._setup, self._given, self._settings = memory, setup, given, settings
        self._hooks_off = hooks_off
        is_flagged = any(re.fullmatch(r"--print|-c?pc?", word) for word in given.words)
        self._prints = is_flagged or not os.isatty(1)

    def lacks(self) -> tuple[str | None, str | None]:
        """Why the role will not be briefed, and why it will not be asked."""
        # Asking could end a run that has its answer with an error, and no hook is told the cost.
        if self._prints and self._given.has("--max-budget-usd"):
            return self._hooks_off, self._hooks_off or "that could pass --max-budget-usd"
        if self._prints and self._settings.only(MANAGED).last("allowManagedPermissionRulesOnly"):
            rules = self._settings.only(MANAGED).items("permissions", "allow")
            allowed = {str(rule) for rule, _ in rules}
            if not allowed & {self._memory.handoff, "mcp__yogcfg", "mcp__yogcfg__*"}:
                return self._hooks_off, self._hooks_off or "the managed settings allow no such call"
        return self._hooks_off, self._hooks_off

    def flags(self) -> list[str]:
        """Only this call skips its prompt. A rule that denies it, or asks for it, still wins."""
        return [f"--allowedTools={self._memory.handoff}"] if self._memory.handoff else []

    def hooks(self) -> Iterator[tuple[str, str, list[str]]]:
        """Each event, with its matcher and its command."""
        no_briefing, no_asking = self.lacks()
        asks, turns = bool(self._memory.handoff and not no_asking), self._turns()
        briefs = self._memory.briefs and not no_briefing
        events = {"SessionStart": "*"} if briefs or asks else {}
        if asks:
            events |= {"PostToolUse": "*", "Stop": "*"}
        repeats = self._prints and self._may_be_corrected_unseen()
        if asks and self._prints and not repeats:
            events["MessageDisplay"] = "*"
        if asks and turns:
            events["PostToolBatch"] = "*"
        if asks and self._given.has("--json-schema"):
            events["PreToolUse"] = "StructuredOutput"
        run = json.dumps({"briefs": briefs, "turns": turns, "repeats": repeats})
        for event, matcher in events.items():
            yield event, matcher, [*self._memory.command, run]

    def _may_be_corrected_unseen(self) -> bool:
        """Only the transcript shows that another Stop hook has had the answer changed."""
        others = (self._settings.mapping("hooks"), self._setup.settings.get("hooks") or {})
        is_hooked = any("Stop" in each for each in others)
        return is_hooked and self._given.has("--no-session-persistence")

    def _turns(self) -> int | None:
        given = [self._setup.settings.get("maxTurns"), *self._given.values("--max-turns")]
        given.append(self._settings.variable("CLAUDE_CODE_MAX_TURNS"))
        limits = [int(each) for each in map(str, given) if each.isdecimal() and int(each)]
        return min(limits) if limits and self._prints else None
