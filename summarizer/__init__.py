"""PentAGI's chain summarizer as a library. The names here are its stable, public API."""

from summarizer.engine.replay import RESTORE_SETTINGS
from summarizer.errors import InputError, SummaryError
from summarizer.real.client import ChatClient
from summarizer.real.condense import WindowOverflowError, condense
from summarizer.settings import ASSISTANT_DEFAULTS, Settings

__all__ = [
    "ASSISTANT_DEFAULTS",
    "RESTORE_SETTINGS",
    "ChatClient",
    "InputError",
    "Settings",
    "SummaryError",
    "WindowOverflowError",
    "condense",
]
