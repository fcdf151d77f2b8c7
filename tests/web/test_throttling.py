from datetime import timedelta

import pytest
from axes.models import AccessAttempt
from django.contrib.auth.models import User
from django.db.models import F
from django.test import Client

PASSWORD = "a long enough passphrase"
SIGNED_IN, REFUSED, LOCKED = 302, 200, 429


@pytest.fixture(autouse=True)
def users(db):
    for name in ("ann", "bob"):
        User.objects.create_user(name, password=PASSWORD)


def sign_in(name, password=PASSWORD, browser=None, **meta):
    return (browser or Client()).post("/accounts/login/", {"username": name, "password": password}, **meta).status_code


def guess(name, **options):
    return [sign_in(name, "wrong", HTTP_USER_AGENT=str(turn), **options) for turn in range(5)]


def test_five_failures_pause_a_name_for_a_quarter_of_an_hour():
    assert guess("ann") == [REFUSED] * 4 + [LOCKED]
    assert sign_in("ann") == sign_in(" ann ") == sign_in("ann", HTTP_X_FORWARDED_FOR="192.0.2.9") == LOCKED
    AccessAttempt.objects.update(attempt_time=F("attempt_time") - timedelta(minutes=15))
    assert sign_in("ann") == SIGNED_IN


def test_an_unknown_name_is_answered_alike():
    assert guess("nobody") == guess("ann")


def test_a_stranger_locks_out_no_other_name_address_or_known_browser():
    known, bobs = Client(), Client()
    assert sign_in("ann", browser=known) == sign_in("bob", browser=bobs) == SIGNED_IN
    known.post("/accounts/logout/")
    guess("ann")
    assert sign_in("ann", browser=bobs) == LOCKED
    assert sign_in("bob") == sign_in("ann", REMOTE_ADDR="192.0.2.9") == sign_in("ann", browser=known) == SIGNED_IN
    assert guess("ann", browser=known)[-1] == LOCKED


def test_one_ipv6_network_counts_as_one_address():
    guess("ann", REMOTE_ADDR="2001:db8::1")
    assert sign_in("ann", REMOTE_ADDR="2001:db8::2") == LOCKED
    assert sign_in("ann", REMOTE_ADDR="2001:db8:1::1") == SIGNED_IN
