"""Replace this process with a command. A remembered start uses it, so it imports little."""

import _signal  # type: ignore[import-not-found]  # `signal` loads `enum`, which takes milliseconds
import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence


def become(command: "Sequence[str]", variables: "Mapping[str, str]", *, is_host: bool) -> str:
    """Returns only if the command cannot be started, with the reason.

    `is_host` says that it will start the role's proxies, and hide what they say.
    """
    if "YOGCFG_ROLE" in variables:  # made here, since a remembered start is a new session too
        variables = {**variables, "YOGCFG_SESSION": os.urandom(8).hex()}
    if is_host and '"command"' in variables["YOGCFG_MCP_CONFIG"]:
        from yogcfg_cli import notices

        variables = {**variables, **notices.listen()}
    # Python ignores these two, and an ignored signal stays ignored across an exec.
    numbers = (_signal.SIGPIPE, _signal.SIGXFSZ)
    ignored = {number: _signal.signal(number, _signal.SIG_DFL) for number in numbers}
    try:
        os.execvpe(command[0], list(command), {**os.environ, **variables})
    except (OSError, ValueError) as error:
        for number, handler in ignored.items():
            _signal.signal(number, handler)
        return (error.strerror or "") if isinstance(error, OSError) else str(error)
