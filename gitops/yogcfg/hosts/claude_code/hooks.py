"""Put our SessionStart hooks into Claude Code's settings, or take them out.

JSON has no comments, so each of our commands ends in a shell comment that marks it. The mark also
says what the install had to create, which is all that the uninstall removes.
"""

import json
import re
import shlex
from typing import Any

from yogcfg import formats
from yogcfg.errors import InvalidInputError
from yogcfg.hooks.setups import Invocation
from yogcfg.snapshot import layout

FILE = ".claude/settings.local.json"  # the one that is not shared, as our paths are not
_EVENT = ("hooks", "SessionStart")
_CREATED = ("file", "hooks", "event", "group")  # each implies those after it
_MARK = re.compile(rf" # yogcfg hook: ({'|'.join(_CREATED)})$")
_NOT_RUN = "yogcfg could not be run, so the agent configuration was not checked"


def settings(call: Invocation, created: str = "group") -> str:
    """A whole settings file."""
    value = {"hooks": {"SessionStart": [_group(call, created)]}}
    return json.dumps(value, indent=2, ensure_ascii=False) + "\n"


def with_hooks(data: bytes | None, path: str, call: Invocation | None) -> bytes | None:
    """The settings with the hooks for `call`, or with none of ours. None stands for no file."""
    if data is None or not data.strip():
        return settings(call, "file").encode() if call else data
    document = _load(data, path)
    ours = _ours(document)
    if call is None:
        return _without(document, ours) if ours else data
    if not ours:
        return _added(document, call)
    created = ours[0][1]
    if len(ours) == len(commands := _group(call, created)["hooks"]):
        # In place, so that a matcher or timeout that the user has added stays.
        for (keys, _), hook in zip(ours, commands, strict=True):
            document = _load(formats.set_value(document, (*keys, "command"), hook["command"]), path)
        return document.data
    return with_hooks(_without(document, ours), path, call)


def _group(call: Invocation, created: str) -> dict[str, Any]:
    """With no matcher, the hooks run at a start, resume, clear and compaction alike."""
    # yogcfg itself always exits 0 in this format. If it is gone, the session is still told.
    context = {"hookEventName": "SessionStart", "additionalContext": _NOT_RUN}
    not_run = json.dumps({"hookSpecificOutput": context, "systemMessage": _NOT_RUN})
    drift = shlex.join(call.command("drift", call.branch, "--format", "claude-hook"))
    # Without -w, `resume` takes the workspace that `exec` started from the environment.
    chosen = () if call.workspace == layout.DEFAULT else ("-w", call.branch)
    resume = shlex.join(call.command("resume", *chosen, "--format", "claude-hook"))
    return {
        "hooks": [
            {"type": "command", "command": f"{command} # yogcfg hook: {created}"}
            for command in (f"{drift} || echo {shlex.quote(not_run)}", resume)
        ]
    }


def _load(data: bytes, path: str) -> formats.Document:
    document = formats.load(data, path)
    for depth, kind in enumerate((dict, dict, list)):
        keys = _EVENT[:depth]
        found = document.get(keys)
        if found is not formats.MISSING and not isinstance(found, kind):
            place = formats.dotted(keys) if keys else "the file"
            cause = f"{place} is not {'a list' if kind is list else 'an object'}"
            raise InvalidInputError("invalid-settings", cause, path=path, line=document.line(keys))
    return document


def _ours(document: formats.Document) -> list[tuple[formats.KeyPath, str]]:
    """Where each of our hooks lies, and what its install created."""
    groups = document.get(_EVENT)
    found: list[tuple[formats.KeyPath, str]] = []
    for group in range(len(groups) if isinstance(groups, list) else 0):
        hooks = document.get((*_EVENT, group, "hooks"))
        for hook in range(len(hooks) if isinstance(hooks, list) else 0):
            keys = (*_EVENT, group, "hooks", hook)
            if mark := _MARK.search(str(document.get((*keys, "command")))):
                found.append((keys, mark[1]))
    return found


def _added(document: formats.Document, call: Invocation) -> bytes:
    if document.get(_EVENT) is not formats.MISSING:
        return formats.edit_list(document, _EVENT, add=[_group(call, "group")])
    created = "event" if "hooks" in document.value else "hooks"
    return formats.set_value(document, _EVENT, [_group(call, created)])


def _without(document: formats.Document, ours: list[tuple[formats.KeyPath, str]]) -> bytes | None:
    for keys, created in reversed(ours):
        # The hook goes, or else the outermost thing of our making that holds nothing but it.
        outermost = _CREATED.index(created)
        while len(keys) > outermost and _is_alone(document, keys):
            keys = keys[:-1]
        if not keys:
            return None
        document = _load(formats.delete_key(document, keys), document.path)
    return document.data


def _is_alone(document: formats.Document, keys: formats.KeyPath) -> bool:
    # A group's other keys, such as its matcher, mean nothing without its hooks.
    is_group_list = len(keys) == len(_EVENT) + 2
    return is_group_list or len(document.get(keys[:-1])) == 1
