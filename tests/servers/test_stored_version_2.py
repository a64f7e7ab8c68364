"""Entries with a lock, SSE, OAuth or a host's name open as they were first stored."""

import hashlib

import pytest

from tests.repositories import FIXTURES, GitRepo
from yogcfg.base.options import Options
from yogcfg.servers.entries import Endpoint, read_servers
from yogcfg.servers.locks import locked_arguments
from yogcfg.workspace.context import Context

STREAM = FIXTURES / "stored-servers-v2.fi"
SITE, MOMENT = "https://notes.example.com", "2025-07-15T00:00:00Z"


@pytest.fixture
def servers(tmp_path):
    repo = GitRepo.create(tmp_path / "store")
    repo.git("fast-import", "--quiet", input=STREAM.read_bytes())
    return lambda workspace: read_servers(Context.open(Options(repo=repo.path)).read(workspace)[1])


def test_the_fixture_is_unchanged():
    assert hashlib.sha256(STREAM.read_bytes()).hexdigest()[:16] == "28dedc199513a2d7"


def test_the_locks_still_hold(servers):
    assert [" ".join(locked_arguments(each.launch)) for each in servers("default").values()] == [
        f"uvx --isolated --exclude-newer={MOMENT} notes-server@2025.7.1",
        f"npx -y --before={MOMENT} @example/files@1.2.0+20250715T000000Z .",
    ]


def test_the_endpoints_open(servers):
    assert [servers(each)["my_notes"].launch for each in ("sse", "oauth", "client")] == [
        Endpoint(f"{SITE}/sse", is_sse=True),
        Endpoint(f"{SITE}/mcp", oauth=()),
        Endpoint(f"{SITE}/mcp", oauth=(("callbackPort", "8080"), ("clientId", "agents"))),
    ]
