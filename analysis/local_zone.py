"""The site's time zone. It is found without the settings, since the commands on files load none."""

import os
import time
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError, available_timezones

from django.core.exceptions import ImproperlyConfigured
from tzlocal import get_localzone_name

HOST_ZONE_FILE = Path("/etc/host-localtime")  # mounted by docker-compose.yml
WEEK = 7 * 24 * 3600


def time_zone() -> str:
    """The machine's own unless one is named, since recorders that state no zone mean the local one."""
    name = os.environ.get("ODDFRAME_TIME_ZONE", "").strip()
    try:
        return ZoneInfo(name or zone_in(HOST_ZONE_FILE) or get_localzone_name() or "UTC").key
    except (ZoneInfoNotFoundError, ValueError, OSError):
        if not name:
            return "UTC"
        raise ImproperlyConfigured(f"ODDFRAME_TIME_ZONE must be a name like Europe/Lisbon, not “{name}”.") from None


def zone_in(path: Path) -> str | None:
    """A zone file holds no name, so find a zone whose clock agrees with it in every week since 1970."""
    if not path.is_file():
        return None
    with path.open("rb") as file:
        wanted = ZoneInfo.from_file(file)
    zones = [ZoneInfo(name) for name in sorted(available_timezones(), key=lambda name: (name != "UTC", name))]
    # Latest first, so that the present decides where the host's zone data is older or newer than ours.
    for seconds in range(int(time.time()) + 52 * WEEK, 0, -WEEK):
        moment = datetime.fromtimestamp(seconds, wanted)
        zones = [zone for zone in zones if moment.astimezone(zone).utcoffset() == moment.utcoffset()] or zones
    return zones[0].key
