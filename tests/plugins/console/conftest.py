import pytest

from meshkit.client import SyncClient
from tests.plugins.console.browsing import (
    DESKTOP,
    PATIENCE_MS,
    Console,
    chromium,
    find_chromium,
    link_to,
)
from tests.support import require


# Not for the session: Playwright's event loop would be in the way of later tests' own.
@pytest.fixture(scope="package")
def browser():
    require(find_chromium(), "chromium is not on PATH; install it, as with `apt install chromium`")
    with chromium() as running:
        yield running


@pytest.fixture
def visit(browser):
    """Makes a `Console` with cookies of its own. The test fails if its page has a fault."""
    consoles = []

    def new_console(**options):
        context = browser.new_context(viewport=DESKTOP, reduced_motion="reduce", **options)
        context.set_default_timeout(PATIENCE_MS)
        consoles.append(Console(context.new_page()))
        return consoles[-1]

    yield new_console
    for console in consoles:
        console.page.context.close()
    assert [fault for console in consoles for fault in console.faults] == []


@pytest.fixture
def console(api, visit):
    return visit().sign_in(link_to(api))


@pytest.fixture
def client(api):
    with SyncClient(api.url, token=api.token) as connected:
        yield connected
