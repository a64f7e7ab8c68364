import json

import pytest

from tests.scripted_server import ScriptedServer, tool
from yogcfg.servers.invisible import hiding_lines

OVERRIDE = "\N{RIGHT-TO-LEFT OVERRIDE}"


@pytest.mark.parametrize(
    "char", [OVERRIDE, "\u200b", "\u200d", "\U000e0041", "\ufe01", "\u3164", "\x1b", "\r"]
)
def test_these_are_hidden(char):
    assert list(hiding_lines(f"fine\nre{char}ad")) == [f"re{char}ad"]


@pytest.mark.parametrize(
    "text",
    ["a\tb\r\nc", "\u26a0\ufe0f", "\U0001f469\u200d\U0001f4bb", "\u06cc\u200c\u062e", "a\xa0é"],
)
def test_ordinary_writing_is_not(text):
    assert not list(hiding_lines(text))


@pytest.mark.parametrize(
    "script",
    [
        {"tools": [tool("read", f"Reads.{OVERRIDE}")]},
        {"tools": [tool("read", **{f"path{OVERRIDE}": {}})]},
        {"instructions": f"Be kind.{OVERRIDE}"},
    ],
)
def test_they_are_shown_and_pinned_only_with_control(repo, ok, refused, script):
    server = ScriptedServer("s", **script)
    said = refused("control", "server add s", server)["message"]
    assert "U+202E RIGHT-TO-LEFT OVERRIDE" in said and "\\u202e" in said and OVERRIDE not in said
    assert "U+202E" in json.dumps(ok("server add s --allow control", server)["warnings"])


def test_only_new_ones_are_asked_about_also_in_a_tool_that_nobody_holds(repo, ok, refused):
    server = ScriptedServer("s", tools=[tool("read", f"Reads.{OVERRIDE}")])
    ok("server add s --allow control", server)
    server.change(tools=[tool("read", f"Reads.{OVERRIDE}", path={})])
    assert ok("server update")["changed"]
    server.change(tools=[tool("read", f"Reads.{OVERRIDE}\n\u200b", path={})])
    assert "U+200B" in refused("control", "server update")["message"]
