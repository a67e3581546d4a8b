"""What a person takes back reaches everyone who has it."""

import pytest

from rig.sessions import Session

FACT = "Quince pays for the staging account"


@pytest.mark.parametrize("which", ["own", "synced"])
def test_making_a_memory_private_covers_its_twin_from_another_machine(laptop, desktop, bob, share, which):
    ids = {"own": laptop.remember(FACT), "synced": desktop.remember(FACT, body="Since May")}
    for home in (laptop, desktop, laptop, bob):
        home.sync()
    laptop.edit(ids[which], private=True)
    for home in (laptop, bob, desktop):
        home.sync()
    assert bob.titles() == [] and "Quince" not in share.text()
    assert [each.private for each in desktop.all()] == [True, True]


@pytest.mark.parametrize("desktop_had_it", [True, False])
def test_a_twin_that_is_sent_later_is_taken_back_too(laptop, desktop, bob, share, desktop_had_it):
    id = laptop.remember(FACT)
    desktop.remember(FACT, body="Since May")
    if desktop_had_it:
        laptop.sync()
        desktop.sync("pull")
    laptop.edit(id, private=True)
    for home in (laptop, desktop, bob, laptop, bob):
        home.sync()
    assert bob.titles() == [] and "Quince" not in share.text()


def test_sharing_it_again_does_not_share_a_twin_that_says_more(laptop, desktop, bob, share):
    id = laptop.remember(FACT)
    desktop.remember(FACT, body="Since May")
    for home in (desktop, laptop):
        home.sync()
    for private in (True, False):
        laptop.edit(id, private=private)
        laptop.sync()
    bob.sync()
    assert bob.titles() == [FACT] and "Since May" not in share.text()


@pytest.mark.parametrize("sent_before_the_wipe", [True, False])
def test_an_emptied_remote_hears_again_what_was_taken_back(laptop, bob, share, sent_before_the_wipe):
    private, purged, forgotten, _ = (laptop.remember(f"{name} holds") for name in ("Quince", "Medlar", "Sorb", "Pear"))
    laptop.sync()
    bob.sync()
    laptop.edit(private, private=True)
    laptop.purge(purged)
    laptop.forget(forgotten)
    never = laptop.remember("Never sent", private=True)
    if sent_before_the_wipe:
        laptop.sync()
    share.wipe()
    for home in (laptop, bob, laptop):
        home.sync()
    assert bob.titles() == ["Pear holds"]
    assert not any(word in share.text() for word in ("Quince", "Medlar", "Sorb", never))
    assert not any(word in bob.machine.stored_bytes() for word in (b"Quince", b"Medlar"))
    laptop.restore(forgotten)
    laptop.sync()
    bob.sync()
    assert bob.titles() == ["Pear holds", "Sorb holds"]


def test_a_purge_that_arrives_erases_the_turns_that_hold_its_words(laptop, desktop, bob):
    id = laptop.remember(title := "Never deploy to zq7plant on Fridays")
    laptop.sync()
    for home in (desktop, bob):
        home.sync()
        home.set("history.enabled", True)
        Session(home.machine).user("Go on").agent(f"As you said: {title}.").end()
        assert home.cli("history", "search", "zq7plant", "--json")
    laptop.purge(id)
    laptop.sync()
    for home in (desktop, bob):
        home.sync()
        assert home.cli("history", "search", "zq7plant", "--json") == []
        assert b"zq7plant" not in home.machine.stored_bytes()
