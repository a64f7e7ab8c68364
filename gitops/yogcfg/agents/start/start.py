"""Work out whether a command may start, and with what. Starting it is left to the caller."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Unpack

from yogcfg.agents.start.roles import StartedRole
from yogcfg.base.arguments import one_or_many
from yogcfg.base.options import WritesWorkspace
from yogcfg.base.suggestions import addressing, as_argument, suggest
from yogcfg.errors import InvalidInputError, YogcfgError
from yogcfg.hosts.registry import host_of_program
from yogcfg.policy.commands.checker import Checker
from yogcfg.policy.commands.drift import drift
from yogcfg.policy.results import ConvergeReport, DriftReport, DriftStatus
from yogcfg.snapshot import layout
from yogcfg.workspace.context import Context, operation
from yogcfg.workspace.fleet import Progress
from yogcfg.workspace.policies import policy_in_force


@dataclass(frozen=True)
class Start:
    """`command` is null unless it may start. `env` is what to add to the environment.

    `check` is how the workspace stands, and `converged` what was done to it first, if anything.
    """

    check: DriftReport
    converged: ConvergeReport | None = None
    command: tuple[str, ...] | None = None
    env: dict[str, str] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()


@operation
def prepare_exec(
    context: Context,
    command: str | Sequence[str],
    *,
    role: str | None = None,
    env_only: bool = False,
    converge: bool = False,
    strict: bool = False,
    live: bool = False,
    progress: Progress | None = None,
    **_shared: Unpack[WritesWorkspace],
) -> Start:
    """Check a workspace, and give the command line and variables that start `role` from it.

    `converge` removes the drift first, `strict` does not start on notes, and `live` also compares
    the servers with their pins. With `env_only`, the command gets none of the host's flags.
    """
    words = one_or_many(command)
    if not words or (env_only and role is None):
        raise InvalidInputError("usage", "--env-only needs --role" if words else "name a command")
    name = context.tip().name
    branch = f"config/{name}"

    def started(check: DriftReport) -> Start:
        try:
            with addressing(workspace=as_argument(name)):
                return _started(context, name, check, words, role, env_only)
        except YogcfgError as error:
            raise error.within(name) from None

    check, converged = drift(context, branch), None
    if converge and check.workspaces[0].changes:
        # Imported here because most starts only check, and the write path is slow to load.
        from yogcfg.policy.commands import converge as converging

        started(check)  # a command that is refused must leave no commit behind
        converged = converging.converge(context, branch)
        check = converged if converged.status is DriftStatus.ERROR else drift(context, branch)
    is_fixed = context.options.dry_run and converged is not None
    if live and _passes(check, is_fixed=is_fixed):
        check = drift(context, branch, live=True, progress=progress)
    is_ready = _passes(check, is_fixed=is_fixed) and not (strict and check.workspaces[0].notes)
    start = started(check) if is_ready else Start(check)
    warnings = (*(converged.warnings if converged else ()), *start.warnings)
    return replace(start, converged=converged, warnings=warnings)


def _passes(check: DriftReport, *, is_fixed: bool) -> bool:
    (row,) = check.workspaces
    return not (row.error or row.problems) and (is_fixed or not row.changes)


def _started(
    context: Context,
    name: str,
    check: DriftReport,
    words: list[str],
    role: str | None,
    env_only: bool,
) -> Start:
    """The start from the very commit that was checked, as converging leaves it."""
    (row,) = check.workspaces
    commit = row.tip or ""
    snapshot = context.store.snapshot(commit)
    if row.changes:
        snapshot = snapshot.changed(Checker(context).plan(name, snapshot).files)
    policy, program = policy_in_force(context, name, snapshot), os.path.basename(words[0])
    runs = host_of_program(program)
    if role is None:
        unlimited = f"without --role, {program} starts with its own tools and servers"
        warnings = (unlimited,) if program == policy.host.program else ()
        return Start(check, None, tuple(words), {}, warnings)
    if runs and program != policy.host.program and not env_only:
        why = f"the policy does not say `engine: {runs.name}`"
        edit = suggest("file edit", layout.POLICY, workspace=layout.DEFAULT, policy="")
        raise InvalidInputError(
            "usage",
            f"{program} would not be limited to the role's tools, since {why}",
            f"set that engine: {edit}; or pass --env-only to start it with all its own tools",
        )
    started = StartedRole(context, name, snapshot, role, words, env_only=env_only)
    line, variables = tuple(started.command_line()), started.variables(commit)
    return Start(check, None, line, variables, tuple(started.warnings()))
