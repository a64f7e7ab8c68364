"""A commit's files, and a plan for changing them. Nothing here touches a repository."""
