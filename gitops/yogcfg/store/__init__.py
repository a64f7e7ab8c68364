"""The only place that knows pygit2 and the git program.

pygit2 reads objects and makes ordinary writes. `backends/` says when the git program writes.
"""
