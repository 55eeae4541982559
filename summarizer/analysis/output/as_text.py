"""What `replay` prints."""

import textwrap
from collections.abc import Callable, Iterator, Sequence

from summarizer import units
from summarizer.analysis import measures
from summarizer.analysis.baseline import Comparison
from summarizer.analysis.report import AgentRow, Report
from summarizer.analysis.stated import stated_values
from summarizer.analysis.totals import of_chain
from summarizer.deployment.sources import DEFAULT

_WIDTH = 100
_COLUMNS = measures.OF_CHAINS | {
    measures.SHARE_CONDENSED: "Condensed",
    measures.SUMMARIES: "Summaries",
}


def report_text(report: Report, comparison: Comparison | None = None) -> str:
    lines = [*_lines(report), *(_against_the_baseline(comparison) if comparison else ())]
    return "\n".join(lines)


def _against_the_baseline(comparison: Comparison) -> Iterator[str]:
    rows = [(row.label, row.before, row.after.text, row.change) for row in comparison.rows]
    yield "\n" + table([("Against the baseline", "Baseline", "Now", "Difference"), *rows])
    yield comparison.conclusion


def _lines(report: Report) -> Iterator[str]:
    analysis = report.analysis
    if report.events:
        yield from (*report.happened, "")
    yield report.headline
    if not analysis.series:
        return
    yield from report.cautions
    yield from (_safe_max_tokens(row) for row in report.agents if row.max_tokens_limit)
    yield ""
    for measure in (measures.WINDOW_NEEDED, measures.COST):
        yield f"{measure.label}: about {measure.shown(analysis)}."
    if analysis.look_backs.total:
        repeats = units.counted(analysis.repeats, "repeat")
        yield f"Keeps {analysis.look_backs} look-backs, with {repeats}."
    yield from filter(None, [*report.cost_notes, report.accuracy])
    yield ""
    rows = [(analysis.name_of(result), of_chain(result)) for result in analysis.worst_first]
    rows += [(row.title, row.totals) for row in report.agents if not row.totals.chains]
    cells = [[name, *(measure.shown(totals) for measure in _COLUMNS)] for name, totals in rows]
    yield table([["Chain", *_COLUMNS.values()], *cells])
    for finding, *others in report.findings:
        result, places = finding.result, [f"and {len(others)} more"] if others else []
        if result:
            places.insert(0, f"{analysis.name_of(result)}, {result.call_name(finding.call)}")
        yield f"\n{finding.title}" + (f" ({', '.join(places)})" if places else "")
        yield textwrap.indent(textwrap.fill(f"{finding.facts} {finding.advice}", _WIDTH - 4), "  ")
        if finding.result_cap:
            yield f"  To see the effect, add --max-result-bytes {finding.result_cap}."
    yield "\nThe deployment:"
    yield from (
        f"  {stated.label}: {stated.value} ({stated.source})" for stated in stated_values(analysis)
    )
    yield "\nTokens are estimates, and rest on these:"
    yield from (f"  {line}" for line in report.assumptions)


def _safe_max_tokens(row: AgentRow) -> str:
    name, safe = row.title.lower(), row.totals.safe_max_tokens or 0
    if safe <= 0:
        return f"No max_tokens is safe for the {name}: its peak alone fills the window."
    whose = DEFAULT if row.serving.sources.max_tokens == DEFAULT else "Its setting"
    return f"Safe max_tokens for the {name}: about {safe:,}. {whose} of {row.max_tokens} is larger."


def table(rows: Sequence[Sequence[str]], pad: Callable[[str, int], str] = str.rjust) -> str:
    """Lay rows out in columns. The first is aligned to the left, and `pad` aligns the others."""
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    lines = ("  ".join([label.ljust(first), *map(pad, cells, widths)]) for label, *cells in rows)
    return "\n".join(map(str.rstrip, lines))
