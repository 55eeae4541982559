"""Keeps results that were worked out from a history, for as long as it lives and there is room."""

import weakref
from collections.abc import Callable, Hashable
from operator import itemgetter
from typing import Any, TypeVar

from summarizer.caching import Cache
from summarizer.chains.history import History

T = TypeVar("T")

_MOST_TURNS = 800_000  # about 100 MB
_kept = Cache[tuple[weakref.ref[History], Hashable], tuple[Any, int]](_MOST_TURNS, itemgetter(1))
_gone: list[object] = []  # the collector may call at any moment, so it only leaves a note


def remembered(history: History, key: Hashable, make: Callable[[], T]) -> T:
    """Return what is kept under the key, or make it and keep it.

    The result must not refer to the history, or the history could never be freed.
    """
    if (entry := _kept.get((weakref.ref(history), key))) is None:
        if _gone:
            _gone.clear()
            _kept.drop(lambda kept_key: kept_key[0]() is None)
        entry = _kept.put(
            (weakref.ref(history, _gone.append), key), (make(), len(history.turns) + 20)
        )
    found: T = entry[0]
    return found
