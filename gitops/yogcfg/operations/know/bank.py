"""Look at the bank, decide on its terms, and export it."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from yogcfg.bank.export import BankFile, bank_file
from yogcfg.bank.signing import choose, decide
from yogcfg.bank.terms import BankTerm, Term, TermStatus, bank_terms, in_order, terms_of
from yogcfg.base.atomic_file import replace_file
from yogcfg.base.results import WriteResult
from yogcfg.claims.decisions import BankVerdict, Decision
from yogcfg.claims.derived import refuse_derived
from yogcfg.claims.knowledge import Knowledge
from yogcfg.claims.record import plain
from yogcfg.claims.staleness import Staleness
from yogcfg.claims.views import ClaimDetail, Held, detailed
from yogcfg.errors import RefusedError
from yogcfg.operations.know.claim_reads import one_of
from yogcfg.snapshot.plan import Plan
from yogcfg.snapshot.records import timestamp
from yogcfg.snapshot.tree import Snapshot
from yogcfg.workspace.knowledge import knowledge_at, knowledge_of, staleness_in
from yogcfg.workspace.session import Session, StrPath
from yogcfg.write.writer import Writer


@dataclass(frozen=True)
class ListedTerm(BankTerm):
    contested: bool
    stale: bool
    awaits: bool  # whether it is up for review


@dataclass(frozen=True)
class BankListing:
    workspace: str
    terms: tuple[ListedTerm, ...]


@dataclass(frozen=True)
class ReviewedTerm(ListedTerm):
    """`approved` holds the claims whose value was signed, and `claims` the other live ones."""

    approved: tuple[ClaimDetail, ...]
    claims: tuple[ClaimDetail, ...]


@dataclass(frozen=True)
class BankReview:
    workspace: str
    terms: tuple[ReviewedTerm, ...]


@dataclass(frozen=True, kw_only=True)
class TermDecided(WriteResult):
    """`value` is empty if it is the lack of one that was approved, and null if it is withheld."""

    term: str
    subject: str
    predicate: str
    verdict: BankVerdict
    value: str | None
    claim: str | None
    set_aside: tuple[str, ...]


def bank_list(
    session: Session,
    *,
    status: str | None = None,
    include_stale: bool = False,
    workspace: str = "default",
    rev: str | None = None,
    project: StrPath | None = None,
    project_id: str | None = None,
) -> BankListing:
    """The bank's terms, or those of one status: auto, draft or approved."""
    wanted = one_of(TermStatus, status)
    staleness = staleness_in(project, project_id, include_stale)
    knowledge = knowledge_at(session, workspace, staleness, rev)
    terms = (listed_term(term, staleness) for term in bank_terms(knowledge))
    chosen = (term for term in terms if wanted in (None, term.status))
    return BankListing(knowledge.workspace, tuple(sorted(chosen, key=in_order)))


def bank_review(
    session: Session,
    *,
    include_stale: bool = False,
    workspace: str = "default",
    rev: str | None = None,
    project: StrPath | None = None,
    project_id: str | None = None,
) -> BankReview:
    """The terms that await a decision, with their evidence and what was approved before."""
    staleness = staleness_in(project, project_id, include_stale)
    knowledge = knowledge_at(session, workspace, staleness, rev)
    terms = (_reviewed(term, staleness) for term in bank_terms(knowledge) if term.awaits)
    return BankReview(knowledge.workspace, tuple(sorted(terms, key=in_order)))


def bank_approve(
    session: Session,
    term: str,
    *,
    claim: str | None = None,
    value: str | None = None,
    include_stale: bool = False,
    workspace: str = "default",
    project: StrPath | None = None,
    project_id: str | None = None,
    dry_run: bool = False,
    allow: Collection[str] = (),
) -> TermDecided:
    """Sign a term's value, and set its rivals aside. `claim` or `value` picks among several."""
    staleness = staleness_in(project, project_id, include_stale)
    writer = Writer(session, allow=allow, dry_run=dry_run)
    return _decide(session, writer, workspace, staleness, BankVerdict.APPROVED, term, claim, value)


def bank_decline(
    session: Session,
    term: str,
    *,
    claim: str | None = None,
    value: str | None = None,
    include_stale: bool = False,
    workspace: str = "default",
    project: StrPath | None = None,
    project_id: str | None = None,
    dry_run: bool = False,
    allow: Collection[str] = (),
) -> TermDecided:
    """Keep a term's value out of the bank and of answers, even if it is stated again."""
    staleness = staleness_in(project, project_id, include_stale)
    writer = Writer(session, allow=allow, dry_run=dry_run)
    return _decide(session, writer, workspace, staleness, BankVerdict.DECLINED, term, claim, value)


def bank_export(
    session: Session,
    output: StrPath | None = None,
    *,
    include_stale: bool = False,
    workspace: str = "default",
    rev: str | None = None,
    project: StrPath | None = None,
    project_id: str | None = None,
) -> BankFile:
    """The bank for other programs. With `output`, it is also written to that file, atomically."""
    staleness = staleness_in(project, project_id, include_stale)
    bank = bank_file(knowledge_at(session, workspace, staleness, rev))
    if output is not None:
        replace_file(Path(output), bank.to_bytes())
    return bank


def listed_term(term: Term, staleness: Staleness) -> ListedTerm:
    fresh = {claim.value for claim in term.counting if not staleness.is_stale(claim)}
    stale = any(claim.value not in fresh for claim in term.counting)
    return ListedTerm(
        **vars(term.row(staleness)), contested=term.contested, stale=stale, awaits=term.awaits
    )


def _reviewed(term: Term, staleness: Staleness) -> ReviewedTerm:
    signed = {id for approval in term.approvals if approval.value for id in approval.claims}
    live = {claim.id for claim in (*term.counting, *term.withdrawals)}
    approved, others = (
        tuple(detailed(Held(c, term.standing), staleness) for c in term.claims if c.id in ids)
        for ids in (signed, live - signed)
    )
    return ReviewedTerm(**vars(listed_term(term, staleness)), approved=approved, claims=others)


def _find_term(knowledge: Knowledge, id: str) -> Term:
    like = knowledge.index.find_term(id)
    terms = terms_of(knowledge.stored(like.subject, like.predicate))
    return next(term for term in terms if term.window == like.window)


def _decide(
    session: Session,
    writer: Writer,
    workspace: str,
    staleness: Staleness,
    verdict: BankVerdict,
    id: str,
    claim: str | None,
    value: str | None,
) -> TermDecided:
    name = session.read(workspace)[0]
    operation = "bank-approve" if verdict is BankVerdict.APPROVED else "bank-decline"

    def plan(snapshot: Snapshot) -> tuple[Plan | None, dict[str, Any]]:
        knowledge = knowledge_of(session, name, snapshot, staleness)
        term = _find_term(knowledge, id)
        named = None if claim is None else knowledge.index.find(claim).id
        chosen = choose(term, verdict, named, None if value is None else plain(value))
        saying = [each for each in term.claims if chosen and each.repeats(chosen)]
        live = [each for each in saying if term.standing.is_live(each)] or saying
        withheld = bool(live) and all(map(staleness.withholds, live))
        if chosen and verdict is BankVerdict.APPROVED:
            refuse_derived(chosen, knowledge.is_derived)
            if withheld:
                paths = ", ".join(source.path for source in staleness.failed(live))
                cause = f"the value is stale, because a source has changed: {paths}"
                hint = "state it again from its source, or pass --include-stale"
                raise RefusedError("stale-claim", cause, hint)
        decision = decide(term, verdict, chosen, name, timestamp())
        outcome = {
            "term": term.id,
            "subject": term.subject,
            "predicate": term.predicate,
            "verdict": verdict,
            "value": None if withheld else chosen.value if chosen else "",
            "claim": chosen and chosen.id,
            "set_aside": decision.set_aside if decision else (),
        }
        return _plan(operation, term, decision) if decision else None, outcome

    written = writer.transact(name, plan)
    return TermDecided(**written.fields(), **written.value)


def _plan(operation: str, term: Term, decision: Decision) -> Plan:
    reasons = [
        *(f"{decision.verdict} the value of {id}" for id in decision.claims),
        *(f"set aside {id}" for id in decision.set_aside),
    ]
    summary, trailers = f"{term.subject} {term.predicate}", {"Yogcfg-Term": term.id}
    return Plan(operation, summary, decision.file(), reasons, trailers=trailers)
