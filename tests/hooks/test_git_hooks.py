"""The hooks, as git itself runs them."""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from tests.commands import YOGCFG
from tests.repositories import FIXTURES, PROVIDERS, GitRepo, config, git

DRIFTING = config("bash, multi_tool")
LENIENT = {".yogcfg/policy.yaml": "version: 1\n"}
AWKWARD = """it's "a" $dir: 100%"""


def attempt(folder, *arguments, **env):
    done = subprocess.run(
        ["git", "-C", folder, *arguments], capture_output=True, text=True, env=os.environ | env
    )
    assert "Traceback" not in done.stderr
    return done


def push(clone, *refs, **env):
    return attempt(clone.path, "push", "origin", *refs, **env)


def script(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)


def listing(folder):
    return {
        path: path.readlink() if path.is_symlink() else (path.read_bytes(), path.stat().st_mode)
        for path in folder.glob("hooks*/**/*")
        if not path.is_dir()
    }, sorted(folder.glob("hooks*"))


@pytest.fixture
def clone(repo, tmp_path):
    return repo.clone(tmp_path / "clone")


@pytest.fixture
def guarded(clone, cli):
    """A clone under the pre-commit hook. YOGCFG_REPO names another repository, which is clean."""
    assert cli("hook", "install", "pre-commit", "-C", clone.path).code == 0
    return clone


def grant(folder, tools):
    (folder / "providers.yaml").write_text(PROVIDERS.format(worker=tools))


def test_a_drifting_push_is_rejected_and_its_fix_is_accepted(repo, clone, cli):
    cli("hook", "install", "pre-receive")
    before = repo.state()
    clone.commit(DRIFTING)

    refused = push(clone, "config/default", YOGCFG_REPO=str(clone.path), YOGCFG_POLICY="absent")

    assert refused.returncode and "prune multi_tool from worker" in refused.stderr
    assert repo.state() == before
    fixed = clone.commit(config("bash, clients"))
    assert push(clone, "config/default").returncode == 0
    assert repo.tip() == fixed


def test_other_refs_and_deletions_are_not_judged(repo, clone, cli):
    repo.commit(DRIFTING, "config/old", parent=repo.tip())
    cli("hook", "install", "pre-receive")
    clone.commit(DRIFTING, "topic")
    pushed = push(clone, "topic", "topic:refs/tags/config/v1", ":config/old")
    assert pushed.returncode == 0 and "remote:" not in pushed.stderr


def test_a_pushed_default_judges_the_push_unless_the_server_has_a_policy(repo, clone, cli):
    cli("hook", "install", "pre-receive")
    clone.commit(DRIFTING, "config/team/a", parent=clone.tip())
    clone.commit(LENIENT)
    assert push(clone, "config/team/a").returncode

    cli("hook", "install", "pre-receive", "--policy", "yog")
    assert "prune multi_tool" in push(clone, "config/team/a", "config/default").stderr

    cli("hook", "install", "pre-receive")
    assert push(clone, "config/team/a", "config/default").returncode == 0


def test_a_workspace_that_cannot_be_checked_is_rejected(repo, clone, cli):
    cli("hook", "install", "pre-receive")
    clone.commit({"providers.yaml": "roles: [\n"}, "config/broken", parent=clone.tip())
    refused = push(clone, "config/broken")
    assert refused.returncode and "error: config/broken: providers.yaml" in refused.stderr


@pytest.mark.parametrize("link", ["main", "config/linked"])
def test_a_push_through_a_symbolic_ref_is_judged(repo, clone, cli, link):
    repo.branch("other")
    target = "config/default" if link == "main" else "other"
    repo.git("symbolic-ref", f"refs/heads/{link}", f"refs/heads/{target}")
    cli("hook", "install", "pre-receive")
    commit = clone.commit(DRIFTING)
    pushed = "main" if link == "main" else "other"
    assert "prune multi_tool" in push(clone, f"{commit}:refs/heads/{pushed}").stderr


@pytest.mark.parametrize("layout", ["packed", "work-tree", "moved-objects"])
def test_a_first_push_is_read_from_quarantine(clone, cli, tmp_path, layout):
    server = tmp_path / AWKWARD
    git(tmp_path, "init", "-q", *(["--bare"] if layout != "work-tree" else []), server)
    if layout == "packed":
        git(server, "config", "receive.unpackLimit", "1")
    if layout == "moved-objects":
        (server / "objects").rename(tmp_path / "objects")
        (server / "objects").symlink_to(tmp_path / "objects")
    policy = tmp_path / f"{AWKWARD}.yaml"
    policy.write_text("version: 1\nroles: {worker: {require: [bash]}}\n")
    program = tmp_path / f"{AWKWARD} yogcfg"
    program.symlink_to(YOGCFG)
    options = ("-C", server, "--policy", policy.name, "--program", program)
    assert cli("hook", "install", "pre-receive", *options).code == 0
    clone.git("remote", "set-url", "origin", server)

    clone.commit(config("clients"))
    assert "grant bash" in push(clone, "config/default").stderr
    clone.commit(config("bash"))
    assert push(clone, "config/default").returncode == 0


def test_the_hook_reads_lines_as_git_writes_them_and_refuses_others(repo, cli):
    old, new = repo.tip(), repo.commit(DRIFTING, "topic")
    run = ("hook", "run", "pre-receive", "-C", repo.path, "--json")
    ran = cli(*run, input=f"\n{old} {new} refs/heads/config/x\r\n")
    assert (ran.code, ran.json["workspaces"][0]["tip"]) == (1, new)
    assert cli(*run).json["workspaces"] == []
    assert cli(*run, input=f"{new} refs/heads/config/x\n").error == "invalid-input"
    absent = cli(*run, input=f"{old} {'1' * 40} refs/heads/config/x\n")
    assert (absent.code, absent.json["workspaces"][0]["error"]["code"]) == (2, "missing-object")


def test_a_commit_is_judged_by_what_is_staged(guarded):
    grant(guarded.path, "multi_tool")
    guarded.git("add", "providers.yaml")
    grant(guarded.path, "clients")
    refused = attempt(guarded.path / "souls", "commit", "-m", "widen")
    assert refused.returncode and "prune multi_tool" in refused.stderr
    assert guarded.count() == 1 and "yogcfg converge" not in refused.stderr

    guarded.git("commit", "--no-verify", "-m", "widen")
    guarded.git("add", "providers.yaml")
    grant(guarded.path, "multi_tool")
    assert attempt(guarded.path, "commit", "-m", "fix").returncode == 0


@pytest.mark.parametrize("how", ["-a", "providers.yaml"])
def test_a_commit_with_an_index_of_its_own_is_judged_by_that(guarded, how):
    grant(guarded.path, "multi_tool")
    assert "prune multi_tool" in attempt(guarded.path, "commit", "-m", "widen", how).stderr
    grant(guarded.path, "clients")
    assert attempt(guarded.path, "commit", "-m", "narrow", how).returncode == 0


def test_an_index_outside_the_repository_is_the_one_that_is_judged(guarded, tmp_path):
    env = {"GIT_INDEX_FILE": str(tmp_path / "index")}
    grant(guarded.path, "multi_tool")
    guarded.git("add", ".", env=env)
    assert "prune multi_tool" in attempt(guarded.path, "commit", "-m", "widen", **env).stderr


def test_a_first_commit_is_judged(cli, tmp_path):
    folder = tmp_path / AWKWARD
    git(tmp_path, "init", "-q", "-b", "config/default", folder)
    cli("hook", "install", "pre-commit", "-C", folder)
    for path, text in DRIFTING.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)
    git(folder, "add", ".")
    assert "prune multi_tool" in attempt(folder, "commit", "-m", "start").stderr
    grant(folder, "clients")
    assert attempt(folder, "commit", "-am", "start").returncode == 0


@pytest.mark.parametrize("switch", [["-c", "topic"], ["--detach"]])
def test_a_commit_to_no_config_branch_is_left_alone(guarded, switch):
    GitRepo.create(guarded.path)
    guarded.git("switch", *switch)
    grant(guarded.path, "multi_tool")
    done = attempt(guarded.path, "commit", "-am", "try")
    assert done.returncode == 0 and "checked nothing" in done.stderr


@pytest.mark.parametrize("bare", [True, False])
def test_a_linked_work_tree_is_judged_by_its_own_branch_and_index(repo, clone, cli, tmp_path, bare):
    main, linked = repo if bare else clone, tmp_path / "linked"
    main.git("worktree", "add", "-b", "config/review", linked, "config/default")
    cli("hook", "install", "pre-commit", "-C", linked)
    grant(linked, "multi_tool")
    assert "config/review: drift" in attempt(linked, "commit", "-am", "widen").stderr
    grant(linked, "clients")
    assert attempt(linked, "commit", "-am", "narrow").returncode == 0


def test_a_commit_to_a_bare_repository_is_not_passed_unchecked(repo, cli, tmp_path):
    cli("hook", "install", "pre-commit")
    (tmp_path / "tree").mkdir()
    bare = (tmp_path / "tree", f"--git-dir={repo.git_dir}", "--work-tree=.")
    git(*bare, "checkout", "-f")
    grant(tmp_path / "tree", "multi_tool")
    assert attempt(*bare, "commit", "-am", "widen").returncode
    assert repo.count() == 1


def test_the_entry_for_the_pre_commit_framework_judges_the_index(clone):
    (hook,) = YAML().load(FIXTURES.parent / ".pre-commit-hooks.yaml")
    grant(clone.path, "multi_tool")
    assert subprocess.run(shlex.split(hook["entry"]), cwd=clone.path).returncode == 0
    clone.git("add", ".")
    assert subprocess.run(shlex.split(hook["entry"]), cwd=clone.path).returncode == 1


@pytest.mark.parametrize("kind", ["pre-commit", "pre-receive"])
def test_a_hook_whose_program_is_gone_refuses(repo, clone, cli, tmp_path, kind):
    where = clone if kind == "pre-commit" else repo
    cli("hook", "install", kind, "-C", where.path, "--program", tmp_path / "gone")
    done = attempt(clone.path, "commit", "--allow-empty", "-m", "nothing")
    done = done if kind == "pre-commit" else push(clone, "config/default")
    assert done.returncode and "gone is missing" in done.stderr


THEIRS = {
    "exit": '#!/bin/sh\ncat > "$SEEN"\nexit 0\n',
    "exec": '#!/bin/sh\nexec tee "$SEEN"',
    "no-shebang": 'cat > "$SEEN"\n',
    "python": f"#!{sys.executable}\nimport os, sys\n"
    "open(os.environ['SEEN'], 'w').write(sys.stdin.read())\n",
    "by-its-name": '#!/bin/sh\n"$(dirname "$0")/$(basename "$0").d/record"\n',
}


@pytest.mark.parametrize("form", [*THEIRS, "symlink"])
def test_the_users_hook_still_runs_and_comes_back(repo, clone, cli, tmp_path, form):
    hook, seen = repo.git_dir / "hooks/pre-receive", tmp_path / "seen"
    script(hook.with_suffix(".d") / "record", THEIRS["exit"])
    if form == "symlink":
        script(repo.path / "dispatch", THEIRS["by-its-name"])
        hook.symlink_to("../../dispatch")
    else:
        script(hook, THEIRS[form])
    before = listing(repo.git_dir)
    assert cli("hook", "install", "pre-receive", "--dry-run", "--json").json["changed"]
    assert listing(repo.git_dir) == before

    assert cli("hook", "install", "pre-receive", "--json").json["kept"]
    assert not cli("hook", "install", "pre-receive", "--json").json["changed"]
    old = repo.tip()
    clone.commit(DRIFTING)
    assert push(clone, "config/default", SEEN=str(seen)).returncode
    new = clone.commit(config())
    assert push(clone, "config/default", SEEN=str(seen)).returncode == 0
    assert seen.read_text() == f"{old} {new} refs/heads/config/default\n"

    assert cli("hook", "uninstall", "pre-receive", "--json").json["changed"]
    assert not cli("hook", "uninstall", "pre-receive", "--json").json["changed"]
    assert listing(repo.git_dir) == before


def test_the_users_hook_can_refuse_and_finds_files_that_came_later(clone, cli):
    hooks = clone.path / ".git/hooks"
    script(hooks / "pre-commit", '#!/bin/sh\necho ran > "${0%/*}/log"\n. "${0%/*}/later"\n')
    cli("hook", "install", "pre-commit", "-C", clone.path)
    (hooks / "later").write_text("echo not today; exit 3\n")
    refused = attempt(clone.path, "commit", "--allow-empty", "-m", "nothing")
    assert refused.returncode and refused.stderr == "not today\n"
    cli("hook", "uninstall", "pre-commit", "-C", clone.path)
    assert (hooks / "log").read_text() == "ran\n"


def test_a_hook_that_was_switched_off_stays_off(clone, cli):
    (clone.path / ".git/hooks/pre-commit").write_text("#!/bin/sh\nexit 1\n")
    cli("hook", "install", "pre-commit", "-C", clone.path)
    assert attempt(clone.path, "commit", "--allow-empty", "-m", "nothing").returncode == 0


def test_no_hook_of_the_users_is_ever_overwritten(repo, cli):
    hook = repo.git_dir / "hooks/pre-receive"
    script(hook, "#!/bin/sh\necho first\n")
    cli("hook", "install", "pre-receive")
    ours = hook.read_text()
    for text, code in [
        (ours + "echo more\n", "hook-edited"),
        (ours.replace("exit 2", "exit 0"), "hook-edited"),
        ("#!/bin/sh\necho second\n", "hook-conflict"),
    ]:
        hook.write_text(text)
        before = listing(repo.git_dir)
        assert cli("hook", "install", "pre-receive", "--json").error == code
        cli("hook", "uninstall", "pre-receive")
        assert listing(repo.git_dir) == before


@pytest.mark.parametrize("setting", ["my hooks", "~/shared"])
def test_core_hooks_path_is_followed(clone, cli, setting):
    clone.git("config", "core.hooksPath", setting)
    ran = cli("hook", "install", "pre-commit", "-C", clone.path, "--json")
    assert ran.json["path"] == str(clone.path / Path(setting).expanduser() / "pre-commit")
    assert ran.json["warnings"]
    grant(clone.path, "multi_tool")
    assert "prune multi_tool" in attempt(clone.path, "commit", "-am", "widen").stderr


def test_hooks_that_are_switched_off_are_not_reported_as_installed(repo, cli):
    repo.git("config", "core.hooksPath", os.devnull)
    assert cli("hook", "install", "pre-receive", "--json").error == "hooks-disabled"


@pytest.mark.skipif(not shutil.which("shellcheck"), reason="shellcheck is not on PATH")
@pytest.mark.parametrize("kind", ["pre-commit", "pre-receive"])
def test_the_scripts_pass_shellcheck(cli, kind):
    subprocess.run(["shellcheck", "-"], input=cli("hook", "print", kind).stdout, check=True)


@pytest.mark.parametrize("obstacle", ["rewinds", "update hook", "checked out"])
def test_a_default_that_git_then_rejects_lets_no_branch_in(repo, clone, cli, tmp_path, obstacle):
    server = repo
    if obstacle == "rewinds":
        repo.commit({"later.md": "Later.\n"})
        repo.git("config", "receive.denyNonFastForwards", "true")
    elif obstacle == "update hook":
        script(repo.git_dir / "hooks/update", '#!/bin/sh\n[ "$1" != refs/heads/config/default ]\n')
    else:
        server = repo.clone(tmp_path / "server")
        clone.git("remote", "set-url", "origin", server.path)
    cli("hook", "install", "pre-receive", "-C", server.path)
    clone.commit(DRIFTING, "config/new", parent=clone.commit(LENIENT))
    before = server.state()

    refused = push(clone, "-f", "config/default", "config/new")

    assert obstacle in refused.stderr and "prune multi_tool" in refused.stderr
    assert server.state() == before
    fixed = clone.commit(config(), "config/new")
    push(clone, "-f", "config/default", "config/new")
    assert server.tip("new") == fixed


def test_a_good_push_is_quiet_where_sigpipe_is_ignored(repo, cli):
    cli("hook", "install", "pre-receive")
    updates = f"{'0' * 40} {repo.tip()} refs/tags/v1\n" * 2000  # more than a pipe holds
    command = ["sh", "-c", "trap '' PIPE; exec hooks/pre-receive"]
    done = subprocess.run(command, cwd=repo.git_dir, input=updates, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def test_a_pushed_or_staged_branch_named_config_twice_is_not_default(repo, clone, cli):
    cli("hook", "install", "pre-receive")
    clone.commit(DRIFTING | LENIENT, "config/config/default", parent=clone.tip())
    assert "prune multi_tool" in push(clone, "config/config/default").stderr
    clone.git("switch", "-q", "config/config/default")
    assert cli("hook", "run", "pre-commit", "-C", clone.path).code == 1
