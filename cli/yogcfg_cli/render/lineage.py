"""Lineage and merges on a terminal, and as a Mermaid flowchart."""

import re
from collections.abc import Iterable, Iterator

from yogcfg.grants.changes import GrantChange
from yogcfg.lineage.ancestry import Registration
from yogcfg.lineage.commands.show import LineageNode, LineageTree
from yogcfg_cli.terminal import Line, Styled


def tree_lines(tree: LineageTree) -> Iterator[Line]:
    nodes = tree.workspaces
    rails: list[str] = []
    for index, (node, is_last) in enumerate(zip(nodes, _last_among_siblings(tree), strict=True)):
        del rails[max(node.depth - 1, 0) :]
        stem = "".join(rails)
        if node.depth:
            stem += "└─ " if is_last else "├─ "
            rails.append("   " if is_last else "│  ")
        yield [stem, Styled(node.name, "bold"), Styled(f" {node.tip[:7]}", "dim"), *_remarks(node)]
        has_children = any(below.depth > node.depth for below in nodes[index + 1 : index + 2])
        indent = "".join(rails) + ("│  " if has_children else "   ")
        for agent in node.held_agents:
            yield [indent, Styled(f"held: {agent.name} on {agent.commit[:7]}", "yellow")]


def mermaid_lines(tree: LineageTree) -> Iterator[Line]:
    """Nodes are numbered and labels escaped, so that no name is read as Mermaid or HTML."""
    numbers = {node.name: number for number, node in enumerate(tree.workspaces)}
    yield "flowchart TD"
    for number, node in enumerate(tree.workspaces):
        label = [node.name, *(f"held: {agent.name}" for agent in node.held_agents)]
        if node.registration not in (Registration.ROOT, Registration.BELIEVED):
            label.insert(1, node.registration)
        yield f'  w{number}["{"<br>".join(map(_escaped, label))}"]'
        if node.parent in numbers:
            yield f'  w{numbers[node.parent]} -->|"{_counts(node)}"| w{number}'


def change_lines(grants: Iterable[GrantChange], settled: Iterable[str]) -> Iterator[Line]:
    """What a merge did that its operator must know."""
    for change in grants:
        yield [
            f"  {change.role}:",
            *(Styled(f" +{tool}", "green") for tool in change.added),
            *(Styled(f" -{tool}", "red") for tool in change.removed),
        ]
    for path in settled:
        yield f"  settled {path}"


def _last_among_siblings(tree: LineageTree) -> list[bool]:
    last_child = {node.parent: node.name for node in tree.workspaces}
    return [last_child[node.parent] == node.name for node in tree.workspaces]


def _remarks(node: LineageNode) -> Iterator[str | Styled]:
    if node.parent:
        yield f"  {_counts(node)}"
        if not node.depth:
            yield f" (parent: {node.parent}{', retired' if node.parent_retired else ''})"
    if node.registration not in (Registration.ROOT, Registration.BELIEVED):
        yield Styled(f"  {node.registration}: {node.reason}", "yellow")


def _counts(node: LineageNode) -> str:
    if node.ahead is None:
        return "too shallow to count"
    return f"{node.ahead:,} ahead, {node.behind:,} behind"


def _escaped(text: str) -> str:
    return re.sub(r"[^\w ./:-]", lambda found: f"#{ord(found[0])};", text)
