"""A valid message with a field of the wrong type, from either side, does not end the session."""

from tests.mcp_client import ENVELOPE

ODD = (None, True, 1.5, "", "x", [], [[]], {}, {"x": {}})
STREAM = "io.modelcontextprotocol/subscriptionId"
INFO = "io.modelcontextprotocol/serverInfo"


def spoilt(fields):
    """`fields`, with each odd value in turn at each place in it."""
    for key, value in fields.items():
        for odd in (*ODD, *(spoilt(value) if isinstance(value, dict) else ())):
            yield {**fields, key: odd}


def test_from_the_client(connect, server):
    server.change(fault="hang")  # the scripted server itself is not so tolerant
    client = connect(greet=False)
    for method, params in {
        "tools/call": {"name": "read", "arguments": {}, "_meta": ENVELOPE},
        "tools/list": {"cursor": "", "_meta": ENVELOPE},
        "completion/complete": {"ref": {"type": "ref/prompt"}},
        "subscriptions/listen": {"notifications": {"toolsListChanged": True}},
        "notifications/cancelled": {"requestId": 1000},
    }.items():
        for each in spoilt(params):
            client.start(method, **each)
            client.send(method=method, params=each)
    assert "not granted" in client.call("wipe")["error"]["message"]
    client.process.terminate()


def test_from_the_server(connect):
    client = connect()
    params = {"requestId": 1, "notifications": {}, "_meta": {STREAM: "mine"}}
    client.start("subscriptions/listen", "mine", arguments={"silent": True})
    for method in ("cancelled", "subscriptions/acknowledged", "tools/list_changed"):
        said = [{"method": f"notifications/{method}", "params": each} for each in spoilt(params)]
        assert "result" in client.ask("ping", arguments={"send": said})
    greeting = {"capabilities": {"tools": {}}, "serverInfo": {}, "_meta": {INFO: {}}}
    for reply in (*spoilt({"result": greeting}), *spoilt({"error": {"code": 1, "message": "no"}})):
        client.start("initialize", 1, arguments={"send": [{"id": 1, **reply}], "silent": True})
        answer = client.reply(1)
        assert "error" in answer or answer["result"]["instructions"] == "Be brief."
    assert "result" in client.call("read")
