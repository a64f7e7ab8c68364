import contextlib
import http.client
import stat
from pathlib import Path
from urllib.parse import urlsplit

import httpx2
import pytest
from mcp.client.streamable_http import streamable_http_client

from tests.commands import spawn
from yogcfg_cli.server.token import token_in


@contextlib.contextmanager
def serving(*options):
    with spawn("mcp", "--http", "--port", "0", *options) as server:
        try:
            yield server.stderr.readline().decode().split()[-1], server
        finally:
            server.terminate()


def status(url, **headers):
    with contextlib.closing(http.client.HTTPConnection(urlsplit(url).netloc)) as connection:
        headers |= {"Content-Type": "application/json", "Accept": "application/json"}
        connection.request("POST", "/mcp", '{"jsonrpc":"2.0","id":1,"method":"ping"}', headers)
        return connection.getresponse().status


def test_only_whoever_can_read_the_token_file_is_served(repo, connect):
    file = Path.home() / ".local/state/yogcfg/mcp-token"
    with serving() as (url, server):
        token, said = file.read_text().strip(), server.stderr.readline().decode()
        assert stat.S_IMODE(file.stat().st_mode) == 0o600
        assert str(file) in said and token not in said
        assert status(url) == status(url, Authorization="Bearer ") == 401
        for wrong in (token[:-1], token + "x", "é" * len(token)):
            assert status(url, Authorization=f"Bearer {wrong}") == 401
        client = httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}"}, trust_env=False)
        assert (
            connect(url=streamable_http_client(url, http_client=client))("drift")["status"]
            == "clean"
        )
    assert token_in(file) == token


def test_without_a_token_it_serves_local_programs_and_no_web_page(repo):
    with serving("--no-auth") as (url, _):
        address = urlsplit(url)
        assert address.hostname == "127.0.0.1"
        assert status(url) == status(url, Host=f"localhost:{address.port}") == 200
        assert status(url, Host=f"rebound.example:{address.port}") == 421
        for origin in ("https://page.example", "http://localhost:3000", "null"):
            assert status(url, Origin=origin) == 403


def test_a_token_may_be_saved_by_any_editor():
    Path("token").write_bytes(b"\xef\xbb\xbfmy-own-token-0123456789\r\n")
    Path("token").chmod(0o600)
    assert token_in(Path("token")) == "my-own-token-0123456789"


@pytest.mark.parametrize(
    ("text", "mode", "said"),
    [("my-own-token-0123456789", 0o640, "other users"), ("\n", 0o600, "holds no token")],
)
def test_an_open_or_empty_token_file_stops_the_start(repo, cli, text, mode, said):
    Path("token").write_text(text)
    Path("token").chmod(mode)
    done = cli("mcp", "--http", "--port", "0", "--token-file", "token")
    assert done.code == 2 and said in done.err and "my-own" not in done.err
