"""Where claims lie in a tree, and the lookup files that find them without a scan.

Every path follows from its content, so equal paths hold equal bytes and branches merge by union.
A lookup file only says where to look. What is live is always read from the claims themselves.
"""

import enum
import functools
import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple, TypeVar

import msgspec

from yogcfg.base.suggestions import suggest
from yogcfg.errors import InvalidInputError, NotFoundError
from yogcfg.memory.claims.record import DEPENDS_ON, Claim, fold, parse_claim
from yogcfg.snapshot import layout, records
from yogcfg.snapshot.tree import Blob, Snapshot

ENTITIES = f"{layout.CLAIMS}/entities"
IDS = f"{layout.CLAIMS}/ids"
TERMS = f"{layout.CLAIMS}/terms"
DEPENDENTS = f"{layout.CLAIMS}/dependents"
PREDICATES = f"{layout.CLAIMS}/predicates"

MIN_PREFIX = 4
_CLAIM_FILE = re.compile(r"[0-9a-f]{8}-([0-9a-f]{64})\.json")
_NAME_FILE = "name-"
_POINTER = Blob(b"")

T = TypeVar("T")


class Use(enum.StrEnum):
    """How a name was used, the weightiest first."""

    SUBJECT = "subject"
    ALIAS = "alias"
    VALUE = "value"


class Name(msgspec.Struct, frozen=True):
    name: str
    use: Use
    entity: str
    kind: str | None = None


class _Predicate(msgspec.Struct, frozen=True):
    predicate: str


class Pointer(NamedTuple):
    id: str  # of a claim or a term
    folder: str  # of its subject


def term_id(subject: str, predicate: str, since: int, until: int) -> str:
    return layout.key(subject, predicate, str(since), str(until))[:16]


def claim_path(claim: Claim) -> str:
    return f"{_folder(_key(claim.subject))}/{_key(claim.predicate)[:8]}-{claim.id}.json"


def claim_files(claims: Iterable[Claim]) -> dict[str, Blob]:
    """The files that store sealed claims, their lookup files included."""
    files: dict[str, Blob] = {}
    lookups: set[Name | _Predicate] = set()
    for claim in claims:
        subject = _key(claim.subject)
        term = term_id(claim.subject, claim.predicate, *claim.window)
        files[claim_path(claim)] = records.record_blob(claim.record())
        files[f"{IDS}/{_fanned(claim.id)}-{subject}"] = _POINTER
        files[f"{TERMS}/{_fanned(term)}-{subject}"] = _POINTER
        lookups.add(_Predicate(claim.predicate))
        lookups.add(Name(claim.subject, Use.SUBJECT, claim.subject, claim.kind))
        lookups.update(Name(alias, Use.ALIAS, claim.subject) for alias in claim.aliases)
        is_edge = claim.value and fold(claim.predicate) == DEPENDS_ON
        if is_edge or claim.value_entity:
            lookups.add(Name(claim.target, Use.VALUE, claim.target, claim.value_kind))
        if is_edge:
            files[f"{DEPENDENTS}/{_fanned(_key(claim.target))}/{_fanned(subject)}"] = _POINTER
    for lookup in lookups:
        record = _lookup_record(lookup)
        id = records.record_id(record)[:32]
        if isinstance(lookup, Name):
            path = f"{_folder(_key(lookup.name))}/{_NAME_FILE}{id}.json"
        else:
            path = f"{PREDICATES}/{_fanned(id)}.json"
        files[path] = records.record_blob(record)
    return files


def claim_id_in(path: str) -> str | None:
    """The id of the claim that a path holds; None for a lookup file."""
    found = _CLAIM_FILE.fullmatch(path.rpartition("/")[2])
    return found[1] if found else None


def topic_of(path: str) -> str:
    """The start of a claim's path, which all those on its subject and predicate share."""
    return path.rpartition("-")[0]


class ClaimIndex:
    """The stored claims of one snapshot. Each is verified against its id as it is read."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot

    def about(self, subject: str, predicate: str | None = None) -> list[Claim]:
        """The claims on a subject, and on one predicate if given, in any case of either."""
        return self.claims_in(_folder(_key(subject)), predicate)

    def claims_in(self, folder: str, predicate: str | None = None) -> list[Claim]:
        claims = self.claims_on(f"{folder}/{'' if predicate is None else _key(predicate)[:8]}")
        return [c for c in claims if predicate is None or fold(c.predicate) == fold(predicate)]

    def claims_on(self, topic: str) -> list[Claim]:
        """The claims whose path starts with what `topic_of` gave."""
        folder, _, start = topic.rpartition("/")
        return [
            self.read(f"{folder}/{name}", id)
            for name in self.snapshot.list(folder)
            if name.startswith(start) and (id := claim_id_in(name))
        ]

    def claim_paths(self, subject: str | None = None) -> Iterator[str]:
        """Where each claim lies, or each on one subject. None is read."""
        for folder in self.folders() if subject is None else [_folder(_key(subject))]:
            yield from (f"{folder}/{n}" for n in self.snapshot.list(folder) if claim_id_in(n))

    def read(self, path: str, id: str) -> Claim:
        claim = parse_claim(self.snapshot.read(path) or b"", path, id)
        if claim_path(claim) != path:
            raise records.damaged(path, "it is filed under another subject or predicate")
        return claim

    def folders(self) -> Iterator[str]:
        """The folder of each name."""
        for fan in self.snapshot.list(ENTITIES):
            yield from (f"{ENTITIES}/{fan}/{n}" for n in self.snapshot.list(f"{ENTITIES}/{fan}"))

    def names(self, name: str) -> list[Name]:
        """Every use of a name, in any case."""
        folder = _folder(_key(name))
        files = (file for file in self.snapshot.list(folder) if file.startswith(_NAME_FILE))
        return [self._lookup(f"{folder}/{file}", file[len(_NAME_FILE) :], Name) for file in files]

    def predicates(self) -> set[str]:
        return {
            self._lookup(path, path[len(PREDICATES) :].replace("/", ""), _Predicate).predicate
            for path, _ in self.snapshot.walk(PREDICATES)
        }

    def dependents(self, name: str) -> Iterator[str]:
        """The folders of the subjects that ever depended on a name, in any case."""
        folder = f"{DEPENDENTS}/{_fanned(_key(name))}"
        return (ENTITIES + path[len(folder) :] for path, _ in self.snapshot.walk(folder))

    def find(self, given: str) -> Claim:
        """The claim with this id, or with the one id that starts so."""
        pointer = self._point(IDS, given, "claim", suggest("claim list"))
        for name in self.snapshot.list(pointer.folder):
            if claim_id_in(name) == pointer.id:
                return self.read(f"{pointer.folder}/{name}", pointer.id)
        raise records.damaged(pointer.folder, f"the claim {pointer.id} is gone", incomplete=True)

    def find_term(self, given: str) -> Claim:
        """One claim of the term with this id, or with the one id that starts so."""
        pointer = self._point(TERMS, given, "term", suggest("bank list"))
        for claim in self.claims_in(pointer.folder):
            if term_id(claim.subject, claim.predicate, *claim.window) == pointer.id:
                return claim
        raise records.damaged(pointer.folder, f"the claims of the term {pointer.id} are gone")

    def _point(self, folder: str, given: str, noun: str, listing: str) -> Pointer:
        prefix, hint = given.strip().lower(), f"{listing} shows the ids"
        if not re.fullmatch(f"[0-9a-f]{{{MIN_PREFIX},64}}", prefix):
            cause = f"{given[:80]} is not {MIN_PREFIX} or more hex digits of a {noun}'s id"
            raise NotFoundError(f"unknown-{noun}", cause, hint)
        names = (prefix[:2] + name for name in self.snapshot.list(f"{folder}/{prefix[:2]}"))
        found = [name.partition("-") for name in names if name.startswith(prefix)]
        if not found:
            raise NotFoundError(f"unknown-{noun}", f"there is no {noun} {prefix}", hint)
        if len(found) > 1:
            cause = f"{len(found)} {noun}s have an id that starts with {prefix}"
            raise InvalidInputError("ambiguous-id", cause, "give more of it")
        return Pointer(found[0][0], _folder(found[0][2]))

    def _lookup(self, path: str, file: str, shape: type[T]) -> T:
        record = records.parse_record(self.snapshot.read(path) or b"", path, records.id_in(file))
        try:
            lookup = msgspec.convert(record, shape)
        except msgspec.ValidationError as error:
            raise records.damaged(path, f"it is not a lookup file: {error}") from None
        if _lookup_record(lookup) != record:
            raise records.damaged(path, "it has other fields than a lookup file has")
        return lookup


def _lookup_record(lookup: object) -> dict[str, Any]:
    return {"version": records.VERSION, **msgspec.to_builtins(lookup)}


@functools.lru_cache(maxsize=1024)
def _key(name: str) -> str:
    return layout.key(fold(name))[:32]


def _fanned(digits: str) -> str:
    return f"{digits[:2]}/{digits[2:]}"


def _folder(key: str) -> str:
    return f"{ENTITIES}/{_fanned(key)}"
