"""List claims, fetch one, and tell how a predicate's values came and went."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Unpack

from yogcfg.base.options import ReadsMemory
from yogcfg.errors import InvalidInputError
from yogcfg.memory.claims.derived import OF_ROLES
from yogcfg.memory.claims.record import fold, plain
from yogcfg.memory.claims.standing import Lifecycle, Trust
from yogcfg.memory.claims.views import ClaimDetail, ClaimInContext, detailed, in_context
from yogcfg.memory.claims.words import spelling_key
from yogcfg.memory.opening import knowledge_at, staleness_in
from yogcfg.workspace.context import Context, operation


@dataclass(frozen=True)
class ClaimListing:
    """Stored claims, by subject and predicate, and then oldest first."""

    workspace: str
    claims: tuple[ClaimDetail, ...]


@dataclass(frozen=True)
class ShownClaim:
    workspace: str
    claim: ClaimDetail
    superseded_by: tuple[str, ...]


@dataclass(frozen=True)
class Timeline:
    """Every claim on a subject and predicate, oldest first."""

    workspace: str
    subject: str
    predicate: str
    claims: tuple[ClaimDetail, ...]


@operation
def claim_list(
    context: Context,
    subject: str | None = None,
    predicate: str | None = None,
    *,
    state: str | None = None,
    term: str | None = None,
    stale: bool = False,
    include_stale: bool = False,
    rev: str | None = None,
    **_shared: Unpack[ReadsMemory],
) -> ClaimListing:
    """The stored claims with their states: all, or those of one subject, predicate or term.

    `stale` keeps only the live claims whose value has no fresh source left.
    """
    wanted = one_of(list(Lifecycle), state)
    staleness = staleness_in(context.options, include_stale)
    knowledge = knowledge_at(context, context.options.workspace, staleness, rev)
    if term is not None:
        if subject is not None:
            raise InvalidInputError("usage", "give a subject or a term, and not both")
        like = knowledge.index.find_term(term)
        found = in_context([knowledge.stored(like.subject, like.predicate)])
        found = [entry for entry in found if entry.claim.window == like.window]
    elif subject is not None:
        found = [
            entry
            for entity in knowledge.entities(plain(subject))
            for entry in in_context(knowledge.about(entity))
            if entry.claim.subject == entity
        ]
    else:
        found = in_context(knowledge.everything())
    claims = [
        detailed(entry, staleness)
        for entry in found
        if predicate is None or _is_spelt(entry.claim.predicate, plain(predicate))
        if wanted in (None, entry.standing.state(entry.claim))
        if not stale
        or (entry.standing.trust(entry.claim) is Trust.STALE and entry.standing.counts(entry.claim))
    ]
    claims.sort(key=lambda claim: (claim.subject, claim.predicate))
    return ClaimListing(knowledge.workspace, tuple(claims))


@operation
def claim_show(
    context: Context,
    id: str,
    *,
    include_stale: bool = False,
    rev: str | None = None,
    **_shared: Unpack[ReadsMemory],
) -> ShownClaim:
    """One stored claim, by its id or a unique start of it, with its sources checked."""
    staleness = staleness_in(context.options, include_stale)
    knowledge = knowledge_at(context, context.options.workspace, staleness, rev)
    claim = knowledge.index.find(id)
    standing = knowledge.stored(claim.subject, claim.predicate)
    later = tuple(each.id for each in standing.successors(claim))
    return ShownClaim(
        knowledge.workspace, detailed(ClaimInContext(claim, standing), staleness), later
    )


@operation
def timeline(
    context: Context,
    subject: str,
    predicate: str,
    *,
    include_stale: bool = False,
    rev: str | None = None,
    **_shared: Unpack[ReadsMemory],
) -> Timeline:
    """The revisions of a subject's predicate, oldest first. A role that is gone has them too."""
    staleness = staleness_in(context.options, include_stale)
    knowledge = knowledge_at(context, context.options.workspace, staleness, rev)
    subject, predicate = plain(subject), plain(predicate)
    found = [s for entity in knowledge.entities(subject) for s in knowledge.on(entity, predicate)]
    if not found and fold(predicate) in OF_ROLES:
        found = knowledge.from_config(subject, predicate)
    claims = tuple(detailed(entry, staleness) for entry in in_context(found))
    return Timeline(knowledge.workspace, subject, predicate, claims)


def _is_spelt(predicate: str, given: str) -> bool:
    return fold(predicate) == fold(given) or spelling_key(predicate) == spelling_key(given)


def one_of(choices: Sequence[str], given: str | None) -> str | None:
    if given is not None and given not in choices:
        raise InvalidInputError("usage", f"{given} is none of {', '.join(choices)}")
    return given
