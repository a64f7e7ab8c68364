"""The workspaces as the page draws them: each under its parent, with the words for its state."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple
from urllib.parse import quote

from yogcfg.lineage.ancestry import Registration
from yogcfg.lineage.commands.show import LineageNode
from yogcfg.policy.results import DriftStatus
from yogcfg.review.status import cells
from yogcfg.review.status.results import Concern, WorkspaceStatus

# The word that a row shows and that the filter takes, for each concern.
_WORDS = {
    Concern.ERROR: "unreadable",
    Concern.PROBLEM: "problems",
    Concern.DRIFT: "drifting",
    Concern.HELD: "holding",
    Concern.LINEAGE: "unconfirmed",
    Concern.CONTRADICTION: "contradictions",
    Concern.STALE: "stale",
    Concern.AWAITING: "unreviewed",
}
_REMARKS = {
    "unchecked": "with handoffs or claims not checked",
    "unregistered": "unregistered",
    "unproven": "with a parent beyond this shallow clone",
}


class Total(NamedTuple):
    """One figure of the header. `first` is the first workspace that it counts."""

    word: str
    text: str
    first: "Branch"
    concern: Concern | None = None


@dataclass
class Branch:
    """`place` is its bit in an `Among`. It has no `parent` if that is not on the page."""

    place: int
    label: str
    row: WorkspaceStatus
    node: LineageNode | None
    parent: "Branch | None" = None
    depth: int = 0
    children: list["Branch"] = field(default_factory=list)

    @property
    def link(self) -> str:
        return "w-" + slug(self.label)

    @property
    def states(self) -> list[str]:
        """`clean` speaks of drift alone, so it is said only if nothing else needs saying."""
        words = [_WORDS[concern] for concern in self.row.concerns]
        if is_unchecked(self.row):
            words.append("unchecked")
        if self.row.registration in (Registration.UNREGISTERED, Registration.UNPROVEN):
            words.append(str(self.row.registration))
        return words or (["clean"] if self.row.drift is DriftStatus.CLEAN else [])


def slug(name: str) -> str:
    """A name as part of an id, which a link can spell in the same way."""
    return quote(name, errors="surrogatepass")


def is_unchecked(row: WorkspaceStatus) -> bool:
    """Whether it has a handoff or a claim about a project that is not at hand."""
    if row.handoff and row.handoff.stale is None:
        return True
    return row.stale is None and row.stale_claims is not None


def branches(rows: Sequence[WorkspaceStatus], nodes: Sequence[LineageNode | None]) -> list[Branch]:
    """In the order of the rows."""
    labels = cells.repository_labels(rows)
    found: list[Branch] = []
    for place, (row, node, above) in enumerate(zip(rows, nodes, cells.parents(rows), strict=True)):
        branch = Branch(place, cells.name_cell(row, labels), row, node)
        if above is not None:
            branch.parent, branch.depth = found[above], found[above].depth + 1
            found[above].children.append(branch)
        found.append(branch)
    return found


def top_down(all: Sequence[Branch]) -> Iterator[Branch]:
    """Each before its descendants. One whose parent was not selected splits no other family."""
    pending = [branch for branch in reversed(all) if branch.parent is None]
    while pending:
        yield (branch := pending.pop())
        pending += reversed(branch.children)


def totals(drawn: Sequence[Branch]) -> Iterator[Total]:
    first = {word: branch for branch in reversed(drawn) for word in branch.states}
    for concern, text in cells.totals(branch.row for branch in drawn)[1]:
        yield Total(_WORDS[concern], text, first[_WORDS[concern]], concern)
    counts = Counter(word for branch in drawn for word in branch.states)
    for word, having in _REMARKS.items():
        if counts[word]:
            yield Total(word, f"{counts[word]:,} {having}", first[word])


def vocabulary(rows: Sequence[WorkspaceStatus]) -> dict[str, str]:
    """Each word that the filter takes for a state, with the one that rows show for it."""
    words = dict(_WORDS)
    if not any(row.held_agents for row in rows):  # only litany holds agents
        del words[Concern.HELD]
    own = {word: word for word in (*words.values(), *_REMARKS, "clean")}
    return {str(concern): word for concern, word in words.items()} | own
