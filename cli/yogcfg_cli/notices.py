"""Carry a proxy's notices to the person who ran `exec`, since a host hides its servers' stderr.

A small child of the host copies a named pipe to stderr. A remembered start uses this module, so
it imports little.
"""

import _signal  # type: ignore[import-not-found]
import os

VARIABLE = "YOGCFG_NOTICES"


def listen() -> dict[str, str]:
    """Start the child, just before this process becomes the host. Gives the variable to set."""
    path = f"{os.environ.get('TMPDIR') or '/tmp'}/yogcfg-{os.urandom(12).hex()}"
    os.mkfifo(path, 0o600)
    notices, host = os.open(path, os.O_RDWR | os.O_NONBLOCK), os.getpid()
    ended, alive = os.pipe()
    if os.fork():
        os.set_inheritable(alive, True)
        return {VARIABLE: os.path.abspath(path)}
    try:
        for number in (_signal.SIGINT, _signal.SIGQUIT, _signal.SIGHUP, _signal.SIGTERM):
            _signal.signal(number, _signal.SIG_IGN)  # it leaves when the host does
        os.closerange(0, 2)
        os.close(alive)
        _copy(notices, ended, host)
    finally:
        try:
            os.unlink(path)
        finally:
            os._exit(0)


def tell(text: str) -> None:
    """Pass on one printable line, if someone listens. It never waits."""
    try:
        pipe = os.open(os.environ.get(VARIABLE, ""), os.O_WRONLY | os.O_NONBLOCK | os.O_APPEND)
        with open(pipe, "wb", buffering=0) as file:
            file.write(f"warning: {text}\n".encode())
    except OSError:
        pass


def _copy(notices: int, ended: int, host: int) -> None:
    import select

    while True:
        # Something that the host started may hold `alive` open after it.
        is_last = os.getppid() != host
        ready = select.select([notices, ended], [], [], 0 if is_last else 0.5)[0]
        if notices in ready:
            text = os.read(notices, 65536)
            os.write(2, text.replace(b"\n", b"\r\n") if os.isatty(2) else text)
        elif is_last or ready:
            return
