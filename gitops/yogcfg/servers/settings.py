"""Tell a harmless setting from a credential, among the values that a server is started with.

A value is a credential unless it plainly is none. It takes both an ordinary value and an ordinary
name to make a setting, as in `LOG_LEVEL=warning`.
"""

import os
import re
from collections.abc import Collection, Mapping

from yogcfg.base.secrets import redacted
from yogcfg.servers.credentials import literal_secrets, names_a_secret, snake_case
from yogcfg.servers.entries import Command, Server
from yogcfg.servers.variables import VARIABLE, references

_SETTING_NAME = re.compile(
    r"^_*(?:max|min)_|(?:^|_)(?:(?:log)?level|log|logging|verbosity|debug|mode|env|environment"
    r"|stage|target|tier|profile|region|zone|tz|timezone|locale|lang|language|currency|country"
    r"|unit|format|encoding|style|theme|colou?r|output|sort|order|(?:host|user|db)?name|host|port"
    r"|domain|dir|directory|folder|path|root|home|file|url|uri|endpoint|version|model|provider"
    r"|backend|driver|engine|browser|platform|transport|protocol|type|kind|method|strategy|timeout"
    r"|ms|second|interval|ttl|limit|size|count|project|workspace|repo|repository|branch|owner|org"
    r"|organi[sz]ation|team|user|database|schema|table|index|collection|bucket|cluster|namespace"
    r"|tool(?:set)?|feature|scope|role)s?$"
)
_WORD = r"(?:(?:[A-Z]?[a-z]{1,15}|[A-Z]{1,15})\d{0,2}|\d{1,6}[a-z]{0,2})"
_WORDS = re.compile(rf"(?:https?://|[~./]*){_WORD}(?:[-_./:, ]+{_WORD})*/?")
_TRIVIAL = re.compile(r"\W{0,3}|[01]|true|false|none|null|yes|no|on|off", re.IGNORECASE)
# These say nothing under any name but a credential's.
_COMMON = re.compile(
    r"[a-z]{1,5}|\d{1,3}0*|warning|verbose|critical|notice|silent|(?:en|dis)abled|default"
    r"|production|development|staging|testing|read-?(?:only|write)|localhost|latest|strict",
    re.IGNORECASE,
)
_INHERITED_LENGTH = 8
_ORDINARY = re.compile(r"[A-Z]?[a-z]{1,12}(?:[-_ ][a-z]{1,12})?|[~.]{1,2}/[\w./-]*")


def credential_variables(
    server: Server, values: Mapping[str, str], public: Collection[str] = ()
) -> set[str]:
    """Which of the expanded variables hold a credential, or may. No `public` value is in doubt."""
    # A variable is also called secret by the place where it stands, as in `Authorization`.
    marked = server.launch.mapped(lambda text: VARIABLE.sub(r"9z9\g<1>9z9", text))
    secrets = " ".join(literal_secrets(Server(server.name, marked)).values())
    names = _names(server)

    def is_harmless(variable: str, value: str) -> bool:
        if _TRIVIAL.fullmatch(value):
            return True
        if redacted(value) != value:
            return False
        if names_a_secret(variable) or f"9z9{variable}9z9" in secrets:
            return value.startswith("/") and os.path.exists(value)
        if value in public or is_location(value) or _COMMON.fullmatch(value):
            return True
        given = map(snake_case, [variable, *names.get(variable, ())])
        return bool(_WORDS.fullmatch(value)) and any(map(_SETTING_NAME.search, given))

    return {variable for variable, value in values.items() if not is_harmless(variable, value)}


def defaults(server: Server) -> set[str]:
    """The values that the entry spells out as `${VAR:-default}`."""
    return {found[2] for found in references(server) if found[2]}


def inherited_credentials(environ: Mapping[str, str]) -> dict[str, str]:
    """A command also inherits the variables that its entry does not name."""
    return {
        name: value
        for name, value in environ.items()
        if len(value) >= _INHERITED_LENGTH
        and names_a_secret(name)
        and not (_ORDINARY.fullmatch(value) or is_location(value))
    }


def is_location(value: str) -> bool:
    """Whether it is a path or an address with nothing secret in it."""
    if not value.startswith(("/", "http://", "https://")):
        return False
    return bool(_WORDS.fullmatch(value)) or os.path.exists(value)


def _names(server: Server) -> dict[str, list[str]]:
    """For each variable, the names under which the server gets it."""
    launch = server.launch
    if isinstance(launch, Command):
        options = [*zip(launch.args, launch.args[1:], strict=False)]
        options += [arg.partition("=")[::2] for arg in launch.args]
        rows = [*launch.env, *(row for row in options if row[0].startswith("-"))]
    else:
        rows = [*launch.headers, *re.findall(r"[?&]([\w.-]+)=([^&#]*)", launch.url)]
    names: dict[str, list[str]] = {}
    for name, text in rows:
        for found in VARIABLE.finditer(text):
            names.setdefault(found[1], []).append(name)
    return names
