"""litany, which starts each agent straight from a config commit."""

import contextlib
from collections.abc import Iterator

from yogcfg import edit
from yogcfg.errors import InvalidInputError
from yogcfg.grants.engines.interface import Config, Engine
from yogcfg.grants.findings import Finding, problem
from yogcfg.snapshot import layout
from yogcfg.snapshot.tree import Snapshot


class Litany(Engine):
    name = "litany"
    table = "litany"
    paths = ("version", "workflow.yaml", "manifest.yaml")
    role_keys = ("provider", "model")
    reads_pins = False
    holds_agents = True

    @property
    def trusts_descriptions(self) -> bool:
        return self.release is None

    def text_path(self, tool: str) -> str:
        return f"descriptions/skills/{tool}.md"

    def with_text(self, snapshot: Snapshot, tool: str, text: str) -> bytes | None:
        # Despite its name the file is plain YAML: a skill's front matter without the fences.
        old = snapshot.read(self.text_path(tool), edit.MAX_BYTES)
        data = b""
        with contextlib.suppress(InvalidInputError):
            if old and isinstance(edit.load(old, "skill.yaml").get(["name"]), str):
                data = old
        data = data or edit.set_value(edit.load(b"name: x\n", "skill.yaml"), ["name"], tool)
        data = edit.set_value(edit.load(data, "skill.yaml"), ["description"], text)
        return None if data == old else data

    def findings(self, committed: Config, converged: Config) -> Iterator[Finding]:
        yield from super().findings(committed, converged)
        file, providers, lines = layout.PROVIDERS, converged.providers, committed.providers
        for key in ("providers", "models"):
            if key in (providers.document.value or {}):
                message = f"litany refuses a top-level {key} key"
                yield problem("refused-key", message, file, lines.document.line([key]))
        if not providers.roles:
            yield problem("missing-role", "there are no roles", file, 1)
        for name, role in providers.roles.items():
            for key in self.role_keys:
                if not (role.settings.get(key) and isinstance(role.settings[key], str)):
                    yield problem("incomplete-role", f"{name} has no {key}", file, lines.line(name))
            soul = f"{layout.SOULS}/{name}.md"
            entry = converged.snapshot.entry(soul)
            if entry is None or entry.is_folder:
                message = f"{name} has no soul: {soul} is missing"
                yield problem("missing-soul", message, file, lines.line(name))
