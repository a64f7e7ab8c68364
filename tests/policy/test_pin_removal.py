from tests.repositories import config

PIN = "descriptions/servers/db/read.json"


def test_a_pin_can_be_removed_only_once_its_tool_is_revoked(repo, cli):
    pin = '{"name": "read", "inputSchema": {"type": "object"}}'
    files = {"mcp-servers.yaml": "servers: {db: {command: a}}\n", PIN: pin}
    policy = {".yogcfg/policy.yaml": "version: 2\nengine: claude-code\n"}
    repo.commit({**files, **policy, **config("mcp__db__read")})
    before = repo.tip()

    refused = cli("file", "rm", PIN, "--allow", "control")

    assert (refused.code, repo.tip()) == (2, before) and "mcp__db__read" in refused.err
    assert cli("revoke", "worker", "mcp__db__read").code == 0
    assert cli("file", "rm", PIN, "--allow", "control").code == 0
