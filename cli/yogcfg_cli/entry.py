"""Where the `yogcfg` program starts. It imports next to nothing until it has to."""

import os
import sys

from yogcfg_cli import drift_cache


def main() -> None:
    arguments, key = sys.argv[1:], None
    if arguments[:1] == ["drift"]:
        try:
            key = drift_cache.key_of(arguments)
            if (output := drift_cache.recall(key)) is not None:
                _replay(output)
        except OSError:
            key = None  # the normal run meets the same trouble, and reports it

    try:
        if arguments[:1] == ["proxy"]:
            from yogcfg_cli.proxy_start import run_plain

            if (code := run_plain(arguments[1:])) is not None:
                sys.exit(code)
        from yogcfg_cli.boundary import run
    except KeyboardInterrupt:
        sys.exit(130)
    except Exception as error:
        sys.stderr.write(f"error: yogcfg is not properly installed: {error!r}\n")
        sys.exit(2)
    sys.exit(run(arguments, key))


def _replay(output: str) -> None:
    encoding = sys.stdout.encoding if sys.stdout else "utf-8"
    unwritten = output.encode(encoding, "backslashreplace")
    while unwritten:
        unwritten = unwritten[os.write(1, unwritten) :]
    os._exit(0)  # nothing is open, and tidying up is a good part of so short a run
