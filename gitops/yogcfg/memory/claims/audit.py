"""Verify every claim, lookup file and decision in a snapshot."""

from collections.abc import Iterator

from yogcfg.errors import YogcfgError
from yogcfg.memory.claims.decisions import parse_decision
from yogcfg.memory.claims.index import ClaimIndex, claim_files, claim_id_in
from yogcfg.snapshot import layout, records
from yogcfg.snapshot.tree import RawObject, Snapshot


def claim_faults(snapshot: Snapshot) -> Iterator[YogcfgError]:
    """An error for each file that is damaged, missing, or not borne out by any claim."""
    index, files = ClaimIndex(snapshot), dict(snapshot.walk(layout.CLAIMS))
    claims, unread = {}, False
    for path in files:
        if id := claim_id_in(path):
            try:
                claims[path] = index.read(path, id)
            except YogcfgError as error:
                unread = True
                yield error

    ids = {claim_id_in(path) for path in files}
    for path, claim in claims.items():
        if not ids.issuperset(claim.supersedes):
            yield records.damaged(path, "a claim that it supersedes is gone", incomplete=True)
    expected = claim_files(claims.values())
    for path, blob in expected.items():
        if path not in files:
            yield records.damaged(path, "this lookup file is gone", incomplete=True)
        elif path not in claims and files[path].id != RawObject("blob", blob.data).id:
            yield records.damaged(path, "this lookup file was changed")
    # The lookup files of a claim that cannot be read would each be reported too.
    for path in () if unread else sorted(files.keys() - expected.keys()):
        yield records.damaged(path, "no claim belongs to this lookup file", incomplete=True)

    for path, entry in snapshot.walk(layout.DECISIONS):
        try:
            parse_decision(snapshot.data(entry), path)
        except YogcfgError as error:
            yield error
