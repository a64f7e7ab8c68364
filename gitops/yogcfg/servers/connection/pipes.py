"""Lines in and out of file descriptors, for a loop that must never wait on one peer."""

import os
import select
from collections.abc import Iterable

from yogcfg.servers.connection.messages import ENDS, MAX_MESSAGE

_CHUNK = 65536


class LineReader:
    """Of a line past the limit, it keeps a start that is itself past the limit, and the end."""

    def __init__(self, fd: int, limit: int = MAX_MESSAGE) -> None:
        self.fd = fd
        self.ended = False
        self._limit = limit
        self._partial = bytearray()

    def read(self) -> list[bytes]:
        """The lines that one read completes, without blank ones. Call it when `fd` is ready."""
        try:
            chunk = os.read(self.fd, _CHUNK)
        except BlockingIOError:
            return []
        except ConnectionResetError:
            chunk = b""
        self.ended = not chunk
        first, *rest = (chunk or b"\n").split(b"\n")
        self._partial += first
        del self._partial[self._limit + 4 : -ENDS]  # past it even without a byte order mark
        if not rest:
            return []
        lines = [bytes(self._partial), *rest]
        self._partial = bytearray(lines.pop())
        return [line.removeprefix(b"\xef\xbb\xbf") for line in lines if line and not line.isspace()]


class LineWriter:
    """What a peer is not ready for waits in `unsent`. Once the peer is gone, all is dropped."""

    def __init__(self, fd: int) -> None:
        os.set_blocking(fd, os.isatty(fd))  # a terminal's mode is shared with the shell
        self.fd = fd
        self.broken = False
        self.unsent = bytearray()

    def write(self, line: bytes) -> None:
        if self.broken:
            return
        # JSON allows a carriage return only as white space, but many readers end a line there,
        # and would find a second message inside the first.
        self.unsent += line.replace(b"\r", b" ")
        self.unsent += b"\n"
        self.flush()

    def flush(self) -> None:
        try:
            del self.unsent[: os.write(self.fd, self.unsent)]
        except BlockingIOError:
            pass
        except ConnectionError:
            self.abandon()

    def abandon(self) -> None:
        self.broken = True
        self.unsent.clear()


def has_hung_up(input: int, output: int) -> bool:
    """Whether a peer has closed either end, even if what it wrote before is still unread."""
    poll = select.poll()
    poll.register(output, select.POLLOUT)
    closed_for_writing = getattr(select, "POLLRDHUP", 0)  # of a socket, on Linux
    poll.register(input, select.POLLIN | closed_for_writing)
    gone = select.POLLHUP | select.POLLERR | closed_for_writing
    return any(events & gone for _, events in poll.poll(0))


def wait(
    readers: Iterable[LineReader], writers: Iterable[LineWriter], seconds: float
) -> list[LineReader]:
    """The readers that have something, within `seconds`. Writers send what they can meanwhile."""
    reading = {reader.fd: reader for reader in readers if not reader.ended}
    writing = {writer.fd: writer for writer in writers if writer.unsent}
    poll = select.poll()
    for fd in reading:
        poll.register(fd, select.POLLIN)
    for fd in writing:
        poll.register(fd, select.POLLOUT | (select.POLLIN if fd in reading else 0))
    ready = []
    for fd, events in poll.poll(max(seconds, 0) * 1000):
        if fd in writing:
            writing[fd].flush()
        if fd in reading and events != select.POLLOUT:
            ready.append(reading[fd])
    return ready
