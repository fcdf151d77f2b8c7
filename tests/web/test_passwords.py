"""Password links, and what any new password does to a lock-out and to the audit trail."""

import pytest
from django.contrib.auth.models import User
from django.core.management import call_command
from django.test import Client

from analysis.models import AuditEvent
from tests.web.test_people import PASSWORD, invite, set_password
from tests.web.test_throttling import LOCKED, SIGNED_IN, guess, sign_in

OLD = "plums in the icebox"


@pytest.fixture
def ann(transactional_db, settings):
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]  # only for speed
    return User.objects.create_user("ann", password=OLD)


def new_link(admin, person):
    return admin.post(f"/api/v1/users/{person.pk}/password-link/").json()["link"]


def test_a_new_link_ends_the_last_one_even_once_opened_but_no_sign_in(admin, ann):
    hers, finder = Client(), Client()
    sign_in("ann", OLD, hers)
    lost = new_link(admin, ann)
    form = finder.get(lost).url
    newer = new_link(admin, ann)
    new_link(admin, admin.user)

    assert set_password(lost) is None
    assert "no longer works" in finder.post(form, {"new_password1": PASSWORD, "new_password2": PASSWORD}).text
    assert hers.get("/").status_code == 200
    assert set_password(newer).get("/api/v1/users/me/").json()["username"] == "ann"


def test_links_start_with_the_public_address_if_there_is_one(admin, ann, settings):
    assert new_link(admin, ann).startswith("http://testserver/accounts/set-password/")
    settings.PUBLIC_URL = "https://video.example.org"
    for link in (new_link(admin, ann), invite(admin, "bob").json()["link"]):
        assert link.startswith("https://video.example.org/accounts/set-password/")


@pytest.mark.parametrize("how", ["by command on the server", "with a link", "with the old password"])
def test_a_new_password_lifts_that_users_lock_outs_and_is_recorded(admin, ann, monkeypatch, how):
    signed_in, known = Client(), Client()
    sign_in("ann", OLD, signed_in)
    sign_in("ann", OLD, known)
    assert guess("ann", browser=known)[-1] == guess("ann", REMOTE_ADDR="192.0.2.9")[-1] == guess("anna")[-1] == LOCKED

    if how == "with a link":
        set_password(new_link(admin, ann))
    elif how == "with the old password":
        fields = {"old_password": OLD, "new_password1": PASSWORD, "new_password2": PASSWORD}
        signed_in.post("/accounts/password/", fields)
    else:
        monkeypatch.setattr("getpass.getpass", lambda prompt: PASSWORD)
        call_command("changepassword", "ann")

    assert sign_in("ann", browser=known) == sign_in("ann", REMOTE_ADDR="192.0.2.9") == SIGNED_IN
    assert sign_in("anna") == LOCKED
    event = AuditEvent.objects.get(action="user.password_changed")
    assert (event.username, event.target, event.details) == ("" if "command" in how else "ann", "ann", {"how": how})


def test_a_call_without_its_csrf_token_is_refused_in_plain_words(ann):
    browser = Client(enforce_csrf_checks=True)
    browser.force_login(ann)
    answer = browser.post("/api/v1/tokens/", {"name": "Forged"})
    assert answer.status_code == 403
    assert "Reload the page" in answer.json()["error"]["message"]
