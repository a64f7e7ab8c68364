import json
import os
import random
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

from tests import hosted_workspace
from tests.commands import YOGCFG, finish, spawn
from tests.repositories import GitRepo, config
from yogcfg.base.disk import Disk
from yogcfg.version import __version__
from yogcfg_cli import entry as entry_point
from yogcfg_cli import verdict_cache
from yogcfg_cli.boundary import run

STEPS = 2000 if os.environ.get("YOGCFG_SOAK") else 60


def imports(*arguments):
    command = [sys.executable, "-X", "importtime", YOGCFG, "drift", *arguments]
    done = subprocess.run(command, capture_output=True, text=True)
    return done.stdout, {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


def slots():
    return list((Path.home() / ".cache/yogcfg/verdicts").glob("*"))


def test_a_replay_prints_the_same_and_imports_neither_typer_nor_pygit2(repo):
    (first, loaded), (second, replayed) = imports("--json"), imports("--json")
    assert first == second
    assert {"typer", "pygit2"} <= loaded
    assert not {"typer", "pygit2", "typing", "json"} & replayed


def test_drift_errors_and_bypassed_runs_are_never_remembered(repo, monkeypatch):
    def remembered(*arguments):
        run(["drift", *arguments], verdict_cache.key_of(["drift", *arguments]))
        return bool(slots())

    assert not remembered("--no-cache")
    assert not remembered("--rev", "default")
    assert not remembered("--format", "github")
    assert not remembered("absent")
    with monkeypatch.context() as bypass:
        bypass.setenv("YOGCFG_NO_CACHE", "1")
        assert not remembered()
    repo.commit(config("multi_tool"))
    assert not remembered()
    assert not remembered("--format", "claude-hook")
    repo.commit(config())
    assert remembered()


def test_a_damaged_or_unwritable_cache_costs_only_time(repo, monkeypatch):
    clean = finish(spawn("drift"))
    (slot,) = slots()
    slot.write_bytes(slot.read_bytes().replace(b"1 clean", b"9 clean"))
    assert finish(spawn("drift")) == clean
    monkeypatch.setenv("XDG_CACHE_HOME", str(slot))
    assert finish(spawn("drift")) == clean


def test_a_tip_that_moves_during_the_check_is_not_recorded(repo, monkeypatch):
    remember = verdict_cache.remember

    def late(*arguments):
        repo.commit(config("multi_tool"))
        remember(*arguments)

    monkeypatch.setattr(verdict_cache, "remember", late)
    assert run(["drift"], "key") == 0
    assert verdict_cache.recall("key") is None


def rewrite(path, text):
    """Edit a file, and put its timestamp back."""
    before = path.stat()
    path.write_text(text)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.mark.soak
@pytest.mark.parametrize("seed", [1, 2])
def test_cached_and_uncached_answers_are_always_equal(tmp_path, capsys, monkeypatch, seed):
    chance = random.Random(seed)
    repos = [GitRepo.create(tmp_path / "fleet" / name) for name in "ab"]
    good = [repo.commit(config()) for repo in repos]
    bad = [r.commit(config("multi_tool"), "spare", parent=r.tip()) for r in repos]
    policy, pool, link = tmp_path / "policy.yaml", tmp_path / "pool", tmp_path / "link"
    template = "version: 1\nengine: yog\ntools_from: [pool]\nretired: [{}]\n"
    template += "roles: {{worker: {{prune: true}}}}"
    policy.write_text(template.format("none"))
    pool.mkdir()
    (pool / "bash.json").write_text('{"type": "object"}')
    link.symlink_to(repos[0].path)

    def change():
        index = chance.randrange(2)
        repo, is_good = repos[index], chance.random() < 0.75
        commit = (good if is_good else bad)[index]
        branch = chance.choice(["config/default", "config/x", "config/deep/y"])
        loose = repo.git_dir / "refs/heads" / branch
        match chance.randrange(13):
            case 0:
                repo.commit(config() if is_good else config("multi_tool"), branch)
            case 1:
                repo.branch(branch, commit)
            case 2:
                repo.git("pack-refs", "--all")
            case 3:
                repo.git("gc", "-q")
            case 4 if branch != "config/default":
                repo.git("update-ref", "-d", f"refs/heads/{branch}")
            case 5 if loose.exists():
                rewrite(loose, commit + "\n")
            case 6 if (packed := repo.git_dir / "packed-refs").exists():
                lines = packed.read_text().splitlines(keepends=True)
                moved = (commit + x[40:] if x.endswith(f"heads/{branch}\n") else x for x in lines)
                rewrite(packed, "".join(moved))
            case 7:
                rewrite(policy, template.format("none" if is_good else "bash"))
            case 8:
                rewrite(
                    pool / "bash.json", '{"type": "object"}' if is_good else '{"type": "string"}'
                )
            case 9 if is_good:
                (pool / "read_file.json").unlink(missing_ok=True)
            case 9:
                (pool / "read_file.json").write_text('{"type": "object", "title": "Other"}')
            case 10:
                link.unlink()
                link.symlink_to(repo.path)
            case 11:
                repo.git(
                    "update-ref",
                    f"refs/remotes/origin/{chance.choice([branch, 'config/z'])}",
                    commit,
                )
            case 12:
                monkeypatch.setenv("YOGCFG_POLICY", "" if is_good else "litany")

    questions = [
        ["drift", "-C", "link", "--json"],
        ["drift", "-C", "link", "default", "--strict"],
        ["drift", "-C", "fleet/a", "--policy", "policy.yaml", "default", "--json"],
        ["drift", "--under", "fleet", "--json"],
    ]
    replays = reversals = 0
    was_clean = {}
    for _ in range(STEPS):
        change()
        for arguments in questions:
            key = verdict_cache.key_of(arguments)
            recalled = verdict_cache.recall(key)
            code, printed = run(arguments, key), capsys.readouterr().out
            assert recalled is None or (code, printed) == (0, recalled)
            replays += recalled is not None
            reversals += was_clean.get(key, False) and code != 0
            was_clean[key] = code == 0
    assert replays > 10
    assert reversals > 5


def test_a_remembered_start_loads_nothing_and_keeps_no_secret(tmp_path, monkeypatch):
    hosted_workspace.echoing_claude(tmp_path, monkeypatch)
    repo, _ = hosted_workspace.hosted(tmp_path, monkeypatch)
    entry = repo.show("mcp-servers.yaml") + b"    env: {TOKEN: '${YOGCFG_TOKEN}'}\n"
    repo.commit({"mcp-servers.yaml": entry})
    monkeypatch.setenv("YOGCFG_TOKEN", "from-a-variable")
    words = [YOGCFG, "exec", "--converge", "--role", "reviewer", "claude", "from-an-argument"]
    command = [sys.executable, "-X", "importtime", *words]
    first, second = (subprocess.run(command, capture_output=True, check=True) for _ in range(2))
    started = [json.loads(each.stdout) for each in (first, second)]
    assert all(variables.pop("YOGCFG_NOTICES") for _, variables in started)
    assert len({variables.pop("YOGCFG_SESSION") for _, variables in started}) == 2
    assert started[0] == started[1]
    assert (b" pygit2\n" in first.stderr, b" pygit2\n" in second.stderr) == (True, False)
    assert [b"from-a" in slot.read_bytes() for slot in slots()] == [False]


@pytest.mark.soak
def test_a_remembered_start_never_differs_from_a_fresh_one(tmp_path, monkeypatch):
    chance = random.Random(3)
    hosted_workspace.echoing_claude(tmp_path, monkeypatch)
    repo, _ = hosted_workspace.hosted(tmp_path, monkeypatch)
    entry, roles = repo.show("mcp-servers.yaml"), repo.show("providers.yaml")
    repo.branch("config/kid")
    (policy := tmp_path / "policy.yaml").write_text(hosted_workspace.POLICY)
    monkeypatch.setenv("NOTES_TOKEN", "x")

    def change():
        branch, is_good = chance.choice(["config/default", "config/kid"]), chance.random() < 0.7
        denying = hosted_workspace.POLICY + (
            "" if is_good else "deny: [{tools: [Grep], except: [default]}]"
        )
        match chance.randrange(8):
            case 0:
                tool = chance.choice([b"Glob", b"Grep"]) if is_good else b"Nonsense"
                repo.commit({"providers.yaml": roles.replace(b"Grep", tool)}, branch)
            case 1:
                repo.commit({"souls/reviewer.md": f"Soul {chance.random()}"}, branch)
            case 2:
                repo.commit({".yogcfg/policy.yaml": denying})
            case 3:
                rewrite(policy, denying)
            case 4:
                repo.commit(
                    {"mcp-servers.yaml": entry + b"    env: {A: '${NOTES_TOKEN}'}\n"}, branch
                )
            case 5 if is_good:
                monkeypatch.setenv("NOTES_TOKEN", str(chance.random()))
            case 5:
                monkeypatch.delenv("NOTES_TOKEN", raising=False)
            case 6:
                repo.git("pack-refs", "--all")
            case 7:
                monkeypatch.setenv("YOGCFG_WORKSPACE", chance.choice(["default", "kid"]))

    class StartedError(BaseException):
        pass

    def become(command, variables, warnings, is_host):
        raise StartedError(list(command), variables, warnings, is_host)

    def outcome(start):
        try:
            return start()
        except StartedError as started:
            return started.args

    monkeypatch.setattr("yogcfg_cli.handover.become", become)
    monkeypatch.setattr("yogcfg_cli.commands.exec.become", become)
    role = ["--role", "reviewer", "--", "claude", "-p", "--", "x"]
    questions = [
        role,
        ["-w", "kid", "--policy", "policy.yaml", *role],
        ["--converge", *role],
        ["ls"],
    ]
    replays = refusals = 0
    for _ in range(STEPS // 2):
        change()
        for arguments in (["exec", *words] for words in questions):
            recalled = outcome(partial(entry_point._unless_remembered, arguments))
            fresh = outcome(partial(run, arguments, verdict_cache.key_of(arguments)))
            assert isinstance(recalled, str) or recalled == fresh
            replays += not isinstance(recalled, str)
            refusals += isinstance(fresh, int)
    assert replays > 10 and refusals > 10


def test_a_verdict_of_another_build_of_the_same_version_is_not_replayed(tmp_path, monkeypatch):
    record = tmp_path / f"yogcfg-{__version__}.dist-info/RECORD"
    record.parent.mkdir()
    record.write_text("one build")
    monkeypatch.setattr("msgspec.__file__", str(tmp_path / "msgspec/__init__.py"))
    monkeypatch.setattr(verdict_cache, "__file__", str(tmp_path / "yogcfg_cli/verdict_cache.py"))
    verdict_cache.remember("key", Disk(remember=True), "clean")
    assert verdict_cache.recall("key") == "clean"
    record.write_text("another build")
    assert verdict_cache.recall("key") is None
