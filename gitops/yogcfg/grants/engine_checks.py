"""What litany and yog need of `providers.yaml`, beyond the grants."""

import re
from collections.abc import Iterator

from yogcfg.grants.engines import Engine
from yogcfg.grants.findings import Finding, note, problem
from yogcfg.grants.providers import Providers
from yogcfg.snapshot import layout
from yogcfg.snapshot.tree import Snapshot

_YOG_GRANT = re.compile(rb"    tools: \[[^\]\"'*&!]*\]\r?")


def engine_findings(
    engine: Engine, snapshot: Snapshot, providers: Providers, committed: Providers
) -> Iterator[Finding]:
    """What is wrong with `providers` once it is converged, at the lines of `committed`."""
    file = layout.PROVIDERS
    for key in ("providers", "models"):
        if key in (providers.document.value or {}):
            message = f"litany refuses a top-level {key} key"
            yield problem("refused-key", message, file, committed.document.line([key]))
    if not providers.roles:
        yield problem("missing-role", "there are no roles", file, 1)
    for name, role in providers.roles.items():
        for key in ("provider", "model"):
            if not (role.settings.get(key) and isinstance(role.settings[key], str)):
                yield problem("incomplete-role", f"{name} has no {key}", file, committed.line(name))
        soul = f"{layout.SOULS}/{name}.md"
        entry = snapshot.entry(soul)
        if entry is None or entry.is_folder:
            message = f"{name} has no soul: {soul} is missing"
            yield problem("missing-soul", message, file, committed.line(name))
    worker = providers.roles.get("worker")
    if engine.name == "yog" and worker and worker.tools and not _is_readable_by_yog(providers):
        yield note(
            "unreadable-by-yog",
            "yog takes this grant for empty, so the worker loses clients; it reads only an "
            "unquoted `tools: [a, b]` alone on one line, four spaces in, under a role at two",
            file,
            committed.line("worker", ""),
        )


def _is_readable_by_yog(providers: Providers) -> bool:
    lines = providers.document.data.split(b"\n")
    role, grant = (providers.line("worker", tool) - 1 for tool in (None, ""))
    return (
        max(role, grant) < len(lines)
        and lines[role].startswith(b"  worker:")
        and bool(_YOG_GRANT.fullmatch(lines[grant]))
    )
