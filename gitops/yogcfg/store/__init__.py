"""The only place that knows pygit2 and the git program.

pygit2 reads objects and makes ordinary writes. `writes/` says when the git program writes instead.
"""
