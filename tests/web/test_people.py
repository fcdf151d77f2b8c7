import pytest
from django.contrib.auth.models import User
from django.test import Client

from analysis.models import AuditEvent

PASSWORD = "a long enough passphrase"


def set_password(link):
    """The browser that followed the link, or None if the link is dead."""
    browser = Client()
    answer = browser.get(link)
    if answer.status_code != 302:
        return None
    browser.post(answer.url, {"new_password1": PASSWORD, "new_password2": PASSWORD})
    return browser


def invite(client, name, **more):
    return client.post("/api/v1/users/", {"username": name, **more})


def test_an_invitation_works_once_and_shows_only_the_cameras_granted(admin, camera, other_camera):
    link = invite(admin, "ann").json()["link"]
    ann = set_password(link)
    assert set_password(link) is None
    assert ann.get("/api/v1/cameras/").json()["results"] == []
    for role, status in (("viewer", 201), ("reviewer", 200)):
        grant = admin.post("/api/v1/grants/", {"camera": camera.pk, "username": " Ann ", "role": role})
        assert grant.status_code == status
        assert [(each["name"], each["role"]) for each in ann.get("/api/v1/cameras/").json()["results"]] == [
            ("Gate", role)
        ]
    admin.delete(f"/api/v1/grants/{grant.json()['id']}/")
    assert ann.get("/api/v1/cameras/").json()["results"] == []
    changes = [event.details["role"] for event in AuditEvent.objects.filter(camera=camera).order_by("pk")]
    assert changes == [[None, "viewer"], ["viewer", "reviewer"], ["reviewer", None]]


def test_a_new_link_ends_a_lost_invitation(admin):
    ann = invite(admin, "ann").json()
    newer = admin.post(f"/api/v1/users/{ann['id']}/password-link/").json()["link"]
    assert set_password(ann["link"]) is None
    assert set_password(newer).get("/api/v1/users/me/").json()["username"] == "ann"


def test_names_that_would_be_confused_are_refused(admin):
    invite(admin, "Émile")
    assert [invite(admin, name).status_code for name in ("e\u0301mile", "ADMIN", "a b", "<b>")] == [409, 409, 400, 400]


def test_deactivating_ends_browsers_tokens_and_links_for_good(admin, stranger):
    ann = invite(admin, "ann").json()
    path = f"/api/v1/users/{ann['id']}/"
    browser = set_password(ann["link"])
    link = admin.post(f"{path}password-link/").json()["link"]
    token = admin.post("/api/v1/tokens/", {"name": "Recorder", "user": ann["id"]}).json()["token"]
    stranger.credentials(HTTP_AUTHORIZATION=f"Bearer {token}")
    assert stranger.get("/api/v1/users/me/").json()["username"] == "ann"

    assert admin.patch(path, {"active": False}).json()["active"] is False
    assert admin.post(f"{path}password-link/").status_code == 409
    assert admin.post("/api/v1/tokens/", {"name": "Another", "user": ann["id"]}).status_code == 409
    admin.patch(path, {"active": True})
    assert [client.get("/api/v1/users/me/").status_code for client in (browser, stranger)] == [401, 401]
    assert set_password(link) is None


@pytest.mark.parametrize("change", [{"admin": False}, {"active": False}])
def test_the_last_administrator_who_can_sign_in_stays(admin, change):
    path = f"/api/v1/users/{admin.user.pk}/"
    assert admin.patch(path, change).status_code == 409
    link = invite(admin, "ann", admin=True).json()["link"]
    assert admin.patch(path, change).status_code == 409
    set_password(link)
    assert admin.patch(path, change).status_code == 200
    assert list(User.objects.filter(is_superuser=True, is_active=True).values_list("username", flat=True)) == ["ann"]


def test_only_an_administrator_sees_or_makes_the_tokens_of_others(admin, camera_admin):
    def owners(client, **filters):
        return sorted(each["username"] for each in client.get("/api/v1/tokens/", filters).json()["results"])

    assert owners(admin) == ["admin"]
    assert owners(admin, everyone="true") == ["admin", "camera-admin"]
    assert owners(admin, user=camera_admin.user.pk) == owners(camera_admin, everyone="true") == ["camera-admin"]
    assert owners(camera_admin, user=admin.user.pk) == []
    assert camera_admin.post("/api/v1/tokens/", {"name": "Mine now", "user": admin.user.pk}).status_code == 403


def test_a_cameras_admin_reads_its_trail_alone(admin, camera_admin, camera, other_camera, client):
    for each in (camera, other_camera):
        admin.patch(f"/api/v1/cameras/{each.pk}/", {"alarm_budget": 7, "zones": [[[0, 0], [1, 0], [1, 1]]]})
    [event] = camera_admin.get("/api/v1/audit/").json()["results"]
    assert (event["username"], event["action"], event["details"]["alarm_budget"][1]) == ("admin", "camera.changed", 7)
    client.force_login(camera_admin.user)
    page = client.get("/audit/").text
    assert "0 zones → 1 zone" in page
    assert "Yard" not in page

    admin.delete(f"/api/v1/cameras/{other_camera.pk}/")
    events = admin.get("/api/v1/audit/", {"action": "camera", "username": "admin"}).json()["results"]
    assert [(each["action"], each["camera_name"]) for each in events[:2]] == [
        ("camera.deleted", "Yard"),
        ("camera.changed", "Yard"),
    ]


def test_the_trails_pages_miss_and_repeat_nothing(admin, client):
    AuditEvent.objects.bulk_create(AuditEvent(action="clip.deleted", target=str(number)) for number in range(100))
    client.force_login(admin.user)
    first = client.get("/audit/?action=clip&older_than=x").context["listing"]
    second = client.get(f"/audit/?action=clip&older_than={first.older_than}").context["listing"]
    assert [int(event.target) for event in first.rows + second.rows] == list(range(99, -1, -1))
    assert second.older_than is None
