"""A change to one workspace, before it is a commit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from yogcfg.base.text import one_line
from yogcfg.snapshot.tree import Changes

OPERATION_TRAILER = "Yogcfg-Operation"
POLICY_TRAILER = "Yogcfg-Policy"
ROLE_TRAILER = "Yogcfg-Role"
REVERTS_TRAILER = "Yogcfg-Reverts"
BATCH_TRAILER = "Yogcfg-Batch"  # equal in the commits that one `revoke` made in several workspaces
_SUBJECT_WIDTH = 100


def is_subject_of(subject: str, operation: str, workspace: str) -> bool:
    """Whether a commit's subject is that of an operation in a workspace."""
    return subject.startswith(one_line(f"{operation} {workspace}: ")[: _SUBJECT_WIDTH - 3])


@dataclass(frozen=True)
class Plan:
    """What one operation does to a branch. If it has no effect, it makes no commit."""

    operation: str  # the command, as in `converge` or `handoff-create`
    summary: str  # what changed
    changes: Changes = field(default_factory=dict)
    reasons: Sequence[str] = ()  # why, one to a line of the commit's body
    policy: str | None = None  # the name of the policy that had a say
    trailers: Mapping[str, str] = field(default_factory=dict)
    merge: str | None = None  # a second parent
    forward: str | None = None  # an existing descendant to move to, in place of a new commit
    retires: Mapping[str, str] = field(default_factory=dict)  # workspaces to retire, at these tips

    def message(self, workspace: str, role: str | None = None) -> str:
        """The commit message. No text of a user's starts a line, so none passes for a trailer."""
        subject = one_line(f"{self.operation} {workspace}: {self.summary}")
        if len(subject) > _SUBJECT_WIDTH:
            subject = subject[: _SUBJECT_WIDTH - 3] + "..."
        trailers = {OPERATION_TRAILER: self.operation, POLICY_TRAILER: self.policy, **self.trailers}
        trailers[ROLE_TRAILER] = role
        paragraphs = [
            subject,
            "\n".join(f"- {one_line(reason)}" for reason in self.reasons),
            "\n".join(f"{name}: {one_line(text)}" for name, text in trailers.items() if text),
        ]
        return "\n\n".join(filter(None, paragraphs)) + "\n"
