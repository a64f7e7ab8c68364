"""Read YAML, JSON, TOML and front matter, and edit them without disturbing any other byte.

Files are spliced, never dumped. Every edit is read back, and refused unless only its target
changed. The rules are in docs/edits.md.
"""

from yogcfg.formats.document import Document, load
from yogcfg.formats.edits import delete_key, edit_list, set_value
from yogcfg.formats.limits import MAX_BYTES, MAX_DEPTH
from yogcfg.formats.values import MISSING, KeyPath, Steps, dotted, same, shown

__all__ = [
    "MAX_BYTES",
    "MAX_DEPTH",
    "MISSING",
    "Document",
    "KeyPath",
    "Steps",
    "delete_key",
    "dotted",
    "edit_list",
    "load",
    "same",
    "set_value",
    "shown",
]
