"""What differs between PentAGI's releases. A new one is a row at the end of the table."""

from typing import NamedTuple


class Release(NamedTuple):
    key: str
    label: str
    migrations: tuple[int, ...]  # the days of those that show a database to have reached it
    has_guard: bool
    crashes_underfilled: bool  # when a chain is due for a merge with fewer sections than it keeps
    prompt_limit: int  # a longer summarizer prompt loses its middle
    fills_max_tokens: bool  # a configured slot that has none gets the default
    returns_reasoning: tuple[str, ...]  # the built-in providers that get their reasoning back
    is_stated: bool = True


_THREE = ("anthropic", "deepseek", "kimi")
_FIVE = (*_THREE, "glm", "qwen")
_EIGHT = (*_FIVE, "minimax", "mistral", "xai")
_LAST_OF_THE_FIRST = 20260325  # every migration up to this day is taken for v2.0's
_OF_2_1 = (20260426, 20260501, 20260510, 20260511, 20260621, 20260716)
_OF_2_2 = (20260717, 20260722)  # the first and the last of six that came together
RELEASES = {
    release.key: release
    for release in (
        Release("v2.0", "v2.0.0 or earlier", (), False, True, 32768, False, _THREE),
        Release("v2.1", "v2.1.0", _OF_2_1, False, False, 65536, False, _FIVE),
        Release("v2.2", "v2.2.0", _OF_2_2, True, False, 65536, True, _EIGHT),
    )
}
*_, NEWEST = RELEASES.values()
*_, UNGUARDED = (release for release in RELEASES.values() if not release.has_guard)
*_, CRASHING = (release for release in RELEASES.values() if release.crashes_underfilled)
FIRST_GUARDED = next(release for release in RELEASES.values() if release.has_guard)
FIRST_SOUND = next(release for release in RELEASES.values() if not release.crashes_underfilled)
UNSTATED, SOME_UNGUARDED = (release._replace(is_stated=False) for release in (NEWEST, UNGUARDED))
NAMES = RELEASES | {"main": NEWEST}


def with_schema(version: int) -> Release | None:
    """Return the release that a migration belongs to, or None for one that a fork has added.

    A migration's version starts with its day, and may go on with a time.
    """
    day = int(str(version)[:8])
    if day <= _LAST_OF_THE_FIRST:
        return RELEASES["v2.0"]
    return next((release for release in RELEASES.values() if day in release.migrations), None)
