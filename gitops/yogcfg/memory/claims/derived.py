"""The config as claims: what each role is granted and runs on, and each workspace's parent.

They are worked out from commits when they are asked for, and never stored, so they cannot
disagree with the config.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from yogcfg.base.suggestions import suggest
from yogcfg.errors import RefusedError
from yogcfg.memory.claims.record import GRANTS, Claim, fold
from yogcfg.snapshot.tree import Snapshot

if TYPE_CHECKING:
    from yogcfg.grants.providers import Role

PARENT = "parent"
OF_ROLES = (GRANTS, "model", "provider")
DERIVED_PREDICATES = (*OF_ROLES, PARENT)


class Cause(NamedTuple):
    """The commit that made something so."""

    commit: str
    time: str
    author: str
    why: str


def role_values(role: "Role | None", predicate: str) -> tuple[str, ...]:
    if role is None:
        return ()
    if predicate == GRANTS:
        return tuple(filter(None, role.tools or ()))
    value = role.settings.get(predicate)
    return (value,) if value and isinstance(value, str) else ()


def derive(
    subject: str, predicate: str, states: Iterable[tuple[Cause, tuple[str, ...]]]
) -> Iterator[Claim]:
    """The claims that tell how a predicate's values came and went, from its states in order."""
    last: dict[str, Claim] = {}  # the end of each chain: one for each tool, else one in all

    def follow(chain: str, value: str, cause: Cause) -> Claim:
        claim = Claim(
            subject=subject,
            predicate=predicate,
            value=value,
            supersedes=(last[chain].id,) if chain in last else (),
            kind="workspace" if predicate == PARENT else "role",
            value_entity=value if predicate == PARENT else None,
            quotes=(cause.why,) if cause.why else (),
            agent=cause.author,
            origin="config",
            time=cause.time,
        )
        last[chain] = claim.but(foreign_id=cause.commit).sealed()
        return claim.but(id=last[chain].id, commit=cause.commit)

    for cause, values in states:
        now = {value if predicate == GRANTS else "": value for value in values}
        for chain in [chain for chain, end in last.items() if end.value and chain not in now]:
            yield follow(chain, "", cause)
        for chain, value in now.items():
            if chain not in last or last[chain].value != value:
                yield follow(chain, value, cause)


def derived_test(
    snapshot: Snapshot, workspaces: Callable[[], Iterable[str]]
) -> Callable[[str, str], bool]:
    """A test of whether the config speaks for a subject and predicate, in any case of either."""
    known: dict[bool, set[str]] = {}

    def is_derived(subject: str, predicate: str) -> bool:
        if fold(predicate) not in DERIVED_PREDICATES:
            return False
        of_role = fold(predicate) in OF_ROLES
        if of_role not in known:
            from yogcfg.grants.providers import grants_of  # slow to load, and seldom needed

            known[of_role] = set(map(fold, grants_of(snapshot) if of_role else workspaces()))
        return fold(subject) in known[of_role]

    return is_derived


def refuse_derived(claim: Claim, is_derived: Callable[[str, str], bool]) -> None:
    if claim.value and is_derived(claim.subject, claim.predicate):
        fixes = {
            GRANTS: f"{suggest('grant')}, or {suggest('revoke')}",
            PARENT: suggest("lineage adopt"),
        }
        fix = fixes.get(fold(claim.predicate), suggest("file edit", "providers.yaml"))
        raise RefusedError(
            "derived-claim",
            f"{claim.subject} {claim.predicate} is read from the config, and cannot be stated",
            f"change the config instead: {fix}",
        )
