"""Hide known credentials in text and in parsed JSON, however they are repeated.

A credential is found whole, escaped as in a URL, JSON or HTML, in base64 or hex, and in part: a
library may shorten a message before we see it. Use one `Mask` for everything that is shown or kept.
"""

import base64
import functools
import json
import re
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import unquote

from yogcfg.base.secrets import redacted

# A shorter value turns up inside other words by chance, so it counts only as a word of its own.
DISTINCT = 6
# The shortest parts that count: any, one that has letters and digits, and one beside `...`.
_PART, _MIXED_PART, _CUT_PART = 12, 8, 4
_MIXED = re.compile(r"(?=.*[A-Za-z]).*\d")
_ELLIPSIS = re.compile(r"\.\.\.|…|\*\*\*")
_RUN = re.compile(rf"\S{{{_MIXED_PART},}}")
_COMPOSITE = re.compile(r'://|[\s;"]|^/.*/')
_RANDOM = re.compile(r"(?<![\w+-])(?=[\w+-]*\d)(?=[\w+-]*[A-Za-z])[\w+-]{12,}")
_INNER = re.compile(
    r"://[^/:@\s]*:([^\s]+)@"
    r"|(?:pass|passw(?:or)?d|pwd|secret|token|key|sig)\"?\s*[=:]\s*"
    r"(?:\"([^\"]+)|'([^']+)'|([^\s\";&]+))"
    r"|^(?=[\w.@+-]+:(?!latest$)([^\s/]+?)(?:@[^@]*)?$)"  # `user:password`, and perhaps a host
    r"|^(?:bearer|basic|token)\s+(\S+)",
    re.IGNORECASE,
)

_Span = tuple[int, int, str]


class Mask:
    """Each mapping gives a value and what stands for it. No part of a `whole` one is sought."""

    def __init__(self, credentials: Mapping[str, str], whole: Mapping[str, str] = {}) -> None:
        self._credentials, self._whole = credentials, whole

    def text(self, text: str) -> str:
        """`text` without the known credentials, or anything else that has the shape of one."""
        return redacted(self.known(text))

    def value(self, value: Any) -> Any:
        """Parsed JSON with `text` applied to each string, key and number."""
        if isinstance(value, dict):
            return {self.text(key): self.value(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self.value(item) for item in value]
        if isinstance(value, str):
            return self.text(value)
        return self.found(value) or value

    def found(self, value: object) -> str | None:
        """What stands for the first known credential in a string or a number."""
        if value is None or isinstance(value, bool):
            return None
        return next((label for _, _, label in self._spans(str(value))), None)

    def known(self, text: str) -> str:
        """`text` without the known credentials. Masking it again changes nothing."""
        kept, end = [], 0
        for start, stop, label in self._spans(text):
            if start >= end:
                kept += [text[end:start], label]
            end = max(end, stop)
        return "".join(kept) + text[end:]

    def _spans(self, text: str) -> list[_Span]:
        spans = [
            (*found.span(), label)
            for pattern, label in self._patterns
            for found in pattern.finditer(text)
        ]
        if self._parts:
            spans += [*self._part_spans(text), *self._cut_spans(text)]
        if spans:
            ours = [found.span() for found in self._labels.finditer(text)]
            spans = [s for s in spans if not any(a <= s[0] and s[1] <= b for a, b in ours)]
        return sorted(spans, key=lambda span: (span[0], -span[1]))

    def _part_spans(self, text: str) -> Iterator[_Span]:
        """Each part that is found grows for as long as the text goes on as the credential does."""
        for run in _RUN.finditer(text):
            at = run.start()
            while at <= run.end() - _MIXED_PART:
                reached = at + 1
                for form, offset, label in self._parts.get(text[at : at + _MIXED_PART], ()):
                    size = _MIXED_PART
                    while (char := form[offset + size :][:1]) and text.startswith(char, at + size):
                        size += 1
                    if size >= _PART or _MIXED.match(text[at : at + size]):
                        yield at, at + size, label
                        reached = max(reached, at + size - _MIXED_PART + 1)
                at = reached

    def _cut_spans(self, text: str) -> Iterator[_Span]:
        for gap in _ELLIPSIS.finditer(text):
            for form, label in self._tokens.items():
                for size in range(_CUT_PART, min(_PART, len(form))):
                    if text.endswith(form[:size], 0, gap.start()):
                        yield gap.start() - size, gap.start(), label
                    if text.startswith(form[-size:], gap.end()):
                        yield gap.end(), gap.end() + size, label

    @functools.cached_property
    def _labels(self) -> re.Pattern[str]:
        labels = {*self._credentials.values(), *self._whole.values()}
        return re.compile("|".join(map(re.escape, labels)))

    @functools.cached_property
    def _pieces(self) -> dict[str, str]:
        """Each credential, and whatever in it is one by itself, such as a URL's password."""
        inner = {p: label for value, label in self._credentials.items() for p in _pieces(value)}
        return {**inner, **self._credentials}

    @functools.cached_property
    def _encoded(self) -> dict[str, str]:
        return {form: label for piece, label in self._pieces.items() for form in _encoded(piece)}

    @functools.cached_property
    def _patterns(self) -> list[tuple[re.Pattern[str], str]]:
        rows = [(self._pieces, re.IGNORECASE), (self._encoded, 0), (self._whole, 0)]
        return [
            (re.compile(_escaped(form), flags if len(form) >= _MIXED_PART else 0), label)
            for forms, flags in rows
            for form, label in forms.items()
            if form.strip()
        ]

    @functools.cached_property
    def _tokens(self) -> dict[str, str]:
        """What is secret in every part, as a URL or a JSON document is not."""
        tokens = {p: label for p, label in self._pieces.items() if not _COMPOSITE.search(p)}
        return {**{form: label for p, label in tokens.items() for form in _encoded(p)}, **tokens}

    @functools.cached_property
    def _parts(self) -> dict[str, list[tuple[str, int, str]]]:
        parts: dict[str, list[tuple[str, int, str]]] = {}
        for form, label in self._tokens.items():
            for at in range(len(form) - _MIXED_PART + 1):
                parts.setdefault(form[at : at + _MIXED_PART], []).append((form, at, label))
        return parts


def _pieces(value: str) -> Iterator[str]:
    inner = [found[found.lastindex or 0] for found in _INNER.finditer(value)]
    pieces = [*inner, *map(unquote, inner), *(line.strip() for line in value.splitlines())]
    if _COMPOSITE.search(value):
        pieces += _RANDOM.findall(value)
    if value.isdigit():
        pieces.append(value.lstrip("0"))
    yield from (piece for piece in (value.strip(), *pieces) if len(piece) >= DISTINCT)
    # A URL's short password, unless it could be a word or a number of the server's own.
    yield from (p for p in inner if f":{p}@" in value and len(p) >= _CUT_PART and _MIXED.match(p))


def _encoded(piece: str) -> Iterator[str]:
    data = piece.encode(errors="backslashreplace")
    if len(data) < DISTINCT:
        return
    yield from (data.hex(), data.hex().upper(), "%" + data.hex("%").upper(), "%" + data.hex("%"))
    for encode in (base64.b64encode, base64.urlsafe_b64encode):
        yield encode(data).decode()
        # Within longer data, as in `user:password`, it may start at any of three offsets.
        for offset in range(3):
            shifted = encode(bytes(offset) + data).decode()
            yield shifted[-(-offset * 4 // 3) : (offset + len(data)) * 4 // 3]


def _escaped(form: str) -> str:
    """A pattern in which each character but a letter or a digit may be escaped, or not."""
    pattern = "".join(c if c.isascii() and c.isalnum() else _any_escape(c) for c in form)
    return pattern if len(form) >= DISTINCT else rf"(?<![^\W_]){pattern}(?![^\W_])"


@functools.cache
def _any_escape(char: str) -> str:
    data = char.encode(errors="surrogateescape")
    ways = [
        "(?i:" + "".join(f"%(?:25)?{byte:02x}" for byte in data) + rf"|\\u{ord(char):04x})",
        r"&#?\w{1,8};",
        *(
            r"\\?" + re.escape(spelt[1:-1])
            for spelt in {json.dumps(char), repr(char)}
            if "\\" in spelt
        ),
        r"\\?" + re.escape(char),
        *([r"\+"] if char == " " else []),
    ]
    return f"(?:{'|'.join(ways)})"
