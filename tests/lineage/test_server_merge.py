"""Whatever two sides did to their servers, a merge pairs a command only with its own pins."""

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.scripted_server import tool
from yogcfg.grants.providers import grants_of
from yogcfg.lineage.file_merge import Choices, merge_files, virtual_base
from yogcfg.servers.entries import Command, Server, entry_changes, read_servers
from yogcfg.servers.pins import PinnedTools, pin_changes
from yogcfg.snapshot.tree import Blob, Snapshot
from yogcfg.store.text_merge import merge_text

TOOLS = st.sets(st.sampled_from("xyz"), min_size=1).map(sorted)
# A server's command, its variable, its tools, and how many of those are granted.
SERVER = st.tuples(st.sampled_from(["v1", "v2"]), st.sampled_from("12"), TOOLS, st.integers(0, 3))
SERVERS = st.dictionaries(st.sampled_from("ab"), SERVER)
CHOICES = [Choices(), Choices(ours=["mcp-servers.yaml"]), Choices(theirs=["descriptions"])]


def workspace(servers):
    snapshot, granted = Snapshot(None), []
    for name, (command, level, tools, count) in servers.items():
        server = Server(name, Command(command, env=(("LEVEL", level),)))
        snapshot = snapshot.changed(entry_changes(snapshot, {name: server}))
        snapshot = snapshot.changed(pin_changes(snapshot, name, map(tool, tools), None))
        granted += [f"mcp__{name}__{each}" for each in tools[:count]]
    roles = f"roles:\n  worker:\n    tools: [{', '.join(granted)}]\n"
    return snapshot.changed({"providers.yaml": Blob(roles.encode())})


def versions(snapshot):
    pins = snapshot.list("descriptions/servers")
    commands = {name: each.launch.command for name, each in read_servers(snapshot).items()}
    return {(name, commands.get(name), pins.get(name)) for name in {*pins, *commands}}


@settings(max_examples=150)
@given(SERVERS, SERVERS, SERVERS, st.sampled_from(CHOICES))
def test_each_version_and_each_grant_comes_from_a_side(was, mine, other, choices):
    base, ours, theirs = map(workspace, (was, mine, other))
    merge = merge_files(base, ours, theirs, merge_text, choices)
    if merge.conflicts:
        assert choices == Choices()
        return
    merged = ours.changed(merge.changes)
    assert versions(ours) & versions(theirs) <= versions(merged)
    assert versions(merged) <= versions(ours) | versions(theirs)
    granted = set(grants_of(merged)["worker"])
    assert granted <= set(PinnedTools(merged).grantable())
    assert granted <= {*grants_of(ours)["worker"], *grants_of(theirs)["worker"]}


def test_sides_that_settled_crossed_merges_differently_conflict_again():
    older, one, other = (workspace({"a": ("v1", "1", tools, 0)}) for tools in ("x", "y", "z"))
    base = virtual_base(older, one, other, merge_text)
    assert [*merge_files(base, one, other, merge_text, Choices()).conflicts] == ["mcp-servers.yaml"]
