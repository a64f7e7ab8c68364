"""Import claims from a file, in one commit."""

import functools
import json
from dataclasses import dataclass, replace
from typing import Unpack

from yogcfg.base.options import WritesMemory
from yogcfg.base.results import WriteResult
from yogcfg.base.secrets import refuse_secrets
from yogcfg.base.text import counted
from yogcfg.errors import RefusedError
from yogcfg.memory.claims.importing import Incoming, new_claims, read_claims
from yogcfg.memory.claims.index import ClaimIndex, claim_files
from yogcfg.memory.claims.record import Claim
from yogcfg.memory.claims.rows import read_rows
from yogcfg.memory.claims.slips import stray_quotes, twins
from yogcfg.memory.opening import knowledge_of, staleness_in
from yogcfg.snapshot.plan import Plan
from yogcfg.snapshot.tree import Snapshot
from yogcfg.workspace.context import Context, operation
from yogcfg.write.guards import is_inside_agent
from yogcfg.write.writer import Writer


@dataclass(frozen=True, kw_only=True)
class ClaimsImported(WriteResult):
    """`known` counts the rows that were imported before, or that the file repeats."""

    rows: int
    added: int
    known: int


@operation
def claim_import(
    context: Context, data: bytes | str, *, name: str = "-", **_shared: Unpack[WritesMemory]
) -> ClaimsImported:
    """Store all the claims in a JSON Lines, JSON or YAML text, or none. `name` is its file's."""
    writer = Writer(context)
    workspace, tip = context.read()
    before, staleness = ClaimIndex(tip), staleness_in(context.options)
    rows = read_rows(data, name, "claims")
    here, warnings = functools.cache(lambda: context.project), list[str]()
    incoming = read_claims(rows, here, warnings.append)
    if is_inside_agent():
        incoming = [replace(each, claim=each.claim.but(by_agent=True)) for each in incoming]

    def plan(snapshot: Snapshot) -> tuple[Plan, list[Claim]]:
        knowledge = knowledge_of(context, workspace, snapshot, staleness)
        spelt = [
            replace(each, claim=knowledge.respelt(each.claim)) if each.claim.by_agent else each
            for each in incoming
        ]
        added = list(new_claims(knowledge, spelt))
        return Plan("claim-import", counted(len(added), "claim"), claim_files(added)), added

    try:
        written = writer.transact(workspace, plan)
    except RefusedError as error:
        if error.code == "secret":
            _blame_secret(incoming)
        raise
    added = written.value
    warnings += [*written.warnings, *twins(before, [(c.subject, c.predicate) for c in added])]
    if any(claim.sources for claim in added):
        warnings += stray_quotes(added, here())
    if not incoming:
        warnings.append(f"{name} holds no claims")
    if signed := sum(each.claims_approval for each in incoming):
        cause = "a file approves nothing"
        warnings.append(f"{cause}, so {counted(signed, 'row')} marked approved came in as draft")
    return ClaimsImported(
        **replace(written, warnings=tuple(warnings)).fields(),
        rows=len(incoming),
        added=len(added),
        known=len(incoming) - len(added),
    )


def _blame_secret(incoming: list[Incoming]) -> None:
    """The guard knows only the record that would have been stored, and not the line."""
    for each in incoming:
        with each.row.blamed():
            for field, value in each.claim.record().items():
                refuse_secrets(json.dumps(value, ensure_ascii=False), f"the field {field}")
