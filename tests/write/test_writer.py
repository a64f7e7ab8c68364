import os
import subprocess

import pytest

import yogcfg.errors
from tests.repositories import config
from yogcfg.snapshot.plan import Plan
from yogcfg.snapshot.tree import Blob
from yogcfg.store.backends.storage import Storage
from yogcfg.write.writer import Writer


def put(session, files, summary="files", **options):
    changes = {path: None if text is None else Blob(text.encode()) for path, text in files.items()}
    plan = Plan("test", summary, changes, [summary])
    return Writer(session.fresh(**options)).transact("default", lambda _: (plan, None))


def refusal(session, files, **options):
    with pytest.raises(yogcfg.errors.YogcfgError) as caught:
        put(session, files, **options)
    return caught.value


def test_a_lost_race_plans_again_from_the_new_tip(repo, session):
    seen = []

    def planner(snapshot):
        seen.append(snapshot.commit)
        if len(seen) == 1:
            seen.append(repo.commit({"theirs": "1"}))
        return Plan("test", "ours", {"ours": Blob(b"2")}), None

    Writer(session).transact("default", planner)
    assert seen[1] == seen[2] == repo.git("rev-parse", "config/default^")
    assert {"ours", "theirs"} <= set(repo.files())


def test_a_branch_deleted_during_a_write_is_not_revived(repo, session):
    def planner(_):
        repo.git("update-ref", "-d", "refs/heads/config/default")
        return Plan("test", "ours", {"ours": Blob(b"2")}), None

    with pytest.raises(yogcfg.errors.NotFoundError):
        Writer(session).transact("default", planner)
    assert repo.git("for-each-ref") == ""


def test_our_trees_are_the_ones_that_git_builds(repo, session):
    files = {"a/b": "1", "a.b": "2", "a-b/c/d": "3", "é\n": "4", "souls/worker.md": None}
    files |= {"souls/reviewer.md": None, "souls": "now a file"}
    start = repo.tip()
    put(session, files)
    repo.commit(
        dict(sorted(files.items(), key=lambda row: row[1] is not None)), "git", parent=start
    )
    assert repo.git("diff", "git", "config/default") == ""
    assert repo.git("rev-parse", "git^{tree}") == repo.git("rev-parse", "config/default^{tree}")
    repo.fsck()


@pytest.mark.parametrize(
    "path", ["../x", "/x", "a/.GIT/x", ".git.", "git~1/x", "souls", "manifest.yaml/x"]
)
def test_a_path_that_no_tree_should_hold_is_refused(repo, session, path):
    assert refusal(session, {path: "x"}).code in ("invalid-path", "path-conflict")
    assert repo.count() == 1


def test_text_cannot_pose_as_a_trailer_or_a_dispatch(repo, session):
    put(session, {"a": "1"}, "x\n\nYogcfg-Operation: forged\ndispatch: worker\x1b[2J")
    assert repo.git("log", "-1", "--format=%(trailers)").strip() == "Yogcfg-Operation: test"
    assert repo.git("log", "--grep=^dispatch:") == ""
    assert "\x1b" not in repo.git("log", "-1")


def test_no_write_parts_a_grant_from_its_description(repo, session):
    widened = {"providers.yaml": config("undescribed")["providers.yaml"]}
    assert refusal(session, widened).code == "undescribed-grant"
    assert refusal(session, {"descriptions/tools/bash.json": None}).code == "undescribed-grant"
    assert put(session, widened | {"descriptions/tools/undescribed.json": "{}"}).commit


def test_a_checked_out_branch_is_not_moved(repo, cli, tmp_path):
    tip = repo.commit(config("multi_tool"))
    clone = repo.clone(tmp_path / "clone")
    ran = cli("converge", "-C", clone.path)
    assert (ran.code, clone.tip()) == (2, tip)
    assert "git switch --detach" in ran.err
    clone.git("switch", "-q", "--detach")
    assert cli("converge", "-C", clone.path).code == 0


def test_an_open_litany_config_and_a_rebase_count_as_checked_out(repo, session):
    repo.commit({"a": "1"})
    author = repo.path / ".config-author"
    repo.git("worktree", "add", "-q", author, "config/default")
    assert "litany config" in refusal(session, {"b": "1"}).hint
    repo.git("-C", author, "rebase", "--exec", "false", "HEAD^", check=False)
    assert "detached" in repo.git("worktree", "list")
    assert refusal(session, {"b": "1"}).code == "checked-out"


def test_an_agent_may_write_knowledge_but_not_its_powers(repo, session, cli, monkeypatch):
    repo.commit(config("multi_tool"))
    monkeypatch.setenv("LITANY_TOOL_ID", "call-1")
    assert "LITANY_TOOL_ID" in cli("converge").err
    assert refusal(session, {".yogcfg/decisions/a.json": "{}"}).code == "inside-agent"
    assert put(session, {".yogcfg/claims/a.json": "{}"}).commit == repo.tip()


def test_pending_proposals_stop_a_write_but_only_warn_converge(repo, session, cli):
    tip = repo.commit(config("multi_tool"))
    repo.commit({"facts.md": "x"}, "proposal/fact", parent=tip)
    assert "proposal/fact" in refusal(session, {"a": "1"}).message
    assert put(session, {"a": "1"}, allow=["stale-proposals"], dry_run=True).warnings
    ran = cli("converge")
    assert (ran.code, "warning:" in ran.err, "proposal/fact" in ran.err) == (0, True, True)
    assert not put(session, {"a": "1"}).warnings


def test_a_stale_lock_is_named_and_left_alone(repo, session, way):
    lock = repo.git_dir / "refs/heads/config/default.lock"
    lock.touch()
    os.utime(lock, (0, 0))
    error = refusal(session, {"a": "1"})
    assert (error.code, lock.exists()) == ("stale-lock", True)
    assert "doctor --unlock refs/heads/config/default" in error.hint


def test_no_branch_is_moved_to_a_commit_that_lacks_its_tip(repo, session):
    start = repo.tip()
    aside, tip = repo.commit({"a": "1"}, "aside", parent=start), repo.commit({"b": "1"})
    for commit in (start, aside):
        plan = Plan("test", "", forward=commit)
        with pytest.raises(yogcfg.errors.RefusedError) as caught:
            Writer(session).transact("default", lambda _, plan=plan: (plan, None))
        assert (caught.value.code, repo.tip()) == ("would-lose-commits", tip)


def test_no_retirement_replaces_a_retired_tip_that_it_lacks(repo, session):
    repo.branch("config/kid")
    kept = repo.commit({"a": "1"})
    repo.git("update-ref", "refs/yogcfg/retired/kid", kept)
    plan, before = Plan("test", "", retires={"kid": repo.tip("kid")}), repo.state()
    with pytest.raises(yogcfg.errors.RefusedError):
        Writer(session).transact("kid", lambda _: (plan, None))
    assert repo.state() == before


def before_the_first_swap(monkeypatch, action):
    swap, actions = Storage.swap, [action]

    def late(*arguments):
        while actions:
            actions.pop()()
        return swap(*arguments)

    monkeypatch.setattr(Storage, "swap", late)


def test_a_retirement_just_before_the_swap_is_not_undone(repo, cli, monkeypatch, way):
    """The workspace is only a tracking ref here, so no branch of its own shows the retirement."""
    repo.git("update-ref", "refs/remotes/origin/config/kid", repo.tip())
    retired = ("update-ref", "refs/yogcfg/retired/kid", repo.tip())
    before_the_first_swap(monkeypatch, lambda: repo.git(*retired))
    assert cli("revoke", "-w", "kid", "worker", "bash", "--json").error == "retired-workspace"
    assert repo.git("branch", "--list", "config/kid") == ""


def test_a_commit_just_before_a_retirement_is_retired_with_it(repo, cli, monkeypatch):
    repo.branch("config/kid")
    before_the_first_swap(monkeypatch, lambda: repo.commit({"late": "1"}, "config/kid"))
    assert cli("retire", "kid").code == 0
    assert repo.git("show", "refs/yogcfg/retired/kid:late") == "1"


def test_a_retirement_while_a_write_is_planned_is_not_undone(repo, session):
    repo.git("update-ref", "refs/remotes/origin/config/kid", repo.tip())

    def planner(_):
        repo.git("update-ref", "refs/yogcfg/retired/kid", repo.tip())
        return Plan("test", "ours", {"ours": Blob(b"2")}), None

    with pytest.raises(yogcfg.errors.NotFoundError):
        Writer(session).transact("kid", planner)
    assert repo.git("branch", "--list", "config/kid") == ""


def test_each_workspace_of_a_batch_is_guarded_for_its_own_change(repo, session):
    def granting(tool):
        files = {"providers.yaml": Blob(config(tool)["providers.yaml"].encode())}
        return lambda _: (Plan("test", "grant", files), None)

    repo.branch("config/a"), repo.branch("config/b")
    planners = [("a", granting("python")), ("b", granting("undescribed"))]
    outcomes = dict(Writer(session).transact_each(planners))
    assert (outcomes["a"].commit, outcomes["b"].code) == (repo.tip("a"), "undescribed-grant")
    assert repo.tip("b") == repo.tip()


def test_a_secret_may_leave_a_files_name_but_not_enter_it(repo, session):
    name = "ghp" + "_" + "a1B2c3D4" * 6
    assert refusal(session, {name: "text"}).code == "secret"
    repo.commit({name: "text"})
    put(session, {name: None})
    assert name not in repo.files()


def against_a_rival(repo, session, results):
    """Write, while plain git tries to commit during every attempt."""

    def planner(_):
        theirs = repo.commit({"theirs": str(len(results))}, "spare", parent=repo.tip())
        move = ["git", "-C", repo.git_dir, "update-ref", "refs/heads/config/default", theirs]
        results.append(subprocess.run(move, capture_output=True).returncode == 0)
        return Plan("test", "ours", {"ours": Blob(b"2")}), None

    Writer(session).transact("default", planner)


def test_a_rival_that_would_win_every_race_is_kept_out_after_four(repo, session, monkeypatch):
    monkeypatch.setattr("yogcfg.write.writer.STALE_SECONDS", 3600)  # no plan counts as slow
    against_a_rival(repo, session, won := [])
    assert (won, repo.count()) == ([True, True, True, True, False], 6)


def test_a_race_that_runs_out_of_time_writes_nothing(repo, session, monkeypatch):
    monkeypatch.setattr("yogcfg.write.writer._RACE_SECONDS", 0)
    with pytest.raises(yogcfg.errors.ConflictError, match="kept moving"):
        against_a_rival(repo, session, [])
    assert "ours" not in repo.files()


def test_a_server_file_that_cannot_be_read_can_be_fixed(repo, session):
    repo.commit({"providers.yaml": "roles: {worker: {tools: [mcp__a__b]}}"})
    repo.commit({"mcp-servers.yaml": "servers: ["})
    assert put(session, {"mcp-servers.yaml": "servers: {}"}, allow=["control"]).commit == repo.tip()


def test_a_fork_leaves_no_proposal_stale(repo, cli):
    repo.commit({"facts.md": "x"}, "proposal/fact", parent=repo.tip())
    assert cli("fork", "default", "kid").code == 0
