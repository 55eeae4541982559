"""A run's own times, which tell it from other runs. An export may round them, or cut them short."""

from datetime import datetime, timedelta


def differ(one: datetime | None, other: datetime | None) -> bool:
    """Whether they cannot be the same moment."""
    if one is None or other is None:
        return False
    return abs(one - other) >= max(_last_digit(one), _last_digit(other))


def finer(one: datetime | None, other: datetime | None) -> datetime | None:
    """Of two records of the same moment."""
    return min(filter(None, (one, other)), key=_last_digit, default=None)


def _last_digit(moment: datetime) -> timedelta:
    digits = f"{moment.microsecond:06}".rstrip("0")
    return timedelta(microseconds=10 ** (6 - len(digits)))
