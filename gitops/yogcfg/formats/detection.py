"""Which format a file is in. Its name decides, since much that is not YAML can be read as YAML."""

import re
from enum import Enum

from yogcfg.snapshot import layout


class Format(Enum):
    JSON = "JSON"
    JSONC = "JSON with comments"
    YAML = "YAML"
    YAML_STREAM = "YAML of any number of documents"
    MARKDOWN = "Markdown with front matter"
    TOML = "TOML"
    OTHER = "a format that we do not read"
    UNNAMED = "whatever its content shows"


_ENGINE_FILES = (layout.PROVIDERS, layout.CAPABILITY, "workflow.yaml", "manifest.yaml")
_STRICT = (*_ENGINE_FILES, layout.SERVERS, layout.DESCRIPTIONS, layout.PINS, layout.OURS)

_ENDINGS = {
    Format.JSONC: "json jsonc code-workspace code-snippets",
    Format.YAML_STREAM: "yaml yml",
    Format.MARKDOWN: "md markdown mdc mdx",
    Format.TOML: "toml",
    # Each of these can pass for YAML or JSON: `all: build` in a Makefile, `a: b` in properties.
    Format.OTHER: "json5 hjson jsonl ndjson jsonnet ini env properties editorconfig gitconfig npmrc"
    " gitignore txt rst csv tsv xml html css hcl tf tfvars nix cue sh bash zsh py rb js mjs cjs ts"
    " lua mk makefile justfile dockerfile procfile codeowners",
}
_BY_ENDING = {ending: form for form, endings in _ENDINGS.items() for ending in endings.split()}
_LOOKS_LIKE_JSON = re.compile(r"\s*+[\[{/]")


def is_strict(path: str) -> bool:
    """Whether a host or yogcfg itself reads this path of a workspace."""
    return layout.is_under(path, *_STRICT)


def is_data(path: str) -> bool:
    """Whether the name promises a file that is nothing but keys and values."""
    return path.lower().endswith((".yaml", ".yml", ".json", ".jsonc", ".toml"))


def format_of(path: str, *, any_format: bool = True) -> Format:
    """The last part of the name that we know decides, so `config.toml.example` is TOML."""
    parts = path.rpartition("/")[2].lower().split(".")
    if not any_format or is_strict(path):
        own = {"json": Format.JSON, "jsonc": Format.JSONC, "toml": Format.TOML}
        return own.get(parts[-1], Format.YAML) if len(parts) > 1 else Format.YAML
    known = [_BY_ENDING[part] for part in parts[1:] or parts if part in _BY_ENDING]
    return known[-1] if known else Format.UNNAMED


def guessed(text: str) -> Format:
    """What to try on a file such as `.prettierrc`, whose name does not tell."""
    return Format.JSONC if _LOOKS_LIKE_JSON.match(text) else Format.YAML_STREAM
