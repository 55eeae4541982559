"""Size-capped reading of plain or compressed text, and of JSON one value at a time."""

import bz2
import gzip
import io
import json
import lzma
import math
import re
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import IO, Any

from summarizer import limits
from summarizer.errors import InputError

CHUNK = limits.MB
_BUFFER = limits.MB  # and so the length of the start by which a file is recognised
Stream = io.BufferedReader
# Each compression's name, the start of its data, and its reader.
_COMPRESSIONS: tuple[tuple[str, bytes, Callable[[Stream], io.BufferedIOBase]], ...] = (
    ("gzip", b"\x1f\x8b", lambda data: gzip.GzipFile(fileobj=data)),
    ("xz", b"\xfd7zXZ\0", lzma.LZMAFile),
    ("bz2", b"BZh", bz2.BZ2File),
)
_SPACE = re.compile(r"[ \t\r\n\ufeff]*")
_STRING = re.compile(r'"(?:[^"\\]++|\\.?)*+(?:"|\Z)', re.DOTALL)
_DECODER = json.JSONDecoder()


class _Metered(io.RawIOBase):
    def __init__(self, read: Callable[[int], bytes], meter: limits.Meter) -> None:
        self.read_source, self.meter = read, meter

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self.read_source(len(buffer))
        self.meter.add(len(data))
        buffer[: len(data)] = data
        return len(data)


def metered(read: Callable[[int], bytes], meter: limits.Meter) -> Stream:
    """Return a stream that adds all that is read from it to `meter`."""
    return io.BufferedReader(_Metered(read, meter), _BUFFER)


def unpacking(name: str, read: Callable[[int], bytes], meter: limits.Meter) -> Stream:
    """Return a metered stream of unpacked data, whose damage is told under the format's `name`."""

    def read_or_explain(size: int) -> bytes:
        try:
            return read(size)
        except (EOFError, OSError, zlib.error, lzma.LZMAError) as error:
            if isinstance(error, OSError) and error.errno:
                raise  # the disk is at fault, and not the data
            raise damaged(name) from None

    return metered(read_or_explain, meter)


def damaged(name: str) -> InputError:
    return InputError(f"the {name} data is damaged or cut short")


def decompressed(data: Stream, meter: limits.Meter) -> Stream:
    """Return what is inside gzip, xz or bz2 data. Other data is returned as it is."""
    start = data.peek(_BUFFER)
    for name, magic, opened in _COMPRESSIONS:
        if start.startswith(magic):
            return unpacking(name, opened(data).read, meter)
    return data


def start_of(data: Stream) -> tuple[str, str]:
    """Return the start of a text, to recognise it by, and its encoding. Nothing is consumed."""
    start = data.peek(_BUFFER)
    encoding = json.detect_encoding(start)
    return start.decode(encoding, "ignore"), encoding


@contextmanager
def decoding() -> Iterator[None]:
    try:
        yield
    except UnicodeError:
        raise InputError("this is not UTF-8 or UTF-16 text. Save it as UTF-8.") from None


@contextmanager
def open_text(
    source: IO[bytes], unzipped: limits.Limit = limits.UNZIPPED
) -> Iterator[tuple[str, IO[str]]]:
    """Give the start of a plain or compressed text, and a stream of all of it."""
    data = decompressed(metered(source.read, limits.Meter(unzipped)), limits.Meter(unzipped))
    start, encoding = start_of(data)
    with decoding():
        yield start, io.TextIOWrapper(data, encoding, newline="")


def chunks_of(text: IO[str]) -> Iterator[str]:
    return iter(lambda: text.read(CHUNK), "")


def occurrences(source: IO[bytes], pieces: Sequence[str], enough: float = math.inf) -> list[int]:
    """Count each piece in the text, until one is found more than `enough` times. Then rewind."""
    counts, start, before = [0] * len(pieces), source.tell(), ""
    with open_text(source) as (_, text):
        for chunk in chunks_of(text):
            for at, piece in enumerate(pieces):
                seam = before[1 - len(piece) :] + chunk[: len(piece) - 1]
                counts[at] += seam.count(piece) + (piece[0] in chunk and chunk.count(piece))
            before = chunk
            if max(counts) > enough:
                break
    source.seek(start)
    return counts


def parse_json(text: str) -> Any:
    """Parse one JSON value, under the same limits as a file."""
    reader = JsonReader(iter([text]))
    value = reader.value()
    if reader.peek():
        raise reader.fault("there is more text after the JSON value")
    return value


class JsonReader:
    """Reads JSON one row at a time. `json.load` would hold several times the file in memory."""

    def __init__(self, chunks: Iterator[str]) -> None:
        self.chunks = chunks
        self.buffer = ""
        self.at = 0
        self._line = 1
        self._line_at = 0

    @property
    def line(self) -> int:
        self._line += self.buffer.count("\n", self._line_at, self.at)
        self._line_at = self.at
        return self._line

    def items(self) -> Iterator[tuple[int, int | None, Any]]:
        """Yield each top-level value, with arrays unpacked: its line, its array's number, and
        itself.
        """
        arrays = 0
        while start := self.peek():
            if start != "[":
                yield self.line, None, self.value()
                continue
            self.at += 1
            arrays += 1
            while self.peek() != "]":
                yield self.line, arrays, self.value()
                if self.peek() == ",":
                    self.at += 1
                elif self.peek() != "]":
                    raise self.fault("expecting “,” or “]”")
            self.at += 1

    def peek(self) -> str:
        while True:
            self.at = _SPACE.match(self.buffer, self.at).end()  # type: ignore[union-attr]
            if self.at < len(self.buffer) or not self._read_more():
                return self.buffer[self.at : self.at + 1]

    def value(self) -> Any:
        self.peek()
        while True:
            try:
                value, self.at = _DECODER.raw_decode(self.buffer, self.at)
            except json.JSONDecodeError as error:
                ran_out = error.msg.startswith("Unterminated") or error.pos > len(self.buffer) - 12
                if ran_out and self._read_more():
                    continue
                self.at = len(self.buffer) if error.msg.startswith("Unterminated") else error.pos
                raise self.fault(error.msg.removesuffix(" at").lower()) from None
            except RecursionError:
                raise limits.NESTING.refusal() from None
            except ValueError:
                raise self.fault("a number is too long") from None
            check_nesting(value)
            return value

    def fault(self, cause: str) -> InputError:
        if self.at >= len(self.buffer):
            return InputError(f"line {self.line}: the JSON ends too early. Was it cut short?")
        return InputError(f"line {self.line}: this is not valid JSON ({cause})")

    def _read_more(self) -> bool:
        # Doubling keeps the repeated attempts at one large value linear.
        pieces = [self.buffer[self.at :]]
        limits.RECORD.check(len(pieces[0]))
        wanted = min(len(pieces[0]), limits.RECORD.most - len(pieces[0]))
        for chunk in self.chunks:
            pieces.append(chunk)
            wanted -= len(chunk)
            if wanted < 0:
                break
        if len(pieces) == 1:
            return False
        self._line, self._line_at, self.at = self.line, 0, 0
        self.buffer = "".join(pieces)
        _check_values(self.buffer)
        return True


def check_nesting(value: Any) -> None:
    level, depth = [value], 0
    while level := [item for item in level if isinstance(item, dict | list)]:
        depth += 1
        limits.NESTING.check(depth)
        level = [
            child for item in level for child in (item.values() if isinstance(item, dict) else item)
        ]


def _check_values(text: str) -> None:
    """Refuse a record with too many values. Once parsed, `[],` takes twenty times its size."""

    def count(within: str) -> int:
        return sum(map(within.count, ",[{"))

    if len(text) > limits.RECORD_VALUES.most and count(text) > limits.RECORD_VALUES.most:
        bare, strings = _STRING.subn("", text, count=limits.RECORD_VALUES.most + 1)
        limits.RECORD_VALUES.check(max(count(bare), strings))
