"""Turn a request into a handoff: cut it to the caps, and only then bind what is left."""

import contextlib
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import replace
from datetime import datetime
from typing import Any

import msgspec

from yogcfg.base.bindings import Binding, content_digest
from yogcfg.base.project import Project
from yogcfg.base.secrets import refuse_secrets
from yogcfg.errors import InvalidInputError
from yogcfg.memory.claims.record import Claim, Fact
from yogcfg.memory.handoffs import excerpts, repeats
from yogcfg.memory.handoffs.record import CAPS, Handoff, Stored, capped, sealed, tools_digest
from yogcfg.memory.handoffs.request import Request, request_digest
from yogcfg.snapshot import records
from yogcfg.snapshot.tree import Snapshot


def draft(
    request: Request,
    project: Project,
    workspace: str,
    snapshot: Snapshot,
    now: datetime,
    *,
    allow_secret: bool,
    warn: Callable[[str], None],
    respelt: Callable[[Claim], Claim],
    logged: Counter[str] | None = None,
) -> Stored:
    """`logged` counts the session's calls by tool, for a request that gives none."""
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
            ref["text"] = _excerpt(project, binding, ref.get("outline", False), warn)
            if not allow_secret:
                refuse_secrets(ref["text"], f"the field refs[{index}], {binding.path},")
    calls, key = request.get("tool_calls", []), request.get("request_id")
    by_tool = logged or Counter(call["tool"] for call in calls)
    fields = {
        **request,
        **msgspec.to_builtins(lists),
        "project": project.id,
        "branch": project.branch(),
        "workspace": str(workspace),
        "created_at": records.timestamp(now),
        "config_commit": snapshot.commit,
        "tools_digest": tools_digest(snapshot),
        "tool_calls": {
            "total": by_tool.total(),
            "by_tool": by_tool,
            "by_mode": Counter(call["mode"] for call in calls if "mode" in call),
        },
        "dropped": dropped,
        "withdraws": repeats.to_withdraw(request.get("withdraws", []), snapshot, project),
        "request": key and {"id": key, "digest": request_digest(request)},
    }
    handoff = msgspec.convert(fields, Handoff)

    def named(fact: Fact) -> Fact:
        said = fact.claim().but(project=project.id, by_agent=True)
        known = respelt(said)
        return (
            fact
            if known is said
            else replace(fact, subject=known.subject, predicate=known.predicate)
        )

    handoff = replace(handoff, facts=tuple(map(named, handoff.facts)))
    return sealed(repeats.with_earlier_sources(handoff, snapshot, project, warn))


def pinned(request: Request, project: Project) -> Request:
    """The request with its files' present digests, so that waiting refreshes nothing."""
    digests = {}
    for source in _sources(request):
        with contextlib.suppress(InvalidInputError):
            digests[source] = _file_digest(project, source)
    return request | {"digests": digests | request.get("digests", {})}


def _sources(request: Request) -> list[str]:
    kept, _ = capped({name: request.get(name, []) for name in CAPS})
    items: list[dict[str, Any]] = [item for items in kept.values() for item in items]
    named = [path for item in items for path in item.get("sources", ())]
    return list(dict.fromkeys([*named, *(ref["path"] for ref in kept["refs"])]))


def _bind(project: Project, sources: list[str], digests: Mapping[str, str]) -> dict[str, Binding]:
    """Lines of a file that no longer has its given digest are bound to all of it, as it was."""
    given = {}
    for source in filter(digests.__contains__, sources):
        path, lines = project.split(source)
        given[source] = Binding(path, digests[source])
        with contextlib.suppress(InvalidInputError):
            if lines and _file_digest(project, source) == digests[source]:
                del given[source]
    return given | project.bind([source for source in sources if source not in given])


def _file_digest(project: Project, source: str) -> str:
    return content_digest(project.read(project.split(source)[0]))


def _excerpt(project: Project, binding: Binding, outline: bool, warn: Callable[[str], None]) -> str:
    """Empty unless the source is text, and still as it was bound."""
    data = project.content(binding)
    if data is None or b"\0" in data:
        return ""
    if outline:
        if definitions := excerpts.outline(binding.path, data, numbered=not binding.start):
            return definitions
        warn(f"no outline could be made of {binding.path}, so its first lines were kept")
    return excerpts.opening(data, None if binding.start else excerpts.LINES)
