"""Warn of what is stored as it was given, but is probably not what was meant."""

import functools
from collections.abc import Collection, Iterable, Iterator

from yogcfg.base.bindings import Binding
from yogcfg.base.project import Project
from yogcfg.memory.claims.index import ClaimIndex, Use
from yogcfg.memory.claims.record import Claim, fold, plain
from yogcfg.memory.claims.words import spelling_key

_SHOWN = 5


def twins(index: ClaimIndex, topics: Collection[tuple[str, str]]) -> list[str]:
    """A warning for each new subject or predicate that is only spelt otherwise than a known one."""
    found, first = [], dict[str, str]()
    for subject in dict.fromkeys(subject for subject, _ in topics):
        known = sorted(use.name for use in index.names(subject) if use.use is Use.SUBJECT)
        twin = first.setdefault(fold(subject), subject)
        if subject not in known and (known or twin != subject):
            twin = known[0] if known else twin
            found.append(f"the subject {subject} differs only by case from {twin}, and is separate")
    in_use = index.predicates() if topics else set()
    spellings = {spelling_key(predicate): predicate for predicate in sorted(in_use)}
    for predicate in dict.fromkeys(predicate for _, predicate in topics if predicate not in in_use):
        if (twin := spellings.setdefault(spelling_key(predicate), predicate)) != predicate:
            found.append(f"the predicate {predicate} is nearly {twin}, and is separate")
    return _few(found)


def stray_quotes(claims: Iterable[Claim], project: Project) -> list[str]:
    """A warning for each claim with a quote that none of its sources has, spacing aside."""

    @functools.lru_cache(maxsize=64)
    def text_of(source: Binding) -> str:
        return _spaced((project.content(source) or b"").decode(errors="replace"))

    def warnings() -> Iterator[str]:
        for claim in claims:
            for number, quote in enumerate(map(_spaced, claim.quotes if claim.sources else ()), 1):
                if not any(quote in text_of(source) for source in claim.sources):
                    which = f"quote {number}" if len(claim.quotes) > 1 else "the quote"
                    yield f"{which} of {claim.subject} {claim.predicate} is in none of its sources"

    return _few(list(warnings()))


def _spaced(text: str) -> str:
    return " ".join(plain(text).split())


def _few(warnings: list[str]) -> list[str]:
    more = len(warnings) - _SHOWN
    return [*warnings[:_SHOWN], f"and {more:,} more like that"] if more > 0 else warnings
