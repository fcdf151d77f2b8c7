"""An open tab reconnects, or says that it is not live."""

import uuid

from playwright.sync_api import expect

from tests.browser.axe import assert_accessible
from tests.browser.test_team_pages import press
from tests.stack import PASSWORD

EXPIRE = """
from django.contrib.sessions.models import Session
from django.utils import timezone
assert Session.objects.filter(pk={!r}).update(expire_date=timezone.now())
"""


def banner(page):
    return page.locator("#not-live p:visible")


def sign_in(tab, name, password=PASSWORD):
    tab.get_by_label("Username").fill(name)
    tab.get_by_label("Password").fill(password)
    with tab.expect_navigation():
        press(tab, "Sign in")


def test_a_tab_outlives_a_lost_camera_a_new_password_signing_out_and_an_expired_session(stack, open_page):
    name = f"ann-{uuid.uuid4().hex[:6]}"
    kept, lost = (stack.make_camera(f"{word} by {name}") for word in ("Kept", "Lost"))
    page = open_page(stack, stack.make_user(name, {kept: "viewer", lost: "viewer"}))
    other, spare = page.context.new_page(), page.context.new_page()
    for tab, path in ((page, "/"), (other, f"/cameras/{lost}/"), (spare, "/accounts/tokens/")):
        with tab.expect_websocket():
            tab.goto(path)

    def assert_live(news):
        for text in (f"{news}, {name}", f"{news} again, {name}"):  # reconnecting alone would show the first
            stack.api.patch(f"cameras/{kept}/", json={"name": text}).raise_for_status()
            expect(page.get_by_role("link", name=text).first).to_be_visible()
        expect(banner(page)).to_have_count(0)

    assert_live("Opened")
    with page.expect_websocket():
        stack.api.delete(f"grants/{stack.get('grants/', camera=lost)['results'][0]['id']}/")
    expect(banner(other)).to_contain_text("you no longer have access")
    assert_live("Camera lost")

    new = "so sweet and so cold"
    other.goto("/accounts/password/")
    for field, password in zip(other.locator("[type=password]").all(), (PASSWORD, new, new), strict=True):
        field.fill(password)
    with page.expect_websocket(), other.expect_navigation():
        press(other, "Change password")
    assert_live("Password changed")

    other.get_by_role("button", name="Account").click()
    press(other, "Sign out")
    expect(banner(page)).to_contain_text("You are signed out")
    assert_accessible(page)
    early = page.context.new_page()
    early.goto("/accounts/login/")
    sign_in(other, name, new)
    assert_live("Signed in")

    [session] = [cookie["value"] for cookie in page.context.cookies() if cookie["name"] == "sessionid"]
    stack.shell(EXPIRE.format(session))
    expect(banner(page)).to_contain_text("You are signed out")
    other.goto("/accounts/login/")
    sign_in(other, name, new)
    assert_live("Session renewed")

    # That sign-in replaced the CSRF token, which both of these tabs were drawn with.
    spare.get_by_label("What is the new token for?").fill("Made in an old tab")
    press(spare, "Create token")
    expect(spare.get_by_role("dialog")).to_contain_text("Copy the token now")
    sign_in(early, stack.admin.name)
    expect(page.get_by_role("button", name="Account")).to_contain_text("admin")
    page.errors.clear()  # a socket may have been refused in between


def test_status_shows_no_workers_while_the_server_is_away_or_silent(stack, page):
    def pass_on(socket):
        server = socket.connect_to_server()
        server.on_message(lambda message: heard.append(message) or is_cut or socket.send(message))

    heard, is_cut = [], False
    page.clock.install()
    page.route_web_socket("**/ws/events/", pass_on)
    page.goto("/status/")
    workers = page.get_by_text("Live workers")

    def after_a_ping(check):
        def pinged():
            page.clock.fast_forward(15_000)
            page.wait_for_timeout(500)
            return check()

        stack.wait_until(pinged)

    after_a_ping(lambda: heard.count('{"type": "pong"}') > 1)
    expect(workers).to_be_visible()

    page.route("**/status/", lambda route: route.fulfill(status=404, body="A proxy's own page"))
    expect(banner(page)).to_contain_text("connection to Oddframe is lost")
    expect(workers).to_be_hidden()
    assert_accessible(page)
    page.unroute("**/status/")
    expect(workers).to_be_visible()

    # This page asks for nothing by itself, and its socket stays open. Only the missing pong tells.
    page.goto("/people/")
    is_cut = True
    page.route("**/people/", lambda route: route.abort())
    after_a_ping(banner(page).count)
    is_cut = False
    page.unroute("**/people/")
    expect(banner(page)).to_have_count(0)
    page.errors.clear()
