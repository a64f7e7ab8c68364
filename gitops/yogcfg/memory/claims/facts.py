"""A handoff's facts as claims, by the rules of `claim add`."""

from collections.abc import Iterable

from yogcfg.base.project import Project
from yogcfg.memory.claims.chains import Chains
from yogcfg.memory.claims.derived import derived_test, refuse_derived
from yogcfg.memory.claims.index import ClaimIndex, claim_files
from yogcfg.memory.claims.record import Claim, Fact, checked, fold
from yogcfg.memory.claims.staleness import Staleness
from yogcfg.memory.claims.stating import multi_valued, state, stored_chains
from yogcfg.policy.policy import Policy
from yogcfg.snapshot.tree import Changes, Snapshot


def fact_changes(
    snapshot: Snapshot,
    facts: Iterable[Fact],
    *,
    workspace: str,
    project_id: str,
    project: Project | None,
    agent: str | None,
    time: str,
    policy: Policy,
) -> Changes:
    """The files to add for the facts that `agent` stated at `time`.

    A handoff is an agent's word, whoever stores it, so no fact displaces an approved value.

    Facts that disagree are all kept. One that was taken in before, by the same agent at the same
    time, is not stated a second time, so that pulling an old handoff revives nothing.
    """
    index, staleness, multi = ClaimIndex(snapshot), Staleness(lambda: project), multi_valued(policy)
    is_derived = derived_test(snapshot, lambda: [workspace])
    groups: dict[tuple[str, str], list[Claim]] = {}
    for fact in facts:
        given = fact.claim().but(project=project_id, agent=agent, workspace=workspace, time=time)
        claim = checked(given).but(by_agent=True)
        refuse_derived(claim, is_derived)
        groups.setdefault((claim.subject, claim.predicate), []).append(claim)

    added = []
    for (_, predicate), group in groups.items():
        chains = stored_chains(index, group[0], staleness)
        taken = {_duplicate_key(claim) for claim in chains.ordered}
        values = {claim.value for claim in group}
        for claim in group:
            if _duplicate_key(claim) in taken:
                continue
            stated = state(chains, claim, multi=fold(predicate) in multi, spare=values)
            if stated.is_new:
                added.append(stated.claim)
                chains = Chains([*chains.ordered, stated.claim], staleness)
    return claim_files(added)


def _duplicate_key(claim: Claim) -> tuple[object, ...]:
    return claim.value, claim.window, claim.sources, claim.agent, claim.time
