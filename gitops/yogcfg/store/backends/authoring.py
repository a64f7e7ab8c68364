"""Make commit objects in memory, with the identity and signature that git would give them."""

import os
import tempfile
from collections.abc import Sequence

from yogcfg.errors import StoreError
from yogcfg.snapshot.tree import RawObject, Snapshot
from yogcfg.store.repository import Store

_FALLBACK_IDENTITY = {"user.name": "yogcfg", "user.email": "yogcfg@localhost"}
_ONE_ROLE = ("GIT_AUTHOR_", "GIT_COMMITTER_", "author.", "committer.")


class Author:
    """Git's settings at one moment. They come from the program: libgit2 misses several sources."""

    def __init__(self, store: Store) -> None:
        self._store = store
        rows = (row.partition("\n") for row in store.git("config", "-z", "--list").text.split("\0"))
        self.settings = {name: value if separator else "true" for name, separator, value in rows}
        # git takes $EMAIL only when no address is configured, and the fallback would be one.
        given = {"user.email": os.environ.get("EMAIL")}
        self._options = [
            option
            for name, fallback in _FALLBACK_IDENTITY.items()
            if not (self.settings.get(name) or given.get(name))
            for option in ("-c", f"{name}={fallback}")
        ]
        author = committer = store.git(*self._options, "var", "GIT_AUTHOR_IDENT").text
        if any(name.startswith(_ONE_ROLE) for name in (*os.environ, *self.settings)):
            committer = store.git(*self._options, "var", "GIT_COMMITTER_IDENT").text
        self._idents = [f"author {author}", f"committer {committer}"]
        name, _, rest = committer.partition(" <")
        self.committer = name, rest.partition(">")[0]

    @property
    def is_anonymous(self) -> bool:
        """Whether commits get the fixed identity, because git has none."""
        return any(f"<{_FALLBACK_IDENTITY['user.email']}>" in ident for ident in self._idents)

    def commit(self, tree: Snapshot, parents: Sequence[str], message: str) -> RawObject:
        if self.settings.get("commit.gpgsign", "").lower() not in ("", "false", "no", "off", "0"):
            return self._signed(tree, parents, message)
        header = [f"tree {tree.tree}", *(f"parent {id}" for id in parents), *self._idents]
        text = "\n".join(header) + "\n\n" + message
        return RawObject("commit", text.encode(errors="surrogateescape"))

    def _signed(self, tree: Snapshot, parents: Sequence[str], message: str) -> RawObject:
        """Let git sign in a scratch object folder, so that a failure leaves nothing behind."""
        git = self._store.git
        with tempfile.TemporaryDirectory(prefix="yogcfg-") as scratch:
            objects = f"{self._store.git_dir}/objects".replace("\\", "\\\\").replace('"', '\\"')
            env = {
                "GIT_OBJECT_DIRECTORY": scratch,
                "GIT_ALTERNATE_OBJECT_DIRECTORIES": f'"{objects}"',
            }
            if root := tree.unwritten().get(tree.tree):
                git("hash-object", "-w", "-t", "tree", "--stdin", input=root.data, env=env)
            run = git(
                *(*self._options, "-c", "i18n.commitEncoding=UTF-8", "commit-tree", "-S"),
                *(word for id in parents for word in ("-p", id)),
                tree.tree,
                input=message.encode(),
                env=env,
                check=False,
            )
            if run.status:
                cause = run.failure("sign the commit").cause
                hint = "commit.gpgsign is set: check user.signingkey and gpg.format"
                raise StoreError("signing-failed", cause, hint)
            return RawObject("commit", git("cat-file", "commit", run.text, env=env).stdout)


def editor_command(store: Store) -> str:
    """The shell command that git would edit a message with."""
    run = store.git("var", "GIT_EDITOR", check=False)
    if run.status:
        hint = "set GIT_EDITOR, core.editor, VISUAL or EDITOR"
        raise StoreError("no-editor", "no editor is set, and this terminal cannot run vi", hint)
    return run.text
