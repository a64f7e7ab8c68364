"""Decide which retirements may travel between this repository and a remote.

A branch is removed, on either side, only if a retired tip contains it and no living workspace is
its child. Otherwise both sides stay as they are, and the workspace is reported.
"""

from dataclasses import dataclass

from yogcfg.base.suggestions import as_argument, suggest
from yogcfg.errors import ConflictError, YogcfgError
from yogcfg.lineage.ancestry import Lineages, intact_record
from yogcfg.lineage.commands._sync_plan import different_lineage
from yogcfg.lineage.commands.retire import refuse_needed
from yogcfg.lineage.record import own_record
from yogcfg.snapshot import layout
from yogcfg.store.history import contains
from yogcfg.store.names import exact_name
from yogcfg.store.repository import Store
from yogcfg.store.transport import RemoteRefs


@dataclass(frozen=True)
class Retirement:
    """One name's branch and retired tip, here and on the remote."""

    name: str
    branch: str | None
    kept: str | None
    remote_branch: str | None
    remote_kept: str | None

    @property
    def tips(self) -> list[str]:
        return [tip for tip in dict.fromkeys((self.kept, self.remote_kept)) if tip]


class Retirements:
    """`due` has children before their parents."""

    def __init__(self, store: Store, remote: str, here: RemoteRefs, there: RemoteRefs) -> None:
        self.names = {*here.retired, *there.retired}
        self.refused: dict[str, YogcfgError] = {}
        self._store = store
        self._remote = remote
        self._parents: dict[str, str] = {}
        due = {}
        for name in map(exact_name, sorted(self.names)):
            ids = (
                side.get(name) for refs in (here, there) for side in (refs.branches, refs.retired)
            )
            each = Retirement(name, *ids)
            if each.branch or each.remote_branch or each.kept != each.remote_kept:
                try:
                    self._refuse_unseen_work(each)
                    due[name] = each
                except YogcfgError as error:
                    self.refused[name] = error
        if any(each.branch or each.remote_branch for each in due.values()):
            for living, tip in (*here.branches.items(), *there.branches.items()):
                if record := intact_record(store, living, store.snapshot(tip)):
                    self._parents[living] = record.parent
        self.due = sorted(due.values(), key=lambda each: -len(self._above(each.name)))
        for each in self.due:
            try:
                self.refuse_if_needed(each)
            except YogcfgError as error:
                self.refused[each.name] = error
        self.due = [each for each in self.due if each.name not in self.refused]

    def refuse_if_needed(self, each: Retirement) -> None:
        """Refuse to remove `default`, or the parent of a workspace that stays."""
        children = [
            name
            for name, parent in self._parents.items()
            if parent == each.name and (name not in self.names or name in self.refused)
        ]
        try:
            refuse_needed(each.name, children if each.branch or each.remote_branch else ())
        except YogcfgError as error:
            if each.kept and not each.branch:
                error.hint = (
                    f"{_revival(self._store, each.name)}, sync, and retire its children first"
                )
            raise

    def heir(self, name: str) -> str | None:
        """The nearest ancestor that stays: the one that a join before the retirement went to."""
        return next((above for above in self._above(name) if above not in self.names), None)

    def _above(self, name: str) -> list[str]:
        chain = [name]
        while (parent := self._parents.get(chain[-1])) and parent not in chain:
            chain.append(parent)
        return chain[1:]

    def _refuse_unseen_work(self, each: Retirement) -> None:
        store, name, remote = self._store, each.name, self._remote

        def is_kept(tip: str | None) -> bool:
            return tip is None or any(contains(store, kept, tip) for kept in each.tips)

        if not is_kept(each.branch):
            sides = [store.snapshot(tip) for tip in (each.branch or "", each.tips[-1])]
            ours, kept = (own_record(Lineages(store).recorded(name, s), name) for s in sides)
            if ours != kept:
                raise different_lineage(store, name, remote)
            cause = "it was retired, but the local branch has commits that the retired tip lacks"
            hint = (
                f"{suggest('join', as_argument(name), '--retire')} hands them back, "
                f"and {suggest('retire', as_argument(name))} files them"
            )
        elif not is_kept(each.remote_branch):
            cause = (
                f"it was retired, but the branch on {remote} has commits that the retired tip lacks"
            )
            hint = f"{_revival(store, name)}, sync, and retire it again"
            if each.remote_kept:
                start = f"{remote}/config/{name}"
                hint = (
                    store.suggest_git("branch", "-f", f"config/{name}", start)
                    + ", then "
                    + suggest("join", as_argument(name), "--retire")
                )
        elif each.branch and each.kept not in (None, each.branch):
            cause = "it was retired, but an older copy of its branch is back"
            hint = store.suggest_git("branch", "-D", f"config/{name}")
            raise ConflictError("lineage-conflict", cause, hint)
        else:
            return
        raise ConflictError("unseen-work", cause, hint)


def _revival(store: Store, name: str) -> str:
    ref = layout.RETIRED + name
    branch = store.suggest_git("branch", f"config/{name}", ref)
    return f"bring it back ({branch} && {store.suggest_git('update-ref', '-d', ref)})"
