import pytest

from rig.dashboard import Dashboard, chromium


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


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser):
    """A page that may log no error, open no dialog, and ask nothing of any other host."""
    page, faults = browser.new_context(color_scheme="light").new_page(), []
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("pageerror", faults.append)
    page.on("dialog", faults.append)
    page.on("request", lambda request: request.url.startswith("http://127.0.0.1:") or faults.append(request.url))
    page.faults = faults
    yield page
    page.context.close()
    assert faults == []
