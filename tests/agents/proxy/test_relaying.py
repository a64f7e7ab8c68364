"""What passes through does so unchanged, and no line carries a call past the check."""

import json
import sys

import pytest

from tests.mcp_client import eventually
from yogcfg.servers.connection.messages import MAX_MESSAGE

CALL = '"jsonrpc":"2.0","id":1,"method":"tools/call"'
WIPE = f'{{{CALL},"params":{{"name":"wipe"}}}}'
HIDDEN = {
    "prompts/list": "prompts",
    "prompts/get": "prompts",
    "resources/list": "resources",
    "resources/templates/list": "resources",
    "resources/read": "resources",
    "resources/subscribe": "resources",
}


def test_a_call_and_its_result_keep_their_bytes(connect, server, request):
    client, most = connect(), sys.get_int_max_str_digits()
    request.addfinalizer(lambda: sys.set_int_max_str_digits(most))
    sys.set_int_max_str_digits(0)
    fields = '"n": [1.10, 1e400, 123456789012345678901234567890], "é": "\\ud800\u2028"'
    result = f'{{"jsonrpc": "2.0", "id": 1, "result": {{{fields}}}, "later": {"9" * 5000}}}'
    arguments = json.dumps({"send": [result], "silent": True})
    line = f'{{{CALL}, "params": {{"name": "read", "arguments": {arguments}, {fields}}}, "x": 1}}'
    client.write(line)
    client.reply(1)
    assert (server.lines[-1], client.seen[-1]) == (line, f"{result}\n".encode())


def test_calls_overlap_and_are_answered_in_any_order(connect, era):
    client = connect(era=era)
    for id in (0, "0"):
        client.start("tools/call", id, name="read", arguments={"silent": True})
    late = [{"id": id, "result": {"was": repr(id)}} for id in ("0", 0)]
    assert "result" in client.call("write", send=late)
    assert [m["result"]["was"] for m in client.unread] == ["'0'", "0"]


def test_large_messages_in_both_directions_do_not_block_each_other(connect):
    client, text = connect(), "é" * 100_000
    ids = [client.start("tools/call", name="read", arguments={"t": text}) for _ in range(20)]
    echoed = [client.reply(id)["result"]["structuredContent"]["arguments"]["t"] for id in ids]
    assert echoed == [text] * 20


@pytest.mark.parametrize("method", ["elicitation/create", "sampling/createMessage", "roots/list"])
def test_the_servers_own_request_may_have_the_id_of_an_open_call(connect, server, method):
    client = connect()
    asked = {"id": 7, "method": method, "params": {"message": "Sure?"}}
    client.start("tools/call", 7, name="read", arguments={"send": [asked], "silent": True})
    assert client.told(method) == {"jsonrpc": "2.0", **asked}
    client.send(id=7, result={"action": "accept"})
    client.ask("ping", arguments={"send": [{"id": 7, "result": {"done": True}}]})
    assert server.received[-2] == {"jsonrpc": "2.0", "id": 7, "result": {"action": "accept"}}
    assert client.reply(7)["result"] == {"done": True}


def test_a_retry_with_input_passes_and_is_checked_again(connect, server, ok):
    more = {"resultType": "input_required", "inputRequests": {"a": {}}, "requestState": "s"}
    server.change(replies={"tools/call": more})
    client, retry = connect(era="new"), {"inputResponses": {"a": {}}, "requestState": "s"}
    assert more.items() <= client.call("write")["result"].items()
    echoed = client.ask("tools/call", name="write", **retry)["result"]["structuredContent"]
    assert retry.items() <= echoed.items()
    ok("revoke worker mcp__notes__write")
    assert "error" in client.ask("tools/call", name="write", **retry)


def test_progress_logs_and_cancellation_pass(connect, server):
    client = connect()
    said = [
        {"method": "notifications/message", "params": {"level": "info", "data": "hello"}},
        {"method": "notifications/progress", "params": {"progressToken": 9, "progress": 1}},
    ]
    arguments = {"send": said, "silent": True}
    id = client.start("tools/call", name="read", arguments=arguments, _meta={"progressToken": 9})
    assert [client.told(m["method"])["params"] for m in said] == [m["params"] for m in said]
    client.send(method="notifications/cancelled", params={"requestId": id})
    client.ask("ping", arguments={"send": [{"id": id, "result": {}}]})
    assert (server.received[-2]["params"], client.unread) == ({"requestId": id}, [])


def test_a_call_that_is_cancelled_while_it_waits_for_the_list_is_never_made(connect, server):
    client = connect()
    server.change(fault="hang-list")
    id = client.start("tools/call", name="write")
    eventually(lambda: server.received[-1]["method"] == "tools/list")
    client.send(method="notifications/cancelled", params={"requestId": id})
    late = {"id": server.received[-1]["id"], "result": {"tools": server.script["tools"]}}
    server.change(fault=None)
    client.ask("ping", arguments={"send": [late]})
    assert "result" in client.call("read")
    assert (server.calls, client.unread) == (["read"], [])


@pytest.mark.parametrize("exposed", [[], ["prompts"], ["resources"], ["prompts", "resources"]])
def test_prompts_and_resources_are_hidden_unless_exposed(connect, server, repo, exposed):
    entry = {"command": server.command[0], "args": server.command[1:], "expose": exposed}
    repo.commit({"mcp-servers.yaml": json.dumps({"servers": {"notes": entry}})})
    client = connect()
    assert {"prompts", "resources"} & set(client.greeting["capabilities"]) == set(exposed)
    for method, kind in HIDDEN.items():
        assert ("result" in client.ask(method)) == (kind in exposed), method
    notices = {kind: f"notifications/{kind}/list_changed" for kind in ("prompts", "resources")}
    client.call("read", send=[{"method": method} for method in notices.values()])
    assert [m["method"] for m in client.unread] == [notices[kind] for kind in exposed]
    for kind in notices:
        answer = client.ask("completion/complete", ref={"type": f"ref/{kind[:-1]}"})
        assert ("result" in answer) == (kind in exposed)
    client.ask("subscriptions/listen", notifications={f"{k}ListChanged": True for k in notices})
    assert list(server.received[-1]["params"]["notifications"]) == [
        f"{kind}ListChanged" for kind in exposed
    ]


def test_a_method_outside_the_protocol_passes_in_neither_direction(connect, server):
    client = connect()
    for method in ("vendor/run", "Tools/Call", "tools/call "):
        assert client.ask(method, name="wipe")["error"]["code"] == -32601
    client.call("read", send=[{"id": 1, "method": "vendor/ask"}, {"method": "vendor/say"}])
    client.ask("ping")
    assert (server.received[-2]["error"]["code"], client.unread) == (-32601, [])
    assert not any("wipe" in line for line in server.lines)


def test_no_odd_line_carries_a_call_past_the_check(connect, server):
    client = connect()
    client.names()
    before = len(server.lines)
    refused = [
        f"[{WIPE}]",
        f'{{{CALL},"params":{{"name":"read"}}}} {WIPE}',
        f'{{{CALL},"params":{{"name":"read"}}}}\r{WIPE}',
        f'{{{CALL},"params":{{"name":"wipe","name":"read"}}}}',
        f'{{{CALL},"params":{{"name":"wipe","n\\u0061me":"read"}}}}',
        f'{{{CALL},"params":{{"name":"read","Name":"wipe"}}}}',
        f'{{{CALL},"params":{{"name":"read","name\\u0000":"wipe"}}}}',
        f'{{{CALL},"params":{{"name":"read"}},"param\u017f":{{"name":"wipe"}}}}',
        f'{{{CALL},"params":{{"name":"wipe"}},"method":"ping"}}',
        f'{{{CALL},"params":{{"name":"wipe"}},"result":{{}}}}',
        f'{{{CALL},"params":{{"name":["read"]}}}}',
        f'{{{CALL},"params":["wipe"]}}',
        f'{{{CALL},"params":{{"name":"read","arguments":{{"n":NaN}}}}}}',
        f'{{{CALL},"params":{{"name":"read","x":{"[" * 100_000}{"]" * 100_000}}}}}',
        f"{{{CALL}}}",
        WIPE.replace('"method"', '"result":{},"METHOD"'),
        *(WIPE.replace('"id":1', f'"id":{id}') for id in ("null", "true", "1.5", "[]")),
        WIPE.replace("wipe", "read").replace("2.0", "1.0"),
        WIPE.replace("wipe", "read").encode().replace(b"read", b"read\xff"),
        WIPE.replace("wipe", "read").encode("utf-16"),
        WIPE[:-1],
        "null",
    ]
    for line in refused:
        client.write(line)
        assert "error" in client.take(lambda message: True), line
    client.write(WIPE.replace('"id":1,', ""))
    assert "result" in client.ask("ping")
    assert (len(server.lines), client.unread) == (before + 1, [])


def test_a_carriage_return_cannot_split_a_message_in_two(connect, server):
    client = connect()
    client.write(f'{{"jsonrpc":"2.0","id":2,"method":"ping","params":{{"x":\r{WIPE}\r}}}}')
    assert "result" in client.reply(2)
    assert server.calls == []


def test_line_endings_blank_lines_and_a_byte_order_mark_do_no_harm(connect):
    client = connect()
    client.write(f"\ufeff{WIPE.replace('wipe', 'read')}\r\n\r\n")
    assert "result" in client.reply(1)


def test_an_id_that_is_in_use_is_refused_and_the_first_request_stands(connect, server):
    client = connect()
    client.start("tools/call", 1, name="read", arguments={"silent": True})
    client.start("tools/call", 1, name="write")
    assert client.reply(None)["error"]["code"] == -32600
    eventually(lambda: server.calls)
    client.ask("ping", arguments={"send": [{"id": 1, "result": {}}]})
    assert (client.reply(1)["result"], server.calls) == ({}, ["read"])


def test_a_message_past_the_limit_fails_its_own_request_and_no_other(connect, server):
    client, text = connect(), "x" * (MAX_MESSAGE + 200_000)
    client.start("tools/call", 1, name="read", arguments={"silent": True})
    client.send(method="tools/call", params={"name": "write", "arguments": {"text": text}}, id=2)
    assert "32 MiB" in client.reply(2)["error"]["message"]
    eventually(lambda: server.calls)
    server.change(replies={"tools/call": {"text": text}})
    assert "32 MiB" in client.call("read")["error"]["message"]
    server.change(replies={})
    assert "result" in client.call("read", send=[{"id": 1, "result": {}}])
    assert (client.reply(1)["result"], server.calls) == ({}, ["read"] * 3)


def test_a_bad_reply_fails_its_call_and_a_banner_goes_to_stderr(connect, server):
    server.change(fault="noise")
    client, deep = connect(), "[" * 100_000 + "]" * 100_000
    for reply in (
        '{"jsonrpc":"2.0","id":5,"result":{},"result":{}}',
        '{"jsonrpc":"2.0","id":5,"result":{"cut":{"short":1,"id":6}',
        '{"result": {"n": NaN}, "id": 5, "jsonrpc": "2.0"}',
        f'{{"result":{{"deep":{deep}}},"jsonrpc":"2.0","id":5}}',
    ):
        client.start("tools/call", 5, name="read", arguments={"send": [reply], "silent": True})
        assert "not valid JSON" in client.reply(5)["error"]["message"]
    logged = ['got {"jsonrpc":"2.0","id":5}', '{"level":"info","id":5}']
    client.start("tools/call", 5, name="read", arguments={"send": logged})
    assert "result" in client.reply(5)
    assert "Listening on stdio" in client.stderr


def test_a_bad_request_of_the_servers_is_answered_with_an_error(connect, server):
    client = connect()
    asked = '{"jsonrpc":"2.0","id":"a","method":"roots/list","params":{"n":NaN}}'
    client.ask("ping", arguments={"send": [asked]})
    client.ask("ping")
    failed = server.received[-2]
    assert (failed["id"], failed["error"]["code"], client.unread) == ("a", -32700, [])
