"""Give a repository its first workspace and its policy, adding only what is missing."""

import os
import tempfile
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from yogcfg import formats
from yogcfg.agents.adoption._adoption import Adoption
from yogcfg.agents.adoption._last_adoption import adoption_summary
from yogcfg.agents.adoption.following import existing_folder
from yogcfg.base.arguments import StrPath
from yogcfg.base.disk import Disk
from yogcfg.base.options import Allow, Options
from yogcfg.base.results import WriteResult
from yogcfg.base.suggestions import suggest
from yogcfg.errors import InvalidInputError, NotFoundError, RefusedError
from yogcfg.grants.changes import GrantChange, grant_changes
from yogcfg.grants.providers import read_document
from yogcfg.hosts.registry import host_of_project
from yogcfg.policy.convergence import plan_convergence
from yogcfg.policy.policy import Policy
from yogcfg.policy.policy_file import BUILT_IN, VERSION, built_in_text, policy_text
from yogcfg.policy.wider.decision import widenings
from yogcfg.policy.wider.results import Widening, WideningKind
from yogcfg.servers.changes import ServerChange, is_pin, server_changes
from yogcfg.servers.wording import commit_reasons
from yogcfg.snapshot import layout
from yogcfg.snapshot.plan import Plan
from yogcfg.snapshot.tree import Blob, Change, Snapshot
from yogcfg.store.opening import create_store
from yogcfg.workspace.context import Context
from yogcfg.workspace.fleet import Progress
from yogcfg.workspace.policies import policy_in_force
from yogcfg.write.control import wider_refusal
from yogcfg.write.guards import allowed
from yogcfg.write.writer import Writer

Confirm = Callable[[Sequence[str]], bool | None]


@dataclass(frozen=True, kw_only=True)
class Initialized(WriteResult):
    """For an adopted project, `left_out` says what was not carried over, and why.

    `wider` is what following the project adds to a workspace that was there before.
    """

    repository: str
    created: bool  # whether the repository is new
    files: tuple[str, ...]
    servers: tuple[ServerChange, ...] = ()
    grants: tuple[GrantChange, ...] = ()
    wider: tuple[Widening, ...] = ()
    left_out: tuple[str, ...] = ()


def init(
    path: StrPath | None = None,
    *,
    control: str | None = None,
    policy: StrPath | None = None,
    from_project: StrPath | None = None,
    confirm: Confirm | None = None,
    dry_run: bool = False,
    allow: Collection[str] = (),
    progress: Progress | None = None,
) -> Initialized:
    """Create `config/default` from a starter, or add just the policy to the one that is there.

    Where `path` is no repository, `path/repo.git` is made. `policy` is a built-in's name or a file
    to commit, and `control` adds the rules that route tool calls through that command.

    `from_project` adopts a project in place of the starter, or merges what it has
    changed since. Its servers, its hooks and whatever widens need `control` allowed, or a yes from
    `confirm`, which is shown them first.
    """
    if from_project is not None and control:
        raise InvalidInputError("usage", "--control is for litany, and cannot go with --from")
    wanted = _Wanted(policy, control, from_project, confirm, allow)
    try:
        context = Context.open(Options(repo=path))
    except NotFoundError:
        context = None
    # A rehearsal, so that a refusal starts no server and leaves no empty repository behind.
    if context is None:
        with tempfile.TemporaryDirectory(prefix="yogcfg-") as scratch:
            create_store(Path(scratch), Disk())
            result = wanted.write(Context.open(Options(repo=scratch)), dry_run=True)
    else:
        result = wanted.write(context, dry_run=True)
    if not dry_run:
        if from_project is not None:
            wanted.agree(context, progress)
        if context is None:
            create_store(Path(path or "."), Disk())
        result = wanted.write(context or Context.open(Options(repo=path or ".")), dry_run=False)
    if context is None:
        return replace(result, repository=os.path.realpath(path or "."), created=True)
    return result


class _Wanted:
    def __init__(
        self,
        choice: StrPath | None,
        control: str | None,
        project: StrPath | None,
        confirm: Confirm | None,
        allow: Collection[str],
    ) -> None:
        self._choice, self._control, self._allow = choice, control, allowed(allow)
        self._confirm = confirm or (lambda lines: None)
        self._folder = None if project is None else existing_folder(project, Disk())
        usual = host_of_project(self._folder).name if self._folder else BUILT_IN[0]
        self._policy = _chosen(choice or usual)
        self._adoption: Adoption | None = None
        self._agreed: Collection[Widening] | None = None  # None while anything may be shown

    def agree(self, context: Context | None, progress: Progress | None) -> None:
        """Ask before the project's commands run, and again before its changes are merged."""
        assert self._adoption
        is_allowed = Allow.CONTROL in self._allow
        if (lines := self._adoption.commands()) and not (self._confirm(lines) or is_allowed):
            cause = "\n".join(["adopting this project would:", *lines])
            raise RefusedError("control", cause, "if you trust that, pass --allow control")
        self._adoption.ask(progress)
        if context is None or not context.fresh().branches.find(layout.DEFAULT):
            self._agreed = ()
            return
        planned = self.write(context, dry_run=True)
        lines = [f"change {path}" for path in planned.files if not is_pin(path)]
        lines += [*map(str, planned.grants), *(f"wider: {each}" for each in planned.wider)]
        answer = self._confirm(lines) if lines else None
        if answer is False and not (is_allowed or planned.wider):
            raise RefusedError("declined", "the project's changes were not merged")
        self._agreed = None if is_allowed else planned.wider if answer else ()

    def write(self, context: Context, *, dry_run: bool) -> Initialized:
        context = context.fresh(allow=self._allow, dry_run=dry_run)
        written = Writer(context).transact(
            layout.DEFAULT,
            lambda snapshot: self._plan(context, snapshot),
            start=Snapshot(context.store),
        )
        before, after = written.before, written.after
        warnings = (*written.warnings, *self._warnings(before, after))
        return Initialized(
            **replace(written, warnings=warnings).fields(),
            repository=context.store.root,
            created=False,
            files=tuple(change.path for change in before.diff(after)),
            servers=server_changes(before, after),
            grants=grant_changes(before, after),
            wider=_wider(before, after) if self._folder else (),
            left_out=tuple(written.value),
        )

    def _plan(self, context: Context, snapshot: Snapshot) -> tuple[Plan, list[str]]:
        def policy_of(tree: Snapshot) -> Policy:
            return policy_in_force(context, layout.DEFAULT, tree)

        committed = read_document(snapshot, layout.POLICY)
        policy = committed or self._policy
        data = _with_control(policy, self._control) if self._control else policy.data
        after = snapshot.changed({layout.POLICY: Blob(data)})
        host, left_out = policy_of(after).host, list[str]()
        if self._folder:
            if committed and not host.project_paths:
                raise _other_engine(context, host_of_project(self._folder).name)
            summary = "follow the project" if snapshot.commit else adoption_summary(host)
            self._adoption = self._adoption or Adoption(host, self._folder, context.store, snapshot)
            after, left_out = self._adoption.plan(context.store, snapshot, after, policy_of)
        elif snapshot.commit:
            summary = "add the tool-control rules" if committed else "add the policy"
        else:
            starter = {path: Blob(data) for path, data in host.starter_files().items()}
            summary, after = "start from the starter", after.changed(starter)
        if not snapshot.commit:
            after = after.changed(plan_convergence(after, policy_of(after)).files)
        reasons = commit_reasons(server_changes(snapshot, after))
        if self._folder and snapshot.commit:
            reasons += map(str, grant_changes(snapshot, after))
            if self._agreed is not None and {*(wider := _wider(snapshot, after))} - {*self._agreed}:
                shown = after.changed({layout.ADOPTED: snapshot.entry(layout.ADOPTED)})
                raise wider_refusal("following the project", wider, snapshot, shown)
        files: dict[str, Change] = {
            each.path: each.new and Blob(after.data(each.new)) for each in snapshot.diff(after)
        }
        return Plan("init", summary, files, reasons), left_out

    def _warnings(self, before: Snapshot, after: Snapshot) -> list[str]:
        warnings = list(self._adoption.warnings(after)) if self._adoption else []
        committed = read_document(before, layout.POLICY)
        if self._choice and committed and not formats.same(committed.value, self._policy.value):
            how = suggest("file edit", layout.POLICY, workspace=layout.DEFAULT, policy="")
            differs = f"the committed policy stays, and it differs from {self._choice}"
            warnings.append(f"{differs}; change it: {how}")
        return warnings


def _other_engine(context: Context, engine: str) -> InvalidInputError:
    edit = suggest("file edit", layout.POLICY, workspace=layout.DEFAULT, policy="")
    remove = context.store.suggest_git("branch", "-D", f"config/{layout.DEFAULT}")
    return InvalidInputError(
        "usage",
        f"a project needs a policy with `engine: {engine}`, and the committed one has another",
        f"change it: {edit}; or, if you made this workspace by mistake, delete it: {remove}",
    )


def _wider(before: Snapshot, after: Snapshot) -> tuple[Widening, ...]:
    """The record itself gives nothing, and a role is removed here only along with its agent."""
    found = widenings(before, after) if before.commit else ()
    harmless = (WideningKind.GUARD, layout.PROVIDERS, None)
    return tuple(
        w for w in found if w.path != layout.ADOPTED and (w.kind, w.path, w.role) != harmless
    )


def _chosen(choice: StrPath) -> formats.Document:
    """A built-in policy keeps its version. Our copy of one gets the newest."""
    if choice not in BUILT_IN:
        return formats.load(policy_text(os.fspath(choice)), layout.POLICY)
    built_in = formats.load(built_in_text(str(choice)), layout.POLICY)
    return built_in.reread(formats.set_value(built_in, ["version"], VERSION))


def _with_control(policy: formats.Document, command: str) -> bytes:
    """The policy with the two rules that yog applies to `workflow.yaml`."""
    wanted: list[dict[str, object]] = [
        {"file": "workflow.yaml", "path": ["tool_control", "command"], "set": command},
        {"file": "workflow.yaml", "path": ["budgets"], "delete": True},
    ]
    rules = policy.get(["rules"])
    if not isinstance(rules, list):
        return formats.set_value(policy, ["rules"], wanted)
    outdated = [
        rule
        for rule in rules
        for ours in wanted
        if isinstance(rule, dict)
        and (rule.get("file"), rule.get("path")) == (ours["file"], ours["path"])
        and rule != ours
    ]
    return formats.edit_list(policy, ["rules"], add=wanted, remove=outdated)
