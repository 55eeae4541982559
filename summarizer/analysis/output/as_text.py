"""What `replay` prints."""

import textwrap
from collections.abc import Iterator, Sequence

from summarizer import units
from summarizer.analysis import measures, notes
from summarizer.analysis.report import Report
from summarizer.analysis.stated import stated_values
from summarizer.analysis.totals import Totals, of_chain

_WIDTH = 100
_COLUMNS = {
    measures.CALLS: "Calls",
    measures.MISFITS: "Do not fit",
    measures.PEAK: "Peak tokens",
    measures.HEADROOM: "Headroom",
    measures.SHARE_CONDENSED: "Condensed",
    measures.SUMMARIES: "Summaries",
}


def report_text(report: Report) -> str:
    return "\n".join(_lines(report))


def _lines(report: Report) -> Iterator[str]:
    analysis = report.analysis
    if report.events:
        yield from (*report.happened, "")
    yield report.headline
    if not analysis.series:
        return
    yield from report.cautions
    yield from notes.max_tokens_advice(analysis)
    yield ""
    for measure in (measures.WINDOW_NEEDED, measures.COST):
        yield f"{measure.label}: about {measure.shown(analysis)}."
    if analysis.look_backs.total:
        repeats = units.counted(analysis.repeats, "repeat")
        yield f"Keeps {analysis.look_backs} look-backs, with {repeats}."
    yield from filter(None, [*report.cost_notes, report.accuracy])
    yield ""
    rows = [(analysis.name_of(each), of_chain(each)) for each in analysis.worst_first]
    rows += [(row.title, row.totals) for row in report.agents if not row.totals.chains]
    yield from _table(rows)
    for finding, *others in report.findings:
        result, places = finding.result, [f"and {len(others)} more"] if others else []
        if result:
            places.insert(0, f"{analysis.name_of(result)}, {result.call_name(finding.call)}")
        yield f"\n{finding.title}" + (f" ({', '.join(places)})" if places else "")
        yield textwrap.indent(textwrap.fill(f"{finding.facts} {finding.advice}", _WIDTH - 4), "  ")
        if finding.result_cap:
            yield f"  To see the effect, add --max-result-bytes {finding.result_cap}."
    yield "\nThe deployment:"
    yield from (f"  {each.label}: {each.value} ({each.source})" for each in stated_values(analysis))
    yield "\nTokens are estimates, and rest on these:"
    yield from (f"  {line}" for line in report.assumptions)


def _table(named: Sequence[tuple[str, Totals]]) -> Iterator[str]:
    rows = [["Chain", *_COLUMNS.values()]]
    rows += [[name, *(each.shown(totals) for each in _COLUMNS)] for name, totals in named]
    return aligned(rows)


def aligned(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    """The first column to the left, and the others to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for label, *cells in rows:
        yield "  ".join([label.ljust(widths[0]), *map(str.rjust, cells, widths[1:])]).rstrip()
