"""A fixed cast, who reach the site through its real URLs. Each is an API client with a `.user`."""

import pytest
from django.contrib.auth.models import User
from rest_framework.test import APIClient

from analysis.models import Camera, Grant, Role
from analysis.services.tokens import create_token
from ml.scorers.graph import motion_model
from tests.reuse.sitecustomize import reusing_networks


@pytest.fixture(autouse=True)
def reused_networks(monkeypatch):
    monkeypatch.setattr(motion_model, "train_network", reusing_networks(motion_model.train_network))


@pytest.fixture
def camera(transactional_db):
    """Transactions are real, since much happens only once they commit."""
    return Camera.objects.create(name="Gate")


@pytest.fixture
def other_camera(transactional_db):
    return Camera.objects.create(name="Yard")


def client_of(name, camera=None, role=None):
    user = User.objects.create(username=name, is_superuser=camera is None)
    if camera:
        Grant.objects.create(user=user, camera=camera, role=role)
    client = APIClient()
    client.user, client.token = user, create_token(user=user, name="tests")[1]
    client.credentials(HTTP_AUTHORIZATION=f"Bearer {client.token}")
    return client


@pytest.fixture
def admin(transactional_db):
    return client_of("admin")


@pytest.fixture
def camera_admin(camera):
    return client_of("camera-admin", camera, Role.ADMIN)


@pytest.fixture
def reviewer(camera):
    return client_of("reviewer", camera, Role.REVIEWER)


@pytest.fixture
def second_reviewer(camera):
    return client_of("second-reviewer", camera, Role.REVIEWER)


@pytest.fixture
def viewer(camera):
    return client_of("viewer", camera, Role.VIEWER)


@pytest.fixture
def outsider(other_camera):
    """The admin of another camera."""
    return client_of("outsider", other_camera, Role.ADMIN)


@pytest.fixture
def stranger(transactional_db):
    return APIClient()
