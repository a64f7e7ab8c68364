"""Change a workspace's grants and files, with no checkout."""
