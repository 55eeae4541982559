"""What differs between PentAGI's releases."""

from typing import NamedTuple


class Release(NamedTuple):
    label: str
    has_guard: bool
    crashes_underfilled: bool  # when a chain is due for a merge with fewer sections than it keeps
    prompt_limit: int  # a longer summarizer prompt loses its middle
    fills_max_tokens: bool = False  # a configured slot that has none gets the default
    is_stated: bool = True
    # The built-in providers that are sent their earlier reasoning.
    returns_reasoning: tuple[str, ...] = ("anthropic", "deepseek", "kimi", "glm", "qwen")


RELEASES = {
    "v2.0": Release(
        "v2.0.0 or earlier", False, True, 32768, returns_reasoning=("anthropic", "deepseek", "kimi")
    ),
    "v2.1": Release("v2.1.0", False, False, 65536),
    "main": Release("newer than v2.1.0", True, False, 65536, fills_max_tokens=True),
}
NEWEST = RELEASES["main"]
UNSTATED = NEWEST._replace(is_stated=False)
