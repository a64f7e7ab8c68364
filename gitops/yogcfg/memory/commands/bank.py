"""Look at the bank, decide on its terms, and export it."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Unpack, get_args

from yogcfg.base.arguments import StrPath, one_or_many
from yogcfg.base.atomic_file import replace_file
from yogcfg.base.options import ReadsMemory, WritesMemory
from yogcfg.base.results import WriteResult
from yogcfg.base.suggestions import suggest
from yogcfg.base.text import counted
from yogcfg.errors import InvalidInputError, RefusedError
from yogcfg.memory.bank.export import BankFile, bank_file
from yogcfg.memory.bank.signing import choose, decide
from yogcfg.memory.bank.terms import BankTerm, Term, TermStatus, bank_terms, in_order, terms_of
from yogcfg.memory.claims.decisions import Decision, Verdict
from yogcfg.memory.claims.derived import refuse_derived
from yogcfg.memory.claims.knowledge import Knowledge
from yogcfg.memory.claims.record import Claim, plain
from yogcfg.memory.claims.staleness import Staleness
from yogcfg.memory.claims.standing import Trust
from yogcfg.memory.claims.views import ClaimDetail, ClaimInContext, detailed
from yogcfg.memory.commands.claim_reads import one_of
from yogcfg.memory.opening import knowledge_at, knowledge_of, staleness_in
from yogcfg.snapshot.plan import Plan
from yogcfg.snapshot.records import timestamp
from yogcfg.snapshot.tree import Blob, Snapshot
from yogcfg.workspace.context import Context, operation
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
class DecidedValue:
    """`value` is empty if it is the lack of one that was approved, and null if it is withheld."""

    term: str
    subject: str
    predicate: str
    verdict: Verdict
    value: str | None
    claim: str | None
    set_aside: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class TermDecided(DecidedValue, WriteResult):
    """`decided` holds every value. The fields beside it repeat the first, or are empty if none."""

    decided: tuple[DecidedValue, ...]


# What to decide on: each term with the claim of its value, and any warnings.
_Choice = tuple[list[tuple[Term, Claim | None]], list[str]]


@operation
def bank_list(
    context: Context,
    *,
    status: str | None = None,
    include_stale: bool = False,
    rev: str | None = None,
    **_shared: Unpack[ReadsMemory],
) -> BankListing:
    """The bank's terms, or those of one status: auto, draft or approved."""
    wanted = one_of(get_args(TermStatus), status)
    staleness = staleness_in(context.options, include_stale)
    knowledge = knowledge_at(context, context.options.workspace, staleness, rev)
    terms = (listed_term(term, staleness) for term in bank_terms(knowledge))
    chosen = (term for term in terms if wanted in (None, term.status))
    return BankListing(knowledge.workspace, tuple(sorted(chosen, key=in_order)))


@operation
def bank_review(
    context: Context,
    *,
    include_stale: bool = False,
    rev: str | None = None,
    **_shared: Unpack[ReadsMemory],
) -> BankReview:
    """The terms that await a decision, with their evidence and what was approved before."""
    staleness = staleness_in(context.options, include_stale)
    knowledge = knowledge_at(context, context.options.workspace, staleness, rev)
    terms = (_reviewed(term, staleness) for term in bank_terms(knowledge) if term.awaits)
    return BankReview(knowledge.workspace, tuple(sorted(terms, key=in_order)))


@operation
def bank_approve(
    context: Context,
    term: str | Sequence[str] = (),
    *,
    all: bool = False,
    claim: str | None = None,
    value: str | None = None,
    include_stale: bool = False,
    **_shared: Unpack[WritesMemory],
) -> TermDecided:
    """Approve the values of one or more terms, in one commit, and set their rivals aside.

    `claim` or `value` picks among one term's values. `all` takes every value that awaits a
    decision, is uncontested, and has sources that were seen unchanged or has none.
    """
    ids = one_or_many(term)
    if all == bool(ids):
        raise InvalidInputError("usage", "give either terms or --all")
    if len(ids) != 1 and (claim, value) != (None, None):
        raise InvalidInputError("usage", "--claim and --value are for a single term")
    staleness = staleness_in(context.options, include_stale)
    writer = Writer(context)
    named = functools.partial(_named, "approved", ids, claim, value)
    choice = _undisputed if all else named
    return _decide(context, writer, context.options.workspace, staleness, "approved", choice)


@operation
def bank_decline(
    context: Context,
    term: str,
    *,
    claim: str | None = None,
    value: str | None = None,
    include_stale: bool = False,
    **_shared: Unpack[WritesMemory],
) -> TermDecided:
    """Keep a term's value out of the bank and of answers, even if it is stated again."""
    staleness = staleness_in(context.options, include_stale)
    writer = Writer(context)
    named = functools.partial(_named, "declined", [term], claim, value)
    return _decide(context, writer, context.options.workspace, staleness, "declined", named)


@operation
def bank_export(
    context: Context,
    output: StrPath | None = None,
    *,
    include_stale: bool = False,
    rev: str | None = None,
    **_shared: Unpack[ReadsMemory],
) -> BankFile:
    """The bank for other programs. With `output`, it is also written to that file, atomically."""
    staleness = staleness_in(context.options, include_stale)
    bank = bank_file(knowledge_at(context, context.options.workspace, staleness, rev))
    if output is not None:
        replace_file(Path(output), bank.to_bytes())
    return bank


def listed_term(term: Term, staleness: Staleness) -> ListedTerm:
    return ListedTerm(
        **vars(term.row(staleness)),
        contested=term.contested,
        stale=bool(term.stale_values),
        awaits=term.awaits,
    )


def _reviewed(term: Term, staleness: Staleness) -> ReviewedTerm:
    signed = {id for approval in term.approvals if approval.value for id in approval.claims}
    live = {claim.id for claim in (*term.counting, *term.pending, *term.withdrawals)}
    approved, others = (
        tuple(
            detailed(ClaimInContext(c, term.standing), staleness)
            for c in term.claims
            if c.id in ids
        )
        for ids in (signed, live - signed)
    )
    return ReviewedTerm(**vars(listed_term(term, staleness)), approved=approved, claims=others)


def _find_term(knowledge: Knowledge, id: str) -> Term:
    like = knowledge.index.find_term(id)
    terms = terms_of(knowledge.stored(like.subject, like.predicate))
    return next(term for term in terms if term.window == like.window)


def _named(
    verdict: Verdict, ids: list[str], claim: str | None, value: str | None, knowledge: Knowledge
) -> _Choice:
    terms = {term.id: term for term in (_find_term(knowledge, id) for id in ids)}
    for term in terms.values() if len(terms) > 1 else ():
        if term.contested:
            hint = f"decide on it alone: {suggest('bank approve', term.id, '--claim', 'ID')}"
            raise InvalidInputError("claim-needed", f"the term {term.id} is contested", hint)
    id = None if claim is None else knowledge.index.find(claim).id
    text = None if value is None else plain(value)
    return [(term, choose(term, verdict, id, text)) for term in terms.values()], []


def _undisputed(knowledge: Knowledge) -> _Choice:
    chosen: list[tuple[Term, Claim | None]] = []
    left = 0
    for term in sorted(bank_terms(knowledge), key=lambda t: (t.subject, t.predicate, t.window)):
        values = {claim.value: claim for claim in term.undecided}.values()
        sound = [claim for claim in values if term.standing.trust(claim) is Trust.CURRENT]
        chosen += [(term, claim) for claim in sound]
        left += term.awaits and (not sound or len(sound) < len(values) or bool(term.pending))
    waiting = counted(left, "term still awaits", "terms still await")
    return chosen, [f"{waiting} a decision: {suggest('bank review')}"] if left else []


def _decide(
    context: Context,
    writer: Writer,
    workspace: str,
    staleness: Staleness,
    verdict: Verdict,
    choice: Callable[[Knowledge], _Choice],
) -> TermDecided:
    name = context.read(workspace)[0]

    def plan(snapshot: Snapshot) -> tuple[Plan | None, tuple[list[DecidedValue], list[str]]]:
        knowledge = knowledge_of(context, name, snapshot, staleness)
        chosen, warnings = choice(knowledge)
        made = [_decision(knowledge, term, verdict, claim) for term, claim in chosen]
        new = [(value.term, decision) for value, decision in made if decision]
        return _plan(verdict, new) if new else None, ([value for value, _ in made], warnings)

    written = writer.transact(name, plan)
    values, warnings = written.value
    empty = DecidedValue(
        term="", subject="", predicate="", verdict=verdict, value="", claim=None, set_aside=()
    )
    return TermDecided(
        **replace(written, warnings=(*written.warnings, *warnings)).fields(),
        **vars(values[0] if values else empty),
        decided=tuple(values),
    )


def _decision(
    knowledge: Knowledge, term: Term, verdict: Verdict, chosen: Claim | None
) -> tuple[DecidedValue, Decision | None]:
    staleness = knowledge.staleness
    saying = [each for each in term.claims if chosen and each.repeats(chosen)]
    live = [each for each in saying if term.standing.is_live(each)] or saying
    withheld = bool(live) and all(map(staleness.withholds, live))
    if chosen and verdict == "approved":
        refuse_derived(chosen, knowledge.is_derived)
        if withheld:
            paths = ", ".join(source.place for source in staleness.failed(live))
            cause = f"{term.subject} {term.predicate} is stale, as a source has changed: {paths}"
            hint = "state it again from its source, or pass --include-stale"
            raise RefusedError("stale-claim", cause, hint)
    decision = decide(term, verdict, chosen, knowledge.workspace, timestamp())
    value = DecidedValue(
        term=term.id,
        subject=term.subject,
        predicate=term.predicate,
        verdict=verdict,
        value=None if withheld else chosen.value if chosen else "",
        claim=chosen.id if chosen else None,
        set_aside=decision.set_aside if decision else (),
    )
    return value, decision


def _plan(verdict: Verdict, decisions: Sequence[tuple[str, Decision]]) -> Plan:
    """`decisions` holds each with the id of its term."""
    operation = "bank-approve" if verdict == "approved" else "bank-decline"
    files, reasons = dict[str, Blob](), list[str]()
    for _, decision in decisions:
        files |= decision.file()
        reasons += [f"{verdict} the value of {id}" for id in decision.claims]
        reasons += [f"set aside {id}" for id in decision.set_aside]
    terms = dict(decisions)
    if len(terms) > 1:
        return Plan(operation, counted(len(terms), "term"), files, reasons)
    id, first = decisions[0]
    summary = f"{first.subject} {first.predicate}"
    return Plan(operation, summary, files, reasons, trailers={"Yogcfg-Term": id})
