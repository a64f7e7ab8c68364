"""Carry a proxy's notices to the person who ran `exec`, since a host hides its servers' stderr.

A small child of the host copies a named pipe to stderr. Where the host draws the whole screen, a
hook fetches them for it to show. A remembered start uses this module, so it imports little.
"""

import _signal  # type: ignore[import-not-found]
import os

VARIABLE = "YOGCFG_NOTICES"


def listen(*, is_held: bool, first: str = "") -> dict[str, str]:
    """Start the child, just before this process becomes the host. Gives the variable to set.

    With `is_held`, notices wait for `waiting` or the host's end, and `first` waits with them.
    """
    for folder in (os.environ.get("TMPDIR") or "/tmp", "/tmp"):
        try:
            os.mkfifo(path := f"{folder}/yogcfg-{os.urandom(12).hex()}", 0o600)
            break
        except OSError:
            continue
    else:
        os.write(2, b"warning: no temporary folder, so you will not be told if a server fails\n")
        return {}
    notices, host = os.open(path, os.O_RDWR | os.O_NONBLOCK), os.getpid()
    if is_held:
        os.write(notices, first.encode(errors="replace")[:4096])
    ended, alive = os.pipe()
    if os.fork():
        os.set_inheritable(alive, True)
        return {VARIABLE: os.path.abspath(path)}
    try:
        for number in (_signal.SIGINT, _signal.SIGQUIT, _signal.SIGHUP, _signal.SIGTERM):
            _signal.signal(number, _signal.SIG_IGN)  # it leaves when the host does
        os.closerange(0, 2)
        os.close(alive)
        _copy(notices, ended, host, is_held)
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


def waiting() -> str:
    """Take the notices that are held, each once."""
    try:
        pipe = os.open(os.environ.get(VARIABLE, ""), os.O_RDONLY | os.O_NONBLOCK)
        text = os.read(pipe, 65536).decode(errors="replace")
    except OSError:
        return ""
    return "\n".join(dict.fromkeys(text.replace("warning: ", "yogcfg: ").splitlines()))


def _copy(notices: int, ended: int, host: int, is_held: bool) -> None:
    import select

    while is_held and os.getppid() == host and not select.select([ended], [], [], 0.5)[0]:
        pass
    while True:
        # Something that the host started may hold `alive` open after it.
        is_last = os.getppid() != host
        ready = select.select([notices, ended], [], [], 0 if is_last else 0.5)[0]
        if notices in ready:
            text = os.read(notices, 65536)
            os.write(2, text.replace(b"\n", b"\r\n") if os.isatty(2) else text)
        elif is_last or ready:
            return
