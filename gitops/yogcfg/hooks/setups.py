"""The text of each set-up, with every word quoted as its host reads it."""

import enum
import json
import re
import shlex
from dataclasses import dataclass

from yogcfg.base.text import one_line
from yogcfg.errors import InvalidInputError
from yogcfg.hooks.markers import marked
from yogcfg_templates import ROOT

_PLAIN = re.compile(r"[\w/.,:=+@-]+", re.ASCII)


class HookKind(enum.StrEnum):
    """The set-ups beside those of hosts, which have their host's name."""

    SYSTEMD = "systemd"
    PRE_COMMIT = "pre-commit"
    PRE_RECEIVE = "pre-receive"
    GITHUB = "github"
    GITLAB = "gitlab"


@dataclass(frozen=True, kw_only=True)
class Invocation:
    """How a set-up calls yogcfg. Each kind uses the fields that concern it."""

    program: str = "yogcfg"
    repository: str = "."
    workspace: str = "default"
    policy: str | None = None
    converge: bool = False
    requirement: str | None = None
    project: str | None = None  # the adopted project's folder in the repository, if it lies there

    def __post_init__(self) -> None:
        paths = (self.program, self.repository, self.policy, self.project)
        for word in (*paths, self.workspace, self.requirement):
            if word and one_line(word) != word:
                cause = f"a set-up cannot hold {word!r}, which is not printable text on one line"
                raise InvalidInputError("invalid-input", cause)
        if self.requirement is not None and "/" not in self.requirement:
            raise InvalidInputError(
                "invalid-input",
                f"the requirement {self.requirement!r} would be looked up in a public index",
                "give the URL or path of your copy, as in git+https://HOST/yogcfg.git@COMMIT",
            )

    @property
    def policy_option(self) -> list[str]:
        return ["--policy", self.policy] if self.policy else []

    @property
    def branch(self) -> str:
        """The workspace, spelt so that no name can pass for an option."""
        return f"config/{self.workspace}"

    def command(self, *words: str) -> list[str]:
        return [self.program, *words, "-C", self.repository, *self.policy_option]


def systemd(call: Invocation) -> str:
    words = call.command("converge" if call.converge else "drift", call.branch)
    if re.search(r"""["'\\$]""", call.program):
        # systemd refuses quotes in a program's path, and reads `$` differently there.
        words = ["/bin/sh", "-c", 'exec "$0" "$@"', *words]
    return _filled("systemd.conf", COMMAND=" ".join(map(_unit_word, words)))


def git_hook(kind: str, call: Invocation) -> str:
    start = _filled("git-hook.sh", KIND=kind, PROGRAM=shlex.quote(call.program))
    end = _filled(f"{kind}.sh", ARGUMENTS=shlex.join(["hook", "run", kind, *call.policy_option]))
    return "#!/bin/sh\n" + marked(start + end)


def github(call: Invocation) -> str:
    requirement = call.requirement or "${{ vars.YOGCFG_REQUIREMENT }}"
    steps = _ci_steps(call, "GITHUB_BASE_REF", "--format", "github")
    steps["BRANCHES"] = _yaml(["**" if call.project else "config/**"])
    return marked(_filled("github.yml", REQUIREMENT=_yaml(requirement), **steps))


def gitlab(call: Invocation, stage: str = "test") -> str:
    # The runner makes its clone with these, and yogcfg reads neither reftable nor SHA-256.
    variables = {"GIT_DEFAULT_REF_FORMAT": "files", "GIT_DEFAULT_HASH": "sha1"}
    if call.requirement:
        variables["YOGCFG_REQUIREMENT"] = call.requirement
    steps = _ci_steps(call, "CI_MERGE_REQUEST_TARGET_BRANCH_NAME")
    steps["BRANCHES"] = "/./" if call.project else r"/^config\//"
    return marked(_filled("gitlab.yml", STAGE=_yaml(stage), VARIABLES=_yaml(variables), **steps))


def _ci_steps(call: Invocation, target: str, *options: str) -> dict[str, str]:
    """`target` is the host's variable for the branch that a request would change."""
    words = ["drift", "-C", ".", "--remote", "origin", "--no-cache", "--diff", *options]
    arguments = shlex.join([*words, *call.policy_option])
    check = _filled("ci-check.sh", TARGET=target, ARGUMENTS=arguments)
    if call.project:
        project = shlex.quote(f"--project={call.project}")
        check += _filled("ci-project.sh", ARGUMENTS=f"{arguments} {project}")
    return {"INSTALL": _filled("ci-install.sh"), "FETCH": _filled("ci-fetch.sh"), "CHECK": check}


def _yaml(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _unit_word(word: str) -> str:
    """systemd expands `%` and `$` inside quotes too, and takes each doubled for itself."""
    if _PLAIN.fullmatch(word):
        return word
    escaped = re.sub(r'["\\]', r"\\\g<0>", word)
    return '"' + escaped.replace("%", "%%").replace("$", "$$") + '"'


def _filled(template: str, **values: str) -> str:
    """A template with each `@NAME@` replaced. A value's further lines keep the indentation."""

    def fill(found: re.Match[str]) -> str:
        indent = found[1] or ""
        return indent + values[found[2]].removesuffix("\n").replace("\n", "\n" + indent)

    text = (ROOT / "hooks" / template).read_text(encoding="utf-8")
    return re.sub(r"(^ +)?@([A-Z]+)@", fill, text, flags=re.MULTILINE)
