import json
import threading

import pytest

from tests.commands import finish, spawn
from tests.repositories import FIXTURES, GitRepo, config

CASES = FIXTURES / "yaml"


def test_a_grant_and_its_description_land_in_one_commit(repo, cli):
    stale = repo.commit(config("bash, multi_tool") | {"descriptions/tools/clients.json": None})

    ran = cli("converge", "--json")

    (workspace,) = ran.json["workspaces"]
    assert (ran.code, workspace["status"], workspace["tip"]) == (0, "clean", stale)
    assert workspace["commit"] == repo.tip()
    assert repo.git("diff", "--name-only", stale, repo.tip()).split() == [
        "descriptions/tools/clients.json",
        "providers.yaml",
    ]
    assert b"tools: [bash, clients]\n" in repo.show("providers.yaml")
    assert repo.git("log", "-1", "--format=%P%n%an%n%s%n%(trailers)").splitlines() == [
        stale,
        "Operator",
        "converge default: grant clients, prune multi_tool",
        "Yogcfg-Operation: converge",
        "Yogcfg-Policy: built-in yog",
    ]
    repo.fsck()


@pytest.mark.parametrize("command", [["drift", "--diff"], ["converge", "--dry-run"]])
def test_looking_writes_nothing(repo, cli, command):
    repo.commit(config("bash, multi_tool"))
    before = repo.state()
    assert "prune multi_tool from worker" in cli(*command).out
    assert repo.state() == before


def test_drift_prints_the_patch_that_converge_commits(repo, cli, tmp_path):
    repo.commit(config("multi_tool") | {"descriptions/tools/clients.json": None})
    clone = repo.clone(tmp_path / "clone")
    clone.git(
        "apply", "--index", input=cli("drift", "--diff", "--json").json["workspaces"][0]["diff"]
    )
    cli("converge")
    assert clone.git("write-tree") == repo.git("rev-parse", "config/default^{tree}")


def test_a_clean_workspace_gets_no_commit_and_no_object(repo, cli):
    before = repo.state()
    assert cli("converge", "--json").json["workspaces"][0]["commit"] is None
    assert repo.state() == before


def test_a_refused_workspace_does_not_stop_the_others(repo, cli):
    repo.commit(config("multi_tool"))
    for name in ("broken", "stale"):
        repo.branch(f"config/{name}")
    broken = repo.commit({"providers.yaml": "roles: [\n"}, "config/broken")

    ran = cli("converge", "--json")

    assert ran.code == 2
    assert [each["status"] for each in ran.json["workspaces"]] == ["clean", "error", "clean"]
    assert "config/broken: providers.yaml:" in ran.err
    assert repo.tip("broken") == broken
    assert cli("drift", "--exclude", "bro*").code == 0


def test_a_problem_does_not_block_the_other_fixes(repo, cli):
    repo.commit(config("multi_tool") | {"souls/reviewer.md": None})
    ran = cli("converge", "--json")
    assert (ran.code, ran.json["status"]) == (1, "drift")
    assert b"[clients]" in repo.show("providers.yaml")


def test_expect_refuses_a_tip_that_has_moved(repo, cli):
    seen = repo.commit(config("multi_tool"))
    moved = repo.commit({"facts.md": "new"})
    ran = cli("converge", "--expect", seen, "--json")
    assert (ran.code, ran.json["workspaces"][0]["error"]["code"]) == (2, "tip-moved")
    assert repo.tip() == moved
    assert cli("converge", "--expect", moved[:8]).code == 0
    assert repo.git("rev-parse", "config/default^") == moved


def test_an_executable_file_stays_executable(repo, cli):
    repo.commit({"providers.yaml": ("100755", config("multi_tool")["providers.yaml"])})
    assert cli("converge").code == 0
    assert repo.git("ls-tree", "config/default", "providers.yaml").startswith("100755")


@pytest.mark.parametrize("case", sorted(path.name for path in CASES.iterdir() if path.is_dir()))
def test_each_case_is_byte_exact_or_refused_for_its_cause(repo, cli, case):
    tip = repo.commit({"providers.yaml": (CASES / case / "in.yaml").read_bytes()})
    ran = cli("converge", "--policy", CASES / "policy.yaml")
    if (refusal := CASES / case / "refuse.txt").exists():
        assert (ran.code, repo.tip()) == (2, tip)
        assert refusal.read_text().partition(":")[0] in ran.err
    else:
        assert repo.show("providers.yaml") == (CASES / case / "want.yaml").read_bytes()
        assert cli("drift", "--policy", CASES / "policy.yaml").code == 0


def test_every_litany_template_converges_once_on_the_expected_lines(corpora, tmp_path, cli):
    tools = "apply_patch bash cd dispatch load_skill message multi_tool python read_file"
    tools += " read_tool_output remember search_history"
    templates = sorted((corpora / "litany").iterdir())
    assert templates
    for template in templates:
        files = {path.name: path.read_text() for path in template.iterdir()}
        files |= {f"descriptions/tools/{tool}.json": "{}" for tool in tools.split()}
        roles = ("worker", "compactor", "reviewer", "planner", "titler")
        repo = GitRepo.create(tmp_path / template.name)
        needed = {path: config()[path] for path in ("version", "manifest.yaml", "workflow.yaml")}
        repo.commit(needed | files | {f"souls/{role}.md": role for role in roles})

        assert [cli("converge", "-C", repo.path).code for _ in range(2)] == [0, 0]

        assert repo.count() == 2
        grant = next(
            x for x in files["providers.yaml"].splitlines() if x.startswith("    tools: [")
        )
        wanted = {"providers.yaml": (grant, grant.replace(" multi_tool,", "")[:-1] + ", clients]")}
        if "manifest.yaml" in files:
            last = "      - descriptions/**\n"
            wanted["manifest.yaml"] = (last, last + "      - instructions/**\n")
        for path, (old, new) in wanted.items():
            assert repo.show(path).decode() == files[path].replace(old, new, 1)
        changed = repo.git("diff", "--name-only", "config/default^!").split()
        assert set(changed) == {*wanted, "descriptions/tools/clients.json"}


def test_no_input_of_the_yaml_test_suite_is_clean_or_edited(corpora, repo, cli):
    lines = (corpora / "yaml-test-suite" / "cases.jsonl").read_text().splitlines()
    stream = b""
    for number, line in enumerate(lines):
        data = json.loads(line)["yaml"].encode()
        stream += b"commit refs/heads/config/case-%d\n" % number
        stream += b"committer a <a@example.com> 0 +0000\ndata 0\nfrom %s\n" % repo.tip().encode()
        stream += b"M 100644 inline providers.yaml\ndata %d\n%s\n" % (len(data), data)
    repo.git("fast-import", "--quiet", input=stream)
    before = repo.state()
    workspaces = cli("converge", "case-*", "--json").json["workspaces"]
    assert len(workspaces) == len(lines)
    assert "clean" not in {workspace["status"] for workspace in workspaces}
    assert repo.state() == before


def test_sixteen_racers_beside_git_make_one_commit_and_lose_nothing(repo):
    repo.commit(config("bash, multi_tool"))
    racers = [spawn("converge", "--json") for _ in range(16)]
    acknowledged = []

    def write_with_git(writer):
        while any(racer.poll() is None for racer in racers):
            try:
                acknowledged.append(repo.commit({f"notes/{writer}-{len(acknowledged)}": "x"}))
            except AssertionError as lost_race:
                assert "cannot lock ref" in str(lost_race)

    writers = [threading.Thread(target=write_with_git, args=(name,)) for name in "ab"]
    for writer in writers:
        writer.start()
    results = [finish(racer) for racer in racers]
    for writer in writers:
        writer.join()

    assert [ran.out for ran in results if ran.code] == []
    (made,) = filter(None, (ran.json["workspaces"][0]["commit"] for ran in results))
    assert repo.git("log", "--format=%H", "--grep=^converge") == made
    assert acknowledged
    assert set(acknowledged) <= set(repo.git("rev-list", "config/default").split())
    assert len([path for path in repo.files() if path.startswith("notes/")]) == len(acknowledged)
    assert b"[bash, clients]" in repo.show("providers.yaml")
