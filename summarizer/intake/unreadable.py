"""Says what a file is, as far as its start tells, when it is in no format that we read."""

import re

from summarizer import units
from summarizer.errors import InputError
from summarizer.intake.backups.commands import HOW_TO_DUMP
from summarizer.intake.chat.stray_text import WHAT_IS_READ

_COMMAND_ERROR = re.compile(
    r"^(?:(?:pg_dump|psql): error: |Error response from daemon|OCI runtime exec failed"
    r"|the input device is not a TTY).*",
    re.MULTILINE,
)
# The starts of binary formats, without the bytes that are no UTF-8.
_OTHER_PACKINGS = {"(/": "zstd", "7z'\x1c": "7-Zip", "Rar!": "RAR", '\x04"M\x18': "lz4"}
_LANGFUSE_COLUMNS = {"traceid", "starttime", "parentobservationid", "sessionid", "projectid"}


class OtherFileError(InputError):
    """A file in no format that we read. In an archive, it is left out and the others are read."""


def why_unreadable(start: str) -> InputError:
    if error := _COMMAND_ERROR.search(start[:10_000]):
        said = units.one_line(error[0])
        return InputError(f"the command that wrote this file failed with “{said}”. {HOW_TO_DUMP}")
    for magic, name in _OTHER_PACKINGS.items():
        if start.startswith(magic):
            return OtherFileError(f"this file is packed with {name}. Unpack it first.")
    first_line = re.split("[\r\n]", start[:4096].lstrip())[0]
    columns = {re.sub(r"[\W_]", "", cell).lower() for cell in re.split("[,;\t]", first_line)}
    if columns & _LANGFUSE_COLUMNS:
        return InputError(
            "this is a CSV export from Langfuse, which is not read. In Langfuse, export the "
            "observations as JSON or JSONL, with their input and output."
        )
    if {"flowid", "id"} <= columns:
        return OtherFileError(
            "this CSV has no “chain” column. Export the table msgchains, with all its columns."
        )
    return OtherFileError(
        "line 1: this is neither JSON nor a CSV export with a “chain” column, and no pg_dump. "
        + WHAT_IS_READ
    )
