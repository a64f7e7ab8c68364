"""Word a briefing for the next agent, within a budget of characters.

A handoff's text only ever follows a label of ours on the same line, so it cannot pose as a heading,
and shortening a line cannot take its label off. Sections take turns, so a cut starves none of the
newest handoff's. What is carried over from earlier ones gets the room that they leave.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate, zip_longest
from typing import NamedTuple

from yogcfg.base.text import counted, one_line
from yogcfg.errors import InvalidInputError
from yogcfg.memory.handoffs.record import KEEPS_LAST, ContextUse, Mark
from yogcfg.memory.handoffs.views import (
    ServedFact,
    ServedItem,
    ServedLedger,
    ServedNote,
    ServedRef,
    caveat,
)

DEFAULT_BUDGET = 6_000
MIN_BUDGET = 100
_SHORTEST_LINE = 80
_SHORTEST_TASK = 12

# In the order of reading. When room is short, they choose in the order of `_URGENCY`.
_TITLES = {
    "task": "Task",
    "branch": "Branch",
    "about": "On what you asked about",
    "decisions": "Decisions",
    "findings": "Findings",
    "facts": "Facts",
    "canon": "Approved by the operator",
    "next_steps": "Next steps",
    "refs": "Files",
    "stale": "Stale, so withheld (read these again)",
    "context": "Context use",
    "grant": "Grant changes since",
    "newer": "A newer handoff",
    "earlier_decisions": "Earlier decisions",
    "earlier_findings": "Earlier findings",
    "claims": "Claims",
    "left_out": "Not shown",
}
_URGENCY = ("task", "branch", "stale", "next_steps", "grant", "decisions", "canon", "findings")
_CARRIED = ("earlier_decisions", "earlier_findings", "claims")
_NOUNS = {"next_steps": "next step"}
_LABELS = {"fresh": "", "unbound": "[no source] "}

Sections = Mapping[str, Sequence[str]]  # lines, by their name in `_TITLES`


class Briefing(NamedTuple):
    text: str
    cut: dict[str, int]  # how many lines of each section were left out or shortened


def require_budget(budget: int) -> None:
    if budget < MIN_BUDGET:
        raise InvalidInputError("usage", f"the budget must be at least {MIN_BUDGET} characters")


def brief(heading: str, sections: Sections, budget: int) -> Briefing:
    lines = {name: [f"- {one_line(line)}" for line in sections.get(name, ())] for name in _TITLES}
    lines = {name: section for name, section in lines.items() if section}
    heading = one_line(heading)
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


def labelled(item: ServedNote | ServedFact | ServedRef) -> str:
    """An item's text, behind its standing and before its sources. A ref is just its place."""
    label = _LABELS.get(item.standing, f"[{item.standing}] ")
    if isinstance(item, ServedRef):
        return label + item.place
    if isinstance(item, ServedNote) and item.branches:
        label = f"[on {', '.join(item.branches)}] {label}"
    if doubt := caveat(item):
        label = f"[{doubt}] {label}"
    places = ", ".join(source.place for source in item.sources)
    return f"{label}{item.text}" + (f" ({places})" if places else "")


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
    """One item of a handoff's list, in words."""
    return _NOUNS.get(name, name.removesuffix("s"))


def heading_of(handoff: ServedLedger | None, workspace: str, agent: str | None = None) -> str:
    if handoff is None:
        return f"No handoff {f'by {agent} ' if agent else ''}for this project in {workspace}."
    origin = "" if handoff.workspace in (workspace, None) else f" in {handoff.workspace}"
    mark = " (unchecked)" if handoff.mark is Mark.UNCHECKED else ""
    author = f" by {handoff.agent}" if handoff.agent else ""
    return f"Handoff {handoff.id[:12]}{mark}, {handoff.created_at[:19]}Z{author}{origin}"


def context_lines(handoff: ServedLedger) -> list[str]:
    calls = handoff.tool_calls.total
    use = (
        context_line(handoff.context or ContextUse()),
        counted(calls, "tool call") if calls else "",
    )
    return [", ".join(filter(None, use))] if any(use) else []


def stale_lines(withheld: Iterable[tuple[str, ServedItem]]) -> list[str]:
    """A line for each source that failed, from each withheld item and a word for what it is."""
    stale: dict[str, Counter[str]] = {}
    for what, item in withheld:
        for source in item.failed:
            stale.setdefault(f"{source.place}: {source.state}", Counter())[what] += 1
    return [
        f"{source} ({', '.join(counted(count, what) for what, count in items.items())})"
        for source, items in stale.items()
    ]


def _in_order_of_need(lines: dict[str, list[str]], room: int) -> list[tuple[str, int]]:
    """What was asked about follows the task, until it has had half of the room."""

    def turns(names: Iterable[str]) -> list[tuple[str, int]]:
        queues = (
            [(name, n) for n in range(len(lines.get(name, ())))][:: -1 if name in KEEPS_LAST else 1]
            for name in names
        )
        return [place for turn in zip_longest(*queues) for place in turn if place]

    about = turns(["about"])
    ends = accumulate(len(line) for line in lines.get("about", ()))
    first = max(sum(end <= room // 2 for end in ends), 1)
    rest = (n for n in dict.fromkeys([*_URGENCY, *lines]) if n not in ("task", "about", *_CARRIED))
    return [*turns(["task"]), *about[:first], *turns(rest), *about[first:], *turns(_CARRIED)]


def _fitted(lines: dict[str, list[str]], room: int) -> dict[str, list[str]]:
    width, places = max(_SHORTEST_LINE, room // 3), _in_order_of_need(lines, room)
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


def _in_words(section: str) -> str:
    return "approved" if section == "canon" else section.replace("_", " ")


def _cut_note(cut: dict[str, int], *, itemised: bool) -> str:
    each = ", ".join(f"{_in_words(name)} {count}" for name, count in cut.items())
    what = each if itemised and cut else counted(sum(cut.values()), "line")
    return f"[cut: {what}; raise --budget]\n"
