import copy
import random

from jsonschema import Draft202012Validator

from tests.formats.test_properties import holder, paths
from yogcfg.formats.fitting import fits
from yogcfg.formats.validation import published_schema

SCOPE = {"workspaces": ["a"], "except": ["b"]}
POLICY = {
    "version": 2,
    "engine": "yog",
    "tools": {"a": {}},
    "tools_from": ["a"],
    "retired": ["a"],
    "control": None,
    "roles": {"a": {"require": "all", "prune": True}, "b": {"require": ["a"]}},
    "deny": [{"tools": ["a"], "roles": ["a"], "reason": "r", **SCOPE}],
    "rules": [
        {"file": "f", "path": ["a", 0, {"n": 1}], "add": [], "remove": [], "document": 0},
        {"file": "f", "path": ["a"], "set": 1, "optional": True, **SCOPE},
        {"file": "f", "path": ["a"], "delete": True},
        {"file": "f", "mirror": True},
    ],
    "calls": {"log": True, "arguments": False},
    "ledger": {"strict": True},
    "claims": {"multi_valued": ["a"]},
    "bank": {"export": False},
}
VALUES = [None, True, False, -1, 0, 1, 3, 1.5, "", "all", [], [""], ["a"], [1], {}, {"a": 1}]
KEYS = ["set", "delete", "mirror", "path", "add", "document", "other"]


def test_the_quick_check_of_a_policy_agrees_with_jsonschema():
    schema, chance, verdicts = published_schema("policy"), random.Random(1), []
    assert POLICY.keys() == schema["properties"].keys()
    for _ in range(1500):
        policy, keys = copy.deepcopy(POLICY), chance.choice(list(paths(POLICY)))
        parent, way = holder(policy, keys), chance.randrange(3)
        if way == 0:
            del parent[keys[-1]]
        else:
            key = chance.choice(KEYS) if way == 1 and isinstance(parent, dict) else keys[-1]
            parent[key] = chance.choice(VALUES)
        verdicts.append(fits(policy, schema, schema))
        assert verdicts[-1] == Draft202012Validator(schema).is_valid(policy), policy
    assert 300 < sum(verdicts) < 1200
