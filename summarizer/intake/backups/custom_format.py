"""Turns pg_dump's own archives, of -Fc and -Ft, into a plain dump of the tables that we read.

pgdumplib reads the table of contents. Its own way to the rows would not do: it holds each table in
memory, and it refuses an archive that was written to a pipe, as `docker exec` writes one. So the
rows are read here, in the order in which they come.
"""

import io
import struct
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from pgdumplib import constants
from pgdumplib.dump import Dump
from pgdumplib.models import Entry

from summarizer import limits
from summarizer.errors import InputError
from summarizer.intake.backups.commands import HOW_TO_DUMP
from summarizer.intake.backups.tables import is_read
from summarizer.streams import CHUNK, Stream

_TITLE = b"-- PostgreSQL database dump\n"
_DAMAGED = (
    "this pg_dump archive is damaged or cut short. A terminal (docker exec -t) or PowerShell's > "
    f"damages one. {HOW_TO_DUMP}"
)
_CONVERT = "Convert it with “pg_restore -f pentagi.sql FILE”, or dump again."


class Archive(Dump):
    """An archive's table of contents, after which `data` stands at the first table's rows."""

    def __init__(self, data: Stream) -> None:
        super().__init__()
        self._handle = self.data = data
        self.entries = []
        self.contents_size = limits.Meter(limits.RECORD)
        with _reading():
            self._read_header()
            self.compression = self._read_compression()
            self._read_timestamp()
            for _ in ("database", "server's version", "pg_dump's version"):
                self._read_bytes()
            self._read_entries()
        self.wanted = {entry.dump_id: entry for entry in self.entries if _has_wanted_rows(entry)}

    @property
    def has_rows(self) -> bool:
        """Whether the rows follow. In the other forms, each table's are in a file of their own."""
        return self._format == constants.FORMATS[constants.FORMAT_CUSTOM]

    def plain_dump(self, tables: Iterable[tuple[Entry, Iterable[bytes]]]) -> Iterator[bytes]:
        """Give the text of a dump with these tables' rows."""
        yield _TITLE
        for entry in self.entries:
            if entry.desc == constants.TABLE and is_read(entry.tag or ""):
                yield f"{entry.defn}\n".encode()  # INSERT statements may not name their columns
        for entry, rows in tables:
            yield (entry.copy_stmt or "").encode()
            yield from rows
            yield b"\n\\.\n"  # not every form ends its rows so, and a second end does no harm

    def tables(self) -> Iterator[tuple[Entry, Iterator[bytes]]]:
        """Give the rows of each wanted table. The others are passed without unzipping them."""
        waiting = dict(self.wanted)
        while waiting:
            with _reading():
                kind, dump_id = self._read_block_header()
            if kind != constants.BLK_DATA or dump_id is None:
                raise InputError(_DAMAGED)
            if entry := waiting.pop(dump_id, None):
                yield entry, self._unzipped(self._pieces())
            else:
                for _ in self._pieces():
                    pass

    def _pieces(self) -> Iterator[bytes]:
        while size := self._read_int():
            yield self._read_exactly(size)
        if size is None:
            raise InputError(_DAMAGED)

    def _unzipped(self, pieces: Iterator[bytes]) -> Iterator[bytes]:
        if self.compression == constants.COMPRESSION_NONE:
            yield from pieces
            return
        unzipper = zlib.decompressobj()
        with _reading():
            for piece in pieces:
                while piece:
                    yield unzipper.decompress(piece, CHUNK)
                    piece = unzipper.unconsumed_tail
            yield unzipper.flush()

    def _read_compression(self) -> str:
        if not constants.MIN_VER <= self.version <= constants.MAX_VER:
            raise InputError(f"this pg_dump archive is of a version that is not read. {_CONVERT}")
        if self.version < (1, 15, 0):
            return constants.COMPRESSION_GZIP if self._read_int() else constants.COMPRESSION_NONE
        compression: str = constants.COMPRESSION_ALGORITHMS[self._compression_algorithm]
        if compression not in constants.SUPPORTED_COMPRESSION_ALGORITHMS:
            raise InputError(f"this pg_dump archive is compressed with {compression}. {_CONVERT}")
        return compression

    def _read_exactly(self, size: int) -> bytes:
        if not 0 <= size <= limits.RECORD.most or len(data := self.data.read(size)) < size:
            raise InputError(_DAMAGED)
        return data

    def _read_bytes(self) -> bytes:
        """Read a text of the table of contents, whose stated length is not to be trusted."""
        text = self._read_exactly(max(0, self._read_int() or 0))
        self.contents_size.add(len(text) + 100)  # an empty text takes time and memory too
        return text

    def _read_offset(self) -> tuple[int, int]:
        """Read the end of an entry, where the other forms have the name of its file."""
        if self.has_rows:
            return super()._read_offset()
        self._read_bytes()
        return constants.K_OFFSET_POS_NOT_SET, 0


def stream_of(pieces: Iterable[bytes]) -> Stream:
    return io.BufferedReader(_Joined(iter(pieces)), CHUNK)


class _Joined(io.RawIOBase):
    def __init__(self, pieces: Iterator[bytes]) -> None:
        self.pieces = filter(None, pieces)
        self.rest = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        piece = self.rest or memoryview(next(self.pieces, b""))
        size = min(len(buffer), len(piece))
        buffer[:size], self.rest = piece[:size], piece[size:]
        return size


def _has_wanted_rows(entry: Entry) -> bool:
    return entry.desc == constants.TABLE_DATA and is_read(entry.tag or "")


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (ValueError, LookupError, OverflowError, struct.error, zlib.error):
        raise InputError(_DAMAGED) from None
