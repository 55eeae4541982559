"""Spots bills of prompts that were cut. Ollama cuts a long one, and bills only what it read."""

from collections.abc import Sequence

_MOST_BYTES_PER_TOKEN = 6.5  # no vocabulary packs a whole prompt of real text more tightly
_SHORTFALL = 0.75
_NEAR_THE_CEILING = 0.98
_SMALLEST_WINDOW = 2000


def read_in_full(sent: Sequence[tuple[float, int]]) -> list[bool]:
    """Tell which of one model's single exchanges the server read whole.

    Each exchange is given as its size in bytes and its billed tokens. A server that cuts leaves a
    ceiling in the bills: prompts of different sizes are all billed about the same.
    """
    ceiling = max((billed for _, billed in sent), default=0) * _NEAR_THE_CEILING
    at_ceiling = [size for size, billed in sent if billed >= ceiling]
    below = [billed / size for size, billed in sent if billed < ceiling]
    is_cut = ceiling >= _SMALLEST_WINDOW and (
        max(at_ceiling) > ceiling * _MOST_BYTES_PER_TOKEN
        or (len(at_ceiling) > 2 and min(at_ceiling) < _SHORTFALL * max(at_ceiling))
        or (bool(below) and ceiling < _SHORTFALL * min(below) * max(at_ceiling))
    )
    return [
        not (is_cut and billed >= ceiling) and size <= billed * _MOST_BYTES_PER_TOKEN
        for size, billed in sent
    ]
