"""Find what a workspace last took from its project, as the base of the next merge."""

from typing import NamedTuple

from yogcfg import formats
from yogcfg.agents.adoption.adopted import Place, read_adopted
from yogcfg.grants.globs import Globs
from yogcfg.grants.providers import read_providers
from yogcfg.hosts.interface import Host
from yogcfg.hosts.project import Agent, ProjectConfig
from yogcfg.lineage.ancestry import too_shallow
from yogcfg.servers.entries import read_servers
from yogcfg.snapshot import layout
from yogcfg.snapshot.tree import Snapshot
from yogcfg.store import history
from yogcfg.store.repository import Store


class LastAdoption(NamedTuple):
    config: ProjectConfig
    failed: tuple[str, ...] = ()
    place: Place | None = None


def adoption_summary(host: Host) -> str:
    """Releases before 0.3 left no other trace of an adoption, so this wording has to stay."""
    return f"adopt a {host.title} project"


def last_adopted(store: Store, tip: Snapshot, host: Host) -> LastAdoption | None:
    """The tip's record, else the last one that was removed, else the commit that adopted."""
    if adopted := read_adopted(tip):
        return LastAdoption(adopted.config, adopted.failed, adopted.place)
    if tip.commit is None:
        return None
    for commit in history.commits(store, tip.commit, layout.ADOPTED):
        if adopted := read_adopted(store.snapshot(commit), unless_damaged=True):
            return LastAdoption(adopted.config, adopted.failed)
    for commit in history.made_by(store, "init", [tip.commit]):
        if store.commit(commit).subject.endswith(adoption_summary(host)):
            return LastAdoption(_as_project(store.snapshot(commit)))
    if store.is_shallow:
        raise too_shallow("see what was adopted before")
    return None


def _as_project(adopted: Snapshot) -> ProjectConfig:
    """Releases before 0.3 kept no record, but their commit holds all that they took."""
    providers, roles = read_providers(adopted), {}
    for role, tools in providers.grants.items() if providers else ():
        assert providers
        soul = adopted.read(f"{layout.SOULS}/{role}.md", formats.MAX_BYTES) or b""
        roles[role] = Agent(
            "", Globs.of(tools), Globs.of(()), providers.settings(role), soul.decode()
        )
    return ProjectConfig(roles, read_servers(adopted))
