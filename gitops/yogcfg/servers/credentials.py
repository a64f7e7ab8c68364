"""Find credentials that an entry, a hook or a setting spells out, by where they stand.

`base/secrets.py` knows credentials by their shape. Here a literal counts because it stands under a
name such as `TOKEN`: in a variable, a header, an option of the command, or a URL's query, and
in JSON, a connection string or a shell line within them. Or it stands where an address or a
well-known program takes a password.
"""

import contextlib
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from yogcfg.base.secrets import redacted
from yogcfg.errors import InvalidInputError, RefusedError
from yogcfg.servers.entries import Command, Pairs, Server, read_servers
from yogcfg.servers.variables import VARIABLE, is_never_sent
from yogcfg.snapshot import layout
from yogcfg.snapshot.tree import Snapshot

_SECRET_NAME = re.compile(
    r"(?:token|password|passwd|passphrase|secret|authorization|cookie|(?:api|access|private)_?key)"
    r"\d*(?:_|$)|(?:^|_)(?:key\d*|pat|pass|auth|credentials?)$|(?:^|_)pwd?$"
)
# `TOKEN_FILE` and `--no-auth` speak of a credential, and hold none.
_ABOUT_A_SECRET = re.compile(
    r"_(?:file|path|dir|url|uri|endpoint|name|id|env|var|header|type|limit|count|budget|ttl)$"
    r"|^_*(?:no|use|skip|max|enable|disable|require)_|(?:public|sort|cache|primary|project)_key$"
    r"|_stdin$"
)
_SCHEME = re.compile(r"(?:bearer|basic|token)\s+", re.IGNORECASE)
_HARMLESS = re.compile(r"\W*|true|false|none|[01]|(?:~|\.\.?|/[\w.-]{1,20})/[\w./ -]*", re.I)
_NAMED_ARGUMENT = re.compile(r"([\w-]+)(=|: ?)(?!//)(.*)", re.DOTALL)
_JSON_FIELD = re.compile(r'("([\w-]+)"\s*:\s*")((?:[^"\\]|\\.)*)')
# Of a connection string. What a shell would expand or unquote is left to it.
_SETTING = re.compile(r"""(?<![^;\s])((?i:(password|pwd))=)(?![$"'])([^;\s]+)""")
# As in `--env=TOKEN=VALUE` or `--header=Authorization: Bearer VALUE`, but not `auth:8080`.
_NESTED = re.compile(
    r"\A((?=[A-Z]|[\w-]+(?:=|: ))([\w-]+)(?:=|: ?))((?i:(?:bearer|basic|token) )?[^\s;&$]+)\Z"
)
# A shell line's variables, options and headers. A lower-case `key=` is more likely to be code.
_IN_SHELL = re.compile(
    r"""(?<![^\s;&|(])((?:(?:-H|--header)[ =]["'](?=[\w-]+:)|(?=[A-Z][A-Z\d_]*=|--\w))"""
    r"""([\w-]++)(?:=|: ?| +(?!-))["']?)"""
    r"""((?i:(?:bearer|basic|token) )?[^\s"';&|<>()$`]++)(?![$`(])"""
)
_ASSIGNMENT = re.compile(
    r"""(?<![\w-])(?=([\w-]++)["']?[ \t]*[:=][ \t]*"""
    r"""(?:"([^"\n]+)"|'([^'\n]+)'|((?i:(?:bearer|basic|token) )?[^\s"',&;{}\[\]$]++)(?!\S*\$)))"""
)
_QUERY_FIELD = re.compile(r"""(?<=[?&])([\w.-]+)=([^&#\s"]*)(?<!')""")
_WORD = r"""["']?+(?!\$)((?<=")[^"\n]+|(?<=')[^'\n]+|[^\s"';&|]+)"""
_LATER = r"(?: [^\n|;&]{0,500}?)? "
# Credentials that have no name, each as its pattern's group. Compiled on first use.
_UNNAMED = (
    # `user:password@` with no scheme, but not a package's or an image's version.
    r"""(?<![^\s="'])(?!(?:npm|jsr|mailto):)[\w.-]++:(?!//|\$\w)"""
    r"""([^\s"']{1,255}(?=@(?:tcp[46]?|unix)\()"""
    r"""|[^\s"'/]{1,255}(?=@(?!sha\d+:)(?:/|[\w.-]++(?::\d|/)|[A-Za-z][\w-]*+\.[A-Za-z])))""",
    r"https?://((?=[\w-]*\d)[\w-]{8,}+|[\w-]{20,}+):?@",
    rf"""\bcurl{_LATER}(?:-[a-zA-Z]{{0,5}}[uU]|--(?:proxy-)?user)[ =]?["']?[^\s:"']*+:{_WORD}""",
    rf"\b(?:mysql\w*+|mariadb[\w-]*+){_LATER}-p{_WORD}",
    rf"(?:\bsshpass(?: -\w)* |(?<![\w-])(?:login|mongo(?:sh|dump|restore)?){_LATER})-p ?{_WORD}",
    rf"\b(?:redis|valkey)-cli{_LATER}-a {_WORD}",
)
# Outside an entry, `$NAME` and `$(command)` are filled in too. A workflow has `id-token: write`.
_NOT_SPELT = re.compile(r"(?:^|[=:\s])\$(?:[A-Za-z_(]|\{\{)|\[secret\]|^(?:read|write)$")
_PROSE = ("description", "prompt", "soul", "statusMessage")

# Given a credential's place, its name and its text, says what to put there.
_Swap = Callable[[str, str, str], str]


def snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|\W", "_", name).lower()


def names_a_secret(name: str) -> bool:
    """Whether a variable, header, option or field of this name holds a credential."""
    words = snake_case(name)
    return bool(_SECRET_NAME.search(words)) and not _ABOUT_A_SECRET.search(words)


def literal_secrets(server: Server) -> dict[str, str]:
    """Each credential that is spelt out, by its place, such as `env.API_TOKEN`."""
    found: dict[str, str] = {}

    def note(place: str, name: str, text: str) -> str:
        found[place if found.get(place, text) == text else f"{place} ({len(found)})"] = text
        return text

    _swapped(server, note)
    return found


def field_secrets(
    value: Any, keys: tuple[str | int, ...] = (), name: str = "", program: str = ""
) -> Iterator[tuple[tuple[str | int, ...], str]]:
    """What any parsed data spells out, each with its keys. Known shapes are left to others."""
    if isinstance(value, dict):
        # A variable may come as `name` and `value`, and a policy's rule has `path` and `set`.
        path = value.get("path")
        names = {"value": value.get("name"), "set": path and isinstance(path, list) and path[-1]}
        for key, item in value.items():
            if key not in _PROSE:
                command = value.get("command") if key == "args" else None
                about = str(names.get(key) or key)
                yield from field_secrets(item, (*keys, key), about, str(command or ""))
        return
    launch = None
    if isinstance(value, list):
        for index, item in enumerate(value):
            yield from field_secrets(item, (*keys, index), name)
        words = [str(each) for each in value if isinstance(each, str | int)]
        if any(each.startswith("-") for each in words):
            launch = Command(program, tuple(map(redacted, words)))
    elif isinstance(value, str | int) and (names_a_secret(name) or re.search("[ :=]", str(value))):
        launch = Command("", (), ((name, redacted(str(value))),))
    found = literal_secrets(Server("", launch)).values() if launch else ()
    yield from ((keys, text) for text in found if not _NOT_SPELT.search(text))


def named_secrets(text: str) -> list[str]:
    """What lines such as `api_key: VALUE` or `--token=VALUE` spell out, in a file of any kind."""
    found = ((each[1], each[2] or each[3] or each[4]) for each in _ASSIGNMENT.finditer(text))
    values = ((name, _SCHEME.sub("", value, count=1).strip()) for name, value in found)
    return [value for name, value in values if names_a_secret(name) and _is_secret(name, value)]


def with_variables(server: Server, values: dict[str, str]) -> Server:
    """`server` with a `${VAR}` for each credential, whose text is added to `values`.

    Servers share one environment, so a variable that `values` has for another text is not reused.
    """
    prefix = re.sub(r"^(?=\d)|\W", "_", server.name.upper())

    def kept_in(variable: str, text: str) -> str:
        if not isinstance(server.launch, Command) and is_never_sent(variable):
            variable = f"SERVER_{variable}"
        while values.setdefault(variable, text) != text:
            variable = f"{prefix}_{variable}"
        return f"${{{variable}}}"

    def swap(place: str, name: str, text: str) -> str:
        given = name if place.startswith("env.") else f"{server.name}_{name}".upper()
        variable = re.sub(r"^(?=\d)|[^A-Za-z0-9]+", "_", given)
        # Values are not expanded again, so a variable that is there already must stay in place.
        first, *rest = VARIABLE.split(text)
        is_framing = rest and redacted(text) == text
        parts = [first if is_framing or not first else kept_in(variable, first)]
        for known, default, after in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
            parts.append(kept_in(known, default) if default else f"${{{known}}}")
            parts.append(after if is_framing or not after else kept_in(variable, after))
        return "".join(parts)

    return _swapped(server, swap)


def refuse_literal_secrets(before: Snapshot, after: Snapshot) -> None:
    """Refuse a change that spells out a credential which the servers file did not have."""
    if before.entry(layout.SERVERS) == after.entry(layout.SERVERS):
        return
    known: set[str] = set()
    with contextlib.suppress(InvalidInputError):  # whoever fixes the file answers for all of it
        known = {t for old in read_servers(before).values() for t in literal_secrets(old).values()}
    for server in read_servers(after).values():
        for place, text in literal_secrets(server).items():
            if text not in known:
                raise RefusedError(
                    "secret",
                    f"{place} of the server {server.name} holds what looks like a credential",
                    "Git never forgets: write '${VAR}' there and set VAR, or pass --allow secret",
                    path=layout.SERVERS,
                )


def _swapped(server: Server, swap: _Swap) -> Server:
    def value(place: str, name: str, text: str) -> str:
        if not names_a_secret(name):
            text = unnamed(place, within(place, text))
        scheme = found[0] if (found := _SCHEME.match(text)) else ""
        rest = text.removeprefix(scheme)
        return scheme + swap(place, name, rest) if _is_secret(name, rest) else text

    def unnamed(place: str, text: str, before: str = "") -> str:
        """`before` is the command line that leads up to `text`."""

        def field(found: re.Match[str]) -> str:
            if found.start(1) < len(before) or not _is_secret("password", found[1]):
                return found[0]
            start, end = (at - found.start() for at in found.span(1))
            secret = swap(f"the password in {place}", "password", found[1])
            return found[0][:start] + secret + found[0][end:]

        line = before + text
        for pattern in _UNNAMED if "@" in text or " -" in line else ():
            line = re.sub(pattern, field, line)
        return line[len(before) :]

    def pairs(field: str, rows: Pairs) -> Pairs:
        return tuple((name, value(f"{field}.{name}", name, text)) for name, text in rows)

    def within(place: str, text: str) -> str:
        def field(found: re.Match[str]) -> str:
            if not (is_json or names_a_secret(found[2])):
                return found[0]
            return found[1] + value(f"{found[2]} in {place}", found[2], found[3])

        def query(found: re.Match[str]) -> str:
            return f"{found[1]}={value(f'{place}?{found[1]}', found[1], found[2])}"

        is_json = text.lstrip().startswith("{")
        for pattern in (_JSON_FIELD, *(() if is_json else (_SETTING, _NESTED, _IN_SHELL))):
            text = pattern.sub(field, text)
        return _QUERY_FIELD.sub(query, text) if "://" in text else text

    def argument(place: str, previous: str, text: str) -> str:
        if re.fullmatch(r"--?[\w-]+", previous) and text[:1] != "-" and names_a_secret(previous):
            return value(place, previous, text)
        if named := _NAMED_ARGUMENT.fullmatch(text):
            return named[1] + named[2] + value(place, named[1], named[3])
        return value(place, "argument", text)

    launch = server.launch
    if isinstance(launch, Command):
        args, line = list[str](), f"{launch.command} "
        for at, (previous, text) in enumerate(zip(("", *launch.args), launch.args, strict=False)):
            args.append(unnamed(f"args[{at}]", argument(f"args[{at}]", previous, text), line))
            line = f"{line}{text} "[-500:]
        env = pairs("env", launch.env)
        return replace(server, launch=replace(launch, args=tuple(args), env=env))
    headers = pairs("headers", launch.headers)
    url = value("url", "url", launch.url)
    return replace(server, launch=replace(launch, url=url, headers=headers))


def _is_secret(name: str, text: str) -> bool:
    if redacted(text) != text:
        return True
    if not names_a_secret(name):
        return False
    # Text beside a variable, as in `session=${ID}`, only frames it. A default is spelt out.
    literals = [found[2] or "" for found in VARIABLE.finditer(text)] or [text]
    return not all(_HARMLESS.fullmatch(literal) for literal in literals)
