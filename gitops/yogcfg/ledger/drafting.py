"""Turn a request into a ledger: cut it to the caps, and only then bind what is left."""

import contextlib
import re
from collections import Counter
from collections.abc import Mapping
from datetime import datetime
from typing import Any

import msgspec

from yogcfg.base.project import Binding, Project, content_digest
from yogcfg.base.secrets import refuse_secrets
from yogcfg.errors import InvalidInputError
from yogcfg.ledger.record import CAPS, Ledger, Stored, capped, sealed
from yogcfg.ledger.request import Request, request_digest
from yogcfg.snapshot import layout, records
from yogcfg.snapshot.tree import Snapshot

EXCERPT_LINES = 20
EXCERPT_CHARACTERS = 2_000


def draft(
    request: Request,
    project: Project,
    workspace: str,
    snapshot: Snapshot,
    now: datetime,
    *,
    allow_secret: bool,
) -> Stored:
    kept, dropped = capped({name: request.get(name, []) for name in CAPS})
    bindings = _bind(project, _sources(request), request.get("digests", {}))
    lists = {
        name: [
            item | {"sources": sorted({bindings[path] for path in item.get("sources", ())})}
            for item in items
        ]
        for name, items in kept.items()
    }
    for index, ref in enumerate(lists["refs"]):
        binding = bindings[ref["path"]]
        ref |= {"path": binding.path, "sources": [binding]}
        if "text" not in ref:
            ref["text"] = _excerpt(project, binding)
            if not allow_secret:
                refuse_secrets(ref["text"], f"the field refs[{index}], {binding.path},")
    calls, key = request.get("tool_calls", []), request.get("request_id")
    fields = {
        **request,
        **msgspec.to_builtins(lists),
        "project": project.id,
        "workspace": str(workspace),
        "created_at": records.timestamp(now),
        "config_commit": snapshot.commit,
        "tools_digest": tools_digest(snapshot),
        "tool_calls": {
            "total": len(calls),
            "by_tool": Counter(call["tool"] for call in calls),
            "by_mode": Counter(call["mode"] for call in calls if "mode" in call),
        },
        "dropped": dropped,
        "request": key and {"id": key, "digest": request_digest(request)},
    }
    return sealed(msgspec.convert(fields, Ledger))


def pinned(request: Request, project: Project) -> Request:
    """The request with its sources' present digests, so that waiting refreshes nothing."""
    digests = {}
    for path in _sources(request):
        with contextlib.suppress(InvalidInputError):
            digests[path] = project.bind([path])[path].sha256
    return request | {"digests": digests | request.get("digests", {})}


def tools_digest(snapshot: Snapshot) -> str | None:
    """The id of the tree of tool descriptions, which is a digest of them all."""
    entry = snapshot.entry(layout.DESCRIPTIONS)
    return entry.id if entry else None


def _sources(request: Request) -> list[str]:
    kept, _ = capped({name: request.get(name, []) for name in CAPS})
    items: list[dict[str, Any]] = [item for items in kept.values() for item in items]
    named = [path for item in items for path in item.get("sources", ())]
    return list(dict.fromkeys([*named, *(ref["path"] for ref in kept["refs"])]))


def _bind(project: Project, paths: list[str], digests: Mapping[str, str]) -> dict[str, Binding]:
    given = {
        path: Binding(project.relative(path), digests[path]) for path in paths if path in digests
    }
    return given | project.bind([path for path in paths if path not in digests])


def _excerpt(project: Project, binding: Binding) -> str:
    """A text file's first lines, if it is still the file that was bound."""
    try:
        data = project.read(binding.path)
    except InvalidInputError:
        return ""
    if b"\0" in data or content_digest(data) != binding.sha256:
        return ""
    lines = data[: 8 * EXCERPT_CHARACTERS].splitlines()[:EXCERPT_LINES]
    text = b"\n".join(lines).decode("utf-8-sig", "replace")
    if len(text) <= EXCERPT_CHARACTERS:
        return text
    # Whole words only: half a token would pass the secret check.
    words = re.match(r".*(?=\s)", text[: EXCERPT_CHARACTERS + 1], re.DOTALL)
    return words[0] if words else ""
