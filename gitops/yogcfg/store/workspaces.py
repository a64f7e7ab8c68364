"""Which workspaces a repository has, and where each one's tip is.

A local branch wins. Without one, the remotes' tracking refs stand in if they agree, unless the
workspace was retired here.
"""

import contextlib
import unicodedata
from collections.abc import Iterator

from msgspec import Struct

from yogcfg.base.suggestions import suggest_init
from yogcfg.errors import ConflictError, NotFoundError, StoreError, near_matches
from yogcfg.snapshot import layout
from yogcfg.store.names import WorkspaceName, exact_name, from_os
from yogcfg.store.names import workspace_name as workspace_name
from yogcfg.store.repository import Store

_CONFIG_HEADS = layout.BRANCHES + "*"
_COVERING = ("refs/*", "refs/heads/*", _CONFIG_HEADS)


class Tip(Struct, frozen=True):
    name: str
    commit: str
    local: bool


def tracking_prefix(remote: str) -> str:
    return f"refs/remotes/{remote}/config/"


class Branches:
    """The workspaces as they are now or, with `remote`, as that remote last showed them."""

    def __init__(self, store: Store, remote: str | None = None) -> None:
        self._store = store
        self._only = remote
        self._settings = store.remotes()
        # A CI job may fetch into origin's folder without having configured that remote.
        self._remotes = [remote] if remote else sorted({"origin", *self._settings})
        self._scanned: dict[str, dict[str, str | None]] = {}
        self.doubt: str | None = None  # why `require_all` may have missed some

    def names(self) -> list[str]:
        """Every workspace, `default` first. From here on, tips are those of this moment."""
        prefixes = [layout.BRANCHES, layout.RETIRED, *map(tracking_prefix, self._remotes)]
        self._scanned = {prefix: self._store.refs.scan(prefix) for prefix in prefixes}
        names = set() if self._only else set(self._scanned[layout.BRANCHES])
        for remote in self._remotes:
            tracked = self._scanned[tracking_prefix(remote)]
            names |= {name for name, id in tracked.items() if not self._is_leftover(name, id)}
        return sorted(map(exact_name, names), key=lambda name: (name != layout.DEFAULT, name))

    def find(self, name: str) -> Tip | None:
        """The tip of the workspace with exactly this name."""
        name = exact_name(name)
        if not self._only and (commit := self._get(layout.BRANCHES, name)):
            return Tip(name, commit, local=True)
        tracked = self.tracked(name)
        if len(set(tracked.values())) > 1:
            sides = ", ".join(f"{remote} has {id[:7]}" for remote, id in tracked.items())
            branch, remote = f"config/{name}", next(iter(tracked))
            choose = self._git("branch", branch, f"{remote}/{branch}")
            raise ConflictError(
                "remotes-disagree",
                f"there is no local branch, and the remotes disagree: {sides}",
                f"choose one: {choose}",
            ).within(name)
        return Tip(name, next(iter(tracked.values())), local=False) if tracked else None

    def tip(self, given: str) -> Tip:
        """The tip of the workspace that a user named."""
        name = workspace_name(given)
        for spelling in _spellings(name):
            if found := self.find(spelling):
                return found
        raise self.unknown(name)

    def tracked(self, name: str) -> dict[str, str]:
        """A workspace's tip on each remote that has it."""
        ids = {remote: self._get(tracking_prefix(remote), name) for remote in self._remotes}
        return {remote: id for remote, id in ids.items() if id and not self._is_leftover(name, id)}

    def unknown(self, name: str) -> NotFoundError:
        if self._get(layout.RETIRED, name):
            hint = f"its history is kept: {self._git('log', layout.RETIRED + name)}"
            return NotFoundError("retired-workspace", f"the workspace {name} was retired", hint)
        names = self.names()
        where = f"on the remote {self._only}" if self._only else f"in {self._store.root}"
        remedy = near_matches(name, names) or self.fetch_hint()
        if not remedy and not names:
            remedy = suggest_init()
        return NotFoundError("unknown-workspace", f"there is no config/{name} {where}", remedy)

    def require_all(self) -> list[str]:
        """`names`, unless there are none, or the clone was told to fetch only some of them."""
        names = self.names()
        for remote in self._remotes:
            asked = self._fetched_by(remote)
            fetched = {layout.BRANCHES + name for name in self._scanned[tracking_prefix(remote)]}
            if fetched and fetched <= asked and asked.isdisjoint(_COVERING):
                cause = f"this single-branch clone does not see all of {remote}'s workspaces"
                raise StoreError("single-branch-clone", cause, self._fetch_command(remote))
        if not names:
            where = f"the remote {self._only}" if self._only else self._store.root
            raise NotFoundError(
                "no-workspaces",
                f"{where} has no config/* branch",
                self.fetch_hint() or suggest_init(),
            )
        if len(names) == 1 and self._store.is_shallow:
            self.doubt = self._single_branch_doubt()
        return names

    def fetch_hint(self) -> str | None:
        """The command that brings in the workspaces, if there is a remote to ask."""
        known = [remote for remote in self._remotes if remote in self._settings]
        if self._only and not known:
            listing = f"{self._git('remote', '-v')} lists the remotes"
            return near_matches(self._only, self._settings) or listing
        return self._fetch_command(known[0]) if known else None

    def _single_branch_doubt(self) -> str | None:
        """A bare clone keeps no refspec, and so no sign that `--depth` fetched only one branch."""
        for remote in self._settings:
            if not self._fetched_by(remote) and not self._scanned.get(tracking_prefix(remote)):
                return (
                    f"this shallow clone has one workspace, and {remote} may have more: "
                    + self._fetch_command(remote)
                )
        return None

    def _git(self, *arguments: str) -> str:
        return self._store.suggest_git(*arguments)

    def _fetch_command(self, remote: str) -> str:
        fetch = self._git("fetch", remote, f"+{_CONFIG_HEADS}:{tracking_prefix(remote)}*")
        asked = self._fetched_by(remote)
        if not asked or not asked.isdisjoint(_COVERING):
            return fetch
        return f"{self._git('remote', 'set-branches', '--add', remote, 'config/*')} && {fetch}"

    def _fetched_by(self, remote: str) -> set[str]:
        specs = self._settings.get(remote, {}).get("fetch", [])
        return {spec.lstrip("+").partition(":")[0] for spec in specs}

    def _is_leftover(self, name: str, tracked: str | None) -> bool:
        retired = self._get(layout.RETIRED, name)
        return retired is not None and (not self._only or retired == tracked)

    def _get(self, prefix: str, name: str) -> str | None:
        scanned = self._scanned.get(prefix)
        if scanned is not None and name not in scanned:
            return None
        return (scanned and scanned[name]) or self._store.refs.get(prefix + name)


def _spellings(name: WorkspaceName) -> Iterator[str]:
    """The name, its composed form, and its bytes in a locale that is not UTF-8."""
    yield name
    if not name.isascii():
        yield unicodedata.normalize("NFC", name)
        with contextlib.suppress(UnicodeEncodeError):
            yield from_os(name)
