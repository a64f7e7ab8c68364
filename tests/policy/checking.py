"""What the policy tests ask of a repository."""

from ruamel.yaml import YAML

from tests.commands import in_process

POLICY = ".yogcfg/policy.yaml"


def row(workspace="default", *options):
    (found,) = in_process("drift", workspace, "--json", *options).json["workspaces"]
    return found


def codes(workspace="default", *options):
    """The status, and then the code of each finding."""
    found = row(workspace, *options)
    return [found["status"], *(each["code"] for each in found["findings"])]


def grants(repo, workspace="default"):
    roles = YAML(typ="safe").load(repo.show("providers.yaml", workspace))["roles"]
    return {name: role.get("tools") for name, role in roles.items()}
