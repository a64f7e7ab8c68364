"""Write a file outside the repository's store, whole or not at all."""

import os
import secrets
from pathlib import Path

from yogcfg.errors import InvalidInputError, StoreError


def replace_file(
    path: Path, data: bytes, mode: int | None = None, *, parents: bool = False
) -> None:
    """A reader sees the old file or the new one. A symlink is followed, and the mode is kept."""
    try:
        _replace(path, data, mode, parents)
    except OSError as error:  # it may name the draft, which the user has never heard of
        raise StoreError("io-error", str(OSError(error.errno, error.strerror, str(path)))) from None


def _replace(path: Path, data: bytes, mode: int | None, parents: bool) -> None:
    target = Path(os.path.realpath(path))
    if parents:
        target.parent.mkdir(parents=True, exist_ok=True)
    if target.exists() and not target.is_file():
        raise InvalidInputError("not-a-file", "is not a regular file", path=str(path))
    if mode is None and target.exists():
        mode = target.stat().st_mode
    draft = target.with_name(f".{secrets.token_hex(8)}.tmp")
    try:
        with open(draft, "xb") as file:
            if mode is not None:
                draft.chmod(mode)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
