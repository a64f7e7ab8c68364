"""Real repositories for tests, built and inspected with the git program alone."""

import atexit
import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

FIXTURES = Path(__file__).parent.parent / "fixtures"
_ORIGINALS = {}

PROVIDERS = """\
roles:
  worker:
    provider: acme
    model: large
    tools: [{worker}]
  reviewer:
    provider: acme
    model: small
    tools: [read_file]
"""
MANIFEST = """\
roles:
  worker:
    budget_tokens: 1000
    overflow: truncate
    pinned:
      - goal.md
      - instructions/**
"""
WORKFLOW = "events:\n  user_message: [dispatch(worker)]\n  worker_return: [deliver_result]\n"


def config(worker="bash, read_file, clients", **more):
    """A workspace's files, clean under the built-in policy unless `worker` says otherwise."""
    described = ("bash", "read_file", "clients", "python", "multi_tool")
    return {
        "providers.yaml": PROVIDERS.format(worker=worker),
        "version": "1\n",
        "manifest.yaml": MANIFEST,
        "workflow.yaml": WORKFLOW,
        "souls/worker.md": "Work.\n",
        "souls/reviewer.md": "Review.\n",
        **{f"descriptions/tools/{tool}.json": '{"type": "object"}\n' for tool in described},
        **more,
    }


def git(folder, *arguments, input=None, check=True, env=None):
    """What git printed, without the last newline."""
    done = subprocess.run(
        ["git", "-C", str(folder), *map(str, arguments)],
        input=input.encode() if isinstance(input, str) else input,
        capture_output=True,
        env={**os.environ, **(env or {})},
    )
    assert not (check and done.returncode), done.stderr.decode()
    return done.stdout.decode(errors="surrogateescape").removesuffix("\n")


def _index_rows(files, scratch, env):
    """Store the files' contents, with one start of git, and say where each goes."""
    files = {p: each if isinstance(each, tuple) else ("100644", each) for p, each in files.items()}
    contents = [content for _, content in files.values() if content is not None]
    numbers = {content: number for number, content in enumerate(dict.fromkeys(contents))}
    for content, number in numbers.items():
        data = content.encode() if isinstance(content, str) else content
        Path(scratch, str(number)).write_bytes(data)
    listed = "".join(f"{number}\n" for number in numbers.values())
    storing = ("hash-object", "-w", "--no-filters", "--stdin-paths")
    ids = git(scratch, *storing, input=listed, env=env).split() if listed else []
    return "".join(
        f"0 {'0' * 40}\t{path}\0"
        if content is None
        else f"{mode} {ids[numbers[content]]}\t{path}\0"
        for path, (mode, content) in files.items()
    )


class GitRepo:
    """`path` is what yogcfg is given, and `git_dir` is where git runs."""

    def __init__(self, path, git_dir=None):
        self.path = Path(path)
        self.git_dir = Path(git_dir or path)

    @classmethod
    def create(cls, path, *options):
        """An empty repository in litany's layout."""
        Path(path).mkdir(parents=True, exist_ok=True)
        git(path, "init", "-q", "--bare", "-b", "config/default", *options, "repo.git")
        return cls(path, Path(path) / "repo.git")

    @classmethod
    def holding(cls, path, files):
        """A new repository with one commit. git makes the first of its kind, and we copy it."""
        settings = Path.home().joinpath(".gitconfig").read_text()
        variables = {name: value for name, value in os.environ.items() if name.startswith("GIT_")}
        kind = repr((files, settings, variables))
        if kind not in _ORIGINALS:
            folder = tempfile.TemporaryDirectory(prefix="yogcfg-original-")
            atexit.register(folder.cleanup)
            original = cls.create(folder.name)
            original.commit(files)
            for sample in original.git_dir.glob("hooks/*.sample"):
                sample.unlink()
            _ORIGINALS[kind] = original.path
        shutil.copytree(_ORIGINALS[kind] / "repo.git", Path(path) / "repo.git")
        return cls(path, Path(path) / "repo.git")

    def clone(self, path, *options):
        git(self.git_dir, "clone", "-q", *options, f"file://{self.git_dir}", path)
        return GitRepo(path)

    def git(self, *arguments, **options):
        return git(self.git_dir, *arguments, **options)

    def commit(self, files, branch="config/default", message="edit by hand", parent=None):
        """Commit on a branch. A file is text, bytes, (mode, content), or None to remove it."""
        ref = f"refs/heads/{branch}"
        found = self.git("rev-parse", "--absolute-git-dir", "-q", "--verify", ref, check=False)
        git_dir, _, old = found.partition("\n")
        parent = parent or old
        with tempfile.TemporaryDirectory() as scratch:
            env = {"GIT_DIR": git_dir, "GIT_WORK_TREE": scratch}
            env["GIT_INDEX_FILE"] = f"{scratch}/index"
            rows = _index_rows(files, scratch, env)
            if parent:
                git(scratch, "read-tree", parent, env=env)
            git(scratch, "update-index", "-z", "--index-info", input=rows, env=env)
            tree = git(scratch, "write-tree", env=env)
        commit = self.git("commit-tree", tree, *(["-p", parent] if parent else []), "-m", message)
        self.git("update-ref", ref, commit, old)
        return commit

    def branch(self, name, start="config/default"):
        self.git("update-ref", f"refs/heads/{name}", start)

    def tip(self, workspace="default"):
        return self.git("rev-parse", f"refs/heads/config/{workspace}")

    def show(self, path, workspace="default"):
        """A committed file's bytes."""
        arguments = ["git", "-C", self.git_dir, "cat-file", "blob", f"config/{workspace}:{path}"]
        return subprocess.run(arguments, capture_output=True, check=True).stdout

    def record(self, path, workspace="default"):
        return json.loads(self.show(path, workspace))

    def files(self, workspace="default"):
        return self.git("ls-tree", "-rz", "--name-only", f"config/{workspace}").split("\0")[:-1]

    def count(self, workspace="default"):
        return int(self.git("rev-list", "--count", f"config/{workspace}"))

    def state(self):
        """Every ref and object, to show that nothing was written."""
        objects = self.git("cat-file", "--batch-all-objects", "--batch-check")
        return self.git("for-each-ref"), objects

    def fsck(self):
        self.git("fsck", "--strict", "--no-dangling")
