import pytest

from analysis.api.base import Number

ZONE = [[0, 0], [0.5, 0], [0.5, 0.5]]


@pytest.mark.parametrize(
    ("name", "theirs", "mine"),
    [
        ("zones", [ZONE], [ZONE[::-1]]),
        ("name", "Dock", "Lane"),
        ("scorer", "pca", "stacked-ae"),
        ("alarm_budget", 0.25, 7),
        ("retention_days", 30, None),
    ],
)
def test_a_setting_that_was_changed_meanwhile_is_not_overwritten(camera, admin, name, theirs, mine):
    url = f"/api/v1/cameras/{camera.pk}/"
    seen = {name: admin.get(url).json()[name]}
    for _ in range(2):  # to send the same change again is no conflict
        assert admin.patch(url, {name: theirs, "seen": seen}, format="json").status_code == 200
    assert admin.patch(url, {name: mine, "seen": seen}, format="json").status_code == 409
    assert admin.get(url).json()[name] == theirs
    assert admin.patch(url, {name: mine, "seen": {name: theirs}}, format="json").json()[name] == mine


@pytest.mark.parametrize("zones", [[[[0, 0]] * 100_000], [ZONE] * 30_000, [[[0] * 100_000] * 3]])
def test_oversized_zones_are_refused_before_their_corners_are_checked(camera, admin, monkeypatch, zones):
    monkeypatch.setattr(Number, "to_internal_value", lambda *_: pytest.fail("A corner was checked"))
    answer = admin.patch(f"/api/v1/cameras/{camera.pk}/", {"zones": zones}, format="json")
    assert answer.status_code == 400
    assert "no more than" in answer.json()["error"]["message"]
