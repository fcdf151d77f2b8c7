"""The `oddframe` command: Django's command line, with as little set-up as each command needs."""

import gc
import os
import signal
import sys
from contextlib import ExitStack

import django
from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line, load_command_class

from ml.runtime.errors import InputError
from ml.runtime.imports import collector_paused
from webapp import __version__

# These work on files alone, so they start without the site's settings, apps or data folder.
FILE_COMMANDS = {"inspect", "train", "score", "evaluate"}
# These expect a database that is up to date. `up` sees to that itself, while its web server loads.
DATABASE_COMMANDS = {"serve", "worker", "token", "import", "createsuperuser", "changepassword"}
# Django's own, which open the database as they find it.
RAW_DATABASE_COMMANDS = {"migrate", "showmigrations", "shell", "dbshell"}
HELP_FLAGS = {"-h", "--help"}

USAGE = """\
Usage: oddframe [COMMAND] [OPTIONS]

The dashboard
  up         Start the broker, the workers and the web server (the default)
  import     Take in a folder of recordings, or one web address
  token      Print a new API token for a user

Files alone, with no server
  inspect    Decode a file and report what is in it
  train      Learn what is normal from clips
  score      Score clips and write the results as JSON
  evaluate   Measure a scorer on a labelled set

Looking after it
  backup     Copy everything stored into a folder, even while running
  restore    Bring a backup back
  verify     Check that every clip, model and verdict is whole
  serve      Run the web server alone
  worker     Run one worker alone

`oddframe COMMAND --help` lists a command's options, and `oddframe help` lists Django's own commands."""


def main() -> None:
    arguments = sys.argv[1:]
    if arguments and arguments[0] in HELP_FLAGS:
        print(USAGE)
        return
    if not arguments or (arguments[0].startswith("-") and arguments[0] != "--version"):
        arguments.insert(0, "up")
    try:
        run(arguments[0], arguments[1:])
    except (InputError, ImproperlyConfigured) as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)


def run(name: str, options: list[str]) -> None:
    argv = ["oddframe", name, *options]
    if name in FILE_COMMANDS:
        with collector_paused():
            command = load_command_class("analysis", name)
        command.run_from_argv(argv)
        gc.freeze()  # or Python would take a third of a second to tidy torch away
    elif name == "--version":
        print(__version__)
    else:
        os.environ["DJANGO_SETTINGS_MODULE"] = "webapp.settings"
        with collector_paused():
            django.setup()
        with ExitStack() as held:
            if HELP_FLAGS.isdisjoint(options):
                make_ready(name, options, held)
            execute_from_command_line(argv)


def make_ready(name: str, options: list[str], held: ExitStack) -> None:
    from webapp import installation

    checks_a_backup = name == "verify" and any(not option.startswith("-") for option in options)
    if name in ("backup", "verify") and not checks_a_backup:
        installation.require_existing_site()
        installation.prepare()
    elif name == "restore":
        installation.prepare()
        held.enter_context(installation.sole_user_of_data())
    elif name in DATABASE_COMMANDS:
        installation.prepare()
    elif name in RAW_DATABASE_COMMANDS:
        installation.make_folders()
