"""Log what the gate has decided. A server's call that it lets through is left to the proxy."""

import json
import os
import time

from yogcfg.calls import log

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def log_call(
    session: str, known: "dict[str, Any]", call: "dict[str, Any]", folder: str, reason: str | None
) -> str | None:
    """It never fails, and gives what to tell a person. `known` is empty if the tip is unread."""
    try:
        _, workspace, role, _, _, *at_start = json.loads(session)
        if not (name := known.get("log", at_start and at_start[0])):
            return None
        place, tool, id = log.log_folders(name)[0], call["tool_name"], call.get("tool_use_id")
        permits = () if reason else known["permits"].values()
        passed = [rules for permit in permits if isinstance(rules := permit.get(tool), dict)]
        seen = {
            "session": os.environ.get(log.SESSION) or call.get("session_id"),
            "subagent": call.get("agent_type") if call.get("agent_id") else None,
            "gate": True,
            "limits": [each for rules in passed for each in log.limit_digests(rules).values()],
        }
        if any(rules["is_pinned"] for rules in passed):
            if id:
                log.leave_note(place, id, seen)
            return None
        line = {"workspace": workspace, "role": role, "commit": known.get("commit"), "tool": tool}
        line |= {"allowed": not reason, "reason": reason, **seen, "id": id}
        if known.get("masking"):
            line |= _arguments(known["masking"], call, folder)
        return log.append(place, time.time(), line)
    except Exception as error:
        return f"yogcfg could not log a call: {type(error).__name__}"


def _arguments(entries: str, call: "dict[str, Any]", folder: str) -> "dict[str, Any]":
    from yogcfg.agents.logged_arguments import LoggedArguments
    from yogcfg.servers.entries import parse_server

    servers = (parse_server(name, fields) for name, fields in json.loads(entries).items())
    return LoggedArguments(servers).fields(call.get("tool_input"), folder, call.get("cwd", ""))
