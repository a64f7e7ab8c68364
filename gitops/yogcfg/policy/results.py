"""The result of `drift` and `converge`."""

import enum
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Self

from yogcfg.base.results import Failure
from yogcfg.errors import YogcfgError
from yogcfg.grants.findings import Finding, FindingKind
from yogcfg.policy.wider.results import ProposedWidening


class DriftStatus(enum.StrEnum):
    CLEAN = "clean"
    DRIFT = "drift"
    ERROR = "error"


@dataclass(frozen=True)
class FileChange:
    path: str
    reasons: tuple[str, ...]


@dataclass(frozen=True, slots=True, kw_only=True)
class WorkspaceDrift:
    """`findings` holds the reasons, problems and notes again, each with its code, file and line."""

    name: str | None  # null if the repository itself could not be read
    repository: str
    tip: str | None
    status: DriftStatus
    policy: str | None = None
    changes: tuple[FileChange, ...] = ()
    problems: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    findings: tuple[Finding, ...] = ()
    diff: str | None = None
    error: Failure | None = None

    @classmethod
    def of(
        cls,
        name: str,
        repository: str,
        tip: str | None,
        policy: str,
        findings: Sequence[Finding],
        diff: str | None = None,
    ) -> Self:
        reasons: dict[str, list[str]] = {}
        for found in findings:
            if found.kind is FindingKind.CHANGE:
                reasons.setdefault(found.path or "", []).append(found.message)
        problems = tuple(str(found) for found in findings if found.kind is FindingKind.PROBLEM)
        return cls(
            name=name,
            repository=repository,
            tip=tip,
            status=DriftStatus.DRIFT if reasons or problems else DriftStatus.CLEAN,
            policy=policy,
            changes=tuple(FileChange(path, tuple(why)) for path, why in reasons.items()),
            problems=problems,
            notes=tuple(str(found) for found in findings if found.kind is FindingKind.NOTE),
            findings=tuple(findings),
            diff=diff,
        )

    @classmethod
    def failed(cls, name: str | None, repository: str, tip: str | None, error: YogcfgError) -> Self:
        return cls(
            name=name,
            repository=repository,
            tip=tip,
            status=DriftStatus.ERROR,
            findings=(Finding(FindingKind.ERROR, error.code, error.cause, error.path, error.line),),
            error=Failure.of(error.within(name) if name else error),
        )


@dataclass(frozen=True, slots=True, kw_only=True)
class WorkspaceConvergence(WorkspaceDrift):
    """`tip` is what the commit was made on, and `status` is how the workspace stands now."""

    commit: str | None = None


@dataclass(frozen=True)
class DriftReport:
    """`wider` is null unless a commit was checked, and has no bearing on `status`."""

    status: DriftStatus
    policy: str | None  # null if the workspaces have no one policy
    workspaces: tuple[WorkspaceDrift, ...]
    wider: tuple[ProposedWidening, ...] | None = field(default=None, kw_only=True)

    @property
    def clean(self) -> bool:
        return self.status is DriftStatus.CLEAN


@dataclass(frozen=True)
class ConvergeReport(DriftReport):
    workspaces: tuple[WorkspaceConvergence, ...]
    warnings: tuple[str, ...]


def overall(workspaces: Iterable[WorkspaceDrift]) -> tuple[DriftStatus, str | None]:
    """The worst status, and the policy that all share."""
    seen = {(workspace.status, workspace.policy) for workspace in workspaces}
    policies = {policy for _, policy in seen if policy}
    worst = max((status for status, _ in seen), key=list(DriftStatus).index)
    return worst, policies.pop() if len(policies) == 1 else None
