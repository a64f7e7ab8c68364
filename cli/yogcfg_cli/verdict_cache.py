"""Remember a clean verdict of `drift` or `exec`, with the content of all that it rested on.

A replay imports neither typer nor pygit2, and parses no argument: the whole command line is part
of the key, which is a digest because it may hold secrets. No timestamp is consulted, and any
trouble with the cache means a normal run.
"""

import marshal
import os
import sys
import zlib
from _blake2 import blake2b  # `hashlib` loads OpenSSL, which takes milliseconds

from yogcfg.base.disk import Disk, cache_folder, is_unchanged
from yogcfg.version import __version__

# What `drift` printed, or how `proxy` started its server.
# For `exec`, the length of its command, the flags and variables to add, and its warnings.
# For the gate, what it read of the tip.
Verdict = str | tuple[int, tuple[str, ...], dict[str, str], str] | dict[str, object]

# A key takes over its slot from any other, which bounds the folder without any clean-up.
_SLOTS = 1024
_ENVIRONMENT = (
    "GIT_CEILING_DIRECTORIES",
    "GIT_DIR",
    "GIT_QUARANTINE_PATH",
    "HOME",
    "LITANY_HOME",
    "NO_COLOR",
    "TERM",
    "XDG_DATA_HOME",
)
_OF_ONE_START = ("YOGCFG_NOTICES", "YOGCFG_SESSION")


def key_of(arguments: list[str]) -> str:
    """Everything about a run that is not in a file."""
    names = sorted(name for name in os.environ if name in _ENVIRONMENT or name[:7] == "YOGCFG_")
    environment = [(name, os.environ[name]) for name in names if name not in _OF_ONE_START]
    program = (__version__, __file__, sys.version)
    run = (program, sys.executable, arguments, os.getcwd(), environment, os.geteuid(), os.isatty(1))
    return blake2b(ascii(run).encode(), digest_size=32).hexdigest()


def recall(key: str) -> Verdict | None:
    """What came of the run, if it was clean and all that it rested on is as it was."""
    try:
        with open(_slot(key), "rb") as file:
            checksum, payload = file.read(4), file.read()
            is_ours = os.fstat(file.fileno()).st_uid == os.geteuid()
        if not is_ours or checksum != _checksum(payload):
            return None
        stored_key, seen, verdict = marshal.loads(payload)
        if stored_key == key and is_unchanged(seen):
            return verdict  # type: ignore[no-any-return]
    except (OSError, ValueError, EOFError, TypeError):
        pass
    return None


def remember(key: str, disk: Disk, verdict: Verdict) -> None:
    try:
        _look_at_program(disk)
        if disk.seen is None:
            return
        slot, payload = _slot(key), marshal.dumps((key, disk.seen, verdict))
        os.makedirs(os.path.dirname(slot), 0o700, exist_ok=True)
        # Written in place: the checksum tells a reader when it has met half a write.
        with open(slot, "wb") as file:
            file.write(_checksum(payload) + payload)
    except OSError:
        pass


def _look_at_program(disk: Disk) -> None:
    """An install from Git changes the program, and its libraries, without changing its version."""
    import msgspec

    from yogcfg_templates import ROOT

    libraries = os.path.dirname(os.path.dirname(msgspec.__file__))
    installed = disk.list(libraries) or ()
    manifest = f"yogcfg-{__version__}.dist-info/"
    if manifest in installed and __file__.startswith(libraries + os.sep):
        disk.read(f"{libraries}/{manifest}RECORD")  # it holds a digest of each of our files
        return
    modules = [module for name, module in sys.modules.items() if name.startswith("yogcfg")]
    data = (path for each in ("engines", "policies", "tools") for path in ROOT.glob(f"{each}/*"))
    for path in (*(module.__file__ for module in modules), *data, ROOT / "commands.json"):
        disk.read(str(path))


def _slot(key: str) -> str:
    return f"{cache_folder()}/verdicts/{zlib.crc32(key.encode()) % _SLOTS}"


def _checksum(payload: bytes) -> bytes:
    return zlib.crc32(payload).to_bytes(4)
