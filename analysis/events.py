"""The one sender of live news.

News is a hint to look at the database again, so losing some while the broker is down loses nothing.
"""

import asyncio
import logging
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from itertools import compress
from typing import Literal, TypedDict

import redis
from channels.layers import get_channel_layer
from django.conf import settings
from django.db import transaction

logger = logging.getLogger(__name__)

WATCH_SECONDS = 5  # a socket renews its watch more often than this
PICTURE_SECONDS = 300


class Change(TypedDict):
    type: Literal["changed", "segments"]
    camera: int
    clip: int | None


class Notice(TypedDict):
    type: Literal["notice"]
    text: str
    url: str
    urgent: bool


def camera_group(camera_id: int) -> str:
    return f"camera.{camera_id}"


def clip_group(clip_id: int) -> str:
    return f"clip.{clip_id}"


def wall_group(camera_id: int) -> str:
    return f"wall.{camera_id}"


def changed(camera_id: int, clip_id: int | None = None) -> None:
    """The state or progress of a camera, or of one of its clips, is new."""
    news = Change(type="changed", camera=camera_id, clip=clip_id)
    _send(news, camera_group(camera_id), *([clip_group(clip_id)] if clip_id else []))


def segments_changed(camera_id: int, clip_id: int | None = None) -> None:
    _send(Change(type="segments", camera=camera_id, clip=clip_id), camera_group(camera_id))


def notice(camera_id: int, text: str, url: str, *, urgent: bool = False) -> None:
    """Show a line of text to everyone who has the dashboard open and may see this camera."""
    _send(Notice(type="notice", text=text, url=url, urgent=urgent), camera_group(camera_id))


def watch(clip_id: int) -> None:
    """Ask for the clip's annotated frames for the next few seconds."""
    with _broker_may_be_down():
        _redis().set(f"oddframe:watched:{clip_id}", 1, ex=WATCH_SECONDS)


def is_watched(clip_id: int) -> bool:
    with _broker_may_be_down():
        return bool(_redis().exists(f"oddframe:watched:{clip_id}"))
    return False


def watch_cameras(camera_ids: Iterable[int]) -> None:
    """Ask for these live cameras' pictures for the next few seconds."""
    with _broker_may_be_down(), _redis().pipeline(transaction=False) as pipeline:
        for camera_id in camera_ids:
            pipeline.set(f"oddframe:watched:{wall_group(camera_id)}", 1, ex=WATCH_SECONDS)
        pipeline.execute()


def watched_cameras(among: list[int]) -> set[int]:
    with _broker_may_be_down():
        return set(compress(among, _redis().mget([f"oddframe:watched:{wall_group(each)}" for each in among])))
    return set()


async def show_on_wall(camera_id: int, picture: bytes) -> None:
    message = {"type": "wall.picture", "camera": camera_id, "picture": picture}
    with _broker_may_be_down():
        await asyncio.wait_for(get_channel_layer().group_send(wall_group(camera_id), message), 1)


def show_picture(clip_folder: str, jpeg: bytes) -> None:
    """Only the newest frame is kept, so a slow socket skips frames instead of piling them up."""
    with _broker_may_be_down():
        _redis().set(f"oddframe:picture:{clip_folder}", jpeg, ex=PICTURE_SECONDS)


def latest_picture(clip_folder: str) -> bytes | None:
    with _broker_may_be_down():
        jpeg = _redis().get(f"oddframe:picture:{clip_folder}")
        return jpeg if isinstance(jpeg, bytes) else None
    return None


def broker_run_id() -> object:
    """A value that changes when the broker restarts, since it keeps nothing on disk. None while it is down."""
    with _broker_may_be_down():
        _redis().set("oddframe:run", uuid.uuid4().hex, nx=True)
        return _redis().get("oddframe:run")
    return None


def _send(news: Change | Notice, *groups: str) -> None:
    transaction.on_commit(partial(_send_now, news, groups))


def _send_now(news: Change | Notice, groups: tuple[str, ...]) -> None:
    """As the layer's `group_send` does. From code that is not async, that opens a loop and a connection each time."""
    message = get_channel_layer().serialize({"type": "news", "news": news})
    with _broker_may_be_down():
        for group in groups:
            _redis().publish(f"asgi__group__{group}", message)


@cache
def _redis() -> redis.Redis:
    return redis.Redis.from_url(settings.REDIS_URL, socket_timeout=2, socket_connect_timeout=2)


@contextmanager
def _broker_may_be_down() -> Iterator[None]:
    try:
        yield
    except (redis.RedisError, OSError) as error:
        logger.debug("Live news was dropped: %s", error)
