"""Reads one row of PentAGI's msgchains table, however it was exported."""

import re
from contextlib import suppress
from datetime import datetime
from typing import Any

from msgspec import Struct

from summarizer import units
from summarizer.chains.messages import Json, PackedMessage, objects_at, parts_of, utf8
from summarizer.errors import InputError, located
from summarizer.flows.recordings import checked_message, in_message
from summarizer.intake.chat.messages import role_of
from summarizer.intake.rows.wordings import Quote, in_fixer_prompt, in_reflector_prompt
from summarizer.record.run_log import ModelName, Usage
from summarizer.streams import parse_json
from summarizer.text.counts import TextCounts, count_text

# In the order of the table itself. Later releases of PentAGI append columns.
COLUMNS = (
    *("id", "type", "model", "model_provider", "usage_in", "usage_out", "chain"),
    *("flow_id", "task_id", "subtask_id", "created_at", "updated_at"),
)
LATER_COLUMNS = ("usage_cache_in", "usage_cache_out", "usage_cost_in", "usage_cost_out")
_BY_LETTERS = {name.replace("_", ""): name for name in COLUMNS + LATER_COLUMNS}
SINGLE_EXCHANGES = ("adviser", "reflector", "summarizer", "tool_call_fixer")
CHAIN_PROMPT_START = b"<instructions>\nSUMMARIZATION TASK:"
_QUOTING = {"reflector": in_reflector_prompt, "tool_call_fixer": in_fixer_prompt}
_NULLS = ("", "null", "\\n", "[null]", "<null>", "(null)", "none")


class Row(Struct, frozen=True, gc=False):
    id: int
    type: str
    flow_id: int | None
    task_id: int | None
    model: ModelName
    usage: Usage
    created: datetime | None
    updated: datetime | None = None
    messages: list[PackedMessage] = []
    texts: tuple[TextCounts, ...] = ()  # a single exchange's system prompt, prompt and answer
    prompt: bytes = b""  # these two are set for a summary of part of a chain
    summary: bytes = b""
    quote: Quote | None = None  # of a call that failed


def _column(name: str) -> str | None:
    """Return the column that a heading means. Some tools write flow_id as “Flow ID” or flowId."""
    return _BY_LETTERS.get(re.sub(r"[\s_-]", "", name.lower()))


def is_row(value: Any) -> bool:
    if not isinstance(value, dict):
        return False
    names = set(map(_column, value))
    return "chain" in names and not names.isdisjoint(("type", "flow_id"))


def read_row(cells: Json, number: int) -> Row:
    """Read a row from its cells. `number` stands in for the id if the export has none."""
    cells = {column: cell for name, cell in cells.items() if (column := _column(name))}
    kind = text_in(cells, "type").lower()
    if not kind:
        raise InputError("the row has no “type”. Export all the columns of msgchains.")
    chain = _chain(cells["chain"])
    row_id = integer_in(cells, "id")
    return Row(
        number if row_id is None else row_id,
        kind,
        integer_in(cells, "flow_id"),
        integer_in(cells, "task_id"),
        ModelName(text_in(cells, "model_provider"), text_in(cells, "model")),
        _usage(cells),
        moment_of(cells.get("created_at")),
        moment_of(cells.get("updated_at")),
        **(_exchange(kind, chain) if kind in SINGLE_EXCHANGES else _agent_chain(chain)),
    )


def _chain(cell: Any) -> list[Json]:
    with located("in “chain”"):
        while isinstance(cell, str):
            cell = None if _is_null(cell) else parse_json(cell)
    return [raw | {"role": role_of(raw)} for raw in objects_at({"chain": cell}, "chain")]


def _agent_chain(chain: list[Json]) -> Json:
    messages: list[PackedMessage] = []
    for position, stored in enumerate(chain):
        with in_message(position):
            messages.append(checked_message(stored, position))
    return {"messages": messages}


def _exchange(kind: str, chain: list[Json]) -> Json:
    def text_of(role: str) -> bytes:
        messages = (stored for stored in chain if stored["role"] == role)
        return b"".join(utf8(part.text) for stored in messages for part in parts_of(stored))

    system, prompt, answer = map(text_of, ("system", "human", "ai"))
    found: Json = {"texts": tuple(map(count_text, (system, prompt, answer)))}
    if kind == "summarizer" and prompt.startswith(CHAIN_PROMPT_START):
        found |= {"prompt": prompt, "summary": answer}
    if kind in _QUOTING:
        found["quote"] = _QUOTING[kind](prompt.decode(errors="replace"))
    return found


def _usage(cells: Json) -> Usage:
    return Usage(
        input=integer_in(cells, "usage_in") or 0,
        output=integer_in(cells, "usage_out") or 0,
        cache_read=integer_in(cells, "usage_cache_in") or 0,
        cache_write=integer_in(cells, "usage_cache_out") or 0,
        input_dollars=_dollars(cells, "usage_cost_in"),
        output_dollars=_dollars(cells, "usage_cost_out"),
    )


def _is_null(cell: Any) -> bool:
    return cell is None or (isinstance(cell, str) and cell[:12].strip().lower() in _NULLS)


def text_in(cells: Json, name: str) -> str:
    return "" if _is_null(cells.get(name)) else units.one_line(str(cells[name]))


def integer_in(cells: Json, name: str) -> int | None:
    text = text_in(cells, name)
    if not text:
        return None
    # A spreadsheet groups the digits, and a data frame adds ".0" to a column that has NULLs.
    if re.fullmatch(r"[0-9]{1,3}([,.'\s][0-9]{3}){1,5}", text):
        return int(re.sub("[^0-9]", "", text))
    if not (whole := re.fullmatch(r"([0-9]{1,18})(?:[.,]0{1,2})?", text)):
        raise InputError(f"“{name}” must be a whole number, not “{text[:30]}”")
    return int(whole[1])


def id_in(cells: Json, name: str) -> int | None:
    """Return a whole number of a table other than msgchains, where a bad cell tells nothing."""
    with suppress(InputError):
        return integer_in(cells, name)
    return None


def _dollars(cells: Json, name: str) -> float:
    text = text_in(cells, name)
    amount = text.strip("$ ").replace(",", ".") or "0"
    if not re.fullmatch(r"-?([0-9]{1,12}\.?|[0-9]{0,12}\.[0-9]+)([eE][-+]?[0-9]{1,2})?", amount):
        raise InputError(f"“{name}” must be an amount such as 0.25, not “{text[:30]}”")
    return max(0.0, float(amount))


def moment_of(cell: Any) -> datetime | None:
    """Read a time. One with no zone is passed over, since it cannot tell two flows apart."""
    try:
        moment = datetime.fromisoformat(re.sub(r" (?=[+-])", "", str(cell).strip()))
    except ValueError:
        return None
    return moment if moment.tzinfo and 1 < moment.year < 9999 else None
