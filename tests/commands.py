"""Run the `yogcfg` command, and hold every `--json` output to its published schema."""

import contextlib
import functools
import io
import json
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import jsonschema

from yogcfg.formats.validation import published_schema
from yogcfg_cli.boundary import run
from yogcfg_cli.commands.schema import schema_names

YOGCFG = str(Path(sys.executable).with_name("yogcfg"))
SCHEMAS = schema_names()


@dataclass
class Ran:
    code: int
    stdout: bytes
    err: str

    @property
    def out(self):
        return self.stdout.decode()

    @property
    def json(self):
        return json.loads(self.stdout)

    @property
    def error(self):
        """The code of the failure that `--json` printed."""
        assert self.code == 2, self
        return self.json["error"]["code"]


def in_process(*arguments, input=b""):
    arguments = [str(argument) for argument in arguments]
    out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2))
    data = input.encode() if isinstance(input, str) else input
    stdin, sys.stdin = sys.stdin, io.TextIOWrapper(io.BytesIO(data), "utf-8")
    try:
        with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
            code = run(arguments)
    finally:
        sys.stdin = stdin
    return checked(arguments, Ran(code, out.buffer.getvalue(), err.buffer.getvalue().decode()))


def spawn(*arguments, **options):
    """Start the installed program, for `finish` to wait for."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "stdin": subprocess.DEVNULL}
    return subprocess.Popen([YOGCFG, *map(str, arguments)], **(pipes | options))


def finish(process):
    out, err = process.communicate(timeout=300)
    return checked(process.args[1:], Ran(process.returncode, out or b"", (err or b"").decode()))


def checked(arguments, ran):
    assert "Traceback" not in ran.err and "a bug in yogcfg" not in ran.err, ran.err
    if "--json" in arguments and "--batch" not in arguments and ran.stdout:
        names = ("-".join(arguments[:2]), arguments[0])
        name = next((name for name in names if name in SCHEMAS), arguments[0])
        failed = set(ran.json) == {"version", "error"}
        validator("error" if failed else name).validate(ran.json)
    return ran


@functools.cache
def validator(name):
    schema = published_schema(name)
    kind = jsonschema.validators.validator_for(schema)
    kind.check_schema(schema)
    return kind(schema)
