"""Every test gets a home, a Git identity and a current directory of its own."""

import gc
import os
import signal
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests.commands import in_process
from tests.repositories import GitRepo, config, git
from yogcfg.base.options import Options
from yogcfg.workspace.context import Context

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# A background job ignores SIGINT, and so would every program that a test interrupts.
signal.signal(signal.SIGINT, signal.default_int_handler)

# Without bytecode, each of the thousands of starts would compile yogcfg again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False

CORPORA = os.environ.get("YOGCFG_CORPORA")
KEPT = ("YOGCFG_CORPORA", "YOGCFG_SOAK")


def pytest_collection_finish():
    """Collect garbage as seldom as the program does, and never search the loaded modules for it."""
    gc.set_threshold(50_000, 20, 100)
    gc.freeze()


@pytest.fixture(autouse=True)
def isolated(tmp_path, tmp_path_factory, monkeypatch):
    for name in list(os.environ):
        if name.startswith(("GIT_", "YOGCFG_", "LITANY_", "XDG_", "GITHUB_")) and name not in KEPT:
            monkeypatch.delenv(name)
    home = tmp_path_factory.mktemp("home")
    (home / ".gitconfig").write_text("[user]\nname = Operator\nemail = operator@example.com\n")
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("YOGCFG_TRACEBACK", "1")
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def corpora():
    """The folder of other people's data, which is no part of the project."""
    if not CORPORA:
        pytest.skip("YOGCFG_CORPORA is not set")
    return Path(CORPORA)


@pytest.fixture
def repo(tmp_path, monkeypatch):
    """A clean repository in litany's layout, which commands find through YOGCFG_REPO."""
    made = GitRepo.holding(tmp_path / "store", config())
    monkeypatch.setenv("YOGCFG_REPO", str(made.path))
    return made


@pytest.fixture
def session(repo):
    return Context.open(Options(repo=repo.path))


@pytest.fixture
def cli():
    return in_process


@pytest.fixture(params=["pygit2", "git"])
def way(request, isolated):
    """Each way of writing. This mode of sharing leaves the usual permissions as they are."""
    if request.param == "git":
        git(".", "config", "--global", "core.sharedRepository", "0644")
    return request.param
