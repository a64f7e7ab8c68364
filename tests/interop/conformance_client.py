"""What the conformance suite runs as its client: a user at the command line, and then a host.

Only yogcfg speaks to the server. The host speaks to the proxy, and the browser follows redirects.
"""

import json
import os
import sys
import urllib.request
import webbrowser

import yogcfg
from tests.mcp_client import Client


def main(url):
    scenario = os.environ["MCP_CONFORMANCE_SCENARIO"]
    given = json.loads(os.environ.get("MCP_CONFORMANCE_CONTEXT", "{}"))
    if scenario == "auth/basic-cimd":
        given["client_id"] = "https://conformance-test.local/client-metadata.json"  # never fetched
    os.environ["YOGCFG_CLIENT_SECRET"] = given.get("client_secret", "")
    webbrowser.open = lambda address: urllib.request.urlopen(address).close() or True

    repository = yogcfg.open()
    try:
        login = scenario.startswith("auth/")
        repository.server_add("s", url=url, login=login, client_id=given.get("client_id"))
    except yogcfg.YogcfgError as error:
        if error.code == "no-tools":  # the scenario is about what comes before them
            return
        raise
    repository.grant("worker", ["mcp__s__*"])
    host = Client(["yogcfg", "proxy", "s", "--role", "worker"])
    try:
        host.greet(elicitation={"form": {}})
        for name in host.names():
            reply = call(host, name)
            if "run yogcfg server login s" in reply.get("error", {}).get("message", ""):
                repository.server_login("s")
                reply = call(host, name)
            assert "result" in reply, reply
    finally:
        host.close()


def call(host, name):
    """A form is accepted as it is first shown, with its defaults."""
    id = host.start("tools/call", name=name, arguments={"a": 2, "b": 3})
    while "method" in (message := host.take(lambda each: "id" in each)):
        fields = message["params"]["requestedSchema"]["properties"]
        content = {key: field["default"] for key, field in fields.items()}
        host.send(id=message["id"], result={"action": "accept", "content": content})
    assert message["id"] == id
    return message


if __name__ == "__main__":
    main(sys.argv[1])
