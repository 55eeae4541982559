"""What differs between PentAGI's releases. A new one is a row at the end of the table."""

from typing import NamedTuple


class Release(NamedTuple):
    key: str
    label: str
    first_schema: int  # the day of its oldest schema version
    has_guard: bool
    crashes_underfilled: bool  # when a chain is due for a merge with fewer sections than it keeps
    prompt_limit: int  # a longer summarizer prompt loses its middle
    fills_max_tokens: bool  # a configured slot that has none gets the default
    returns_reasoning: tuple[str, ...]  # the built-in providers that get their reasoning back
    is_stated: bool = True


_THREE = ("anthropic", "deepseek", "kimi")
_FIVE = (*_THREE, "glm", "qwen")
RELEASES = {
    each.key: each
    for each in (
        Release("v2.0", "v2.0.0 or earlier", 0, False, True, 32768, False, _THREE),
        Release("v2.1", "v2.1.0", 20260326, False, False, 65536, False, _FIVE),
        Release("v2.2", "v2.2.0", 20260717, True, False, 65536, True, _FIVE),
    )
}
*_, NEWEST = RELEASES.values()
*_, UNGUARDED = (each for each in RELEASES.values() if not each.has_guard)
*_, CRASHING = (each for each in RELEASES.values() if each.crashes_underfilled)
FIRST_GUARDED = next(each for each in RELEASES.values() if each.has_guard)
FIRST_SOUND = next(each for each in RELEASES.values() if not each.crashes_underfilled)
UNSTATED, SOME_UNGUARDED = (each._replace(is_stated=False) for each in (NEWEST, UNGUARDED))
NAMES = RELEASES | {"main": NEWEST}


def with_schema(version: int) -> Release:
    """A version starts with its day, and may go on with a time."""
    day = int(str(version)[:8])
    return [each for each in RELEASES.values() if each.first_schema <= day][-1]
