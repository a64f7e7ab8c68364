import pytest

from yogcfg.errors import InvalidInputError, RefusedError
from yogcfg.servers.credentials import literal_secrets, refuse_literal_secrets, with_variables
from yogcfg.servers.entries import Command, Server, entry_changes, parse_server, read_servers
from yogcfg.servers.variables import expand
from yogcfg.snapshot.tree import Blob, Snapshot

FILE = """\
# ours
servers:
  git:   # the repository
    command: uvx
    args: [mcp-server-git@1, --port, 0080, 1.10]
    env: {DEBUG: true}
  docs:
    type: http
    url: https://docs.example.com/mcp
    expose: [resources, prompts]
"""


def holding(text):
    data = text.encode() if isinstance(text, str) else text
    return Snapshot(None).changed({"mcp-servers.yaml": Blob(data)})


def with_env(**env):
    return parse_server("s", {"command": "run", "env": env})


def test_scalars_are_taken_as_they_are_written():
    servers = read_servers(holding(FILE))
    args = ("mcp-server-git@1", "--port", "0080", "1.10")
    assert servers["git"].launch == Command("uvx", args, (("DEBUG", "true"),))
    assert servers["docs"].expose == ("prompts", "resources")


@pytest.mark.parametrize("text", ["\ufeff" + FILE, FILE.replace("\n", "\r\n"), FILE.rstrip()])
def test_the_way_that_a_file_was_saved_does_not_count(text):
    assert read_servers(holding(text)) == read_servers(holding(FILE))


@pytest.mark.parametrize("text", ["", "# none yet\n", "servers:\n", "servers: {}"])
def test_a_file_without_servers_can_take_one(text):
    empty, server = holding(text), Server("git", Command("uvx"))
    assert read_servers(empty) == {}
    assert read_servers(empty.changed(entry_changes(empty, {"git": server}))) == {"git": server}


@pytest.mark.parametrize(
    ("entry", "said"),
    [
        ("{comand: a}", "comand is not a known key"),
        ("{args: [a]}", "needs either a command or a url"),
        ("{command: a, url: 'http://h'}", "needs either a command or a url"),
        ("{command: ' '}", "command is empty"),
        ("{command: [a, b]}", "command must be a string"),
        ("{command: a, args: b c}", "args must be a list"),
        ('{command: a, args: ["\\0"]}', "args[0] has a NUL"),
        ("{command: a, env: {K: }}", "env.K must be a string"),
        ("{command: a, env: {'K=': v}}", "cannot name an environment variable"),
        ("{command: a, headers: {K: v}}", "headers has no effect"),
        ("{command: a, expose: [tools]}", "only prompts and resources"),
        ("{url: 'file:///x'}", "must start with http"),
        ("{url: 'http://h', type: ws}", "type must be http"),
        ("{url: 'http://h', oauth: please}", "oauth must be true"),
        ("{url: 'http://h', oauth: {clientSecret: s}}", "clientSecret is not a known key"),
        ("{url: 'http://h', oauth: {callbackPort: 70000}}", "from 1 to 65535"),
        ("{url: 'http://h', oauth: true, headers: {authorization: a}}", "oauth has no effect"),
        ("{url: 'http://h', headers: {K: \"a\\nb\"}}", "has a line break"),
    ],
)
def test_a_bad_entry_is_refused_with_its_line(entry, said):
    with pytest.raises(InvalidInputError) as caught:
        read_servers(holding(f"servers:\n  ok: {{command: a}}\n  bad: {entry}\n"))
    assert said in caught.value.cause
    assert (caught.value.code, caught.value.line) == ("invalid-server", 3)


@pytest.mark.parametrize("name", ["a__b", "a_", "-a", "a/b", "..", "a b", "é", "a" * 65, "OK"])
def test_a_name_must_be_one_folder_and_one_prefix(name):
    with pytest.raises(InvalidInputError):
        read_servers(holding(f'servers:\n  ok: {{command: a}}\n  "{name}": {{command: a}}\n'))


def test_an_edit_keeps_every_other_byte():
    before = holding(FILE)
    launch = read_servers(before)["git"].launch
    changed = Server("git", Command("pipx", launch.args, launch.env))
    after = before.changed(entry_changes(before, {"git": changed}))
    assert after.read("mcp-servers.yaml").decode() == FILE.replace("uvx", "pipx")


def test_an_entry_can_change_its_transport():
    before, docs = holding(FILE), Server("docs", Command("serve"))
    assert read_servers(before.changed(entry_changes(before, {"docs": docs})))["docs"] == docs


def test_variables_expand_once_and_defaults_fill_in():
    server = with_env(A="${SET}/x", B="${UNSET:-b}", C="${EMPTY:-c}", D="${EMPTY}", E="$SET")
    launch = expand(server, {"SET": "${EMPTY}", "EMPTY": ""}).launch
    assert dict(launch.env) == {"A": "${EMPTY}/x", "B": "b", "C": "", "D": "", "E": "$SET"}


def test_every_unset_variable_is_named():
    with pytest.raises(InvalidInputError, match="needs ONE, TWO"):
        expand(with_env(A="${ONE}", B="${TWO}"), {})


@pytest.mark.parametrize(
    "fields",
    [
        {"command": "a", "env": {"TOKEN": "hunter2"}},
        {"command": "a", "env": {"PGPASSWORD": "hunter2"}},
        {"command": "a", "env": {"apiKey": "hunter2"}},
        {"command": "a", "env": {"TOKEN": "${TOKEN:-hunter2}"}},
        {"command": "a", "env": {"DB": "postgres://me:hunter2@db.internal/x"}},
        {"command": "a", "env": {"DB": "postgres://me:hunter2@db.${ZONE:-eu}/x"}},
        {"command": "a", "args": ["--api-key", "hunter2"]},
        {"command": "a", "args": ["--token=hunter2"]},
        {"command": "a", "args": ["-e", "DB_PASSWORD=hunter2"]},
        {"command": "a", "args": ["--header", "Authorization: Bearer hunter2"]},
        {"command": "a", "env": {"HEADERS": '{"v": "1", "Authorization": "Bearer hunter2"}'}},
        {"command": "a", "args": ["--config", '{"db": {"apiKey":"hunter2"}}']},
        {"command": "a", "args": ["Server=x;User Id=sa;Password=hunter2;"]},
        {"command": "a", "env": {"CONN": "host=x password=hunter2"}},
        {"command": "a", "env": {"KEY": "hunter2", "TOKEN2": "hunter2", "DB_PW": "hunter2"}},
        {"command": "a", "args": ["--env=API_TOKEN=hunter2"]},
        {"command": "a", "args": ["--header=Authorization: Bearer hunter2"]},
        {"command": "a", "args": ["--url=https://h/mcp?token=hunter2"]},
        {"command": "a", "env": {"BASE_URL": "https://h/mcp?token=hunter2"}},
        {"command": "a", "env": {"HEADERS": "Authorization=Bearer hunter2"}},
        {"command": "a", "env": {"OPTIONS": "--api-key=hunter2 --verbose"}},
        {"command": "sh", "args": ["-c", "serve --token hunter2 --port 80"]},
        {"command": "sh", "args": ["-c", "cd app && API_TOKEN='hunter2' serve"]},
        {"command": "sh", "args": ["-c", "relay -H 'X-Api-Key: hunter2' https://h"]},
        {"command": "a", "env": {"DB": "app:hunter2@tcp(db)/shop"}},
        {"command": "a", "args": ["app:p@/hunter2@unix(/run/db)/shop", "--dsn=a:hunter2@/shop"]},
        {"command": "a", "args": ["--db", "app:hunter2@db:5432/shop"]},
        {"command": "a", "args": ["--from", "git+https://hunter2abc@h/repo"]},
        {"command": "sh", "args": ["-c", "redis-cli -h db -a hunter2 ping && serve"]},
        {"command": "mysql", "args": ["-u", "me", "-phunter2"]},
        {"url": "https://h/mcp?key=hunter2"},
        {"url": "https://h/mcp?key=hunter2$more"},
        {"url": "https://h/mcp?v=1&access_token=hunter2"},
        {"url": "https://h", "headers": {"Authorization": "Bearer hunter2"}},
        {"url": "https://h", "headers": {"X-Api-Key": "hunter2"}},
    ],
)
def test_a_literal_credential_is_refused_or_becomes_a_variable(fields):
    server, empty = parse_server("s", fields), Snapshot(None)
    with pytest.raises(RefusedError) as caught:
        refuse_literal_secrets(empty, empty.changed(entry_changes(empty, {"s": server})))
    assert "hunter2" not in caught.value.message

    safe = with_variables(server, values := {})
    assert "hunter2" not in str(safe) and not literal_secrets(safe)
    assert expand(safe, values).launch == expand(server, {}).launch


@pytest.mark.parametrize(
    "fields",
    [
        {"command": "a", "env": {"TOKEN": "${TOKEN}", "PASSWORD": "", "MAX_TOKENS": "4096"}},
        {"command": "a", "env": {"TOKEN_FILE": "token.txt", "TOKENIZER": "bpe", "AUTH": "false"}},
        {"command": "a", "env": {"GOOGLE_APPLICATION_CREDENTIALS": "/etc/keys/sa.json"}},
        {"command": "a", "args": ["--no-auth", "serve", "--token", "--verbose", "http://h:80/"]},
        {"command": "a", "args": ['{"token": "${T}", "v": "1"}', "host=x password=${P}"]},
        {"command": "a", "env": {"PWD": "/srv/app", "DB": "app:${PW}@tcp(db)/shop"}},
        {"command": "a", "args": ["npm:a@1.0/b", "a:1@sha256:0f", "mailto:a@b.org", "git@h:a/b"]},
        {"command": "a", "args": ["https://bob@h/repo", "ssh://git@h:22/a", "github:a/b@v1.x"]},
        {"command": "sh", "args": ["-c", 'cd x; TOKEN=$(cat f) a --token "$T" --api-key ${K}']},
        {
            "command": "sh",
            "args": ["-c", "a --token --verbose --key-file k"],
            "env": {"HOST": "auth:80"},
        },
        {"command": "python", "args": ["-c", "serve(sorted(tools, key=len), token=read())"]},
        {"url": "https://h?token=${T}", "headers": {"Authorization": "Bearer ${T}"}},
    ],
)
def test_what_only_speaks_of_a_credential_is_none(fields):
    assert literal_secrets(parse_server("s", fields)) == {}


def test_a_credential_that_is_committed_already_stops_no_other_change():
    before = holding("servers: {a: {command: one, env: {TOKEN: hunter2}}}")
    refuse_literal_secrets(before, holding("servers: {a: {command: two, env: {TOKEN: hunter2}}}"))
    with pytest.raises(RefusedError):
        refuse_literal_secrets(before, holding("servers: {a: {command: one, env: {TOKEN: new}}}"))


def test_a_changed_argument_keeps_its_comment():
    text = "servers:\n  a:\n    command: one\n    args:\n      - v1  # the release\n      - x\n"
    server = parse_server("a", {"command": "one", "args": ["v2", "x"]})
    (blob,) = entry_changes(holding(text), {"a": server}).values()
    assert blob.data.decode() == text.replace("v1", "v2")
