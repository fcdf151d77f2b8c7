"""Who may do what, and what they did."""

from django.conf import settings
from django.db import models

from analysis.models.camera import Camera


class Role(models.TextChoices):
    """Each role includes those before it."""

    VIEWER = "viewer"
    REVIEWER = "reviewer"
    ADMIN = "admin"


class Grant(models.Model):
    user = models.ForeignKey(settings.AUTH_USER_MODEL, on_delete=models.CASCADE, related_name="grants")
    camera = models.ForeignKey(Camera, on_delete=models.CASCADE, related_name="grants")
    role = models.CharField(max_length=10, choices=Role)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "camera"], name="one_role_a_camera")]

    def __str__(self) -> str:
        return f"{self.user} as {self.role} of {self.camera}"


class ApiToken(models.Model):
    user = models.ForeignKey(settings.AUTH_USER_MODEL, on_delete=models.CASCADE, related_name="api_tokens")
    name = models.CharField(max_length=100)
    prefix = models.CharField(max_length=12, help_text="The token's first characters, to tell it by.")
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(auto_now_add=True)
    last_used_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return self.name


class AuditEvent(models.Model):
    """Names are copied in, so that an event still reads whole when its user or camera is gone."""

    at = models.DateTimeField(auto_now_add=True)
    username = models.CharField(max_length=150, blank=True, help_text="Empty when Oddframe acted by itself.")
    camera = models.ForeignKey(Camera, null=True, on_delete=models.SET_NULL, related_name="+")
    camera_name = models.CharField(max_length=100, blank=True)
    action = models.CharField(max_length=40)
    target = models.CharField(max_length=300)
    details = models.JSONField(default=dict)

    def __str__(self) -> str:
        return f"{self.action}: {self.target}"
