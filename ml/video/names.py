"""Reads when a recording began from its file's name and folders.

No maker's pattern is listed. A date is looked for in any usual spelling, and then a time of day: after it, before it,
or in the folders and name below it. A name that allows several dates gives them all, for `dating` to choose from.
"""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo

FOLDERS_READ = 6  # enough for year/month/day/hour/minute/camera
FIRST_YEAR = 2001  # recorders whose clock was never set start in 1970 or 2000
FIRST_UNIX_TIME = datetime(2012, 1, 1, tzinfo=UTC)  # smaller numbers are more often serial numbers
LONGEST_FILE = timedelta(hours=2)  # for telling "start-end" from "date-time"

_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_MONTH = "(?P<m>sept|" + "|".join(f"{name[:3]}(?:{name[3:]})?" for name in _MONTHS) + ")"
_YEAR, _DAY, _GAP = r"(?P<y>20\d\d)", r"(?P<d>\d\d?)(?:st|nd|rd|th)?", r"[-_./, ]{0,2}"
_DIGITS_OF_A_TIME = r"(?=(?:\d\d|\d{4}|\d{6,9}|\d{12}|\d{20})?(?!\d))"  # 20: the start's time, and then the end
# Groups a, b and c are fields whose order the spelling leaves open. Earlier patterns are the surer.
_DATES = [
    re.compile(rf"(?<!\d){pattern}")
    for pattern in (
        rf"{_YEAR}(?P<s>[-_./ ])(?P<m>\d\d?)(?:(?P=s)|/)(?P<d>\d\d?)(?=(?:\d{{6}})?(?!\d))",
        rf"{_YEAR}[y年년][ /]?(?P<m>\d\d?)[m月월][ /]?(?P<d>\d\d?)[d日일]",
        rf"{_YEAR}[-_/]?(?P<m>\d\d)/?(?P<d>\d\d){_DIGITS_OF_A_TIME}",
        rf"{_YEAR}{_GAP}{_MONTH}{_GAP}{_DAY}(?!\d)",
        rf"{_DAY}{_GAP}{_MONTH}{_GAP}{_YEAR}",
        rf"{_MONTH}{_GAP}{_DAY}{_GAP}{_YEAR}",
        rf"(?P<a>\d\d?)(?P<s>[-_./ ])(?P<b>\d\d?)(?P=s){_YEAR}(?!\d)",
        rf"(?P<a>\d\d)(?P<b>\d\d){_YEAR}{_DIGITS_OF_A_TIME}",
        rf"(?P<d>\d\d?)(?P<s>[-_. ]?){_MONTH}(?P=s)(?P<c>\d\d)(?!\d)",
        r"(?P<a>\d\d?)(?P<s>[-_./])(?P<b>\d\d?)(?P=s)(?P<c>\d\d)(?!\d)",
        r"(?P<a>\d\d)(?P<b>\d\d)(?P<c>\d\d)(?=(?:\d{6})?(?!\d))",
    )
]
_HALF = r"(?:[-_ ]?(?P<half>[ap])\.?m(?![a-z]))?"
_FULL_TIME = re.compile(
    r"(?<!\d)(?:(?P<h>\d\d?)(?:(?P<s>[-_.: ])|[h时時시][-_ ]?)(?P<m>\d\d)(?(s)(?P=s)|(?:min|[m分분])[-_ ]?)"
    r"(?P<sec>\d\d)|(?P<all>\d{6}))"
    r"(?:\.(?P<part>\d{3}|\d{6})|(?P<joined>\d{1,3}|\d{6})|\d{14})?(?!\d)" + _HALF
)
# Four bare digits that start with 00 are far more often a counter than a time just after midnight.
_SHORT_TIME = re.compile(r"(?!00\d\d)(?P<h>\d\d|\d(?=\D))[-_.:h时時]?(?P<m>\d\d)(?!\d)" + _HALF)
_BEFORE_TIME = re.compile(r"[^\d/]{0,2}(?:(?:at|um|a las|à|[ap]m|[上下]午|午[前後]|오[전후])[-_ ]?)?[-_ ]?")
_HALF_BEFORE = re.compile(r"(?:(?<![a-z])(?:(?P<am>am|上午|午前|오전)|pm|下午|午後|오후))[-_ ]?$")
_MINUTE_NAME = re.compile(r"(\d\d)(?:[-_.:hm]?(\d\d))?(?:s\d*|(?!\d))")
_ZONE = re.compile(
    r"[_ (]{0,2}(?:(?P<named>utc|gmt|z)(?![a-z]))?"
    r"(?:(?P<sign>[-+])(?P<h>0\d|1[0-4]|(?(named)\d|(?!)))[:_.]?(?P<m>00|30|45|(?(named)|(?!)))(?![-_.:]?\d))?"
)
_UNIX_TIME = re.compile(r"(?<![a-z\d])(\d{10})(?:\.?(\d{3}|\d{6}))?(?![a-z\d])")
# Names that are in UTC and do not say so by a suffix: Frigate's folders, Google's phones, and Zoom.
_IN_UTC = re.compile(r"\d{4}-\d\d-\d\d/\d\d/[^/]+/\d\d\.\d\d$|(?<![a-z])(?:pxl_|gmt|utc[-_ ]?)20\d\d[^/]*$")
_SUFFIX = re.compile(r"\.(?![ap]m$)(?:[a-z][a-z\d]{1,4}|26[45]|3gp)$")
_CHANNEL = re.compile(r"(?:ch|channel|cam|camera)[-_ ]?\d{1,3}")


@dataclass(frozen=True)
class Reading:
    start: datetime  # with no zone, unless the name gives one
    to_the_minute: bool = False
    # If the fields could be in another order: the one assumed (dmy, mdy or ymd), and how the date is spelled.
    order: str = ""
    spelling: str = ""


def read_name(path: str, today: date | None = None) -> list[Reading]:
    """Every start that the path can mean: none, one, or one for each order of day, month and year that it allows.

    `today` rules out what only a far future could explain, such as a serial number read as Unix time.
    """
    today = today or date.today()
    parts = re.split(r"[/\\]+", unicodedata.normalize("NFKC", path).lower().replace("꞉", ":"))[-FOLDERS_READ - 1 :]
    text = _SUFFIX.sub("", "/".join(parts))
    readings = _written(text, today)
    # Unix time is exact where a written time needs a zone. Beside one, it counts if it is the same moment somewhere.
    for found in _UNIX_TIME.finditer(text):
        moment = datetime.fromtimestamp(float(f"{found[1]}.{found[2] or 0}"), UTC)
        is_plausible = moment >= FIRST_UNIX_TIME and moment.year <= today.year + 1 and _dates_file(text, found.end())
        if is_plausible and (not readings or any(_is_same_somewhere(each.start, moment) for each in readings)):
            return [Reading(moment)]
    return readings


def _is_same_somewhere(written: datetime, moment: datetime) -> bool:
    apart = abs((written.replace(tzinfo=written.tzinfo or UTC) - moment).total_seconds())
    return apart <= 14 * 3600 + 1 and (apart + 1) % 900 < 2


def _dates_file(text: str, end: int) -> bool:
    """Whether a time that ends here is the file's. Numbered files cannot all begin at their folder's time."""
    return "/" not in text[end:] or not re.search(r"\d", _CHANNEL.sub("", text[end:].partition("/")[2]))


def _written(text: str, today: date) -> list[Reading]:
    """Of all the dates that have a time of day, the one nearest to the file, and then the surest and the first."""
    ranked, days_above, long_spans = [], set[date](), list[tuple[int, int]]()
    for sureness, found, days in _dates(text, today):
        is_short = "c" in found.re.groupindex
        # In "5 May 2021_061530" the year belongs to the date before it, unless a whole time follows the other.
        is_inside = any(start < found.start() < end for start, end in long_spans)
        if is_inside and (is_short or not _FULL_TIME.match(text, _past_gap(text, found.end()))):
            continue
        clock = _time_of_day(text, found)
        if not is_short:
            long_spans.append(found.span())
            days_above.update(days.values() if "/" in text[found.end() :] else ())
        elif days_above and days_above.isdisjoint(days.values()) and _is_a_time(found, clock):
            continue
        if clock:
            rank = (text.count("/", found.end()), is_short, clock.to_the_minute, sureness, found.start())
            ranked.append((rank, found, days, clock))
    if not ranked:
        return []
    _, found, days, clock = min(ranked, key=lambda each: each[0])
    days = {order: day for order, day in days.items() if day in days_above} or days
    spelling = (
        "" if "" in days else (found.groupdict().get("s") or "").join("nnn" if "c" in found.re.groupindex else "nny")
    )
    zone = clock.zone or (UTC if _IN_UTC.search(text) else None)
    return [
        Reading(datetime.combine(day, clock.time, zone), clock.to_the_minute, order, spelling)
        for order, day in days.items()
    ]


def _dates(text: str, today: date) -> list[tuple[int, re.Match[str], dict[str, date]]]:
    """All that reads as a date, overlapping or not, from left to right, each with the number of its pattern."""
    dates = []
    for sureness, pattern in enumerate(_DATES):
        position = 0
        while found := pattern.search(text, position):
            position = found.start() + 1
            if days := _days(found, today):
                dates.append((sureness, found, days))
    return sorted(dates, key=lambda each: each[1].start())


def _days(found: re.Match[str], today: date) -> dict[str, date]:
    """The real days that the fields can mean, by their order."""
    fields = found.groupdict()
    a, b, c = (fields.get(name, "") for name in "abc")
    if "m" in fields:
        month = fields["m"] if fields["m"].isdigit() else [name[:3] for name in _MONTHS].index(fields["m"][:3]) + 1
        choices = {"": (fields.get("y") or f"20{c}", month, fields["d"])}
    else:
        year = fields.get("y") or f"20{c}"
        choices = {"dmy": (year, b, a), "mdy": (year, a, b)} | ({"ymd": (f"20{a}", b, c)} if c else {})
    days = {}
    for order, numbers in choices.items():
        with suppress(ValueError):
            day = date(*map(int, numbers))
            if FIRST_YEAR <= day.year <= today.year + (1 if c else 10):
                days[order] = day
    # Nearly any six digits are some date, so of a two-digit year's readings those in the past come first.
    past = {order: day for order, day in days.items() if c and day <= today + timedelta(days=1)}
    return past or days


@dataclass(frozen=True)
class _TimeOfDay:
    time: time
    to_the_minute: bool
    zone: tzinfo | None = None


def _is_a_time(found: re.Match[str], following: _TimeOfDay | None) -> bool:
    """Whether what reads as a date with a two-digit year is rather a start time, followed by the end's."""
    first = _FULL_TIME.match(found.string, found.start())
    start = first and _read_time(first)
    if not (start and following):
        return False
    length = datetime.combine(date.min, following.time) - datetime.combine(date.min, start.time)
    return length % timedelta(days=1) <= LONGEST_FILE


def _time_of_day(text: str, day: re.Match[str]) -> _TimeOfDay | None:
    before = text[: day.start()].rpartition("/")[2]
    after, *below = text[day.end() :].split("/")
    start = _past_gap(after, 0)
    beside = _FULL_TIME.match(after, start)
    if below:
        own = next(_full_times(below[-1]), None) or _spread_time(after, below)
        if own or not _dates_file(text, day.end()):
            return own
    if beside:
        return _read_time(beside)
    if "c" in day.re.groupindex:  # with so short a year, numbers farther off are too likely to be something else
        return None
    short = _SHORT_TIME.match(after, start)
    if short and re.search(r"20\d\d\D?\d\d\D?\d\d", after[short.end() :]):
        return _read_time(short)  # a full time farther on belongs to the end's date
    return next(_full_times(after), None) or next(_full_times(before), None) or (short and _read_time(short))


def _past_gap(text: str, position: int) -> int:
    gap = _BEFORE_TIME.match(text, position)
    return gap.end() if gap else position


def _full_times(text: str) -> Iterator[_TimeOfDay]:
    position = 0
    while found := _FULL_TIME.search(text, position):
        is_serial = found["joined"] and len(found["joined"]) != 3  # three more digits are milliseconds
        follows_channel = any(each.end() == found.end("h") for each in _CHANNEL.finditer(text))
        if not (is_serial or follows_channel) and (clock := _read_time(found)):
            yield clock
        position = found.start() + 1 if follows_channel else found.end()


def _spread_time(after: str, below: list[str]) -> _TimeOfDay | None:
    """A time whose hour, or hour and minute, are folders: 22/gate/15.03, or 22/15/03."""
    folders = [found[1] for part in (after, *below[:-1]) if (found := re.fullmatch(r"[-_t ]?(\d\d)h?", part))]
    if not folders:
        short = _SHORT_TIME.match(below[-1])
        return _read_time(short) if short and not re.search(r"\d", below[-1][short.end() :][:2]) else None
    named = _MINUTE_NAME.match(below[-1])
    fields = [*folders, *filter(None, named.groups())][-3:] if named else []
    with suppress(ValueError):
        return _TimeOfDay(time(*map(int, fields)), len(fields) == 2) if fields else None  # type: ignore[arg-type]
    return None


def _read_time(found: re.Match[str]) -> _TimeOfDay | None:
    fields, text = found.groupdict(), found.string
    digits = re.findall("..", fields.get("all") or "") or [fields["h"], fields["m"], fields.get("sec") or "0"]
    hour, minute, second = map(int, digits)
    half = fields["half"]
    if not half and (word := _HALF_BEFORE.search(text, 0, found.start())):
        half = "a" if word["am"] else "p"
    if half and 1 <= hour <= 12:
        hour = hour % 12 + 12 * (half == "p")
    if hour > 23 or minute > 59 or second > 59:
        return None
    joined = fields.get("joined") or ""
    part = fields.get("part") or (joined if len(joined) == 3 else "")
    return _TimeOfDay(time(hour, minute, second, int(part.ljust(6, "0"))), "sec" not in fields, _zone_after(found))


def _zone_after(found: re.Match[str]) -> tzinfo | None:
    zone = _ZONE.match(found.string, found.end())
    if not zone or not zone["sign"]:
        return UTC if zone and zone["named"] else None
    # After a bare minus the digits could as well be a counter or the end's time, except in ISO 8601's own spelling.
    is_iso = found.string[: found.start()].endswith("t") or zone.start("sign") > found.end()
    if zone["sign"] == "-" and not (zone["named"] or is_iso):
        return None
    return timezone(int(f"{zone['sign']}1") * timedelta(hours=int(zone["h"]), minutes=int(zone["m"] or 0)))
