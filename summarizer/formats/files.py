"""One file in, its rows and chains out. A file is recognised by its content, never by its name."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import IO, Any

from summarizer import limits
from summarizer.chains.history import check_length
from summarizer.chains.messages import PackedMessage
from summarizer.chains.recordings import (
    ChainRecording,
    checked_message,
    numbered,
    opening_of,
)
from summarizer.errors import InputError, located
from summarizer.formats import copy_text
from summarizer.formats.chat import ChatReader, is_message
from summarizer.formats.documents import Document, find_messages
from summarizer.formats.rows import Row, is_row, read_row
from summarizer.formats.streams import JsonReader, chunks_of, open_text
from summarizer.formats.tables import find_layout, table_items


def read_file(name: str, source: IO[bytes], budget: "ImportBudget") -> "Contents":
    contents = Contents(_stem(name), budget)
    contents.read(source)
    return contents


def _stem(name: str) -> str:
    base = re.split(r"[/\\]", name)[-1]
    return re.sub(r"(\.(jsonl?|ndjson|csv|tsv|txt))?(\.gz)?$", "", base, flags=re.I) or "chain"


class ImportBudget:
    def __init__(self) -> None:
        self.messages = self.chains = 0

    def spend(self, messages: int = 0, chains: int = 0) -> None:
        self.messages += messages
        self.chains += chains
        limits.MESSAGES.check(self.messages)
        limits.CHAINS.check(self.chains)


class _ChainInFile:
    def __init__(self, document: Document) -> None:
        self.agent, self.tool_bytes = document.agent, document.tool_bytes
        self.reader = ChatReader()
        self.messages: list[PackedMessage] = []
        self.read = 0
        self.roles: Counter[str] = Counter()

    def add(self, raw: Any) -> None:
        try:
            for stored in self.reader.read(raw):
                self.messages.append(checked_message(stored, len(self.messages)))
                self.roles[stored["role"]] += 1
        except InputError as error:
            raise numbered(error, self.read) from None
        self.read += 1
        check_length(self.roles["ai"], self.roles["human"])  # before the rest is read


class Contents:
    """The rows and the bare chains of one file."""

    def __init__(self, name: str, budget: ImportBudget) -> None:
        self.name = name
        self.budget = budget
        self.rows: dict[int, Row] = {}
        self.chains: list[_ChainInFile] = []
        self.by_array: dict[int | None, _ChainInFile] = {}

    def read(self, source: IO[bytes]) -> None:
        with open_text(source) as (start, text):
            for line, array, value in _items(start, text):
                with located(f"line {line}"):
                    self._take(value, array)
        if not self.rows and not self.chains:
            raise InputError("there are no messages in it")

    def recordings(self) -> Iterator[ChainRecording]:
        for number, chain in enumerate(self.chains, 1):
            yield ChainRecording(
                key=self.name if number == 1 else f"{self.name} #{number}",
                messages=chain.messages,
                agent=chain.agent,
                tool_bytes=chain.tool_bytes,
                opening=opening_of(chain.messages),
            )

    def _take(self, value: Any, array: int | None) -> None:
        if is_message(value) or (array is not None and array in self.by_array):
            if array not in self.by_array:
                self.by_array[array] = self._new_chain(Document([]))
            self.budget.spend(messages=1)
            self.by_array[array].add(value)
        elif is_row(value):
            self._take_row(value)
        elif rows := _rows_in(value):
            if not all(map(is_row, rows)):
                raise InputError("a msgchains row needs the columns “type” and “chain”")
            for row in rows:
                self._take_row(row)
        elif isinstance(value, dict):
            self._new_chain(find_messages(value))
        elif isinstance(value, list) and value:
            self._new_chain(Document(value))
        else:
            raise InputError("expected a message, a chain or a msgchains row")

    def _take_row(self, cells: Any) -> None:
        row = read_row(cells, len(self.rows))
        self.budget.spend(messages=len(row.messages) or 1)
        self.rows[row.id] = row

    def _new_chain(self, document: Document) -> _ChainInFile:
        self.budget.spend(len(document.messages), chains=1)
        self.chains.append(chain := _ChainInFile(document))
        for raw in document.messages:
            chain.add(raw)
        return chain


def _rows_in(value: Any) -> list[Any]:
    """Database GUIs wrap the rows in an object, under the table's name or the query."""
    held = value.values() if isinstance(value, dict) else [value]
    return next((each for each in held if isinstance(each, list) and each and is_row(each[0])), [])


def _items(start: str, text: IO[str]) -> Iterator[tuple[int, int | None, Any]]:
    if start.lstrip()[:1] in ("[", "{", ""):
        chunks = chunks_of(text)
        if copy_text.is_copy_text(start, rows='"chain":' in start):
            chunks = copy_text.unescape_chunks(chunks)
        return JsonReader(chunks).items()
    if layout := find_layout(start):
        return ((line, None, value) for line, value in table_items(start, text, layout))
    raise InputError("line 1: this is neither JSON nor a CSV export with a “chain” column")
