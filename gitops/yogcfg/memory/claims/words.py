"""As much English as questions and searches need: stems, filler words and near-synonyms."""

import re
import unicodedata
from collections.abc import Iterator

MAX_QUERY = 1_000  # characters

ARTICLES = frozenset({"a", "an", "the", "our", "my", "your", "its", "their", "this", "that"})
AUXILIARIES = frozenset({"is", "are", "do", "does", "did", "can", "may", "will", "has", "have"})
QUESTION_WORDS = frozenset({"who", "whom", "what", "which", "when", "where", "how"})
PREPOSITIONS = frozenset({"of", "for", "in", "on", "at", "to", "by", "with", "about", "from"})
_ASIDES = frozenset(
    {"s", "be", "been", "it", "i", "we", "me", "us", "there", "else", "please", "tell", "show"}
    | {"list", "give", "currently", "current", "now", "right", "today", "exactly", "directly"}
)
FILLER = ARTICLES | AUXILIARIES | QUESTION_WORDS | PREPOSITIONS | _ASIDES

# What a question word asks for: "When does X launch?" says the `date` of `launch_date`.
IMPLIED = {
    "who": ("person", "name", "contact", "team"),
    "when": ("date", "time", "day", "year", "window", "schedule"),
    "where": ("location", "place", "region", "address", "url", "path"),
    "long": ("length", "duration"),
    "many": ("count", "number"),
    "much": ("amount", "cost", "price"),
    "big": ("size",),
    "often": ("frequency", "interval"),
    "old": ("age",),
}

# Words that may stand for one another, where no predicate has the very word.
SYNONYMS = (
    ("own", "maintain", "responsible"),
    ("grant", "tool"),
    ("depend", "need", "require", "rely"),
)

# Verbs that only tie a subject to its value, as in "Which region does X run in?".
LINKING = frozenset(
    {"use", "run", "live", "sit", "belong", "hold", "get", "take", "call", "follow", "target"}
    | {"bill", "charge", "report", "deploy", "listen", "write", "store", "ship", "work"}
)

EDGES = "?!.,;:\"'`()\u201c\u201d\u2018\u2019\u00bf\uff1f"
_GAP = re.compile(r"[\s_-]+")
_WORD = re.compile(r"[^\W_]+")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_ENDINGS = ("ership", "encies", "ency", "ies", "ied", "ing", "ers", "er", "ed", "es", "s", "e", "y")


def words_in(text: str) -> list[str]:
    """The folded words of a sentence, or of a name such as `launch_date` or `launchDate`."""
    return [word.casefold() for word in _WORD.findall(_HUMP.sub(" ", text))]


def spelling_key(name: str) -> str:
    """What `line length`, `line_length` and `lineLength` have in common."""
    return _GAP.sub(" ", _HUMP.sub(" ", name).casefold())


def phrases_in(text: str) -> Iterator[str]:
    """Each run of up to three words, any of which may be a name."""
    words = [word.strip(EDGES).removesuffix("'s") for word in text.split()]
    for length in (3, 2, 1):
        yield from (" ".join(words[n : n + length]) for n in range(len(words) - length + 1))


def search_stems(query: str) -> set[str]:
    """What to look for. Filler words count only if there are no others."""
    words = set(words_in(unicodedata.normalize("NFC", query).casefold()))
    return set(map(stem, words - FILLER or words))


def stems_found(wanted: set[str], text: str) -> set[str]:
    """A word outside ASCII may match inside another, since some scripts have no spaces."""
    text = unicodedata.normalize("NFC", text)
    folded = text.casefold()
    inside = {each for each in wanted if each in folded}
    if not inside:
        return inside
    # Both with and without its humps, so that `github` finds `GitHub`, and `date` `launchDate`.
    stems = set(map(stem, {*words_in(text), *words_in(folded)}))
    return {each for each in inside if each in stems or not each.isascii()}


def stem(word: str) -> str:
    """What `own`, `owns`, `owned` and `owner` have in common."""
    word = word.casefold()
    for ending in _ENDINGS:
        root = word.removesuffix(ending)
        if root != word and len(root) >= 3 and not (ending == "s" and root[-1] in "su"):
            word = root
            break
    return word[:-1] if len(word) > 3 and word[-1] == word[-2] else word


def is_doer(word: str) -> bool:
    """Whether a word looks like the name of one who does something, as `owner` does."""
    return word.endswith(("er", "ers", "or", "ors"))
