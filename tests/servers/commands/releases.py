"""Releases of one scripted server, and what a workspace holds of it, read without yogcfg."""

from ruamel.yaml import YAML

from tests.scripted_server import ScriptedServer, tool

READ = tool("read", "Reads a note.", read_only=True, path={"type": "string"})
NEW_READ = tool("read", "Reads a note.", read_only=True, path={"type": "array"})


class Releases:
    def __init__(self, folder):
        self.one = ScriptedServer(folder / "one", tools=[READ, tool("wipe"), tool("write")])
        self.two = ScriptedServer(folder / "two", tools=[NEW_READ, tool("erase"), tool("write")])
        self.three = ScriptedServer(folder / "three", tools=[READ, tool("wipe"), tool("sing")])


def entry(repo, workspace="default", server="notes"):
    return YAML(typ="safe").load(repo.show("mcp-servers.yaml", workspace))["servers"][server]


def version(repo, workspace="default", server="notes"):
    """The release that the command starts, and the tools that are pinned."""
    folder = f"descriptions/servers/{server}/"
    files = [path.removeprefix(folder) for path in repo.files(workspace) if path.startswith(folder)]
    release = entry(repo, workspace, server)["args"][-1].rpartition("/")[2]
    return release, " ".join(file.removesuffix(".json") for file in files)


def held(repo, role="worker", workspace="default"):
    tools = YAML(typ="safe").load(repo.show("providers.yaml", workspace))["roles"][role]["tools"]
    return " ".join(sorted(name.removeprefix("mcp__notes__") for name in tools))


ONE, TWO, THREE = (
    ("one", "read wipe write"),
    ("two", "erase read write"),
    ("three", "read sing wipe"),
)
