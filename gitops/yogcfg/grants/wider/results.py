"""One way in which a change lets an agent do more, or tells it something else."""

import enum
from dataclasses import dataclass

from yogcfg.servers.pins import visible


class WideningKind(enum.StrEnum):
    GRANT = "grant"
    DENIAL = "denial"
    RULE = "rule"
    GUARD = "guard"
    SERVER = "server"
    INSTRUCTIONS = "instructions"
    UNKNOWN = "unknown"  # a change to a control file that cannot be judged


@dataclass(frozen=True)
class Widening:
    """`role`, `tool` and `server` are null unless it concerns just that name, or glob."""

    kind: WideningKind
    path: str
    message: str
    role: str | None = None
    tool: str | None = None
    server: str | None = None

    def __str__(self) -> str:
        return visible(f"{self.path}: {self.message}")
