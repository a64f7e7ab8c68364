import pytest

from tests.claude_projects import Project


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.delenv("CLAUDE_CONFIG_DIR", raising=False)
    managed = "yogcfg.hosts.claude_code.settings.MANAGED_FOLDER"
    monkeypatch.setattr(managed, str(tmp_path / "managed"))
    return Project(tmp_path, monkeypatch)
