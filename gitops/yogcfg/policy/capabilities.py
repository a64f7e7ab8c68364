"""Read `capability.yaml`, in which `default` vouches for the tools that nothing else lists."""

from yogcfg.errors import YogcfgError
from yogcfg.grants.providers import read_document, shaped
from yogcfg.snapshot import layout
from yogcfg.snapshot.tree import Snapshot

CLASSES = ("read", "target-write", "process", "open-world", "destructive", "secret", "opaque")


def capability_rows(default: Snapshot) -> frozenset[tuple[str, bool]]:
    """Each tool or prefix with a row, and whether that row is valid."""
    try:
        document = read_document(default, layout.CAPABILITY, duplicate_keys=True)
        if document is None:
            return frozenset()
        shaped(document, (), document.value, dict)
        tables = [value for key, value in document.rows(()) if key == "rules"]
        shaped(document, ["rules"], tables[-1] if tables else None, dict)
    except YogcfgError as error:
        raise error.within(layout.DEFAULT) from None
    rows = document.rows(["rules"])
    rows += [row for table in tables[:-1] if isinstance(table, dict) for row in table.items()]
    return frozenset((key, value in CLASSES) for key, value in rows if len(key.split()) == 1)
