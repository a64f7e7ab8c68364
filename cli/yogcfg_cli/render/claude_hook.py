"""Speak to Claude Code from a SessionStart hook.

Such a hook cannot block, and its stderr never reaches the model. So everything, errors included,
is one JSON object on stdout, with exit code 0.
"""

import json
from collections.abc import Iterable
from typing import TYPE_CHECKING

from yogcfg.base.results import Failure
from yogcfg.base.text import counted
from yogcfg_cli.terminal import Line, flatten

if TYPE_CHECKING:
    from yogcfg.memory.commands.resume import Resumption

# Claude Code's limit is 10,000, counted as JavaScript counts: in UTF-16 units.
MAX_CONTEXT = 9_900
_CUT = "\n[cut to fit; run the command in a terminal for the rest]"


def hook_output(context: Iterable[Line], message: str) -> str:
    """`context` is for the model, and `message` for the person."""
    output = {
        "hookSpecificOutput": {
            "hookEventName": "SessionStart",
            "additionalContext": _fitted("\n".join(map(flatten, context))),
        },
        "systemMessage": _fitted(flatten(message)),
    }
    return json.dumps(output) + "\n"


def briefing_output(result: "Resumption") -> str:
    handoff = result.ledger
    said = f"resumed from the handoff {handoff.id[:12]}" if handoff else "no handoff to resume"
    stale = f", with {counted(result.withheld, 'stale item')} withheld" if result.withheld else ""
    return hook_output(result.briefing.split("\n")[:-1], f"yogcfg: {said}{stale}")


def failure_output(failure: Failure) -> str:
    withheld = failure.code == "ledger-withheld"
    outcome = "has no handoff to serve" if withheld else "failed, so nothing was checked or read"
    message = f"yogcfg {outcome}: {failure.message}"
    return hook_output([message, *([f"hint: {failure.hint}"] if failure.hint else [])], message)


def _fitted(text: str) -> str:
    units = text.encode("utf-16-le")
    if len(units) <= 2 * MAX_CONTEXT:
        return text
    return units[: 2 * (MAX_CONTEXT - len(_CUT))].decode("utf-16-le", "ignore") + _CUT
