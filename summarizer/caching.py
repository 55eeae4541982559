"""The one kind of cache for what is worked out from flows."""

import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Generic, TypeVar

from cachetools import LRUCache

K = TypeVar("K")
V = TypeVar("V")


class Cache(Generic[K, V]):
    """Bounded by the size of its values. Any thread may use it."""

    def __init__(self, most: int, size: Callable[[V], int]) -> None:
        self._held: LRUCache[K, V] = LRUCache(most, size)
        self._lock = threading.Lock()

    def get(self, key: K) -> V | None:
        with self._lock:
            return self._held.get(key)

    def put(self, key: K, value: V) -> V:
        with self._lock, suppress(ValueError):  # too large to keep
            self._held[key] = value
        return value

    def drop(self, is_gone: Callable[[K], bool]) -> None:
        with self._lock:
            for key in [*filter(is_gone, self._held)]:
                del self._held[key]
