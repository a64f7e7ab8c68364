"""Find the package that an npx or uvx command runs, and hold it to a version and a moment.

An entry's arguments stay as they were written, since hosts match their allow and deny lists on
them. The lock joins them only at a start. A command that is not fully understood is left alone,
because a word that we took for the package would be installed.
"""

import os
import re
from dataclasses import dataclass

from yogcfg.servers.entries import Command, Launch, Lock


@dataclass(frozen=True)
class Runner:
    """`switches` take no value and `options` take one. `naming` give the package, if present."""

    package: re.Pattern[str]
    naming: tuple[str, ...]
    date: str
    switches: tuple[str, ...]
    options: tuple[str, ...]


NPX = Runner(
    re.compile(r"(?!.*\.(?:tgz|tar|gz)$)(?P<name>(?:@[\w.-]+/)?\w[\w.-]*)(?:@[\w.^~<>=*| +-]+)?"),
    ("-p", "--package"),
    "--before",
    (
        *("-y", "--yes", "-q", "--quiet", "-s", "--silent", "--ignore-scripts", "--offline"),
        *("--prefer-online", "--prefer-offline", "--legacy-peer-deps", "--no-update-notifier"),
    ),
    ("--registry", "--cache", "--userconfig", "--loglevel", "--node-options", "--min-release-age"),
)
UVX = Runner(
    re.compile(
        r"(?!(?:python|pypy)[\d.]*(?:@|$)|.*\.(?:whl|zip|gz|py)$)"
        r"(?P<name>[A-Za-z0-9][\w.-]*)(?P<extras>\[[\w, .-]*\])?(?: *[@<>=!~][\w.!<>=~*, +-]+)?"
    ),
    ("--from",),
    "--exclude-newer",
    (
        *("-q", "-qq", "--quiet", "-v", "--verbose", "-n", "--no-cache", "-U", "--upgrade"),
        *("--isolated", "--refresh", "--reinstall", "--offline", "--no-progress", "--no-config"),
        *("--native-tls", "--system-certs", "--no-build", "--no-binary", "--no-env-file"),
        *("--managed-python", "--no-managed-python", "--no-python-downloads", "--compile-bytecode"),
    ),
    (
        *("-w", "--with", "--with-requirements", "-c", "--constraints", "--overrides"),
        *("-p", "--python", "--python-preference", "--env-file", "--directory", "--project"),
        *("--index", "--default-index", "-i", "--index-url", "--extra-index-url", "-f"),
        *("--find-links", "--index-strategy", "--keyring-provider", "--allow-insecure-host"),
        *("-P", "--upgrade-package", "--refresh-package", "--reinstall-package", "--resolution"),
        *("--prerelease", "--link-mode", "--cache-dir", "--config-file", "--color"),
    ),
)
_RUNNERS = {("npx",): NPX, ("uvx",): UVX, ("uv", "tool", "run"): UVX}


@dataclass(frozen=True)
class PackageRun:
    """A command, taken apart. `rest` follows the options, and lacks a package that stood there."""

    runner: Runner
    start: tuple[str, ...]
    options: tuple[str, ...]
    own_date: tuple[str, ...]
    package: re.Match[str]
    is_named: bool  # by an option, so that `rest` starts with the program
    rest: tuple[str, ...]

    def arguments(self, lock: Lock) -> list[str]:
        name = self.package["name"]
        if self.runner is NPX:
            # npx files an installed tree under the package as it was spelt, whatever the date.
            # Build metadata, which no version comparison reads, gives each moment its own tree.
            exact = f"{name}@{lock.version}+{re.sub('[-:]', '', lock.as_of)}"
        else:
            exact = f"{name}{self.package['extras'] or ''}{'==' if self.is_named else '@'}"
            exact += lock.version
        package = [self.runner.naming[-1], exact] if self.is_named else [exact]
        return [*self.dated(lock.as_of), *package, *self.rest]

    def dated(self, moment: str) -> list[str]:
        """Without --isolated, uvx prefers a copy that `uv tool install` left."""
        alone = ["--isolated"] if self.runner is UVX and "--isolated" not in self.options else []
        return [*self.start, *self.options, *alone, f"{self.runner.date}={moment}"]


def package_run(launch: Launch) -> PackageRun | None:
    """None unless the launch runs a package from a registry."""
    if not isinstance(launch, Command):
        return None
    for (program, *verbs), runner in _RUNNERS.items():
        if os.path.basename(launch.command) == program and [*launch.args[: len(verbs)]] == verbs:
            return _parsed(runner, (launch.command, *verbs), [*launch.args[len(verbs) :]])
    return None


def lock_in_force(launch: Launch) -> Lock | None:
    """A lock holds for the package as it was spelt. One that was edited since is not overruled."""
    if not isinstance(launch, Command) or launch.lock is None:
        return None
    run = package_run(launch)
    return launch.lock if run and run.package[0] == launch.lock.package else None


def locked_arguments(launch: Command) -> list[str]:
    """What is really started."""
    if (lock := lock_in_force(launch)) and (run := package_run(launch)):
        return run.arguments(lock)
    return [launch.command, *launch.args]


def _parsed(runner: Runner, start: tuple[str, ...], words: list[str]) -> PackageRun | None:
    options: list[str] = []
    own_date: list[str] = []
    named = None
    while words and words[0].startswith("-") and words[0] != "--":
        flag, joined, value = (word := words.pop(0)).partition("=")
        given = [word]
        if not joined and flag not in runner.switches:
            if not words or flag not in (*runner.options, *runner.naming, runner.date):
                return None
            given.append(value := words.pop(0))
        if flag in runner.naming and named is None:
            named = value
        else:
            (own_date if flag == runner.date else options).extend(given)
    if named is None and words[:1] == ["--"]:
        words.pop(0)
    if not words or not (package := runner.package.fullmatch(named or words.pop(0))):
        return None
    return PackageRun(runner, start, (*options,), (*own_date,), package, bool(named), (*words,))
