"""litany, which starts each agent straight from a config commit."""

from collections.abc import Iterator

from yogcfg import formats
from yogcfg.grants.findings import Finding
from yogcfg.hosts.interface import Config, Engine
from yogcfg.hosts.litany import start as litany_start
from yogcfg.snapshot.tree import Snapshot


class Litany(Engine):
    name = "litany"
    table = "litany"
    paths = (litany_start.VERSION, litany_start.WORKFLOW_FILE, litany_start.MANIFEST_FILE)
    role_keys = litany_start.ROLE_KEYS
    reads_pins = False
    holds_agents = True

    @property
    def trusts_descriptions(self) -> bool:
        return self.release is None

    def text_path(self, tool: str) -> str:
        return litany_start.text_path(tool)

    def with_text(self, snapshot: Snapshot, tool: str, text: str) -> bytes | None:
        old = snapshot.read(self.text_path(tool), formats.MAX_BYTES)
        document = litany_start.readable_text(old or b"", self.text_path(tool))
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
        yield from super().findings(committed, converged)
        releases = self.releases()
        is_old = releases.index(self.release or releases[-1]) < releases.index(
            self.data["format_2"]
        )
        yield from litany_start.start_problems(committed, converged, 1 if is_old else 2)
