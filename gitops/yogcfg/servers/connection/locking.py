"""Ask npm or uv which version of a server's package they would run at a moment.

They do all of the resolving, with the entry's own options and the user's own registries.
"""

import contextlib
import json
import os
import re
import shutil
import subprocess
from collections.abc import Callable, Mapping
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

from yogcfg.base.text import one_line
from yogcfg.base.times import in_utc
from yogcfg.errors import InvalidInputError, YogcfgError
from yogcfg.servers.entries import LOCK_FIELDS, Command, Lock, Server
from yogcfg.servers.locks import NPX, PackageRun, lock_in_force, package_run
from yogcfg.servers.variables import expand

_TIMEOUT = 180  # seconds; uv installs the package to answer
_AGE = re.compile(r"(\d{1,6})([hdw])")
_HOURS = {"h": 1, "d": 24, "w": 168}
_PRINT_VERSION = "import importlib.metadata as m, sys; print(m.version(sys.argv[1]))"
_UV_DATE = re.compile(r"exclude_newer: ExcludeNewer \{\s*global: Some\((?:\s*\w+\()*\s*([^,\n]+)")

_Run = Callable[[list[str]], str]


class _CannotLockError(Exception):
    pass


def moment_of(text: str) -> datetime:
    """A date, a time (in UTC unless it says otherwise), or an age such as `14d`."""
    try:
        moment = _moment(text.strip())
    except (ValueError, OverflowError):
        hint = "write it as 2026-07-15, 2026-07-15T09:00Z, or an age such as 12h, 14d or 2w"
        raise InvalidInputError("usage", f"{text[:100]!r} is no date or age", hint) from None
    if moment > datetime.now(UTC):
        cause = f"{text} lies ahead, so releases still to come would change the server"
        raise InvalidInputError("usage", cause, "give an earlier date")
    return moment


def locked(
    server: Server,
    folder: str | os.PathLike[str] = ".",
    as_of: datetime | None = None,
    warn: Callable[[str], None] = lambda text: None,
    environ: Mapping[str, str] = os.environ,
) -> Server:
    """`server` with a lock on its package, if npx or uvx fetches one when started in `folder`.

    Without `as_of`, a lock whose version is still the newest stays. Where locking fails, `warn`
    is told why, but it is an error if `as_of` was given or a lock would be lost.
    """
    launch, had = server.launch, lock_in_force(server.launch)
    if not isinstance(launch, Command):
        return server
    try:
        lock = _resolved(server, Path(folder).absolute(), as_of, environ)
    except _CannotLockError as error:
        if had or (as_of and package_run(launch)):
            cause = f"the server {server.name} cannot be locked: {error}"
            raise YogcfgError("lock-failed", cause) from None
        warn(f"the server {server.name} is not locked: {error}")
        lock = None
    if had and lock and not as_of and had.version == lock.version:
        return server
    return replace(server, launch=replace(launch, lock=lock))


def _resolved(
    server: Server, folder: Path, as_of: datetime | None, environ: Mapping[str, str]
) -> Lock | None:
    if not package_run(server.launch):
        if isinstance(server.launch, Command) and re.search(r"\b(npx|uvx)$", server.launch.command):
            raise _CannotLockError("its arguments do not plainly name a package in a registry")
        return None
    expanded = expand(server, environ)
    run = package_run(expanded.launch)
    if not run or not isinstance(expanded.launch, Command):
        raise _CannotLockError("a variable changes which package it runs")
    environ = {**environ, **dict(expanded.launch.env)}

    def output(command: list[str]) -> str:
        try:
            done = subprocess.run(
                command,
                cwd=folder,
                env=environ,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                errors="replace",
                timeout=_TIMEOUT,
            )
        except subprocess.TimeoutExpired:
            raise _CannotLockError(f"no version was found within {_TIMEOUT} seconds") from None
        except OSError as error:
            raise _CannotLockError(expanded.mask(f"{command[0]}: {error.strerror}")) from None
        if done.returncode:
            said = one_line(" ".join(expanded.mask(done.stderr).split()))
            raise _CannotLockError(f"{os.path.basename(run.start[0])} says: {said[-800:]}")
        return done.stdout

    if run.runner is NPX and _is_installed(run, folder, environ.get("PATH")):
        raise _CannotLockError(f"npx runs the {run.package['name']} that is installed here")
    limit, version = (_npm_limit, _npm_version) if run.runner is NPX else (_uv_limit, _uv_version)
    try:
        # Our date overrules the runner's settings, so it must be no later than what they allow.
        moment = as_of or min([datetime.now(UTC), *map(_moment, limit(run, output))])
        spelt = moment.replace(tzinfo=None).isoformat(timespec="seconds") + "Z"
        found = version(run, spelt, output)
        if LOCK_FIELDS["version"].fullmatch(found):
            return Lock(run.package[0], found, spelt)
    except (ValueError, LookupError, TypeError, AttributeError):
        pass
    raise _CannotLockError("its runner gave a version or a date limit that we cannot read")


def _moment(text: str) -> datetime:
    if age := _AGE.fullmatch(text):
        return datetime.now(UTC) - timedelta(hours=int(age[1]) * _HOURS[age[2]])
    return in_utc(datetime.fromisoformat(text))


def _is_installed(run: PackageRun, folder: Path, path: str | None) -> bool:
    """npx takes a bare name for a program that is there, whose package may have another name."""
    name = run.package["name"]
    if run.package[0] != name:
        return False
    for parent in (folder, *folder.parents):
        if any((parent / place / name).exists() for place in ("node_modules", "node_modules/.bin")):
            return True
        with contextlib.suppress(OSError, ValueError, AttributeError, TypeError):
            project = json.loads((parent / "package.json").read_bytes())
            own = [project.get(key) or () for key in ("dependencies", "devDependencies", "bin")]
            if any(name in ([project["name"]] if isinstance(o, str) else o) for o in own):
                return True
    return not run.is_named and shutil.which(name, path=path) is not None


def _npm(run: PackageRun, *words: str) -> list[str]:
    """The npm that belongs to the entry's npx. To npm, `-p` means --parseable."""
    options = [re.sub(r"^-p(?==|$)", "--package", each) for each in run.options]
    return [os.path.join(os.path.dirname(run.start[0]), "npm"), *options, *words, "--json"]


def _npm_limit(run: PackageRun, output: _Run) -> list[str]:
    settings = json.loads(output(_npm(run, *run.own_date, "config", "list")))
    days = settings.get("min-release-age")
    return [*filter(None, [settings.get("before"), days and f"{round(days * 24)}h"])]


def _npm_version(run: PackageRun, moment: str, output: _Run) -> str:
    """`npm view` ignores --before."""
    words = ["pack", "--dry-run", "--ignore-scripts", "--prefer-online", f"--before={moment}"]
    packed = json.loads(output(_npm(run, *words, run.package[0])))
    return str((packed[0] if isinstance(packed, list) else packed[run.package["name"]])["version"])


def _uv_limit(run: PackageRun, output: _Run) -> list[str]:
    command = [*run.start, *run.options, *run.own_date, "--show-settings", run.package["name"]]
    return _UV_DATE.findall(output(command))[:1]


def _uv_version(run: PackageRun, moment: str, output: _Run) -> str:
    fresh = [] if {"--refresh", "--offline"} & {*run.options} else ["--refresh"]
    ask = ["python", "-I", "-c", _PRINT_VERSION, run.package["name"]]
    return output([*run.dated(moment), *fresh, "--from", run.package[0], *ask]).split()[-1]
