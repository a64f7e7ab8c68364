"""litany, which starts each agent straight from a config commit. Its checks load on demand."""

import os
from collections.abc import Callable, Iterable, Iterator

from yogcfg import formats
from yogcfg.grants.findings import Finding
from yogcfg.grants.providers import missing_role
from yogcfg.hosts.interface import Availability, Config, Host
from yogcfg.hosts.litany import files
from yogcfg.hosts.litany.homes import install_folders
from yogcfg.snapshot.tree import Snapshot


class Litany(Host):
    name = title = "litany"
    table = "litany"
    paths = (files.VERSION, files.WORKFLOW_FILE, files.MANIFEST_FILE)

    def availability(
        self, is_vouched: Callable[[], bool], is_described: Callable[[], bool]
    ) -> Availability:
        if is_vouched():
            return Availability.CALLABLE
        may_be_new = self.release is None and is_described()
        return Availability.DESCRIBED if may_be_new else Availability.UNKNOWN

    def kept_while_running(self, revoked: Iterable[str]) -> list[str]:
        return []  # its agents follow the tip

    def cannot_limit(self, *, is_pinned: bool) -> str | None:
        return f"{self.name} cannot enforce a limit"

    def may_hold_agents(self, git_dir: str) -> bool:
        import shutil  # only a fork asks

        homes = map(os.path.realpath, install_folders())
        is_installed = os.path.dirname(os.path.dirname(git_dir)) in homes
        return bool(is_installed or shutil.which("litany") or shutil.which("yog"))

    def check_new_role(self, snapshot: Snapshot, role: str) -> None:
        raise missing_role(snapshot, role)  # it would lack a provider and a model

    def needs_description(self, tool: str, *, is_pinned: bool) -> bool:
        return True

    def text_path(self, tool: str) -> str:
        return files.text_path(tool)

    def with_text(self, snapshot: Snapshot, tool: str, text: str) -> bytes | None:
        from yogcfg.hosts.litany.start import readable_text

        old = snapshot.read(self.text_path(tool), formats.MAX_BYTES)
        document = readable_text(old or b"", self.text_path(tool))
        if document and document.value["description"] == text:
            return None
        if document is None:
            if old and old.strip():
                return None  # it is someone's text, and a problem says why litany refuses it
            named = formats.set_value(formats.load(b"name: x\n", "skill.yaml"), ["name"], tool)
            document = formats.load(named, "skill.yaml")
        data = formats.set_value(document, ["description"], text)
        return None if data == old else data

    def findings(self, committed: Config, converged: Config) -> Iterator[Finding]:
        from yogcfg.hosts.litany.start import start_problems

        yield from super().findings(committed, converged)
        releases = self.releases()
        is_old = releases.index(self.release or releases[-1]) < releases.index(
            self.data["format_2"]
        )
        yield from start_problems(committed, converged, 1 if is_old else 2)
