"""The only place that knows pygit2 and the git program.

pygit2 reads objects and makes ordinary writes. `writing` says when the git program writes instead.
"""
