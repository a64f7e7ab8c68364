"""Where litany's own files lie in a workspace."""

VERSION, WORKFLOW_FILE, MANIFEST_FILE = "version", "workflow.yaml", "manifest.yaml"


def text_path(tool: str) -> str:
    """Despite its name the file is plain YAML: a skill's front matter without the fences."""
    return f"descriptions/skills/{tool}.md"
