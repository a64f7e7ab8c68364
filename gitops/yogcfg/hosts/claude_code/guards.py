"""The keys of a role that hold Claude Code back, spelt as in an agent's file."""

import hashlib
import json
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from yogcfg.hosts.interface import Guard

KEYS = ("hooks", "permissionMode", "maxTurns", "isolation")
# From the strictest. Those after `manual` skip prompts.
MODES = ("plan", "dontAsk", "default", "manual", "acceptEdits", "auto", "bypassPermissions")
_SKIPS = "acceptEdits"  # the first that does
EFFORTS = ("low", "medium", "high", "xhigh", "max")

# The events whose hooks can stop a call, and whether their matcher picks tools.
_REFUSING = {"PreToolUse": True, "PermissionRequest": True, "UserPromptSubmit": False}
_ONLY_READ = ("Read", "Grep", "Glob", "LSP", "WebFetch", "WebSearch", "ToolSearch")
_NAME_LIST = re.compile(r"[\w|, -]+", re.ASCII)
# Claude Code lets a call run when a hook's program is missing, as it is outside its project.
_FAIL_CLOSED = "trap 'case $? in 126|127) exit 2;; esac' EXIT\n"


def rank(mode: object) -> int:
    return MODES.index("default" if mode == "manual" or mode not in MODES else str(mode))


def fault(key: str, value: Any) -> str | None:
    """What the value of a role's key must be, if it is not."""
    valid, wanted = {
        "model": (isinstance(value, str) and value.isprintable(), "one name"),
        "effort": (value in EFFORTS, f"one of {', '.join(EFFORTS)}"),
        "permissionMode": (value in MODES, f"one of {', '.join(MODES)}"),
        "maxTurns": (type(value) is int and value > 0, "a whole number above 0"),
        "isolation": (value == "worktree", "worktree"),
        "hooks": (_are_hooks(value), "events, each with a list of `matcher` and `hooks`"),
    }.get(key, (True, ""))
    return None if valid or value is None else wanted


def guards(settings: Mapping[str, Any], aliases: Mapping[str, str]) -> Iterator[Guard]:
    for event, entry in hook_entries(settings):
        if event in _REFUSING:
            matcher = entry.get("matcher") if _REFUSING[event] else None
            yield Guard(_digest(event, entry), f"a {event} hook", _matching(matcher, aliases))
    for key, value in (("permissionMode", "plan"), ("isolation", "worktree")):
        if settings.get(key) == value:
            yield Guard(value, f"{key}: {value}", lambda tool: tool not in _ONLY_READ)


def tightened(ours: Mapping[str, Any], theirs: Mapping[str, Any]) -> dict[str, Any]:
    """The keys of `theirs` that are stricter than ours, and that run nothing."""
    mode, turns = theirs.get("permissionMode"), theirs.get("maxTurns")
    is_stricter = {
        "permissionMode": mode in MODES and rank(mode) < rank(ours.get("permissionMode", _SKIPS)),
        "maxTurns": turns and turns < (ours.get("maxTurns") or turns + 1),
        "isolation": theirs.get("isolation") == "worktree" and not ours.get("isolation"),
    }
    return {key: theirs[key] for key, holds in is_stricter.items() if holds}


def hook_entries(settings: Mapping[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    hooks = settings.get("hooks")
    for event, entries in hooks.items() if hooks and _are_hooks(hooks) else ():
        yield from ((event, entry) for entry in entries)


def hooks_to_run(settings: Mapping[str, Any]) -> dict[str, list[dict[str, Any]]]:
    hooks: dict[str, list[dict[str, Any]]] = {}
    for event, entry in hook_entries(settings):
        handlers = [_closed(each) if event in _REFUSING else each for each in entry["hooks"]]
        hooks.setdefault(event, []).append({**entry, "hooks": handlers})
    return hooks


def hook_lines(settings: Mapping[str, Any]) -> Iterator[str]:
    """Each hook in full, for someone who has to agree to it."""
    for event, entry in hook_entries(settings):
        for handler in entry["hooks"]:
            is_plain = handler.keys() == {"type", "command"}
            what = handler["command"] if is_plain else json.dumps(handler, ensure_ascii=False)
            yield f"{event} on {entry.get('matcher') or '*'}: {what}"


def _closed(handler: dict[str, Any]) -> dict[str, Any]:
    if handler["type"] != "command" or handler.keys() & {"args", "shell"}:
        return handler
    return {**handler, "command": _FAIL_CLOSED + handler["command"]}


def _are_hooks(hooks: Any) -> bool:
    def is_handler(each: Any) -> bool:
        needs = {"command": "command", "http": "url", "prompt": "prompt", "agent": "prompt"}
        kind = each.get("type") if isinstance(each, dict) else None
        field = (needs | {"mcp_tool": "tool"}).get(str(kind))
        if field is None or not isinstance(each.get(field), str):
            return False
        return type(timeout := each.get("timeout", 1)) in (int, float) and timeout > 0

    def is_entry(each: Any) -> bool:
        return (
            isinstance(each, dict)
            and isinstance(each.get("matcher", ""), str)
            and isinstance(each.get("hooks"), list)
            and all(map(is_handler, each["hooks"]))
        )

    return isinstance(hooks, dict) and all(
        isinstance(entries, list) and all(map(is_entry, entries)) for entries in hooks.values()
    )


def _matching(matcher: str | None, aliases: Mapping[str, str]) -> Callable[[str], bool]:
    """A list of names, or else a regular expression. One that we cannot read covers every tool."""
    if matcher and _NAME_LIST.fullmatch(matcher):
        matcher = f"^(?:{'|'.join(re.findall(r'[^|, ]+', matcher))})$"
    try:
        pattern = re.compile(matcher or "")
    except re.error:
        pattern = re.compile("")
    targets = {target for alias, target in aliases.items() if pattern.search(alias)}
    return lambda tool: tool in targets or bool(pattern.search(tool))


def _digest(event: str, entry: Mapping[str, Any]) -> str:
    return hashlib.sha256(json.dumps([event, entry], sort_keys=True).encode()).hexdigest()[:16]
