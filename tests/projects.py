"""A project under Git, in the current folder, for claims and handoffs to cite."""

from pathlib import Path

from tests.repositories import git


def commit(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
    git(".", "add", "--", *files)
    git(".", "commit", "-qm", "edit")


def start(files):
    git(".", "init", "-q", "-b", "main")
    commit(files)
