"""What a YAML scalar means, by the core schema of YAML 1.2.

Whatever the schema does not know is a string: timestamps, `no`, and anything under a foreign tag.
"""

import math
import re
from typing import Any

from yogcfg.formats.limits import MAX_DIGITS

_WORDS: dict[str, Any] = {
    **dict.fromkeys(["", "~", "null", "Null", "NULL"]),
    **dict.fromkeys(["true", "True", "TRUE"], True),
    **dict.fromkeys(["false", "False", "FALSE"], False),
    **dict.fromkeys([".nan", ".NaN", ".NAN"], math.nan),
}
_NUMBER = re.compile(
    r"(?P<decimal>[-+]?[0-9]++)|(?P<prefixed>0o[0-7]++|0x[0-9a-fA-F]++)"
    r"|(?P<float>[-+]?(?:\.[0-9]++|[0-9]++(?:\.[0-9]*+)?)(?:[eE][-+]?[0-9]++)?)"
    r"|(?P<infinity>[-+]?\.(?:inf|Inf|INF))"
)
_TYPES: dict[str, tuple[type, ...]] = {
    "tag:yaml.org,2002:null": (type(None),),
    "tag:yaml.org,2002:bool": (bool,),
    "tag:yaml.org,2002:int": (int,),
    "tag:yaml.org,2002:float": (float, int),
}


def plain_value(text: str) -> Any:
    """The meaning of an unquoted scalar. Raises OverflowError for a huge integer."""
    if text in _WORDS:
        return _WORDS[text]
    number = None if text[0].isalpha() else _NUMBER.fullmatch(text)
    if not number:
        return text
    if number["float"]:
        return float(text)
    if number["infinity"]:
        return float(text.replace(".", ""))
    if len(text) > MAX_DIGITS:
        raise OverflowError
    return int(text, 10 if number["decimal"] else 0)


def tagged_value(text: str, tag: str) -> Any:
    """The meaning of a scalar under `tag`. One that does not fit its tag stays text."""
    if tag not in _TYPES:
        return text
    value = plain_value(text)
    return value if type(value) in _TYPES[tag] else text
