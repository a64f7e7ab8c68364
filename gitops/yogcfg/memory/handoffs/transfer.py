"""Take in a handoff from a file: an export of ours, or lean-ctx's, which is adopted unchecked.

An export keeps its id in a project of the same identity. In any other it becomes a new record that
names the old one, with the same bindings: no source is read, so nothing is refreshed.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

import msgspec

from yogcfg import formats
from yogcfg.base.secrets import redacted, refuse_secret_fields
from yogcfg.base.times import in_utc
from yogcfg.errors import InvalidInputError
from yogcfg.memory.claims.record import Confidence, Fact
from yogcfg.memory.handoffs.record import (
    MAX_HANDOFF_BYTES,
    Count,
    Excerpt,
    Handoff,
    Mark,
    Note,
    Provenance,
    Stored,
    ToolCalls,
    capped,
    parsed,
    sealed,
    verified,
)
from yogcfg.memory.handoffs.request import load_input
from yogcfg.snapshot import records

# An export is the stored record, indented once more and with all but ASCII escaped.
MAX_IMPORT_BYTES = 4 * MAX_HANDOFF_BYTES
_LEAN_VERSION = 1
_LEAN_SIGNS = (
    "schema_version",
    "session",
    "content_md5",
    "knowledge",
    "curated_refs",
    "session_snapshot",
)
_HINT = "give what `yogcfg handoff export` wrote, or a lean-ctx v1 ledger or bundle"


@dataclass(frozen=True)
class _LeanSession:
    task: str | None = None
    decisions: tuple[str, ...] | None = None
    findings: tuple[str, ...] | None = None
    next_steps: tuple[str, ...] | None = None


@dataclass(frozen=True)
class _LeanFact:
    category: str
    key: str
    value: str
    confidence: Confidence | None = None


@dataclass(frozen=True)
class _LeanKnowledge:
    facts: tuple[_LeanFact, ...] | None = None


@dataclass(frozen=True)
class _LeanRef:
    path: str
    content: str = ""


@dataclass(frozen=True)
class _LeanCalls:
    total: Count = 0
    by_tool: dict[str, Count] = field(default_factory=dict)
    by_ctx_read_mode: dict[str, Count] = field(default_factory=dict)


@dataclass(frozen=True)
class _LeanLedger:
    """The fields that are adopted. Any others are ignored."""

    created_at: str | None = None
    content_md5: str | None = None
    project_root: str | None = None
    agent_id: str | None = None
    client_name: str | None = None
    session: _LeanSession | None = None
    knowledge: _LeanKnowledge | None = None
    curated_refs: tuple[_LeanRef, ...] | None = None
    session_snapshot: str | None = None
    tool_calls: _LeanCalls | None = None
    evidence_keys: tuple[str, ...] | None = None
    workflow: Any = None
    active_overlays: tuple[Any, ...] | None = None


def load_export(data: bytes, path: str) -> formats.Document:
    """A file to import, as JSON whatever its name: YAML of that size would be slow to refuse."""
    try:
        document = load_input(data, "handoff.json", MAX_IMPORT_BYTES)
        return msgspec.structs.replace(document, path=path)
    except InvalidInputError as error:
        error.path = path
        raise


def take_in(
    value: Any, path: str, project_id: str, workspace: str, now: datetime, *, allow_secret: bool
) -> Stored:
    """The handoff that a parsed file holds, as a handoff of `project_id`."""
    inner = value.get("ledger", value) if isinstance(value, dict) else None
    try:
        if isinstance(inner, dict) and any(sign in inner for sign in _LEAN_SIGNS):
            lean = _lean(inner, path)
            if not allow_secret:
                refuse_secret_fields(msgspec.to_builtins(lean), path)
            return sealed(_adopted(lean, project_id, workspace, now))
        if not isinstance(inner, dict) or not isinstance(value.get("id"), str) or inner is value:
            raise ValueError("it holds no handoff")
    except (ValueError, OverflowError) as error:
        raise InvalidInputError("invalid-ledger", redacted(str(error)), _HINT, path=path) from None
    stored = _exported(inner, value["id"], path)
    if not allow_secret:
        refuse_secret_fields(inner, path)
    if stored.handoff.project == project_id:
        return stored
    origin = Provenance("yogcfg", stored.id, stored.handoff.project)
    return sealed(replace(stored.handoff, project=project_id, request=None, imported_from=origin))


def _exported(record: Mapping[str, Any], id: str, path: str) -> Stored:
    try:
        return verified(parsed(json.dumps(record).encode(), path), id)
    except ValueError as error:
        cause = records.damaged(path, redacted(str(error))).cause
    except InvalidInputError as error:
        if error.code != "damaged-record":
            raise
        cause = error.cause
    raise InvalidInputError("damaged-record", cause, "export it again", path=path)


def _lean(value: Mapping[str, Any], path: str) -> _LeanLedger:
    version = value.get("schema_version", _LEAN_VERSION)
    if type(version) is not int:
        raise ValueError("its schema_version is not a number")
    if version != _LEAN_VERSION:
        cause = f"is a lean-ctx ledger of version {version}, and only version 1 can be adopted"
        raise InvalidInputError("unknown-version", cause, path=path)
    lean = msgspec.convert(value, _LeanLedger)
    # Many formats have a version, a date or a session, and an empty handoff would hide a good one.
    work = lean.session not in (None, _LeanSession()) or (lean.knowledge and lean.knowledge.facts)
    if not (work or lean.curated_refs or lean.session_snapshot or lean.content_md5):
        raise ValueError("it holds no handoff")
    return lean


def _adopted(lean: _LeanLedger, project_id: str, workspace: str, now: datetime) -> Handoff:
    session, calls = lean.session or _LeanSession(), lean.tool_calls or _LeanCalls()
    facts = (lean.knowledge and lean.knowledge.facts) or ()
    lists: dict[str, list[Any]] = {
        "decisions": [Note(text) for text in session.decisions or ()],
        "findings": [Note(text) for text in session.findings or ()],
        "next_steps": [Note(text) for text in session.next_steps or ()],
        "facts": [Fact(f.category, f.key, f.value, f.confidence) for f in facts],
        "refs": [Excerpt(ref.path, ref.content) for ref in lean.curated_refs or ()],
    }
    kept, dropped = capped(lists)
    fields: dict[str, Any] = dict(kept)
    return Handoff(
        project=project_id,
        workspace=str(workspace),
        created_at=records.timestamp(_time(lean.created_at) if lean.created_at else now),
        agent=lean.agent_id or None,
        client=lean.client_name or None,
        mark=Mark.UNCHECKED,
        task=session.task or None,
        tool_calls=ToolCalls(calls.total, calls.by_tool, calls.by_ctx_read_mode),
        snapshot=lean.session_snapshot or None,
        evidence_keys=lean.evidence_keys or (),
        workflow=lean.workflow,
        overlays=lean.active_overlays or (),
        dropped=dropped,
        imported_from=Provenance("lean-ctx", lean.content_md5, lean.project_root),
        **fields,
    )


def _time(text: str) -> datetime:
    try:
        time = datetime.fromisoformat(text)
    except ValueError:
        raise ValueError("its created_at is not a time such as 2026-01-31T09:00:00Z") from None
    return in_utc(time)
