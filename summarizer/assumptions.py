"""What a replay cannot know. Typed beats measured, which beats assumed."""

from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

from summarizer import limits

SUMMARY_BYTES = 4096
BYTES_PER_TOKEN = 3.2
RESERVE_TOKENS = 4096
ID_BYTES = 29


@dataclass(frozen=True)
class Assumptions:
    """One source's values. None leaves a value to the next source."""

    summary_bytes: int | None = None
    bytes_per_token: float | None = None
    reserve_tokens: int | None = None
    tool_bytes: int | None = None
    id_bytes: int | None = None
    restore: bool | None = None

    def given(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value is not None}


class Number(NamedTuple):
    name: str
    label: str
    assumed: float | None  # None: it depends on the agent
    least: float
    most: float
    help: str

    @property
    def is_whole(self) -> bool:
        return isinstance(self.least, int)


RATIO = Number(
    "bytes_per_token",
    "Bytes per token",
    BYTES_PER_TOKEN,
    0.5,
    20.0,
    "Prose runs at about 4.7, scan output at 2.3. PentAGI's guard takes 4.",
)
NUMBERS = (
    Number(
        "summary_bytes",
        "Summary size, bytes",
        SUMMARY_BYTES,
        1,
        limits.MB,
        "Summaries tend to be 3 to 8 KB, whatever they replace.",
    ),
    RATIO,
    Number(
        "reserve_tokens",
        "Answer reserve, tokens",
        RESERVE_TOKENS,
        0,
        limits.NUMBER.most,
        "The part of the window kept free for the model's answer.",
    ),
    Number(
        "tool_bytes",
        "Tool schemas, bytes",
        None,
        0,
        limits.NUMBER.most,
        "Sent with every call. Graphiti adds about 4100.",
    ),
    Number(
        "id_bytes",
        "Call id size, bytes",
        ID_BYTES,
        1,
        1024,
        "Anthropic 30, DeepSeek 32, GLM 25, Gemini 8, Mistral 9, Kimi 33.",
    ),
)
