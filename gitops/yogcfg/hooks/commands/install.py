"""Print, install and remove the set-ups that make other programs run yogcfg.

A set-up for this machine holds absolute paths, since its host has a PATH and a directory of its
own. One for CI holds none. `context` may be None where the set-up names no repository.
"""

import os
import shutil
import sysconfig
from dataclasses import dataclass, replace
from pathlib import Path

from yogcfg.agents.adoption.adopted import read_adopted
from yogcfg.base.arguments import StrPath
from yogcfg.base.disk import Disk
from yogcfg.base.suggestions import suggest
from yogcfg.errors import InvalidInputError, NotFoundError, near_matches
from yogcfg.hooks import ci_files, files, setups
from yogcfg.hooks.setups import HookKind, Invocation
from yogcfg.hosts.registry import start_hooks
from yogcfg.policy.policy_file import BUILT_IN, disk_policy
from yogcfg.snapshot import layout
from yogcfg.store import worktrees
from yogcfg.store.repository import Store
from yogcfg.store.workspaces import Branches
from yogcfg.workspace.context import Context

_GIT_HOOKS = (HookKind.PRE_COMMIT, HookKind.PRE_RECEIVE)
_CI_FILES: dict[str, str] = {
    HookKind.GITHUB: ".github/workflows/yogcfg.yml",
    HookKind.GITLAB: ".gitlab-ci.yml",
}
_OF_HOSTS = start_hooks()
KINDS = (*_OF_HOSTS, *map(str, HookKind))


@dataclass(frozen=True)
class HookText:
    kind: str
    text: str


@dataclass(frozen=True)
class HookChange:
    """`changed` says whether there was anything to write, in a dry run too."""

    kind: str
    path: str
    changed: bool
    kept: str | None  # where the user's own Git hook lies while ours is installed
    warnings: tuple[str, ...]


def hook_print(
    context: Context | None,
    kind: str,
    *,
    workspace: str = layout.DEFAULT,
    policy: StrPath | None = None,
    converge: bool = False,
    requirement: str | None = None,
    program: StrPath | None = None,
) -> HookText:
    """The text of a set-up.

    `workspace` is for systemd and hosts, `converge` for systemd, `requirement` (what pip
    installs) for CI, and `program` (the yogcfg to run) for the rest.
    """
    kind = _kind(kind)
    call = _invocation(context, kind, workspace, policy, converge, requirement, program)
    if kind in _GIT_HOOKS:
        return HookText(kind, setups.git_hook(kind, call))
    if kind == HookKind.SYSTEMD:
        return HookText(kind, setups.systemd(call))
    if kind in _OF_HOSTS:
        return HookText(kind, _OF_HOSTS[kind].text(call))
    return HookText(kind, setups.github(call) if kind == HookKind.GITHUB else setups.gitlab(call))


def hook_install(
    context: Context | None,
    kind: str,
    *,
    workspace: str = layout.DEFAULT,
    policy: StrPath | None = None,
    requirement: str | None = None,
    program: StrPath | None = None,
    file: StrPath | None = None,
    dry_run: bool = False,
) -> HookChange:
    """Install or update a set-up, in `file` or its usual place, and keep what else is there."""
    kind = _kind(kind)
    path = _place(context, kind, file)
    call = _invocation(context, kind, workspace, policy, False, requirement, program)
    warnings = []
    if kind in _CI_FILES and requirement is None:
        warnings.append(
            "the job fails until the CI variable YOGCFG_REQUIREMENT says what to install"
        )
    if kind == HookKind.GITHUB and not (context and _is_on_default_branch(context.store)):
        warnings.append(
            "GitHub starts the daily run only from the repository's default branch: "
            "commit this file there too"
        )
    if kind not in _GIT_HOOKS:
        return HookChange(kind, str(path), _edit(kind, path, call, dry_run), None, tuple(warnings))

    hook = files.GitHook(path)
    kept = str(hook.kept) if hook.keeps else None
    if context and file is None and not hook.path.is_relative_to(context.store.git_dir):
        warnings.append(f"{hook.path.parent} is not this repository's alone: others may run it too")
    changed = hook.install(setups.git_hook(kind, call), dry_run)
    return HookChange(kind, str(hook.path), changed, kept, tuple(warnings))


def hook_uninstall(
    context: Context | None, kind: str, *, file: StrPath | None = None, dry_run: bool = False
) -> HookChange:
    """Remove a set-up, and leave what was there before it."""
    kind = _kind(kind)
    path = _place(context, kind, file)
    if kind not in _GIT_HOOKS:
        return HookChange(kind, str(path), _edit(kind, path, None, dry_run), None, ())
    hook = files.GitHook(path)
    kept = str(hook.kept) if os.path.lexists(hook.kept) else None
    return HookChange(kind, str(hook.path), hook.uninstall(dry_run), kept, ())


def _is_on_default_branch(store: Store) -> bool:
    default = store.refs.target("refs/remotes/origin/HEAD").removeprefix("refs/remotes/origin/")
    return worktrees.current_branch(store) == f"refs/heads/{default}"


def _edit(kind: str, path: Path, call: Invocation | None, dry_run: bool) -> bool:
    before = files.read(path)
    in_ci = ci_files.with_workflow if kind == HookKind.GITHUB else ci_files.with_job
    after = (_OF_HOSTS[kind].edited if kind in _OF_HOSTS else in_ci)(before, str(path), call)
    if after != before and not dry_run:
        files.write(path, after)
    return after != before


def _kind(name: str) -> str:
    if name not in KINDS:
        hint = near_matches(name, KINDS) or f"use one of {', '.join(KINDS)}"
        raise InvalidInputError("usage", f"there is no set-up {name}", hint)
    return name


def _place(context: Context | None, kind: str, file: StrPath | None) -> Path:
    if kind == HookKind.SYSTEMD:
        hint = f"paste `{suggest('hook print', 'systemd')}` into `systemctl edit NAME.service`"
        raise InvalidInputError("print-only", "the systemd set-up can only be printed", hint)
    if file is not None:
        if kind in _GIT_HOOKS and Path(file).name != kind:
            raise InvalidInputError("usage", f"git runs this hook only from a file named {kind}")
        return Path(file).absolute()
    if kind in _OF_HOSTS:
        return Path(_OF_HOSTS[kind].file).absolute()
    store = _required(context, kind).store
    if kind in _GIT_HOOKS:
        folder = worktrees.hooks_folder(store, on_push=kind == HookKind.PRE_RECEIVE)
        if os.path.exists(folder) and not os.path.isdir(folder):
            cause = f"git runs no hooks here, because {folder} is not a folder"
            raise InvalidInputError(
                "hooks-disabled", cause, store.suggest_git("config", "--unset", "core.hooksPath")
            )
        return Path(folder, kind)
    if (work_tree := worktrees.work_tree(store)) is None:
        put = f"{suggest('hook print', kind)} | {suggest('file put', '-', _CI_FILES[kind])}"
        raise InvalidInputError(
            "no-work-tree",
            f"{store.root} has no work tree to hold {_CI_FILES[kind]}",
            f"install in a clone, or commit it as a new file: {put}",
        )
    return Path(work_tree, _CI_FILES[kind])


def _invocation(
    context: Context | None,
    kind: str,
    workspace: str,
    policy: StrPath | None,
    converge: bool,
    requirement: str | None,
    program: StrPath | None,
) -> Invocation:
    in_ci = kind in _CI_FILES
    misplaced = {
        "--converge": converge and kind != HookKind.SYSTEMD,
        "--requirement": requirement is not None and not in_ci,
        "--program": program is not None and in_ci,
    }
    for option in filter(misplaced.get, misplaced):
        raise InvalidInputError("usage", f"{option} means nothing to the {kind} set-up")
    choice = policy or (context.options.policy if context else None)
    call = Invocation(policy=os.fspath(choice) if choice else None, requirement=requirement)
    if call.policy == "-":
        raise InvalidInputError("usage", "a set-up cannot read its policy from standard input")
    if in_ci:
        return replace(call, project=_own_project(context.store) if context else None)
    if call.policy and choice not in BUILT_IN:
        call = replace(call, policy=_policy_file(call.policy))
    call = replace(call, program=_program(program))
    if kind in _GIT_HOOKS:
        return call
    context = _required(context, kind)
    name, _ = context.read(workspace)
    return replace(call, repository=context.store.root, workspace=name, converge=converge)


def _own_project(store: Store) -> str | None:
    """The adopted project's folder, if its branches are this repository's too."""
    tip = Branches(store).find(layout.DEFAULT)
    adopted = read_adopted(store.snapshot(tip.commit)) if tip else None
    return adopted.place.path if adopted and adopted.place.path == adopted.place.within else None


def _policy_file(path: str) -> str:
    """A policy that cannot be loaded is refused now, and not at every later start or push."""
    if not os.path.exists(path):
        raise NotFoundError(
            "unknown-policy", f"there is no policy {path}", near_matches(path, BUILT_IN)
        )
    disk_policy(path, Disk())
    return os.path.abspath(path)


def _program(given: StrPath | None) -> str:
    """A bare name that is given stays one, for the host to look up on its PATH."""
    if given is not None:
        return os.path.abspath(given) if os.sep in os.fspath(given) else os.fspath(given)
    folders = os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()])
    if found := shutil.which("yogcfg", path=folders):
        return os.path.abspath(found)
    raise NotFoundError("no-program", "the yogcfg program is not on PATH", "pass --program PATH")


def _required(context: Context | None, kind: str) -> Context:
    if context is None:
        cause = f"the {kind} set-up needs a repository, and there is none here"
        raise NotFoundError("not-a-repository", cause, "name one with -C PATH")
    return context
