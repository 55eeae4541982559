"""Results kept for as long as their history lives, and there is room."""

import threading
import weakref
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from cachetools import LRUCache

from summarizer.chains.history import History

T = TypeVar("T")

_MOST_TURNS = 800_000  # about 100 MB
_kept: LRUCache[tuple[weakref.ref[History], Hashable], tuple[Any, int]] = LRUCache(
    _MOST_TURNS, lambda entry: entry[1]
)
_lock = threading.Lock()
_gone: list[object] = []  # the collector may call at any moment, so it only leaves a note


def remembered(history: History, key: Hashable, make: Callable[[], T]) -> T:
    """What `make` gives must not hold on to the history."""
    with _lock:
        entry = _kept.get((weakref.ref(history), key))
    if entry is None:
        entry = make(), len(history.turns) + 20
        with _lock:
            _sweep()
            _kept[weakref.ref(history, _gone.append), key] = entry
    found: T = entry[0]
    return found


def _sweep() -> None:
    if _gone:
        _gone.clear()
        for key in [key for key in _kept if key[0]() is None]:
            del _kept[key]
