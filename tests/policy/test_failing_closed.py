import json

import pytest

from tests.policy.checking import POLICY, codes, grants, row
from tests.repositories import config

V2 = "version: 2\n"
YOG = V2 + "engine: yog\n"
SCHEMA = {"type": "object"}


def listing(*tools, **more):
    return json.dumps({"tools": [{"name": n, "inputSchema": SCHEMA} for n in tools], **more})


def test_a_retired_tool_is_a_problem_in_any_role_until_a_glob_prunes_it(repo, cli):
    repo.commit({POLICY: V2 + "retired: [read_*]\n"})
    assert codes() == ["drift", "retired-grant", "retired-grant"]
    repo.commit({POLICY: YOG + "retired: [read_*]\nroles: {'*': {prune: true}}\n"})
    assert cli("converge").code == 0
    assert grants(repo) == {"worker": ["bash", "clients"], "reviewer": []}


@pytest.mark.parametrize("key", ["reviewer", "rev*"])
def test_the_most_specific_key_of_roles_wins(repo, cli, key):
    roles = f"roles: {{'*': {{prune: true}}, {key}: {{prune: false}}, 'r*': {{prune: true}}}}\n"
    repo.commit({POLICY: YOG + "retired: [read_file]\n" + roles})
    cli("converge")
    assert grants(repo) == {"worker": ["bash", "clients"], "reviewer": ["read_file"]}


def test_a_tool_that_nothing_provides_gets_a_note_in_a_role_that_is_not_pruned(repo):
    repo.commit({POLICY: V2 + "engine: litany@0.0.12\n", **config("bash, multi_toll")})
    repo.commit({"descriptions/tools/multi_toll.json": json.dumps(SCHEMA)})
    assert codes() == ["clean", "not-provided"]


@pytest.mark.parametrize(
    ("version", "optional", "files", "want"),
    [
        (1, "", {}, ["clean", "rule-skipped"]),
        (1, "", {"s.json": "{}"}, ["clean", "rule-skipped"]),
        (1, ", optional: false", {}, ["drift", "missing-file"]),
        (2, "", {}, ["drift", "missing-file"]),
        (2, ", optional: true", {}, ["clean"]),
        (2, "", {"s.json": "{}"}, ["drift", "edit"]),
        (2, ", optional: true", {"s.json": "{}"}, ["drift", "edit"]),
    ],
)
def test_what_is_missing_counts_by_the_policys_version(repo, version, optional, files, want):
    rule = f"{{file: s.json, path: [permissions, deny], add: [Bash]{optional}}}"
    repo.commit({POLICY: f"version: {version}\nrules: [{rule}]\n", **files})
    assert codes() == want


@pytest.mark.parametrize("mode", ["120000", "160000"])
@pytest.mark.parametrize("folder", [".yogcfg", "descriptions", "descriptions/tools", "etc"])
def test_a_link_on_the_way_to_a_file_is_an_error_and_never_absence(repo, cli, folder, mode):
    rule = "rules: [{file: etc/a.yaml, path: [a], set: 1, optional: true}]\n"
    repo.commit({POLICY: V2 + rule})
    inside = [path for path in repo.files() if path.startswith(f"{folder}/")]
    repo.commit(dict.fromkeys(inside) or {"other": ""})
    repo.commit({folder: (mode, "elsewhere")})
    ran = cli("drift")
    assert ran.code == 2 and folder in ran.out + ran.err


def test_workspaces_that_differ_only_in_a_soul_get_their_own_verdicts(repo, cli):
    repo.branch("config/soulless")
    repo.commit({"souls/worker.md": None}, "config/soulless")
    rows = cli("drift", "--json").json["workspaces"]
    assert [each["status"] for each in rows] == ["clean", "drift"]


def test_a_tools_text_is_written_for_litany_and_a_change_to_it_is_drift(repo, cli):
    def offer(text, version=2):
        tools = json.dumps([{"name": "fetch", "description": text, "inputSchema": SCHEMA}])
        policy = "engine: litany\ntools_from: [t.json]\nroles: {worker: {require: [fetch]}}\n"
        repo.commit({POLICY: f"version: {version}\n{policy}", ".yogcfg/t.json": tools})

    offer("Gets a page.")
    assert cli("converge").code == 0
    assert b"Gets a page." in repo.show("descriptions/skills/fetch.md")
    offer("Gets and posts.", version=1)
    assert row()["status"] == "clean"
    offer("Gets and posts.")
    assert codes()[:2] == ["drift", "describe"]

    tip = repo.commit({"descriptions/skills/fetch.md": "---\nname: fetch\n---\nMy own notes\n"})
    assert (cli("converge").code, repo.tip()) == (1, tip)


def test_yog_gets_a_row_for_what_it_would_remove(repo):
    policy = V2 + "engine: yog\ntools: {fetch: {type: object}}\n"
    repo.commit({POLICY: policy, **config("clients, fetch")})
    assert any("`fetch: opaque`" in note for note in row()["notes"])
    repo.commit({"capability.yaml": "rules:\n  fetch: opaque\n"})
    assert "not-vouched" not in codes()


def test_a_saved_reply_in_a_folder_is_a_list_of_tools(repo, cli):
    policy = V2 + "tools_from: [lists]\nroles: {worker: {require: all}}\n"
    repo.commit({POLICY: policy, ".yogcfg/lists/web.json": listing("get", "put")})
    assert cli("converge").code == 0
    assert grants(repo)["worker"][-2:] == ["get", "put"]


@pytest.mark.parametrize(
    "other",
    [
        [{"name": "odd", "inputSchema": {"type": 7}}],
        [{"name": "odd", "inputSchema": {"type": "object", "title": t}} for t in "ab"],
    ],
)
def test_an_unusable_tool_matters_only_where_it_is_wanted(repo, other):
    lists = {f".yogcfg/lists/{n}.json": json.dumps({"tools": [t]}) for n, t in enumerate(other)}
    repo.commit({POLICY: V2 + "tools_from: [lists]\n", **lists})
    assert row()["status"] == "clean"
    repo.commit({POLICY: V2 + "tools_from: [lists]\nroles: {worker: {require: [odd]}}\n"})
    assert codes()[:2] == ["drift", "unusable-tool"]


def test_an_empty_cursor_marks_a_partial_list(repo, cli):
    repo.commit({POLICY: V2 + "tools_from: [t.json]\n", ".yogcfg/t.json": listing(nextCursor="")})
    assert "nextCursor" in cli("drift").err


def test_plain_config_needs_no_providers_file(repo):
    repo.commit({"providers.yaml": None, POLICY: V2})
    assert codes() == ["clean"]
    for more in ("engine: claude-code\n", "roles: {'*': {prune: true}}\n"):
        repo.commit({POLICY: V2 + more})
        assert codes() == ["drift", "missing-file"]


@pytest.mark.parametrize(
    "path",
    [".claude/agents/a.md", "sub/CLAUDE.md", ".MCP.json", ".codex/c.toml", "AGENTS.md", "ops/a.sh"],
)
def test_a_child_cannot_bring_a_control_file_unguarded(repo, cli, path):
    repo.commit({POLICY: V2 + "control: ['ops/*.sh']\n"})
    cli("fork", "default", "kid")
    repo.commit({path: "{}\n"}, "config/kid")
    assert path in cli("join", "kid").err and path not in repo.files()
    assert cli("join", "kid", "--allow", "control").code == 0
