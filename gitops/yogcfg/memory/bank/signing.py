"""The decision that approving or declining a term records.

An approval supersedes each earlier one that it leaves no room for. Without that, stating an old
value again would make it canon with no one looking. A value that was read from the code leaves room
for those approved on other states of it.
"""

from yogcfg.base.suggestions import suggest
from yogcfg.errors import InvalidInputError, NotFoundError
from yogcfg.memory.bank.terms import Term
from yogcfg.memory.claims.decisions import Decision, Verdict
from yogcfg.memory.claims.record import Claim
from yogcfg.memory.claims.standing import Review


def choose(term: Term, verdict: Verdict, id: str | None, value: str | None) -> Claim | None:
    """The claim whose value is to be decided. None stands for the term's having no value."""
    approving = verdict == "approved"
    if id is not None or value is not None:
        named = [c for c in term.claims if id in (None, c.id) and value in (None, c.value)]
        usable = [c for c in named if c.value and (term.standing.is_live(c) or not approving)]
        if not usable:
            cause = f"the term {term.id} has no such {'live ' if approving else ''}claim"
            raise NotFoundError(
                "unknown-claim", cause, f"{suggest('bank review')} shows the claims"
            )
        return usable[-1]

    live = [claim for claim in term.claims if claim.value and term.standing.is_live(claim)]
    gone = {approval.value for approval in term.lapsed}
    if term.contested:
        choices = term.counting
    elif term.undecided or term.pending or not gone:
        choices = term.undecided or term.pending or term.counting or live
    elif approving:
        choices = term.counting[:1]
    else:
        choices = [claim for claim in term.claims if claim.value in gone]
    values = {claim.value for claim in choices}
    settled = approving and term.counting and not term.awaits
    if len(values) > 1 and not settled:
        raise InvalidInputError(
            "claim-needed",
            f"the term {term.id} has {len(values):,} values to decide on",
            "name one with --claim ID or --value TEXT: " + suggest("claim list", "--term", term.id),
        )
    if not choices and not (approving and gone):
        cause = f"the term {term.id} has no value to decide on"
        raise NotFoundError(
            "nothing-to-decide", cause, f"{suggest('bank review')} shows what awaits"
        )
    return choices[-1] if choices else None


def decide(
    term: Term, verdict: Verdict, chosen: Claim | None, workspace: str, time: str
) -> Decision | None:
    """The decision to store, or None if it would change nothing."""
    standing, value = term.standing, chosen.value if chosen else ""
    same = [d for d in standing.decisions if (d.window, d.value) == (term.window, value)]
    rivals: list[Claim] = []
    ousted: list[Decision] = []
    if verdict == "approved":
        ousted = list(term.lapsed)
        if chosen is None:
            rivals = [c for c in standing.live if standing.decision(c) is Review.SET_ASIDE]
        elif not standing.multi:
            rivals = [c for c in standing.live if c.value not in ("", value) and c.overlaps(chosen)]
            others = (d for d in standing.approvals if d.value != value and d.overlaps(chosen))
            ousted += [d for d in others if not (chosen.sources and standing.is_dormant(d))]
        else:
            kept = (standing.by_id[id] for id in standing.protected)
            replaced = {c.value for c in kept if chosen.id in standing.onwards([c.id])} - {value}
            ousted += [d for d in term.approvals if d.value in replaced]
    stands = same and all(decision.verdict == verdict for decision in same)
    stands = stands and (chosen is None or standing.decision(chosen) == verdict)
    # The states of the code that it was approved on before stay approved.
    claims = {id for d in same if d.verdict == verdict == "approved" for id in d.claims}
    claims |= {c.id for c in term.claims if c.value == value and standing.is_live(c)}
    if stands and not ousted and not any(map(standing.counts, rivals)):
        return None
    return Decision(
        workspace=workspace,
        subject=term.subject,
        predicate=term.predicate,
        since=term.window[0],
        until=term.window[1],
        value=value,
        verdict=verdict,
        claims=tuple(sorted(claims)),
        set_aside=tuple(sorted(claim.id for claim in rivals)),
        supersedes=tuple(sorted({decision.id for decision in (*same, *ousted)})),
        time=time,
    )
