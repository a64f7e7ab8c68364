"""Servers that are late, strict or careless, which a host takes all the same."""

import os
import sys

import pytest

from tests.scripted_server import tool
from yogcfg.servers.connection import pipes
from yogcfg.servers.connection.asking import ask_server
from yogcfg.servers.connection.listing import Listing
from yogcfg.servers.entries import parse_server

LATE = """
import json, sys, threading
def send(**fields): print(json.dumps({"jsonrpc": "2.0", **fields}), flush=True)
names, timer = sys.argv[1:], threading.Timer(0.1, lambda: announce())
def announce(): names.append("late"); send(method="notifications/tools/list_changed")
for message in map(json.loads, sys.stdin):
    if message["method"] == "initialize":
        send(id=message["id"], result={"capabilities": {"tools": {"listChanged": True}}})
    elif message["method"] == "tools/list":
        send(id=message["id"], result={"tools": [{"name": name} for name in names]})
        timer.ident or timer.start()
"""


@pytest.mark.parametrize("first", [[], ["early"]])
def test_tools_that_are_announced_late_are_waited_for(first):
    server = parse_server("s", {"command": sys.executable, "args": ["-ISc", LATE, *first]})
    assert [each["name"] for each in ask_server(server).tools] == [*first, "late"]


@pytest.mark.parametrize(
    ("pages", "names"),
    [
        ([("ab", ""), ("ab", "")], "ab"),
        ([("ab", "1"), ("ab", "2")], "ab"),  # the cursor is ignored
        ([("a", "1"), ("b", ""), ("a", "1")], "ab"),  # the empty cursor starts over
        ([("a", ""), ("", "")], "a"),
        ([("a", "next"), ("b", "next"), ("c", None)], "abc"),  # the server keeps the place
        ([("", "1"), ("", "2"), ("a", None)], "a"),
    ],
)
def test_a_listing_ends_at_a_repeated_page_and_no_sooner(pages, names):
    listing = Listing(None)
    replies = [{"tools": list(map(tool, page)), "nextCursor": cursor} for page, cursor in pages]
    ended = [listing.add({"result": reply}) for reply in replies]
    assert ended == [False] * (len(pages) - 1) + [True]
    assert "".join(each["name"] for each in listing.tools) == names


def test_a_repeated_page_cannot_hide_a_second_definition():
    listing, tools = Listing(None), [tool("a"), tool("a", "Another.")]
    for each in tools:
        listing.add({"result": {"tools": [each], "nextCursor": ""}})
    assert listing.tools == tools


@pytest.mark.parametrize("end", ["writing", "reading"])
def test_a_hang_up_is_seen_behind_unread_input(end):
    (input, writing), (reading, output) = os.pipe(), os.pipe()
    theirs = {"writing": writing, "reading": reading}
    os.write(writing, b"unread")
    assert not pipes.has_hung_up(input, output)
    os.close(theirs.pop(end))
    assert pipes.has_hung_up(input, output)
    for fd in (input, output, *theirs.values()):
        os.close(fd)
