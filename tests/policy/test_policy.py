import json

import pytest

from tests.repositories import GitRepo, config

POLICY = ".yogcfg/policy.yaml"
PRUNE = "version: 1\nengine: litany@0.0.12\nroles: {worker: {prune: true}}\n"


def checked(cli, *arguments):
    return cli("drift", "--json", *arguments).json["workspaces"][0]


def grant(repo, workspace="default"):
    line = repo.show("providers.yaml", workspace).decode().splitlines()[4]
    return line.removeprefix("    tools: [").removesuffix("]")


def test_the_option_beats_the_committed_policy_which_beats_the_built_in(repo, cli, monkeypatch):
    assert cli("drift", "--json").json["policy"] == "built-in yog"
    repo.commit({POLICY: "version: 1\n"})
    assert cli("drift", "--json").json["policy"] == "config/default:.yogcfg/policy.yaml"
    monkeypatch.setenv("YOGCFG_POLICY", "litany")
    assert cli("drift", "--json").json["policy"] == "built-in litany"
    assert cli("drift", "--json", "--policy", "yog").json["policy"] == "built-in yog"


def test_another_branchs_policy_and_capability_are_ignored(repo, cli):
    repo.branch("config/child")
    own = {POLICY: "version: 1\n", "capability.yaml": "rules: {mine: read}\n"}
    repo.commit(config("clients, mine", **own), "config/child")
    assert cli("converge", "child").code == 0
    assert grant(repo, "child") == "clients"


def test_without_default_only_what_needs_it_fails(tmp_path, cli):
    repo = GitRepo.create(tmp_path / "r")
    repo.commit(config(), "config/solo")
    assert cli("drift", "-C", repo.path, "--json").error == "no-default"
    assert cli("drift", "-C", repo.path, "--policy", "yog").code == 0
    repo.commit(config("clients, box_shell"), "config/solo")
    assert checked(cli, "-C", repo.path, "--policy", "yog")["error"]["code"] == "no-default"


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("version: 1\nroles:\n  worker:\n    requires: [a]\n", [":4: unknown key", "mean require"]),
        ("version: 1\nrules:\n- {file: a, path: [b], ad: [c]}\n", [":3: unknown key ad", "add?"]),
        ("verison: 1\n", [":1: unknown key verison", "did you mean version"]),
        ("version: 4\nnew: 1\n", ["version 4", "upgrade"]),
        ("", ["version: 2"]),
        ("version: 1\nengine:\n", [":2: engine"]),
        ("version: 1\nengine:\xa0yog\nroles:\n", ["line 2 has a no-break space"]),
        ("version: 1\nengine: litany@9\n", [":2: unknown engine", "0.0.10 or newer"]),
        ("version: 1\ntools: {../../x: {}}\n", ["cannot name a file"]),
        ("version: 1\ntools: {x: {type: 7}}\n", [":2: not valid JSON Schema"]),
        ("version: 1\ntools: {x: {maximum: .inf}}\n", [":2: not valid JSON Schema"]),
        ("version: 1\nengine: yog\nroles: {a: {require: [multi_tool]}}\n", ["is retired"]),
        ("version: 1\nrules: [{file: a, path: [b], set: 1, delete: true}]\n", ["one action"]),
        ("version: 1\nrules: [{file: ./capability.yaml, path: [b], set: 1}]\n", ["own inputs"]),
        ("version: 1\nrules: [{file: .yogcfg/policy.yaml, path: [b], set: 1}]\n", ["own inputs"]),
        ("version: 1\nrules: [{file: ../a, path: [b], set: 1}]\n", ["leaves the workspace"]),
        ("version: 1\nrules: [{file: a, path: [b], set: !env X}]\n", [":2: rules[0].set", "!env"]),
        ("version: 1\ntools_from: [absent/]\n", ["does not exist"]),
        ("version: 1\ntools_from: [/etc]\n", ["only its own commit"]),
        ("version: 1\ntools_from: [../souls]\n", ["holds no <name>.json"]),
        (
            "version: 1\nrules:\n- {file: manifest.yaml, path: [a], set: 1}\n"
            "- {file: manifest.yaml, path: [a], set: 2}\n",
            ["undoes its own edits"],
        ),
    ],
)
def test_a_bad_policy_is_refused_with_its_cause(repo, cli, text, said):
    tip = repo.commit({POLICY: text})
    ran = cli("converge")
    assert (ran.code, repo.tip()) == (2, tip)
    assert all(words in ran.err for words in said), ran.err


def test_keys_whose_entries_are_commented_out_mean_nothing(repo, cli):
    repo.commit({POLICY: "version: 1\ntools:\nretired:\nroles:\n  worker:\nrules:\nledger:\n"})
    assert cli("drift").code == 0


def test_a_committed_policy_reads_its_sources_from_its_commit(repo, cli, tmp_path):
    (tmp_path / "pool").mkdir()
    (tmp_path / "pool" / "on_disk.json").write_text("{}")
    reply = {"result": {"tools": [{"name": "fetch", "inputSchema": {"required": ["url"]}}]}}
    policy = "version: 1\ntools_from: [pool/, ../mcp.json]\nroles: {worker: {require: all}}\n"
    pooled = '{ "type":  "object" }\n'
    repo.commit({POLICY: policy, ".yogcfg/pool/grep.json": pooled, "mcp.json": json.dumps(reply)})
    assert cli("converge").code == 0
    assert grant(repo) == "bash, read_file, clients, fetch, grep"
    assert repo.show("descriptions/tools/grep.json").decode() == pooled
    assert repo.record("descriptions/tools/fetch.json") == {"required": ["url"]}


@pytest.mark.parametrize(
    "reply",
    [
        {"error": {"code": -1}},
        {"tools": []},
        {"tools": [{"name": "a", "inputSchema": {}}], "nextCursor": "2"},
        {"tools": [{"name": "a", "inputSchema": {}}], "nextCursor": ""},
        {"result": {"tools": [{"name": "a", "inputSchema": {}}], "nextCursor": ""}},
    ],
)
def test_a_partial_or_failed_reply_is_never_a_short_catalog(repo, cli, tmp_path, reply):
    (tmp_path / "mcp.json").write_text(json.dumps(reply))
    (tmp_path / "p.yaml").write_text(PRUNE + "tools_from: [mcp.json]\n")
    ran = cli("converge", "--policy", tmp_path / "p.yaml")
    assert (ran.code, repo.count()) == (2, 1)
    assert "mcp.json" in ran.err


def test_an_unpinned_engine_keeps_a_described_tool_and_a_pinned_one_prunes_it(repo, cli):
    repo.commit(
        config("clients, newer, multi_tool, typo") | {"descriptions/tools/newer.json": "{}"}
    )
    cli("converge")
    assert grant(repo) == "clients, newer"
    assert "only because this commit describes it" in checked(cli)["notes"][0]
    assert (cli("drift").code, cli("drift", "--strict").code) == (0, 1)
    repo.commit({POLICY: PRUNE})
    cli("converge")
    assert grant(repo) == ""


def test_only_well_formed_capability_rows_vouch(repo, cli):
    rows = "rules:\n  box_: open-world\n  exact: read\n  exact: nonsense\n  odd: nonsense\n"
    rows += "  two words: read\n  pre: read\n  multi_tool: read\n"
    tools = "box_shell, exact, odd, two, prefix, multi_tool, write_summary"
    repo.commit(config(tools) | {POLICY: PRUNE, "capability.yaml": rows})
    assert "prune odd from worker: its row in capability.yaml" in cli("converge").out
    assert grant(repo) == "box_shell, exact, write_summary"


@pytest.mark.parametrize("text", ["rules: [a\n", "rules: [box_]\n", "- a\n"])
def test_an_unreadable_capability_file_prunes_nothing(repo, cli, text):
    tip = repo.commit(config("box_shell") | {"capability.yaml": text})
    ran = cli("converge")
    assert (ran.code, repo.tip()) == (2, tip)
    assert "capability.yaml" in ran.err


def test_require_all_grants_what_has_a_schema_and_reports_the_rest(repo, cli):
    policy = "version: 1\nengine: litany\nroles: {worker: {require: all}}\n"
    described = {f"descriptions/tools/{name}.json": "{}" for name in ("write_summary", "stray")}
    repo.commit(config("bash") | described | {POLICY: policy})
    assert cli("converge").code == 1
    assert grant(repo) == "bash, python, read_file"
    assert any("requires remember" in problem for problem in checked(cli)["problems"])


def test_a_required_tool_that_would_be_pruned_is_a_problem_and_not_a_loop(repo, cli):
    policy = "version: 1\nengine: litany@0.0.10\nroles: {worker: {require: [clients], prune: true}}"
    repo.commit({POLICY: policy})
    assert [cli("converge").code for _ in range(2)] == [1, 1]
    assert (repo.count(), grant(repo)) == (3, "bash, read_file")


def test_the_policys_schema_wins_by_meaning_and_the_engines_only_fills_in(repo, cli):
    tools = "tools:\n  bash: {type: object}\n  read_file: {type: object, required: [path]}\n"
    repo.commit({POLICY: "version: 1\nengine: yog\n" + tools})
    assert [each["path"] for each in checked(cli)["changes"]] == [
        "descriptions/tools/read_file.json"
    ]
    repo.commit({"descriptions/tools/clients.json": '{"type": 7}'})
    cli("converge")
    assert repo.record("descriptions/tools/clients.json")["required"] == ["op"]


@pytest.mark.parametrize(
    ("files", "code"),
    [
        ({"descriptions/tools/read_file.json": None}, "no-schema"),
        ({"descriptions/tools/bash.json": "{"}, "invalid-description"),
        ({"descriptions/tools/bash.json": '{"$schema": [], "type": 1}'}, "invalid-description"),
        ({"descriptions/tools/bash.json": ("120000", "python.json")}, "invalid-description"),
        ({"souls/reviewer.md": None}, "missing-soul"),
        ({"providers.yaml": None}, "missing-file"),
        ({POLICY: "version: 1\nroles: {planner: {prune: true}}"}, "missing-role"),
        ({"providers.yaml": "roles: {worker: {provider: a}}"}, "incomplete-role"),
        ({"providers.yaml": "models: {}\nroles: {worker: {provider: a, model: b}}"}, "refused-key"),
    ],
)
def test_what_needs_a_person_is_a_problem(repo, cli, files, code):
    repo.commit(files)
    workspace = checked(cli)
    assert workspace["status"] == "drift"
    assert [each["code"] for each in workspace["findings"] if each["kind"] == "problem"] == [code]


def test_a_schema_may_refer_elsewhere_and_use_any_regex_dialect(repo, cli):
    schema = {"$schema": "urn:unknown", "$ref": "urn:elsewhere", "pattern": r"^\p{L}+$"}
    repo.commit({"descriptions/tools/bash.json": json.dumps(schema)})
    assert cli("drift").code == 0


def test_a_granted_name_cannot_reach_outside_the_descriptions(repo, cli):
    repo.commit(config("../../x") | {POLICY: "version: 1\n", "x.json": "{}"})
    assert [each["code"] for each in checked(cli)["findings"]] == ["invalid-tool-name"]


def test_a_role_that_the_policy_does_not_name_is_never_edited(repo, cli):
    text = config()["providers.yaml"].replace("[read_file]", "[multi_tool]")
    tip = repo.commit({"providers.yaml": text})
    assert (cli("converge").code, repo.tip()) == (1, tip)
    assert "multi_tool is granted to reviewer though it is retired" in checked(cli)["problems"][0]


def test_rules_edit_yaml_and_json_and_skip_what_is_missing(repo, cli):
    policy = """version: 1
rules:
  - {file: workflow.yaml, path: [tool_control, command], set: /opt/control}
  - {file: workflow.yaml, path: [budgets], delete: true}
  - {file: settings.json, path: [deny], add: [rm], remove: [ls]}
  - {file: settings.json, path: [absent], add: [x]}
  - {file: absent.yaml, path: [a], set: 1}
  - {file: providers.yaml, path: [roles, reviewer, tools], add: [undescribed]}
"""
    workflow = "retry: 3  # why\nbudgets:\n  max_depth: 5\n"
    repo.commit({POLICY: policy, "workflow.yaml": workflow, "settings.json": '{"deny": ["ls"]}'})
    workspace = cli("converge", "--json").json["workspaces"][0]
    assert (
        repo.show("workflow.yaml") == b"retry: 3  # why\ntool_control:\n  command: /opt/control\n"
    )
    assert repo.show("settings.json") == b'{"deny": ["rm"]}'
    assert (len(workspace["notes"]), len(workspace["problems"])) == (2, 1)
    assert not checked(cli)["changes"]


@pytest.mark.parametrize("tools", ["\n      - clients", ' ["clients"]', " [clients]  # ours"])
def test_a_grant_that_yog_would_misread_gets_a_note(repo, cli, tools):
    repo.commit({"providers.yaml": config("X")["providers.yaml"].replace(" [X]", tools)})
    assert [each["code"] for each in checked(cli)["findings"]] == ["unreadable-by-yog"]
    assert not checked(cli, "--policy", "litany")["problems"]


def test_workspaces_that_differ_only_in_a_rules_file_get_their_own_plans(repo, cli):
    repo.branch("config/other")
    repo.commit({"manifest.yaml": "roles: {worker: {pinned: []}}"}, "config/other")
    statuses = [each["status"] for each in cli("drift", "--json").json["workspaces"]]
    assert statuses == ["clean", "drift"]


def test_a_number_in_a_rules_path_is_a_key_or_an_index_as_the_file_has_it(repo, cli):
    policy = """version: 1
rules:
  - {file: net.yaml, path: [ports, 80], delete: true}
  - {file: net.yaml, path: [ports, 443, 0], set: tls}
  - {file: net.yaml, path: [api, 1.0], add: [b]}
"""
    repo.commit({POLICY: policy, "net.yaml": "ports:\n  80: [a]\n  443: [a]\napi: {1.0: [a]}\n"})
    assert cli("converge").code == 0
    assert repo.show("net.yaml") == b"ports:\n  443: [tls]\napi: {1.0: [a, b]}\n"


def test_a_rule_for_a_file_of_another_format_is_never_clean(repo, cli):
    policy = "version: 1\nrules: [{file: a.ini, path: [budget], delete: true}]\n"
    repo.commit({POLICY: policy, "a.ini": "budget = 3\n"})
    assert checked(cli)["error"]["code"] == "not-a-mapping"


def test_findings_come_by_kind_and_give_the_lines_of_the_committed_file(repo, cli):
    policy = (
        "version: 1\nengine: litany\nroles: {gone: , worker: {prune: true}, b: {prune: true}}\n"
    )
    providers = """roles:
  worker:
    provider: acme
    model: &model large
    tools:
      - multi_tool
      - bash
  b:
    provider: acme
    model: *model
    tools: [multi_tool]
"""
    repo.commit({POLICY: policy, "providers.yaml": providers})
    found = [(each["code"], each["line"]) for each in checked(cli)["findings"]]
    assert found == [("prune", 6), ("prune", 11), ("missing-role", 1), ("missing-soul", 8)]
