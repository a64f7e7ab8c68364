"""Tell our text from the user's, in files that have `#` comments.

Our text lies between two comments, and the first holds its digest. Text that no longer matches has
become the user's, and is neither replaced nor removed.
"""

import hashlib
import re

from yogcfg.base.suggestions import suggest
from yogcfg.errors import RefusedError

_BEGIN = "# begin yogcfg hook"
_END = "# end yogcfg hook"
_MARKED = re.compile(rf"{_BEGIN} (\w+)\r?\n(.*?)^{_END}(?:\r?\n|\Z)", re.DOTALL | re.MULTILINE)


def marked(text: str) -> str:
    return f"{_BEGIN} {_digest(text)}\n{text}{_END}\n"


def around_markers(text: str, path: str) -> tuple[str, str] | None:
    """What comes before and after our text, or None if the file has none."""
    if _BEGIN not in text:
        return None
    found = _MARKED.search(text)
    if not found or found[1] != _digest(found[2]) or text.count(_BEGIN) > 1:
        raise edited(path)
    return text[: found.start()], text[found.end() :]


def edited(path: str) -> RefusedError:
    cause = "the set-up was edited after it was installed, and those edits would be lost"
    hint = f"change or remove it by hand; `{suggest('hook print')}` shows what would be installed"
    return RefusedError("hook-edited", cause, hint, path=path)


def _digest(text: str) -> str:
    # A checkout may turn the line endings into CRLF.
    data = text.replace("\r\n", "\n").encode(errors="surrogateescape")
    return hashlib.sha256(data).hexdigest()[:12]
