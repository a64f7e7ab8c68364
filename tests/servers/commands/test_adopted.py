import contextlib
import json
from pathlib import Path

from tests.web_server import WebServer


def test_adoption_takes_sse_names_oauth_and_sends_no_credential_of_the_user(cli, monkeypatch):
    monkeypatch.setenv("NPM_TOKEN", "made-up-value")
    with (
        contextlib.closing(WebServer(oauth=True)) as guarded,
        contextlib.closing(WebServer()) as web,
    ):
        older = {"type": "sse", "url": f"{web.origin}/sse", "headers": {"X": "v${NPM_TOKEN}"}}
        servers = {"guarded": {"type": "http", "url": guarded.url}, "older": older}
        Path("project").mkdir()
        Path("project/.mcp.json").write_text(json.dumps({"mcpServers": servers}))
        ran = cli("init", "store", "--from", "project", "--allow", "control")
    assert "server older: 2 tools pinned" in ran.out
    assert "guarded: needs an OAuth login (HTTP 401)" in ran.out and "--login" in ran.out
    assert "${NPM_TOKEN} as empty" in ran.err
    assert {headers["X"] for _, headers in web.requests} == {"v"}
