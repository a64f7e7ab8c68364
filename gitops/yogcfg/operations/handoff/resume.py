"""Brief the next agent from the newest ledger, the approved terms and its grant's changes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from yogcfg.base.suggestions import suggest
from yogcfg.claims.knowledge import Knowledge
from yogcfg.claims.record import Claim, checked
from yogcfg.claims.staleness import Staleness
from yogcfg.errors import InvalidInputError, YogcfgError
from yogcfg.grants.changes import GrantChange, grant_changes
from yogcfg.ledger import lookup
from yogcfg.ledger.briefing import DEFAULT_BUDGET, Extras, brief, require_budget
from yogcfg.ledger.drafting import tools_digest
from yogcfg.ledger.views import ServedFact, ServedLedger, serve
from yogcfg.operations.handoff._approved_terms import CanonTerm, canon
from yogcfg.snapshot import layout
from yogcfg.snapshot.tree import Snapshot
from yogcfg.store.projects import find_project
from yogcfg.workspace.knowledge import knowledge_of
from yogcfg.workspace.policies import policy_in_force
from yogcfg.workspace.session import Session, StrPath


@dataclass(frozen=True)
class Resumption:
    """`briefing` fits the budget, and `cut` counts its lines that were left out or shortened.

    The other fields are whole. `grant_changes` is null if there is no config to compare with, and
    `newer` is a later ledger that another workspace made. `overruled` holds the places, in
    `ledger.facts`, of those whose claims were since superseded, declined or set aside.
    """

    workspace: str
    project: str
    briefing: str
    cut: dict[str, int]
    ledger: ServedLedger | None
    inherited: bool
    newer: str | None
    canon: tuple[CanonTerm, ...]
    grant_changes: tuple[GrantChange, ...] | None
    descriptions_changed: bool
    overruled: tuple[int, ...]


def resume(
    session: Session,
    *,
    budget: int = DEFAULT_BUDGET,
    strict: bool = False,
    workspace: str = layout.DEFAULT,
    project: StrPath | None = None,
    project_id: str | None = None,
) -> Resumption:
    """A briefing of at most `budget` characters. Having no ledger is not an error.

    It is made from the workspace's own newest ledger, else from the newest that it holds.
    """
    require_budget(budget)
    name, snapshot = session.read(workspace)
    here = find_project(project, project_id)
    try:
        newest = next(lookup.newest_first(snapshot, here.id), None)
        own = next(lookup.newest_first(snapshot, here.id, owner=name), None)
        ledger = policy = None
        if chosen := own or newest:
            if not strict:
                policy = policy_in_force(session, name, snapshot)
                strict = policy.strict_ledgers
            ledger = serve(lookup.read(snapshot, chosen.path), here, strict=strict)
        terms = canon(session, name, snapshot, here, policy)
        overruled: tuple[int, ...] = ()
        if ledger and ledger.facts:
            knowledge = knowledge_of(session, name, snapshot, Staleness(lambda: here), policy)
            overruled = tuple(_overruled(knowledge, ledger.facts))
    except YogcfgError as error:
        raise error.within(name) from None

    newer = newest.id if own and newest and newest.id != own.id else None
    changes = _grant_changes(session, ledger, snapshot) if ledger else None
    described = ledger.tools_digest if ledger else None
    redescribed = described not in (None, tools_digest(snapshot))
    grant = [*map(str, changes or ()), *["the tool descriptions changed"] * redescribed]
    if ledger and changes is None:
        grant.append("unknown: the config that it was made under cannot be read here")
    around = Extras(
        canon=[
            "[unverified] " * term.unverified + f"{term.subject} {term.predicate}: {term.value}"
            for term in terms
        ],
        grant=grant,
        newer=[suggest("handoff show", newer[:12])] if newer else [],
    )
    text, cut = brief(ledger, name, around, budget, overruled)
    inherited = ledger is not None and own is None
    return Resumption(
        name, here.id, text, cut, ledger, inherited, newer, terms, changes, redescribed, overruled
    )


def _overruled(knowledge: Knowledge, facts: Sequence[ServedFact]) -> Iterator[int]:
    for place, fact in enumerate(facts):
        try:
            said = Claim(
                subject=fact.subject or "", predicate=fact.predicate or "", value=fact.value or ""
            )
            said = checked(said)
        except InvalidInputError:
            continue  # it is withheld, or was imported and could never be a claim
        standing = knowledge.stored(said.subject, said.predicate)
        same = [claim for claim in standing.ordered if claim.repeats(said)]
        if same and not any(map(standing.counts, same)):
            yield place


def _grant_changes(
    session: Session, ledger: ServedLedger, now: Snapshot
) -> tuple[GrantChange, ...] | None:
    """None for an imported ledger, in a shallow clone, or if `providers.yaml` does not parse."""
    if ledger.config_commit is None or not session.store.has(ledger.config_commit):
        return None
    try:
        return grant_changes(session.store.snapshot(ledger.config_commit), now)
    except YogcfgError:
        return None
