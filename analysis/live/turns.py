"""Cameras' threads take turns. Side by side, they spend a fifth of their time handing over Python's lock."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

LONGEST_WAIT = 0.25  # seconds; so that a slow camera holds up no other, and a busy process uses more cores

_turn = threading.Lock()


@contextmanager
def in_turn(*, is_urgent: bool = False) -> Iterator[None]:
    has_turn = _turn.acquire(timeout=0 if is_urgent else LONGEST_WAIT)
    try:
        yield
    finally:
        if has_turn:
            _turn.release()
