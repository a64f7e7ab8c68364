"""Replace this process with a command. A remembered start uses it, so it imports little."""

import _signal  # type: ignore[import-not-found]  # `signal` loads `enum`, which takes milliseconds
import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence


def become(
    command: "Sequence[str]", variables: "Mapping[str, str]", warnings: str, *, is_host: bool
) -> str:
    """Returns only if the command cannot be started, with the reason.

    `is_host` says that it will start the role's proxies, and hide what they say. `warnings`
    were printed, and are repeated for a host that will draw over them.
    """
    if "YOGCFG_ROLE" in variables:  # made here, since a remembered start is a new session too
        variables = {**variables, "YOGCFG_SESSION": os.urandom(8).hex()}
    is_held = "YOGCFG_NOTICES" in variables and os.isatty(1)  # the host has a hook for them
    if is_host and ('"command"' in variables["YOGCFG_MCP_CONFIG"] or (is_held and warnings)):
        from yogcfg_cli import notices

        variables = {**variables, **notices.listen(is_held=is_held, first=warnings)}
    # Python ignores these two, and an ignored signal stays ignored across an exec.
    numbers = (_signal.SIGPIPE, _signal.SIGXFSZ)
    ignored = {number: _signal.signal(number, _signal.SIG_DFL) for number in numbers}
    try:
        os.execvpe(command[0], list(command), {**os.environ, **variables})
    except (OSError, ValueError) as error:
        for number, handler in ignored.items():
            _signal.signal(number, handler)
        return (error.strerror or "") if isinstance(error, OSError) else str(error)
