"""Where litany and yog keep their repositories."""

import os


def install_folders() -> list[str]:
    data = os.environ.get("XDG_DATA_HOME") or os.path.expanduser("~/.local/share")
    litany = os.environ.get("LITANY_HOME") or f"{data}/litany"
    return [f"{home}/workspaces" for home in (litany, f"{data}/yog", f"{data}/yog/world/litany")]
