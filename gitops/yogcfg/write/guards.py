"""What may not be written, whichever command asks. Every plan passes here before any object."""

import contextlib
import functools
import os
import shlex
from collections.abc import Collection

from msgspec import Struct

from yogcfg import formats
from yogcfg.base.arguments import one_or_many
from yogcfg.base.options import Allow
from yogcfg.base.secrets import redacted, refuse_secrets
from yogcfg.errors import InvalidInputError, RefusedError, YogcfgError
from yogcfg.grants.providers import read_document
from yogcfg.lineage.held_agents import newly_harmed
from yogcfg.lineage.record import own_record
from yogcfg.policy import grant_checks
from yogcfg.policy.policy_file import EMPTY_POLICY
from yogcfg.servers.credentials import field_secrets, refuse_literal_secrets
from yogcfg.snapshot import layout
from yogcfg.snapshot.plan import Plan
from yogcfg.snapshot.tree import Blob, Snapshot
from yogcfg.store.workspaces import Branches
from yogcfg.store.worktrees import checked_out
from yogcfg.workspace.context import Context
from yogcfg.workspace.policies import policy_in_force
from yogcfg.write.hidden_text import check_hidden_text

_AGENT_MARKS = ("LITANY_TOOL_ID", "YOGCFG_ROLE")
_WITH_SETTINGS = (layout.PROVIDERS, layout.ADOPTED, layout.POLICY)


class Step(Struct, frozen=True):
    """A plan, with where it starts and ends."""

    workspace: str
    plan: Plan
    before: Snapshot
    after: Snapshot
    creates: bool  # whether the workspace is new

    @property
    def commits(self) -> bool:
        changed = self.after.tree != self.before.tree
        return self.plan.forward is None and (changed or self.plan.merge is not None)

    @property
    def moves(self) -> bool:
        """Whether the workspace gets a new tip."""
        return self.commits or self.plan.forward is not None

    @property
    def parents(self) -> list[str]:
        return [id for id in (self.before.commit, self.plan.merge) if id]


def allowed(names: Collection[str]) -> frozenset[Allow]:
    """The guards that a caller overrules, given by name."""
    try:
        return frozenset(map(Allow, one_or_many(names)))
    except ValueError as error:
        raise InvalidInputError("usage", str(error), f"use any of {', '.join(Allow)}") from None


def is_inside_agent() -> bool:
    return any(map(os.environ.get, _AGENT_MARKS))


def inside_agent(operation: str) -> RefusedError:
    mark = " and ".join(filter(os.environ.get, _AGENT_MARKS))
    return RefusedError(
        "inside-agent",
        f"{operation} is refused inside an agent ({mark} is set)",
        "an agent may write handoffs and claims, fork at a tip and join --records-only; "
        "ask the operator for the rest",
    )


class Guards:
    """The guards at one moment. What they read of the repository is read once for all steps."""

    def __init__(self, context: Context, allow: frozenset[Allow]) -> None:
        self._store = context.store
        self._context = context
        self._allow = allow
        # A fleet makes the same few changes many times.
        self._checked: dict[object, list[str]] = {}
        self._without_secrets: set[object] = set()

    def check(self, step: Step) -> list[str]:
        """Refuse `step`, or return its warnings."""
        if step.commits and Allow.SECRET not in self._allow:
            self._refuse_secrets(step)
        if is_inside_agent():
            self._refuse_own_powers(step)
        for workspace in (*([step.workspace] if step.moves else []), *step.plan.retires):
            self._refuse_checked_out(workspace)
        for workspace in step.plan.retires:
            self._refuse_symbolic(workspace)
        warnings = self._check_grants(step) if step.commits else []
        warnings = [*warnings, *self._hidden_text(step)]
        return [*warnings, *self._stale_proposals(step), *self._held_agents(step)]

    def _refuse_secrets(self, step: Step) -> None:
        plan = step.plan
        known = map(step.before.entry, (*plan.changes, *_WITH_SETTINGS))
        if (change := (plan.merge, *plan.changes.items(), *known)) not in self._without_secrets:
            _refuse_file_secrets(step)
            self._without_secrets.add(change)
        refuse_secrets(plan.message(step.workspace), "the commit message")

    def _hidden_text(self, step: Step) -> list[str]:
        """What a merge brings was asked about when it was pinned."""
        if not step.commits or step.plan.merge:
            return []
        is_allowed = Allow.CONTROL in self._allow
        return check_hidden_text(step.before, step.plan.changes, is_allowed=is_allowed)

    def _check_grants(self, step: Step) -> list[str]:
        old, new = ([*map(s.entry_or_link, grant_checks.PATHS)] for s in (step.before, step.after))
        if old == new:
            return []
        try:
            policy = policy_in_force(self._context, step.workspace, step.after)
        except YogcfgError:  # a broken policy must not keep anyone from fixing other files
            policy = EMPTY_POLICY.under(lambda: step.after)
        change = (policy, *old, *new)
        if change not in self._checked:
            self._checked[change] = grant_checks.check_grants(step.before, step.after, policy)
        return self._checked[change]

    def _refuse_own_powers(self, step: Step) -> None:
        plan = step.plan
        if step.creates:
            # A fork touches the grants only to leave out what is denied.
            own = {layout.lineage_path(step.workspace), layout.PROVIDERS}
            harmless = plan.changes.keys() <= own and self._forks_at_tip(step)
        else:
            knowledge = (layout.LEDGERS, layout.CLAIMS, layout.TOMBSTONES)
            harmless = all(layout.is_under(path, *knowledge) for path in plan.changes)
        if not harmless or plan.merge or plan.forward or plan.retires:
            raise inside_agent(plan.operation)

    def _forks_at_tip(self, step: Step) -> bool:
        """Without `--at` the fork point was the tip, even if another writer has just moved it."""
        record = own_record(step.after, step.workspace)
        tip = Branches(self._store).find(record.parent) if record else None
        return bool(record and tip and (record.at is None or tip.commit == step.before.commit))

    def _held_agents(self, step: Step) -> list[str]:
        plan = step.plan
        if not (step.creates or plan.merge or plan.forward or plan.retires):
            return []
        moved = {step.workspace: [plan.forward] if plan.forward else step.parents}
        held, stranded, displaced = newly_harmed(
            self._store, moved if step.moves else {}, plan.retires, commits=step.commits
        )
        harms = []
        if held:
            harms.append(f"hold {', '.join(held)} on old config, out of reach of later edits")
        if stranded:
            harms.append(f"strand {', '.join(stranded)} without any config")
        if harms and Allow.HOLD not in self._allow:
            raise RefusedError(
                "hold",
                f"this would {', and '.join(harms)}",
                "remove the branches of agents that have finished, or pass --allow hold; "
                "join --retire holds none of a child's agents",
            )
        if displaced:
            harms.append(f"leave {', '.join(displaced)} with the config and grants of an ancestor")
        return [f"config/{step.workspace}: this will {harm}" for harm in harms]

    def _refuse_symbolic(self, workspace: str) -> None:
        """git would delete the branch that it points at."""
        ref = layout.BRANCHES + workspace
        if (target := self._store.refs.target(ref)) != ref:
            cause = f"config/{workspace} is a symbolic ref, and only another name for {target}"
            hint = f"remove the name: {self._store.suggest_git('symbolic-ref', '--delete', ref)}"
            raise RefusedError("symbolic-ref", cause, hint)

    def _refuse_checked_out(self, workspace: str) -> None:
        ref = layout.BRANCHES + workspace
        work_tree = self._checked_out and self._checked_out.get(self._store.refs.target(ref))
        if not work_tree:
            return
        if not os.path.isdir(work_tree):
            hint = "that folder is gone: " + self._store.suggest_git("worktree", "prune")
        elif work_tree.endswith("/.config-author"):
            hint = "finish or abandon the open `litany config` first"
        else:
            hint = f"git switch --detach, in {shlex.quote(work_tree)}"
        cause = f"the branch is checked out at {work_tree}, whose next commit would undo ours"
        raise RefusedError("checked-out", cause, hint).within(workspace)

    def _stale_proposals(self, step: Step) -> list[str]:
        left = [*step.plan.retires.values()]
        if step.moves and not step.creates and step.before.commit not in (None, step.plan.forward):
            left.append(step.parents[0])
        pending = sorted({name for tip in left for name in self._proposals.get(tip, ())})
        if not pending:
            return []
        names = ", ".join(pending)
        # A start must not wait for a review, so converge goes on.
        if step.plan.operation == "converge" or Allow.STALE_PROPOSALS in self._allow:
            return [f"config/{step.workspace}: this leaves pending proposals stale: {names}"]
        raise RefusedError(
            "stale-proposals",
            f"this would leave pending proposals stale: {names}",
            "review them first, or pass --allow stale-proposals",
        )

    @functools.cached_property
    def _checked_out(self) -> dict[str, str]:
        return checked_out(self._store)

    @functools.cached_property
    def _proposals(self) -> dict[str, list[str]]:
        """The proposals that build on each commit."""
        by_parent: dict[str, list[str]] = {}
        for name, id in self._store.refs.under(layout.PROPOSALS).items():
            for parent in self._store.commit(id).parents[:1]:
                by_parent.setdefault(parent, []).append(f"proposal/{name}")
        return by_parent


def _refuse_file_secrets(step: Step) -> None:
    """Only what is new to the history is refused: the rest cannot be kept out any more."""
    for path, change in step.plan.changes.items():
        if change is not None:
            refuse_secrets(path, "a file's name")
        if isinstance(change, Blob) and step.plan.merge is None:
            old = step.before.entry(path)
            known = step.before.data(old) if old and old.is_file else b""
            refuse_secrets(change.data.decode("latin-1"), path, known.decode("latin-1"))
            if path == layout.SERVERS:
                refuse_literal_secrets(step.before, step.after)
            elif layout.is_under(path, *_WITH_SETTINGS, *layout.HOST_FILES):
                _refuse_field_secrets(step, path)


def _refuse_field_secrets(step: Step, path: str) -> None:
    """Adoption copies a hook between two files, and a rule copies a value from the policy."""
    for text, field in _spelt_out(step.after, path).items():
        if not any(text in _spelt_out(step.before, source) for source in (path, *_WITH_SETTINGS)):
            raise RefusedError(
                "secret",
                f"{redacted(field)} holds what looks like a credential",
                "Git never forgets: take it from a variable, or pass --allow secret. In a Claude "
                'Code hook, write "$VAR" in the command, or $VAR in a header along with '
                "`allowedEnvVars: [VAR]`",
                path=path,
            )


def _spelt_out(snapshot: Snapshot, path: str) -> dict[str, str]:
    with contextlib.suppress(YogcfgError):  # a file without fields is checked only by shape
        if document := read_document(snapshot, path, duplicate_keys=path not in _WITH_SETTINGS):
            return _secrets_in(document)
    return {}


@functools.lru_cache(maxsize=32)
def _secrets_in(document: formats.Document) -> dict[str, str]:
    """A denial may quote one, since nothing must hold up taking away."""
    found = field_secrets(document.value)
    return {text: formats.dotted(k) for k, text in found if k[:1] not in (("deny",), ("denied",))}
