from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """Input that cannot be used. The message names the place and the cause."""


class SummaryError(Exception):
    """No summary could be written."""


class RefusedError(SummaryError):
    """The model was reached, but gave no summary for this prompt."""


@contextmanager
def located(place: str) -> Iterator[None]:
    """Put `place` before the message of any InputError raised inside."""
    try:
        yield
    except InputError as error:
        error.args = (f"{place}: {error}",)
        raise
