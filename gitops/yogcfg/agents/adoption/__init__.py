"""Make the first workspace from a starter or a project, and follow that project afterwards."""
