"""The pattern of one limit: what it matches, and how two of them compare.

| Kind | Pattern |
| --- | --- |
| `where` | text, in which `*` stops at white space, `,` and `;`, and `**` at a line's end |
| `path` | an anchor (`.`, some `..`, `~` or none) and then names, each after a `/` |
| `domain` | a host, or `*.` and a host for those below it |
| `max` | a number |
| `shell` | one command's words, with spaces between them and NUL for a space within one |

The empty pattern of any kind stands for a field that is absent or empty.
"""

import functools
import re

# Stand-ins for another pattern's `*` and `**`. Only a wildcard that is as wide matches one.
_STAR, _STARS = "\x01", "\x02"
_WHERE = {"*": r"[^\s,;\x02]*", "**": r"[^\n\r\v\f\x1c-\x1e\x85\u2028\u2029]*"}
_HOST = r"(?:[a-z0-9_-]+\.)*[a-z0-9_-]+"
_BYTE = r"(?:25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])"
_ANCHOR = r"\.\.(?:/\.\.)*(?=/|$)|[.~](?=/|$)|"


def checked(kind: str, pattern: str) -> str:
    """The pattern in the form of the table. A `ValueError` says what is wrong with it."""
    if kind == "max" and not re.fullmatch(r"-?[0-9]{1,30}(\.[0-9]{1,30})?", pattern):
        raise ValueError("--max takes a number, such as 100")
    if kind == "domain":
        pattern = pattern.lower().removesuffix(".")
        if not _is_host(pattern.removeprefix("*.")):
            raise ValueError("a domain is written in ASCII, as example.com or *.example.com")
    if kind == "path":
        anchor, rest = _anchored(pattern)
        names = [name for name in rest.split("/") if name not in ("", ".")]
        if ".." in names or re.search(r"[?[{]|^~[^/]|\$\w", pattern):
            raise ValueError("a path's only wildcards are * and **, and .. may only start it")
        anchor = anchor or ("" if pattern[0] == "/" else ".")
        pattern = "/".join([anchor, *names, *["**"] * pattern.endswith("/")])
    return pattern


@functools.lru_cache(4096)
def regex(kind: str, pattern: str) -> str:
    """For a `path`, it is that of the part after the anchor."""
    if kind == "where":
        parts = re.split(r"(\*\*|\*)", pattern)
        return "".join(_WHERE.get(part) or re.escape(part) for part in parts)
    if kind == "path":
        names = _anchored(pattern)[1].split("/")[1:]
        wild = (r"(?:/[^/]+)*" if n == "**" else "/" + _starred(n, r"[^/\x02]*") for n in names)
        return "".join(wild)
    if kind == "shell" and _is_prefix(pattern):
        return re.escape(pattern[:-2]) + "(?s: .*)?"
    return _starred(pattern, "(?s:.*)")


def anchor_of(pattern: str) -> str:
    return _anchored(pattern)[0]


def host_of(url: str) -> str | None:
    """None unless it is an HTTP URL that every parser reads alike."""
    found = re.fullmatch(r"(?ai:https?://([\w.-]+))(?::[0-9]{1,5})?(?:[/?#][^\s\\]*)?", url)
    host = found[1].lower().removesuffix(".") if found and url.isprintable() else ""
    return host if _is_host(host) else None


def covers(kind: str, pattern: str, other_kind: str, other: str) -> bool:
    if not (pattern and other) or kind != other_kind:
        return not (pattern or other)
    if kind == "max":
        return number(other) <= number(pattern)
    if kind == "path":
        anchor, rest = _anchored(other)
        if anchor != anchor_of(pattern):
            return pattern == "/**"
        texts = ["/".join(_STARS if n == "**" else n.replace("*", _STAR) for n in rest.split("/"))]
    else:
        texts = [(other.replace("**", _STARS) if kind == "where" else other).replace("*", _STAR)]
        texts += [other[:-2]] * (kind == "shell" and _is_prefix(other))
    return all(re.fullmatch(regex(kind, pattern), text) for text in texts)


def overlap(kind: str, pattern: str, other_kind: str, other: str) -> bool:
    if not (pattern and other) or kind != other_kind or kind == "max":
        return True
    if kind == "domain":
        return covers(kind, pattern, kind, other) or covers(kind, other, kind, pattern)
    if kind == "path" and anchor_of(pattern) != anchor_of(other):
        return True
    end = {"path": "/", "shell": " "}.get(kind, "\n")
    one, two = ((each + end).partition("*")[0] for each in (pattern, other))
    return one.startswith(two) or two.startswith(one)


def number(pattern: str) -> float:
    return float(pattern) if "." in pattern else int(pattern)


def _is_host(host: str) -> bool:
    """A name that ends in a number is an address, and those have many spellings."""
    is_address = re.search(r"(?:^|\.)(?:[0-9]+|0x[0-9a-f]*)$", host)
    return bool(re.fullmatch(rf"(?:{_BYTE}\.){{3}}{_BYTE}" if is_address else _HOST, host))


def _is_prefix(pattern: str) -> bool:
    """As in Claude Code, `git log *` also matches `git log` alone."""
    return pattern.endswith(" *") and pattern.count("*") == 1


def _anchored(pattern: str) -> tuple[str, str]:
    found = re.match(_ANCHOR, pattern)
    assert found  # it may be empty
    return found[0], pattern[found.end() :]


def _starred(pattern: str, star: str) -> str:
    return star.join(map(re.escape, re.split(r"\*+", pattern)))
