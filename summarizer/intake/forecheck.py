"""Refuses a file that is past a limit before its messages are read, which takes far longer."""

import math
import re
from typing import IO

from summarizer import limits
from summarizer.errors import InputError
from summarizer.intake.backups import archives, dumps
from summarizer.streams import occurrences, open_text

_ROLE = '"role"'  # within a text its quotes are escaped, so only a message has it
_ONE_MESSAGE_FIRST = re.compile(r'[\s\ufeff]*+\[?\s*+\{\s*+"role"')
_CHAIN_ENDS = ("]\n", "]\r", "][", "] ")
_TRACE = re.compile(r'"(traceId|trace_id|batch|input)"')


def check_size(source: IO[bytes], messages_so_far: int) -> None:
    """Count a file's messages roughly. What slips past is still refused as it is read."""
    if not source.seekable():
        return
    place = source.tell()
    try:
        with open_text(source) as (start, _):
            source.seek(place)
        # Most of a backup is passed over, so a count of all of it would tell nothing.
        if not (dumps.is_dump(start) or archives.is_archive(start.encode())):
            _check_counts(source, start, messages_so_far)
    except limits.LimitError:
        raise
    except InputError:
        source.seek(place)  # reading it tells the cause better


def _check_counts(source: IO[bytes], start: str, messages_so_far: int) -> None:
    is_bare = _ONE_MESSAGE_FIRST.match(start)
    has_repeats = not is_bare and _TRACE.search(start)  # each call has the messages before it
    enough = math.inf if has_repeats else limits.MESSAGES.most
    messages, rows = occurrences(source, [_ROLE, '"chain"'], enough)
    if not has_repeats:
        limits.MESSAGES.check(messages_so_far + max(messages, rows))
    if is_bare and messages > limits.TURNS.most:
        ai, assistant, *breaks = occurrences(source, ['"ai"', '"assistant"', *_CHAIN_ENDS])
        limits.TURNS.check((ai + assistant) // max(1, sum(breaks)))
