"""The files that a host is started with. Each set has a folder that is named for its content."""

import hashlib
import os
from collections.abc import Mapping
from pathlib import Path

from yogcfg.base.disk import Disk, cache_folder


def keep(files: Mapping[str, bytes], disk: Disk) -> str:
    """The folder that holds `files`. `disk` sees them, so a start is not repeated without them."""
    name = hashlib.sha256(repr(sorted(files.items())).encode()).hexdigest()[:32]
    folder = f"{cache_folder()}/starts/{name}"
    for path, data in files.items():
        if Disk().read(f"{folder}/{path}") != data:
            from yogcfg.base.atomic_file import replace_file  # most starts write nothing

            os.makedirs(folder, 0o700, exist_ok=True)
            replace_file(Path(folder, path), data, 0o600, parents=True)
        disk.read_private(f"{folder}/{path}")
    return folder
