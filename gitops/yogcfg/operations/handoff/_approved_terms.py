"""The approved terms, found from the decisions alone, so that the rest of the bank is not read."""

from dataclasses import dataclass

from yogcfg.bank.terms import joined
from yogcfg.base.project import Project
from yogcfg.claims.staleness import Staleness
from yogcfg.grants.policy import Policy
from yogcfg.snapshot import layout
from yogcfg.snapshot.tree import Snapshot
from yogcfg.workspace.knowledge import knowledge_of
from yogcfg.workspace.session import Session


@dataclass(frozen=True)
class CanonTerm:
    """`unverified` is set if the value is bound to a project that is not at hand."""

    subject: str
    predicate: str
    value: str
    unverified: bool


def canon(
    session: Session,
    workspace: str,
    snapshot: Snapshot,
    project: Project | None,
    policy: Policy | None = None,
) -> tuple[CanonTerm, ...]:
    """What `ask --approved` answers: the approved values that are open-ended, and not stale."""
    if snapshot.entry(layout.DECISIONS) is None:
        return ()
    staleness = Staleness(lambda: project)
    knowledge = knowledge_of(session, workspace, snapshot, staleness, policy)
    terms = []
    for subject, predicate in knowledge.decisions.decided():
        standing = knowledge.stored(subject, predicate)
        signed = (c for c in standing.counting if standing.is_canon(c) and c.holds_at(None))
        served = [claim for claim in signed if not staleness.is_stale(claim)]
        value = joined(claim.value for claim in served)
        if value and not knowledge.is_derived(subject, predicate):
            unverified = value != joined(c.value for c in served if staleness.is_current(c))
            terms.append(CanonTerm(subject, predicate, value, unverified))
    return tuple(terms)
