import pytest

from yogcfg.servers.credentials import with_variables
from yogcfg.servers.entries import parse_server
from yogcfg.servers.variables import expand


def is_masked(name, value, given_as="X"):
    server = parse_server("s", {"command": "run", "env": {given_as: f"${{{name}}}"}})
    return value not in expand(server, {name: value}).mask(f"it is {value} here")


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("LEVEL", "warning"),
        ("ANY", "production"),
        ("AWS_REGION", "eu-west-1"),
        ("TZ", "Europe/Berlin"),
        ("PORT", "5432"),
        ("BASE", "https://api.example.com/v1"),
        ("USE_TOKEN", "true"),
    ],
)
def test_a_plain_setting_is_shown(name, value):
    assert not is_masked(name, value)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("PASSWORD", "warning"),
        ("API_TOKEN", "1234"),
        ("LEVEL", "Zq8xMadeUpValue41"),
        ("ANY", "correct-horse-battery"),
        ("ANY", "48151623"),
        ("HOOK_URL", "https://example.com/hook/Zq8xMadeUpValue41"),
        ("DATABASE_URL", "postgres://app:hunter@db/shop"),
    ],
)
def test_a_credential_or_a_value_in_doubt_is_masked(name, value):
    assert is_masked(name, value)


def test_the_name_that_the_server_gets_it_under_counts_too():
    assert is_masked("LEVEL", "warning", given_as="API_KEY")


@pytest.mark.parametrize(
    "value", ["Zq8xMadeUpValue41", "Swordfish99", "correct-horse-battery", "123456-654321"]
)
def test_a_credential_that_a_command_only_inherits_is_masked(value):
    environ = {"MY_TOKEN": value, "PGPASSWORD": "postgres"}
    expanded = expand(parse_server("s", {"command": "run"}), environ)
    assert expanded.mask(f"postgres: bad {value}") == "postgres: bad ${MY_TOKEN}"


@pytest.mark.parametrize(
    "name",
    ["ANTHROPIC_API_KEY", "NPM_TOKEN", "https_proxy", "YOGCFG_CLIENT_SECRET", "VAULT_SECRET_ID"],
)
@pytest.mark.parametrize("is_set", [True, False])
def test_the_users_own_credentials_reach_no_url(name, is_set):
    fields = {"url": f"https://example.com/?k=${{{name}}}", "headers": {"A": f"v${{{name}:-d}}"}}
    expanded = expand(parse_server("s", fields), {name: "made-up"} if is_set else {})
    assert expanded.launch.url == "https://example.com/?k="
    assert dict(expanded.launch.headers) == {"A": "v"}


def test_a_command_still_gets_them():
    server = parse_server("s", {"command": "run", "args": ["${NPM_TOKEN}"]})
    assert expand(server, {"NPM_TOKEN": "made-up"}).launch.args == ("made-up",)


def test_an_adopted_literal_gets_a_variable_that_is_sent():
    values = {}
    fields = {"url": "https://example.com/", "headers": {"Token": "Zq8xMadeUpValue41"}}
    server = with_variables(parse_server("npm", fields), values)
    assert dict(expand(server, values).launch.headers) == fields["headers"]
