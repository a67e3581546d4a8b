import sys
import time
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import psycopg
import pytest

import somtum.store
from somtum.features.sync import addresses, exchange, links
from somtum.model import SomtumError
from somtum.store import postgres as transport


@pytest.fixture
def share(postgres_share):
    return postgres_share


def connected(share, user, name="", seconds=60):
    address = addresses.parse(share.server.url(share.database, user), None)
    return transport.connected(address.url, address.secrets, name, time.monotonic() + seconds)


def test_many_clients_can_make_the_schema_and_write_at_once(share):
    def push(number):
        with connected(share, "alice", f"Client {number % 4}") as remote, remote.opened("team-x"):
            remote.write("team-x", {"00": {str(number): b"{}"}})

    with ThreadPoolExecutor(12) as pool:
        list(pool.map(push, range(12)))
    assert share.sql("SELECT count(*) FROM somtum.memory") == [(12,)]


def test_a_transaction_that_commits_late_is_not_missed(laptop, bob, new_home, share):
    carol = new_home("carol").join(share)
    laptop.remember("Begun first")
    bob.remember("Committed first")
    write = transport.PostgresRemote.write

    def slow(*arguments):
        listing = write(*arguments)
        for home in (bob, carol):
            home.machine.somtum("sync", "-y")
        return listing

    with mock.patch.object(transport.PostgresRemote, "write", slow):
        laptop.sync()
    assert carol.titles() == ["Committed first"]
    for home in (carol, laptop):
        home.sync()
        assert home.titles() == ["Begun first", "Committed first"]


def test_a_sync_reads_only_the_shards_that_changed(laptop, bob):
    ids = [laptop.remember(f"Fact number {n}") for n in range(30)]
    laptop.sync()
    bob.sync()
    laptop.edit(ids[0], body="Edited")
    laptop.sync()
    read = transport.PostgresRemote.read
    with mock.patch.object(transport.PostgresRemote, "read", autospec=True, side_effect=read) as spy:
        assert [bob.sync()["received"], bob.sync()["received"]] == [1, 0]
    assert [len(call.args[2]) for call in spy.call_args_list] == [1]


def test_a_teammate_cannot_change_my_rows_or_pass_for_me(laptop, bob, share):
    laptop.remember("Mine")
    laptop.sync()
    assert share.sql("UPDATE somtum.memory SET data = '' RETURNING id", role="bob") == []
    forged = (
        "INSERT INTO somtum.memory (space, role, author, bucket, id, data) VALUES ('s', 'alice', '', '00', 'x', '')"
    )
    for statement in (forged, "DELETE FROM somtum.memory", "TRUNCATE somtum.memory"):
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            share.sql(statement, role="bob")
    bob.set("sync.author", "Alice <alice@example.invalid>").remember("Not hers", pinned=True)
    bob.sync()
    laptop.sync()
    assert {(memory.author, memory.pinned) for memory in laptop.all()} == {(None, False), ("bob (Alice)", False)}


def test_people_who_share_a_role_are_still_teammates(laptop, new_home, share):
    bob = new_home("bob").set("sync.remote", share.url("alice"))
    laptop.remember("Hers", pinned=True)
    laptop.sync()
    bob.sync()
    assert [(memory.author, memory.pinned) for memory in bob.all()] == [("alice (Alice)", False)]


def test_personal_memories_are_hidden_from_other_roles(new_home, share):
    alice, bob = (new_home(user).join(share, personal=True) for user in ("alice", "bob"))
    alice.remember("Answer in Thai", everywhere=True)
    alice.sync()
    bob.sync()
    assert bob.titles() == [] and share.sql("SELECT id FROM somtum.memory", role="bob") == []


def test_a_role_with_no_grant_is_told_what_to_ask_for(laptop, new_home, share):
    laptop.sync()
    stranger = new_home("dave").set("sync.remote", share.server.url(share.database, share.server.role("dave")))
    with pytest.raises(SomtumError, match="GRANT USAGE ON SCHEMA somtum"):
        stranger.sync()


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [("pa55", "pa55-wrong", "password authentication failed"), ("/memories", "/m?nonsense=", "nonsense")],
)
def test_a_failure_to_connect_names_its_cause_and_not_the_password(laptop, share, old, new, cause):
    laptop.set("sync.remote", share.url("alice").replace(old, new))
    with pytest.raises(SomtumError, match=cause) as raised:
        laptop.sync()
    assert "pa55" not in str(raised.value) + laptop.cli("sync", "status")
    assert laptop.machine.stored_bytes().count(b"pa55") == 1  # In config.yaml.


def test_a_missing_password_says_where_to_put_it(laptop, share):
    laptop.set("sync.remote", "postgresql://alice@" + share.url("alice").partition("@")[2])
    with pytest.raises(SomtumError, match=r"no password supplied\. Put the line .* in ~/\.pgpass"):
        laptop.sync()


def test_a_server_that_does_not_answer_is_given_up(laptop, share):
    laptop.sync()
    with psycopg.connect(share.url("alice")) as blocker:
        blocker.execute("LOCK TABLE somtum.memory")
        assert "in time" in exchange.sync(links.of(laptop.project)[0], time.monotonic() + 1).failure


def test_without_the_driver_it_says_what_to_install(laptop, monkeypatch):
    monkeypatch.delattr(somtum.store, "postgres")
    monkeypatch.delitem(sys.modules, "somtum.store.postgres")
    monkeypatch.setitem(sys.modules, "psycopg", None)
    with pytest.raises(SomtumError, match=r"pipx install --force '\.\[postgres\]'"):
        laptop.sync()
