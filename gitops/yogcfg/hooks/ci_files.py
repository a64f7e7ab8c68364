"""Put a CI set-up into a file's content, or take it out. None stands for no file, or no set-up.

The GitHub workflow is a file of its own. The GitLab job is added to the end of the user's pipeline.
"""

import re
from codecs import BOM_UTF8

from yogcfg import formats
from yogcfg.base.suggestions import suggest
from yogcfg.base.text import decode
from yogcfg.errors import InvalidInputError, RefusedError
from yogcfg.hooks import setups
from yogcfg.hooks.markers import around_markers, edited
from yogcfg.hooks.setups import Invocation

_JOB = "yogcfg-drift"
_CONTINUED = re.compile(r"(?:[ \t]*(?:#.*)?\r?\n)* +[^\s#]")  # an indented line extends our job


def with_workflow(data: bytes | None, path: str, call: Invocation | None) -> bytes | None:
    text = decode(data or b"", path)
    around = around_markers(text, path)
    if around is None and call is None:
        return data
    if around is None and text.strip():
        hint = "choose another file: --file PATH"
        raise RefusedError("hook-conflict", "exists, and is not yogcfg's", hint, path=path)
    if "".join(around or ()).strip():
        raise edited(path)
    return _encoded(_like(text, setups.github(call)), data) if call else None


def with_job(data: bytes | None, path: str, call: Invocation | None) -> bytes | None:
    text = decode(data or b"", path)
    around = around_markers(text, path)
    if around is None and call is None:
        return data
    before, after = around or (text, "")
    if _CONTINUED.match(after):
        raise edited(path)
    # A file without a final line break stays so, and the break before our job is then ours.
    unended = bool(before) and not after and not text.endswith(("\n", "\r"))
    if unended and around:
        before = before.removesuffix("\n").removesuffix("\r")
    if call is None:
        return _encoded(before + after, data) or None

    theirs = formats.load((before + after).encode(), path, duplicate_keys=True).value or {}
    if not isinstance(theirs, dict) or _JOB in theirs:
        raise _no_room(path, f"is not a pipeline, or has a job {_JOB} of its own")
    job = setups.gitlab(call, _stage(theirs))
    wanted = {**theirs, **formats.load(job.encode(), path).value}
    added = "\n" + job.removesuffix("\n") if unended else job
    result = _encoded(before + _like(text, added) + after, data)
    try:
        fits = formats.same(formats.load(result, path, duplicate_keys=True).value, wanted)
    except InvalidInputError:
        fits = False
    if not fits:
        raise _no_room(path, "is laid out so that a job cannot be added at its end")
    return result


def _stage(pipeline: dict[str, object]) -> str:
    """GitLab rejects a stage that is not listed, and skips a pipeline of only .pre or .post."""
    stages = pipeline.get("stages")
    if not isinstance(stages, list) or "test" in stages:
        return "test"
    return next((name for name in stages if isinstance(name, str) and name[:1] != "."), "test")


def _like(text: str, added: str) -> str:
    return added.replace("\n", "\r\n") if "\r\n" in text else added


def _encoded(text: str, original: bytes | None) -> bytes:
    return (BOM_UTF8 if (original or b"").startswith(BOM_UTF8) else b"") + text.encode()


def _no_room(path: str, cause: str) -> RefusedError:
    hint = f"add the job by hand: {suggest('hook print', 'gitlab')}"
    return RefusedError("hook-conflict", cause, hint, path=path)
