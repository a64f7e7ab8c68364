"""The call log, and what it says of grants.

Beside commands to run, every other line is a shell comment, so the output can be saved and run.
"""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from yogcfg.base.text import counted
from yogcfg.review.calls.calls import CallLog, LoggedCall
from yogcfg.review.calls.replay import Replay, ReplayedCalls
from yogcfg.review.calls.suggesting import Suggestion
from yogcfg.review.calls.unused import UnusedGrants
from yogcfg.review.calls.usage import CallCount
from yogcfg_cli.terminal import Line, Styled

_NAMED, _WIDEST = 8, 120


def call_lines(result: CallLog) -> Iterator[Line]:
    if result.unused is None and result.suggestions is None and result.against is None:
        yield from _listing(result)
    if result.unused is not None:
        yield from _unused(result.unused)
    if result.suggestions is not None:
        yield from _suggestions(result, result.suggestions)
    if result.against:
        yield from _replay(result.against)


def _listing(result: CallLog) -> Iterator[Line]:
    if not result.total:
        yield "no logged call matches" if result.files else "no call has been logged"
        return
    rows = [("ROLE", "TOOL", "ALLOWED", "REFUSED", "LAST")]
    rows += [
        (_caller(c), c.tool, f"{c.allowed:,}", f"{c.refused:,}", minute(c.last))
        for c in result.counts
    ]
    role, tool = (min(60, max(len(row[at]) for row in rows)) for at in (0, 1))
    for at, row in enumerate(rows):
        text = f"{row[0]:{role}}  {row[1]:{tool}}  {row[2]:>7}  {row[3]:>7}  {row[4]}"
        yield text if at else Styled(text, "dim")
    yield ""
    yield from map(_call, result.calls)
    shown = f"; the latest {len(result.calls):,} are listed" * (len(result.calls) < result.total)
    yield f"{counted(result.total, 'call')} in {_period(result)}{shown}"


def _call(call: LoggedCall) -> Line:
    took = "" if call.duration_ms is None else f" in {call.duration_ms:,.0f} ms"
    end = Styled(f"refused: {call.reason}", "red")
    return [
        Styled(f"{call.time[:19].replace('T', ' ')}Z {(call.commit or '-')[:7]} ", "dim"),
        f"{_caller(call)} {call.tool}{_arguments(call.arguments)}  ",
        f"{call.outcome or 'allowed'}{took}" if call.allowed else end,
    ]


def _unused(roles: Sequence[UnusedGrants]) -> Iterator[Line]:
    if not any(role.sessions for role in roles):
        yield _comment("no call of these roles is logged, so nothing can be said of their grants")
        return
    for role in roles:
        place = f"config/{role.workspace}: {role.role}"
        if not role.sessions:
            yield _comment(f"{place} has no logged call, so nothing can be said of its grants")
            continue
        count = f"never used {counted(len(role.grants), 'grant')}" if role.grants else ""
        yield _comment(f"{place} {count or 'has nothing to revoke'}, in {_period(role)}")
        for kept in role.kept:
            more = f" and {len(kept.grants) - _NAMED} more" if kept.grants[_NAMED:] else ""
            yield _comment(f"  it keeps {', '.join(kept.grants[:_NAMED])}{more}: {kept.why}")
        yield from filter(None, [role.command])


def _suggestions(result: CallLog, suggestions: Sequence[Suggestion]) -> Iterator[Line]:
    if not result.total:
        yield _comment("no call is logged, so there is nothing to fit limits to")
        return
    yield _comment(f"limits that fit {counted(result.total, 'call')} in {_period(result)}")
    for each in suggestions:
        place = f"config/{each.workspace}: {each.role}"
        yield each.command or _comment(f"{place} keeps all of {each.tool}: {each.why}")
    if not suggestions:
        yield _comment("no unlimited tool that was used takes a command, path or URL")
    if any("not logged" in (each.why or "") for each in suggestions):
        how = "put `calls: {arguments: true}` in the policy, and choose later calls with --since"
        yield _comment(f"to log arguments, {how}")


def _replay(replay: Replay) -> Iterator[Line]:
    for each in replay.refused:
        yield [Styled("would refuse ", "red"), _replayed(each)]
    for each in replay.unjudged:
        yield [Styled("cannot judge ", "yellow"), _replayed(each)]
    refused, unjudged = (sum(c.count for c in part) for part in (replay.refused, replay.unjudged))
    if not (total := replay.allowed + refused + unjudged):
        yield "no allowed call is logged, so there is nothing to replay"
        return
    whose = ", ".join(f"config/{name}" for name in replay.workspaces)
    others = f"; {refused:,} would be refused" * bool(refused)
    others += f"; {unjudged:,} cannot be judged" * bool(unjudged)
    share = f"{replay.allowed:,} of {counted(total, 'call')}"
    yield f"{replay.commit[:7]} allows {share} made in {whose}{others}"


def _replayed(calls: ReplayedCalls) -> str:
    latest = f"last {minute(calls.last)}{_arguments(calls.arguments)}"
    return f"{counted(calls.count, 'call')} of {calls.role} to {calls.tool}: {calls.why} ({latest})"


def _caller(call: CallCount | LoggedCall) -> str:
    return f"{call.workspace}: {call.role}{f' > {call.subagent}' if call.subagent else ''}"


def _arguments(arguments: dict[str, Any] | None) -> str:
    text = f" {json.dumps(arguments, ensure_ascii=False)}" if arguments else ""
    return text if len(text) <= _WIDEST else f"{text[:_WIDEST]}..."


def _period(seen: CallLog | UnusedGrants) -> str:
    times = f"from {minute(seen.first or '')} to {minute(seen.last or '')}"
    return f"{counted(seen.sessions, 'session')} {times}"


def minute(time: str) -> str:
    return f"{time[:16].replace('T', ' ')}Z"


def _comment(text: str) -> Line:
    return Styled(f"# {text}", "dim")
