"""Users' text on its way in and out: decoded strictly, and shown without side effects."""

import re

from yogcfg.errors import InvalidInputError

# Control characters, the marks that reorder a line, line separators and lone surrogates.
_UNSAFE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
)


def decode(data: bytes, path: str) -> str:
    """UTF-8 text without its BOM. Line endings stay as they are."""
    try:
        return data.removeprefix(b"\xef\xbb\xbf").decode()
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InvalidInputError(
            "not-utf8",
            f"not UTF-8: byte 0x{error.object[error.start]:02x} on line {line}",
            "save the file as UTF-8",
            path=path,
            line=line,
        ) from None


def printable(text: str) -> str:
    """`text` with whatever a terminal would act on spelt out. Newlines and tabs stay."""
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text)


def one_line(text: str) -> str:
    """`text` made printable on one line, so that it cannot pose as a line of ours."""
    if text.isascii() and text.isprintable():
        return text
    return printable(text).replace("\n", "\\n").replace("\t", "\\t")


def counted(number: int, noun: str, plural: str | None = None) -> str:
    """`1 claim`, `2 claims`."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
