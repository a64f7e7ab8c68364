"""What a new statement does to the claims that are there.

A statement replaces another only when it names it, takes back what replaced it, or was read from
a newer state of the same file. Any other disagreement stands, as a contradiction.
"""

from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING, NamedTuple

from yogcfg.memory.claims.chains import Chains
from yogcfg.memory.claims.index import ClaimIndex
from yogcfg.memory.claims.record import DEPENDS_ON, GRANTS, Claim, fold
from yogcfg.memory.claims.staleness import Staleness

if TYPE_CHECKING:
    from yogcfg.policy.policy import Policy

ALWAYS_MULTI = frozenset({DEPENDS_ON, GRANTS})


class Stated(NamedTuple):
    claim: Claim  # the one to store, or the one that says it already
    is_new: bool


def multi_valued(policy: "Policy") -> frozenset[str]:
    """The predicates that hold several values, case-folded."""
    return ALWAYS_MULTI | {*map(fold, policy.multi_valued)}


def stored_chains(index: ClaimIndex, like: Claim, staleness: Staleness) -> Chains:
    """What a statement is weighed against: all that is live here, or in the last checkout."""
    found = index.about(like.subject, like.predicate)
    exact = (c for c in found if (c.subject, c.predicate) == (like.subject, like.predicate))
    return Chains(exact, staleness)


def state(chains: Chains, new: Claim, *, multi: bool, spare: Collection[str] = ()) -> Stated:
    """State `new`. `spare` holds values that are stated along with it, and so are not replaced."""
    staleness = chains.staleness
    same = [claim for claim in chains.ordered if claim.repeats(new)]
    live = [claim for claim in same if chains.is_live(claim)]
    if not staleness.is_current(new):
        return _state_old_news(chains, new, same, multi)
    if stale := known_stale(chains, new):
        return Stated(stale, False)

    older = outdated(chains, new, multi=multi)
    standing = [claim for claim in live if not staleness.is_stale(claim)]
    # A source that no claim has cited yet is new support, and is kept.
    known = next((claim for claim in standing if _covers(claim, new, staleness)), None)
    if known and (not older or known.id in chains.restored):
        return Stated(known, False)
    ends = [] if live else chains.ends(same)
    taken_back = [end for end in ends if end.value not in spare and end not in older]
    return Stated(superseding(new, taken_back, older if standing else [*older, *live]), True)


def known_stale(chains: Chains, new: Claim) -> Claim | None:
    """The stale claim that `new` repeats with no source, which does not make it true."""
    same = [claim for claim in chains.ordered if claim.gist == new.gist and not new.sources]
    last = [claim for claim in same if chains.is_live(claim)] or same[-1:]
    return last[-1] if last and all(map(chains.staleness.is_stale, last)) else None


def revise(chains: Chains, old: Claim, new: Claim, *, multi: bool) -> Stated:
    """Put `new` in the place of `old`, and of every live claim that says the same as `old`."""
    revised, older = _with_repeats(chains, old), outdated(chains, new, multi=multi)
    if old.id in chains.restored:  # what another checkout put in its place must not come to count
        older += filter(chains.staleness.is_stale, chains.ends([old]))
    for end in chains.ends([old]):
        adds_nothing = _bare(end) == _bare(new) or _bare(end, evidence=False) == _bare(new)
        # A person who repeats an agent's revision of an approved value confirms it.
        adds_nothing &= bool(new.by_agent) or end == old or not chains.is_live(old)
        settled = all(claim == end or not chains.is_live(claim) for claim in (*revised, *older))
        if adds_nothing and settled and not chains.staleness.is_stale(end):
            return Stated(end, False)
    return Stated(superseding(new, revised, older), True)


def withdraw(chains: Chains, old: Claim, withdrawal: Claim) -> Stated:
    """Take back `old`, and every live claim that says the same. What is not live needs nothing."""
    if not old.value or not chains.is_live(old):
        return Stated(chains.ends([old])[-1], False)
    return Stated(superseding(withdrawal, _with_repeats(chains, old)), True)


def outdated(chains: Chains, new: Claim, *, multi: bool) -> list[Claim]:
    """The live claims that were read from another state of one of the files of `new`."""
    staleness = chains.staleness
    if not new.sources or not staleness.is_current(new):
        return []
    files = {source.path for source in staleness.sources(new)}
    return [
        claim
        for claim in chains.live
        if (claim.repeats(new) if multi else claim.value and claim.overlaps(new))
        and any(source.path in files for source in staleness.failed([claim]))
    ]


def superseding(new: Claim, ended: Iterable[Claim], older: Iterable[Claim] = ()) -> Claim:
    """`new`, sealed. It replaces `ended` for good, and `older` only where their files differ."""
    final = {claim.id for claim in ended}
    outdates = {claim.id for claim in older} - final
    ids = {"supersedes": tuple(sorted(final | outdates)), "outdates": tuple(sorted(outdates))}
    return new.but(**ids).sealed()


def _state_old_news(chains: Chains, new: Claim, same: list[Claim], multi: bool) -> Stated:
    """A statement whose sources have changed, or cannot be seen, replaces and revives nothing."""
    for claim in same:
        if _covers(claim, new, chains.staleness):
            return Stated(claim, False)
    for claim in chains.live:
        if claim.value and outdated(Chains([new], chains.staleness), claim, multi=multi):
            return Stated(claim, False)
    return Stated(new.sealed(), True)


def _with_repeats(chains: Chains, old: Claim) -> list[Claim]:
    if not old.value or not chains.is_live(old):
        return [old]
    return [claim for claim in chains.live if claim.repeats(old)]


def _covers(claim: Claim, new: Claim, staleness: Staleness) -> bool:
    """Whether `new` cites nothing more, even if the lines or the file have moved since."""
    if not new.sources or (claim.project == new.project and {*new.sources} <= {*claim.sources}):
        return True
    return staleness.is_current(new) and {*staleness.sources(new)} <= {*staleness.sources(claim)}


def _bare(claim: Claim, *, evidence: bool = True) -> Claim:
    """A claim without what differs each time that it is made."""
    bare = claim.but(id="", supersedes=(), outdates=(), time=None, workspace=None, agent=None)
    bare = bare.but(foreign_id=None, import_key=None, by_agent=None)
    return bare if evidence else bare.but(quotes=(), sources=(), project=None, confidence=None)
