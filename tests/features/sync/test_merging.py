"""One person's machines."""

import shutil
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from somtum.features.sync import copies
from somtum.features.sync.copies import Copy, Stamped, merge
from somtum.memory import transaction, write
from somtum.model import Revision
from somtum.store.sync import MAX_ROW_BYTES

TIMES = st.sampled_from([datetime(year, 1, 1, tzinfo=UTC) for year in (2001, 2026, 2099)])
WORDINGS = st.builds(Revision, at=TIMES, kind=st.just("other"), title=st.sampled_from("abc"))


def stamped(values):
    return st.none() | st.builds(Stamped, st.integers(0, 1), TIMES, values)


COPIES = st.builds(
    lambda history, **parts: merge(*[Copy(id="x", history=tuple(history), **parts)] * 2),
    history=st.lists(WORDINGS, max_size=2),
    created_at=st.none() | TIMES,
    wording=stamped(WORDINGS),
    forgotten=stamped(st.booleans()),
    rewound=st.booleans(),
    private=stamped(st.booleans()),
    successors=stamped(st.sampled_from([(), ("y",), ("z",)])),
    purged=st.sampled_from([False] * 9 + [True]),
)


@given(COPIES, COPIES, COPIES)
def test_the_rule_is_commutative_associative_and_idempotent(a, b, c):
    assert merge(a, b) == merge(b, a)
    assert merge(merge(a, b), c) == merge(a, merge(b, c))
    assert merge(a, a) == a
    assert merge(a, b).purged or set(merge(a, b).wordings) == {*a.wordings, *b.wordings}
    assert copies.decoded(copies.encoded(a)) == a


def test_a_long_history_loses_its_oldest_wordings_to_fit():
    start = datetime(2026, 1, 1, tzinfo=UTC)
    history = tuple(Revision(at=start + timedelta(n), kind="other", title="t", body="ก" * 20_000) for n in range(30))
    line = copies.encoded(Copy(id="x", history=history))
    assert len(line) <= MAX_ROW_BYTES
    assert copies.decoded(line).history == history[-17:]


@contextmanager
def clock_off_by(days):
    class Skewed(datetime):
        @classmethod
        def now(cls, tz=None):
            return datetime.now(tz) + timedelta(days)

    with mock.patch("somtum.memory.write.datetime", Skewed), mock.patch("somtum.memory.editing.datetime", Skewed):
        yield


def settle(*homes):
    for home in (*homes, *homes[:-1]):
        home.sync()


@pytest.fixture
def id(laptop, desktop):
    """Of a memory that both machines have."""
    id = laptop.remember("Deploy on Mondays")
    laptop.sync()
    desktop.sync()
    return id


def told(memory):
    return [revision.title for revision in memory.history] + [memory.title]


def test_of_two_edits_the_later_wins_and_the_other_stays_in_the_history(laptop, desktop, id):
    laptop.edit(id, title="Deploy on Tuesdays")
    desktop.edit(id, title="Deploy on Fridays")
    laptop.edit(id, pinned=True)  # It does not make the laptop's edit the later one.
    settle(laptop, desktop)
    for home in (laptop, desktop):
        assert told(home.get(id)) == ["Deploy on Mondays", "Deploy on Tuesdays", "Deploy on Fridays"]
        assert home.get(id).pinned and home.get(id).author is None
    assert (laptop.get(id).origin, laptop.sync()["sent"], desktop.sync()["sent"]) == ("typed", 0, 0)


def test_an_edit_does_not_undo_a_forget_and_a_restore_does(laptop, desktop, id):
    laptop.forget(id)
    desktop.edit(id, title="Deploy on Fridays")
    settle(desktop, laptop)
    assert laptop.titles() == desktop.titles() == []
    laptop.restore(id)
    settle(laptop, desktop)
    assert laptop.titles() == desktop.titles() == ["Deploy on Fridays"]


def test_a_purge_erases_the_text_everywhere_and_no_stale_copy_brings_it_back(laptop, desktop, share, id):
    laptop.purge(id)
    assert b"Mondays" not in laptop.machine.stored_bytes()
    desktop.edit(id, body="A later edit")
    settle(desktop, laptop)
    assert "Mondays" not in share.text()
    for home in (laptop, desktop):
        assert home.get(id).purged
        assert b"Mondays" not in home.machine.stored_bytes()
        assert not list(home.machine.somtum_home.glob("sync/*"))
    assert desktop.remember("Deploy on Mondays", origin="captured") == id  # Not extracted again.


@pytest.mark.parametrize("days", [20_000, -9000])
def test_a_wrong_clock_loses_no_text_and_does_not_win_for_ever(laptop, desktop, id, days):
    desktop.edit(id, title="Concurrent")
    with clock_off_by(days):
        laptop.edit(id, title="Skewed")
        laptop.forget(id)
    settle(laptop, desktop)
    desktop.restore(id)
    desktop.edit(id, title="Corrected")
    settle(desktop, laptop)
    assert laptop.titles() == desktop.titles() == ["Corrected"]
    assert desktop.get(id).updated_at < datetime.now(UTC) + timedelta(1)
    desktop.edit(id, title="Earlier")
    laptop.edit(id, title="Later")
    settle(laptop, desktop)
    assert laptop.titles() == desktop.titles() == ["Later"]
    assert {"Concurrent", "Skewed", "Corrected", "Earlier"} < set(told(laptop.get(id))) == set(told(desktop.get(id)))


def test_forget_all_stays_here_and_is_not_undone_by_a_pull(laptop, desktop, id):
    laptop.cli("forget", "--all", "-y")
    desktop.edit(id, title="Deploy on Fridays")
    settle(laptop, desktop)
    assert (laptop.titles(), desktop.titles()) == ([], ["Deploy on Fridays"])
    laptop.cli("purge", "--older-than", "0d", "-y")
    desktop.edit(id, title="Deploy on Sundays")
    settle(desktop, laptop)
    assert (laptop.get(id).purged, desktop.titles()) == (True, ["Deploy on Sundays"])


def test_a_wiped_remote_is_filled_again_and_undoes_no_forget(laptop, desktop, share, new_home, id):
    laptop.remember("Lint before you push")
    laptop.forget(id)
    laptop.sync()
    share.wipe()
    settle(desktop, laptop)
    fresh = new_home("alice").join(share)
    fresh.sync()
    assert laptop.titles() == desktop.titles() == fresh.titles() == ["Lint before you push"]


def test_a_copied_home_is_just_another_machine(laptop, new_home, id):
    copy = new_home("alice")
    shutil.copytree(laptop.machine.somtum_home, copy.machine.somtum_home)
    laptop.remember("From the laptop")
    copy.remember("From the copy")
    settle(laptop, copy)
    assert laptop.titles() == copy.titles() == ["Deploy on Mondays", "From the copy", "From the laptop"]


def test_push_and_pull_go_one_way_and_leave_the_rest_for_later(laptop, desktop, id):
    laptop.edit(id, title="Deploy on Fridays")
    laptop.sync()
    desktop.edit(id, pinned=True)
    assert desktop.sync("push")["sent"] == 1
    assert desktop.titles() == ["Deploy on Mondays"]
    desktop.remember("Lint before you push")
    pulled = desktop.sync("pull")
    assert (pulled["sent"], pulled["received"], pulled["state"]) == (0, 1, "waiting")
    assert desktop.sync()["state"] == "synced"
    laptop.sync()
    assert laptop.titles() == desktop.titles() == ["Deploy on Fridays", "Lint before you push"]


def test_a_fact_learned_on_both_is_injected_once_and_forgotten_once(laptop, desktop):
    laptop.remember("The staging database is reset every night")
    own = desktop.remember("The staging database is reset every night.")
    settle(laptop, desktop)
    assert len(desktop.titles()) == 2
    assert desktop.machine.prompt("when is the staging database reset?").count("every night") == 1
    desktop.forget(own)
    settle(desktop, laptop)
    assert laptop.titles() == desktop.titles() == []


@pytest.mark.parametrize("also_forgotten", [False, True])
def test_a_rewound_fact_goes_everywhere_and_may_be_learned_again_anywhere(laptop, desktop, id, also_forgotten):
    transaction.save(laptop.project, [write.revised(laptop.get(id), deleted_at=datetime.now(UTC), rewound=True)])
    if also_forgotten:
        desktop.forget(id)
    settle(laptop, desktop)
    for home in (laptop, desktop):
        assert home.titles() == []
        home.remember("Deploy on Mondays", origin="captured")
        assert home.titles() == ([] if also_forgotten else ["Deploy on Mondays"])
