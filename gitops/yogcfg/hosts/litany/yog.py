"""yog, which hosts litany, adds the tool `clients`, and reads the worker's grant as plain text."""

import functools
import re
from collections.abc import Iterator, Mapping

from yogcfg.grants.descriptions import Schema, parse_schema
from yogcfg.grants.findings import Finding, note
from yogcfg.grants.providers import Providers
from yogcfg.hosts.interface import Config
from yogcfg.hosts.litany.host import Litany
from yogcfg.snapshot import layout
from yogcfg_templates import ROOT

_GRANT = re.compile(rb"    tools: \[[^\]\"'*&!]*\]\r?")


class Yog(Litany):
    """Its release is that of the litany inside it."""

    name = "yog"
    pruned_roles = ("worker",)
    one_line_roles = ("worker",)

    @functools.cached_property
    def schemas(self) -> Mapping[str, Schema]:
        data = (ROOT / "tools" / "clients.json").read_bytes()
        return {"clients": parse_schema(data, "clients.json")}

    def findings(self, committed: Config, converged: Config) -> Iterator[Finding]:
        yield from super().findings(committed, converged)
        worker = converged.providers.roles.get("worker")
        if worker and worker.tools and not _can_read(converged.providers):
            yield note(
                "unreadable-by-yog",
                "yog takes this grant for empty, so the worker loses clients; it reads only an "
                "unquoted `tools: [a, b]` alone on one line, four spaces in, under a role at two",
                layout.PROVIDERS,
                committed.providers.line("worker", ""),
            )


def _can_read(providers: Providers) -> bool:
    lines = providers.document.data.split(b"\n")
    role, grant = (providers.line("worker", tool) - 1 for tool in (None, ""))
    return (
        max(role, grant) < len(lines)
        and lines[role].startswith(b"  worker:")
        and bool(_GRANT.fullmatch(lines[grant]))
    )
