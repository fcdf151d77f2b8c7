"""The pages for people, alerts, status and the audit trail, and the API reference."""

import uuid

from playwright.sync_api import expect
from standardwebhooks import Webhook

from tests.browser.axe import assert_accessible
from tests.receivers import receiving

PASSWORD = "a long enough passphrase"


def press(place, name):
    place.get_by_role("button", name=name, exact=True).click()


def test_someone_is_invited_given_a_role_and_deactivated(stack, page, open_page):
    name = f"ann-{uuid.uuid4().hex[:6]}"
    camera = stack.make_camera(f"<b>{name}</b>")
    page.goto("/people/")
    press(page, "Invite someone")
    page.get_by_label("Username").fill(name)
    press(page, "Invite")
    link = page.get_by_role("textbox", name="Link").input_value()
    assert_accessible(page)
    press(page, "Done")
    roles = page.get_by_role("group", name=f"Role of {name} on <b>{name}</b>")
    press(roles, "Reviewer")
    expect(roles.get_by_role("button", pressed=True)).to_have_text("Reviewer")
    assert_accessible(page)

    ann = open_page(stack)
    ann.goto(link)
    for field in ann.locator("[type=password]").all():
        field.fill(PASSWORD)
    press(ann, "Set password and sign in")
    expect(ann.get_by_role("link", name=f"<b>{name}</b>").first).to_be_visible()
    expect(ann.get_by_role("link", name="People")).to_have_count(0)
    ann.close()

    press(page, "More")
    press(page, "Deactivate")
    press(page.get_by_role("dialog"), "Deactivate")
    expect(page.get_by_text("Deactivated", exact=True)).to_be_visible()
    page.goto(f"/cameras/{camera}/access/")
    assert_accessible(page)
    press(page, "No access")
    expect(page.get_by_text("Only administrators see this camera.")).to_be_visible()

    page.goto(f"/audit/?camera={camera}")
    page.get_by_label("Topic").select_option("Roles")
    expect(page.locator("tbody th")).to_have_text([f"Role removed{name}", f"Role granted{name}"])
    assert_accessible(page)


def test_a_webhook_is_added_tested_edited_and_deleted(stack, page):
    camera = stack.make_camera("Watched by a webhook")
    with receiving() as receiver:
        page.goto("/alerts/")
        press(page, "Add destination")
        page.get_by_role("radio", name="Webhook").check()
        page.get_by_label("Name", exact=True).fill("Front desk")
        page.get_by_label("Address").fill(receiver.address)
        page.get_by_label("All, those added later too").uncheck()
        page.get_by_label("Watched by a webhook").check()
        press(page, "Save")
        expect(page.get_by_role("alert")).to_contain_text("Give a whole address")
        page.errors.clear()
        assert_accessible(page)
        page.get_by_label("Address").fill(receiver.url)
        press(page, "Save")
        secret = page.get_by_role("textbox", name="Signing secret").input_value()
        press(page, "Done")

        row = page.get_by_role("row").filter(has_text="Front desk")
        press(row, "More for Front desk")
        press(row, "Edit")
        expect(page.get_by_role("heading", name="Edit Front desk")).to_be_visible()
        page.get_by_label("A clip fails").uncheck()
        press(page, "Save")
        expect(row).not_to_contain_text("A clip fails")
        assert stack.get("destinations/")["results"][-1]["cameras"] == [camera]

        press(row, "Send test")
        expect(row).to_contain_text("Delivered")
        assert Webhook(secret).verify(receiver.received[0].body, receiver.received[0].headers)["type"] == "test"
        page.goto("/alerts/log/")
        assert_accessible(page)
        press(row, "Data")
        expect(page.get_by_role("dialog")).to_contain_text('"type": "test"')

        page.goto("/alerts/")
        press(row, "More for Front desk")
        press(row, "Delete")
        press(page.get_by_role("dialog"), "Delete")
        expect(row).to_have_count(0)


def test_a_failed_clip_is_announced_and_its_job_retried_from_the_status_page(stack, page, tmp_path):
    (tmp_path / "letter.mp4").write_text("This is no video.")
    camera = stack.make_camera("Status page")
    with page.expect_websocket():
        page.goto(f"/status/?camera={camera}&kind=process")
    stack.upload(camera, tmp_path / "letter.mp4")
    expect(page.locator("#toasts")).to_contain_text("Status page: letter.mp4 failed")
    press(page, "Retry")
    expect(page.locator("#jobs tbody tr")).to_have_count(2)
    expect(page.get_by_role("group", name="Workers")).to_contain_text("CPU")
    assert_accessible(page)


def test_the_api_reference_makes_calls_under_the_policy_and_asks_no_other_site(stack, page):
    elsewhere = []
    page.route(
        lambda url: not url.startswith(stack.url), lambda route: (elsewhere.append(route.request.url), route.abort())
    )
    page.goto("/api/v1/docs/")
    page.locator("#operations-tokens-tokens_create .opblock-summary-control").click()
    press(page, "Try it out")
    page.locator("textarea.body-param__text").fill('{"name": "Tried in the reference"}')
    press(page, "Execute")
    expect(page.locator(".live-responses-table .response .response-col_status")).to_have_text("201")
    assert elsewhere == []


def test_the_reference_uploads_a_clip_with_no_made_up_recording_time(stack, page, tmp_path):
    (tmp_path / "tried.mp4").write_text("This is no video.")
    camera = stack.make_camera("Tried in the reference")
    page.goto("/api/v1/docs/")
    page.get_by_text("Upload a clip", exact=True).click()
    press(page, "Try it out")
    page.locator("[data-property-name=file] input[type=file]").set_input_files(tmp_path / "tried.mp4")
    page.locator("[data-property-name=camera] input[type=text]").fill(str(camera))
    expect(page.locator("[data-property-name=recorded_at] input[type=text]")).to_have_value("")
    page.wait_for_timeout(1000)  # Swagger UI takes in what was typed only after a pause
    press(page, "Execute")
    expect(page.locator(".live-responses-table .response .response-col_status")).to_have_text("201")
    assert [clip["recorded_at"] for clip in stack.get("clips/", camera=camera)["results"]] == [None]


def test_a_double_click_cancels_a_job_and_the_button_then_says_what_it_does(stack, page):
    camera = stack.make_camera("Cancelled on the status page")
    job = f"Job.objects.create(kind='demo', queue='unserved', camera_id={camera}, subject='unserved {camera}')"
    stack.shell(f"from analysis.models import Job; {job}")
    page.goto(f"/status/?camera={camera}")
    press(page, "Cancel")
    expect(page.locator("#jobs").get_by_role("button")).to_have_text("Retry")
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    expect(page.locator("#jobs [aria-busy]")).to_have_count(0)
    assert [job["status"] for job in stack.get("jobs/", camera=camera)["results"]] == ["cancelled"]

    # What has the focus is kept current like the rest.
    page.goto(f"/audit/?camera={camera}")
    page.get_by_role("group", name="Events").focus()
    page.get_by_label("Topic").select_option("Cameras")
    expect(page.locator("tbody th")).to_contain_text(["Camera created"])
    expect(page.locator("tbody tr")).to_have_count(1)
    page.get_by_label("To", exact=True).fill("2020-03-01")
    expect(page.get_by_text("No events to show.")).to_be_visible()
    assert "zone=" in page.url


def test_on_a_phone_no_button_is_out_of_view_and_a_dialog_forgets_its_error(stack, open_page):
    camera = stack.make_camera("A camera with quite a long name, seen on a phone")
    person = stack.api.post("users/", json={"username": f"someone-with-a-long-name-{camera}@example.org"}).json()
    stack.api.post("grants/", json={"camera": camera, "username": person["username"], "role": "viewer"})
    page = open_page(stack, stack.admin, viewport={"width": 360, "height": 740})
    cut_off = "tables => tables.filter(table => table.scrollWidth > table.clientWidth).map(table => table.innerText)"
    with receiving() as receiver:
        hook = stack.api.post("destinations/", json={"name": "Phone", "url": receiver.url}).json()["id"]
        delivery = stack.api.post(f"destinations/{hook}/test/").json()["id"]
        stack.wait_for(f"deliveries/{delivery}/", status="delivered")
        paths = ("/status/", "/audit/", "/alerts/", "/alerts/log/", "/accounts/tokens/", "/people/tokens/")
        for path in (*paths, f"/people/{person['id']}/", f"/cameras/{camera}/access/", "/people/"):
            page.goto(path)
            assert page.locator("html, .table-scroll").evaluate_all(cut_off) == [], path
        stack.api.delete(f"destinations/{hook}/")
    assert_accessible(page)

    press(page, "Invite someone")
    page.get_by_label("Username").fill("no spaces")
    press(page, "Invite")
    expect(page.get_by_role("alert")).to_contain_text("Use letters")
    page.errors.clear()
    press(page, "Cancel")
    press(page, "Invite someone")
    expect(page.locator(".field-error, [aria-invalid]")).to_have_count(0)
