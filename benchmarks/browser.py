"""A browser for the benchmarks."""

from playwright.sync_api import Page, Playwright

from tests.programs import chromium
from tests.stack import Site


def signed_in_page(playwright: Playwright, site: Site) -> Page:
    browser = playwright.chromium.launch(executable_path=chromium())
    context = browser.new_context(base_url=site.url, viewport={"width": 1440, "height": 900})
    context.add_cookies(
        [{"name": name, "value": value, "url": site.url} for name, value in site.admin.cookies().items()]
    )
    return context.new_page()
