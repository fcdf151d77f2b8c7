import os
import signal
import socket
import time
from argparse import ArgumentParser
from contextlib import closing, suppress
from itertools import chain
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError

from webapp.installation import make_folders, password_notice, prepare, sole_user_of_data
from webapp.listening import add_address_options, listen, site_url
from webapp.supervisor import plan
from webapp.supervisor.processes import Child, Supervisor
from webapp.supervisor.standby import Standby

START_DEADLINE_SECONDS = 120


class StopSignals:
    def __init__(self) -> None:
        self.received = False
        numbers = [signal.SIGINT, signal.SIGTERM]
        if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # Under nohup, a closed terminal is no reason to stop.
            numbers.append(signal.SIGHUP)
        for number in numbers:
            signal.signal(number, self.note)

    def note(self, *_: object) -> None:
        self.received = True


class Command(BaseCommand):
    help = "Start the broker, the workers and the web server. Ctrl-C stops them all."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_address_options(parser)

    def handle(self, *, host: str, port: int, **options: Any) -> None:
        make_folders()
        with sole_user_of_data() as note, listen(host, port) as listener:
            note.write_text(f"at {site_url(listener)}, process {os.getpid()}")
            first = [*([plan.broker()] if settings.EMBEDDED_BROKER else []), plan.web_server(listener)]
            workers = plan.workers(listener)
            stop = StopSignals()
            with closing(Supervisor(settings.DATA_DIR)) as supervisor:
                self.supervise(supervisor, first, workers, listener, stop)

    def supervise(
        self,
        supervisor: Supervisor,
        first: list[Child],
        workers: dict[str, list[Child]],
        listener: socket.socket,
        stop: StopSignals,
    ) -> None:
        for child in first:
            supervisor.add(child)
        # The connection that this opens stays open, which spares SQLite a checkpoint after every request.
        prepare()
        site = site_url(listener)
        notice = password_notice(site)
        # The page comes first: workers take seconds to load, and would slow the web server's start.
        if not await_web_server(listener, first[-1], stop):
            return
        standby = Standby(plan.resting(workers))
        for worker in chain.from_iterable(workers.values()):
            supervisor.add(worker)
        self.stdout.write(f"Oddframe is running at {site}\nData is kept in {settings.DATA_DIR}. Ctrl-C stops it.")
        if notice:
            self.stdout.write(f"\n{notice}")
        self.stdout.flush()
        with closing(standby):
            while not stop.received:
                standby.tend()
                supervisor.revive()
                time.sleep(0.2)


def await_web_server(listener: socket.socket, server: Child, stop: StopSignals) -> bool:
    """False if we were told to stop first. The request waits in the listener's queue until the server takes it."""
    deadline = time.monotonic() + START_DEADLINE_SECONDS
    with socket.create_connection(listener.getsockname()[:2]) as probe:
        probe.sendall(b"GET /healthz HTTP/1.0\r\nHost: localhost\r\n\r\n")
        probe.settimeout(0.1)
        while not stop.received:
            with suppress(TimeoutError):
                if probe.recv(4096):
                    return True
            if time.monotonic() > deadline or (server.process and server.process.poll() is not None):
                raise CommandError("The web server did not start. Its messages above should say why.")
    return False
