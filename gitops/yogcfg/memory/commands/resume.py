"""Brief the next agent from the newest handoff, what earlier ones settled, and the live claims.

This runs at every start. So it reads a bounded number of records, and opens the policy and the
grants only where the outcome turns on them.
"""

import contextlib
from collections.abc import Callable
from dataclasses import replace
from typing import Unpack

from yogcfg.base.options import ReadsMemory
from yogcfg.base.project import Project
from yogcfg.base.results import Failure
from yogcfg.errors import InvalidInputError, YogcfgError
from yogcfg.grants.changes import GrantChange, grant_changes
from yogcfg.memory.claims.staleness import Staleness
from yogcfg.memory.claims.standing import Trust
from yogcfg.memory.claims.views import CitedClaim
from yogcfg.memory.claims.words import MAX_QUERY
from yogcfg.memory.commands._recalled_claims import canon, recall
from yogcfg.memory.commands._resumption import About, Lookback, sections
from yogcfg.memory.commands._resumption import Resumption as Resumption
from yogcfg.memory.handoffs import lookup
from yogcfg.memory.handoffs.briefing import DEFAULT_BUDGET, brief, heading_of, require_budget
from yogcfg.memory.handoffs.carrying import carried
from yogcfg.memory.handoffs.record import Stored, tools_digest
from yogcfg.memory.handoffs.repeats import BoundNotes
from yogcfg.memory.handoffs.views import ServedLedger, objection, serve
from yogcfg.memory.opening import is_strict, knowledge_of
from yogcfg.snapshot.tree import Snapshot
from yogcfg.workspace.context import Context, operation

HANDOFFS, CLAIMS = 50, 100
FURTHER = 10  # times as far, for a briefing about something


@operation
def resume(
    context: Context,
    *,
    budget: int = DEFAULT_BUDGET,
    strict: bool = False,
    about: str | None = None,
    agent: str | None = None,
    check: bool = False,
    **_shared: Unpack[ReadsMemory],
) -> Resumption:
    """A briefing of at most `budget` characters. Having no handoff is not an error.

    It starts from the newest handoff of `agent`, else the workspace's own, else any that it holds.
    `about` is a path in the project, or words. What bears on it comes first. `check` reads every
    claim, so that `withheld` and `unverified` cover them all.
    """
    require_budget(budget)
    name, snapshot = context.read()
    here = context.project
    topic = None if about is None else _about(about, here)
    handoffs, limit = (HANDOFFS * FURTHER, CLAIMS * FURTHER) if topic else (HANDOFFS, CLAIMS)
    try:
        is_whole_only = strict or is_strict(context, name, snapshot)
        knowledge = knowledge_of(context, name, snapshot, Staleness(lambda: here))

        def is_refused(stored: Stored) -> bool:
            return is_whole_only and bool(objection(stored, here, knowledge.stored))

        chosen = lookup.to_resume(snapshot, here.id, name, agent)
        start = chosen.stored if chosen else None
        newest = lookup.first(handoffs + 1, lookup.newest_first(snapshot, here.id))
        others = [filed for filed in newest[:handoffs] if not start or filed.id != start.id]
        earlier, refused, errors = _read(snapshot, others, is_refused)
        bound = BoundNotes([*filter(None, [start]), *earlier], here)
        start, earlier = start and bound.judged(start), list(map(bound.judged, earlier))
        handoff = (
            serve(start, here, snapshot, strict=is_refused(start), claims=knowledge.stored)
            if start
            else None
        )
        recalled = recall(knowledge, limit, about or "", check=check)
        only_elsewhere = not newest and lookup.is_only_elsewhere(snapshot, here.id)
    except YogcfgError as error:
        raise error.within(name) from None

    # Where the project has a handoff it is at hand, and the claims of others are beside the point.
    claims = [
        c for c in recalled.claims if c.trust is not Trust.UNVERIFIED or c.decision or not newest
    ]
    stale = _stale_besides(claims, handoff)
    decisions, stale_decisions = carried("decisions", start, earlier, here, snapshot)
    findings, stale_findings = carried("findings", start, earlier, here, snapshot)
    result = Resumption(
        workspace=name,
        project=here.id,
        briefing="",
        cut={},
        ledger=handoff,
        inherited=bool(chosen and chosen.inherited),
        newer=chosen.newer if chosen else None,
        canon=canon(claims),
        grant_changes=_grant_changes(context, handoff, snapshot) if handoff else None,
        descriptions_changed=bool(
            handoff and handoff.tools_digest not in (None, tools_digest(snapshot))
        ),
        branch=here.branch(),
        earlier_decisions=decisions,
        earlier_findings=findings,
        earlier_withheld=stale_decisions + stale_findings + refused,
        claims=tuple(claims),
        other_projects=only_elsewhere or len(claims) < len(recalled.claims),
        withheld=len(stale) + (_stale_items(handoff) if handoff else 0),
        unverified=only_elsewhere or any(claim.trust is Trust.UNVERIFIED for claim in claims),
        lookback=Lookback(handoffs, limit, len(newest) > handoffs, not recalled.is_all),
        errors=tuple(Failure.of(error.within(name)) for error in (*errors, *recalled.errors)),
    )
    text, cut = brief(heading_of(handoff, name, agent), sections(result, stale, topic), budget)
    return replace(result, briefing=text, cut=cut)


def _about(text: str, project: Project) -> About:
    if not text.strip() or len(text) > MAX_QUERY:
        raise InvalidInputError("usage", f"--about takes 1 to {MAX_QUERY:,} characters")
    with contextlib.suppress(InvalidInputError, OSError, ValueError):
        path = project.present_name(project.split(text)[0])
        if (project.root / path).exists():
            return About(path, True)
    return About(text, False)


def _read(
    snapshot: Snapshot, handoffs: list[lookup.Filed], is_refused: Callable[[Stored], bool]
) -> tuple[list[Stored], int, list[YogcfgError]]:
    """The handoffs to carry notes from, how many notes strictness withholds, and the errors."""
    kept, refused, errors = [], 0, []
    for filed in handoffs:
        try:
            stored = lookup.read(snapshot, filed.path)
            notes = len(stored.handoff.decisions) + len(stored.handoff.findings)
            if notes and is_refused(stored):
                refused += notes
            else:
                kept.append(stored)
        except YogcfgError as error:
            errors.append(error)
    return kept, refused, errors


def _stale_items(handoff: ServedLedger) -> int:
    """What was withdrawn is no longer stated, and so cannot be stale."""
    notes = (*handoff.decisions, *handoff.findings, *handoff.next_steps)
    return handoff.withheld - sum(note.is_withheld and note.withdrawn for note in notes)


def _stale_besides(claims: list[CitedClaim], handoff: ServedLedger | None) -> list[CitedClaim]:
    """The stale claims, but for the unapproved ones that the handoff counts among its facts."""
    counted = {fact.claim for fact in handoff.facts} if handoff else set()
    return [c for c in claims if c.trust is Trust.STALE and (c.decision or c.id not in counted)]


def _grant_changes(
    context: Context, handoff: ServedLedger, now: Snapshot
) -> tuple[GrantChange, ...] | None:
    """None for an imported handoff, in a shallow clone, or if `providers.yaml` does not parse."""
    if handoff.config_commit is None or not context.store.has(handoff.config_commit):
        return None
    try:
        return grant_changes(context.store.snapshot(handoff.config_commit), now)
    except YogcfgError:
        return None
