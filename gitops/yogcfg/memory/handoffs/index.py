"""Where a handoff lies, and the pointers that find it without a scan.

Every file's name ends in its handoff's id or the start of it, and its content follows from that id.
So two branches never disagree on a path, even if both used one request key.
"""

import re
from datetime import UTC, datetime

from yogcfg.errors import InvalidInputError
from yogcfg.memory.handoffs.record import MAX_HANDOFF_BYTES, Stored
from yogcfg.snapshot import layout, records
from yogcfg.snapshot.tree import Blob

POINTER_DIGITS = 16
_TIME_PATH = re.compile(r"/(\d{8})/(\d{4})/(\d\d)/(\d{6})-[0-9a-f]+\.json\Z")


def project_folder(project_id: str) -> str:
    return _keyed(layout.LEDGERS, project_id)


def record_path(folder: str, id: str) -> str:
    return f"{folder}/ids/{id[:2]}/{id}.json"


def timeline(folder: str, *, agent: str | None = None, owner: str | None = None) -> str:
    """The folder of pointers, by time, to all of a project's handoffs or to some of them."""
    if agent is not None:
        return _keyed(f"{folder}/agents", agent)
    return f"{folder}/all" if owner is None else _keyed(f"{folder}/workspaces", owner)


def withdrawals(folder: str, digest: str) -> str:
    """The timeline of the handoffs that withdraw one note."""
    return _keyed(f"{folder}/withdrawn", digest)


def key_folder(folder: str, workspace: str, agent: str | None, request_id: str) -> str:
    return _keyed(f"{folder}/requests", workspace, agent or "", request_id)


def files_of(stored: Stored, owner: str | None, time: datetime) -> dict[str, Blob]:
    """A handoff's record and its pointers, filed at `time` as the workspace `owner`'s own."""
    id, handoff = stored
    record = records.record_blob(handoff.record())
    if len(record.data) > MAX_HANDOFF_BYTES:
        cause = f"the handoff would be larger than {MAX_HANDOFF_BYTES >> 20} MiB"
        raise InvalidInputError("too-large", cause)
    folder, name = project_folder(handoff.project), f"{id[:POINTER_DIGITS]}.json"
    lines = {timeline(folder), timeline(folder, owner=owner), timeline(folder, agent=handoff.agent)}
    lines |= {withdrawals(folder, digest) for digest in handoff.withdraws}
    pointers = [f"{line}/{time.year:04}{time:%m%d/%H%M/%S/%f}-{name}" for line in sorted(lines)]
    if handoff.request and handoff.workspace:
        keyed = key_folder(folder, handoff.workspace, handoff.agent, handoff.request.id)
        pointers.append(f"{keyed}/{name}")
    pointer = records.record_blob({"version": records.VERSION, "ledger": id})
    return {record_path(folder, id): record, **dict.fromkeys(pointers, pointer)}


def filed_at(path: str) -> datetime:
    """The time in the path of a timeline's pointer."""
    found = _TIME_PATH.search(path)
    try:
        time = "{}T{}{}.{}".format(*found.groups()) if found else ""
        return datetime.fromisoformat(time).replace(tzinfo=UTC)
    except ValueError:
        raise records.damaged(path, "its name is not a time") from None


def short_id(path: str) -> str:
    """The start of the id of the handoff that a file belongs to."""
    return records.id_in(path).rpartition("-")[2][:POINTER_DIGITS]


def _keyed(folder: str, *parts: str) -> str:
    name = layout.key(*parts)
    return f"{folder}/{name[:2]}/{name[2:32]}"
