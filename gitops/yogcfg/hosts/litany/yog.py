"""yog, which hosts litany, adds the tool `clients`, and reads the worker's grant as plain text."""

import functools
import re
from collections.abc import Callable, Iterator, Mapping, Sequence

from yogcfg.grants.descriptions import Schema, parse_schema
from yogcfg.grants.findings import Finding, note
from yogcfg.grants.providers import Providers, grant_keys
from yogcfg.hosts.interface import Config
from yogcfg.hosts.litany.host import Litany
from yogcfg.snapshot import layout
from yogcfg_templates import ROOT

_GRANT = re.compile(rb"    tools: \[[^\]\"'*&!]*\]\r?")


class Yog(Litany):
    """Its release is that of the litany inside it."""

    name = title = "yog"

    @functools.cached_property
    def schemas(self) -> Mapping[str, Schema]:
        data = (ROOT / "tools" / "clients.json").read_bytes()
        return {"clients": parse_schema(data, "clients.json")}

    def why_removed(self, role: str, tool: str, is_vouched: Callable[[], bool]) -> str | None:
        if role != "worker" or tool in self.tools or tool in self.injected or is_vouched():
            return None
        return (
            f"{self.name} removes {tool} from {role} at each start; to keep it, add the row "
            f"`{tool}: opaque`, or a narrower class, under `rules:` in default's "
            f"{layout.CAPABILITY}"
        )

    def laid_out(
        self, data: bytes, role: str, tools: Sequence[str], before: Providers | None
    ) -> bytes:
        return data if role == "worker" else super().laid_out(data, role, tools, before)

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
    role, grant = providers.line("worker") - 1, providers.document.line(grant_keys("worker")) - 1
    return (
        max(role, grant) < len(lines)
        and lines[role].startswith(b"  worker:")
        and bool(_GRANT.fullmatch(lines[grant]))
    )
