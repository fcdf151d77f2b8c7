from typing import Any

from django.contrib.auth.models import User
from django.core.management.base import BaseCommand, CommandParser

from analysis.errors import Refused
from analysis.services.tokens import create_token


class Command(BaseCommand):
    help = "Prints a new API token for a user. Only its hash is stored, so it is shown this once."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("user", metavar="USER")
        parser.add_argument("--name", default="Command line", help="what the list of tokens calls it")

    def handle(self, *args: Any, **options: Any) -> None:
        user = User.objects.filter(username=options["user"], is_active=True).first()
        if user is None:
            raise Refused(f"There is no active user named “{options['user']}”.")
        _, secret = create_token(user=user, name=options["name"][:100])
        self.stdout.write(secret)
