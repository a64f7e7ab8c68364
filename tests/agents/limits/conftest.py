import contextlib
import os
from pathlib import Path

import pytest

from tests.claude_projects import write
from tests.commands import YOGCFG
from tests.hosted_workspace import POLICY
from tests.mcp_client import Client
from tests.scripted_server import tool

TEXT = {"type": "string"}
TOOLS = [
    tool("read", path=TEXT, head={"type": "number"}),
    tool("many", paths={"type": "array", "items": TEXT}),
    tool("send", to=TEXT, cc=TEXT, url=TEXT, draft={"type": "boolean"}),
]


@pytest.fixture
def limited(project, cli):
    """A workspace with the server `notes` and the role `a`, in a folder with `src` and `.env`."""
    project.notes.change(tools=TOOLS)
    roles = "roles:\n  a:\n    tools:\n      - TodoWrite\n"
    project.repo.commit({".yogcfg/policy.yaml": POLICY, "providers.yaml": roles})
    assert cli("server", "add", "notes", "--", *project.notes.command, "vault").code == 0
    for path in ("src/a.py", ".env", "vault/key"):
        write(path, "text")
    os.symlink("../.env", "src/link")
    os.symlink("../vault", "src/door")
    os.symlink("../.env", "src/caf\u00e9")
    Path("src/deep/er").mkdir(parents=True)
    os.symlink("deep/er", "src/shortcut")
    return project


@pytest.fixture
def grant(limited, cli):
    def run(*words, role="a"):
        ran = cli("grant", role, *words)
        assert ran.code == 0, ran
        return ran

    return run


@pytest.fixture
def deny(limited):
    def run(*rules):
        entry = "deny:\n  - reason: not here\n    tools:\n"
        entry += "".join(f"      - '{rule}'\n" for rule in rules)
        return limited.repo.commit({".yogcfg/policy.yaml": POLICY + entry})

    return run


@pytest.fixture
def proxied(limited):
    """Call a tool as `a`. Gives the arguments that reached the server, or the refusal."""
    with contextlib.closing(Client([YOGCFG, "proxy", "notes", "--role", "a"])) as client:
        client.greet()

        def call(name, **arguments):
            reply = client.call(name, **arguments)
            if "error" in reply:
                return reply["error"]["message"]
            return reply["result"]["structuredContent"]["arguments"]

        call.client = client
        yield call
