"""Many repositories in one run. One that is broken is reported, and hides no other."""

import copy
import os
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Self, TypeVar

from msgspec import Struct

from yogcfg.base.arguments import StrPath, one_or_many
from yogcfg.base.disk import Disk
from yogcfg.base.options import DEFAULTS, Options
from yogcfg.base.suggestions import addressing, as_argument
from yogcfg.errors import NotFoundError, StoreError, YogcfgError
from yogcfg.hosts.litany.homes import install_folders
from yogcfg.store.workspaces import Branches
from yogcfg.workspace.context import Context
from yogcfg.workspace.selection import Names, listed, matching

T = TypeVar("T")
Progress = Callable[[int, int], None]  # how many are done, of how many

# Any of these makes a folder a repository, if perhaps a broken one.
_MARKS = frozenset({"repo.git/", ".git/", ".git", "HEAD", "packed-refs"})


class Fleet:
    """The repositories directly in some folders, but for half-made ones, named with a dot."""

    def __init__(
        self,
        under: StrPath | Sequence[StrPath] = (),
        *,
        installed: bool = False,
        options: Options = DEFAULTS,
        disk: Disk | None = None,
    ) -> None:
        self._under = one_or_many(under)
        self._installed = install_folders() if installed else []
        self.options = options._replace(repo=None)
        self._disk = disk or Disk()

    def fresh(self, **options: Any) -> Self:
        """The same fleet, with some options changed."""
        fleet = copy.copy(self)
        fleet.options = self.options._replace(**options)
        return fleet

    @property
    def arguments(self) -> list[str]:
        """This fleet on a command line."""
        under = [word for folder in self._under for word in ("--under", folder)]
        return [*under, "--installed"] if self._installed else under

    def each(
        self, operation: Callable[[Context], T], progress: Progress | None = None
    ) -> Iterator[tuple[str, T | YogcfgError]]:
        """Each repository's folder, with what `operation` returned or raised there."""
        folders = self._repositories()
        for done, folder in enumerate(folders, 1):
            outcome: T | YogcfgError
            try:
                with addressing(repo=folder):
                    options = self.options._replace(repo=folder)
                    outcome = operation(Context.open(options, self._disk))
            except YogcfgError as error:
                outcome = error
            except OSError as error:
                outcome = StoreError("unreadable-repository", f"cannot read {folder}: {error}")
            yield folder, outcome
            if progress:
                progress(done, len(folders))

    def each_selection(
        self,
        operation: Callable[[Context, list[str]], T],
        workspaces: Names,
        exclude: Names,
        progress: Progress | None,
        remote: str | None = None,
    ) -> list[tuple[str, T | YogcfgError]]:
        """`each`, on the chosen workspaces. A name or glob need only match somewhere."""
        patterns = listed(workspaces) or ["*"]
        unmatched = set(listed(workspaces))

        def one(context: Context) -> T | None:
            branches = Branches(context.store, remote)
            names = matching(branches.require_all(), patterns)
            unmatched.difference_update([each for each in unmatched if matching(names, [each])])
            unwanted = set(matching(names, listed(exclude)))
            kept = [name for name in names if name not in unwanted]
            if not kept:
                return None
            # A doubt means that there is one name, and only a glob raises it again.
            return operation(context, ["*"] if branches.doubt else kept)

        outcomes = [(folder, each) for folder, each in self.each(one, progress) if each is not None]
        if unmatched:
            cause = f"no workspace of any repository matches {', '.join(sorted(unmatched))}"
            everywhere = ", ".join(self._under + self._installed)
            outcomes.append((everywhere, NotFoundError("unknown-workspace", cause)))
        if not outcomes:
            raise NotFoundError("all-excluded", "--exclude leaves no workspace")
        return outcomes

    def _repositories(self) -> list[str]:
        found = []
        for parent in (*self._under, *self._installed):
            names = self._disk.list(parent)
            if names is None and parent in self._under:
                raise NotFoundError("no-repositories", f"{parent} is not a folder")
            for name in names or ():
                folder = os.path.join(parent, name)
                is_child = name.endswith("/") and not name.startswith(".")
                if is_child and (parent in self._installed or self._may_be_repository(folder)):
                    found.append(self._disk.real(folder))
        if not found:
            places = ", ".join(self._under + self._installed) or "no folder"
            raise NotFoundError("no-repositories", f"there is no repository directly in {places}")
        return list(dict.fromkeys(found))

    def _may_be_repository(self, folder: str) -> bool:
        try:
            names = set(self._disk.list(folder) or ())
        except OSError:
            return not folder.endswith("/lost+found/")
        return bool(names & _MARKS) or {"objects/", "refs/"} <= names


class Asked(Struct, frozen=True):
    """The arguments that a suggested command has to repeat, to mean the same workspaces."""

    selection: Sequence[str] = ()
    fleet: Sequence[str] = ()


def asked(source: Context | Fleet, workspaces: Names, exclude: Names) -> Asked:
    excluded = [word for each in listed(exclude) for word in ("--exclude", as_argument(each))]
    fleet = source.arguments if isinstance(source, Fleet) else ()
    return Asked([*map(as_argument, listed(workspaces)), *excluded], fleet)
