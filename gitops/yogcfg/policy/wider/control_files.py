"""Which of the files that a change touches decide an agent's powers or instructions."""

import functools
import os
import posixpath
from collections.abc import Sequence

from yogcfg.policy.policy import Policy
from yogcfg.snapshot import layout
from yogcfg.snapshot.tree import SYMLINK, Difference, Snapshot

# Whoever changes these can switch off the check of the next proposal.
REVIEW_FILES = (
    *(".github/workflows", ".gitlab-ci.yml"),
    *("CODEOWNERS", ".github/CODEOWNERS", ".gitlab/CODEOWNERS", "docs/CODEOWNERS"),
)


def changed_control_files(
    before: Snapshot, after: Snapshot, policies: Sequence[Policy]
) -> list[Difference]:
    """The files that differ and are control files under any of `policies`, or linked from one."""
    named = {*REVIEW_FILES, *(path for policy in policies for path in policy.control)}

    def is_named(path: str) -> bool:
        # A symlink or submodule in place of a folder stands for all below it.
        is_near = layout.is_under(path, *named) or any(layout.is_under(n, path) for n in named)
        return is_near or any(policy.controls(path) for policy in policies)

    @functools.cache
    def linked() -> set[str]:
        links, found = [*_links(before), *_links(after)], set[str]()
        while near := [
            (link, target)
            for link, target in links
            if is_named(link)
            or layout.is_under(link, *found)
            or any(layout.is_under(path, link) for path in found)
        ]:
            found.update(target for _, target in near)
            links = [each for each in links if each not in near]
        return found

    old, new = (side.changed(dict.fromkeys(layout.RECORDS)) for side in (before, after))
    return [d for d in old.diff(new) if is_named(d.path) or layout.is_under(d.path, *linked())]


def _links(tree: Snapshot) -> list[tuple[str, str]]:
    """Each symlink, and the path that it leads to in a work tree."""
    return [
        (path, posixpath.normpath(f"/{posixpath.dirname(path)}/{target}").lstrip("/"))
        for name in tree.list().keys() - {layout.OURS}
        for path, entry in tree.walk(name)
        if entry.mode == SYMLINK
        for target in [os.fsdecode(tree.data(entry))]
    ]
