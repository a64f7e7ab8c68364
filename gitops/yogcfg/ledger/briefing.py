"""Word a briefing for the next agent, within a budget of characters.

A ledger's text only ever follows a label of ours on the same line, so it cannot pose as a heading,
and shortening a line cannot take its label off. Sections take turns, so a cut starves none.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import NamedTuple

from yogcfg.base.text import counted, one_line
from yogcfg.errors import InvalidInputError
from yogcfg.ledger.record import KEEPS_LAST, ContextUse, Mark
from yogcfg.ledger.views import ItemStanding, ServedFact, ServedLedger, ServedNote

DEFAULT_BUDGET = 6_000
MIN_BUDGET = 100
_SHORTEST_LINE = 80
_SHORTEST_TASK = 12

# In the order of reading. When room is short, they choose in the order of `_URGENCY`.
_TITLES = {
    "task": "Task",
    "decisions": "Decisions",
    "findings": "Findings",
    "facts": "Facts",
    "canon": "Canon (approved by the operator)",
    "next_steps": "Next steps",
    "refs": "Files",
    "stale": "Stale, so withheld (read these again)",
    "context": "Context use",
    "grant": "Grant changes since",
    "newer": "Newer handoff from elsewhere",
}
_URGENCY = ("task", "stale", "next_steps", "grant", "decisions", "canon", "findings", "facts")
_NOUNS = {"next_steps": "next step"}


@dataclass(frozen=True)
class Extras:
    """What the briefing says that is not in the ledger, as lines."""

    canon: Sequence[str] = ()
    grant: Sequence[str] = ()
    newer: Sequence[str] = ()


class Briefing(NamedTuple):
    text: str
    cut: dict[str, int]  # how many lines of each section were left out or shortened


def require_budget(budget: int) -> None:
    if budget < MIN_BUDGET:
        raise InvalidInputError("usage", f"the budget must be at least {MIN_BUDGET} characters")


def brief(
    ledger: ServedLedger | None,
    workspace: str,
    around: Extras,
    budget: int,
    overruled: Collection[int] = (),
) -> Briefing:
    """`overruled` holds the places, among the ledger's facts, of those that no longer count."""
    sections = (_sections(ledger, overruled) if ledger else {}) | vars(around)
    lines = {name: [f"- {one_line(line)}" for line in sections.get(name, ())] for name in _TITLES}
    lines = {name: section for name, section in lines.items() if section}
    heading = one_line(_heading(ledger, workspace))
    whole = _text(heading, lines)
    if len(whole) <= budget:
        return Briefing(whole, {})

    # The note's room is set aside first, for the longest that it can get.
    most = {name: len(section) for name, section in lines.items()}
    itemised = len(_cut_note(most, itemised=True)) <= budget // 3
    room = budget - len(_cut_note(most, itemised=itemised))
    heading = _shortened(heading, room - 1)
    kept = _fitted(lines, room - len(heading) - 1)
    intact = {name: (Counter(lines[name]) & Counter(kept.get(name, ()))).total() for name in lines}
    cut = {name: most[name] - intact[name] for name in lines if intact[name] < most[name]}
    return Briefing(_text(heading, kept) + _cut_note(cut, itemised=itemised), cut)


def labelled(item: ServedNote | ServedFact) -> str:
    """An item's text, behind its standing or before its sources."""
    label = "" if item.standing is ItemStanding.FRESH else f"[{item.standing}] "
    paths = ", ".join(source.path for source in item.sources)
    return f"{label}{item.text}" + (f" ({paths})" if paths else "")


def context_line(context: ContextUse) -> str:
    files = context.files if isinstance(context.files, int) else len(context.files)
    parts = [
        f"{count:,} {what}"
        for count, what in (
            (context.tokens_used, "tokens used"),
            (context.tokens_saved, "saved"),
            (context.window, "in the window"),
        )
        if count is not None
    ]
    return ", ".join([*parts, *([counted(files, "file")] if files else [])])


def noun(name: str) -> str:
    """One item of a ledger's list, in words."""
    return _NOUNS.get(name, name.removesuffix("s"))


def _heading(ledger: ServedLedger | None, workspace: str) -> str:
    if ledger is None:
        return f"No handoff for this project in {workspace}."
    origin = "" if ledger.workspace in (workspace, None) else f" in {ledger.workspace}"
    mark = " (unchecked)" if ledger.mark is Mark.UNCHECKED else ""
    author = f" by {ledger.agent}" if ledger.agent else ""
    return f"Handoff {ledger.id[:12]}{mark}, {ledger.created_at[:19]}Z{author}{origin}"


def _sections(ledger: ServedLedger, overruled: Collection[int]) -> dict[str, Sequence[str]]:
    def served(items: Iterable[ServedNote | ServedFact]) -> list[str]:
        return [labelled(item) for item in items if item.standing is not ItemStanding.WITHHELD]

    stale: dict[str, Counter[str]] = {}
    for name, source in ledger.stale():
        stale.setdefault(f"{source.path}: {source.status}", Counter())[noun(name)] += 1
    calls = ledger.tool_calls.total
    use = [
        context_line(ledger.context or ContextUse()),
        counted(calls, "tool call") if calls else "",
    ]
    return {
        "task": [ledger.task] if ledger.task else [],
        "decisions": served(ledger.decisions),
        "findings": served(ledger.findings),
        "facts": [
            "[overruled] " * (place in overruled) + line
            for place, fact in enumerate(ledger.facts)
            for line in served([fact])
        ],
        "next_steps": served(ledger.next_steps),
        "refs": [
            ref.path if ref.standing is ItemStanding.FRESH else f"[{ref.standing}] {ref.path}"
            for ref in ledger.refs
            if ref.standing is not ItemStanding.WITHHELD
        ],
        "stale": [
            f"{source} ({', '.join(counted(count, what) for what, count in items.items())})"
            for source, items in stale.items()
        ],
        "context": [", ".join(filter(None, use))] if any(use) else [],
    }


def _fitted(lines: dict[str, list[str]], room: int) -> dict[str, list[str]]:
    width = max(_SHORTEST_LINE, room // 3)
    queues = [
        [(name, index) for index in range(len(lines[name]))][:: -1 if name in KEEPS_LAST else 1]
        for name in dict.fromkeys([*_URGENCY, *lines])
        if name in lines
    ]
    places = [place for turn in zip_longest(*queues) for place in turn if place]
    chosen: dict[str, dict[int, str]] = {name: {} for name in lines}
    for name, index in places:
        frame = 1 + (0 if chosen[name] else len(_TITLES[name]) + 2)
        # The task is shortened to any room, sooner than give way to a lesser line that fits.
        most = min(width, max(room - frame, _SHORTEST_TASK)) if name == "task" else width
        line = _shortened(lines[name][index], most)
        if frame + len(line) <= room:
            chosen[name][index] = line
            room -= frame + len(line)
    # What is left over lengthens the lines that were shortened.
    for name, index in places:
        if short := chosen[name].get(index):
            chosen[name][index] = _shortened(lines[name][index], len(short) + room)
            room -= len(chosen[name][index]) - len(short)
    return {name: [kept[index] for index in sorted(kept)] for name, kept in chosen.items() if kept}


def _shortened(line: str, width: int) -> str:
    return line if len(line) <= width else line[: width - 3] + "..."


def _text(heading: str, lines: dict[str, list[str]]) -> str:
    body = (line for name, section in lines.items() for line in (f"{_TITLES[name]}:", *section))
    return "".join(f"{line}\n" for line in (heading, *body))


def _cut_note(cut: dict[str, int], *, itemised: bool) -> str:
    each = ", ".join(f"{name.replace('_', ' ')} {count}" for name, count in cut.items())
    what = each if itemised and cut else counted(sum(cut.values()), "line")
    return f"[cut: {what}; raise --budget]\n"
