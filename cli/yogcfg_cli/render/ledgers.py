"""Handoffs for a terminal. Only served views come here, so there is no stale text to leak."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from typing import Any

from yogcfg.base.text import counted
from yogcfg.memory.commands.handoff_reads import HandoffList
from yogcfg.memory.handoffs.briefing import context_line, labelled
from yogcfg.memory.handoffs.record import CAPS, Intent, Mark
from yogcfg.memory.handoffs.views import ServedFact, ServedLedger, ServedNote, ServedRef
from yogcfg_cli.terminal import Line, Styled

_TASK_WIDTH = 60


def list_lines(result: HandoffList) -> Iterator[Line]:
    if not result.ledgers and not result.errors:
        scope = f" of the project {result.project}" if result.project else ""
        yield f"{result.workspace} has no handoff{scope} to list"
    width = max((len(row.agent or "-") for row in result.ledgers), default=0)
    for row in result.ledgers:
        task = " ".join((row.task or "").split())
        yield [
            Styled(row.id[:12], "yellow"),
            f"  {row.created_at[:19]}Z  {row.agent or '-':{width}}  ",
            "[unchecked] " if row.mark is Mark.UNCHECKED else "",
            f"{row.project}  " if result.project is None else "",
            Styled(f"[{row.withheld} withheld] " if row.withheld else "", "red"),
            Styled("[all withheld: the policy is strict] " if row.withheld_whole else "", "red"),
            f"[{row.unverified} unverified] " if row.unverified else "",
            task if len(task) <= _TASK_WIDTH else task[: _TASK_WIDTH - 3] + "...",
        ]
    if result.truncated:
        yield Styled("there are older ones: raise --limit", "dim")


def handoff_lines(handoff: ServedLedger) -> Iterator[Line]:
    is_unchecked = handoff.mark is Mark.UNCHECKED
    mark = "unchecked" if is_unchecked else cited_text(handoff.bound, handoff.items)
    yield [Styled(f"handoff {handoff.id}", "yellow"), f" ({mark})"]
    origin, calls = handoff.imported_from, handoff.tool_calls
    tools = ", ".join(f"{name} {count}" for name, count in calls.by_tool.items())
    modes = ", ".join(f"{name} {count}" for name, count in calls.by_mode.items())
    header = {
        "created": f"{handoff.created_at[:19]}Z",
        "workspace": handoff.workspace,
        "project": handoff.project,
        "branch": handoff.branch,
        "config": handoff.config_commit and handoff.config_commit[:7],
        "agent": handoff.agent,
        "client": handoff.client,
        "merged": ", ".join(id[:12] for id in handoff.merged_from),
        "imported": origin and f"{origin.format} {origin.id or ''}",
        "context": handoff.context and context_line(handoff.context),
        "tool calls": tools + (f"; by mode: {modes}" if modes else ""),
        "withdraws": handoff.withdraws and counted(handoff.withdraws, "earlier note"),
        "dropped": dropped_text(handoff.dropped),
    }
    yield from (f"{name + ':':12}{text}" for name, text in header.items() if text)
    if handoff.task:
        yield from _section("task", handoff.task)
    for name in CAPS:
        if items := getattr(handoff, name):
            yield from ("", Styled(_title(name), "bold"))
            yield from (line for item in items for line in item_lines(item))
    for name in ("intent", "evidence_keys", "workflow", "overlays", "snapshot"):
        if value := getattr(handoff, name):
            yield from _section(name, value)


def item_lines(item: ServedNote | ServedFact | ServedRef) -> Iterator[Line]:
    if item.is_withheld:
        why = ", ".join(f"{source.place}: {source.state}" for source in item.failed)
        yield ["- ", Styled("[withheld]", "red"), f" {why or 'the policy is strict'}"]
    elif isinstance(item, ServedRef):
        yield from _block(f"{labelled(item)}\n{item.text}")
    else:
        yield from _block(labelled(item))


def cited_text(bound: int, items: int) -> str:
    return f"{bound} of {counted(items, 'item')} {'cites' if bound == 1 else 'cite'} a file"


def dropped_text(dropped: Mapping[str, int]) -> str:
    return ", ".join(
        counted(count, name.replace("_", " ").removesuffix("s")) for name, count in dropped.items()
    )


def _section(name: str, value: Any) -> Iterator[Line]:
    yield from ("", Styled(_title(name), "bold"))
    if isinstance(value, Intent):
        value = {key: part for key, part in asdict(value).items() if part not in (None, ())}
    for part in value if isinstance(value, tuple) else [value]:
        yield from _block(part if isinstance(part, str) else json.dumps(part, ensure_ascii=False))


def _block(text: str) -> Iterator[Line]:
    """An item's further lines are set off, so that none can pose as an item."""
    first, *rest = text.replace("\r\n", "\n").rstrip("\n").split("\n")
    yield f"- {first}"
    yield from (f"  | {line}" for line in rest)


def _title(name: str) -> str:
    return name.replace("_", " ").capitalize() + ":"
