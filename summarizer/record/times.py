"""Compares a run's times, which an export may have rounded or cut short."""

from datetime import datetime, timedelta


def differ(one: datetime | None, other: datetime | None) -> bool:
    """Tell whether two times cannot be the same moment, given how precise each is."""
    if one is None or other is None:
        return False
    return abs(one - other) >= max(_last_digit(one), _last_digit(other))


def finer(one: datetime | None, other: datetime | None) -> datetime | None:
    """Return the more precise of two records of the same moment."""
    return min(filter(None, (one, other)), key=_last_digit, default=None)


def _last_digit(moment: datetime) -> timedelta:
    digits = f"{moment.microsecond:06}".rstrip("0")
    return timedelta(microseconds=10 ** (6 - len(digits)))
