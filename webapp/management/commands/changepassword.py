import getpass
from typing import Any

from django.contrib.auth.management.commands import changepassword
from django.contrib.auth.models import User

from analysis.services.people import note_new_password


class Command(changepassword.Command):
    help = "Set a user's password, and lift any pause on their signing in."

    def handle(self, *args: Any, **options: Any) -> str | None:
        outcome = super().handle(*args, **options)
        person = User.objects.get(username=options["username"] or getpass.getuser())
        note_new_password(person=person, user=None, how="by command on the server")
        return outcome
