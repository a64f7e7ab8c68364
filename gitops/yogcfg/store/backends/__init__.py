"""Store objects and move refs, with pygit2 or the git program."""
