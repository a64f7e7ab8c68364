"""Tests against real outside programs. Each has an empty home, no keys, and only loopback."""

import contextlib
import os
import shutil
import sys
from pathlib import Path

import pytest

from tests.interop import network, programs  # noqa: F401  (programs saves the environment)
from tests.interop.model import Model

KEPT = ("HOME", "GIT_CONFIG_NOSYSTEM", "YOGCFG_TRACEBACK", "PYTEST_CURRENT_TEST")


@pytest.fixture(autouse=True)
def confined(isolated, tmp_path_factory, monkeypatch):
    links = tmp_path_factory.mktemp("bin")
    for name in ("git", "node"):
        if found := shutil.which(name):
            (links / name).symlink_to(found)
    for name in set(os.environ) - set(KEPT):
        monkeypatch.delenv(name)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}:{links}:/usr/bin:/bin")
    monkeypatch.setenv("LANG", "C.UTF-8")
    with network.only_loopback():
        yield


@pytest.fixture
def model(confined):
    with contextlib.closing(Model()) as started:
        yield started
