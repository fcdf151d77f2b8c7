"""What is reached from the account menu, and the pages that stand alone."""

import httpx
from playwright.sync_api import expect

from tests.browser.axe import assert_accessible


def choose(page, item):
    page.get_by_role("button", name="Account").click()
    page.locator("#account-menu").get_by_text(item).click()


def test_a_token_is_shown_once_and_works_until_it_is_revoked(stack, page):
    page.goto("/")
    choose(page, "API tokens")
    page.get_by_label("What is the new token for?").fill("Gate import")
    page.keyboard.press("Enter")
    headers = {"Authorization": f"Bearer {page.get_by_role('dialog').get_by_label('Token').input_value()}"}
    page.get_by_role("button", name="Done").click()
    expect(page.get_by_role("rowheader", name="Gate import")).to_be_visible()
    assert_accessible(page)
    assert httpx.get(f"{stack.url}/api/v1/cameras/", headers=headers, trust_env=False).status_code == 200

    page.get_by_role("button", name="Revoke Gate import").click()
    page.get_by_role("dialog").get_by_role("button", name="Revoke").click()
    expect(page.get_by_role("rowheader", name="Gate import")).to_be_hidden()
    assert httpx.get(f"{stack.url}/api/v1/cameras/", headers=headers, trust_env=False).status_code == 401


def test_the_chosen_theme_lasts_and_overrides_the_systems(page):
    page.goto("/accounts/password/")
    assert_accessible(page)
    light = page.locator("body").evaluate("body => getComputedStyle(body).backgroundColor")
    choose(page, "Dark")
    page.goto("/")
    expect(page.locator("body")).not_to_have_css("background-color", light)
    choose(page, "System")
    expect(page.locator("body")).to_have_css("background-color", light)


def test_the_pages_that_stand_alone_are_accessible(stack, page, open_page):
    assert page.goto("/cameras/999999/").status == 404
    assert_accessible(page)
    page.errors.clear()

    stranger = open_page(stack)
    for url in ("/accounts/login/", "/accounts/set-password/MQ/used-up/"):
        stranger.goto(url)
        assert_accessible(stranger)
