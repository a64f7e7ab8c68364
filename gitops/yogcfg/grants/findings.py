"""What a check has to say about a workspace."""

import enum
from dataclasses import dataclass

from yogcfg.errors import located


class FindingKind(enum.StrEnum):
    CHANGE = "change"  # converge fixes it
    PROBLEM = "problem"  # it needs a person
    NOTE = "note"  # worth knowing, and drift only with --strict
    ERROR = "error"  # the workspace could not be checked


@dataclass(frozen=True)
class Finding:
    kind: FindingKind
    code: str
    message: str
    path: str | None = None
    line: int | None = None

    def __str__(self) -> str:
        return located(self.message, self.path, self.line)


def problem(code: str, message: str, path: str | None = None, line: int | None = None) -> Finding:
    return Finding(FindingKind.PROBLEM, code, message, path, line)


def note(code: str, message: str, path: str | None = None, line: int | None = None) -> Finding:
    return Finding(FindingKind.NOTE, code, message, path, line)
