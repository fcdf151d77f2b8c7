"""Keeps child processes running, and makes sure that none outlives this one."""

import logging
import os
import signal
import subprocess
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

logger = logging.getLogger(__name__)

STOP_DEADLINE_SECONDS = 4
# A child that dies sooner than this after its start is failing to start, so each try waits longer.
SETTLED_SECONDS = 5
LONGEST_PAUSE_SECONDS = 8

# The tether leads the children's process group and reads a pipe that only we hold open. However we end, SIGKILL
# included, the pipe closes and the tether kills the group. The group also keeps a Ctrl-C from reaching the children
# before we have stopped them in order.
TETHER = ["/bin/sh", "-c", "trap '' HUP INT TERM; read -r _; kill -KILL 0"]


@dataclass
class Child:
    name: str
    command: list[str]
    environment: dict[str, str] = field(default_factory=dict)
    descriptors: tuple[int, ...] = ()
    output: Path | None = None  # A file for its standard output. Its standard error goes to ours.
    is_wanted: bool = True  # The supervisor starts and ends it to match.

    is_ending: bool = field(default=False, init=False)
    process: subprocess.Popen[bytes] | None = field(default=None, init=False)
    started_at: float = field(default=0.0, init=False)
    restart_at: float = field(default=0.0, init=False)
    pause: float = field(default=0.0, init=False)


class Supervisor:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.children: list[Child] = []
        self.tether = self._new_tether()

    @staticmethod
    def _new_tether() -> subprocess.Popen[bytes]:
        return subprocess.Popen(TETHER, stdin=subprocess.PIPE, process_group=0)

    def add(self, child: Child) -> None:
        self.children.append(child)
        if child.is_wanted:
            self._start(child)

    def _start(self, child: Child) -> None:
        with (child.output or Path(os.devnull)).open("wb") as output:
            child.process = subprocess.Popen(
                child.command,
                cwd=self.folder,
                env=os.environ | child.environment,
                stdin=subprocess.DEVNULL,
                stdout=output,
                pass_fds=child.descriptors,
                process_group=self.tether.pid,
            )
        child.started_at = time.monotonic()

    def revive(self) -> None:
        """Restart whatever has died and has waited long enough, and start and end children as they are wanted."""
        if self.tether.poll() is not None:
            self._kill_group()
            self.tether = self._new_tether()
        now = time.monotonic()
        for child in self.children:
            if child.process and not (child.is_wanted or child.is_ending):
                child.process.terminate()
                child.is_ending = True
            code = child.process.poll() if child.process else None
            if code is not None and child.is_ending:
                child.process, child.is_ending = None, False
            elif code is not None:
                failing = now - child.started_at < SETTLED_SECONDS
                child.pause = min(max(2 * child.pause, 0.25), LONGEST_PAUSE_SECONDS) if failing else 0
                child.process, child.restart_at = None, now + child.pause
                how = signal.strsignal(-code) if code < 0 else f"exit status {code}"
                logger.warning("The %s stopped (%s). Starting it again.", child.name, how)
                if code > 0 and child.output:
                    logger.warning("Its last words: %s", child.output.read_text().strip().rpartition("\n")[2])
            if child.is_wanted and child.process is None and now >= child.restart_at:
                self._start(child)

    def close(self) -> None:
        """The first child, which the others depend on if it is the broker, goes last."""
        self._end(self.children[1:])
        self._end(self.children[:1])
        self._kill_group()
        self.tether.wait()

    @staticmethod
    def _end(children: Iterable[Child]) -> None:
        processes = [child.process for child in children if child.process]
        deadline = time.monotonic() + STOP_DEADLINE_SECONDS
        for process in processes:
            process.terminate()
        for process in processes:
            with suppress(subprocess.TimeoutExpired):
                process.wait(deadline - time.monotonic())
            process.kill()
            process.wait()

    def _kill_group(self) -> None:
        with suppress(ProcessLookupError, PermissionError):  # macOS answers EPERM for a group of zombies.
            os.killpg(self.tether.pid, signal.SIGKILL)
