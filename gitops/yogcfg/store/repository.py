"""An open repository: its objects, its refs, and the git program aimed at it."""

import functools
import os
import re
import threading
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime

import pygit2
from msgspec import Struct
from pygit2.enums import Option

from yogcfg.base.disk import Disk
from yogcfg.base.suggestions import suggest_git
from yogcfg.errors import StoreError
from yogcfg.snapshot.tree import Entry, Snapshot, parse_tree
from yogcfg.store.git import Run, run_git
from yogcfg.store.refs import Refs

_TRAILER = re.compile(r"^([\w-]+): (.*)$", re.MULTILINE)
_OPENING = threading.Lock()

# Older gits mark a partial clone with an extension. The store fetches what such a clone lacks.
# Opening checks that `refstorage` is `files`, and no submodule is ever read.
_EXTENSIONS = ["partialclone", "refstorage", "submodulepathconfig"]
pygit2.option(Option.SET_EXTENSIONS, _EXTENSIONS, len(_EXTENSIONS))
# libgit2 ignores `core.fsync`, and takes this setting when it opens a repository's refs.
pygit2.option(Option.ENABLE_FSYNC_GITDIR, True)

_MOST_SMALL, _SMALL_BYTES = 2048, 8192


def open_repository(git_dir: str) -> pygit2.Repository:
    """Open it whoever owns it. The caller asks git, which reads `safe.directory` differently."""
    with _OPENING:
        validates = pygit2.option(Option.GET_OWNER_VALIDATION)
        pygit2.option(Option.SET_OWNER_VALIDATION, False)
        try:
            return pygit2.Repository(git_dir, pygit2.enums.RepositoryOpenFlag.NO_SEARCH)
        finally:
            pygit2.option(Option.SET_OWNER_VALIDATION, validates)


class Commit(Struct, frozen=True):
    id: str
    parents: tuple[str, ...]
    author: str
    time: datetime  # when it was committed
    message: str

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0]

    @property
    def trailers(self) -> dict[str, str]:
        return dict(_TRAILER.findall(self.message.rstrip().partition("\n")[2].split("\n\n")[-1]))


class Store:
    """Safe to keep open: only objects, which never change, are cached."""

    def __init__(self, repository: pygit2.Repository, root: str, disk: Disk) -> None:
        self.pygit2 = repository
        self.root = root  # the folder that people call the repository
        self.disk = disk
        self.own_dir = os.path.normpath(repository.path)  # differs in a linked work tree
        common = disk.read(f"{self.own_dir}/commondir") or b"."
        self.git_dir = disk.real(os.path.join(self.own_dir, os.fsdecode(common).strip()))
        self.refs = Refs(self.git_dir, disk)
        self._odb = repository.odb
        self._small: dict[str, bytes] = {}  # since workspaces have most files in common
        self._trees = functools.lru_cache(maxsize=512)(lambda id: parse_tree(self.read(id)))
        self._env: dict[str, str] = {}
        self._prefetched = False

        # What a push brings waits in quarantine until the pre-receive hook has accepted it.
        quarantine = os.environ.get("GIT_QUARANTINE_PATH")
        if quarantine and os.path.realpath(os.environ.get("GIT_DIR", os.curdir)) == self.git_dir:
            quarantine = os.path.realpath(quarantine)
            self._odb.add_disk_alternate(quarantine)
            # The variable is a list, in which only quotes keep a colon from splitting a path.
            quoted = re.sub(r'["\\]', r"\\\g<0>", quarantine)
            self._env["GIT_ALTERNATE_OBJECT_DIRECTORIES"] = f'"{quoted}"'

    def git(
        self,
        *arguments: str,
        input: bytes = b"",
        env: Mapping[str, str] | None = None,
        check: bool = True,
    ) -> Run:
        return run_git(
            f"--git-dir={self.own_dir}",
            *arguments,
            input=input,
            env={**self._env, **(env or {})},
            check=check,
        )

    def suggest_git(self, *arguments: str) -> str:
        """The line that runs git here. git does not find litany's `repo.git` from its parent."""
        if self.is_litany and self.root != self.git_dir:
            return suggest_git(*arguments, repo=self.git_dir)
        return suggest_git(*arguments)

    @property
    def is_bare(self) -> bool:
        return self.pygit2.is_bare

    @property
    def top(self) -> str:
        """Where git's relative settings start, such as a remote's URL or `core.hooksPath`."""
        return self.pygit2.workdir or self.git_dir

    @property
    def is_litany(self) -> bool:
        """Whether the repository lies as litany lays it out."""
        return os.path.basename(self.git_dir) == "repo.git"

    @property
    def is_shallow(self) -> bool:
        return bool(self.disk.read(f"{self.git_dir}/shallow"))

    def remotes(self) -> dict[str, dict[str, list[str]]]:
        """The settings of each remote in the repository's own config."""
        path = f"{self.git_dir}/config"
        text = (self.disk.read(path) or b"").lower()
        if b"[include" in text:
            self.disk.forget()
        elif b"[remote" not in text:
            return {}
        remotes: dict[str, dict[str, list[str]]] = {}
        for entry in _config_entries(path):
            section, _, rest = os.fsdecode(entry.raw_name).partition(".")
            name, _, setting = rest.rpartition(".")
            if section == "remote" and name:
                value = (entry.raw_value or b"").decode(errors="surrogateescape")
                remotes.setdefault(name, {}).setdefault(setting, []).append(value)
        return remotes

    def snapshot(self, commit: str) -> Snapshot:
        kind, data = self._object(commit)
        if kind != pygit2.enums.ObjectType.COMMIT:
            raise StoreError("broken-ref", f"{commit} is not a commit")
        return Snapshot(self, data[5:45].decode(), commit)

    def commit(self, id: str) -> Commit:
        """A commit as it was made: in a shallow clone, its parents may be absent."""
        header = self.read(id).partition(b"\n\n")[0].split(b"\n")
        found = self.pygit2[id].peel(pygit2.Commit)
        return Commit(
            id,
            tuple(line[7:].decode() for line in header if line.startswith(b"parent ")),
            found.author.raw_name.decode(errors="replace"),
            datetime.fromtimestamp(found.commit_time, UTC),
            found.raw_message.decode(errors="replace"),
        )

    def has(self, id: str) -> bool:
        return bool(self._odb.exists(id))

    def read(self, id: str) -> bytes:
        if (data := self._small.get(id)) is None:
            data = self._object(id)[1]
            if len(self._small) == _MOST_SMALL:
                self._small.clear()
            if len(data) <= _SMALL_BYTES:
                self._small[id] = data
        return data

    def size(self, id: str) -> int:
        try:
            return len(self._small[id]) if id in self._small else self._odb.read_header(id)[1]
        except (KeyError, pygit2.GitError, OSError, ValueError):
            return len(self.read(id))

    def tree(self, id: str) -> Mapping[str, Entry]:
        return self._trees(id)

    def _object(self, id: str) -> tuple[int, bytes]:
        try:
            return self._odb.read(id)
        except (KeyError, pygit2.GitError, OSError, ValueError):
            # git fetches what a partial clone lacks, and follows an object that `gc` is moving.
            self._prefetch()
            run = self.git("cat-file", "--batch", input=f"{id}\n".encode(), check=False)
        header, _, data = run.stdout.partition(b"\n")
        if run.status or header.count(b" ") != 2 or run.stderr.startswith("error"):
            said = f" ({run.stderr.strip().splitlines()[0]})" if run.stderr.strip() else ""
            hint = f"{self.suggest_git('fsck')} shows the damage; restore it from a clone"
            if promisors := self._promisors():
                fetch = self.suggest_git("fetch", promisors[0])
                hint = f"a partial clone needs its remote: see that {fetch} works"
            raise StoreError("missing-object", f"the object {id} is missing or damaged{said}", hint)
        return pygit2.enums.ObjectType[header.split()[1].decode().upper()], data[:-1]

    def _promisors(self) -> list[str]:
        return [name for name, remote in self.remotes().items() if "promisor" in remote]

    def _prefetch(self) -> None:
        """Fetch what the tips of a partial clone lack in one request, and not one for each file."""
        promisors = self._promisors()
        if self._prefetched or not promisors:
            return
        self._prefetched = True
        tips = ("--branches=config/*", "--remotes=*/config/*")
        listed = self.git(
            "rev-list", "--objects", "--no-walk", "--missing=print", *tips, check=False
        )
        missing = [line[1:] for line in listed.stdout.splitlines() if line.startswith(b"?")]
        if missing:
            self.git(
                *("-c", "fetch.negotiationAlgorithm=noop", "fetch", "--no-tags"),
                *("--no-write-fetch-head", "--filter=blob:none", "--stdin", "--", promisors[0]),
                input=b"\n".join(missing) + b"\n",
                check=False,
            )


def _config_entries(path: str) -> Iterator[pygit2.config.ConfigEntry]:
    entries = iter(pygit2.Config(path))
    while True:
        try:
            yield from entries
            return
        except UnicodeDecodeError as error:  # pygit2 decodes each name, and a branch's is bytes
            if error.object.startswith(b"remote."):
                cause = f"{path} has a remote whose name is not UTF-8"
                raise StoreError("unsupported-repository", cause, "rename it") from None
