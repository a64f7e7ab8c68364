"""Combine handoffs into one whose id does not depend on their order, or on the clock.

Bindings are carried over as they were, so what was stale stays stale, and text that any input bound
stays bound. The sources matter only where a list is over its cap: stale items are dropped first.
"""

from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import zip_longest
from typing import Any

from yogcfg.base.suggestions import suggest
from yogcfg.errors import InvalidInputError
from yogcfg.formats.values import fingerprint
from yogcfg.memory.claims.record import Fact, fold, plain
from yogcfg.memory.handoffs.record import (
    CAPS,
    KEEPS_LAST,
    NOTES,
    Handoff,
    Item,
    Mark,
    Note,
    Stored,
    ToolCalls,
    sealed,
)
from yogcfg.snapshot import records

MIN_INPUTS, MAX_INPUTS = 2, 8
_KEPT_IF_AGREED = ("task", "snapshot", "workflow", "intent", "context")
_TICK = timedelta(microseconds=1)
_LAST_TIME = datetime.max.replace(tzinfo=UTC)


def require_inputs(count: int) -> None:
    if not MIN_INPUTS <= count <= MAX_INPUTS:
        cause = f"a merge takes {MIN_INPUTS} to {MAX_INPUTS} different handoffs, and not {count}"
        raise InvalidInputError("usage", cause, f"{suggest('handoff list')} shows their ids")


def merge(
    inputs: Iterable[Stored],
    multi_valued: Collection[str],
    is_stale: Callable[[Item], bool],
    is_withdrawn: Callable[[Stored, Note], bool],
) -> Stored:
    """The result is dated just after its inputs, so that it is the newer wherever they meet."""
    by_id = dict(inputs)
    require_inputs(len(by_id))
    is_one_branch = len({handoff.branch for handoff in by_id.values()}) == 1

    def prepared(id: str) -> Handoff:
        """Without what was withdrawn, which the merge would otherwise state anew."""
        handoff = by_id[id]
        branch = () if is_one_branch or handoff.branch is None else (handoff.branch,)
        notes: dict[str, Any] = {
            name: tuple(
                replace(note, branches=note.branches or branch)
                for note in getattr(handoff, name)
                if not is_withdrawn(Stored(id, handoff), note)
            )
            for name in NOTES
        }
        return replace(handoff, **notes)

    handoffs = [prepared(id) for id in sorted(by_id, key=lambda id: (by_id[id].created_at, id))]

    def each(name: str) -> list[Any]:
        return [getattr(handoff, name) for handoff in handoffs]

    fields: dict[str, Any] = {}
    dropped = {}
    for name in CAPS:
        fields[name], dropped[name] = _combined(name, each(name), multi_valued, is_stale)
    for name in _KEPT_IF_AGREED:
        values = _distinct(value for value in each(name) if value is not None)
        fields[name], dropped[name] = (values[0], 0) if len(values) == 1 else (None, len(values))
    for name in ("workspace", "agent", "client", "branch"):
        fields[name] = each(name)[0] if len(set(each(name))) == 1 else None
    for name in ("evidence_keys", "overlays"):
        fields[name] = tuple(_distinct(value for values in each(name) for value in values))
    calls: list[ToolCalls] = each("tool_calls")
    newest = handoffs[-1]
    merged = Handoff(
        project=newest.project,
        created_at=records.timestamp(min(newest.time, _LAST_TIME - _TICK) + _TICK),
        config_commit=newest.config_commit,
        tools_digest=newest.tools_digest,
        mark=Mark.UNCHECKED if Mark.UNCHECKED in each("mark") else Mark.PARTLY_BOUND,
        tool_calls=ToolCalls(
            sum(call.total for call in calls),
            dict(sum((Counter(call.by_tool) for call in calls), Counter())),
            dict(sum((Counter(call.by_mode) for call in calls), Counter())),
        ),
        dropped={name: count for name, count in dropped.items() if count},
        merged_from=tuple(sorted(by_id)),
        **fields,
    )
    return sealed(merged)


def disagreements(facts: Iterable[Fact], multi_valued: Collection[str]) -> list[list[Fact]]:
    """The facts of each subject and predicate that has several values and should have one."""
    groups: dict[tuple[str, str], list[Fact]] = {}
    for fact in facts:
        subject, predicate = fold(plain(fact.subject)), fold(plain(fact.predicate))
        if predicate not in multi_valued:
            groups.setdefault((subject, predicate), []).append(fact)
    return [group for group in groups.values() if len({plain(fact.value) for fact in group}) > 1]


def _combined(
    name: str,
    lists: Sequence[Sequence[Item]],
    multi_valued: Collection[str],
    is_stale: Callable[[Item], bool],
) -> tuple[tuple[Item, ...], int]:
    """The lists as one, and how many items the cap drops. The inputs take turns to choose."""
    cap, keeps_last = CAPS[name], name in KEEPS_LAST
    united: dict[Hashable, Item] = {}
    for item in (item for items in lists for item in items):
        united[_wording(item)] = _unite(united.get(_wording(item), item), item)
    turns = zip_longest(*(reversed(items) if keeps_last else items for items in lists))
    ranked = dict.fromkeys(_wording(item) for turn in turns for item in turn if item)
    stale = [key for key in ranked if len(ranked) > cap and is_stale(united[key])]
    for key in stale:
        del ranked[key]
    # Keeping one input's side of a disagreement would pass it off as settled, so those go first.
    facts = (fact for key in ranked if isinstance(fact := united[key], Fact))
    wordings = [set(map(_wording, items)) for items in lists]
    groups = [[_wording(fact) for fact in sides] for sides in disagreements(facts, multi_valued)]
    groups = [group for group in groups if sum(not keys.isdisjoint(group) for keys in wordings) > 1]
    chosen: set[Hashable] = set()
    disputed = {key for group in groups for key in group}
    for group in [*groups, *([key] for key in (*ranked, *stale) if key not in disputed)]:
        if len(chosen) + len(group) <= cap:
            chosen.update(group)
        elif cap - len(chosen) > 1:
            chosen.update(group[: cap - len(chosen)])
    kept = tuple(item for key, item in united.items() if key in chosen)
    return kept, len(united) - len(kept)


def _wording(item: Item) -> Hashable:
    if isinstance(item, Fact):
        return item.subject, item.predicate, item.value
    return item.text if isinstance(item, Note) else replace(item, sources=())


def _unite(one: Item, other: Item) -> Item:
    united = replace(one, sources=tuple(sorted({*one.sources, *other.sources})))
    if isinstance(united, Fact) and isinstance(other, Fact):
        stated = [fact.confidence for fact in (united, other) if fact.confidence is not None]
        return replace(united, confidence=min(stated, default=None))
    if isinstance(united, Note) and isinstance(other, Note):
        return replace(united, branches=tuple(sorted({*united.branches, *other.branches})))
    return united


def _distinct(values: Iterable[Any]) -> list[Any]:
    return list({fingerprint(value): value for value in values}.values())
