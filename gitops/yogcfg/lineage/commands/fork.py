"""Give a workspace its parent: by forking it, or by adopting a branch that git made."""

from dataclasses import dataclass, replace
from typing import Unpack

from yogcfg.base.options import Writes
from yogcfg.base.results import WriteResult
from yogcfg.base.suggestions import as_argument, suggest
from yogcfg.errors import ConflictError, InvalidInputError, NotFoundError, RefusedError, YogcfgError
from yogcfg.grants.providers import grants_of
from yogcfg.hosts.registry import HOSTS
from yogcfg.lineage.ancestry import ADOPT, Lineages, too_shallow, unrelated
from yogcfg.lineage.grant_merge import with_grants
from yogcfg.lineage.names import checked_name, rival
from yogcfg.lineage.record import LineageRecord, own_record, read_record
from yogcfg.policy.toolbox import denial_of
from yogcfg.servers.pins import PinnedTools
from yogcfg.snapshot import layout
from yogcfg.snapshot.plan import Plan
from yogcfg.snapshot.tree import Blob, Change, Snapshot
from yogcfg.store import history
from yogcfg.store.history import contains
from yogcfg.store.names import workspace_name
from yogcfg.store.repository import Store
from yogcfg.store.workspaces import Branches
from yogcfg.workspace.context import Context, operation
from yogcfg.workspace.policies import policy_in_force
from yogcfg.write.writer import Writer

MAX_KEY_BYTES = 128


@dataclass(frozen=True, kw_only=True)
class Forked(WriteResult):
    """`replayed` says that an earlier request with this key made the child."""

    parent: str
    fork_commit: str
    replayed: bool


@dataclass(frozen=True, kw_only=True)
class Adopted(WriteResult):
    parent: str
    fork_commit: str


@operation
def fork(
    context: Context,
    parent: str,
    child: str,
    *,
    at: str | None = None,
    request_id: str | None = None,
    **_shared: Unpack[Writes],
) -> Forked:
    """Create the workspace `child` from the tip of `parent`, or from its commit `at`.

    What the policy denies to the child is left out of its grants.
    A retry with the same `request_id` returns the same child, and writes nothing.
    """
    store, name = context.store, checked_name(workspace_name(child))
    if request_id is not None and not _is_key(request_id):
        cause = f"a request id is 1 to {MAX_KEY_BYTES} bytes of UTF-8"
        raise InvalidInputError("invalid-request-id", cause)
    writer = Writer(context)
    tip = Branches(store).tip(parent)
    point = tip.commit if at is None else history.resolve(store, at)
    wanted = LineageRecord(name, tip.name, point, request_id, at)
    start, left_out = store.snapshot(point), list[str]()

    def plan(snapshot: Snapshot) -> tuple[Plan | None, str]:
        if snapshot is not start:
            return None, _replay(store, wanted, snapshot)
        _refuse_taken(store, name)
        _refuse_foreign_point(store, wanted, start)
        summary = f"start from {tip.name} at {point[:7]}"
        files, left_out[:] = _without_denied(context, name, start)
        files[layout.lineage_path(name)] = wanted.blob()
        return Plan("fork", summary, files, left_out), point

    written = writer.transact(name, plan, start=start)
    if written.changed:
        told = (f"config/{name}: {line}" for line in left_out)
        written = replace(written, warnings=(*told, *written.warnings))
    if written.changed and point == tip.commit and _is_run_by_litany(context, tip.name, start):
        warning = (
            f"config/{tip.name}: litany will hold any agent that starts before its next commit, "
            f"because config/{name} shares its tip"
        )
        written = replace(written, warnings=(*written.warnings, warning))
    return Forked(
        **written.fields(), parent=tip.name, fork_commit=written.value, replayed=not written.changed
    )


@operation
def lineage_adopt(
    context: Context, child: str, *, parent: str, **_shared: Unpack[Writes]
) -> Adopted:
    """Record `parent` as the parent of a branch that has none, if the two share history."""
    store = context.store
    name, parent = Branches(store).tip(child).name, Branches(store).tip(parent).name

    def plan(snapshot: Snapshot) -> tuple[Plan | None, str]:
        lineages = Lineages(store)
        if known := lineages.parentage(name, snapshot):
            if known.parent == parent:
                return None, known.fork_commit
            cause = f"it has the parent {known.parent} already"
            raise ConflictError(
                "lineage-conflict", cause, suggest("fork", as_argument(parent), "NEW")
            )
        _refuse_newer_record(snapshot, name)
        if name == layout.DEFAULT:
            raise RefusedError("lineage-conflict", "it holds the policy, and is always a root")
        if name in (parent, *(step.parent for step in lineages.ancestors(parent))):
            raise RefusedError("traversal-limit", f"under {parent}, it would be its own ancestor")
        tip = snapshot.commit or ""
        bases = history.merge_bases(store, tip, Branches(store).tip(parent).commit)
        if not bases:
            raise unrelated(store, parent)
        record = LineageRecord(name, parent, bases[0], adopted_at=tip)
        summary = f"record the parent {parent}, forked at {bases[0][:7]}"
        return Plan(ADOPT, summary, {layout.lineage_path(name): record.blob()}), bases[0]

    written = Writer(context).transact(name, plan)
    return Adopted(**written.fields(), parent=parent, fork_commit=written.value)


def _without_denied(
    context: Context, name: str, start: Snapshot
) -> tuple[dict[str, Change], list[str]]:
    """The change that leaves out what the policy denies to the new workspace, and its reasons."""
    try:
        policy, grants = policy_in_force(context, name, start), grants_of(start)
        pinned = PinnedTools(start)
    except (InvalidInputError, NotFoundError):  # a fork may be where that gets fixed
        return {}, []
    kept, reasons = {}, []
    for role, tools in grants.items():
        denied = {tool: found for tool in tools if (found := denial_of(policy, pinned, role, tool))}
        if denied:
            kept[role] = [tool for tool in tools if tool not in denied]
        for tool, denial in denied.items():
            why = f": {denial.reason}" if denial.reason else ""
            reasons.append(f"{role} starts without {tool}, which is denied{why}")
    if not kept:
        return {}, []
    data = with_grants(start.read(layout.PROVIDERS) or b"", kept)
    return {layout.PROVIDERS: Blob(data)}, reasons


def _is_run_by_litany(context: Context, name: str, snapshot: Snapshot) -> bool:
    """Its layout is not enough, since `init` gives that to every new repository."""
    store = context.store
    if not store.is_litany:
        return False
    if store.refs.scan(layout.AGENTS):
        return True
    try:
        hosts = [policy_in_force(context, name, snapshot).host]
    except YogcfgError:  # no host reads the policy, so any of them may run it
        hosts = [kind() for kind in HOSTS.values()]
    return any(each.may_hold_agents(store.git_dir) for each in hosts)


def _is_key(text: str) -> bool:
    data = text.encode(errors="replace")
    return 0 < len(data) <= MAX_KEY_BYTES and data.decode() == text


def _replay(store: Store, wanted: LineageRecord, snapshot: Snapshot) -> str:
    """The fork point of the child that is there, if this very request made it."""
    found = own_record(Lineages(store).recorded(wanted.workspace, snapshot), wanted.workspace)
    cause = "the name is taken"
    if found and wanted.request_id and found.request_id == wanted.request_id:
        same_point = found.at == wanted.at or found.fork_commit == wanted.fork_commit
        if found.parent != wanted.parent or not same_point:
            cause += f", by a fork of {found.parent} at {found.fork_commit[:7]} with this key"
        elif Lineages(store).parentage(wanted.workspace, snapshot):
            return found.fork_commit
    hint = "choose another name; a fork can be retried only with its --request-id"
    raise ConflictError("lineage-conflict", cause, hint)


def _refuse_taken(store: Store, name: str) -> None:
    retired = store.refs.scan(layout.RETIRED)
    if other := rival(name, [*retired, *Branches(store).names()]):
        if other == name:
            cause = "the name is that of a retired workspace, and is not used again"
        else:
            cause = f"the name is too like {other}: Git could not keep both on every file system"
        raise ConflictError("lineage-conflict", cause, "choose another name")


def _refuse_foreign_point(store: Store, wanted: LineageRecord, start: Snapshot) -> None:
    point, parent = wanted.fork_commit, wanted.parent
    is_reached = contains(store, Branches(store).tip(parent).commit, point)
    if is_reached is None:
        raise too_shallow(f"find {point[:7]} in the history of {parent}")
    if not is_reached:
        cause = f"{point[:7]} is not in the history of {parent}"
        raise InvalidInputError(
            "invalid-fork-point",
            cause,
            "choose from: " + suggest("log", workspace=as_argument(parent)),
        )
    if own_record(start, wanted.workspace):
        cause = f"{point[:7]} belongs to an earlier workspace of this name"
        raise ConflictError("lineage-conflict", cause, "choose another name")


def _refuse_newer_record(snapshot: Snapshot, name: str) -> None:
    try:
        read_record(snapshot, name)
    except InvalidInputError as error:
        if error.code == "unknown-version":
            raise
