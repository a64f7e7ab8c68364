"""Give a test a network that has only loopback, so that no outside program can call home.

A Linux network namespace belongs to a thread, and passes to the threads and processes that it
starts. Making one takes root.
"""

import contextlib
import ctypes
import fcntl
import os
import socket
import struct
import warnings

_CLONE_NEWNET = 0x40000000
_SIOCSIFFLAGS = 0x8914
_IFF_UP = 1
_OURS = "/proc/thread-self/ns/net"
_libc = ctypes.CDLL(None)
_left = []


@contextlib.contextmanager
def only_loopback():
    if not os.path.exists(_OURS):
        yield _unconfined()
        return
    with open(_OURS) as before:
        if _libc.unshare(_CLONE_NEWNET):
            yield _unconfined()
            return
        _left.append(before)
        try:
            with socket.socket() as control:
                fcntl.ioctl(control, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _IFF_UP))
            yield
        finally:
            _enter(_left.pop())


@contextlib.contextmanager
def outside():
    """Go back to the machine's own network, to install a program."""
    if not _left:
        yield
        return
    with open(_OURS) as inside:
        _enter(_left[0])
        try:
            yield
        finally:
            _enter(inside)


def _enter(namespace):
    assert _libc.setns(namespace.fileno(), _CLONE_NEWNET) == 0


def _unconfined():
    warnings.warn("no network namespace here: the programs can reach the network", stacklevel=1)
