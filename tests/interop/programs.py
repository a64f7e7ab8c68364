"""Install the outside programs, by name and at pinned versions, into a cache.

The cache is $YOGCFG_INTEROP_CACHE, else ~/.cache/yogcfg-interop. A failed install fails the test:
a check that could not be made is no pass.
"""

import contextlib
import fcntl
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from unittest import mock

from tests.interop import network

# Read on import, before any test clears the environment: installers need the user's settings.
_ENVIRONMENT = dict(os.environ)
_CACHE = Path(
    os.environ.get("YOGCFG_INTEROP_CACHE") or Path.home() / ".cache" / "yogcfg-interop"
).absolute()


def cargo(crate, version):
    """The folder that holds the crate's programs."""

    def commands(root):
        yield ["cargo", "install", "--locked", "--debug", f"--root={root}", f"{crate}@{version}"]

    return _installed([crate, version], commands) / "bin"


def npm(*packages):
    """The node_modules folder that holds each `name@version`. No install script is run."""

    def commands(root):
        options = ["--ignore-scripts", "--no-audit", "--no-fund", f"--prefix={root}"]
        yield ["npm", "install", *options, *packages]

    return _installed(packages, commands) / "node_modules"


def pip(*requirements):
    """The bin folder of a virtual environment that holds each `name==version`."""

    def commands(root):
        yield [sys.executable, "-m", "venv", root]
        yield [root / "bin/python", "-m", "pip", "install", "--quiet", *requirements]

    return _installed(requirements, commands) / "bin"


def conda(package, version):
    """The bin folder of a conda-forge package."""

    def commands(root):
        options = ["--quiet", "--yes", "--channel=conda-forge", f"--prefix={root / 'env'}"]
        yield ["micromamba", "create", *options, f"{package}={version}"]

    return _installed([package, version], commands) / "env/bin"


@contextlib.contextmanager
def registries():
    """Let npx and uvx fetch packages, with the user's settings for registries and no others."""
    wanted = re.compile(r"(?i)(npm_config_registry|uv_\w*index\w*|\w+_proxy|ssl_\w+|\w+_ca_certs)")
    settings = {name: value for name, value in _ENVIRONMENT.items() if wanted.fullmatch(name)}
    with network.outside(), mock.patch.dict(os.environ, settings):
        yield


def _installed(names, commands):
    root = _CACHE / re.sub(r"[^\w.]+", "-", "-".join(names).replace("<", "-below-")).strip("-")
    _CACHE.mkdir(parents=True, exist_ok=True)
    with open(f"{root}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (root / ".complete").exists():
            shutil.rmtree(root, ignore_errors=True)
            root.mkdir()
            for command in commands(root):
                _run(command, root)
            (root / ".complete").touch()
    return root


def _run(command, folder):
    environment = {"CARGO_PROFILE_DEV_DEBUG": "0", **_ENVIRONMENT}
    with network.outside():
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, f"{command} failed:\n{done.stderr[-3000:]}"
