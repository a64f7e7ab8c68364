"""Turn a rule's path into the plain keys that it means in one file.

A step may pick a list item by its fields, and a file may have several documents. Where nothing
fits, the keys lead just past the end of the list or file: there is then nothing to get or
delete, and setting is refused. Where several things fit, no choice is made.
"""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from yogcfg.errors import InvalidInputError
from yogcfg.formats.nodes import Style
from yogcfg.formats.values import MISSING, KeyPath, Picked, Steps, dotted, label_of, lookup, same

if TYPE_CHECKING:
    from yogcfg.formats.document import Document


def locate(doc: "Document", steps: Steps, document: int | None) -> KeyPath:
    keys = _document(doc, steps, document)
    _require_keys(doc, keys)
    for step in steps:
        if isinstance(step, Mapping):
            keys.append(_item(doc, keys, step))
        else:
            keys.append(step if doc.get([*keys, str(step)]) is MISSING else str(step))
    return tuple(keys)


def _require_keys(doc: "Document", keys: KeyPath) -> None:
    """Prose and shell read as one YAML string, in which every key would seem absent."""
    if not isinstance(top := doc.get(keys), dict | list | None) and top is not MISSING:
        cause = "a rule needs a file with keys, and this is a single value"
        raise InvalidInputError("not-a-mapping", cause, path=doc.path, line=doc.line(keys))


def _document(doc: "Document", steps: Steps, number: int | None) -> list[str | int]:
    """The first key, which is a document's number, if the file has several."""
    several = doc.tree is not None and doc.tree.style is Style.STREAM
    documents = doc.value if several else [doc.value]
    if number is not None and not 0 <= number < len(documents):
        cause = f"no such document: there is no document {number}, as the file has {len(documents)}"
        raise doc.refusal((), "no-such-document", cause, "documents are counted from 0")
    if not several:
        return []
    if number is None:
        written = [index for index, value in enumerate(documents) if value is not None]
        for index in written:
            _require_keys(doc, [index])
        having = [index for index in written if _begins(doc, index, steps[0])]
        if len(having) > 1:
            places = ", ".join(f"{index} (line {doc.line([index])})" for index in having[:10])
            cause = f"several documents have {dotted(steps[:1])}: {places}"
            hint = f"add the number of one to the rule, as in `document: {having[0]}`"
            raise doc.refusal(having[1:2], "ambiguous-document", cause, hint)
        if not having and len(written) > 1:
            return [Picked(len(documents), "any document")]
        number = (having or written or [0])[0]
    return [Picked(number, f"document {number}")]


def _begins(doc: "Document", number: int, step: str | int | Mapping[str, Any]) -> bool:
    if isinstance(step, Mapping):
        return bool(_matches(doc, [number], step))
    return any(doc.get([number, key]) is not MISSING for key in (step, str(step)))


def _item(doc: "Document", keys: KeyPath, fields: Mapping[str, Any]) -> Picked:
    items, label = doc.get(keys), label_of(fields)
    if items is MISSING or items is None:
        return Picked(0, label)
    if not isinstance(items, list):
        raise doc.wrong_kind(keys, "list")
    found = _matches(doc, keys, fields)
    if len(found) > 1:
        lines = ", ".join(str(doc.line([*keys, index])) for index in found[:10])
        cause = f"several items of {dotted(keys)} have {label} (lines {lines})"
        hint = "name another field in the rule's path, or keep only one of the items"
        raise doc.refusal([*keys, found[1]], "ambiguous-item", cause, hint)
    return Picked(found[0] if found else len(items), label)


def _matches(doc: "Document", keys: KeyPath, fields: Mapping[str, Any]) -> list[int]:
    """The items that have all of `fields`, by value or as written: "80" finds `port: 80`."""
    items = lookup(doc.typed, keys)
    if not isinstance(items, list):
        return []
    return [
        index
        for index, forms in enumerate(zip(items, lookup(doc.texts, keys), strict=True))
        if all(
            any(same(lookup(form, [name]), wanted) for form in forms)
            for name, wanted in fields.items()
        )
    ]
