"""All that it takes to start the server behind a proxy. It loads neither Git nor YAML."""

import contextlib
import json
import os
from collections.abc import Callable
from typing import NamedTuple, Self

from yogcfg.base.text import one_line
from yogcfg.errors import YogcfgError
from yogcfg.servers.connection.process import ServerProcess
from yogcfg.servers.entries import Server, parse_server
from yogcfg.servers.variables import handed_on


def to_stderr(line: str) -> None:
    with contextlib.suppress(OSError):  # a host that has closed its log still wants its tools
        os.write(2, f"{one_line(line)}\n".encode())


class ServerStart(NamedTuple):
    """The entry as it is committed, so no variable's value is in it, and what we add to it."""

    workspace: str
    server: Server
    variables: dict[str, str]

    def run(self, log: Callable[[str], None] = to_stderr) -> ServerProcess:
        given = handed_on(os.environ)
        try:
            return ServerProcess(self.server, given | self.variables, log)
        except YogcfgError as error:
            raise error.within(self.workspace) from None

    def dumps(self) -> str:
        return json.dumps([self.workspace, self.server.name, self.server.fields(), self.variables])

    @classmethod
    def loads(cls, text: str) -> Self:
        workspace, name, fields, variables = json.loads(text)
        return cls(workspace, parse_server(name, fields), variables)
