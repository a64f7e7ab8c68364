"""Read and change a workspace's files with no checkout, and undo a commit."""
