import contextlib

import pytest

import yogcfg
from tests.commands import YOGCFG
from tests.mcp_client import Client
from tests.repositories import GitRepo
from tests.scripted_server import ScriptedServer, tool


@pytest.fixture
def repo(tmp_path, monkeypatch):
    roles = "roles:\n  worker:\n    tools: []\n  reviewer:\n    tools: []\n"
    files = {".yogcfg/policy.yaml": "version: 2\n", "providers.yaml": roles}
    made = GitRepo.holding(tmp_path / "store", files)
    monkeypatch.setenv("YOGCFG_REPO", str(made.path))
    return made


@pytest.fixture
def ok(cli):
    def ok(words, *more):
        ran = cli(*words.split(), *more)
        assert ran.code == 0, ran

    return ok


@pytest.fixture
def server(repo, tmp_path):
    """`notes` has three tools. The worker holds `read` and `write`, and nobody holds `wipe`."""
    read = tool("read", read_only=True, path={"type": "string", "description": "Where."})
    tools = [read, tool("write"), tool("wipe")]
    made = ScriptedServer(tmp_path / "notes", tools=tools, instructions="Be brief.")
    opened = yogcfg.open(repo.path)
    opened.server_add("notes", made.command)
    opened.grant("worker", ["mcp__notes__read", "mcp__notes__write"])
    return made


@pytest.fixture
def connect(server):
    """Start the proxy for the worker, and greet it."""
    with contextlib.ExitStack() as stack:

        def connect(*options, era="old", greet=True):
            client = Client([YOGCFG, "proxy", "notes", "--role", "worker", *options], era)
            stack.callback(client.close)
            if greet:
                client.greeting = client.greet()
            return client

        yield connect


@pytest.fixture(params=["old", "new"])
def era(request):
    return request.param
