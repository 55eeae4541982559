"""PentAGI's chain summarizer as a library. The names here are its stable, public API."""

from summarizer.condensing.chat_client import ChatClient
from summarizer.condensing.condense import WindowOverflowError, condense
from summarizer.engine.replay import RESTORE_SETTINGS
from summarizer.errors import InputError, SummaryError
from summarizer.pentagi.settings import ASSISTANT_DEFAULTS, Settings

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
