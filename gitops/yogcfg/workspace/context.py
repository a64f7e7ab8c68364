"""What an operation works in: an open repository, the shared options, and what it has read so far.

    @operation
    def revoke(context: Context, role: str, **_shared: Unpack[WritesWorkspace]) -> GrantEdit:
        ...

    revoke(context, "worker", workspace="scout", dry_run=True)

Each call gets a context of its own, and so sees the repository as it is then.
"""

import copy
import functools
import inspect
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Self, TypeVar, cast, get_args

from yogcfg.base.disk import Disk
from yogcfg.base.options import DEFAULTS, Options
from yogcfg.base.suggestions import addressing
from yogcfg.snapshot import layout
from yogcfg.snapshot.tree import Snapshot
from yogcfg.store.opening import open_store
from yogcfg.store.repository import Store
from yogcfg.store.workspaces import Branches, Tip

if TYPE_CHECKING:
    from yogcfg.base.project import Project
    from yogcfg.policy.policy import Policy

Operation = TypeVar("Operation", bound=Callable[..., Any])


class Context:
    """Each part is read when it is first needed, and its code is loaded only then."""

    def __init__(self, store: Store, options: Options) -> None:
        self.store = store
        self.options = options
        # What policies.py has read: the pinned policy, and the last parsed with the tree it was in.
        self.policy: Policy | None = None
        self.parsed: list[tuple[Policy, Snapshot | None]] = []

    @classmethod
    def open(cls, options: Options = DEFAULTS, disk: Disk | None = None) -> Self:
        return cls(open_store(options.repo, disk or Disk()), options)

    def fresh(self, **options: Any) -> Self:
        """A context on the same repository that has read nothing, with some options changed."""
        return type(self)(self.store, self.options._replace(**options))

    def renew(self) -> None:
        """Forget the tips, which may have moved. The writer does so around each attempt."""
        vars(self).pop("branches", None)
        vars(self).pop("default", None)
        self.policy = None

    def pinned(self, *, remote: str | None = None, default: Snapshot | None = None) -> Self:
        """A copy that keeps the present tips when this context is renewed.

        With `remote` it sees that remote's tips alone. `default` stands in for the tip of
        `config/default`, as in a push that moves it.
        """
        branches = Branches(self.store, remote) if remote else self.branches
        pinned = copy.copy(self)
        if remote or default is not None:
            pinned.renew()
        pinned.branches = branches
        if default is not None:
            pinned.default = default
        return pinned

    @functools.cached_property
    def branches(self) -> Branches:
        return Branches(self.store)

    @functools.cached_property
    def default(self) -> Snapshot | None:
        """The files of `config/default`, which hold the policy."""
        tip = self.branches.find(layout.DEFAULT)
        return self.store.snapshot(tip.commit) if tip else None

    @functools.cached_property
    def project(self) -> "Project":
        from yogcfg.store.projects import find_project

        return find_project(self.options.project, self.options.project_id)

    def tip(self, workspace: str | None = None) -> Tip:
        """The tip of a workspace that a user named, by default the one in the options."""
        return self.branches.tip(self.options.workspace if workspace is None else workspace)

    def read(self, workspace: str | None = None) -> tuple[str, Snapshot]:
        """That workspace's proper name, and its files at its tip."""
        tip = self.tip(workspace)
        return tip.name, self.store.snapshot(tip.commit)


def operation(function: Operation) -> Operation:
    """Run `function` in a fresh context, or fleet, which holds the shared options of the call.

    Its `**_shared` only says which of those it takes, and stays empty. Any that the call leaves
    out are as in the caller's context, so a dry run stays one in the operations that it calls.
    """
    signature = inspect.signature(function)
    parameters = dict(signature.parameters)
    group = parameters.pop("_shared", None)
    shared = get_args(group.annotation)[0].__annotations__ if group else {}

    @functools.wraps(function)
    def run(context: Any, /, *arguments: Any, **keywords: Any) -> Any:
        if unknown := keywords.keys() - parameters.keys() - shared.keys():
            raise TypeError(f"{run.__name__}() got an unexpected keyword argument {min(unknown)!r}")
        own = {name: value for name, value in keywords.items() if name not in shared}
        context = context.fresh(**{name: keywords[name] for name in keywords.keys() & shared})
        opened = context.options
        with addressing(repo=opened.repo, policy=opened.policy), addressing(**keywords):
            return function(context, *arguments, **own)

    for name, kind in shared.items():
        parameters[name] = inspect.Parameter(
            name, inspect.Parameter.KEYWORD_ONLY, default=getattr(DEFAULTS, name), annotation=kind
        )
    vars(run).update(
        __signature__=signature.replace(parameters=[*parameters.values()]), shared=(*shared,)
    )
    return cast(Operation, run)


def shared_by(function: Callable[..., Any]) -> tuple[str, ...]:
    """The names of the shared options that an operation takes."""
    return cast(tuple[str, ...], vars(function)["shared"])
