"""The gate: Claude Code asks it before each call, as a PreToolUse hook that `exec` gave it.

It only refuses. It runs for every call, so it imports little, and what it read of the tip is kept
in the verdict cache. Whatever else ends it, the hook's `|| exit 2` refuses the call.
"""

import _signal  # type: ignore[import-not-found]
import json
import os
import sys

from yogcfg.base.disk import Disk
from yogcfg.calls.permit import RefusedCallError, check_call
from yogcfg_cli import verdict_cache
from yogcfg_cli.gate_log import log_call

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn

_PATIENCE = 60  # seconds; a hook that Claude Code gives up on would let the call run


def main() -> None:
    _signal.alarm(_PATIENCE)
    session, call, known, folder = sys.argv[1], {}, {}, ""
    why = reason = None
    try:
        call = json.loads(sys.stdin.buffer.read())
        if call.get("hook_event_name") in ("SessionStart", "UserPromptSubmit"):
            from yogcfg_cli import notices

            _answer(None, notices.waiting())
        folder = os.environ.get("CLAUDE_PROJECT_DIR") or os.getcwd()
        known = _known(session, call.get("agent_type") if call.get("agent_id") else None)
        call["tool_name"] = known["names"].get(call["tool_name"], call["tool_name"])
        _check(known, call, folder)
    except RefusedCallError as error:
        why, reason = f"yogcfg refused this call to {call['tool_name']}: {error}", error.why
    except Exception as error:
        why = f"yogcfg cannot check this call, and so refuses it: {error}"
        reason = "it could not be checked"  # the error may quote an argument
    _answer(why, log_call(session, known, call, folder, reason))


def has_tool(session: str, tool: str) -> bool:
    """Whether the session's role has it now, whatever its limits."""
    return all(isinstance(p.get(tool), dict) for p in _known(session, None)["permits"].values())


def _check(known: "dict[str, Any]", call: "dict[str, Any]", folder: str) -> None:
    tool = call["tool_name"]
    for role, permit in () if tool in known["unchecked"] else known["permits"].items():
        moved = check_call(permit, role, tool, call["tool_input"], folder, call.get("cwd", ""))
        if moved and permit[tool]["is_pinned"]:
            raise RefusedCallError(f"its {min(moved)} must be an absolute path")


def _known(session: str, subagent: str | None) -> "dict[str, Any]":
    key = verdict_cache.key_of(["gate", session, subagent or ""])
    may_cache = not os.environ.get("YOGCFG_NO_CACHE")
    if may_cache and isinstance(kept := verdict_cache.recall(key), dict):
        return kept

    from yogcfg.agents.gate import read_gate

    disk = Disk(remember=may_cache)
    known = read_gate(session, subagent, disk)
    verdict_cache.remember(key, disk, known)
    return known


def _answer(why: str | None, warning: str | None) -> "NoReturn":
    """The exit code refuses. The JSON keeps our command line out of what the model reads."""
    said: dict[str, object] = {"systemMessage": warning} if warning else {}
    if why:
        decision = {"permissionDecision": "deny", "permissionDecisionReason": why}
        said["hookSpecificOutput"] = {"hookEventName": "PreToolUse", **decision}
        os.write(2, why.encode(errors="backslashreplace"))
    if said:
        os.write(1, json.dumps(said).encode())
    os._exit(2 if why else 0)
