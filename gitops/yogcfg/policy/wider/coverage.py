"""Whether one grant, denial or glob takes in all of another. Where that is unsure, it does not."""

import fnmatch
import re
from collections.abc import Collection, Iterable

from yogcfg.calls.limits import Limits, covers
from yogcfg.grants.globs import Globs, Scope, is_glob
from yogcfg.hosts.interface import Host
from yogcfg.policy.policy import Denial, DeniedCalls


def uncovered_grants(old: Collection[str], new: Iterable[str], host: Host) -> list[str]:
    """The grants of `new` that allow a call which `old` does not."""
    in_grant = set(map(host.canonical, old))
    return [tool for tool in dict.fromkeys(new) if not host.covered(host.canonical(tool), in_grant)]


def still_denied(
    denials: Iterable[Denial], old: Denial, tool: str, role: str, calls: DeniedCalls | None = None
) -> bool:
    """Whether `denials` refuse all that `old` did of a tool and a role. Both may be globs."""

    def refuses(new: Denial) -> bool:
        some = (each for each in new.calls if calls and _refuses_all(each.limits, calls.limits))
        return any(includes(tools, tool) for tools in (new.tools, *(each.tools for each in some)))

    scopes = [new.scope for new in denials if refuses(new) and includes(new.roles, role)]
    return all(
        any(_reaches(scope, old.scope, workspace) for scope in scopes)
        for workspace in patterns(old.scope.only)
    )


def _refuses_all(new: Limits, old: Limits) -> bool:
    """A denied command is also sought behind a variable, but only up to its rule's first `*`."""
    mine, theirs = ([p.partition("*") for k, _, p in each if k == "shell"] for each in (new, old))
    is_as_far = all(not end or start == other for start, _, end in mine for other, _, _ in theirs)
    return is_as_far and covers(new, old)


def patterns(globs: Globs | None) -> list[str]:
    return ["*"] if globs is None else sorted(globs.patterns)


def includes(outer: Globs | None, pattern: str) -> bool:
    """Whether every name that `pattern` matches is in `outer`, where None stands for all."""
    if outer is None or pattern in outer.patterns:
        return True
    if not is_glob(pattern):
        return pattern in outer
    # Only a `*` is sure to take in whatever a wildcard of `pattern` stands for.
    blanked = re.sub(r"\[.*\]|[*?]", "\0", pattern, flags=re.DOTALL)
    plain = (each for each in outer.patterns if not re.search(r"[?\[\0]", each))
    return any(fnmatch.fnmatchcase(blanked, each) for each in plain)


def _reaches(new: Scope, old: Scope, workspace: str) -> bool:
    """Whether `new` has all the workspaces that `old` has by one of its names or globs."""
    if not is_glob(workspace):
        return workspace in new or workspace not in old
    return includes(new.only, workspace) and all(
        (old.but is not None and includes(old.but, left_out))
        or (not is_glob(left_out) and left_out not in Globs.of([workspace]))
        for left_out in (new.but.patterns if new.but else ())
    )
