"""What every operation starts from: an open repository, and the policy that the caller chose."""

from typing import Self

from yogcfg.base.arguments import StrPath as StrPath
from yogcfg.base.disk import Disk
from yogcfg.snapshot.tree import Snapshot
from yogcfg.store.opening import open_store
from yogcfg.store.repository import Store
from yogcfg.store.workspaces import Branches


class Session:
    """It holds no tip and no loaded policy, so each operation sees the repository as it is."""

    def __init__(
        self, store: Store, policy: StrPath | None = None, path: StrPath | None = None
    ) -> None:
        self.store = store
        self.policy_choice = policy
        self.path_choice = path

    @classmethod
    def open(
        cls, path: StrPath | None = None, policy: StrPath | None = None, disk: Disk | None = None
    ) -> Self:
        return cls(open_store(path, disk or Disk()), policy, path)

    def read(self, workspace: str) -> tuple[str, Snapshot]:
        """The proper name of the workspace that a user named, and its files at its tip."""
        tip = Branches(self.store).tip(workspace)
        return tip.name, self.store.snapshot(tip.commit)
