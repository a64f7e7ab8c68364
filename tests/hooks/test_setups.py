"""The set-ups for CI and systemd, checked with their hosts' tools and by running their steps."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from tests.commands import YOGCFG
from tests.repositories import GitRepo, config, git

DRIFTING = config("bash, multi_tool")
FILES = {"github": ".github/workflows/yogcfg.yml", "gitlab": ".gitlab-ci.yml"}
TARGETS = {"github": "GITHUB_BASE_REF", "gitlab": "CI_MERGE_REQUEST_TARGET_BRANCH_NAME"}
SOURCE = "git+https://git.example.com/tools/yogcfg.git@v1#egg=yogcfg"


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not on PATH")


def steps(cli, kind, *options):
    """The shell steps: install, fetch and check."""
    setup = YAML().load(cli("hook", "print", kind, *options).out)
    if kind == "github":
        return [step["run"] for step in setup["jobs"]["drift"]["steps"] if "run" in step]
    return [*setup["yogcfg-drift"]["before_script"], *setup["yogcfg-drift"]["script"]]


def run(script, folder, **env):
    command = ["bash", "-euo", "pipefail", "-c", "".join(script)]
    return subprocess.run(command, cwd=folder, env=os.environ | env, capture_output=True, text=True)


def checkout(repo, folder, branch):
    """One commit on a detached HEAD, which is what both hosts give a job."""
    git(".", "init", "-q", folder)
    git(folder, "remote", "add", "origin", f"file://{repo.git_dir}")
    git(folder, "fetch", "--depth=1", "origin", branch)
    git(folder, "checkout", "--detach", "FETCH_HEAD")
    return folder


@pytest.fixture
def clone(repo, tmp_path, monkeypatch):
    made = repo.clone(tmp_path / "clone")
    monkeypatch.setenv("YOGCFG_REPO", str(made.path))
    return made


@pytest.mark.parametrize("kind", FILES)
def test_a_job_checks_every_workspace_that_the_remote_has_now(repo, cli, tmp_path, kind):
    repo.commit(DRIFTING, "config/team/a", parent=repo.tip())
    job = checkout(repo, tmp_path / "job", "config/default")
    failed = run(steps(cli, kind)[1:], job)
    assert failed.returncode == 1 and "config/team/a" in failed.stdout
    repo.git("branch", "-D", "config/team/a")
    assert run(steps(cli, kind)[1:], job).returncode == 0


@pytest.mark.parametrize("kind", FILES)
def test_a_request_is_judged_by_what_it_proposes(repo, cli, tmp_path, kind):
    repo.commit(DRIFTING, "widen", parent=repo.tip())
    repo.commit(config(), "fix", parent=repo.commit(DRIFTING, "config/old", parent=repo.tip()))
    for branch, target, code in [("widen", "config/default", 1), ("fix", "config/old", 0)]:
        job = checkout(repo, tmp_path / branch, branch)
        assert run(steps(cli, kind)[1:], job, **{TARGETS[kind]: target}).returncode == code


@pytest.mark.parametrize("kind", FILES)
def test_a_job_takes_its_policy_from_the_checkout(repo, cli, tmp_path, kind):
    repo.commit(DRIFTING | {"it's: mine.yaml": "version: 1\n"})
    job = checkout(repo, tmp_path / "job", "config/default")
    assert run(steps(cli, kind, "--policy", "it's: mine.yaml")[1:], job).returncode == 0


@pytest.mark.parametrize("kind", FILES)
@pytest.mark.parametrize("requirement", ["", "yogcfg==0.1"])
def test_no_job_installs_a_bare_name(cli, tmp_path, kind, requirement):
    done = run(steps(cli, kind)[0], tmp_path, YOGCFG_REQUIREMENT=requirement, PIP_NO_INDEX="1")
    assert done.returncode == 2 and "set the CI variable YOGCFG_REQUIREMENT" in done.stderr
    ran = cli("hook", "print", kind, "--requirement", requirement, "--json")
    assert ran.error == "invalid-input"


@needs("actionlint")
@pytest.mark.parametrize("options", [[], ["--requirement", SOURCE, "--policy", "a b.yaml"]])
def test_the_workflow_passes_actionlint(cli, options):
    workflow = cli("hook", "print", "github", *options).stdout
    subprocess.run(["actionlint", "-"], input=workflow, check=True)


@pytest.mark.parametrize("kind", FILES)
def test_a_ci_file_is_installed_once_updated_and_removed(clone, cli, kind):
    path = clone.path / FILES[kind]
    assert "YOGCFG_REQUIREMENT" in cli("hook", "install", kind).err
    assert path.read_text() == cli("hook", "print", kind).out
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert not cli("hook", "install", kind, "--json").json["changed"]
    cli("hook", "install", kind, "--requirement", SOURCE)
    assert SOURCE in path.read_text()
    cli("hook", "uninstall", kind)
    assert clone.git("status", "--porcelain") == ""


@pytest.mark.parametrize(
    ("pipeline", "stage"),
    [
        ("build:\r  script: [make]\r", "test"),
        ("# ours\nbuild:\n  script: [make]\n", "test"),
        ("stages: [.pre, lint, ship]\nbuild: {stage: ship, script: make}", "lint"),
        ("\ufeff---\r\nbuild:\r\n  script: |\r\n    make\r\n", "test"),
        (".a: &a\n  script: [make]\nb:\n  <<: *a\nc:\n  script: !reference [.a, script]\n", "test"),
    ],
)
def test_the_job_joins_a_pipeline_and_leaves_it_as_it_was(clone, cli, pipeline, stage):
    path = clone.path / FILES["gitlab"]
    path.write_bytes(pipeline.encode())
    assert cli("hook", "install", "gitlab", "--json").json["changed"]
    assert not cli("hook", "install", "gitlab", "--json").json["changed"]
    assert path.read_bytes().startswith(pipeline.encode())
    assert YAML().load(path)["yogcfg-drift"]["stage"] == stage
    cli("hook", "uninstall", "gitlab")
    assert path.read_bytes() == pipeline.encode()


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("github", "name: mine\n"),
        ("gitlab", "yogcfg-drift: {script: mine}\n"),
        ("gitlab", "{build: {script: make}}\n"),
    ],
)
def test_a_ci_file_with_no_room_for_us_is_left_alone(clone, cli, kind, text):
    path = clone.path / FILES[kind]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    assert cli("hook", "install", kind, "--json").error == "hook-conflict"
    assert not cli("hook", "uninstall", kind, "--json").json["changed"]
    assert path.read_text() == text


@pytest.mark.parametrize("kind", FILES)
@pytest.mark.parametrize(
    ("old", "new"), [("3.13", "3.12"), ("end yogcfg hook\n", "{}  tags: [a]\n")]
)
def test_a_ci_set_up_that_the_user_edited_is_theirs(clone, cli, kind, old, new):
    path = clone.path / FILES[kind]
    cli("hook", "install", kind)
    text = path.read_text().replace(old, new.format(old))
    path.write_text(text)
    assert cli("hook", "install", kind, "--json").error == "hook-edited"
    assert cli("hook", "uninstall", kind, "--json").error == "hook-edited"
    assert path.read_text() == text


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        ("install systemd", "print-only"),
        ("install github", "no-work-tree"),
        ("install pre-receive --policy absent.yaml", "unknown-policy"),
        ("install pre-receive --policy -", "usage"),
        ("install pre-receive --file elsewhere", "usage"),
        ("print systemd -w absent", "unknown-workspace"),
        ("print github --converge", "usage"),
        ("print travis", "usage"),
    ],
)
def test_a_set_up_that_could_not_work_is_refused(repo, cli, arguments, code):
    assert cli("hook", *arguments.split(), "--json").error == code


def test_the_unit_runs_this_program_on_this_repository(repo, cli):
    line = f"ExecStartPre={YOGCFG} converge config/default -C {repo.path} --policy litany\n"
    assert cli("hook", "print", "systemd", "--converge", "--policy", "litany").out.endswith(line)


@needs("systemd-analyze")
@pytest.mark.parametrize("name", ["plain", "100% sure", """it's "a" ${dir} \\ ; %h"""])
def test_the_unit_passes_systemd_analyze(cli, tmp_path, name):
    repo = GitRepo.create(tmp_path / name)
    repo.commit(config())
    (repo.path / "yogcfg").symlink_to(YOGCFG)
    ran = cli("hook", "print", "systemd", "-C", repo.path, "--program", repo.path / "yogcfg")
    unit = tmp_path / "agent.service"
    unit.write_text(f"[Service]\nExecStart=/bin/true\n{ran.out}")

    done = subprocess.run(["systemd-analyze", "verify", unit], capture_output=True, text=True)

    assert done.returncode == 0 and unit.name not in done.stderr, done.stderr
    if '"' in name:
        assert ran.out.endswith(r"""/it's \"a\" $${dir} \\ ; %%h" """.strip() + "\n")


def test_the_workflow_warns_unless_it_is_on_the_branch_that_github_schedules(clone, cli):
    install = ("hook", "install", "github", "--requirement", SOURCE)
    assert cli(*install).err == ""
    clone.git("switch", "-qc", "config/review")
    assert "default branch" in cli(*install).err


@pytest.mark.parametrize("kind", FILES)
def test_a_job_says_what_a_request_makes_wider(repo, cli, tmp_path, kind):
    open_policy = "version: 2\nengine: litany\n"
    repo.commit({".yogcfg/policy.yaml": open_policy + "deny: [{tools: [python]}]\n"})
    repo.commit({".yogcfg/policy.yaml": open_policy}, "tidy", parent=repo.tip())
    job = checkout(repo, tmp_path / "job", "tidy")
    done = run(steps(cli, kind)[1:], job, **{TARGETS[kind]: "config/default"})
    assert done.returncode == 0 and "the denial of python is lifted" in done.stdout


def test_the_manuals_workflow_approves_only_what_narrows(repo, tmp_path):
    page = (Path(__file__).parents[2] / "docs/proposals.md").read_text()
    workflow = YAML().load(page.partition("```yaml\n")[2].partition("```")[0])
    script = ['gh() { echo "gh $*"; }\n', workflow["jobs"]["approve"]["steps"][-1]["run"]]
    job = repo.clone(tmp_path / "job").path
    env = {"GITHUB_BASE_REF": "config/default", "GITHUB_REPOSITORY": "a/b", "YOGCFG_REPO": str(job)}
    for number, tools in [("1", "read_file, clients"), ("2", "bash, read_file, clients, python")]:
        commit = repo.commit(config(tools), f"pull/{number}/head", parent=repo.tip())
        done = run(script, job, NUMBER=number, COMMIT=commit, **env)
        assert done.returncode == 0
        assert (f"event=APPROVE -f commit_id={commit}" in done.stdout) == (number == "1")
    assert "worker gains python" in done.stdout
