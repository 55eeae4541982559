"""A hand-over as Markdown, for a ticket or a pull request."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from textwrap import indent

from summarizer import units
from summarizer.advice.changes import ChangeRow, change_rows
from summarizer.advice.deploy import Deploy, Step
from summarizer.advice.handover import Handover
from summarizer.analysis.baseline import Comparison
from summarizer.analysis.report import Report
from summarizer.analysis.stated import base_name

# An underscore inside a word marks nothing up.
_MARKUP = re.compile(r"[\\`*\[\]<>|#~&!$]|(?<![^\W_])_|_(?![^\W_])")
# Hosts link addresses, and notify people, wherever these stand in plain text.
_LINKED = re.compile(r"@|:(?=//)|\bwww(?=\.)", re.IGNORECASE)


def handover_markdown(handover: Handover) -> str:
    return "\n\n".join(filter(None, _blocks(handover))) + "\n"


def _blocks(handover: Handover) -> Iterator[str]:
    after = handover.after
    yield f"# PentAGI's context window: {_text(units.listed(handover.flow_names))}"
    if after.happened:
        yield "## What happened"
        yield from map(_text, after.happened)
    yield "## The verdict"
    yield f"It starts from {base_name(handover.before.analysis.scenario)}."
    if handover.changes:
        yield f"**Before:** {_text(handover.before.headline)}"
    yield ("**After:** " if handover.changes else "") + _text(after.headline)
    yield from map(_text, (*handover.cautions, after.accuracy))
    if len(handover.options) > 1:
        yield from _options(handover)
    yield f"## What changes{', as recommended' if handover.is_recommended else ''}"
    if not handover.changes:
        yield "Nothing."
        return
    yield from _changes(handover.changes)
    yield _text(handover.gist)
    yield "## How to deploy it"
    deploy = handover.deploy
    for number, step in enumerate(deploy.steps, 1):
        yield f"{number}. {_text(step.text)}"
        yield from (indent(block, "   ") for block in _under(step, deploy))


def _options(handover: Handover) -> Iterator[str]:
    yield "## The options"
    heads = ["", "Today", *(option.title for option in handover.options)]
    yield _table([heads, *([label, *cells] for label, cells in handover.option_rows)])
    for option in handover.options:
        if option.reason:
            yield f"**Our advice: {_text(option.title)}.** {_text(option.reason)}"


def _changes(changes: Sequence[ChangeRow]) -> Iterator[str]:
    for group, rows in groupby(changes, lambda row: row.group):
        yield f"**{_text(group)}**"
        yield _table([("Value", "From", "To", "Why"), *(row[:4] for row in rows)])


def comparison_markdown(comparison: Comparison) -> str:
    """Write what a change of files does against a baseline, for a pull request."""
    before, after = comparison.baseline, comparison.analysis
    rows = [(row.label, row.before, row.after.text, row.change) for row in comparison.rows]
    blocks = [
        "# PentAGI's context window, against the baseline",
        f"**{_text(comparison.conclusion)}**",
        f"**Baseline:** {_text(Report(before).headline)}",
        f"**With this change:** {_text(Report(after).headline)}",
        _table([("Measure", "Baseline", "With this change", "Difference"), *rows]),
        _text(Report(after).accuracy),
        "## What changes",
        *([*_changes(change_rows(before, after))] or ["Nothing."]),
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _under(step: Step, deploy: Deploy) -> Iterator[str]:
    if step.table:
        yield _table([("Agents", "Value", "Set it to"), *step.table])
    code = deploy.config.decode() if step.file == "config" and deploy.config else step.code
    if code:
        fence = "`" * max(3, 1 + max(map(len, re.findall("`+", code)), default=0))
        yield f"{fence}\n{code.rstrip()}\n{fence}"


def _table(rows: Sequence[Iterable[str]]) -> str:
    head, *body = ([*map(_text, row)] for row in rows)
    return "\n".join(f"| {' | '.join(row)} |" for row in (head, ["---"] * len(head), *body))


def _text(text: str) -> str:
    escaped = _MARKUP.sub(r"\\\g<0>", units.one_line(text, 2000))
    return _LINKED.sub("\\g<0>\u2060", escaped)
