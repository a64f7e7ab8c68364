import pytest

from tests.repositories import GitRepo
from tests.servers.commands.releases import Releases


@pytest.fixture
def repo(tmp_path, monkeypatch):
    """Two roles without tools, under a policy with no engine."""
    roles = "roles:\n  worker:\n    tools: []\n  reviewer:\n    tools: []\n"
    files = {".yogcfg/policy.yaml": "version: 2\n", "providers.yaml": roles}
    made = GitRepo.holding(tmp_path / "store", files)
    monkeypatch.setenv("YOGCFG_REPO", str(made.path))
    return made


@pytest.fixture
def run(cli):
    """Run the words with `--json`, and then the scripted server's command if one is given."""

    def run(words, server=None):
        words = words.split() if isinstance(words, str) else words
        return cli(*words, "--json", *(["--", *server.command] if server else []))

    return run


@pytest.fixture
def ok(run):
    def ok(words, server=None):
        ran = run(words, server)
        assert ran.code == 0, ran
        return ran.json

    return ok


@pytest.fixture
def refused(run, repo):
    """The error of a command that must write nothing."""

    def refused(code, words, server=None):
        before = repo.state()
        ran = run(words, server)
        assert (ran.error, repo.state()) == (code, before), ran
        return ran.json["error"]

    return refused


@pytest.fixture
def notes(repo, ok, tmp_path):
    """The first release of the server `notes` is pinned, and some of its tools granted."""
    releases = Releases(tmp_path)
    ok("server add notes", releases.one)
    ok("grant worker mcp__notes__read mcp__notes__wipe")
    ok("grant reviewer mcp__notes__read")
    return releases
