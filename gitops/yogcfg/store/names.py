"""A workspace's name, and how a ref's name is spelt on disk.

A user may write `config/x` for `x`, and the branch `config/config/x` is a workspace too. So a name
is parsed once, and parsing leaves a `WorkspaceName` as it is.

To Git a name is bytes. Here it is those bytes read as UTF-8, whatever the locale, so that it equals
the name in a record that another machine wrote.
"""

import contextlib
import os
from typing import NewType

WorkspaceName = NewType("WorkspaceName", str)

_PREFIX = "config/"


class _Prefixed(str):
    """A parsed name that still starts with `config/`.

    No other name needs the mark, and results keep plain strings, which every serialiser takes.
    """

    __slots__ = ()


def workspace_name(given: str) -> WorkspaceName:
    """The name that a user means by `x` or `config/x`."""
    if isinstance(given, _Prefixed):
        return WorkspaceName(given)
    # In the C locale, an argument's UTF-8 arrives undecoded. Any other surrogate names no ref.
    with contextlib.suppress(UnicodeEncodeError):
        given = given.encode(errors="surrogateescape").decode(errors="surrogateescape")
    return exact_name(given.removeprefix(_PREFIX))


def exact_name(name: str) -> WorkspaceName:
    """A name that comes from a ref or a record, where `config/` is part of it."""
    return WorkspaceName(_Prefixed(name) if name.startswith(_PREFIX) else name)


def to_os(ref: str) -> str:
    """The path or argument that has the bytes of this name."""
    return ref if ref.isascii() else os.fsdecode(ref.encode(errors="surrogateescape"))


def from_os(text: str) -> str:
    """The name that has the bytes of this path or argument."""
    return text if text.isascii() else os.fsencode(text).decode(errors="surrogateescape")
