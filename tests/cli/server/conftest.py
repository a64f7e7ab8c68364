import contextlib
import json
import os
from pathlib import Path

import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters

from tests.commands import YOGCFG


class Agent:
    """The official client, which holds each result to the tool's output schema."""

    def __init__(self, portal, client):
        self._portal, self._client = portal, client

    def tools(self):
        return {tool.name: tool for tool in self._portal.call(self._client.list_tools).tools}

    def result(self, name, /, **arguments):
        return self._portal.call(self._client.call_tool, name, arguments)

    def __call__(self, name, /, **arguments):
        result = self.result(name, **arguments)
        assert not result.is_error, result.content[0].text
        return result.structured_content

    def error(self, name, /, **arguments):
        result = self.result(name, **arguments)
        assert result.is_error and result.structured_content is None
        return json.loads(result.content[0].text)["error"]


@pytest.fixture
def connect():
    """Start the installed server with these arguments, or reach the one at `url`."""
    with start_blocking_portal() as portal, contextlib.ExitStack() as stack:

        def start(*arguments, url=None, **options):
            words = ["mcp", *map(str, arguments)]
            server = url or StdioServerParameters(command=YOGCFG, args=words, env=dict(os.environ))
            client = portal.wrap_async_context_manager(Client(server, **options))
            return Agent(portal, stack.enter_context(client))

        yield start


@pytest.fixture
def source():
    """A file of the project, which is the current folder."""
    Path("parser.py").write_text("def parse(): ...\n")
    return Path("parser.py")
