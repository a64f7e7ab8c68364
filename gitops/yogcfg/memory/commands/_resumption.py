"""The result of `resume`, and the lines of its briefing, which are made from nothing else."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import NamedTuple

from yogcfg.base.bindings import Freshness, Source
from yogcfg.base.results import Failure
from yogcfg.base.suggestions import suggest
from yogcfg.base.text import counted
from yogcfg.grants.changes import GrantChange
from yogcfg.memory.claims.record import plain
from yogcfg.memory.claims.standing import Review, Trust
from yogcfg.memory.claims.views import CitedClaim, window
from yogcfg.memory.claims.words import search_stems, stems_found
from yogcfg.memory.handoffs.briefing import Sections, context_lines, labelled, noun, stale_lines
from yogcfg.memory.handoffs.carrying import EarlierNote
from yogcfg.memory.handoffs.record import CAPS
from yogcfg.memory.handoffs.views import ServedItem, ServedLedger


@dataclass(frozen=True)
class Lookback:
    """The most handoffs and claims that are read, and whether the workspace has more."""

    ledgers: int
    claims: int
    more_ledgers: bool
    more_claims: bool


@dataclass(frozen=True, kw_only=True)
class Resumption:
    """`briefing` fits the budget, and `cut` counts its lines that were left out or shortened.

    The other fields are whole. `grant_changes` is null if there is no config to compare with, and
    `newer` is a later handoff than the one served. `branch` is the project's now. `claims` has one
    for each live value, newest first, and `canon` the approved. `withheld` counts the stale
    items and the other stale claims, and `earlier_withheld` the notes of earlier handoffs.
    `unverified` says that something could not be checked, since its project is not at hand.
    """

    workspace: str
    project: str
    briefing: str
    cut: dict[str, int]
    ledger: ServedLedger | None
    inherited: bool
    newer: str | None
    canon: tuple[CitedClaim, ...]
    grant_changes: tuple[GrantChange, ...] | None
    descriptions_changed: bool
    branch: str | None
    earlier_decisions: tuple[EarlierNote, ...]
    earlier_findings: tuple[EarlierNote, ...]
    earlier_withheld: int
    claims: tuple[CitedClaim, ...]
    other_projects: bool  # whether their handoffs or claims were passed over
    withheld: int
    unverified: bool
    lookback: Lookback
    errors: tuple[Failure, ...]  # earlier handoffs and claims that could not be read


class About(NamedTuple):
    """What to put first: a file or folder of the project, or else words."""

    text: str
    is_path: bool


class _Line(NamedTuple):
    section: str
    text: str
    said: str  # what `About` is looked for in: the text without our labels
    sources: tuple[Source, ...] = ()


def sections(result: Resumption, stale_claims: list[CitedClaim], about: About | None) -> Sections:
    handoff = result.ledger
    found: dict[str, list[str]] = {"stale": stale_lines(_withheld(handoff, stale_claims))}
    found |= {"left_out": list(_left_out(result)), "about": []}
    if handoff:
        found |= {"task": [handoff.task] if handoff.task else [], "context": context_lines(handoff)}
        found |= {"grant": _grant_lines(result), "branch": _branch_lines(handoff, result.branch)}
        found["newer"] = [suggest("handoff show", result.newer[:12])] if result.newer else []
    lines = list(dict.fromkeys(_lines(result)))
    scores = _scores(lines, about) if about else dict.fromkeys(lines, 0)
    for line in sorted(lines, key=lambda line: -scores[line]):
        if scores[line]:
            kind = "approved" if line.section == "canon" else noun(line.section).replace("_", " ")
            found["about"].append(f"{'file' if kind == 'ref' else kind}: {line.text}")
        else:
            found.setdefault(line.section, []).append(line.text)
    if about and not found["about"]:
        found["about"] = [f"nothing that was read bears on {about.text}"]
    return found


def _lines(result: Resumption) -> Iterator[_Line]:
    """A statement appears once: as approved, else as the handoff's fact, else as a claim."""
    told = {_statement(claim) for claim in result.canon}
    for name in CAPS:
        for item in getattr(result.ledger, name, ()):
            if item.is_withheld:
                continue
            if name == "facts":
                statement = plain(item.subject), plain(item.predicate), plain(item.value), 0, 0
                if statement in told:
                    continue
                told.add(statement)
            yield _Line(name, labelled(item), "" if name == "refs" else item.text, item.sources)
    for claim in result.canon:
        label = "[unverified] " if claim.trust is Trust.UNVERIFIED else ""
        yield _Line("canon", label + _said(claim), _said(claim), claim.sources)
    for name in ("earlier_decisions", "earlier_findings"):
        for note in getattr(result, name):
            is_elsewhere = note.branch not in (None, result.branch)
            when = note.created_at[:10] + (f" on {note.branch}" if is_elsewhere else "")
            yield _Line(name, f"{when}: {labelled(note)}", note.text, note.sources)
    for claim in result.claims:
        if claim.trust is not Trust.STALE and _statement(claim) not in told:
            yield _Line("claims", _claim_line(claim), _said(claim), claim.sources)


def _claim_line(claim: CitedClaim) -> str:
    label = "" if claim.trust is Trust.CURRENT else f"[{claim.trust}] "
    is_unseen = any(source.state is Freshness.UNVERIFIED for source in claim.sources)
    if is_unseen and claim.trust is Trust.CONTRADICTED:
        label += "[unverified] "
    when = claim.time[:10] if claim.time else "undated"
    if not claim.sources:
        return f"{when}: {label}[no source] {_said(claim)}"
    return f"{when}: {label}{_said(claim)} ({', '.join(each.place for each in claim.sources)})"


def _said(claim: CitedClaim) -> str:
    return f"{claim.subject} {claim.predicate}{window(claim.since, claim.until)}: {claim.value}"


def _statement(claim: CitedClaim) -> tuple[str, str, str, int, int]:
    return claim.subject, claim.predicate, claim.value or "", claim.since, claim.until


def _scores(lines: list[_Line], about: About) -> dict[_Line, int]:
    """A path counts twice as a source, and once where the text names it."""
    wanted, name = search_stems(about.text), PurePosixPath(about.text).name

    def score(line: _Line) -> int:
        paths = [source.path for source in line.sources]
        if not about.is_path:
            return len(stems_found(wanted, " ".join([line.said, *paths])))
        if any(PurePosixPath(path).is_relative_to(about.text) for path in paths):
            return 2
        return int(bool(name) and name in line.said)

    return {line: score(line) for line in lines}


def _withheld(
    handoff: ServedLedger | None, claims: list[CitedClaim]
) -> Iterator[tuple[str, ServedItem]]:
    """An approved term is named, so that it does not vanish unnoticed."""
    for name in CAPS:
        yield from ((noun(name), item) for item in getattr(handoff, name, ()))
    for claim in sorted(claims, key=lambda claim: claim.decision is None):
        what = "claim"
        if claim.decision is Review.APPROVED:
            what = f"approved {claim.subject} {claim.predicate} value"
        yield what, ServedItem("withheld", claim.sources)


def _left_out(result: Resumption) -> Iterator[str]:
    reach = result.lookback
    beyond = [
        f"the newest {count:,} {what}"
        for count, what, more in (
            (reach.ledgers, "handoffs", reach.more_ledgers),
            (reach.claims, "claims", reach.more_claims),
        )
        if more
    ]
    if beyond:
        yield f"all but {' and '.join(beyond)}; {suggest('search', 'WORDS')} reads everything"
    if result.earlier_withheld:
        yield f"{counted(result.earlier_withheld, 'stale note')} of earlier handoffs"
    if result.other_projects:
        yield "what belongs to other projects; --project DIR names one"
    if result.errors:
        yield f"{counted(len(result.errors), 'record')} that could not be read: {suggest('doctor')}"


def _branch_lines(handoff: ServedLedger, now: str | None) -> list[str]:
    if handoff.branch in (None, now):
        return []
    return [f"this was written on {handoff.branch}, and the project is on {now or 'no branch'}"]


def _grant_lines(result: Resumption) -> list[str]:
    lines = [str(change) for change in result.grant_changes or ()]
    if result.descriptions_changed:
        lines.append("the tool descriptions changed")
    if result.grant_changes is None:
        lines.append("unknown: the config that it was made under cannot be read here")
    return lines
