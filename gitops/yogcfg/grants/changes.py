"""How two trees differ in what they grant."""

from dataclasses import dataclass

from yogcfg.errors import InvalidInputError
from yogcfg.grants.providers import Grants, grants_of
from yogcfg.snapshot import layout
from yogcfg.snapshot.tree import Snapshot


@dataclass(frozen=True)
class GrantChange:
    role: str
    added: tuple[str, ...]
    removed: tuple[str, ...]

    def __str__(self) -> str:
        tools = [*(f"+{tool}" for tool in self.added), *(f"-{tool}" for tool in self.removed)]
        return f"{self.role}: {' '.join(tools)}"


def grant_changes(before: Snapshot, after: Snapshot) -> tuple[GrantChange, ...]:
    """Where `before` cannot be read, every grant of `after` counts as added."""
    if before.entry(layout.PROVIDERS) == after.entry(layout.PROVIDERS):
        return ()
    had = readable_grants(before)
    return compare_grants({} if isinstance(had, InvalidInputError) else had, grants_of(after))


def change_warnings(before: Snapshot, after: Snapshot) -> list[str]:
    """What a reader of `grant_changes` must be told."""
    is_changed = before.entry(layout.PROVIDERS) != after.entry(layout.PROVIDERS)
    if is_changed and isinstance(readable_grants(before), InvalidInputError):
        return [f"{layout.PROVIDERS} was unreadable, so every grant is listed as added"]
    return []


def compare_grants(before: Grants, after: Grants) -> tuple[GrantChange, ...]:
    changes = []
    for role in {**before, **after}:
        old, new = dict.fromkeys(before.get(role, ())), dict.fromkeys(after.get(role, ()))
        added = tuple(tool for tool in new if tool not in old)
        removed = tuple(tool for tool in old if tool not in new)
        if added or removed:
            changes.append(GrantChange(role, added, removed))
    return tuple(changes)


def readable_grants(snapshot: Snapshot) -> Grants | InvalidInputError:
    """A tree's grants, or why they cannot be read. That is never the same as having none."""
    try:
        return grants_of(snapshot)
    except InvalidInputError as error:
        return error


def shown_changes(before: Snapshot, after: Snapshot) -> tuple[tuple[GrantChange, ...], list[str]]:
    return grant_changes(before, after), change_warnings(before, after)
