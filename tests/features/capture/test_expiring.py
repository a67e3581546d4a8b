import os
import time

from rig.sessions import Session


def test_doctor_counts_the_sessions_that_their_agent_will_soon_delete(machine, project, cli):
    for days_ago, written in ((28, 28), (28, 1), (2, 2)):
        session = Session(machine, at=time.time() - days_ago * 86_400).user("Always use pnpm").agent("Done.")
        os.utime(session.path, (time.time() - written * 86_400,) * 2)
    assert "will soon delete 1 of" in " ".join(cli("doctor").split())
    cli("usage")  # Their requests are then on record, which spares a look at recent ones.
    assert "will soon delete 1 of" in " ".join(cli("doctor").split())
    cli("backfill", "--agent", "claude-code", "--all", "-y")
    assert "will soon delete" not in " ".join(cli("doctor").split())
