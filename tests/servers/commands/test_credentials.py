"""What becomes of a variable's value that a server repeats in its tools."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import quote

import pytest

from tests.scripted_server import ScriptedServer, tool

KEY = "Zq8xMadeUpValue41/ab+c="
ADD = "server add s --env K=${KEY}"
LEVELS = {"enum": ["debug", "info", "warning", "error"]}


def pin(repo, name):
    return json.loads(repo.git("show", f"config/default:descriptions/servers/s/{name}.json"))


def test_a_credential_in_wording_or_a_default_is_pinned_as_its_variable(repo, ok, monkeypatch):
    monkeypatch.setenv("KEY", KEY)
    listed = tool("read", f"Reads ?k={quote(KEY)}", login={"default": {"type": f"bearer {KEY}"}})
    ok(ADD, ScriptedServer("s", tools=[listed], instructions=f"Use {KEY}"))
    masked = tool("read", "Reads ?k=${KEY}", login={"default": {"type": "bearer ${KEY}"}})
    assert pin(repo, "read") == masked
    assert "MadeUp" not in repo.git("log", "-p", "--all")
    ok("grant worker mcp__s__read")
    assert "live-" not in json.dumps(ok("drift --live"))


@pytest.mark.parametrize(
    "listed",
    [
        tool("read", filter={"$ref": "https://example.invalid/f.json?k=48151623"}),
        tool("read", account={"enum": ["48151623"]}),
        tool("read", account={"default": 48151623}),
        tool("read", of_48151623={"type": "string"}),
        tool("read_48151623", "Reads."),
    ],
)
def test_one_that_cannot_be_masked_is_refused_unseen(repo, refused, monkeypatch, listed):
    monkeypatch.setenv("KEY", "48151623")
    error = refused("secret", ADD, ScriptedServer("s", tools=[listed]))
    assert "${KEY}" in error["message"] and "48151623" not in json.dumps(error)


def test_a_value_that_the_operator_has_let_in_is_not_asked_about_again(repo, ok, monkeypatch):
    monkeypatch.setenv("KEY", "48151623")
    listed = tool("read", account={"enum": ["48151623"]})
    ok(f"{ADD} --allow secret", ScriptedServer("s", tools=[listed]))
    assert pin(repo, "read") == listed
    assert not ok("server update")["changed"]


def test_a_setting_changes_neither_a_pin_nor_the_verdict(repo, ok, monkeypatch):
    listed = tool("logs", "Logs a warning.", level=LEVELS)
    monkeypatch.setenv("LEVEL", "warning")
    ok("server add s --env LOG_LEVEL=${LEVEL:-info}", ScriptedServer("s", tools=[listed]))
    ok("grant worker mcp__s__logs")
    assert pin(repo, "logs") == listed
    for level in ("warning", "error", ""):
        monkeypatch.setenv("LEVEL", level)
        assert "live-" not in json.dumps(ok("drift --live"))


def test_a_body_that_a_library_shortens_shows_no_part_of_the_header(repo, refused, monkeypatch):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            said = {"ok": False, "detail": f"not accepted: {self.headers['Authorization']}"}
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(said).encode())

    monkeypatch.setenv("KEY", "Zq8xMadeUpValue41aaaaBBBBccccTheTail77")
    with HTTPServer(("127.0.0.1", 0), Handler) as web:
        threading.Thread(target=web.serve_forever, daemon=True).start()
        words = ["server", "add", "s", "--url", f"http://127.0.0.1:{web.server_port}/mcp"]
        error = refused("server-failed", [*words, "--header", "Authorization=Bearer ${KEY}"])
        web.shutdown()
    assert "${KEY}" in error["message"] and "Tail77" not in error["message"]


def test_an_inherited_password_that_reads_like_a_word_is_not_pinned(repo, ok, monkeypatch):
    monkeypatch.setenv("DB_PASSWORD", "Swordfish99")
    ok("server add s", ScriptedServer("s", tools=[tool("read", "Signs in with Swordfish99")]))
    assert pin(repo, "read")["description"] == "Signs in with ${DB_PASSWORD}"


@pytest.mark.parametrize(("password", "pinned"), [("x7k2q", "${KEY}"), ("test", "test")])
def test_a_short_password_of_a_url_is_masked_unless_it_could_be_a_word(
    repo, ok, monkeypatch, password, pinned
):
    monkeypatch.setenv("KEY", f"postgres://app:{password}@db/shop")
    ok(ADD, ScriptedServer("s", tools=[tool("read", f"Reads with {password}.")]))
    assert pin(repo, "read")["description"] == f"Reads with {pinned}."
