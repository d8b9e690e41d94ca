"""A time as a log writes it, in UTC. No missing part is filled in, and no order is guessed."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone
from decimal import Decimal
from functools import lru_cache
from typing import Literal

from whyflag.logs.time_words import parsed, respelled

Order = Literal["day first", "month first", "year first"]
ORDERS: frozenset[Order] = frozenset(("day first", "month first", "year first"))

_LONGEST = 100
_FIRST, _LAST = datetime(1995, 1, 1, tzinfo=UTC), datetime(2100, 1, 1, tzinfo=UTC)
# Each counter's zero and its steps in a second. Between those two dates, no number fits two of them.
_COUNTERS = [
    *((datetime(1970, 1, 1, tzinfo=UTC), steps) for steps in (1, 10**3, 10**6, 10**9)),
    (datetime(1601, 1, 1, tzinfo=UTC), 10**7),  # FILETIME
    (datetime(1, 1, 1, tzinfo=UTC), 10**7),  # .NET's ticks
]
_SPREADSHEET_ZERO = datetime(1899, 12, 30, tzinfo=UTC)

# All of it must match: fromisoformat ignores whatever follows a long fraction, even "PM".
_ISO = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d(?::\d\d(?::\d\d)?|\d{4})(?:[.,]\d+)?(?:Z|[+-]\d\d(?::?\d\d)?)?\Z")
_COUNT = re.compile(r"(?:\\?/Date\()?(\d{9,19})(?:[.,](\d+))?(?:(?:[+-]\d{4})?\)\\?/)?")
_EXPONENT = re.compile(r"\d\.\d{8,}[Ee]\+?\d\d?")  # with fewer digits, the seconds are lost
_SPREADSHEET_DAYS = re.compile(r"\d{5}[.,](\d+)")
_SPREADSHEET_DATE, _SPREADSHEET_CLOCK = re.compile(r"\d{5}"), re.compile(r"0[.,]\d+")
# With no separators, as in a transcript's header. WMI adds an offset in minutes.
_COMPACT = re.compile(r"\A((?:19|20)\d\d)(\d\d)(\d\d)[T _-]?(\d\d):?(\d\d):?(\d\d)(\d{3})?(?!\d)")
_WMI = re.compile(r"(\d{14}\.\d{6})([+-]\d{3})")
_CLOCK = re.compile(r"(?<![\d+-])(\d\d?):(\d\d)(?::(\d\d)(?:[.,:](\d+))?)?(?!\d)")
_TIME_OF_DAY = re.compile(r"\D{0,3}\d\d?[:.]\d\d|\d{6}\Z")
_NUMERIC_DATE = re.compile(r"(?<![\d/.:-])(\d\d?)([/.-]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?![\d:])\.?")
_YEAR_FIRST = re.compile(r"(?<!\d)(\d{4})[/.年-] ?(\d\d?)[/.月-] ?(\d\d?)(?![\d:])[.日]?")
_OFFSET = re.compile(r"[+-]\d\d?(?::?\d\d)?\Z")
_MIDNIGHT = re.compile(r"[T ](?:0?0:00(?::00(?:\.0+)?)?|12:00(?::00)? AM)\Z")


def in_utc(written: str, orders: frozenset[Order] = ORDERS) -> str | None:
    """None unless it is one time in all the `orders` that fit it. With no zone it is taken as UTC."""
    found = readings(written)
    times = {time for order, time in found.items() if order in orders} or set(found.values())
    return times.pop() if len(times) == 1 else None


@lru_cache(maxsize=256)
def readings(written: str) -> dict[Order, str]:
    """The time in UTC, for each order of day and month in which it is one."""
    written = written.strip()
    if len(written) > _LONGEST:
        return {}
    with suppress(ValueError, OverflowError):
        if time := _from_machine(written):
            return dict.fromkeys(ORDERS, _shown(time))
    with suppress(ValueError, OverflowError):
        return _from_calendar(written)
    return {}


def best_time(times: Sequence[str], dates: Sequence[str] = ()) -> str | None:
    """Of a record's fields, best first. One that needs no order and no local zone comes before the others."""
    written = [_with_date(each.strip(), dates) for each in times] + [each.strip() for each in dates]
    readable = []
    for each in written:
        if readings(each):
            if (
                _ISO.match(each)
                or _COUNT.fullmatch(each)
                or each.endswith(("Z", "UTC"))
                or _OFFSET.search(each)
            ):
                return each
            readable.append(each)
    return next(filter(None, readable + written), None)


def _with_date(time: str, dates: Sequence[str]) -> str:
    if not dates or readings(time):
        return time
    date = _MIDNIGHT.sub("", dates[0].strip())
    if _SPREADSHEET_DATE.fullmatch(date) and _SPREADSHEET_CLOCK.fullmatch(time):
        return date + time[1:]
    return f"{date} {time}" if _TIME_OF_DAY.match(time) else time


def _shown(time: datetime) -> str:
    return (time.astimezone(UTC) if time.tzinfo else time).isoformat().removesuffix("+00:00") + "Z"


def _from_machine(written: str) -> datetime | None:
    if _ISO.match(written):
        return datetime.fromisoformat(written)
    if wmi := _WMI.fullmatch(written):
        zone = timezone(timedelta(minutes=int(wmi[2])))
        return datetime.strptime(wmi[1], "%Y%m%d%H%M%S.%f").replace(tzinfo=zone)
    if days := _SPREADSHEET_DAYS.fullmatch(written):
        seconds = Decimal(written.replace(",", ".")) * 86_400
        time = _SPREADSHEET_ZERO + timedelta(seconds=round(seconds))
        is_precise = len(days[1]) >= 5 or seconds % 60 == 0
        return time if is_precise and _FIRST <= time < _LAST else None
    if _EXPONENT.fullmatch(written):
        written = f"{Decimal(written):f}"
    if count := _COUNT.fullmatch(written):
        millionths = int(count[1] + (count[2] or "")[:6].ljust(6, "0"))
        for zero, steps in _COUNTERS:
            if (
                (_FIRST - zero).total_seconds() * steps
                <= int(count[1])
                < (_LAST - zero).total_seconds() * steps
            ):
                return zero + timedelta(microseconds=millionths // steps)
    return None


def _from_calendar(written: str) -> dict[Order, str]:
    if compact := _COMPACT.match(written):
        written = compact.expand(r"\1-\2-\3 \4:\5:\6.\7").rstrip(".") + written[compact.end() :]
    elif days := _SPREADSHEET_DATE.fullmatch(written.partition(" ")[0]):
        date = _SPREADSHEET_ZERO + timedelta(int(days[0]))
        written = f"{date:%Y-%m-%d}{written[days.end() :]}" if _FIRST <= date < _LAST else ""
    if not (clock := _CLOCK.search(written)) or not clock[3] or not written.isascii():
        written = respelled(written)
        clock = _CLOCK.search(written)
    if not clock or int(clock[2]) > 59 or int(clock[3] or 0) > 60:
        return {}
    if _CLOCK.search(_OFFSET.sub("", written[clock.end() :]).partition("(")[0].partition("+")[0]):
        return {}  # dateutil would take the second clock for the first
    # dateutil is slow, so it reads each hour of a log once, and the rest is added.
    rest = timedelta(0, int(clock[2]) * 60 + int(clock[3] or 0), int((clock[4] or "")[:6].ljust(6, "0")))
    hours = _hours(f"{written[: clock.end(1)]}:00:00{written[clock.end() :]}")
    return {order: _shown(hour + rest) for order, hour in hours.items()}


@lru_cache(maxsize=4096)
def _hours(written: str) -> dict[Order, datetime]:
    written = _YEAR_FIRST.sub(r"\1-\2-\3 ", respelled(written))
    spellings = dict.fromkeys(ORDERS, written)
    if date := _NUMERIC_DATE.search(written):
        first, separator, second, last = date.groups()
        dates: dict[Order, tuple[str, str, str]] = {
            "day first": (last, second, first),
            "month first": (last, first, second),
        }
        if separator == "-" and len(first) == len(last) == 2:
            dates["year first"] = (first, second, last)
        spellings = {
            order: f"{written[: date.start()]}{_whole_year(year)}-{month}-{day} {written[date.end() :]}"
            for order, (year, month, day) in dates.items()
            if int(month) <= 12
        }
    elif not re.search(r"\d{4}-\d|[^\W\d]{3}", written):  # dateutil would guess the order
        return {}
    times = {each: parsed(each) for each in set(spellings.values())}
    return {order: time for order, each in spellings.items() if (time := times[each])}


def _whole_year(year: str) -> int:
    return int(year) if len(year) == 4 else datetime.strptime(year, "%y").year
