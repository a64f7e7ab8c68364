"""The bank as other programs read it. An unchanged bank gives identical bytes."""

import json
from dataclasses import dataclass
from typing import Literal

import msgspec

from yogcfg.base.text import printable
from yogcfg.memory.bank.terms import BankTerm, bank_terms, in_order
from yogcfg.memory.claims.knowledge import Knowledge


@dataclass(frozen=True)
class BankFile:
    """A workspace's bank, as `yogcfg bank export` writes it."""

    bank_version: Literal["tm-bank-v1"]
    book_id: str
    total: int
    signed: int
    terms: tuple[BankTerm, ...]

    def to_bytes(self) -> bytes:
        text = json.dumps(msgspec.to_builtins(self), indent=2, ensure_ascii=False)
        # It may go to a terminal, and JSON leaves some of what a terminal acts on unescaped.
        unsafe = {ord(c): f"\\u{ord(c):04x}" for c in set(text) if printable(c) != c}
        return (text.translate(unsafe) + "\n").encode()


def bank_file(knowledge: Knowledge) -> BankFile:
    terms = sorted((term.row(knowledge.staleness) for term in bank_terms(knowledge)), key=in_order)
    signed = sum(term.status == "approved" for term in terms)
    return BankFile("tm-bank-v1", str(knowledge.workspace), len(terms), signed, tuple(terms))
