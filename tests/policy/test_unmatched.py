import pytest

from tests.repositories import GitRepo

POLICY = ".yogcfg/policy.yaml"
BASE = "version: 2\nengine: claude-code\n"
ROLES = "roles:\n  main:\n    tools: [Read]\n"
SERVER = {
    "mcp-servers.yaml": "servers: {db: {command: a}}\n",
    "descriptions/servers/db/drop_table.json": '{"name": "drop_table", "inputSchema": {}}',
    "descriptions/servers/db/run.query.json": '{"name": "run.query", "inputSchema": {}}',
}


@pytest.fixture
def repo(tmp_path, monkeypatch):
    """Only `lab` has a server, and the role `tester`."""
    made = GitRepo.create(tmp_path / "store")
    root = made.commit({POLICY: BASE, "providers.yaml": ROLES})
    tester = {"providers.yaml": ROLES + "  tester:\n    tools: []\n"}
    made.commit({**SERVER, **tester}, "config/lab", parent=root)
    monkeypatch.setenv("YOGCFG_REPO", str(made.path))
    return made


@pytest.mark.parametrize(
    ("entry", "said"),
    [
        ("deny: [{tools: [mcp__db__drop_tabel]}]", "did you mean mcp__db__drop_table"),
        ("deny: [{tools: ['mcp__bd__*'], workspaces: [lab]}]", "denies mcp__bd__*, and no"),
        ("deny: [{tools: [mcp__db__no.such]}]", "denies mcp__db__no.such, and no"),
        ("deny: [{tools: [Nonesuch]}]", "denies Nonesuch, and no workspace has such a tool"),
        ("deny: [{tools: [Bash], roles: ['tset*']}]", "tset*, and no workspace has such a role"),
        ("roles: {'tset*': {prune: true}}", "has settings for tset*"),
        ("retired: [WebFecth]", "did you mean WebFetch"),
    ],
)
def test_what_matches_nothing_in_any_workspace_is_noted_once(repo, cli, entry, said):
    repo.commit({POLICY: BASE + entry})
    ran = cli("drift", "--strict", "--json")
    (found,) = [each for row in ran.json["workspaces"] for each in row["findings"]]
    assert (ran.code, found["code"]) == (1, "no-effect") and said in found["message"]


@pytest.mark.parametrize(
    "entry",
    [
        "deny: [{tools: [mcp__db__drop_table, 'mcp__*__drop_*', mcp__db__run.query]}]",
        "deny: [{tools: [MultiEdit, Bash], roles: [tester]}]",
        "roles: {'test*': {prune: true}}",
        "retired: [WebFetch, mcp__db__drop_table]",
    ],
)
def test_a_match_in_one_workspace_is_enough(repo, cli, entry):
    repo.commit({POLICY: BASE + entry})
    assert cli("drift", "--strict").code == 0


def test_a_retired_name_that_nearly_matches_a_grant_is_noted(repo, cli):
    repo.commit({POLICY: BASE + "retired: [read]"})
    assert "retires read, which does not match Read" in cli("drift", "lab").out
