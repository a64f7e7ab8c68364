"""What was fetched takes tools away before it is merged, and gives none."""

import pytest

from tests.commands import finish, spawn
from tests.repositories import GitRepo

POLICY = ".yogcfg/policy.yaml"
OPEN = "version: 2\nengine: claude-code\n"
NO_BASH = OPEN + "deny: [{tools: [Bash], reason: No shells}]\n"


def roles(tools):
    return {"providers.yaml": f"roles:\n  main:\n    tools: [{tools}]\n"}


@pytest.fixture
def hub(tmp_path):
    made = GitRepo.create(tmp_path / "hub")
    made.commit({POLICY: OPEN, **roles("Read, Bash")})
    made.branch("config/team")
    return made


@pytest.fixture
def laptop(hub, tmp_path):
    return hub.clone(tmp_path / "laptop.git", "--bare")


def fetch(repo, remote="origin"):
    repo.git("fetch", "-q", remote, f"+refs/heads/*:refs/remotes/{remote}/*")


def start(repo):
    options = ("-C", repo.path, "-w", "team", "--role", "main", "--env-only")
    return finish(spawn("exec", *options, "--", "printenv", "YOGCFG_TOOLS"))


def tools(ran):
    assert ran.code == 0, ran
    return [tool for tool in ("Read", "Bash", "Grep") if tool in ran.out]


def test_a_revocation_holds_though_the_last_start_is_remembered(hub, laptop):
    hub.commit(roles("Read, Grep"), "config/team")
    assert tools(start(laptop)) == ["Read", "Bash"]
    fetch(laptop)
    ran = start(laptop)
    assert tools(ran) == ["Read"]
    assert "without Bash: it was revoked (on origin/config/team, which is fetched" in ran.err


def test_a_denial_on_any_remote_holds(hub, laptop):
    laptop.git("remote", "add", "security", hub.git_dir)
    hub.commit({POLICY: NO_BASH})
    fetch(laptop, "security")
    ran = start(laptop)
    assert tools(ran) == ["Read"]
    assert "No shells" in ran.err and "security/config/default" in ran.err


def test_a_grant_that_is_not_pushed_yet_is_no_revocation(hub, laptop):
    laptop.commit(roles("Read, Bash, Grep"), "config/team")
    hub.commit(roles("Bash"), "config/team")
    fetch(laptop)
    assert tools(start(laptop)) == ["Bash", "Grep"]


@pytest.mark.parametrize(
    ("start_with", "there", "why"),
    [
        ("Read", ["Read, Bash", "Read"], "revoked"),
        ("Read, 'Bash(git:*)'", ["Read, 'Bash(git log:*)'"], "limited"),
    ],
)
def test_a_grant_that_a_sync_would_take_is_withheld(hub, laptop, cli, start_with, there, why):
    hub.commit(roles(start_with), "config/team")
    laptop.git("fetch", "-q", "origin", "config/team:config/team")
    laptop.commit(roles("Read, Grep, Bash"), "config/team")
    for each in [*there, f"{there[-1]}, Glob"]:
        hub.commit(roles(each), "config/team")
    fetch(laptop)
    ran = start(laptop)
    assert tools(ran) == ["Read", "Grep"] and f"without Bash: it was {why}" in ran.err
    assert cli("sync", "-C", laptop.path).code == 0
    assert "fetched" not in start(laptop).err
    assert b" Bash," not in laptop.show("providers.yaml", "team").replace(b"]", b",")


def test_a_denial_that_was_lifted_here_stays_lifted(hub, laptop):
    hub.commit({POLICY: NO_BASH})
    laptop.git("fetch", "-q", "origin", "config/default:config/default")
    laptop.commit({POLICY: OPEN})
    hub.commit({POLICY: NO_BASH + "# Reviewed.\n"})
    fetch(laptop)
    assert tools(start(laptop)) == ["Read", "Bash"]


@pytest.mark.parametrize(("path", "name"), [("providers.yaml", "team"), (POLICY, "default")])
def test_a_fetched_file_that_cannot_be_read_stops_the_start(hub, laptop, path, name):
    hub.commit({path: "roles: ["}, f"config/{name}")
    fetch(laptop)
    ran = start(laptop)
    assert (ran.code, ran.out) == (2, "")
    assert f"origin/config/{name} may take tools away" in ran.err
