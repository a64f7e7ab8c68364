"""Give a repository its first workspace and its policy, adding only what is missing."""

import os
import tempfile
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path

from yogcfg import edit
from yogcfg.base.disk import Disk
from yogcfg.base.results import WriteResult
from yogcfg.errors import NotFoundError
from yogcfg.grants.convergence import plan_convergence
from yogcfg.grants.policy_file import BUILT_IN, built_in_text
from yogcfg.grants.providers import read_document
from yogcfg.snapshot import layout
from yogcfg.snapshot.plan import Plan
from yogcfg.snapshot.tree import Blob, Change, Snapshot
from yogcfg.store.opening import create_store
from yogcfg.workspace.policies import Policies
from yogcfg.workspace.session import Session, StrPath
from yogcfg.write.writer import Writer
from yogcfg_templates import ROOT


@dataclass(frozen=True, kw_only=True)
class Initialized(WriteResult):
    repository: str
    created: bool  # whether the repository is new
    files: tuple[str, ...]


def init(
    path: StrPath | None = None,
    *,
    control: str | None = None,
    policy: StrPath | None = None,
    dry_run: bool = False,
    allow: Collection[str] = (),
) -> Initialized:
    """Create `config/default` from the starter, or add just the policy to the one that is there.

    Where `path` is no repository, `path/repo.git` is made. `policy` is a built-in's name or a file
    to commit, and `control` adds the rules that route tool calls through that command.
    """
    try:
        session = Session.open(path)
    except NotFoundError:
        return _in_new_repository(Path(path or "."), control, policy, dry_run, allow)
    written = Writer(session, allow=allow, dry_run=dry_run).transact(
        layout.DEFAULT,
        lambda snapshot: _plan(session, snapshot, control, policy),
        start=Snapshot(session.store),
    )
    root = session.store.root
    return Initialized(**written.fields(), repository=root, created=False, files=written.value)


def _in_new_repository(
    folder: Path, control: str | None, policy: StrPath | None, dry_run: bool, allow: Collection[str]
) -> Initialized:
    # A rehearsal elsewhere, so that a refusal leaves no empty repository behind.
    with tempfile.TemporaryDirectory(prefix="yogcfg-") as scratch:
        create_store(Path(scratch), Disk())
        result = init(scratch, control=control, policy=policy, dry_run=True, allow=allow)
    if not dry_run:
        create_store(folder, Disk())
        result = init(folder, control=control, policy=policy, allow=allow)
    return replace(result, repository=os.path.realpath(folder), created=True)


def _plan(
    session: Session, snapshot: Snapshot, control: str | None, choice: StrPath | None
) -> tuple[Plan, tuple[str, ...]]:
    committed = read_document(snapshot, layout.POLICY)
    policy = committed or edit.load(_policy_text(session, choice), layout.POLICY)
    files: dict[str, Change] = {
        layout.POLICY: Blob(_with_control(policy, control) if control else policy.data)
    }
    is_new = snapshot.commit is None
    if is_new:
        starter = ROOT / "starter"
        paths = (path for path in sorted(starter.rglob("*")) if path.is_file())
        files |= {path.relative_to(starter).as_posix(): Blob(path.read_bytes()) for path in paths}
    after = snapshot.changed(files)
    catalog = Policies(session).of(layout.DEFAULT, after)
    if is_new:
        files |= plan_convergence(after, catalog).files
    summary = "add the tool-control rules" if committed else "add the policy"
    plan = Plan("init", "start from the starter" if is_new else summary, files)
    return plan, tuple(change.path for change in snapshot.diff(snapshot.changed(files)))


def _policy_text(session: Session, choice: StrPath | None) -> bytes:
    if not choice or choice in BUILT_IN:
        return built_in_text(str(choice or BUILT_IN[0]))
    Policies(Session(session.store, choice)).require()
    return Path(choice).read_bytes()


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
