"""An MCP server at a URL, and its authorization server, in a thread of the test.

`/mcp` is streamable HTTP and `/sse` the older transport. A refresh token works once, and using one
again ends the login, as careful authorization servers have it.
"""

import base64
import contextlib
import hashlib
import json
import queue
import secrets
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

from tests.scripted_server import VERSION, tool


class WebServer(ThreadingHTTPServer):
    def __init__(self, *, oauth=False):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.origin = f"http://127.0.0.1:{self.server_port}"
        self.url = f"{self.origin}/mcp"
        self.oauth, self.tools = oauth, [tool("read"), tool("write")]
        self.revision = "2025-11-25"
        self.client = None  # the id and secret of the only client, if none may register
        self.declines = False  # the user does, in the browser
        self.scopes = {}  # what calling a tool takes
        self.sessions, self.access, self.refresh, self.codes = {}, {}, {}, {}
        self.issued, self.grants, self.requests = [], [], []
        self.lock = threading.Lock()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def handle_error(self, request, address):
        # Over SSE a client may have its answer, and leave, before its POST is acknowledged.
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, address)

    @contextlib.contextmanager
    def older(self):
        """Speak a revision that is pinned with one slow start of the relay, and not two."""
        newest, self.revision = self.revision, "2025-06-18"
        yield
        self.revision = newest

    def restart(self):
        forgotten, self.sessions = self.sessions, {}
        for stream in forgotten.values():
            stream.put(None)

    def close(self):
        self.restart()
        self.shutdown()
        self.server_close()

    def seen(self, method):
        """The headers of each such request."""
        return [headers for message, headers in self.requests if message.get("method") == method]


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def reply(self, status, body=None, **headers):
        data = b"" if body is None else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content_Type": "application/json", **headers}.items():
            self.send_header(name.replace("_", "-"), value)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def do_GET(self):
        web, url = self.server, urlsplit(self.path)
        if url.path.startswith("/.well-known/") and not web.oauth:
            self.reply(404)
        elif url.path.startswith("/.well-known/oauth-protected-resource"):
            self.reply(200, {"resource": web.origin, "authorization_servers": [web.origin]})
        elif url.path == "/.well-known/oauth-authorization-server":
            paths = {"authorization": "authorize", "token": "token", "revocation": "revoke"}
            paths |= {} if web.client else {"registration": "register"}
            about = {f"{kind}_endpoint": f"{web.origin}/{path}" for kind, path in paths.items()}
            about |= {"issuer": web.origin, "response_types_supported": ["code"]}
            about |= {"token_endpoint_auth_methods_supported": ["none", "client_secret_post"]}
            self.reply(200, about | {"code_challenge_methods_supported": ["S256"]})
        elif url.path == "/authorize":
            asked = web.codes[code := secrets.token_hex()] = dict(parse_qsl(url.query))
            answer = {"error": "access_denied"} if web.declines else {"code": code}
            query = urlencode(answer | {"state": asked["state"]})
            self.reply(302, Location=f"{asked['redirect_uri']}?{query}")
        elif url.path != "/sse":
            self.reply(405)
        elif self.is_let_in({}):
            self.stream()

    def do_DELETE(self):
        self.reply(405)

    def do_POST(self):
        url = urlsplit(self.path)
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        if url.path == "/register":
            self.reply(201, json.loads(body) | {"client_id": "registered"})
        elif url.path == "/token":
            with self.server.lock:
                self.token(dict(parse_qsl(body)))
        elif url.path == "/revoke":
            self.server.access.clear()
            self.server.refresh.clear()
            self.reply(200)
        elif url.path == "/sse":
            self.reply(405)
        elif self.is_let_in(message := json.loads(body)):
            self.server.requests.append((message, self.headers))
            self.mcp(message, sse_session=url.query if url.path == "/messages" else None)

    def token(self, form):
        web = self.server
        web.grants.append(form["grant_type"])
        if web.client and web.client != (form.get("client_id"), form.get("client_secret")):
            return self.reply(401, {"error": "invalid_client"})
        if asked := web.codes.pop(form.get("code"), None):
            proof = hashlib.sha256(form["code_verifier"].encode()).digest()
            assert base64.urlsafe_b64encode(proof).decode().rstrip("=") == asked["code_challenge"]
            scope = asked.get("scope", "")
        elif (scope := web.refresh.pop(form.get("refresh_token"), None)) is None:
            web.access.clear()
            web.refresh.clear()
            return self.reply(400, {"error": "invalid_grant"})
        access, refresh = secrets.token_hex(), secrets.token_hex()
        web.access[access] = web.refresh[refresh] = scope
        web.issued += [access, refresh]
        tokens = {"access_token": access, "refresh_token": refresh}
        return self.reply(200, tokens | {"token_type": "Bearer", "expires_in": 3600})

    def is_let_in(self, message):
        web = self.server
        held = web.access.get(self.headers.get("Authorization", "").removeprefix("Bearer "))
        needed = web.scopes.get(message.get("params", {}).get("name"))
        if web.oauth and held is None:
            where = f"{web.origin}/.well-known/oauth-protected-resource"
            self.reply(401, WWW_Authenticate=f'Bearer resource_metadata="{where}"')
        elif needed and needed not in held.split():
            self.reply(403, WWW_Authenticate=f'Bearer error="insufficient_scope", scope="{needed}"')
        else:
            return True
        return False

    def stream(self):
        events = self.server.sessions[session := secrets.token_hex()] = queue.SimpleQueue()
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        with contextlib.suppress(ConnectionError):
            self.wfile.write(f"event: endpoint\ndata: /messages?{session}\n\n".encode())
            while event := events.get():
                self.wfile.write(f"event: message\ndata: {json.dumps(event)}\n\n".encode())

    def mcp(self, message, sse_session):
        web, method, params = self.server, message.get("method"), message.get("params", {})
        session = sse_session or self.headers["Mcp-Session-Id"]
        if method == "initialize" and not session:
            web.sessions[session := secrets.token_hex()] = queue.SimpleQueue()
        is_known = session in web.sessions or VERSION in params.get("_meta", {})
        if not is_known or params.get("arguments", {}).get("bad"):
            error = {"code": -32000, "message": "Bad Request"}
            return self.reply(400, {"jsonrpc": "2.0", "id": None, "error": error})
        if "id" not in message:
            return self.reply(202)
        said = f"You are {self.headers['Authorization']}."
        hello = {"protocolVersion": web.revision, "capabilities": {}, "instructions": said}
        results = {"initialize": hello, "tools/list": {"tools": web.tools}}
        result = results.get(method, {"content": [{"type": "text", "text": said}]})
        reply = {"jsonrpc": "2.0", "id": message["id"], "result": result}
        if sse_session:
            web.sessions[session].put(reply)
            return self.reply(202)
        return self.reply(200, reply, **({"Mcp_Session_Id": session} if session else {}))
