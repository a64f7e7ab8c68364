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


@dataclass(frozen=True)
class Gain:
    """Each of these roles, in each of these workspaces."""

    workspaces: tuple[str, ...]
    roles: tuple[str, ...]


@dataclass(frozen=True)
class ProposedWidening(Widening):
    """`gains` says whom it reaches, once the proposal is merged and inherited."""

    gains: tuple[Gain, ...] = ()
