"""Dates as people and spreadsheets write them. An ambiguous one is refused, never guessed."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from typing import Literal

from dateutil import parser

from models.base import as_utc

DateOrder = Literal["dmy", "mdy"]

_TIME = r"(?:[ T,]+[0-9]{1,2}:[0-9]{2}(?::[0-9]{2}(?:[.,][0-9]+)?)?(?: ?[AaPp][Mm])?(?: ?(?:Z|UTC|GMT))?)?"
_YEAR_FIRST = re.compile(rf"([0-9]{{4}})[-/.年] ?([0-9]{{1,2}})[-/.月] ?([0-9]{{1,2}})[日.]?{_TIME}")
_YEAR_LAST = re.compile(rf"([0-9]{{1,2}})([-/.]) ?([0-9]{{1,2}})\2 ?([0-9]{{4}}|[0-9]{{2}}){_TIME}")
# Spreadsheets store a date as the number of days since their epoch.
_SERIAL = re.compile(r"([3-6][0-9]{4})(?:[.,][0-9]+)?")
_SERIAL_EPOCH = date(1899, 12, 30)
_WEEKDAY_OR_TIME = re.compile(rf"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? |{_TIME}$", re.IGNORECASE)
_MONTH_NAMES = parser.parserinfo()
# dateutil takes what a text leaves out from a default. Two defaults that share no part show when it did.
_DEFAULTS = (datetime(2000, 1, 1, tzinfo=UTC), datetime(2004, 3, 20, tzinfo=UTC))


def parse_moment(stated: object) -> datetime | None:
    """A time as programs write it: ISO 8601, Unix seconds, or C's `asctime` in UTC. None for anything else."""
    text = str(stated)
    for parse in (
        datetime.fromisoformat,
        lambda text: datetime.fromtimestamp(float(text), UTC),
        lambda text: datetime.strptime(text, "%a %b %d %H:%M:%S %Y %Z").replace(tzinfo=UTC),
    ):
        with suppress(ValueError, OverflowError, OSError):
            # Go writes the year 1 for a time that is not set, and osquery 0.
            if (moment := as_utc(parse(text))).year >= 2000 and moment.year < 2200:
                return moment
    return None


def order_shown_by(texts: Iterable[str]) -> DateOrder | None:
    """The order that a column's dates prove by a day past the 12th. None if none does, or if they disagree."""
    orders: set[DateOrder] = set()
    for found in filter(None, map(_YEAR_LAST.fullmatch, texts)):
        if int(found[1]) > 12 >= int(found[3]):
            orders.add("dmy")
        elif int(found[3]) > 12 >= int(found[1]):
            orders.add("mdy")
    return orders.pop() if len(orders) == 1 else None


def parse_date(text: str, order: DateOrder | None = None) -> date:
    """Raises ValueError with a message for the user."""
    if found := _YEAR_LAST.fullmatch(text):
        first, second, year = int(found[1]), int(found[3]), int(found[4])
        # Nobody writes the month first with dots.
        order = order or order_shown_by([text]) or ("dmy" if found[2] == "." or first == second else None)
        if order is None and max(first, second) <= 12:
            raise ValueError(
                f"the date {text!r} is ambiguous: the day or the month may come first. "
                "Write it as YYYY-MM-DD, or pass --date-order dmy or mdy"
            )
        day, month = (second, first) if order == "mdy" else (first, second)
        return _date(text, year + 2000 if year < 100 else year, month, day)
    if found := _YEAR_FIRST.fullmatch(text):
        return _date(text, *map(int, found.groups()))
    if found := _SERIAL.fullmatch(text):
        return _SERIAL_EPOCH + timedelta(int(found[1]))
    try:
        moment = datetime.fromisoformat(text)
        return (moment.astimezone(UTC) if moment.tzinfo else moment).date()
    except (ValueError, OverflowError):
        return _with_month_name(text)


def _with_month_name(text: str) -> date:
    """Dates in digits alone never reach dateutil, which would guess the order of day and month."""
    words = re.findall(r"[^\s,./-]+", _WEEKDAY_OR_TIME.sub("", text))
    if len(words) == 3 and any(map(_MONTH_NAMES.month, words[:2])):
        with suppress(ValueError, OverflowError):
            first, second = (parser.parse(" ".join(words), default=each, ignoretz=True).date() for each in _DEFAULTS)
            if first == second:
                return first
    raise ValueError(f"{text!r} is not a date; write it as YYYY-MM-DD")


def _date(text: str, year: int, month: int, day: int) -> date:
    try:
        return date(year, month, day)
    except ValueError:
        raise ValueError(f"{text!r} is not a day of the calendar") from None
