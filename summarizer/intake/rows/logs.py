"""Works out from rows which turns each bill paid for, and what each summary stood for."""

from collections.abc import Collection, Iterator, Sequence
from itertools import accumulate

from msgspec import structs

from summarizer.intake.rows.expand import Expansion, human_text
from summarizer.intake.rows.row import Row
from summarizer.record.run_log import (
    Bill,
    ChainLog,
    Exchange,
    FlowLog,
    RecordedSummary,
    Span,
    Usage,
    total_usage,
)
from summarizer.text.literals import marks_in

_SECTIONS_IN_A_ROW = 50  # how far back a row's last request is looked for


def chain_log(rows: Sequence[Row], expansion: Expansion, inherited: int) -> ChainLog:
    """Make one chain's log.

    `rows` are those that restores copied from one another, oldest first.
    """
    starts = [0, *accumulate(len(section.turns) for section in expansion.sections)]
    bills, system_sizes = [], []
    for sections, its_rows in reversed(list(_shares(rows, expansion, inherited))):
        first, last = starts[sections.start], starts[sections.stop] - 1
        if (usage := total_usage(row.usage for row in its_rows)) != Usage():
            bills.append(Bill(first, last, usage, its_rows[0].model))
        if len(rows) > 1 and (system := its_rows[0].messages[0].outline).role == "system":
            system_sizes.append((first, system.size))
    return ChainLog(
        rows[-1].model,
        bills=tuple(bills),
        summaries=tuple(_summaries(expansion, starts, inherited)),
        system_sizes=tuple(system_sizes),
    )


def flow_log(rows: Sequence[Row], replayed: Collection[int], known: FlowLog) -> FlowLog:
    """Make a flow's log.

    `replayed` has the ids of the summarizer's rows that a replay makes again.
    """
    exchanges = (
        Exchange(
            row.type,
            row.texts[0],
            row.texts[1],
            row.texts[2],
            row.model,
            row.usage,
            condensed_a_chain=row.id in replayed,
        )
        for row in rows
        if row.texts
    )
    # To the second, so that it is the same in every export.
    starts = (row.created.replace(microsecond=0) for row in rows if row.created)
    return structs.replace(known, exchanges=tuple(exchanges), started=min(starts, default=None))


def _shares(
    rows: Sequence[Row], expansion: Expansion, inherited: int
) -> Iterator[tuple[range, list[Row]]]:
    """Yield the sections that each row paid for, newest first.

    A row whose last section cannot be found is joined to the next.
    """
    requests = (
        [human_text(section.humans) for section in expansion.sections] if len(rows) > 1 else []
    )
    stop = len(expansion.sections)
    sharing: list[Row] = []
    for row in reversed(rows):
        if sharing and row.messages[-1].outline.role != "human":
            wanted = human_text([m for m in row.messages if m.outline.role == "human"][-1:])
            starts = range(stop - 1, inherited, -1)[:_SECTIONS_IN_A_ROW]
            if start := next((at for at in starts if requests[at - 1].endswith(wanted)), None):
                yield range(start, stop), sharing
                stop, sharing = start, []
        sharing.append(row)
    yield range(inherited, stop), sharing


def _summaries(
    expansion: Expansion, starts: list[int], inherited: int
) -> Iterator[RecordedSummary]:
    # In a history, a section with no turn shares its header with the next.
    numbers = [0, *accumulate(min(1, len(section.turns)) for section in expansion.sections)]

    def turn_at(section: int, turn: int) -> int:
        return starts[section] + (0 if section < inherited else turn)

    for undone in sorted(expansion.undone, key=lambda undone: undone.row.id):
        if undone.of_requests:
            span = Span(numbers[undone.first[0]], numbers[undone.last[0]], of_requests=True)
        else:
            span = Span(turn_at(*undone.first), turn_at(*undone.last), again=undone.again)
        yield RecordedSummary(
            span, len(undone.row.summary), undone.cut, marks_in(undone.row.summary)
        )
