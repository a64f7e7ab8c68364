"""Read refs from their files.

libgit2 leaves a damaged ref out of a listing, which would hide a workspace from `drift`. Reading
the files also lets the verdict cache keep exactly the bytes that a tip was taken from.
"""

import re
from collections.abc import Iterable, Iterator

from yogcfg.base.disk import Disk
from yogcfg.base.suggestions import suggest_git
from yogcfg.errors import StoreError
from yogcfg.store.names import from_os, to_os

_ID = re.compile(r"[0-9a-f]{40}")
# git takes an id in either case, and ignores whatever follows it after a blank.
_LOOSE = re.compile(rb"([0-9a-fA-F]{40})(?:[ \t\r\n].*)?|ref:[ \t\r\n]*(.*?)[ \t\r\n]*", re.DOTALL)
_FORBIDDEN = re.compile(r"[\x00-\x20\x7f~^:?*\[\\]|\.\.|@\{|//|/\.|\.lock(/|$)|[/.]$")
_MAX_SYMBOLIC_DEPTH = 5


def is_ref_name(ref: str) -> bool:
    """Whether Git would take `ref`, a full name."""
    return ref.startswith("refs/") and not _FORBIDDEN.search(ref)


def parse_ref(data: bytes) -> str:
    """A ref file's meaning: an id, or `ref: NAME`. Empty if it is damaged."""
    if not (found := _LOOSE.fullmatch(data)):
        return ""
    if found[1]:
        return found[1].decode().lower()
    return "ref: " + found[2].decode(errors="surrogateescape")


class Refs:
    """Loose refs are read before packed ones, the order that `git pack-refs` cannot outrun."""

    def __init__(self, git_dir: str, disk: Disk) -> None:
        self._git_dir = git_dir
        self._disk = disk
        self._last_packed: tuple[bytes, dict[str, str]] = (b"", {})  # one value, for threads

    def get(self, ref: str) -> str | None:
        """The id that a ref holds, or None if there is no such ref."""
        return self.get_each([ref])[0]

    def get_each(self, refs: Iterable[str]) -> list[str | None]:
        """`get` for several, on one reading of `packed-refs`, which in a fleet is large."""
        followed = [self._follow(ref) for ref in refs]
        for ref, content in followed:
            if content is not None and not _ID.fullmatch(content):
                search = suggest_git("fsck", "--lost-found", repo=self._git_dir)
                raise StoreError(
                    "broken-ref",
                    f"the ref {ref} is damaged",
                    f"find its last commit ({search}), and write the id to {self.path(ref)}",
                )
        unseen = {ref for ref, content in followed if content is None and is_ref_name(ref)}
        packed = self._packed() if unseen else {}
        return [packed.get(ref) if ref in unseen else content for ref, content in followed]

    def path(self, ref: str) -> str:
        """Where the ref lies while it is not packed."""
        return f"{self._git_dir}/{to_os(ref)}"

    def target(self, ref: str) -> str:
        """The ref that a chain of symbolic refs ends at. No packed ref is symbolic."""
        return self._follow(ref)[0]

    def _follow(self, ref: str) -> tuple[str, str | None]:
        content = None
        for _ in range(_MAX_SYMBOLIC_DEPTH):
            if not is_ref_name(ref):
                return ref, content
            content = self._loose(ref)
            if content is None or not content.startswith("ref: "):
                break
            ref = content.removeprefix("ref: ")
        return ref, content

    def scan(self, prefix: str) -> dict[str, str | None]:
        """The refs in a folder by their names in it; None for one that only `get` can judge."""
        loose = {ref: self._loose(ref) for ref in self._walk(prefix)}
        found: dict[str, str | None] = {
            ref[len(prefix) :]: id for ref, id in self._packed().items() if ref.startswith(prefix)
        }
        for ref, content in loose.items():
            if content is not None:
                found[ref[len(prefix) :]] = content if _ID.fullmatch(content) else None
        return found

    def under(self, prefix: str) -> dict[str, str]:
        """The id of each ref in a folder, by its name there. A damaged one is an error."""
        ids = {name: id or self.get(prefix + name) for name, id in self.scan(prefix).items()}
        return {name: id for name, id in sorted(ids.items()) if id}

    def _walk(self, prefix: str) -> Iterator[str]:
        for name in map(from_os, self._disk.list(self.path(prefix)) or ()):
            if name.endswith("/"):
                yield from self._walk(prefix + name)
            elif is_ref_name(prefix + name):
                yield prefix + name

    def _loose(self, ref: str) -> str | None:
        data = self._disk.read_ref(self.path(ref))
        return None if data is None else parse_ref(data)

    def _packed(self) -> dict[str, str]:
        data = self._disk.read(f"{self._git_dir}/packed-refs") or b""
        known, ids = self._last_packed
        if data != known:
            *lines, rest = data.decode(errors="surrogateescape").split("\n")
            rows = [line for line in lines if not line.startswith(("#", "^"))]
            if rest or not all(_ID.match(row) and row[40:46] == " refs/" for row in rows):
                raise StoreError("broken-ref", f"{self._git_dir}/packed-refs is damaged")
            ids = {row[41:]: row[:40] for row in rows}
            self._last_packed = data, ids
        return ids
