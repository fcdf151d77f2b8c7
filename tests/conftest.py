"""Fixtures for every kind of test: in process (tests/web), against a real `up` (tests/system) and in a browser."""

import gc
import os
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from tests.programs import chromium
from tests.reuse import sitecustomize as reuse
from tests.stack import Stack, wait_until

# Tests run side by side, and none of them may look for cloud credentials.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ["AWS_EC2_METADATA_DISABLED"] = "true"

QUIET_CHROMIUM = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
# A test is quicker than a person, and could click on a new page before its scripts have run. This makes it wait.
NO_CLICKS_BEFORE_SCRIPTS = """{
  const sheet = new CSSStyleSheet();
  sheet.replaceSync("* { pointer-events: none !important }");
  document.adoptedStyleSheets = [sheet];
  document.addEventListener("DOMContentLoaded", () => sheet.replaceSync(""));
}"""


def pytest_collection_finish():
    """Everything has been imported by now, and the collector would go through all of it again and again."""
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.fixture(scope="session", autouse=True)
def reused_work(tmp_path_factory, worker_id):
    from ml.appearance.encoder import ImageEncoder

    own = tmp_path_factory.getbasetemp()
    with pytest.MonkeyPatch.context() as patch:
        for variable in reuse.LOOKS, reuse.NETWORKS:
            (folder := (own if worker_id == "master" else own.parent) / variable).mkdir(exist_ok=True)
            patch.setenv(variable, str(folder))
        patch.setenv("PYTHONPATH", str(Path(reuse.__file__).parent), prepend=os.pathsep)
        for method in reuse.EMBEDDING:
            patch.setattr(ImageEncoder, method, reuse.reusing_looks(getattr(ImageEncoder, method)))
        yield


@pytest.fixture(scope="session")
def django_db_setup(django_test_environment, django_db_blocker):
    """As a new site makes it. Django's way goes through every migration, in each process."""
    from analysis.backup import database

    with django_db_blocker.unblock():
        database.migrate()


@pytest.fixture(scope="session")
def broker():
    """A real Valkey at this process's `settings.REDIS_URL`. No worker listens to it."""
    from django.conf import settings

    from webapp.health import broker_answers
    from webapp.installation import make_folders
    from webapp.supervisor import plan
    from webapp.supervisor.processes import Supervisor

    make_folders()
    with closing(Supervisor(settings.DATA_DIR)) as supervisor:
        supervisor.add(plan.broker())
        wait_until(broker_answers)
        yield supervisor


@pytest.fixture
def restart_broker(broker):
    from webapp.health import broker_answers

    def restart():
        process = broker.children[0].process
        process.kill()
        process.wait()
        wait_until(lambda: broker.revive() or broker_answers())

    return restart


@pytest.fixture(autouse=True)
def web_test_surroundings(request):
    """Each test in tests/web has the broker, and a data folder of its own."""
    if request.path.parent.name == "web":
        request.getfixturevalue("broker")
        request.getfixturevalue("settings").DATA_DIR = request.getfixturevalue("tmp_path_factory").mktemp("data")


@pytest.fixture(scope="session")
def stack(tmp_path_factory):
    """One `up` for the whole run. Make your own cameras in it, and expect those of other tests."""
    settings = {"WATCH_ROOTS": tmp_path_factory.getbasetemp(), "PAUSE_INDEXING": 1}
    with Stack(tmp_path_factory.mktemp("stack") / "data", **settings) as running:
        yield running


@pytest.fixture(autouse=True)
def server_output(request):
    """What the shared stack printed during a test goes into that test's report."""
    if "stack" not in request.fixturenames:
        yield
        return
    stack = request.getfixturevalue("stack")
    before = len(stack.log)
    yield
    print(stack.log[before:], end="")


@pytest.fixture(scope="module")
def browser():
    """It closes with each module: Playwright's event loop would otherwise get in the way of Django's."""
    from playwright.sync_api import sync_playwright

    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=chromium(), args=QUIET_CHROMIUM) as it,
    ):
        yield it


@pytest.fixture
def open_page(browser):
    """`open_page(site, account)` gives a page in a browser of its own, signed in if there is an account.

    Script and console errors collect in `page.errors` and fail the test. Clear those that you provoke.
    """
    pages = []

    def open_page(site, account=None, **options):
        options = {"base_url": site.url, "viewport": {"width": 1440, "height": 900}, **options}
        options.setdefault("reduced_motion", "reduce")  # without a GPU, a spinner takes much of a core
        context = contexts.enter_context(browser.new_context(**options))
        context.set_default_timeout(90_000)  # as for `expect`
        context.add_init_script(NO_CLICKS_BEFORE_SCRIPTS)
        if account:
            context.add_cookies(
                [{"name": name, "value": value, "url": site.url} for name, value in account.cookies().items()]
            )
        page = context.new_page()
        page.errors = []
        page.on("pageerror", lambda error: page.errors.append(str(error)))
        page.on(
            "console", lambda line: line.type == "error" and page.errors.append(f"{line.text} {line.location['url']}")
        )
        pages.append(page)
        return page

    with ExitStack() as contexts:
        yield open_page
        assert [error for page in pages for error in page.errors] == []


@pytest.fixture
def page(stack, open_page):
    """A page signed in to the shared stack as its admin."""
    return open_page(stack, stack.admin)
