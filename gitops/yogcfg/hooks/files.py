"""Write set-ups to disk. A file is replaced whole, or not at all."""

import os
import stat
from pathlib import Path

from yogcfg import formats
from yogcfg.base.atomic_file import replace_file
from yogcfg.errors import InvalidInputError, RefusedError, StoreError
from yogcfg.hooks.markers import around_markers, edited


def read(path: Path) -> bytes | None:
    if not path.exists():
        return None
    if not path.is_file():
        raise InvalidInputError("not-a-file", "is not a regular file", path=str(path))
    if path.stat().st_size > formats.MAX_BYTES:
        cause = f"too large: the limit is {formats.MAX_BYTES:,} bytes"
        raise InvalidInputError("too-large", cause, path=str(path))
    return path.read_bytes()


def write(path: Path, data: bytes | None, mode: int | None = None) -> None:
    """Replace or remove a file. It keeps its permissions, and a symlink to it stays one."""
    if data is None and not path.is_symlink():
        path.unlink()
        return
    replace_file(path, data or b"", mode, parents=True)


class GitHook:
    """A hook's place, and that of the user's hook while ours stands in it.

    Hooks find their parts by their own name and folder, and may be relative symlinks. So the user's
    keeps its name and depth, in a folder beside the hooks folder that links to all the rest of it.
    """

    def __init__(self, path: Path) -> None:
        folder = path.parent.resolve()
        self.path = folder / path.name
        self._aside = folder.with_name(f"{folder.name}.before-yogcfg-{path.name}")
        self.kept = self._aside / path.name
        self._ours = self._our_script()
        self._foreign = self._ours is None and os.path.lexists(self.path)

    @property
    def keeps(self) -> bool:
        """Whether the user has a hook of their own."""
        return self._foreign or os.path.lexists(self.kept)

    def install(self, script: str, dry_run: bool) -> bool:
        if self._ours == script and os.access(self.path, os.X_OK):
            return False
        if self._foreign and os.path.lexists(self.kept):
            cause = f"has replaced yogcfg's hook, and an earlier hook is still kept at {self.kept}"
            hint = "remove the one that you no longer need, and install again"
            raise RefusedError("hook-conflict", cause, hint, path=str(self.path))
        if dry_run:
            return True
        if self._foreign:
            self._set_aside()
        try:
            write(self.path, script.encode(), 0o755)
        except (OSError, StoreError):
            if self._foreign:
                self._restore()
            raise
        return True

    def uninstall(self, dry_run: bool) -> bool:
        if self._foreign or not (self._ours or self.keeps):
            return False
        if not dry_run and self.keeps:
            self._restore()
        elif not dry_run:
            self.path.unlink()
        return True

    def _our_script(self) -> str | None:
        if self.path.is_symlink() or not self.path.is_file():
            return None
        with self.path.open("rb") as file:
            text = file.read(formats.MAX_BYTES).decode(errors="surrogateescape")
        around = around_markers(text, str(self.path))
        if around and "".join(around).strip() != "#!/bin/sh":
            raise edited(str(self.path))
        return text if around else None

    def _set_aside(self) -> None:
        self._aside.mkdir(exist_ok=True)
        self._aside.chmod(stat.S_IMODE(self.path.parent.stat().st_mode))
        for name in os.listdir(self.path.parent):
            if name != self.path.name and not os.path.lexists(self._aside / name):
                (self._aside / name).symlink_to(self._link(name))
        self.path.rename(self.kept)

    def _restore(self) -> None:
        self.kept.replace(self.path)
        for entry in list(self._aside.iterdir()):
            home = self.path.with_name(entry.name)
            if entry.is_symlink() and entry.readlink() == self._link(entry.name):
                entry.unlink()
            elif not os.path.lexists(home):
                entry.rename(home)  # the user's hook made it beside itself
        if not any(self._aside.iterdir()):
            self._aside.rmdir()

    def _link(self, name: str) -> Path:
        return Path("..", self.path.parent.name, name)
