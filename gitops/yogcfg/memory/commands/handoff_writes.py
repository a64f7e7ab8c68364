"""Leave a handoff on a workspace's branch, and clear old ones.

The agent that hands off is about to stop, and may not get to try again. So a refused handoff is
saved to a file that the hint names, unless it holds a secret.
"""

import functools
import json
import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Unpack

from yogcfg.base.arguments import StrPath
from yogcfg.base.options import Allow, WritesMemory
from yogcfg.base.project import Project
from yogcfg.base.results import WriteResult
from yogcfg.base.secrets import refuse_secret_fields
from yogcfg.base.suggestions import suggest
from yogcfg.base.text import counted
from yogcfg.calls.reading import session_calls
from yogcfg.errors import ConflictError, InvalidInputError, RefusedError, YogcfgError
from yogcfg.formats import MAX_BYTES
from yogcfg.memory.claims.index import ClaimIndex
from yogcfg.memory.claims.record import plain
from yogcfg.memory.claims.slips import twins
from yogcfg.memory.claims.staleness import Staleness
from yogcfg.memory.commands._storing import claims_of, described, land
from yogcfg.memory.handoffs import drafting, index, lookup, notes
from yogcfg.memory.handoffs.record import Mark, Stored
from yogcfg.memory.handoffs.request import Given, Request, is_empty, read_request, request_digest
from yogcfg.memory.opening import knowledge_of
from yogcfg.snapshot import layout, records
from yogcfg.snapshot.plan import Plan
from yogcfg.snapshot.tree import Snapshot
from yogcfg.store.projects import project_root
from yogcfg.store.workspaces import workspace_name
from yogcfg.workspace.context import Context, operation
from yogcfg.write.writer import Writer

Items = str | Sequence[str | Mapping[str, Any]]


@dataclass(frozen=True, kw_only=True)
class HandoffCreated(WriteResult):
    """`replayed` means that the request key had made this handoff before.

    `bound` counts those of its `items` that cite a file.
    """

    id: str
    project: str
    mark: Mark
    replayed: bool
    dropped: dict[str, int]
    items: int
    bound: int
    withdraws: int


@dataclass(frozen=True, kw_only=True)
class HandoffsCleared(WriteResult):
    """How many of the project's handoffs left the workspace's tree, and how many stay."""

    project: str
    cleared: int
    kept: int


@operation
def handoff_create(
    context: Context,
    handoff: Given | None = None,
    *,
    note: str | None = None,
    task: str | None = None,
    decisions: Items | None = None,
    findings: Items | None = None,
    next_steps: Items | None = None,
    refs: Items | None = None,
    withdraws: str | Sequence[str] | None = None,
    agent: str | None = None,
    client: str | None = None,
    request_id: str | None = None,
    excerpts: bool = True,
    **_shared: Unpack[WritesMemory],
) -> HandoffCreated:
    """Store a handoff, and its facts as claims, in one commit.

    `handoff` is a mapping in the format of `yogcfg schema handoff-input`, and `note` the text of a
    Markdown note. The other keywords add to them, and take items in the same format.
    `withdraws` takes back earlier decisions or findings, each by a part of its text. Without
    `excerpts`, no text of a ref's file is stored, since the caller may not be allowed to read it.
    """
    writer = Writer(context)
    allow_secret = Allow.SECRET in writer.allow
    flags = {"task": task, "decisions": decisions, "findings": findings, "next_steps": next_steps}
    flags |= {"refs": refs, "agent": agent, "client": client, "request_id": request_id}
    flags |= {"withdraws": withdraws}
    noted, warnings = ({}, []) if note is None else _read_note(note, context.options.project)
    request = read_request(handoff, noted, flags, allow_secret=allow_secret)
    if not excerpts and "refs" in request:
        request["refs"] = [{"text": "", **ref} for ref in request["refs"]]
    if is_empty(request):
        if note is not None:
            raise InvalidInputError("invalid-handoff", "the note is empty")
        warnings.append("the handoff is empty")
    logged = None if "tool_calls" in request else _logged_calls(context, warnings)
    found = None
    try:
        here = found = context.project
        name, _ = context.read()
        seen = Staleness(lambda: here)

        def plan(snapshot: Snapshot) -> tuple[Plan | None, Stored]:
            if earlier := _replay(snapshot, request, here.id, name):
                return None, earlier
            now = datetime.now(UTC)
            stored = drafting.draft(
                request,
                here,
                name,
                snapshot,
                now,
                allow_secret=allow_secret,
                warn=warnings.append,
                respelt=lambda fact: knowledge_of(context, name, snapshot, seen).respelt(fact),
                logged=logged,
            )
            files = index.files_of(stored, name, lookup.next_time(snapshot, here.id, now))
            topics = [(plain(each.subject), plain(each.predicate)) for each in stored.handoff.facts]
            warnings.extend(twins(ClaimIndex(snapshot), topics))
            claims = claims_of(context, name, snapshot, stored, here)
            return Plan("handoff-create", described(stored), {**files, **claims}), stored

        stored, written = land(writer, name, plan, warnings)
    except YogcfgError as error:
        if not context.options.dry_run and error.code != "secret":
            allowed = [f"--allow={guard}" for guard in sorted(writer.allow)]
            saved = _save(
                request,
                found,
                allowed,
                context.store.root,
                workspace_name(context.options.workspace),
            )
            fix = error.hint and error.hint + ("" if error.hint.endswith("?") else ";")
            error.hint = f"{fix} {saved}" if fix else saved
        raise
    return HandoffCreated(
        **written,
        id=stored.id,
        project=here.id,
        mark=stored.handoff.mark,
        replayed=not written["changed"],
        dropped=stored.handoff.dropped,
        items=len(list(stored.handoff.items())),
        bound=sum(bool(item.sources) for item in stored.handoff.items()),
        withdraws=len(stored.handoff.withdraws),
    )


@operation
def handoff_clear(
    context: Context, *, keep: int = 0, **_shared: Unpack[WritesMemory]
) -> HandoffsCleared:
    """Drop all but the newest `keep` of the project's handoffs from one workspace.

    History retains them, and no merge brings them back. None is read, so a damaged one goes too.
    """
    if keep < 0:
        raise InvalidInputError("usage", "--keep cannot be negative")
    here, (name, _) = context.project, context.read()
    folder = index.project_folder(here.id)

    def plan(snapshot: Snapshot) -> tuple[Plan | None, tuple[int, int]]:
        newest = lookup.first(keep, lookup.newest_first(snapshot, here.id))
        kept = {index.short_id(filed.path) for filed in newest}
        paths = [path for path, _ in snapshot.walk(folder) if index.short_id(path) not in kept]
        counts = sum(layout.is_under(path, f"{folder}/ids") for path in paths), len(kept)
        summary = f"drop {counted(counts[0], 'handoff')}, keep {len(kept)}"
        return Plan(
            "handoff-clear", summary, records.delete_with_tombstone(name, paths)
        ) if paths else None, counts

    written = Writer(context).transact(name, plan)
    cleared, kept = written.value
    return HandoffsCleared(**written.fields(), project=here.id, cleared=cleared, kept=kept)


def _logged_calls(context: Context, warnings: list[str]) -> Counter[str] | None:
    try:
        return session_calls(context.store.git_dir)
    except YogcfgError as error:
        warnings.append(f"the session's calls are not counted: {error.message}")
        return None


def _read_note(note: str, folder: StrPath | None) -> tuple[dict[str, Any], list[str]]:
    if not isinstance(note, str):
        raise InvalidInputError("usage", f"note is Markdown text, and not {type(note).__name__}")
    if len(note) > MAX_BYTES:
        raise InvalidInputError("too-large", f"the note is larger than {MAX_BYTES >> 20} MiB")
    project = Project(project_root(folder), "")

    @functools.cache
    def is_file(source: str) -> bool:
        try:
            return bool(project.bind([source]))
        except InvalidInputError:
            return False

    return notes.read_note(note, is_file)


def _replay(snapshot: Snapshot, request: Request, project_id: str, workspace: str) -> Stored | None:
    if "request_id" not in request:
        return None
    key, digest = request["request_id"], request_digest(request)
    earlier = lookup.keyed(snapshot, project_id, workspace, request.get("agent"), key)
    for stored in earlier:
        if stored.handoff.request and stored.handoff.request.digest == digest:
            return stored
    if earlier:
        cause = f"this request id made the handoff {earlier[0].id[:12]} from a different request"
        raise ConflictError("request-conflict", cause, "give a new request a new --request-id")
    return None


def _save(
    request: Request, project: Project | None, options: list[str], repo: str, workspace: str
) -> str:
    """Keep a refused request in the user's state folder. Returns what to tell them."""
    try:
        refuse_secret_fields(request, "")
    except RefusedError:
        return "the handoff holds a secret, so it was not saved"
    where: dict[str, object] = {"repo": repo, "workspace": workspace}
    if project:
        request = drafting.pinned(request, project)
        where |= {"project": project.root, "project_id": project.id}
    state = os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state")
    path = Path(state, "yogcfg", "refused", f"handoff-{records.record_id(request)[:12]}.json")
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.write_text(json.dumps(request, ensure_ascii=False) + "\n", encoding="utf-8")
    except OSError as error:
        return f"the handoff could not be saved in {path.parent}: {error.strerror}"
    command = suggest("handoff create", "--from", str(path), *options, **where)
    return f"the handoff is saved, so fix that and run: {command}"
