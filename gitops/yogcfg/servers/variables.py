"""Expand `${VAR}` and `${VAR:-default}` in an entry, as Claude Code does.

Expansion makes one pass, so a value that holds `${OTHER}` stays as it is.
"""

import functools
import re
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from yogcfg.errors import InvalidInputError
from yogcfg.servers.entries import Command, Launch, Server
from yogcfg.snapshot import layout

if TYPE_CHECKING:
    from yogcfg.servers.echoes import Echoes

VARIABLE = re.compile(r"\$\{([A-Za-z_][A-Za-z0-9_]*)(?::-([^}]*))?\}")

# A host hands on an unset variable as an empty one, which would lose its default. So one that may
# be unset travels under this prefix, and counts only if it has a value.
IF_SET = "YOGCFG_IF_SET_"

# The user's own credentials, which a project must not be able to collect by naming a URL.
# Claude Code reads such names as empty too, but publishes no full list. So a pattern takes in a
# whole family of names, and tests/interop/test_never_sent.py compares them with what it does.
_NEVER_SENT = r"""(?ix) (?:INPUT_)? (?:
    ANTHROPIC_\w*(?:KEY|TOKEN|TOKEN_FILE|HEADERS) | CLAUDE_(?:CODE|BG)_\w+
  | CLAUDE_\w*TOKEN(?:_FILE)? | CCR_\w+
  | SELF_HOSTED_RUNNER_\w+ | AGENT_PROXY_AUTH_TOKEN | ENVIRONMENT_SERVICE_KEY
  | (?:YOGCFG|MCP|MCP_XAA_IDP)_CLIENT_SECRET | OTEL_\w+ | (?:HTTPS?|ALL)_PROXY
  | AWS_(?:BEARER_TOKEN_BEDROCK|SECRET_ACCESS_KEY|SESSION_TOKEN|WEB_IDENTITY_TOKEN_FILE)
  | AZURE_(?:CLIENT_SECRET|CLIENT_CERTIFICATE_(?:PASSWORD|PATH)|PASSWORD|FEDERATED_TOKEN_FILE)
  | AZURE_AUTH_LOCATION | AWS_CONTAINER_\w+ | IDENTITY_HEADER | MSI_SECRET | GOOGLE_GHA_CREDS_PATH
  | GOOGLE_(?:APPLICATION_CREDENTIALS|OAUTH_ACCESS_TOKEN) | CLOUDSDK_AUTH_\w*TOKEN(?:_FILE)?
  | ACTIONS_(?:ID_TOKEN_REQUEST|RUNTIME)_(?:TOKEN|URL) | ALL_INPUTS | CI_(?:DEPLOY|REGISTRY)_USER
  | (?:DEFAULT_WORKFLOW|OVERRIDE_GITHUB)_TOKEN | SSH_SIGNING_KEY
  | GIT_CONFIG_(?:PARAMETERS|KEY_\d+|VALUE_\d+)
  | (?:NPM|NODE_AUTH|PYPI|PYPI_API|ANACONDA_API|BINSTAR_API|CODEARTIFACT_AUTH|NUGET_AUTH)_TOKEN
  | (?:TWINE|FLIT|MATURIN|UV_PUBLISH)_(?:PASSWORD|USERNAME) | (?:MATURIN_PYPI|UV_PUBLISH)_TOKEN
  | (?:PIP|UV)_(?:EXTRA_)?INDEX_URL | UV_(?:DEFAULT_)?INDEX | HATCH_INDEX_(?:AUTH|USER)
  | POETRY_(?:PYPI_TOKEN|HTTP_BASIC)_\w*
  | CARGO_REGISTR(?:Y|IES_\w+)_TOKEN | CONAN_(?:PASSWORD|LOGIN_USERNAME)\w* | BUNDLE_\w+__\w+
  | ORG_GRADLE_PROJECT_\w*(?:PASS|TOKEN|SECRET|KEY|AUTH|CRED|USER)\w*
  | GEM_HOST_API_KEY | COMPOSER_AUTH | GOAUTH | GOPROXY | JF_USER
  | VSS_NUGET_(?:ACCESSTOKEN|EXTERNAL_FEED_ENDPOINTS) | ARTIFACTS_CREDENTIALPROVIDER_\w+
  | VAULT_(?:(?:AUTH_)?TOKEN|ROLE_ID|SECRET_ID) | CONSUL_HTTP_(?:AUTH|TOKEN)
  | NOMAD_(?:HTTP_AUTH|TOKEN)
  | SONAR_(?:TOKEN|SCANNER_JSON_PARAMS) | SONARQUBE_SCANNER_PARAMS
  | (?:SLACK|DISCORD)_WEBHOOK(?:_URL)? | TEAMS_WEBHOOK_URL | MS_TEAMS_WEBHOOK_URI
)"""


class Expanded:
    """What to start or reach. Pass whatever the server says through `mask` before showing it."""

    def __init__(self, server: Server, environ: Mapping[str, str]) -> None:
        self._server, self._environ = server, environ
        self._values: dict[str, str] = {}
        self.launch = server.launch.mapped(lambda text: VARIABLE.sub(self._value_of, text))

    def mask(self, text: str) -> str:
        return self.echoes.mask.text(text)

    def served(self, pinned: Any) -> Any:
        """A pin, or instructions, as the agent gets them."""
        return self.echoes.served(pinned) if self._values else pinned

    @functools.cached_property
    def echoes(self) -> "Echoes":
        from yogcfg.servers.echoes import Echoes  # not before the server has been started

        return Echoes(self._server, self._values, self._environ)

    def _value_of(self, found: re.Match[str]) -> str:
        name, default = found.groups()
        if _is_unsent(self._server.launch, name):
            return ""
        value = self._environ.get(name, default)
        if value:
            self._values[name] = value
        return value


def expand(server: Server, environ: Mapping[str, str]) -> Expanded:
    """Unlike in a shell, a variable that is set but empty stays empty."""
    require_variables(server, environ.__contains__)
    return Expanded(server, environ)


def handed_on(environ: Mapping[str, str]) -> dict[str, str]:
    """The variables that a host meant. For an unset one, some leave the reference as it was."""

    def is_value(name: str, text: str) -> bool:
        name = name.removeprefix(IF_SET)
        return text not in (f"${{{name}}}", f"${{env:{name}}}")

    given = {name: text for name, text in environ.items() if is_value(name, text)}
    optional = {name: given.pop(name) for name in [*given] if name.startswith(IF_SET)}
    return given | {name.removeprefix(IF_SET): text for name, text in optional.items() if text}


def is_never_sent(variable: str) -> bool:
    """Whether it reads as empty in a URL or a header."""
    return bool(re.fullmatch(_NEVER_SENT, variable))


def references(server: Server) -> list[re.Match[str]]:
    """Each `${VAR}` of the entry. Its groups are the name, and the default if it has one."""
    found: list[re.Match[str]] = []

    def note(text: str) -> str:
        found.extend(VARIABLE.finditer(text))
        return text

    server.launch.mapped(note)
    return found


def unsent_warnings(server: Server) -> list[str]:
    """Without these, a refusal by the server would have no visible cause."""
    return [
        f"the server {server.name} gets ${{{name}}} as empty, since that credential is never sent "
        "to a URL; to send it, copy it to a variable of another name"
        for name in dict.fromkeys(found[1] for found in references(server))
        if _is_unsent(server.launch, name)
    ]


def require_variables(server: Server, is_set: Callable[[str], bool]) -> None:
    """Refuse a server that needs a variable which is not set. No value is looked at."""
    needed = dict.fromkeys(found[1] for found in references(server) if found[2] is None)
    if unset := [name for name in needed if not (is_set(name) or _is_unsent(server.launch, name))]:
        raise InvalidInputError(
            "unset-variable",
            f"the server {server.name} needs {', '.join(unset)}, which the environment lacks",
            f"set it, or give it a default as in ${{{unset[0]}:-value}}",
            path=layout.SERVERS,
        )


def _is_unsent(launch: Launch, variable: str) -> bool:
    return not isinstance(launch, Command) and is_never_sent(variable)
