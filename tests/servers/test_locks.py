import shlex

import pytest

from yogcfg.errors import InvalidInputError
from yogcfg.servers.entries import Command, Lock, parse_server
from yogcfg.servers.locks import locked_arguments, package_run

MOMENT = "2025-07-15T00:00:00Z"
NPM, UV, TREE = f"--before={MOMENT}", f"--exclude-newer={MOMENT}", "1.2+20250715T000000Z"


def command(line, package=None):
    program, *args = shlex.split(line)
    return Command(program, tuple(args), lock=package and Lock(package, "1.2", MOMENT))


@pytest.mark.parametrize(
    ("line", "package", "started"),
    [
        ("npx -y @a/b . --from c", "@a/b", f"npx -y {NPM} @a/b@{TREE} . --from c"),
        ("/opt/npx --registry r -- b@^1", "b@^1", f"/opt/npx --registry r {NPM} b@{TREE}"),
        ("npx -p b@latest -p c run", "b@latest", f"npx -p c {NPM} --package b@{TREE} run"),
        ("npx --before 2026-01-01 b", "b", f"npx {NPM} b@{TREE}"),
        ("uvx -p 3.12 b@latest x", "b@latest", f"uvx -p 3.12 --isolated {UV} b@1.2 x"),
        (
            "uvx --isolated --from=b[c]>=1 run",
            "b[c]>=1",
            f"uvx --isolated {UV} --from b[c]==1.2 run",
        ),
        ("uv tool run --with c b", "b", f"uv tool run --with c --isolated {UV} b@1.2"),
        ("uvx b@2", "b@1", "uvx b@2"),  # edited since it was locked
    ],
)
def test_a_start_uses_the_version_and_the_moment(line, package, started):
    assert locked_arguments(command(line, package)) == started.split()


@pytest.mark.parametrize(
    "line",
    [
        *("npx", "npx -y", "npx -p", "npx ./here", "npx owner/repo", "npx github:a/b", "npx b.tgz"),
        *("npx --no b", "npx -c b", "npx ${PACKAGE}", "npx b@${VERSION}", "npx a@npm:b"),
        *("uvx --from git+https://example.com/a b", "uvx --from . b", "uvx b.whl", "uv run b"),
        *("uvx --with b python -m b", "uvx --unheard-of b serve", "docker run b"),
    ],
)
def test_no_word_is_guessed_to_be_a_package(line):
    assert package_run(command(line)) is None


@pytest.mark.parametrize("spelt", ["2025-07-15 00:00:00+00:00", "2025-07-15T05:30:00+05:30"])
def test_a_moment_may_be_spelt_in_any_zone(spelt):
    lock = {"package": "b", "version": "1", "as_of": spelt}
    server = parse_server("b", {"command": "uvx", "args": ["b"], "lock": lock})
    assert server.launch.lock.as_of == MOMENT


@pytest.mark.parametrize(
    "fault",
    [
        *({"version": "--help"}, {"version": "1 || 2"}, {"hash": "00"}),
        *({"as_of": "14d"}, {"as_of": "2025-07-15T00:00:00"}),
    ],
)
def test_a_lock_that_is_not_exact_or_not_known_is_refused(fault):
    lock = {"package": "b", "version": "1", "as_of": MOMENT} | fault
    with pytest.raises(InvalidInputError, match=rf"lock\.{next(iter(fault))}"):
        parse_server("b", {"command": "uvx", "args": ["b"], "lock": lock})
