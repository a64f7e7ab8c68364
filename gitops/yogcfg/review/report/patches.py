"""A file's patch as HTML. A grant is often one long line, so the changed words are marked too."""

import operator
import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from html import escape
from itertools import groupby, takewhile

from markupsafe import Markup

from yogcfg.base.text import printable

_RUNS = {"+": "<ins>{}</ins>", "-": "<del>{}</del>"}
_WORD = re.compile(r"[\w-]+\W*|\W+")
_MAX_WORDS = 2_000  # comparing them takes quadratic time at worst
_KEPT = 30  # characters, at each end of what is shortened


def coloured(patch: str, *, shorten: bool = False) -> Markup:
    """`shorten` leaves out the middle of long unchanged text, and never any of what changed."""
    head, *hunks = re.split(r"(?m)^(?=@@)", printable(patch.replace("\r\n", "\n")), maxsplit=1)
    lines = re.findall(r".*\n", "".join(hunks))
    runs = [(sign, list(run)) for sign, run in groupby(lines, lambda line: line[0])]
    parts = [f"<b>{escape(head)}</b>"]
    for place, (sign, run) in enumerate(runs):
        if sign not in _RUNS:
            parts += (_unchanged(line, shorten) for line in run)
            continue
        # Lines are compared with those that replace them, or that they replace.
        beside = place + 1 if sign == "-" else place - 1
        other_sign, others = runs[beside] if 0 <= beside < len(runs) else ("", [])
        if other_sign in _RUNS and len(others) == len(run):
            pairs = zip(run, others, strict=True)
            run = ["".join(_compared(line, other, shorten)) for line, other in pairs]
        else:
            run = [*map(escape, run)]
        parts.append(_RUNS[sign].format("".join(run)))
    return Markup("".join(parts))


def _compared(line: str, other: str, shorten: bool) -> Iterator[str]:
    words, others = _WORD.findall(line[1:-1]), _WORD.findall(other[1:-1])
    if max(len(words), len(others)) > _MAX_WORDS:
        yield escape(line)
        return
    yield line[0]
    for is_same, start, end in _stretches(words, others):
        if text := "".join(words[start:end]):
            yield _unchanged(text, shorten) if is_same else f"<mark>{escape(text)}</mark>"
    yield "\n"


def _stretches(words: list[str], others: list[str]) -> Iterator[tuple[bool, int, int]]:
    """Each run of `words`, and whether `others` has it. Equal ends need no matching."""
    head = _alike(words, others)
    tail = _alike(words[head:][::-1], others[head:][::-1])
    end = len(words) - tail
    yield True, 0, head
    own, theirs = words[head:end], others[head : len(others) - tail]
    if set(own).isdisjoint(theirs):
        yield False, head, end
    else:
        for change, start, stop, _, _ in SequenceMatcher(None, own, theirs).get_opcodes():
            yield change == "equal", head + start, head + stop
    yield True, end, len(words)


def _alike(one: list[str], other: list[str]) -> int:
    """How many words both start with."""
    return sum(takewhile(bool, map(operator.eq, one, other)))


def _unchanged(text: str, shorten: bool) -> str:
    if shorten and len(text) > 3 * _KEPT:
        return f"{escape(text[:_KEPT])}<em>…</em>{escape(text[-_KEPT:])}"
    return escape(text)
