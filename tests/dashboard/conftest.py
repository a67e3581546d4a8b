import pytest

from rig.dashboard import Dashboard


@pytest.fixture
def serve(machine):
    """Starts the dashboard, which must then stop cleanly, having printed no error."""
    started = []

    def start(**options):
        started.append(Dashboard(machine, **options))
        return started[-1]

    yield start
    for dashboard in started:
        printed = dashboard.stop()
        assert dashboard.process.returncode == 0 and "Traceback" not in printed, printed
