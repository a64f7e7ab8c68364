"""Where the `yogcfg` program starts. It imports next to nothing until it has to."""

import gc
import os
import sys

from yogcfg_cli import verdict_cache

# These are over in a moment, and leave nothing to tidy up.
_BRIEF = ("drift", "exec", "resume", "status", "who", "log", "diff", "grant", "revoke", "server")


def main() -> None:
    arguments = sys.argv[1:]
    name = arguments[0] if arguments else ""
    if arguments in (["-h"], ["--help"]):
        from yogcfg_cli.overview import overview

        try:
            _replay(overview())
        except OSError as error:
            sys.exit(0 if isinstance(error, BrokenPipeError) else 2)
    key = _unless_remembered(arguments) if name in ("drift", "exec") else None
    # A fleet needs the collector, to close each repository's files.
    is_brief = name in _BRIEF and not any(w.startswith(("--under", "--inst")) for w in arguments)
    # Loading makes many objects and no garbage. The proxy turns it on again once it is loaded.
    gc.set_threshold(100_000 if is_brief else 50_000, 20, 100)
    if name == "proxy" or (is_brief and name in ("drift", "exec", "resume")):
        gc.disable()
    try:
        if name == "proxy":
            from yogcfg_cli.commands.proxy import run_plain

            if (code := run_plain(arguments[1:])) is not None:
                sys.exit(code)
        from yogcfg_cli.boundary import run
    except KeyboardInterrupt:
        sys.exit(130)
    except Exception as error:
        sys.stderr.write(f"error: yogcfg is not properly installed: {error!r}\n")
        sys.exit(2)
    code = run(arguments, key)
    if is_brief and code != 130:
        os._exit(code)  # all output is flushed, and tidying up is a good part of so short a run
    gc.freeze()  # or the exit would search all that was loaded for garbage
    sys.exit(code)


def _unless_remembered(arguments: list[str]) -> str | None:
    """Repeat a remembered run, and never return. Or else give the key to remember this one by."""
    try:
        key = verdict_cache.key_of(arguments)
        verdict = verdict_cache.recall(key)
        if isinstance(verdict, str):
            _replay(verdict)
        elif isinstance(verdict, tuple):
            from yogcfg_cli.handover import become

            length, flags, variables, warnings = verdict
            if warnings:
                sys.stderr.write(warnings)
            program, *rest = arguments[-length:]
            become([program, *flags, *rest], variables, warnings, is_host=bool(flags))
    except OSError:
        return None  # the normal run meets the same trouble, and reports it
    return key


def _replay(output: str) -> None:
    encoding = sys.stdout.encoding if sys.stdout else "utf-8"
    unwritten = output.encode(encoding, "backslashreplace")
    while unwritten:
        unwritten = unwritten[os.write(1, unwritten) :]
    os._exit(0)
