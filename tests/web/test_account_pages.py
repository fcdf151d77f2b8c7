import pytest
from django.contrib.auth.models import User
from django.contrib.auth.tokens import default_token_generator
from django.test import Client
from django.urls import reverse
from django.utils.http import urlsafe_base64_encode

PASSWORD = "plums in the icebox"


@pytest.fixture
def ann(transactional_db, settings):
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]  # only for speed
    return User.objects.create_user("ann", password=PASSWORD)


def sign_in(client, password=PASSWORD, **more):
    return client.post(reverse("login"), {"username": "ann", "password": password, **more})


def is_signed_in(client):
    return client.get("/").status_code == 200


def test_signing_in_leads_to_the_page_asked_for_but_never_off_the_site(ann):
    assert sign_in(Client(), next="/queue/").url == "/queue/"
    assert sign_in(Client(), next="//elsewhere.example/").url == "/"


def test_a_wrong_password_is_refused_in_plain_words(ann, client):
    assert "do not match" in sign_in(client, "pears").text
    assert not is_signed_in(client)


def test_only_a_post_signs_out(ann, client):
    sign_in(client)
    assert client.get(reverse("logout")).status_code == 405
    assert is_signed_in(client)
    client.post(reverse("logout"))
    assert not is_signed_in(client)


def test_a_link_sets_the_password_once(ann, client):
    link = reverse(
        "set-password", args=[urlsafe_base64_encode(b"%d" % ann.pk), default_token_generator.make_token(ann)]
    )
    form = client.get(link).url
    assert "too short" in client.post(form, {"new_password1": "abc", "new_password2": "abc"}).text

    client.post(form, {"new_password1": "so sweet and so cold", "new_password2": "so sweet and so cold"})
    assert is_signed_in(client)
    assert sign_in(Client(), "so sweet and so cold").status_code == 302
    assert "no longer works" in Client().get(link).text


def test_changing_the_password_signs_out_other_browsers(ann):
    here, elsewhere = Client(), Client()
    sign_in(here)
    sign_in(elsewhere)
    new = "so sweet and so cold"
    here.post(reverse("change-password"), {"old_password": PASSWORD, "new_password1": new, "new_password2": new})
    assert is_signed_in(here)
    assert not is_signed_in(elsewhere)


def test_the_token_page_lists_only_ones_own_and_never_the_secret(viewer, reviewer, client):
    client.force_login(viewer.user)
    page = client.get(reverse("tokens")).text
    assert f"delete tokens/{viewer.user.api_tokens.get().pk}/" in page
    assert page.count("delete tokens/") == 1
    assert viewer.token not in page


def test_an_expired_form_gets_its_own_page(ann):
    answer = sign_in(Client(enforce_csrf_checks=True))
    assert answer.status_code == 403
    assert "This form has expired" in answer.text
