"""Read a question in plain English against the entities and predicates that are known.

A wrong reading gives a wrong answer, so every word must be accounted for. One that could change
the meaning, as `backup` does in "the backup owner", makes the sentence not understood.
"""

import itertools
import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from yogcfg.memory.claims.answers import Asks, Question
from yogcfg.memory.claims.knowledge import Knowledge
from yogcfg.memory.claims.record import DEPENDS_ON, GRANTS
from yogcfg.memory.claims.words import (
    ARTICLES,
    AUXILIARIES,
    EDGES,
    FILLER,
    IMPLIED,
    LINKING,
    PREPOSITIONS,
    SYNONYMS,
    is_doer,
    stem,
    words_in,
)

MAX_SENTENCE = 500
_LONGEST_NAME = 8  # in words

_TOKEN = re.compile(r"\S+")
_POSSESSIVE = re.compile("['\u2019]s$")
_EFFECTS = {stem(word) for word in ("affect", "impact", "break")}
_CHANGES = {stem(word) for word in ("if", "would", "change", "fail", "things", "entities")}
_BEFORE_VERBS = {"do", "does", "did", "can", "may", "will"}
_NEGATIONS = {"not", "t", "never", "no", "nobody", "except", "without"}
_OTHER_TIMES = {"was", "were", "before", "previously", "formerly", "originally", "first", "last"}


class NotUnderstoodError(Exception):
    """Its message says what stood in the way."""


class _Word(NamedTuple):
    text: str
    token: int  # which of the sentence's runs of non-blanks it lies in


class _Name(NamedTuple):
    text: str
    tokens: range


@dataclass(frozen=True)
class _Match:
    predicate: str
    parts: dict[_Word, str]  # the sentence's words, each with the predicate's word that it met
    score: tuple[int, ...]


def read_sentence(sentence: str, knowledge: Knowledge) -> Question:
    tokens = _TOKEN.findall(sentence)
    words = [_Word(word, n) for n, token in enumerate(tokens) for word in words_in(token)]
    predicates = knowledge.predicates()
    name = _subject(tokens, predicates, lambda text: bool(knowledge.entities(text)))
    reader = _Reader(knowledge, tokens, words, predicates, name)
    return replace(reader.question(), sentence=sentence)


def _subject(
    tokens: list[str], predicates: set[str], is_entity: Callable[[str], bool]
) -> _Name | None:
    """The one known entity that the sentence names, by its longest name."""
    found: list[_Name] = []
    for length in range(_LONGEST_NAME, 0, -1):
        for start in range(len(tokens) - length + 1):
            span, text = range(start, start + length), " ".join(tokens[start : start + length])
            if any(n in name.tokens for name in found for n in span):
                continue
            bare = text.strip(EDGES)
            spellings = dict.fromkeys((text, text.rstrip("?,"), bare, _POSSESSIVE.sub("", bare)))
            if spelt := next(filter(is_entity, filter(None, spellings)), None):
                found.append(_Name(spelt, span))

    # A word such as `a` or `owner` may be an entity too. It is the subject only if no other is.
    ordinary = {stem(word) for word in FILLER}
    for predicate_words in ((), predicates):
        ordinary |= {stem(word) for each in predicate_words for word in words_in(each)}
        rare = [name for name in found if not {*map(stem, words_in(name.text))} <= ordinary]
        found = rare or found
    if len(found) > 1:
        names = " and ".join(name.text for name in sorted(found, key=lambda name: name.tokens[0]))
        raise NotUnderstoodError(f"it names several entities: {names}")
    return found[0] if found else None


class _Reader:
    def __init__(
        self,
        knowledge: Knowledge,
        tokens: list[str],
        words: list[_Word],
        predicates: set[str],
        name: _Name | None,
    ) -> None:
        self._knowledge = knowledge
        self._tokens = tokens
        self._predicates = predicates
        self._name = name
        self._words = [word for word in words if not name or word.token not in name.tokens]
        self._texts = [word.text for word in self._words]
        self._cues = self._question_words()

    def question(self) -> Question:
        if self._texts[:1] and self._texts[0] in AUXILIARIES:
            raise NotUnderstoodError("it asks for a yes or no, and not for a value")
        stems = set(map(stem, self._texts))
        if stems & _EFFECTS and {"if", "affected", "impacted"} & {*self._texts}:
            return self._blast()
        words, via = self._words, None
        if "behind" in self._texts:
            words, via = self._relation()
        if via and not self._content(words):
            words, via = list(via.parts), None  # "Who is the vendor behind X?"
        match, relation = self._best(words), via.predicate if via else None
        left = [word for word in self._content(words) if word not in match.parts]
        if self._name is None:
            return Question(self._stranger(left), match.predicate, relation)
        left = self._without_kind(left)
        if self._runs_backwards(match):
            if match.predicate != DEPENDS_ON or via:
                cause = f"it seems to ask what has {self._name.text} as its {match.predicate}"
                raise NotUnderstoodError(cause)
            return self._backwards(Asks.DEPENDENTS, left)
        if not via and self._may_run_backwards(match):
            cause = f"{self._name.text} could be the subject of {match.predicate}, or its value"
            raise NotUnderstoodError(cause)
        self._refuse_unexplained(left, match)
        ignored = tuple(word.text for word in left)
        return Question(self._name.text, match.predicate, relation, ignored=ignored)

    def _question_words(self) -> list[_Word]:
        """Those that say what sort of value is wanted: `when`, or the `long` of `how long`."""
        return [
            word
            for before, word in zip(["", *self._texts], self._words, strict=False)
            if word.text in IMPLIED and (word.text in FILLER or before == "how")
        ]

    def _content(self, words: list[_Word]) -> list[_Word]:
        return [word for word in words if word.text not in FILLER and word not in self._cues]

    def _blast(self) -> Question:
        if self._ends_in_by():
            raise NotUnderstoodError("it asks what affects something, and not what is affected")
        known = _EFFECTS | _CHANGES
        left = [word for word in self._content(self._words) if stem(word.text) not in known]
        asks = Asks.DEPENDENTS if "directly" in self._texts else Asks.AFFECTED
        return self._backwards(asks, self._without_kind(left))

    def _ends_in_by(self) -> bool:
        """Whether the entity is acted on, as in "What is X needed by?"."""
        start = self._name.tokens[0] if self._name else len(self._tokens)
        return self._texts[-1] == "by" and self._words[-1].token > start

    def _backwards(self, asks: Asks, left: list[_Word]) -> Question:
        kind = next((word for word in left if self._follows(word, "which", "what")), None)
        left = [word for word in left if word != kind]
        if self._name and left:
            raise _unexplained(left)
        subject = self._name.text if self._name else self._stranger(left)
        return Question(subject, DEPENDS_ON, asks=asks, kind=kind and kind.text)

    def _relation(self) -> tuple[list[_Word], _Match]:
        """Take "the RELATION behind" out of the sentence."""
        end = self._texts.index("behind")
        backwards = reversed(self._words[:end])
        phrase = [*itertools.takewhile(lambda word: word.text not in FILLER, backwards)][::-1]
        via = self._best(phrase)
        if left := [word for word in phrase if word not in via.parts]:
            raise _unexplained(left)
        return self._words[: end - len(phrase)] + self._words[end + 1 :], via

    def _best(self, words: list[_Word]) -> _Match:
        matches = list(self._matches(words))
        if not matches:
            raise NotUnderstoodError("it names no predicate that is known here")
        top = max(match.score for match in matches)
        best = sorted((m for m in matches if m.score == top), key=lambda m: m.predicate)
        if len(best) > 1 and self._name and len({frozenset(m.parts) for m in best}) == 1:
            entities = self._knowledge.entities(self._name.text)
            stated = {c.predicate for each in entities for c in self._knowledge.index.about(each)}
            best = [match for match in best if match.predicate in stated] or best
        if len(best) > 1:
            raise NotUnderstoodError(f"it could mean {' or '.join(m.predicate for m in best)}")
        return best[0]

    def _matches(self, words: list[_Word]) -> Iterator[_Match]:
        """The predicates whose every word is in the sentence, or implied by its question word."""
        by_stem = {stem(word.text): word for word in reversed(self._content(words))}
        near = {
            stem(synonym): by_stem[stem(said)]
            for group in SYNONYMS
            for said, synonym in itertools.permutations(group, 2)
            if stem(said) in by_stem
        }
        implied = {stem(word) for cue in self._cues for word in IMPLIED[cue.text]}
        for predicate in self._predicates:
            needed = [word for word in words_in(predicate) if word not in FILLER]
            parts = {met: w for w in needed if (met := by_stem.get(stem(w)) or near.get(stem(w)))}
            missing = [word for word in needed if word not in parts.values()]
            if parts and implied.issuperset(map(stem, missing)):
                said = sum(stem(word) in by_stem for word in needed)
                asked = any(map(self._is_asked_for, parts))
                yield _Match(predicate, parts, (len(parts), asked, said, -len(missing)))

    def _is_asked_for(self, word: _Word) -> bool:
        """Whether a word stands as `model` does in "What model does X use?"."""
        after = self._texts[self._words.index(word) + 1 :][:1]
        return self._follows(word, "which", "what") and not AUXILIARIES.isdisjoint(after)

    def _stranger(self, left: list[_Word]) -> str:
        """The likeliest name of a subject that is not known."""
        spelt = [self._tokens[n].strip(EDGES) for n in dict.fromkeys(w.token for w in left)]
        if not spelt:
            raise NotUnderstoodError("it names no subject")
        proper = [token for token in spelt if token[:1].isupper()]
        return _POSSESSIVE.sub("", " ".join(proper or spelt))

    def _without_kind(self, left: list[_Word]) -> list[_Word]:
        """Drop the `service` of "the billing service", if that is what billing is."""
        if not self._name or not left:
            return left
        beside = (self._name.tokens[0] - 1, self._name.tokens[-1] + 1)
        entities = self._knowledge.entities(self._name.text)
        kinds = {stem(kind) for entity in entities for kind in self._knowledge.kinds(entity)}
        return [word for word in left if word.token not in beside or stem(word.text) not in kinds]

    def _runs_backwards(self, match: _Match) -> bool:
        """Whether the entity stands where the predicate has its value."""
        assert self._name
        start = self._name.tokens[0]
        before = [word for word in self._words if word.token < start]
        texts, passive = [word.text for word in before], "by" in words_in(match.predicate)
        names_doer = passive or any(is_doer(part) for part in match.parts.values())
        if "by" in texts[-2:]:
            return names_doer
        if self._ends_in_by():
            return not names_doer
        for word, part in match.parts.items():
            acts = word.token > start and bool({"do", "does", "did"} & {*texts})
            if acts and (passive or is_doer(part)) and not is_doer(word.text):
                return True  # "What does X own?", of `owner`
            if part.endswith("s") and part != stem(part) and not is_doer(part):
                earlier = {each.text for each in before if each.token < word.token}
                asks_subject = earlier & {"who", "what", "which"} and not earlier & AUXILIARIES
                governs = word in before and not AUXILIARIES & {*texts} and asks_subject
                if governs or is_doer(word.text):
                    return True  # "Who uses X?", of `uses`
        return False

    def _may_run_backwards(self, match: _Match) -> bool:
        """Whether the word order leaves any doubt that the entity is the predicate's subject."""
        assert self._name
        start, own = self._name.tokens[0], words_in(match.predicate)
        last = max(match.parts, key=_place)
        part, names_doer = match.parts[last], "by" in own or any(map(is_doer, own))
        is_verb = part.endswith("s") and part[:-1] in LINKING
        if own[-1] in PREPOSITIONS - {"by", *self._texts} and match.predicate != DEPENDS_ON:
            return True  # "Who are X's reports?", of `reports_to`
        if last.token < start:
            between = {w.text for w in self._words if last.token < w.token < start} - ARTICLES
            if between and between.isdisjoint({"by", *AUXILIARIES}):
                is_noun = last.text == part and not part.endswith(("s", "ed"))
                # "What is part of X?", "What are the uses of X?" and "Show calls to X"
                return own[-1] in between or is_verb or not (is_noun or between <= {"of", "for"})
            # "What calls X?", of `call`, and "Who has the manager X?"
            return not between and (not names_doer or is_doer(last.text))
        if "by" in self._texts:
            return not names_doer
        after = {word.text for word in self._words if word.token > start}
        if {self._texts[0], *after} & PREPOSITIONS - {*own}:
            return True  # "Who is X the manager of?"
        before = {word.text for word in self._words if word.token < start}
        is_circumstance = bool({"when", "where", "how"} & before)
        if before & _BEFORE_VERBS:
            if len(own) == 1 and not (part.endswith("s") or is_circumstance):
                return True  # "Who does X mentor?", of `mentor`
        elif part == f"{last.text}s" and not _POSSESSIVE.search(self._tokens[last.token - 1]):
            return True  # "Where is X read?", of `reads`
        if names_doer:  # "Who is X managing?"
            roles = (word for word, each in match.parts.items() if "by" in own or is_doer(each))
            return any(word.token > start and not is_doer(word.text) for word in roles)
        # "What is X called?", of `calls`. "When is X released?" is not turned round.
        is_passive = last.text.endswith("ed") and last.text != part and match.predicate != GRANTS
        return is_passive and (part.endswith("s") or not is_circumstance)

    def _refuse_unexplained(self, left: list[_Word], match: _Match) -> None:
        """Let a word pass only where it cannot change what is asked for."""
        assert self._name
        first, last = min(match.parts, key=_place), max(match.parts, key=_place)
        cue = self._cues[0].text if self._cues else "who"
        fits = {*map(stem, words_in(match.predicate))} & {*map(stem, IMPLIED[cue])}
        if cue != "who" and not fits and (cue not in FILLER or is_doer(last.text)):
            raise NotUnderstoodError(f"{match.predicate} does not say {self._asked(cue)}")
        fronted = self._follows(first, "which", "what") and last.token < self._name.tokens[0]
        for word in left:
            links = word.text in LINKING and "did" not in self._texts
            who = word.text in (*IMPLIED["who"], "group") and self._follows(word, "which", "what")
            harmless = (
                # "Which region does X run in?"
                (links and fronted and word.token == self._name.tokens[-1] + 1)
                # "Which team owns X?"
                or (who and word.token == first.token - 1)
                # "How long is a billing cycle?"
                or (cue not in FILLER and word.token == last.token + 1)
            )
            if not harmless or word.text in _NEGATIONS | _OTHER_TIMES or not word.text.isalpha():
                raise _unexplained([word])

    def _follows(self, word: _Word, *earlier: str) -> bool:
        place = self._words.index(word)
        return place > 0 and self._texts[place - 1] in earlier

    @staticmethod
    def _asked(cue: str) -> str:
        return cue if cue in FILLER else f"how {cue}"


def _place(word: _Word) -> int:
    return word.token


def _unexplained(words: Collection[_Word]) -> NotUnderstoodError:
    return NotUnderstoodError(f'"{" ".join(word.text for word in words)}" may change its meaning')
