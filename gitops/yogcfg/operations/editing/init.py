"""Give a repository its first workspace and its policy, adding only what is missing."""

import os
import tempfile
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from yogcfg import edit
from yogcfg.base.disk import Disk
from yogcfg.base.results import WriteResult
from yogcfg.base.suggestions import suggest
from yogcfg.errors import ConflictError, InvalidInputError, NotFoundError
from yogcfg.grants.changes import GrantChange, grant_changes
from yogcfg.grants.convergence import plan_convergence
from yogcfg.grants.engines.claude_code import ClaudeCode
from yogcfg.grants.engines.claude_project import Project
from yogcfg.grants.policy_file import BUILT_IN, VERSION, built_in_text, policy_text
from yogcfg.grants.providers import read_document
from yogcfg.operations.editing._adoption import Adoption
from yogcfg.servers.changes import ServerChange, server_changes
from yogcfg.servers.wording import commit_reasons
from yogcfg.snapshot import layout
from yogcfg.snapshot.plan import Allow, Plan
from yogcfg.snapshot.tree import Blob, Change, Snapshot
from yogcfg.store.opening import create_store
from yogcfg.workspace.fleet import Progress
from yogcfg.workspace.policies import Policies
from yogcfg.workspace.session import Session, StrPath
from yogcfg.write.guards import allowed
from yogcfg.write.writer import Writer
from yogcfg_templates import ROOT


@dataclass(frozen=True, kw_only=True)
class Initialized(WriteResult):
    """For an adopted project, `left_out` says what was not carried over, and why."""

    repository: str
    created: bool  # whether the repository is new
    files: tuple[str, ...]
    servers: tuple[ServerChange, ...] = ()
    grants: tuple[GrantChange, ...] = ()
    left_out: tuple[str, ...] = ()


def init(
    path: StrPath | None = None,
    *,
    control: str | None = None,
    policy: StrPath | None = None,
    from_project: StrPath | None = None,
    confirm: Callable[[Sequence[str]], bool] | None = None,
    dry_run: bool = False,
    allow: Collection[str] = (),
    progress: Progress | None = None,
) -> Initialized:
    """Create `config/default` from a starter, or add just the policy to the one that is there.

    Where `path` is no repository, `path/repo.git` is made. `policy` is a built-in's name or a file
    to commit, and `control` adds the rules that route tool calls through that command.

    `from_project` adopts a Claude Code project in place of the starter. That runs its servers, so
    it needs `control` allowed, or a yes from `confirm`, which is shown their commands first.
    """
    if from_project is not None and control:
        raise InvalidInputError("usage", "--control is for litany, and --from for Claude Code")
    adoption = None if from_project is None else Adoption(Project(Path(from_project)))
    wanted = _Wanted(policy, control, adoption)
    try:
        session = Session.open(path)
    except NotFoundError:
        session = None
    # A rehearsal, so that a refusal starts no server and leaves no empty repository behind.
    if session is None:
        with tempfile.TemporaryDirectory(prefix="yogcfg-") as scratch:
            create_store(Path(scratch), Disk())
            result = wanted.write(Session.open(scratch), allow, dry_run=True)
    else:
        result = wanted.write(session, allow, dry_run=True)
    if not dry_run:
        if adoption:
            adoption.ask(confirm, Allow.CONTROL in allowed(allow), progress)
        if session is None:
            create_store(Path(path or "."), Disk())
        result = wanted.write(session or Session.open(path or "."), allow, dry_run=False)
    if session is None:
        return replace(result, repository=os.path.realpath(path or "."), created=True)
    return result


class _Wanted:
    def __init__(self, choice: StrPath | None, control: str | None, adoption: Adoption | None):
        self._choice, self._control, self._adoption = choice, control, adoption
        self._policy = _chosen(choice or (ClaudeCode.name if adoption else BUILT_IN[0]))

    def write(self, session: Session, allow: Collection[str], *, dry_run: bool) -> Initialized:
        written = Writer(session, allow=allow, dry_run=dry_run).transact(
            layout.DEFAULT,
            lambda snapshot: self._plan(session, snapshot),
            start=Snapshot(session.store),
        )
        before, after = written.before, written.after
        warnings = (*written.warnings, *self._warnings(before))
        return Initialized(
            **replace(written, warnings=warnings).fields(),
            repository=session.store.root,
            created=False,
            files=tuple(change.path for change in before.diff(after)),
            servers=server_changes(before, after),
            grants=grant_changes(before, after),
            left_out=tuple(written.value),
        )

    def _plan(self, session: Session, snapshot: Snapshot) -> tuple[Plan, list[str]]:
        if self._adoption and snapshot.commit:
            hint = f"adopt it into a new repository, or add to this one: {suggest('server add')}"
            raise ConflictError("workspace-exists", "the workspace exists already", hint)
        committed = read_document(snapshot, layout.POLICY)
        policy = committed or self._policy
        data = _with_control(policy, self._control) if self._control else policy.data
        files: dict[str, Change] = {layout.POLICY: Blob(data)}
        start = snapshot.changed(files)
        catalog = Policies(session).of(layout.DEFAULT, start)
        if snapshot.commit:
            summary = "add the tool-control rules" if committed else "add the policy"
            return Plan("init", summary, files), []
        engine, left_out = catalog.policy.engine, list[str]()
        if self._adoption is None:
            summary = "start from the starter"
            for name in (engine.starter, engine.name or engine.starter):  # its own files win
                starter = ROOT / "starters" / name
                for path in filter(Path.is_file, sorted(starter.rglob("*"))):
                    files[path.relative_to(starter).as_posix()] = Blob(path.read_bytes())
        elif isinstance(engine, ClaudeCode):
            summary = "adopt a Claude Code project"
            adopted, left_out = self._adoption.files(start, catalog)
            files |= adopted
        else:
            raise InvalidInputError("usage", "--from needs a policy with `engine: claude-code`")
        after = snapshot.changed(files)
        files |= plan_convergence(after, Policies(session).of(layout.DEFAULT, after)).files
        reasons = commit_reasons(server_changes(snapshot, after))
        return Plan("init", summary, files, reasons), left_out

    def _warnings(self, before: Snapshot) -> list[str]:
        if self._adoption:
            return self._adoption.warnings
        committed = read_document(before, layout.POLICY)
        if not (self._choice and committed) or edit.same(committed.value, self._policy.value):
            return []
        how = suggest("file edit", layout.POLICY, workspace=layout.DEFAULT, policy="")
        return [f"the committed policy stays, and it differs from {self._choice}; change it: {how}"]


def _chosen(choice: StrPath) -> edit.Document:
    """A built-in policy keeps its version. Our copy of one gets the newest."""
    if choice not in BUILT_IN:
        return edit.load(policy_text(os.fspath(choice)), layout.POLICY)
    built_in = edit.load(built_in_text(str(choice)), layout.POLICY)
    return built_in.reread(edit.set_value(built_in, ["version"], VERSION))


def _with_control(policy: edit.Document, command: str) -> bytes:
    """The policy with the two rules that yog applies to `workflow.yaml`."""
    wanted: list[dict[str, object]] = [
        {"file": "workflow.yaml", "path": ["tool_control", "command"], "set": command},
        {"file": "workflow.yaml", "path": ["budgets"], "delete": True},
    ]
    rules = policy.get(["rules"])
    if not isinstance(rules, list):
        return edit.set_value(policy, ["rules"], wanted)
    outdated = [
        rule
        for rule in rules
        for ours in wanted
        if isinstance(rule, dict)
        and (rule.get("file"), rule.get("path")) == (ours["file"], ours["path"])
        and rule != ours
    ]
    return edit.edit_list(policy, ["rules"], add=wanted, remove=outdated)
