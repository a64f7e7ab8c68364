"""Lay a lineage out from left to right. A first child shares its parent's row."""

import unicodedata
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

ROW = 32
_CHARACTER = 7.3  # of a 12px monospace font
_PADDING = 34
_GAP = 36
_LONGEST = 36
_UNFOLDED = 4


class Member(NamedTuple):
    """A workspace. It comes after its parent, and its descendants come right after it."""

    label: str
    parent: int | None  # its place among the members
    likeness: Hashable  # siblings without children may fold into one box if this is equal


@dataclass
class Box:
    """`members` has several places if they are folded."""

    members: list[int]
    label: str
    parent: "Box | None"
    depth: int
    x: int = 0
    y: int = 0

    @property
    def width(self) -> int:
        cells = sum(1 + (unicodedata.east_asian_width(each) in "WF") for each in self.label)
        return round(cells * _CHARACTER) + _PADDING

    @property
    def edge(self) -> str:
        """The SVG path from its parent."""
        if self.parent is None:
            return ""
        start, bend = self.parent.x + self.parent.width, self.x - _GAP // 2
        return f"M{start} {self.parent.y}H{bend}V{self.y}H{self.x}"


def lay_out(members: Sequence[Member], *, fold: bool) -> list[Box]:
    """`x` is a box's left edge, and `y` its middle."""
    parents = {member.parent for member in members}
    alike: dict[Hashable, list[int]] = defaultdict(list)
    for place, member in enumerate(members):
        if fold and place not in parents:
            alike[member.parent, member.likeness].append(place)
    folded = {place: group for group in alike.values() if len(group) > _UNFOLDED for place in group}

    boxes: dict[int, Box] = {}
    widths: dict[int, int] = defaultdict(int)
    previous, y = None, -ROW // 2
    for place, member in enumerate(members):
        group = folded.get(place, [place])
        if place != group[0]:
            continue
        label = member.label[: _LONGEST - 1] + "…" if member.label[_LONGEST:] else member.label
        label += f" and {len(group) - 1:,} more" if group[1:] else ""
        parent = None if member.parent is None else boxes[member.parent]
        y += 0 if parent is not None and parent is previous else ROW
        box = previous = boxes[place] = Box(group, label, parent, parent.depth + 1 if parent else 0)
        box.y, widths[box.depth] = y, max(widths[box.depth], box.width)
    for box in boxes.values():
        box.x = box.parent.x + widths[box.parent.depth] + _GAP if box.parent else 1
    return list(boxes.values())
