import os
import socket

import pytest

from tests.scripted_server import ScriptedServer, tool
from yogcfg.errors import YogcfgError
from yogcfg.servers.connection.asking import ask_server
from yogcfg.servers.entries import parse_server


def entry(server, **fields):
    return parse_server(
        "notes", {"command": server.command[0], "args": server.command[1:]} | fields
    )


def failure(server, **options):
    with pytest.raises(YogcfgError) as caught:
        ask_server(server, **options)
    return caught.value


@pytest.mark.parametrize("era", ["old", "new", "both"])
def test_every_page_and_the_instructions_arrive_in_either_era(era):
    tools = [tool(f"t{number}") for number in range(5)]
    server = ScriptedServer("s", era=era, tools=tools, page=2, instructions="Be kind.")
    offer = ask_server(entry(server))
    assert (list(offer.tools), offer.instructions) == (tools, "Be kind.")
    assert server.running == []


def test_a_banner_on_stdout_is_passed_over():
    assert len(ask_server(entry(ScriptedServer("s", fault="noise"))).tools) == 2


@pytest.mark.parametrize(
    ("script", "code", "said"),
    [
        ({"fault": "exit"}, "server-failed", "exited with status 3"),
        ({"fault": "huge"}, "server-failed", "over the limit of 32 MiB"),
        ({"fault": "refuse-list"}, "server-failed", "the list is broken"),
        ({"fault": "endless-list"}, "server-failed", "more than 10,000 tools"),
        ({"replies": {"tools/list": {"tools": [7]}}}, "server-failed", "no list of named tools"),
        ({"instructions": ["a"]}, "server-failed", "instructions that are not text"),
        ({"tools": []}, "no-tools", "lists no tools"),
    ],
)
def test_a_faulty_server_is_an_error_with_its_last_words(script, code, said):
    server = ScriptedServer("s", stderr="last words", **script)
    error = failure(entry(server))
    assert error.code == code
    assert said in error.message
    assert error.message.endswith("stderr:\n  last words")
    assert server.running == []


def test_a_server_that_hangs_and_ignores_signals_is_ended_with_its_child():
    server = ScriptedServer("s", fault="hang-list", stubborn=True)
    assert failure(entry(server), timeout=0.5).code == "server-timeout"
    assert (len(server.pids), server.running) == (2, [])


def test_a_missing_program_is_named():
    error = failure(parse_server("notes", {"command": "./absent"}))
    assert error.message.endswith("could not be started: ./absent: No such file or directory")


def test_an_expanded_value_is_masked_in_errors_and_in_what_is_offered():
    server = ScriptedServer("s", tools=[tool("read", "Reads s3cr3t-value.")], stderr="\x1b[1m$KEY")
    given = entry(server, env={"KEY": "${NOTES_KEY}"})
    environ = {**os.environ, "NOTES_KEY": "s3cr3t-value"}
    assert ask_server(given, environ).tools[0]["description"] == "Reads ${NOTES_KEY}."
    server.change(fault="exit")
    assert failure(given, environ=environ).message.endswith("\n  \\x1b[1m${NOTES_KEY}")


def test_a_url_where_nothing_listens_is_an_error():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unused.getsockname()[1]}/mcp"
        error = failure(parse_server("notes", {"url": url}))
    assert (error.code, "ConnectError" in error.message) == ("server-failed", True)
